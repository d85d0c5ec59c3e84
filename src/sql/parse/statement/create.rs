//! What `CREATE` statements share, views, and `CACHE TABLE`.

use super::ast::{Creation, Effect, Existing, StatementKind, Storage, Target, ViewDefinition};
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::Name;
use crate::sql::parse::cursor::Parser;
use crate::sql::parse::lex::Kind;

#[derive(Clone, Copy, PartialEq)]
enum Object {
    Table,
    View,
    Function,
    Aggregate,
    Database,
}

const OBJECTS: &[(&str, Object)] = &[
    ("table", Object::Table),
    ("external table", Object::Table),
    ("view", Object::View),
    ("function", Object::Function),
    ("aggregate function", Object::Aggregate),
    ("database", Object::Database),
    ("schema", Object::Database),
    ("namespace", Object::Database),
];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Fallible<StatementKind> {
        let start = self.span();
        self.eat("create");
        let replace = self.eat_any(&["or replace", "replace"]);
        let global = self.eat("global");
        let temporary = self.eat_any(&["temporary", "temp"]);
        let object =
            self.choose(OBJECTS).ok_or_else(|| self.expected("TABLE, VIEW, FUNCTION or DATABASE"))?;
        let existing = match (self.eat("if not exists"), replace) {
            (true, _) => Existing::Keep,
            (false, true) => Existing::Replace,
            (false, false) => Existing::Fail,
        };
        let mut target = self.target()?;
        if let (true, Target::Name(name)) = (global, &mut target) {
            name.insert(0, Name::new("global_temp", name[0].span));
        }
        let creation = Creation { target, existing, temporary };
        let after_columns = if self.at("(") { self.after(0) } else { 0 };
        Ok(match object {
            Object::View if !self.is(after_columns, "using") => {
                StatementKind::CreateView(creation, self.view(start))
            }
            Object::Table | Object::View => StatementKind::CreateTable(creation, self.table(start)),
            Object::Function | Object::Aggregate => {
                let definition = self.function(&creation.target, object == Object::Aggregate);
                StatementKind::CreateFunction(creation, definition)
            }
            Object::Database => StatementKind::Other(self.effect_on_database(creation.target)),
        })
    }

    /// Of the clauses that follow the name of a database, only a collation matters.
    pub(super) fn effect_on_database(&self, database: Target) -> Effect {
        let is_collation = |ahead| {
            self.is(ahead, "default collation") && !self.is(ahead + 2, "utf8_binary")
                || self.kind(ahead) == Kind::Variable
        };
        if self.outside_brackets().any(is_collation) { Effect::Collation(database) } else { Effect::Nothing }
    }

    fn view(&mut self, start: Span) -> Fallible<ViewDefinition> {
        let column = |parser: &mut Self| {
            let name = parser.name()?;
            if parser.eat("comment") {
                parser.string()?;
            }
            Ok(name)
        };
        let columns = if self.at("(") { self.list(column)? } else { Vec::new() };
        let mut storage = Storage::default();
        self.storage_clauses(&mut storage, &mut Vec::new())?;
        self.require("as")?;
        Ok(ViewDefinition { columns, storage, written: self.written(start)? })
    }

    /// What follows `CACHE TABLE`.
    pub(super) fn cache(&mut self) -> Fallible<StatementKind> {
        let (start, target) = (self.first_span(), self.target()?);
        if self.eat("options") {
            self.skip_brackets()?;
        }
        if self.kind(0) == Kind::End {
            return Ok(StatementKind::Cache(target));
        }
        self.eat("as");
        let creation = Creation { target, existing: Existing::Fail, temporary: true };
        Ok(StatementKind::CacheQuery(creation, self.written(start)))
    }
}
