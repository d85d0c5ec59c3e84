//! The pack as one of DataFusion's optimizer rules.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, plan_err};
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{OptimizerConfig, OptimizerRule};
use datafusion::prelude::SessionContext;
use treewright::{Batch, Executor, Lifted, LowerError, Rule, Stop};

use crate::hazards::has_hazard;
use crate::rules;

pub(crate) type SharedRule = Arc<dyn OptimizerRule + Send + Sync>;

/// The name of the rule, as in `EXPLAIN VERBOSE`.
pub(crate) const NAME: &str = "treewright";

/// Batches of rules over [`rules::Plan`] and [`rules::Expr`], as one [`OptimizerRule`].
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    pub(crate) executor: Executor,
}

impl Optimizer {
    /// An optimizer with no rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// An optimizer with the pack's rules, which infer filters.
    pub fn inference() -> Self {
        Self::new().with(rules::infer_filters())
    }

    /// Appends a batch or a pipeline.
    #[must_use]
    pub fn with(self, rules: impl Into<Executor>) -> Self {
        Self { executor: self.executor.then(rules) }
    }

    /// Switches a rule off. It is an error if there is none of this name.
    pub fn without(self, name: &str) -> Result<Self> {
        let names: Vec<&str> = self.rule_names().collect();
        if !names.contains(&name) {
            return plan_err!("there is no rule `{name}`; the rules are `{}`", names.join("`, `"));
        }
        Ok(Self { executor: self.executor.retain_rules(|rule| rule.name() != name) })
    }

    /// The names of the rules, in order.
    pub fn rule_names(&self) -> impl Iterator<Item = &str> {
        self.executor.batches().flat_map(|batch| batch.rules()).map(|rule| rule.name())
    }

    /// Makes a session use these rules, in place of any that were installed before. They run just before
    /// `push_down_filter`, so that a new filter reaches its scan in the same pass.
    pub fn install(&self, context: &SessionContext) {
        // A session can only remove a rule or append one.
        let old = context.state().optimizers().to_vec();
        for rule in &old {
            context.remove_optimizer_rule(rule.name());
        }
        for rule in placed(Arc::new(self.clone()), &old) {
            context.add_optimizer_rule(rule);
        }
    }

    /// These rules, but none of the pack's own if DataFusion would go wrong on the filters that they add.
    pub(crate) fn suited_to(&self, plan: &LogicalPlan) -> Result<Cow<'_, Self>> {
        if !has_hazard(plan)? {
            return Ok(Cow::Borrowed(self));
        }
        let own = [rules::infer_filters(), rules::filter_null_keys()];
        let is_own = |rule: &Rule| {
            let mut known = own.iter().flat_map(Batch::rules);
            known.any(|known| (known.name(), known.location()) == (rule.name(), rule.location()))
        };
        Ok(Cow::Owned(Self { executor: self.executor.clone().retain_rules(|rule| !is_own(rule)) }))
    }

    /// The plan after these rules, if any fired. Subqueries within expressions are left as they are.
    fn rewritten(&self, plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
        let lifted = Lifted::<rules::Plan>::new(plan);
        let run = self.executor.run(lifted.tree());
        if run.stop != Stop::Done {
            return plan_err!("{}", run.stop);
        }
        (run.tree != *lifted.tree()).then(|| lifted.lower(&run.tree).map_err(unwrap_error)).transpose()
    }

    /// Rewrites each subquery and then the plan, showing each to `observe` first.
    pub(crate) fn rewrite_all(
        &self,
        plan: LogicalPlan,
        observe: &mut dyn FnMut(&LogicalPlan),
    ) -> Result<Transformed<LogicalPlan>> {
        // `EXPLAIN ANALYZE` must run the plan that the query alone would get.
        if let LogicalPlan::Analyze(_) = plan {
            return plan.map_children(|query| self.rewrite_all(query, observe));
        }
        // Taking a plan apart copies its shared nodes, and most plans have no subquery left.
        let plan = if plan.exists(has_subquery)? {
            plan.transform_down(|node| node.map_subqueries(|subquery| self.rewrite_all(subquery, observe)))?
        } else {
            Transformed::no(plan)
        };
        observe(&plan.data);
        Ok(self.rewritten(&plan.data)?.map_or(plan, Transformed::yes))
    }
}

impl OptimizerRule for Optimizer {
    fn name(&self) -> &str {
        NAME
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        self.suited_to(&plan)?.rewrite_all(plan, &mut |_| ())
    }
}

fn has_subquery(node: &LogicalPlan) -> Result<bool> {
    Ok(node.apply_subqueries(|_| Ok(TreeNodeRecursion::Stop))? == TreeNodeRecursion::Stop)
}

/// A session's rules with ours before `push_down_filter`, or last if that is not among them.
pub(crate) fn placed(ours: SharedRule, others: &[SharedRule]) -> Vec<SharedRule> {
    let mut rules: Vec<SharedRule> = others.iter().filter(|rule| rule.name() != NAME).cloned().collect();
    let position = rules.iter().position(|rule| rule.name() == "push_down_filter");
    rules.insert(position.unwrap_or(rules.len()), ours);
    rules
}

/// DataFusion's own error, if one of its constructors refused a node.
pub(crate) fn unwrap_error(error: LowerError) -> DataFusionError {
    error.into_source().downcast().map_or_else(DataFusionError::External, |own| *own)
}
