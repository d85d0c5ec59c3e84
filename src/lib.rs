//! A language for rewrite and inference rules, compiled to plain Rust.
//!
//! A rule file declares trees, and rules that rewrite them:
//!
//! ```text
#![doc = include_str!("../examples/add_to_subtract/algebra.rules")]
//! ```
//!
//! [`rules!`] turns it into a module with a Rust type for each tree, and a function for each rule, batch and
//! pipeline. A mistake in a rule is a compile error that points into the rule file.
//!
//! ```
#![doc = include_str!("../examples/add_to_subtract/main.rs")]
//! ```
//!
//! # Where to look
//!
//! - [`Executor`] runs each [`Batch`] of [`Rule`]s, and returns a [`Run`]: the tree, what fired, and why it stopped.
//! - [`Tree`] is what every declared tree can do, such as [`Tree::transform_down`].
//! - `Loader` reads rule files at run time, with no compiler.
//! - A `Host` tells examples, traces and the verifier about a tree, and `cli::main` gives its crate the commands.
//! - The `sql` module is the standard pack: Spark SQL text to plan, a logical optimizer, and plan to text.
//! - The language reference and the tutorial are under `docs/` in the repository.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | none | The macro and the runtime |
//! | `interpret` | `Loader`, `Host`, the interpreter and the verifier |
//! | `commands` | The command line for a pack of your own, and `interpret` |
//! | `lsp` | The language server among those commands, and `commands` |
//! | `sql` | The `sql` module, and `interpret` |
//! | `cli` (default) | The `treewright` command, `lsp` and `sql` |

// Generated code names this crate by its absolute path, here as anywhere else.
extern crate self as treewright;

#[cfg(feature = "interpret")]
mod authoring;
#[cfg(feature = "interpret")]
mod interpret;
#[cfg(feature = "interpret")]
mod pack;
#[cfg(feature = "commands")]
mod prove;
mod runtime;
#[doc(hidden)]
pub mod support;
#[cfg(feature = "interpret")]
pub mod verify;

#[cfg(feature = "interpret")]
pub use interpret::Term;
#[cfg(feature = "interpret")]
pub use pack::{CompiledPack, Host, Joining, Labels, LoadError, LoadedPack, Loader, Notation, Reading};
pub use runtime::collections::{Id, IdSet, List, Map, Set, Str};
pub use runtime::executor::{
    Arena, Batch, Budget, Executor, LintReport, RuleStats, Run, Step, Stop, UnknownBatch,
};
pub use runtime::facts::Facts;
pub use runtime::fault::Fault;
pub use runtime::foreign::{ExternTree, Lifted, LowerError, Traverse};
pub use runtime::numbers::Float;
pub use runtime::param::Param;
pub use runtime::rule::Rule;
pub use runtime::search::{Search, SearchEnd};
pub use runtime::stack::grow;
pub use runtime::tree::Tree;
#[cfg(feature = "interpret")]
pub use treewright_dsl::{nearest, snippet};

/// Compiles a pack of rule files into a Rust module.
///
/// ```text
/// treewright::rules!(pub mod algebra = "rules/algebra.rules");
/// ```
///
/// The path starts at the crate's `Cargo.toml`. The pack's `extern` items are taken from the module in
/// which the macro stands. Editing one of its files rebuilds the crate.
///
/// `, host = function` after the path names a function of that module which makes the pack's `Host`.
#[macro_export]
macro_rules! rules {
    ($($invocation:tt)*) => { $crate::support::rules! { $crate $($invocation)* } };
}

#[cfg(feature = "sql")]
pub mod sql;

#[cfg(feature = "commands")]
pub mod cli;
