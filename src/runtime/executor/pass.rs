//! One run: the walks of its batches over the tree.
//!
//! A walk returns `None` for a subtree that it left alone, so that costs no allocation. Once a run has
//! halted, every walk returns at once with what it has, which rebuilds the spine above the last firing.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::run::{Account, Budget, Run, Stop};
use super::schedule::{Prepared, Schedule, Segment};
use super::trace::{self, Note};
use super::{Options, Stage};
use crate::runtime::context::Scope;
use crate::runtime::facts;
use crate::runtime::fault::Fault;
use crate::runtime::node::{Kind, kind_bit};
use crate::runtime::rule::{Body, Fused, firing};
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Mapper, Order, children, map_fields};
use crate::runtime::{grow, memo};

/// A node's finished mark is the number of a run, above a bit for each of its first batches. Marks of
/// other runs mean nothing, so a run may share nodes with them, even on other threads.
const BATCH_BITS: u32 = 24;

/// How many firings back a report looks for the rules to name.
const RECENT: usize = 32;

/// Each step of a trace has its own copy of the nodes above the one replaced. Past so many, the trace ends.
const TRACED_LEVELS: usize = 1 << 20;

pub(super) fn run<T: Tree>(schedule: &Arc<Schedule>, options: Options, root: &T) -> Run<T> {
    static RUNS: AtomicU64 = AtomicU64::new(1);
    let mut state = State {
        schedule,
        scope: Scope::over(root),
        root_type: TypeId::of::<T>(),
        root_tree: root.node().kind().tree(),
        mark: RUNS.fetch_add(1, Ordering::Relaxed) << BATCH_BITS,
        stop: Stop::Done,
        halted: false,
        fired: 0,
        account: Account::new(options.budget, root.size()),
        trial_account: Account::new(Budget::default(), root.size()),
        recent: [0; RECENT],
        firings: Vec::new(),
        attempts: if options.stats { vec![(0, Duration::ZERO); schedule.counters.len()] } else { Vec::new() },
        trace: options.trace.then(|| Trace { starts: vec![0; schedule.batches.len()], ..Trace::default() }),
    };
    let cuts = facts::cuts();
    let tree = grow(|| memo::with_table(|| state.stages(&schedule.stages, root.clone())));
    Run {
        tree,
        stop: state.stop,
        inference_cut_short: facts::cuts() != cuts,
        steps: state.trace.map(|trace| trace::replay(root, trace.notes)).unwrap_or_default(),
        schedule: schedule.clone(),
        firings: state.firings,
        attempts: state.attempts,
    }
}

#[derive(Default)]
struct Trace {
    notes: Vec<Note>,
    path: Vec<u32>,
    /// The depths of all firings, added up.
    levels: usize,
    /// How often each batch has started.
    starts: Vec<u32>,
}

struct State<'s> {
    schedule: &'s Schedule,
    scope: Scope,
    root_type: TypeId,
    root_tree: usize,
    mark: u64,
    stop: Stop,
    halted: bool,
    fired: u64,
    account: Account,
    /// For the rules that are on trial.
    trial_account: Account,
    /// The counters of the last firings, as a ring.
    recent: [u32; RECENT],
    firings: Vec<u64>,
    attempts: Vec<(u64, Duration)>,
    trace: Option<Trace>,
}

