//! The syntax of expressions, shared by printed plans and SQL.

use super::identifier::quoted;
use super::written::{self, write_form};
use crate::grow;
use crate::sql::rules::{can_raise, type_of};
use crate::sql::values::datetime::is_special_word;
use crate::sql::values::{quote_identifier, quote_string};
use crate::sql::written::Form;
use crate::sql::{
    Col, Comparison, DataType, Expr, ExprKind, Field, Frame, FrameBound, FrameUnits, Function, Plan, Syntax,
    Value,
};

/// Receives an expression, and spells the parts that depend on where it stands.
pub(super) trait Output {
    fn text(&mut self, text: &str);

    /// A space at which a long line may be broken.
    fn gap(&mut self, _gap: Gap) {
        self.text(" ");
    }

    fn column(&mut self, col: Col);

    /// Writes a subquery that returns `head`, with its parentheses.
    fn subquery(&mut self, plan: &Plan, head: &[Field]);

    fn literal(&mut self, value: &Value) {
        self.text(&value.to_sql());
    }

    /// Writes `value` if Spark would see a column of this name, and says whether it did. A reader needs no name.
    fn column_called(&mut self, _name: &str, value: &Expr) -> bool
    where
        Self: Sized,
    {
        write_operand(self, value, Precedence::Atom);
        true
    }

    /// Writes a variable of a lambda function, under a name that hides no column.
    fn variable(&mut self, name: &str) {
        self.field_name(name);
    }

    /// Whether a reader could find a `CHAR` in this column, and pad what it is compared with.
    fn may_be_padded(&self, _col: Col) -> bool {
        false
    }

    fn field_name(&mut self, name: &str) {
        self.text(&quoted(name));
    }
}

/// What a space stands between, from where a line is best broken to where it is worst.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    /// The items or the conjuncts of a clause.
    Item,
    /// The branches of an `OR` or a `CASE`, or the parts of a window.
    Branch,
    /// What makes up such a branch.
    Part,
    Operand,
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Or,
    And,
    Not,
    Predicate,
    /// Dialects disagree on the order among these, so they are always parenthesized inside each other.
    Bitwise,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// The expression without those wrappers that have no syntax: `AND` or `OR` of one, `CASE` of none.
fn unwrapped(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr.kind() {
            ExprKind::And { operands } | ExprKind::Or { operands } if operands.len() == 1 => &operands[0],
            ExprKind::Case { branches, otherwise } if branches.is_empty() => otherwise,
            _ => return expr,
        };
    }
}

pub(super) fn precedence(expr: &Expr) -> Precedence {
    match expr.kind() {
        ExprKind::Or { .. } => Precedence::Or,
        ExprKind::And { .. } => Precedence::And,
        ExprKind::Not { .. } | ExprKind::Exists { .. } => Precedence::Not,
        ExprKind::Compare { .. }
        | ExprKind::IsNull { .. }
        | ExprKind::IsNotNull { .. }
        | ExprKind::In { .. }
        | ExprKind::Like { .. }
        | ExprKind::InSubquery { .. } => Precedence::Predicate,
        ExprKind::Add { .. } | ExprKind::Subtract { .. } => Precedence::Sum,
        ExprKind::Multiply { .. } | ExprKind::Divide { .. } => Precedence::Product,
        ExprKind::Negate { .. } | ExprKind::Case { .. } => Precedence::Prefix,
        // It may start with a minus, and one in front of it would become part of it.
        ExprKind::Literal { value } if value.data_type().is_numeric() => Precedence::Prefix,
        ExprKind::Call { function, .. }
        | ExprKind::Volatile { function, .. }
        | ExprKind::AggregateCall { function, .. } => match function.syntax() {
            _ if let Some((form, _)) = Form::of(function) => written::precedence(form),
            Syntax::Infix => operator_precedence(function.name()),
            Syntax::Prefix => Precedence::Prefix,
            _ => Precedence::Atom,
        },
        ExprKind::Column { .. }
        | ExprKind::Literal { .. }
        | ExprKind::Cast { .. }
        | ExprKind::TryCast { .. }
        | ExprKind::Coalesce { .. }
        | ExprKind::GetField { .. }
        | ExprKind::GetItem { .. }
        | ExprKind::WindowCall { .. }
        | ExprKind::ScalarSubquery { .. } => Precedence::Atom,
    }
}

