//! Runs batches of rules over a tree. The executor alone counts firings, keeps budgets and traces, so all
//! of that is the same for compiled, interpreted and hand-written rules.

mod arena;
mod batch;
mod forest;
mod lint;
mod pass;
mod restraint;
mod run;
mod schedule;
mod search;
mod sieve;
mod snapshot;
mod state;
mod trace;

use std::sync::{Arc, OnceLock};

pub use arena::Arena;
pub use batch::{Batch, UnknownBatch};
pub use lint::LintReport;
pub(crate) use restraint::Restraint;
pub use run::{Budget, RuleStats, Run, Stop};
use schedule::Schedule;
pub use trace::Step;

use super::fault::Fault;
use super::param::{Param, with_params};
use super::rule::Rule;
use super::tree::Tree;

#[derive(Clone, Debug)]
enum Stage<B> {
    Batch(B),
    Repeat(Rounds, Vec<Stage<B>>),
}

#[derive(Clone, Copy, Debug)]
struct Rounds {
    limit: u32,
    /// Whether a loaded rule that still fires in the last round has failed.
    must_settle: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Options {
    budget: Option<Budget>,
    /// The allowance of work that the user has asked for, which holds for loaded rules too.
    work: Option<u64>,
    /// How many nodes the trees of a trace's steps may add up to, if there is to be one.
    trace: Option<usize>,
    /// The rows of a search, if they have been set apart from the budget.
    rows: Option<u64>,
    stats: bool,
    counts_each_use: bool,
}

/// A sequence of batches, ready to rewrite any number of trees on any number of threads.
///
/// A compiled pack has a function that returns one for each of its `pub` pipelines.
#[derive(Clone, Debug, Default)]
pub struct Executor {
    stages: Vec<Stage<Batch>>,
    options: Options,
    params: Vec<Param>,
    schedule: OnceLock<Arc<Schedule>>,
}

impl From<Batch> for Executor {
    fn from(batch: Batch) -> Self {
        Self { stages: vec![Stage::Batch(batch)], ..Self::default() }
    }
}

impl Executor {
    /// An executor with no batches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a batch, or all the batches of another executor. That one's parameters then hold for the whole run,
    /// unless this one sets them too. Its budget and its other settings are dropped.
    #[must_use]
    pub fn then(mut self, next: impl Into<Executor>) -> Self {
        let Self { stages, params, .. } = next.into();
        self.stages_mut().extend(stages);
        self.params.splice(..0, params);
        self
    }

    /// Makes the batches so far run again and again until they change nothing, at most `rounds` times.
    #[must_use]
    pub fn repeat(mut self, rounds: u32) -> Self {
        let stages = std::mem::take(self.stages_mut());
        self.stages.push(Stage::Repeat(Rounds { limit: rounds, must_settle: false }, stages));
        self
    }

    /// Drops from every batch the rules for which `keep` is false.
    #[must_use]
    pub fn retain_rules(mut self, keep: impl Fn(&Rule) -> bool) -> Self {
        edit_batches(self.stages_mut(), &mut |batch| batch.rules.retain(&keep));
        self
    }

    /// Appends `rules` to the batch of this name, wherever it runs.
    pub fn extend_batch(self, name: &str, rules: &[Rule]) -> Result<Self, UnknownBatch> {
        if self.batches().any(|batch| batch.name() == name) {
            return Ok(self.extend_if_present(name, rules));
        }
        Err(UnknownBatch {
            name: name.into(),
            known: self.batches().map(|batch| batch.name.clone()).collect(),
        })
    }

    pub(crate) fn extend_if_present(mut self, name: &str, rules: &[Rule]) -> Self {
        edit_batches(self.stages_mut(), &mut |batch| {
            if batch.name() == name {
                batch.rules.extend_from_slice(rules);
            }
        });
        self
    }

    /// Edits the rules of every batch.
    #[cfg(feature = "interpret")]
    pub(crate) fn edit_rules(mut self, mut edit: impl FnMut(&mut Vec<Rule>)) -> Self {
        edit_batches(self.stages_mut(), &mut |batch| edit(&mut batch.rules));
        self
    }

    /// Puts some batches in the place of each.
    #[cfg(feature = "interpret")]
    pub(crate) fn replace_batches(mut self, replace: impl Fn(&Batch) -> Vec<Batch>) -> Self {
        fn replaced(stages: &[Stage<Batch>], replace: &impl Fn(&Batch) -> Vec<Batch>) -> Vec<Stage<Batch>> {
            let each = stages.iter().flat_map(|stage| match stage {
                Stage::Batch(batch) => replace(batch).into_iter().map(Stage::Batch).collect(),
                Stage::Repeat(rounds, inner) => vec![Stage::Repeat(*rounds, replaced(inner, replace))],
            });
            each.collect()
        }
        *self.stages_mut() = replaced(&self.stages, &replace);
        self
    }

    /// The batches of another executor, with the settings of this one.
    #[cfg(feature = "interpret")]
    pub(crate) fn with_stages_of(self, other: Self) -> Self {
        Self { options: self.options, params: self.params, ..Self::new().then(other) }
    }

