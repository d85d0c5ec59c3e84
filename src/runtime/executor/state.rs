//! One run: its stages in turn, and the record of what fired.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::lint::{self, LintReport};
use super::pass::{BATCH_BITS, Pass};
use super::run::{Account, Budget, Run, Stop};
use super::schedule::{Entry, Prepared, Schedule};
use super::trace::{Firing, Trace};
use super::{Options, Rounds, Stage, search};
use crate::runtime::context::Scope;
use crate::runtime::fault::Fault;
use crate::runtime::node::Kind;
use crate::runtime::search::{Link, Search};
use crate::runtime::sharing::{HUGE, distinct_nodes, own_nodes};
use crate::runtime::tree::Tree;
use crate::runtime::work::Meter;
use crate::runtime::{facts, grow, memo};

/// How many firings back a report looks for the rules to name.
const RECENT: usize = 32;

/// From so many nodes or firings on, a shared node is rewritten once. Before that, doing it again costs less.
const SHARING_PAYS: usize = 1024;

/// A replacement that is larger by no more than this is not searched for shared nodes.
const SLIGHT_GROWTH: i64 = 64;

/// `root` is a node of type `T`, like `first`, or holds several.
pub(super) fn run<R: Tree, T: Tree>(
    schedule: &Arc<Schedule>,
    options: Options,
    root: &R,
    first: &T,
) -> Run<R> {
    static RUNS: AtomicU64 = AtomicU64::new(1);
    let budget = options.budget.unwrap_or_default();
    let is_forest = TypeId::of::<R>() != TypeId::of::<T>();
    let nodes = if is_forest || root.size() > HUGE { distinct_nodes(root) } else { root.size() };
    let meter = |budget: Budget| {
        let budget = options.work.map_or(budget, |steps| budget.with_work(steps));
        budget.meter(nodes).counting_each_use(options.counts_each_use)
    };
    let mut state = State {
        schedule,
        scope: Scope::over(root),
        root_type: TypeId::of::<T>(),
        root_tree: first.node().kind().tree(),
        keeps_sharing: is_forest || root.size() >= SHARING_PAYS,
        counts_each_use: options.counts_each_use,
        mark: RUNS.fetch_add(1, Ordering::Relaxed) << BATCH_BITS,
        stop: Stop::Done,
        halted: false,
        fired: 0,
        account: Account::new(budget, nodes),
        trial_account: Account::new(Budget::default(), nodes),
        trial_meter: meter(budget.on_trial()),
        search_budget: budget
            .with_work(options.work.unwrap_or(budget.work))
            .with_rows(options.rows.unwrap_or(budget.search.rows)),
        searches: Vec::new(),
        recent: [0; RECENT],
        linted: Vec::new(),
        reports: Vec::new(),
        retiring: Vec::new(),
        retired: Vec::new(),
        firings: Vec::new(),
        attempts: if options.stats { vec![(0, Duration::ZERO); schedule.counters.len()] } else { Vec::new() },
        trace: options.trace.map(|nodes| Trace::new(schedule.batches.len(), nodes)),
    };
    let (cuts, mut meter) = (facts::cuts(), meter(budget));
    let tree = grow(|| memo::with_table(|| meter.during(|| state.stages(&schedule.stages, root.clone()))));
    let (steps, untraced) = state.trace.map_or((Vec::new(), Some(0)), |trace| trace.replay(root));
    Run {
        tree,
        stop: state.stop,
        inference_cut_short: facts::cuts() != cuts,
        steps,
        untraced,
        searches: state.searches,
        reports: state
            .reports
            .into_iter()
            .filter_map(|one| one.map(|tree| Some(*tree.downcast().ok()?)))
            .collect(),
        schedule: schedule.clone(),
        firings: state.firings,
        attempts: state.attempts,
    }
}

