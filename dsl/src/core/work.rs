//! Where rule code pays for its work. Both back ends ask here, so that they run out at the same point.
//!
//! Beside what these functions name, code pays for each turn of a loop: a `for`, a `partition`, a run of a list
//! pattern that is searched for, a way through a named pattern with fields, a premise of a law with more than two, and each offer of a `transform` or a
//! `collect`. It pays for a run wherever it reads one, and for calls as a function's [`Effects`](crate::program::Effects) say.

use super::{Clause, ClauseKind, Expr, ExprKind, ListPart, Literal, Member, Pattern, PatternKind};
use crate::builtins::{Builtin, Cost};
use crate::program::{Bulk, Field, FunctionId, Program, Shape, Type};

impl Program {
    /// What can make a value of this type large.
    pub fn bulk(&self, ty: &Type) -> Bulk {
        match ty {
            Type::Str => Bulk::Text,
            Type::Named(id) => self[*id].bulk,
            Type::Option(inner) => self.bulk(inner),
            Type::Tuple(parts) => parts.iter().map(|part| self.bulk(part)).max().unwrap_or_default(),
            _ if self.has_elements(ty) => Bulk::Collections,
            _ => Bulk::None,
        }
    }

    /// Whether a value of this type is a string or a collection, other than a bitset.
    pub fn has_elements(&self, ty: &Type) -> bool {
        matches!(ty, Type::Str | Type::List(_) | Type::Set(_) | Type::Map(..)) && !self.is_id_set(ty)
    }

    /// The position of the operand that an operation pays for going through.
    pub fn scanned_operand(&self, builtin: Builtin, operands: &[Expr]) -> Option<usize> {
        match builtin.row().cost {
            Cost::Free | Cost::Copies => None,
            Cost::Scans => (!self.is_id_set(&operands.first()?.ty)).then_some(0),
            Cost::Compares => (self.has_elements(&operands.first()?.ty)
                && !operands.iter().any(Expr::is_literal))
            .then_some(0),
            Cost::Searches => (!matches!(operands.get(1)?.kind, ExprKind::Collection(_))).then_some(1),
        }
    }

    /// Whether an operation pays for its result, which has this type.
    pub fn pays_for_result(&self, builtin: Builtin, ty: &Type) -> bool {
        builtin.row().cost == Cost::Copies && !self.is_id_set(ty)
    }

