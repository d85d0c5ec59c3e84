//! The search for one target: build or vary a case, apply the rule, check the claim, and shrink what fails.

use std::hash::BuildHasher;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use treewright_dsl::core::Expr;

use super::apply::{Feature, Trace};
use super::corpus::Corpus;
use super::examples::examples;
use super::gaps::Gaps;
use super::goal::Goals;
use super::results::results;
use super::space::Space;
use super::target::Target;
use super::{Check, Counterexample, Finding, Flaw, Rng, Trial, Verdict, Visibility};
use crate::interpret::value::lacks_rust;
use crate::{Fault, LoadedPack};

/// How the caveat of a rule starts that calls an `extern fn` which this program lacks.
pub(crate) const NOT_RUN: &str = "not run: ";

/// How many cases may be built for each one that is to fire.
const ATTEMPTS_PER_CASE: usize = 25;

/// The same, while each way to match the pattern gets its share.
const ATTEMPTS_PER_SHARED_CASE: usize = 12;

/// How many may be built however few are to fire, since the first firing is the hardest to find.
const LEAST_ATTEMPTS: usize = 50_000;

/// How many more are built for the parts of a rule that are still untried, and how many between two looks at those.
const ATTEMPTS_FOR_GAPS: usize = 20_000;
const ATTEMPTS_PER_LOOK: usize = 100;

/// How often in a row a rule may fault. A runaway recursion takes a long time to be stopped.
const FAULTS_IN_A_ROW: usize = 20;

/// How many simpler cases and inputs are tried on the way to the smallest counterexample.
const SHRINK_STEPS: usize = 20_000;

pub(super) fn run<S: Space>(
    pack: &LoadedPack,
    space: &S,
    target: Target,
    cases: usize,
    seed: u64,
) -> Finding {
    let rule = target.header(pack).name.clone();
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ FxBuildHasher.hash_one(&rule));
    let goals = Goals::of(pack, target, &mut rng);
    let mut search = Search::new(space, target.is_altering(pack).then_some(pack), rng);
    for case in examples(pack, target).filter_map(|example| space.example(&example)) {
        search.offer(case);
    }
    search.cover(&goals, cases);
    search.explore(&goals, cases, cases.saturating_mul(ATTEMPTS_PER_CASE).max(LEAST_ATTEMPTS));
    let results = results(pack.program(), target);
    search.persist(&goals, |search| search.gaps(pack, target, &goals, &results).may_close());
    let (verdict, caveats) = match search.failure.take() {
        Some(failure) => (Verdict::Refuted(shrunk(space, search.altered, failure)), Vec::new()),
        None if let Some(fault) = search.fault.as_ref().filter(|fault| lacks_rust(fault)) => {
            (Verdict::Unexercised, vec![format!("{NOT_RUN}{fault}")])
        }
        None => {
            let gaps = search.gaps(pack, target, &goals, &results).describe();
            let verdict =
                if search.tested > 0 && gaps.is_empty() { Verdict::Tested } else { Verdict::Unexercised };
            // That a rule which never fired did not fire by any of its arms goes without saying.
            let gaps = gaps.into_iter().filter(|_| search.tested > 0 || !search.uncompared.is_empty());
            (verdict, search.fault_caveat().into_iter().chain(gaps).collect())
        }
    };
    Finding { rule, verdict, cases: search.tested, caveats }
}

/// The same with few attempts, and no regard for gaps. It gives the number of cases, or a counterexample.
pub(super) fn briefly<S: Space>(
    pack: &LoadedPack,
    space: &S,
    target: Target,
    cases: usize,
    seed: u64,
) -> Result<usize, Box<Counterexample>> {
    let mut rng = Rng::with_seed(seed);
    let (goals, mut search) = (Goals::of(pack, target, &mut rng), Search::new(space, None, rng));
    for case in examples(pack, target).filter_map(|example| space.example(&example)) {
        search.offer(case);
    }
    search.explore(&goals, cases, cases.saturating_mul(3));
    search.failure.map_or(Ok(search.tested), |failure| Err(Box::new(shrunk(space, None, failure))))
}

