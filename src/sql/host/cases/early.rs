//! The errors that an `early` rule may add: those of the query's own conjuncts, subqueries and join keys,
//! evaluated on more rows than before, but not ahead of a guard that Spark would take along.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::shape::{conditions, conjuncts, fields, items, subquery_plan, with_conditions};
use crate::Tree;
use crate::sql::rules::{columns, has_subquery, outer_columns, output, type_of};
use crate::sql::{Branch, Col, Comparison, Evaluator, Expr, ExprKind, Plan, PlanKind, Table, Value};
use crate::verify::nodes;

/// How many aliases may lie between two spellings of one expression.
const ALIAS_DEPTH: u8 = 8;

pub(super) struct Allowance<'a> {
    before: &'a Plan,
    after: &'a Plan,
    /// What each column of either plan stands for.
    aliases: FxHashMap<Col, Vec<Expr>>,
    scanned: FxHashMap<Col, (&'a Table, i64)>,
}

impl<'a> Allowance<'a> {
    pub fn new(before: &'a Plan, after: &'a Plan) -> Self {
        let mut allowance =
            Self { before, after, aliases: FxHashMap::default(), scanned: FxHashMap::default() };
        nodes(before).into_iter().chain(nodes(after)).for_each(|operator| allowance.note_columns(operator));
        allowance
    }

    fn note_columns(&mut self, operator: &'a Plan) {
        let mut alias = |col: Col, expr: Expr| self.aliases.entry(col).or_default().push(expr);
        let computed = items(operator).filter(|item| !columns(&item.expr).contains(item.col));
        computed.for_each(|item| alias(item.col, item.expr.clone()));
        let branches: Vec<&Branch> = match operator.kind() {
            PlanKind::Union { branches, .. } => branches.iter().collect(),
            PlanKind::Intersect { all, left, right, .. } | PlanKind::Except { all, left, right, .. } => {
                // Spark filters both branches only of the forms that it turns into a union.
                if *all { vec![left, right] } else { vec![left] }
            }
            PlanKind::Expand { columns, rows, .. } | PlanKind::Values { columns, rows } => {
                rows.iter()
                    .flat_map(|row| columns.iter().zip(row))
                    .for_each(|(field, expr)| alias(field.col, expr.clone()));
                return;
            }
            PlanKind::Scan { table, columns, .. } => {
                return self.scanned.extend(columns.iter().map(|read| (read.col, (table, read.index))));
            }
            _ => return,
        };
        for (field, col) in branches.into_iter().flat_map(|branch| fields(operator).iter().zip(&branch.cols))
        {
            alias(field.col, Expr::Column(*col, field.data_type.clone()));
        }
    }

    /// Whether an error that passed through these expressions came from one that may run early.
    pub fn covers(&self, trace: &[Expr]) -> bool {
        let mut movable = Vec::new();
        collect_movable(self.before, false, &mut movable);
        // While a subquery stays under its guard, it is a query of its own, whose parts may run early within it.
        let guarded = guarded_subqueries(self.before);
        if guarded_subqueries(self.after).len() >= guarded.len() {
            guarded.into_iter().for_each(|plan| collect_movable(plan, false, &mut movable));
        }
        let mut raised = trace
            .iter()
            .cloned()
            .chain(trace.iter().filter_map(|call| unconfined(call).or_else(|| unwindowed(call))));
        raised.any(|raised| movable.iter().any(|own| self.same(own, &raised, ALIAS_DEPTH)))
    }

    /// Whether the rewritten plan would not raise, had its conditions kept the guards that came before them.
    pub fn lacks_guard(&self, evaluator: &Evaluator) -> bool {
        [self.in_original_order(), self.with_guards()]
            .iter()
            .flatten()
            .any(|plan| evaluator.run(plan).is_ok())
    }

