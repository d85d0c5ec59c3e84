//! Finds a nondeterministic call that a rewrite has moved, so that it draws for other rows than before.

use std::mem::{Discriminant, discriminant};

use super::shape::{conditions, subquery_plan};
use crate::Tree;
use crate::sql::rules::{deterministic, outer_columns, repeatable};
use crate::sql::{Expr, ExprKind, JoinKind, Plan, PlanKind};
use crate::verify::nodes;

/// Where a call is evaluated.
struct Site<'p> {
    call: &'p Expr,
    host: &'p Plan,
    /// Whether it runs again for each row of an enclosing query.
    correlated: bool,
}

/// A call that an operator has crossed, or that has entered or left a correlated subquery.
pub(super) fn moved_call<'p>(before: &'p Plan, after: &Plan) -> Option<&'p Expr> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    collect_sites(before, false, &mut old);
    collect_sites(after, false, &mut new);
    let occurrence = |site: &Site<'_>| match site.call.kind() {
        ExprKind::Volatile { occurrence, .. } => Some(*occurrence),
        _ => None,
    };
    let has_moved = |old: &&Site<'_>| {
        let Some(new) = new.iter().find(|new| occurrence(new) == occurrence(old)) else { return false };
        // Which rows come through matters to a condition. To a value, only how many copies each has.
        let filters =
            [*old, new].iter().any(|site| conditions(site.host).iter().any(|cond| !deterministic(cond)));
        let count = |operators: Vec<&Plan>, kind: Discriminant<PlanKind>| {
            operators
                .into_iter()
                .filter(|one| discriminant(one.kind()) == kind && reshapes(one, filters))
                .count()
        };
        let crossed = |kind| {
            count(nodes(before), kind) == count(nodes(after), kind)
                && count(feeders(old), kind) != count(feeders(new), kind)
        };
        let into_pairs = matches!(new.host.kind(), PlanKind::Join { .. })
            && !reshapes(new.host, filters)
            && !matches!(old.host.kind(), PlanKind::Join { .. });
        old.correlated != new.correlated
            || into_pairs
            || nodes::<Plan>(before).into_iter().any(|operator| crossed(discriminant(operator.kind())))
    };
    old.iter().find(has_moved).map(|site| site.call)
}

fn collect_sites<'p>(host: &'p Plan, correlated: bool, sites: &mut Vec<Site<'p>>) {
    if *repeatable(host) {
        return;
    }
    let mut pending: Vec<&Expr> = host.children();
    while let Some(expr) = pending.pop() {
        if let ExprKind::Volatile { .. } = expr.kind() {
            sites.push(Site { call: expr, host, correlated });
        }
        if let Some(inner) = subquery_plan(expr) {
            collect_sites(inner, correlated || !outer_columns(inner).is_empty(), sites);
        }
        pending.extend(expr.children::<Expr>());
    }
    host.children().into_iter().for_each(|input| collect_sites(input, correlated, sites));
}

/// The operators that make the rows for which a call draws. A join's condition draws for its pairs.
fn feeders<'p>(site: &Site<'p>) -> Vec<&'p Plan> {
    let mut found = Vec::from_iter(matches!(site.host.kind(), PlanKind::Join { .. }).then_some(site.host));
    let mut pending: Vec<&Plan> = site.host.children();
    while let Some(operator) = pending.pop() {
        found.push(operator);
        let tests_only = matches!(operator.kind(), PlanKind::Join { .. }) && !reshapes(operator, false);
        pending.extend(operator.children::<Plan>().into_iter().take(if tests_only { 1 } else { usize::MAX }));
    }
    found
}

/// Whether it matters on which side of this operator a call draws.
fn reshapes(operator: &Plan, for_condition: bool) -> bool {
    match operator.kind() {
        PlanKind::Join { kind, .. } => !matches!(kind, JoinKind::LeftSemi | JoinKind::LeftAnti),
        PlanKind::Aggregate { .. }
        | PlanKind::Distinct { .. }
        | PlanKind::Expand { .. }
        | PlanKind::Generate { .. } => true,
        PlanKind::Intersect { .. } | PlanKind::Except { .. } => true,
        PlanKind::Limit { .. } | PlanKind::Offset { .. } | PlanKind::Window { .. } => for_condition,
        _ => false,
    }
}
