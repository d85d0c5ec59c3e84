//! What the proofs of rules stand on: the promises of functions, and that a rewritten child does a parent no harm.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use treewright_dsl::program::{FunctionId, PromiseId, Type};

use super::encode::{Demand, Encoder, Reliance};
use super::goals::{Failure, Setting};
use super::nature::{forgets_alike, forgotten, reached};
use super::{BOUND, Prover};
use crate::interpret::machine::named;
use crate::verify::{Target, holders, location};

type Proved = Result<Reliance, Box<Failure>>;

/// The foundations for one demand on rules.
pub(super) struct Ground {
    pub demand: Demand,
    /// The promises that are proved or trusted.
    pub usable: FxHashSet<PromiseId>,
    /// What each of those with a body rests on.
    premises: FxHashMap<PromiseId, Reliance>,
    /// For each meaning, whether every variant keeps it when its children keep theirs.
    congruences: FxHashMap<FunctionId, Proved>,
}

pub(super) struct Foundations {
    /// The weaker demand first. The stronger is there only if that is not enough for some tree.
    grounds: Vec<Ground>,
    /// Why each `ensures` that is not proved is not.
    pub unproved: Vec<String>,
}

impl Foundations {
    pub fn lay(prover: &Prover<'_>) -> Self {
        let (values, unproved) = Ground::lay(prover, Demand::Values);
        if values.is_enough() {
            return Self { grounds: vec![values], unproved };
        }
        let (exact, unproved_exactly) = Ground::lay(prover, Demand::Exact);
        let unproved = if exact.is_enough() { unproved_exactly } else { unproved };
        Self { grounds: vec![values, exact], unproved }
    }

    /// The ground for a target, and whether on that it may stand under any parent.
    pub fn beneath(&self, prover: &Prover<'_>, target: Target, is_bounded: bool) -> (&Ground, Proved) {
        let program = prover.pack.program();
        let trees = if let Target::Rule(_) = target {
            holders(program, target.tree(prover.pack))
        } else {
            Vec::new()
        };
        let under_parents = |ground: &Ground| {
            let mut all = Reliance::default();
            for meaning in trees.iter().flat_map(|tree| program.meanings(tree)) {
                let own = ground.congruences.get(&meaning).cloned();
                all.add(
                    &own.unwrap_or_else(|| Err(Failure::plain("a meaning was not looked at".to_owned())))?,
                );
            }
            Ok(all)
        };
        let mut all: Vec<(&Ground, Proved)> =
            self.grounds.iter().map(|ground| (ground, under_parents(ground))).collect();
        let best = all.iter().position(|(_, proved)| proved.as_ref().is_ok_and(|own| !own.is_bounded));
        let (ground, proved) =
            all.swap_remove(best.or_else(|| all.iter().position(|(_, proved)| proved.is_ok())).unwrap_or(0));
        match proved {
            Ok(own) if own.is_bounded && !is_bounded => {
                let mut failure = Failure::plain(
                    "only for short lists does a parent keep its meanings when its children do".to_owned(),
                );
                failure.may_be_for_size = true;
                (ground, Err(failure))
            }
            proved => (ground, proved),
        }
    }
}

impl Ground {
    fn lay(prover: &Prover<'_>, demand: Demand) -> (Self, Vec<String>) {
        let (pack, program) = (prover.pack, prover.pack.program());
        let rules = prover.verifier.targets.iter().filter(|target| matches!(target, Target::Rule(_)));
        let trees: FxHashSet<&Type> = rules.map(|target| target.tree(pack)).collect();
        let trees: Vec<Type> = trees.into_iter().flat_map(|tree| holders(program, tree)).collect();
        let meanings: BTreeSet<FunctionId> = trees.iter().flat_map(|tree| program.meanings(tree)).collect();

        let needed = needed_promises(prover, &meanings);
        let mut ground = Self {
            demand,
            usable: needed.iter().copied().collect(),
            premises: FxHashMap::default(),
            congruences: FxHashMap::default(),
        };
        let lemmas = needed.into_par_iter().filter(|id| program[program[*id].subject].body.is_some());
        let lemmas: Vec<(PromiseId, Proved)> = lemmas.map(|id| (id, ground.induction(prover, id))).collect();
        let mut unproved = Vec::new();
        let mut give_up = |id: PromiseId, reason: &str| {
            let (name, place) = (&program[program[id].subject].header.name, location(pack, program[id].span));
            unproved.push(format!("the `ensures` of `{name}` ({place}) is not proved: {reason}"));
        };
        for (id, proved) in &lemmas {
            match proved {
                Ok(reliance) => drop(ground.premises.insert(*id, reliance.clone())),
                Err(failure) => {
                    ground.usable.remove(id);
                    give_up(*id, &failure.reason);
                }
            }
        }
        let doubtful: Vec<PromiseId> = lemmas
            .iter()
            .map(|(id, _)| *id)
            .filter(|id| ground.usable.contains(id) && !ground.is_founded(*id))
            .collect();
        for id in doubtful {
            ground.usable.remove(&id);
            give_up(id, "it rests on one that is not, or on itself");
        }
        unproved.dedup();
        ground.congruences = meanings.into_par_iter().map(|id| (id, ground.congruence(prover, id))).collect();
        (ground, unproved)
    }

    fn is_enough(&self) -> bool {
        self.congruences.values().all(|proved| proved.as_ref().is_ok_and(|own| !own.is_bounded))
    }

