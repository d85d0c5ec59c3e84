//! How each column is spelled at the point that the writer has reached, and expressions over them.

use super::text::{SourceId, Text, TextId};
use super::{Writer, cols_of};
use crate::Str;
use crate::sql::print::expr::{self, Gap, Output, Precedence};
use crate::sql::print::identifier::{folded, quoted};
use crate::sql::rules::{can_raise, columns, deterministic, has_subquery};
use crate::sql::written::{self, called};
use crate::sql::{Col, Expr, ExprKind, Field, FunctionKind, Plan};

/// A value of each row. Columns that merely rename each other share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SlotId(usize);

pub(super) struct Slot {
    /// What it would like to be called.
    pub(super) label: Str,
    pub(super) form: Form,
    /// Whether its text, without an alias, gets the name from Spark that the query's own text would.
    pub(super) names_itself: bool,
    /// Whether it may stand for several columns, so that no alias is sure to fit.
    pub(super) may_be_several: bool,
}

#[derive(Clone)]
pub(super) enum Form {
    /// A column of a relation in `FROM`.
    Stored { source: SourceId, name: Str },
    /// An expression that has yet to be put into a `SELECT` list.
    Computed { text: TextId, reuse: Reuse },
}

/// Where else the text of a computed value may stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reuse {
    /// An aggregate call: inside other expressions too.
    Anywhere,
    /// A deterministic function of the row: again in the `SELECT` list, or as a key.
    Whole,
    /// Nowhere. A copy would be evaluated again or, as a key, be taken for a position.
    Never,
}

impl Writer {
    pub(super) fn slot(&self, id: SlotId) -> &Slot {
        &self.slots[id.0]
    }

    pub(super) fn slot_mut(&mut self, id: SlotId) -> &mut Slot {
        &mut self.slots[id.0]
    }

    pub(super) fn add_slot(&mut self, label: Str, form: Form) -> SlotId {
        self.slots.push(Slot { label, form, names_itself: false, may_be_several: false });
        SlotId(self.slots.len() - 1)
    }

    /// Gives a column a new value.
    pub(super) fn define(&mut self, col: Col, form: Form) {
        let slot = self.add_slot(self.labels.base(col), form);
        self.bound.insert(col, slot);
    }

    /// The value of a column. In a plan that is not valid it may have none: it then gets a name that no
    /// reader can resolve.
    pub(super) fn slot_of(&mut self, col: Col) -> SlotId {
        if !self.bound.contains_key(&col) {
            let mut text = Text::default();
            text.push(&format!("`undefined#{}`", col.0));
            let text = self.texts.add(text);
            self.define(col, Form::Computed { text, reuse: Reuse::Never });
        }
        self.bound[&col]
    }

    pub(super) fn reuse(&self, slot: SlotId) -> Reuse {
        match self.slot(slot).form {
            Form::Stored { .. } => Reuse::Anywhere,
            Form::Computed { reuse, .. } => reuse,
        }
    }

    /// Whether the column belongs to a query around the subquery being written.
    pub(super) fn is_outer(&self, col: Col) -> bool {
        self.bound.get(&col).is_some_and(|&slot| match self.slot(slot).form {
            Form::Stored { source, .. } => self.texts[source].level < self.level,
            Form::Computed { .. } => false,
        })
    }

    /// Whether the expression is a deterministic function of this query's own row, with no subquery.
    pub(super) fn is_plain(&self, expr: &Expr) -> bool {
        *deterministic(expr) && !has_subquery(expr) && !columns(expr).iter().any(|col| self.is_outer(col))
    }

    /// Whether the expression can stand as it is among the keys of a `GROUP BY` or `ORDER BY`.
    pub(super) fn is_key(&self, expr: &Expr) -> bool {
        self.is_plain(expr) && !columns(expr).is_empty()
    }

    /// The value that the expression merely names, if any.
    pub(super) fn named_slot(&self, expr: &Expr) -> Option<SlotId> {
        match expr.kind() {
            ExprKind::Column { col, .. } if !self.is_outer(*col) => self.bound.get(col).copied(),
            _ => None,
        }
    }

