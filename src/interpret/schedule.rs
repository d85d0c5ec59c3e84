//! A loaded pack's rules, batches and pipelines, as the executor takes them. What belongs to a compiled
//! pack is taken from there.

use std::sync::Arc;

use treewright_dsl::program::{BatchEntry, BatchId, ContextId, Direction, Header, Repetition, RuleId, Stage};

use super::eval::{Attempt, Env, Frame};
use super::machine::named;
use super::reflect::{Named, Reflection};
use super::{LoadedPack, Value};
use crate::runtime::context::{Context, Scope};
use crate::runtime::grow;
use crate::runtime::rule::{RuleInfo, unique_key};
use crate::{Batch, Executor, Fault, Rule};

impl LoadedPack {
    fn compiled<T: 'static>(&self, header: &Header, table: fn(&Reflection) -> Named<T>) -> Option<T> {
        let table = table(self.0.bindings.packs[header.pack.0]?);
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
            Frame::new(Env::new(&pack.0).with_scope(scope), &rule.locals)
                .with_contexts(contexts)
                .arms(&rule.arms, node)
        })
    }

    /// The rule, tried on every node of its tree. It shows each attempt to `observe`.
    pub(crate) fn observed_rule(
        &self,
        id: RuleId,
        observe: impl Fn(&Value, &Attempt<Option<Value>>) + Send + Sync + 'static,
    ) -> Rule {
        let info = RuleInfo { key: unique_key(), roots: !0, needs: 0, ..self.info(id) };
        self.adapt(id, info, move |pack, node, contexts, scope| {
            let attempt = pack.attempt(id, node, contexts, scope);
            observe(node, &attempt);
            attempt.result
        })
    }

    pub(super) fn info(&self, id: RuleId) -> RuleInfo {
        let (program, rule) = (self.program(), &self.program()[id]);
        let (file, (roots, needs)) = (&program[rule.header.span.file], program.rule_kinds(id));
        RuleInfo {
            key: self.0.rule_keys[id.0],
            name: rule.header.name.as_str().into(),
            file: file.path.as_str().into(),
            line: file.line_of(rule.header.span.start) as u32,
            early: rule.early,
            roots,
            needs,
        }
    }

    pub(super) fn adapt(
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
            if !pack.0.is_of(node, tree) {
                return Ok(None);
            }
            let read = |id: &ContextId| Ok((*id, scope.context::<Value>(pack.0.context_keys[id.0])?.clone()));
            let contexts = pack.program()[id].contexts.iter().map(read).collect::<Result<Vec<_>, Fault>>()?;
            body(&pack, node, &contexts, scope)
        };
        let contexts = rule.contexts.iter().map(|context| self.context(*context)).collect();
        (self.0.adapter(tree).rule)(info, contexts, Box::new(rewrite))
    }

    fn context(&self, id: ContextId) -> Context {
        let (tree, at_root, pack) = (named(&self.program()[id].tree), self.clone(), self.clone());
        let below = move |node: &Value, current: &Value| {
            if pack.0.is_of(node, tree) { pack.context_below(id, node, current) } else { Ok(current.clone()) }
        };
        (self.0.adapter(tree).context)(
            self.0.context_keys[id.0],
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
    pub(super) fn batch_like(&self, id: BatchId, rules: Vec<Rule>) -> Batch {
        let declared = &self.program()[id];
        let batch = match declared.repetition {
            Repetition::Once => Batch::once(&declared.header.name, rules),
            Repetition::Fixpoint => Batch::fixpoint(&declared.header.name, rules),
        };
        if declared.direction == Direction::BottomUp { batch.bottom_up() } else { batch }
    }

    pub(super) fn stages(&self, stages: &[Stage]) -> Executor {
        stages.iter().fold(Executor::new(), |executor, stage| match stage {
            Stage::Batch(batch) => executor.then(self.batch_at(*batch)),
            Stage::Pipeline(pipeline) => {
                executor.then(grow(|| self.stages(&self.program()[*pipeline].stages)))
            }
            Stage::Repeat(rounds, inner) => executor.then(grow(|| self.stages(inner)).repeat(*rounds)),
        })
    }

    /// The pack's own batches that no other of them lists.
    fn outer_batches(&self) -> Vec<BatchId> {
        let own = || BatchId::all(self.program()).filter(|(_, batch)| self.owns(&batch.header));
        let listed = |id| {
            own()
                .flat_map(|(_, batch)| &batch.entries)
                .any(|entry| matches!(entry, BatchEntry::Batch(inner) if *inner == id))
        };
        own().map(|(id, _)| id).filter(|id| !listed(*id)).collect()
    }

    /// The pack's rules that none of its batches lists: those that read no context, and those that do.
    fn loose_rules(&self) -> (Vec<Rule>, Vec<Rule>) {
        let program = self.program();
        let listed: Vec<RuleId> =
            self.outer_batches().into_iter().flat_map(|batch| program.rules_of(batch)).collect();
        let loose = RuleId::all(program).filter(|(id, rule)| self.owns(&rule.header) && !listed.contains(id));
        loose.map(|(id, _)| self.rule_at(id)).partition(|rule| rule.contexts.is_empty())
    }

    /// What the pack runs by itself: its last pipeline. If it has none, its batches in order, and then
    /// the rules that are in no batch, to a fixed point.
    pub fn executor(&self) -> Executor {
        self.last_pipeline().unwrap_or_else(|| {
            let batches = self.outer_batches().into_iter().map(|batch| self.batch_at(batch));
            self.add_loose_rules(batches.fold(Executor::new(), Executor::then), LOOSE_RULES)
        })
    }

    /// Adds the pack to an executor.
    ///
    /// A batch joins the executor's of the same name. The others run at the end, or the pack's last pipeline
    /// does if it has one. The rules that are in no batch join the batch named `home`, but those that read a
    /// context get a pass of their own.
    ///
    /// The pack's own rules keep to the default [`Budget`](crate::Budget) even if the executor's is larger,
    /// so that one which never ends is stopped early.
    pub fn extend(&self, executor: Executor, home: &str) -> Executor {
        let batches = self.outer_batches().into_iter().map(|batch| self.batch_at(batch));
        let (namesakes, others): (Vec<Batch>, Vec<Batch>) =
            batches.partition(|batch| executor.batches().any(|known| known.name() == batch.name()));
        let rest =
            self.last_pipeline().unwrap_or_else(|| others.into_iter().fold(Executor::new(), Executor::then));
        let extended = self.add_loose_rules(namesakes.into_iter().fold(executor, join).then(rest), home);
        extended.edit_rules(|rules| {
            rules.iter_mut().for_each(|rule| rule.on_trial |= self.0.rule_keys.contains(&rule.info.key));
        })
    }

    fn last_pipeline(&self) -> Option<Executor> {
        let last = self.program().pipelines.iter().rfind(|pipeline| self.owns(&pipeline.header));
        last.map(|pipeline| self.stages(&pipeline.stages))
    }

    fn add_loose_rules(&self, executor: Executor, home: &str) -> Executor {
        let (plain, contextual) = self.loose_rules();
        let batches = [Batch::fixpoint(home, plain), Batch::once(CONTEXT_RULES, contextual)];
        batches.into_iter().filter(|batch| !batch.rules().is_empty()).fold(executor, join)
    }
}

/// The names of the batches that rules get which are in none. No declared batch can have them.
const LOOSE_RULES: &str = "(rules)";
const CONTEXT_RULES: &str = "(rules with a context)";

fn join(executor: Executor, batch: Batch) -> Executor {
    let namesake = executor.batches().find(|known| known.name() == batch.name()).cloned();
    let Some(namesake) = namesake else { return executor.then(batch) };
    let is_new = |rule: &&Rule| namesake.rules().iter().all(|known| known.info.key != rule.info.key);
    executor
        .extend_if_present(batch.name(), &batch.rules().iter().filter(is_new).cloned().collect::<Vec<_>>())
}
