//! The nodes of one lift, each with its original.

use std::any::{Any, TypeId};
use std::fmt::{Display, Write};
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{EDITED, LowerError, Lowered, Mirrors, lower_each, origin, same_number};
use crate::runtime::collections::{List, Str};
use crate::runtime::grow;

/// The nodes of one lift, of all trees. `S` is a `&str` with the lifetime that their Rust types have.
pub struct Lifter<'a, S> {
    number: u32,
    /// Each Rust value, with the list that has its mirror, and the place in that. The list's type tells that of the
    /// value. `dyn Any` would need `'static`.
    originals: Vec<(*const (), u32, u32)>,
    /// A `Vec` for each tree.
    mirrors: Vec<(TypeId, Box<dyn Any>)>,
    /// By address and list, so that a value is lifted once, however many parents or variants ask for it.
    positions: FxHashMap<(usize, u32), usize>,
    /// All originals before this one are in there. Of the others, only those that may be shared.
    indexed: usize,
    buffer: String,
    /// The positions of undeclared nodes that are unlike all before them, by a hash.
    tokens: FxHashMap<u64, Vec<usize>>,
    /// What an `Other` may become that has no original, each with the type of its mirror.
    stand_ins: Vec<(*const (), TypeId)>,
    /// The strings that the values borrow.
    pub(super) texts: FxHashSet<S>,
    /// No other `S` may take its place, or the pointers would be read as other types.
    borrows: PhantomData<(&'a (), *mut S)>,
}

