//! The functions that users declare, and which of them a call means.

use rustc_hash::FxHashSet;

use super::{Catalog, Entry, State, keys};
use crate::Str;
use crate::sql::Function;
use crate::sql::error::Fallible;
use crate::sql::parse::ast::{Name, dotted, fold_case, span_of_all};
use crate::sql::parse::statement::ast::Mentions;

#[derive(Clone)]
pub(crate) struct Routine {
    /// `None` if it was declared by its class alone.
    pub(crate) function: Option<Function>,
    /// What its body holds. `None` for one that a program added, which may replace a built-in function.
    pub(crate) body: Option<Mentions>,
}

impl Catalog {
    /// Adds a function, in place of any of that name, even a built-in one.
    pub fn add_function(&mut self, function: Function) {
        let mut name: Vec<Str> = function.name().split('.').map(|part| fold_case(&part.into())).collect();
        let last = name.pop().unwrap_or_default();
        let place = (!name.is_empty()).then(|| self.place().at(&name));
        let entry = self.entry(place, State::Known(Routine { function: Some(function), body: None }));
        self.functions.put(last, entry);
    }

    /// The user's function that a call is sure to mean, spelled as in the call. `None` if it means a built-in one,
    /// or one of which nothing is known.
    pub(crate) fn function(&self, name: &[Name]) -> Fallible<Option<Function>> {
        let Some((last, qualifier)) = name.split_last() else { return Ok(None) };
        if self.functions.namesakes(&last.key).is_empty() {
            return Ok(None);
        }
        let temporary =
            self.functions.get(None, &last.key).filter(|entry| qualifier.is_empty() && entry.may_exist());
        let is_from_program = temporary.and_then(Entry::known).is_some_and(|routine| routine.body.is_none());
        if qualifier.is_empty() && !is_from_program && Function::builtin(&last.key).is_some() {
            let clash = format!("`{}`, which is both a built-in and a temporary function", last.text);
            let fault = last.span.unsupported(&clash).help("which one is called depends on Spark's release");
            return if temporary.is_some() { Err(fault) } else { Ok(None) };
        }
        if self.has_user_rules() && self.may_read_tables(std::slice::from_ref(&last.key)) {
            return Err(
                span_of_all(name).unsupported(&format!("`{}`, whose body may read tables", dotted(name)))
            );
        }
        let entry = temporary
            .or_else(|| self.find_in(&self.functions, &self.place().at(&keys(qualifier)), &last.key));
        let function = entry.and_then(Entry::known).and_then(|routine| routine.function.as_ref());
        let spelling = || name.iter().map(|part| part.text.clone()).collect();
        Ok(function.map(|function| {
            if function.name().eq_ignore_ascii_case(&dotted(name)) {
                function.clone()
            } else {
                function.spelled(spelling())
            }
        }))
    }

    pub(crate) fn is_temporary_function(&self, name: &Str) -> bool {
        self.functions.get(None, name).is_some_and(Entry::may_exist)
    }

    /// Whether a call that is meant for a built-in function might reach a temporary one.
    #[cfg(feature = "cli")]
    pub(crate) fn may_hide_builtin(&self) -> bool {
        self.functions
            .names()
            .any(|name| self.is_temporary_function(name) && Function::builtin(name).is_some())
    }

    /// Whether a call of one of these names may lead to a function that reads tables.
    pub(crate) fn may_read_tables(&self, calls: &[Str]) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(calls), FxHashSet::default());
        while let Some(name) = pending.pop() {
            for entry in self.functions.namesakes(name) {
                match &entry.state {
                    State::Known(Routine { body: Some(body), .. }) if !body.query => {
                        pending.extend(body.calls.iter().filter(|&called| seen.insert(called)));
                    }
                    State::Known(Routine { body: None, .. }) | State::Dropped => {}
                    State::Known(_) | State::Unread(_) => return true,
                }
            }
        }
        false
    }

    /// Whether one of these names is that of a function that is known not to promise equal results.
    pub(crate) fn may_vary(&self, calls: &[Str]) -> bool {
        calls.iter().any(|name| {
            let declared = self.functions.namesakes(name).iter().filter(|entry| entry.may_exist());
            let mut functions =
                declared.map(|entry| entry.known().and_then(|routine| routine.function.clone()));
            Function::builtin(name).is_some_and(|builtin| !builtin.is_deterministic())
                || functions.any(|function| !function.is_some_and(|function| function.is_deterministic()))
        })
    }

    /// When a function of this name, in any database, was last declared or dropped.
    pub(crate) fn function_changed_at(&self, name: &Str) -> Option<u64> {
        self.functions.namesakes(name).iter().map(|entry| entry.time).max()
    }

    /// What the schema declares of a function that the script brings in by its class.
    pub(crate) fn function_in_schema(&self, name: &Str) -> Option<&Routine> {
        let declared = self.functions.namesakes(name).iter().filter(|entry| self.is_from_schema(entry));
        let mut routines = declared.filter_map(Entry::known);
        routines.next().filter(|_| routines.next().is_none())
    }
}
