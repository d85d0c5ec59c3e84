//! One `SELECT` with its clauses, and the two ways to end it: as a query, or as the `FROM` of the next.

use std::mem;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hints::Hint;
use super::text::{Source, SourceId, Text, TextId};
use super::values::{Form, Reuse, SlotId};
use super::{RelationName, Role, Writer};
use crate::sql::print::expr::direction;
use crate::sql::print::identifier::{folded, quoted};
use crate::sql::rules::{columns, deterministic, has_subquery};
use crate::sql::{Col, Expr};
use crate::{IdSet, Str};

/// A derived table with this many more inside it becomes a common table expression, because parsers limit
/// nesting.
const MAX_NESTING: usize = 24;

/// The name of a column that is selected only because SQL needs one.
pub(super) const FILLER: &str = "unused";

/// The clauses of a `SELECT`, in the order in which they take effect.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Clause {
    #[default]
    From,
    LateralView,
    Where,
    GroupBy,
    Having,
    Select,
    Distinct,
    /// A hint on the partitioning of all that comes before.
    Hint,
    OrderBy,
    Offset,
    Limit,
}

#[derive(Clone, Copy)]
pub(super) struct OrderKey {
    pub(super) slot: SlotId,
    pub(super) descending: bool,
    pub(super) nulls_first: bool,
}

/// A `SELECT` whose list is not yet chosen.
#[derive(Default)]
pub(super) struct Block {
    /// The last clause in use. An operator that would take effect before it needs a new block.
    pub(super) last: Clause,
    /// The columns of the plan that it stands for.
    pub(super) columns: IdSet<Col>,
    /// By which the query's own name for it is found, if it had one.
    pub(super) signature: u64,
    pub(super) from: Text,
    /// The relation in `from`, while there is just one.
    pub(super) only_source: Option<SourceId>,
    /// How deeply derived tables nest in `from`.
    pub(super) nesting: usize,
    pub(super) filter: Text,
    /// Whether `filter` would change its meaning if more were added.
    pub(super) filter_is_closed: bool,
    /// The keys, if it aggregates.
    pub(super) group: Option<Vec<SlotId>>,
    pub(super) having: Text,
    pub(super) distinct: Option<Vec<SlotId>>,
    /// The order of its rows. Before `Clause::OrderBy` this is the order of the derived table, which SQL
    /// does not keep: it is asked for again where a limit or the result depends on it.
    pub(super) order: Vec<OrderKey>,
    /// The keys of `DISTRIBUTE BY`, if `order` holds only within partitions.
    pub(super) partition: Option<Vec<SlotId>>,
    /// Innermost first.
    pub(super) hints: Vec<Hint>,
    /// Values that must be selected even if nothing reads them, since they decide the number of rows.
    pub(super) required: Vec<SlotId>,
    pub(super) offset: Option<i64>,
    pub(super) limit: Option<i64>,
}

impl Block {
    pub(super) fn reach(&mut self, clause: Clause) {
        if self.last < clause {
            self.last = clause;
        }
    }

    fn written_order(&self) -> &[OrderKey] {
        if self.last >= Clause::OrderBy { &self.order } else { &[] }
    }

    /// The values that clauses after the `SELECT` list read.
    fn keys(&self) -> impl Iterator<Item = SlotId> {
        self.written_order().iter().map(|key| key.slot).chain(self.partition.iter().flatten().copied())
    }

    fn hinted(&self) -> impl Iterator<Item = SlotId> {
        self.hints.iter().flat_map(Hint::columns)
    }
}

/// A finished query.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub(super) text: TextId,
    pub(super) shape: Shape,
    pub(super) nesting: usize,
}

/// What a query is at its top, from what binds loosest to what binds tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Shape {
    OrderedOrLimited,
    UnionOrExcept,
    Intersect,
    Select,
}

impl Writer {
    /// Starts a new block over this one, unless it has used no clause after `clause`.
    pub(super) fn reopen(&mut self, block: &mut Block, clause: Clause) {
        if block.last > clause {
            self.wrap(block, &[]);
        }
    }

