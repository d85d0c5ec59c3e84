//! Resolves expressions other than calls.

use std::mem;

use super::block::{Block, Clause, Definition};
use super::coerce::{
    arithmetic, builtin, cast, cast_as_typed, coerce, constant, is_unknown, named_struct, negate, truth,
    unify, unpadded_comparison,
};
use super::naming::has_known_name;
use super::regroup::Spelling;
use super::scope::{Binding, Relation};
use super::seal::{Template, has_unknown_type, is_verbatim, sealed, sealed_if_unknown, verbatim};
use super::{Enclosing, counted, too_deep};
use crate::Tree;
use crate::grow;
use crate::sql::error::{Fallible, Span};
use crate::sql::limits::MAX_PLAN_DEPTH;
use crate::sql::parse::ast::{self, Binary, ExprKind as Syntax, Name, Unary};
use crate::sql::print::quoted;
use crate::sql::rules::{self, type_of};
use crate::sql::values::{can_cast, common_type, comparison_type};
use crate::sql::written::Form;
use crate::sql::{Argument, Comparison, DataType, Expr, ExprKind, Field, Value};

/// The functions that Spark calls when their name stands alone and no column has it.
const WITHOUT_PARENTHESES: [&str; 6] =
    ["current_date", "current_timestamp", "current_user", "session_user", "user", "grouping__id"];

/// Whether `BETWEEN` or `nullif` may become comparisons that hold this operand twice. Both must see one value,
/// and nested uses must not double without end.
pub(super) fn may_copy(operand: &Expr) -> bool {
    const MAX_COPIED_NODES: usize = 1_000;
    *rules::deterministic(operand) && operand.size() <= MAX_COPIED_NODES
}

impl Block<'_, '_> {
    pub(super) fn expr(&mut self, syntax: &ast::Expr) -> Fallible<Expr> {
        self.analyzer.count_nodes(1, syntax.span)?;
        self.depth += 1;
        if self.depth > MAX_PLAN_DEPTH {
            return Err(too_deep(syntax.span));
        }
        // In HAVING, a grouping key means what it does in GROUP BY, even if an alias hides its columns.
        let clause = self.clause;
        if clause == Clause::Having
            && !self.key_texts.is_empty()
            && self.key_texts.contains(&self.pretty(syntax).to_lowercase())
        {
            self.clause = Clause::GroupBy;
        }
        let expr = grow(|| self.resolve(syntax))?;
        self.analyzer.place_expr(&expr, syntax.span);
        self.clause = clause;
        self.depth -= 1;
        if let Some(spellings) = self.spellings.as_mut().filter(|_| expr.size() > 1) {
            let own = Spelling::of(syntax);
            let first = spellings.entry(expr.clone()).or_insert_with(|| Some(Spelling::of(syntax)));
            first.take_if(|first| *first != own);
        }
        if is_unknown(type_of(&expr)) && syntax.as_bare_name().is_none() {
            self.unaliased.guess();
        }
        Ok(expr)
    }

    pub(super) fn exprs(&mut self, syntax: &[ast::Expr]) -> Fallible<Vec<Expr>> {
        syntax.iter().map(|syntax| self.expr(syntax)).collect()
    }

    /// A second use of what `syntax` resolved to. Subqueries and volatile calls need new identities.
    pub(super) fn again(&mut self, syntax: &ast::Expr, first: &Expr) -> Fallible<Expr> {
        if *rules::has_subquery(first) || !rules::deterministic(first) {
            return self.expr(syntax);
        }
        self.analyzer.count_nodes(first.size(), syntax.span)?;
        Ok(first.clone())
    }

    /// The condition of the current clause.
    pub(super) fn conjuncts(&mut self, syntax: &ast::Expr) -> Fallible<Vec<Expr>> {
        self.condition(syntax, self.clause.name()).map(split_conjunction)
    }

    /// Unlike an operand of `AND`, a condition may not be a string.
    pub(super) fn condition(&mut self, syntax: &ast::Expr, place: &str) -> Fallible<Expr> {
        let cond = self.expr(syntax)?;
        match type_of(&cond) {
            DataType::Boolean | DataType::Null | DataType::Unknown => Ok(cast(cond, &DataType::Boolean)),
            other => Err(syntax.span.fault(format!("type mismatch: {place} needs BOOLEAN, not {other}"))),
        }
    }

