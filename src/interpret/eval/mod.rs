//! Evaluates the core form's patterns and expressions, in the same order as generated code.

mod builtins;
mod calls;
mod exprs;
mod laws;
mod patterns;
mod walk;
mod work;

use std::ops::Range;

pub(crate) use laws::{Concluded, LawId, Laws};
use treewright_dsl::program::{ContextId, Local, LocalId, Span, Type};

use super::Attempt;
use super::machine::Machine;
use super::observer::{Event, Progress, announce, is_observed};
use super::value::Value;
use crate::Fault;
use crate::runtime::context::Scope;
use crate::runtime::work::{OwnBudget, budget, scanned};

/// What a call passes on to the functions that it calls.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a> {
    machine: &'a Machine,
    /// The supply of `fresh` ids.
    scope: Option<&'a Scope>,
    /// Whether the thread has an observer.
    observed: bool,
    payer: Payer,
}

/// Who pays for the work.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Payer {
    /// The run, if there is one. That has not been looked at yet.
    Unknown,
    Caller,
    /// Nobody, as compiled code computes an eager property at another time.
    EagerProperty,
}

impl<'a> Env<'a> {
    pub(crate) fn new(machine: &'a Machine) -> Self {
        Self { machine, scope: None, observed: is_observed(), payer: Payer::Unknown }
    }

    /// Makes sure of a budget for code that works on so many nodes. It lasts as long as the result.
    fn open_budget(&mut self, nodes: usize) -> Option<OwnBudget> {
        (self.payer == Payer::Unknown).then(|| self.payer = Payer::Caller)?;
        budget(nodes)
    }

    pub(crate) fn with_scope(self, scope: &'a Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    #[inline]
    fn tell<'e>(self, event: impl FnOnce() -> Event<'e>) {
        if self.observed {
            announce(&event());
        }
    }
}

/// The variables of one declaration. Each binding has its own slot, so backtracking undoes nothing.
pub(crate) struct Frame<'a> {
    env: Env<'a>,
    declared: &'a [Local],
    locals: Vec<Value>,
    /// For each variable that is bound to a run, where that lies in the list in its slot. Only reading makes a list of it.
    runs: Vec<Option<Range<usize>>>,
    contexts: &'a [(ContextId, Value)],
    /// Whether observers are told of the search. That is so for the patterns and clauses of an attempt, but for none
    /// within their expressions.
    followed: bool,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(env: Env<'a>, locals: &'a [Local]) -> Self {
        Self {
            env,
            declared: locals,
            locals: vec![Value::Bool(false); locals.len()],
            runs: Vec::new(),
            contexts: &[],
            followed: false,
        }
    }

    pub(crate) fn with_contexts(self, contexts: &'a [(ContextId, Value)]) -> Self {
        Self { contexts, ..self }
    }

    /// Gives a variable its value from the start.
    pub(crate) fn set(&mut self, local: LocalId, value: Value) {
        self.bind(local, value, None);
    }

    /// Runs `work` in a frame that is followed.
    pub(crate) fn attempt<T>(
        mut env: Env<'_>,
        locals: &[Local],
        contexts: &[(ContextId, Value)],
        work: impl FnOnce(&mut Frame<'_>) -> Result<T, Fault>,
    ) -> Attempt<T> {
        let _budget = env.open_budget(0);
        let frame = Frame::new(Env { observed: true, ..env }, locals);
        Attempt::of(|| work(&mut Frame { contexts, followed: true, ..frame }))
    }

    /// Goes on from something that passed.
    #[inline]
    fn pass(&mut self, progress: impl FnOnce(&Self) -> Progress, then: Then<'_, 'a>) -> Search {
        if !self.followed {
            return then(self);
        }
        announce(&Event::Passed(progress(self)));
        let over = then(self);
        announce(&Event::Returned);
        over
    }

    /// Goes back from something that failed.
    fn miss(&self, span: Span, found: Option<(&Type, &Value)>) -> Search {
        if self.followed {
            announce(&Event::Missed(span, found));
        }
        Ok(false)
    }

    fn bind(&mut self, local: LocalId, value: Value, run: Option<Range<usize>>) {
        self.locals[local.0] = value;
        if self.declared[local.0].is_run {
            self.runs.resize(self.locals.len(), None);
            self.runs[local.0] = run;
        }
    }

    fn peek(&self, local: LocalId) -> Value {
        match (&self.locals[local.0], self.runs.get(local.0)) {
            (Value::List(whole), Some(Some(run))) => Value::List(whole.range(run.clone())),
            (value, _) => value.clone(),
        }
    }

    /// A variable's value, paid for if that is a run.
    fn read(&self, local: LocalId) -> Evaluated {
        let value = self.peek(local);
        if self.declared[local.0].is_run {
            scanned(&value)?;
        }
        Ok(value)
    }
}

type Evaluated = Result<Value, Fault>;

/// Whether a search is over. If not, it goes back to its last choice.
type Search = Result<bool, Fault>;

/// What follows once a pattern or a clause has passed.
type Then<'t, 'a> = &'t mut dyn FnMut(&mut Frame<'a>) -> Search;
