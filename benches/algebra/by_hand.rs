//! The rules of `algebra.rules`, as one would write them in Rust over the same tree.

use crate::algebra::Term;
use crate::algebra::TermKind::{Add, Mul, Neg, Num, Sub, Var};

/// What the first rule that applies makes of a node.
pub fn step(term: &Term) -> Option<Term> {
    Some(match term.kind() {
        Num { .. } | Var { .. } => return None,
        Add { left, right } => match (left.kind(), right.kind()) {
            (Num { value: a }, Num { value: b }) => Term::Num((a + b) % 97),
            (_, Num { value: 0 }) => left.clone(),
            (Num { .. }, _) => Term::Add(right.clone(), left.clone()),
            (Add { left: x, right: inner }, Num { value: b }) if let Num { value: a } = inner.kind() => {
                Term::Add(x.clone(), Term::Num((a + b) % 97))
            }
            (_, Neg { operand }) => Term::Sub(left.clone(), operand.clone()),
            _ if left == right => Term::Mul(left.clone(), Term::Num(2)),
            _ => return None,
        },
        Sub { left, right } => match (left.kind(), right.kind()) {
            (Num { value: a }, Num { value: b }) => Term::Num((a - b) % 97),
            (_, Num { value: 0 }) => left.clone(),
            (Num { value: 0 }, _) => Term::Neg(right.clone()),
            _ if left == right => Term::Num(0),
            (_, Neg { operand }) => Term::Add(left.clone(), operand.clone()),
            _ => return None,
        },
        Mul { left, right } => match (left.kind(), right.kind()) {
            (Num { value: a }, Num { value: b }) => Term::Num(a * b % 97),
            (_, Num { value: 0 }) => right.clone(),
            (_, Num { value: 1 }) => left.clone(),
            (Num { .. }, _) => Term::Mul(right.clone(), left.clone()),
            (Mul { left: x, right: inner }, Num { value: b }) if let Num { value: a } = inner.kind() => {
                Term::Mul(x.clone(), Term::Num(a * b % 97))
            }
            (Neg { operand: x }, Neg { operand: y }) => Term::Mul(x.clone(), y.clone()),
            _ => return None,
        },
        Neg { operand } => match operand.kind() {
            Num { value } => Term::Num(-value),
            Neg { operand } => operand.clone(),
            Sub { left, right } => Term::Sub(right.clone(), left.clone()),
            _ => return None,
        },
    })
}

/// The whole rewrite with no executor, and so with no counts, budgets or cycle check. It also knows what
/// an executor cannot: that no rule builds anything below its result that needs simplifying.
pub fn simplify(term: &Term) -> Option<Term> {
    let pair =
        |left: &Term, right: &Term, build: fn(Term, Term) -> Term| match (simplify(left), simplify(right)) {
            (None, None) => None,
            (new_left, new_right) => Some(build(
                new_left.unwrap_or_else(|| left.clone()),
                new_right.unwrap_or_else(|| right.clone()),
            )),
        };
    let mut new = match term.kind() {
        Num { .. } | Var { .. } => return None,
        Add { left, right } => pair(left, right, Term::Add),
        Sub { left, right } => pair(left, right, Term::Sub),
        Mul { left, right } => pair(left, right, Term::Mul),
        Neg { operand } => simplify(operand).map(Term::Neg),
    };
    while let Some(next) = step(new.as_ref().unwrap_or(term)) {
        new = Some(next);
    }
    new
}