pub(super) struct State<'s> {
    pub(super) schedule: &'s Schedule,
    pub(super) scope: Scope,
    pub(super) root_type: TypeId,
    pub(super) root_tree: usize,
    pub(super) keeps_sharing: bool,
    counts_each_use: bool,
    pub(super) mark: u64,
    stop: Stop,
    pub(super) halted: bool,
    pub(super) fired: u64,
    account: Account,
    /// For the rules that are on trial.
    trial_account: Account,
    pub(super) trial_meter: Meter,
    /// Each search has all of it.
    pub(super) search_budget: Budget,
    pub(super) searches: Vec<Search>,
    /// The counters of the last firings, as a ring.
    recent: [u32; RECENT],
    /// The batches whose lints have run.
    linted: Vec<usize>,
    pub(super) reports: Vec<LintReport<Box<dyn Any>>>,
    /// The counters of the rules that a [`Restraint`](super::Restraint) retires after this walk, and has retired.
    pub(super) retiring: Vec<usize>,
    pub(super) retired: Vec<usize>,
    firings: Vec<u64>,
    pub(super) attempts: Vec<(u64, Duration)>,
    pub(super) trace: Option<Trace>,
}

impl State<'_> {
    fn stages<T: Tree>(&mut self, stages: &[Stage<usize>], tree: T) -> T {
        stages.iter().fold(tree, |tree, stage| self.stage(stage, tree))
    }

    fn stage<T: Tree>(&mut self, stage: &Stage<usize>, tree: T) -> T {
        match stage {
            Stage::Batch(number) => self.batch(*number, &tree).unwrap_or(tree),
            Stage::Repeat(rounds, inner) => self.repeat(*rounds, inner, tree),
        }
    }

    fn repeat<T: Tree>(
        &mut self,
        Rounds { limit, must_settle }: Rounds,
        stages: &[Stage<usize>],
        mut tree: T,
    ) -> T {
        // Once every stage in turn has left the tree alone, the rest of the round would too.
        let mut idle = 0;
        for round in 1..=limit {
            let (since, start) = (self.fired, tree.clone());
            for stage in stages {
                let fired = self.fired;
                tree = self.stage(stage, tree);
                idle = if self.fired == fired { idle + 1 } else { 0 };
                if idle == stages.len() {
                    return tree;
                }
            }
            if tree == start {
                break;
            }
            if round == limit {
                self.end_unsettled(limit, must_settle, self.rules_since(since));
            }
        }
        tree
    }

    #[cold]
    fn end_unsettled(&mut self, limit: u32, must_settle: bool, rules: Vec<String>) {
        let mut all = self.schedule.batches.iter().flat_map(|prepared| &prepared.batch.rules);
        let culprit =
            all.find(|rule| must_settle && rule.loaded && rules.iter().any(|name| name == rule.name()));
        let stop = Stop::Rounds { limit, rules };
        if let Some(rule) = culprit {
            self.fail(rule.name(), Fault::new(stop.to_string()));
        } else if self.stop == Stop::Done {
            self.stop = stop;
        }
    }

    fn batch<T: Tree>(&mut self, number: usize, tree: &T) -> Option<T> {
        if let Some(trace) = &mut self.trace {
            trace.starts[number] += 1;
        }
        self.retired.append(&mut self.retiring);
        let prepared = &self.schedule.batches[number];
        if !prepared.lints.is_empty() && !self.linted.contains(&number) {
            self.linted.push(number);
            lint::run(self, prepared, tree);
        }
        if prepared.batch.searches {
            search::run(self, prepared, tree)
        } else {
            Pass::run(self, number, tree)
        }
    }

    /// Counts the firing of a batch's rule. None if the rule failed or the budget is spent, which halts the run.
    #[inline(always)]
    pub(super) fn record<T: Tree>(
        &mut self,
        batch: &Prepared,
        rule: &Entry,
        old: &T,
        result: Result<T, Fault>,
    ) -> Option<T> {
        let new = result.map_err(|fault| self.fail(batch.batch.rules[rule.index].name(), fault)).ok()?;
        self.recent[self.fired as usize % RECENT] = rule.counter as u32;
        self.fired += 1;
        let mut growth = new.size() as i64 - old.size() as i64;
        if growth > SLIGHT_GROWTH || new.size().max(self.fired as usize) >= SHARING_PAYS {
            growth = self.heed_sharing(&new, growth);
        }
        if !self.account.charge(growth) || (rule.on_trial && !self.trial_account.charge(growth)) {
            self.overdraw();
            return None;
        }
        self.scope.reserve_ids_of(&new);
        match self.firings.get_mut(rule.counter) {
            Some(firings) => *firings += 1,
            None => self.start_counting(rule.counter),
        }
        if self.trace.is_some() {
            self.note(batch, rule.index, false, &[], &new);
        }
        Some(new)
    }

    /// What a large replacement adds to the distinct nodes, given what it adds to the size.
    #[inline(never)]
    fn heed_sharing<T: Tree>(&mut self, new: &T, growth: i64) -> i64 {
        self.keeps_sharing |= new.size().max(self.fired as usize) >= SHARING_PAYS;
        match growth {
            _ if self.counts_each_use => growth,
            _ if new.size() > HUGE => own_nodes(new) as i64 - 1,
            ..=SLIGHT_GROWTH => growth.max(-(HUGE as i64)),
            _ => growth.min(own_nodes(new) as i64),
        }
    }

    /// Keeps the trace true when a shared node takes the result that it had elsewhere.
    pub(super) fn note_reuse<T: Tree>(&mut self, new: &T) {
        self.trace.iter_mut().for_each(|trace| trace.note(None, &[], new));
    }

    pub(super) fn note_link<T: Tree>(&mut self, batch: &Prepared, rule: usize, link: Link<T>) {
        self.note(batch, rule, link.is_reversed, &link.path, &link.replacement);
    }

    /// Counts what a rule has done in a search.
    pub(super) fn count(&mut self, counter: usize, firings: u64, (attempts, time): (u64, Duration)) {
        self.firings.resize(self.schedule.counters.len(), 0);
        self.firings[counter] += firings;
        if let Some(own) = self.attempts.get_mut(counter) {
            *own = (own.0 + attempts, own.1 + time);
        }
        if firings > 0 {
            self.recent[self.fired as usize % RECENT] = counter as u32;
        }
    }

    /// Left until the first firing, so that a run without one allocates nothing.
    #[inline(never)]
    fn start_counting(&mut self, first: usize) {
        self.firings = vec![0; self.schedule.counters.len()];
        self.firings[first] = 1;
    }

    #[cold]
    fn note<T: Tree>(&mut self, prepared: &Prepared, rule: usize, is_reversed: bool, below: &[u32], new: &T) {
        let Some(trace) = &mut self.trace else { return };
        let (batch, rule) = (prepared.batch.name.clone(), prepared.batch.rules[rule].clone());
        trace.note(
            Some(Firing { batch, iteration: trace.starts[prepared.number], rule, is_reversed }),
            below,
            new,
        );
    }

    #[cold]
    pub(super) fn fail(&mut self, rule: &str, fault: Fault) {
        self.halt(Stop::Failed { rule: rule.to_owned(), fault });
    }

    #[cold]
    fn overdraw(&mut self) {
        let account = if self.account.is_spent() { &self.account } else { &self.trial_account };
        self.halt(account.stop(self.rules_since(0)));
    }

    #[cold]
    pub(super) fn halt(&mut self, stop: Stop) {
        if !std::mem::replace(&mut self.halted, true) {
            self.stop = stop;
        }
    }

    /// The rules that fired after the first `since` firings, as far back as the ring goes.
    pub(super) fn rules_since(&self, since: u64) -> Vec<String> {
        let firings = since.max(self.fired.saturating_sub(RECENT as u64))..self.fired;
        let mut counters: Vec<u32> = firings.map(|firing| self.recent[firing as usize % RECENT]).collect();
        counters.sort_unstable();
        counters.dedup();
        counters.iter().map(|counter| self.schedule.counters[*counter as usize].to_string()).collect()
    }
}