fn operator_precedence(operator: &str) -> Precedence {
    match operator {
        "+" | "-" => Precedence::Sum,
        "*" | "/" | "%" | "div" => Precedence::Product,
        _ => Precedence::Bitwise,
    }
}

/// Writes the expression, in parentheses if it binds less tightly than `least`.
pub(super) fn write_operand(out: &mut impl Output, expr: &Expr, least: Precedence) {
    let parenthesized = precedence(unwrapped(expr)) < least;
    if parenthesized {
        out.text("(");
    }
    write(out, expr);
    if parenthesized {
        out.text(")");
    }
}

pub(super) fn write_list(out: &mut impl Output, exprs: &[Expr]) {
    write_joined(out, exprs, (",", Gap::Operand, ""), Precedence::Or);
}

fn write_joined(
    out: &mut impl Output,
    exprs: &[Expr],
    (before, gap, after): (&str, Gap, &str),
    least: Precedence,
) {
    for (i, expr) in exprs.iter().enumerate() {
        if i > 0 {
            out.text(before);
            write_after(out, gap, after);
        }
        write_operand(out, expr, least);
    }
}

pub(super) fn write_after(out: &mut impl Output, gap: Gap, text: &str) {
    out.gap(gap);
    out.text(text);
}

fn write_enclosed(out: &mut impl Output, open: &str, exprs: &[Expr], close: &str) {
    out.text(open);
    write_list(out, exprs);
    out.text(close);
}

pub(super) fn write(out: &mut impl Output, expr: &Expr) {
    let expr = unwrapped(expr);
    grow(|| match expr.kind() {
        ExprKind::Column { col, .. } => out.column(*col),
        ExprKind::Literal { value } => out.literal(value),
        ExprKind::And { operands } if operands.is_empty() => out.text("true"),
        ExprKind::Or { operands } if operands.is_empty() => out.text("false"),
        ExprKind::And { operands } => write_joined(out, operands, ("", Gap::Part, "AND "), Precedence::Not),
        ExprKind::Or { operands } => write_joined(out, operands, ("", Gap::Branch, "OR "), Precedence::And),
        ExprKind::Not { operand } => write_not(out, unwrapped(operand)),
        ExprKind::Compare { op, left, right } => {
            let (left, right) = (compared(out, left), compared(out, right));
            write_operand(out, &left, Precedence::Bitwise);
            out.text(comparison_symbol(*op));
            write_operand(out, &right, Precedence::Bitwise);
        }
        ExprKind::IsNull { operand } => write_test(out, operand, "", "IS NULL"),
        ExprKind::IsNotNull { operand } => write_test(out, operand, "", "IS NOT NULL"),
        ExprKind::In { .. } | ExprKind::Like { .. } | ExprKind::InSubquery { .. } => {
            write_match(out, expr, "")
        }
        ExprKind::Add { left, right } => write_infix(out, left, "+", right),
        ExprKind::Subtract { left, right } => write_infix(out, left, "-", right),
        ExprKind::Multiply { left, right } => write_infix(out, left, "*", right),
        ExprKind::Divide { left, right } => write_infix(out, left, "/", right),
        ExprKind::Negate { operand } => {
            out.text("-");
            write_operand(out, operand, Precedence::Atom);
        }
        ExprKind::Cast { operand, data_type } => write_cast(out, operand, data_type, false),
        ExprKind::TryCast { operand, data_type } => write_cast(out, operand, data_type, true),
        ExprKind::Call { .. } if let Some(text) = local_timestamp(expr) => {
            out.text(&format!("TIMESTAMP {}", quote_string(text)));
        }
        ExprKind::Case { branches, otherwise } => {
            out.text("CASE");
            for (i, branch) in branches.iter().enumerate() {
                if i == 0 {
                    out.text(" WHEN ")
                } else {
                    write_after(out, Gap::Branch, "WHEN ")
                }
                write(out, &branch.cond);
                write_after(out, Gap::Part, "THEN ");
                write(out, &branch.value);
            }
            if !matches!(otherwise.kind(), ExprKind::Literal { value } if value.is_null()) {
                write_after(out, Gap::Branch, "ELSE ");
                write(out, otherwise);
            }
            out.text(" END");
        }
        ExprKind::Coalesce { operands } => write_enclosed(out, "coalesce(", operands, ")"),
        ExprKind::GetField { operand, index } => {
            write_operand(out, operand, Precedence::Atom);
            out.text(".");
            let field = type_of(operand).fields().and_then(|fields| fields.get(*index as usize));
            out.field_name(field.map_or("undefined", |field| &field.name));
        }
        ExprKind::GetItem { operand, key } => {
            write_operand(out, operand, Precedence::Atom);
            write_enclosed(out, "[", std::slice::from_ref(key), "]");
        }
        ExprKind::Call { function, args, .. } | ExprKind::Volatile { function, args, .. } => {
            write_call(out, function, args, false);
        }
        ExprKind::AggregateCall { function, args, distinct, filter, .. } => {
            write_call(out, function, args, *distinct);
            if let Some(filter) = filter {
                out.gap(Gap::Branch);
                write_enclosed(out, "FILTER (WHERE ", std::slice::from_ref(filter), ")");
            }
        }
        ExprKind::WindowCall { function, args, frame, .. } => {
            write_window_function(out, function, args, frame);
            if function.takes_frame() {
                out.text(&format!(" OVER ({frame})"));
            }
        }
        ExprKind::ScalarSubquery { column, plan } => out.subquery(plan, std::slice::from_ref(column)),
        ExprKind::Exists { plan } => {
            out.text("EXISTS ");
            out.subquery(plan, &[]);
        }
    });
}

