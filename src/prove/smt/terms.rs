//! Terms. Each is stored once, so two that are built alike are the same.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::runtime::grow;

/// A position in [`Terms`]. A term comes after its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) struct Term(pub(super) u32);

/// An unknown function or constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) struct Symbol(pub(super) u32);

/// How the solver sees an `Int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::prove) enum Numbers {
    Integers,
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) enum Sort {
    Bool,
    /// An `Int`.
    Number,
    /// A place in a list, or a count. It is an integer, whatever numbers are.
    Position,
    /// The number of a variant.
    Tag,
    Id,
    Float,
    Text,
    /// Values of which nothing is known but whether they are the same.
    Opaque(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::prove) enum Op {
    Not,
    And,
    Or,
    Ite,
    Equal,
    /// On any ordered sort.
    Less,
    /// These three wrap on bits, and are exact on integers.
    Add,
    Subtract,
    Multiply,
    /// Towards zero.
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,
    ShiftRight,
    UnsignedShr,
    UnsignedDiv,
    UnsignedRem,
    UnsignedLess,
    ProductOverflows,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    FloatAtMost,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatNegate,
    ToFloat,
    ToInt,
    Concat,
    Contains,
    Length,
    /// Several terms as one key. The solver never sees it.
    Group,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::prove) enum Node {
    Bool(bool),
    Number(Sort, i128),
    /// All NaNs have the same bits.
    Float(u64),
    Text(Rc<str>),
    /// A variable that no quantifier has closed yet.
    Free(u32, Sort),
    /// A variable by the height of its quantifier and its place in it, so that names make no difference.
    Bound(u32, u32, Sort),
    Apply(Symbol, Rc<[Term]>),
    Op(Op, Rc<[Term]>),
    /// Its variables, and then its body and the terms whose instances call for one of its own.
    Forall(Rc<[Term]>, Rc<[Term]>),
}

#[derive(Clone)]
pub(super) struct Traits {
    pub sort: Sort,
    /// The variables that it does not close itself, in order.
    pub variables: Rc<[Term]>,
    /// How many quantifiers lie within one another in it.
    pub height: u32,
}

#[derive(Clone)]
pub(super) struct Signature {
    /// For those who read a goal.
    pub hint: Rc<str>,
    pub result: Sort,
}

#[derive(Clone)]
pub(in crate::prove) struct Terms {
    pub numbers: Numbers,
    nodes: IndexSet<Node, FxBuildHasher>,
    pub(super) traits: Vec<Traits>,
    pub(super) symbols: Vec<Signature>,
}

/// What to put in the place of some terms. It also remembers each term that it has been through.
pub(in crate::prove) type Substitution = FxHashMap<Term, Term>;

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn of(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl Terms {
    pub fn new(numbers: Numbers) -> Self {
        let mut terms = Self { numbers, nodes: IndexSet::default(), traits: Vec::new(), symbols: Vec::new() };
        terms.intern(Node::Bool(false));
        terms.intern(Node::Bool(true));
        terms
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.traits[term.0 as usize].sort
    }

    pub fn variables(&self, term: Term) -> &[Term] {
        &self.traits[term.0 as usize].variables
    }

    pub fn is_ground(&self, term: Term) -> bool {
        self.variables(term).is_empty()
    }

    pub fn is_quantified(&self, term: Term) -> bool {
        self.traits[term.0 as usize].height > 0
    }

    pub fn parts(&self, term: Term) -> &[Term] {
        match self.node(term) {
            Node::Apply(_, parts) | Node::Op(_, parts) | Node::Forall(_, parts) => parts,
            Node::Bool(_)
            | Node::Number(..)
            | Node::Float(_)
            | Node::Text(_)
            | Node::Free(..)
            | Node::Bound(..) => &[],
        }
    }

    pub fn is_constant(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Bool(_) | Node::Number(..) | Node::Float(_) | Node::Text(_))
    }

    pub fn value(&self, term: Term) -> Option<i128> {
        if let Node::Number(_, value) = self.node(term) { Some(*value) } else { None }
    }

    pub fn symbol_of(&self, term: Term) -> Option<Symbol> {
        if let Node::Apply(symbol, _) = self.node(term) { Some(*symbol) } else { None }
    }

    /// The operands, if the term is this operation.
    pub fn operands(&self, op: Op, term: Term) -> Option<&[Term]> {
        match self.node(term) {
            Node::Op(own, parts) if *own == op => Some(parts),
            _ => None,
        }
    }

    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        self.operands(Op::And, term).map_or_else(|| vec![term], <[Term]>::to_vec)
    }

    /// The term and the constant, if this says that they are equal.
    pub fn equation(&self, term: Term) -> Option<(Term, Term)> {
        let &[left, right] = self.operands(Op::Equal, term)? else { return None };
        [(left, right), (right, left)].into_iter().find(|(_, constant)| self.is_constant(*constant))
    }

    /// All that lies within these terms and is not in `seen`, which gains it.
    pub fn unseen(&self, roots: &[Term], seen: &mut FxHashSet<Term>) -> Vec<Term> {
        let (mut pending, mut found) = (roots.to_vec(), Vec::new());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                found.push(next);
                pending.extend(self.parts(next));
            }
        }
        found.sort_unstable();
        found
    }

    /// These terms and all within them, parts first.
    pub fn within(&self, roots: &[Term]) -> Vec<Term> {
        self.unseen(roots, &mut FxHashSet::default())
    }

    pub(super) fn intern(&mut self, node: Node) -> Term {
        let (index, is_new) = self.nodes.insert_full(node);
        let term = Term(index as u32);
        if is_new {
            self.traits.push(self.traits_of(term));
        }
        term
    }

    fn traits_of(&self, term: Term) -> Traits {
        let parts = self.parts(term);
        let mut variables: Vec<Term> = parts.iter().flat_map(|part| self.variables(*part)).copied().collect();
        let mut height = parts.iter().map(|part| self.traits[part.0 as usize].height).max().unwrap_or(0);
        let sort = match self.node(term) {
            Node::Bool(_) => Sort::Bool,
            Node::Number(sort, _) => *sort,
            Node::Float(_) => Sort::Float,
            Node::Text(_) => Sort::Text,
            Node::Free(_, sort) | Node::Bound(_, _, sort) => {
                variables.push(term);
                *sort
            }
            Node::Apply(symbol, _) => self.symbols[symbol.0 as usize].result,
            Node::Forall(own, _) => {
                variables.retain(|variable| !own.contains(variable));
                height += 1;
                for variable in own.iter() {
                    if let Node::Bound(level, ..) = self.node(*variable) {
                        height = height.max(*level);
                    }
                }
                Sort::Bool
            }
            Node::Op(op, _) => self.result_sort(*op, parts),
        };
        variables.sort_unstable();
        variables.dedup();
        Traits { sort, variables: variables.into(), height }
    }

    fn result_sort(&self, op: Op, parts: &[Term]) -> Sort {
        match op {
            Op::Not | Op::And | Op::Or | Op::Equal | Op::Less | Op::UnsignedLess | Op::Group => Sort::Bool,
            Op::ProductOverflows | Op::FloatAtMost | Op::Contains => Sort::Bool,
            Op::Ite => self.sort(parts[1]),
            Op::ToFloat => Sort::Float,
            Op::ToInt | Op::Length => Sort::Number,
            _ => self.sort(parts[0]),
        }
    }

    pub fn constant(&mut self, sort: Sort, value: i128) -> Term {
        let wraps = sort == Sort::Number && self.numbers == Numbers::Bits;
        self.intern(Node::Number(sort, if wraps { (value as i64).into() } else { value }))
    }

    pub fn number(&mut self, value: i64) -> Term {
        self.constant(Sort::Number, value.into())
    }

    pub fn position(&mut self, value: usize) -> Term {
        self.constant(Sort::Position, value as i128)
    }

    pub fn float(&mut self, value: f64) -> Term {
        self.intern(Node::Float(if value.is_nan() { f64::NAN } else { value }.to_bits()))
    }

    pub fn text(&mut self, value: &str) -> Term {
        self.intern(Node::Text(value.into()))
    }

    pub fn variable(&mut self, sort: Sort) -> Term {
        self.intern(Node::Free(self.count() as u32, sort))
    }

    pub fn declare(&mut self, hint: &str, result: Sort) -> Symbol {
        self.symbols.push(Signature { hint: hint.into(), result });
        Symbol(self.symbols.len() as u32 - 1)
    }

    /// All calls of one symbol must have arguments of the same sorts.
    pub fn apply(&mut self, symbol: Symbol, arguments: &[Term]) -> Term {
        self.intern(Node::Apply(symbol, arguments.into()))
    }

    /// A new function of these arguments.
    pub fn unknown(&mut self, hint: &str, sort: Sort, arguments: &[Term]) -> Term {
        let symbol = self.declare(hint, sort);
        self.apply(symbol, arguments)
    }

    /// No replacement may hold a variable that a quantifier around it has closed.
    pub fn substitute(&mut self, term: Term, map: &mut Substitution) -> Term {
        if let Some(known) = map.get(&term) {
            return *known;
        }
        let new = grow(|| self.substitute_within(term, map));
        map.insert(term, new);
        new
    }

    /// The same, but the term as a whole is not looked up.
    pub fn substitute_within(&mut self, term: Term, map: &mut Substitution) -> Term {
        let mut parts = self.parts(term).to_vec();
        parts.iter_mut().for_each(|part| *part = self.substitute(*part, map));
        if parts == self.parts(term) {
            return term;
        }
        match self.node(term).clone() {
            Node::Apply(symbol, _) => self.apply(symbol, &parts),
            Node::Op(op, _) => self.op(op, &parts),
            Node::Forall(variables, _) => self.closed(&variables, &parts),
            _ => term,
        }
    }
}
