//! An allocator that notes the most memory in use. It counts for one thread.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use mimalloc::MiMalloc;

pub struct Counting;

thread_local! {
    /// The bytes in use, and the most that were.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

fn count(bytes: isize) {
    let (used, most) = BYTES.get();
    BYTES.set((used + bytes, most.max(used + bytes)));
}

// SAFETY: it hands every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { MiMalloc.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}

/// The most memory that some work takes, in MB.
pub fn peak<T>(work: impl FnOnce() -> T) -> f64 {
    BYTES.set((0, 0));
    work();
    BYTES.get().1 as f64 / 1e6
}
