//! Closes free variables.

use rustc_hash::FxHashSet;

use super::terms::{Node, Op, Sort, Substitution, Term, Terms};
use crate::runtime::grow;

impl Terms {
    pub fn exists(&mut self, variables: &[Term], body: Term) -> Term {
        let mut open = variables.to_vec();
        let mut pinned = self.pin(&mut open, body);
        let body = self.substitute(body, &mut pinned);
        open.retain(|variable| self.variables(body).contains(variable));
        if open.is_empty() {
            return body;
        } else if let Some(parts) = self.operands(Op::Or, body).map(<[Term]>::to_vec) {
            let each: Vec<Term> = parts.into_iter().map(|part| grow(|| self.exists(&open, part))).collect();
            return self.or(&each);
        }
        let is_inside = |part: &Term| self.variables(*part).iter().any(|variable| open.contains(variable));
        let (inside, outside): (Vec<Term>, Vec<Term>) = self.conjuncts(body).into_iter().partition(is_inside);
        let (inside, outside) = (self.and(&inside), self.and(&outside));
        let never = self.not(inside);
        let never = self.bind(&open, &[never]);
        self.unless(outside, never)
    }

    pub fn forall(&mut self, variables: &[Term], body: Term) -> Term {
        let opposite = self.not(body);
        let exception = self.exists(variables, opposite);
        self.not(exception)
    }

    /// The values that a condition leaves some of the variables. Those are taken out of `open`.
    pub fn pin(&mut self, open: &mut Vec<Term>, mut condition: Term) -> Substitution {
        let mut pinned: Vec<(Term, Term)> = Vec::new();
        while let Some((variable, value)) = self.conjuncts(condition).into_iter().find_map(|part| {
            let &[left, right] = self.operands(Op::Equal, part)? else { return None };
            let mut both = [(left, right), (right, left)].into_iter();
            both.find(|(variable, value)| {
                open.contains(variable) && !self.variables(*value).contains(variable)
            })
        }) {
            let map = &mut Substitution::from_iter([(variable, value)]);
            condition = self.substitute(condition, map);
            pinned.iter_mut().for_each(|(_, earlier)| *earlier = self.substitute(*earlier, map));
            pinned.push((variable, value));
            open.retain(|other| *other != variable);
        }
        pinned.into_iter().collect()
    }

    /// Whether each of these variables that a term has stands somewhere in it that is under no quantifier.
    pub fn stand_outside_quantifiers(&self, variables: &[Term], term: Term) -> bool {
        let (mut pending, mut outside) = (vec![term], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if outside.insert(next) && !matches!(self.node(next), Node::Forall(..)) {
                pending.extend(self.parts(next));
            }
        }
        self.variables(term)
            .iter()
            .all(|variable| !variables.contains(variable) || outside.contains(variable))
    }

    /// The first part for all values of the variables. The solver looks for instances of the others.
    pub fn bind(&mut self, variables: &[Term], parts: &[Term]) -> Term {
        let height = parts.iter().map(|part| self.traits[part.0 as usize].height).max().unwrap_or(0) + 1;
        let places = variables.iter().enumerate();
        let bound: Vec<Term> =
            places.map(|(at, free)| self.intern(Node::Bound(height, at as u32, self.sort(*free)))).collect();
        let map = &mut variables.iter().copied().zip(bound.iter().copied()).collect();
        let parts: Vec<Term> = parts.iter().map(|part| self.substitute(*part, map)).collect();
        self.closed(&bound, &parts)
    }

    pub(super) fn closed(&mut self, bound: &[Term], parts: &[Term]) -> Term {
        if self.variables(parts[0]).iter().any(|variable| bound.contains(variable)) {
            self.intern(Node::Forall(bound.into(), parts.into()))
        } else {
            parts[0]
        }
    }

    /// A key that is the same for terms that differ only in the names of these variables.
    pub fn key(&mut self, variables: &[Term], parts: &[Term]) -> Term {
        let group = self.op(Op::Group, &[variables, parts].concat());
        self.bind(variables, &[group])
    }

    /// Whether two terms may be the same, for some values of their variables and positions.
    pub fn resemble(&self, one: Term, other: Term) -> bool {
        self.resemble_within(one, other, &mut 200)
    }

    fn resemble_within(&self, one: Term, other: Term, steps: &mut u32) -> bool {
        *steps = steps.saturating_sub(1);
        let is_alike = match (self.node(one), self.node(other)) {
            _ if self.sort(one) != self.sort(other) => false,
            _ if one == other || *steps == 0 || self.sort(one) == Sort::Position => return true,
            (Node::Free(..) | Node::Bound(..), _) | (_, Node::Free(..) | Node::Bound(..)) => return true,
            (Node::Apply(own, _), Node::Apply(theirs, _)) => own == theirs,
            // A substitution may have turned an operation into anything.
            (Node::Op(..) | Node::Forall(..), _) | (_, Node::Op(..) | Node::Forall(..)) => return true,
            _ => false,
        };
        let mut pairs = self.parts(one).iter().zip(self.parts(other));
        is_alike && pairs.all(|(own, theirs)| self.resemble_within(*own, *theirs, steps))
    }
}