struct Search<'a, S: Space> {
    space: &'a S,
    /// The pack of a rule that is meant to change the result. Only its hosts' checks are then asked.
    altered: Option<&'a LoadedPack>,
    corpus: Corpus<S::Case>,
    rng: Rng,
    tested: usize,
    /// The features of the firings that proved nothing, and what in them could not be run.
    uncompared: FxHashSet<Feature>,
    blind_spots: IndexSet<String>,
    /// How often the rule has faulted since it last fired.
    faults: usize,
    fault: Option<Fault>,
    failure: Option<Failure<S>>,
}

pub(super) struct Failure<S: Space> {
    pub case: S::Case,
    pub trial: S::Trial,
    pub data: <S::Trial as Trial>::Data,
    pub flaw: Flaw,
}

impl<'a, S: Space> Search<'a, S> {
    fn new(space: &'a S, altered: Option<&'a LoadedPack>, rng: Rng) -> Self {
        let (tested, uncompared, blind_spots, faults, fault, failure) = Default::default();
        Self {
            space,
            altered,
            corpus: Corpus::new(),
            rng,
            tested,
            uncompared,
            blind_spots,
            faults,
            fault,
            failure,
        }
    }

    /// Gives each way to match the pattern an equal share of half the cases, so that a way that fires
    /// easily does not crowd out the others.
    fn cover(&mut self, goals: &Goals, cases: usize) {
        let goals = goals.distinct();
        let share = (cases / 2).div_ceil(goals.len());
        for goal in &goals {
            let enough = self.tested + share;
            for _ in 0..share.saturating_mul(ATTEMPTS_PER_SHARED_CASE) {
                if self.tested >= enough || self.is_done(cases) {
                    break;
                }
                self.space.generate(goal, &mut self.rng).map(|case| self.offer(case));
            }
        }
    }

    fn is_done(&self, cases: usize) -> bool {
        let refuted =
            self.failure.as_ref().is_some_and(|failure| failure.flaw.visibility == Visibility::Plain);
        refuted || self.tested >= cases || self.faults >= FAULTS_IN_A_ROW
    }

    fn explore(&mut self, goals: &Goals, cases: usize, attempts: usize) {
        let mut built = 0;
        let mut built_and_tested = 0;
        for _ in 0..attempts {
            if self.is_done(cases) {
                break;
            }
            let goal = goals.any(&mut self.rng);
            // New cases bring new types and shapes, so they are most of the search as long as they fire.
            let tenths_varied = if built_and_tested * 10 >= built { 3 } else { 6 };
            if self.rng.u8(..10) < tenths_varied
                && let Some(parent) = self.corpus.draw(&mut self.rng)
            {
                self.space.vary(parent, &goal, &mut self.rng).map(|case| self.offer(case));
            } else {
                let tested = self.space.generate(&goal, &mut self.rng).is_some_and(|case| self.offer(case));
                built += 1;
                built_and_tested += usize::from(tested);
            }
        }
    }

    /// Goes on while a part of the rule is untried, however few cases were asked for.
    fn persist(&mut self, goals: &Goals, has_gaps: impl Fn(&Self) -> bool) {
        for _ in 0..ATTEMPTS_FOR_GAPS / ATTEMPTS_PER_LOOK {
            if self.tested == 0 || self.failure.is_some() || self.is_done(usize::MAX) || !has_gaps(self) {
                break;
            }
            for _ in 0..ATTEMPTS_PER_LOOK {
                let goal = goals.any(&mut self.rng);
                let case = match self.corpus.draw(&mut self.rng).filter(|_| self.rng.u8(..4) == 0) {
                    Some(parent) => self.space.vary(parent, &goal, &mut self.rng),
                    None => self.space.generate(&goal, &mut self.rng),
                };
                if let Some(case) = case.filter(|_| !self.is_done(usize::MAX)) {
                    self.offer_if(case, |search, trace| {
                        trace.features.iter().any(|feature| !search.corpus.fired_with(*feature))
                    });
                }
            }
        }
    }

    /// Tries the rule on a case, and says whether that tested it.
    fn offer(&mut self, case: S::Case) -> bool {
        self.offer_if(case, |_, _| true)
    }

