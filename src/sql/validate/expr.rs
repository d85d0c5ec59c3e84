//! The invariants of expressions.

use std::mem;

use super::{Checked, Subject, Validator, agree};
use crate::grow;
use crate::sql::rules::type_of;
use crate::sql::values::can_cast;
use crate::sql::{Col, DataType, Expr, ExprKind, Field, FunctionKind, Plan};
use crate::{IdSet, Tree};

impl Validator {
    pub(super) fn conditions(&mut self, conds: &[Expr], input: &IdSet<Col>) -> Checked {
        conds.iter().try_for_each(|cond| self.scalar(cond, input))?;
        all_of_type(conds, &DataType::Boolean)
    }

    /// Checks an expression over one row of `input`.
    pub(super) fn scalar(&mut self, expr: &Expr, input: &IdSet<Col>) -> Checked {
        if let ExprKind::AggregateCall { .. } | ExprKind::WindowCall { .. } = expr.kind() {
            return Subject::Expr(expr.clone()).fails("is not an item of its own operator");
        }
        grow(|| self.operands_and_types(expr, input))
    }

    pub(super) fn operands_and_types(&mut self, expr: &Expr, input: &IdSet<Col>) -> Checked {
        expr.children::<Expr>().into_iter().try_for_each(|operand| self.scalar(operand, input))?;
        match expr.kind() {
            ExprKind::Column { col, data_type } => match self.types.get(col) {
                Some(defined) if input.contains(*col) || self.outer.contains(*col) => {
                    if agree(defined, data_type) {
                        return Ok(());
                    }
                    Subject::Column(*col).fails(format!("is defined as {defined}, but used as {data_type}"))
                }
                _ => Subject::Column(*col).fails("is not in scope"),
            },
            ExprKind::Volatile { occurrence, .. } if !self.occurrences.insert(*occurrence) => {
                Subject::Expr(expr.clone()).fails("is a copy of a nondeterministic call")
            }
            ExprKind::ScalarSubquery { column, plan } => {
                self.subquery(plan, std::slice::from_ref(column), input)
            }
            ExprKind::Exists { plan } => self.subquery(plan, &[], input),
            ExprKind::InSubquery { operands, columns, plan } => {
                self.subquery(plan, columns, input)?;
                let paired = !operands.is_empty() && operands.len() == columns.len();
                expect(expr, paired, "does not have one operand for each column")?;
                operands
                    .iter()
                    .zip(columns)
                    .try_for_each(|(operand, field)| of_type(operand, &field.data_type))
            }
            _ => operand_types(expr),
        }
    }

    pub(super) fn subquery(&mut self, plan: &Plan, head: &[Field], input: &IdSet<Col>) -> Checked {
        let visible = self.outer.union(input);
        let enclosing = mem::replace(&mut self.outer, visible);
        self.plan(plan)?;
        self.outer = enclosing;
        self.fields(head, plan)
    }
}

fn operand_types(expr: &Expr) -> Checked {
    match expr.kind() {
        ExprKind::Compare { left, right, .. } => of_type(right, type_of(left)),
        ExprKind::And { operands } | ExprKind::Or { operands } => all_of_type(operands, &DataType::Boolean),
        ExprKind::Not { operand } => of_type(operand, &DataType::Boolean),
        ExprKind::In { operand, list } => all_of_type(list, type_of(operand)),
        ExprKind::Like { operand, pattern, escape } => {
            all_of_type([operand, pattern], &DataType::String)?;
            expect(expr, escape.chars().count() == 1, "does not have one escape character")
        }
        ExprKind::Add { left, right }
        | ExprKind::Subtract { left, right }
        | ExprKind::Multiply { left, right } => arithmetic(expr, [left, right], DataType::is_numeric),
        ExprKind::Divide { left, right } => arithmetic(expr, [left, right], |t| *t == DataType::Double),
        ExprKind::Negate { operand } => arithmetic(expr, [operand, operand], DataType::is_numeric),
        ExprKind::Cast { operand, data_type } | ExprKind::TryCast { operand, data_type } => {
            let from = type_of(operand);
            expect(expr, agree(from, data_type) || can_cast(from, data_type), "is not a possible cast")
        }
        ExprKind::Case { branches, otherwise } => {
            all_of_type(branches.iter().map(|branch| &branch.cond), &DataType::Boolean)?;
            all_of_type(branches.iter().map(|branch| &branch.value), type_of(otherwise))
        }
        ExprKind::Coalesce { operands } => match operands.first() {
            Some(first) => all_of_type(operands, type_of(first)),
            None => expect(expr, false, "has no operands"),
        },
        ExprKind::GetField { operand, index } => {
            let count = type_of(operand).fields().map_or(0, <[_]>::len);
            expect(
                expr,
                usize::try_from(*index).is_ok_and(|index| index < count),
                "is not a field of a struct",
            )
        }
        ExprKind::GetItem { operand, key } => match type_of(operand) {
            DataType::Map(entry) => of_type(key, &entry.0),
            DataType::Array(_) => {
                expect(expr, type_of(key).is_integral() || is_unknown(key), "has an index that is no integer")
            }
            _ => expect(expr, is_unknown(operand), "is not an item of an array or a map"),
        },
        ExprKind::Call { function, .. } => {
            let fits = matches!(function.kind(), FunctionKind::Scalar) && function.is_deterministic();
            expect(expr, fits, "does not call a deterministic scalar function")
        }
        ExprKind::AggregateCall { function, filter, .. } => {
            let fits = matches!(function.kind(), FunctionKind::Aggregate) || !function.is_declared();
            expect(expr, fits, "does not call an aggregate function")?;
            all_of_type(filter, &DataType::Boolean)
        }
        ExprKind::WindowCall { function, .. } => {
            let fits = !matches!(function.kind(), FunctionKind::Scalar) || !function.is_declared();
            expect(expr, fits, "does not call a window or aggregate function")
        }
        ExprKind::Literal { .. } | ExprKind::IsNull { .. } | ExprKind::IsNotNull { .. } => Ok(()),
        // These depend on what is in scope, which the caller knows.
        ExprKind::Column { .. }
        | ExprKind::Volatile { .. }
        | ExprKind::ScalarSubquery { .. }
        | ExprKind::Exists { .. }
        | ExprKind::InSubquery { .. } => Ok(()),
    }
}

/// Any two decimals, or two operands of one type that is `allowed`.
fn arithmetic(expr: &Expr, operands: [&Expr; 2], allowed: impl Fn(&DataType) -> bool) -> Checked {
    let [left, right] = operands.map(type_of);
    let fits = (left.is_decimal() && right.is_decimal()) || (left == right && allowed(left));
    if fits || operands.into_iter().any(is_unknown) {
        return Ok(());
    }
    Subject::Expr(expr.clone()).fails(format!("has operands of types {left} and {right}"))
}

fn is_unknown(expr: &Expr) -> bool {
    *type_of(expr) == DataType::Unknown
}

fn expect(expr: &Expr, holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Subject::Expr(expr.clone()).fails(problem) }
}

fn of_type(expr: &Expr, expected: &DataType) -> Checked {
    if agree(type_of(expr), expected) {
        return Ok(());
    }
    Subject::Expr(expr.clone()).fails(format!("is {} where {expected} is needed", type_of(expr)))
}

fn all_of_type<'a>(exprs: impl IntoIterator<Item = &'a Expr>, expected: &DataType) -> Checked {
    exprs.into_iter().try_for_each(|expr| of_type(expr, expected))
}
