//! Proves that rules keep the meanings of their trees, by running their own text on unknown values.
//!
//! A rule is `proved` only if all of this holds: each of its goals, each `ensures` with a body that those use, that a
//! parent keeps its meanings when its children do, and that each arm has a case with a value.

mod encode;
mod foundations;
mod goals;
mod nature;
mod smt;
mod witness;

use std::collections::BTreeSet;
use std::fmt;

use foundations::Foundations;
use goals::{Attempt, Failure, Inhabited, Setting};
use nature::Nature;
use rayon::prelude::*;
pub(crate) use smt::Solver;
use treewright_dsl::core::SiteId;
use treewright_dsl::program::{FunctionId, Span};

use crate::LoadedPack;
use crate::verify::{self, Counterexample, Finding, Guard, Replay, Target, Verifier};

/// The most elements of a list, for the verdict `bounded`.
pub(crate) const BOUND: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Proved,
    /// Proved for lists of up to [`BOUND`] elements.
    Bounded,
    Tested,
    /// Neither proved nor tested, as tests were switched off.
    Unproved,
    Refuted(Box<Counterexample>),
    Unexercised,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Bounded => "bounded",
            Self::Tested => "tested",
            Self::Unproved => "unproved",
            Self::Refuted(_) => "refuted",
            Self::Unexercised => "unexercised",
        })
    }
}

/// What came of one rule, law or property.
#[derive(Clone, Debug)]
pub(crate) struct Proof {
    pub rule: String,
    /// The place of its name.
    pub span: Span,
    pub verdict: Verdict,
    /// On how many cases it was tested.
    pub cases: usize,
    /// The meanings or the truth function that a proof is about.
    pub keeps: Vec<String>,
    /// The `extern fn`s whose promises it takes on trust.
    pub trusts: Vec<String>,
    /// What the host says that the meanings leave out.
    pub scope: Option<String>,
    pub notes: Vec<String>,
}

pub(crate) struct Prover<'a> {
    verifier: Verifier<'a>,
    pack: &'a LoadedPack,
    solver: &'a Solver,
    nature: Nature<'a>,
    /// Whether each rule is searched as `verify` does, too.
    pub is_testing: bool,
}

impl<'a> Prover<'a> {
    /// A prover of what a verifier of this pack would verify.
    pub fn new(pack: &'a LoadedPack, verifier: Verifier<'a>, solver: &'a Solver) -> Self {
        Self { verifier, pack, solver, nature: Nature::of(pack.program()), is_testing: true }
    }

