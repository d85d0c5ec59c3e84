//! Each operator as a clause of the open block.

use super::block::{Block, Clause, OrderKey};
use super::values::{Form, Reuse, SlotId};
use super::{GROUPING_MARK, SetOperation, Writer};
use crate::grow;
use crate::sql::print::expr::{self, Gap, Output, direction};
use crate::sql::rules::{columns, output};
use crate::sql::written;
use crate::sql::{Col, Expr, Item, JoinKind, Plan, PlanKind, SortKey};
use crate::{IdSet, Str};

impl Writer {
    /// The block that returns the rows of `plan`, with all its columns bound.
    pub(super) fn block(&mut self, plan: &Plan) -> Block {
        let before = self.marks;
        let block = grow(|| match SetOperation::of(plan) {
            Some(operation) => self.set_operation_table(&operation),
            None => self.operator(plan),
        });
        if let PlanKind::Aggregate { .. } | PlanKind::Distinct { .. } = plan.kind() {
            self.marks = self.marks.wrapping_add(u64::from(SetOperation::of(plan).is_none()) * GROUPING_MARK);
        }
        Block { columns: output(plan).clone(), signature: self.marks.wrapping_sub(before), ..block }
    }

    fn operator(&mut self, plan: &Plan) -> Block {
        match plan.kind() {
            PlanKind::Query { input, .. } | PlanKind::SubqueryAlias { input, .. } => self.block(input),
            PlanKind::Hint { name, args, input } => self.over(input, |w, block| w.hint(block, name, args)),
            PlanKind::Arrange { partition, order, input } => {
                self.over(input, |w, block| w.arrange(block, partition, order))
            }
            PlanKind::LateralJoin { outer, left, right, conds } => {
                let left = self.block(left);
                self.lateral_join(
                    if *outer { JoinKind::LeftOuter } else { JoinKind::Inner },
                    left,
                    right,
                    conds,
                )
            }
            PlanKind::With { ctes, input } => {
                self.define_ctes(ctes);
                self.block(input)
            }
            PlanKind::Scan { table, columns, conds, .. } => self.scan(table, columns, conds),
            PlanKind::CteRef { id, columns } => self.cte_ref(*id, columns),
            PlanKind::Values { columns, rows } => self.values(columns, rows),
            // A set operation gets here only if it has no branches.
            PlanKind::Empty { columns }
            | PlanKind::Union { columns, .. }
            | PlanKind::Intersect { columns, .. }
            | PlanKind::Except { columns, .. } => self.empty(columns),
            PlanKind::Join { kind, left, right, conds } => {
                let (left, right) = (self.block(left), self.block(right));
                self.join(*kind, left, right, conds)
            }
            PlanKind::Generate { generator, argument, outer, columns, input } => {
                let block = self.block(input);
                self.generate(block, (*generator, *outer), argument, columns)
            }
            PlanKind::Expand { columns, rows, input, .. } => {
                let block = self.block(input);
                self.expand(block, columns, rows)
            }
            PlanKind::Filter { conds, input } => self.over(input, |w, block| w.filter(block, conds)),
            PlanKind::Project { keep, items, input } => self.over(input, |w, b| w.project(b, keep, items)),
            PlanKind::OpaqueSelect { keep, items, input } => self.over(input, |w, block| {
                // It may aggregate, or change the rows that an earlier item of the list would see.
                w.reopen(block, Clause::Where);
                w.project(block, keep, items);
                block.order.clear();
                block.required = items.iter().map(|item| w.slot_of(item.col)).collect();
            }),
            PlanKind::Aggregate { keys, aggregates, input } => {
                self.over(input, |w, block| w.aggregate(block, keys, aggregates))
            }
            PlanKind::Window { items, partition, order, input } => {
                self.over(input, |w, block| w.window(block, items, partition, order))
            }
            PlanKind::Sort { keys, input } => self.over(input, |w, block| w.sort(block, keys)),
            PlanKind::Distinct { columns, input } => self.over(input, |w, block| {
                w.reopen(block, Clause::Select);
                block.order.clear();
                block.distinct = Some(columns.iter().map(|field| w.slot_of(field.col)).collect());
                block.reach(Clause::Distinct);
            }),
            PlanKind::Offset { count, input } => self.over(input, |w, block| {
                w.reopen(block, Clause::OrderBy);
                block.offset = Some(*count);
                block.reach(Clause::Offset);
            }),
            PlanKind::Limit { count, input } => self.over(input, |w, block| {
                w.reopen(block, Clause::Offset);
                block.limit = Some(*count);
                block.reach(Clause::Limit);
            }),
        }
    }

