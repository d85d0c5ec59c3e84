//! `CREATE TABLE` and `INSERT`: which columns a table gets, and which rows.

use std::sync::Arc;

use super::Script;
use crate::sql::analyze::{self, Given};
use crate::sql::catalog::{Entry, Object, Stored};
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::{self, Name, fold_case, span_of_all};
use crate::sql::parse::statement::ast::{
    Creation, Destination, Existing, Insert, Placement, Storage, TableDefinition, Target,
};
use crate::sql::table::Lengths;
use crate::sql::{ColumnDef, DataType, Table};
use crate::{List, Str};

/// Spark's own formats. They move partition columns to the end, and ignore `NOT NULL`.
const FILE_FORMATS: &[&str] = &["avro", "csv", "hive", "json", "orc", "parquet", "text", "xml"];

/// These leave each column where it was declared, and enforce `NOT NULL`.
const TABLE_FORMATS: &[&str] = &["delta", "iceberg"];

/// These give back each value as it was inserted.
const EXACT_FORMATS: &[&str] = &["avro", "delta", "hive", "iceberg", "orc", "parquet"];

impl Script {
    pub(super) fn create_table(
        &mut self,
        creation: &Creation,
        table: Fallible<TableDefinition>,
        span: Span,
    ) -> Fallible<()> {
        let lists_columns = table.as_ref().is_ok_and(|table| !table.columns.is_empty());
        let is_new = self.catalog.taken::<Object>(creation).is_some_and(|entry| !entry.may_exist());
        let may_exist = creation.existing == Existing::Keep && !is_new;
        self.create(creation, table, lists_columns, span, |script, name, table| {
            let TableDefinition { columns, storage, like, query } = table;
            let stored = match (like, query) {
                (Some(like), _) => script.table_like(creation, name, &like, &storage)?,
                (_, Some(written)) => script.table_from(creation, name, &written.query, &storage)?,
                _ => script.empty_table(creation, name, columns, &storage)?,
            };
            let may_find_more =
                may_exist || lists_columns && storage.is_external && storage.partition.is_empty();
            let stored = stored.map(|mut stored| {
                stored.may_have_more_columns |= may_find_more && !script.is_schema && !script.keeps_rows();
                stored
            });
            Ok(stored.filter(|_| script.catalog.session().reads_declarations()).map(Object::Table))
        })
    }

    /// `None` if Spark finds its columns elsewhere, or their order is not known.
    fn empty_table(
        &self,
        creation: &Creation,
        name: &[Name],
        mut columns: Vec<ColumnDef>,
        storage: &Storage,
    ) -> Fallible<Option<Stored>> {
        if columns.is_empty() {
            return Ok(None);
        }
        let usual = self
            .catalog
            .place_of(name)
            .is_in_session_catalog()
            .then(|| self.catalog.session().default_format());
        let is_one_of = |formats: &[&str]| {
            storage.provider.as_deref().or(usual).is_some_and(|own| formats.contains(&own))
        };
        let position = |columns: &[ColumnDef], name: &Name| {
            columns.iter().position(|column| fold_case(&column.name) == name.key).ok_or_else(|| {
                let fault = name.span.fault(format!("unknown partition column `{}`", name.text));
                fault.suggest(&name.text, columns.iter().map(|column| &*column.name))
            })
        };
        let mut moved = columns.clone();
        for name in &storage.partition {
            let index = position(&moved, name)?;
            moved[index..].rotate_left(1);
        }
        let has_void = columns.iter().any(|column| column.data_type.contains(|part| *part == DataType::Null));
        if is_one_of(FILE_FORMATS) {
            columns = moved;
        } else if has_void || !is_one_of(TABLE_FORMATS) && moved != columns {
            return Ok(None);
        }
        let enforces = is_one_of(TABLE_FORMATS) || storage.vouched || self.catalog.enforces_not_null;
        let collated = storage.collated || self.catalog.may_collate(creation);
        for column in &mut columns {
            column.not_null &= enforces;
            if collated && column.data_type.contains(|part| *part == DataType::String) {
                (column.data_type, column.lengths) = (DataType::Unknown, Lengths::None);
            }
        }
        Ok(Some(Stored {
            partition: storage
                .partition
                .iter()
                .map(|name| position(&columns, name))
                .collect::<Fallible<_>>()?,
            table: Table::in_database(
                self.catalog.chosen_database().filter(|_| !creation.temporary),
                name.iter().map(|part| part.text.clone()).collect(),
                columns,
            ),
            rows: (self.keeps_rows() && !creation.temporary).then(Arc::default),
            keeps_values: is_one_of(EXACT_FORMATS),
            may_have_more_columns: false,
        }))
    }

