//! The standard pack, ready to run.

use super::{Plan, rules};
use crate::{Budget, Executor, Run};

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
    pub fn optimize(&self, plan: &Plan) -> Run<Plan> {
        self.executor.run(plan)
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

impl From<Executor> for Optimizer {
    fn from(executor: Executor) -> Self {
        // Prepared now, so that the first plan does not pay for it.
        let _ = executor.batches();
        Self { executor: executor.with_budget(Budget::default().firings(ALLOWANCE).growth(ALLOWANCE)) }
    }
}
