//! Checks batches and pipelines.

use super::Checker;
use super::names::Entity;
use crate::program::{BatchEntry, BatchId, Direction, Program, Repetition, RuleKind, Stage};
use crate::syntax::ast;

/// How many rules a batch, or batches a pipeline, may come to once those within it are spelled out.
const MAX_ENTRIES: usize = 10_000;

impl Checker {
    pub(super) fn batch(&mut self, id: BatchId, entries: &[ast::Path]) {
        for path in entries {
            match self.resolve(path, "rule", |entity| matches!(entity, Entity::Rule(_) | Entity::Batch(_))) {
                Some(Entity::Rule(rule)) => self.program[id].entries.push(BatchEntry::Rule(rule)),
                Some(Entity::Batch(batch)) => self.program[id].entries.push(BatchEntry::Batch(batch)),
                _ => {}
            }
        }
    }

    pub(super) fn stages(&mut self, stages: &[ast::Stage]) -> Vec<Stage> {
        let stages = stages.iter().filter_map(|stage| match stage {
            ast::Stage::Repeat(rounds, inner) => {
                Some(Stage::Repeat(*rounds, crate::grow(|| self.stages(inner))))
            }
            ast::Stage::Named(path) => {
                match self.resolve(path, "batch", |entity| {
                    matches!(entity, Entity::Batch(_) | Entity::Pipeline(_))
                })? {
                    Entity::Batch(batch) => Some(Stage::Batch(batch)),
                    Entity::Pipeline(pipeline) => Some(Stage::Pipeline(pipeline)),
                    _ => None,
                }
            }
        });
        stages.collect()
    }

    pub(super) fn check_schedules(&mut self) {
        let own = &self.namespaces[self.program.root().0].items;
        let schedules =
            own.values().filter(|entity| matches!(entity, Entity::Batch(_) | Entity::Pipeline(_)));
        for entity in schedules.copied().collect::<Vec<Entity>>() {
            let (name, span) = (self.header(entity).name.clone(), self.header(entity).name_span);
            let (mut pending, mut count, mut cyclic) = (members(&self.program, entity), 0, false);
            while let Some(member) = pending.pop().filter(|_| !cyclic && count <= MAX_ENTRIES) {
                count += 1;
                cyclic = member == entity;
                if member.noun() == entity.noun() {
                    pending.extend(members(&self.program, member));
                }
            }
            if cyclic {
                self.report(span, format!("`{name}` contains itself"), None);
            } else if count > MAX_ENTRIES {
                self.report(span, format!("`{name}` has more entries than the limit of {MAX_ENTRIES}"), None);
            } else if let Entity::Batch(batch) = entity {
                self.check_contexts(batch);
            }
        }
    }

    fn check_contexts(&mut self, id: BatchId) {
        let (program, batch) = (&self.program, &self.program[id]);
        if matches!(
            (batch.repetition, batch.direction),
            (Repetition::Once, Direction::TopDown) | (Repetition::Search, _)
        ) {
            return;
        }
        let mut rules = program
            .rules_of(id)
            .into_iter()
            .map(|rule| &program[rule])
            .filter(|rule| rule.kind != RuleKind::Lint);
        if let Some((rule, context)) = rules.find_map(|rule| Some((rule, &program[*rule.contexts.first()?])))
        {
            let message = format!(
                "`{}` reads the context `{}`, which this batch does not carry",
                rule.header.name, context.header.name
            );
            self.report(
                batch.header.name_span,
                message,
                Some("contexts flow in batches that run `once, top_down`".to_owned()),
            );
        }
    }
}

fn members(program: &Program, entity: Entity) -> Vec<Entity> {
    match entity {
        Entity::Batch(id) => {
            let entries = program[id].entries.iter().map(|entry| match *entry {
                BatchEntry::Rule(rule) => Entity::Rule(rule),
                BatchEntry::Batch(batch) => Entity::Batch(batch),
            });
            entries.collect()
        }
        Entity::Pipeline(id) => {
            let (mut pending, mut found): (Vec<&Stage>, Vec<Entity>) =
                (program[id].stages.iter().collect(), Vec::new());
            while let Some(stage) = pending.pop() {
                match stage {
                    Stage::Batch(batch) => found.push(Entity::Batch(*batch)),
                    Stage::Pipeline(pipeline) => found.push(Entity::Pipeline(*pipeline)),
                    Stage::Repeat(_, inner) => pending.extend(inner),
                }
            }
            found
        }
        _ => Vec::new(),
    }
}
