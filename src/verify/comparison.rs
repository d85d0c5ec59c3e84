//! Puts a claim to the test of the pack's own `meaning`s, and of the function that says when a fact holds.

use std::rc::Rc;

use indexmap::IndexMap;
use treewright_dsl::program::{Conclusion, FunctionId, FunctionKind, InferenceId, Program, Type};

use super::pool::{Pool, simpler_inputs};
use super::terms::Externs;
use super::{Check, Counterexample, Flaw, Rng, Trial, Visibility};
use crate::interpret::{Concluded, LawId, Value};
use crate::{Fault, LoadedPack};

/// How many sets of arguments a case is tried on, for each function.
const INPUTS_PER_CASE: usize = 12;

/// What a target says about some trees.
pub(super) enum Claimed {
    /// This tree keeps the meanings of the first, in which the rule has replaced that node.
    Rewrite(Value, Value),
    /// These follow from the trees.
    Law(LawId, Vec<Concluded>),
    /// These hold wherever the first tree has a meaning.
    Facts(InferenceId, Vec<Value>),
}

/// A meaning or a truth function, with its arguments after the node.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub function: FunctionId,
    pub arguments: Vec<Value>,
}

pub(super) struct Comparison<'a> {
    pub pack: &'a LoadedPack,
    pub externs: &'a Externs,
    pub trees: Vec<Value>,
    pub claim: Claimed,
}

/// The meanings of a tree that take the same arguments as a function does after its node.
pub(crate) fn meanings_beside(program: &Program, tree: &Type, function: FunctionId) -> Vec<FunctionId> {
    let types = |id: FunctionId| program[id].params().iter().skip(1).map(|param| &param.ty);
    program.meanings(tree).filter(|meaning| types(*meaning).eq(types(function))).collect()
}

/// What a meaning says of a node, in a form that is equal for equal meanings. `None` if it says nothing.
pub(super) fn meant(
    pack: &LoadedPack,
    meaning: FunctionId,
    node: &Value,
    arguments: &[Value],
) -> Option<Value> {
    let value = called(pack, meaning, node, arguments).ok().filter(|value| *value != Value::Option(None))?;
    let is_unordered = pack.program()[meaning].kind == FunctionKind::Meaning { unordered: true };
    Some(if is_unordered { as_bags(&value) } else { value })
}

fn called(
    pack: &LoadedPack,
    function: FunctionId,
    node: &Value,
    arguments: &[Value],
) -> Result<Value, Fault> {
    pack.call(function, [std::slice::from_ref(node), arguments].concat())
}

/// Each outermost list as the count of each of its elements.
fn as_bags(value: &Value) -> Value {
    let each = |parts: &[Value]| crate::grow(|| parts.iter().map(as_bags).collect());
    match value {
        Value::List(items) => {
            let mut counts = IndexMap::<Value, i64>::new();
            items.iter().for_each(|item| *counts.entry(item.clone()).or_default() += 1);
            Value::Map(counts.into_iter().map(|(item, count)| (item, Value::Int(count))).collect())
        }
        Value::Option(Some(inner)) => Value::Option(Some(Rc::new(as_bags(inner)))),
        Value::Tuple(parts) => Value::Tuple(each(parts)),
        Value::Variant(variant, fields) => Value::Variant(*variant, each(fields)),
        other => other.clone(),
    }
}

impl Comparison<'_> {
    fn type_of(&self, node: &Value) -> Type {
        self.pack.tree_of_node(node).map_or(Type::Unknown, Type::Named)
    }

    /// The meanings that the claim is about, or the truth function.
    pub fn functions(&self) -> Vec<FunctionId> {
        let program = self.pack.program();
        match &self.claim {
            Claimed::Rewrite(after, _) => program.meanings(&self.type_of(after)).collect(),
            Claimed::Law(LawId { inference, .. }, _) | Claimed::Facts(inference, _) => {
                program[*inference].holds.into_iter().collect()
            }
        }
    }

    /// The trees that the claim arrives at.
    fn results(&self) -> Vec<Value> {
        let nodes = |concluded: &Concluded| match concluded {
            Concluded::Fact(fact) => vec![fact.clone()],
            Concluded::Equivalence(left, right) => vec![left.clone(), right.clone()],
            Concluded::Subsumes => self.trees[1..].to_vec(),
        };
        match &self.claim {
            Claimed::Rewrite(after, _) => vec![after.clone()],
            Claimed::Law(_, concluded) => concluded.iter().flat_map(nodes).collect(),
            Claimed::Facts(_, facts) => facts.clone(),
        }
    }

    fn holds(&self, fact: &Value, input: &Input) -> bool {
        called(self.pack, input.function, fact, &input.arguments) == Ok(Value::Bool(true))
    }

    /// What each meaning says of a node that can be asked with the arguments of a truth function.
    fn values(&self, node: &Value, input: &Input) -> Vec<Option<Value>> {
        let meanings = meanings_beside(self.pack.program(), &self.type_of(node), input.function);
        meanings.into_iter().map(|meaning| meant(self.pack, meaning, node, &input.arguments)).collect()
    }

    fn has_value(&self, node: &Value, input: &Input) -> bool {
        !self.values(node, input).contains(&None)
    }

    /// `None` if nothing can tell.
    fn are_identical(&self, left: &Value, right: &Value, input: &Input) -> Option<bool> {
        let values = self.values(left, input);
        (!values.is_empty()).then(|| values == self.values(right, input))
    }

    fn law_holds(&self, law: LawId, concluded: &[Concluded], input: &Input) -> Option<bool> {
        let is_given = match (&self.pack.law(law).conclusion, &self.trees[..]) {
            (Conclusion::Subsumes, [strong, weak]) => {
                self.holds(strong, input) && self.has_value(weak, input)
            }
            (Conclusion::Spelling(_), [left, right]) => {
                self.has_value(left, input) && self.are_identical(left, right, input)?
            }
            (_, premises) => premises.iter().all(|fact| self.holds(fact, input)),
        };
        let each = concluded.iter().map(|one| match one {
            Concluded::Fact(fact) => Some(self.holds(fact, input)),
            Concluded::Equivalence(left, right) => self.are_identical(left, right, input),
            Concluded::Subsumes => Some(self.holds(self.trees.last()?, input)),
        });
        Some(!is_given || !each.collect::<Option<Vec<bool>>>()?.contains(&false))
    }
}