    fn setting(&self, proving: Option<PromiseId>, bound: Option<usize>) -> Setting<'_> {
        Setting { usable: &self.usable, demand: self.demand, waived: None, bound, proving, needs_case: false }
    }

    /// Adds all that the promises in use rest on.
    pub fn add_premises(&self, reliance: &mut Reliance) {
        reliance.promises = reliance.promises.iter().flat_map(|id| self.below(*id)).collect();
    }

    /// A promise and all that it rests on.
    fn below(&self, id: PromiseId) -> BTreeSet<PromiseId> {
        let (mut pending, mut found) = (vec![id], BTreeSet::from([id]));
        while let Some(next) = pending.pop() {
            let own = self
                .premises
                .get(&next)
                .into_iter()
                .flat_map(|own| own.promises.iter().chain(&own.hypotheses));
            pending.extend(own.filter(|premise| found.insert(**premise)));
        }
        found
    }

    /// Whether all that a promise rests on holds, and none of it on itself but by induction.
    fn is_founded(&self, id: PromiseId) -> bool {
        self.below(id).into_iter().all(|one| {
            let mut assumed = self.premises.get(&one).into_iter().flat_map(|own| &own.promises);
            self.usable.contains(&one) && !assumed.any(|premise| self.below(*premise).contains(&one))
        })
    }

    fn induction(&self, prover: &Prover<'_>, id: PromiseId) -> Proved {
        let program = prover.pack.program();
        let (promise, function) = (&program[id], &program[program[id].subject]);
        let compared =
            program.functions.iter().filter(|one| one.is_meaning() && promise.claim.ty != Type::Bool);
        let orders = prover.number_orders(
            compared.flat_map(|one| &one.body).chain([&promise.claim]).collect(),
            &[promise.subject],
        );
        let cases: Vec<Option<(usize, usize)>> = match Encoder::split_parameter(program, id) {
            Some((at, count)) => (0..count).map(|variant| Some((at, variant))).collect(),
            None => vec![None],
        };
        let label = format!("ensures {}", function.header.name);
        all_of(cases, |case| {
            let proved = prover.in_turn(self.setting(Some(id), None), orders, |mut encoder, _| {
                for obligation in encoder.induction(id, case)? {
                    prover.discharge(&mut encoder, &obligation, &label)?;
                }
                Ok(encoder.reliance)
            });
            proved.map_err(|failure| match case {
                None => failure,
                Some((at, variant)) => {
                    let variant = &program[named(&function.locals[at].ty)].variants[variant].name;
                    Failure::plain(format!("for `{variant}`, {}", failure.reason))
                }
            })
        })
    }

    fn congruence(&self, prover: &Prover<'_>, meaning: FunctionId) -> Proved {
        let (pack, program) = (prover.pack, prover.pack.program());
        let (name, tree) = (&program[meaning].header.name, &program[meaning].params()[0].ty);
        let variants = &program[named(tree)].variants;
        let silent = if forgets_alike(program, meaning) { forgotten(program, meaning) } else { Vec::new() };
        let is_parent = |at: &usize| {
            !silent.contains(at) && variants[*at].fields.iter().any(|field| program.holds_nodes(&field.ty))
        };
        // Such a meaning goes on past an error below it. That no rule adds one is left to the host's tests.
        let is_exact = |child: &Type| child != tree && pack.proof_scope(tree).is_some();
        let (orders, label) = (prover.number_orders(Vec::new(), &[meaning]), format!("meaning {name}"));
        all_of((0..variants.len()).filter(is_parent).collect(), |variant| {
            let attempt = |bound| {
                prover.in_turn(self.setting(None, bound), orders, |mut encoder, _| {
                    let obligation = encoder.congruence(meaning, variant, &is_exact)?;
                    prover.discharge(&mut encoder, &obligation, &label).map(|()| encoder.reliance)
                })
            };
            attempt(None).or_else(|failure| {
                let bounded = failure.may_be_for_size.then(|| attempt(Some(BOUND)).ok()).flatten();
                bounded.ok_or_else(|| {
                    let (variant, reason) = (&variants[variant].name, failure.reason);
                    Failure::plain(format!(
                        "`{variant}` may not keep `{name}` when its children do: {reason}"
                    ))
                })
            })
        })
    }
}

/// The first failure, or else what all the cases rest on.
fn all_of<T: Send>(cases: Vec<T>, prove: impl Fn(T) -> Proved + Send + Sync) -> Proved {
    let each: Vec<Proved> = cases.into_par_iter().with_max_len(1).map(prove).collect();
    each.into_iter().try_fold(Reliance::default(), |mut all, own| {
        all.add(&own?);
        Ok(all)
    })
}

/// The promises of all that the targets, the meanings and those promises call.
fn needed_promises(prover: &Prover<'_>, meanings: &BTreeSet<FunctionId>) -> BTreeSet<PromiseId> {
    let (pack, program, targets) = (prover.pack, prover.pack.program(), &prover.verifier.targets);
    let functions: Vec<FunctionId> =
        targets.iter().flat_map(|target| prover.functions(*target)).chain(meanings.iter().copied()).collect();
    let mut needed = BTreeSet::<PromiseId>::new();
    loop {
        let bodies = functions.iter().flat_map(|id| &program[*id].body);
        let roots = targets
            .iter()
            .flat_map(|target| target.exprs(pack))
            .chain(bodies)
            .chain(needed.iter().map(|id| &program[*id].claim));
        let called: FxHashSet<FunctionId> =
            reached(program, roots).into_iter().filter_map(|expr| expr.callee()).collect();
        let all: BTreeSet<PromiseId> =
            called.iter().chain(&functions).flat_map(|id| program.promises_of(*id)).collect();
        if std::mem::replace(&mut needed, all) == needed {
            return needed;
        }
    }
}
