//! Builds typed expressions, with the casts that Spark would add. The type rules themselves are in
//! `values`.

use super::Analyzer;
use crate::Tree;
use crate::sql::error::{Fallible, Span};

use crate::sql::rules::type_of;
use crate::sql::values::{arithmetic_operands, can_coerce, common_type, comparison_type, negation_type};
use crate::sql::{
    Argument, Arithmetic, Comparison, DataType, Expr, ExprKind, Function, Value, evaluate_constant,
};

/// `expr` as a `target`. What is not known is never cast.
pub(super) fn cast(expr: Expr, target: &DataType) -> Expr {
    let own = type_of(&expr);
    if own == target || is_unknown(own) || is_unknown(target) {
        expr
    } else {
        Expr::Cast(expr, target.clone())
    }
}

pub(super) fn is_unknown(data_type: &DataType) -> bool {
    data_type.contains(|part| *part == DataType::Unknown)
}

/// `expr` where `place` expects a `target`.
pub(super) fn coerce(expr: Expr, target: &DataType, place: &str, span: Span) -> Fallible<Expr> {
    let own = type_of(&expr);
    if !can_coerce(own, target) {
        return Err(span.fault(format!("type mismatch: {place} needs {target}, not {own}")));
    }
    Ok(cast(expr, target))
}

/// Casts all of `exprs` to their common type, and returns it.
pub(super) fn unify(exprs: &mut [Expr], span_of: impl Fn(usize) -> Span, what: &str) -> Fallible<DataType> {
    let mut common = DataType::Null;
    for (index, expr) in exprs.iter().enumerate() {
        let own = type_of(expr);
        common = common_type(&common, own).ok_or_else(|| {
            span_of(index).fault(format!("type mismatch: {what} have no common type: {common} and {own}"))
        })?;
    }
    for expr in exprs {
        *expr = cast(expr.clone(), &common);
    }
    Ok(common)
}

pub(super) fn constant(expr: &Expr) -> Option<Value> {
    evaluate_constant(expr).ok()
}

/// A large constant is not evaluated: a chain of `||` would be, again at each of its links.
fn argument(expr: &Expr) -> Argument {
    const LARGEST_EVALUATED: usize = 200;
    if expr.size() <= LARGEST_EVALUATED {
        Argument::of(expr)
    } else {
        Argument::of_type(type_of(expr).clone())
    }
}

/// The arguments cast to the function's parameters, and the type of its result.
pub(super) fn apply(function: &Function, args: Vec<Expr>, span: Span) -> Fallible<(Vec<Expr>, DataType)> {
    let known: Vec<Argument> = args.iter().map(argument).collect();
    let signature =
        function.resolve(&known).map_err(|message| span.fault(format!("type mismatch: {message}")))?;

    let args = args.into_iter().zip(&signature.parameters).map(|(arg, parameter)| cast(arg, parameter));
    Ok((args.collect(), signature.result))
}

/// A call of a deterministic built-in function.
pub(super) fn builtin(name: &str, args: Vec<Expr>, span: Span) -> Fallible<Expr> {
    let function =
        Function::builtin(name).ok_or_else(|| span.unsupported(&format!("`{name}` in this place")))?;
    let (args, data_type) = apply(&function, args, span)?;
    Ok(Expr::Call(function, args, data_type))
}

pub(super) fn arithmetic(symbol: &str, left: Expr, right: Expr, span: Span) -> Fallible<Expr> {
    let (op, build): (_, fn(Expr, Expr) -> Expr) = match symbol {
        "+" => (Arithmetic::Add, Expr::Add),
        "-" => (Arithmetic::Subtract, Expr::Subtract),
        "*" => (Arithmetic::Multiply, Expr::Multiply),
        "/" => (Arithmetic::Divide, Expr::Divide),
        "<<" => return builtin("shiftleft", vec![left, right], span),
        ">>" => return builtin("shiftright", vec![left, right], span),
        ">>>" => return builtin("shiftrightunsigned", vec![left, right], span),
        _ => return builtin(symbol, vec![left, right], span),
    };
    match arithmetic_operands(op, &argument(&left), &argument(&right)) {
        Some((left_type, right_type)) => Ok(build(cast(left, &left_type), cast(right, &right_type))),
        None => builtin(symbol, vec![left, right], span),
    }
}

pub(super) fn negate(operand: Expr, span: Span) -> Fallible<Expr> {
    match negation_type(type_of(&operand)) {
        Some(data_type) => Ok(Expr::Negate(cast(operand, &data_type))),
        None => builtin("negative", vec![operand], span),
    }
}

pub(super) fn named_struct(fields: impl IntoIterator<Item = (String, Expr)>, span: Span) -> Fallible<Expr> {
    let args = fields.into_iter().flat_map(|(name, value)| [Expr::Literal(name.into()), value]);
    builtin("named_struct", args.collect(), span)
}

impl Analyzer<'_> {
    pub(super) fn compare(&self, op: Comparison, left: Expr, right: Expr, span: Span) -> Fallible<Expr> {
        let common = comparison_type(&argument(&left), &argument(&right));
        let Some(common) = common.filter(DataType::is_orderable) else {
            return Err(span.fault(format!(
                "type mismatch: cannot compare {} with {}",
                type_of(&left),
                type_of(&right)
            )));
        };
        let mut operands = [cast(left, &common), cast(right, &common)];
        self.pad_chars(&mut operands, span)?;
        let [left, right] = operands;
        Ok(Expr::Compare(op, left, right))
    }

    /// A `CHAR(n)` column compares with constants and other such columns as if all had the same length.
    pub(super) fn pad_chars(&self, operands: &mut [Expr], span: Span) -> Fallible<()> {
        let declared = |operand: &Expr| match operand.kind() {
            ExprKind::Column { col, .. } => self.char_lengths.get(col).map(|&length| Some(length as usize)),
            _ => None,
        };
        if !operands.iter().any(|operand| declared(operand).is_some()) {
            return Ok(());
        }
        // The length of a NULL is `None`.
        let written =
            |operand: &Expr| constant(operand).map(|value| value.as_str().map(|text| text.chars().count()));
        let lengths: Option<Vec<Option<usize>>> =
            operands.iter().map(|operand| declared(operand).or_else(|| written(operand))).collect();
        let lengths = lengths.unwrap_or_default();
        let longest = lengths.iter().flatten().copied().max().unwrap_or(0);
        for (operand, length) in operands.iter_mut().zip(lengths) {
            if length.is_some_and(|length| length < longest) {
                *operand = padded(operand.clone(), longest as u32, span)?;
            }
        }
        Ok(())
    }
}

pub(super) fn padded(text: Expr, length: u32, span: Span) -> Fallible<Expr> {
    builtin("rpad", vec![text, Expr::Literal(Value::from(length as i32)), Expr::Literal(" ".into())], span)
}
