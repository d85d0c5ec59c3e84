//! Lowering that takes the input apart, and moves its unchanged parts into the result.
//!
//! The macro cannot move out of a type that it does not see. So each node above a change is swapped for a filler,
//! and stays as a shell that is cheap to clone. What cannot be moved is lowered first, while the input is whole.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::mem::replace;

use super::lowerer::{Lowerer, Pile};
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

/// The Rust value of `new`, which rules made from `old`.
///
/// # Safety
///
/// `lifter` has lifted `old` from `*foreign`, and nothing else borrows that. The lifter is not used afterwards.
pub(super) unsafe fn lower<S, T: Mirrors<S>>(
    lifter: &Lifter<'_, S>,
    foreign: *mut T::Of,
    old: &T,
    new: &T,
) -> Lowered<T::Of> {
    let mut lowerer = Lowerer::new(lifter, new.size());
    if lowerer.remembers() {
        return lowerer.lower(new);
    }
    lowerer.piles = lifter.piles();
    lowerer.piles.iter_mut().for_each(|pile| pile.choose_filler(lifter));
    let fates = vec![Fate::Left; lifter.len()];
    let mut plan = Plan { lowerer: &lowerer, fates, step: Step::Want, outcome: Ok(()) };
    for (step, root) in [(Step::Want, new), (Step::Reach, old), (Step::Claim, new)] {
        plan.step = step;
        plan.node(root);
    }
    plan.outcome?;
    lowerer.fates = plan.fates;
    // SAFETY: a lowerer with fates follows none of the lifter's pointers.
    lowerer.take(old, unsafe { &mut *foreign })?;
    lowerer.lower(new)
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

impl<S> Plan<'_, '_, S> {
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
            (Step::Want, _) if is_unchanged() => *fate = Fate::Wanted,
            (Step::Want, _) => return true,
            (Step::Reach, Fate::Wanted) => *fate = Fate::Movable,
            (Step::Reach, Fate::Left) if pile.opens(position, lifter) => {
                *fate = Fate::Open;
                return true;
            }
            (Step::Reach, _) => {}
            (Step::Claim, Fate::Movable) if is_unchanged() => *fate = Fate::Claimed,
            // An `Other` that was edited may have the token of another.
            (Step::Claim, Fate::Open) if !(edited && pile.is_undeclared(node)) => return true,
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

impl<S> Lowerer<'_, S> {
    /// Takes a Rust value out of its place if the result needs it, whole or as a shell.
    fn take<T: Mirrors<S>>(&mut self, node: &T, place: &mut T::Of) -> Lowered<()> {
        let Some((position, _)) = self.lifter.origin_of(node) else { return Ok(()) };
        let is_whole = match self.fates[position] {
            Fate::Claimed => true,
            Fate::Open => grow(|| node.hollow(place, self)).map(|()| false)?,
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

    /// Takes the values of some nodes out of the field that holds them.
    #[inline]
    pub fn take_field<T: Mirrors<S>, V>(
        &mut self,
        nodes: &[T],
        field: &mut V,
        reach: Option<Reach<T::Of, V>>,
    ) -> Lowered<()> {
        let mut each = nodes.iter().enumerate();
        each.try_for_each(|(at, node)| match reach.and_then(|reach| reach(field, at)) {
            Some(place) => self.take(node, place),
            None => Ok(()),
        })
    }

    /// Takes the values of some nodes out of the places that `children_mut` gave.
    pub fn take_children<T: Mirrors<S>>(
        &mut self,
        nodes: &[T],
        places: Option<Vec<&mut T::Of>>,
    ) -> Lowered<()> {
        let places = places.filter(|places| places.len() == nodes.len());
        let places =
            places.ok_or_else(|| LowerError::from_source("`children_mut` differs from `children`"))?;
        nodes.iter().zip(places).try_for_each(|(node, place)| self.take(node, place))
    }
}

/// The way from a field `V` to the value at a position in it.
pub type Reach<N, V> = fn(&mut V, usize) -> Option<&mut N>;

/// A Rust field `V` that holds values `N`. For `(&Field::of(field)).reach()`, rustc prefers [`Owning`].
pub struct Field<N, V>(PhantomData<(N, V)>);

impl<N, V> Field<N, V> {
    /// That of this value's type.
    #[inline]
    pub fn of(_: &V) -> Self {
        Self(PhantomData)
    }
}

/// See [`Field`].
pub trait Owning<N, V> {
    /// The values can be taken out.
    fn reach(&self) -> Option<Reach<N, V>>;
}

macro_rules! owning {
    ($($holder:ty => $reach:expr,)*) => {$(
        impl<N> Owning<N, $holder> for Field<N, $holder> {
            #[inline]
            fn reach(&self) -> Option<Reach<N, $holder>> {
                Some($reach)
            }
        }
    )*};
}

owning! {
    N => |field, _| Some(field),
    Box<N> => |field, _| Some(field),
    Option<N> => |field, _| field.as_mut(),
    Option<Box<N>> => |field, _| field.as_deref_mut(),
    Vec<N> => |field, at| field.get_mut(at),
    Vec<Box<N>> => |field, at| Some(field.get_mut(at)?),
}

/// See [`Field`].
pub trait NotOwning<N, V> {
    /// They are shared, or in a collection that is not known.
    #[inline]
    fn reach(&self) -> Option<Reach<N, V>> {
        None
    }
}

impl<N, V> NotOwning<N, V> for &Field<N, V> {}
