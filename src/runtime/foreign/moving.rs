//! Lowering that takes the input apart, and moves its unchanged parts into the result.
//!
//! The nodes above the changes stay where they are. Below those, the macro cannot move out of a type that it does not
//! see. So a node is swapped for a filler, and if its children are wanted, it stays as a shell that is cheap to clone.
//! What cannot be moved is lowered first, while the input is whole.

use std::any::{Any, TypeId};
use std::mem::replace;

use smallvec::SmallVec;

use super::lowerer::{Lowerer, Pile};
use super::places::Places;
use super::{Lifter, LowerError, Lowered, Mirrors};
use crate::runtime::grow;
use crate::runtime::tree::Tree;
use crate::runtime::walk::Visitor;

/// What becomes of an original.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Left,
    /// The result holds it unchanged.
    Wanted,
    /// And all above it can be taken apart.
    Movable,
    /// And one of its uses will get it.
    Claimed,
    /// It lies at this place of its pile's `wholes`.
    Moved(u32),
    /// It is not wanted as it is, and its children can be taken out.
    Open,
    /// It lies at this place of its pile's `shells`.
    Hollowed(u32),
}

/// How much a node's Rust value may hold besides its children.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heft {
    /// Only numbers and truth values.
    Scalars,
    /// Any fields.
    Declared,
    /// Anything: it is an `Other`.
    Undeclared,
}

/// A [`Pile`] of any tree. Each node that it is given is of that tree.
pub(super) trait AnyPile<S> {
    fn choose_filler(&mut self, lifter: &Lifter<'_, S>);
    fn opens(&self, position: usize, lifter: &Lifter<'_, S>) -> bool;
    /// Whether its children can be replaced in place. An undeclared node is owed a call of `with_children`.
    fn stays(&self, position: usize, lifter: &Lifter<'_, S>) -> bool;
    fn is_undeclared(&self, node: &dyn Any) -> bool;
    fn copy(&self, node: &dyn Any, lowerer: &Lowerer<'_, S>) -> Lowered<()>;
}

impl<S, T: Mirrors<S>> Default for Pile<S, T> {
    fn default() -> Self {
        let (wholes, shells, filler, opens_other, copies) = Default::default();
        Self { wholes, shells, filler, opens_other, copies }
    }
}

impl<S, T: Mirrors<S>> AnyPile<S> for Pile<S, T> {
    fn choose_filler(&mut self, lifter: &Lifter<'_, S>) {
        let weight = |node: &&T| (node.size(), node.heft());
        let all = || lifter.mirrors::<T>();
        let lightest =
            all().find(|node| weight(node) == (1, Heft::Scalars)).or_else(|| all().min_by_key(weight));
        let original = lightest.and_then(|node| lifter.original::<T>(lifter.origin_of(node)?.0));
        self.filler = original.map(|(foreign, _)| foreign.clone());
        self.opens_other = self.filler.as_mut().is_some_and(T::opens_other);
    }

    fn opens(&self, position: usize, lifter: &Lifter<'_, S>) -> bool {
        lifter.original::<T>(position).is_some_and(|(foreign, node)| match node.heft() {
            Heft::Undeclared => self.opens_other,
            Heft::Scalars | Heft::Declared => node.opens(foreign),
        })
    }

    fn stays(&self, position: usize, lifter: &Lifter<'_, S>) -> bool {
        lifter.original::<T>(position).is_some_and(|(foreign, node)| node.opens(foreign))
    }

    fn is_undeclared(&self, node: &dyn Any) -> bool {
        node.downcast_ref::<T>().is_some_and(|node| node.heft() == Heft::Undeclared)
    }

    fn copy(&self, node: &dyn Any, lowerer: &Lowerer<'_, S>) -> Lowered<()> {
        let Some(node) = node.downcast_ref::<T>() else { return Ok(()) };
        let value = lowerer.lower(node)?;
        self.copies.borrow_mut().entry(node.node().address()).or_default().push(value);
        Ok(())
    }
}

/// Makes `*foreign` the Rust value of `new`, which rules made from `old`.
///
/// # Safety
///
/// `lifter` has lifted `old` from `*foreign`, and nothing else borrows that. The lifter is not used afterwards.
pub(super) unsafe fn lower<S, T: Mirrors<S>>(
    lifter: &Lifter<'_, S>,
    foreign: *mut T::Of,
    old: &T,
    new: &T,
) -> Lowered<()> {
    let mut lowerer = Lowerer::new(lifter, new.size());
    if lowerer.remembers() {
        // SAFETY: the lowerer is done with the old value.
        return lowerer.lower(new).map(|value| unsafe { *foreign = value });
    }
    lowerer.piles = lifter.piles();
    lowerer.piles.iter_mut().for_each(|pile| pile.choose_filler(lifter));
    let fates = vec![Fate::Left; lifter.len()];
    let mut plan = Plan { lowerer: &lowerer, fates, edits: Vec::new(), step: Step::Want, outcome: Ok(()) };
    plan.compare(old, new);
    let Plan { fates, edits, outcome, .. } = plan;
    outcome?;
    lowerer.fates = fates;
    // SAFETY: a lowerer with fates follows none of the lifter's pointers.
    Editor { lowerer, edits: edits.into_iter() }.place(new, unsafe { &mut *foreign })
}

/// What is to be done to one place of the input.
enum Edit {
    Keep,
    /// The edits for its children follow.
    Enter,
    /// Its value is the original at this position.
    Replace(usize),
}

#[derive(Clone, Copy)]
enum Step {
    /// Finds the originals in the result.
    Want,
    /// Goes down the input as far as it can be taken apart.
    Reach,
    /// Gives each node of the result its original, or else a copy.
    Claim,
}

struct Plan<'p, 'l, S> {
    lowerer: &'p Lowerer<'l, S>,
    fates: Vec<Fate>,
    edits: Vec<Edit>,
    step: Step,
    outcome: Lowered<()>,
}

impl<S> Visitor<'_> for Plan<'_, '_, S> {
    fn node<T: Tree>(&mut self, node: &T) {
        if self.goes_below(node) {
            node.node().enter(|| node.visit(self));
        }
    }
}

/// The children of a node of the input.
#[derive(Default)]
struct Before<'t>(SmallVec<[&'t dyn Any; 4]>);

impl<'t> Visitor<'t> for Before<'t> {
    #[inline]
    fn node<T: Tree>(&mut self, node: &'t T) {
        self.0.push(node);
    }
}