/// An operand that is compared as it is. A plan spells out any padding, so a reader must add none.
pub(super) fn compared(out: &impl Output, operand: &Expr) -> Expr {
    match unwrapped(operand).kind() {
        ExprKind::Column { col, data_type } if out.may_be_padded(*col) => match data_type {
            DataType::String => Expr::Cast(operand.clone(), DataType::String),
            _ if data_type.contains(|part| *part == DataType::String) => Expr::Coalesce([operand.clone()]),
            _ => operand.clone(),
        },
        _ => operand.clone(),
    }
}

fn write_cast(out: &mut impl Output, operand: &Expr, data_type: &DataType, or_null: bool) {
    out.text(if or_null { "TRY_CAST(" } else { "CAST(" });
    match operand.kind() {
        // A rule put it in place of a column, where it is no date. As a constant it would be one.
        ExprKind::Literal { value }
            if let Some(word) =
                value.as_str().filter(|text| data_type.is_datetime() && is_special_word(text)) =>
        {
            out.text(&quote_string(&format!("({word})")));
        }
        _ => write(out, operand),
    }
    out.text(&format!(" AS {data_type})"));
}

/// The text of a valid timestamp in the session's zone.
fn local_timestamp(expr: &Expr) -> Option<&str> {
    let ExprKind::Call { function, args, .. } = expr.kind() else { return None };
    let ExprKind::Literal { value } = args.first()?.kind() else { return None };
    value.as_str().filter(|_| function.as_cast() == Some((&DataType::Timestamp, false)) && !can_raise(expr))
}

fn write_not(out: &mut impl Output, operand: &Expr) {
    match operand.kind() {
        ExprKind::In { .. } | ExprKind::Like { .. } | ExprKind::InSubquery { .. } => {
            write_match(out, operand, "NOT ")
        }
        ExprKind::Exists { .. } => {
            out.text("NOT ");
            write(out, operand);
        }
        _ => {
            // `NOT a = b` is legal, but easily misread.
            out.text("NOT ");
            write_operand(out, operand, Precedence::Prefix);
        }
    }
}

fn write_test(out: &mut impl Output, operand: &Expr, not: &str, keyword: &str) {
    write_operand(out, operand, Precedence::Bitwise);
    [" ", not, keyword].into_iter().for_each(|text| out.text(text));
}

/// `IN` and `LIKE`, which take their `NOT` in the middle.
fn write_match(out: &mut impl Output, expr: &Expr, not: &str) {
    match expr.kind() {
        ExprKind::In { list, .. } if list.is_empty() => {
            out.text(if not.is_empty() { "false" } else { "true" })
        }
        ExprKind::In { operand, list } => {
            write_test(out, &compared(out, operand), not, "IN ");
            write_enclosed(out, "(", list, ")");
        }
        ExprKind::Like { operand, pattern, escape } => {
            write_test(out, operand, not, "LIKE ");
            write_operand(out, pattern, Precedence::Atom);
            if &**escape != "\\" {
                out.text(&format!(" ESCAPE {}", quote_string(escape)));
            }
        }
        ExprKind::InSubquery { operands, columns, plan } => {
            match &**operands {
                [operand] => write_test(out, operand, not, "IN "),
                _ => write_enclosed(out, "(", operands, &format!(") {not}IN ")),
            }
            out.subquery(plan, columns);
        }
        _ => unreachable!("called for IN and LIKE only"),
    }
}