    fn resolve(&mut self, syntax: &ast::Expr) -> Fallible<Expr> {
        let span = syntax.span;
        match syntax.kind() {
            Syntax::Literal(value) => {
                if self.clause == Clause::Select && !has_known_name(value) {
                    self.unaliased.guess();
                }
                Ok(Expr::Literal(value.clone()))
            }
            Syntax::Timestamp(text, value) => {
                // Its name shows the time in the session's zone, which may even lack the one that is written.
                if !self.analyzer.is_in_utc() {
                    self.unaliased.guess();
                }
                Ok(self.analyzer.timestamp(text, value))
            }
            Syntax::Verbatim(text, data_type) => {
                self.unaliased.guess();
                Ok(verbatim(text, data_type))
            }
            Syntax::Lambda(..) => Err(span.fault("a lambda function cannot be used here")),
            Syntax::NamedArgument(name, value) => {
                let argument =
                    Template::new(&format!("{} => ", quoted(&name.text))).operand(self.expr(value)?);
                Ok(argument.scalar(Form::Enclosed, DataType::Unknown))
            }
            Syntax::Name(parts) => self.column(parts),
            Syntax::Star { .. } => Err(span.fault("`*` cannot be used here")),
            Syntax::Aliased(..) => Err(span.fault("an alias cannot be used here")),
            Syntax::Field(operand, name) => field(self.expr(operand)?, name),
            Syntax::Index(operand, key) => {
                let (operand, key) = self.operands(syntax, operand, key)?;
                index(operand, key, span)
            }
            Syntax::Unary(op, operand) => self.unary(*op, operand, span),
            Syntax::Binary(Binary::Arithmetic(symbol), left, right) => {
                let (left, right) = self.operands(syntax, left, right)?;
                arithmetic(symbol, left, right, span)
            }
            Syntax::Binary(Binary::Compare(op), left, right) => {
                let (left, right) = self.operands(syntax, left, right)?;
                self.unaliased.note_comparison([&left, &right]);
                self.analyzer.compare(*op, left, right, span)
            }
            Syntax::And(operands) => self.connective(operands, "AND").map(Expr::And),
            Syntax::Or(operands) => self.connective(operands, "OR").map(Expr::Or),
            Syntax::Between { operand, low, high } => self.between(operand, low, high, span),
            Syntax::In(operand, list) => self.in_list(operand, list),
            Syntax::InSubquery(operand, query) => self.in_subquery(operand, query),
            Syntax::Like { operand, pattern, escape, ignore_case } => {
                self.like(operand, pattern, *escape, *ignore_case)
            }
            Syntax::Quantified(test) => self.quantified(test),
            Syntax::Case { operand, branches, otherwise } => {
                self.case(operand.as_ref(), branches, otherwise.as_ref())
            }
            Syntax::Cast { operand, data_type, or_null } => {
                explicit_cast(self.expr(operand)?, data_type, *or_null, span)
            }
            Syntax::Call(call) => self.call(call, span),
            Syntax::Tuple(fields) => self.structure(fields, span),
            Syntax::Subquery(query) => {
                let Relation { plan, scope } = self.subquery(query)?;
                match scope.bindings() {
                    [column] => Ok(Expr::ScalarSubquery(column.field(), plan)),
                    columns => {
                        Err(span.fault(format!("a scalar subquery needs one column, not {}", columns.len())))
                    }
                }
            }
            Syntax::Exists(query) => Ok(Expr::Exists(self.subquery(query)?.plan)),
        }
    }

    /// Resolves the operands of `whole`, and notes their types if its name depends on them.
    fn operands(&mut self, whole: &ast::Expr, left: &ast::Expr, right: &ast::Expr) -> Fallible<(Expr, Expr)> {
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        if self.clause == Clause::Select && type_of(&left) != type_of(&right) {
            self.operand_types.insert(whole.kind(), [type_of(&left).clone(), type_of(&right).clone()]);
        }
        Ok((left, right))
    }

    pub(super) fn column(&mut self, parts: &[Name]) -> Fallible<Expr> {
        if let Some((_, variable)) = self.variables.iter().rev().find(|(name, _)| *name == parts[0].key) {
            return parts[1..].iter().try_fold(variable.clone(), field);
        }
        let resolved = self.column_and_fields(parts);
        // Where the select list does not fit a key of ORDER BY, Spark tries the input.
        if resolved.is_err() && self.clause == Clause::OrderBy {
            self.clause = Clause::Plain("ORDER BY");
            let from_input = self.column_and_fields(parts);
            self.clause = Clause::OrderBy;
            return from_input.or(resolved);
        }
        resolved
    }

