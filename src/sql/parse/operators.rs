//! From sqlparser's operators, calls and windows to ours.

use sqlparser::ast as sp;

use super::ast::*;
use super::dialect::Spark;
use super::lex::span_of;
use super::lower::{name, object_name, star};
use crate::runtime::grow;
use crate::sql::error::{Fallible, Span};
use crate::sql::limits::MAX_PLAN_DEPTH;
use crate::sql::{Comparison, Value};

fn negate_if(negated: bool, expr: Expr) -> Expr {
    if negated { expr.unary(Unary::Not) } else { expr }
}

fn spanning(operands: &[Expr]) -> Span {
    operands.iter().map(|operand| operand.span).reduce(Span::to).unwrap_or_default()
}

fn binary(left: Expr, op: &sp::BinaryOperator, right: Expr) -> Fallible<Expr> {
    use sp::BinaryOperator as Op;
    let span = left.span.to(right.span);
    let op = match op {
        Op::Eq => Binary::Compare(Comparison::Eq),
        Op::NotEq => Binary::Compare(Comparison::Ne),
        Op::Lt => Binary::Compare(Comparison::Lt),
        Op::LtEq => Binary::Compare(Comparison::Le),
        Op::Gt => Binary::Compare(Comparison::Gt),
        Op::GtEq => Binary::Compare(Comparison::Ge),
        Op::Spaceship => Binary::Compare(Comparison::NullSafeEq),
        Op::StringConcat => return Ok(Expr::call("concat", vec![left, right], span)),
        op => {
            let written = op.to_string();
            let symbols = ["+", "-", "*", "/", "%", "&", "|", "^", "div", "<<", ">>", ">>>"];
            let symbol = symbols.into_iter().find(|symbol| *symbol == written);
            Binary::Arithmetic(symbol.ok_or_else(|| span.unsupported(&format!("the operator `{written}`")))?)
        }
    };
    Ok(left.binary(op, right))
}

