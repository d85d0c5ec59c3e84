//! The ways in which rule code can fail while it runs, and the guards that turn them into values.

use std::cell::Cell;
use std::fmt;

use super::notation::{BRIEF, Notate, TermWriter};
use super::{grow, work};

/// How deep calls of recursive rule functions may nest: ten for each level of the deepest plan.
const MAX_CALL_DEPTH: u32 = 100_000;

/// Rule code could not finish: its arithmetic overflowed, say, or a function never stopped calling itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::box_collection, reason = "one word keeps every `Result` of generated code small")]
pub struct Fault(Box<String>);

impl Fault {
    /// A fault with this message.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(message.into()))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Fault {}

/// Runs rule code that may come back to itself.
#[inline]
pub fn descend<R>(function: &str, body: impl FnOnce() -> Result<R, Fault>) -> Result<R, Fault> {
    thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            DEPTH.set(self.0);
        }
    }
    let outer = Restore(DEPTH.get());
    if outer.0 >= MAX_CALL_DEPTH {
        return Err(too_deep(function));
    }
    if outer.0 == 0 {
        work::start_recursion();
    }
    DEPTH.set(outer.0 + 1);
    grow(body)
}

#[cold]
fn too_deep(function: &str) -> Fault {
    Fault::new(format!("`{function}` recursed past the limit of {MAX_CALL_DEPTH} nested calls"))
}

/// The built-in of this name.
#[cold]
pub fn fail<T>(message: &str) -> Result<T, Fault> {
    Err(Fault::new(message))
}

/// The end of a lowering that has no rule for a node.
#[cold]
pub fn unlowered<T>(node: &impl Notate, lowering: &str) -> Result<T, Fault> {
    let node = TermWriter::start_of(BRIEF, |writer| node.notate(writer));
    fail(&format!("no rule for `{lowering}` lowers `{node}`"))
}
