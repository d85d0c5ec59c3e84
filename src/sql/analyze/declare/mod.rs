//! The analysis that declarations and writes need.

mod rows;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::rows::{Given, inserted_rows};
use super::Analyzer;
use super::scope::{Binding, Relation, check_complete, rename};
use super::views::reads_zone;
use crate::Str;
use crate::sql::catalog::{View, ViewColumn};
use crate::sql::error::{Fallible, Source};
use crate::sql::parse::ast::{Name, span_of_all};
use crate::sql::parse::statement::ast::{Mentions, ViewDefinition, Written};
use crate::sql::{Catalog, Col, ColumnDef, DataType, Field, Plan, PlanKind};

pub(crate) fn view(
    catalog: &Catalog,
    name: &[Name],
    temporary: bool,
    definition: ViewDefinition,
    mentions: Mentions,
    source: &Arc<Source>,
) -> Fallible<View> {
    let ViewDefinition { columns: names, storage, written: Written { query, .. } } = definition;
    let mut analyzer = Analyzer::new(catalog);
    analyzer.views.read_by_new_view = Some(FxHashSet::default());
    let Relation { plan, scope } = analyzer.query(&query, None)?;
    let mut columns = scope.into_bindings();
    check_complete(&columns, query.span)?;
    let sources: Vec<_> = columns.iter().map(|column| column.name.key.clone()).collect();
    rename(&mut columns, &names)?;
    let mut seen = FxHashSet::default();
    if let Some(column) = columns.iter().find(|column| !seen.insert(&column.name.key)) {
        return Err(
            span_of_all(name).fault(format!("the view has two columns called `{}`", column.name.text))
        );
    }
    if let Some(column) = columns.iter().find(|column| column.name_is_guessed) {
        return Err(column
            .name
            .span
            .unsupported("a view's column whose name only Spark knows")
            .help("give it an alias"));
    }
    let column = |(column, source): (Binding, _)| ViewColumn {
        name: column.name.text,
        source,
        data_type: column.data_type,
    };
    Ok(View {
        name: name.iter().map(|part| part.text.clone()).collect(),
        query,
        source: Arc::clone(source),
        columns: columns.into_iter().zip(sources).map(column).collect(),
        reads: analyzer.reads,
        reads_zone: reads_zone(&plan),
        temporaries: analyzer.views.read_by_new_view.unwrap_or_default(),
        context: catalog.session().context.clone(),
        mentions,
        temporary,
        evolves: storage.evolves,
    })
}

impl Analyzer<'_> {
    /// The columns of a table that is made from the plan just built.
    pub(crate) fn created_columns(&self, plan: &Plan) -> Vec<ColumnDef> {
        fields(plan)
            .iter()
            .map(|field| self.definition_of(field.col, &field.name, &field.data_type))
            .collect()
    }

    /// A column that is only passed on keeps the length of a `CHAR` or a `VARCHAR`, its comment and its default.
    pub(super) fn definition_of(&self, col: Col, name: &Str, data_type: &DataType) -> ColumnDef {
        ColumnDef {
            lengths: self.char_lengths.get(&col).cloned().unwrap_or_default(),
            description: self.descriptions.get(&col).cloned().unwrap_or_default(),
            ..ColumnDef::new(name.clone(), data_type.clone())
        }
    }

    /// Whether any table that was read has one of those.
    pub(crate) fn reads_attachments(&self) -> bool {
        !self.char_lengths.is_empty() || !self.descriptions.is_empty()
    }
}

fn fields(plan: &Plan) -> &[Field] {
    if let PlanKind::Query { columns, .. } = plan.kind() { columns } else { &[] }
}
