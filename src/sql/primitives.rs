//! The standard pack's `extern` items. `rules/sql/primitives.rules` says what each must do.

use super::rules::{TypeClass, type_of};
use super::values::{self, Argument, Arithmetic};
use super::{DataType, Expr, ExprKind, Value};
pub(super) use values::cast_is_lossless;

pub(super) fn class_of(data_type: &DataType) -> TypeClass {
    match data_type {
        DataType::Boolean => TypeClass::Boolean,
        DataType::String => TypeClass::Text,
        DataType::Date => TypeClass::Date,
        _ if data_type.is_integral() => TypeClass::Integral,
        _ if data_type.is_floating() => TypeClass::Floating,
        _ if data_type.is_decimal() => TypeClass::Decimal,
        _ if data_type.is_timestamp() => TypeClass::Timestamp,
        _ if data_type.is_nested() => TypeClass::Nested,
        _ => TypeClass::Other,
    }
}

pub(super) fn equal_is_identical(data_type: &DataType) -> bool {
    !data_type.contains(|part| part.is_floating() || *part == DataType::Unknown)
}

pub(super) fn boolean_type() -> DataType {
    DataType::Boolean
}

fn arithmetic(operation: &Expr) -> Option<(Arithmetic, &Expr, &Expr)> {
    match operation.kind() {
        ExprKind::Add { left, right } => Some((Arithmetic::Add, left, right)),
        ExprKind::Subtract { left, right } => Some((Arithmetic::Subtract, left, right)),
        ExprKind::Multiply { left, right } => Some((Arithmetic::Multiply, left, right)),
        ExprKind::Divide { left, right } => Some((Arithmetic::Divide, left, right)),
        _ => None,
    }
}

pub(super) fn arithmetic_type(operation: &Expr) -> DataType {
    arithmetic(operation).map_or(DataType::Unknown, |(op, left, right)| {
        values::arithmetic_type(op, type_of(left), type_of(right))
    })
}

pub(super) fn field_type(of: &DataType, index: i64) -> DataType {
    let field = of.fields().and_then(|fields| fields.get(usize::try_from(index).ok()?));
    field.map_or(DataType::Unknown, |field| field.data_type.clone())
}

pub(super) fn item_type(of: &DataType) -> DataType {
    of.element().or(of.entry().map(|(_, value)| value)).cloned().unwrap_or(DataType::Unknown)
}

fn argument(operand: &Expr) -> Argument {
    match operand.kind() {
        ExprKind::Literal { value } => Argument::constant(value.clone()),
        _ => Argument::of_type(type_of(operand).clone()),
    }
}

fn arguments(operands: &[Expr]) -> smallvec::SmallVec<[Argument; 4]> {
    operands.iter().map(argument).collect()
}

pub(super) fn operation_can_raise(operation: &Expr) -> bool {
    match operation.kind() {
        ExprKind::Negate { operand } => values::negation_can_raise(type_of(operand)),
        ExprKind::Cast { operand, data_type } => values::cast_can_raise(type_of(operand), data_type),
        ExprKind::GetItem { operand, .. } => type_of(operand).entry().is_none(),
        ExprKind::Like { pattern, escape, .. } => match (pattern.kind(), escape.chars().next()) {
            (ExprKind::Literal { value }, Some(escape)) => {
                value.as_str().is_some_and(|pattern| !values::like_pattern_is_valid(pattern, escape))
            }
            _ => true,
        },
        ExprKind::Call { function, args, .. }
        | ExprKind::Volatile { function, args, .. }
        | ExprKind::AggregateCall { function, args, .. }
        | ExprKind::WindowCall { function, args, .. } => function.can_raise(&arguments(args)),
        _ => arithmetic(operation).is_some_and(|(op, left, right)| {
            values::arithmetic_can_raise(op, &argument(left), &argument(right))
        }),
    }
}

pub(super) fn value_type(value: &Value) -> DataType {
    value.data_type().clone()
}
