//! The standard pack, ready to run.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{DataType, Expr, Field, Function, Plan, PlanKind, Value, rules, validate};
use crate::{Batch, Budget, Executor, Fault, Joining, LoadedPack, Rule, Run, Stop, Str, Tree};

/// The most nodes that a plan may have for each step to be validated, which takes quadratic time.
const MAX_VALIDATED: usize = 1000;

/// Inlining common table expressions may multiply a plan, up to the limit on its table reads.
const ALLOWANCE: u64 = 20_000_000;

/// A scan or a projection may have thousands of columns in few nodes, which earn no work.
const WORK: u64 = 4_000_000_000;

/// How loaded rules join the optimizer. The open batches are listed, so that a batch which the standard pack
/// gains never takes in a user's of the same name.
static JOINING: Joining =
    Joining::new(OPEN, "operators").with_pipeline(&rules::PACK, "optimize").with_first_pass();
const OPEN: &[&str] =
    &["prepare", "sorts", "prune", "operators", "infer_filters", "null_tests", "nested_fields"];

static STANDARD: LazyLock<Executor> = LazyLock::new(|| rules::optimize().settling());

static TUNED: LazyLock<Executor> = LazyLock::new(|| rules::tune().settling());

/// Optimizes plans with the standard pack. One optimizer serves any number of plans and threads.
#[derive(Clone, Debug)]
pub struct Optimizer {
    executor: Executor,
    /// The executor before any pack joined it, and those that have.
    base: Executor,
    packs: Vec<LoadedPack>,
    /// The names of the rules that are not standard, and of those among them that were loaded at run time.
    added: FxHashSet<Str>,
    loaded: FxHashSet<Str>,
}

impl Optimizer {
    /// The standard pipeline.
    pub fn new() -> Self {
        Self::from(STANDARD.clone())
    }

    /// The pipeline `tune`: the standard one, after the rewrites that are meant to save run time.
    pub fn tuned() -> Self {
        Self::from(TUNED.clone())
    }

    /// The optimizer with rules that were loaded at run time, beside those of the packs that it already has.
    ///
    /// The rules that are in no batch see the plan first, and then join `operators`. A pipeline named `optimize`
    /// takes the place of the standard one. Batches and other pipelines run as [`LoadedPack::extend`] says.
    ///
    /// ```
    /// use treewright::sql::{self, Optimizer};
    ///
    /// let pack = sql::loader().load_text("mine.rules", "rule no_offset { Offset(0, input) => input }")?;
    /// let optimizer = Optimizer::new().with_rules(&pack);
    /// let mut rules = optimizer.executor().batches().flat_map(|batch| batch.rules());
    /// assert!(rules.any(|rule| rule.name() == "no_offset"));
    /// # Ok::<(), treewright::LoadError>(())
    /// ```
    #[must_use]
    pub fn with_rules(mut self, pack: &LoadedPack) -> Self {
        self.packs.push(pack.clone());
        let joined = Self::from(JOINING.join(self.base.clone(), &self.packs));
        Self { base: self.base, packs: self.packs, ..joined }
    }

    /// Optimizes a plan.
    ///
    /// If a rule other than the standard ones has fired, the result is validated. In a plan of up to 1,000
    /// nodes so is each step of a loaded rule, and in a debug build of every rule. At a breach the run stops as
    /// [`Stop::Failed`] with the rule's name, and returns the plan from before it.
    ///
    /// A loaded rule may be one that no query should go without, such as a filter on the tenant. So if the
    /// optimizer has any, and the run stops before its last batch, the plan returned only raises an error that
    /// says why.
    pub fn optimize(&self, plan: &Plan) -> Run<Plan> {
        let watches = cfg!(debug_assertions) || !self.loaded.is_empty();
        let mut run = if watches && plan.size() <= MAX_VALIDATED && validate(plan).is_ok() {
            // The standard rules may turn an invalid plan into a valid one with other rows.
            self.executor.run_checking(plan, |rule| cfg!(debug_assertions) || rule.is_loaded(), check_step)
        } else {
            self.executor.run(plan)
        };
        if !self.added.is_empty() {
            run = self.validated(plan, run);
        }
        if !self.loaded.is_empty() && self.fails_at(&run.stop) {
            run.tree = raising(plan, &format!("treewright did not finish this query: {}", run.stop));
        }
        run
    }

    /// Whether a run that stopped so has no plan to use.
    pub(crate) fn fails_at(&self, stop: &Stop) -> bool {
        match stop {
            Stop::Done | Stop::Rounds { .. } => false,
            Stop::Cycle { .. } | Stop::Firings { .. } => !self.loaded.is_empty(),
            _ => true,
        }
    }

    /// Only at a breach does it run again, to name the rule.
    fn validated(&self, plan: &Plan, mut run: Run<Plan>) -> Run<Plan> {
        let fired = run.firings().map(|(rule, _)| rule);
        let suspects: Vec<&str> = fired.filter(|rule| self.added.contains(&Str::from(*rule))).collect();
        if suspects.is_empty() {
            return run;
        }
        let Err(breach) = check_rewrite(plan, &run.tree) else { return run };
        let checked = self.executor.run_checked(plan, check_step);
        if matches!(checked.stop, Stop::Failed { .. }) && check_rewrite(plan, &checked.tree).is_ok() {
            return checked;
        }
        run.stop = Stop::failed(suspects.join("` or `"), Fault::new(breach));
        run.tree = plan.clone();
        run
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
        static STANDARD_RULES: LazyLock<FxHashSet<Rule>> = LazyLock::new(|| {
            TUNED.batches().chain([&rules::for_readers()]).flat_map(Batch::rules).cloned().collect()
        });
        let executor = executor
            .counting_each_use()
            .or_budget(Budget::default().with_firings(ALLOWANCE).with_growth(ALLOWANCE).with_work(WORK));
        let rules = executor.batches().flat_map(Batch::rules);
        let added: Vec<_> = rules.filter(|rule| !STANDARD_RULES.contains(*rule)).collect();
        Self {
            loaded: added.iter().filter(|rule| rule.is_loaded()).map(|rule| rule.name().into()).collect(),
            added: added.iter().map(|rule| rule.name().into()).collect(),
            base: executor.clone(),
            packs: Vec::new(),
            executor,
        }
    }
}

/// A query with the columns of this one, which raises an error with this message.
fn raising(query: &Plan, message: &str) -> Plan {
    let shown =
        if let PlanKind::Query { columns, .. } = query.kind() { columns.to_vec() } else { Vec::new() };
    let mut seen = FxHashSet::default();
    let fields: Vec<Field> = shown.iter().filter(|field| seen.insert(field.col)).cloned().collect();
    let row = fields.iter().map(|field| Expr::Literal(Value::null(field.data_type.clone()))).collect();
    let raise = Function::builtin("raise_error").map(|function| {
        let call = Expr::Call(function, [Expr::Literal(Value::from(message))], DataType::Null);
        Expr::Cast(call, DataType::Boolean)
    });
    Plan::Query(shown, Plan::Filter(Vec::from_iter(raise), Plan::Values(fields, [row])))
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
