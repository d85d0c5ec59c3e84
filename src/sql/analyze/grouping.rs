//! Aggregation: the keys of `GROUP BY`, grouping sets, and rewriting what comes after in terms of them.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, Clause, Definition, OrderedMap, WindowedCall, extended};
use super::coerce::{builtin, cast};
use super::opaque::{has_unknown_call, may_aggregate};
use super::places::Node;
use super::regroup::{Regroup, column_of, may_be_one_key, mirrored, replace};
use super::scope::Binding;
use super::select::Tail;
use crate::sql::error::{Fallible, Span};
use crate::sql::limits::MAX_GROUPING_SETS;
use crate::sql::parse::ast::{self, GroupBy, Grouping as Kind};
use crate::sql::{Col, DataType, Expr, ExprKind, Field, Item, Plan, SortKey, Value, rules};
use crate::{List, Tree};

/// A resolved `GROUP BY`.
#[derive(Default)]
pub(super) struct Grouping {
    /// The distinct keys. A computed select item that is a key lends it its column.
    keys: OrderedMap<Expr, Option<Col>>,
    /// The positions in `keys` of each grouping set.
    sets: Option<Vec<Vec<usize>>>,
    /// Whether the only set is the empty one. That is a plain aggregate: unlike any other, it makes a row out of none.
    is_total: bool,
    span: Span,
}

impl Grouping {
    /// No keys, for the `SELECT` at this place.
    pub(super) fn none(span: Span) -> Grouping {
        Grouping { span, ..Grouping::default() }
    }
}

/// `grouping(key)` or `grouping_id(keys)`. Its column stands in for it until the keys are known.
pub(super) struct GroupingCall {
    pub(super) column: Expr,
    pub(super) args: Vec<Expr>,
    pub(super) is_id: bool,
    pub(super) span: Span,
}

/// A grouping id has a bit for each key.
const MAX_KEYS_IN_SETS: usize = 63;

/// The sets that `ROLLUP`, `CUBE` or `GROUPING SETS` makes of its elements, or `None` for too many.
fn sets_of(kind: Kind, elements: Vec<Vec<usize>>) -> Option<Vec<Vec<usize>>> {
    match kind {
        Kind::Sets => Some(elements),
        _ if elements.len() >= MAX_GROUPING_SETS => None,
        Kind::Rollup => Some((0..=elements.len()).rev().map(|len| elements[..len].concat()).collect()),
        Kind::Cube => elements
            .into_iter()
            .try_fold(vec![Vec::new()], |sets, element| product(&sets, &[element, Vec::new()])),
    }
}

fn product(left: &[Vec<usize>], right: &[Vec<usize>]) -> Option<Vec<Vec<usize>>> {
    let pairs = left.iter().flat_map(|first| right.iter().map(move |second| [&first[..], second].concat()));
    (left.len() * right.len() <= MAX_GROUPING_SETS).then(|| pairs.collect())
}

