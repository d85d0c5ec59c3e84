//! What the search needs to know about a language.

use super::{Counterexample, Goal, Rng};
use crate::Tree;
use crate::interpret::{Fields, Value};

/// A language whose rules can be verified: how to build its trees, and how to put a claim about one to the test.
///
/// Most trees need no more than [`Evaluation`](super::Evaluation).
pub trait Domain: Sync {
    /// What the search tries a rule on.
    type Case: Case;
    /// A claim about a case, ready to be checked.
    type Trial<'d>: Trial
    where
        Self: 'd;

    /// Whether an operator can have a value though an operand has none, as a `CASE` can. A rule of a search batch is then
    /// refuted if it is wrong backwards, and does not merely get a note.
    const SKIPS_OPERANDS: bool = false;

    /// A well-formed case that has the goal's shape, or `None` if this attempt came to nothing.
    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<Self::Case>;

    /// The case that one of the rule's examples gives.
    fn example(&self, _example: &Example<'_>) -> Option<Self::Case> {
        None
    }

    /// A well-formed case that differs a little from this one.
    fn vary(&self, _case: &Self::Case, _goal: &Goal<'_>, _rng: &mut Rng) -> Option<Self::Case> {
        None
    }

    /// Well-formed cases that are simpler than this one, the boldest steps first.
    fn simpler(&self, _case: &Self::Case) -> impl Iterator<Item = Self::Case> {
        std::iter::empty()
    }

    /// Prepares to check a claim. `None` if it says nothing that can be checked.
    fn trial(&self, case: &Self::Case, claim: Claim<Self::Case>) -> Option<Self::Trial<'_>>;
}

/// A tree, or the premises of a law.
pub trait Case: Clone {
    /// The tree that can be run. Rules apply to it and to the nodes of any other tree within it.
    type Root: Tree + Fields;
    /// The tree that inference laws are about.
    type Fact: Tree + Fields;

    /// The tree in which a rewrite rule looks for a match.
    fn root(&self) -> &Self::Root;

    /// The case for a tree that rules made of this one's. Without it, a search batch's rules are tested only as written.
    fn with_root(&self, _root: Self::Root) -> Option<Self> {
        None
    }

    /// The node of which a property's facts are claimed.
    fn subject(&self) -> &Self::Root {
        self.root()
    }

    /// The facts of a case that was built for a law.
    fn premises(&self) -> Vec<Self::Fact> {
        Vec::new()
    }
}

/// A claim about a case, which can be checked on any number of inputs.
pub trait Trial {
    /// One input.
    type Data;

    /// A few inputs on which the claim is most likely to fail.
    fn data(&self, rng: &mut Rng) -> Vec<Self::Data>;

    /// Inputs that are simpler than this one, the boldest steps first.
    fn simpler_data(&self, _data: &Self::Data) -> Vec<Self::Data> {
        Vec::new()
    }

    /// Checks the claim on one input. While a case shrinks, the input may be one made for a larger case.
    fn check(&self, data: &Self::Data) -> Check;

    /// The names of the operations that the claim adds or removes, and that cannot be run.
    fn blind_spots(&self) -> Vec<String> {
        Vec::new()
    }

    /// Writes down a check that failed.
    fn explain(&self, data: &Self::Data, flaw: &Flaw) -> Counterexample;
}

/// The input of an example.
#[derive(Debug)]
pub struct Example<'a> {
    pub(super) text: &'a str,
    pub(super) nodes: Vec<Value>,
}

impl Example<'_> {
    /// As it is written.
    pub fn text(&self) -> &str {
        self.text
    }

    /// Its tree, or its facts for a law of several premises. Empty unless they are of type `T`.
    pub fn trees<T: Tree>(&self) -> Vec<T> {
        self.nodes.iter().filter_map(Value::as_tree).cloned().collect()
    }
}

/// What a rule says about a case.
#[derive(Clone, Debug)]
pub enum Claim<C: Case> {
    /// The case's tree means the same as `after`.
    Rewrite {
        /// The whole tree, with the rule applied at one node.
        after: C::Root,
        /// That node and its replacement, if they are of the root's type and the rule reads no context:
        /// then one must stand for the other under any parent.
        interchangeable: Option<(C::Root, C::Root)>,
        /// Whether the rule is marked `early`.
        early: bool,
    },
    /// Whenever all of `given` hold, so do all of `then`.
    Implication {
        /// What is assumed.
        given: Vec<Statement<C::Fact>>,
        /// What follows.
        then: Vec<Statement<C::Fact>>,
    },
    /// These facts hold of the case's [subject](Case::subject).
    Facts(Vec<C::Fact>),
}

/// What an inference law assumes or concludes.
#[derive(Clone, Debug)]
pub enum Statement<F> {
    /// The fact is true.
    Holds(F),
    /// The fact is true unless evaluating it fails. That is enough for a fact that is only to be dropped.
    Redundant(F),
    /// The two cannot be told apart.
    Identical(F, F),
}

/// The result of checking a claim on one input.
#[derive(Clone, Debug)]
pub enum Check {
    /// It holds.
    Holds,
    /// The input proves nothing, as when the original raises an error on it.
    Inconclusive,
    /// It is false.
    Fails(Flaw),
}

/// How a claim is false.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// A sentence such as "the rows differ".
    pub reason: String,
    /// The search goes on until it has a flaw that is plain to see.
    pub visibility: Visibility,
}

/// How well a case shows its flaw to someone who runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// The case as it is written down does not run.
    Unrunnable,
    /// The original may give another result than the one that is printed.
    Unrepeatable,
    /// The original has one result, but the rewritten tree may give it too, by luck.
    Latent,
    /// Anyone will see it, but on a long input.
    Lengthy,
    /// Anyone will see it.
    Plain,
}
