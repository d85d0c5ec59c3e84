//! What a search runs over: the trees of a host's [`Domain`], or those that [meanings](super::meanings) describe.

use super::apply::{Applier, Trace};
use super::target::Target;
use super::{Case, Claim, Domain, Example, Goal, Rng, Trial};
use crate::interpret::Value;
use crate::{Fault, LoadedPack};

/// A [`Domain`] with one target, and without the Rust types of its trees.
pub(super) trait Space {
    type Case: Clone;
    type Claim;
    type Trial: Trial;

    /// See [`Domain::SKIPS_OPERANDS`].
    const SKIPS_OPERANDS: bool = false;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<Self::Case>;
    fn example(&self, example: &Example<'_>) -> Option<Self::Case>;
    fn vary(&self, case: &Self::Case, goal: &Goal<'_>, rng: &mut Rng) -> Option<Self::Case>;
    fn simpler(&self, case: &Self::Case) -> impl Iterator<Item = Self::Case>;
    /// What the target claims of a case, and how far into its definition the case got.
    fn apply(&self, case: &Self::Case) -> (Result<Option<Self::Claim>, Fault>, Trace);
    /// The whole tree before and after, if the claim is a rewrite.
    fn rewrite(&self, case: &Self::Case, claim: &Self::Claim) -> Option<[Value; 2]>;
    fn trial(&self, case: &Self::Case, claim: Self::Claim) -> Option<Self::Trial>;

    /// The tree in which a rule looks for a match.
    fn root(&self, case: &Self::Case) -> Option<Value>;

    /// The trial of a rewrite between two trees that are like the case's.
    fn pair(&self, _case: &Self::Case, _trees: [Value; 2]) -> Option<Self::Trial> {
        None
    }
}

pub(super) struct Hosted<'a, D> {
    domain: &'a D,
    applier: Applier<'a>,
}

impl<'a, D> Hosted<'a, D> {
    pub fn new(pack: &'a LoadedPack, domain: &'a D, target: Target) -> Self {
        Self { domain, applier: Applier::new(pack, target) }
    }
}

impl<'a, D: Domain> Space for Hosted<'a, D> {
    type Case = D::Case;
    type Claim = Claim<D::Case>;
    type Trial = D::Trial<'a>;

    const SKIPS_OPERANDS: bool = D::SKIPS_OPERANDS;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<D::Case> {
        self.domain.generate(goal, rng)
    }

    fn example(&self, example: &Example<'_>) -> Option<D::Case> {
        self.domain.example(example)
    }

    fn vary(&self, case: &D::Case, goal: &Goal<'_>, rng: &mut Rng) -> Option<D::Case> {
        self.domain.vary(case, goal, rng)
    }

    fn simpler(&self, case: &D::Case) -> impl Iterator<Item = D::Case> {
        self.domain.simpler(case)
    }

    fn apply(&self, case: &D::Case) -> (Result<Option<Self::Claim>, Fault>, Trace) {
        self.applier.apply(case)
    }

    fn rewrite(&self, case: &D::Case, claim: &Self::Claim) -> Option<[Value; 2]> {
        let Claim::Rewrite { after, .. } = claim else { return None };
        Some([case.root(), after].map(|tree| Value::tree(tree.clone())))
    }

    fn trial(&self, case: &D::Case, claim: Self::Claim) -> Option<Self::Trial> {
        self.domain.trial(case, claim)
    }

    fn root(&self, case: &D::Case) -> Option<Value> {
        Some(Value::tree(case.root().clone()))
    }

    fn pair(&self, case: &D::Case, [before, after]: [Value; 2]) -> Option<Self::Trial> {
        let claim = Claim::Rewrite { after: after.as_tree().cloned()?, interchangeable: None, early: false };
        self.domain.trial(&case.with_root(before.as_tree().cloned()?)?, claim)
    }
}
