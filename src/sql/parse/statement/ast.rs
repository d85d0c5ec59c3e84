//! The syntax of statements. Whatever cannot be read still tells what it may change.

use std::sync::Arc;

use crate::Str;
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::parse::ast::{Name, Query};
use crate::sql::{ColumnDef, FunctionBuilder, Value};

pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    /// Without the semicolon.
    pub(crate) span: Span,
    pub(crate) mentions: Mentions,
}

/// What the bare tokens of a statement tell. It errs on the side of too much, and is empty for a query.
#[derive(Clone, Default)]
pub(crate) struct Mentions {
    /// Whether there is a query other than `VALUES`.
    pub(crate) query: bool,
    pub(crate) variable: bool,
    /// Whether a variable outside a string, or `IDENTIFIER`, may stand for anything.
    pub(crate) placeholder: bool,
    /// Whether it says where rows are kept, or renames what keeps them.
    pub(crate) storage: bool,
    /// The names that stand before a bracket, in lower case.
    pub(crate) calls: Vec<Str>,
}

pub(crate) enum StatementKind {
    Query(Arc<Query>),
    Insert(Insert),
    CreateTable(Creation, Fallible<TableDefinition>),
    CreateView(Creation, Fallible<ViewDefinition>),
    CreateFunction(Creation, Fallible<FunctionDefinition>),
    /// `CACHE TABLE name AS query`
    CacheQuery(Creation, Fallible<Written>),
    Cache(Target),
    DropRelation {
        target: Target,
        if_exists: bool,
    },
    DropFunction {
        target: Target,
        temporary: bool,
    },
    Use {
        target: Target,
        level: Level,
    },
    /// `SET` or, without a value, `RESET`.
    Set {
        key: Str,
        value: Option<String>,
    },
    ResetAll,
    /// `DECLARE` or `SET VAR`.
    Assign,
    /// A statement of which only the effect matters.
    Other(Effect),
    Unread(Fault, Effect),
}

/// What a statement may change.
pub(crate) enum Effect {
    Nothing,
    Rows(Target),
    /// The rows of any table.
    AllRows,
    Relation(Target),
    Rename {
        from: Target,
        to: Target,
    },
    /// All that a database holds.
    Database(Target),
    /// The strings of what is declared in a database from now on.
    Collation(Target),
    /// The statement is none of Spark's, so it fails, unless an extension knows it.
    Foreign,
    Everything,
}

/// The name of what a statement declares or changes.
#[derive(Clone)]
pub(crate) enum Target {
    Name(Vec<Name>),
    /// A name that is made with variables. Its last part is `ending` or, unless `is_whole`, ends in that.
    Computed {
        ending: Str,
        is_whole: bool,
        span: Span,
    },
}

/// What a `USE` chooses.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Level {
    Catalog,
    Database,
    Either,
}

pub(crate) struct Creation {
    pub(crate) target: Target,
    pub(crate) existing: Existing,
    pub(crate) temporary: bool,
}

/// What a declaration does when its name is taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Fail,
    Keep,
    Replace,
}

/// The query of a write.
pub(crate) struct Written {
    /// The text that must stand before the query. A `WITH` or `FROM` before it is part of the query.
    pub(crate) head: Span,
    pub(crate) query: Arc<Query>,
}

pub(crate) struct Insert {
    pub(crate) destination: Destination,
    /// Whether the table may gain columns.
    pub(crate) evolves: bool,
    pub(crate) placement: Placement,
    pub(crate) is_values: bool,
    pub(crate) rows: Fallible<Written>,
}

pub(crate) enum Destination {
    Table(Target),
    Directory(String),
}

#[derive(Default)]
pub(crate) struct Placement {
    pub(crate) overwrite: bool,
    /// The partition columns that are given a value.
    pub(crate) partition: Vec<(Name, Value)>,
    pub(crate) columns: Vec<Name>,
    pub(crate) by_name: bool,
    /// Whether these fields tell which rows are added and which are replaced.
    pub(crate) is_known: bool,
}

#[derive(Default)]
pub(crate) struct TableDefinition {
    pub(crate) columns: Vec<ColumnDef>,
    pub(crate) storage: Storage,
    pub(crate) like: Option<Vec<Name>>,
    pub(crate) query: Option<Written>,
}

/// What the clauses after a table's or a view's columns say.
#[derive(Default)]
pub(crate) struct Storage {
    /// In lower case.
    pub(crate) provider: Option<Str>,
    pub(crate) partition: Vec<Name>,
    /// Whether the user vouches for `NOT NULL`.
    pub(crate) vouched: bool,
    pub(crate) collated: bool,
    /// Whether it is laid over files that may be there already.
    pub(crate) is_external: bool,
    /// Whether a view's columns follow its query's.
    pub(crate) evolves: bool,
}

pub(crate) struct ViewDefinition {
    pub(crate) columns: Vec<Name>,
    pub(crate) storage: Storage,
    pub(crate) written: Written,
}

/// `None` for a function that is declared by its class alone.
pub(crate) type FunctionDefinition = Option<FunctionBuilder>;