impl Block<'_, '_> {
    pub(super) fn group_by(&mut self, group_by: &GroupBy, span: Span) -> Fallible<Option<Grouping>> {
        if matches!(group_by, GroupBy::None) {
            return Ok(None);
        }
        self.clause = Clause::GroupBy;
        let items = self.scalar_items();
        let mut grouping = Grouping::none(span);
        match group_by {
            GroupBy::None => {}
            GroupBy::All(name)
                if self.find(name.as_bare_name().map_or(&[], std::slice::from_ref))?.is_some() =>
            {
                self.keys(std::slice::from_ref(name), &items, &mut grouping)?;
            }
            GroupBy::All(_) => {
                for output in self.outputs.bindings().iter().map(Binding::expr).collect::<Vec<_>>() {
                    let key = replace(&output, &items);
                    if has_unknown_call(&key, &|_| true) {
                        return Err(may_aggregate(span));
                    } else if self.is_scalar(&key) {
                        self.add_key(key, &output, &mut grouping);
                    }
                }
            }
            GroupBy::Keys(keys) => drop(self.keys(keys, &items, &mut grouping)?),
            GroupBy::Sets { keys, factors } => {
                self.keys(keys, &items, &mut grouping)?;
                let mut sets = vec![Vec::new()];
                let too_many = || span.past_limit("grouping sets", MAX_GROUPING_SETS);
                for factor in factors {
                    let mut union = Vec::new();
                    for (kind, elements) in factor {
                        let elements =
                            elements.iter().map(|element| self.keys(element, &items, &mut grouping));
                        union
                            .extend(sets_of(*kind, elements.collect::<Fallible<_>>()?).ok_or_else(too_many)?);
                        if union.len() > MAX_GROUPING_SETS {
                            return Err(too_many());
                        }
                    }
                    sets = product(&sets, &union).ok_or_else(too_many)?;
                }
                if grouping.keys.len() > MAX_KEYS_IN_SETS {
                    return Err(span.past_limit("keys in grouping sets", MAX_KEYS_IN_SETS));
                }
                grouping.is_total = sets.len() == 1 && grouping.keys.is_empty();
                grouping.sets = (!grouping.is_total).then_some(sets);
            }
        }
        Ok(Some(grouping))
    }

    /// Whether `expr` can be computed from one row of the input.
    pub(super) fn is_scalar(&self, expr: &Expr) -> bool {
        rules::columns(expr).iter().all(|col| !self.made.contains(&col))
    }

    /// The select items that read only the input, by their columns.
    fn scalar_items(&self) -> FxHashMap<Expr, Expr> {
        let items = self.definitions.iter().filter_map(|definition| match definition {
            Definition::Item(col, expr) if self.is_scalar(expr) => {
                Some((Expr::Column(*col, rules::type_of(expr).clone()), expr.clone()))
            }
            _ => None,
        });
        items.collect()
    }

    /// Adds the keys to `grouping`, and gives their positions there.
    fn keys(
        &mut self,
        keys: &[ast::Expr],
        items: &FxHashMap<Expr, Expr>,
        grouping: &mut Grouping,
    ) -> Fallible<Vec<usize>> {
        let mut positions = Vec::new();
        for syntax in keys {
            let written = match self.ordinal(syntax)? {
                Some(item) => item,
                None => self.expr(syntax)?,
            };
            let key = replace(&written, items);
            if !self.is_scalar(&key) {
                let what = "an aggregate, a window function, a generator or another alias";
                return Err(syntax
                    .span
                    .fault(format!("GROUP BY cannot use a select item that holds {what}")));
            }
            let is_copyable = |item: &Expr| *rules::deterministic(item) && !rules::has_subquery(item);
            if column_of(&written).is_none() && key != written && !is_copyable(&key) {
                return Err(syntax
                    .span
                    .unsupported("a key that mixes an alias with a subquery or a volatile call"));
            }
            if column_of(&written).is_none() && self.hides_input(&key) {
                self.key_texts.insert(self.pretty(syntax).to_lowercase());
            }
            positions.push(self.add_key(key, &written, grouping));
        }
        Ok(positions)
    }

    /// Whether an alias of the select list has the name of a column that `key` reads.
    fn hides_input(&self, key: &Expr) -> bool {
        let mut read = self.references.iter().rev().take_while(|(col, _)| rules::columns(key).contains(*col));
        read.any(|(_, name)| self.aliases.positions(&[], name).next().is_some())
    }

    fn add_key(&mut self, key: Expr, written: &Expr, grouping: &mut Grouping) -> usize {
        self.key_columns.extend(column_of(&key));
        let item = column_of(written).filter(|col| self.made.contains(col));
        let key = mirrored(&key).filter(|mirror| grouping.keys.contains_key(mirror)).unwrap_or(key);
        let entry = grouping.keys.entry(key);
        let position = entry.index();
        entry.or_insert(item);
        position
    }

