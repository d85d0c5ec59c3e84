//! A language for rewrite and inference rules.

// Generated code names this crate by its absolute path, here as anywhere else.
extern crate self as treewright;

#[cfg(feature = "interpret")]
mod interpret;
mod runtime;
#[doc(hidden)]
pub mod support;

#[cfg(feature = "interpret")]
pub use interpret::{CompiledPack, LoadError, LoadedPack, Loader, Term};
pub use runtime::collections::{Id, IdSet, List, Map, Set, Str};
pub use runtime::executor::{Batch, Budget, Executor, RuleStats, Run, Step, Stop};
pub use runtime::facts::Facts;
pub use runtime::fault::Fault;
pub use runtime::rule::Rule;
pub use runtime::tree::Tree;
pub use treewright_macros::rules;

#[cfg(feature = "sql")]
pub mod sql;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
