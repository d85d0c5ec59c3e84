//! Select items without an alias whose names only Spark knows, such as a call of a function that has no model.
//!
//! Such an item is kept as it was typed, around its columns, so that Spark gives it the same name again. Where
//! that cannot be done its name stays a guess, and a script does not print the query.

use std::mem;

use rustc_hash::FxHashMap;

use super::block::{Block, Definition};
use super::opaque::is_unknown_call;
use super::regroup::{column_of, replace};
use super::seal::named;
use crate::sql::parse::ast::{self, ExprKind as Syntax, Name};
use crate::sql::rules::{self, type_of};
use crate::sql::written::{Form, Meaning};
use crate::sql::{Col, DataType, Expr, ExprKind, FunctionBuilder, FunctionKind, Item};
use crate::{IdSet, Str};

#[derive(Default)]
pub(super) struct Unaliased {
    current: Notes,
    /// Each with its position in the select list.
    typed: Vec<(usize, Typed)>,
    /// The position of the first item that may be a generator of several columns.
    first_of_unknown_width: Option<usize>,
}

/// What the item under analysis has shown.
#[derive(Default)]
struct Notes {
    is_guessed: bool,
    has_star: bool,
    compares_text: bool,
    columns: Vec<(Name, Expr)>,
}

/// An item's text, cut at its columns.
#[derive(Clone)]
struct Typed {
    pieces: Vec<Str>,
    operands: Vec<Expr>,
}

impl Unaliased {
    pub(super) fn start_item(&mut self) {
        self.current = Notes::default();
    }

    pub(super) fn guess(&mut self) {
        self.current.is_guessed = true;
    }

    pub(super) fn note_column(&mut self, name: &Name, column: &Expr) {
        self.current.columns.push((name.clone(), column.clone()));
    }

    pub(super) fn note_star(&mut self) {
        self.current.has_star = true;
    }

    pub(super) fn note_comparison<'a>(&mut self, operands: impl IntoIterator<Item = &'a Expr>) {
        let is_text = |operand: &Expr| type_of(operand).contains(|part| *part == DataType::String);
        self.current.compares_text |=
            operands.into_iter().any(|operand| column_of(operand).is_some() && is_text(operand));
    }

    /// Whether it is unknown which item this position, counted from 1, falls on.
    pub(super) fn may_be_several_before(&self, position: i64) -> bool {
        self.first_of_unknown_width.is_some_and(|first| position > first as i64 + 1)
    }
}

impl Typed {
    fn reads_only(&self, available: impl Fn(Col) -> bool) -> bool {
        self.operands.iter().all(|operand| rules::columns(operand).iter().all(&available))
    }

    /// The function that stands for `expr`, with its arguments.
    fn function(self, expr: &Expr, kind: FunctionKind) -> (FunctionBuilder, Vec<Expr>) {
        let column = |operand: &Expr| column_of(Form::Named.parts(operand)?.1.first()?);
        let operands: Option<Vec<Col>> = self.operands.iter().map(column).collect();
        let meaning = operands
            .filter(|operands| rules::columns(expr).is_subset(&operands.iter().copied().collect()))
            .filter(|_| !rules::has_subquery(expr))
            .map(|operands| Meaning { operands, expr: expr.clone() });
        (Form::Item.function(self.pieces, kind).meaning(meaning), self.operands)
    }
}

