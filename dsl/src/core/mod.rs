//! The core form: the one statement of what the bodies of a [`Program`](crate::program::Program) do. Generated
//! code, the interpreter, the lints and the verifier all start from it.
//!
//! Whatever two of those would have to decide alike is decided here: which choices a pattern makes and in what
//! order, which operation an operator is, where a field lies, what an expression may do and what it pays. A
//! program without errors has no unknown type in a body.
//!
//! Whoever gives the forms a meaning matches on them without a wildcard, so that rustc asks for each new one.

mod effects;
mod exprs;
mod lower;
mod outlines;
mod patterns;
pub mod program;
mod shapes;
pub(crate) mod typed;
mod work;

pub use exprs::{Expr, ExprKind, Gather, Member, Walk};
pub(crate) use lower::Lowering;
pub(crate) use patterns::variants_of_any;
pub use patterns::{Arm, Clause, ClauseKind, ListPart, Pattern, PatternKind, Swap, Ways};
pub use shapes::Test;
pub use work::loops;

use crate::deep::dropped_level_by_level;
pub use crate::syntax::ast::Literal;

/// Names an expression or a pattern, and so each test and each branch. No two in a program have the same, though
/// they may have the same source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(usize);

dropped_level_by_level! {
    Expr: ExprKind = ExprKind::Empty;
    Pattern: PatternKind = PatternKind::Any;
}
