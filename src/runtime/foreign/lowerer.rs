//! From mirrors back to Rust values.

use std::any::TypeId;
use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::moving::{AnyPile, Fate};
use super::{Lifter, LowerError, Lowered, Mirrors, lower_each, same_number};
use crate::runtime::grow;

/// Lowers nodes that rules made from those of one lift.
pub struct Lowerer<'l, S> {
    pub(super) lifter: &'l Lifter<'l, S>,
    /// One for each of the lifter's trees, if any value is to be kept.
    pub(super) piles: Vec<Box<dyn AnyPile<S> + 'l>>,
    /// Whether a node that is shared is lowered once.
    remembers: bool,
    /// By position. Empty unless the originals have been taken apart, so that the lifter's pointers are stale.
    pub(super) fates: Vec<Fate>,
}

/// Rust values that wait for their place in the result.
pub(super) struct Pile<S, T: Mirrors<S>> {
    /// Originals that move as they are.
    pub(super) wholes: RefCell<Vec<Option<T::Of>>>,
    /// Originals with the filler in the place of each child.
    pub(super) shells: Vec<T::Of>,
    pub(super) filler: Option<T::Of>,
    /// Whether the children of an undeclared node can be taken out.
    pub(super) opens_other: bool,
    /// By the address of a node, values that have been lowered for it.
    pub(super) copies: RefCell<FxHashMap<usize, Vec<T::Of>>>,
}

impl<'l, S> Lowerer<'l, S> {
    /// For a result of this size.
    pub(super) fn new(lifter: &'l Lifter<'l, S>, size: usize) -> Self {
        // Unless nodes are shared, a result is seldom so much larger than the input.
        let remembers = size > 4 * lifter.len() + 1024;
        Self {
            lifter,
            piles: if remembers { lifter.piles() } else { Vec::new() },
            remembers,
            fates: Vec::new(),
        }
    }

    pub(super) fn remembers(&self) -> bool {
        self.remembers
    }

    pub(super) fn pile<T: Mirrors<S>>(&self) -> Option<&Pile<S, T>> {
        let pile = &**self.piles.get(self.lifter.list(TypeId::of::<T>())?)?;
        // SAFETY: the lifter made that list's pile as a `Pile<S, T>`.
        Some(unsafe { &*std::ptr::from_ref(pile).cast() })
    }

    pub(super) fn pile_mut<T: Mirrors<S>>(&mut self) -> Option<&mut Pile<S, T>> {
        let pile = &mut **self.piles.get_mut(self.lifter.list(TypeId::of::<T>())?)?;
        // SAFETY: as in `pile`.
        Some(unsafe { &mut *std::ptr::from_mut(pile).cast() })
    }

    /// Whether an original still has its children.
    #[inline]
    pub fn sees_children(&self) -> bool {
        self.fates.is_empty()
    }

    /// The Rust value of a node.
    pub fn lower<T: Mirrors<S>>(&self, node: &T) -> Lowered<T::Of> {
        grow(|| match self.pile::<T>() {
            Some(pile) if !self.sees_children() => self.assembled(node, pile),
            Some(pile) if self.remembers && node.node().may_be_shared() => {
                let address = node.node().address();
                if let Some(known) = pile.copies.borrow().get(&address).and_then(|known| known.first()) {
                    return Ok(known.clone());
                }
                self.copied(node)
                    .inspect(|value| drop(pile.copies.borrow_mut().insert(address, vec![value.clone()])))
            }
            _ => self.copied(node),
        })
    }

    #[inline]
    fn copied<T: Mirrors<S>>(&self, node: &T) -> Lowered<T::Of> {
        let origin = self.lifter.origin_of(node);
        match origin.and_then(|(position, edited)| Some((self.original::<T>(position)?, edited))) {
            Some(((foreign, old), _)) if old.ptr_eq(node) => Ok(foreign.clone()),
            Some(((foreign, old), edited)) => {
                T::finished(node.patch(old, foreign, edited, self)?, (!edited).then_some(foreign))
            }
            None => T::finished(node.build(self)?, None),
        }
    }

    #[inline]
    fn assembled<T: Mirrors<S>>(&self, node: &T, pile: &Pile<S, T>) -> Lowered<T::Of> {
        if let Some(copy) = pile.copies.borrow_mut().get_mut(&node.node().address()).and_then(Vec::pop) {
            return Ok(copy);
        }
        let Some((position, edited)) = self.lifter.origin_of(node) else {
            return T::finished(node.build(self)?, None);
        };
        let lost = || LowerError::from_source("a part of the input was asked for twice");
        match (self.fates[position], self.lifter.mirror::<T>(position)) {
            (Fate::Moved(at), _) => pile.wholes.borrow_mut()[at as usize].take().ok_or_else(lost),
            (Fate::Hollowed(at), Some(old)) => {
                T::finished(node.patch(old, &pile.shells[at as usize], edited, self)?, None)
            }
            _ => Err(lost()),
        }
    }

    fn original<T: Mirrors<S>>(&self, position: usize) -> Option<(&T::Of, &T)> {
        self.sees_children().then(|| self.lifter.original(position))?
    }

    /// The Rust value that an `Other` with this token and so many children is made from.
    pub fn shell<T: Mirrors<S>>(&self, token: i64, children: usize) -> Lowered<T::Of> {
        let original = usize::try_from(token).ok().and_then(|position| self.original::<T>(position));
        let unknown = || LowerError::from_source(format!("no node that was lifted has the token {token}"));
        let stand_in = || {
            let all = self.lifter.stand_ins::<T>();
            let alike: Vec<&T::Of> = all.filter(|other| T::children_of(other).len() == children).collect();
            Some(alike[token.unsigned_abs().checked_rem(alike.len() as u64)? as usize])
        };
        original.map(|(foreign, _)| foreign).or_else(stand_in).cloned().ok_or_else(unknown)
    }

    /// The Rust values of some nodes.
    pub fn each<T: Mirrors<S>>(&self, nodes: &[T]) -> Lowered<Vec<T::Of>> {
        lower_each(nodes, |node| self.lower(node))
    }

    /// A Rust value with other children.
    pub fn with_children<T: Mirrors<S>>(&self, foreign: T::Of, children: Vec<T::Of>) -> Lowered<T::Of> {
        same_number(T::children_of(&foreign).len(), children.len())?;
        T::with_children_of(foreign, children)
    }
}