impl Block<'_, '_> {
    /// Whether the name of the item that was just resolved is a guess.
    pub(super) fn end_unaliased_item(&mut self, syntax: &ast::Expr, text: Option<&ast::Excerpt>) -> bool {
        let Notes { is_guessed, has_star, compares_text, mut columns } =
            mem::take(&mut self.unaliased.current);
        if matches!(syntax.kind(), Syntax::Name(_)) && !columns.is_empty() {
            return false;
        }
        // An operator is named after the types of its operands.
        let is_guessed =
            is_guessed || columns.iter().any(|(_, column)| *type_of(column) == DataType::Unknown);
        // Whether Spark pads a column depends on where it comes from, which the rules may change.
        let may_pad = compares_text && !self.analyzer.char_lengths.is_empty();
        let may_stay = !has_star && !may_pad && self.outer.is_none() && !self.analyzer.opens_items;
        let Some(text) = text.filter(|_| is_guessed && may_stay) else {
            return is_guessed;
        };
        let position = self.outputs.bindings().len();
        if matches!(self.definitions.last(), Some(Definition::Item(_, expr)) if is_unknown_call(expr)) {
            self.unaliased.first_of_unknown_width.get_or_insert(position);
        }
        columns.sort_by_key(|(name, _)| name.span.start);
        columns.dedup_by_key(|(name, _)| name.span.start);
        let (mut typed, mut at) = (Typed { pieces: Vec::new(), operands: Vec::new() }, 0);
        for (name, column) in columns {
            let place = name.span.range();
            let Some(piece) = text.text.get(at..place.start - text.start) else { return true };
            typed.pieces.push(piece.into());
            typed.operands.push(named(&name.text, column));
            at = place.end - text.start;
        }
        typed.pieces.push(text.text[at..].into());
        self.unaliased.typed.push((position, typed));
        self.analyzer.typed_item.get_or_insert(syntax.span);
        true
    }

    /// The typed items, by their columns.
    fn typed_items(&self) -> FxHashMap<Col, Typed> {
        let outputs = self.outputs.bindings();
        self.unaliased.typed.iter().map(|(position, typed)| (outputs[*position].col, typed.clone())).collect()
    }

    /// What `expr` was typed as.
    fn as_typed(&mut self, typed: Typed, expr: &Expr, kind: FunctionKind) -> Expr {
        let (function, operands) = typed.function(expr, kind);
        let function = if *rules::deterministic(expr) { function } else { function.volatile() };
        self.call_of(function.build(), operands, type_of(expr).clone())
    }

    /// Replaces the items that are computed from one row of `input` alone.
    pub(super) fn leave_scalar_names_to_spark(&mut self, input: &IdSet<Col>) {
        let mut typed = self.typed_items();
        let mut definitions = mem::take(&mut self.definitions);
        for definition in &mut definitions {
            if let Definition::Item(col, expr) = definition
                && self.is_scalar(expr)
                && let Some(typed) = typed.remove(col)
                && typed.reads_only(|col| input.contains(col) && !self.made.contains(&col))
            {
                let kind = if is_unknown_call(expr) { FunctionKind::Unknown } else { FunctionKind::Scalar };
                *expr = self.as_typed(typed, expr, kind);
            }
        }
        self.definitions = definitions;
    }

    /// Replaces the items that are grouping keys, or that are computed from aggregate functions alone.
    pub(super) fn leave_grouped_names_to_spark(&mut self, keys: &mut [Item]) {
        let mut typed = self.typed_items();
        typed.retain(|_, typed| typed.reads_only(|col| !self.made.contains(&col)));
        if typed.is_empty() {
            return;
        }
        for key in keys.iter_mut().filter(|key| !matches!(key.expr.kind(), ExprKind::Column { .. })) {
            if let Some(typed) = typed.remove(&key.col) {
                key.expr = self.as_typed(typed, &key.expr, FunctionKind::Scalar);
            }
        }
        let calls: FxHashMap<Expr, Expr> = self
            .aggregates
            .iter()
            .map(|(call, col)| (Expr::Column(*col, type_of(call).clone()), call.clone()))
            .collect();
        let mut call_for = |col: Col, expr: &Expr| {
            let (function, operands) =
                typed.remove(&col)?.function(&replace(expr, &calls), FunctionKind::Aggregate);
            Some(Expr::AggregateCall(function.build(), operands, type_of(expr).clone(), false, None))
        };
        let aggregated: IdSet<Col> = self.aggregates.values().copied().collect();
        for (call, col) in mem::take(&mut self.aggregates) {
            self.aggregates.insert(call_for(col, &call).unwrap_or(call), col);
        }
        self.definitions.retain(|definition| {
            let Definition::Item(col, expr) = definition else { return true };
            let read = rules::columns(expr);
            let is_aggregate = !read.is_empty() && read.is_subset(&aggregated) && !is_unknown_call(expr);
            match is_aggregate.then(|| call_for(*col, expr)).flatten() {
                Some(call) if !self.aggregates.contains_key(&call) => {
                    self.aggregates.insert(call, *col);
                    false
                }
                _ => true,
            }
        });
    }
}
