//! One batch's walk over the tree.
//!
//! A walk returns `None` for a subtree that it left alone, so that costs no allocation. Once a run has
//! halted, every walk returns at once with what it has, which rebuilds the spine above the last firing.

use std::any::{Any, TypeId};
use std::time::Instant;

use rustc_hash::FxHashMap;

use smallvec::SmallVec;

use super::restraint::Restraint;
use super::run::Stop;
use super::schedule::{Entry, Prepared, Segment};
use super::state::State;
use crate::runtime::fault::Fault;
use crate::runtime::foreign::inherit_origin;
use crate::runtime::grow;
use crate::runtime::node::{Kind, kind_of};
use crate::runtime::rule::{Body, Rule, firing};
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Mapper, Order, children};
use crate::runtime::work::walkable;

/// A node's finished mark is the number of a run, above a bit for each of its first batches. Marks of
/// other runs mean nothing, so a run may share nodes with them, even on other threads.
pub(super) const BATCH_BITS: u32 = 24;

/// The part of a mark that holds the run's number.
const RUN_BITS: u64 = !0 << BATCH_BITS;

/// How many levels a walk descends between two looks at the stack. A node's depth would not do: a rule that
/// wraps its match again and again recurses without end through shallow nodes.
const STRIDE: i32 = if cfg!(debug_assertions) { 4 } else { 32 };

pub(super) struct Pass<'p, 's> {
    state: &'p mut State<'s>,
    prepared: &'s Prepared,
    /// The run's number, and the batch's bit unless it sets no marks.
    mark: u64,
    /// The part of a mark to compare with that.
    mask: u64,
    /// How many levels are left until a walk takes the slow way, which looks at the stack and keeps the trace.
    levels_left: i32,
    /// Whether a context differs by child, so that each takes the slow way.
    by_child: bool,
    has_contexts: bool,
    /// By address, each shared node with what became of it. Holding the node keeps the address from being reused.
    results: FxHashMap<usize, Box<dyn Any>>,
}

/// The next rule to try: a segment, and a position in it.
#[derive(Clone, Copy)]
struct Cursor {
    segment: usize,
    position: u32,
}

impl Cursor {
    const START: Self = Self { segment: 0, position: 0 };
}

/// Notices a node that comes back to an earlier state, by Brent's method.
struct Orbit<T> {
    checkpoint: Option<(T, u64)>,
    firings: u32,
}

impl<'p, 's> Pass<'p, 's> {
    pub(super) fn run<T: Tree>(state: &'p mut State<'s>, number: usize, tree: &T) -> Option<T> {
        let prepared = &state.schedule.batches[number];
        let flows = !prepared.batch.to_fixpoint && prepared.batch.order == Order::TopDown;
        let contexts = if flows { &prepared.contexts[..] } else { &[] };
        // What a rule makes of a subtree under one context says nothing about another.
        let marks = contexts.is_empty() && number < BATCH_BITS as usize;
        let (mark, mask) =
            if marks { (state.mark | 1 << number, RUN_BITS | 1 << number) } else { (state.mark, 0) };
        let by_child = contexts.iter().any(|context| context.by_child);
        let levels_left = if state.trace.is_some() || by_child { 0 } else { STRIDE };
        let (has_contexts, results) = (!contexts.is_empty(), FxHashMap::default());
        let mut pass = Pass { state, prepared, mark, mask, levels_left, by_child, has_contexts, results };
        if pass.skips(tree) {
            return None;
        }
        let started = pass.state.scope.start(contexts);
        pass.check_context(started);
        pass.walk(tree)
    }

    #[inline(always)]
    fn skips<T: Tree>(&self, node: &T) -> bool {
        // Without short cuts, this is one branch for the processor to guess and not four.
        let finished = node.node().finished() & self.mask == self.mark;
        finished | !self.prepared.may_match(node.node().kinds()) | self.state.halted
    }

