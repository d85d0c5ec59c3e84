//! The domain of any tree, given the function that evaluates it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use rustc_hash::FxBuildHasher;
use treewright_dsl::program::Type;

use super::terms::{Externs, Terms, host_samples, hostile_float, hostile_int, simpler_values};
use super::{
    Case, Check, Claim, Counterexample, Domain, Example, Flaw, Goal, Purpose, Rng, Sketch, Statement, Trial,
    Visibility, nodes, replace_nth,
};
use crate::interpret::{Fields, Value};
use crate::pack::host::Samples;
use crate::{Float, LoadedPack, Tree};

/// How many assignments of its variables a case is tried on.
const INPUTS_PER_CASE: usize = 12;

/// The values of a tree's variables. An evaluation function asks for those that it meets.
#[derive(Clone, Debug)]
pub struct Inputs {
    seed: u64,
    values: RefCell<BTreeMap<String, i64>>,
    /// The names of those that are the bits of a float.
    floats: RefCell<BTreeSet<String>>,
}

impl Inputs {
    /// The value of a variable: mostly a small number, and now and then a bound of an integer type.
    pub fn int(&self, name: impl Display) -> i64 {
        self.value(name, hostile_int)
    }

    /// The value of a variable that is a `Float`: often a zero, an infinity or NaN.
    pub fn float(&self, name: impl Display) -> f64 {
        let name = name.to_string();
        self.floats.borrow_mut().insert(name.clone());
        f64::from_bits(self.value(name, |rng| hostile_float(rng).to_bits().cast_signed()).cast_unsigned())
    }

    /// The value of a variable that is true or false.
    pub fn bool(&self, name: impl Display) -> bool {
        self.value(name, |rng| rng.i64(0..2)) != 0
    }

    fn value(&self, name: impl Display, draw: impl FnOnce(&mut Rng) -> i64) -> i64 {
        let mut values = self.values.borrow_mut();
        let entry = values.entry(name.to_string());
        *entry.or_insert_with_key(|name| draw(&mut Rng::with_seed(FxBuildHasher.hash_one((self.seed, name)))))
    }
}

/// The [`Domain`] of a tree that a function evaluates.
///
/// A rule is correct if, on every input on which the original has a value, the result has the same one. So the
/// function should return an error for a tree that is ill-typed: the search builds any that the declaration allows.
///
/// ```
/// use treewright::verify::{Evaluation, Inputs, Verdict, Verifier};
/// use treewright::{Loader, Term};
///
/// fn evaluate(term: &Term, inputs: &Inputs) -> Result<i64, &'static str> {
///     let operands: Vec<&Term> = treewright::Tree::children(term);
///     match operands[..] {
///         [left, right] => evaluate(left, inputs)?.checked_sub(evaluate(right, inputs)?).ok_or("overflow"),
///         _ => Ok(inputs.int(term)),
///     }
/// }
///
/// let pack = Loader::new().load_text(
///     "algebra.rules",
///     "tree Expr { Var(name: Str), Sub(left: Expr, right: Expr) }
///      rule cancel { Sub(a, Sub(a, b)) => b }
///      rule regroup { Sub(Sub(a, b), c) => Sub(a, Sub(b, c)) }",
/// )?;
/// let findings = Verifier::new(&pack, &Evaluation::new(&pack, evaluate)).with_cases(200).run();
/// assert_eq!(findings[0].verdict, Verdict::Tested);
/// assert!(matches!(findings[1].verdict, Verdict::Refuted(_)));
/// # Ok::<(), treewright::LoadError>(())
/// ```
#[must_use]
pub struct Evaluation<T, V, F> {
    pack: LoadedPack,
    evaluate: F,
    externs: Externs,
    is_true: Option<fn(&V) -> bool>,
    tree: PhantomData<fn(&T)>,
}

impl<T, V, E, F> Evaluation<T, V, F>
where
    T: Tree + Fields,
    F: Fn(&T, &Inputs) -> Result<V, E>,
{
    /// The domain of the pack's tree `T`, which is a compiled tree or [`Term`](crate::Term).
    pub fn new(pack: &LoadedPack, evaluate: F) -> Self {
        Self { pack: pack.clone(), evaluate, externs: host_samples(pack), is_true: None, tree: PhantomData }
    }

    /// Gives the values to use for the `extern type` of this name, in place of the host's. Without any, no node that holds one is built.
    pub fn with_samples<X>(mut self, extern_type: &str, values: impl IntoIterator<Item = X>) -> Self
    where
        X: Clone + Eq + Hash + Debug + Send + Sync + 'static,
    {
        self.externs.insert(extern_type.to_owned(), Samples::of(values));
        self
    }

    /// Says which values make a fact true. Without it, inference laws are unexercised.
    pub fn with_truth(self, is_true: fn(&V) -> bool) -> Self {
        Self { is_true: Some(is_true), ..self }
    }

    fn tree_type(&self, name: &str) -> Option<Type> {
        let program = self.pack.program();
        let named = treewright_dsl::program::TypeId::all(program)
            .filter(|(_, definition)| definition.header.name == name);
        self.pack.tree_of::<T>().or(named.last().map(|(id, _)| id)).map(Type::Named)
    }

    fn build(&self, terms: &mut Terms<'_>, ty: &Type, sketch: &Sketch) -> Option<T> {
        terms.value(ty, sketch).and_then(|value| value.as_tree().cloned())
    }
}

