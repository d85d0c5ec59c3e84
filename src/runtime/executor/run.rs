//! The limits of a run, and what it returns.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::lint::LintReport;
use super::schedule::Schedule;
use super::trace::Step;
use crate::runtime::fault::Fault;
use crate::runtime::search::{Limits, Search};
use crate::runtime::work::{Meter, STEPS};

/// How much a run may do. Each limit is an allowance on top of what the size of the input earns: 100 firings
/// and 100 new nodes for each of its n nodes, and 4n² steps of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    firings: u64,
    growth: u64,
    pub(super) work: u64,
    pub(super) search: Limits,
}

impl Default for Budget {
    /// 100,000 firings, growth by 100,000 nodes, and 100,000,000 steps of work. For each search, 100,000 rows and
    /// 50,000,000 matches.
    fn default() -> Self {
        let search =
            Limits { rows: 100_000, matches: 50_000_000, rounds: u32::MAX - 1, back_off: Some(1000) };
        Self { firings: 100_000, growth: 100_000, work: STEPS, search }
    }
}

impl Budget {
    const PER_NODE: u64 = 100;

    /// Sets the allowance for how often rules fire.
    #[must_use]
    pub fn with_firings(self, firings: u64) -> Self {
        Self { firings, ..self }
    }

    /// Sets the allowance for how many nodes the tree gains. A single node or collection that a rule builds may
    /// be larger than that by 4,000,000.
    #[must_use]
    pub fn with_growth(self, growth: u64) -> Self {
        Self { growth, ..self }
    }

    /// Sets the allowance for the work within rules, in steps: 16 for a new node, 10 for a recursive call, 5 for
    /// a turn of a loop, and 1 for an element or 8 bytes that are copied or scanned. The rule that passes it has
    /// [`Stop::Failed`].
    #[must_use]
    pub fn with_work(self, work: u64) -> Self {
        Self { work, ..self }
    }

    /// Sets how many rows the graph of a search may gain.
    #[must_use]
    pub fn with_rows(self, rows: u64) -> Self {
        Self { search: Limits { rows, ..self.search }, ..self }
    }

    /// Sets how often a search may try a row against a part of a pattern.
    #[must_use]
    pub fn with_matches(self, matches: u64) -> Self {
        Self { search: Limits { matches, ..self.search }, ..self }
    }

    /// Sets how many rounds a search may run.
    #[must_use]
    pub fn with_rounds(self, rounds: u32) -> Self {
        Self { search: Limits { rounds: rounds.min(u32::MAX - 1), ..self.search }, ..self }
    }

    /// Makes a search apply all matches in each round. Otherwise a rule that has very many sits out some rounds.
    #[must_use]
    pub fn without_back_off(self) -> Self {
        Self { search: Limits { back_off: None, ..self.search }, ..self }
    }

    /// For a tree of this size.
    pub(super) fn meter(self, size: usize) -> Meter {
        Meter::new(self.work, self.growth, size)
    }

    /// For a loaded rule that has joined: the default work, and no more than the default growth.
    pub(super) fn on_trial(self) -> Self {
        Self::default().with_growth(self.growth.min(Self::default().growth))
    }
}

/// What a run has spent of a budget.
pub(super) struct Account {
    firings: u64,
    growth: i64,
    firing_limit: u64,
    growth_limit: u64,
}

impl Account {
    /// For a tree of this size.
    pub(super) fn new(budget: Budget, size: usize) -> Self {
        let scaled = size as u64 * Budget::PER_NODE;
        // Sizes saturate, so growth past that could not be seen.
        let growth_limit = budget.growth.saturating_add(scaled).min(u64::from(u32::MAX / 2));
        Self { firings: 0, growth: 0, firing_limit: budget.firings.saturating_add(scaled), growth_limit }
    }

    /// Counts a firing. False if that passes a limit.
    #[inline]
    pub(super) fn charge(&mut self, growth: i64) -> bool {
        self.firings += 1;
        self.growth += growth;
        !self.is_spent()
    }

    #[inline]
    pub(super) fn is_spent(&self) -> bool {
        self.firings > self.firing_limit || self.growth > self.growth_limit as i64
    }

    /// The end of a run that has spent this account, and in which these rules fired last.
    pub(super) fn stop(&self, rules: Vec<String>) -> Stop {
        if self.firings > self.firing_limit {
            Stop::Firings { limit: self.firing_limit, rules }
        } else {
            Stop::Growth { limit: self.growth_limit, rules }
        }
    }
}

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Every batch ran to its end.
    Done,
    /// Every batch ran to its end, but the last round of a `repeat` still changed the tree.
    #[non_exhaustive]
    Rounds {
        /// The rounds allowed.
        limit: u32,
        /// The rules that fired last.
        rules: Vec<String>,
    },
    /// Rules brought a node back to an earlier state.
    #[non_exhaustive]
    Cycle {
        /// The rules of the loop.
        rules: Vec<String>,
    },
    /// Rules fired more often than the [`Budget`] allows.
    #[non_exhaustive]
    Firings {
        /// The firings allowed.
        limit: u64,
        /// The rules that fired last.
        rules: Vec<String>,
    },
    /// The tree grew more than the [`Budget`] allows.
    #[non_exhaustive]
    Growth {
        /// The growth allowed, in nodes.
        limit: u64,
        /// The rules that fired last.
        rules: Vec<String>,
    },
    /// A rule could not finish. It changed nothing.
    #[non_exhaustive]
    Failed {
        /// The rule, or the batch if one of its contexts failed.
        rule: String,
        /// What went wrong.
        fault: Fault,
    },
}

