//! The operators that make up a `FROM` clause: leaves, set operations, joins and lateral views.

use super::block::{Block, Clause, FILLER};
use super::text::{SourceId, Text};
use super::values::{Form, Reuse};
use super::{Role, SetOperation, Writer, cols_of};
use crate::grow;
use crate::sql::print::expr::{self, Gap, Output};
use crate::sql::print::identifier::quoted;
use crate::sql::print::{column_name, generator_name, table_name};
use crate::sql::rules::{can_raise, columns, deterministic, has_subquery, output};
use crate::sql::{Col, CteId, Expr, ExprKind, Field, Generator, JoinKind, Plan, Table, TableColumn, Value};
use crate::{List, Str, Tree};

impl Writer {
    pub(super) fn scan(&mut self, table: &Table, columns: &[TableColumn], conds: &[Expr]) -> Block {
        let alias = table.mention().and_then(|mention| mention.alias.as_deref()).unwrap_or(table.name());
        let (mut block, source) = self.named_relation(&table_name(table), alias);
        self.marks = self.marks.wrapping_add(table.mention().map_or(0, |mention| mention.mark));
        for column in columns {
            self.define(column.col, Form::Stored { source, name: column_name(table, column) });
        }
        self.add_where(&mut block, conds);
        block
    }

    pub(super) fn cte_ref(&mut self, id: CteId, columns: &[Field]) -> Block {
        let undefined = || ("undefined#cte".into(), vec![], 0);
        let (name, names, signature) = self.ctes.get(&id).cloned().unwrap_or_else(undefined);
        self.marks = self.marks.wrapping_add(signature);
        let alias = self.wording.reader(signature, columns.iter().map(|field| field.col));
        let (block, source) = self.named_relation(&quoted(&name), alias.as_ref().unwrap_or(&name));
        self.define_stored(columns, source, names);
        block
    }

    pub(super) fn named_relation(&mut self, name: &str, alias: &str) -> (Block, SourceId) {
        let (mut block, alias) = (Block::default(), self.new_alias(alias));
        block.from.push(name);
        if alias != name {
            block.from.push(" AS ").push(&alias);
        }
        let source = self.source(alias);
        block.only_source = Some(source);
        (block, source)
    }

    fn define_stored(&mut self, columns: &[Field], source: SourceId, names: Vec<Str>) {
        for (field, name) in columns.iter().zip(names) {
            self.define(field.col, Form::Stored { source, name });
        }
    }

    pub(super) fn set_operation_table(&mut self, operation: &SetOperation) -> Block {
        let names = self.names_for(&cols_of(operation.columns));
        let before = self.marks;
        let query = self.set_operation(operation, &names, Role::Relation);
        let cols = operation.columns.iter().map(|field| field.col).collect();
        let (block, source) = self.derived_table(query, None, self.marks.wrapping_sub(before), &cols);
        self.define_stored(operation.columns, source, names);
        block
    }

    pub(super) fn empty(&mut self, columns: &[Field]) -> Block {
        let mut block = Block { last: Clause::Select, ..Block::default() };
        block.filter.push("false");
        self.define_nulls(columns);
        block
    }

    fn define_nulls(&mut self, columns: &[Field]) {
        for field in columns {
            let text = self.compose(|out| out.literal(&Value::null(field.data_type.clone())));
            self.define(field.col, Form::Computed { text, reuse: Reuse::Never });
        }
    }

    pub(super) fn values(&mut self, columns: &[Field], rows: &[List<Expr>]) -> Block {
        match rows {
            [] => self.empty(columns),
            [_] if columns.is_empty() => Block::default(),
            // `VALUES` would take a lone struct for a row of its fields.
            _ if matches!(columns, [only] if only.data_type.fields().is_some()) => {
                self.expand(Block::default(), columns, rows)
            }
            _ if rows.iter().flatten().all(|value| self.is_plain(value)) => self.inline_table(columns, rows),
            // Spark evaluates `VALUES` before the query starts, so it takes nothing else.
            _ => self.expand(Block::default(), columns, rows),
        }
    }

