//! Evaluates the checked program's patterns and expressions, in the same order as generated code.

mod builtins;
mod calls;
mod exprs;
mod laws;
mod patterns;
mod probe;
mod walk;

use std::cell::RefCell;

pub(super) use laws::Laws;
pub(crate) use laws::{Concluded, LawId};
pub(crate) use probe::{Attempt, Reach};
use treewright_dsl::program::{ContextId, Local, Span};

use super::machine::Machine;
use super::value::Value;
use crate::Fault;
use crate::runtime::context::Scope;

/// What a call passes on to the functions that it calls.
#[derive(Clone, Copy)]
pub(super) struct Env<'a> {
    machine: &'a Machine,
    /// The supply of `fresh` ids.
    scope: Option<&'a Scope>,
    /// Notes each arm and branch that is taken.
    covered: Option<&'a RefCell<Vec<Span>>>,
    recursion: calls::Recursion,
}

impl<'a> Env<'a> {
    pub(super) fn new(machine: &'a Machine) -> Self {
        Self { machine, scope: None, covered: None, recursion: calls::Recursion::default() }
    }

    pub(super) fn with_scope(self, scope: &'a Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }
}

/// The variables of one declaration. Each binding has its own slot, so backtracking undoes nothing.
pub(super) struct Frame<'a> {
    env: Env<'a>,
    locals: Vec<Value>,
    contexts: &'a [(ContextId, Value)],
    /// Follows the patterns and clauses of a rule or a law, but none within their expressions.
    probe: Option<Box<probe::Probe>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(env: Env<'a>, locals: &[Local]) -> Self {
        Self { env, locals: vec![Value::Bool(false); locals.len()], contexts: &[], probe: None }
    }

    pub(super) fn with_contexts(self, contexts: &'a [(ContextId, Value)]) -> Self {
        Self { contexts, ..self }
    }
}

/// Whether a search is over. If not, it goes back to its last choice.
type Search = Result<bool, Fault>;

/// What follows once a pattern or a clause has passed.
type Then<'t, 'a> = &'t mut dyn FnMut(&mut Frame<'a>) -> Search;