    /// Makes it a failure if a loaded rule still fires in the last round of one of its own `repeat`s.
    #[must_use]
    pub fn settling(mut self) -> Self {
        for stage in self.stages_mut() {
            if let Stage::Repeat(rounds, _) = stage {
                rounds.must_settle = true;
            }
        }
        self
    }

    /// Sets a parameter for each run.
    #[must_use]
    pub fn with_param(mut self, param: Param) -> Self {
        self.params.push(param);
        self
    }

    /// Its parameters.
    #[cfg(feature = "interpret")]
    pub(crate) fn params(&self) -> &[Param] {
        &self.params
    }

    /// Sets the limits of a run.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.options.budget = Some(budget);
        self.with_work(budget.work)
    }

    /// Sets the allowance of work for all rules, and no other limit.
    #[must_use]
    pub fn with_work(mut self, steps: u64) -> Self {
        self.options.work = Some(steps);
        self
    }

    /// Sets how many rows a search may gain, and no other limit.
    #[cfg(feature = "commands")]
    pub(crate) fn with_rows(mut self, rows: u64) -> Self {
        self.options.rows = Some(rows);
        self
    }

    /// Sets the limits, unless that has been done.
    #[must_use]
    pub fn or_budget(mut self, budget: Budget) -> Self {
        self.options.budget.get_or_insert(budget);
        self
    }

    /// Makes the limits on size count a shared node at each use, for a host that walks every path of the result.
    #[must_use]
    pub fn counting_each_use(mut self) -> Self {
        self.options.counts_each_use = true;
        self
    }

    /// Whether a run records its [`Run::steps`].
    #[must_use]
    pub fn with_trace(mut self, trace: bool) -> Self {
        self.options.trace = trace.then_some(usize::MAX);
        self
    }

    /// Records the steps only until the sizes of their trees add up to more than this. Each step has its own copy of
    /// the nodes above it, so this bounds the memory.
    #[must_use]
    pub fn with_trace_within(mut self, nodes: usize) -> Self {
        self.options.trace = Some(nodes);
        self
    }

    /// Whether a run counts and times every attempt, for [`Run::stats`]. That slows it several times over.
    #[must_use]
    pub fn with_stats(mut self, stats: bool) -> Self {
        self.options.stats = stats;
        self.schedule.take();
        self
    }

    /// Each batch once, in the order in which they first run.
    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.schedule().batches.iter().map(|prepared| &prepared.batch)
    }

    /// Rewrites a tree. Whatever stops the run, the tree returned is one that the rules derived from it.
    pub fn run<T: Tree>(&self, tree: &T) -> Run<T> {
        with_params(&self.params, || state::run(self.schedule(), self.options, tree, tree))
    }

    /// Rewrites a tree, and shows `check` the whole tree before and after each firing. The first firing that it
    /// refuses ends the run as [`Stop::Failed`], with the tree from before. The firings that a trace has no
    /// room for, as [`Run::steps`] says, are not checked.
    pub fn run_checked<T: Tree>(&self, tree: &T, check: impl Fn(&T, &T) -> Result<(), String>) -> Run<T> {
        self.run_checking(tree, |_| true, check)
    }

    /// As [`run_checked`](Self::run_checked), for the firings of some rules.
    pub fn run_checking<T: Tree>(
        &self,
        tree: &T,
        is_watched: impl Fn(&Rule) -> bool,
        check: impl Fn(&T, &T) -> Result<(), String>,
    ) -> Run<T> {
        let traced = Options { trace: Some(usize::MAX), ..self.options };
        let mut run = with_params(&self.params, || state::run(self.schedule(), traced, tree, tree));
        let watched = run.steps.iter().enumerate().filter(|(_, step)| is_watched(&step.rule));
        let mut verdicts = watched.map(|(at, step)| (at, check(&step.before, &step.after)));
        if let Some((at, Err(reason))) = verdicts.find(|(_, verdict)| verdict.is_err()) {
            run.tree = run.steps[at].before.clone();
            run.stop = Stop::Failed { rule: run.steps[at].rule.name().to_owned(), fault: Fault::new(reason) };
            run.steps.truncate(at + 1);
            for (firings, name) in run.firings.iter_mut().zip(&self.schedule().counters) {
                *firings = run.steps[..at].iter().filter(|step| step.rule.info.name == *name).count() as u64;
            }
        }
        if self.options.trace.is_none() {
            run.steps.clear();
        }
        run
    }

    fn schedule(&self) -> &Arc<Schedule> {
        // Attempts can be told apart only while each rule is called by itself.
        self.schedule.get_or_init(|| Arc::new(Schedule::new(&self.stages, !self.options.stats)))
    }

    fn stages_mut(&mut self) -> &mut Vec<Stage<Batch>> {
        self.schedule.take();
        &mut self.stages
    }
}

fn edit_batches(stages: &mut [Stage<Batch>], edit: &mut impl FnMut(&mut Batch)) {
    for stage in stages {
        match stage {
            Stage::Batch(batch) => edit(batch),
            Stage::Repeat(_, inner) => edit_batches(inner, edit),
        }
    }
}
