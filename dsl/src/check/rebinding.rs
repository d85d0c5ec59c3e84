//! Refuses a pattern that binds a name which is in use. Within one pattern a second `x` means "equal", so
//! a reader takes it for that in a later one too.

use std::collections::{HashMap, HashSet};

use super::body::Body;
use super::names::{CONSTANTS, Entity};
use crate::core::typed::{Expr, ExprKind, Pattern, PatternKind};
use crate::program::{Function, FunctionKind, Local, LocalId, Names, Span, Symbol, Type};
use crate::text::Edit;

/// A variable that takes the name of something else.
pub(super) struct Rebinding {
    local: LocalId,
    /// The variable that it hides, unless that is a constant or a context.
    hidden: Option<LocalId>,
    hidden_at: Span,
}

/// Whether a reader could take its bare name in a pattern for a test.
fn looks_like_a_variable(function: &Function, ty: &Type) -> bool {
    let matches_it = matches!(function.params(), [matched] if matched.ty == *ty);
    CONSTANTS.contains(&function.kind)
        || (function.kind == FunctionKind::Pattern && function.fields.is_empty() && matches_it)
}

impl Body<'_> {
    /// Looks at a new variable, before it comes into scope.
    pub(super) fn note_binding(&mut self, local: LocalId) {
        let (name, program) = (&self.locals[local.0].name, &self.checker.program);
        let hidden = self.lookup(name, 0);
        // Imported names do not count, or a pack that gained one would break its importers.
        let hidden_at = match (hidden, self.checker.namespaces[program.root().0].items.get(name)) {
            (Some(hidden), _) => self.locals[hidden.0].span,
            (_, Some(Entity::Function(id)))
                if looks_like_a_variable(&program[*id], &self.locals[local.0].ty) =>
            {
                program[*id].header.name_span
            }
            (_, Some(Entity::Context(id))) if self.contexts.contains(id) => program[*id].header.name_span,
            _ => return,
        };
        self.rebindings.push(Rebinding { local, hidden, hidden_at });
    }

    /// Lets a variable's own parts take its name, as in `if let Some(x) = x`. They cannot equal it.
    pub(super) fn allow_own_parts(&mut self, pattern: &Pattern, value: &Expr) {
        match (&pattern.kind, &value.kind) {
            (_, ExprKind::Local(whole)) => self.allow(pattern, |_, hidden| hidden == Some(*whole)),
            (PatternKind::Tuple(parts), ExprKind::Tuple(values)) => {
                parts.iter().zip(values).for_each(|(part, value)| self.allow_own_parts(part, value));
            }
            (PatternKind::Range(_) | PatternKind::Named(..), _) => {}
            (PatternKind::Or(alternatives), _) => {
                alternatives.iter().for_each(|one| crate::grow(|| self.allow_own_parts(one, value)));
            }
            (
                PatternKind::Any | PatternKind::Bind(..) | PatternKind::Same(_) | PatternKind::Constant(_),
                _,
            ) => {}
            (
                PatternKind::Variant(..)
                | PatternKind::Some(_)
                | PatternKind::Tuple(_)
                | PatternKind::List(_),
                _,
            ) => {}
        }
    }

    /// Lets a `let` give a name a new value: a name by itself, or one that the value is computed from.
    pub(super) fn allow_updates(&mut self, pattern: &Pattern, value: &Expr) {
        let is_name =
            matches!(&pattern.kind, PatternKind::Bind(_, inner) if matches!(inner.kind, PatternKind::Any));
        // The value and the pattern have just been checked, so their mentions are the last ones.
        let reads = |body: &Self, local| {
            let start = pattern.span.start.min(value.span.start);
            let mut recent = body.checker.mentions[body.first_mention..]
                .iter()
                .rev()
                .filter(|one| matches!(one.symbol, Symbol::Local(_)))
                .take_while(|one| one.span.start >= start);
            recent.any(|one| one.symbol == body.symbol(local))
        };
        self.allow(pattern, |body, hidden| is_name || hidden.is_some_and(|local| reads(body, local)));
    }

    /// Forgets the rebindings in a pattern that has just been checked, if what they hide is `harmless`.
    fn allow(&mut self, pattern: &Pattern, harmless: impl Fn(&Self, Option<LocalId>) -> bool) {
        let start = |one: &Rebinding| self.locals[one.local.0].span.start;
        let earlier = self.rebindings.iter().rposition(|one| start(one) < pattern.span.start);
        let mut own = self.rebindings.split_off(earlier.map_or(0, |last| last + 1));
        own.retain(|one| !(pattern.span.range().contains(&start(one)) && harmless(self, one.hidden)));
        self.rebindings.append(&mut own);
    }

    /// Reports each rebinding, with the edits that give the variable a name of its own.
    pub(super) fn finish(self) -> Vec<Local> {
        let Self { checker, locals, rebindings, first_mention, .. } = self;
        if rebindings.is_empty() {
            return locals;
        }
        let names = Names::new(checker.mentions[first_mention..].to_vec());
        let mut taken: HashSet<String> = locals.iter().map(|local| local.name.clone()).collect();
        let mut numbers: HashMap<&str, usize> = HashMap::new();
        for Rebinding { local, hidden_at, .. } in rebindings {
            let Local { name, span, .. } = &locals[local.0];
            let is_declared = |name: &String| {
                (checker.namespaces.iter())
                    .any(|names| names.items.contains_key(name) || names.variants.contains_key(name))
            };
            let number = numbers.entry(name).or_insert(1);
            let new = loop {
                *number += 1;
                let new =
                    format!("{name}{}{number}", if name.ends_with(char::is_numeric) { "_" } else { "" });
                if !is_declared(&new) && taken.insert(new.clone()) {
                    break new;
                }
            };
            let file = &checker.program[span.file];
            let edits = names.mentions(Symbol::Local(*span)).map(|mention| {
                let is_label = names.within(mention.span).iter().any(|other| other.symbol != mention.symbol);
                Edit::new(
                    file,
                    mention.span.range(),
                    if is_label { format!("{name}: {new}") } else { new.clone() },
                )
            });
            let first = &checker.program[hidden_at.file];
            let elsewhere =
                if hidden_at.file == span.file { String::new() } else { format!(" of {}", first.path) };
            let message = format!(
                "this `{name}` matches any value, not only the `{name}` on line {}{elsewhere}",
                first.line_of(hidden_at.start)
            );
            let mut patterns =
                checker.program.functions.iter().filter(|one| one.kind == FunctionKind::Pattern);
            let help = if patterns.any(|pattern| pattern.header.name_span == hidden_at) {
                format!("to match by that pattern, write `{name}()`; else call it `{new}`")
            } else {
                format!("call it `{new}`, and if the two must be equal add `if {new} == {name}`")
            };
            checker.report_with_fix(*span, message, help, edits.collect());
        }
        locals
    }
}
