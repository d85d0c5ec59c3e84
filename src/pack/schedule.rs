//! A loaded pack's rules, batches and pipelines, as the executor takes them. What belongs to a compiled
//! pack is taken from there.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use treewright_dsl::program::{
    self, BatchEntry, BatchId, ContextId, Direction, FunctionId, Header, Pipeline, PipelineId, Repetition,
    RuleId, Stage,
};

use super::LoadedPack;
use super::compiled::{Named, Reflection};
use crate::interpret::eval::{Env, Frame};
use crate::interpret::machine::named;
use crate::interpret::value::mistyped;
use crate::interpret::{Attempt, Value};
use crate::runtime::context::{Context, Scope};
use crate::runtime::grow;
use crate::runtime::rule::{RuleInfo, RuleKind};
use crate::{Batch, Executor, Fault, Rule};

impl LoadedPack {
    fn compiled<T: 'static>(&self, header: &Header, table: fn(&Reflection) -> Named<T>) -> Option<T> {
        let table =
            table(&self.origin.compiled[header.pack.0].filter(|_| !self.origin.interprets_all)?.reflection);
        table.iter().find(|(name, _)| *name == header.name).map(|(_, make)| make())
    }

    /// The rule, compiled if it can be had so.
    pub(crate) fn rule_at(&self, id: RuleId) -> Rule {
        self.compiled(&self.program()[id].header, |pack| pack.rules)
            .unwrap_or_else(|| self.interpreted_rule(id))
    }

    pub(crate) fn interpreted_rule(&self, id: RuleId) -> Rule {
        self.adapt(id, self.info(id), move |pack, node, contexts, scope| {
            let rule = &pack.program()[id];
            let frame = Frame::new(Env::new(&pack.machine).with_scope(scope), &rule.locals);
            match frame.with_contexts(contexts).arms(&rule.arms, node)? {
                Some(Value::Str(message)) => {
                    scope.report(message);
                    Ok(None)
                }
                result => Ok(result),
            }
        })
    }

    /// The rule, tried on every node of its tree. It shows each attempt to `observe`.
    pub(crate) fn observed_rule(
        &self,
        id: RuleId,
        observe: impl Fn(&Value, &Attempt<Option<Value>>) + Send + Sync + 'static,
    ) -> Rule {
        let info = self.info(id).for_all_nodes();
        self.adapt(id, info, move |pack, node, contexts, scope| {
            let attempt = pack.attempt(id, node, contexts, scope);
            observe(node, &attempt);
            attempt.result
        })
    }

    pub(crate) fn info(&self, id: RuleId) -> RuleInfo {
        let (program, rule) = (self.program(), &self.program()[id]);
        let (file, (roots, needs)) = (&program[rule.header.span.file], program.rule_kinds(id));
        RuleInfo {
            key: self.machine.rule_keys[id.0],
            name: rule.header.name.as_str().into(),
            file: file.path.as_str().into(),
            line: file.line_of(rule.header.span.start) as u32,
            kind: match rule.kind {
                program::RuleKind::Plain => RuleKind::Plain,
                program::RuleKind::Early => RuleKind::Early,
                program::RuleKind::Altering => RuleKind::Altering,
                program::RuleKind::Lint => RuleKind::Lint,
            },
            roots,
            needs,
            shapes: program.rule_shapes(id).into(),
            outline: program.rule_outline(id).into(),
            tree: Some(named(&rule.tree).0 as u32),
        }
    }

    pub(crate) fn adapt(
        &self,
        id: RuleId,
        info: RuleInfo,
        body: impl Fn(&Self, &Value, &[(ContextId, Value)], &Scope) -> Result<Option<Value>, Fault>
        + Send
        + Sync
        + 'static,
    ) -> Rule {
        let (pack, rule) = (self.clone(), &self.program()[id]);
        let tree = named(&rule.tree);
        let rewrite = move |node: &Value, scope: &Scope| {
            if !pack.machine.is_of(node, tree) {
                return Ok(None);
            }
            let read =
                |id: &ContextId| Ok((*id, scope.context::<Value>(pack.machine.context_keys[id.0])?.clone()));
            let contexts = pack.program()[id].contexts.iter().map(read).collect::<Result<Vec<_>, Fault>>()?;
            body(&pack, node, &contexts, scope)
        };
        let contexts = rule.contexts.iter().map(|context| self.context(*context)).collect();
        Rule { loaded: true, ..(self.machine.adapter(tree).rule)(info, contexts, Box::new(rewrite)) }
    }

    fn context(&self, id: ContextId) -> Context {
        let (tree, at_root, pack) = (named(&self.program()[id].tree), self.clone(), self.clone());
        let below = move |node: &Value, current: &Value, child: i64| {
            if pack.machine.is_of(node, tree) {
                pack.context_below(id, node, current, child)
            } else {
                Ok(current.clone())
            }
        };
        (self.machine.adapter(tree).context)(
            self.machine.context_keys[id.0],
            self.program()[id].position.is_some(),
            Box::new(move || at_root.context_root(id)),
            Arc::new(below),
        )
    }

    pub(crate) fn batch_at(&self, id: BatchId) -> Batch {
        let declared = &self.program()[id];
        self.compiled(&declared.header, |pack| pack.batches).unwrap_or_else(|| {
            let rules = declared.entries.iter().flat_map(|entry| match *entry {
                BatchEntry::Rule(rule) => vec![self.rule_at(rule)],
                BatchEntry::Batch(inner) => grow(|| self.batch_at(inner)).rules().to_vec(),
            });
            self.batch_like(id, rules.collect())
        })
    }

    /// Other rules, run the way that this batch is.
    pub(crate) fn batch_like(&self, id: BatchId, rules: Vec<Rule>) -> Batch {
        let declared = &self.program()[id];
        let batch = match declared.repetition {
            Repetition::Once => Batch::once(&declared.header.name, rules),
            Repetition::Fixpoint => Batch::fixpoint(&declared.header.name, rules),
            Repetition::Search => Batch::search(&declared.header.name, rules),
        };
        let batch = declared.cost.into_iter().fold(batch, |batch, cost| self.priced(batch, cost));
        if declared.direction == Direction::BottomUp { batch.bottom_up() } else { batch }
    }

    fn priced(&self, search: Batch, property: FunctionId) -> Batch {
        let pack = self.clone();
        let cost = move |node: &Value| match pack.call(property, vec![node.clone()])? {
            Value::Int(cost) => Ok(cost),
            _ => Err(mistyped()),
        };
        (self.machine.adapter(named(&self.program()[property].locals[0].ty)).cost)(search, Box::new(cost))
    }

    pub(crate) fn stages(&self, stages: &[Stage]) -> Executor {
        self.stages_around(stages, None)
    }

    /// The stages, with an executor in the place of one pipeline.
    pub(crate) fn stages_around(&self, stages: &[Stage], inner: Option<(PipelineId, &Executor)>) -> Executor {
        let nested = |stages| grow(|| self.stages_around(stages, inner));
        stages.iter().fold(Executor::new(), |executor, stage| match (stage, inner) {
            (Stage::Batch(batch), _) => executor.then(self.batch_at(*batch)),
            (Stage::Pipeline(pipeline), Some((id, inner))) if *pipeline == id => executor.then(inner.clone()),
            (Stage::Pipeline(pipeline), _) => executor.then(nested(&self.program()[*pipeline].stages)),
            (Stage::Repeat(rounds, stages), _) => executor.then(nested(stages).repeat(*rounds)),
        })
    }

    /// Whether the stages run this pipeline.
    pub(crate) fn reaches(&self, stages: &[Stage], wanted: PipelineId) -> bool {
        let nested = |stages| grow(|| self.reaches(stages, wanted));
        stages.iter().any(|stage| match stage {
            Stage::Batch(_) => false,
            Stage::Pipeline(pipeline) => *pipeline == wanted || nested(&self.program()[*pipeline].stages),
            Stage::Repeat(_, stages) => nested(stages),
        })
    }

    /// Whether the stages run a batch for which `wanted` holds.
    pub(crate) fn runs(&self, stages: &[Stage], wanted: &dyn Fn(BatchId) -> bool) -> bool {
        let nested = |stages| grow(|| self.runs(stages, wanted));
        stages.iter().any(|stage| match stage {
            Stage::Batch(batch) => wanted(*batch),
            Stage::Pipeline(pipeline) => nested(&self.program()[*pipeline].stages),
            Stage::Repeat(_, stages) => nested(stages),
        })
    }

    /// The pack's own batches that no other of them lists.
    pub(crate) fn outer_batches(&self) -> Vec<BatchId> {
        let own = || BatchId::all(self.program()).filter(|(_, batch)| self.owns(&batch.header));
        let listed = |id| {
            own()
                .flat_map(|(_, batch)| &batch.entries)
                .any(|entry| matches!(entry, BatchEntry::Batch(inner) if *inner == id))
        };
        own().map(|(id, _)| id).filter(|id| !listed(*id)).collect()
    }

    /// The pack's rules that none of its batches lists.
    pub(crate) fn loose_rules(&self) -> Vec<RuleId> {
        let program = self.program();
        let listed: FxHashSet<RuleId> =
            self.outer_batches().into_iter().flat_map(|batch| program.rules_of(batch)).collect();
        let loose = RuleId::all(program).filter(|(id, rule)| self.owns(&rule.header) && !listed.contains(id));
        loose.map(|(id, _)| id).collect()
    }

    /// What the pack runs by itself: its last pipeline. If it has none, its batches in order, and then
    /// the rules that are in no batch, to a fixed point. Lints and `altering` rules among those come first of all.
    pub fn executor(&self) -> Executor {
        if let Some(pipeline) = self.last_pipeline() {
            return self.stages(&pipeline.stages);
        }
        let (first, loose) =
            first_batches(self.loose_rules().into_iter().map(|id| self.rule_at(id)).collect());
        let (plain, contextual): (Vec<Rule>, Vec<Rule>) =
            loose.into_iter().partition(|rule| rule.contexts.is_empty());
        let loose = [Batch::fixpoint(LOOSE_RULES, plain), Batch::once(CONTEXT_RULES, contextual)];
        let batches = self.outer_batches().into_iter().map(|batch| self.batch_at(batch));
        let all = first
            .into_iter()
            .chain(batches)
            .chain(loose.into_iter().filter(|batch| !batch.rules().is_empty()));
        all.fold(Executor::new(), Executor::then)
    }

    pub(crate) fn own_pipeline(&self, name: &str) -> Option<&Pipeline> {
        self.program().pipelines.iter().find(|pipeline| self.declares(&pipeline.header, name))
    }

    pub(crate) fn last_pipeline(&self) -> Option<&Pipeline> {
        self.program().pipelines.iter().rfind(|pipeline| self.owns(&pipeline.header))
    }

    /// The pipelines that run: `main`, and the last of each other file that was asked for, unless another has it.
    pub(crate) fn leading_pipelines<'p>(&'p self, main: Option<&'p Pipeline>) -> Vec<&'p Pipeline> {
        let all: Vec<(PipelineId, &Pipeline)> = PipelineId::all(self.program()).collect();
        let others =
            self.origin.given.iter().filter(|file| main.is_none_or(|main| main.header.span.file != **file));
        let lasts: Vec<&(PipelineId, &Pipeline)> = others
            .filter_map(|file| all.iter().rfind(|(_, pipeline)| pipeline.header.span.file == *file))
            .collect();
        let candidates = || main.into_iter().chain(lasts.iter().map(|(_, pipeline)| *pipeline));
        let is_free = |id: PipelineId| !candidates().any(|pipeline| self.reaches(&pipeline.stages, id));
        main.into_iter()
            .chain(lasts.iter().filter(|(id, _)| is_free(*id)).map(|(_, pipeline)| *pipeline))
            .collect()
    }
}

/// Of rules that are in no batch: batches for those that see the tree as it comes, and the other rules.
///
/// Each `altering` rule has a walk of its own, or one that wraps a node would hide it from the next.
pub(crate) fn first_batches(loose: Vec<Rule>) -> (Vec<Batch>, Vec<Rule>) {
    let (lints, rewrites): (Vec<Rule>, Vec<Rule>) = loose.into_iter().partition(Rule::is_lint);
    let (altering, others): (Vec<Rule>, Vec<Rule>) = rewrites.into_iter().partition(Rule::is_altering);
    let altering = altering.into_iter().map(|rule| match rule.contexts[..] {
        [] => Batch::once(ALTERING_RULES, [rule]).bottom_up(),
        _ => Batch::once(ALTERING_RULES, [rule]),
    });
    let lints = (!lints.is_empty()).then(|| Batch::once(LINTS, lints));
    (lints.into_iter().chain(altering).collect(), others)
}

/// The names of the batches that rules get which are in none. No declared batch can have them.
pub(crate) const LOOSE_RULES: &str = "(rules)";
pub(crate) const CONTEXT_RULES: &str = "(rules with a context)";
const LINTS: &str = "(lints)";
const ALTERING_RULES: &str = "(altering rule)";
