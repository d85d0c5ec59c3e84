//! Goes through a script: carries out its declarations and settings, and hands out its queries.

mod bypass;
mod execute;
#[cfg(feature = "cli")]
mod print;
mod query;
#[cfg(feature = "cli")]
mod warnings;
mod write;

use std::sync::Arc;

#[cfg(feature = "cli")]
pub(crate) use self::query::Findings;
pub use self::query::{Analysis, Query, plan};
use self::query::{Write, WriteKind};
use crate::Str;
use crate::sql::catalog::Purpose;
use crate::sql::error::{Fault, Source, Span};
use crate::sql::parse::ast::dotted;
use crate::sql::parse::statement::ast::{
    Creation, Destination, Effect, Existing, Insert, Statement, StatementKind, Target, Written,
};
use crate::sql::{Catalog, Optimizer, SqlError, parse};

/// The queries of a script, in order. Its other statements take effect as the iterator passes them.
///
/// A statement that fails, even with a syntax error, yields its error, and the script goes on.
///
/// ```
/// use treewright::sql::{Catalog, Script};
///
/// let text = "CREATE TABLE t (a INT); SELECT a FORM t; SELECT a + 1 FROM t";
/// let results: Vec<_> = Script::new(Catalog::new(), "report.sql", text)
///     .map(|query| query?.analyze())
///     .collect();
/// assert_eq!(results[0].as_ref().unwrap_err().column(), 39);
/// assert!(results[1].is_ok());
/// ```
pub struct Script {
    catalog: Catalog,
    source: Arc<Source>,
    offset: usize,
    oversize: Option<Fault>,
    /// A write that was handed out. It takes effect once its query is done with the catalog, which is then not copied.
    handed_out: Option<Statement>,
    /// Whether the text only says what exists, and is never run.
    is_schema: bool,
    /// What rewrites the query of a write before its rows are computed.
    user_rules: Option<Optimizer>,
}

/// What a statement comes to.
pub(crate) enum Step {
    /// It holds no query to answer, and what it changes is known.
    Done,
    Query(Query),
    /// A write whose rows were computed, with the user's rules, and stored.
    Stored(#[cfg_attr(not(feature = "cli"), expect(dead_code))] Query),
    Unread(Unread),
}

pub(crate) struct Unread {
    pub(crate) error: SqlError,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) may_read_tables: bool,
}

impl Script {
    /// A script that starts from `catalog`. Errors call it `path`.
    pub fn new(mut catalog: Catalog, path: &str, text: &str) -> Script {
        let (source, oversize) = Source::within_limit(path, text);
        catalog.set_in_script(true);
        Script { catalog, source, offset: 0, oversize, handed_out: None, is_schema: false, user_rules: None }
    }

    /// A script that only says what exists.
    pub(crate) fn schema(catalog: Catalog, path: &str, text: &str) -> Script {
        Script { is_schema: true, ..Script::new(catalog, path, text) }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn with_user_rules(self, user_rules: Option<Optimizer>) -> Script {
        Script { user_rules, ..self }
    }

    /// The catalog after the statements passed so far.
    pub fn into_catalog(mut self) -> Catalog {
        self.finish_write();
        self.catalog.set_in_script(false);
        self.catalog
    }

    /// Passes the next statement.
    pub(crate) fn step(&mut self) -> Option<Step> {
        if let Some(fault) = self.oversize.take() {
            return Some(self.unread(fault, true));
        }
        self.finish_write();
        let start = self.offset;
        let statement = parse::next_statement(&self.source.text, &mut self.offset);
        let variable = self.variable_in(Span::new(start, self.offset));
        if let Some(fault) = variable.or_else(|| self.way_around(statement.as_ref()?)) {
            self.handed_out = statement;
            return Some(self.unread(fault, true));
        }
        let statement = statement?;
        if let Some(query) = self.query_of(&statement) {
            if self.keeps_rows() && query.write.is_some() {
                return Some(
                    self.execute(statement)
                        .map_or_else(|fault| self.unread(fault, true), |()| Step::Stored(query)),
                );
            }
            self.handed_out =
                Some(statement).filter(|statement| !matches!(statement.kind, StatementKind::Query(_)));
            return Some(Step::Query(query));
        }
        let may_read_tables = self.may_read_tables(&statement);
        Some(match self.execute(statement) {
            Ok(()) => Step::Done,
            // It matters only to the queries that read it, and they are refused.
            Err(fault)
                if self.is_schema && fault.is_unsupported() && self.catalog.purpose != Purpose::Library =>
            {
                Step::Done
            }
            Err(fault) => self.unread(fault, may_read_tables),
        })
    }

    fn unread(&self, fault: Fault, may_read_tables: bool) -> Step {
        Step::Unread(Unread { error: fault.within(&self.source), may_read_tables })
    }

    /// What is wrong with its query has been reported by whoever analyzed that.
    fn finish_write(&mut self) {
        if let Some(write) = self.handed_out.take() {
            let _ = self.execute(write);
        }
    }

    /// Whether tables are given their rows. If not, writes are handed out like queries.
    fn keeps_rows(&self) -> bool {
        matches!(self.catalog.purpose, Purpose::Library | Purpose::Run)
    }

    fn may_read_tables(&self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::Unread(..)
            | StatementKind::CreateTable(_, Err(_))
            | StatementKind::CreateView(_, Err(_))
            | StatementKind::CacheQuery(..) => true,
            StatementKind::Insert(insert) if !insert.is_values => true,
            StatementKind::Insert(Insert { rows: Err(_), .. })
                if statement.mentions.placeholder && self.catalog.has_user_rules() =>
            {
                true
            }
            StatementKind::Assign if statement.mentions.placeholder => true,
            // Its calls could not be told from those of a function without a body.
            StatementKind::CreateFunction(Creation { target: Target::Computed { .. }, .. }, function) => {
                !matches!(function, Ok(None))
            }
            StatementKind::CreateFunction(..) | StatementKind::Other(Effect::Nothing) => false,
            _ => statement.mentions.query || self.catalog.may_read_tables(&statement.mentions.calls),
        }
    }

