//! The tests that a node must pass for a rule to match, in a form from which the executor builds one decision tree
//! for a whole batch.
//!
//! A rule has one list of tests for each way in which it can match, with `|` between them. A test is `path=tag`. The
//! path has a `.` and a position for each field on the way from the node. The tag is a variant's position, a number,
//! or a hash of a string. So `Add(_, Num(7))` may be `=2 .1=0 .1.0=7`.

use super::program::{FunctionId, Program, RuleId, Type};
use super::{ClauseKind, Expr, ExprKind, ListPart, Literal, Pattern, PatternKind, Swap, Ways};

/// Past so many ways of one arm, or tests of one way, the rest is left to the rule itself.
const WAYS: usize = 16;
const TESTS: usize = 12;

/// The positions of the fields that lead to a value, and the tag that it must have.
pub type Test = (Vec<usize>, i64);

/// A part of a pattern that is still to be matched, with the path to its value.
type Pending<'p> = Vec<(&'p Pattern, Vec<usize>)>;

impl Program {
    /// The tests of each way in which a rule can match, in the order of matching.
    pub fn rule_tests(&self, rule: RuleId) -> Vec<Vec<Test>> {
        // A context that cannot be read is a fault before any field is looked at.
        let most = if self[rule].contexts.is_empty() { TESTS } else { 1 };
        let mut search = Search { program: self, most, ways: Vec::new() };
        self[rule]
            .arms
            .iter()
            .for_each(|arm| search.follow(vec![(&arm.pattern, Vec::new())], Vec::new(), WAYS));
        search.ways.sort();
        search.ways.dedup();
        search.ways
    }

    /// The same as text.
    pub fn rule_shapes(&self, rule: RuleId) -> String {
        let test =
            |(path, tag): &Test| path.iter().map(|at| format!(".{at}")).chain([format!("={tag}")]).collect();
        let way = |tests: &Vec<Test>| tests.iter().map(test).collect::<Vec<String>>().join(" ");
        self.rule_tests(rule).iter().map(way).collect::<Vec<String>>().join("|")
    }

    /// The pattern that a call of a named pattern tries before it pays for anything.
    fn leading_pattern(&self, call: &Expr) -> Option<&Pattern> {
        self.free_body(call.callee()?)?.own_patterns().next()
    }

    /// Whether a named pattern has one way at most, as far as its shape shows.
    pub fn has_one_way(&self, named: FunctionId) -> bool {
        let Some(body) = self.free_body(named) else { return false };
        let is_plain = |pattern: &Pattern| match &pattern.kind {
            PatternKind::Variant(_, _, swap) => swap.is_none(),
            PatternKind::List(parts) => ListPart::searches(parts) == 0,
            PatternKind::Or(alternatives, Ways::Each) => {
                let each = alternatives.iter().filter_map(Pattern::variants).flatten();
                pattern.variants().is_some_and(|distinct| distinct.len() == each.count())
            }
            PatternKind::Named(call, fields) => {
                fields.is_empty() || call.callee().is_some_and(|inner| self.has_one_way(inner))
            }
            PatternKind::Any | PatternKind::Bind(..) | PatternKind::Same(_) | PatternKind::Constant(_) => {
                true
            }
            PatternKind::Range(_)
            | PatternKind::Some(_)
            | PatternKind::Tuple(_)
            | PatternKind::Or(_, Ways::First) => true,
        };
        body.own_clauses().all(|clause| !matches!(clause.kind, ClauseKind::For(_)))
            && body.own_patterns().flat_map(Pattern::descendants).all(is_plain)
    }

    /// The body of a function whose call costs nothing. It leads to few other such functions.
    fn free_body(&self, id: FunctionId) -> Option<&Expr> {
        self[id].body.as_ref().filter(|_| !self[id].effects.recursive && self[id].effects.calls == 0)
    }
}

struct Search<'p> {
    program: &'p Program,
    /// How many tests a way may have.
    most: usize,
    ways: Vec<Vec<Test>>,
}

impl<'p> Search<'p> {
    /// Goes through the parts in the order of matching. It stops at one that may fail or pay for work, since the rule
    /// would get that far.
    fn follow(&mut self, mut pending: Pending<'p>, mut tests: Vec<Test>, room: usize) {
        while let Some((pattern, path)) = pending.pop().filter(|_| tests.len() < self.most) {
            match &pattern.kind {
                PatternKind::Bind(_, inner) => pending.push((inner, path)),
                PatternKind::Constant(constant) if let ExprKind::Literal(literal) = &constant.kind => {
                    tests.extend(tag(literal, &pattern.ty).map(|tag| (path, tag)));
                }
                PatternKind::Named(call, _)
                    if self.most > 1
                        && let Some(inner) = self.program.leading_pattern(call) =>
                {
                    pending = vec![(inner, path)];
                }
                PatternKind::Variant(variant, fields, swap) => {
                    tests.push((path.clone(), *variant as i64));
                    let with = |swap: Option<Swap>| {
                        let placed = fields.iter().enumerate().rev().map(|(at, field)| {
                            let at = match swap {
                                Some(Swap(left, right)) if at == left || at == right => left + right - at,
                                _ => at,
                            };
                            (field, [&path[..], &[at]].concat())
                        });
                        pending.iter().cloned().chain(placed).collect::<Pending<'p>>()
                    };
                    match swap {
                        None => pending = with(None),
                        Some(_) if room < 2 => break,
                        Some(_) => {
                            let both = [with(None), with(*swap)];
                            return both
                                .into_iter()
                                .for_each(|way| self.follow(way, tests.clone(), room / 2));
                        }
                    }
                }
                PatternKind::Or(alternatives, _) if alternatives.len() <= room || path.is_empty() => {
                    return alternatives.iter().for_each(|alternative| {
                        let way = pending.iter().cloned().chain([(alternative, path.clone())]).collect();
                        crate::grow(|| self.follow(way, tests.clone(), room / alternatives.len()));
                    });
                }
                _ if pattern.descendants().any(works) => break,
                _ => {}
            }
        }
        self.ways.push(tests);
    }
}

fn works(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Named(..) | PatternKind::List(_) => true,
        PatternKind::Same(_) => !matches!(pattern.ty, Type::Bool | Type::Int | Type::Float),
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
