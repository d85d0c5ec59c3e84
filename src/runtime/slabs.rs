//! Room for the nodes of one tree. Those that are built one after the other lie side by side, and the room of one
//! that has just been dropped is used first. With a general allocator, walks spent most of their time waiting for memory.

use std::cell::RefCell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::node::{Cell, Kind};

/// About the size of a slab. It is freed with the last of its nodes, so one node may keep so much alive.
const SLAB_BYTES: usize = 4096;

/// How many blanks, and how many bytes of empty slabs, a thread keeps for each tree.
const BLANKS: usize = 256;
const SPARE_BYTES: usize = 4 << 20;

/// Its first slot counts those of the others that a node or a [`Blank`] has.
type Slab<K> = Box<[MaybeUninit<Cell<K>>]>;

/// The room that a thread has at hand.
pub struct Spares<K: Kind> {
    blanks: RefCell<Vec<Blank<K>>>,
    slabs: RefCell<Vec<Slab<K>>>,
}

impl<K: Kind> Spares<K> {
    /// None yet.
    #[allow(clippy::declare_interior_mutable_const, reason = "each thread starts from a copy")]
    pub const NONE: Self = Self { blanks: RefCell::new(Vec::new()), slabs: RefCell::new(Vec::new()) };
}

/// Owns the room for one cell.
pub(super) struct Blank<K: Kind> {
    cell: NonNull<Cell<K>>,
    /// Its position in its slab, or 0 if it is an allocation of its own.
    slot: u8,
}

impl<K: Kind> Blank<K> {
    const SLOTS: usize = match SLAB_BYTES / size_of::<Cell<K>>() {
        ..8 => 8,
        slots => slots,
    };

    #[inline]
    pub(super) fn new() -> Self {
        let spare =
            K::spares().and_then(|spares| spares.try_with(|own| own.blanks.borrow_mut().pop()).ok()?);
        spare.unwrap_or_else(Self::allocated)
    }

    #[inline(never)]
    fn allocated() -> Self {
        let in_slab = K::spares().and_then(|spares| spares.try_with(Self::first_of_slab).ok());
        in_slab.unwrap_or_else(|| Self {
            cell: NonNull::from(Box::leak(Box::<Cell<K>>::new_uninit())).cast(),
            slot: 0,
        })
    }

    /// The other blanks of the slab become spares.
    fn first_of_slab(spares: &Spares<K>) -> Self {
        const { assert!(Self::SLOTS <= u8::MAX as usize) };
        let slab: Slab<K> =
            spares.slabs.borrow_mut().pop().unwrap_or_else(|| Box::new_uninit_slice(Self::SLOTS));
        let start: NonNull<Cell<K>> = NonNull::from(Box::leak(slab)).cast();
        // SAFETY: a cell holds atomic words, so the first slot has the size and the alignment for one.
        unsafe { start.cast().write(AtomicUsize::new(Self::SLOTS - 1)) };
        // SAFETY: each slot lies within the slab.
        let blank = |slot: usize| Self { cell: unsafe { start.add(slot) }, slot: slot as u8 };
        spares.blanks.borrow_mut().extend((2..Self::SLOTS).rev().map(blank));
        blank(1)
    }

    #[inline]
    pub(super) fn into_parts(self) -> (NonNull<Cell<K>>, u8) {
        let parts = ManuallyDrop::new(self);
        (parts.cell, parts.slot)
    }

    /// Takes the room back.
    ///
    /// # Safety
    ///
    /// The parts are those of one call of [`into_parts`](Self::into_parts), and nothing uses the cell any more.
    #[inline]
    pub(super) unsafe fn recycle(cell: NonNull<Cell<K>>, slot: u8) {
        let blank = Self { cell, slot };
        let _ = K::spares().map(|spares| {
            spares.try_with(|own| {
                let mut blanks = own.blanks.borrow_mut();
                if blanks.len() == BLANKS {
                    Self::shed(&mut blanks);
                }
                blanks.push(blank);
            })
        });
    }

    /// Gives up the older half. Neighbours share a slab as a rule, whose count then changes once for them all.
    #[inline(never)]
    fn shed(blanks: &mut Vec<Self>) {
        for run in blanks[..BLANKS / 2].chunk_by(|one, next| one.start() == next.start()) {
            // SAFETY: they are forgotten below.
            unsafe { run[0].release(run.len()) };
        }
        blanks.drain(..BLANKS / 2).for_each(std::mem::forget);
    }

    #[inline]
    fn start(&self) -> NonNull<MaybeUninit<Cell<K>>> {
        // SAFETY: the slot is the distance from the start of the allocation.
        unsafe { self.cell.sub(self.slot.into()).cast() }
    }

    /// # Safety
    ///
    /// So many blanks of its allocation are neither used nor dropped afterwards.
    unsafe fn release(&self, count: usize) {
        let start = self.start();
        // SAFETY: this undoes what `allocated` or `first_of_slab` did, once the allocation has no other user.
        unsafe {
            if self.slot == 0 {
                drop(Box::from_raw(start.as_ptr()));
            } else if start.cast::<AtomicUsize>().as_ref().fetch_sub(count, Ordering::AcqRel) == count {
                Self::keep(Box::from_raw(NonNull::slice_from_raw_parts(start, Self::SLOTS).as_ptr()));
            }
        }
    }

    fn keep(slab: Slab<K>) {
        let _ = K::spares().map(|spares| {
            spares.try_with(|own| {
                let mut slabs = own.slabs.borrow_mut();
                if slabs.len() < SPARE_BYTES / size_of_val(&*slab) {
                    slabs.push(slab);
                }
            })
        });
    }
}

impl<K: Kind> Drop for Blank<K> {
    fn drop(&mut self) {
        // SAFETY: it is being dropped.
        unsafe { self.release(1) };
    }
}