    /// Whether an expression builds a node, which it pays for.
    pub fn builds_node(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Construct(..) | ExprKind::With(..) | ExprKind::Transform(..))
            && self.shape(&expr.ty) == Some(Shape::Tree)
    }

    /// Whether a collection pays for all that is in this element.
    pub fn weighs_element(&self, element: &Expr) -> bool {
        self.bulk(&element.ty) == Bulk::Collections && !element.is_literal()
    }

    /// Whether an expression makes a node whose size must be looked at.
    pub fn may_multiply(&self, expr: &Expr) -> bool {
        let Some(tree) = self.definition(&expr.ty).filter(|definition| definition.shape == Shape::Tree)
        else {
            return false;
        };
        match &expr.kind {
            ExprKind::Construct(variant, _) => tree.variants[*variant].branches,
            ExprKind::With(_, _, variants) => variants.iter().any(|variant| tree.variants[*variant].branches),
            other => matches!(other, ExprKind::Transform(..)),
        }
    }

    /// The eager properties that an expression pays for, in the node that it makes. They cannot fail themselves.
    pub fn grown_properties<'p>(&'p self, expr: &'p Expr) -> impl Iterator<Item = FunctionId> + 'p {
        let builds = match &expr.kind {
            ExprKind::Construct(_, fields) => !fields.is_empty(),
            other => matches!(other, ExprKind::With(..)),
        };
        let all = self.definition(&expr.ty).filter(|_| builds).into_iter().flat_map(|tree| &tree.growing);
        all.copied().filter(|id| {
            let header = &self[*id].header;
            header.public || self[header.pack].files.contains(&expr.span.file)
        })
    }

    /// The declaration of a field, in the first variant that a value can have. The others have its name and type.
    pub fn field_of(&self, owner: &Type, member: &Member) -> Option<&Field> {
        let (variant, position) = member.0.first()?;
        self.definition(owner)?.variants.get(*variant)?.fields.get(*position)
    }

    /// Whether an expression itself, without its operands or the function that it calls, may pay for something.
    pub(crate) fn charges(&self, expr: &Expr) -> bool {
        let own = match &expr.kind {
            ExprKind::Builtin(builtin, operands) => {
                self.scanned_operand(*builtin, operands).is_some() || self.pays_for_result(*builtin, &expr.ty)
            }
            ExprKind::Construct(variant, values) => self.definition(&expr.ty).is_some_and(|definition| {
                definition.variants[*variant]
                    .fields
                    .iter()
                    .zip(values)
                    .any(|(field, value)| field.weighs(value))
            }),
            ExprKind::With(_, updates, _) => updates.iter().any(|(member, value)| {
                self.field_of(&expr.ty, member).is_some_and(|field| field.weighs(value))
            }),
            ExprKind::Collection(elements) => elements.iter().any(|element| self.weighs_element(element)),
            ExprKind::Block(..) | ExprKind::If(..) | ExprKind::Match(..) => {
                expr.own_clauses().any(|clause| matches!(clause.kind, ClauseKind::For(_)))
                    || expr.own_patterns().flat_map(Pattern::descendants).any(Pattern::charges)
            }
            ExprKind::Gather(..)
            | ExprKind::Partition(..)
            | ExprKind::Transform(..)
            | ExprKind::Collect(..) => true,
            ExprKind::Literal(_)
            | ExprKind::Empty
            | ExprKind::And(_)
            | ExprKind::Or(_)
            | ExprKind::OrElse(_) => false,
            ExprKind::Local(_) | ExprKind::Context(_) | ExprKind::Some(_) | ExprKind::Tuple(_) => false,
            ExprKind::Call(..) | ExprKind::Field(..) | ExprKind::TupleField(..) | ExprKind::Inherited(_) => {
                false
            }
        };
        own || self.may_multiply(expr) || self.grown_properties(expr).next().is_some()
    }
}

impl Field {
    /// Whether storing a value here pays for all that is in it.
    pub fn weighs(&self, value: &Expr) -> bool {
        self.weighed && !value.is_literal()
    }
}

impl Expr {
    fn is_literal(&self) -> bool {
        matches!(self.kind, ExprKind::Literal(Literal::Str(_)) | ExprKind::Empty)
    }
}

impl Pattern {
    /// Whether the pattern itself searches for a run, or binds one.
    fn charges(&self) -> bool {
        self.own_loops() > 0
            || matches!(&self.kind, PatternKind::List(parts) if parts.iter().any(|part| part.run().is_some()))
    }

    /// How many loops the pattern itself makes, each turn of which is paid for.
    fn own_loops(&self) -> usize {
        use PatternKind as K;
        match &self.kind {
            K::List(parts) => ListPart::searches(parts),
            K::Named(_, fields) => usize::from(!fields.is_empty()),
            K::Any | K::Bind(..) | K::Same(_) | K::Constant(_) | K::Range(_) => 0,
            K::Variant(..) | K::Some(_) | K::Tuple(_) | K::Or(..) => 0,
        }
    }
}

/// How many loops these clauses put within one another.
pub fn loops(clauses: &[Clause]) -> usize {
    let patterns = clauses.iter().filter_map(Clause::pattern).flat_map(Pattern::descendants);
    let fors = clauses.iter().filter(|clause| matches!(clause.kind, ClauseKind::For(_)));
    fors.count() + patterns.map(Pattern::own_loops).sum::<usize>()
}