fn write_infix(out: &mut impl Output, left: &Expr, operator: &str, right: &Expr) {
    let (on_left, on_right) = match operator_precedence(operator) {
        Precedence::Sum => (Precedence::Sum, Precedence::Product),
        Precedence::Product => (Precedence::Product, Precedence::Prefix),
        _ => (Precedence::Prefix, Precedence::Prefix),
    };
    write_operand(out, left, on_left);
    write_after(out, Gap::Operand, &operator.to_ascii_uppercase());
    out.text(" ");
    write_operand(out, right, on_right);
}

fn write_call(out: &mut impl Output, function: &Function, args: &[Expr], distinct: bool) {
    match (function.syntax(), args) {
        _ if let Some((form, pieces)) = Form::of(function) => write_form(out, form, pieces, args),
        (_, [operand]) if let Some((data_type, or_null)) = function.as_cast() => {
            write_cast(out, operand, data_type, or_null);
        }
        (Syntax::Infix, [left, right]) => write_infix(out, left, function.name(), right),
        (Syntax::Prefix, [operand]) => {
            out.text(function.name());
            write_operand(out, operand, Precedence::Atom);
        }
        (Syntax::Subscript, [operand, key @ ..]) => {
            write_operand(out, operand, Precedence::Atom);
            write_enclosed(out, "[", key, "]");
        }
        (Syntax::UnitFirst, [unit, rest @ ..])
            if let ExprKind::Literal { value } = unit.kind()
                && let Some(unit) = value.as_str() =>
        {
            write_enclosed(out, &format!("{function}({}, ", quote_identifier(unit)), rest, ")");
        }
        (_, []) if function.name() == "count" && Function::builtin("count").as_ref() == Some(function) => {
            out.text("count(*)")
        }
        _ => {
            out.text(&function.sql_name());
            write_enclosed(out, if distinct { "(DISTINCT " } else { "(" }, args, ")");
        }
    }
}

fn write_window_function(out: &mut impl Output, function: &Function, args: &[Expr], frame: &Frame) {
    write_call(out, function, args, false);
    if frame.ignores_nulls() {
        out.text(" IGNORE NULLS");
    }
}

/// Writes a `WindowCall` with its whole `OVER` clause. `write_keys` writes the partitioning and the order,
/// and says whether there was anything to write.
pub(super) fn write_window_call<O: Output>(
    out: &mut O,
    call: &Expr,
    mut ordered: bool,
    write_keys: impl FnOnce(&mut O) -> bool,
) {
    let ExprKind::WindowCall { function, args, frame, .. } = call.kind() else {
        return write(out, call);
    };
    write_window_function(out, function, args, frame);
    write_after(out, Gap::Branch, "OVER (");
    let mut gap = if write_keys(out) { " " } else { "" };
    let whole_partition = matches!(frame.start(), FrameBound::UnboundedPreceding)
        && matches!(frame.end(), FrameBound::UnboundedFollowing);
    if !ordered
        && (function.needs_order() || (matches!(frame.units(), FrameUnits::Range) && !whole_partition))
    {
        // Spark insists on an order. Here a number is a constant, which leaves all rows peers.
        out.text(&format!("{gap}ORDER BY 0"));
        (gap, ordered) = (" ", true);
    }
    if function.takes_frame() && *frame != Frame::default_for(ordered).ignoring_nulls(frame.ignores_nulls()) {
        out.text(&format!("{gap}{frame}"));
    }
    out.text(")");
}

/// What follows a sort key. The defaults are left out.
pub(crate) fn direction(descending: bool, nulls_first: bool) -> &'static str {
    match (descending, nulls_first) {
        (false, true) => "",
        (false, false) => " NULLS LAST",
        (true, false) => " DESC",
        (true, true) => " DESC NULLS FIRST",
    }
}

fn comparison_symbol(op: Comparison) -> &'static str {
    match op {
        Comparison::Eq => " = ",
        Comparison::Ne => " <> ",
        Comparison::Lt => " < ",
        Comparison::Le => " <= ",
        Comparison::Gt => " > ",
        Comparison::Ge => " >= ",
        Comparison::NullSafeEq => " <=> ",
    }
}
