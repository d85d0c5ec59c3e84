//! Batches as a pass wants them: neighbouring compiled rules merged into one call, the others behind a decision tree,
//! and the kind bits that let it skip a subtree.

use std::any::TypeId;
use std::fmt;

use rustc_hash::FxHashMap;

use super::sieve::Sieve;
use super::{Batch, Stage};
use crate::runtime::collections::Str;
use crate::runtime::context::Context;
use crate::runtime::rule::{Fusion, Rule};
use crate::runtime::search::Outline;

pub(super) struct Schedule {
    pub(super) stages: Vec<Stage<usize>>,
    pub(super) batches: Vec<Prepared>,
    /// The name that each counter of a run belongs to.
    pub(super) counters: Vec<Str>,
    counter_of: FxHashMap<Str, usize>,
}

pub(super) struct Prepared {
    pub(super) batch: Batch,
    /// Its position in the schedule.
    pub(super) number: usize,
    pub(super) segments: Vec<Segment>,
    /// The rules of a search, which has no segments.
    pub(super) outlines: Vec<(Entry, Outline)>,
    pub(super) contexts: Vec<Context>,
    pub(super) lints: Vec<Rule>,
    pub(super) lint_contexts: Vec<Context>,
    /// The kinds at which some rule can match.
    pub(super) roots: u64,
    /// The kinds that every match of every rule holds. A set for each rule would cost more than it skips.
    needs: u64,
}

/// Rules over one tree type that are tried in one call.
pub(super) struct Segment {
    pub(super) tree: TypeId,
    pub(super) roots: u64,
    /// None for rules that are called by themselves.
    pub(super) fusion: Option<Fusion>,
    /// Set if there are several of those.
    pub(super) sieve: Option<Sieve>,
    /// A bit for each position of the function that is part of the batch.
    pub(super) enabled: u128,
    /// The rule at each position.
    pub(super) rules: Vec<Entry>,
}

/// What a firing needs to know of its rule.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The rule's index in the batch.
    pub(super) index: usize,
    pub(super) counter: usize,
    pub(super) on_trial: bool,
}

impl Schedule {
    pub(super) fn new(stages: &[Stage<Batch>], fuse: bool) -> Self {
        let mut schedule = Self {
            stages: Vec::new(),
            batches: Vec::new(),
            counters: Vec::new(),
            counter_of: FxHashMap::default(),
        };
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
            outlines: Vec::new(),
            contexts: Vec::new(),
            lints: Vec::new(),
            lint_contexts: Vec::new(),
            roots: 0,
            needs: !0,
        };
        for (index, rule) in batch.rules.iter().enumerate() {
            if rule.is_lint() {
                add_contexts(&mut prepared.lint_contexts, rule);
                prepared.lints.push(rule.clone());
                continue;
            }
            let entry = Entry { index, counter: self.counter(&rule.info.name), on_trial: rule.on_trial };
            if batch.searches {
                prepared.outlines.push((entry, Outline::read(&rule.info.outline)));
            } else {
                prepared.add(entry, rule, fuse);
            }
        }
        for segment in prepared.segments.iter_mut().filter(|own| own.fusion.is_none() && own.rules.len() > 1)
        {
            segment.sieve = Some(Sieve::new(segment.rules.iter().map(|entry| &batch.rules[entry.index])));
        }
        self.batches.push(prepared);
        self.batches.len() - 1
    }

    fn counter(&mut self, name: &Str) -> usize {
        *self.counter_of.entry(name.clone()).or_insert_with(|| {
            self.counters.push(name.clone());
            self.counters.len() - 1
        })
    }
}

impl Prepared {
    fn add(&mut self, entry: Entry, rule: &Rule, fuse: bool) {
        let (roots, needs) = (rule.info.roots, rule.info.needs);
        self.roots |= roots;
        self.needs &= needs;
        add_contexts(&mut self.contexts, rule);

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
                last.rules.resize(position + 1, entry);
            }
            (Some(last), None) if fuse && last.fusion.is_none() => {
                last.roots |= roots;
                last.rules.push(entry);
            }
            _ => self.segments.push(Segment {
                sieve: None,
                tree: rule.tree,
                roots,
                fusion: fusion.cloned(),
                enabled: 1 << position,
                rules: vec![entry; position + 1],
            }),
        }
    }

    /// Whether a subtree with these kinds could hold a match.
    #[inline]
    pub(super) fn may_match(&self, kinds: u64) -> bool {
        (self.roots & kinds != 0) & (self.needs & !kinds == 0)
    }
}

fn add_contexts(contexts: &mut Vec<Context>, rule: &Rule) {
    for context in &rule.contexts {
        if contexts.iter().all(|known| known.key != context.key) {
            contexts.push(context.clone());
        }
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schedule").finish_non_exhaustive()
    }
}