    /// Proves each rule, on all cores. `progress` is called after each.
    /// Beside the proofs, it says of each `ensures` that is not proved why.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> (Vec<Proof>, Vec<String>) {
        let foundations = Foundations::lay(self);
        let each = self.verifier.targets.par_iter().with_max_len(1).map(|target| {
            let proof = self.judge(*target, &foundations);
            progress();
            proof
        });
        (each.collect(), foundations.unproved)
    }

    /// The guards of proved rules that the proof can do without, each with what testing says without it.
    pub fn needless_guards(&self, progress: &(dyn Fn() + Sync)) -> Vec<(Guard, Finding)> {
        let (foundations, guards) = (Foundations::lay(self), self.verifier.guards());
        let is_proved = |target, waived| self.prove(target, &foundations, waived, false, None).is_ok();
        let each = self.verifier.targets.par_iter().with_max_len(1).flat_map_iter(|&target| {
            let own: Vec<&Guard> = guards.iter().filter(|guard| guard.target == target).collect();
            let is_worth_it = !own.is_empty() && is_proved(target, None);
            let needless = own.into_iter().filter(|guard| is_worth_it && is_proved(target, Some(guard.id)));
            let tested =
                |guard: &Guard| self.pack.without_guard(guard.id, |pack| self.verifier.search(pack, target));
            let found: Vec<_> = needless.map(|guard| (guard.clone(), tested(guard))).collect();
            progress();
            found
        });
        each.collect()
    }

    fn judge(&self, target: Target, foundations: &Foundations) -> Proof {
        let finding = self.is_testing.then(|| self.verifier.search(self.pack, target));
        let (verdict, cases, notes) = match finding {
            None => (Verdict::Unproved, 0, Vec::new()),
            Some(Finding { verdict: verify::Verdict::Tested, cases, caveats, .. }) => {
                (Verdict::Tested, cases, caveats)
            }
            Some(Finding { verdict: verify::Verdict::Unexercised, cases, caveats, .. }) => {
                (Verdict::Unexercised, cases, caveats)
            }
            Some(Finding { verdict: verify::Verdict::Refuted(example), cases, .. }) => {
                (Verdict::Refuted(example.into()), cases, Vec::new())
            }
        };
        let (rule, span) = (target.header(self.pack).name.clone(), target.header(self.pack).name_span);
        let mut proof =
            Proof { rule, span, verdict, cases, keeps: Vec::new(), trusts: Vec::new(), scope: None, notes };
        if matches!(proof.verdict, Verdict::Refuted(_)) {
            return proof;
        }
        // A host's tests go by its own evaluator, so they do not show that a meaning has a value.
        let is_inhabited = proof.verdict == Verdict::Tested && !verify::is_hosted(self.pack, target);
        let attempt = match self.prove(target, foundations, None, !is_inhabited, None) {
            Ok(attempt) => attempt,
            Err(failure) => match self.search(target, &failure) {
                Replay::Broken(example) => {
                    return Proof { verdict: Verdict::Refuted(example), notes: Vec::new(), ..proof };
                }
                Replay::Idle | Replay::Kept => {
                    proof.notes.insert(0, format!("not proved: {}", failure.reason));
                    // A part that no test has reached may well lie beyond the bound.
                    let is_worth_it = failure.may_be_for_size
                        && proof.verdict != Verdict::Unexercised
                        && self.fits_the_bound(target, &mut proof.notes);
                    match is_worth_it.then(|| self.prove(target, foundations, None, true, Some(BOUND))) {
                        Some(Ok(attempt)) => attempt,
                        _ => return proof,
                    }
                }
            },
        };
        let mut proof = self.conclude(target, &attempt, proof);
        if let (Verdict::Proved | Verdict::Bounded, [search, ..]) =
            (&proof.verdict, &verify::searches_with(self.pack, target)[..])
        {
            let bound = (proof.verdict == Verdict::Bounded).then_some(BOUND);
            let (ground, _) = foundations.beneath(self, target, bound.is_some());
            let (usable, demand) = (&ground.usable, encode::Demand::Backwards);
            let setting = Setting { usable, demand, waived: None, bound, needs_case: false, proving: None };
            let search = &self.pack.program()[*search].header.name;
            proof.notes.push(match self.attempt(target, setting) {
                Ok(_) => format!("it holds backwards too, as the search `{search}` may use it"),
                Err(failure) => format!(
                    "the search `{search}` may use it backwards, which is not proved: {}",
                    failure.reason
                ),
            });
        }
        proof
    }

    /// The verdict for a target all of whose goals hold.
    fn conclude(&self, target: Target, attempt: &Attempt, mut proof: Proof) -> Proof {
        let has_run = matches!(proof.verdict, Verdict::Tested | Verdict::Unproved);
        for (part, inhabited) in &attempt.parts {
            let has_case = match inhabited {
                Inhabited::Surely => true,
                Inhabited::Never => false,
                Inhabited::Perhaps(outlines) => has_run || self.has_case(target, outlines),
            };
            if !has_case {
                proof.notes.insert(
                    0,
                    format!("not proved: no case was found on which {part} fires and has a value"),
                );
                return proof;
            }
        }
        let program = self.pack.program();
        let name = |id: FunctionId| program[id].header.name.clone();
        let externs = attempt
            .reliance
            .promises
            .iter()
            .map(|id| program[*id].subject)
            .filter(|id| program[*id].body.is_none());
        proof.trusts = externs.map(name).collect::<BTreeSet<_>>().into_iter().collect();
        proof.keeps = self.functions(target).into_iter().map(name).collect();
        proof.scope = self.pack.proof_scope(target.tree(self.pack)).map(|scope| {
            if self.is_testing { scope.to_owned() } else { format!("{scope}, though not in this run") }
        });
        proof.verdict = if attempt.reliance.is_bounded { Verdict::Bounded } else { Verdict::Proved };
        proof.notes.retain(|note| proof.verdict == Verdict::Bounded && note.starts_with("not proved"));
        if self.is_testing && proof.cases == 0 && !proof.trusts.is_empty() {
            proof.notes.push("no test ran, so what it trusts was not checked".to_owned());
        }
        proof
    }

    /// The meanings that a rule must keep, or the function by which the facts of a law are true.
    fn functions(&self, target: Target) -> Vec<FunctionId> {
        match target {
            Target::Rule(_) => self.pack.program().meanings(target.tree(self.pack)).collect(),
            Target::Law(id) => self.pack.program()[id.inference].holds.into_iter().collect(),
            Target::Property(_) => Vec::new(),
        }
    }

    fn prove(
        &self,
        target: Target,
        foundations: &Foundations,
        waived: Option<SiteId>,
        needs_case: bool,
        bound: Option<usize>,
    ) -> Result<Attempt, Box<Failure>> {
        let (program, tree) = (self.pack.program(), target.tree(self.pack));
        let refusal = match target {
            Target::Property(_) => Some("the facts of a property are only tested".to_owned()),
            _ if target.is_altering(self.pack) => {
                Some("an `altering` rule is not meant to keep a meaning".to_owned())
            }
            _ if !self.functions(target).is_empty() => None,
            Target::Rule(_) => Some(format!("`{}` has no `meaning`", program.type_name(tree))),
            Target::Law(_) => Some("its inference names no function after `holds`".to_owned()),
        };
        if let Some(reason) = refusal {
            return Err(Failure::plain(reason));
        }
        let (ground, under_parents) = foundations.beneath(self, target, bound.is_some());
        let setting = Setting {
            usable: &ground.usable,
            demand: ground.demand,
            waived,
            bound,
            needs_case,
            proving: None,
        };
        // A rule that is wrong by itself gets a counterexample, whatever its parents do.
        let mut attempt = self.attempt(target, setting).map_err(|mut failure| {
            if ground.demand == encode::Demand::Exact && matches!(target, Target::Rule(_)) {
                failure.reason += ". A parent can see a `None` below it, so the rule must keep that too";
            }
            failure
        })?;
        attempt.reliance.add(&under_parents?);
        ground.add_premises(&mut attempt.reliance);
        Ok(attempt)
    }

    /// Whether no count in a rule is so large that a fault could hide behind the bound.
    fn fits_the_bound(&self, target: Target, notes: &mut Vec<String>) -> bool {
        let program = self.pack.program();
        let patterns = match target {
            Target::Rule(id) => program[id].arms.iter().map(|arm| &arm.pattern).collect(),
            Target::Law(id) => self.pack.law(id).premises.iter().collect(),
            Target::Property(_) => Vec::new(),
        };
        let in_clauses = target.clauses(self.pack).into_iter().filter_map(|clause| clause.pattern());
        let patterns: Vec<_> = in_clauses.chain(patterns).collect();
        let meanings = program.meanings(target.tree(self.pack)).chain(self.functions(target));
        let bodies = meanings.flat_map(|id| &program[id].body);
        let largest = nature::largest_count(
            &nature::reached(program, target.exprs(self.pack).into_iter().chain(bodies)),
            &patterns,
        );
        if largest >= BOUND as u64 {
            notes.insert(1, format!("not tried on lists of up to {BOUND}, since it may count to {largest}"));
        }
        largest < BOUND as u64
    }
}
