//! Runs the examples that are written beside rules, laws, batches, pipelines and functions.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::runtime::executor::Restraint;
use treewright_dsl::nearest;
use treewright_dsl::program::{
    BatchEntry, BatchId, Conclusion, Example, Expected, FunctionId, Header, LoweringRuleId, PipelineId,
    Program, Repetition, RuleId, Shape, Type, TypeId,
};

use super::lowerings::record;
use super::settings::{read_settings, split_settings};
use super::trial::{Effect, Obstacle, Trial, rule_without_rust};
use crate::interpret::eval::{Env, Laws};
use crate::interpret::machine::named;
use crate::interpret::print::Printer;
use crate::interpret::{Concluded, LawId, Value};
use crate::pack::schedule::first_batches;
use crate::pack::text::Input;
use crate::runtime::param::with_params;
use crate::runtime::{facts, memo};
use crate::{Batch, Executor, LoadedPack, Run, Stop};

/// The line of an input that names what runs before the rule.
const AFTER: &str = "-- after:";

/// What has examples.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Rule(RuleId),
    LoweringRule(LoweringRuleId),
    Law(LawId),
    Batch(BatchId),
    Pipeline(PipelineId),
    Function(FunctionId),
}

impl Subject {
    /// Those of a pack and of all that it imports.
    pub(crate) fn all(pack: &LoadedPack) -> impl Iterator<Item = Self> {
        let program = pack.program();
        (RuleId::all(program).map(|(id, _)| Self::Rule(id)))
            .chain(LoweringRuleId::all(program).map(|(id, _)| Self::LoweringRule(id)))
            .chain(pack.laws().map(Self::Law))
            .chain(BatchId::all(program).map(|(id, _)| Self::Batch(id)))
            .chain(PipelineId::all(program).map(|(id, _)| Self::Pipeline(id)))
            .chain(FunctionId::all(program).map(|(id, _)| Self::Function(id)))
    }

    /// Those of the files that a command acts on, in the order in which they are written.
    pub(crate) fn named(pack: &LoadedPack) -> Vec<Self> {
        let mut subjects: Vec<Self> =
            Self::all(pack).filter(|subject| pack.is_named(subject.header(pack))).collect();
        subjects.sort_by_key(|subject| subject.header(pack).span);
        subjects
    }

    pub(crate) fn header(self, pack: &LoadedPack) -> &Header {
        self.declaration(pack).0
    }

    pub(crate) fn declaration(self, pack: &LoadedPack) -> (&Header, &[Example]) {
        let program = pack.program();
        match self {
            Self::Rule(id) => (&program[id].header, &program[id].examples),
            Self::LoweringRule(id) => (&program[id].header, &program[id].examples),
            Self::Law(id) => (&pack.law(id).header, &pack.law(id).examples),
            Self::Batch(id) => (&program[id].header, &program[id].examples),
            Self::Pipeline(id) => (&program[id].header, &program[id].examples),
            Self::Function(id) => (&program[id].header, &program[id].examples),
        }
    }

