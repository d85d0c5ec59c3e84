//! The expressions that a rule asks for. Each is typed, cast and padded as it would be in a query.

use super::Analyzer;
use super::block::{Block, Clause};
use super::coerce::{cast, is_unknown};
use super::scope::{Binding, Scope};
use crate::sql::error::Span;
use crate::sql::parse::ast::{self, Name};
use crate::sql::rules::{self, type_of};
use crate::sql::table::Lengths;
use crate::sql::values::can_cast;
use crate::sql::written::Form;
use crate::sql::{Catalog, Col, ColumnDef, Comparison, DataType, Expr, ExprKind, Value};
use crate::{Str, Tree};

/// `column op value`, where `col` holds the column's values.
pub(crate) fn column_comparison(col: Col, column: &ColumnDef, op: Comparison, value: &Value) -> Option<Expr> {
    let catalog = Catalog::new();
    let mut analyzer = Analyzer::new(&catalog);
    if column.lengths != Lengths::None {
        analyzer.char_lengths.insert(col, column.lengths.clone());
    }
    let (left, right) = (Expr::Column(col, column.data_type.clone()), Expr::Literal(value.clone()));
    let test = analyzer.compare(op, left, right, Span::default()).ok()?;
    Some(analyzer.in_session_zone(&test))
}

/// `name(args)`, if that is a deterministic call of a built-in scalar function.
pub(crate) fn builtin_call(name: &str, args: &[Expr]) -> Option<Expr> {
    let (catalog, span) = (Catalog::new(), Span::default());
    let (mut analyzer, mut scope) = (Analyzer::new(&catalog), Scope::default());
    // The call is analyzed over a column for each argument. Only a literal has more to it than its type.
    let stand_in = |arg: &Expr| {
        let col = analyzer.fresh();
        if let ExprKind::Literal { value } = arg.kind() {
            return ast::Expr::new(ast::ExprKind::Literal(value.clone()), span);
        }
        let name = Name::new(format!("arg{}", col.0), span);
        scope.push(Binding::new(col, type_of(arg).clone(), name.clone()));
        ast::Expr::new(ast::ExprKind::Name(vec![name]), span)
    };
    let syntax = ast::Expr::builtin(name, args.iter().map(stand_in).collect(), span);
    let call = Block::new(&mut analyzer, &scope, None, Clause::Plain("a rule")).expr(&syntax).ok()?;
    let call = Some(analyzer.in_session_zone(&call)).filter(|call| *rules::deterministic(call))?;
    let mut uses = vec![0; args.len()];
    let call = call.transform_up(|part: &Expr| {
        let ExprKind::Column { col, .. } = part.kind() else { return None };
        *uses.get_mut(col.0 as usize)? += 1;
        args.get(col.0 as usize).cloned()
    });
    let may_repeat = |arg: &Expr| *rules::deterministic(arg) && !rules::has_subquery(arg);
    args.iter().zip(uses).all(|(arg, uses)| uses == 1 || may_repeat(arg)).then_some(call)
}

/// `value` where the plan expects a `target`. If that is unknown, Spark is left to see the value's own type.
pub(crate) fn with_type(value: &Expr, target: &DataType) -> Option<Expr> {
    let own = type_of(value);
    if own == target {
        return Some(value.clone());
    }
    if is_unknown(target) {
        return Some(Form::Named.expr(vec![Str::default(); 2], vec![value.clone()], target.clone()));
    }
    if is_unknown(own) {
        return Some(Expr::Cast(value.clone(), target.clone()));
    }
    let converted = can_cast(own, target).then(|| cast(value.clone(), target))?;
    Some(super::zone::zoned(&converted).unwrap_or(converted))
}