    /// Aggregates `input`, and rewrites the definitions, the outputs and `tail` to read the result.
    pub(super) fn aggregate(&mut self, grouping: Grouping, tail: &mut Tail, input: Plan) -> Fallible<Plan> {
        let input_columns = rules::output(&input).clone();
        let Grouping { keys: written, sets, is_total, span } = grouping;
        let lent: FxHashSet<Col> = written.values().flatten().copied().collect();
        self.definitions
            .retain(|definition| !matches!(definition, Definition::Item(col, _) if lent.contains(col)));
        let mut keys = Vec::new();
        for (expr, item) in written {
            let own = column_of(&expr).filter(|&col| sets.is_none() && input_columns.contains(col));
            let col = item.or(own).unwrap_or_else(|| self.make_column());
            keys.push(self.item(col, expr));
        }

        let mut regroup = Regroup::new(&keys, &input_columns, sets.is_some(), span);
        let input = match sets {
            Some(sets) => {
                self.check_keys_stand_apart(&keys, &regroup, tail, span)?;
                self.expand(&mut keys, &sets, &mut regroup, input)?
            }
            None if is_total => {
                self.resolve_grouping_calls(&keys, &Expr::Literal(0i64.into()), &mut regroup)?;
                input
            }
            None => match self.grouping_calls.first() {
                Some(call) => {
                    return Err(call
                        .span
                        .fault("grouping and grouping_id need ROLLUP, CUBE or GROUPING SETS"));
                }
                None => input,
            },
        };
        self.regroup_all(&mut regroup, tail)?;
        self.leave_grouped_names_to_spark(&mut keys);
        let aggregates = mem::take(&mut self.aggregates).into_iter().map(|(call, col)| self.item(col, call));
        let labelled = |key: Item| if key.name.is_empty() { self.item(key.col, key.expr) } else { key };
        Ok(Plan::Aggregate(
            keys.into_iter().map(labelled).collect::<Vec<_>>(),
            aggregates.collect::<Vec<_>>(),
            input,
        ))
    }

    /// Spark takes `a + b` and `b + a` for one key, and `if` and `CASE` for two. With grouping sets that decides
    /// which values are NULL, so each expression must be plainly a key or plainly none.
    fn check_keys_stand_apart(
        &self,
        keys: &[Item],
        regroup: &Regroup,
        tail: &Tail,
        span: Span,
    ) -> Fallible<()> {
        let mut is_in_doubt = false;
        let computed: Vec<&Expr> =
            keys.iter().map(|key| &key.expr).filter(|key| column_of(key).is_none()).collect();
        let later =
            self.definitions.iter().flat_map(Definition::exprs).chain(&tail.having).chain(tail.exprs());
        for (position, key) in computed.iter().enumerate() {
            is_in_doubt |= computed[..position].iter().any(|other| may_be_one_key(key, other));
            let is_respelled =
                |part: &Expr| matches!(self.spellings.as_ref().and_then(|all| all.get(part)), Some(None));
            key.for_each(|part: &Expr| is_in_doubt |= is_respelled(part));
        }
        for expr in later.filter(|_| !computed.is_empty()) {
            expr.for_each(|part: &Expr| {
                is_in_doubt |= !regroup.replacements.contains_key(part)
                    && computed.iter().any(|key| may_be_one_key(key, part));
            });
        }
        if is_in_doubt {
            let fault = span.unsupported("a key of grouping sets that is written in two ways");
            return Err(fault.help("write it the same way each time"));
        }
        Ok(())
    }

