//! Patterns that no value can reach, or can match when it does.

use std::collections::HashMap;

use super::symbolic::{SymbolicRun, Term};
use super::{Declaration, Lints};
use crate::builtins::Builtin;
use crate::check::covers;
use crate::core::{Arm, ClauseKind, Expr, ExprKind, Literal, Pattern, PatternKind, Ways};
use crate::program::{LocalId, Program};

/// Each pattern is compared with at most so many before it, which keeps the work linear.
pub(super) const LOOK_BACK: usize = 100;

impl Lints<'_> {
    pub(super) fn dead_patterns(&mut self, body: &Declaration<'_>) {
        let mut narrowed: HashMap<LocalId, Vec<&Pattern>> = HashMap::new();
        for pattern in &body.patterns {
            if let PatternKind::Bind(local, inner) = &pattern.kind {
                narrowed.entry(*local).or_default().push(inner);
            } else if let PatternKind::Or(alternatives, Ways::First) = &pattern.kind {
                self.covered(alternatives.iter().map(|one| (one, None)), "alternative");
            } else if let PatternKind::Range(bounds) = &pattern.kind
                && let [(_, low), (test, high)] = &bounds[..]
                && let [ExprKind::Literal(Literal::Int(low)), ExprKind::Literal(Literal::Int(high))] =
                    [&low.kind, &high.kind]
                && (low > high || (low == high && *test == Builtin::Less))
            {
                self.warn(pattern.span, "this pattern can never match", "no number lies in this range");
            }
        }
        for (subject, arms) in &body.arms {
            self.covered(arms.iter().map(|arm| (&arm.pattern, Some(arm))), "arm");
            for (subject, arm) in
                subject.iter().flat_map(|subject| arms.iter().map(move |arm| (subject, arm)))
            {
                self.contradiction(subject, &arm.pattern, &narrowed);
            }
        }
        for clause in &body.clauses {
            match (&clause.kind, &clause.value.kind) {
                (ClauseKind::IfLet(pattern), _) => self.contradiction(&clause.value, pattern, &narrowed),
                (ClauseKind::If, ExprKind::Literal(Literal::Bool(false))) => {
                    self.warn(clause.span, "this guard never passes", "remove what it guards");
                }
                _ => {}
            }
        }
    }

    /// Of patterns that are tried in order, each with its arm if it is the whole pattern of one.
    fn covered<'a>(&mut self, patterns: impl Iterator<Item = (&'a Pattern, Option<&'a Arm>)>, noun: &str) {
        let mut earlier: Vec<&Pattern> = Vec::new();
        for (pattern, arm) in patterns {
            let rivals = &earlier[earlier.len().saturating_sub(LOOK_BACK)..];
            let ways =
                arm.filter(|_| !rivals.is_empty()).and_then(|arm| SymbolicRun::ways(self.program, arm));
            if takes_all(self.program, rivals, pattern, ways.as_deref()) {
                let help = format!("an earlier {noun} takes every value that this one fits");
                self.warn(pattern.span, "this pattern can never match", help);
            }
            earlier.extend((!arm.is_some_and(Arm::is_guarded)).then_some(pattern));
        }
    }

    fn contradiction(
        &mut self,
        subject: &Expr,
        pattern: &Pattern,
        narrowed: &HashMap<LocalId, Vec<&Pattern>>,
    ) {
        let excluded = match &subject.kind {
            ExprKind::Local(local) => {
                narrowed.get(local).is_some_and(|known| known.iter().all(|known| disjoint(known, pattern)))
            }
            ExprKind::Construct(variant, _) => {
                pattern.variants().is_some_and(|wanted| !wanted.contains(variant))
            }
            _ => false,
        };
        if excluded {
            let help = format!("`{}` is known to have another form here", self.program.text(subject.span));
            self.warn(pattern.span, "this pattern can never match", help);
        }
    }
}

/// Whether one of `earlier` matches each value that a pattern does. Its [ways](SymbolicRun::ways) show what `covers` cannot
/// see: swapped operands and repeated variables.
pub(super) fn takes_all(
    program: &Program,
    earlier: &[&Pattern],
    pattern: &Pattern,
    ways: Option<&[(Term, Term)]>,
) -> bool {
    let is_taken =
        |(term, _): &(Term, Term)| earlier.iter().any(|one| SymbolicRun::surely_matches(program, one, term));
    covers(program, earlier, pattern) || ways.is_some_and(|ways| ways.iter().all(is_taken))
}

/// Whether two patterns plainly share no value.
fn disjoint(one: &Pattern, other: &Pattern) -> bool {
    one.variants()
        .zip(other.variants())
        .is_some_and(|(ours, theirs)| ours.iter().all(|own| !theirs.contains(own)))
}