impl Spark {
    pub(super) fn exprs(&self, exprs: &[sp::Expr], near: Span) -> Fallible<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr, near)).collect()
    }

    pub(super) fn optional(&self, expr: Option<&sp::Expr>, near: Span) -> Fallible<Option<Expr>> {
        expr.map(|expr| self.expr(expr, near)).transpose()
    }

    pub(super) fn expr(&self, expr: &sp::Expr, near: Span) -> Fallible<Expr> {
        match expr {
            sp::Expr::Value(value) => self.operand_for(value).ok_or_else(|| near.unsupported("this literal")),
            sp::Expr::BinaryOp { .. } => grow(|| self.chain(expr, near)),
            _ if self.depth.get() > MAX_PLAN_DEPTH => {
                Err(near.past_limit("levels in the plan", MAX_PLAN_DEPTH))
            }
            _ => {
                self.depth.update(|depth| depth + 1);
                let predicate = grow(|| self.predicate(expr, near));
                self.depth.update(|depth| depth - 1);
                predicate
            }
        }
    }

    /// Walks down the left operands in a loop, as a chain can be very long.
    fn chain(&self, mut expr: &sp::Expr, near: Span) -> Fallible<Expr> {
        let mut steps = Vec::new();
        while let sp::Expr::BinaryOp { left, op, right } = expr {
            steps.push((op, right));
            expr = left;
        }
        let mut result = self.expr(expr, near)?;
        while let Some((op, right)) = steps.pop() {
            let right = self.expr(right, near)?;
            let connect = match op {
                sp::BinaryOperator::And => ExprKind::And,
                sp::BinaryOperator::Or => ExprKind::Or,
                _ => {
                    result = binary(result, op, right)?;
                    continue;
                }
            };
            let mut operands = vec![result, right];
            while let Some((_, right)) = steps.pop_if(|(next, _)| *next == op) {
                operands.push(self.expr(right, near)?);
            }
            let span = spanning(&operands);
            result = Expr::new(connect(operands), span);
        }
        Ok(result)
    }

    fn predicate(&self, expr: &sp::Expr, near: Span) -> Fallible<Expr> {
        use sp::Expr as Sp;
        let lower = |expr| self.expr(expr, near);
        let same = Binary::Compare(Comparison::NullSafeEq);
        let is = |expr, truth| {
            let operand = lower(expr)?;
            let truth = Expr::new(ExprKind::Literal(Value::from(truth)), operand.span);
            Fallible::Ok(operand.binary(same, truth))
        };
        Ok(match expr {
            Sp::IsNull(operand) | Sp::IsUnknown(operand) => lower(operand)?.unary(Unary::IsNull),
            Sp::IsNotNull(operand) | Sp::IsNotUnknown(operand) => lower(operand)?.unary(Unary::IsNotNull),
            Sp::IsTrue(operand) => is(operand, true)?,
            Sp::IsFalse(operand) => is(operand, false)?,
            Sp::IsNotTrue(operand) => is(operand, true)?.unary(Unary::Not),
            Sp::IsNotFalse(operand) => is(operand, false)?.unary(Unary::Not),
            Sp::IsNotDistinctFrom(left, right) => lower(left)?.binary(same, lower(right)?),
            Sp::IsDistinctFrom(left, right) => lower(left)?.binary(same, lower(right)?).unary(Unary::Not),
            Sp::Between { expr, negated, low, high } => {
                let (operand, low, high) = (lower(expr)?, lower(low)?, lower(high)?);
                let span = operand.span.to(high.span);
                negate_if(*negated, Expr::new(ExprKind::Between { operand, low, high }, span))
            }
            Sp::In { expr, target: sp::InTarget::List(list), negated, .. } => {
                let (operand, list) = (lower(expr)?, self.exprs(list, near)?);
                let span = operand.span.to(spanning(&list));
                negate_if(*negated, Expr::new(ExprKind::In(operand, list), span))
            }
            Sp::In { expr, target: sp::InTarget::Subquery(query), negated, .. } => {
                let operand = lower(expr)?;
                let span = operand.span;
                negate_if(*negated, Expr::new(ExprKind::InSubquery(operand, self.query(query, span)?), span))
            }
            Sp::Like { negated, expr: operand, pattern, escape_char, .. }
            | Sp::ILike { negated, expr: operand, pattern, escape_char, .. } => {
                let escape = self.optional(escape_char.as_deref(), near)?;
                let ignore_case = matches!(expr, Sp::ILike { .. });
                like(lower(operand)?, lower(pattern)?, escape, *negated, ignore_case)?
            }
            Sp::RLike { negated, expr, pattern, .. } => {
                let args = vec![lower(expr)?, lower(pattern)?];
                let span = spanning(&args);
                negate_if(*negated, Expr::call("rlike", args, span))
            }
            Sp::Named { expr, name: alias } => {
                let expr = lower(expr)?;
                let span = expr.span;
                Expr::new(ExprKind::Aliased(expr, vec![name(alias)]), span)
            }
            Sp::AllOp { left, .. } => return Err(lower(left)?.span.unsupported("a comparison with ALL")),
            _ => return Err(near.unsupported("an expression of this kind")),
        })
    }

    pub(super) fn plain_call(
        &self,
        function: &sp::ObjectName,
        args: &[sp::FunctionArg],
        near: Span,
    ) -> Fallible<Call> {
        let parts = object_name(function);
        let args = args.iter().map(|arg| match arg {
            sp::FunctionArg::Unnamed(sp::FunctionArgExpr::Expr(expr)) => self.expr(expr, near),
            sp::FunctionArg::Unnamed(sp::FunctionArgExpr::WildcardWithOptions(options)) => {
                Ok(star(Vec::new(), options))
            }
            sp::FunctionArg::Unnamed(sp::FunctionArgExpr::Wildcard) => {
                Ok(Expr::new(ExprKind::Star { qualifier: Vec::new(), except: Vec::new() }, near))
            }
            sp::FunctionArg::Unnamed(sp::FunctionArgExpr::QualifiedWildcard(table)) => {
                Ok(Expr::new(ExprKind::Star { qualifier: object_name(table), except: Vec::new() }, near))
            }
            _ => Err(near.unsupported("named arguments")),
        });
        Ok(Call::new(Name::new(dotted(&parts), span_of_all(&parts)), args.collect::<Fallible<_>>()?))
    }

    pub(super) fn call(&self, function: &sp::Function, span: Span) -> Fallible<Call> {
        let sp::FunctionArguments::List(list) = &function.args else {
            return Err(span.unsupported("these arguments"));
        };
        let mut null_treatment = function.null_treatment;
        for clause in &list.clauses {
            match clause {
                sp::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => {
                    null_treatment = Some(*treatment)
                }
                _ => return Err(span.unsupported("a clause among a function's arguments")),
            }
        }
        if !function.within_group.is_empty() {
            return Err(span.unsupported("WITHIN GROUP"));
        }
        Ok(Call {
            distinct: list.duplicate_treatment == Some(sp::DuplicateTreatment::Distinct),
            filter: self.optional(function.filter.as_deref(), span)?,
            ignore_nulls: null_treatment == Some(sp::NullTreatment::IgnoreNulls),
            over: match &function.over {
                Some(sp::WindowType::NamedWindow(ident)) => Some(Over::Named(name(ident))),
                Some(sp::WindowType::WindowSpec(spec)) => Some(self.window(spec, span)?),
                None => None,
            },
            ..self.plain_call(&function.name, &list.args, span)?
        })
    }

    pub(super) fn window(&self, spec: &sp::WindowSpec, near: Span) -> Fallible<Over> {
        if let Some(ident) = &spec.window_name {
            if spec.partition_by.is_empty() && spec.order_by.is_empty() && spec.window_frame.is_none() {
                return Ok(Over::Named(name(ident)));
            }
            return Err(span_of(ident.span).fault("syntax error: a named window cannot be extended"));
        }
        let bound = |bound: &sp::WindowFrameBound| {
            Fallible::Ok(match bound {
                sp::WindowFrameBound::Preceding(None) => Bound::UnboundedPreceding,
                sp::WindowFrameBound::Preceding(Some(by)) => Bound::Preceding(self.expr(by, near)?),
                sp::WindowFrameBound::CurrentRow => Bound::CurrentRow,
                sp::WindowFrameBound::Following(Some(by)) => Bound::Following(self.expr(by, near)?),
                sp::WindowFrameBound::Following(None) => Bound::UnboundedFollowing,
            })
        };
        let frame = spec.window_frame.as_ref().map(|frame| {
            Fallible::Ok(Frame {
                rows: frame.units == sp::WindowFrameUnits::Rows,
                start: bound(&frame.start_bound)?,
                end: frame.end_bound.as_ref().map_or(Ok(Bound::CurrentRow), bound)?,
            })
        });
        Ok(Over::Spec(Window {
            partition: self.exprs(&spec.partition_by, near)?,
            order: self.sort_keys(&spec.order_by, near)?,
            frame: frame.transpose()?,
        }))
    }
}

