//! Resolves calls of the functions in the catalogue.

use std::mem;

use super::block::{Block, Clause};
use super::coerce::{apply, arguments, modelled_call};
use super::counted;
use super::expr::{explicit_cast, field_name};
use super::lambda::takes_lambda;
use super::naming::shows_computed_default;
use super::seal::{Template, is_verbatim, named};
use super::select::sort_key;
use super::special::SPECIAL;
use crate::IdSet;
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::{self, Call, ExprKind as Syntax, Name};
use crate::sql::print::direction;
use crate::sql::rules::{self, type_of};
use crate::sql::written::Form;
use crate::sql::{Col, DataType, Expr, ExprKind, Function, FunctionKind};

/// Whose function a name means.
pub(super) enum Callee {
    Builtin(Function),
    /// One that the user declared, or that nobody did.
    Own(Function),
    /// A built-in one that stands for another expression, with the least and the most arguments that it takes.
    Special(usize, usize),
}

pub(super) fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    Function::builtin_names().chain(SPECIAL.map(|(name, ..)| name)).map(|name| name as &str)
}

/// The type that a function of one argument is a cast to.
pub(super) fn cast_named(name: &str) -> Option<DataType> {
    Some(match name {
        "boolean" => DataType::Boolean,
        "tinyint" => DataType::TinyInt,
        "smallint" => DataType::SmallInt,
        "int" => DataType::Int,
        "bigint" => DataType::BigInt,
        "float" => DataType::Float,
        "double" => DataType::Double,
        "decimal" => DataType::Decimal(10, 0),
        "string" => DataType::String,
        "binary" => DataType::Binary,
        "date" | "to_date" => DataType::Date,
        "timestamp" | "to_timestamp" => DataType::Timestamp,
        _ => return None,
    })
}

pub(super) fn check_arity(call: &Call, least: usize, most: usize, span: Span) -> Fallible<()> {
    if (least..=most).contains(&call.args.len()) {
        return Ok(());
    }
    let wanted = format!("{}{}", if least == most { "" } else { "at least " }, counted(least, "argument"));
    Err(span.fault(format!("`{}` takes {wanted}, not {}", call.name.text, call.args.len())))
}