impl Trial for Comparison<'_> {
    type Data = Input;

    fn data(&self, rng: &mut Rng) -> Vec<Input> {
        let mut pool = Pool::new(self.pack, self.externs);
        self.trees.iter().chain(&self.results()).for_each(|tree| pool.add(&self.type_of(tree), tree));
        let mut inputs = Vec::new();
        for function in self.functions() {
            let params = &self.pack.program()[function].params()[1..];
            for _ in 0..if params.is_empty() { 1 } else { INPUTS_PER_CASE } {
                let arguments = pool.draw_each(params.iter().map(|param| &param.ty), rng);
                inputs.extend(arguments.map(|arguments| Input { function, arguments }));
            }
        }
        inputs
    }

    fn simpler_data(&self, input: &Input) -> Vec<Input> {
        let params = self.pack.program()[input.function].params()[1..].iter().enumerate();
        let steps = params.flat_map(|(at, param)| {
            simpler_inputs(self.pack, &param.ty, &input.arguments[at]).into_iter().map(move |simpler| {
                let mut input = input.clone();
                input.arguments[at] = simpler;
                input
            })
        });
        steps.collect()
    }

    fn check(&self, input: &Input) -> Check {
        let fails = |reason: String| Check::Fails(Flaw { reason, visibility: Visibility::Plain });
        let name = &self.pack.program()[input.function].header.name;
        let truth = match &self.claim {
            _ if !self.functions().contains(&input.function) => None,
            Claimed::Rewrite(after, replaced) => {
                let value = |node| meant(self.pack, input.function, node, &input.arguments);
                // A parent may have a value that owes nothing to the node.
                let is_idle = || {
                    *replaced != self.trees[0]
                        && self.type_of(replaced) == self.type_of(after)
                        && value(replaced).is_none()
                };
                return match value(&self.trees[0]).map(|expected| (expected, value(after))) {
                    None => Check::Inconclusive,
                    Some((_, None)) => fails(format!("`{name}` loses its value")),
                    Some((expected, Some(actual))) if expected == actual => {
                        if is_idle() {
                            Check::Inconclusive
                        } else {
                            Check::Holds
                        }
                    }
                    Some(_) => fails(format!("`{name}` differs")),
                };
            }
            Claimed::Law(law, concluded) => self.law_holds(*law, concluded, input),
            Claimed::Facts(_, facts) => self
                .has_value(&self.trees[0], input)
                .then(|| facts.iter().all(|fact| self.holds(fact, input))),
        };
        match truth {
            None => Check::Inconclusive,
            Some(true) => Check::Holds,
            Some(false) => fails("a fact is not true".to_owned()),
        }
    }

    fn explain(&self, input: &Input, flaw: &Flaw) -> Counterexample {
        let (pack, function) = (self.pack, &self.pack.program()[input.function]);
        let lines = |trees: &[Value], line: &dyn Fn(&Value) -> String| {
            trees.iter().map(line).collect::<Vec<_>>().join("\n")
        };
        let sides = [self.trees.clone(), self.results()];
        let [term, rewritten] =
            sides.each_ref().map(|trees| lines(trees, &|tree| pack.show(&self.type_of(tree), tree)));
        let results = sides.each_ref().map(|trees| {
            lines(trees, &|tree| match called(pack, input.function, tree, &input.arguments) {
                _ if self.type_of(tree) != function.params()[0].ty => String::new(),
                Ok(value) => pack.show(&function.result, &value),
                Err(fault) => format!("error: {fault}"),
            })
        });
        let bindings = function.params()[1..].iter().zip(&input.arguments);
        let bindings: String = bindings
            .map(|(param, value)| format!("\nwhere {} = {}", param.name, pack.show(&param.ty, value)))
            .collect();
        let example = matches!(self.claim, Claimed::Rewrite(..)).then(|| term.clone());
        Counterexample { example, ..Counterexample::new(flaw, [term + &bindings, rewritten], results) }
    }
}
