//! Expressions.

use super::database::{Column, Kind};
use super::query::Generator;

const COMPARISONS: &[&str] = &["=", "<", ">", "<=", ">=", "<>", "<=>", "<=", ">="];
const PATTERNS: &[&str] =
    &["'a%'", "'%a'", "'%b%'", "'a'", "'a%a'", "'a_'", "'%'", r"'a\\%'", "'a!_' ESCAPE '!'"];
const NUMBER_BOUNDS: &[&str] = &[
    "2147483647",
    "-2147483648",
    "127",
    "128",
    "2147483648",
    "9007199254740992D",
    "9223372036854775807",
    "999.99",
];

/// What an expression may use.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub columns: &'a [Column],
    /// How deeply the queries of its subqueries may nest, if it may have any.
    pub subqueries: Option<usize>,
}

impl<'a> Scope<'a> {
    pub fn of(columns: &'a [Column]) -> Self {
        Scope { columns, subqueries: None }
    }

    fn has(self, kind: Kind) -> bool {
        self.columns.iter().any(|column| column.kind == kind)
    }
}

impl Generator<'_> {
    /// A kind that can be compared, usually that of a column.
    pub fn kind(&mut self, columns: &[Column]) -> Kind {
        let kinds: Vec<Kind> = columns.iter().map(|c| c.kind).filter(|&kind| kind != Kind::Map).collect();
        if kinds.is_empty() || self.choices.percent(8) {
            return self.choices.pick(&[
                Kind::Integer,
                Kind::Boolean,
                Kind::String,
                Kind::Floating,
                Kind::Decimal,
            ]);
        }
        self.choices.pick(&kinds)
    }

    pub fn column(&mut self, columns: &[Column], kind: Kind) -> Option<Column> {
        let fitting: Vec<&Column> = columns.iter().filter(|column| column.kind == kind).collect();
        (!fitting.is_empty()).then(|| self.choices.pick(&fitting).clone())
    }

    pub fn literal(&mut self, kind: Kind) -> String {
        if self.choices.percent(3) {
            return format!("CAST(NULL AS {})", kind.sql());
        }
        self.choices.pick(kind.literals()).to_owned()
    }

    pub fn leaf(&mut self, columns: &[Column], kind: Kind) -> String {
        match self.column(columns, kind) {
            Some(column) if !self.choices.percent(6) => column.sql,
            _ => self.literal(kind),
        }
    }

    /// An expression that needs no parentheses around it.
    pub fn expr(&mut self, scope: Scope, kind: Kind, depth: usize) -> String {
        if depth == 0 || !self.choices.percent(45) {
            return self.leaf(scope.columns, kind);
        }
        let depth = depth - 1;
        let operand = |this: &mut Self| this.expr(scope, kind, depth);
        match (self.choices.below(14), kind) {
            (0, _) => format!("coalesce({}, {})", operand(self), operand(self)),
            (1, _) => {
                format!("if({}, {}, {})", self.predicate(scope, depth), operand(self), self.literal(kind))
            }
            (2, _) => {
                let arms =
                    self.some(2, " ", |g| format!("WHEN {} THEN {}", g.predicate(scope, depth), operand(g)));
                let otherwise =
                    if self.choices.percent(60) { format!(" ELSE {}", operand(self)) } else { String::new() };
                format!("CASE {arms}{otherwise} END")
            }
            (3, _) if scope.subqueries.is_some() && kind != Kind::Map => self.scalar_subquery(scope, kind),
            (_, Kind::Integer) => self.integer(scope, depth),
            (_, Kind::Floating) => self.floating(scope, depth),
            (_, Kind::Decimal) => match self.choices.below(4) {
                0 => format!("CAST({} AS DECIMAL(20,0))", self.expr(scope, Kind::Integer, depth)),
                1 => format!("try_cast({} AS DECIMAL(3,1))", operand(self)),
                _ => format!(
                    "({} {} {})",
                    operand(self),
                    self.choices.pick(&["+", "-", "*"]),
                    self.literal(kind)
                ),
            },
            (_, Kind::String) => self.string(scope, depth),
            (_, Kind::Boolean) => format!("({})", self.predicate(scope, depth)),
            (_, Kind::Date) => match self.choices.below(3) {
                0 => format!("CAST({} AS DATE)", self.expr(scope, Kind::Timestamp, depth)),
                1 => format!("date_add({}, {})", operand(self), self.literal(Kind::Integer)),
                _ => format!("({} - {})", operand(self), self.leaf(scope.columns, Kind::Interval)),
            },
            (_, Kind::Timestamp) => format!("CAST({} AS TIMESTAMP)", self.expr(scope, Kind::Date, depth)),
            (_, Kind::Array) => {
                format!("array({})", self.some(3, ", ", |g| g.expr(scope, Kind::Integer, depth)))
            }
            (_, Kind::Struct) => {
                let (a, b) = (self.expr(scope, Kind::Integer, depth), self.expr(scope, Kind::String, depth));
                format!("named_struct('a', {a}, 'b', {b})")
            }
            (_, Kind::Interval | Kind::Binary | Kind::Map) => operand(self),
        }
    }

    /// Whether to write something that can raise, which is then noted.
    pub fn dares(&mut self) -> bool {
        self.can_raise |= self.may_raise;
        self.may_raise
    }

    fn integer(&mut self, scope: Scope, depth: usize) -> String {
        let of = |this: &mut Self, kind| this.expr(scope, kind, depth);
        let has = |kind| scope.has(kind);
        let int = |this: &mut Self| of(this, Kind::Integer);
        match self.choices.below(20) {
            0..=5 if !self.database.has_bounds || self.dares() => {
                let (value, constant) = (int(self), self.literal(Kind::Integer));
                match self.choices.below(8) {
                    0 => format!("({value} + {})", int(self)),
                    1 => format!("({constant} - {value})"),
                    2 => format!("(- {value})"),
                    3 => format!("abs({value})"),
                    _ => format!("({value} {} {constant})", self.choices.pick(&["+", "-", "*"])),
                }
            }
            6 => format!("CAST({} AS BIGINT)", int(self)),
            7 => format!("try_cast({} AS TINYINT)", int(self)),
            8 => format!("nullif({}, {})", int(self), self.literal(Kind::Integer)),
            9 => format!("{}({}, {})", self.choices.pick(&["least", "greatest"]), int(self), int(self)),
            10 => {
                let divisor = self.leaf(scope.columns, Kind::Integer);
                format!("CASE WHEN {divisor} <> 0 THEN 10 DIV {divisor} END")
            }
            11 if self.dares() => format!("(10 {} {})", self.choices.pick(&["DIV", "%"]), int(self)),
            12 if self.dares() => {
                let kind = self.choices.pick(&[Kind::Integer, Kind::Decimal, Kind::Floating, Kind::String]);
                format!("CAST({} AS {})", of(self, kind), self.choices.pick(&["INT", "TINYINT"]))
            }
            13.. if has(Kind::Struct) => format!("{}.a", self.leaf(scope.columns, Kind::Struct)),
            13.. if has(Kind::Map) => format!("{}['a']", self.leaf(scope.columns, Kind::Map)),
            13..=15 if has(Kind::Array) && self.dares() => {
                format!("{}[0]", self.leaf(scope.columns, Kind::Array))
            }
            13.. if has(Kind::Array) => format!("size({})", of(self, Kind::Array)),
            13..=16 if has(Kind::Date) => format!("(year({}) - 2000)", of(self, Kind::Date)),
            17 if has(Kind::String) => format!("length({})", of(self, Kind::String)),
            18 if has(Kind::String) => format!("try_cast({} AS TINYINT)", of(self, Kind::String)),
            _ => format!("({} % 3)", int(self)),
        }
    }

    fn floating(&mut self, scope: Scope, depth: usize) -> String {
        let float = |this: &mut Self| this.expr(scope, Kind::Floating, depth);
        match self.choices.below(6) {
            0 => format!("(- {})", float(self)),
            1 => format!("CAST({} AS DOUBLE)", self.expr(scope, Kind::Integer, depth)),
            2 => {
                let divisor = self.leaf(scope.columns, Kind::Integer);
                format!("if({divisor} = 0, NULL, 10 / {divisor})")
            }
            3 if self.dares() => format!("(10 / {})", self.expr(scope, Kind::Integer, depth)),
            _ => format!("({} {} {})", float(self), self.choices.pick(&["+", "-", "*"]), float(self)),
        }
    }

    fn string(&mut self, scope: Scope, depth: usize) -> String {
        let string = |this: &mut Self| this.expr(scope, Kind::String, depth);
        match self.choices.below(6) {
            0 => format!("{}({})", self.choices.pick(&["upper", "lower", "trim"]), string(self)),
            1 => format!("({} || {})", string(self), string(self)),
            2 => format!("substring({}, 1, {})", string(self), 1 + self.choices.below(2)),
            3 => format!("{}.b", self.leaf(scope.columns, Kind::Struct)),
            _ => {
                let kind = self.choices.pick(&[Kind::Integer, Kind::Decimal, Kind::Boolean, Kind::Date]);
                format!("CAST({} AS STRING)", self.expr(scope, kind, depth))
            }
        }
    }

    /// A condition that can stand between `AND`s.
    pub fn predicate(&mut self, scope: Scope, depth: usize) -> String {
        let kind = self.kind(scope.columns);
        let inner = |this: &mut Self| this.predicate(scope, depth - 1);
        let value = |this: &mut Self| this.expr(scope, kind, depth);
        let not = |this: &mut Self| if this.choices.percent(30) { "NOT " } else { "" };
        let has = |kind| scope.has(kind);
        match self.choices.below(28) {
            8..=10 => format!("{} {} {}", value(self), self.choices.pick(COMPARISONS), value(self)),
            11 | 12 => format!("{} IS {}NULL", value(self), self.choices.pick(&["NOT ", ""])),
            13 | 14 => {
                format!("{} {}IN ({})", value(self), not(self), self.some(3, ", ", |g| g.comparand(kind)))
            }
            15 => format!(
                "{} {}BETWEEN {} AND {}",
                value(self),
                not(self),
                self.literal(kind),
                self.literal(kind)
            ),
            16 if has(Kind::String) => format!(
                "{} {}LIKE {}",
                self.expr(scope, Kind::String, depth),
                not(self),
                self.choices.pick(PATTERNS)
            ),
            17 if has(Kind::Boolean) => self.expr(scope, Kind::Boolean, depth),
            18..=20 if depth > 0 => format!("({} OR {})", inner(self), inner(self)),
            21 if depth > 0 => {
                format!("({} AND {} OR {} AND {})", inner(self), inner(self), inner(self), inner(self))
            }
            22 if depth > 0 => format!("NOT ({})", self.some(2, " AND ", inner)),
            23..=26 if scope.subqueries.is_some() => self.subquery_predicate(scope),
            27 if has(Kind::Floating) || has(Kind::Date) => self.special_test(scope.columns),
            _ => format!("{} {} {}", value(self), self.choices.pick(COMPARISONS), self.comparand(kind)),
        }
    }

    /// A constant to compare with. A number may be of another type, or at the edge of one.
    fn comparand(&mut self, kind: Kind) -> String {
        let numbers = [Kind::Integer, Kind::Decimal, Kind::Floating];
        match self.choices.below(10) {
            8 if numbers.contains(&kind) => {
                let other = self.choices.pick(&numbers);
                self.literal(other)
            }
            9 if numbers.contains(&kind) => self.choices.pick(NUMBER_BOUNDS).to_owned(),
            _ => self.literal(kind),
        }
    }

    /// A test that tells -0.0 from 0.0, or one that a range can replace.
    fn special_test(&mut self, columns: &[Column]) -> String {
        match self.column(columns, Kind::Floating) {
            Some(column) if column.sign_is_settled => format!("CAST({} AS STRING) LIKE '-%'", column.sql),
            _ => format!("year({}) {} 2001", self.leaf(columns, Kind::Date), self.choices.pick(COMPARISONS)),
        }
    }

    /// A comparison of a column of each side.
    pub fn link(&mut self, left: &[Column], right: &[Column]) -> String {
        let shared: Vec<Column> =
            left.iter().filter(|l| right.iter().any(|r| r.kind == l.kind)).cloned().collect();
        let kind = self.kind(&shared);
        let op = if self.choices.percent(25) { self.choices.pick(COMPARISONS) } else { "=" };
        let depth = usize::from(self.choices.percent(25));
        format!(
            "{} {op} {}",
            self.expr(Scope::of(left), kind, depth),
            self.expr(Scope::of(right), kind, depth)
        )
    }

    /// From one to `most` parts.
    pub fn some(
        &mut self,
        most: usize,
        separator: &str,
        mut part: impl FnMut(&mut Self) -> String,
    ) -> String {
        let mut text = part(self);
        for _ in 1..most {
            if !self.choices.percent(35) {
                break;
            }
            text = text + separator + &part(self);
        }
        text
    }
}