    #[inline(always)]
    fn walk<T: Tree>(&mut self, node: &T) -> Option<T> {
        match (self.prepared.batch.to_fixpoint, self.prepared.batch.order) {
            (false, Order::TopDown) => self.once_top_down(node),
            (false, Order::BottomUp) => self.once_bottom_up(node),
            (true, Order::TopDown) if self.is_root_type(node) => self.settle_top_down(node),
            (true, _) => self.settle_bottom_up(node),
        }
    }

    /// Walks the child at this position among its parent's.
    #[inline(never)]
    fn walk_slowly<T: Tree>(&mut self, node: &T, position: u32) -> Option<T> {
        let levels_left = self.levels_left;
        match &mut self.state.trace {
            Some(trace) => trace.path.push(position),
            None if self.by_child => {}
            None => self.levels_left = STRIDE,
        }
        if self.by_child {
            let selected = self.state.scope.select(position);
            self.check_context(selected);
        }
        let new = grow(|| if self.is_shared(node) { self.walk_once(node) } else { self.walk(node) });
        self.levels_left = levels_left;
        if let Some(trace) = &mut self.state.trace {
            trace.path.pop();
        }
        new
    }

    /// Whether the node is to have one result for all its uses.
    #[inline(always)]
    fn is_shared<T: Tree>(&self, node: &T) -> bool {
        self.state.keeps_sharing && !self.has_contexts && node.node().may_be_shared()
    }

    fn walk_once<T: Tree>(&mut self, node: &T) -> Option<T> {
        let address = node.node().address();
        if let Some((_, known)) =
            self.results.get(&address).and_then(|own| own.downcast_ref::<(T, Option<T>)>())
        {
            return known.clone().inspect(|known| self.state.note_reuse(known));
        }
        let next_id = self.state.scope.next_id();
        let new = self.walk(node);
        // Each use draws ids of its own. A node that is left alone is marked, if the batch has a mark.
        if self.state.scope.next_id() == next_id && (new.is_some() || self.mask == 0) {
            self.results.insert(address, Box::new((node.clone(), new.clone())));
        }
        new
    }

    #[inline(always)]
    fn finish<T: Tree>(&self, node: &T) {
        let known = node.node().finished();
        let ours = (known ^ self.mark) & RUN_BITS == 0;
        node.node().set_finished(if ours { known } else { 0 } | self.mark);
    }

    #[inline]
    fn is_root_type<T: Tree>(&self, node: &T) -> bool {
        TypeId::of::<T>() == self.state.root_type
            && (!T::Kind::MANY_TREES || node.node().kind().tree() == self.state.root_tree)
    }

