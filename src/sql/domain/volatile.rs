//! Finds a nondeterministic call that a rewrite has moved, so that it draws for other rows than before.

use std::mem::discriminant;

use super::shape::{conditions, subquery_plan};
use crate::Tree;
use crate::sql::rules::{deterministic, outer_columns, repeatable};
use crate::sql::{Expr, ExprKind, JoinKind, Plan, PlanKind};

/// Where a call is evaluated.
struct Site<'p> {
    call: &'p Expr,
    occurrence: i64,
    host: &'p Plan,
    /// The operators above the host, those of enclosing queries included.
    ancestors: Vec<&'p Plan>,
    /// For each subquery around it, whether that runs again for each row.
    correlated: Vec<bool>,
}

/// A call that an operator has crossed, or that has entered or left a correlated subquery.
pub(super) fn moved_call<'p>(before: &'p Plan, after: &Plan) -> Option<&'p Expr> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    collect_sites(before, &[], &[], &mut old);
    collect_sites(after, &[], &[], &mut new);
    let moved =
        old.iter().find(|old| new.iter().any(|new| new.occurrence == old.occurrence && has_moved(old, new)));
    moved.map(|site| site.call)
}

fn has_moved(old: &Site<'_>, new: &Site<'_>) -> bool {
    // Below a limit or a window, a condition changes what they see. A value does not.
    let filters = [old, new].iter().any(|site| conditions(site.host).iter().any(|cond| !deterministic(cond)));
    // A random order of some rows is the same whether the others go before or after it.
    let shuffles = [old, new].iter().all(|site| matches!(site.host.kind(), PlanKind::Sort { .. }));
    let (old_feeders, new_feeders) = (feeders(old), feeders(new));
    let crossed = |operator: &&Plan| {
        let alike = |other: &&&Plan| {
            discriminant(other.kind()) == discriminant(operator.kind()) && reshapes(other, filters)
        };
        let change = |old: &[&Plan], new: &[&Plan]| {
            new.iter().filter(alike).count().cmp(&old.iter().filter(alike).count())
        };
        let below = change(&old_feeders, &new_feeders);
        below.is_ne() && below == change(&old.ancestors, &new.ancestors).reverse()
    };
    let is_join = |site: &Site<'_>| matches!(site.host.kind(), PlanKind::Join { .. });
    let into_pairs = tests_only(new.host) && !is_join(old);
    let changes_query = old.correlated.len() != new.correlated.len()
        && old.correlated.contains(&true) != new.correlated.contains(&true);
    let matters = |operator: &&&Plan| !(shuffles && matches!(operator.kind(), PlanKind::Filter { .. }));
    changes_query || into_pairs || old_feeders.iter().chain(&new_feeders).filter(matters).any(crossed)
}

fn collect_sites<'p>(host: &'p Plan, ancestors: &[&'p Plan], correlated: &[bool], sites: &mut Vec<Site<'p>>) {
    if *repeatable(host) {
        return;
    }
    let with_host = [ancestors, &[host]].concat();
    let mut pending: Vec<&Expr> = host.children();
    while let Some(call) = pending.pop() {
        if let ExprKind::Volatile { occurrence, .. } = *call.kind() {
            sites.push(Site {
                call,
                occurrence,
                host,
                ancestors: ancestors.to_vec(),
                correlated: correlated.to_vec(),
            });
        }
        if let Some(inner) = subquery_plan(call) {
            collect_sites(
                inner,
                &with_host,
                &[correlated, &[!outer_columns(inner).is_empty()]].concat(),
                sites,
            );
        }
        pending.extend(call.children::<Expr>());
    }
    host.children().into_iter().for_each(|input| collect_sites(input, &with_host, correlated, sites));
}

/// The operators that make the rows for which a call draws. A join's condition draws for its pairs.
fn feeders<'p>(site: &Site<'p>) -> Vec<&'p Plan> {
    let mut found = Vec::from_iter(matches!(site.host.kind(), PlanKind::Join { .. }).then_some(site.host));
    let mut pending: Vec<&Plan> = site.host.children();
    while let Some(operator) = pending.pop() {
        found.push(operator);

        pending.extend(operator.children::<Plan>().into_iter().take(if tests_only(operator) {
            1
        } else {
            usize::MAX
        }));
    }
    found
}

fn tests_only(operator: &Plan) -> bool {
    matches!(operator.kind(), PlanKind::Join { kind: JoinKind::LeftSemi | JoinKind::LeftAnti, .. })
}

/// Whether it matters on which side of this operator a call draws.
fn reshapes(operator: &Plan, for_condition: bool) -> bool {
    match operator.kind() {
        PlanKind::Filter { .. } | PlanKind::Join { .. } => true,
        PlanKind::Aggregate { .. }
        | PlanKind::Distinct { .. }
        | PlanKind::Expand { .. }
        | PlanKind::Generate { .. } => true,
        PlanKind::Intersect { .. } | PlanKind::Except { .. } => true,
        PlanKind::Limit { .. } | PlanKind::Offset { .. } | PlanKind::Window { .. } => for_condition,
        _ => false,
    }
}
