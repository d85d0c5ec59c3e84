//! Expressions, and the ways to go through them.

use super::{Arm, Clause, Literal, Pattern, SiteId};
use crate::builtins::Builtin;
use crate::program::{ContextId, FunctionId, LocalId, Span, Type, TypeId};

/// An expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its type.
    pub ty: Type,
    /// Its name.
    pub id: SiteId,
    /// Its place.
    pub span: Span,
}

/// The forms of [`Expr`]. Operands are evaluated from left to right, and a variant's in field order.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A truth value, a number or a string.
    Literal(Literal),
    /// `None`, or the empty list, set, map or set of facts.
    Empty,
    /// A variable.
    Local(LocalId),
    /// A context's value at the node being matched.
    Context(ContextId),
    /// The carried field of this name, from the innermost arm under way that [lends](Arm::lends) one of this
    /// type, in any declaration. `None` if there is none.
    Inherited(String),
    /// A call of a function, or of one of its like.
    Call(FunctionId, Vec<Expr>),
    /// An operator or a built-in function.
    Builtin(Builtin, Vec<Expr>),
    /// `a && b`, which stops early.
    And(Box<[Expr; 2]>),
    /// `a || b`, which stops early.
    Or(Box<[Expr; 2]>),
    /// `option ?? fallback`. The fallback is evaluated only if needed.
    OrElse(Box<[Expr; 2]>),
    /// A variant of the expression's type, with a value for every field.
    Construct(usize, Vec<Expr>),
    /// `Some(value)`
    Some(Box<Expr>),
    /// `(a, b)`
    Tuple(Vec<Expr>),
    /// A list, set or map of these elements. A map's are pairs.
    Collection(Vec<Expr>),
    /// `value.name`
    Field(Box<Expr>, Member),
    /// `tuple.0`
    TupleField(Box<Expr>, usize),
    /// `value with { name: new }`, of a value that has one of these variants. The new values are
    /// evaluated as written.
    With(Box<Expr>, Vec<(Member, Expr)>, Vec<usize>),
    /// `let` clauses, and a value for the first way through them.
    Block(Vec<Clause>, Box<Expr>),
    /// The value for the first way through the conditions of a branch, or else the last expression.
    If(Vec<(Vec<Clause>, Expr)>, Box<Expr>),
    /// The value of the first arm that matches. One always does.
    Match(Box<Expr>, Vec<Arm>),
    /// The subject with each node or id that an arm matches replaced. A replacement is not entered.
    Transform(Box<Expr>, Walk),
    /// A list with a value for each node or id in the subject that an arm matches.
    Collect(Box<Expr>, Walk),
    /// The value for each way to pass the clauses, put together.
    Gather(Gather, Box<Expr>, Vec<Clause>),
    /// `partition(pattern in list: condition)`: the elements that match and pass, and the others.
    Partition(Box<Pattern>, Box<Expr>, Box<Expr>),
}

/// A field of a value: each variant that the value can have, in ascending order, with the field's position in it.
#[derive(Clone, Debug)]
pub struct Member(pub Vec<(usize, usize)>);

/// Offers the nodes or ids in a value to some arms, parents first.
#[derive(Clone, Debug)]
pub struct Walk {
    /// The tree or the id type that the arms match.
    pub target: TypeId,
    /// The bits of the kinds that they can match. A subtree without one is skipped.
    pub kinds: u64,
    /// The arms.
    pub arms: Vec<Arm>,
}

/// How a comprehension puts its values together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gather {
    /// Into a list, set or map, by the expression's type.
    Collection,
    /// Whether one is true. Stops there.
    Any,
    /// Whether all are true. Stops at one that is not.
    All,
    /// The first, if any. Stops there.
    Find,
    /// Their sum, which may overflow.
    Sum,
    /// The union of sets.
    Union,
}

impl Member {
    /// The position of the field in this variant.
    pub fn position(&self, variant: usize) -> Option<usize> {
        self.0.binary_search_by_key(&variant, |(own, _)| *own).ok().map(|at| self.0[at].1)
    }

    /// The variants that the value can have.
    pub fn variants(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(variant, _)| *variant)
    }
}

impl Expr {
    /// The expressions directly within this one, and last the [calls](Pattern::calls) that its patterns make.
    pub fn children(&self) -> Vec<&Expr> {
        let mut children = Vec::new();
        self.add_children(&mut children);
        children
    }

