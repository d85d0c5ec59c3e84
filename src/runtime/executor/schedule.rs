//! Batches as a pass wants them: neighbouring compiled rules merged into one call, and the kind bits that
//! let it skip a subtree.

use std::any::TypeId;
use std::fmt;

use super::{Batch, Stage};
use crate::runtime::collections::Str;
use crate::runtime::context::Context;
use crate::runtime::rule::{Fusion, Rule};

pub(super) struct Schedule {
    pub(super) stages: Vec<Stage<usize>>,
    pub(super) batches: Vec<Prepared>,
    /// The name that each counter of a run belongs to.
    pub(super) counters: Vec<Str>,
}

pub(super) struct Prepared {
    pub(super) batch: Batch,
    /// Its position in the schedule.
    pub(super) number: usize,
    pub(super) segments: Vec<Segment>,
    pub(super) contexts: Vec<Context>,
    /// For each rule of the batch, its counter.
    pub(super) counters: Vec<usize>,
    pub(super) roots: u64,
    /// The kinds that can match whatever lies below them.
    sufficient: u64,
    /// Sets of two or more kinds. Any other match holds one of them in full.
    needs: Vec<u64>,
}

/// Rules over one tree type that are tried in one call.
pub(super) struct Segment {
    pub(super) tree: TypeId,
    pub(super) roots: u64,
    /// None for a single rule that is called by itself.
    pub(super) fusion: Option<Fusion>,
    /// A bit for each position of the function that is part of the batch.
    pub(super) enabled: u64,
    /// For each position, the rule's index in the batch.
    pub(super) rules: Vec<usize>,
}

impl Schedule {
    pub(super) fn new(stages: &[Stage<Batch>], fuse: bool) -> Self {
        let mut schedule = Self { stages: Vec::new(), batches: Vec::new(), counters: Vec::new() };
        schedule.stages = schedule.number(stages, fuse);
        schedule
    }

    fn number(&mut self, stages: &[Stage<Batch>], fuse: bool) -> Vec<Stage<usize>> {
        let numbered = stages.iter().map(|stage| match stage {
            Stage::Repeat(rounds, inner) => Stage::Repeat(*rounds, self.number(inner, fuse)),
            Stage::Batch(batch) => {
                let known = self.batches.iter().position(|prepared| prepared.batch.same_as(batch));
                Stage::Batch(known.unwrap_or_else(|| self.prepare(batch, fuse)))
            }
        });
        numbered.collect()
    }

    fn prepare(&mut self, batch: &Batch, fuse: bool) -> usize {
        let mut prepared = Prepared {
            batch: batch.clone(),
            number: self.batches.len(),
            segments: Vec::new(),
            contexts: Vec::new(),
            counters: batch.rules.iter().map(|rule| self.counter(&rule.info.name)).collect(),
            roots: 0,
            sufficient: 0,
            needs: Vec::new(),
        };
        for (index, rule) in batch.rules.iter().enumerate() {
            prepared.add(index, rule, fuse);
        }
        self.batches.push(prepared);
        self.batches.len() - 1
    }

    fn counter(&mut self, name: &Str) -> usize {
        self.counters.iter().position(|known| known == name).unwrap_or_else(|| {
            self.counters.push(name.clone());
            self.counters.len() - 1
        })
    }
}

impl Prepared {
    fn add(&mut self, index: usize, rule: &Rule, fuse: bool) {
        let (roots, needs) = (rule.info.roots, rule.info.needs);
        self.roots |= roots;
        for root in (0..u64::BITS).map(|bit| 1 << bit).filter(|bit| roots & bit != 0) {
            self.require(root | needs);
        }
        for context in &rule.contexts {
            if self.contexts.iter().all(|known| known.key != context.key) {
                self.contexts.push(context.clone());
            }
        }

        let fusion = rule.fusion.as_ref().filter(|_| fuse);
        let position = fusion.map_or(0, |fusion| fusion.position as usize);
        // Rules over different tree types never compete for a node, so they do not break each other's runs.
        let last = self.segments.iter_mut().rev().find(|segment| segment.tree == rule.tree);
        match (last, fusion) {
            (Some(last), Some(fusion))
                if last.fusion.as_ref().is_some_and(|own| own.key == fusion.key)
                    && last.rules.len() <= position =>
            {
                last.roots |= roots;
                last.enabled |= 1 << position;
                last.rules.resize(position + 1, index);
            }
            _ => self.segments.push(Segment {
                tree: rule.tree,
                roots,
                fusion: fusion.cloned(),
                enabled: 1 << position,
                rules: vec![index; position + 1],
            }),
        }
    }

    fn require(&mut self, kinds: u64) {
        if self.may_match(kinds) {
            return;
        }
        self.needs.retain(|known| kinds & !known != 0);
        if kinds.is_power_of_two() { self.sufficient |= kinds } else { self.needs.push(kinds) }
    }

    /// Whether a subtree with these kinds could hold a match.
    #[inline]
    pub(super) fn may_match(&self, kinds: u64) -> bool {
        self.roots & kinds != 0
            && (self.sufficient & kinds != 0 || self.needs.iter().any(|needs| needs & !kinds == 0))
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule").finish_non_exhaustive()
    }
}
