//! The tests that a node must pass for a rule to match, in a form from which the executor builds one decision tree
//! for a whole batch.
//!
//! A rule has one list of tests for each way in which it can match, with `|` between them. A test is `path=tag`. The
//! path has a `.` and a position for each field on the way from the node. The tag is a variant's position, a number,
//! or a hash of a string. So `Add(_, Num(7))` may be `=2 .1=0 .1.0=7`.

use super::program::{Program, RuleId, Type};
use super::{ExprKind, Literal, Pattern, PatternKind, Swap};

/// Past so many ways of one arm, or tests of one way, the rest is left to the rule itself.
const WAYS: usize = 16;
const TESTS: usize = 12;

/// A part of a pattern that is still to be matched, with the path to its value.
type Pending<'p> = Vec<(&'p Pattern, String)>;

impl Program {
    /// The tests of a rule.
    pub fn rule_shapes(&self, rule: RuleId) -> String {
        let mut ways = Vec::new();
        for arm in &self[rule].arms {
            // A context that cannot be read is a fault before any field is looked at.
            let tests = if self[rule].contexts.is_empty() { TESTS } else { 1 };
            follow(vec![(&arm.pattern, String::new())], Vec::new(), tests, WAYS, &mut ways);
        }
        ways.sort();
        ways.dedup();
        ways.join("|")
    }
}

/// Goes through the parts in the order of matching. It stops at one that may fail or pay for work, since the rule
/// would get that far.
fn follow(
    mut pending: Pending<'_>,
    mut tests: Vec<String>,
    most: usize,
    room: usize,
    ways: &mut Vec<String>,
) {
    while let Some((pattern, path)) = pending.pop().filter(|_| tests.len() < most) {
        match &pattern.kind {
            PatternKind::Bind(_, inner) => pending.push((inner, path)),
            PatternKind::Constant(constant) if let ExprKind::Literal(literal) = &constant.kind => {
                tests.extend(tag(literal, &pattern.ty).map(|tag| format!("{path}={tag}")));
            }
            PatternKind::Variant(variant, fields, swap) => {
                tests.push(format!("{path}={variant}"));
                let parts = |swap: Option<Swap>| {
                    fields.iter().enumerate().rev().map(move |(at, field)| match swap {
                        Some(Swap(left, right)) if at == left || at == right => (field, left + right - at),
                        _ => (field, at),
                    })
                };
                let with = |swap| {
                    let placed = parts(swap).map(|(field, at)| (field, format!("{path}.{at}")));
                    pending.iter().cloned().chain(placed).collect::<Pending<'_>>()
                };
                match swap {
                    None => pending = with(None),
                    Some(_) if room < 2 => break,
                    Some(_) => {
                        let both = [with(None), with(*swap)];
                        return both
                            .into_iter()
                            .for_each(|way| follow(way, tests.clone(), most, room / 2, ways));
                    }
                }
            }
            PatternKind::Or(alternatives, _) if alternatives.len() <= room || path.is_empty() => {
                return alternatives.iter().for_each(|alternative| {
                    let way = pending.iter().cloned().chain([(alternative, path.clone())]).collect();
                    crate::grow(|| follow(way, tests.clone(), most, room / alternatives.len(), ways));
                });
            }
            _ if pattern.descendants().any(works) => break,
            _ => {}
        }
    }
    ways.push(tests.join(" "));
}

fn works(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Named(..) | PatternKind::List(_) => true,
        PatternKind::Constant(_) | PatternKind::Range(_) => !pattern.calls().is_empty(),
        _ => false,
    }
}

/// As the runtime's `Tagged` has it.
pub(super) fn tag(literal: &Literal, ty: &Type) -> Option<i64> {
    match (literal, ty) {
        (Literal::Bool(flag), Type::Bool) => Some((*flag).into()),
        (Literal::Int(number), Type::Int) => Some(*number),
        (Literal::Str(text), Type::Str) => Some(
            text.bytes().take(64).fold(0, |tag: i64, byte| tag.wrapping_mul(257).wrapping_add(byte.into())),
        ),
        _ => None,
    }
}
