//! Rules run symbolically: a pattern as a value with holes, and a right side worked out as far as it only builds.

use std::collections::HashMap;
use std::rc::Rc;

use crate::core::{Arm, Expr, ExprKind, Literal, Pattern, PatternKind, Swap};
use crate::grow;
use crate::program::{LocalId, Program, Type};

/// Variables may copy their values, so comparing larger terms could take exponential time.
const MAX_SIZE: usize = 256;

/// How many ways to match a pattern are looked at, and how many steps one match may take.
const MAX_WAYS: usize = 64;
const MAX_STEPS: usize = 4096;

#[derive(Clone, PartialEq)]
enum Head {
    /// Some value, the same wherever this number stands.
    Hole(usize),
    Variant(usize),
    Literal(Literal),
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

    /// Whether another term is one of its own parts, and not just built like one.
    pub(super) fn has_part(&self, part: &Self) -> bool {
        part.is_hole() && self.parts.contains(part)
    }

    /// Whether no value fits both, whatever is in the holes of either.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        !self.is_hole()
            && !other.is_hole()
            && ((&self.head, self.parts.len()) != (&other.head, other.parts.len())
                || self.parts.iter().zip(other.parts.iter()).any(|(ours, theirs)| ours.clashes_with(theirs)))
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

impl Program {
    /// Whether an arm only builds again what it matched, and so never changes a node.
    pub fn keeps_its_node(&self, arm: &Arm) -> bool {
        SymbolicRun::rewrite(self, arm).is_some_and(|(before, after)| before == after)
    }
}

/// Counts through the ways to match a pattern: its alternatives, and the orders of commutative operands.
#[derive(Default)]
struct Choices {
    /// For each choice on the current way, what is chosen, and out of how many.
    made: Vec<(usize, usize)>,
    next: usize,
}

impl Choices {
    fn choose(&mut self, count: usize) -> usize {
        if self.next == self.made.len() {
            self.made.push((0, count));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    /// Goes to the next way, if there is one.
    fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((chosen, count)) = self.made.pop() {
            if chosen + 1 < count {
                self.made.push((chosen + 1, count));
                return true;
            }
        }
        false
    }
}

/// The variables of one arm.
pub(super) struct SymbolicRun<'p> {
    program: &'p Program,
    values: HashMap<LocalId, Term>,
    holes: usize,
    /// Without these, a part of a pattern that can match in several ways is a hole.
    choices: Option<Choices>,
    steps: usize,
}

impl<'p> SymbolicRun<'p> {
    fn new(program: &'p Program, holes: usize) -> Self {
        Self { program, values: HashMap::new(), holes, choices: None, steps: 0 }
    }

    /// What an arm matches, and what it makes of that.
    pub(super) fn rewrite(program: &'p Program, arm: &Arm) -> Option<(Term, Term)> {
        let mut run = Self::new(program, 0);
        let before = run.pattern(&arm.pattern, arm.is_guarded());
        let after = run.value(&arm.value);
        (before.size.max(after.size) <= MAX_SIZE).then_some((before, after))
    }

    /// The same for each way to match the pattern. Together they stand for every value that it matches.
    pub(super) fn ways(program: &'p Program, arm: &Arm) -> Option<Vec<(Term, Term)>> {
        let mut choices = Choices::default();
        let mut ways = Vec::new();
        loop {
            let mut run = Self { choices: Some(choices), ..Self::new(program, 0) };
            let before = run.pattern(&arm.pattern, true);
            let after = run.value(&arm.value);
            if before.size.max(after.size) > MAX_SIZE {
                return None;
            }
            ways.push((before, after));
            choices = run.choices?;
            if !choices.advance() {
                return Some(ways);
            }
            if ways.len() == MAX_WAYS {
                return Self::rewrite(program, arm).map(|whole| vec![whole]);
            }
        }
    }

    /// Whether a pattern matches a term in some way, whatever is in the holes.
    pub(super) fn surely_matches(program: &'p Program, pattern: &Pattern, term: &Term) -> bool {
        Self::new(program, usize::MAX / 2).match_all(vec![(pattern, term)], true)
    }

    /// What an arm without guards makes of a term, if it is sure to match.
    pub(super) fn apply(program: &'p Program, arm: &Arm, term: &Term) -> Option<Term> {
        // Its holes are numbered apart from those of the term.
        let mut run = Self::new(program, usize::MAX / 2);
        (!arm.is_guarded() && run.match_all(vec![(&arm.pattern, term)], false)).then(|| run.value(&arm.value))
    }

    fn hole(&mut self) -> Term {
        self.holes += 1;
        Term::new(Head::Hole(self.holes), Vec::new())
    }

    fn pattern(&mut self, pattern: &Pattern, guarded: bool) -> Term {
        use PatternKind as K;
        match &pattern.kind {
            K::Any | K::Range(_) | K::Named(..) => self.hole(),
            K::Bind(local, inner) => {
                let term = grow(|| self.pattern(inner, guarded));
                self.values.insert(*local, term.clone());
                term
            }
            K::Same(local) => self.variable(*local),
            K::Constant(value) => self.value(value),
            K::Or(alternatives, _) => {
                let Some(choices) = &mut self.choices else { return self.hole() };
                let chosen = &alternatives[choices.choose(alternatives.len())];
                grow(|| self.pattern(chosen, guarded))
            }
            K::Variant(..) | K::Some(_) | K::Tuple(_) | K::List(_) => {
                let is_settled = self.choices.is_some() || !may_swap(pattern, guarded);
                let Some(head) = head(pattern).filter(|_| is_settled) else { return self.hole() };
                let parts =
                    self.compared(pattern).into_iter().map(|part| grow(|| self.pattern(part, guarded)));
                let mut parts: Vec<Term> = parts.collect();
                if let K::Variant(_, _, Some(Swap(left, right))) = pattern.kind
                    && self.choices.as_mut().is_some_and(|choices| choices.choose(2) == 1)
                {
                    parts.swap(left, right);
                }
                Term::new(head, parts)
            }
        }
    }