    /// Runs each of its examples.
    pub(crate) fn trials(self, pack: &LoadedPack) -> impl Iterator<Item = Trial<'_>> {
        let (header, examples) = self.declaration(pack);
        examples.iter().map(move |example| {
            let cuts = facts::cuts();
            let (settings, input) = split_settings(&example.input);
            let bare = Example { input: input.to_owned(), ..example.clone() };
            let result = read_settings(pack, &settings).and_then(|params| {
                with_params(&params, || match self {
                    Self::Law(id) => try_law(pack, id, &bare),
                    Self::Function(id) => try_function(pack, id, &bare),
                    Self::LoweringRule(id) => try_lowering_rule(pack, id, &bare),
                    Self::Rule(_) | Self::Batch(_) | Self::Pipeline(_) => self.try_rewrite(pack, &bare),
                })
            });
            Trial { header, example, result, cut_short: facts::cuts() != cuts }
        })
    }

    /// What runs it alone, if it rewrites trees.
    pub(crate) fn executor(self, pack: &LoadedPack) -> Option<Executor> {
        match self {
            Self::Rule(id) => Some(alone(pack, id).into()),
            Self::Batch(id) => Some(pack.batch_at(id).into()),
            Self::Pipeline(id) => Some(pack.stages(&pack.program()[id].stages)),
            Self::Law(_) | Self::Function(_) | Self::LoweringRule(_) => None,
        }
    }

    /// The trees that its rules rewrite.
    pub(crate) fn trees(self, pack: &LoadedPack) -> Vec<TypeId> {
        let program = pack.program();
        let rules = match self {
            Self::Rule(id) => vec![id],
            Self::Batch(id) => program.rules_of(id),
            Self::Pipeline(id) => {
                let runs = |batch: &BatchId| pack.runs(&program[id].stages, &|listed| listed == *batch);
                BatchId::all(program)
                    .map(|(id, _)| id)
                    .filter(runs)
                    .flat_map(|id| program.rules_of(id))
                    .collect()
            }
            Self::Law(_) | Self::Function(_) | Self::LoweringRule(_) => Vec::new(),
        };
        let trees: indexmap::IndexSet<TypeId> =
            rules.iter().map(|rule| named(&program[*rule].tree)).collect();
        trees.into_iter().collect()
    }

    fn try_rewrite(self, pack: &LoadedPack, example: &Example) -> Result<Effect, Obstacle> {
        let input = prepared(pack, &self.trees(pack), &example.input)?;
        let executor = self.executor(pack).unwrap_or_default();
        let run = rewrite(&executor, &input.node)?;
        pack.check_rewrite(&input.node, &run.tree).map_err(Obstacle::Failed)?;
        let only_lints = || executor.batches().flat_map(Batch::rules).all(crate::Rule::is_lint);
        if !run.reports.is_empty() && only_lints() {
            let messages: Vec<&str> = run.reports.iter().map(|report| &*report.message).collect();
            return Ok(Effect::fired(example, messages.join("\n"), |_| false));
        }
        // The rules of a search fire whether or not that leads to a cheaper term.
        if if run.searches.is_empty() { run.firings().next().is_some() } else { run.tree != input.node } {
            return tree_result(pack, example, &input, &run.tree);
        }
        Ok(Effect::Unchanged(match (self, &example.expected) {
            (Self::Rule(id), Expected::Text(_)) => {
                pack.near_misses(id, &executor, &input.node, pack.abridge(&input.node))
            }
            _ => String::new(),
        }))
    }
}

/// An example's input, after what its first line asks to run.
pub(crate) fn prepared(pack: &LoadedPack, trees: &[TypeId], text: &str) -> Result<Input, Obstacle> {
    let (names, text) = split_after(text);
    let input = pack.input(trees, text)?;
    let Some(names) = names else { return Ok(input) };
    let then = |all: Executor, name: &str| by_name(pack, name.trim()).map(|one| all.then(one));
    let executor = names.split(',').try_fold(Executor::new(), then)?;
    Ok(Input { node: rewrite(&executor, &input.node)?.tree, ..input })
}

/// What an input's first line asks to run, and the rest.
pub(super) fn split_after(text: &str) -> (Option<&str>, &str) {
    let Some(rest) = text.trim_start().strip_prefix(AFTER) else { return (None, text) };
    let (names, input) = rest.split_once('\n').unwrap_or((rest, ""));
    (Some(names), input)
}

/// A rule, a batch or a pipeline of any pack in the program. A pack's own go before those that it imports.
fn by_name(pack: &LoadedPack, name: &str) -> Result<Executor, Obstacle> {
    let all = || {
        Subject::all(pack).filter(|subject| {
            !matches!(subject, Subject::Law(_) | Subject::Function(_) | Subject::LoweringRule(_))
        })
    };
    let namesakes = all().filter(|subject| subject.header(pack).name == name);
    namesakes
        .max_by_key(|subject| subject.header(pack).pack)
        .and_then(|subject| subject.executor(pack))
        .ok_or_else(|| {
            let near = nearest(name, all().map(|subject| &*subject.header(pack).name));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Obstacle::Failed(format!("`{AFTER}` names `{name}`, which is no rule, batch or pipeline{hint}"))
        })
}

/// A batch of one rule, which runs the way that the first batch with that rule does.
fn alone(pack: &LoadedPack, id: RuleId) -> Batch {
    let (rule, program) = (pack.rule_at(id), pack.program());
    let lists = |entry: &BatchEntry| matches!(entry, BatchEntry::Rule(listed) if *listed == id);
    match BatchId::all(program).find(|(_, batch)| batch.entries.iter().any(lists)) {
        // A rule of a search may undo itself, or wrap what it matches.
        Some((_, batch)) if batch.repetition == Repetition::Search && !rule.is_lint() => {
            Batch::once(&batch.header.name, [crate::Rule { restraint: Some(Restraint::Once), ..rule }])
        }
        Some((batch, _)) => pack.batch_like(batch, vec![rule]),
        None if let Some(first) = first_batches(vec![rule.clone()]).0.pop() => first,
        None if rule.contexts.is_empty() => Batch::fixpoint(&program[id].header.name, [rule]),
        None => Batch::once(&program[id].header.name, [rule]),
    }
}

