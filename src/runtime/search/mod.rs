//! Search by cost. Every form that rules reach is kept, in classes of equal terms, and the cheapest is returned.
//!
//! A rule's outline is matched over the classes. Its ordinary body then runs on a real term, and the result joins
//! that term's class. So there is no second code generator.

mod apply;
mod graph;
mod heads;
mod index;
mod matcher;
mod outline;
mod proof;
mod recipe;
mod report;
mod table;
mod terms;
mod transport;

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use apply::Applier;
use index::Index;
use indexmap::IndexSet;
use matcher::Matcher;
pub(crate) use outline::Outline;
pub(crate) use proof::Link;
#[cfg(feature = "commands")]
pub(crate) use report::DrawnRow;
pub use report::{Search, SearchEnd};
use rustc_hash::{FxBuildHasher, FxHashMap};
pub(crate) use terms::Cost;
use terms::Terms;
use transport::Transport;

use super::collections::Str;
use super::context::Scope;
use super::fault::Fault;
use super::node::Kind;
use super::notation::{BRIEF, TermWriter};
use super::rule::Body;
use super::tree::Tree;
use super::work::{aside, spend};

/// For how many rounds a rule sits out the first time.
const PAUSE: u64 = 5;

/// Rows have numbers of 31 bits.
const MAX_ROWS: u64 = 1 << 30;

/// The part of a budget that is for searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) rows: u64,
    pub(crate) matches: u64,
    pub(crate) rounds: u32,
    pub(crate) back_off: Option<u64>,
}

/// A rule of a search.
pub(crate) struct Contender<'r, T> {
    pub(crate) name: &'r Str,
    pub(crate) body: &'r Body<T>,
    pub(crate) outline: &'r Outline,
}

/// What has become of one rule so far.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) attempts: u64,
    /// How often it joined two classes.
    pub(crate) firings: u64,
    pub(crate) time: Duration,
    rows: u64,
    faults: u64,
    fault: Option<Fault>,
    draws_ids: bool,
    /// It has seen the rows of all rounds before this.
    since: u32,
    pauses: u32,
    /// The round in which it comes back.
    paused_until: u64,
    /// That of each ingredient of its recipe.
    heads: Vec<u32>,
}

pub(crate) struct Searcher<'s, T> {
    pub(crate) batch: &'s Str,
    pub(crate) rules: Vec<Contender<'s, T>>,
    pub(crate) cost: Option<&'s Cost<T>>,
    pub(crate) limits: Limits,
    pub(crate) scope: &'s Scope,
}

pub(crate) struct Found<T> {
    pub(crate) result: T,
    pub(crate) search: Search,
    pub(crate) tallies: Vec<Tally>,
    /// If it was asked for, the way from the input to the result, and whether that is whole.
    pub(crate) chain: Option<(Vec<Link<T>>, bool)>,
}

/// The rule or the batch that is to blame, and why.
pub(crate) type Failure = (Str, Fault);

/// One search under way.
struct Progress<'s, T> {
    terms: Terms<'s, T>,
    root: u32,
    index: Index,
    tallies: Vec<Tally>,
    room: usize,
    tries: u64,
    pricing: Duration,
}

impl<'s, T: Tree> Searcher<'s, T> {
    /// Its work is charged to the meter in use.
    pub(crate) fn run(&self, input: &T, explains: bool) -> Result<Found<T>, Failure> {
        let (mut terms, root) =
            aside(|| Terms::new(input, self.cost, explains || input.node().kind().hides_parts()));
        terms.shows_terms = self.rules.iter().any(|rule| rule.outline.recipe.is_none());
        let mut progress = Progress {
            room: terms.graph.weight() + self.limits.rows.min(MAX_ROWS) as usize,
            terms,
            root,
            index: Index::default(),
            tallies: vec![Tally::default(); self.rules.len()],
            tries: self.limits.matches,
            pricing: Duration::ZERO,
        };
        let end = self.rounds(&mut progress)?;
        match (progress.terms.graph.clash, &progress.terms.proofs) {
            (None, _) => aside(|| self.conclude(progress, input, end, explains))
                .map_err(|fault| (self.batch.clone(), fault)),
            (Some(rows), Some(proofs)) => Err(self.clash(rows.map(|row| proofs.witness_of(row)), proofs)),
            // The same search again, to see how it came to that.
            (Some(_), None) => aside(|| self.run(input, true)),
        }
    }

