//! Meanings, and the function that says when a fact holds.
//!
//! A meaning that calls itself for ever has no value, and every rule would keep it. So it may call itself, directly
//! or through other functions, only on nodes strictly within its own.

use std::collections::HashSet;

use super::descent::endless_calls;
use super::effects::call_graph;
use super::names::Entity;
use super::{Checker, agree, graph};
use crate::program::{FunctionId, InferenceId, Type};
use crate::syntax::ast::Path;

impl Checker {
    pub(super) fn truth_function(&mut self, id: InferenceId, holds: &Path) {
        let found = self.resolve(holds, "function", |entity| matches!(entity, Entity::Function(_)));
        let Some(entity @ Entity::Function(truth)) = found else { return };
        let (fact, function) = (&self.program[id].fact, &self.program[truth]);
        let takes_fact = function.params().first().is_some_and(|first| agree(&first.ty, fact));
        if takes_fact && agree(&function.result, &Type::Bool) {
            self.program[id].holds = Some(truth);
        } else if !self.unreadable.contains(&entity) {
            let message =
                format!("`holds` takes a function that starts from {} and returns `Bool`", self.show(fact));
            self.error(&holds.name.range, message);
        }
    }

    pub(super) fn check_meanings(&mut self) {
        let (own, calls) = call_graph(&self.program);
        for group in graph::components(&calls) {
            let cycle: HashSet<FunctionId> = group.iter().map(|at| own[*at]).collect();
            if cycle.iter().any(|id| self.program[*id].is_meaning()) {
                for span in endless_calls(&self.program, cycle) {
                    let help = "pass a node that a pattern, a field or `children` has taken from within it";
                    self.report(
                        span,
                        "a meaning may call itself only on parts of its node",
                        Some(help.to_owned()),
                    );
                }
            }
        }
    }
}
