//! The standard pack, ready to run.

use super::{Plan, PlanKind, rules, validate};
#[cfg(any(doc, feature = "cli"))]
use crate::Stop;
use crate::{Budget, Executor, Run, Tree};

/// The most nodes that a plan may have for a debug build to validate each step, which takes quadratic time.
const MAX_VALIDATED: usize = 1000;

/// Inlining common table expressions may multiply a plan, up to the limit on its table reads.
const ALLOWANCE: u64 = 20_000_000;

/// Optimizes plans with the standard pack. One optimizer serves any number of plans and threads.
#[derive(Clone, Debug)]
pub struct Optimizer {
    executor: Executor,
}

impl Optimizer {
    /// The standard pipeline.
    pub fn new() -> Self {
        Self::from(rules::optimize())
    }

    /// Optimizes a plan.
    ///
    /// A debug build validates the plan after every rule. At a breach the run stops as [`Stop::Failed`] with
    /// the rule's name, and returns the plan from before it.
    pub fn optimize(&self, plan: &Plan) -> Run<Plan> {
        if cfg!(debug_assertions) && plan.size() <= MAX_VALIDATED && validate(plan).is_ok() {
            return self.executor.run_checked(plan, check_step);
        }
        self.executor.run(plan)
    }

    /// Checks a result that untried rules had a part in. Only at a breach does it run again, to name the rule.
    #[cfg(feature = "cli")]
    pub(crate) fn check_result(&self, before: &Plan, after: &Plan) -> Result<(), String> {
        check_rewrite(before, after).map_err(|breach| {
            match self.executor.run_checked(before, check_step).stop {
                stop @ Stop::Failed { .. } => stop.to_string(),
                _ => format!("a rule failed: {breach}"),
            }
        })
    }

    /// The batches that the optimizer runs, to edit and turn back into an optimizer.
    pub fn executor(&self) -> &Executor {
        &self.executor
    }
}

impl Default for Optimizer {
    fn default() -> Self {
        Self::new()
    }
}

/// An executor that has no [`Budget`] of its own gets one that is large enough for any query within the limits.
impl From<Executor> for Optimizer {
    fn from(executor: Executor) -> Self {
        // Prepared now, so that the first plan does not pay for it.
        let _ = executor.batches();
        Self {
            executor: executor.or_budget(Budget::default().with_firings(ALLOWANCE).with_growth(ALLOWANCE)),
        }
    }
}

fn check_step(before: &Plan, after: &Plan) -> Result<(), String> {
    check_columns(before, after)?;
    if after.size() > MAX_VALIDATED { Ok(()) } else { check_valid(after) }
}

/// Whether a rewrite kept a query's columns and the invariants of its plan. An invalid plan may become anything.
pub(super) fn check_rewrite(before: &Plan, after: &Plan) -> Result<(), String> {
    let checked = check_columns(before, after).and_then(|()| check_valid(after));
    checked.or_else(|breach| if validate(before).is_ok() { Err(breach) } else { Ok(()) })
}

fn check_columns(before: &Plan, after: &Plan) -> Result<(), String> {
    let result = |plan: &Plan| match plan.kind() {
        PlanKind::Query { columns, .. } => {
            columns.iter().map(|field| (field.name.clone(), field.data_type.clone())).collect()
        }
        _ => Vec::new(),
    };
    if result(before) != result(after) {
        return Err("it changed the names or types of the query's columns".to_owned());
    }
    Ok(())
}

fn check_valid(plan: &Plan) -> Result<(), String> {
    validate(plan).map_err(|breach| format!("it made the plan invalid: {breach}"))
}