    /// The rewritten plan with a copy of each guard that a condition has left behind, though its columns are there.
    fn with_guards(&self) -> Option<Plan> {
        // A condition on the partition columns passes a window without the others.
        if nodes(self.before)
            .into_iter()
            .any(|operator: &Plan| matches!(operator.kind(), PlanKind::Window { .. }))
        {
            return None;
        }
        let guarded = self.after.transform_up(|operator: &Plan| {
            let visible = operator
                .children()
                .into_iter()
                .fold(output(operator).clone(), |all, input| all.union(output(input)));
            let mut conds: Vec<Expr> = Vec::new();
            for cond in conditions(operator) {
                let missing = self
                    .guards_of(cond)
                    .filter(|guard| columns(guard).is_subset(&visible) && !conds.contains(guard));
                conds.extend(missing.cloned().collect::<Vec<_>>());
                conds.push(cond.clone());
            }
            with_conditions(operator, conds)
        });
        (guarded != *self.after).then_some(guarded)
    }

    /// The conjuncts that came before this one in its list.
    fn guards_of(&self, cond: &Expr) -> impl Iterator<Item = &'a Expr> {
        // Equal literals stand in lists that have nothing to do with each other, and none needs a guard.
        let is_literal = matches!(cond.kind(), ExprKind::Literal { .. });
        let lists = nodes(self.before).into_iter().filter(move |_| !is_literal).filter_map(
            move |operator: &'a Plan| {
                let mut own = conjuncts(conditions(operator));
                own.truncate(own.iter().position(|own| *own == cond)?);
                Some(own)
            },
        );
        lists.flatten().filter(move |guard| !becomes_join(guard) && self.came_before(guard, cond))
    }

    /// The rewritten plan with each list of conditions in the order in which the original evaluated them,
    /// if one of them is out of it.
    fn in_original_order(&self) -> Option<Plan> {
        let ordered = self.after.transform_up(|operator: &Plan| {
            let mut conds = conditions(operator).to_vec();
            for later in 1..conds.len() {
                if let Some(earlier) =
                    (0..later).find(|earlier| self.came_before(&conds[later], &conds[*earlier]))
                {
                    conds[earlier..=later].rotate_right(1);
                }
            }
            with_conditions(operator, conds)
        });
        (ordered != *self.after).then_some(ordered)
    }

    /// Whether the original evaluated `one` before `other`, and never the other way round.
    fn came_before(&self, one: &Expr, other: &Expr) -> bool {
        let precedes = |one: &Expr, other: &Expr| {
            nodes(self.before).into_iter().any(|operator| {
                let own = conjuncts(conditions(operator));
                let Some(at) = own.iter().rposition(|cond| self.same(cond, other, ALIAS_DEPTH)) else {
                    return false;
                };
                let below = operator.children::<Plan>().into_iter().flat_map(nodes::<Plan>);
                let mut earlier =
                    own[..at].iter().copied().chain(below.flat_map(|input| conjuncts(conditions(input))));
                earlier.any(|cond| self.same(cond, one, ALIAS_DEPTH))
            })
        };
        precedes(one, other) && !precedes(other, one)
    }

    /// Whether two expressions are the same up to aliases, and to which scan of a table they read.
    fn same(&self, old: &Expr, new: &Expr, depth: u8) -> bool {
        let meanings = |expr: &Expr| match expr.kind() {
            ExprKind::Column { col, .. } if depth > 0 => self.aliases.get(col).map_or(&[][..], Vec::as_slice),
            _ => &[],
        };
        if old == new
            || meanings(old).iter().any(|old| self.same(old, new, depth - 1))
            || meanings(new).iter().any(|new| self.same(old, new, depth - 1))
        {
            return true;
        }
        if let (ExprKind::Column { col: one, .. }, ExprKind::Column { col: other, .. }) =
            (old.kind(), new.kind())
        {
            let is_opaque = |col| !self.aliases.contains_key(col);
            return is_opaque(one) && is_opaque(other) && self.scanned.get(one) == self.scanned.get(other);
        }
        let hollow = |expr: &Expr| {
            expr.map_children(|child| Some(Expr::Literal(Value::null(type_of(child).clone()))))
                .unwrap_or_else(|| expr.clone())
        };
        discriminant(old.kind()) == discriminant(new.kind())
            && (subquery_plan(old).is_some() || hollow(old) == hollow(new))
            && old
                .children::<Expr>()
                .into_iter()
                .zip(new.children())
                .all(|(old, new)| self.same(old, new, depth))
    }
}

