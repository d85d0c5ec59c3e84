//! Builds a plan without SQL text, in the style of Spark's DataFrames. Names are resolved and casts are
//! added exactly as for SQL.

use std::sync::Arc;
use std::{fmt, mem, ops};

use crate::grow;
use crate::sql::analyze::{Analyzer, Relation};
use crate::sql::error::{Fallible, Source, Span};
use crate::sql::parse::ast::{self, Binary, Constraint, ExprKind, GroupBy, Name, Select, SetOperator, Unary};
use crate::sql::{Catalog, Comparison, DataType, JoinKind, Plan, SqlError, Value, parse};

/// A query under construction. Mistakes are reported by [`plan`](DataFrame::plan).
///
/// ```
/// use treewright::sql::dataframe::{DataFrame, col, lit};
/// use treewright::sql::{Catalog, JoinKind};
///
/// let catalog = Catalog::from_sql("CREATE TABLE t (id INT, v INT); CREATE TABLE u (id BIGINT)")?;
/// let built = DataFrame::scan("t")
///     .join(DataFrame::scan("u"), JoinKind::Inner, col("t.id").eq(col("u.id")))
///     .filter(col("v").lt(lit(2)))
///     .select([(col("v") + lit(1)).alias("next")])
///     .plan(&catalog)?;
/// let written = catalog.plan("SELECT v + 1 AS next FROM t JOIN u ON t.id = u.id WHERE v < 2")?;
/// assert_eq!(built, written);
/// # Ok::<(), treewright::sql::SqlError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct DataFrame {
    table: Vec<Name>,
    steps: Vec<Arc<Step>>,
}

enum Step {
    Alias(ast::Alias),
    Filter(ast::Expr),
    Select(Box<Select>, Vec<ast::SortKey>),
    Join(JoinKind, DataFrame, Constraint),
    SetOperation(SetOperator, DataFrame),
    Page { offset: Option<ast::Expr>, limit: Option<ast::Expr> },
}

fn name(text: &str) -> Name {
    Name::new(text, Span::default())
}

/// Splits at the dots that are not between backticks.
fn dotted_name(text: &str) -> Vec<Name> {
    let mut parts = vec![String::new()];
    let (mut chars, mut quoted) = (text.chars().peekable(), false);
    while let Some(c) = chars.next() {
        match c {
            '`' if !quoted || chars.next_if_eq(&'`').is_none() => quoted = !quoted,
            '.' if !quoted => parts.push(String::new()),
            c => parts.last_mut().into_iter().for_each(|part| part.push(c)),
        }
    }
    parts.iter().map(|part| name(part)).collect()
}

fn exprs(columns: impl IntoIterator<Item = Column>) -> Vec<ast::Expr> {
    columns.into_iter().map(|column| column.0).collect()
}

impl DataFrame {
    /// All the rows and columns of a table or a view, such as `orders` or `sales.orders`.
    pub fn scan(table: &str) -> DataFrame {
        DataFrame { table: dotted_name(table), steps: Vec::new() }
    }

    fn then(mut self, step: Step) -> DataFrame {
        self.steps.push(Arc::new(step));
        self
    }

    fn selecting(self, select: Select) -> DataFrame {
        self.then(Step::Select(Box::new(select), Vec::new()))
    }

    /// The same rows, whose columns are now qualified by `alias`.
    pub fn alias(self, alias: &str) -> DataFrame {
        self.then(Step::Alias(ast::Alias { name: name(alias), columns: Vec::new() }))
    }

    /// The rows for which `cond` is true.
    pub fn filter(self, cond: Column) -> DataFrame {
        self.then(Step::Filter(cond.0))
    }

    /// A select list. It may hold `col("*")`, aggregate functions and generators.
    pub fn select(self, items: impl IntoIterator<Item = Column>) -> DataFrame {
        self.selecting(Select { items: exprs(items), ..Select::default() })
    }

    /// One row for each group: its keys, and then `aggregates`.
    pub fn aggregate(
        self,
        keys: impl IntoIterator<Item = Column>,
        aggregates: impl IntoIterator<Item = Column>,
    ) -> DataFrame {
        let mut items = exprs(keys);
        let ordinals = (1i32..).zip(&items).map(|(position, _)| lit(position).0);
        let group_by = GroupBy::Keys(ordinals.collect());
        items.extend(exprs(aggregates));
        self.selecting(Select { items, group_by, ..Select::default() })
    }

    /// The rows without duplicates.
    pub fn distinct(self) -> DataFrame {
        self.selecting(Select { distinct: true, ..Select::everything() })
    }

    /// A join on a condition.
    pub fn join(self, right: DataFrame, kind: JoinKind, cond: Column) -> DataFrame {
        self.then(Step::Join(kind, right, Constraint::On(cond.0)))
    }

