//! Bodies as the checker makes them: resolved and typed, but as they were written, and with
//! [`Type::Unknown`] wherever something was wrong. Only the checker and the lowering read them, and
//! the [core form](super) says what each one means.

pub(crate) use super::Gather;
use crate::builtins::Builtin;
use crate::deep::dropped_level_by_level;
use crate::program::{ContextId, FunctionId, LocalId, Span, Type, TypeId};
use crate::syntax::ast::Literal;

dropped_level_by_level! {
    Expr: ExprKind = ExprKind::Empty;
    Pattern: PatternKind = PatternKind::Any;
}

pub(crate) struct Arm {
    pub(crate) pattern: Pattern,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) value: Expr,
}

pub(crate) struct Clause {
    pub(crate) kind: ClauseKind,
    pub(crate) value: Expr,
    pub(crate) span: Span,
}

pub(crate) enum ClauseKind {
    If,
    IfLet(Pattern),
    Let(Pattern),
    For(Pattern),
}

pub(crate) struct Pattern {
    pub(crate) kind: PatternKind,
    pub(crate) ty: Type,
    pub(crate) span: Span,
}

pub(crate) enum PatternKind {
    Any,
    Bind(LocalId, Box<Pattern>),
    Same(LocalId),
    Constant(Box<Expr>),
    Range(Vec<(Builtin, Expr)>),
    Named(Box<Expr>, Vec<Pattern>),
    Variant(usize, Vec<Pattern>),
    Some(Box<Pattern>),
    Tuple(Vec<Pattern>),
    List(Vec<ListPart>),
    Or(Vec<Pattern>),
}

pub(crate) enum ListPart {
    One(Pattern),
    Run(Option<LocalId>),
}

pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) ty: Type,
    pub(crate) span: Span,
}

pub(crate) enum ExprKind {
    Literal(Literal),
    Empty,
    /// The default of a field that is left out: its type, variant and position.
    Default(TypeId, usize, usize),
    Local(LocalId),
    Context(ContextId),
    Inherited(String),
    Call(FunctionId, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    OrElse(Box<[Expr; 2]>),
    Construct(usize, Vec<Expr>),
    Some(Box<Expr>),
    Tuple(Vec<Expr>),
    Collection(Vec<Expr>),
    /// A field by its name, of a value that has one of these variants.
    Field(Box<Expr>, String, Vec<usize>),
    TupleField(Box<Expr>, usize),
    With(Box<Expr>, Vec<(String, Expr)>, Vec<usize>),
    Block(Vec<Clause>, Box<Expr>),
    If(Vec<(Vec<Clause>, Expr)>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Transform(Box<Expr>, Vec<Arm>),
    Collect(Box<Expr>, Vec<Arm>),
    Gather(Gather, Box<Expr>, Vec<Clause>),
    Partition(Box<Pattern>, Box<Expr>, Box<Expr>),
}

impl Arm {
    /// Whether a clause can turn down a value that the pattern matches.
    pub(crate) fn is_guarded(&self) -> bool {
        self.clauses.iter().any(|clause| !matches!(clause.kind, ClauseKind::Let(_)))
    }
}

impl Pattern {
    /// The patterns directly within this one.
    pub(crate) fn children(&self) -> Vec<&Pattern> {
        use PatternKind as K;
        match &self.kind {
            K::Any | K::Same(_) | K::Constant(_) | K::Range(_) => Vec::new(),
            K::Bind(_, inner) | K::Some(inner) => vec![inner],
            K::Named(_, parts) | K::Variant(_, parts) | K::Tuple(parts) | K::Or(parts) => {
                parts.iter().collect()
            }
            K::List(parts) => parts
                .iter()
                .filter_map(|part| if let ListPart::One(one) = part { Some(one) } else { None })
                .collect(),
        }
    }

    /// The variants that a match can have, if the pattern narrows them down.
    pub(crate) fn variants(&self) -> Option<Vec<usize>> {
        use PatternKind as K;
        crate::grow(|| match &self.kind {
            K::Variant(variant, _) => Some(vec![*variant]),
            K::Bind(_, inner) => inner.variants(),
            K::Or(alternatives) => super::variants_of_any(alternatives.iter().map(Self::variants)),
            K::Any | K::Same(_) | K::Constant(_) | K::Some(_) | K::Tuple(_) | K::List(_) => None,
            K::Range(_) | K::Named(..) => None,
        })
    }

    /// Whether the pattern binds a variable.
    pub(crate) fn binds(&self) -> bool {
        use PatternKind as K;
        let itself = match &self.kind {
            K::Bind(..) => true,
            K::Range(_) | K::Named(..) => false,
            K::List(parts) => parts.iter().any(|part| matches!(part, ListPart::Run(Some(_)))),
            K::Any | K::Same(_) | K::Constant(_) | K::Variant(..) | K::Some(_) | K::Tuple(_) | K::Or(_) => {
                false
            }
        };
        itself || crate::grow(|| self.children().into_iter().any(Self::binds))
    }
}
