//! The standard pack's `extern` items. `primitives.rules` and `names.rules` in `rules/sql/plan/` say what each must do.

pub(super) use super::analyze::{builtin_call, with_type};
use super::parse::ast::fold_case;
use super::rules::{TypeClass, type_of};
use super::values::{self, Argument, Arithmetic};
use super::{
    Comparison, DataType, Datum, Expr, ExprKind, Field, Frame, Function, FunctionKind, Table, TableColumn,
    Value,
};
use crate::{Str, Tree};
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

pub(super) fn is_known(data_type: &DataType) -> bool {
    !any_part(data_type, |part| matches!(part, DataType::Unknown))
}

pub(super) fn equal_is_identical(data_type: &DataType) -> bool {
    !any_part(data_type, |part| part.is_floating() || matches!(part, DataType::Map(_) | DataType::Unknown))
}

#[inline]
fn any_part(data_type: &DataType, test: impl Fn(&DataType) -> bool) -> bool {
    if data_type.is_nested() { data_type.contains(test) } else { test(data_type) }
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
        ExprKind::Add { .. }
        | ExprKind::Subtract { .. }
        | ExprKind::Multiply { .. }
        | ExprKind::Divide { .. } => arithmetic(operation).is_some_and(|(op, left, right)| {
            hides_cast([left, right]) || values::arithmetic_can_raise(op, &argument(left), &argument(right))
        }),
        ExprKind::Compare { left, right, .. } => hides_cast([left, right]),
        ExprKind::In { operand, list } => hides_cast([operand]) || hides_cast(list),
        ExprKind::And { operands } | ExprKind::Or { operands } | ExprKind::Coalesce { operands } => {
            hides_cast(operands)
        }
        ExprKind::Not { operand } => hides_cast([operand]),
        ExprKind::Case { branches, .. } => {
            hides_cast([operation]) || hides_cast(branches.iter().map(|branch| &branch.cond))
        }
        ExprKind::ScalarSubquery { .. } | ExprKind::Exists { .. } | ExprKind::InSubquery { .. } => true,
        ExprKind::Column { .. }
        | ExprKind::Literal { .. }
        | ExprKind::IsNull { .. }
        | ExprKind::IsNotNull { .. }
        | ExprKind::TryCast { .. }
        | ExprKind::GetField { .. } => false,
    }
}

/// Whether Spark may put a cast around one of these operands that the plan does not show.
fn hides_cast<'e>(operands: impl IntoIterator<Item = &'e Expr>) -> bool {
    operands.into_iter().any(|operand| !is_known(type_of(operand)))
}

pub(super) fn value_type(value: &Value) -> DataType {
    value.data_type().clone()
}

pub(super) fn boolean(truth: bool) -> Value {
    truth.into()
}

pub(super) fn integer(number: i64) -> Option<Value> {
    i32::try_from(number).ok().map(Value::from)
}

pub(super) fn bigint(number: i64) -> Value {
    number.into()
}

pub(super) fn text(string: &str) -> Value {
    string.into()
}

pub(super) fn null_of(data_type: &DataType) -> Value {
    Value::null(data_type.clone())
}

pub(super) fn is_null(value: &Value) -> bool {
    value.is_null()
}

pub(super) fn as_bool(value: &Value) -> Option<bool> {
    value.as_bool()
}

pub(super) fn as_int(value: &Value) -> Option<i64> {
    value.as_i64()
}

pub(super) fn compare_values(left: &Value, right: &Value) -> Option<i64> {
    left.compare(right).map(|order| order as i64)
}

pub(super) fn stepped(value: &Value, steps: i64) -> Option<Value> {
    let (least, most) = match value.data_type() {
        DataType::Date => DataType::Int.integral_range(),
        instant if instant.is_timestamp() => DataType::BigInt.integral_range(),
        other => other.integral_range(),
    }?;
    let Datum::Int(number) = value.datum() else { return None };
    let number = number.checked_add(steps).filter(|number| (least..=most).contains(number))?;
    Some(Value::new(value.data_type().clone(), Datum::Int(number)))
}

pub(super) fn evaluate(constant: &Expr) -> Option<Value> {
    let value = super::evaluate_constant(constant).ok()?;
    // Even a branch that is not taken has a say in the type of the result.
    let mut typed = true;
    constant.for_each(|part: &Expr| typed &= is_known(type_of(part)));
    typed.then_some(value)
}

