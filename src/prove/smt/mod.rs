//! Formulas, and the solver that decides them. Nothing here knows of rules.

mod bits;
mod decide;
mod fold;
mod quantifiers;
mod reply;
mod script;
mod solver;
mod terms;

pub(super) use decide::{Decision, Question, decide, find_model};
pub(super) use solver::Effort;
pub(crate) use solver::Solver;
pub(super) use terms::{Node, Numbers, Op, Sort, Substitution, Symbol, Term, Terms};
