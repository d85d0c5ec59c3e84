//! SQL that reaches Spark as it was typed. In a plan it is a call of a function that promises nothing, so no
//! rule looks for a meaning in it.

use crate::Str;
use crate::sql::{Col, DataType, EvalError, Expr, ExprKind, Function, FunctionBuilder, FunctionKind};

/// What a written form is. Its text stands in [pieces](Function::pieces) around its operands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// Anything that needs no brackets, and whose operands need none: a call, a `CASE`, a literal.
    Enclosed,
    /// A comparison, `IN` or `LIKE`.
    Predicate,
    /// Any other operator.
    Operator,
    /// A lambda function. Its operands are its variables, and then its body.
    Lambda,
    /// A variable of a lambda function. The only piece is its name.
    Variable,
    /// An operand whose name Spark reads. The first piece is that name, or is empty if it must have none.
    Named,
    /// A select item without an alias, whose name only Spark knows. Its operands are all `Named`.
    Item,
}

/// What a [`Form::Item`] computes. Only the evaluator reads it.
#[derive(Clone, PartialEq)]
pub(crate) struct Meaning {
    /// The columns that stand in `expr` for the operands, in order.
    pub(crate) operands: Vec<Col>,
    pub(crate) expr: Expr,
}

const FORMS: [(Form, &str); 6] = [
    (Form::Predicate, "(predicate)"),
    (Form::Operator, "(operator)"),
    (Form::Lambda, "(lambda)"),
    (Form::Variable, "(variable)"),
    (Form::Named, "(named)"),
    (Form::Item, "(item)"),
];

impl Form {
    /// The form of a function, with its pieces, if it is a written one.
    pub(crate) fn of(function: &Function) -> Option<(Form, &[Str])> {
        let pieces = function.pieces()?;
        let form = FORMS.iter().find(|(_, name)| *name == function.name());
        Some((form.map_or(Form::Enclosed, |(form, _)| *form), pieces))
    }

    /// The pieces and the operands of `expr`, if it has this form.
    pub(crate) fn parts(self, expr: &Expr) -> Option<(&[Str], &[Expr])> {
        let (function, args) = called(expr)?;
        Form::of(function).filter(|(form, _)| *form == self).map(|(_, pieces)| (pieces, args))
    }

    pub(crate) fn function(self, pieces: Vec<Str>, kind: FunctionKind) -> FunctionBuilder {
        let name = FORMS.iter().find(|(form, _)| *form == self).map_or("(written)", |(_, name)| name);
        Function::written(name, pieces, kind)
    }

    /// A scalar expression of this form.
    pub(crate) fn expr(self, pieces: Vec<Str>, operands: Vec<Expr>, data_type: DataType) -> Expr {
        Expr::Call(self.function(pieces, FunctionKind::Scalar).build(), operands, data_type)
    }
}

/// The function and the arguments of a call of any kind.
pub(crate) fn called(expr: &Expr) -> Option<(&Function, &[Expr])> {
    match expr.kind() {
        ExprKind::Call { function, args, .. }
        | ExprKind::Volatile { function, args, .. }
        | ExprKind::AggregateCall { function, args, .. }
        | ExprKind::WindowCall { function, args, .. } => Some((function, args)),
        _ => None,
    }
}

pub(crate) fn is_written(expr: &Expr) -> bool {
    called(expr).is_some_and(|(function, _)| function.pieces().is_some())
}

pub(crate) fn left_to_spark(written: &Expr) -> EvalError {
    EvalError::unsupported(format_args!("`{written}`, which is left to Spark"))
}
