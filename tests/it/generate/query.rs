//! Queries.

use super::choices::Choices;
use super::database::{Column, Database, Kind, Table};
use super::expr::Scope;

const JOINS: &[&str] = &[
    "JOIN",
    "LEFT JOIN",
    "JOIN",
    "RIGHT JOIN",
    "FULL JOIN",
    "LEFT SEMI JOIN",
    "LEFT ANTI JOIN",
    "CROSS JOIN",
];
const SET_OPERATIONS: &[&str] =
    &["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"];
const DIRECTIONS: &[&str] = &["", " DESC", " NULLS LAST", " DESC NULLS FIRST"];
const FRAMES: &[&str] = &[
    "ROWS BETWEEN 1 PRECEDING AND CURRENT ROW",
    "ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
    "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW",
];

pub struct Generator<'a> {
    pub choices: Choices,
    pub database: &'a Database,
    /// Whether this query may use operations that raise, and whether it has.
    pub may_raise: bool,
    pub can_raise: bool,
    /// The tables and common table expressions in scope.
    tables: Vec<Table>,
    names_so_far: usize,
}

/// A query, whose columns are `c0`, `c1` and so on, or the text of a `FROM` clause.
struct Relation {
    sql: String,
    columns: Vec<Column>,
}

/// The kinds of column that a query has to return, if it is not free.
type Wanted<'a> = Option<&'a [Kind]>;

fn unsettled(columns: &[Column]) -> Vec<Column> {
    columns.iter().map(|column| Column { sign_is_settled: false, ..column.clone() }).collect()
}

fn value(sql: String, kind: Kind) -> Column {
    Column { sql, kind, sign_is_settled: false }
}

fn qualified(alias: &str, columns: &[Column]) -> Vec<Column> {
    columns.iter().map(|column| Column { sql: format!("{alias}.{}", column.sql), ..column.clone() }).collect()
}

impl<'a> Generator<'a> {
    pub fn new(database: &'a Database, mut choices: Choices) -> Self {
        let may_raise = choices.percent(35);
        Generator {
            choices,
            database,
            may_raise,
            can_raise: false,
            tables: database.tables.clone(),
            names_so_far: 0,
        }
    }

