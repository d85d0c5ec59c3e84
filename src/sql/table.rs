//! A table's name and columns.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::Str;
use crate::sql::DataType;
use crate::sql::parse::ast::fold_case;

/// A table's name and columns. Cloning and hashing take constant time.
#[derive(Clone, Eq)]
pub struct Table(Arc<Schema>);

#[derive(PartialEq, Eq)]
struct Schema {
    hash: u64,
    name: Vec<Str>,
    /// The catalog and the database that hold it, in lower case, where they are known.
    home: [Option<Str>; 2],
    origin: Origin,
}

#[derive(PartialEq, Eq)]
enum Origin {
    Declared(Vec<ColumnDef>),
    /// A declared table, as a query calls it.
    Renamed(Table, Option<Mention>),
    /// A view that stays a name.
    View(Vec<ColumnDef>),
    /// The table function `range`, with its arguments.
    Range(Vec<ColumnDef>, Vec<i64>),
}

/// One place where a query names a table. It means nothing to a rule, so it is no part of equality.
#[derive(PartialEq, Eq)]
pub(crate) struct Mention {
    pub(crate) alias: Option<Str>,
    /// What tells it from the others, and its part in the signature of a subquery.
    pub(crate) mark: u64,
}

/// The table property by which a user vouches that the `NOT NULL` columns hold no NULL, and its value.
pub(crate) const NOT_NULL_PROPERTY: (&str, &str) = ("treewright.notNull", "enforced");

impl Table {
    /// A table with a name of one or more parts, such as `["sales", "orders"]`.
    pub fn new(
        name: impl IntoIterator<Item = impl Into<Str>>,
        columns: impl IntoIterator<Item = ColumnDef>,
    ) -> Table {
        Table::of(name.into_iter().map(Into::into).collect(), Origin::Declared(columns.into_iter().collect()))
    }

    fn of(name: Vec<Str>, origin: Origin) -> Table {
        Table::at(home_in(&name), name, origin)
    }

    fn at(home: [Option<Str>; 2], name: Vec<Str>, origin: Origin) -> Table {
        Table(Arc::new(Schema { hash: FxBuildHasher.hash_one(&name), name, home, origin }))
    }

    /// A table in the database of a `USE`, or else in that which its name gives.
    pub(crate) fn in_database(database: Option<&Str>, name: Vec<Str>, columns: Vec<ColumnDef>) -> Table {
        let [catalog, own] = home_in(&name);
        Table::at([catalog, own.or(database.cloned())], name, Origin::Declared(columns))
    }

    /// Whether nothing tells it from the table of this name, which may have qualifiers.
    pub(crate) fn may_be_called(&self, name: &str) -> bool {
        let parts: Vec<Str> = name.split('.').map(|part| part.trim_matches('`').into()).collect();
        let agrees = |(own, wanted): (&Option<Str>, Option<Str>)| {
            own.as_ref().zip(wanted).is_none_or(|(a, b)| *a == b)
        };
        self.range_arguments().is_none()
            && parts.last().map(fold_case) == self.0.name.last().map(fold_case)
            && self.declared().0.home.iter().zip(home_in(&parts)).all(agrees)
    }

    pub(crate) fn of_view(name: Vec<Str>, columns: Vec<ColumnDef>) -> Table {
        Table::of(name, Origin::View(columns))
    }

    pub(crate) fn of_range(arguments: Vec<i64>) -> Table {
        let id = ColumnDef::new("id", DataType::BigInt).not_null();
        Table::of(vec!["range".into()], Origin::Range(vec![id], arguments))
    }

    pub(crate) fn range_arguments(&self) -> Option<&[i64]> {
        if let Origin::Range(_, arguments) = &self.0.origin { Some(arguments) } else { None }
    }

    /// The same table, under the name that a query gives it.
    pub(crate) fn named(&self, name: Vec<Str>, mention: Option<Mention>) -> Table {
        if name == self.0.name && mention.is_none() {
            return self.clone();
        }
        Table::of(name, Origin::Renamed(self.clone(), mention))
    }

