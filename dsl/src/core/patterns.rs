//! Patterns, and the clauses and arms that try them.
//!
//! Matching is a search. Parts are matched from left to right, and then the clauses in order. When a test fails,
//! the search goes back to the last choice that has a way left. Five things are choices: a [`Swap`], an
//! or-pattern of [`Ways::Each`], a [`ListPart::Search`], a [named](PatternKind::Named) pattern and a `for`. Faults
//! and the work paid make that order observable.

use super::{Expr, SiteId};
use crate::builtins::Builtin;
use crate::program::{LocalId, Program, RuleId, Shape, Span, Type};

/// `pattern clauses => value`. The first way through the pattern and the clauses is committed to.
#[derive(Clone, Debug)]
pub struct Arm {
    /// What the arm matches.
    pub pattern: Pattern,
    /// Its guards and bindings.
    pub clauses: Vec<Clause>,
    /// Its result.
    pub value: Expr,
    /// Whether it lends what its node carries to the nodes that its clauses and its result build.
    pub lends: bool,
}

/// A guard or a binding.
#[derive(Clone, Debug)]
pub struct Clause {
    /// What it does with the value.
    pub kind: ClauseKind,
    /// The value.
    pub value: Expr,
    /// Its place.
    pub span: Span,
}

/// The forms of [`Clause`].
#[derive(Clone, Debug)]
pub enum ClauseKind {
    /// Goes on if the value is true.
    If,
    /// Goes on for each way in which the value matches.
    IfLet(Pattern),
    /// The same, with a pattern that always matches.
    Let(Pattern),
    /// Goes on for each element of a list, set, map, option or set of facts that matches.
    For(Pattern),
}

/// A pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Its form.
    pub kind: PatternKind,
    /// The type that it matches.
    pub ty: Type,
    /// Its name.
    pub id: SiteId,
    /// Its place. A field that was left out has the place of its variant.
    pub span: Span,
}

/// The forms of [`Pattern`].
#[derive(Clone, Debug)]
pub enum PatternKind {
    /// `_`
    Any,
    /// `name` or `name @ pattern`. All alternatives of an or-pattern bind the same locals.
    Bind(LocalId, Box<Pattern>),
    /// The second use of a name: equal to the first.
    Same(LocalId),
    /// Equal to a literal, `None`, a constant, a parameter, or a field's default.
    Constant(Box<Expr>),
    /// An `Int` that passes each of these comparisons with a literal, a constant or a parameter.
    Range(Vec<(Builtin, Expr)>),
    /// A call of a named pattern, whose argument is the value, and a pattern for each of its fields. It finds all
    /// its ways before the first is tried.
    Named(Box<Expr>, Vec<Pattern>),
    /// A variant of the pattern's type, with a pattern for every field.
    Variant(usize, Vec<Pattern>, Option<Swap>),
    /// `Some(pattern)`
    Some(Box<Pattern>),
    /// `(a, b)`
    Tuple(Vec<Pattern>),
    /// `[a, ..rest]`
    List(Vec<ListPart>),
    /// `a | b`, tried in order.
    Or(Vec<Pattern>, Ways),
}

/// The choice of a commutative variant: its fields are matched as they are, and then with the values at these
/// two positions exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swap(pub usize, pub usize);

/// Which of the ways to match an or-pattern go on to what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ways {
    /// The first is committed to, so the pattern is a single test.
    First,
    /// Each in turn.
    Each,
}

/// A part of a list pattern.
#[derive(Clone, Debug)]
pub enum ListPart {
    /// One element.
    One(Pattern),
    /// A run that another follows. It tries each length, the shortest first.
    Search(Option<LocalId>),
    /// The last run: the elements that the other parts leave.
    Rest(Option<LocalId>),
}

impl Arm {
    /// Whether a clause can turn down a value that the pattern matches.
    pub fn is_guarded(&self) -> bool {
        self.clauses.iter().any(Clause::is_guard)
    }

    /// The expressions of the arm in the order of evaluation, and then the [calls](Pattern::calls) of its patterns.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let patterns = [&self.pattern].into_iter().chain(self.clauses.iter().filter_map(Clause::pattern));
        self.clauses
            .iter()
            .map(|clause| &clause.value)
            .chain([&self.value])
            .chain(patterns.flat_map(Pattern::calls))
    }
}

impl Clause {
    /// The pattern that it matches, if any.
    pub fn pattern(&self) -> Option<&Pattern> {
        match &self.kind {
            ClauseKind::If => None,
            ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern) | ClauseKind::For(pattern) => Some(pattern),
        }
    }

    /// Whether it can fail.
    pub fn is_guard(&self) -> bool {
        !matches!(self.kind, ClauseKind::Let(_))
    }
}

impl ListPart {
    /// The pattern, if the part is one element.
    pub fn element(&self) -> Option<&Pattern> {
        match self {
            Self::One(pattern) => Some(pattern),
            Self::Search(_) | Self::Rest(_) => None,
        }
    }

    /// The variable, if the part is a run with a name.
    pub fn run(&self) -> Option<LocalId> {
        match self {
            Self::One(_) => None,
            Self::Search(local) | Self::Rest(local) => *local,
        }
    }

    /// How many of these parts are choices.
    pub fn searches(parts: &[Self]) -> usize {
        parts.iter().filter(|part| matches!(part, Self::Search(_))).count()
    }
}