    /// A join on the columns of these names, each of which appears once in the result.
    pub fn join_using<'a>(
        self,
        right: DataFrame,
        kind: JoinKind,
        keys: impl IntoIterator<Item = &'a str>,
    ) -> DataFrame {
        self.then(Step::Join(kind, right, Constraint::Using(keys.into_iter().map(name).collect())))
    }

    /// Every pair of rows.
    pub fn cross_join(self, right: DataFrame) -> DataFrame {
        self.then(Step::Join(JoinKind::Inner, right, Constraint::None))
    }

    /// `UNION ALL`, matching columns by position.
    pub fn union_all(self, other: DataFrame) -> DataFrame {
        self.then(Step::SetOperation(SetOperator::Union { all: true }, other))
    }

    /// `INTERSECT`, which removes duplicates.
    pub fn intersect(self, other: DataFrame) -> DataFrame {
        self.then(Step::SetOperation(SetOperator::Intersect { all: false }, other))
    }

    /// `EXCEPT`, which removes duplicates.
    pub fn except(self, other: DataFrame) -> DataFrame {
        self.then(Step::SetOperation(SetOperator::Except { all: false }, other))
    }

    /// The rows in order of [`Column::asc`] and [`Column::desc`] keys. An integer counts columns from 1.
    pub fn sort(self, keys: impl IntoIterator<Item = SortOrder>) -> DataFrame {
        self.then(Step::Select(Box::new(Select::everything()), keys.into_iter().map(|key| key.0).collect()))
    }

    /// At most the first `count` rows.
    pub fn limit(self, count: i32) -> DataFrame {
        self.then(Step::Page { offset: None, limit: Some(lit(count).0) })
    }

    /// All but the first `count` rows.
    pub fn offset(self, count: i32) -> DataFrame {
        self.then(Step::Page { offset: Some(lit(count).0), limit: None })
    }

    /// Resolves the names against `catalog`, and gives the plan, not yet optimized.
    pub fn plan(&self, catalog: &Catalog) -> Result<Plan, SqlError> {
        let mut analyzer = Analyzer::new(catalog);
        (catalog.session().check(Span::default()))
            .and_then(|()| self.relation(&mut analyzer))
            .and_then(|relation| analyzer.root(relation, Span::default()))
            .map_err(|fault| fault.moved_to(Span::default()).within(&Arc::default()))
    }

    fn relation(&self, analyzer: &mut Analyzer) -> Fallible<Relation> {
        let nowhere = Span::default();
        let mut relation = analyzer.named_relation(&self.table, None)?;
        for step in &self.steps {
            relation = match &**step {
                Step::Alias(alias) => relation.aliased(Some(alias))?,
                Step::Filter(cond) => analyzer.filter(relation, cond, None)?,
                Step::Select(select, _) if select.items.is_empty() => {
                    return Err(nowhere.fault("no column is selected"));
                }
                Step::Select(select, order) => analyzer.select_from(relation, select, order, None)?,
                Step::Join(kind, right, constraint) => {
                    let right = grow(|| right.relation(analyzer))?;
                    analyzer.join(relation, *kind, right, constraint, nowhere, None)?
                }
                Step::SetOperation(operator, right) => {
                    let right = grow(|| right.relation(analyzer))?;
                    analyzer.set_operation(relation, *operator, right, nowhere)?
                }
                Step::Page { offset, limit } => analyzer.paged(relation, offset.as_ref(), limit.as_ref())?,
            };
        }
        Ok(relation)
    }
}

impl Drop for DataFrame {
    fn drop(&mut self) {
        let steps = mem::take(&mut self.steps);
        grow(|| drop(steps));
    }
}

impl fmt::Debug for DataFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataFrame").field("table", &ast::dotted(&self.table)).finish_non_exhaustive()
    }
}

/// An expression whose names are not yet resolved. `+`, `-`, `*`, `/`, `%` and `!` apply to it.
#[derive(Clone)]
#[must_use]
pub struct Column(ast::Expr);

/// A key of [`DataFrame::sort`].
#[derive(Clone)]
pub struct SortOrder(ast::SortKey);

fn column(kind: ExprKind) -> Column {
    Column(ast::Expr::new(kind, Span::default()))
}

/// A column, such as `id`, `t.id` or `address.city`, or all columns: `*` or `t.*`. Backticks quote a dot.
pub fn col(name: &str) -> Column {
    let star = |qualifier| ExprKind::Star { qualifier, except: Vec::new() };
    column(match name.strip_suffix(".*") {
        Some(table) => star(dotted_name(table)),
        None if name == "*" => star(Vec::new()),
        None => ExprKind::Name(dotted_name(name)),
    })
}

/// A constant.
pub fn lit(value: impl Into<Value>) -> Column {
    column(ExprKind::Literal(value.into()))
}

/// A call of a function by its name in SQL, such as `upper`, `sum` or `explode`.
pub fn call(function: &str, args: impl IntoIterator<Item = Column>) -> Column {
    Column(ast::Expr::call(function, exprs(args), Span::default()))
}

