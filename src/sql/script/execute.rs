//! What each statement does to the catalog. One that fails, or is not read, leaves unknown what it may have changed.

use std::sync::Arc;

use super::Script;
use crate::sql::analyze;
use crate::sql::catalog::{Caching, Declared, Entry, Object, Purpose, Routine};
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::parse::ast::{Name, dotted, span_of_all};
use crate::sql::parse::statement::ast::{
    Creation, Effect, Existing, FunctionDefinition, Mentions, Statement, StatementKind, Storage, Target,
    ViewDefinition,
};

impl Script {
    pub(super) fn execute(&mut self, statement: Statement) -> Fallible<()> {
        let may_read_tables = self.may_read_tables(&statement);
        let Statement { kind, span, mentions } = statement;
        let source = Arc::clone(&self.source);
        let (text, at) = (&source.text[span.range()], self.place(span));
        match kind {
            StatementKind::Query(_) => {}
            StatementKind::Insert(insert) => self.insert(insert, may_read_tables, &at)?,
            StatementKind::CreateTable(creation, table) => self.create_table(&creation, table, span)?,
            StatementKind::CreateView(creation, view) => {
                self.create_view(&creation, view, Caching::None, mentions, span)?
            }
            StatementKind::CacheQuery(creation, written) => {
                let (columns, storage) = (Vec::new(), Storage::default());
                let view = written.map(|written| ViewDefinition { columns, storage, written });
                self.create_view(&creation, view, Caching::Written, mentions, span)?;
            }
            StatementKind::CreateFunction(..) if may_read_tables && self.catalog.has_user_rules() => {
                return Err(span.unsupported("a function with a body, whose name is computed"));
            }
            StatementKind::CreateFunction(creation, function) => {
                let body = Mentions { query: mentions.query || mentions.placeholder, ..mentions };
                self.create_function(&creation, function, body, span)?
            }
            StatementKind::Cache(target) => self.catalog.cache(&target),
            StatementKind::DropRelation { target, if_exists } => {
                let missing = match &target {
                    Target::Name(name) if !if_exists && self.keeps_rows() => {
                        let is_there = self.catalog.object(name, None).is_some_and(Entry::may_exist);
                        (!is_there).then(|| analyze::unknown_table(&self.catalog, name, []))
                    }
                    _ => None,
                };
                self.catalog.remove::<Object>(&target, None, &at);
                missing.map_or(Ok(()), Err)?;
            }
            StatementKind::DropFunction { target, temporary } => {
                self.catalog.remove::<Routine>(&target, Some(temporary), &at)
            }
            StatementKind::Use { target, level } => self.catalog.enter(&target, level, text),
            StatementKind::Set { key, value } => {
                self.catalog.session_mut().set(&key, value.as_deref(), text, at)
            }
            StatementKind::ResetAll => self.catalog.session_mut().reset(),
            StatementKind::Assign if may_read_tables && self.catalog.has_user_rules() => {
                return Err(span.unsupported("a query in the value of a variable"));
            }
            StatementKind::Assign => {}
            StatementKind::Other(effect) => self.apply(&effect, span),
            StatementKind::Unread(fault, effect) => {
                self.apply(&effect, span);
                return Err(fault);
            }
        }
        Ok(())
    }

    fn apply(&mut self, effect: &Effect, span: Span) {
        let at = self.place(span);
        match effect {
            Effect::Nothing => {}
            Effect::Rows(_) | Effect::AllRows if !self.keeps_rows() => {}
            Effect::Rows(table) => self.catalog.forget_rows(Some(table)),
            Effect::AllRows => self.catalog.forget_rows(None),
            Effect::Relation(target) => self.catalog.forget(target, &at),
            Effect::Rename { from, to } => self.catalog.rename(from, to, &at),
            Effect::Database(database) => self.catalog.forget_database(database, &at),
            Effect::Collation(database) => self.catalog.collate(database),
            // Where it is an error, nobody submits the script as it is.
            Effect::Foreign if self.catalog.purpose != Purpose::Script => {}
            Effect::Foreign | Effect::Everything => self.catalog.session_mut().lose(at),
        }
    }