    pub(crate) fn mention(&self) -> Option<&Mention> {
        if let Origin::Renamed(_, mention) = &self.0.origin { mention.as_ref() } else { None }
    }

    /// The table under the name of its declaration.
    pub(crate) fn declared(&self) -> &Table {
        if let Origin::Renamed(table, _) = &self.0.origin { table } else { self }
    }

    /// Whether both come from one declaration.
    pub(crate) fn is(&self, other: &Table) -> bool {
        Arc::ptr_eq(&self.declared().0, &other.declared().0)
    }

    pub(crate) fn is_view(&self) -> bool {
        matches!(self.0.origin, Origin::View(_))
    }

    /// The last part of its name.
    pub fn name(&self) -> &str {
        self.0.name.last().map_or("", |part| part)
    }

    /// Its name, part by part: as declared or, in a plan, as the query qualified it.
    pub fn name_parts(&self) -> &[Str] {
        &self.0.name
    }

    /// Its columns, in order.
    pub fn columns(&self) -> &[ColumnDef] {
        match &self.0.origin {
            Origin::Declared(columns) | Origin::View(columns) | Origin::Range(columns, _) => columns,
            Origin::Renamed(table, _) => table.columns(),
        }
    }
}

/// The catalog and the database that a name gives.
fn home_in(name: &[Str]) -> [Option<Str>; 2] {
    match name {
        [] | [_] => [None, None],
        [database, _] => [None, Some(fold_case(database))],
        [catalog, levels @ .., _] => {
            let database = levels.iter().map(|level| level.to_lowercase()).collect::<Vec<_>>().join(".");
            [Some(fold_case(catalog)), Some(database.into())]
        }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.0.name == other.0.name && self.declared().0 == other.declared().0
    }
}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name.iter().map(|part| &**part).collect::<Vec<_>>().join("."))?;
        let Some(arguments) = self.range_arguments() else { return Ok(()) };
        write!(f, "({})", arguments.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({self})")
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnDef {
    /// Its name.
    pub name: Str,
    /// Its type. That of a `CHAR(n)` or `VARCHAR(n)` column is `STRING`.
    pub data_type: DataType,
    /// Whether it never holds NULL.
    pub not_null: bool,
    pub(crate) lengths: Lengths,
    pub(crate) has_default: bool,
    /// Its `COMMENT` and `DEFAULT`, as written.
    pub(crate) description: Str,
}

impl ColumnDef {
    /// A column that may hold NULL.
    pub fn new(name: impl Into<Str>, data_type: DataType) -> ColumnDef {
        ColumnDef {
            name: name.into(),
            data_type,
            not_null: false,
            lengths: Lengths::None,
            has_default: false,
            description: Str::default(),
        }
    }

    /// The same column, with the promise that it never holds NULL.
    #[must_use]
    pub fn not_null(self) -> ColumnDef {
        ColumnDef { not_null: true, ..self }
    }
}

/// Where a type has `CHAR(n)` or `VARCHAR(n)` in place of `STRING`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Lengths {
    /// Nowhere. Any other value has a length somewhere inside.
    #[default]
    None,
    Char(u32),
    Varchar(u32),
    Array(Arc<Lengths>),
    Map(Arc<(Lengths, Lengths)>),
    /// One for each field.
    Struct(Arc<[Lengths]>),
}

impl Lengths {
    pub(crate) fn array(element: Lengths) -> Lengths {
        if element == Lengths::None { element } else { Lengths::Array(Arc::new(element)) }
    }

    pub(crate) fn map(key: Lengths, value: Lengths) -> Lengths {
        if key == Lengths::None && value == Lengths::None {
            key
        } else {
            Lengths::Map(Arc::new((key, value)))
        }
    }

    pub(crate) fn structure(fields: Vec<Lengths>) -> Lengths {
        if fields.iter().all(|field| *field == Lengths::None) {
            Lengths::None
        } else {
            Lengths::Struct(fields.into())
        }
    }
}