impl Pattern {
    /// The patterns directly within this one.
    pub fn children(&self) -> Vec<&Pattern> {
        use PatternKind as K;
        match &self.kind {
            K::Any | K::Same(_) | K::Constant(_) | K::Range(_) => Vec::new(),
            K::Bind(_, inner) | K::Some(inner) => vec![inner],
            K::Named(_, parts) | K::Variant(_, parts, _) | K::Tuple(parts) | K::Or(parts, _) => {
                parts.iter().collect()
            }
            K::List(parts) => parts.iter().filter_map(ListPart::element).collect(),
        }
    }

    /// This pattern and all within it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Pattern> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// The calls of constants, parameters and named patterns within it, at any depth.
    pub fn calls(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        self.add_calls(&mut found);
        found
    }

    pub(super) fn add_calls<'p>(&'p self, found: &mut Vec<&'p Expr>) {
        use PatternKind as K;
        let is_call = |expr: &&Expr| expr.callee().is_some();
        match &self.kind {
            K::Constant(value) | K::Named(value, _) => found.extend(Some(&**value).filter(is_call)),
            K::Range(bounds) => found.extend(bounds.iter().map(|(_, bound)| bound).filter(is_call)),
            K::Any | K::Same(_) => return,
            K::Bind(_, inner) | K::Some(inner) if matches!(inner.kind, K::Any) => return,
            K::Bind(..) | K::Variant(..) | K::Some(_) | K::Tuple(_) | K::List(_) | K::Or(..) => {}
        }
        self.children().into_iter().for_each(|part| crate::grow(|| part.add_calls(found)));
    }

    /// The variables that the pattern itself binds, without those of its parts.
    pub fn own_bindings(&self) -> Vec<LocalId> {
        use PatternKind as K;
        match &self.kind {
            K::Bind(local, _) => vec![*local],
            K::List(parts) => parts.iter().filter_map(ListPart::run).collect(),
            K::Range(_) | K::Named(..) => Vec::new(),
            K::Any | K::Same(_) | K::Constant(_) | K::Variant(..) | K::Some(_) | K::Tuple(_) | K::Or(..) => {
                Vec::new()
            }
        }
    }

    /// The variable that the pattern itself reads.
    pub fn own_read(&self) -> Option<LocalId> {
        use PatternKind as K;
        match &self.kind {
            K::Same(local) => Some(*local),
            K::Any | K::Bind(..) | K::Constant(_) | K::Range(_) | K::Named(..) | K::Variant(..) => None,
            K::Some(_) | K::Tuple(_) | K::List(_) | K::Or(..) => None,
        }
    }

    /// The variants that a match can have, if the pattern narrows them down.
    pub fn variants(&self) -> Option<Vec<usize>> {
        use PatternKind as K;
        match &self.kind {
            K::Variant(variant, ..) => Some(vec![*variant]),
            K::Bind(_, inner) => crate::grow(|| inner.variants()),
            K::Or(alternatives, _) => {
                crate::grow(|| variants_of_any(alternatives.iter().map(Self::variants)))
            }
            K::Any | K::Same(_) | K::Constant(_) | K::Some(_) | K::Tuple(_) | K::List(_) => None,
            K::Range(_) | K::Named(..) => None,
        }
    }
}

/// The variants of an or-pattern, from those of its alternatives.
pub(crate) fn variants_of_any(alternatives: impl Iterator<Item = Option<Vec<usize>>>) -> Option<Vec<usize>> {
    let mut all = alternatives.collect::<Option<Vec<_>>>()?.concat();
    all.sort_unstable();
    all.dedup();
    Some(all)
}

impl Program {
    /// The bits of the kinds that a pattern's own node may have. Kind number n has bit n modulo 64.
    pub fn root_kinds(&self, pattern: &Pattern) -> u64 {
        let Some(tree) = self.definition(&pattern.ty).filter(|tree| tree.shape == Shape::Tree) else {
            return !0;
        };
        let variants = pattern.variants().unwrap_or_else(|| (0..tree.variants.len()).collect());
        variants.iter().fold(0, |bits, variant| bits | 1 << ((tree.first_kind as usize + variant) % 64))
    }

    /// The bits of the kinds that a rule can match, and of those that every match holds somewhere.
    pub fn rule_kinds(&self, rule: RuleId) -> (u64, u64) {
        let patterns = self[rule].arms.iter().map(|arm| &arm.pattern);
        patterns.fold((0, !0), |(roots, needs), one| {
            (roots | self.root_kinds(one), needs & self.needed_kinds(one))
        })
    }

    fn needed_kinds(&self, pattern: &Pattern) -> u64 {
        use PatternKind as K;
        let inner = pattern.children().into_iter().map(|part| crate::grow(|| self.needed_kinds(part)));
        match &pattern.kind {
            // The fields of a named pattern may be nodes that it has built.
            K::Any | K::Same(_) | K::Constant(_) | K::Range(_) | K::Named(..) => 0,
            K::Or(..) => inner.fold(!0, |all, bits| all & bits),
            K::Variant(..) if self.shape(&pattern.ty) == Some(Shape::Tree) => {
                inner.fold(self.root_kinds(pattern), |all, bits| all | bits)
            }
            K::Bind(..) | K::Variant(..) | K::Some(_) | K::Tuple(_) | K::List(_) => {
                inner.fold(0, |all, bits| all | bits)
            }
        }
    }
}
