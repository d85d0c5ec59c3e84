//! Applies the integer peepholes of `pack.rules` to Cranelift's IR.

mod dead_code;
mod graph;
mod instructions;
mod text;

use cranelift_codegen::ir::Function;
pub use dead_code::remove_dead_code;
pub use text::{InputError, read_functions};
use treewright::{Executor, Run};

treewright::rules!(pub mod rules = "pack.rules");

/// Rewrites a function that Cranelift's verifier accepts, and then removes what is no longer used.
///
/// `executor` is [`rules::simplify`], perhaps with parameters. The function is right even if the run stops early.
pub fn optimize(function: &mut Function, executor: &Executor) -> Run<Vec<rules::Value>> {
    let run = graph::rewrite(function, executor);
    remove_dead_code(function);
    run
}