/// Trees of one declared type: one to rewrite, or the premises of a law.
#[derive(Clone, Debug)]
pub struct Trees<T> {
    ty: Type,
    trees: Vec<T>,
}

impl<T: Tree> Trees<T> {
    /// The same trees with every copy of a node replaced, so that repeated names still match.
    fn replacing(&self, old: &T, new: &T) -> Self {
        let replace = |tree: &T| tree.transform_up(|node: &T| (node == old).then(|| new.clone()));
        Self { ty: self.ty.clone(), trees: self.trees.iter().map(replace).collect() }
    }
}

impl<T: Tree + Fields> Case for Trees<T> {
    type Root = T;
    type Fact = T;

    fn root(&self) -> &T {
        &self.trees[0]
    }

    fn with_root(&self, root: T) -> Option<Self> {
        Some(Self { ty: self.ty.clone(), trees: vec![root] })
    }

    fn premises(&self) -> Vec<T> {
        self.trees.clone()
    }
}

impl<T, V, E, F> Domain for Evaluation<T, V, F>
where
    T: Tree + Fields,
    V: PartialEq + Debug,
    E: Display,
    F: Fn(&T, &Inputs) -> Result<V, E> + Sync,
{
    type Case = Trees<T>;
    type Trial<'d>
        = Comparison<'d, T, V, F>
    where
        Self: 'd;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<Trees<T>> {
        let ty = self.tree_type(goal.tree)?;
        let mut terms = Terms::new(&self.pack, &self.externs, goal.clues, rng);
        let parents = if goal.purpose == Purpose::RewriteInContext { 3 } else { 0 };
        let trees = goal.sketches.iter().map(|sketch| {
            let whole = terms.within(&ty, goal.tree, sketch, parents)?;
            self.build(&mut terms, &ty, &whole)
        });
        Some(Trees { trees: trees.collect::<Option<_>>()?, ty })
    }

    fn example(&self, example: &Example<'_>) -> Option<Trees<T>> {
        let trees: Vec<T> = example.trees();
        let ty = Type::Named(self.pack.tree_of_node(&Value::tree(trees.first()?.clone()))?);
        Some(Trees { ty, trees })
    }

    fn vary(&self, case: &Trees<T>, goal: &Goal<'_>, rng: &mut Rng) -> Option<Trees<T>> {
        const LARGE: usize = 40;
        let at = rng.choice(0..case.trees.len())?;
        let parts: Vec<&T> = nodes(&case.trees[at]);
        let (index, every_copy) = (rng.usize(..parts.len()), rng.bool());
        let new =
            self.build(&mut Terms::new(&self.pack, &self.externs, goal.clues, rng), &case.ty, &Sketch::Any)?;
        let mut varied = case.clone();
        if every_copy {
            varied = case.replacing(parts[index], &new);
        } else {
            varied.trees[at] = replace_nth(&case.trees[at], index, &new);
        }
        (varied.trees[at].size() <= LARGE.max(parts.len())).then_some(varied)
    }

    fn simpler(&self, case: &Trees<T>) -> impl Iterator<Item = Trees<T>> {
        case.trees.iter().flat_map(nodes::<T>).flat_map(move |node| {
            let edits = simpler_values(&self.pack, &case.ty, &Value::tree(node.clone()));
            let edited: Vec<T> = edits.iter().filter_map(Value::as_tree).cloned().collect();
            nodes::<T>(node)
                .into_iter()
                .skip(1)
                .cloned()
                .chain(edited)
                .map(move |new| case.replacing(node, &new))
        })
    }

    fn trial<'d>(&'d self, case: &Trees<T>, claim: Claim<Trees<T>>) -> Option<Self::Trial<'d>> {
        (matches!(claim, Claim::Rewrite { .. }) || self.is_true.is_some()).then(|| Comparison {
            domain: self,
            case: case.clone(),
            claim,
        })
    }
}

