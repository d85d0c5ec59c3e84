//! Recursion that cannot overflow the stack.

use std::cell::Cell;

/// How much stack a step may count on. Unoptimized generated code has frames of tens of kilobytes, and the
/// derived code of an extern type recurses with no guard.
const RESERVE: usize = if cfg!(debug_assertions) { 1 << 20 } else { 384 << 10 };

const SEGMENT: usize = 4 << 20;

thread_local! {
    /// The first and the number of the addresses that are known to have the reserve below them. They lie
    /// under a frame that is still running, so they stay true even if other code changes stacks.
    static SAFE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Runs one step of a recursion, on a new piece of stack if this one is nearly used up.
#[inline(always)]
pub fn grow<R>(step: impl FnOnce() -> R) -> R {
    let (first, count) = SAFE.get();
    if here().wrapping_sub(first) < count { step() } else { measured(step) }
}

#[inline(always)]
fn here() -> usize {
    let marker: u8 = 0;
    (&raw const marker).addr()
}

#[cold]
#[inline(never)]
fn measured<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(RESERVE, SEGMENT, || {
        let _safe = SafeRange::below(here());
        step()
    })
}

/// Holds the range from before, to put it back.
struct SafeRange((usize, usize));

impl SafeRange {
    #[inline(never)]
    fn below(top: usize) -> Self {
        let count = stacker::remaining_stack().unwrap_or(0).saturating_sub(RESERVE);
        Self(SAFE.replace((top.saturating_sub(count), count)))
    }
}

impl Drop for SafeRange {
    fn drop(&mut self) {
        SAFE.set(self.0);
    }
}