pub(super) fn call(name: &str, args: &[Expr]) -> Option<Expr> {
    let function = Function::builtin(name)
        .filter(|function| function.kind() == FunctionKind::Scalar && function.is_deterministic())?;
    let signature = function.resolve(&arguments(args)).ok()?;
    signature
        .parameters
        .iter()
        .eq(args.iter().map(type_of))
        .then(|| Expr::Call(function, args, signature.result))
}

pub(super) fn is_builtin(function: &Function, name: &str) -> bool {
    function.name() == name && Function::builtin(name).as_ref() == Some(function)
}

pub(super) fn is_in_session_zone(function: &Function, name: &str) -> bool {
    function.name() == name && function.is_in_session_zone()
}

pub(super) fn propagates_null(function: &Function) -> bool {
    function.propagates_null()
}

pub(super) fn operation_adds_no_null(operation: &Expr) -> bool {
    match operation.kind() {
        ExprKind::Cast { operand, data_type } => !values::cast_can_give_null(type_of(operand), data_type),
        ExprKind::Call { function, args, .. } => function.never_null(&arguments(args)),
        _ => false,
    }
}

pub(super) fn ignores_duplicates(function: &Function) -> bool {
    function.ignores_duplicates()
}

pub(super) fn ignores_nulls(function: &Function) -> bool {
    function.ignores_nulls()
}

pub(super) fn depends_on_order(function: &Function) -> bool {
    function.depends_on_order()
}

pub(super) fn value_on_empty(function: &Function, data_type: &DataType) -> Option<Value> {
    function.value_on_empty(data_type).filter(|_| is_known(data_type))
}

pub(super) fn aggregate_call(name: &str, arg: &Expr, cond: &Option<Expr>) -> Option<Expr> {
    let function = Function::builtin(name).filter(|function| function.kind() == FunctionKind::Aggregate)?;
    let signature = function.resolve(&[argument(arg)]).ok()?;
    let fits = signature.parameters.iter().eq([type_of(arg)]);
    fits.then(|| Expr::AggregateCall(function, [arg.clone()], signature.result, false, cond.clone()))
}

pub(super) fn sum_has_headroom(data_type: &DataType) -> bool {
    // A sum of decimals has ten more digits, up to 38.
    matches!(data_type, DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::Decimal(..=28, _))
}

pub(super) fn whole_partition() -> Frame {
    Frame::default_for(false)
}

pub(super) fn field_of_each(array: &Expr, index: i64) -> Option<Expr> {
    let fields = type_of(array).element()?.fields()?;
    let name = &fields.get(usize::try_from(index).ok()?)?.name;
    let is_unique =
        fields.iter().filter(|field| field.name.to_lowercase() == name.to_lowercase()).count() == 1;
    call("[]", &[array.clone(), Expr::Literal(name.as_str().into())]).filter(|_| is_unique)
}

pub(super) fn like_pieces(pattern: &Value, escape: &str) -> Option<crate::List<Str>> {
    let pattern = pattern.as_str().filter(|pattern| !pattern.contains('_') && !pattern.contains(escape))?;
    Some(pattern.split('%').map(Str::from).collect())
}

pub(super) fn table_field(table: &Table, column: &TableColumn) -> Field {
    match declaration(table, column) {
        Some(declared) => Field::new(column.col, declared.data_type.clone(), declared.name.clone()),
        None => Field::new(column.col, DataType::Unknown, ""),
    }
}

pub(super) fn is_not_null(table: &Table, column: &TableColumn) -> bool {
    declaration(table, column).is_some_and(|declared| declared.not_null)
}

pub(super) fn is_table(table: &Table, name: &str) -> bool {
    table.may_be_called(name)
}

pub(super) fn table_name(table: &Table) -> String {
    table.name().to_lowercase()
}

pub(super) fn user_function_name(function: &Function) -> Option<Str> {
    function.user_name().map(fold_case)
}

pub(super) fn column_index(table: &Table, name: &Str) -> Option<i64> {
    let name = fold_case(name);
    table.columns().iter().position(|column| fold_case(&column.name) == name).map(|index| index as i64)
}

pub(super) fn column_comparison(
    table: &Table,
    column: &TableColumn,
    op: Comparison,
    value: &Value,
) -> Option<Expr> {
    super::analyze::column_comparison(column.col, declaration(table, column)?, op, value)
}

fn declaration<'a>(table: &'a Table, column: &TableColumn) -> Option<&'a super::ColumnDef> {
    table.columns().get(usize::try_from(column.index).ok()?)
}