/// Compares those with the nodes that have taken their places.
struct After<'a, 'p, 'l, S>(&'a mut Plan<'p, 'l, S>, std::slice::Iter<'a, &'a dyn Any>);

impl<S> Visitor<'_> for After<'_, '_, '_, S> {
    #[inline]
    fn node<T: Tree>(&mut self, new: &T) {
        match self.1.next().and_then(|old| old.downcast_ref()) {
            Some(old) => self.0.compare(old, new),
            None => self.0.outcome = Err(astray()),
        }
    }
}

#[cold]
fn astray() -> LowerError {
    LowerError::from_source("a node has other fields than its original")
}

impl<S> Plan<'_, '_, S> {
    /// Plans the edits of a place that holds the original of `old`.
    fn compare<T: Tree>(&mut self, old: &T, new: &T) {
        let lifter = self.lowerer.lifter;
        let (Some((position, _)), Some(list)) = (lifter.origin_of(old), lifter.list(TypeId::of::<T>()))
        else {
            return self.outcome = Err(astray());
        };
        if old.ptr_eq(new) {
            self.edits.push(Edit::Keep);
        } else if lifter.origin_of(new) == Some((position, false))
            && self.lowerer.piles[list].stays(position, lifter)
        {
            self.edits.push(Edit::Enter);
            let mut before = Before::default();
            old.visit(&mut before);
            old.node().enter(|| new.visit(&mut After(self, before.0.iter())));
        } else {
            self.edits.push(Edit::Replace(position));
            for (step, root) in [(Step::Want, new), (Step::Reach, old), (Step::Claim, new)] {
                self.step = step;
                self.node(root);
            }
        }
    }

