//! The syntax of queries: only what is supported, with its place in the text, and with
//! chains as flat lists.

use std::sync::Arc;

use crate::Str;
use crate::grow;
use crate::sql::error::Span;
use crate::sql::{Comparison, DataType, JoinKind, Value};

/// An identifier as written.
#[derive(Clone)]
pub(crate) struct Name {
    pub(crate) text: Str,
    /// What it is looked up by.
    pub(crate) key: Str,
    pub(crate) span: Span,
}

impl Name {
    pub(crate) fn new(text: impl Into<Str>, span: Span) -> Name {
        let text = text.into();
        Name { key: fold_case(&text), text, span }
    }
}

pub(crate) fn fold_case(name: &Str) -> Str {
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        name.clone()
    } else {
        name.to_lowercase().into()
    }
}

pub(crate) fn dotted(parts: &[Name]) -> String {
    parts.iter().map(|part| &*part.text).collect::<Vec<_>>().join(".")
}

pub(crate) fn span_of_all(parts: &[Name]) -> Span {
    parts.iter().map(|part| part.span).reduce(Span::to).unwrap_or_default()
}

pub(crate) struct Query {
    pub(crate) with: Vec<Cte>,
    pub(crate) body: Body,
    pub(crate) order_by: Vec<SortKey>,
    pub(crate) limit: Option<Expr>,
    pub(crate) offset: Option<Expr>,
    pub(crate) span: Span,
}

impl Drop for Query {
    fn drop(&mut self) {
        let nested =
            (std::mem::take(&mut self.with), std::mem::replace(&mut self.body, Body::Table(Vec::new())));
        grow(|| drop(nested));
    }
}

pub(crate) struct Cte {
    pub(crate) alias: Alias,
    pub(crate) query: Arc<Query>,
}

pub(crate) enum Body {
    Select(Box<Select>),
    Table(Vec<Name>),
    Query(Arc<Query>),
    /// Applied from left to right.
    SetOperations(Box<Body>, Vec<(SetOperator, Body)>),
}

impl Body {
    pub(crate) fn span(&self) -> Span {
        match self {
            Body::Select(select) => select.span,
            Body::Table(name) => span_of_all(name),
            Body::Query(query) => query.span,
            Body::SetOperations(first, _) => first.span(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SetOperator {
    Union { all: bool },
    Intersect { all: bool },
    Except { all: bool },
}

#[derive(Default)]
pub(crate) struct Select {
    pub(crate) hints: Vec<Hint>,
    pub(crate) distinct: bool,
    pub(crate) items: Vec<Expr>,
    /// For each item, its text, if it has no alias and holds no query. Empty for what was not built from text.
    pub(crate) item_texts: Vec<Option<Excerpt>>,
    pub(crate) from: Option<From>,
    pub(crate) lateral_views: Vec<LateralView>,
    pub(crate) filter: Option<Expr>,
    pub(crate) group_by: GroupBy,
    pub(crate) having: Option<Expr>,
    pub(crate) windows: Vec<(Name, Over)>,
    pub(crate) qualify: Option<Expr>,
    /// The keyword `SELECT`.
    pub(crate) span: Span,
}

/// A part of the script, and where it starts.
pub(crate) struct Excerpt {
    pub(crate) text: Str,
    pub(crate) start: usize,
}

pub(crate) struct Hint {
    pub(crate) name: Name,
    pub(crate) args: Vec<Expr>,
}

impl Select {
    /// `SELECT *`, without its `FROM`.
    pub(crate) fn everything() -> Select {
        let star = ExprKind::Star { qualifier: Vec::new(), except: Vec::new() };
        Select { items: vec![Expr::new(star, Span::default())], ..Select::default() }
    }
}

#[derive(Default)]
pub(crate) enum GroupBy {
    #[default]
    None,
    /// `ALL`, which means a column of that name if there is one.
    All(Expr),
    Keys(Vec<Expr>),
    /// The cross product of the factors, each a union of sets. `keys` are those before a final `GROUPING SETS`.
    Sets {
        keys: Vec<Expr>,
        factors: Vec<Vec<Sets>>,
    },
}

/// The grouping sets that a construct makes of its elements.
pub(crate) type Sets = (Grouping, Vec<Vec<Expr>>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grouping {
    Rollup,
    Cube,
    Sets,
}

/// Joins from left to right. In Spark, a comma binds as tightly as `JOIN`.
pub(crate) struct From {
    pub(crate) first: Factor,
    pub(crate) joins: Vec<Join>,
}

pub(crate) struct Join {
    pub(crate) kind: JoinKind,
    pub(crate) right: Factor,
    pub(crate) constraint: Constraint,
    /// From its keywords, or from the table after a comma, to its end.
    pub(crate) span: Span,
}

pub(crate) enum Constraint {
    None,
    On(Expr),
    Using(Vec<Name>),
    Natural,
}

pub(crate) struct Factor {
    pub(crate) kind: FactorKind,
    pub(crate) alias: Option<Alias>,
    pub(crate) span: Span,
}

pub(crate) enum FactorKind {
    Table(Vec<Name>),
    Derived(Arc<Query>),
    /// A subquery that sees the columns to its left.
    Lateral(Arc<Query>),
    Values(Vec<Vec<Expr>>),
    /// A table-valued function. If `lateral`, it sees the columns to its left.
    Function {
        call: Box<Call>,
        lateral: bool,
    },
    Nested(Box<From>),
}

impl Drop for From {
    fn drop(&mut self) {
        let first = std::mem::replace(&mut self.first.kind, FactorKind::Table(Vec::new()));
        let joins = std::mem::take(&mut self.joins);
        grow(|| drop((first, joins)));
    }
}

pub(crate) struct Alias {
    pub(crate) name: Name,
    pub(crate) columns: Vec<Name>,
}

pub(crate) struct LateralView {
    pub(crate) generator: Expr,
    pub(crate) outer: bool,
    pub(crate) alias: Alias,
}

#[derive(Clone)]
pub(crate) struct SortKey {
    pub(crate) expr: Expr,
    pub(crate) descending: bool,
    pub(crate) nulls_first: bool,
    pub(crate) reach: Reach,
}

/// What a key at the end of a query does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// `ORDER BY`
    AllRows,
    /// `SORT BY`
    EachPartition,
    /// `DISTRIBUTE BY`, which orders nothing.
    Partitioning,
}

impl SortKey {
    pub(crate) fn new(expr: Expr, descending: bool) -> SortKey {
        SortKey { expr, descending, nulls_first: !descending, reach: Reach::AllRows }
    }
}

#[derive(Clone)]
pub(crate) struct Expr {
    /// `None` only while it is dropped.
    kind: Option<Arc<ExprKind>>,
    pub(crate) span: Span,
}

impl Expr {
    pub(crate) fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind: Some(Arc::new(kind)), span }
    }

    pub(crate) fn kind(&self) -> &ExprKind {
        self.kind.as_deref().expect("an expression is emptied only by its drop")
    }

    /// The node, unless a clone shares it.
    pub(crate) fn kind_mut(&mut self) -> Option<&mut ExprKind> {
        self.kind.as_mut().and_then(Arc::get_mut)
    }

    pub(crate) fn unary(self, op: Unary) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Unary(op, self), span)
    }

