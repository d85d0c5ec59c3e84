//! The shared, immutable cell behind every tree.

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::thread::LocalKey;

use rustc_hash::FxHasher;

use super::collections::{Id, IdSet};
use super::foreign::Origin;
use super::slabs::{Blank, Spares};
use super::tagged::Tagged;
use super::tree::Tree;
use super::walk::Visitor;
use super::{grow, sharing, work};

/// A recursion over a tree no deeper than this fits in the stack that [`grow`] guarantees.
const SHALLOW: u32 = if cfg!(debug_assertions) { 8 } else { 40 };

/// A comparison pays so many steps for each pair of nodes of more than `LARGE` nodes that it enters.
const COMPARISON: u64 = 16;
const LARGE: u32 = 256;

/// The variants of a tree, with their fields.
pub trait Kind: Tagged + Eq + Debug + Sized + 'static {
    /// A slot for each property of the tree.
    type Cache: Default;

    /// Whether a slot may hold nodes. Those are no children, so the node's depth does not count them.
    const CACHES_NODES: bool = false;

    /// Whether this one Rust type stands for many trees, as the interpreter's does.
    const MANY_TREES: bool = false;

    /// Which of those trees the variant belongs to.
    fn tree(&self) -> usize {
        0
    }

    /// The variant's number among those of all trees in the program.
    fn number(&self) -> u32;

    /// What a search needs to know of the variant.
    fn role(&self) -> Role {
        Role::Other
    }

    /// Whether two equal nodes of its tree may differ: in what they carry, or in their Rust values.
    fn hides_parts(&self) -> bool {
        false
    }

    /// Where a node of an `extern tree` notes the value that it was lifted from.
    #[inline]
    fn origin(_cache: &Self::Cache) -> Option<&Origin> {
        None
    }

    /// Where its nodes get their room, unless each is to be allocated by itself.
    #[inline]
    fn spares() -> Option<&'static LocalKey<Spares<Self>>> {
        None
    }
}

/// What a search needs to know of a variant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is marked `constant`.
    Constant,
    /// Each field that is compared is one child of its own tree.
    Plain,
    /// Neither.
    Other,
}

/// The bit that stands for a variant in a set of kinds. Variants may share one: the sets only rule out.
#[inline]
pub const fn kind_bit(number: u32) -> u64 {
    1 << (number % u64::BITS)
}

/// The bit of a node's own kind.
#[inline]
pub fn kind_of(node: &impl Tree) -> u64 {
    kind_bit(node.node().kind().number())
}

/// What a node knows about everything below it.
#[derive(Clone, Copy)]
#[repr(C, packed(4))] // so that the count of a cell's owners fits beside it
struct Summary {
    kinds: u64,
    size: u32,
    depth: u32,
    id_limit: u32,
}

/// The summary and the hash of a node to be. It visits each field, and hashes it.
pub struct Header {
    summary: Summary,
    hasher: FxHasher,
}

impl Header {
    /// For a node of the variant with this number.
    #[inline]
    pub fn new(number: u32) -> Self {
        let summary = Summary { kinds: kind_bit(number), size: 1, depth: 1, id_limit: 0 };
        let mut header = Self { summary, hasher: FxHasher::default() };
        header.hash(&number);
        header
    }

    /// One more than the highest id that it has been shown.
    pub fn id_limit(&self) -> u32 {
        self.summary.id_limit
    }

    /// Takes all of a field into the hash.
    #[inline]
    pub fn hash(&mut self, field: &impl Hash) {
        field.hash(&mut self.hasher);
    }
}

impl Visitor<'_> for Header {
    #[inline]
    fn node<T: Tree>(&mut self, node: &T) {
        let (own, child) = (&mut self.summary, &node.node().cell().summary);
        own.kinds |= child.kinds;
        own.size = own.size.saturating_add(child.size);
        own.depth = own.depth.max(child.depth + 1);
        own.id_limit = own.id_limit.max(child.id_limit);
    }

    #[inline]
    fn id<I: Id>(&mut self, id: I) {
        self.summary.id_limit = self.summary.id_limit.max(id.number().saturating_add(1));
    }

    #[inline]
    fn ids<I: Id>(&mut self, ids: &IdSet<I>) {
        if let Some(last) = ids.last() {
            self.id(last);
        }
    }
}

/// Visits a field for a header, and hashes just the nodes and ids in it. Their order counts, so this is not
/// for a field that holds a set or a map.
pub struct Hashing<'h>(pub &'h mut Header);

impl Visitor<'_> for Hashing<'_> {
    #[inline]
    fn node<T: Tree>(&mut self, node: &T) {
        self.0.node(node);
        self.0.hash(node);
    }

    #[inline]
    fn id<I: Id>(&mut self, id: I) {
        self.0.id(id);
        self.0.hash(&id);
    }

    #[inline]
    fn ids<I: Id>(&mut self, ids: &IdSet<I>) {
        self.0.ids(ids);
        self.0.hash(&ids.signature());
    }
}

#[repr(C)] // what a pass reads of a node it skips stays together
pub(super) struct Cell<K: Kind> {
    finished: AtomicU64,
    summary: Summary,
    owners: AtomicU32,
    /// The hash, above a byte for the cell's slot in its slab.
    stamp: u64,
    kind: K,
    cache: K::Cache,
}