    pub fn statement(&mut self) -> String {
        let depth = self.choices.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2, 3]);
        let mut ctes = Vec::new();
        while ctes.len() < 2 && self.choices.percent(15) {
            let (query, name) = (self.query(depth.min(1), None), self.name("cte"));
            ctes.push(format!("{name} AS ({})", query.sql));
            // Twice, so that it is often read twice.
            self.tables.extend(std::iter::repeat_n(Table { name, columns: query.columns }, 2));
        }
        let with = if ctes.is_empty() { String::new() } else { format!("WITH {}\n", ctes.join(",\n")) };
        let Relation { sql, columns } = self.query(depth, None);
        match self.choices.below(8) {
            6 => {
                let keys = 1 + self.choices.below(columns.len());
                format!("{with}{sql} ORDER BY {}", self.order(&columns[..keys]))
            }
            7 => format!("{with}{sql} {}", self.top(&columns)),
            _ => with + &sql,
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names_so_far += 1;
        format!("{prefix}{}", self.names_so_far)
    }

    fn order(&mut self, columns: &[Column]) -> String {
        let keys = columns.iter().map(|column| format!("{}{}", column.sql, self.choices.pick(DIRECTIONS)));
        keys.collect::<Vec<_>>().join(", ")
    }

    /// A total order, and a cut in it.
    fn top(&mut self, columns: &[Column]) -> String {
        let cut =
            self.choices.pick(&["LIMIT 2", "LIMIT 1", "LIMIT 3", "LIMIT 2 OFFSET 1", "OFFSET 1", "LIMIT 0"]);
        format!("ORDER BY {} {cut}", self.order(columns))
    }

    /// A query without a final `ORDER BY`, all of whose columns can be compared.
    fn query(&mut self, depth: usize, wanted: Wanted) -> Relation {
        match self.choices.below(16) {
            7 => {
                let Relation { sql, columns } = self.plain(depth, wanted);
                Relation { sql: sql.replacen("SELECT", "SELECT DISTINCT", 1), columns: unsettled(&columns) }
            }
            8..=10 => self.grouped(depth, wanted),
            11 | 12 => self.windowed(depth, wanted),
            13..=15 if depth > 0 => self.set_operation(depth - 1, wanted),
            _ => self.plain(depth, wanted),
        }
    }

    fn select(&mut self, scope: Scope, wanted: Wanted, rest: &str) -> Relation {
        let count = wanted.map_or_else(|| 1 + self.choices.below(3), <[_]>::len);
        let (mut items, mut columns) = (Vec::new(), Vec::new());
        for i in 0..count {
            let kind = wanted.map_or_else(|| self.kind(scope.columns), |kinds| kinds[i]);
            let sql = self.expr(scope, kind, 2);
            let sign_is_settled =
                scope.columns.iter().any(|column| column.sql == sql && column.sign_is_settled);
            items.push(format!("{sql} AS c{i}"));
            columns.push(Column { sql: format!("c{i}"), kind, sign_is_settled });
        }
        Relation { sql: format!("SELECT {} FROM {rest}", items.join(", ")), columns }
    }

    fn plain(&mut self, depth: usize, wanted: Wanted) -> Relation {
        let Relation { sql, columns } = self.filtered(depth);
        let subqueries = depth.checked_sub(1).filter(|_| self.choices.percent(40));
        self.select(Scope { columns: &columns, subqueries }, wanted, &sql)
    }

    /// The text after `FROM`, up to the end of `WHERE`.
    fn filtered(&mut self, depth: usize) -> Relation {
        let Relation { mut sql, columns } = self.joins(depth);
        if self.choices.percent(55) {
            let scope = Scope { columns: &columns, subqueries: depth.checked_sub(1) };
            sql += " WHERE ";
            sql += &self.some(3, " AND ", |g| match g.choices.below(30) {
                25..=28 => g.link(&columns, &columns),
                29 => "rand() < 2".to_owned(),
                _ => g.predicate(scope, 1),
            });
        }
        Relation { sql, columns }
    }

    fn joins(&mut self, depth: usize) -> Relation {
        let Relation { mut sql, mut columns } = self.relation(depth);
        for chance in [45, 25] {
            if !self.choices.percent(chance) {
                break;
            }
            let (join, right) = (self.choices.pick(JOINS), self.relation(depth.saturating_sub(1)));
            let both = [&columns[..], &right.columns].concat();
            sql += &format!(" {join} {}", right.sql);
            if join != "CROSS JOIN" {
                sql += &format!(" ON {}", self.link(&columns, &right.columns));
                if self.choices.percent(30) {
                    sql += &format!(" AND {}", self.some(2, " AND ", |g| g.predicate(Scope::of(&both), 1)));
                }
            }
            if !join.contains("SEMI") && !join.contains("ANTI") {
                columns = both;
            }
        }
        let is_nested = |column: &Column| matches!(column.kind, Kind::Array | Kind::Map);
        if self.choices.percent(if columns.iter().any(is_nested) { 30 } else { 3 }) {
            sql += &self.lateral_view(&mut columns);
        }
        Relation { sql, columns }
    }

    fn lateral_view(&mut self, columns: &mut Vec<Column>) -> String {
        let (function, argument, kinds): (_, _, &[Kind]) = match self.choices.below(5) {
            2 => ("posexplode", self.expr(Scope::of(columns), Kind::Array, 1), &[Kind::Integer; 2]),
            3 => ("explode", self.leaf(columns, Kind::Map), &[Kind::String, Kind::Integer]),
            4 => (
                "inline",
                format!("array({})", self.leaf(columns, Kind::Struct)),
                &[Kind::Integer, Kind::String],
            ),
            _ => ("explode", self.expr(Scope::of(columns), Kind::Array, 1), &[Kind::Integer]),
        };
        let (alias, outer) = (self.name("g"), if self.choices.percent(35) { "OUTER " } else { "" });
        let names: Vec<String> = (0..kinds.len()).map(|i| format!("e{i}")).collect();
        columns.extend(names.iter().zip(kinds).map(|(name, &kind)| value(format!("{alias}.{name}"), kind)));
        format!(" LATERAL VIEW {outer}{function}({argument}) {alias} AS {}", names.join(", "))
    }

    /// One relation of a `FROM` clause, with its alias.
    fn relation(&mut self, depth: usize) -> Relation {
        let alias = self.name("r");
        let query = match self.choices.below(24) {
            8 => {
                let rows = self.some(3, ", ", |g| {
                    format!("({}, {})", g.literal(Kind::Integer), g.literal(Kind::String))
                });
                let columns = [value("c0".into(), Kind::Integer), value("c1".into(), Kind::String)];
                return Relation {
                    sql: format!("(VALUES {rows}) {alias}(c0, c1)"),
                    columns: qualified(&alias, &columns),
                };
            }
            9..=19 if depth > 0 => self.query(depth - 1, None),
            20 | 21 if depth > 0 => {
                let Relation { sql, columns } = self.query(depth - 1, None);
                Relation { sql: format!("{sql} {}", self.top(&columns)), columns: unsettled(&columns) }
            }
            22 if depth > 0 => {
                let Relation { sql, columns } = self.query(depth - 1, None);
                Relation { sql: format!("{sql} ORDER BY {}", self.order(&columns[..1])), columns }
            }
            23 if depth > 0 => self.loose_ends(depth - 1),
            _ => {
                let table = self.choices.pick(&self.tables);
                return Relation {
                    sql: format!("{} {alias}", table.name),
                    columns: qualified(&alias, &table.columns),
                };
            }
        };
        Relation { sql: format!("({}) {alias}", query.sql), columns: qualified(&alias, &query.columns) }
    }

    /// A query with one answer, over one that has many.
    fn loose_ends(&mut self, depth: usize) -> Relation {
        let sql = if self.choices.percent(50) {
            let from = self.filtered(depth).sql;
            format!("SELECT if(r = r AND r - r = 0, 1, 0) AS c0 FROM (SELECT rand() AS r FROM {from}) random")
        } else {
            format!("SELECT count(*) AS c0 FROM ({} LIMIT 2) few", self.query(depth, None).sql)
        };
        Relation { sql, columns: vec![value("c0".into(), Kind::Integer)] }
    }

    fn set_operation(&mut self, depth: usize, wanted: Wanted) -> Relation {
        let left = self.query(depth, wanted);
        let operation = self.choices.pick(SET_OPERATIONS);
        if self.choices.percent(20) {
            // Two filters on one input.
            let branch = |this: &mut Self| {
                let cond = this.predicate(Scope::of(&left.columns), 1);
                format!("SELECT * FROM ({}) {} WHERE {cond}", left.sql, this.name("r"))
            };
            let sql = format!("{} {operation} {}", branch(self), branch(self));
            return Relation { sql, columns: unsettled(&left.columns) };
        }
        let kinds: Vec<Kind> = left.columns.iter().map(|column| column.kind).collect();
        let right = self.query(depth, Some(&kinds));
        let columns = left.columns.iter().zip(&right.columns).map(|(l, r)| Column {
            sign_is_settled: operation == "UNION ALL" && l.sign_is_settled && r.sign_is_settled,
            ..l.clone()
        });
        Relation { columns: columns.collect(), sql: format!("({}) {operation} ({})", left.sql, right.sql) }
    }

    /// A call of an aggregate function whose result does not depend on the order of the rows.
    fn aggregate(&mut self, columns: &[Column], kind: Kind, modifiers: bool) -> Column {
        let argument = self.expr(Scope::of(columns), kind, 1);
        let distinct = if modifiers && self.choices.percent(20) { "DISTINCT " } else { "" };
        // Whether a sum of large integers overflows depends on their order.
        let can_sum = kind == Kind::Decimal || (kind == Kind::Integer && !self.database.has_bounds);
        let mut sql = match self.choices.below(7) {
            0 | 1 if kind == Kind::Integer => "count(*)".to_owned(),
            2 if kind == Kind::Integer => format!("count({distinct}{argument})"),
            2 if kind == Kind::Decimal => format!("avg({distinct}{argument})"),
            3 | 4 if can_sum => format!("sum({distinct}{argument})"),
            _ => format!("{}({argument})", self.choices.pick(&["max", "min"])),
        };
        if modifiers && self.choices.percent(12) {
            sql += &format!(" FILTER (WHERE {})", self.predicate(Scope::of(columns), 0));
        }
        value(sql, kind)
    }

    fn grouped(&mut self, depth: usize, wanted: Wanted) -> Relation {
        let Relation { mut sql, columns } = self.filtered(depth);
        let mut visible: Vec<Column> = Vec::new();
        while visible.len() < 2 && self.choices.percent(70) {
            let key = self.choices.pick(&columns);
            let computed = key.kind == Kind::Integer && self.choices.percent(20);
            let key = if computed { value(format!("({} % 2)", key.sql), key.kind) } else { key };
            if key.kind != Kind::Map && visible.iter().all(|other| other.sql != key.sql) {
                visible.push(key);
            }
        }
        let mut has_sets = false;
        if !visible.is_empty() {
            let keys = visible.iter().map(|key| &*key.sql).collect::<Vec<_>>().join(", ");
            let first = visible[0].sql.clone();
            let form = self.choices.below(12);
            sql += &match form {
                9 => format!(" GROUP BY ROLLUP ({keys})"),
                10 => format!(" GROUP BY CUBE ({keys})"),
                11 => format!(" GROUP BY GROUPING SETS (({keys}), ({first}))"),
                _ => format!(" GROUP BY {keys}"),
            };
            has_sets = form >= 9;
            if has_sets {
                visible.push(value(format!("grouping({first})"), Kind::Integer));
            }
        }
        for _ in 0..=self.choices.below(2) {
            let kind = self.kind(&columns);
            visible.push(self.aggregate(&columns, kind, true));
        }
        // Over grouping sets, Spark cannot resolve a qualified key in HAVING.
        if !has_sets && self.choices.percent(35) {
            sql += &format!(" HAVING {}", self.some(2, " AND ", |g| g.predicate(Scope::of(&visible), 1)));
        }
        self.select(Scope::of(&visible), wanted, &sql)
    }

    fn windowed(&mut self, depth: usize, wanted: Wanted) -> Relation {
        let Relation { sql, columns } = self.filtered(depth);
        let columns: Vec<Column> = unsettled(&columns).into_iter().filter(|c| c.kind != Kind::Map).collect();
        let mut visible = vec![self.choices.pick(&columns)];
        let mut partition = String::new();
        for first in [true, false].into_iter().take(1 + self.choices.below(2)) {
            if self.choices.percent(if first { 70 } else { 30 }) {
                let key = self.choices.pick(&columns);
                partition = format!("PARTITION BY {} ", key.sql);
                visible.push(key);
            }
            visible.push(self.window_call(&columns, &partition, first));
        }
        self.select(Scope::of(&visible), wanted, &sql)
    }

    /// Only one call of a `SELECT` may tell equal rows apart, or they could be paired up in several ways.
    fn window_call(&mut self, columns: &[Column], partition: &str, may_count_rows: bool) -> Column {
        let (kind, key) = (self.kind(columns), self.choices.pick(columns));
        let (call, window) = match self.choices.below(if may_count_rows { 6 } else { 3 }) {
            0 => (self.aggregate(columns, kind, false), String::new()),
            1 => (self.aggregate(columns, kind, false), format!("ORDER BY {}", self.order(&[key]))),
            2 => {
                let call = self.choices.pick(&["rank()", "dense_rank()"]);
                (value(call.into(), Kind::Integer), format!("ORDER BY {}", self.order(&[key])))
            }
            3 => (value("row_number()".into(), Kind::Integer), format!("ORDER BY {}", self.order(columns))),
            4 => {
                let call = format!("{}({})", self.choices.pick(&["lag", "lead"]), self.leaf(columns, kind));
                (value(call, kind), format!("ORDER BY {}", self.order(columns)))
            }
            _ => {
                let window = format!("ORDER BY {} {}", self.order(columns), self.choices.pick(FRAMES));
                (self.aggregate(columns, kind, false), window)
            }
        };
        value(format!("{} OVER ({})", call.sql, format!("{partition}{window}").trim_end()), call.kind)
    }

    /// The text after `FROM` of a subquery, which often refers to the enclosing query.
    fn correlated(&mut self, outer: Scope) -> Relation {
        let depth = outer.subqueries.unwrap_or(0);
        let Relation { sql, columns } =
            if self.choices.percent(25) { self.joins(depth) } else { self.relation(depth) };
        let mut conds = Vec::new();
        if self.choices.percent(70) {
            conds.push(self.some(2, " AND ", |g| g.link(&columns, outer.columns)));
        }
        if self.choices.percent(40) {
            conds.push(self.predicate(Scope { columns: &columns, subqueries: depth.checked_sub(1) }, 1));
        }
        if self.choices.percent(8) {
            conds.push(self.predicate(Scope::of(outer.columns), 0));
        }
        Relation {
            sql: if conds.is_empty() { sql } else { format!("{sql} WHERE {}", conds.join(" AND ")) },
            columns,
        }
    }

    pub fn scalar_subquery(&mut self, outer: Scope, kind: Kind) -> String {
        let Relation { sql, columns } = self.correlated(outer);
        let item = match self.choices.below(8) {
            5 | 6 => {
                let call = self.aggregate(&columns, kind, true).sql;
                let constant = self.literal(kind);
                if kind == Kind::Integer && !self.database.has_bounds {
                    format!("{call} + {constant}")
                } else {
                    format!("coalesce({call}, {constant})")
                }
            }
            7 if self.dares() => self.leaf(&columns, kind),
            _ => self.aggregate(&columns, kind, true).sql,
        };
        let having =
            if item.ends_with("(*)") && self.choices.percent(20) { " HAVING count(*) <> 1" } else { "" };
        format!("(SELECT {item} FROM {sql}{having})")
    }

    pub fn subquery_predicate(&mut self, outer: Scope) -> String {
        let (not, kind) = (if self.choices.percent(45) { "NOT " } else { "" }, self.kind(outer.columns));
        let operand = self.expr(Scope::of(outer.columns), kind, 1);
        // Spark would take a struct before IN for several operands.
        match if kind == Kind::Struct { 0 } else { self.choices.below(8) } {
            0 | 1 => format!("{not}EXISTS (SELECT 1 FROM {})", self.correlated(outer).sql),
            2 | 3 => {
                let Relation { sql, columns } = self.correlated(outer);
                format!("{operand} {not}IN (SELECT {} FROM {sql})", self.expr(Scope::of(&columns), kind, 1))
            }
            4 => format!(
                "{operand} {not}IN ({})",
                self.query(outer.subqueries.unwrap_or(0), Some(&[kind])).sql
            ),
            5 => {
                let second = self.leaf(outer.columns, Kind::Integer);
                let query = self.query(outer.subqueries.unwrap_or(0), Some(&[kind, Kind::Integer]));
                format!("({operand}, {second}) {not}IN ({})", query.sql)
            }
            _ => format!(
                "{operand} {} {}",
                self.choices.pick(&["=", "<", ">="]),
                self.scalar_subquery(outer, kind)
            ),
        }
    }
}
