//! The function catalogue: for each function its types, what the optimizer may assume, and its meaning.

mod builtin;
mod catalogue;
mod frame;
mod function;
mod signature;

pub use frame::{Frame, FrameBound, FrameUnits};
pub use function::{Function, FunctionBuilder, FunctionKind, Syntax};
pub use signature::Signature;