    fn over(&mut self, input: &Plan, add: impl FnOnce(&mut Self, &mut Block)) -> Block {
        let mut block = self.block(input);
        add(self, &mut block);
        block
    }

    fn filter(&mut self, block: &mut Block, conds: &[Expr]) {
        let clause = if block.group.is_some() { Clause::Having } else { Clause::Where };
        self.reopen_for(block, clause, conds);
        if block.group.is_none() {
            return self.add_where(block, conds);
        }
        // In HAVING, a bare name could mean an entry of the SELECT list.
        self.qualify(block);
        self.add_conjuncts(&mut block.having, conds);
        block.reach(Clause::Having);
    }

    fn project(&mut self, block: &mut Block, keep: &IdSet<Col>, items: &[Item]) {
        self.reopen_to_compute(block, items.iter().map(|item| &item.expr));
        if self.name_operands(block, items.iter(), &[]) {
            block.reach(Clause::Select);
        }
        for item in items {
            let label = self.labels.base(item.col);
            let slot = self.compute(&item.expr, label.clone());
            if !item.name.is_empty() && !columns(&item.expr).is_subset(keep) {
                self.slot_mut(slot).label = label;
            }
            self.bound.insert(item.col, slot);
        }
        self.renamed.clear();
    }

    /// Gives the operands of items that name themselves the names that they had, in a derived table which also
    /// keeps `others`. Says whether there was any need.
    fn name_operands<'e>(
        &mut self,
        block: &mut Block,
        items: impl Iterator<Item = &'e Item>,
        others: &[SlotId],
    ) -> bool {
        let operands =
            items.filter_map(|item| written::Form::Item.parts(&item.expr)).map(|(_, operands)| operands);
        let misnamed: Vec<(&Str, &Expr)> = operands.flat_map(|operands| self.misnamed(operands)).collect();
        if misnamed.is_empty() {
            return false;
        }
        let mut slots = others.to_vec();
        for (name, value) in misnamed {
            if !self.renamed.contains_key(&(name.clone(), value.clone())) {
                let text = self.compose(|out| expr::write(out, value));
                let slot = self.add_slot(name.clone(), Form::Computed { text, reuse: Reuse::Never });
                self.renamed.insert((name.clone(), value.clone()), slot);
                slots.push(slot);
            }
        }
        self.wrap(block, &slots);
        true
    }

    /// Makes room in the `SELECT` list. Expressions that only name a value need none.
    pub(super) fn reopen_to_compute<'e>(&mut self, block: &mut Block, exprs: impl Iterator<Item = &'e Expr>) {
        let computed: Vec<&Expr> = exprs.filter(|expr| self.named_slot(expr).is_none()).collect();
        if !computed.is_empty() {
            self.reopen_for(block, Clause::Select, computed);
            block.reach(Clause::Select);
        }
    }

    fn sort(&mut self, block: &mut Block, keys: &[SortKey]) {
        if !keys.is_empty() {
            self.order(block, &[], keys);
        }
    }

    fn arrange(&mut self, block: &mut Block, partition: &[Expr], keys: &[SortKey]) {
        self.order(block, partition, keys);
        block.partition =
            Some(partition.iter().map(|key| self.compute(key, "partition_key".into())).collect());
    }

    /// Orders the block by `keys`, and makes room to compute `others`.
    fn order(&mut self, block: &mut Block, others: &[Expr], keys: &[SortKey]) {
        self.reopen(block, Clause::Hint);
        block.order.clear();
        self.reopen_to_compute(block, keys.iter().map(|key| &key.expr).chain(others));
        for &SortKey { ref expr, descending, nulls_first } in keys {
            block.order.push(OrderKey {
                slot: self.compute(expr, "sort_key".into()),
                descending,
                nulls_first,
            });
        }
        block.reach(Clause::OrderBy);
    }

    fn aggregate(&mut self, block: &mut Block, keys: &[Item], aggregates: &[Item]) {
        self.reopen(block, Clause::Where);
        block.order.clear();
        let labelled: Vec<_> = keys.iter().map(|key| (&key.expr, self.labels.base(key.col))).collect();
        let early = self.precompute(block, labelled.iter().cloned(), Self::is_key);
        let early_keys: Vec<SlotId> = early.iter().flatten().copied().collect();
        self.name_operands(block, keys.iter().chain(aggregates), &early_keys);
        let outer = self.copy_outer_columns(block, aggregates, &early);

        let mut group = Vec::new();
        for ((key, (expr, label)), early) in keys.iter().zip(labelled).zip(early) {
            let slot = early.unwrap_or_else(|| self.compute(expr, label));
            self.bound.insert(key.col, slot);
            group.push(slot);
        }
        for item in aggregates {
            let slot = self.compute(&item.expr, self.labels.base(item.col));
            self.bound.insert(item.col, slot);
        }
        self.bound.extend(outer);
        self.renamed.clear();
        block.group = Some(group);
        block.reach(Clause::GroupBy);
    }

    /// SQL gives an aggregate of an outer column to the outer query. So such columns are copied into the
    /// input and stand for the copies until the returned bindings are restored.
    fn copy_outer_columns(
        &mut self,
        block: &mut Block,
        aggregates: &[Item],
        early_keys: &[Option<SlotId>],
    ) -> Vec<(Col, SlotId)> {
        let used = aggregates.iter().flat_map(|item| columns(&item.expr).iter());
        let outer: IdSet<Col> = used.filter(|&col| self.is_outer(col)).collect();
        let originals: Vec<_> = outer.iter().map(|col| (col, self.slot_of(col))).collect();
        if !originals.is_empty() {
            let mut exported: Vec<SlotId> = early_keys.iter().flatten().copied().collect();
            for &(col, slot) in &originals {
                let text = self.compose(|out| out.slot(slot));
                self.define(col, Form::Computed { text, reuse: Reuse::Never });
                exported.push(self.slot_of(col));
            }
            self.wrap(block, &exported);
        }
        originals
    }

    fn window(&mut self, block: &mut Block, items: &[Item], partition: &[Expr], order: &[SortKey]) {
        let keys = || partition.iter().chain(order.iter().map(|key| &key.expr));
        let clause = if block.group.is_some() { Clause::Where } else { Clause::Select };
        self.reopen_for(block, clause, items.iter().map(|item| &item.expr).chain(keys()));
        block.order.clear();
        // Every item repeats the keys.
        let early = self.precompute(block, keys().map(|key| (key, Str::from("window_key"))), Self::is_plain);

        for item in items {
            let text = self.compose(|out| {
                expr::write_window_call(out, &item.expr, !order.is_empty(), |out| {
                    for (i, (key, early)) in keys().zip(&early).enumerate() {
                        let position = i.checked_sub(partition.len());
                        match position {
                            None if i == 0 => out.text("PARTITION BY "),
                            Some(0) if i == 0 => out.text("ORDER BY "),
                            Some(0) => expr::write_after(out, Gap::Branch, "ORDER BY "),
                            _ => {
                                out.text(",");
                                out.gap(Gap::Operand);
                            }
                        }
                        match early {
                            Some(slot) => out.slot(*slot),
                            None => expr::write(out, key),
                        }
                        if let Some(key) = position.map(|position| &order[position]) {
                            out.text(direction(key.descending, key.nulls_first));
                        }
                    }
                    !early.is_empty()
                });
            });
            self.define(item.col, Form::Computed { text, reuse: Reuse::Never });
        }
        block.reach(Clause::Select);
    }
}