    fn inline_table(&mut self, columns: &[Field], rows: &[List<Expr>]) -> Block {
        let names =
            if columns.is_empty() { self.names.columns([FILLER]) } else { self.names_for(&cols_of(columns)) };
        let (mut block, alias) = (Block::default(), self.new_alias("v"));
        let out = &mut self.onto(block.from.push("(VALUES "));
        for (i, row) in rows.iter().enumerate() {
            if i > 0 {
                out.text(",");
                out.gap(Gap::Branch);
            }
            out.text(if row.is_empty() { "(1" } else { "(" });
            expr::write_list(out, row);
            out.text(")");
        }
        block.from.push(") AS ").push(&alias).push("(").push(&name_list(&names)).push(")");
        let source = self.source(alias);
        block.only_source = Some(source);
        self.define_stored(columns, source, names);
        block
    }

    pub(super) fn lateral_join(
        &mut self,
        kind: JoinKind,
        mut left: Block,
        right: &Plan,
        conds: &[Expr],
    ) -> Block {
        self.reopen_from(&mut left, Clause::From);
        let cols: Vec<Col> = output(right).iter().collect();
        let (query, names) = self.subquery(right, &cols);
        let (mut block, alias) = (Block::default(), self.new_alias("q"));
        block.from.push("LATERAL ").nested(query).push(" AS ").push(&alias);
        let source = self.source(alias);
        block.only_source = Some(source);
        for (col, name) in cols.into_iter().zip(names) {
            self.define(col, Form::Stored { source, name });
        }
        self.join(kind, left, block, conds)
    }

    pub(super) fn join(
        &mut self,
        kind: JoinKind,
        mut left: Block,
        mut right: Block,
        conds: &[Expr],
    ) -> Block {
        self.reopen_from(&mut left, Clause::From);
        if right.only_source.is_none() {
            self.wrap(&mut right, &[]);
        }
        self.reopen_from(&mut right, Clause::From);

        let (on, after) = split_condition(kind, conds);
        let mut condition = Text::default();
        self.add_conjuncts(&mut condition, on);
        let keyword = match kind {
            JoinKind::Inner if condition.is_empty() => "CROSS JOIN ",
            JoinKind::Inner => "JOIN ",
            JoinKind::LeftOuter => "LEFT JOIN ",
            JoinKind::RightOuter => "RIGHT JOIN ",
            JoinKind::FullOuter => "FULL JOIN ",
            JoinKind::LeftSemi => "LEFT SEMI JOIN ",
            JoinKind::LeftAnti => "LEFT ANTI JOIN ",
        };
        left.from.line().push(keyword).part(self.texts.add(right.from));
        if !condition.is_empty() {
            left.from.gap().push("ON ").part(self.texts.add(condition));
        } else if !matches!(kind, JoinKind::Inner | JoinKind::LeftSemi | JoinKind::LeftAnti) {
            // Given any condition, Spark reads all of the right side of a semi or anti join, where one row would do.
            left.from.push(" ON true");
        }
        left.only_source = None;
        left.hints.append(&mut right.hints);
        left.nesting = left.nesting.max(right.nesting);
        self.add_where(&mut left, &after);
        left
    }

    pub(super) fn generate(
        &mut self,
        mut block: Block,
        (generator, outer): (Generator, bool),
        argument: &Expr,
        columns: &[Field],
    ) -> Block {
        self.reopen_from(&mut block, Clause::LateralView);
        let is_whole_call = generator == Generator::Function;
        let fits = |_: &Self, expr: &Expr| is_whole_call || !has_subquery(expr);
        let early = self.precompute(&mut block, [(argument, "items".into())], fits);
        let mut call = Text::default();
        let out =
            &mut self.onto(call.push(if outer { "OUTER " } else { "" }).push(generator_name(generator)));
        out.text(if is_whole_call { "" } else { "(" });
        match early[0] {
            Some(slot) => out.slot(slot),
            None => expr::write(out, argument),
        }
        out.text(if is_whole_call { "" } else { ")" });
        let names = self.names_for(&cols_of(columns));
        let source = self.lateral_view(&mut block, call, &names);
        self.define_stored(columns, source, names);
        block
    }

