//! Rules run on paper: a pattern as a value with holes, and a right side worked out as far as it only builds.

use std::collections::HashMap;
use std::rc::Rc;

use crate::grow;
use crate::program::{Arm, Expr, ExprKind, ListPart, LocalId, Pattern, PatternKind, Program};

/// Variables may copy their values, so comparing larger terms could take exponential time.
const MAX_SIZE: usize = 256;

#[derive(Clone, PartialEq)]
enum Head {
    /// Some value, the same wherever this number stands.
    Hole(usize),
    Variant(usize),
    Bool(bool),
    Int(i64),
    Str(String),
    /// A tuple, a list, or an option, which has one part or none.
    Parts,
}

#[derive(Clone, PartialEq)]
pub(super) struct Term {
    size: usize,
    head: Head,
    parts: Rc<[Term]>,
}

impl Term {
    fn new(head: Head, parts: Vec<Term>) -> Self {
        let size = parts.iter().fold(1_usize, |size, part| size.saturating_add(part.size));
        // Only its size is needed of a term that is too large, and that keeps every term shallow.
        Self { size, head, parts: if size > MAX_SIZE { [].into() } else { parts.into() } }
    }

    fn is_hole(&self) -> bool {
        matches!(self.head, Head::Hole(_))
    }

    fn holds(&self, inner: &Self) -> bool {
        self.parts.iter().any(|part| part == inner || part.holds(inner))
    }

    /// Whether the two are unequal, whatever is in their holes.
    pub(super) fn surely_differs(&self, other: &Self) -> bool {
        if self.is_hole() || other.is_hole() {
            return self.holds(other) || other.holds(self);
        }
        (&self.head, self.parts.len()) != (&other.head, other.parts.len())
            || self.parts.iter().zip(other.parts.iter()).any(|(ours, theirs)| ours.surely_differs(theirs))
    }
}

/// The variables of one arm.
pub(super) struct Paper<'p> {
    program: &'p Program,
    values: HashMap<LocalId, Term>,
    holes: usize,
}

impl<'p> Paper<'p> {
    fn new(program: &'p Program, holes: usize) -> Self {
        Self { program, values: HashMap::new(), holes }
    }

    /// What an arm matches, and what it makes of that.
    pub(super) fn rewrite(program: &'p Program, arm: &Arm) -> Option<(Term, Term)> {
        let mut paper = Self::new(program, 0);
        let (before, after) = (paper.pattern(&arm.pattern, arm.is_guarded()), paper.value(&arm.value));
        (before.size.max(after.size) <= MAX_SIZE).then_some((before, after))
    }

    /// What an arm without guards makes of a term, if it is sure to match.
    pub(super) fn apply(program: &'p Program, arm: &Arm, term: &Term) -> Option<Term> {
        // Its holes are numbered apart from those of the term.
        let mut paper = Self::new(program, usize::MAX / 2);
        (!arm.is_guarded() && paper.matches(&arm.pattern, term)).then(|| paper.value(&arm.value))
    }

    fn hole(&mut self) -> Term {
        self.holes += 1;
        Term::new(Head::Hole(self.holes), Vec::new())
    }

    fn pattern(&mut self, pattern: &Pattern, guarded: bool) -> Term {
        match (&pattern.kind, head(pattern)) {
            (PatternKind::Bind(local, inner), _) => {
                let term = grow(|| self.pattern(inner, guarded));
                self.values.insert(*local, term.clone());
                term
            }
            (PatternKind::Same(local), _) => self.variable(*local),
            (PatternKind::Constant(value), _) => self.value(value),
            (_, Some(head)) if !self.may_swap(pattern, guarded) => {
                let parts = pattern.children().into_iter().map(|part| grow(|| self.pattern(part, guarded)));
                Term::new(head, parts.collect())
            }
            _ => self.hole(),
        }
    }

    /// Whether a commutative variant may match with its operands the other way round.
    fn may_swap(&self, pattern: &Pattern, guarded: bool) -> bool {
        let (PatternKind::Variant(variant, fields), Some(definition)) =
            (&pattern.kind, self.program.definition(&pattern.ty))
        else {
            return false;
        };
        definition.variants[*variant].commutative.is_some_and(|(left, right)| {
            guarded || fields[left].variants().is_some() || fields[right].variants().is_some()
        })
    }

    fn variable(&mut self, local: LocalId) -> Term {
        self.values.get(&local).cloned().unwrap_or_else(|| self.hole())
    }

    fn value(&mut self, expr: &Expr) -> Term {
        let head = match &expr.kind {
            ExprKind::Local(local) => return self.variable(*local),
            ExprKind::Bool(value) => Head::Bool(*value),
            ExprKind::Int(value) => Head::Int(*value),
            ExprKind::Str(value) => Head::Str(value.clone()),
            ExprKind::Construct(variant, _) => Head::Variant(*variant),
            ExprKind::Empty | ExprKind::Some(_) | ExprKind::Tuple(_) => Head::Parts,
            ExprKind::Collection(_) if matches!(expr.ty, crate::program::Type::List(_)) => Head::Parts,
            _ => return self.hole(),
        };
        Term::new(head, expr.children().into_iter().map(|part| grow(|| self.value(part))).collect())
    }

    fn matches(&mut self, pattern: &Pattern, term: &Term) -> bool {
        match &pattern.kind {
            PatternKind::Any => true,
            PatternKind::Bind(local, inner) => {
                self.values.insert(*local, term.clone());
                grow(|| self.matches(inner, term))
            }
            PatternKind::Same(local) => self.values.get(local) == Some(term),
            PatternKind::Constant(value) => self.value(value) == *term,
            _ => {
                let parts = pattern.children();
                head(pattern).is_some_and(|head| head == term.head)
                    && parts.len() == term.parts.len()
                    && parts.into_iter().zip(term.parts.iter()).all(|(part, term)| self.matches(part, term))
            }
        }
    }
}

/// The head of every value that a pattern matches, if its children are that value's parts.
fn head(pattern: &Pattern) -> Option<Head> {
    match &pattern.kind {
        PatternKind::Variant(variant, _) => Some(Head::Variant(*variant)),
        PatternKind::Some(_) | PatternKind::Tuple(_) => Some(Head::Parts),
        PatternKind::List(parts) if parts.iter().all(|part| matches!(part, ListPart::One(_))) => {
            Some(Head::Parts)
        }
        _ => None,
    }
}