    fn column_and_fields(&mut self, parts: &[Name]) -> Fallible<Expr> {
        let (column, taken, is_local) = if let Some((column, taken)) = self.find(parts)? {
            if self.aliases_may_win
                && self.aliases.find(parts)?.is_some_and(|(alias, _)| alias.col != column.col)
            {
                let what = "a name of both a column and an alias, beside a window function or a generator";
                return Err(parts[0].span.unsupported(what).help("give the alias another name"));
            }
            (column.expr(), taken, true)
        } else if let Some((column, taken)) = self.find_outer(parts)? {
            (column.expr(), taken, false)
        } else if let [name] = parts
            && WITHOUT_PARENTHESES.contains(&&*name.key)
        {
            return self.call(&ast::Call::new(name.clone(), Vec::new()), name.span);
        } else if let Some((column, taken)) = self.find_earlier_item(parts)? {
            (column.expr(), taken, true)
        } else {
            return Err(self.unknown_column(parts));
        };
        let value = parts[taken..].iter().try_fold(column.clone(), field)?;
        let name = Name { span: ast::span_of_all(&parts[..taken]), ..parts[taken - 1].clone() };
        self.unaliased.note_column(&name, &column);
        for col in rules::columns(&column).iter() {
            if !is_local {
                self.analyzer.outer_references.push((col, name.clone()));
            } else if !self.in_aggregate {
                self.reads_single_rows |= !self.in_unknown_call && !self.made.contains(&col);
                self.references.push((col, name.clone()));
            }
        }
        Ok(value)
    }

    fn unary(&mut self, op: Unary, operand: &ast::Expr, span: Span) -> Fallible<Expr> {
        match op {
            Unary::Not => truth(self.expr(operand)?, "NOT", operand.span).map(Expr::Not),
            Unary::Minus => negate(self.expr(operand)?, span),
            Unary::Plus => {
                // `+x` has the type of `-x`, and is neither a literal nor a plain column.
                let operand = self.expr(operand)?;
                if has_unknown_type([&operand]) {
                    return Ok(Template::new("+").operand(operand).scalar(Form::Operator, DataType::Unknown));
                }
                let data_type = type_of(&negate(operand.clone(), span)?).clone();
                let is_literal = matches!(operand.kind(), ExprKind::Literal { .. });
                Ok(if is_literal { Expr::Cast(operand, data_type) } else { cast(operand, &data_type) })
            }
            Unary::Complement => builtin("~", vec![self.expr(operand)?], span),
            Unary::IsNull => self.expr(operand).map(Expr::IsNull),
            Unary::IsNotNull => self.expr(operand).map(Expr::IsNotNull),
        }
    }

    fn connective(&mut self, operands: &[ast::Expr], word: &str) -> Fallible<Vec<Expr>> {
        let mut flat = Vec::with_capacity(operands.len());
        for syntax in operands {
            let operand = truth(self.expr(syntax)?, word, syntax.span)?;
            match (operand.kind(), word) {
                (ExprKind::And { operands }, "AND") | (ExprKind::Or { operands }, "OR") => {
                    flat.extend(operands.iter().cloned());
                }
                _ => flat.push(operand),
            }
        }
        Ok(flat)
    }

    pub(super) fn between(
        &mut self,
        syntax: &ast::Expr,
        low: &ast::Expr,
        high: &ast::Expr,
        span: Span,
    ) -> Fallible<Expr> {
        let (operand, low, high) = (self.expr(syntax)?, self.expr(low)?, self.expr(high)?);
        if !may_copy(&operand) {
            return builtin("between", vec![operand, low, high], span);
        }
        let copy = self.again(syntax, &operand)?;
        let above = unpadded_comparison(Comparison::Ge, operand, low, span)?;
        Ok(Expr::And([above, unpadded_comparison(Comparison::Le, copy, high, span)?]))
    }