impl State<'_> {
    fn stages<T: Tree>(&mut self, stages: &[Stage<usize>], tree: T) -> T {
        stages.iter().fold(tree, |tree, stage| self.stage(stage, tree))
    }

    fn stage<T: Tree>(&mut self, stage: &Stage<usize>, tree: T) -> T {
        match stage {
            Stage::Batch(number) => self.batch(*number, &tree).unwrap_or(tree),
            Stage::Repeat(rounds, inner) => self.repeat(*rounds, inner, tree),
        }
    }

    fn repeat<T: Tree>(&mut self, rounds: u32, stages: &[Stage<usize>], mut tree: T) -> T {
        // Once every stage in turn has left the tree alone, the rest of the round would too.
        let mut idle = 0;
        for round in 1..=rounds {
            let (since, start) = (self.fired, tree.clone());
            for stage in stages {
                let fired = self.fired;
                tree = self.stage(stage, tree);
                idle = if self.fired == fired { idle + 1 } else { 0 };
                if idle == stages.len() {
                    return tree;
                }
            }
            if tree == start {
                break;
            }
            if round == rounds && self.stop == Stop::Done {
                self.stop = Stop::Rounds { limit: rounds, rules: self.rules_since(since) };
            }
        }
        tree
    }

    fn batch<T: Tree>(&mut self, number: usize, tree: &T) -> Option<T> {
        let prepared = &self.schedule.batches[number];
        if let Some(trace) = &mut self.trace {
            trace.starts[number] += 1;
        }
        let flows = !prepared.batch.to_fixpoint && prepared.batch.order == Order::TopDown;
        let contexts = if flows { &prepared.contexts[..] } else { &[] };
        // What a rule makes of a subtree under one context says nothing about another.
        let bit = if contexts.is_empty() && number < BATCH_BITS as usize { 1 << number } else { 0 };
        let started = self.scope.start(contexts);
        let mut pass = Pass { state: self, prepared, number, bit };
        pass.check_context(started);
        pass.node(tree)
    }

    fn halt(&mut self, stop: Stop) {
        if !std::mem::replace(&mut self.halted, true) {
            self.stop = stop;
        }
    }

    /// The rules that fired after the first `since` firings, as far back as the ring goes.
    fn rules_since(&self, since: u64) -> Vec<String> {
        let firings = since.max(self.fired.saturating_sub(RECENT as u64))..self.fired;
        let mut counters: Vec<u32> = firings.map(|firing| self.recent[firing as usize % RECENT]).collect();
        counters.sort_unstable();
        counters.dedup();
        counters.iter().map(|counter| self.schedule.counters[*counter as usize].to_string()).collect()
    }
}

/// One batch's walk.
struct Pass<'p, 's> {
    state: &'p mut State<'s>,
    prepared: &'s Prepared,
    number: usize,
    /// The batch's bit in finished marks, or 0 if it sets none.
    bit: u64,
}

/// The next rule to try: a segment, and the positions in it that are still to come.
#[derive(Clone, Copy)]
struct Cursor {
    segment: usize,
    positions: u64,
}

impl Cursor {
    const START: Self = Self { segment: 0, positions: !0 };
}

/// Notices a node that comes back to an earlier state, by Brent's method.
struct Orbit<T> {
    checkpoint: Option<(T, u64)>,
    firings: u32,
}

