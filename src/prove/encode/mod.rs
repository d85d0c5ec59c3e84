//! Runs the core form on unknown values. It is the third back end, beside generated code and the interpreter.
//!
//! **Every term stands for a definite value of the real run, and every fact about one is true of that value,** on any
//! path, taken or not. So what the solver derives is true too. Whatever is not modelled becomes a new unknown of which
//! nothing is said, or an [`Obstacle`]. Both can lose a proof, and neither can fake one.
//!
//! Two values are the same here if they are `==`. What could tell such values apart is an unknown each time it is asked.

mod bags;
mod builtins;
mod calls;
mod claims;
mod collections;
mod equality;
mod explicit;
mod exprs;
mod knowledge;
mod lists;
mod names;
mod numbers;
mod patterns;
mod pieces;
mod promises;
#[cfg(test)]
mod tests;
mod values;
mod walks;

pub(super) use claims::{Demand, Firing, Obligation};
pub(super) use explicit::{Outline, Shapes};
use indexmap::IndexSet;
use knowledge::Entry;
pub(super) use knowledge::Reliance;
use names::Name;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use treewright_dsl::core::SiteId;
use treewright_dsl::program::{ContextId, FunctionId, Program, PromiseId, Type};
use values::Form;
pub(super) use values::Sym;

use super::nature::Nature;
use super::smt::{Numbers, Sort, Symbol, Term, Terms};

/// How many expressions and patterns one encoding may go through, and how many terms it may build.
const MOST_STEPS: usize = 400_000;
const MOST_TERMS: usize = 300_000;

/// What keeps a goal from being stated.
#[derive(Clone, Debug)]
pub(super) struct Obstacle(pub String);

pub(super) type Encoded<T> = Result<T, Obstacle>;

/// What an expression comes to. After a fault, the value is some value of its type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    pub value: Sym,
    pub fault: Term,
}

impl From<Sym> for Outcome {
    fn from(value: Sym) -> Self {
        Self { value, fault: Term::FALSE }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Options<'p> {
    pub program: &'p Program,
    pub nature: &'p Nature<'p>,
    /// The promises that may be assumed.
    pub usable: &'p FxHashSet<PromiseId>,
    pub numbers: Numbers,
    pub demand: Demand,
    /// A condition that is taken to be true.
    pub waived: Option<SiteId>,
    /// The most elements that an unknown list has.
    pub bound: Option<usize>,
    /// How often a recursive function is entered without an argument getting smaller.
    pub unrolling: usize,
    /// Whether all values are spelled out, so that a model is a real case. Promises are then not needed.
    pub is_explicit: bool,
    /// The promise that is being proved.
    pub proving: Option<PromiseId>,
}

#[derive(Clone)]
pub(super) struct Encoder<'p> {
    pub options: Options<'p>,
    pub terms: Terms,
    program: &'p Program,
    steps: usize,

    forms: IndexSet<Form, FxBuildHasher>,
    /// The type of each opaque sort.
    types: IndexSet<Type, FxBuildHasher>,
    symbols: FxHashMap<(Name, Vec<Sort>), Symbol>,
    /// The term for each value that has needed one.
    names: FxHashMap<(Sym, Sort), Term>,
    /// For a node that was built from the fields of a hidden one, that one.
    revealed: FxHashMap<Sym, Term>,
    choices: FxHashMap<(Term, Sym, Sym), Sym>,
    equalities: FxHashMap<(Sym, Sym, Sort), Term>,
    sizes: FxHashMap<Sym, usize>,

    /// What is known of some terms, for the goals that hold them.
    entries: IndexSet<Entry, FxBuildHasher>,
    /// The variant of each hidden node that the goal at hand fixes.
    variants: FxHashMap<Term, usize>,
    /// The pairs of nodes that it takes to be equal.
    twins: Vec<(Term, Term)>,
    /// The other variants that it tests for, and the nodes that it compares.
    tests: IndexSet<(Term, usize), FxBuildHasher>,
    links: IndexSet<(Term, Term), FxBuildHasher>,
    /// The nodes whose meanings a hidden one keeps, each under a condition.
    models: FxHashMap<Term, Vec<promises::Model>>,
    pub reliance: Reliance,

    /// The variables of the loops under way. A new unknown is a function of them.
    scope: Vec<Term>,
    /// How many of those there have been.
    unknowns: usize,
    /// The calls under way, each with the sizes of its arguments.
    stack: Vec<(FunctionId, Vec<usize>)>,
    results: FxHashMap<(FunctionId, Vec<Sym>, bool), Outcome>,
    /// The promises whose claims are being stated.
    stating: Vec<PromiseId>,
    /// Whether this is the body of the function whose promise is being proved.
    is_inducting: bool,
    /// Whether a meaning is `None` for the variants that it leaves out, rather than unknown.
    is_as_written: bool,
    pub contexts: FxHashMap<ContextId, Sym>,
    pub params: FxHashMap<FunctionId, Sym>,
    /// The constants of which the explicit values consist.
    pub wanted: Vec<Term>,
}

impl<'p> Encoder<'p> {
    pub fn new(options: Options<'p>) -> Self {
        Self {
            options,
            terms: Terms::new(options.numbers),
            program: options.program,
            steps: 0,
            forms: IndexSet::default(),
            types: IndexSet::default(),
            symbols: FxHashMap::default(),
            names: FxHashMap::default(),
            revealed: FxHashMap::default(),
            choices: FxHashMap::default(),
            equalities: FxHashMap::default(),
            sizes: FxHashMap::default(),
            entries: IndexSet::default(),
            variants: FxHashMap::default(),
            twins: Vec::new(),
            tests: IndexSet::default(),
            links: IndexSet::default(),
            models: FxHashMap::default(),
            reliance: Reliance::default(),
            scope: Vec::new(),
            unknowns: 0,
            stack: Vec::new(),
            results: FxHashMap::default(),
            stating: Vec::new(),
            is_inducting: false,
            is_as_written: options.is_explicit || options.proving.is_some(),
            contexts: FxHashMap::default(),
            params: FxHashMap::default(),
            wanted: Vec::new(),
        }
    }

    fn step(&mut self) -> Encoded<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.terms.count() > MOST_TERMS {
            return Err(Obstacle("the goal grows past the limit on its size".to_owned()));
        }
        Ok(())
    }

    /// Runs `work` within loops over these variables.
    fn under<T>(&mut self, variables: &[Term], work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        self.scope.extend(variables);
        let result = work(self);
        self.scope.truncate(outer);
        result
    }
}

/// What a value of another form than its type promises comes to.
#[cold]
fn mistyped() -> Obstacle {
    Obstacle("the encoder met a value of the wrong type, which is a bug in treewright".to_owned())
}