    fn in_list(&mut self, operand: &ast::Expr, list: &[ast::Expr]) -> Fallible<Expr> {
        let mut all = vec![self.expr(operand)?];
        all.extend(self.exprs(list)?);
        self.unaliased.note_comparison(&all);
        let was_cast = !has_unknown_type(&all) && all.iter().any(|value| type_of(value) != type_of(&all[0]));
        if was_cast && all[1..].iter().any(is_verbatim) {
            return Ok(sealed(&Expr::In(all.remove(0), all), DataType::Boolean));
        }
        // `(a, b) IN ((1, 2))` compares by position, whatever the fields are called.
        let own = Argument::of_type(type_of(&all[0]).clone());
        for value in all.iter_mut().filter(|_| own.data_type().is_nested()) {
            let common = comparison_type(&own, &Argument::of_type(type_of(value).clone()));
            if common.as_ref() == Some(own.data_type()) {
                *value = cast(value.clone(), own.data_type());
            }
        }
        let span_of = |index: usize| index.checked_sub(1).map_or(operand.span, |index| list[index].span);
        let common = unify(&mut all, span_of, "the values of IN")?;
        if !common.is_orderable() {
            return Err(operand.span.fault(format!("type mismatch: IN cannot compare {common}")));
        }
        self.analyzer.is_in(all, was_cast, operand.span)
    }

    fn in_subquery(&mut self, operand: &ast::Expr, query: &ast::Query) -> Fallible<Expr> {
        let mut operands = match operand.kind() {
            Syntax::Tuple(operands) => self.exprs(operands)?,
            Syntax::Call(call) if &*call.name.key == "struct" && call.args.len() > 1 => {
                self.exprs(&call.args)?
            }
            _ => vec![self.expr(operand)?],
        };
        let Relation { plan, scope } = self.subquery(query)?;
        let mut values: Vec<Expr> = scope.visible().map(Binding::expr).collect();
        if operands.len() != values.len() {
            let (left, right) = (counted(operands.len(), "value"), counted(values.len(), "column"));
            return Err(operand.span.fault(format!("IN compares {left} with a subquery of {right}")));
        }
        for (left, right) in operands.iter_mut().zip(&mut values) {
            let (own, other) = (type_of(left), type_of(right));
            let common = common_type(own, other).filter(DataType::is_orderable);
            let common = common.ok_or_else(|| {
                operand.span.fault(format!("type mismatch: cannot compare {own} with {other}"))
            })?;
            (*left, *right) = (cast(left.clone(), &common), cast(right.clone(), &common));
        }
        let types: Vec<DataType> = values.iter().map(|value| type_of(value).clone()).collect();
        let (cols, plan) = self.analyzer.as_columns(values, plan);
        let fields = scope.fields().into_iter().zip(cols).zip(types);
        let fields: Vec<Field> =
            fields.map(|((field, col), data_type)| Field { col, data_type, ..field }).collect();
        Ok(Expr::InSubquery(operands, fields, plan))
    }

    fn subquery(&mut self, query: &ast::Query) -> Fallible<Relation> {
        if !self.variables.is_empty() {
            return Err(query.span.fault("a lambda function cannot hold a subquery"));
        }
        let scopes = [self.input, &self.outputs];
        let sees_outputs = matches!(self.clause, Clause::Having | Clause::Qualify | Clause::OrderBy);
        let enclosing = Enclosing { scopes: &scopes[..1 + usize::from(sees_outputs)], outer: self.outer };
        let around = mem::take(&mut self.analyzer.outer_references);
        let aggregates_around = mem::take(&mut self.analyzer.outer_aggregates);
        let relation = self.analyzer.query(query, Some(&enclosing))?;
        for (col, call, span) in mem::replace(&mut self.analyzer.outer_aggregates, aggregates_around) {
            self.check_may_aggregate("an aggregate function over the enclosing query's columns", span)?;
            let shared = self.own_aggregate(call, span)?;
            self.made.insert(col);
            self.definitions.push(Definition::Item(col, shared));
        }
        let references = mem::replace(&mut self.analyzer.outer_references, around);
        self.correlations.insert(query, references.iter().map(|(_, name)| name.text.clone()).collect());
        if !self.in_aggregate {
            self.references.extend(references);
        }
        Ok(relation)
    }

    /// `struct(a, b AS c)` or `(a, b)`.
    pub(super) fn structure(&mut self, written: &[ast::Expr], span: Span) -> Fallible<Expr> {
        let mut fields = Vec::new();
        for syntax in written {
            if let Syntax::Star { qualifier, except } = syntax.kind() {
                let columns = self.whole_star(qualifier, except, syntax.span)?;
                fields.extend(columns.into_iter().map(|(expr, column)| (column.name.text.to_string(), expr)));
                continue;
            }
            let (name, value) = struct_field(syntax, fields.len());
            fields.push((name, self.expr(value)?));
        }
        named_struct(fields, span)
    }
}