    pub(crate) fn binary(self, op: Binary, right: Expr) -> Expr {
        let span = self.span.to(right.span);
        Expr::new(ExprKind::Binary(op, self, right), span)
    }

    pub(crate) fn call(name: &str, args: Vec<Expr>, span: Span) -> Expr {
        Expr::new(ExprKind::Call(Box::new(Call::new(Name::new(name, span), args))), span)
    }

    /// A call that the grammar makes, which no function of the user's can hide.
    pub(crate) fn builtin(name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let qualifier = vec![Name::new("builtin", span)];
        Expr::new(
            ExprKind::Call(Box::new(Call { qualifier, ..Call::new(Name::new(name, span), args) })),
            span,
        )
    }

    /// The name, if this is one without dots.
    pub(crate) fn as_bare_name(&self) -> Option<&Name> {
        match self.kind() {
            ExprKind::Name(parts) if parts.len() == 1 => parts.first(),
            _ => None,
        }
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        let kind = self.kind.take();
        grow(|| drop(kind));
    }
}

pub(crate) enum ExprKind {
    Literal(Value),
    /// `TIMESTAMP '..'`: its text, and its value in UTC.
    Timestamp(Str, Value),
    /// A constant whose value only Spark knows, as it was typed: a parameter marker, or a literal with a
    /// `${variable}`, a named zone or a word such as `today`.
    Verbatim(Str, DataType),
    Lambda(Vec<Name>, Expr),
    /// `name => value`
    NamedArgument(Name, Expr),
    /// A column, perhaps with qualifiers before it and fields after it.
    Name(Vec<Name>),
    Star {
        qualifier: Vec<Name>,
        except: Vec<Vec<Name>>,
    },
    /// `expr AS name`, or `generator AS (a, b)`.
    Aliased(Expr, Vec<Name>),
    Field(Expr, Name),
    Index(Expr, Expr),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Between {
        operand: Expr,
        low: Expr,
        high: Expr,
    },
    In(Expr, Vec<Expr>),
    InSubquery(Expr, Arc<Query>),
    Like {
        operand: Expr,
        pattern: Expr,
        escape: char,
        ignore_case: bool,
    },
    Quantified(Quantified),
    Case {
        operand: Option<Expr>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
    },
    Cast {
        operand: Expr,
        data_type: DataType,
        or_null: bool,
    },
    Call(Box<Call>),
    Tuple(Vec<Expr>),
    Subquery(Arc<Query>),
    Exists(Arc<Query>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unary {
    Not,
    Minus,
    Plus,
    Complement,
    IsNull,
    IsNotNull,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binary {
    Compare(Comparison),
    /// An arithmetic or bitwise operator, by its symbol.
    Arithmetic(&'static str),
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) qualifier: Vec<Name>,
    pub(crate) name: Name,
    pub(crate) args: Vec<Expr>,
    pub(crate) distinct: bool,
    pub(crate) filter: Option<Expr>,
    pub(crate) within_group: Vec<SortKey>,
    pub(crate) ignore_nulls: bool,
    pub(crate) respect_nulls: bool,
    pub(crate) over: Option<Over>,
}

impl Call {
    pub(crate) fn new(name: Name, args: Vec<Expr>) -> Call {
        Call {
            qualifier: Vec::new(),
            name,
            args,
            distinct: false,
            filter: None,
            within_group: Vec::new(),
            ignore_nulls: false,
            respect_nulls: false,
            over: None,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Over {
    Named(Name),
    Spec(Window),
}

#[derive(Clone, Default)]
pub(crate) struct Window {
    pub(crate) partition: Vec<Expr>,
    pub(crate) order: Vec<SortKey>,
    pub(crate) frame: Option<Frame>,
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub(crate) rows: bool,
    pub(crate) start: Bound,
    pub(crate) end: Bound,
}

#[derive(Clone)]
pub(crate) enum Bound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

/// `LIKE ANY (..)` or `LIKE ALL (..)`.
pub(crate) struct Quantified {
    pub(crate) operand: Expr,
    pub(crate) patterns: Vec<Expr>,
    pub(crate) negated: bool,
    pub(crate) ignore_case: bool,
    pub(crate) all: bool,
}
