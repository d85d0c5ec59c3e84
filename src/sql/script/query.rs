//! A query of a script, and the ways to plan a single one.

use std::fmt;
use std::sync::Arc;

use super::Script;
use crate::sql::analyze::{Analyzer, Places, Requests};
use crate::sql::catalog::Purpose;
use crate::sql::error::{Source, Span};
use crate::sql::parse::ast;
use crate::sql::print::Wording;
use crate::sql::{Catalog, ColumnDef, Expr, Plan, SqlError, Table, parse};

/// A parsed query, with the catalog as it was at that point of the script.
#[derive(Clone)]
pub struct Query {
    pub(super) syntax: Arc<ast::Query>,
    /// That of its whole statement.
    pub(super) span: Span,
    pub(super) write: Option<Write>,
    pub(super) catalog: Catalog,
    pub(super) source: Arc<Source>,
}

/// The statement around a query.
#[derive(Clone)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(super) struct Write {
    pub(super) head: Span,
    pub(super) target: String,
    pub(super) kind: WriteKind,
    /// The table whose rows it may delete.
    pub(super) replaces: Option<Vec<ast::Name>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WriteKind {
    Insert {
        by_name: bool,
    },
    Create,
    Cache,
    /// The definition of a view, which outlasts the script.
    View,
}

impl Query {
    /// Resolves its names and types. Each call builds a new plan.
    pub fn analyze(&self) -> Result<Analysis, SqlError> {
        self.analyze_with(Requests::default())
    }

    pub(crate) fn analyze_with(&self, requests: Requests) -> Result<Analysis, SqlError> {
        let mut analyzer = Analyzer::new(&self.catalog).with_requests(requests);
        if self.kind() == Some(WriteKind::Cache) && self.catalog.purpose == Purpose::Script {
            analyzer.keep_views_as_names();
        }
        let plan = (self.catalog.session().check(self.syntax.span))
            .and_then(|()| analyzer.query(&self.syntax, None))
            .and_then(|relation| analyzer.root(relation, self.syntax.span))
            .map_err(|fault| fault.within(&self.source))?;
        let makes_table = matches!(self.kind(), Some(WriteKind::Create | WriteKind::Cache));
        let findings = Findings {
            reads_time_zone: analyzer.reads_time_zone,
            guessed_names: std::mem::take(&mut analyzer.guessed_names),
            wording: analyzer.wording.take(),
            places: analyzer.places.take(),
            typed_item: analyzer.typed_item,
            created_columns: (makes_table && analyzer.reads_attachments())
                .then(|| analyzer.created_columns(&plan)),
        };
        let warnings = analyzer.into_warnings().map(|warning| warning.within(&self.source)).collect();
        Ok(Analysis { plan, warnings, findings })
    }

    /// If its statement may delete rows of a table that is known: a plan that reads that table, and an error to give
    /// if rules alter the plan.
    #[cfg(feature = "cli")]
    pub(crate) fn replaced_table(&self) -> Option<(Plan, SqlError)> {
        let name = self.write.as_ref()?.replaces.as_ref()?;
        let parts = Vec::from_iter(name.iter().map(|part| crate::sql::print::quoted(&part.text)));
        let scan =
            Script::new(self.catalog.clone(), "", &format!("SELECT 1 FROM {}", parts.join("."))).next()?;
        let fault = self.span.fault("this would also delete the rows of the table that the rules hide");
        let fault = fault.help("run it apart from this script, or add rows with INSERT INTO");
        Some((scan.ok()?.analyze().ok()?.plan, fault.within(&self.source)))
    }

    /// The tables, rows, views and functions that it sees.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The line of the script on which it starts, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line(self.span)
    }

    /// The statement as written, without its semicolon.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.range()]
    }

    pub(super) fn kind(&self) -> Option<WriteKind> {
        self.write.as_ref().map(|write| write.kind)
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Query").field(&self.text()).finish()
    }
}

/// An analyzed query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The plan, not yet optimized.
    pub plan: Plan,
    /// One for each function that nobody declared.
    pub warnings: Vec<SqlError>,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) findings: Findings,
}

/// What it takes to print or to run a query, besides its plan.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) struct Findings {
    pub(crate) reads_time_zone: bool,
    /// The result's columns whose names only Spark knows, each with its position.
    pub(super) guessed_names: Vec<(usize, Span)>,
    /// The columns of the table that it makes, if any of them might have a length, a comment or a default.
    pub(super) created_columns: Option<Vec<ColumnDef>>,
    /// The names in it, if it is printed for people.
    pub(super) wording: Option<Wording>,
    pub(crate) places: Option<Places>,
    /// The first select item that is kept as it was typed.
    pub(crate) typed_item: Option<Span>,
}

impl Catalog {
    /// The catalog that a script declares, or its first error. Its queries are only parsed.
    pub fn from_sql(schema: &str) -> Result<Catalog, SqlError> {
        Catalog::new().with_schema(schema)
    }

    pub(crate) fn with_schema(self, schema: &str) -> Result<Catalog, SqlError> {
        let mut script = Script::schema(self, "schema", schema);
        script.try_for_each(|query| query.map(drop))?;
        Ok(script.into_catalog())
    }

    /// The plan of a text that holds one query. Declarations before it last only for that query.
    pub fn plan(&self, query: &str) -> Result<Plan, SqlError> {
        Ok(self.analysis(query, Requests::default())?.plan)
    }

    pub(crate) fn analysis(&self, query: &str, requests: Requests) -> Result<Analysis, SqlError> {
        let mut script = Script::new(self.clone(), "query", query);
        let Some(first) = script.next().transpose()? else {
            return Err(Span::default().fault("expected a query").within(&script.source));
        };
        match script.next().transpose()? {
            Some(second) => {
                Err(second.span.fault("expected one query, found a second").within(&script.source))
            }
            None => first.analyze_with(requests),
        }
    }

    /// An expression over the columns of `table`, in which its column `i` is `Col(i)`.
    pub fn expression(&self, table: &Table, text: &str) -> Result<Expr, SqlError> {
        let (source, oversize) = Source::within_limit("expression", text);
        oversize
            .map_or_else(|| parse::expression(&source.text), Err)
            .and_then(|syntax| Analyzer::new(self).lone_expression(table, &syntax))
            .map_err(|fault| fault.within(&source))
    }
}

/// The plan of `query` over the tables and views that `schema` declares.
pub fn plan(schema: &str, query: &str) -> Result<Plan, SqlError> {
    Catalog::from_sql(schema)?.plan(query)
}