    /// Declares what `define` makes of `definition`. If that is nothing, or it fails, the name is taken by
    /// something unknown.
    ///
    /// `IF NOT EXISTS` may leave an object that the script knows nothing of. Its definition is believed if
    /// `says_what_exists`, as a list of columns does, but a query or a function's body may well have changed.
    pub(super) fn create<D, T: Declared>(
        &mut self,
        creation: &Creation,
        definition: Fallible<D>,
        says_what_exists: bool,
        span: Span,
        define: impl FnOnce(&Self, &[Name], D) -> Fallible<Option<T>>,
    ) -> Fallible<()> {
        let taken = self.catalog.taken::<T>(creation);
        let (is_known, is_absent) = (
            taken.is_some_and(|entry| entry.known().is_some()),
            taken.is_some_and(|entry| !entry.may_exist()),
        );
        let name = match &creation.target {
            Target::Name(name) if is_known && creation.existing == Existing::Fail => {
                return definition.and(Err(already_exists(name)));
            }
            Target::Name(_) if is_known && creation.existing == Existing::Keep => {
                return definition.map(drop);
            }
            Target::Name(name) => Some(name),
            Target::Computed { .. } => None,
        };
        // What is there may be a view, which the rules would take for a table.
        let says_what_exists = says_what_exists && !self.guards_declarations();
        let is_believed = says_what_exists || is_absent || self.is_schema || self.keeps_rows();
        let is_sure =
            creation.existing != Existing::Keep || is_believed && !self.catalog.may_be_taken::<T>(creation);
        let defined =
            definition.and_then(|definition| name.map_or(Ok(None), |name| define(self, name, definition)));
        let at = self.place(span);
        self.catalog.declare(creation, defined.clone().ok().flatten().filter(|_| is_sure), &at);
        defined.map(drop)
    }

    fn create_view(
        &mut self,
        creation: &Creation,
        view: Fallible<ViewDefinition>,
        caching: Caching,
        mentions: Mentions,
        span: Span,
    ) -> Fallible<()> {
        let is_table = self.catalog.taken::<Object>(creation).is_some_and(|entry| entry.stored().is_some());
        if let Target::Name(name) = &creation.target
            && is_table
            && !creation.temporary
            && creation.existing == Existing::Replace
        {
            return Err(already_exists(name));
        }
        self.create(creation, view, false, span, |script, name, view| {
            let catalog = &script.catalog;
            catalog.session().check(span_of_all(name))?;
            if view.storage.collated || catalog.may_collate(creation) {
                return Err(span_of_all(name).unsupported("a view with a default collation"));
            }
            let view = analyze::view(catalog, name, creation.temporary, view, mentions, &script.source)?;
            Ok(Some(Object::View(Arc::new(view), caching)))
        })
    }

    fn create_function(
        &mut self,
        creation: &Creation,
        function: Fallible<FunctionDefinition>,
        body: Mentions,
        span: Span,
    ) -> Fallible<()> {
        // A script brings in a class, and the schema says what that does.
        if let (Target::Name(name), Ok(None)) = (&creation.target, &function)
            && let Some(described) = self.catalog.function_in_schema(&name[name.len() - 1].key).cloned()
        {
            let at = self.place(span);
            self.catalog.declare(creation, Some(described), &at);
            return Ok(());
        }
        self.create(creation, function, false, span, |script, name, function| {
            // Spark goes by the body, whatever the declaration promises.
            let own = &name[name.len() - 1].key;
            let others: Vec<_> = body.calls.iter().filter(|called| *called != own).cloned().collect();
            let may_vary = script.catalog.may_vary(&others);
            let function =
                function.map(|function| if may_vary { function.volatile() } else { function }.build());
            let routine = Routine { function, body: Some(body) };
            Ok(script.catalog.session().reads_declarations().then_some(routine))
        })
    }
}

fn already_exists(name: &[Name]) -> Fault {
    span_of_all(name).fault(format!("`{}` already exists", dotted(name)))
}
