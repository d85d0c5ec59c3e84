//! What a script has declared and set: tables with their rows, views, functions and the session.

mod change;
mod functions;
mod names;
mod session;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::change::Declared;
pub(crate) use self::functions::Routine;
use self::names::Names;
pub(crate) use self::names::{Entry, Place, State};
pub(crate) use self::session::{Context, Session, TIME_ZONE_KEY, TimeZone};
use crate::sql::error::Source;
use crate::sql::parse::ast::{self, fold_case};
use crate::sql::parse::statement::ast::Mentions;
use crate::sql::{DataType, Expr, Table};
use crate::{List, Str};

/// What the name in a `FROM` clause may stand for.
#[derive(Clone)]
pub(crate) enum Object {
    Table(Stored),
    View(Arc<View>, Caching),
}

#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) table: Table,
    /// `None` if they are not known.
    pub(crate) rows: Option<Arc<Vec<List<Expr>>>>,
    /// The positions of the partition columns.
    pub(crate) partition: List<usize>,
    /// Whether its format gives back each value as it was inserted.
    pub(crate) keeps_values: bool,
    /// Whether a table that was there before, or the directories of its files, may give it further columns.
    pub(crate) may_have_more_columns: bool,
}

/// A view, and what its analysis found when it was declared.
pub(crate) struct View {
    pub(crate) name: Vec<Str>,
    pub(crate) query: Arc<ast::Query>,
    /// The script that declared it.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) source: Arc<Source>,
    pub(crate) columns: Vec<ViewColumn>,
    pub(crate) reads: usize,
    /// Whether its own query, without the views in that, reads the time zone.
    pub(crate) reads_zone: bool,
    /// The temporary views that it reads. No other hides a table from it.
    pub(crate) temporaries: FxHashSet<Str>,
    pub(crate) context: Context,
    pub(crate) mentions: Mentions,
    pub(crate) temporary: bool,
    /// Whether its columns follow its query's.
    pub(crate) evolves: bool,
}

pub(crate) struct ViewColumn {
    pub(crate) name: Str,
    /// Its name in the view's query, in lower case.
    pub(crate) source: Str,
    pub(crate) data_type: DataType,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caching {
    None,
    /// By `CACHE TABLE name`.
    Named,
    /// By `CACHE TABLE name AS query`, so that the rules have seen its query.
    Written,
}

/// What a script is read for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Purpose {
    /// Whatever a program does with its queries and rows.
    #[default]
    Library,
    /// To print its queries and writes.
    Queries,
    /// To print it whole.
    Script,
    /// To evaluate it, in a session that holds nothing else.
    Run,
}

/// Which rules a script is read for, beside the standard ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum UserRules {
    #[default]
    None,
    /// Some that must see every table that a query reads.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Keeping,
    /// Among those, one that is meant to change results, so that no statement may get around it.
    Altering,
}

/// The tables, views and functions that queries may use, and the rows inserted into the tables.
///
/// Names are found in any letter case. A clone takes constant time and is independent of the original.
///
/// ```
/// use treewright::sql::Catalog;
///
/// let catalog = Catalog::from_sql("CREATE TABLE t (id INT, name STRING)")?;
/// assert!(catalog.plan("SELECT name FROM t WHERE id < 2").is_ok());
///
/// let error = catalog.plan("SELECT nmae FROM t").unwrap_err();
/// assert_eq!(error.message(), "unknown column `nmae`");
/// assert_eq!(error.help(), Some("did you mean `name`?"));
/// # Ok::<(), treewright::sql::SqlError>(())
/// ```
#[derive(Clone, Default)]
pub struct Catalog {
    objects: Names<Object>,
    functions: Names<Routine>,
    session: Arc<Session>,
    /// The databases that have a default collation.
    collated: Arc<Vec<Place>>,
    /// Advances with each declaration.
    clock: u64,
    /// When the script in progress began. What is older belongs to the schema.
    script_start: Option<u64>,
    pub(crate) purpose: Purpose,
    pub(crate) user_rules: UserRules,
    /// Whether `NOT NULL` holds on every table.
    pub(crate) enforces_not_null: bool,
}

fn keys(name: &[ast::Name]) -> Vec<Str> {
    name.iter().map(|part| part.key.clone()).collect()
}

impl Catalog {
    /// A catalog of nothing but the built-in functions.
    pub fn new() -> Catalog {
        Catalog::default()
    }

    /// The session of examples and of the verifier: in UTC and the database `default`, with `NOT NULL` enforced.
    pub(crate) fn for_examples() -> Catalog {
        let mut catalog = Catalog { enforces_not_null: true, ..Catalog::new() };
        catalog.session_mut().context.place = Place::standard();
        catalog.session_mut().set_zone(TimeZone::Utc, None);
        catalog
    }

    #[cfg(feature = "cli")]
    pub(crate) fn for_purpose(purpose: Purpose, user_rules: UserRules) -> Catalog {
        let mut catalog = Catalog { purpose, user_rules, ..Catalog::new() };
        if purpose == Purpose::Run {
            catalog.session_mut().context.place = Place::standard();
        }
        catalog
    }

    /// Adds a table without rows, in place of any of that name.
    pub fn add_table(&mut self, table: Table) {
        let mut name: Vec<Str> = table.name_parts().iter().map(fold_case).collect();
        let last = name.pop().unwrap_or_default();
        let stored = Stored {
            table,
            rows: Some(Arc::default()),
            partition: List::default(),
            keeps_values: true,
            may_have_more_columns: false,
        };
        let entry = self.entry(Some(self.place().at(&name)), State::Known(Object::Table(stored)));
        self.objects.put(last, entry);
    }