impl Pass<'_, '_> {
    #[inline(always)]
    fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
        let finished = node.node().finished();
        let done = finished & self.bit != 0 && (finished ^ self.state.mark) >> BATCH_BITS == 0;
        if done || !self.prepared.may_match(node.node().kinds()) || self.state.halted {
            return None;
        }
        self.walk(node)
    }

    #[inline(never)]
    fn walk<T: Tree>(&mut self, node: &T) -> Option<T> {
        let batch = &self.prepared.batch;
        let new = match (batch.to_fixpoint, batch.order) {
            (false, Order::TopDown) => self.once_top_down(node),
            (false, Order::BottomUp) => self.once_bottom_up(node),
            (true, Order::TopDown) if self.is_root_type(node) => self.settle_top_down(node),
            (true, _) => self.settle_bottom_up(node),
        };
        if self.bit != 0 && (batch.to_fixpoint || new.is_none()) {
            let done = new.as_ref().unwrap_or(node).node();
            let ours = (done.finished() ^ self.state.mark) >> BATCH_BITS == 0;
            done.set_finished(if ours { done.finished() } else { self.state.mark } | self.bit);
        }
        new
    }

    #[inline]
    fn is_root_type<T: Tree>(&self, node: &T) -> bool {
        TypeId::of::<T>() == self.state.root_type
            && (!T::Kind::MANY_TREES || node.node().kind().tree() == self.state.root_tree)
    }

    fn once_top_down<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut cursor) = (None, Cursor::START);
        while let Some(next) = self.fire(new.as_ref().unwrap_or(node), &mut cursor) {
            // A child that takes its parent's place has not had its own turn yet.
            let siblings: SmallVec<[&T; 8]> = children(new.as_ref().unwrap_or(node));
            if siblings.into_iter().any(|child| child.ptr_eq(&next)) {
                cursor = Cursor::START;
            }
            new = Some(next);
        }
        let current = new.as_ref().unwrap_or(node);
        if current.depth() == 1 {
            return new;
        }
        let entered = self.state.scope.enter(current);
        self.check_context(entered);
        let rebuilt = self.children_of_latest(node, new.as_ref(), true);
        self.state.scope.leave(current);
        rebuilt.or(new)
    }

    fn once_bottom_up<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut cursor) = (self.children(node, true), Cursor::START);
        while let Some(next) = self.fire(new.as_ref().unwrap_or(node), &mut cursor) {
            new = Some(next);
        }
        new
    }

    /// Rules see a node whose children of other tree types, such as a plan's expressions, are settled.
    fn settle_top_down<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut orbit) = (None, Orbit { checkpoint: None, firings: 0 });
        loop {
            new = self.children_of_latest(node, new.as_ref(), false).or(new);
            let current = new.as_ref().unwrap_or(node);
            let mut next = self.fire(current, &mut { Cursor::START });
            if next.is_none() {
                let Some(rebuilt) = self.children_of_latest(node, new.as_ref(), true) else { return new };
                next = self.fire(&rebuilt, &mut { Cursor::START });
                if next.is_none() {
                    return Some(rebuilt);
                }
            }
            new = next.inspect(|next| self.watch(&mut orbit, next));
        }
    }

    fn settle_bottom_up<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut orbit) = (None, Orbit { checkpoint: None, firings: 0 });
        loop {
            new = self.children_of_latest(node, new.as_ref(), true).or(new);
            let Some(next) = self.fire(new.as_ref().unwrap_or(node), &mut { Cursor::START }) else {
                return new;
            };
            self.watch(&mut orbit, &next);
            new = Some(next);
        }
    }

    #[inline]
    fn watch<T: Tree>(&mut self, orbit: &mut Orbit<T>, node: &T) {
        orbit.firings += 1;
        match &orbit.checkpoint {
            Some((earlier, since)) if earlier == node => {
                self.state.halt(Stop::Cycle { rules: self.state.rules_since(*since) });
            }
            _ if orbit.firings >= 4 && orbit.firings.is_power_of_two() => {
                orbit.checkpoint = Some((node.clone(), self.state.fired));
            }
            _ => {}
        }
    }

    /// Walks the children of the node's replacement, if it has one. A rule that wraps its match again and
    /// again recurses without end through shallow nodes, so their depth says nothing about the stack.
    #[inline]
    fn children_of_latest<T: Tree>(&mut self, node: &T, new: Option<&T>, root_type_too: bool) -> Option<T> {
        match new {
            Some(new) => grow(|| self.children(new, root_type_too)),
            None => self.children(node, root_type_too),
        }
    }

    /// Walks the node's children, or only those of other types than the root's.
    #[inline]
    fn children<T: Tree>(&mut self, node: &T, root_type_too: bool) -> Option<T> {
        if node.depth() == 1 {
            return None;
        }
        map_fields(node, &mut Children { pass: self, root_type_too, seen: 0 })
    }

    /// Tries the rules from the cursor on, and leaves it after the one that fires.
    #[inline]
    fn fire<T: Tree>(&mut self, node: &T, cursor: &mut Cursor) -> Option<T> {
        let kind = kind_bit(node.node().kind().number());
        while let Some(segment) = self.prepared.segments.get(cursor.segment).filter(|_| !self.state.halted) {
            let positions = segment.enabled & cursor.positions;
            if segment.roots & kind != 0
                && segment.tree == TypeId::of::<T>()
                && positions != 0
                && let Some((position, result)) = self.attempt(segment, positions, node)
            {
                cursor.positions = !1 << position;
                return self.record(segment.rules[position as usize], node, result);
            }
            *cursor = Cursor { segment: cursor.segment + 1, positions: !0 };
        }
        None
    }

    #[inline(always)]
    fn attempt<T: Tree>(
        &mut self,
        segment: &Segment,
        positions: u64,
        node: &T,
    ) -> Option<(u32, Result<T, Fault>)> {
        if segment.fusion.is_some() {
            return segment.function.downcast_ref::<Fused<T>>()?(node, positions, &self.state.scope);
        }
        Some((0, self.attempt_alone(segment, node)?))
    }

    #[inline(never)]
    fn attempt_alone<T: Tree>(&mut self, segment: &Segment, node: &T) -> Option<Result<T, Fault>> {
        let started = (!self.state.attempts.is_empty()).then(Instant::now);
        let answer = segment.function.downcast_ref::<Body<T>>()?(node, &self.state.scope);
        if let Some(started) = started {
            let (attempts, time) = &mut self.state.attempts[self.prepared.counters[segment.rules[0]]];
            *attempts += 1;
            *time += started.elapsed();
        }
        firing(node, answer)
    }

    #[inline(never)]
    fn record<T: Tree>(&mut self, rule: usize, old: &T, result: Result<T, Fault>) -> Option<T> {
        let (state, batch) = (&mut *self.state, &self.prepared.batch);
        let (counter, rule) = (self.prepared.counters[rule], &batch.rules[rule]);
        let new =
            result.map_err(|fault| state.halt(Stop::Failed { rule: rule.name().to_owned(), fault })).ok()?;
        state.recent[state.fired as usize % RECENT] = counter as u32;
        state.fired += 1;
        let growth = new.size() as i64 - old.size() as i64;
        let overdrawn = state.account.charge(growth);
        if let Some(stop) = overdrawn.or_else(|| rule.on_trial.then(|| state.trial_account.charge(growth))?) {
            state.halt(stop.by(state.rules_since(0)));
        }
        if state.halted {
            return None;
        }
        state.scope.reserve_ids_of(&new);
        if state.firings.is_empty() {
            state.firings = vec![0; state.schedule.counters.len()];
        }
        state.firings[counter] += 1;
        if let Some(trace) = &mut state.trace {
            trace.levels += trace.path.len() + 1;
        }
        if let Some(trace) = state.trace.as_mut().filter(|trace| trace.levels <= TRACED_LEVELS) {
            trace.notes.push(Note {
                batch: batch.name.clone(),
                iteration: trace.starts[self.number],
                rule: rule.clone(),
                path: trace.path.clone(),
                replacement: Box::new(new.clone()),
            });
        }
        Some(new)
    }

    #[inline]
    fn check_context(&mut self, outcome: Result<(), Fault>) {
        if let Err(fault) = outcome {
            self.state.halt(Stop::Failed { rule: self.prepared.batch.name.to_string(), fault });
        }
    }
}

struct Children<'c, 'p, 's> {
    pass: &'c mut Pass<'p, 's>,
    root_type_too: bool,
    seen: u32,
}

impl Mapper for Children<'_, '_, '_> {
    #[inline]
    fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
        self.seen += 1;
        if !self.root_type_too && self.pass.is_root_type(node) {
            return None;
        }
        if let Some(trace) = &mut self.pass.state.trace {
            trace.path.push(self.seen - 1);
        }
        let new = self.pass.node(node);
        if let Some(trace) = &mut self.pass.state.trace {
            trace.path.pop();
        }
        new
    }
}
