//! Rules that do nothing, never get a turn, or never let their batch finish.

use std::collections::HashSet;

use super::Lints;
use super::reachability::LOOK_BACK;
use super::term::{Paper, Term};
use crate::check::covers;
use crate::program::{BatchId, Pattern, Program, Repetition, Rule, RuleId};

impl<'p> Lints<'p> {
    pub(super) fn rules(&mut self) {
        let program = self.program;
        let own_rules = || RuleId::all(program).filter(|(_, rule)| rule.header.pack == program.root());
        let own_batches = || BatchId::all(program).filter(|(_, batch)| batch.header.pack == program.root());
        let batched: HashSet<RuleId> = own_batches().flat_map(|(id, _)| program.rules_of(id)).collect();
        let has_batches = own_batches().next().is_some();
        for (id, rule) in own_rules() {
            let (name, span) = (&rule.header.name, rule.header.name_span);
            if rule.examples.is_empty() {
                let help =
                    "add `example \"input\"` to it, and `treewright test --accept` fills in the result";
                self.warn(span, format!("the rule `{name}` has no example"), help);
            }
            if has_batches && !rule.header.public && !batched.contains(&id) {
                self.warn(
                    span,
                    format!("the rule `{name}` is in no batch"),
                    "list it in one, or make it `pub`",
                );
            }
            // An earlier arm that changes nothing keeps the later ones from the node, which is a use.
            if let Some(arm) = rule.arms.last()
                && Paper::rewrite(program, arm).is_some_and(|(before, after)| before == after)
            {
                self.warn(
                    arm.value.span,
                    "this result is the same as the pattern",
                    "so it never changes a node",
                );
            }
        }
        // The rules of a file without batches run as one.
        if !has_batches {
            self.fixpoint(&own_rules().map(|(_, rule)| rule).collect::<Vec<_>>());
        }
        for (id, _) in own_batches().filter(|(_, batch)| batch.repetition == Repetition::Fixpoint) {
            self.fixpoint(&program.rules_of(id).into_iter().map(|rule| &program[rule]).collect::<Vec<_>>());
        }
    }

    fn fixpoint(&mut self, rules: &[&'p Rule]) {
        let program = self.program;
        let sure: Vec<Vec<&Pattern>> = rules.iter().map(|rule| self.sure_to_change(rule)).collect();
        let rewrites: Vec<Vec<(Term, Term)>> = rules.iter().map(|rule| self.sure_rewrites(rule)).collect();
        let undone = |first: usize, second: usize| undoes(program, rules[second], &rewrites[first]);
        for (at, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.header.pack == program.root()) {
            let (name, span) = (&rule.header.name, rule.header.name_span);
            let rivals =
                || (at.saturating_sub(LOOK_BACK)..=at).filter(|other| rules[*other].tree == rule.tree);
            let hides = |other: &usize| {
                !std::ptr::eq(rules[*other], *rule)
                    && rule.arms.iter().all(|arm| covers(program, &sure[*other], &arm.pattern))
            };
            if let Some(earlier) = rivals().find(hides).map(|other| &rules[other].header.name) {
                let help =
                    format!("`{earlier}` rewrites every node that `{name}` matches; put `{name}` first");
                self.warn(span, format!("the rule `{name}` is hidden by `{earlier}`"), help);
            } else if let Some(other) = rivals().find(|other| undone(*other, at) || undone(at, *other)) {
                let message = match &rules[other].header.name {
                    _ if other == at => format!("the rule `{name}` undoes itself"),
                    other => format!("the rules `{other}` and `{name}` undo each other"),
                };
                self.warn(span, message, "a `fixpoint` batch would go round in a cycle; add a guard");
            }
        }
    }

    /// Patterns of nodes that a rule always replaces with something else.
    fn sure_to_change(&self, rule: &'p Rule) -> Vec<&'p Pattern> {
        let changing = rule.arms.iter().take_while(|arm| {
            Paper::rewrite(self.program, arm).is_some_and(|(before, after)| before.surely_differs(&after))
        });
        changing.filter(|arm| !arm.is_guarded()).map(|arm| &arm.pattern).collect()
    }

    /// What the arms without guards match, each with what they make of it.
    fn sure_rewrites(&self, rule: &Rule) -> Vec<(Term, Term)> {
        let unguarded = rule.arms.iter().take(LOOK_BACK).filter(|arm| !arm.is_guarded());
        unguarded
            .filter_map(|arm| Paper::rewrite(self.program, arm))
            .filter(|(before, after)| before != after)
            .collect()
    }
}

/// Whether a rule turns the result of one of these rewrites back into what that matched.
fn undoes(program: &Program, rule: &Rule, rewrites: &[(Term, Term)]) -> bool {
    rewrites.iter().any(|(before, after)| {
        rule.arms.iter().find_map(|arm| Paper::apply(program, arm, after)).as_ref() == Some(before)
    })
}