    /// The table of this name, such as `orders` or `sales.orders`.
    pub fn table(&self, name: &str) -> Option<&Table> {
        let name = name.to_lowercase();
        let parts: Vec<Str> = name.split('.').map(Str::from).collect();
        self.stored(&parts).or_else(|| self.stored(&[name.into()])).map(|stored| &stored.table)
    }

    /// The tables, in the order of their declaration.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let mut entries: Vec<&Entry<Object>> = self.objects.all().collect();
        entries.sort_unstable_by_key(|entry| entry.time);
        entries.into_iter().filter_map(|entry| Some(&entry.stored()?.table))
    }

    /// The rows inserted into a table: for each column, a constant expression of its type. There are none if a
    /// statement has left them unknown.
    pub fn rows(&self, table: &Table) -> &[List<Expr>] {
        self.known_rows(table).unwrap_or_default()
    }

    pub(crate) fn known_rows(&self, table: &Table) -> Option<&[List<Expr>]> {
        let name: Vec<Str> = table.name_parts().iter().map(fold_case).collect();
        let mut namesakes = self.objects.namesakes(name.last()?).iter().filter_map(Entry::stored);
        match namesakes.find(|stored| stored.table.is(table)).or_else(|| self.stored(&name)) {
            _ if table.is_view() => None,
            Some(stored) => stored.rows.as_deref().map(Vec::as_slice),
            None => Some(&[]),
        }
    }

    fn stored(&self, name: &[Str]) -> Option<&Stored> {
        let (last, qualifier) = name.split_last()?;
        let from = |start: &Place| self.find_in(&self.objects, &start.at(qualifier), last)?.stored();
        from(self.place()).or_else(|| from(&Place::standard()))
    }

    /// What a name stands for in a query of the script, or of a view.
    pub(crate) fn object(&self, name: &[ast::Name], within: Option<&View>) -> Option<&Entry<Object>> {
        let (last, qualifier) = name.split_last()?;
        let temporary = self.objects.get(None, &last.key).filter(|entry| entry.may_exist());
        let qualifier = keys(qualifier);
        let is_temporary = match (qualifier.last(), within) {
            (None, Some(view)) => view.temporaries.contains(&last.key),
            (None, None) => temporary.is_some(),
            // Whether `session.v` is the temporary view depends on Spark's release.
            (Some(database), _) if &**database == "session" && temporary.is_some() => return None,
            (Some(_), _) => false,
        };
        let place = within.map_or(self.place(), |view| &view.context.place).at(&qualifier);
        if is_temporary { temporary } else { self.find_in(&self.objects, &place, &last.key) }
    }

    /// A name that a schema leaves unqualified is also in `default`.
    fn find_in<'a, T: Clone>(&self, names: &'a Names<T>, place: &Place, name: &Str) -> Option<&'a Entry<T>> {
        names.get(Some(place), name).or_else(|| {
            let unqualified = names.get(Some(&Place::default()), name);
            unqualified.filter(|entry| *place == Place::standard() && self.is_from_schema(entry))
        })
    }

    /// Whether the name may stand for a table or a view that was declared under another.
    pub(crate) fn may_know(&self, name: &[ast::Name]) -> bool {
        name.split_last().is_some_and(|(last, qualifier)| {
            let place = self.place().at(&keys(qualifier));
            self.objects
                .namesakes(&last.key)
                .iter()
                .any(|entry| entry.known().is_some() && entry.may_be_in(&place))
        })
    }

    /// Whether a stored table or view, in any database, may have this name.
    pub(crate) fn has_namesake(&self, name: &ast::Name) -> bool {
        self.objects.namesakes(&name.key).iter().any(|entry| entry.place.is_some() && entry.may_exist())
    }

    pub(crate) fn relation_names(&self) -> impl Iterator<Item = String> {
        self.objects
            .all()
            .filter_map(Entry::known)
            .map(|object| object.name().iter().map(|part| &**part).collect::<Vec<_>>().join("."))
    }

    pub(crate) fn is_from_schema<T>(&self, entry: &Entry<T>) -> bool {
        self.script_start.is_none_or(|start| entry.time <= start)
    }

    /// Starts or ends a script.
    pub(crate) fn set_in_script(&mut self, in_script: bool) {
        self.script_start = in_script.then_some(self.clock);
    }

    pub(crate) fn has_user_rules(&self) -> bool {
        self.user_rules != UserRules::None
    }

    /// The database that a `USE` has made the current one.
    pub(crate) fn chosen_database(&self) -> Option<&Str> {
        self.place().database.name().filter(|_| self.session.has_chosen_database())
    }

    pub(crate) fn time_zone(&self) -> TimeZone {
        self.session.context.zone
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    pub(crate) fn session_mut(&mut self) -> &mut Session {
        Arc::make_mut(&mut self.session)
    }

    fn place(&self) -> &Place {
        &self.session.context.place
    }

    fn entry<T>(&mut self, place: Option<Place>, state: State<T>) -> Entry<T> {
        self.clock += 1;
        Entry { place, state, time: self.clock }
    }
}

impl Object {
    /// As it was declared.
    pub(crate) fn name(&self) -> &[Str] {
        match self {
            Object::Table(stored) => stored.table.name_parts(),
            Object::View(view, _) => &view.name,
        }
    }
}

impl Entry<Object> {
    pub(crate) fn stored(&self) -> Option<&Stored> {
        if let Object::Table(stored) = self.known()? { Some(stored) } else { None }
    }
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.relation_names()).finish()
    }
}