impl Stop {
    /// [`Stop::Failed`], for a program that refuses what a rule has done.
    pub fn failed(rule: String, fault: Fault) -> Self {
        Self::Failed { rule, fault }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |rules: &[String]| format!("`{}`", rules.join("`, `"));
        match self {
            Self::Done => f.write_str("done"),
            Self::Rounds { limit, rules } => {
                write!(f, "the last of {limit} rounds still changed the tree, by {}", names(rules))
            }
            Self::Cycle { rules } => {
                write!(
                    f,
                    "rules go round in a cycle: {}; only a `search` batch can hold such rules",
                    names(rules)
                )
            }
            Self::Firings { limit, rules } => {
                write!(f, "rules reached the limit of {limit} firings; still firing: {}", names(rules))
            }
            Self::Growth { limit, rules } => {
                write!(f, "the tree grew past the limit of {limit} new nodes; still firing: {}", names(rules))
            }
            Self::Failed { rule, fault } => write!(f, "`{rule}` failed: {fault}"),
        }
    }
}

/// What one rule did in a run. Attempts and time are zero unless the executor was asked for stats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleStats {
    /// How often it was tried on a node.
    pub attempts: u64,
    /// How often it changed one. In a search, how often it joined two classes.
    pub firings: u64,
    /// The time spent in it.
    pub time: Duration,
}

/// The outcome of [`Executor::run`](super::Executor::run).
#[derive(Clone, Debug)]
#[must_use]
pub struct Run<T> {
    /// The rewritten tree.
    pub tree: T,
    /// Why the run ended.
    pub stop: Stop,
    /// Whether a set of facts ran out of room, so that some inferences may be missing. The tree is still correct.
    pub inference_cut_short: bool,
    /// Every firing in order, if the executor was asked for a trace. Of a search, those that lead to its result.
    /// The trace ends early once the depths of
    /// its firings add up to 2^18, or the children of the nodes above them to 2^24.
    pub steps: Vec<Step<T>>,
    /// What the lints have to say, batch by batch, about parents first.
    pub reports: Vec<LintReport<T>>,
    /// What each search did.
    pub searches: Vec<Search>,
    /// How many steps the trace lacks, unless that is not known.
    pub(crate) untraced: Option<u64>,
    pub(super) schedule: Arc<Schedule>,
    /// By counter, and empty if nothing was counted.
    pub(super) firings: Vec<u64>,
    pub(super) attempts: Vec<(u64, Duration)>,
}

impl<T> Run<T> {
    /// A run that had nothing to do.
    pub(super) fn idle(tree: T, schedule: Arc<Schedule>) -> Self {
        let (steps, reports, firings, attempts) = Default::default();
        Self {
            tree,
            stop: Stop::Done,
            inference_cut_short: false,
            searches: Vec::new(),
            untraced: Some(0),
            steps,
            reports,
            schedule,
            firings,
            attempts,
        }
    }

    /// How often each rule changed the tree, in the order of the batches. Rules that never did are left out.
    pub fn firings(&self) -> impl Iterator<Item = (&str, u64)> {
        self.stats().map(|(name, stats)| (name, stats.firings)).filter(|(_, firings)| *firings > 0)
    }

    /// How often a rule changed the tree, or a lint reported.
    #[cfg(feature = "interpret")]
    pub(crate) fn firings_of(&self, rule: &str) -> u64 {
        let reports = self.reports.iter().filter(|report| report.rule.name() == rule).count();
        self.firings().find(|(own, _)| *own == rule).map_or(reports as u64, |(_, firings)| firings)
    }

    /// In words, how many steps a run with a trace has besides the first so many. None if it has no more.
    pub(crate) fn steps_after(&self, shown: usize) -> Option<String> {
        match self.untraced.map(|untraced| untraced + (self.steps.len() - shown) as u64) {
            Some(0) => None,
            Some(count) => Some(format!("{count} more steps")),
            None => Some("more steps".to_owned()),
        }
    }

    /// The same run, with each tree converted.
    pub(crate) fn map<U>(self, convert: impl Fn(T) -> U) -> Run<U> {
        let Self {
            tree,
            stop,
            inference_cut_short,
            steps,
            reports,
            searches,
            untraced,
            schedule,
            firings,
            attempts,
        } = self;
        let steps =
            steps.into_iter().map(|Step { batch, iteration, rule, is_reversed, path, before, after }| Step {
                is_reversed,
                batch,
                iteration,
                rule,
                path,
                before: convert(before),
                after: convert(after),
            });
        Run {
            steps: steps.collect(),
            reports: reports
                .into_iter()
                .filter_map(|report| report.map(|tree| Some(convert(tree))))
                .collect(),
            tree: convert(tree),
            searches,
            untraced,
            stop,
            inference_cut_short,
            schedule,
            firings,
            attempts,
        }
    }

    /// What each rule of the executor did.
    pub fn stats(&self) -> impl Iterator<Item = (&str, RuleStats)> {
        self.schedule.counters.iter().enumerate().map(|(counter, name)| {
            let (attempts, time) = self.attempts.get(counter).copied().unwrap_or_default();
            (&**name, RuleStats { attempts, firings: self.firings.get(counter).copied().unwrap_or(0), time })
        })
    }
}