/// `LIKE`, with `ANY (..)` or `ALL (..)` spelled out. Those arrive as calls.
fn like(
    operand: Expr,
    pattern: Expr,
    escape: Option<Expr>,
    negated: bool,
    ignore_case: bool,
) -> Fallible<Expr> {
    let escape = match &escape {
        None => '\\',
        Some(written) => match written.kind() {
            ExprKind::Literal(value) => value.as_str().and_then(|text| text.parse().ok()),
            _ => None,
        }
        .ok_or_else(|| written.span.fault("ESCAPE takes a string of one character"))?,
    };
    let span = operand.span.to(pattern.span);
    let test = |pattern: &Expr| {
        let kind = ExprKind::Like { operand: operand.clone(), pattern: pattern.clone(), escape, ignore_case };
        negate_if(negated, Expr::new(kind, span))
    };
    Ok(match pattern.kind() {
        ExprKind::Call(call)
            if matches!(&*call.name.key, "any" | "some" | "all") && !call.args.is_empty() =>
        {
            let all = &*call.name.key == "all";
            let connect = if all { ExprKind::And } else { ExprKind::Or };
            let tests = match call.args.as_slice() {
                [only] => test(only),
                patterns => Expr::new(connect(patterns.iter().map(test).collect()), span),
            };
            let name = [["likeany", "likeall"], ["notlikeany", "notlikeall"]][usize::from(negated)]
                [usize::from(all)];
            Expr::new(ExprKind::Quantified { tests, name, operand: operand.clone() }, span)
        }
        _ => test(&pattern),
    })
}
