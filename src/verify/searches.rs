//! What a search batch asks of a rule besides being right: that it is right backwards, and within the whole search.

use treewright_dsl::program::{BatchId, Repetition, RuleId};

use super::apply::Trace;
use super::space::Space;
use super::target::Target;
use super::{Check, Counterexample, Example, Finding, Flaw, Goal, Rng, Trial, Verdict, search};
use crate::interpret::Value;
use crate::{Budget, Executor, Fault, LoadedPack};

/// A whole search takes about as long as so many firings.
const FIRINGS_PER_SEARCH: usize = 25;
const ROWS: u64 = 100;

/// The search batches that list a target.
pub(crate) fn searches_with(pack: &LoadedPack, target: Target) -> Vec<BatchId> {
    let (program, Target::Rule(rule)) = (pack.program(), target) else { return Vec::new() };
    let searches = BatchId::all(program).filter(|(_, batch)| batch.repetition == Repetition::Search);
    searches.map(|(id, _)| id).filter(|id| program.rules_of(*id).contains(&rule)).collect()
}

/// The finding for a target, as it is written and then as its searches use it.
pub(super) fn run<S: Space>(
    pack: &LoadedPack,
    space: &S,
    target: Target,
    cases: usize,
    seed: u64,
) -> Finding {
    let mut finding = search::run(pack, space, target, cases, seed);
    let (batches, Target::Rule(rule), Verdict::Tested) =
        (searches_with(pack, target), target, &finding.verdict)
    else {
        return finding;
    };
    let Some(first) = batches.first() else { return finding };
    let name = |batch: &BatchId| &pack.program()[*batch].header.name;
    let run = |way, cases| search::briefly(pack, &Used { space, pack, rule, way }, target, cases, seed);
    let refuted = |finding: Finding, reason: String, example: Counterexample| Finding {
        verdict: Verdict::Refuted(Counterexample { reason, example: None, ..example }),
        ..finding
    };
    match run(None, cases) {
        Err(example) => {
            let reason =
                format!("the search `{}` may use it backwards, and then {}", name(first), example.reason);
            if S::SKIPS_OPERANDS {
                return refuted(finding, reason, *example);
            }
            finding
                .caveats
                .push(format!("{reason}. That is safe only if every operator needs all its operands"));
        }
        Ok(0) => finding
            .caveats
            .push(format!("the search `{}` may use it backwards, which could not be tested", name(first))),
        Ok(_) => {}
    }
    for batch in &batches {
        let executor = Executor::from(pack.batch_at(*batch)).with_budget(Budget::default().with_rows(ROWS));
        if let Err(example) = run(Some(executor.with_trace(true)), cases.div_ceil(FIRINGS_PER_SEARCH)) {
            return refuted(
                finding,
                format!("within the search `{}`, {}", name(batch), example.reason),
                *example,
            );
        }
    }
    finding
}

/// The cases of a rule, with another claim about each.
struct Used<'a, S> {
    space: &'a S,
    pack: &'a LoadedPack,
    rule: RuleId,
    /// A search to run. Without one, the rule is taken backwards.
    way: Option<Executor>,
}

/// A rewrite of a whole tree, and the steps of it that the rule took. It is to blame only if one of those is wrong too.
struct Steps<T> {
    whole: T,
    own: Vec<T>,
}

impl<S: Space> Used<'_, S> {
    fn steps(&self, executor: &Executor, before: Value) -> Option<Steps<[Value; 2]>> {
        let run = before.node().ok()?.rewrite(executor);
        let rule = self.pack.find_in(executor, self.rule)?;
        let own: Vec<[Value; 2]> = run
            .steps
            .into_iter()
            .filter(|step| step.rule == *rule)
            .map(|step| [step.before, step.after])
            .collect();
        (!own.is_empty()).then_some(Steps { whole: [before, run.tree], own })
    }
}

impl<S: Space> Space for Used<'_, S> {
    type Case = S::Case;
    type Claim = Steps<[Value; 2]>;
    type Trial = Steps<S::Trial>;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<S::Case> {
        self.space.generate(goal, rng)
    }

    fn example(&self, example: &Example<'_>) -> Option<S::Case> {
        self.space.example(example)
    }

    fn vary(&self, case: &S::Case, goal: &Goal<'_>, rng: &mut Rng) -> Option<S::Case> {
        self.space.vary(case, goal, rng)
    }

    fn simpler(&self, case: &S::Case) -> impl Iterator<Item = S::Case> {
        self.space.simpler(case)
    }

    fn apply(&self, case: &S::Case) -> (Result<Option<Self::Claim>, Fault>, Trace) {
        let (claimed, trace) = self.space.apply(case);
        let steps = |claim: Option<S::Claim>| match &self.way {
            // The rule need not fire on the case as it stands.
            Some(executor) => self.steps(executor, self.root(case)?),
            None => self
                .space
                .rewrite(case, &claim?)
                .map(|[old, new]| Steps { whole: [new, old], own: Vec::new() }),
        };
        (claimed.map(steps), trace)
    }

    fn root(&self, case: &S::Case) -> Option<Value> {
        self.space.root(case)
    }

    fn rewrite(&self, _: &S::Case, claim: &Self::Claim) -> Option<[Value; 2]> {
        Some(claim.whole.clone())
    }

    fn trial(&self, case: &S::Case, Steps { whole, own }: Self::Claim) -> Option<Self::Trial> {
        let own = own.into_iter().map(|step| self.space.pair(case, step)).collect::<Option<_>>()?;
        Some(Steps { whole: self.space.pair(case, whole)?, own })
    }
}

impl<T: Trial> Trial for Steps<T> {
    type Data = T::Data;

    fn data(&self, rng: &mut Rng) -> Vec<T::Data> {
        self.whole.data(rng)
    }

    fn simpler_data(&self, data: &T::Data) -> Vec<T::Data> {
        self.whole.simpler_data(data)
    }

    fn check(&self, data: &T::Data) -> Check {
        let is_wrong = |step: &T| matches!(step.check(data), Check::Fails(_));
        match self.whole.check(data) {
            Check::Fails(_) if !self.own.is_empty() && !self.own.iter().any(is_wrong) => Check::Inconclusive,
            check => check,
        }
    }

    fn explain(&self, data: &T::Data, flaw: &Flaw) -> Counterexample {
        self.whole.explain(data, flaw)
    }
}
