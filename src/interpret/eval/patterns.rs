//! Patterns and clauses. Each calls what follows it once for every way in which it passes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{
    Arm, Clause, ClauseKind, Expr, ExprKind, ListPart, Pattern, PatternKind, Swap, Ways,
};
use treewright_dsl::program::{LocalId, Type};

use super::builtins::compare;
use super::{Frame, Search, Then};
use crate::interpret::observer::{Event, Progress, announce, is_waived};
use crate::interpret::value::{Value, mistyped};
use crate::runtime::carried::lend;
use crate::runtime::grow;
use crate::runtime::work::turn;
use crate::{Fault, List};

impl<'a> Frame<'a> {
    /// The value of the first arm that matches.
    pub(crate) fn arms(&mut self, arms: &[Arm], subject: &Value) -> Result<Option<Value>, Fault> {
        Ok(self.numbered_arms(arms, subject)?.map(|(_, value)| value))
    }

    /// The same, with the arm's position.
    pub(super) fn numbered_arms(
        &mut self,
        arms: &[Arm],
        subject: &Value,
    ) -> Result<Option<(usize, Value)>, Fault> {
        let lender = arms.first().filter(|arm| arm.lends);
        let carried = lender.map(|arm| self.carried(&arm.pattern.ty, subject)).unwrap_or_default();
        let _loans: Vec<_> = carried.iter().map(|(key, value)| lend(*key, Some(value))).collect();
        let Some(number) = self.first_arm(arms, subject)? else { return Ok(None) };
        self.env.tell(|| Event::Took(arms[number].value.id));
        self.eval(&arms[number].value).map(|value| Some((number, value)))
    }