/// What an aggregate was before a `FILTER`, and a guard around each argument, took the place of its input's filter.
fn unconfined(call: &Expr) -> Option<Expr> {
    let ExprKind::AggregateCall { function, args, data_type, distinct, filter: Some(filter) } = call.kind()
    else {
        return None;
    };
    let bare = |arg: &Expr| match arg.kind() {
        ExprKind::Case { branches, .. }
            if let [only] = &**branches
                && only.cond == *filter =>
        {
            only.value.clone()
        }
        _ => arg.clone(),
    };
    let args: Vec<Expr> = args.iter().map(bare).collect();
    Some(Expr::AggregateCall(function.clone(), args, data_type.clone(), *distinct, None))
}

/// What a window function was as the aggregate of a subquery.
fn unwindowed(call: &Expr) -> Option<Expr> {
    let ExprKind::WindowCall { function, args, data_type, .. } = call.kind() else { return None };
    Some(Expr::AggregateCall(function.clone(), args.clone(), data_type.clone(), false, None))
}

/// Whether Spark turns a subquery of this condition into a join, and so evaluates the condition after all others.
fn becomes_join(cond: &Expr) -> bool {
    *has_subquery(cond)
        && nodes(cond).into_iter().any(|part: &Expr| {
            matches!(part.kind(), ExprKind::InSubquery { .. })
                || subquery_plan(part).is_some_and(|plan| !outer_columns(plan).is_empty())
        })
}

/// The plans of the subqueries that a `CASE` or `COALESCE` may skip, each once for every such guard. Those
/// within them have no guard of their own there.
fn guarded_subqueries(plan: &Plan) -> Vec<&Plan> {
    let guards = nodes::<Expr>(plan).into_iter().filter(|expr| is_guard(expr));
    let mut guarded: Vec<&Expr> = guards.flat_map(|guard| guard.children().into_iter().skip(1)).collect();
    let mut plans = Vec::new();
    while let Some(expr) = guarded.pop() {
        plans.extend(subquery_plan(expr));
        guarded.extend(expr.children::<Expr>());
    }
    plans
}

fn is_guard(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Case { .. } | ExprKind::Coalesce { .. })
}

fn collect_movable<'p>(plan: &'p Plan, in_subquery: bool, movable: &mut Vec<&'p Expr>) {
    for cond in conjuncts(conditions(plan)) {
        movable.push(cond);
        if let ExprKind::Compare { op: Comparison::Eq | Comparison::NullSafeEq, left, right } = cond.kind()
            && !columns(left).is_empty()
            && !columns(right).is_empty()
        {
            movable.extend([left, right]);
        }
    }
    let mut unguarded: Vec<&Expr> = plan.children();
    movable.extend(unguarded.iter().filter(|_| in_subquery));
    while let Some(expr) = unguarded.pop() {
        let mut parts: Vec<&Expr> = expr.children();
        if let Some(inner) = subquery_plan(expr) {
            movable.extend(parts.iter().chain([&expr]));
            collect_movable(inner, true, movable);
        }
        if is_guard(expr) {
            parts.truncate(1);
        }
        unguarded.extend(parts);
    }
    if let PlanKind::LateralJoin { right, .. } = plan.kind() {
        collect_movable(right, true, movable);
    }
    plan.children().into_iter().for_each(|input| collect_movable(input, in_subquery, movable));
}