/// A claim about some trees, with the means to evaluate them.
pub struct Comparison<'d, T: Tree + Fields, V, F> {
    domain: &'d Evaluation<T, V, F>,
    case: Trees<T>,
    claim: Claim<Trees<T>>,
}

impl<T, V, E, F> Trial for Comparison<'_, T, V, F>
where
    T: Tree + Fields,
    V: PartialEq + Debug,
    E: Display,
    F: Fn(&T, &Inputs) -> Result<V, E>,
{
    type Data = Inputs;

    fn data(&self, rng: &mut Rng) -> Vec<Inputs> {
        (0..INPUTS_PER_CASE)
            .map(|_| Inputs { seed: rng.u64(..), values: RefCell::default(), floats: RefCell::default() })
            .collect()
    }

    fn simpler_data(&self, inputs: &Inputs) -> Vec<Inputs> {
        let mut steps = Vec::new();
        for (name, value) in
            inputs.values.borrow().iter().filter(|(name, _)| !inputs.floats.borrow().contains(*name))
        {
            for smaller in super::terms::simpler_ints(*value) {
                let copy = inputs.clone();
                copy.values.borrow_mut().insert(name.clone(), smaller);
                steps.push(copy);
            }
        }
        steps
    }

    fn check(&self, inputs: &Inputs) -> Check {
        let Self { domain, case, claim } = self;
        let run = |tree: &T| (domain.evaluate)(tree, inputs).ok();
        let holds = |statement: &Statement<T>| match statement {
            Statement::Holds(fact) => {
                Some(run(fact).zip(domain.is_true).is_some_and(|(value, is_true)| is_true(&value)))
            }
            Statement::Redundant(fact) => Some(domain.is_true?(&run(fact)?)),
            Statement::Identical(left, right) => Some(run(left)? == run(right)?),
        };
        let fails =
            |reason: &str| Check::Fails(Flaw { reason: reason.to_owned(), visibility: Visibility::Plain });
        let (given, then) = match (claim, run(&case.trees[0])) {
            (Claim::Implication { given, then }, _) => (given.clone(), then.clone()),
            (_, None) => return Check::Inconclusive,
            (Claim::Facts(facts), Some(_)) => {
                (Vec::new(), facts.iter().cloned().map(Statement::Holds).collect())
            }
            (Claim::Rewrite { after, .. }, expected) => {
                return match run(after) {
                    None => fails("it raises a new error"),
                    actual if actual == expected => Check::Holds,
                    _ => fails("the values differ"),
                };
            }
        };
        match given.iter().map(holds).collect::<Option<Vec<bool>>>() {
            None => Check::Inconclusive,
            Some(truths) if !truths.contains(&false) && then.iter().any(|one| holds(one) == Some(false)) => {
                fails("a fact is not true")
            }
            Some(_) => Check::Holds,
        }
    }

    fn explain(&self, inputs: &Inputs, flaw: &Flaw) -> Counterexample {
        let Self { domain, case, claim } = self;
        let terms = |statements: &[Statement<T>]| -> Vec<T> {
            let each = statements.iter().map(|statement| match statement {
                Statement::Holds(fact) | Statement::Redundant(fact) => vec![fact.clone()],
                Statement::Identical(left, right) => vec![left.clone(), right.clone()],
            });
            each.flatten().collect()
        };
        let sides = match claim {
            Claim::Rewrite { after, .. } => [case.trees.clone(), vec![after.clone()]],
            Claim::Implication { given, then } => [terms(given), terms(then)],
            Claim::Facts(facts) => [case.trees.clone(), facts.clone()],
        };
        let lines =
            |trees: &[T], line: &dyn Fn(&T) -> String| trees.iter().map(line).collect::<Vec<_>>().join("\n");
        let [mut input, rewritten] = sides
            .each_ref()
            .map(|trees| lines(trees, &|tree| domain.pack.show(&case.ty, &Value::tree(tree.clone()))));
        let results = sides.each_ref().map(|trees| {
            lines(trees, &|tree| {
                (domain.evaluate)(tree, inputs)
                    .map_or_else(|error| format!("error: {error}"), |value| format!("{value:?}"))
            })
        });
        // The inputs also hold variables that shrinking has removed.
        for (name, value) in inputs.values.borrow().iter() {
            let without = inputs.clone();
            without.values.borrow_mut().remove(name);
            sides.iter().flatten().for_each(|tree| drop((domain.evaluate)(tree, &without)));
            if without.values.borrow().contains_key(name) {
                let float = Float(f64::from_bits(value.cast_unsigned()));
                let shown: &dyn Display = if inputs.floats.borrow().contains(name) { &float } else { value };
                input += &format!("\nwhere {name} = {shown}");
            }
        }
        Counterexample::new(flaw, [input, rewritten], results)
    }
}
