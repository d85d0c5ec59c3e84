//! The reference evaluator: what a plan means.
//!
//! It is the oracle for tests and for the verifier, so it is plain rather than fast. Each operator computes
//! all its rows before the next starts, and a join tries every pair. No operand is skipped because another
//! is NULL, so the outcome does not depend on the order of the operands of `+`.

mod aggregate;
mod expr;
mod machine;
mod plan;
mod relation;
mod rows;
mod scan;
#[cfg(test)]
mod tests;
mod window;
mod written;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use self::machine::{Machine, Scope};
pub use self::rows::{Determinacy, Rows};
use super::{Argument, Catalog, Datum, EvalError, Expr, ExprKind, Plan, Table, Value, rules};

/// Runs plans on the rows of a catalog's tables, as Spark does in ANSI mode.
///
/// ```
/// use treewright::sql::{Catalog, Datum, Evaluator};
///
/// let catalog = Catalog::from_sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2), (NULL)")?;
/// let result = Evaluator::new(&catalog).run(&catalog.plan("SELECT sum(a) FROM t")?)?;
/// assert_eq!(result.rows(), [[Datum::Int(3)]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Evaluator {
    catalog: Catalog,
    given_rows: FxHashMap<Table, Arc<[Vec<Datum>]>>,
    every_operand: bool,
    seed: u64,
    fixed_draws: bool,
    budget: u64,
    /// What `current_timestamp()` gives, in microseconds.
    now: i64,
}

impl Evaluator {
    /// The [`budget`](Self::budget) unless another is given.
    pub const DEFAULT_BUDGET: u64 = 20_000_000;

    /// An evaluator over the rows inserted into `catalog`. Its clock stands at the time of this call.
    pub fn new(catalog: &Catalog) -> Self {
        Self {
            catalog: catalog.clone(),
            given_rows: FxHashMap::default(),
            every_operand: false,
            seed: 0,
            fixed_draws: false,
            budget: Self::DEFAULT_BUDGET,
            now: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64),
        }
    }

    /// Gives a table these rows in place of the catalog's. Each has a value for every column.
    pub fn with_rows(mut self, table: &Table, rows: impl IntoIterator<Item = Vec<Datum>>) -> Self {
        self.given_rows.insert(table.clone(), rows.into_iter().collect());
        self
    }

    /// Whether `AND`, `OR`, `IN` and lists of conditions go on once their result is known. By default they
    /// stop. A rewrite must add no error either way.
    pub fn with_every_operand(self, every_operand: bool) -> Self {
        Self { every_operand, ..self }
    }

    /// Seeds `rand()` and its like. Each call in the query text draws from a sequence of its own.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether each call of `rand()` and its like draws once for all rows. The result then does not depend
    /// on the order of the rows, so that two plans can be compared.
    pub fn with_fixed_draws(self, fixed_draws: bool) -> Self {
        Self { fixed_draws, ..self }
    }

    /// Gives up on a plan after this many steps. Each value in a row that an operator makes is a step, as
    /// is each pair of rows that a join tries.
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    /// The rows of a plan. Unless its root is a `Query`, the columns are in the order of their ids.
    pub fn run(&self, plan: &Plan) -> Result<Rows, EvalError> {
        self.run_traced(plan).map_err(|(error, _)| error)
    }

    /// Like [`run`](Self::run), but an error comes with the expressions that were being evaluated, innermost
    /// first.
    pub(crate) fn run_traced(&self, plan: &Plan) -> Result<Rows, (EvalError, Vec<Expr>)> {
        let machine = Machine::new(Some(self));
        let relation = machine.plan(plan, &Scope::Root);
        let rows = relation.and_then(|relation| Rows::new(plan, relation, machine.determinacy()));
        rows.map_err(|error| (error, machine.failed.take()))
    }
}

/// The value of an expression that may be folded: it reads no column, table or clock, and each of its calls
/// and casts has one exact result of moderate size.
///
/// For any other the error is [inconclusive](EvalError::is_inconclusive).
pub fn evaluate_constant(expr: &Expr) -> Result<Value, EvalError> {
    let value = Machine::new(None).value(expr, &Scope::Root)?;
    if value.data_type().is_unknown() {
        return Err(EvalError::unsupported("a value of unknown type"));
    }
    Ok(value)
}

impl Argument {
    /// What is known of an expression before the query runs.
    pub fn of(expr: &Expr) -> Self {
        if let ExprKind::Literal { value } = expr.kind() {
            return Self::literal(value.clone());
        }
        let constant = rules::columns(expr).is_empty().then(|| evaluate_constant(expr).ok()).flatten();
        constant.map_or_else(|| Self::of_type(rules::type_of(expr).clone()), Self::constant)
    }
}