pub(super) fn split_conjunction(cond: Expr) -> Vec<Expr> {
    match cond.kind() {
        ExprKind::And { operands } => operands.to_vec(),
        _ => vec![cond],
    }
}

/// The name that an argument gives to a field of `struct(..)` or its like, if it gives one.
pub(super) fn field_name(syntax: &ast::Expr) -> Option<&str> {
    match syntax.kind() {
        Syntax::Aliased(_, names) | Syntax::Name(names) => names.last().map(|name| &*name.text),
        Syntax::Field(_, name) => Some(&name.text),
        Syntax::Index(_, key) if let Syntax::Literal(value) = key.kind() => value.as_str(),
        _ => None,
    }
}

/// The name and the value of a field of `struct(..)`.
pub(super) fn struct_field(syntax: &ast::Expr, index: usize) -> (String, &ast::Expr) {
    let value = if let Syntax::Aliased(value, _) = syntax.kind() { value } else { syntax };
    (field_name(syntax).map_or_else(|| format!("col{}", index + 1), str::to_owned), value)
}

pub(super) fn explicit_cast(operand: Expr, target: &DataType, or_null: bool, span: Span) -> Fallible<Expr> {
    let own = type_of(&operand);
    if !can_cast(own, target) {
        return Err(span.fault(format!("type mismatch: cannot cast {own} to {target}")));
    }
    Ok(cast_as_typed(operand, target, or_null))
}

pub(super) fn field(operand: Expr, name: &Name) -> Fallible<Expr> {
    if operand.depth() > MAX_PLAN_DEPTH {
        return Err(too_deep(name.span));
    }
    let data_type = type_of(&operand);
    let fields = match data_type {
        DataType::Struct(fields) => fields,
        DataType::Map(_) => return index(operand, Expr::Literal((*name.text).into()), name.span),
        DataType::Array(element) if let DataType::Struct(fields) = &**element => fields,
        _ if is_unknown(data_type) => {
            let field = Template::new("").operand(operand).text(&format!(".{}", quoted(&name.text)));
            return Ok(field.scalar(Form::Operator, DataType::Unknown));
        }
        _ => return Err(name.span.fault(format!("type mismatch: {data_type} has no field `{}`", name.text))),
    };
    let mut matching = (0..).zip(fields.iter()).filter(|(_, field)| field.name.to_lowercase() == *name.key);
    match (matching.next(), matching.next()) {
        (Some((_, field)), None) if data_type.element().is_some() => {
            builtin("[]", vec![operand.clone(), Expr::Literal(field.name.as_str().into())], name.span)
        }
        (Some((index, _)), None) => Ok(Expr::GetField(operand.clone(), index)),
        (Some(_), Some(_)) => Err(name.span.fault(format!("the field `{}` is ambiguous", name.text))),
        (None, _) => {
            let fault = name.span.fault(format!("unknown field `{}`", name.text));
            Err(fault.suggest(&name.text, fields.iter().map(|field| field.name.as_str())))
        }
    }
}

fn index(operand: Expr, key: Expr, span: Span) -> Fallible<Expr> {
    let key = match (type_of(&operand), type_of(&key)) {
        (DataType::Unknown, _) => key,
        // It may be the name of a field.
        (DataType::Array(_) | DataType::Struct(_), DataType::Unknown) => {
            return Ok(sealed(&Expr::GetItem(operand, key), DataType::Unknown));
        }
        (DataType::Array(element), DataType::String) if **element == DataType::Unknown => {
            return Ok(sealed(&Expr::GetItem(operand, key), DataType::Unknown));
        }
        (own, DataType::String)
            if own.element().unwrap_or(own).fields().is_some()
                && let Some(name) = constant(&key).as_ref().and_then(Value::as_str) =>
        {
            return field(operand, &Name::new(name, span));
        }
        // Spark takes its low 32 bits, where a cast would raise.
        (DataType::Array(_), DataType::BigInt) => key,
        (DataType::Array(_), own) if own.is_integral() => cast(key, &DataType::Int),
        (DataType::Array(_), DataType::Null) => cast(key, &DataType::Int),
        (DataType::Array(_), own) => {
            return Err(span.fault(format!("type mismatch: an index needs an integer, not {own}")));
        }
        (DataType::Map(entry), _) => coerce(key, &entry.0, "the map's key", span)?,
        (other, _) => return Err(span.fault(format!("type mismatch: {other} cannot be indexed"))),
    };
    Ok(sealed_if_unknown(Expr::GetItem(operand, key)))
}