    fn add_children<'e>(&'e self, found: &mut Vec<&'e Expr>) {
        fn guarded<'a>(clauses: &'a [Clause], value: &'a Expr) -> impl Iterator<Item = &'a Expr> {
            clauses.iter().map(|clause| &clause.value).chain([value])
        }
        use ExprKind as K;
        match &self.kind {
            K::Literal(_) | K::Empty | K::Local(_) | K::Context(_) | K::Inherited(_) => return,
            K::Call(_, parts) | K::Builtin(_, parts) | K::Construct(_, parts) => return found.extend(parts),
            K::Tuple(parts) | K::Collection(parts) => found.extend(parts),
            K::And(pair) | K::Or(pair) | K::OrElse(pair) => found.extend(pair.iter()),
            K::Some(inner) | K::Field(inner, _) | K::TupleField(inner, _) => found.push(inner),
            K::With(subject, updates, _) => {
                found.extend([&**subject].into_iter().chain(updates.iter().map(|(_, new)| new)))
            }
            K::Block(clauses, value) | K::Gather(_, value, clauses) => found.extend(guarded(clauses, value)),
            K::If(branches, otherwise) => {
                found.extend(branches.iter().flat_map(|(clauses, value)| guarded(clauses, value)));
                found.push(otherwise);
            }
            K::Match(subject, arms)
            | K::Transform(subject, Walk { arms, .. })
            | K::Collect(subject, Walk { arms, .. }) => {
                found.push(subject);
                found.extend(arms.iter().flat_map(|arm| guarded(&arm.clauses, &arm.value)));
            }
            K::Partition(_, list, condition) => found.extend([&**list, condition]),
        }
        self.own_patterns().for_each(|pattern| pattern.add_calls(found));
    }

    /// This expression and all within it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let (next, known) = (pending.pop()?, pending.len());
            next.add_children(&mut pending);
            pending[known..].reverse();
            Some(next)
        })
    }

    /// What the expression itself matches: a pattern or none, and the clauses that follow, for each of its arms,
    /// branches or loops.
    pub fn own_tests(&self) -> Vec<(Option<&Pattern>, &[Clause])> {
        use ExprKind as K;
        match &self.kind {
            K::Block(clauses, _) | K::Gather(_, _, clauses) => vec![(None, clauses)],
            K::If(branches, _) => branches.iter().map(|(clauses, _)| (None, &clauses[..])).collect(),
            K::Match(_, arms) | K::Transform(_, Walk { arms, .. }) | K::Collect(_, Walk { arms, .. }) => {
                arms.iter().map(|arm| (Some(&arm.pattern), &arm.clauses[..])).collect()
            }
            K::Partition(pattern, ..) => vec![(Some(pattern), &[])],
            K::Literal(_) | K::Empty | K::Local(_) | K::Context(_) | K::Call(..) | K::Builtin(..) => {
                Vec::new()
            }
            K::And(_) | K::Or(_) | K::OrElse(_) | K::Construct(..) | K::Some(_) | K::Tuple(_) => Vec::new(),
            K::Collection(_) | K::Field(..) | K::TupleField(..) | K::With(..) | K::Inherited(_) => Vec::new(),
        }
    }

    /// The clauses of the expression itself.
    pub fn own_clauses(&self) -> impl Iterator<Item = &Clause> {
        self.own_tests().into_iter().flat_map(|(_, clauses)| clauses)
    }

    /// The patterns of the expression itself: those of its arms, and then those of its clauses.
    pub fn own_patterns(&self) -> impl Iterator<Item = &Pattern> {
        let leading = self.own_tests().into_iter().filter_map(|(pattern, _)| pattern);
        leading.chain(self.own_clauses().filter_map(Clause::pattern))
    }

    /// The values between which a `match` or an `if` chooses.
    pub fn branches(&self) -> Vec<&Expr> {
        if let ExprKind::Match(_, arms) = &self.kind {
            arms.iter().map(|arm| &arm.value).collect()
        } else if let ExprKind::If(branches, otherwise) = &self.kind {
            branches.iter().map(|(_, value)| value).chain([&**otherwise]).collect()
        } else {
            Vec::new()
        }
    }

    /// The operands of a chain of `&&`, in order.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        let mut pending = vec![self];
        let mut found = Vec::new();
        while let Some(next) = pending.pop() {
            if let ExprKind::And(operands) = &next.kind {
                pending.extend(operands.iter().rev());
            } else {
                found.push(next);
            }
        }
        found
    }

    /// The variable, if the expression is one.
    pub fn local(&self) -> Option<LocalId> {
        if let ExprKind::Local(local) = self.kind { Some(local) } else { None }
    }

    /// The function, if the expression is a call.
    pub fn callee(&self) -> Option<FunctionId> {
        if let ExprKind::Call(callee, _) = self.kind { Some(callee) } else { None }
    }
}
