//! The nodes of one lift, each with its original.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute_copy};
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::lowerer::Pile;
use super::moving::AnyPile;
use super::{EDITED, Mirrors, origin};
use crate::runtime::collections::List;
use crate::runtime::grow;
use crate::runtime::tree::Tree;

/// The nodes of one lift, of all trees. `S` is a `&str` with the lifetime that their Rust types have.
pub struct Lifter<'a, S> {
    number: u32,
    originals: Vec<Original>,
    lists: Vec<Mirrored<'a, S>>,
    /// By address and list, so that a value is lifted once, however many parents or variants ask for it.
    positions: FxHashMap<(usize, u32), usize>,
    /// All originals before this one are in there. Of the others, only those that may be shared.
    indexed: usize,
    pub(super) buffer: String,
    /// The positions of undeclared nodes that are unlike all before them, by a hash.
    tokens: FxHashMap<u64, Vec<usize>>,
    /// What an `Other` may become that has no original, each with the type of its mirror.
    stand_ins: Vec<(*const (), TypeId)>,
    /// The strings that the values borrow.
    pub(super) texts: FxHashSet<S>,
    /// No other `S` may take its place, or the pointers would be read as other types.
    borrows: PhantomData<(&'a (), *mut S)>,
}

/// A value that has been lifted. The list tells the types of both parts, as `dyn Any` would need `'static`.
struct Original {
    foreign: *const (),
    /// It is not counted as an owner, or each node would look shared to the executor.
    mirror: MaybeUninit<*const ()>,
    list: u32,
}

/// The mirrors of one tree.
struct Mirrored<'a, S> {
    tree: TypeId,
    /// A `Vec` of nodes. Each mirror is in one of the lists, or below one that is.
    owners: Box<dyn Any>,
    new_pile: fn() -> Box<dyn AnyPile<S> + 'a>,
}

impl<'a, S: 'a> Lifter<'a, S> {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self {
            number: NEXT.fetch_add(1, Ordering::Relaxed) | 1 << 31,
            originals: Vec::new(),
            lists: Vec::new(),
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

    pub(super) fn stand_ins<T: Mirrors<S, Of: 'a>>(&self) -> impl Iterator<Item = &'a T::Of> {
        let own = self.stand_ins.iter().filter(|(_, tree)| *tree == TypeId::of::<T>());
        // SAFETY: `with_stand_ins` was given a `&'a T::Of` with each of these.
        own.map(|(value, _)| unsafe { &*value.cast::<T::Of>() })
    }

    /// How many values it has lifted.
    pub(super) fn len(&self) -> usize {
        self.originals.len()
    }

    /// The position of a node's original, if that is of this lift, and whether `with` made the node.
    #[inline]
    pub(super) fn origin_of(&self, node: &impl Tree) -> Option<(usize, bool)> {
        let origin = origin(node)?.load(Ordering::Relaxed);
        (origin >> 32 == u64::from(self.number)).then_some(((origin % EDITED) as usize, origin & EDITED != 0))
    }

    #[inline]
    pub(super) fn mirror<T: Tree>(&self, position: usize) -> Option<&T> {
        let Original { mirror, list, .. } = self.originals.get(position)?;
        // SAFETY: `held` has put a node of the list's tree there, which lives as long as the `owners`.
        (self.lists[*list as usize].tree == TypeId::of::<T>()).then(|| unsafe { &*mirror.as_ptr().cast() })
    }

    pub(super) fn mirrors<T: Tree>(&self) -> impl Iterator<Item = &T> {
        (0..self.len()).filter_map(|position| self.mirror(position))
    }

    #[inline]
    pub(super) fn original<T: Mirrors<S>>(&self, position: usize) -> Option<(&T::Of, &T)> {
        let mirror: &T = self.mirror(position)?;
        // SAFETY: `held` was given a `&'a T::Of` with each mirror of type `T`.
        Some((unsafe { &*self.originals[position].foreign.cast() }, mirror))
    }

    /// An empty one for each list.
    pub(super) fn piles(&self) -> Vec<Box<dyn AnyPile<S> + 'a>> {
        self.lists.iter().map(|list| (list.new_pile)()).collect()
    }

    #[inline]
    pub(super) fn list(&self, tree: TypeId) -> Option<usize> {
        self.lists.iter().position(|list| list.tree == tree)
    }

    #[inline]
    fn list_of<T: Mirrors<S, Of: 'a>>(&mut self) -> u32 {
        self.list(TypeId::of::<T>()).unwrap_or_else(|| self.new_list::<T>()) as u32
    }

    #[cold]
    fn new_list<T: Mirrors<S, Of: 'a>>(&mut self) -> usize {
        self.lists.push(Mirrored {
            tree: TypeId::of::<T>(),
            owners: Box::new(Vec::<T>::new()),
            new_pile: || Box::new(Pile::<S, T>::default()),
        });
        self.lists.len() - 1
    }

    /// The mirror of a value.
    pub fn node<T: Mirrors<S>>(&mut self, foreign: &'a T::Of) -> T {
        let mirror: T = self.held(foreign, true);
        let list = self.list_of::<T>();
        if let Some(owners) = self.lists[list as usize].owners.downcast_mut::<Vec<T>>() {
            owners.push(mirror.clone());
        }
        mirror
    }

    /// The same, for a mirror that is certain to become a field of the one being lifted. That must keep it alive,
    /// since the lifter reads it later. This would be `unsafe` if generated code could say so under `forbid`.
    #[inline]
    pub fn held<T: Mirrors<S>>(&mut self, foreign: &'a T::Of, may_be_shared: bool) -> T {
        if may_be_shared || self.indexed > 0 {
            self.looked_up(foreign, may_be_shared)
        } else {
            self.anew(foreign)
        }
    }

    #[inline(never)]
    fn looked_up<T: Mirrors<S>>(&mut self, foreign: &'a T::Of, may_be_shared: bool) -> T {
        let key = (std::ptr::from_ref(foreign).addr(), self.list_of::<T>());
        if let Some(known) = self.positions.get(&key).and_then(|at| self.mirror::<T>(*at)) {
            return known.clone();
        }
        let mirror: T = self.anew(foreign);
        if may_be_shared {
            self.positions.insert(key, self.originals.len() - 1);
        }
        mirror
    }

    fn anew<T: Mirrors<S>>(&mut self, foreign: &'a T::Of) -> T {
        const { assert!(size_of::<T>() == size_of::<*const ()>() && align_of::<T>() <= align_of::<*const ()>()) };
        let node = grow(|| T::lift_declared(foreign, self).unwrap_or_else(|| T::lift_other(foreign, self)));
        if let Some(origin) = origin(&node) {
            origin.store(u64::from(self.number) << 32 | self.originals.len() as u64, Ordering::Relaxed);
        }
        // SAFETY: the sizes are equal, and any bytes are a `MaybeUninit`.
        let (list, mirror) = (self.list_of::<T>(), unsafe { transmute_copy(&node) });
        self.originals.push(Original { foreign: std::ptr::from_ref(foreign).cast(), mirror, list });
        node
    }

    /// A variant has turned out not to fit, so the next may ask for the same children.
    #[cold]
    pub fn expect_repeats(&mut self) {
        let news = (self.indexed..).zip(&self.originals[self.indexed..]);
        self.positions.extend(news.map(|(position, own)| ((own.foreign.addr(), own.list), position)));
        self.indexed = self.originals.len();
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
}