    /// The position of the first arm that matches. Its variables stay bound.
    pub(crate) fn first_arm(&mut self, arms: &[Arm], subject: &Value) -> Result<Option<usize>, Fault> {
        for (number, arm) in arms.iter().enumerate() {
            let passed = self.pass(|_| Progress::Arm(number), &mut |frame| {
                frame.pattern(&arm.pattern, subject, &mut |frame| {
                    frame.pass(|_| Progress::Pattern, &mut |frame| frame.first_way(&arm.clauses))
                })
            })?;
            if passed {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// The carried fields of a node that have a value, each with its key.
    fn carried(&self, tree: &Type, node: &Value) -> Vec<(u64, Value)> {
        let values = node.fields().into_iter().rev();
        let fields = self.env.machine.program.carried(tree).iter().rev().zip(values);
        let present = fields.filter(|(_, value)| matches!(value, Value::Option(Some(_))));
        present.map(|(field, value)| (loan_key(&field.name, &field.ty), value)).collect()
    }

    /// Whether there is a way to pass the clauses. The first one's variables stay bound.
    pub(super) fn first_way(&mut self, clauses: &[Clause]) -> Search {
        self.clauses(clauses, &mut |_| Ok(true))
    }

    pub(super) fn clauses(&mut self, clauses: &[Clause], then: Then<'_, 'a>) -> Search {
        let Some((clause, rest)) = clauses.split_first() else {
            if self.followed {
                announce(&Event::Arrived);
            }
            return then(self);
        };
        let then: Then<'_, 'a> =
            &mut |frame| frame.pass(|_| Progress::Clause, &mut |frame| grow(|| frame.clauses(rest, then)));
        match &clause.kind {
            ClauseKind::If => self.guard(&clause.value, then),
            ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern) => {
                let value = self.eval(&clause.value)?;
                self.pattern(pattern, &value, then)
            }
            ClauseKind::For(pattern) => {
                let collection = self.eval(&clause.value)?;
                for element in &collection.elements()? {
                    if !matches!(collection, Value::Option(_)) {
                        turn()?;
                    }
                    if self.pattern(pattern, element, then)? {
                        return Ok(true);
                    }
                }
                self.miss(clause.span, Some((&clause.value.ty, &collection)))
            }
        }
    }

    /// Takes the operands of `&&` one by one, so that a miss names the one that is false.
    fn guard(&mut self, condition: &Expr, then: Then<'_, 'a>) -> Search {
        match &condition.kind {
            ExprKind::And(operands) if self.followed => {
                grow(|| self.guard(&operands[0], &mut |frame| grow(|| frame.guard(&operands[1], then))))
            }
            _ if self.holds(condition)? => self.pass(|_| Progress::Test, then),
            _ => self.miss(condition.span, None),
        }
    }

    /// Whether a guard, or an operand of `&&`, is true.
    pub(super) fn holds(&mut self, condition: &Expr) -> Result<bool, Fault> {
        let waived = self.env.observed && is_waived(self.env.machine, condition.id);
        Ok(waived || *self.eval(condition)?.bool()?)
    }

    pub(super) fn pattern(&mut self, pattern: &Pattern, value: &Value, then: Then<'_, 'a>) -> Search {
        let passes = match &pattern.kind {
            PatternKind::Any => return then(self),
            PatternKind::Bind(local, inner) => {
                self.bind(*local, value.clone(), None);
                return self.bound(*local, &mut |frame| grow(|| frame.pattern(inner, value, then)));
            }
            PatternKind::Or(alternatives, ways) => {
                // Noted first, so that it stands unless one alternative comes further than the others.
                self.miss(pattern.span, Some((&pattern.ty, value)))?;
                return self.alternatives(alternatives, *ways, value, then);
            }
            PatternKind::Same(local) => self.read(*local)? == *value,
            PatternKind::Constant(constant) => self.eval(constant)? == *value,
            PatternKind::Range(bounds) => self.is_within(bounds, value)?,
            PatternKind::Named(call, fields) => {
                match self.env.call(call.callee().ok_or_else(mistyped)?, vec![value.clone()])? {
                    Value::List(ways) if !ways.is_empty() => return self.ways(&ways, fields, then),
                    found => found == Value::Bool(true),
                }
            }
            PatternKind::Variant(variant, fields, swap) if value.variant() == Some(*variant) => {
                return self.pass(|_| Progress::Test, &mut |frame| frame.variant(fields, *swap, value, then));
            }
            PatternKind::Some(inner) if let Value::Option(Some(content)) = value => {
                return self
                    .pass(|_| Progress::Test, &mut |frame| grow(|| frame.pattern(inner, content, then)));
            }
            PatternKind::Tuple(parts) => return self.fields(parts, 0, &|at| value.field(at), then),
            PatternKind::List(parts)
                if let Value::List(items) = value
                    && fits(parts, items.len()) =>
            {
                return self.pass(|_| Progress::Test, &mut |frame| frame.list(parts, items, 0, then));
            }
            PatternKind::Variant(..) | PatternKind::Some(_) | PatternKind::List(_) => false,
        };
        if passes {
            self.pass(|_| Progress::Test, then)
        } else {
            self.miss(pattern.span, Some((&pattern.ty, value)))
        }
    }

    fn is_within(&mut self, bounds: &[(Builtin, Expr)], value: &Value) -> Result<bool, Fault> {
        for (test, bound) in bounds {
            if !compare(*test, value, &self.eval(bound)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Matches the fields of a named pattern against each of its ways.
    fn ways(&mut self, ways: &[Value], fields: &[Pattern], then: Then<'_, 'a>) -> Search {
        for way in ways {
            turn()?;
            let field = |at| if fields.len() == 1 { Some(way.clone()) } else { way.field(at) };
            if self.pass(|_| Progress::Test, &mut |frame| frame.fields(fields, 0, &field, then))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Goes on from a variable that has just been bound.
    fn bound(&mut self, local: LocalId, then: Then<'_, 'a>) -> Search {
        self.pass(|frame| Progress::Binding(local, frame.peek(local)), then)
    }

    fn alternatives(
        &mut self,
        alternatives: &[Pattern],
        ways: Ways,
        value: &Value,
        then: Then<'_, 'a>,
    ) -> Search {
        let mut is_over = false;
        let go_on: Then<'_, 'a> = &mut |frame| {
            is_over = then(frame)?;
            Ok(match ways {
                Ways::First => true,
                Ways::Each => is_over,
            })
        };
        for alternative in alternatives {
            let attempt: Then<'_, 'a> = &mut |frame| grow(|| frame.pattern(alternative, value, go_on));
            if self.pass(|_| Progress::Alternative(alternative.id), attempt)? {
                break;
            }
        }
        Ok(is_over)
    }

    fn variant(
        &mut self,
        fields: &[Pattern],
        swap: Option<Swap>,
        value: &Value,
        then: Then<'_, 'a>,
    ) -> Search {
        if self.fields(fields, 0, &|at| value.field(at), then)? {
            return Ok(true);
        }
        let Some(Swap(left, right)) = swap else { return Ok(false) };
        let swapped = |at| value.field(if at == left || at == right { left + right - at } else { at });
        self.fields(fields, 0, &swapped, then)
    }

    /// Matches the patterns from `from` on. A field that is not looked at is not converted.
    fn fields(
        &mut self,
        patterns: &[Pattern],
        from: usize,
        field: &dyn Fn(usize) -> Option<Value>,
        then: Then<'_, 'a>,
    ) -> Search {
        let Some(at) = (from..patterns.len()).find(|at| !matches!(patterns[*at].kind, PatternKind::Any))
        else {
            return then(self);
        };
        let value = field(at).ok_or_else(mistyped)?;
        grow(|| self.pattern(&patterns[at], &value, &mut |frame| frame.fields(patterns, at + 1, field, then)))
    }

    /// Matches the items from `from` on, whose number fits the parts.
    fn list(&mut self, parts: &[ListPart], items: &List<Value>, from: usize, then: Then<'_, 'a>) -> Search {
        let (local, is_searched, others) = match parts.split_first() {
            None => return then(self),
            Some((ListPart::One(first), others)) => {
                return grow(|| {
                    self.pattern(first, &items[from], &mut |frame| frame.list(others, items, from + 1, then))
                });
            }
            Some((ListPart::Search(local), others)) => (*local, true, others),
            Some((ListPart::Rest(local), others)) => (*local, false, others),
        };
        let last = items.len() - singles(others);
        for end in if is_searched { from } else { last }..=last {
            if is_searched {
                turn()?;
            }
            let rest: Then<'_, 'a> = &mut |frame| grow(|| frame.list(others, items, end, then));
            let over = match local {
                Some(local) => {
                    self.bind(local, Value::List(items.clone()), Some(from..end));
                    self.bound(local, rest)?
                }
                None => rest(self)?,
            };
            if over {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Matches each pattern against the value at its position.
    pub(super) fn all(&mut self, patterns: &[Pattern], values: &[Value], then: Then<'_, 'a>) -> Search {
        self.fields(patterns, 0, &|at| values.get(at).cloned(), then)
    }
}

/// Values do not know their types, so the key of a carried field holds that too.
pub(super) fn loan_key(field: &str, ty: &Type) -> u64 {
    FxBuildHasher.hash_one((field, ty))
}

fn singles(parts: &[ListPart]) -> usize {
    parts.iter().filter(|part| matches!(part, ListPart::One(_))).count()
}

fn fits(parts: &[ListPart], length: usize) -> bool {
    if singles(parts) == parts.len() { length == parts.len() } else { length >= singles(parts) }
}