fn rewrite(executor: &Executor, node: &Value) -> Result<Run<Value>, Obstacle> {
    let run = node.node()?.rewrite(executor);
    if let Some((_, fault)) = rule_without_rust(&run) {
        return Err(fault.clone().into());
    }
    match &run.stop {
        Stop::Done | Stop::Rounds { .. } => Ok(run),
        stop => Err(Obstacle::Failed(stop.to_string())),
    }
}

/// A result of the input's own tree.
fn tree_result(
    pack: &LoadedPack,
    example: &Example,
    input: &Input,
    result: &Value,
) -> Result<Effect, Obstacle> {
    let text = (input.print)(result).map_err(Obstacle::Failed)?;
    Ok(Effect::fired(example, text.clone(), |expected| match pack.input(&[input.tree], expected) {
        Ok(expected) if expected.notation.is_none() || input.notation.is_none() => {
            is_expected(pack, &Type::Named(input.tree), &expected.node, result)
        }
        // The mirrors of two Rust values may be equal though those are not.
        Ok(expected) => (expected.print)(&expected.node) == Ok(text),
        Err(_) => false,
    }))
}

/// Equality leaves out what nodes carry. An example that states some of that is held to all of it.
fn is_expected(pack: &LoadedPack, ty: &Type, expected: &Value, result: &Value) -> bool {
    let (program, states_carried) = (pack.program(), Cell::new(false));
    let note = |ty: &Type, value: &Value| {
        let mut carried = program.carried(ty).iter().zip(value.fields().into_iter().rev());
        states_carried.set(states_carried.get() || carried.any(|(_, value)| value != Value::Option(None)));
        None
    };
    expected == result && {
        let written = Printer { program, special: &note }.show(ty, expected);
        !states_carried.get() || written == pack.show(ty, result)
    }
}

fn is_tree(program: &Program, ty: &Type) -> bool {
    program.shape(ty) == Some(Shape::Tree)
}

fn try_function(pack: &LoadedPack, id: FunctionId, example: &Example) -> Result<Effect, Obstacle> {
    let (arguments, input) = read_arguments(pack, id, example)?;
    let result = memo::with_table(|| pack.call_drawing_ids(id, arguments))?;
    call_result(pack, id, example, input, &result)
}

/// The whole lowering runs, and this rule must be the one that takes the node.
fn try_lowering_rule(pack: &LoadedPack, id: LoweringRuleId, example: &Example) -> Result<Effect, Obstacle> {
    let (program, lowering) = (pack.program(), pack.program()[id].lowering);
    let (arguments, input) = read_arguments(pack, lowering, example)?;
    let attempt = memo::with_table(|| pack.attempt_lowering(id, &arguments));
    if !attempt.result? {
        let abridge = pack.abridge(&arguments[0]);
        let miss = pack.describe_miss(&program[lowering].locals, &attempt.reach, "this node", &abridge);
        return Ok(Effect::Unchanged(miss.unwrap_or_default()));
    }
    let (result, calls) = record(|| memo::with_table(|| pack.call_drawing_ids(lowering, arguments)));
    match calls.first().and_then(|call| pack.taker(call)) {
        Some(other) if other != id => Ok(Effect::Unchanged(format!(
            "`{}` comes earlier, and takes the node",
            program[other].header.name
        ))),
        _ => call_result(pack, lowering, example, input, &result?),
    }
}

/// They are terms, but a lone tree may be in its own notation.
fn read_arguments(
    pack: &LoadedPack,
    id: FunctionId,
    example: &Example,
) -> Result<(Vec<Value>, Option<Input>), Obstacle> {
    let (program, function) = (pack.program(), &pack.program()[id]);
    let types: Vec<&Type> = function.params().iter().map(|param| &param.ty).collect();
    let input = match types[..] {
        [ty] if is_tree(program, ty) => Some(prepared(pack, &[named(ty)], &example.input)?),
        _ => None,
    };
    let arguments = match &input {
        Some(input) if Type::Named(input.tree) == *types[0] => vec![input.node.clone()],
        Some(input) => {
            let [wanted, found] = [types[0], &Type::Named(input.tree)].map(|ty| program.type_name(ty));
            return Err(Obstacle::Failed(format!(
                "the function takes a `{wanted}`, and this is a `{found}`"
            )));
        }
        None => pack.read(&example.input, |reader| reader.values(&types))?,
    };
    Ok((arguments, input))
}