    fn table_like(
        &self,
        creation: &Creation,
        name: &[Name],
        like: &[Name],
        storage: &Storage,
    ) -> Fallible<Option<Stored>> {
        let Some(model) = self.catalog.object(like, None).and_then(Entry::stored) else { return Ok(None) };
        let columns = model.table.columns();
        // The format may be another, so the order is sure only if every format agrees on it.
        if !model.partition.iter().copied().eq(columns.len() - model.partition.len()..columns.len()) {
            return Ok(None);
        }
        let columns = columns.iter().map(|column| ColumnDef { not_null: false, ..column.clone() }).collect();
        Ok(self.empty_table(creation, name, columns, storage)?.map(|stored| Stored {
            partition: model.partition.clone(),
            keeps_values: stored.keeps_values && model.keeps_values,
            may_have_more_columns: model.may_have_more_columns,
            ..stored
        }))
    }

    fn table_from(
        &self,
        creation: &Creation,
        name: &[Name],
        query: &ast::Query,
        storage: &Storage,
    ) -> Fallible<Option<Stored>> {
        self.catalog.session().check(query.span)?;
        let given = Given::analyzed(&self.catalog, query)?;
        let Some(mut stored) = self.empty_table(creation, name, given.columns.clone(), storage)? else {
            return Ok(None);
        };
        if stored.rows.is_some() {
            let given = given.evaluated(&self.catalog, self.user_rules.as_ref())?;
            let by_name = Placement { by_name: true, ..Placement::default() };
            stored.rows = analyze::inserted_rows(&self.catalog, &stored, Some(Vec::new()), &by_name, &given)?
                .map(Arc::new);
        }
        Ok(Some(stored))
    }

    pub(super) fn insert(&mut self, insert: Insert, holds_query: bool, at: &Str) -> Fallible<()> {
        let Insert { destination, evolves, placement, rows, .. } = insert;
        let query = rows.map(|written| written.query);
        let target = if let Destination::Table(target) = &destination { Some(target) } else { None };
        let outcome = match target {
            Some(target) if self.keeps_rows() => {
                self.store(target, Some(placement).filter(|placement| placement.is_known && !evolves), query)
            }
            _ if holds_query => query.map(drop),
            _ => Ok(()),
        };
        target.filter(|_| evolves).into_iter().for_each(|target| self.catalog.forget(target, at));
        outcome
    }

    fn store(
        &mut self,
        target: &Target,
        placement: Option<Placement>,
        query: Fallible<Arc<ast::Query>>,
    ) -> Fallible<()> {
        let name = if let Target::Name(name) = target { name.as_slice() } else { &[] };
        let is_modelled =
            self.catalog.session().check(Span::default()).is_ok() && self.catalog.session().stores_strictly();
        let given = query.and_then(|query| {
            match self.catalog.object(name, None).filter(|entry| entry.may_exist()).map(Entry::known) {
                Some(Some(Object::View(..))) => Err(span_of_all(name).fault("cannot insert into a view")),
                Some(Some(Object::Table(_))) if is_modelled && placement.is_some() => {
                    Given::analyzed(&self.catalog, &query)?
                        .evaluated(&self.catalog, self.user_rules.as_ref())
                        .map(Some)
                }
                None if !name.is_empty() => Err(analyze::unknown_table(&self.catalog, name, [])),
                _ => Ok(None),
            }
        });
        let old =
            self.catalog.stored_mut(name).and_then(|stored| stored.rows.take()).map(Arc::unwrap_or_clone);
        self.catalog.forget_rows(Some(target));
        let stored = self.catalog.object(name, None).and_then(Entry::stored);
        let (Some(given), Some(placement), Some(stored)) = (given?, placement, stored) else { return Ok(()) };
        let rows: Option<Vec<List<_>>> =
            analyze::inserted_rows(&self.catalog, stored, old, &placement, &given)?;
        if let Some(stored) = self.catalog.stored_mut(name) {
            stored.rows = rows.map(Arc::new);
        }
        Ok(())
    }
}