    /// Repeats each row for each grouping set, and makes `keys` the plain columns that tell the copies apart.
    fn expand(
        &mut self,
        keys: &mut Vec<Item>,
        sets: &[Vec<usize>],
        regroup: &mut Regroup,
        input: Plan,
    ) -> Fallible<Plan> {
        let keep = rules::output(&input).clone();
        let names: FxHashMap<Col, _> =
            self.input.bindings().iter().map(|column| (column.col, &column.name.text)).collect();
        let (mut computed, mut values, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for key in keys.iter() {
            let data_type = rules::type_of(&key.expr).clone();
            let source = column_of(&key.expr).unwrap_or_else(|| {
                let col = self.analyzer.fresh();
                computed.push(Item { col, ..key.clone() });
                col
            });
            values.push(Expr::Column(source, data_type.clone()));
            self.analyzer.pass_on(source, key.col);
            columns.push(Field {
                col: key.col,
                data_type,
                name: names.get(&source).copied().unwrap_or(&key.name).clone(),
            });
        }
        let id_of =
            |set: &Vec<usize>| (0..keys.len()).fold(0i64, |id, key| id << 1 | i64::from(!set.contains(&key)));
        let ids: Vec<i64> = sets.iter().map(id_of).collect();
        let id = Field { col: self.make_column(), data_type: DataType::BigInt, name: "grouping_id".into() };
        self.resolve_grouping_calls(keys, &Expr::Column(id.col, DataType::BigInt), regroup)?;
        columns.push(id);
        // A set that is listed twice gives its groups twice.
        let repeats = ids.iter().collect::<FxHashSet<_>>().len() < ids.len();
        if repeats {
            columns.push(Field {
                col: self.make_column(),
                data_type: DataType::Int,
                name: "grouping_set".into(),
            });
        }
        let rows = (0i32..).zip(sets).zip(&ids).map(|((position, set), &id)| {
            let values = values.iter().enumerate().map(|(key, value)| match set.contains(&key) {
                true => value.clone(),
                false => Expr::Literal(Value::null(rules::type_of(value).clone())),
            });
            let marks = [Value::from(id)].into_iter().chain(repeats.then(|| Value::from(position)));
            values.chain(marks.map(Expr::Literal)).collect::<List<Expr>>()
        });
        let rows: Vec<_> = rows.collect();
        let as_key = |field: &Field| Item {
            col: field.col,
            expr: Expr::Column(field.col, field.data_type.clone()),
            name: field.name.clone(),
        };
        *keys = columns.iter().map(as_key).collect();
        Ok(Plan::Expand(keep, columns, rows, extended(input, computed)))
    }

    fn resolve_grouping_calls(&self, keys: &[Item], id: &Expr, regroup: &mut Regroup) -> Fallible<()> {
        for GroupingCall { column, args, is_id, span } in &self.grouping_calls {
            let position =
                |arg: &Expr| keys.iter().position(|key| key.expr == *arg || Some(key.col) == column_of(arg));
            let positions: Option<Vec<usize>> = args.iter().map(position).collect();
            let value = match (positions.as_deref(), is_id) {
                (Some(positions), true)
                    if positions.is_empty() || positions.iter().copied().eq(0..keys.len()) =>
                {
                    id.clone()
                }
                (_, true) => {
                    return Err(
                        span.fault("grouping_id takes no arguments, or all the grouping keys in order")
                    );
                }
                (Some(&[position]), false) => {
                    let distance = Expr::Literal(Value::from((keys.len() - 1 - position) as i32));
                    let shifted = builtin("shiftright", vec![id.clone(), distance], *span)?;
                    cast(
                        builtin("&", vec![shifted, Expr::Literal(Value::from(1i64))], *span)?,
                        &DataType::TinyInt,
                    )
                }
                (_, false) => return Err(span.fault("grouping takes one of the grouping keys")),
            };
            regroup.replacements.insert(column.clone(), value);
        }
        Ok(())
    }

    fn regroup_all(&mut self, regroup: &mut Regroup, tail: &mut Tail) -> Fallible<()> {
        for definition in mem::take(&mut self.definitions) {
            let definition = match definition {
                Definition::Item(col, expr) => {
                    let whole_key = regroup.constant_keys.get(&expr).cloned();
                    let expr = whole_key.map_or_else(|| self.regroup(&expr, regroup), Ok)?;
                    if column_of(&expr)
                        .is_some_and(|key| regroup.keys.contains(key) || self.made.contains(&key))
                    {
                        regroup
                            .replacements
                            .insert(Expr::Column(col, rules::type_of(&expr).clone()), expr.clone());
                        self.move_label(col, &expr);
                        continue;
                    }
                    Definition::Item(col, expr)
                }
                Definition::Window(col, WindowedCall { call, partition, order }) => {
                    let partition = self.regroup_each(&partition, regroup)?.into();
                    let order = self.regroup_order(&order, regroup)?.into();
                    Definition::Window(
                        col,
                        WindowedCall { call: self.regroup(&call, regroup)?, partition, order },
                    )
                }
                Definition::Generate(mut generated) => {
                    generated.argument = self.regroup(&generated.argument, regroup)?;
                    Definition::Generate(generated)
                }
            };
            self.definitions.push(definition);
        }
        for mut output in mem::take(&mut self.outputs).into_bindings() {
            let expr = self.regroup(&output.expr(), regroup)?;
            match column_of(&expr) {
                Some(col) => output.col = col,
                // The stand-in for a call of `grouping`, which now gets its value.
                None => {
                    regroup.replacements.remove(&output.expr());
                    self.definitions.push(Definition::Item(output.col, expr));
                }
            }
            self.outputs.push(output);
        }
        for cond in [&mut tail.having, &mut tail.qualify].into_iter().flatten() {
            *cond = self.regroup(cond, regroup)?;
        }
        tail.order = self.regroup_order(&tail.order, regroup)?;
        Ok(())
    }

    fn move_label(&mut self, from: Col, to: &Expr) {
        if let Some((label, to)) = self.labels.remove(&from).zip(column_of(to)) {
            self.labels.entry(to).or_insert(label);
        }
    }

    fn regroup_each(&mut self, exprs: &[Expr], regroup: &Regroup) -> Fallible<Vec<Expr>> {
        exprs.iter().map(|expr| self.regroup(expr, regroup)).collect()
    }

    fn regroup_order(&mut self, keys: &[SortKey], regroup: &Regroup) -> Fallible<Vec<SortKey>> {
        keys.iter()
            .map(|key| Ok(SortKey { expr: self.regroup(&key.expr, regroup)?, ..key.clone() }))
            .collect()
    }

    /// `expr` over the aggregate's columns in place of the input's.
    fn regroup(&mut self, expr: &Expr, regroup: &Regroup) -> Fallible<Expr> {
        let mut result = regroup.apply(expr);
        if regroup.ungrouped_in(&result).is_some() && !rules::has_subquery(expr) {
            result = regroup.apply(&self.with_undeclared_aggregates(expr, regroup));
        }
        let Some(col) = regroup.ungrouped_in(&result) else {
            // Over keys and constants, an aggregate is as valid as a scalar function.
            if has_unknown_call(&result, &|call| rules::columns(call).is_subset(&regroup.keys)) {
                let reference = self.references.iter().find(|(used, _)| rules::columns(expr).contains(*used));
                return Err(may_aggregate(reference.map_or(regroup.span, |(_, name)| name.span)));
            }
            self.analyzer.carry_places(Node::Expr(expr.clone()), Node::Expr(result.clone()));
            return Ok(result);
        };
        let reference = self.references.iter().find(|(used, _)| *used == col);
        let (span, name) = reference.map_or((Span::default(), ""), |(_, name)| (name.span, &name.text));
        let fault = span.fault(format!("the column `{name}` is neither grouped nor aggregated"));
        Err(fault.help("add it to GROUP BY, or use it in an aggregate function such as any_value"))
    }

    /// An undeclared function that is given a column which is not grouped can only be an aggregate.
    fn with_undeclared_aggregates(&mut self, expr: &Expr, regroup: &Regroup) -> Expr {
        expr.transform_down(|part: &Expr| match part.kind() {
            ExprKind::Volatile { function, args, data_type, .. }
                if !function.is_declared()
                    && self.is_scalar(part)
                    && regroup.ungrouped_in(&regroup.apply(part)).is_some() =>
            {
                let call =
                    Expr::AggregateCall(function.clone(), args.clone(), data_type.clone(), false, None);
                Some(self.aggregate_column(call))
            }
            _ => None,
        })
    }
}