impl<'a, S> Lifter<'a, S> {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self {
            number: NEXT.fetch_add(1, Ordering::Relaxed) | 1 << 31,
            originals: Vec::new(),
            mirrors: Vec::new(),
            positions: FxHashMap::default(),
            indexed: 0,
            buffer: String::new(),
            tokens: FxHashMap::default(),
            stand_ins: Vec::new(),
            texts: FxHashSet::default(),
            borrows: PhantomData,
        }
    }

    pub(super) fn with_stand_ins<T: Mirrors<S, Of: 'a>>(values: impl Iterator<Item = &'a T::Of>) -> Self {
        let stand_ins = values.map(|value| (std::ptr::from_ref(value).cast(), TypeId::of::<T>()));
        Self { stand_ins: stand_ins.collect(), ..Self::new() }
    }

    fn original<T: Mirrors<S>>(&self, position: usize) -> Option<(&T::Of, &T)> {
        let (foreign, list, place) = self.originals.get(position)?;
        let mirrors: &Vec<T> = self.mirrors[*list as usize].1.downcast_ref()?;
        // SAFETY: `held` was given a `&'a T::Of` with each mirror of type `T`.
        Some((unsafe { &*foreign.cast() }, &mirrors[*place as usize]))
    }

    #[inline]
    fn list_of<T: Mirrors<S>>(&mut self) -> u32 {
        let known = self.mirrors.iter().position(|(tree, _)| *tree == TypeId::of::<T>());
        known.unwrap_or_else(|| {
            self.mirrors.push((TypeId::of::<T>(), Box::new(Vec::<T>::new())));
            self.mirrors.len() - 1
        }) as u32
    }

    /// The mirror of a value.
    pub fn node<T: Mirrors<S>>(&mut self, foreign: &'a T::Of) -> T {
        self.held(foreign, true)
    }

    /// The same, and quicker for a value that has one parent.
    pub fn held<T: Mirrors<S>>(&mut self, foreign: &'a T::Of, may_be_shared: bool) -> T {
        let (address, list) = (std::ptr::from_ref(foreign).cast::<()>(), self.list_of::<T>());
        if (may_be_shared || self.indexed > 0)
            && let Some((_, known)) =
                self.positions.get(&(address.addr(), list)).and_then(|at| self.original::<T>(*at))
        {
            return known.clone();
        }
        let mirror = grow(|| T::lift_declared(foreign, self).unwrap_or_else(|| T::lift_other(foreign, self)));
        let position = self.originals.len();
        if let Some(origin) = origin(&mirror) {
            origin.store(u64::from(self.number) << 32 | position as u64, Ordering::Relaxed);
        }
        if may_be_shared {
            self.positions.insert((address.addr(), list), position);
        }
        if let Some(mirrors) = self.mirrors[list as usize].1.downcast_mut::<Vec<T>>() {
            self.originals.push((address, list, mirrors.len() as u32));
            mirrors.push(mirror.clone());
        }
        mirror
    }

    /// A variant has turned out not to fit, so the next may ask for the same children.
    #[cold]
    pub fn expect_repeats(&mut self) {
        let news = (self.indexed..).zip(&self.originals[self.indexed..]);
        self.positions.extend(news.map(|(position, (address, list, _))| ((address.addr(), *list), position)));
        self.indexed = self.originals.len();
    }

    /// What a value displays.
    pub fn text(&mut self, value: &(impl Display + ?Sized)) -> Str {
        self.buffer.clear();
        let _ = write!(self.buffer, "{value}");
        self.buffer.as_str().into()
    }

    /// The mirrors of some values.
    pub fn nodes<T: Mirrors<S>>(&mut self, values: Vec<&'a T::Of>) -> List<T> {
        values.into_iter().map(|value| self.node(value)).collect()
    }

    /// The position of the first value equal to this one, which is about to take the next position.
    pub fn token<T: Mirrors<S>>(&mut self, foreign: &T::Of, children: &List<T>) -> i64 {
        let own = self.originals.len();
        let Some(identity) = T::identity_of(foreign) else { return own as i64 };
        // The children's hashes are at hand. Hashing the value would walk all of it again at each level.
        let hash = if children.is_empty() {
            FxBuildHasher.hash_one(&identity)
        } else {
            FxBuildHasher.hash_one(children)
        };
        let is_same = |position: &&usize| {
            self.original::<T>(**position).is_some_and(|(earlier, _)| T::are_identical(earlier, foreign))
        };
        if let Some(first) = self.tokens.get(&hash).and_then(|candidates| candidates.iter().find(is_same)) {
            return *first as i64;
        }
        self.tokens.entry(hash).or_default().push(own);
        own as i64
    }

    /// The Rust value of a node.
    pub fn lower<T: Mirrors<S>>(&self, node: &T) -> Lowered<T::Of> {
        let origin = origin(node).map_or(0, |origin| origin.load(Ordering::Relaxed));
        let (position, edited) = ((origin % EDITED) as usize, origin & EDITED != 0);
        let original = self.original::<T>(position).filter(|_| origin >> 32 == u64::from(self.number));
        grow(|| match original {
            Some((foreign, old)) if old.ptr_eq(node) => Ok(foreign.clone()),
            Some((foreign, old)) => {
                T::finished(node.patch(old, foreign, edited, self)?, (!edited).then_some(foreign))
            }
            None => T::finished(node.build(self)?, None),
        })
    }

    /// The Rust value that an `Other` with this token and so many children is made from.
    pub fn shell<T: Mirrors<S>>(&self, token: i64, children: usize) -> Lowered<T::Of> {
        let original = usize::try_from(token).ok().and_then(|position| self.original::<T>(position));
        let unknown = || LowerError::from_source(format!("no node that was lifted has the token {token}"));
        let stand_in = || {
            let own = self.stand_ins.iter().filter(|(_, tree)| *tree == TypeId::of::<T>());
            // SAFETY: `with_stand_ins` was given a `&'a T::Of` with each of these.
            let all = own.map(|(value, _)| unsafe { &*value.cast::<T::Of>() });
            let alike: Vec<&T::Of> = all.filter(|other| T::children_of(other).len() == children).collect();
            Some(alike[token.unsigned_abs().checked_rem(alike.len() as u64)? as usize])
        };
        original.map(|(foreign, _)| foreign).or_else(stand_in).cloned().ok_or_else(unknown)
    }

    /// A Rust value with other children.
    pub fn with_children<T: Mirrors<S>>(&self, foreign: T::Of, children: &[T]) -> Lowered<T::Of> {
        same_number(T::children_of(&foreign).len(), children.len())?;
        T::with_children_of(foreign, lower_each(children, |child| self.lower(child))?)
    }
}