    fn rounds(&self, progress: &mut Progress<'s, T>) -> Result<SearchEnd, Failure> {
        for round in 0..self.limits.rounds {
            let graph = &progress.terms.graph;
            let (unions, is_constant) = (graph.unions, graph.has_constant.has(graph.class(progress.root)));
            if progress.terms.shows_terms && !progress.price().map_err(|fault| (self.batch.clone(), fault))? {
                return Ok(SearchEnd::Work);
            }
            progress.index.refill(&progress.terms.graph, &progress.terms.heads.all);
            progress.terms.graph.next_round = round + 1;
            let has_run_out = (0..self.rules.len()).any(|number| !self.turn(progress, number, round));
            let Terms { graph, proofs, .. } = &mut progress.terms;
            let scanned =
                graph.restore(|row, twin| proofs.iter_mut().for_each(|own| own.link_twins(row, twin)));
            if let Some(rule) = progress.tallies.iter().position(|tally| tally.draws_ids) {
                let reason = "it draws a `fresh` id, so a search would never settle";
                return Err((self.rules[rule].name.clone(), Fault::new(reason)));
            }
            if graph.clash.is_some() || is_constant {
                return Ok(SearchEnd::Constant);
            } else if has_run_out && graph.weight() >= progress.room {
                return Ok(SearchEnd::Rows(self.limits.rows));
            } else if has_run_out && progress.tries == 0 {
                return Ok(SearchEnd::Matches(self.limits.matches));
            } else if spend(scanned as u64) < 0 {
                return Ok(SearchEnd::Work);
            } else if graph.unions == unions && !progress.end_a_pause(round) {
                return Ok(SearchEnd::Saturated);
            }
        }
        Ok(SearchEnd::Rounds(self.limits.rounds))
    }

    /// Applies a rule to its new matches, unless it has too many. False if a limit is reached.
    fn turn(&self, progress: &mut Progress<'s, T>, number: usize, round: u32) -> bool {
        let tally = &progress.tallies[number];
        if u64::from(round) < tally.paused_until {
            return true;
        }
        let (started, doubled) = (Instant::now(), 1_u64 << tally.pauses.min(40));
        let most = self.limits.back_off.map(|matches| matches.saturating_mul(doubled));
        let left = most.map(|most| self.offer(progress, number, Some(most)));
        let goes_on = match left {
            Some(None) => {
                let tally = &mut progress.tallies[number];
                (tally.pauses, tally.paused_until) = (tally.pauses + 1, u64::from(round) + PAUSE * doubled);
                progress.tries > 0
            }
            _ => {
                let goes_on = left == Some(most) || self.offer(progress, number, None).is_some();
                progress.tallies[number].since = round + 1;
                goes_on
            }
        };
        progress.tallies[number].time += started.elapsed();
        goes_on
    }

    /// Counts a rule's matches down from a number, or else applies it to them. None if it did not get to the end.
    fn offer(&self, progress: &mut Progress<'s, T>, number: usize, mut counting: Option<u64>) -> Option<u64> {
        let (rule, tally) = (&self.rules[number], &mut progress.tallies[number]);
        let (since, has_recipe) = (tally.since, rule.outline.recipe.is_some());
        for parts in &rule.outline.ways {
            let (terms, scope, room) = (&mut progress.terms, self.scope, progress.room);
            let mut finder = Applier {
                terms,
                scope,
                rule,
                number,
                parts,
                tally,
                room,
                counting,
                waiting: Default::default(),
            };
            let mut matcher = Matcher {
                index: &progress.index,
                finder: &mut finder,
                since,
                wants_old: counting.is_some() || !has_recipe,
                tries: &mut progress.tries,
                slots: Vec::new(),
            };
            let flow = matcher.run(parts, has_recipe);
            finder.flush();
            flow.continue_value()?;
            counting = finder.counting;
        }
        Some(counting.unwrap_or(0))
    }