    /// The value of an expression over the current row.
    pub(super) fn compute(&mut self, expr: &Expr, label: Str) -> SlotId {
        self.named_slot(expr).unwrap_or_else(|| {
            let reuse = match expr.kind() {
                ExprKind::AggregateCall { .. } if self.is_plain(expr) => Reuse::Anywhere,
                _ if self.is_key(expr) => Reuse::Whole,
                _ => Reuse::Never,
            };
            let text = self.compose(|out| expr::write(out, expr));
            let slot = self.add_slot(label, Form::Computed { text, reuse });
            if let Some((_, operands)) = written::Form::Item.parts(expr) {
                let has_its_names = self.misnamed(operands).next().is_none();
                self.slot_mut(slot).names_itself = has_its_names;
                self.slot_mut(slot).may_be_several =
                    called(expr).is_some_and(|(function, _)| function.kind() == FunctionKind::Unknown);
            }
            slot
        })
    }

    /// The relation in which `value` is a column of this name.
    fn source_of(&self, name: &str, value: &Expr) -> Option<SourceId> {
        let slot =
            self.renamed.get(&(name.into(), value.clone())).copied().or_else(|| self.named_slot(value))?;
        match &self.slot(slot).form {
            Form::Stored { source, name: own } if folded(own) == folded(name) => Some(*source),
            _ => None,
        }
    }

    /// Those of these named operands that are no column of their name.
    pub(super) fn misnamed<'e>(&self, operands: &'e [Expr]) -> impl Iterator<Item = (&'e Str, &'e Expr)> {
        let named = operands.iter().filter_map(|operand| written::Form::Named.parts(operand));
        let named = named.filter_map(|(pieces, values)| pieces.first().zip(values.first()));
        named.filter(|(name, value)| self.source_of(name, value).is_none())
    }

    /// A new text with whatever `write` puts into it.
    pub(super) fn compose(&mut self, write: impl FnOnce(&mut Composer)) -> TextId {
        let mut text = Text::default();
        write(&mut self.onto(&mut text));
        self.texts.add(text)
    }

    pub(super) fn onto<'a>(&'a mut self, text: &'a mut Text) -> Composer<'a> {
        Composer { writer: self, text }
    }

    /// Adds conjuncts to a `WHERE`, `HAVING` or `ON` clause.
    pub(super) fn add_conjuncts<'e>(&mut self, clause: &mut Text, conds: impl IntoIterator<Item = &'e Expr>) {
        let mut conds: Vec<&Expr> = conds.into_iter().collect();
        // Spark puts the null tests that it infers first, and infers none that is there. Where it does not compile a
        // filter, `AND` goes on after NULL, so they are what keeps such rows from a conjunct that can raise.
        if conds.iter().any(|cond| *can_raise(cond)) && conds.iter().all(|cond| *deterministic(cond)) {
            let is_plain = |cond: &Expr| !can_raise(cond) && !has_subquery(cond);
            conds.sort_by_key(|cond| !(matches!(cond.kind(), ExprKind::IsNotNull { .. }) && is_plain(cond)));
        }
        for cond in conds {
            if !clause.is_empty() {
                clause.gap().push("AND ");
            }
            expr::write_operand(&mut self.onto(clause), cond, Precedence::Not);
        }
    }
}

/// Writes expressions onto a text.
pub(super) struct Composer<'a> {
    writer: &'a mut Writer,
    text: &'a mut Text,
}

impl Composer<'_> {
    pub(super) fn slot(&mut self, slot: SlotId) {
        match &self.writer.slot(slot).form {
            Form::Stored { source, name } => self.stored(*source, &name.clone()),
            Form::Computed { text, .. } => drop(self.text.part(*text)),
        }
    }

    fn stored(&mut self, source: SourceId, name: &str) {
        let relation = &self.writer.texts[source];
        if relation.level < self.writer.level {
            self.text.push(&relation.alias).push(".");
        } else {
            self.text.qualifier(source);
        }
        self.text.push(&quoted(name));
    }
}

impl Output for Composer<'_> {
    fn text(&mut self, text: &str) {
        self.text.push(text);
    }

    fn gap(&mut self, gap: Gap) {
        self.text.gap_of(gap);
    }

    fn column(&mut self, col: Col) {
        let slot = self.writer.slot_of(col);
        self.slot(slot);
    }

    fn column_called(&mut self, name: &str, value: &Expr) -> bool {
        self.writer.source_of(name, value).inspect(|&source| self.stored(source, name)).is_some()
    }

    fn variable(&mut self, name: &str) {
        self.text.push(&quoted(&self.writer.names.variable(name)));
    }

    fn may_be_padded(&self, col: Col) -> bool {
        self.writer.unpadded.as_ref().is_some_and(|unpadded| !unpadded.contains(col))
    }

    fn subquery(&mut self, plan: &Plan, head: &[Field]) {
        let query = self.writer.subquery(plan, &cols_of(head)).0;
        self.text.nested(query);
    }
}
