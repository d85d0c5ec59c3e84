//! Runs a checked program without compiling it, on the same nodes and under the same executor as generated code.

pub(crate) mod eval;
pub(crate) mod machine;
pub(crate) mod observer;
mod order;
pub(crate) mod print;
mod probe;
pub(crate) mod reflect;
pub(crate) mod term;
pub(crate) mod value;

pub(crate) use eval::{Concluded, LawId};
pub(crate) use probe::{Attempt, Reach};
pub(crate) use reflect::Fields;
pub use term::Term;
pub use value::Value;