fn call_result(
    pack: &LoadedPack,
    id: FunctionId,
    example: &Example,
    input: Option<Input>,
    result: &Value,
) -> Result<Effect, Obstacle> {
    let (program, function) = (pack.program(), &pack.program()[id]);
    if let Some(input) = input.as_ref().filter(|input| Type::Named(input.tree) == function.result) {
        return tree_result(pack, example, input, result);
    }
    let abridge = input.filter(|input| input.notation.is_some()).map(|input| pack.abridge(&input.node));
    let text = Printer { program, special: &|ty, value| abridge.as_ref()?(ty, value) }
        .show(&function.result, result);
    Ok(Effect::fired(example, text, |expected| {
        pack.read(expected, |reader| reader.values(&[&function.result]))
            .is_ok_and(|expected| is_expected(pack, &function.result, &expected[0], result))
    }))
}

/// The facts in the text of a law's example, and the input that holds them all, unless they are terms.
pub(crate) fn read_facts(
    pack: &LoadedPack,
    tree: TypeId,
    text: &str,
) -> Result<(Vec<Value>, Option<Input>), Obstacle> {
    let terms = || pack.read(text, |reader| reader.several(tree)).map(|facts| (facts, None));
    let Some(notation) = pack.notation(tree) else { return Ok(terms()?) };
    match Input::read(tree, notation, text) {
        Ok(input) => Ok((notation.facts(&input.node), Some(input))),
        Err(reason) => terms().map_err(|_| Obstacle::Unreadable(reason)),
    }
}

fn try_law(pack: &LoadedPack, id: LawId, example: &Example) -> Result<Effect, Obstacle> {
    let (law, fact) = (pack.law(id), &pack.program()[id.inference].fact);
    let (mut facts, input) = read_facts(pack, named(fact), &example.input)?;
    // A law of one premise may be about the conjunction itself.
    let whole = input.as_ref().map(|input| input.node.clone());
    facts.splice(..0, whole.filter(|whole| law.premises.len() == 1 && !facts.contains(whole)));
    if matches!(law.conclusion, Conclusion::Subsumes) && facts.len() != 2 {
        return Err(Obstacle::Failed(format!(
            "an example of `subsumes` has two facts, and this has {}",
            facts.len()
        )));
    }
    let attempt = Laws::new(Env::new(&pack.machine), id.inference).apply_to_any(law, &facts);
    let mut results = Vec::new();
    for concluded in attempt.result? {
        let result = match concluded {
            // Every fact may subsume itself, which shows nothing.
            (Concluded::Subsumes, premises) if premises[0] == premises[1] && facts[0] != facts[1] => continue,
            (Concluded::Subsumes, premises) => Concluded::Fact(premises[0].clone()),
            (other, _) => other,
        };
        if !results.contains(&result) {
            results.push(result);
        }
    }
    if results.is_empty() {
        let abridge = facts.first().map(|fact| pack.abridge(fact));
        let miss = abridge
            .and_then(|abridge| pack.describe_miss(&law.locals, &attempt.reach, "these facts", &abridge));
        return Ok(Effect::Unchanged(miss.unwrap_or_default()));
    }
    let texts = |results: &[Concluded], input: Option<&Input>| -> Result<Vec<String>, String> {
        let print =
            |value: &Value| input.map_or_else(|| Ok(pack.show(fact, value)), |input| (input.print)(value));
        let each = results.iter().map(|result| match result {
            Concluded::Fact(fact) => print(fact),
            Concluded::Equivalence(left, right) => Ok(format!("{} ~ {}", print(left)?, print(right)?)),
            Concluded::Subsumes => Ok(String::new()),
        });
        each.collect()
    };
    let actual = texts(&results, input.as_ref()).map_err(Obstacle::Failed)?;
    let conjunction =
        input.as_ref().and_then(|input| input.notation).map_or(", ", |notation| notation.conjunction());
    Ok(Effect::fired(example, actual.join(conjunction), |expected| {
        if let Ok(expected) = pack.read(expected, |reader| reader.conclusions(named(fact))) {
            return says_all(&expected, &results) && says_all(&results, &expected);
        }
        let Ok((expected, input)) = read_facts(pack, named(fact), expected) else { return false };
        let expected = texts(&Vec::from_iter(expected.into_iter().map(Concluded::Fact)), input.as_ref());
        expected.is_ok_and(|expected| BTreeSet::from_iter(&expected) == BTreeSet::from_iter(&actual))
    }))
}

fn says_all(conclusions: &[Concluded], others: &[Concluded]) -> bool {
    others.iter().all(|other| {
        conclusions.contains(other)
            || matches!(other, Concluded::Equivalence(left, right)
                if conclusions.contains(&Concluded::Equivalence(right.clone(), left.clone())))
    })
}
