//! Rules that do nothing, never get a turn, or never let their batch finish.

use std::collections::{HashMap, HashSet};

use super::Lints;
use super::reachability::{LOOK_BACK, takes_all};
use super::symbolic::{SymbolicRun, Term};
use crate::core::Pattern;
use crate::program::{BatchId, Direction, Program, Repetition, Rule, RuleId, RuleKind};

impl<'p> Lints<'p> {
    pub(super) fn rules(&mut self) {
        let program = self.program;
        let own_rules = || RuleId::all(program).filter(|(_, rule)| rule.header.pack == program.root());
        let own_batches = || BatchId::all(program).filter(|(_, batch)| batch.header.pack == program.root());
        let batched: HashSet<RuleId> = own_batches().flat_map(|(id, _)| program.rules_of(id)).collect();
        let has_batches = own_batches().next().is_some();
        let lowering = program.lowering_rules.iter().map(|rule| (&rule.header, &rule.examples));
        for (header, examples) in own_rules().map(|(_, rule)| (&rule.header, &rule.examples)).chain(lowering)
        {
            if header.pack == program.root() && examples.is_empty() {
                let help =
                    "add `example \"input\"` to it, and `treewright test --accept` fills in the result";
                self.warn(header.name_span, format!("the rule `{}` has no example", header.name), help);
            }
        }
        for (id, rule) in own_rules() {
            let name = &rule.header.name;
            let span = rule.header.name_span;
            if has_batches && !rule.header.public && !batched.contains(&id) {
                self.warn(
                    span,
                    format!("the rule `{name}` is in no batch"),
                    "list it in one, or make it `pub`",
                );
            }
            // An earlier arm that changes nothing keeps the later ones from the node, which is a use.
            if let Some(arm) = rule.arms.last().filter(|_| rule.kind != RuleKind::Lint)
                && program.keeps_its_node(arm)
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
            self.batch(
                &own_rules()
                    .filter(|(_, rule)| !rule.kind.runs_first())
                    .map(|(id, _)| id)
                    .collect::<Vec<_>>(),
                Repetition::Fixpoint,
                Direction::TopDown,
            );
        }
        for (id, batch) in own_batches().filter(|(_, batch)| batch.repetition != Repetition::Search) {
            self.batch(&program.rules_of(id), batch.repetition, batch.direction);
        }
    }

    fn batch(&mut self, ids: &[RuleId], repetition: Repetition, direction: Direction) {
        let program = self.program;
        let ids: Vec<RuleId> = ids.iter().copied().filter(|id| program[*id].kind != RuleKind::Lint).collect();
        let studied: Vec<Studied<'_>> = ids.iter().map(|id| Studied::of(program, &program[*id])).collect();
        let rewrites: Vec<Vec<(Term, Term)>> =
            ids.iter().map(|id| self.sure_rewrites(&program[*id])).collect();
        let undone = |first: usize, second: usize| undoes(program, studied[second].rule, &rewrites[first]);
        let mut listings: HashMap<RuleId, usize> = HashMap::new();
        ids.iter().for_each(|id| *listings.entry(*id).or_default() += 1);
        for (at, own) in studied.iter().enumerate().filter(|(_, own)| own.rule.header.pack == program.root())
        {
            let name = &own.rule.header.name;
            let span = own.rule.header.name_span;
            let rivals = || {
                (at.saturating_sub(LOOK_BACK)..=at).filter(|other| studied[*other].rule.tree == own.rule.tree)
            };
            // A rule that is listed again has another turn.
            let hides = |other: &usize| {
                *other != at && listings[&ids[at]] == 1 && studied[*other].takes_all_of(program, own)
            };
            let hider = match repetition {
                Repetition::Search => None,
                Repetition::Fixpoint => rivals().find(hides),
                // There a rule also gets its try on what the earlier ones have made of the node.
                Repetition::Once => rivals().rfind(hides).filter(|hider| {
                    let mut between = rivals().filter(|other| (*hider..at).contains(other));
                    between.all(|other| studied[other].gives_nothing_to(own, direction))
                }),
            };
            if let Some(earlier) = hider.map(|other| &studied[other].rule.header.name) {
                let help =
                    format!("`{earlier}` rewrites every node that `{name}` matches; put `{name}` first");
                self.warn(span, format!("the rule `{name}` is hidden by `{earlier}`"), help);
            } else if repetition == Repetition::Fixpoint
                && let Some(other) = rivals().find(|other| undone(*other, at) || undone(at, *other))
            {
                let message = match &studied[other].rule.header.name {
                    _ if other == at => format!("the rule `{name}` undoes itself"),
                    other => format!("the rules `{other}` and `{name}` undo each other"),
                };
                self.warn(
                    span,
                    message,
                    "a `fixpoint` batch would go round in a cycle; add a guard, or use a `search` batch",
                );
            }
        }
    }

    /// What the arms without guards match, each with what they make of it.
    fn sure_rewrites(&self, rule: &Rule) -> Vec<(Term, Term)> {
        let unguarded = rule.arms.iter().take(LOOK_BACK).filter(|arm| !arm.is_guarded());
        unguarded
            .filter_map(|arm| SymbolicRun::rewrite(self.program, arm))
            .filter(|(before, after)| before != after)
            .collect()
    }
}

/// A rule, run symbolically.
struct Studied<'p> {
    rule: &'p Rule,
    /// For each arm, its [ways](SymbolicRun::ways).
    ways: Vec<Option<Vec<(Term, Term)>>>,
    /// Patterns of nodes that it always replaces with something else.
    sure: Vec<&'p Pattern>,
}

impl<'p> Studied<'p> {
    fn of(program: &Program, rule: &'p Rule) -> Self {
        let ways: Vec<_> = rule.arms.iter().map(|arm| SymbolicRun::ways(program, arm)).collect();
        let changing = rule.arms.iter().zip(&ways).take_while(|(_, ways)| {
            ways.as_ref().is_some_and(|ways| ways.iter().all(|(before, after)| before.surely_differs(after)))
        });
        let sure = changing.filter(|(arm, _)| !arm.is_guarded()).map(|(arm, _)| &arm.pattern).collect();
        Self { rule, ways, sure }
    }

    /// Whether it changes every node that another rule matches.
    fn takes_all_of(&self, program: &Program, other: &Self) -> bool {
        let mut arms = other.rule.arms.iter().zip(&other.ways);
        arms.all(|(arm, ways)| takes_all(program, &self.sure, &arm.pattern, ways.as_deref()))
    }

    /// Whether, in a `once` batch, no result of it comes to a later rule in a form that the rule matches.
    fn gives_nothing_to(&self, later: &Self, direction: Direction) -> bool {
        let is_safe = |(before, after): &(Term, Term)| {
            // On the way down, a child that takes its parent's place starts again with the first rule.
            (direction == Direction::TopDown && before.has_part(after))
                || later.all_ways(|(wanted, _)| after.clashes_with(wanted))
        };
        self.all_ways(is_safe)
    }

    fn all_ways(&self, test: impl Fn(&(Term, Term)) -> bool) -> bool {
        self.ways.len() <= LOOK_BACK
            && self.ways.iter().all(|ways| ways.as_ref().is_some_and(|ways| ways.iter().all(&test)))
    }
}

/// Whether a rule turns the result of one of these rewrites back into what that matched.
fn undoes(program: &Program, rule: &Rule, rewrites: &[(Term, Term)]) -> bool {
    rewrites.iter().any(|(before, after)| {
        rule.arms.iter().find_map(|arm| SymbolicRun::apply(program, arm, after)).as_ref() == Some(before)
    })
}