    #[inline]
    fn goes_below<T: Tree>(&mut self, node: &T) -> bool {
        let lifter = self.lowerer.lifter;
        let Some(pile) = lifter.list(TypeId::of::<T>()).map(|list| &self.lowerer.piles[list]) else {
            return true;
        };
        let Some((position, edited)) = lifter.origin_of(node) else {
            return !(matches!(self.step, Step::Claim) && pile.is_undeclared(node))
                || self.copy(&**pile, node);
        };
        let is_unchanged = || lifter.mirror::<T>(position).is_some_and(|old| old.ptr_eq(node));
        let fate = &mut self.fates[position];
        match (self.step, *fate) {
            (Step::Want, _) if !is_unchanged() => return true,
            (Step::Want, Fate::Left) => *fate = Fate::Wanted,
            (Step::Reach, Fate::Wanted) => *fate = Fate::Movable,
            (Step::Reach, Fate::Left) if pile.opens(position, lifter) => {
                *fate = Fate::Open;
                return true;
            }
            (Step::Want | Step::Reach, _) => {}
            (Step::Claim, Fate::Movable) if is_unchanged() => *fate = Fate::Claimed,
            // An earlier place may have opened one that is unchanged. An edited `Other` may have the token of another.
            (Step::Claim, Fate::Open) if !(is_unchanged() || edited && pile.is_undeclared(node)) => {
                return true;
            }
            (Step::Claim, _) => return self.copy(&**pile, node),
        }
        false
    }

    /// Always false, as the copy has all below the node.
    fn copy(&mut self, pile: &dyn AnyPile<S>, node: &dyn Any) -> bool {
        if self.outcome.is_ok() {
            self.outcome = pile.copy(node, self.lowerer);
        }
        false
    }
}

/// Goes through the input in the order of the plan.
struct Editor<'l, S> {
    lowerer: Lowerer<'l, S>,
    edits: std::vec::IntoIter<Edit>,
}

impl<S> Places<S> for Editor<'_, S> {
    fn place<T: Mirrors<S>>(&mut self, new: &T, place: &mut T::Of) -> Lowered<()> {
        match self.edits.next().ok_or_else(astray)? {
            Edit::Keep => {}
            Edit::Enter => {
                grow(|| new.show_places(place, self))?;
                let slot = &mut self.lowerer.pile_mut::<T>().ok_or_else(astray)?.filler;
                let value = replace(place, slot.take().ok_or_else(astray)?);
                *slot = Some(replace(place, T::finished(value, None)?));
            }
            Edit::Replace(position) => {
                let lifter = self.lowerer.lifter;
                self.lowerer.place(lifter.mirror::<T>(position).ok_or_else(astray)?, place)?;
                *place = self.lowerer.lower(new)?;
            }
        }
        Ok(())
    }
}

impl<S> Places<S> for Lowerer<'_, S> {
    /// Takes a Rust value out of its place if the result needs it, whole or as a shell.
    fn place<T: Mirrors<S>>(&mut self, node: &T, place: &mut T::Of) -> Lowered<()> {
        let Some((position, _)) = self.lifter.origin_of(node) else { return Ok(()) };
        let is_whole = match self.fates[position] {
            Fate::Claimed => true,
            Fate::Open => grow(|| node.show_places(place, self)).map(|()| false)?,
            _ => return Ok(()),
        };
        let Some(Pile { wholes, shells, filler: Some(filler), .. }) = self.pile_mut::<T>() else {
            return Ok(());
        };
        let (value, wholes) = (replace(place, filler.clone()), wholes.get_mut());
        self.fates[position] = if is_whole {
            wholes.push(Some(value));
            Fate::Moved(wholes.len() as u32 - 1)
        } else {
            shells.push(value);
            Fate::Hollowed(shells.len() as u32 - 1)
        };
        Ok(())
    }
}