/// A counted pointer to a variant, its summary and its cached properties.
pub struct Node<K: Kind>(NonNull<Cell<K>>, PhantomData<Cell<K>>);

// SAFETY: as for an `Arc`, whose way of counting this has.
unsafe impl<K: Kind<Cache: Send + Sync> + Send + Sync> Send for Node<K> {}
unsafe impl<K: Kind<Cache: Send + Sync> + Send + Sync> Sync for Node<K> {}

impl<K: Kind<Cache: RefUnwindSafe> + RefUnwindSafe> UnwindSafe for Node<K> {}

impl<K: Kind> Drop for Node<K> {
    #[inline]
    fn drop(&mut self) {
        if self.is_unique() || self.cell().owners.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: this was the last owner.
            unsafe { destroy(self.0) };
        }
    }
}

/// # Safety
///
/// The cell is a node's, and has no owner left.
#[inline(never)]
unsafe fn destroy<K: Kind>(cell: NonNull<Cell<K>>) {
    unsafe {
        let (slot, depth) = (cell.as_ref().stamp as u8, cell.as_ref().summary.depth);
        if K::CACHES_NODES || depth > SHALLOW {
            grow(|| cell.drop_in_place())
        } else {
            cell.drop_in_place()
        }
        Blank::recycle(cell, slot);
    }
}

impl<K: Kind> Node<K> {
    /// A node with no properties filled in.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(header: Header, kind: K) -> Self {
        // Allocated first, so that the cell is built in place and not copied from the stack.
        let (cell, slot) = Blank::<K>::new().into_parts();
        // SAFETY: a blank has room for a cell, and no other user.
        unsafe {
            cell.write(Cell {
                finished: AtomicU64::new(0),
                summary: header.summary,
                owners: AtomicU32::new(1),
                stamp: header.hasher.finish() << u8::BITS | u64::from(slot),
                kind,
                cache: K::Cache::default(),
            });
        }
        Self(cell, PhantomData)
    }

    #[inline(always)]
    fn cell(&self) -> &Cell<K> {
        // SAFETY: the cell lives for as long as it has an owner.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn hash_value(&self) -> u64 {
        self.cell().stamp >> u8::BITS
    }

    /// The variant.
    #[inline]
    pub fn kind(&self) -> &K {
        &self.cell().kind
    }

    /// The cached properties.
    #[inline]
    pub fn cache(&self) -> &K::Cache {
        &self.cell().cache
    }

    /// The cached properties, while the node is new and has no second owner.
    #[inline]
    pub fn cache_mut(&mut self) -> Option<&mut K::Cache> {
        // SAFETY: all other references to the cell come from its only owner, which is borrowed.
        if self.is_unique() { Some(unsafe { &mut self.0.as_mut().cache }) } else { None }
    }

    /// The bits of the node's own kind and of all below it.
    #[inline]
    pub fn kinds(&self) -> u64 {
        self.cell().summary.kinds
    }

    /// Identifies the allocation for as long as it lives.
    #[inline]
    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    #[inline]
    pub(crate) fn size(&self) -> u32 {
        self.cell().summary.size
    }

    #[inline]
    pub(crate) fn depth(&self) -> u32 {
        self.cell().summary.depth
    }

    /// Whether a walk may come here along several paths, and often enough to matter. One owner is no proof of the
    /// opposite, since that may be a shared list.
    #[inline]
    pub(crate) fn may_be_shared(&self) -> bool {
        self.size() > LARGE || !self.is_unique()
    }

    #[inline]
    pub(crate) fn is_unique(&self) -> bool {
        self.cell().owners.load(Ordering::Acquire) == 1
    }

    /// One more than the highest id in the tree.
    pub(crate) fn id_limit(&self) -> u32 {
        self.cell().summary.id_limit
    }

    /// The executor's note of which batches are done with this subtree.
    #[inline]
    pub(crate) fn finished(&self) -> u64 {
        self.cell().finished.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn set_finished(&self, mark: u64) {
        self.cell().finished.store(mark, Ordering::Relaxed);
    }

    /// Runs a step of a recursion into this node's children, with stack to spare.
    #[inline(always)]
    pub(crate) fn enter<R>(&self, step: impl FnOnce() -> R) -> R {
        if self.depth() > SHALLOW { grow(step) } else { step() }
    }

    #[inline(never)]
    fn equal_fields(&self, other: &Self) -> bool {
        let compare = || self.enter(|| self.kind() == other.kind());
        if self.size() <= LARGE {
            return compare();
        }
        work::spend(COMPARISON);
        sharing::equal_once([self.address(), other.address()], compare)
    }
}

impl<K: Kind> Clone for Node<K> {
    #[inline]
    fn clone(&self) -> Self {
        // So many owners would fill 16 GiB, unless they were leaked.
        if self.cell().owners.fetch_add(1, Ordering::Relaxed) > u32::MAX / 2 {
            std::process::abort();
        }
        Self(self.0, PhantomData)
    }
}

impl<K: Kind> PartialEq for Node<K> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || (self.hash_value() == other.hash_value() && self.equal_fields(other))
    }
}

impl<K: Kind> Eq for Node<K> {}

impl<K: Kind> Hash for Node<K> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash_value());
    }
}

impl<K: Kind> Debug for Node<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        sharing::show_once(self.address(), self.size() as usize, |is_first| {
            if is_first { grow(|| self.kind().fmt(f)) } else { f.write_str("..") }
        })
    }
}