    #[inline(never)]
    fn once_top_down<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut cursor) = (None, Cursor::START);
        while let Some(next) = self.fire_next(new.as_ref().unwrap_or(node), &mut cursor) {
            // A child that takes its parent's place has not had its own turn yet.
            if is_child(&next, new.as_ref().unwrap_or(node)) {
                cursor = Cursor::START;
            }
            new = Some(next);
        }
        let current = new.as_ref().unwrap_or(node);
        if current.depth() > 1 {
            let entered = self.state.scope.enter(current);
            let entered = entered.and_then(|()| walkable(if self.has_contexts { current.size() } else { 0 }));
            self.check_context(entered);
            let rebuilt = self.children(current, true);
            self.state.scope.leave::<T>();
            new = rebuilt.or(new);
        }
        if new.is_none() {
            self.finish(node);
        }
        new
    }

    #[inline(never)]
    fn once_bottom_up<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut cursor) = (self.children(node, true), Cursor::START);
        while let Some(next) = self.fire_next(new.as_ref().unwrap_or(node), &mut cursor) {
            new = Some(next);
        }
        if new.is_none() {
            self.finish(node);
        }
        new
    }

    /// Rules see a node whose children of other tree types, such as a plan's expressions, are settled.
    #[inline(never)]
    fn settle_top_down<T: Tree>(&mut self, node: &T) -> Option<T> {
        let (mut new, mut orbit) = (None, Orbit { checkpoint: None, firings: 0 });
        loop {
            new = self.children(new.as_ref().unwrap_or(node), false).or(new);
            let mut next = self.fire(new.as_ref().unwrap_or(node));
            if next.is_none()
                && let Some(rebuilt) = self.children(new.as_ref().unwrap_or(node), true)
            {
                next = self.fire(&rebuilt);
                new = Some(rebuilt);
            }
            let Some(next) = next else { break };
            self.watch(&mut orbit, &next);
            new = Some(next);
        }
        self.finish(new.as_ref().unwrap_or(node));
        new
    }

    /// The walk for expressions, and so the one that sees most nodes. It has its own copy of the traversal.
    #[inline(never)]
    fn settle_bottom_up<T: Tree>(&mut self, node: &T) -> Option<T> {
        let rebuilt = self.settled_children(node);
        let current = rebuilt.as_ref().unwrap_or(node);
        match self.fire_inline(current) {
            Some(next) if self.skips(&next) => Some(next),
            Some(next) => Some(self.settle_again(next)),
            None => {
                self.finish(current);
                rebuilt
            }
        }
    }

    #[inline(never)]
    fn settle_again<T: Tree>(&mut self, mut node: T) -> T {
        let mut orbit = Orbit { checkpoint: None, firings: 0 };
        loop {
            self.watch(&mut orbit, &node);
            node = self.settled_children(&node).unwrap_or(node);
            let Some(next) = self.fire_inline(&node) else {
                self.finish(&node);
                return node;
            };
            node = next;
        }
    }

    #[inline(always)]
    fn settled_children<T: Tree>(&mut self, node: &T) -> Option<T> {
        self.descend(node, |pass| node.map(&mut Operands { pass, seen: 0 }))
    }

    #[inline(always)]
    fn watch<T: Tree>(&mut self, orbit: &mut Orbit<T>, node: &T) {
        orbit.firings += 1;
        if orbit.firings >= 4 {
            self.look_back(orbit, node);
        }
    }

    #[cold]
    fn look_back<T: Tree>(&mut self, orbit: &mut Orbit<T>, node: &T) {
        match &orbit.checkpoint {
            Some((earlier, since)) if earlier == node => {
                self.state.halt(Stop::Cycle { rules: self.state.rules_since(*since) });
            }
            _ if orbit.firings.is_power_of_two() => orbit.checkpoint = Some((node.clone(), self.state.fired)),
            _ => {}
        }
    }

    /// Walks the node's children, or only those of other types than the root's.
    #[inline(always)]
    fn children<T: Tree>(&mut self, node: &T, root_type_too: bool) -> Option<T> {
        self.descend(node, |pass| node.map(&mut Children { pass, root_type_too, seen: 0 }))
    }

    #[inline(always)]
    fn descend<T: Tree>(&mut self, node: &T, map: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.levels_left -= 1;
        let new = map(self);
        self.levels_left += 1;
        new.map(|new| inherit_origin(new, node))
    }

    #[inline(always)]
    fn has_rules<T: Tree>(&self, node: &T) -> bool {
        self.prepared.roots & kind_of(node) != 0
    }

    /// Tries the rules until one fires.
    #[inline(never)]
    fn fire<T: Tree>(&mut self, node: &T) -> Option<T> {
        self.fire_inline(node)
    }

    #[inline(always)]
    fn fire_inline<T: Tree>(&mut self, node: &T) -> Option<T> {
        for segment in &self.prepared.segments {
            if let Some((position, result)) = self.attempt(segment, 0, node) {
                return self.state.record(self.prepared, &segment.rules[position as usize], node, result);
            }
        }
        None
    }

    /// Tries the rules from the cursor on, and leaves it after the one that fires.
    #[inline(always)]
    fn fire_next<T: Tree>(&mut self, node: &T, cursor: &mut Cursor) -> Option<T> {
        if !self.has_rules(node) {
            return None;
        }
        while let Some(segment) = self.prepared.segments.get(cursor.segment) {
            if (cursor.position as usize) < segment.rules.len()
                && let Some((position, result)) = self.attempt(segment, cursor.position, node)
            {
                cursor.position = position + 1;
                return self.state.record(self.prepared, &segment.rules[position as usize], node, result);
            }
            *cursor = Cursor { segment: cursor.segment + 1, position: 0 };
        }
        None
    }

    #[inline(always)]
    fn attempt<T: Tree>(
        &mut self,
        segment: &Segment,
        from: u32,
        node: &T,
    ) -> Option<(u32, Result<T, Fault>)> {
        match &segment.fusion {
            _ if self.state.halted => None,
            Some(fusion) => fusion.function.get()?(node, segment.enabled & (!0 << from), &self.state.scope),
            None if segment.roots & kind_of(node) == 0 => None,
            None => self.attempt_each(segment, from, node),
        }
    }

    #[inline(never)]
    fn attempt_each<T: Tree>(
        &mut self,
        segment: &Segment,
        from: u32,
        node: &T,
    ) -> Option<(u32, Result<T, Fault>)> {
        let Some(sieve) = &segment.sieve else {
            return Some((0, self.attempt_alone(&segment.rules[0], node)?));
        };
        if segment.tree != TypeId::of::<T>() {
            return None;
        }
        let candidates = sieve.candidates(node.node().kind());
        let mut left = candidates.iter().copied().filter(|position| *position >= from);
        left.find_map(|position| {
            Some((position, self.attempt_alone(&segment.rules[position as usize], node)?))
        })
    }

    #[inline(never)]
    fn attempt_alone<T: Tree>(&mut self, rule: &Entry, node: &T) -> Option<Result<T, Fault>> {
        let Rule { body, restraint, .. } = &self.prepared.batch.rules[rule.index];
        let body = body.downcast_ref::<Body<T>>()?;
        if restraint.is_some_and(Restraint::heeds_retirement) && self.state.retired.contains(&rule.counter) {
            return None;
        }
        let started = (!self.state.attempts.is_empty()).then(Instant::now);
        let attempt = || body(node, &self.state.scope);
        let answer = if rule.on_trial { self.state.trial_meter.during(attempt) } else { attempt() };
        if let Some(started) = started {
            let (attempts, time) = &mut self.state.attempts[rule.counter];
            *attempts += 1;
            *time += started.elapsed();
        }
        let result = firing(node, answer)?;
        if let (Some(restraint), Ok(new)) = (restraint, &result) {
            if !restraint.allows(node, new) {
                return None;
            }
            if !self.state.retiring.contains(&rule.counter)
                && restraint.retires(|| firing(new, body(new, &self.state.scope)).is_some())
            {
                let is_at_once = *restraint == Restraint::Once;
                if is_at_once { &mut self.state.retired } else { &mut self.state.retiring }
                    .push(rule.counter);
            }
        }
        Some(result)
    }

    #[inline]
    fn check_context(&mut self, outcome: Result<(), Fault>) {
        if let Err(fault) = outcome {
            self.state.fail(&self.prepared.batch.name, fault);
        }
    }
}

fn is_child<T: Tree>(child: &T, parent: &T) -> bool {
    child.depth() < parent.depth() && {
        let siblings: SmallVec<[&T; 8]> = children(parent);
        siblings.iter().any(|sibling| sibling.ptr_eq(child))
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
        if self.pass.skips(node) || (!self.root_type_too && self.pass.is_root_type(node)) {
            None
        } else if self.pass.levels_left <= 0 || self.pass.is_shared(node) {
            self.pass.walk_slowly(node, self.seen - 1)
        } else {
            self.pass.walk(node)
        }
    }
}

/// The children of a node that is settled bottom-up.
struct Operands<'c, 'p, 's> {
    pass: &'c mut Pass<'p, 's>,
    seen: u32,
}

impl Mapper for Operands<'_, '_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
        self.seen += 1;
        if self.pass.skips(node) {
            None
        } else if self.pass.levels_left <= 0
            || self.pass.is_shared(node)
            || (self.pass.prepared.batch.order == Order::TopDown && self.pass.is_root_type(node))
        {
            self.pass.walk_slowly(node, self.seen - 1)
        } else {
            self.pass.settle_bottom_up(node)
        }
    }
}