    /// The same, but a firing is checked only if it is `wanted`.
    fn offer_if(&mut self, case: S::Case, wanted: impl Fn(&Self, &Trace) -> bool) -> bool {
        let (claimed, trace) = self.space.apply(&case);
        let claim = claimed.unwrap_or_else(|fault| {
            self.faults += 1;
            if lacks_rust(&fault) {
                (self.faults, self.fault) = (FAULTS_IN_A_ROW, None);
            }
            self.fault.get_or_insert(fault);
            None
        });
        let validity = claim.as_ref().and_then(|claim| validity(self.space, self.altered, &case, claim));
        let Some(trial) = claim.and_then(|claim| self.space.trial(&case, claim)) else {
            self.corpus.add(case, &trace, false, &mut self.rng);
            return false;
        };
        self.faults = 0;
        if !wanted(self, &trace) {
            return false;
        }
        self.blind_spots.extend(trial.blind_spots().into_iter().filter(|_| validity.is_none()));
        let mut tested = false;
        for data in trial.data(&mut self.rng) {
            match validity.clone().unwrap_or_else(|| trial.check(&data)) {
                Check::Inconclusive => {}
                Check::Holds => tested = true,
                Check::Fails(flaw) => {
                    tested = true;
                    if self.failure.as_ref().is_none_or(|known| flaw.visibility > known.flaw.visibility) {
                        self.failure = Some(Failure { case: case.clone(), trial, data, flaw });
                    }
                    break;
                }
            }
        }
        self.tested += usize::from(tested);
        self.uncompared.extend(trace.features.iter().filter(|_| !tested));
        self.corpus.add(case, &trace, tested, &mut self.rng);
        tested
    }

    fn gaps<'g>(
        &'g self,
        pack: &'g LoadedPack,
        target: Target,
        goals: &'g Goals,
        results: &'g [&'g Expr],
    ) -> Gaps<'g, S::Case> {
        let Self { corpus, uncompared, blind_spots, .. } = self;
        Gaps { pack, target, corpus, uncompared, blind_spots, clues: goals.clues(), results }
    }

    fn fault_caveat(&self) -> Option<String> {
        self.fault.as_ref().map(|fault| format!("on some cases it fails, and so does not fire: {fault}"))
    }
}

/// For an `altering` rule, whether the tree that it has built is valid. No input changes that.
fn validity<S: Space>(
    space: &S,
    altered: Option<&LoadedPack>,
    case: &S::Case,
    claim: &S::Claim,
) -> Option<Check> {
    let (pack, [before, after]) = (altered?, space.rewrite(case, claim)?);
    Some(match pack.check_rewrite(&before, &after) {
        Ok(()) => Check::Holds,
        Err(reason) => Check::Fails(Flaw { reason, visibility: Visibility::Plain }),
    })
}

/// Takes the first simpler input or case that still fails, until none does.
pub(super) fn shrunk<S: Space>(
    space: &S,
    altered: Option<&LoadedPack>,
    mut failure: Failure<S>,
) -> Counterexample {
    let mut steps = 0..SHRINK_STEPS;
    let fails = |check: Check, than: &Flaw| match check {
        Check::Fails(flaw) if flaw.visibility >= than.visibility => Some(flaw),
        _ => None,
    };
    let mut cases_first = true;
    let mut stuck = 0;
    while stuck < 2 {
        let Failure { case, trial, data, flaw } = &failure;
        if cases_first {
            let found = space.simpler(case).zip(&mut steps).find_map(|(case, _)| {
                let claim = space.apply(&case).0.ok()??;
                let (validity, trial) = (validity(space, altered, &case, &claim), space.trial(&case, claim)?);
                Some((fails(validity.unwrap_or_else(|| trial.check(data)), flaw)?, case, trial))
            });
            if let Some((flaw, case, trial)) = found {
                (failure, stuck) = (Failure { case, trial, flaw, ..failure }, 0);
                continue;
            }
        } else if altered.is_none() {
            let mut candidates = trial.simpler_data(data).into_iter().zip(&mut steps);
            if let Some((flaw, data)) =
                candidates.find_map(|(data, _)| Some((fails(trial.check(&data), flaw)?, data)))
            {
                (failure, stuck) = (Failure { data, flaw, ..failure }, 0);
                continue;
            }
        }
        (cases_first, stuck) = (!cases_first, stuck + 1);
    }
    failure.trial.explain(&failure.data, &failure.flaw)
}