impl Column {
    /// Any expression in SQL, such as a `CASE`, a window function or a subquery.
    pub fn parse(text: &str) -> Result<Column, SqlError> {
        let (source, oversize) = Source::within_limit("expression", text);
        oversize
            .map_or_else(|| parse::expression(&source.text), Err)
            .map(Column)
            .map_err(|fault| fault.within(&source))
    }

    /// `self AS alias`
    pub fn alias(self, alias: &str) -> Column {
        column(ExprKind::Aliased(self.0, vec![name(alias)]))
    }

    fn compare(self, op: Comparison, other: Column) -> Column {
        Column(self.0.binary(Binary::Compare(op), other.0))
    }

    /// `self = other`
    pub fn eq(self, other: Column) -> Column {
        self.compare(Comparison::Eq, other)
    }

    /// `self <> other`
    pub fn ne(self, other: Column) -> Column {
        self.compare(Comparison::Ne, other)
    }

    /// `self < other`
    pub fn lt(self, other: Column) -> Column {
        self.compare(Comparison::Lt, other)
    }

    /// `self <= other`
    pub fn le(self, other: Column) -> Column {
        self.compare(Comparison::Le, other)
    }

    /// `self > other`
    pub fn gt(self, other: Column) -> Column {
        self.compare(Comparison::Gt, other)
    }

    /// `self >= other`
    pub fn ge(self, other: Column) -> Column {
        self.compare(Comparison::Ge, other)
    }

    /// `self <=> other`
    pub fn null_safe_eq(self, other: Column) -> Column {
        self.compare(Comparison::NullSafeEq, other)
    }

    /// `self AND other`
    pub fn and(mut self, other: Column) -> Column {
        match self.0.kind_mut() {
            Some(ExprKind::And(operands)) => operands.push(other.0),
            _ => self = column(ExprKind::And(vec![self.0, other.0])),
        }
        self
    }

    /// `self OR other`
    pub fn or(mut self, other: Column) -> Column {
        match self.0.kind_mut() {
            Some(ExprKind::Or(operands)) => operands.push(other.0),
            _ => self = column(ExprKind::Or(vec![self.0, other.0])),
        }
        self
    }

    /// `self IS NULL`
    pub fn is_null(self) -> Column {
        Column(self.0.unary(Unary::IsNull))
    }

    /// `self IS NOT NULL`
    pub fn is_not_null(self) -> Column {
        Column(self.0.unary(Unary::IsNotNull))
    }

    /// `self IN (list)`, which is false for an empty list.
    pub fn is_in(self, list: impl IntoIterator<Item = Column>) -> Column {
        let list = exprs(list);
        if list.is_empty() { lit(false) } else { column(ExprKind::In(self.0, list)) }
    }

    /// `self BETWEEN low AND high`
    pub fn between(self, low: Column, high: Column) -> Column {
        column(ExprKind::Between { operand: self.0, low: low.0, high: high.0 })
    }

    /// `self LIKE pattern`
    pub fn like(self, pattern: &str) -> Column {
        column(ExprKind::Like { operand: self.0, pattern: lit(pattern).0, escape: '\\', ignore_case: false })
    }

    /// `CAST(self AS data_type)`
    pub fn cast(self, data_type: DataType) -> Column {
        column(ExprKind::Cast { operand: self.0, data_type, or_null: false })
    }

    /// `self[key]`: an element of an array, a value of a map, or a field of a struct.
    pub fn get(self, key: Column) -> Column {
        column(ExprKind::Index(self.0, key.0))
    }

    /// Ascending, with NULLs first.
    pub fn asc(self) -> SortOrder {
        SortOrder(ast::SortKey::new(self.0, false))
    }

    /// Descending, with NULLs last.
    pub fn desc(self) -> SortOrder {
        SortOrder(ast::SortKey::new(self.0, true))
    }
}

impl SortOrder {
    /// The same key, with NULLs first or last.
    #[must_use]
    pub fn nulls_first(self, nulls_first: bool) -> SortOrder {
        SortOrder(ast::SortKey { nulls_first, ..self.0 })
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Column").finish_non_exhaustive()
    }
}

impl fmt::Debug for SortOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SortOrder").field("descending", &self.0.descending).finish_non_exhaustive()
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $symbol:literal),*) => {$(
        impl ops::$operator for Column {
            type Output = Column;

            fn $method(self, other: Column) -> Column {
                Column(self.0.binary(Binary::Arithmetic($symbol), other.0))
            }
        }
    )*};
}

arithmetic!(Add add "+", Sub sub "-", Mul mul "*", Div div "/", Rem rem "%");

impl ops::Neg for Column {
    type Output = Column;

    fn neg(self) -> Column {
        Column(self.0.unary(Unary::Minus))
    }
}

impl ops::Not for Column {
    type Output = Column;

    fn not(self) -> Column {
        Column(self.0.unary(Unary::Not))
    }
}