    fn conclude(
        &self,
        mut progress: Progress<'s, T>,
        input: &T,
        end: SearchEnd,
        explains: bool,
    ) -> Result<Found<T>, Fault> {
        progress.index = Index::default();
        progress.terms.graph.close();
        progress.terms.shows_terms = false;
        let end = if progress.price()? { end } else { SearchEnd::Work };
        let Progress { mut terms, root, tallies, pricing, .. } = progress;
        let started = Instant::now();
        let mut result = terms.settle(input, &mut FxHashMap::default())?;
        if let Some(proofs) = terms.proofs.as_ref().filter(|_| input.node().kind().hides_parts()) {
            let fire = |rule: usize, node: &T| aside(|| (self.rules[rule].body)(node, self.scope)).ok()?;
            result = Transport::new(proofs.routes(), fire).carry(input, &result);
        }
        let named = || self.rules.iter().map(|rule| rule.name.clone()).zip(&tallies);
        let mut growth: Vec<(Str, u64)> = named().map(|(name, tally)| (name, tally.rows)).collect();
        growth.retain(|(_, rows)| *rows > 0);
        growth.sort_by_key(|(_, rows)| Reverse(*rows));
        let graph = &terms.graph;
        let search = Search {
            batch: self.batch.clone(),
            end,
            rounds: graph.next_round,
            rows: graph.rows.len() - graph.twins,
            classes: graph.rows.len() - graph.unions,
            costs: [terms.cost_of(input)?, terms.cost_of(&result)?],
            growth,
            faults: named()
                .filter_map(|(name, tally)| Some((name, tally.faults, tally.fault.clone()?)))
                .collect(),
            pricing: pricing + started.elapsed(),
            picture: if explains { report::picture(&terms, graph.class(root)) } else { Vec::new() },
        };
        let chain = terms.proofs.as_ref().filter(|_| explains).map(|proofs| proofs.chain(input, &result));
        Ok(Found { result, search, tallies, chain })
    }

    fn clash(&self, constants: [T; 2], proofs: &proof::Proofs<T>) -> Failure {
        let (links, _) = aside(|| proofs.chain(&constants[0], &constants[1]));
        let rules: IndexSet<&str, FxBuildHasher> =
            links.iter().map(|link| &**self.rules[link.rule].name).collect();
        let [one, other] = constants.map(|node| TermWriter::start_of(BRIEF, |writer| node.notate(writer)));
        let rules = Vec::from_iter(rules).join("`, `");
        let reason = format!(
            "the constants {one} and {other} were made equal, so one of these rules is wrong: `{rules}`"
        );
        (self.batch.clone(), Fault::new(reason))
    }
}

impl<T: Tree> Progress<'_, T> {
    fn price(&mut self) -> Result<bool, Fault> {
        let started = Instant::now();
        self.terms.price().inspect(|_| self.pricing += started.elapsed())
    }

    /// Nothing else is left to do, so the pauses are cut short until one ends. False if no rule sits out.
    fn end_a_pause(&mut self, round: u32) -> bool {
        let round = u64::from(round);
        let ends = self.tallies.iter().map(|tally| tally.paused_until).filter(|end| *end > round);
        let Some(first) = ends.min() else { return false };
        for tally in self.tallies.iter_mut().filter(|tally| tally.paused_until > round) {
            tally.paused_until -= first - round;
        }
        true
    }
}