/// Refuses what only an aggregate or a window function may have.
pub(super) fn check_plain(call: &Call, span: Span) -> Fallible<()> {
    let modifiers = [
        (call.distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (call.over.is_some(), "OVER"),
        (call.ignore_nulls, "IGNORE NULLS"),
        (call.respect_nulls, "RESPECT NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
    ];
    match modifiers.into_iter().find(|(present, _)| *present) {
        Some((_, modifier)) => Err(span.fault(format!("`{}` does not take {modifier}", call.name.text))),
        None => Ok(()),
    }
}

fn picks_a_row(function: &Function) -> bool {
    matches!(function.name(), "first" | "last" | "first_value" | "last_value" | "any_value")
}

fn written_aggregate_type(function: &Function, args: &[Expr], call: &Call, span: Span) -> Fallible<DataType> {
    Ok(match (function.name(), args.first().map(type_of)) {
        _ if call.within_group.is_empty() => match function.name() {
            "collect_list" | "collect_set" => apply(function, args.to_vec(), span)?.1,
            _ if function.is_declared() => {
                let word = if call.ignore_nulls { "IGNORE" } else { "RESPECT" };
                return Err(span.fault(format!("`{}` does not take {word} NULLS", call.name.text)));
            }
            _ => DataType::Unknown,
        },
        ("listagg" | "string_agg", Some(DataType::String)) => DataType::String,
        _ => DataType::Unknown,
    })
}

impl Block<'_, '_> {
    pub(super) fn callee(&self, call: &Call) -> Fallible<Callee> {
        let key = &*call.name.key;
        let qualifier: Vec<&str> = call.qualifier.iter().map(|part| &*part.key).collect();
        let name: Vec<Name> = call.qualifier.iter().chain([&call.name]).cloned().collect();
        let is_qualified_builtin = matches!(qualifier.as_slice(), ["builtin"] | ["system", "builtin"]);
        let as_typed =
            |function: &Function| function.spelled(name.iter().map(|part| part.text.clone()).collect());
        if !is_qualified_builtin && let Some(declared) = self.analyzer.catalog.function(&name)? {
            return Ok(Callee::Own(declared));
        }
        if qualifier.is_empty() || is_qualified_builtin {
            if let Some(&(_, least, most)) = SPECIAL.iter().find(|(name, ..)| *name == key) {
                return Ok(Callee::Special(least, most));
            } else if let Some(function) = Function::builtin(key) {
                return Ok(Callee::Builtin(function));
            }
        }
        Ok(Callee::Own(as_typed(&Function::undeclared(key))))
    }

    /// Notes that a call was resolved to a function which has no model.
    pub(super) fn note_unmodelled(&mut self, function: &Function, call: &Call) {
        if !function.is_declared() {
            self.analyzer.undeclared.entry(call.name.key.clone()).or_insert(call.name.span);
        }
        self.unaliased.guess();
    }

    pub(super) fn call(&mut self, call: &Call, span: Span) -> Fallible<Expr> {
        let key = &*call.name.key;
        let function = match self.callee(call)? {
            Callee::Special(least, most) => {
                check_plain(call, span)?;
                check_arity(call, least, most, span)?;
                return self.special(key, &call.args, span);
            }
            Callee::Builtin(_) if let (Some(target), [operand]) = (cast_named(key), call.args.as_slice()) => {
                check_plain(call, span)?;
                return explicit_cast(self.expr(operand)?, &target, false, span);
            }
            Callee::Builtin(function) if function.makes_rows() => {
                return Err(span.unsupported(&format!("`{}`, which makes rows", call.name.text)));
            }
            Callee::Builtin(function) if takes_lambda(call) => {
                check_plain(call, span)?;
                self.unaliased.guess();
                return self.higher_order_call(&function, &call.args);
            }
            Callee::Builtin(function) if function.is_modelled() => function,
            // Spark names a call of a temporary function as it is written, and of a stored one in full.
            Callee::Own(function)
                if function.is_declared() && self.analyzer.catalog.is_temporary_function(&call.name.key) =>
            {
                function
            }
            Callee::Builtin(function) | Callee::Own(function) => {
                self.note_unmodelled(&function, call);
                function
            }
        };
        match function.kind() {
            FunctionKind::Generator => {
                let fault = span.fault(format!("the generator `{}` cannot be used here", call.name.text));
                Err(fault.help("make it a whole item of the select list, or use LATERAL VIEW"))
            }
            FunctionKind::Scalar => {
                check_plain(call, span)?;
                self.scalar(function, &call.args, span)
            }
            FunctionKind::Unknown if check_plain(call, span).is_ok() => {
                let around = mem::replace(&mut self.in_unknown_call, true);
                let expr = self.scalar(function, &call.args, span)?;
                self.in_unknown_call = around;
                Ok(expr)
            }
            _ if let Some(over) = &call.over => self.window_call(function, call, over, span),
            FunctionKind::Window => {
                Err(span.fault(format!("the window function `{}` needs OVER", call.name.text)))
            }
            FunctionKind::Aggregate | FunctionKind::Unknown => self.aggregate_call(function, call, span),
        }
    }

    fn scalar(&mut self, function: Function, written: &[ast::Expr], span: Span) -> Fallible<Expr> {
        let mut args = self.arguments(written)?;
        // Of all functions, this one alone compares its arguments as `=` would.
        let has_text =
            |arg: &Expr| type_of(arg).contains(|part| matches!(part, DataType::String | DataType::Unknown));
        if function.name() == "decode"
            && args.len() > 2
            && has_text(&args[0])
            && !self.analyzer.char_lengths.is_empty()
        {
            return Err(span.unsupported("`decode` of text in a query that reads a CHAR"));
        }
        if shows_computed_default(&function, &args) {
            self.unaliased.guess();
        }
        if function.reads_argument_form(&arguments(&args)) {
            args = self.with_names(args, written, span)?;
        }
        if function.name() == "array" && args.iter().any(is_verbatim) {
            let (_, data_type) = apply(&function, args.clone(), span)?;
            return Ok(Template::call(&function, "", args).scalar(Form::Enclosed, data_type));
        }
        if function.name().starts_with("input_file_") {
            self.analyzer.reads_file_at.get_or_insert(span);
        }
        let (args, data_type) = apply(&function, args, span)?;
        if function.is_modelled() && function.is_deterministic() {
            return Ok(modelled_call(function, args, data_type));
        }
        Ok(self.call_of(function, args, data_type))
    }

    pub(super) fn call_of(&mut self, function: Function, args: Vec<Expr>, data_type: DataType) -> Expr {
        if function.is_deterministic() {
            return Expr::Call(function, args, data_type);
        }
        Expr::Volatile(function, args, data_type, self.analyzer.occurrence())
    }

    /// The arguments, each held to the name that it has as written.
    fn with_names(&self, args: Vec<Expr>, written: &[ast::Expr], span: Span) -> Fallible<Vec<Expr>> {
        if written.iter().any(|syntax| matches!(syntax.kind(), Syntax::Star { .. })) {
            return Err(span.unsupported("`*` among arguments whose names matter"));
        }
        let held = args.into_iter().zip(written).map(|(arg, syntax)| match arg.kind() {
            ExprKind::Literal { .. } => arg,
            _ => named(field_name(syntax).unwrap_or_default(), arg),
        });
        Ok(held.collect())
    }

    pub(super) fn arguments(&mut self, written: &[ast::Expr]) -> Fallible<Vec<Expr>> {
        let mut args = Vec::with_capacity(written.len());
        for syntax in written {
            match syntax.kind() {
                Syntax::Star { qualifier, except } => {
                    args.extend(
                        self.whole_star(qualifier, except, syntax.span)?.into_iter().map(|(expr, _)| expr),
                    );
                }
                _ => args.push(self.expr(syntax)?),
            }
        }
        Ok(args)
    }

    /// The arguments of an aggregate function, whether or not it has a window.
    pub(super) fn aggregate_arguments(
        &mut self,
        function: &Function,
        call: &Call,
        span: Span,
    ) -> Fallible<Vec<Expr>> {
        if function.name() == "count" && !call.distinct {
            match call.args.iter().map(ast::Expr::kind).collect::<Vec<_>>().as_slice() {
                [] => return Err(span.fault("`count` needs an argument").help("write count(*)")),
                [Syntax::Star { qualifier, except }] if qualifier.is_empty() && except.is_empty() => {
                    return Ok(Vec::new());
                }
                [Syntax::Star { .. }] => {
                    return Err(span.fault("`count` cannot take `table.*`").help("write count(*)"));
                }
                _ => {}
            }
        }
        let mut args = self.arguments(&call.args)?;
        if (call.ignore_nulls || call.respect_nulls) && picks_a_row(function) {
            args.truncate(1);
            args.extend(call.ignore_nulls.then(|| Expr::Literal(true.into())));
        }
        Ok(args)
    }

    /// The function, the arguments and the type of a call of an aggregate function. With a clause that no node
    /// has a field for, the function is a written form, which holds any `DISTINCT` too.
    pub(super) fn with_clauses(
        &mut self,
        function: Function,
        args: Vec<Expr>,
        call: &Call,
        span: Span,
    ) -> Fallible<(Function, Vec<Expr>, DataType)> {
        let treats_nulls = (call.ignore_nulls || call.respect_nulls)
            && function.kind() != FunctionKind::Window
            && !picks_a_row(&function);
        if call.within_group.is_empty() && !treats_nulls {
            let (args, data_type) = apply(&function, args, span)?;
            return Ok((function, args, data_type));
        }
        self.unaliased.guess();
        let data_type = written_aggregate_type(&function, &args, call, span)?;
        let mut template = Template::call(&function, if call.distinct { "DISTINCT " } else { "" }, args);
        for (position, key) in call.within_group.iter().enumerate() {
            let key = sort_key(self.expr(&key.expr)?, key)?;
            template = template.text(if position == 0 { " WITHIN GROUP (ORDER BY " } else { ", " });
            template = template.operand(key.expr).text(direction(key.descending, key.nulls_first));
        }
        template = template.text(if call.within_group.is_empty() { "" } else { ")" });
        if treats_nulls {
            if call.filter.is_some() {
                return Err(span.unsupported("FILTER together with IGNORE NULLS or RESPECT NULLS"));
            }
            template = template.text(if call.ignore_nulls { " IGNORE NULLS" } else { " RESPECT NULLS" });
        }
        let (function, args) = template.build(Form::Enclosed, FunctionKind::Aggregate);
        Ok((function, args, data_type))
    }

    pub(super) fn check_may_aggregate(&self, what: &str, span: Span) -> Fallible<()> {
        match self.clause {
            _ if self.in_aggregate => {
                Err(span.fault(format!("{what} cannot be used inside an aggregate function")))
            }
            Clause::Plain(_) | Clause::GroupBy => {
                Err(span.fault(format!("{what} cannot be used in {}", self.clause.name())))
            }
            _ => Ok(()),
        }
    }

    fn aggregate_call(&mut self, function: Function, call: &Call, span: Span) -> Fallible<Expr> {
        let around = mem::replace(&mut self.in_aggregate, true);
        let references_before = self.analyzer.outer_references.len();
        let args = self.aggregate_arguments(&function, call, span)?;
        let (function, args, data_type) = self.with_clauses(function, args, call, span)?;
        let distinct = call.distinct && function.pieces().is_none();
        let filter = call.filter.as_ref().map(|cond| self.condition(cond, "FILTER")).transpose()?;
        self.in_aggregate = around;
        let expr = Expr::AggregateCall(function, args, data_type.clone(), distinct, filter);
        self.analyzer.place_expr(&expr, span);
        let outer: IdSet<Col> =
            self.analyzer.outer_references.drain(references_before..).map(|(col, _)| col).collect();
        if outer.is_empty() || around {
            self.check_may_aggregate("an aggregate function", span)?;
            return self.own_aggregate(expr, span);
        }
        if !rules::columns(&expr).is_subset(&outer) {
            return Err(span.fault(
                "an aggregate function cannot mix the columns of a subquery and of the query around it",
            ));
        }
        let col = self.analyzer.fresh();
        self.analyzer.outer_aggregates.push((col, expr, span));
        Ok(Expr::Column(col, data_type))
    }

    pub(super) fn own_aggregate(&mut self, call: Expr, span: Span) -> Fallible<Expr> {
        if !self.is_scalar(&call) {
            return Err(span.fault("an aggregate function cannot use an alias of the select list"));
        }
        Ok(self.aggregate_column(call))
    }

    /// Equal calls share a column.
    pub(super) fn aggregate_column(&mut self, call: Expr) -> Expr {
        let data_type = type_of(&call).clone();
        let col = self.aggregates.get(&call).copied().unwrap_or_else(|| self.make_column());
        self.aggregates.insert(call, col);
        Expr::Column(col, data_type)
    }
}