    /// The parts of a pattern, without those for the fields that a node carries.
    fn compared<'a>(&self, pattern: &'a Pattern) -> Vec<&'a Pattern> {
        let mut parts = pattern.children();
        parts.truncate(parts.len().saturating_sub(self.program.carried(&pattern.ty).len()));
        parts
    }

    fn variable(&mut self, local: LocalId) -> Term {
        self.values.get(&local).cloned().unwrap_or_else(|| self.hole())
    }

    fn value(&mut self, expr: &Expr) -> Term {
        let head = match &expr.kind {
            ExprKind::Local(local) => return self.variable(*local),
            ExprKind::Literal(value) => Head::Literal(value.clone()),
            ExprKind::Construct(variant, _) => Head::Variant(*variant),
            ExprKind::Empty | ExprKind::Some(_) | ExprKind::Tuple(_) => Head::Parts,
            ExprKind::Collection(_) if matches!(expr.ty, Type::List(_)) => Head::Parts,
            // Nothing is claimed of any other value.
            _ => return self.hole(),
        };
        let parts = expr.children();
        let compared = &parts[..parts.len().saturating_sub(self.program.carried(&expr.ty).len())];
        Term::new(head, compared.iter().map(|part| grow(|| self.value(part))).collect())
    }

    /// Whether each pattern matches its term, the last first. With `any_way`, that may take an alternative or a swap.
    fn match_all<'a>(&mut self, mut pending: Vec<(&'a Pattern, &'a Term)>, any_way: bool) -> bool {
        while let Some((pattern, term)) = pending.pop() {
            self.steps += 1;
            match &pattern.kind {
                PatternKind::Any => {}
                PatternKind::Or(alternatives, _) => {
                    return any_way && alternatives.iter().any(|one| self.branch(&pending, [(one, term)]));
                }
                PatternKind::Bind(local, inner) => {
                    self.values.insert(*local, term.clone());
                    pending.push((inner, term));
                }
                PatternKind::Same(local)
                    if self.values.get(local) == Some(term) && self.is_one_value(term) => {}
                PatternKind::Constant(value) if self.value(value) == *term => {}
                PatternKind::Same(_) | PatternKind::Constant(_) => return false,
                PatternKind::Range(_) | PatternKind::Named(..) => return false,
                PatternKind::Variant(..)
                | PatternKind::Some(_)
                | PatternKind::Tuple(_)
                | PatternKind::List(_) => {
                    let parts = self.compared(pattern);
                    let mut carried = pattern.children().into_iter().skip(parts.len());
                    if head(pattern).is_none_or(|head| head != term.head)
                        || parts.len() != term.parts.len()
                        || carried.any(|field| !matches!(field.kind, PatternKind::Any))
                    {
                        return false;
                    }
                    let mut terms: Vec<&Term> = term.parts.iter().collect();
                    if any_way && let PatternKind::Variant(_, _, Some(Swap(left, right))) = pattern.kind {
                        if self.branch(&pending, parts.iter().copied().zip(terms.iter().copied()).rev()) {
                            return true;
                        }
                        terms.swap(left, right);
                    }
                    pending.extend(parts.into_iter().zip(terms).rev());
                }
            }
        }
        true
    }

    /// Whether a term stands for the same value wherever it is. A mirror of a Rust type may have fields that no
    /// pattern shows.
    fn is_one_value(&self, term: &Term) -> bool {
        term.is_hole() || self.program.types.iter().all(|ty| ty.foreign.is_none())
    }

    /// Tries one way to go on.
    fn branch<'a>(
        &mut self,
        pending: &[(&'a Pattern, &'a Term)],
        more: impl IntoIterator<Item = (&'a Pattern, &'a Term)>,
    ) -> bool {
        self.steps < MAX_STEPS && grow(|| self.match_all(pending.iter().copied().chain(more).collect(), true))
    }
}

/// The head of every value that a pattern matches, if its children are that value's parts.
fn head(pattern: &Pattern) -> Option<Head> {
    use PatternKind as K;
    match &pattern.kind {
        K::Variant(variant, ..) => Some(Head::Variant(*variant)),
        K::Some(_) | K::Tuple(_) => Some(Head::Parts),
        K::List(parts) => parts.iter().all(|part| part.element().is_some()).then_some(Head::Parts),
        K::Any | K::Bind(..) | K::Same(_) | K::Constant(_) | K::Range(_) | K::Named(..) | K::Or(..) => None,
    }
}

/// Whether a commutative variant may match with its operands the other way round.
fn may_swap(pattern: &Pattern, guarded: bool) -> bool {
    let PatternKind::Variant(_, fields, Some(Swap(left, right))) = &pattern.kind else { return false };
    guarded || fields[*left].variants().is_some() || fields[*right].variants().is_some()
}