    /// As [`reopen`](Self::reopen), and also if the expressions cannot be written in this block.
    pub(super) fn reopen_for<'e>(
        &mut self,
        block: &mut Block,
        clause: Clause,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) {
        let fits = |expr: &Expr| {
            let inlines = |col| self.bound.get(&col).is_none_or(|&slot| self.reuse(slot) == Reuse::Anywhere);
            (block.group.is_none() || self.is_plain(expr)) && columns(expr).iter().all(inlines)
        };
        if block.last > clause || !exprs.into_iter().all(fits) {
            self.wrap(block, &[]);
        }
    }

    /// Makes sure that more can follow in the block's `FROM` clause.
    pub(super) fn reopen_from(&mut self, block: &mut Block, clause: Clause) {
        if block.last > clause || block.from.is_empty() {
            self.wrap(block, &[]);
        }
        block.order.clear();
        self.qualify(block);
    }

    /// Has all of the block's columns written with the alias of their relation.
    pub(super) fn qualify(&mut self, block: &Block) {
        if let Some(source) = block.only_source {
            self.texts[source].qualified = true;
        }
    }

    /// Replaces the block by one that selects from it. Its columns and `extra` become stored values.
    pub(super) fn wrap(&mut self, block: &mut Block, extra: &[SlotId]) {
        let mut inner = mem::take(block);
        let mut slots: IndexSet<SlotId, FxBuildHasher> = inner.distinct.iter().flatten().copied().collect();
        slots.extend(inner.columns.iter().map(|col| self.slot_of(col)));
        slots.extend(extra.iter().copied().chain(inner.order.iter().map(|key| key.slot)));
        slots.extend(inner.keys().chain(inner.hinted()).chain(inner.required.iter().copied()));
        if self.needs_an_aggregate(&inner, slots.iter().copied()) {
            slots.insert(self.filler("count(*)"));
        } else if slots.is_empty() {
            slots.insert(self.filler("1"));
        }
        // A value that is there for its name has the first claim to it.
        let renamed: FxHashSet<SlotId> = self.renamed.values().copied().collect();
        slots.sort_by_key(|slot| !renamed.contains(slot));
        let labels: Vec<Str> = slots.iter().map(|&slot| self.slot(slot).label.clone()).collect();
        let names = self.names.columns(labels.iter().map(|label| &**label));
        let list: Vec<_> = slots.into_iter().zip(names).collect();

        // Nothing outside can see the relation inside, so its alias is free to be used again.
        let alias = inner.only_source.map(|source| self.texts[source].alias.clone());
        let columns = mem::take(&mut inner.columns);
        let order = if inner.partition.is_some() { Vec::new() } else { inner.order.clone() };
        let signature = inner.signature;
        let query = self.select(inner, &list, Role::Relation);
        let (outer, source) = self.derived_table(query, alias, signature, &columns);
        for (slot, name) in list {
            let slot = self.slot_mut(slot);
            (slot.form, slot.names_itself, slot.may_be_several) =
                (Form::Stored { source, name }, false, false);
        }
        *block = Block { columns, order, ..outer };
    }

    /// Evaluates those of the expressions that are not `fit` in a derived table, and returns their values.
    pub(super) fn precompute<'e>(
        &mut self,
        block: &mut Block,
        exprs: impl IntoIterator<Item = (&'e Expr, Str)>,
        fit: impl Fn(&Self, &Expr) -> bool,
    ) -> Vec<Option<SlotId>> {
        let compute = |(expr, label)| (!fit(self, expr)).then(|| self.compute(expr, label));
        let slots: Vec<Option<SlotId>> = exprs.into_iter().map(compute).collect();
        let computed: Vec<SlotId> = slots.iter().flatten().copied().collect();
        if !computed.is_empty() {
            self.wrap(block, &computed);
        }
        slots
    }

    /// Adds conjuncts to the block's `WHERE` clause.
    pub(super) fn add_where(&mut self, block: &mut Block, conds: &[Expr]) {
        if conds.is_empty() {
            return;
        }
        // Spark runs a subquery as a join, out of turn, so it shares no clause with another operator.
        let with_subquery = conds.iter().any(|cond| *has_subquery(cond));
        if !block.filter.is_empty() && (with_subquery || block.filter_is_closed) {
            self.wrap(block, &[]);
        }
        self.add_conjuncts(&mut block.filter, conds);
        // Spark would move a later conjunct ahead of a draw, and so shift it.
        block.filter_is_closed = with_subquery || conds.iter().any(|cond| !deterministic(cond));
        block.reach(Clause::Where);
    }

    /// Adds a relation to the query being written.
    pub(super) fn source(&mut self, alias: String) -> SourceId {
        self.texts.add_source(Source { alias, qualified: self.names.has_typed_lambda, level: self.level })
    }

    pub(super) fn new_alias(&mut self, wish: &str) -> String {
        quoted(&self.names.alias(wish)).into_owned()
    }

    /// A block that reads a query.
    pub(super) fn derived_table(
        &mut self,
        query: Written,
        alias: Option<String>,
        signature: u64,
        columns: &IdSet<Col>,
    ) -> (Block, SourceId) {
        let reader = self.wording.reader(signature, columns.iter());
        let alias = match self.wording.of(signature) {
            Some(RelationName::Cte(wish)) if self.level == 0 => {
                let name = self.add_cte(&wish, query.text);
                return self.named_relation(&quoted(&name), reader.as_ref().unwrap_or(&name));
            }
            Some(RelationName::Cte(wish) | RelationName::Alias(wish)) => {
                self.new_alias(&reader.unwrap_or(wish))
            }
            None => alias.unwrap_or_else(|| self.new_alias("q")),
        };
        let mut block = Block::default();
        if query.nesting < MAX_NESTING {
            block.from.nested(query.text);
            block.nesting = query.nesting + 1;
        } else {
            block.from.push(&quoted(&self.add_cte("step", query.text)));
        }
        block.from.push(" AS ").push(&alias);
        let source = self.source(alias);
        block.only_source = Some(source);
        (block, source)
    }

    /// Ends the block as a query with exactly this `SELECT` list.
    pub(super) fn finish(&mut self, mut block: Block, mut list: Vec<(SlotId, Str)>, role: Role) -> Written {
        let ask_for_order = |block: &mut Block| {
            if role == Role::Result && !block.order.is_empty() {
                block.reach(Clause::OrderBy);
            }
        };
        ask_for_order(&mut block);
        if !self.can_select(&block, &list) {
            self.wrap(&mut block, &[]);
            ask_for_order(&mut block);
        }
        if list.is_empty() {
            list.extend(self.names.columns([FILLER]).into_iter().map(|name| (self.filler("1"), name)));
        }
        self.select(block, &list, role)
    }

    /// Whether the block keeps its meaning with this list.
    fn can_select(&self, block: &Block, list: &[(SlotId, Str)]) -> bool {
        let mut selected = FxHashSet::default();
        let repeats =
            list.iter().any(|&(slot, _)| !selected.insert(slot) && self.reuse(slot) == Reuse::Never);
        let named = unambiguous_names(list);
        let sees_input = block.group.is_none() && block.distinct.is_none();
        let can_order_by =
            |slot| named.contains_key(&slot) || (sees_input && self.reuse(slot) != Reuse::Never);
        !repeats
            && block.distinct.iter().flatten().all(|slot| selected.contains(slot))
            && !self.needs_an_aggregate(block, selected.iter().copied())
            && block.required.iter().all(|slot| selected.contains(slot))
            && block.hinted().all(|slot| named.contains_key(&slot))
            && block.keys().all(can_order_by)
    }

    /// Without `GROUP BY`, only an aggregate call in the list makes a `SELECT` return one row.
    fn needs_an_aggregate(&self, block: &Block, mut list: impl Iterator<Item = SlotId>) -> bool {
        block.group.as_ref().is_some_and(Vec::is_empty) && list.all(|slot| self.reuse(slot) == Reuse::Never)
    }

    fn filler(&mut self, value: &str) -> SlotId {
        let mut text = Text::default();
        text.push(value);
        let text = self.texts.add(text);
        self.add_slot(FILLER.into(), Form::Computed { text, reuse: Reuse::Never })
    }

    fn select(&mut self, mut block: Block, list: &[(SlotId, Str)], role: Role) -> Written {
        let mut text = Text::default();
        let mut named = unambiguous_names(list);
        self.write_hints(text.push("SELECT "), &block.hints, &named);
        text.push(if block.distinct.is_some() { "DISTINCT " } else { "" });
        for (i, (id, name)) in list.iter().enumerate() {
            self.onto(if i == 0 { &mut text } else { text.push(",").gap() }).slot(*id);
            let slot = self.slot(*id);
            if role != Role::Relation && (slot.names_itself || slot.may_be_several) {
                if slot.names_itself && role != Role::Branch {
                    self.left_to_spark.push(i);
                }
                named.insert(*id, (i + 1).to_string());
            } else if !matches!(&slot.form, Form::Stored { name: own, .. } if own == name) {
                self.guesses_width |= slot.may_be_several;
                text.push(" AS ").push(&quoted(name));
            }
        }
        self.clause(&mut text, "FROM ", mem::take(&mut block.from));
        self.clause(&mut text, "WHERE ", mem::take(&mut block.filter));
        for (i, &key) in block.group.iter().flatten().enumerate() {
            self.onto(if i == 0 { text.line().push("GROUP BY ") } else { text.push(",").gap() }).slot(key);
        }
        self.clause(&mut text, "HAVING ", mem::take(&mut block.having));
        self.order_by(&mut text, &block, &named);
        for (keyword, count) in [("LIMIT", block.limit), ("OFFSET", block.offset)] {
            if let Some(count) = count {
                text.line().push(&format!("{keyword} {count}"));
            }
        }
        let shape = if block.last >= Clause::OrderBy { Shape::OrderedOrLimited } else { Shape::Select };
        Written { text: self.texts.add(text), shape, nesting: block.nesting }
    }

    fn clause(&mut self, text: &mut Text, keyword: &str, body: Text) {
        if !body.is_empty() {
            text.line().push(keyword).part(self.texts.add(body));
        }
    }

    /// `named` has the name or the position by which each selected value is found.
    fn order_by(&mut self, text: &mut Text, block: &Block, named: &FxHashMap<SlotId, String>) {
        let sort = if block.partition.is_some() { "SORT BY " } else { "ORDER BY " };
        let partition = block.partition.iter().flatten().map(|&slot| (slot, ""));
        let order =
            block.written_order().iter().map(|key| (key.slot, direction(key.descending, key.nulls_first)));
        for (keyword, keys) in [("DISTRIBUTE BY ", partition.collect::<Vec<_>>()), (sort, order.collect())] {
            for (i, (slot, direction)) in keys.into_iter().enumerate() {
                let text = if i == 0 { text.line().push(keyword) } else { text.push(",").gap() };
                if let Some(name) = named.get(&slot) {
                    text.push(name);
                } else {
                    // A bare name would be looked up in the SELECT list first.
                    self.qualify(block);
                    self.onto(text).slot(slot);
                }
                text.push(direction);
            }
        }
    }
}

/// The values that `ORDER BY` can call by their name in the list.
fn unambiguous_names(list: &[(SlotId, Str)]) -> FxHashMap<SlotId, String> {
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    list.iter().for_each(|(_, name)| *uses.entry(folded(name)).or_default() += 1);
    list.iter()
        .rev()
        .filter(|(_, name)| uses[&folded(name)] == 1)
        .map(|(slot, name)| (*slot, quoted(name).into_owned()))
        .collect()
}