    /// Numbers the copies of each row with a generator, which reads the input once and joins nothing, and
    /// chooses each column's value by that number.
    pub(super) fn expand(&mut self, mut block: Block, columns: &[Field], rows: &[List<Expr>]) -> Block {
        self.reopen_from(&mut block, Clause::LateralView);
        let Some((last, others)) = rows.split_last() else {
            block.filter.push("false");
            block.reach(Clause::Select);
            self.define_nulls(columns);
            return block;
        };
        let numbers: Vec<String> = (0..rows.len()).map(|number| number.to_string()).collect();
        let mut call = Text::default();
        call.push("explode(array(").push(&numbers.join(", ")).push("))");
        let name = self.names.columns(["copy_number"]).remove(0);
        let source = self.lateral_view(&mut block, call, std::slice::from_ref(&name));
        let number = self.add_slot(name.clone(), Form::Stored { source, name });

        for (i, (field, otherwise)) in columns.iter().zip(last).enumerate() {
            let values = others.iter().zip(&numbers).filter_map(|(row, n)| Some((row.get(i)?, n)));
            let mut values = values.filter(|(value, _)| *value != otherwise).peekable();
            if values.peek().is_none() {
                let slot = self.compute(otherwise, self.labels.base(field.col));
                self.bound.insert(field.col, slot);
                continue;
            }
            let text = self.compose(|out| {
                out.text("CASE ");
                out.slot(number);
                for (value, n) in values {
                    expr::write_after(out, Gap::Branch, &format!("WHEN {n} THEN "));
                    expr::write(out, value);
                }
                expr::write_after(out, Gap::Branch, "ELSE ");
                expr::write(out, otherwise);
                out.text(" END");
            });
            self.define(field.col, Form::Computed { text, reuse: Reuse::Never });
        }
        block.reach(Clause::Select);
        block
    }

    fn lateral_view(&mut self, block: &mut Block, call: Text, names: &[Str]) -> SourceId {
        self.qualify(block);
        let alias = self.new_alias("g");
        block.from.line().push("LATERAL VIEW ").part(self.texts.add(call));
        block.from.push(" ").push(&alias).push(" AS ").push(&name_list(names));
        block.only_source = None;
        block.reach(Clause::LateralView);
        let source = self.source(alias);
        self.texts[source].qualified = true;
        source
    }
}

/// The conjuncts for `ON`, and those for a `WHERE` after it.
///
/// Spark refuses nondeterministic calls and correlated scalar subqueries in `ON`. An inner join can test
/// them afterwards, with the later conjuncts that they might be guarding.
fn split_condition(kind: JoinKind, conds: &[Expr]) -> (Vec<&Expr>, Vec<Expr>) {
    let refused = |cond: &Expr| !deterministic(cond) || has_correlated_scalar(cond);
    let first = conds.iter().position(refused).filter(|_| kind == JoinKind::Inner).unwrap_or(conds.len());
    let (safe, after): (Vec<&Expr>, _) =
        conds[first..].iter().partition(|c| *deterministic(c) && !can_raise(c));
    (conds[..first].iter().chain(safe).collect(), after.into_iter().cloned().collect())
}

fn has_correlated_scalar(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::ScalarSubquery { .. } => !columns(expr).is_empty(),
        _ => *has_subquery(expr) && grow(|| expr.children().into_iter().any(has_correlated_scalar)),
    }
}

fn name_list(names: &[Str]) -> String {
    names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}