    fn query_of(&self, statement: &Statement) -> Option<Query> {
        let query = |syntax: &Arc<_>, write| Query {
            syntax: Arc::clone(syntax),
            span: statement.span,
            write,
            catalog: self.catalog.clone(),
            source: Arc::clone(&self.source),
        };
        let creating = |creation: &Creation, kind| (self.name_of(&creation.target), kind);
        let (Written { head, query: syntax }, (target, kind)) = match &statement.kind {
            StatementKind::Query(syntax) => return Some(query(syntax, None)),
            _ if self.keeps_rows() && !self.catalog.has_user_rules() => return None,
            StatementKind::Insert(insert) if self.may_read_tables(statement) => {
                let by_name = insert.placement.by_name || insert.evolves;
                let write = match &insert.destination {
                    Destination::Table(table) => (self.name_of(table), WriteKind::Insert { by_name }),
                    Destination::Directory(path) => (path.clone(), WriteKind::Insert { by_name: true }),
                };
                (insert.rows.as_ref().ok()?, write)
            }
            StatementKind::CreateTable(creation, Ok(table)) => {
                (table.query.as_ref()?, creating(creation, WriteKind::Create))
            }
            StatementKind::CacheQuery(creation, Ok(written)) => {
                (written, creating(creation, WriteKind::Cache))
            }
            StatementKind::CreateView(creation, Ok(view)) if self.guards_declarations() => {
                (&view.written, creating(creation, WriteKind::View))
            }
            _ => return None,
        };
        let replaces = match &statement.kind {
            StatementKind::Insert(Insert {
                destination: Destination::Table(Target::Name(name)),
                placement,
                ..
            }) if placement.overwrite || !placement.is_known => Some(name.clone()),
            StatementKind::CreateTable(
                Creation { target: Target::Name(name), existing: Existing::Replace, .. },
                _,
            ) => Some(name.clone()),
            _ => None,
        };
        Some(query(syntax, Some(Write { head: *head, target, kind, replaces })))
    }

    fn name_of(&self, target: &Target) -> String {
        match target {
            Target::Name(name) => dotted(name),
            Target::Computed { span, .. } => self.source.text[span.range()].to_owned(),
        }
    }

    /// The file and the line of a statement.
    fn place(&self, span: Span) -> Str {
        format!("{}:{}", self.source.path, self.source.line(span)).into()
    }
}

impl Iterator for Script {
    type Item = Result<Query, SqlError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.step()? {
                Step::Done | Step::Stored(_) => {}
                Step::Query(query) => return Some(Ok(query)),
                Step::Unread(unread) => return Some(Err(unread.error)),
            }
        }
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script")
            .field("path", &self.source.path)
            .field("catalog", &self.catalog)
            .finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sql.md")]
struct Manual;
