//! A view is analyzed again at each use. It is then written out where that is sure to mean the same, and else
//! stays a name.

use std::mem;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::{Binding, Relation, Scope};
use super::zone::zoned;
use super::{Analyzer, project, too_deep};
use crate::sql::catalog::{Caching, Entry, Object, Purpose, TimeZone, UserRules, View};
use crate::sql::error::{Fallible, Span};
use crate::sql::limits::MAX_PLAN_DEPTH;
use crate::sql::parse::ast::{Name, dotted, span_of_all};
use crate::sql::written::Form;
use crate::sql::{Col, DataType, Expr, ExprKind, Item, Plan, PlanKind, Table, rules};
use crate::{IdSet, List, Str, Tree};

/// What the analyzer keeps about the views that a query reads.
#[derive(Default)]
pub(super) struct Views {
    /// Those under analysis, outermost first.
    open: Vec<Arc<View>>,
    /// The name of the outermost in the query.
    read_at: Span,
    /// When each of them was declared.
    open_since: FxHashSet<u64>,
    /// Why the innermost cannot be written out.
    obstacle: Option<String>,
    /// While a view is declared, the temporary ones that it reads. Views are then known by their columns alone.
    pub(super) read_by_new_view: Option<FxHashSet<Str>>,
    /// Whether all should stay names, because Spark keeps the query's text and reads them again later.
    pub(super) stay_names: bool,
}

impl Views {
    pub(super) fn innermost(&self) -> Option<&View> {
        self.open.last().map(|view| &**view)
    }

    /// The view whose text is under analysis, and the name in the query that leads to it.
    pub(super) fn place(&self) -> Option<(Arc<View>, Span)> {
        self.open.last().map(|view| (Arc::clone(view), self.read_at))
    }

    pub(super) fn note_temporary(&mut self, name: &Str) {
        self.read_by_new_view.iter_mut().for_each(|names| names.extend([name.clone()]));
    }

    pub(super) fn obstruct(&mut self, reason: impl FnOnce() -> String) {
        self.obstacle.get_or_insert_with(reason);
    }
}

impl Analyzer<'_> {
    pub(crate) fn keep_views_as_names(&mut self) {
        self.views.stay_names = true;
    }

    pub(super) fn view(
        &mut self,
        entry: &Entry<Object>,
        view: &Arc<View>,
        caching: Caching,
        name: &[Name],
        qualifier: &List<Str>,
    ) -> Fallible<Relation> {
        let span = span_of_all(name);
        // What the view read when it was declared refuses an exponential one before any of the work.
        let (reads_before, warnings_before) = (self.reads, self.undeclared.len());
        self.count_reads(view.reads, span)?;
        let bind = |cols: Vec<Col>| -> Scope {
            let columns = cols.into_iter().zip(&view.columns).map(|(col, column)| Binding {
                qualifier: qualifier.clone(),
                ..Binding::new(col, column.data_type.clone(), Name::new(column.name.clone(), span))
            });
            columns.collect()
        };
        if self.views.read_by_new_view.is_some() {
            let scope = bind(view.columns.iter().map(|_| self.fresh()).collect());
            return Ok(Relation { plan: Plan::Empty(scope.fields()), scope });
        }
        self.reads = reads_before;
        let outer_obstacle = self.views.obstacle.take();
        let body = self.view_body(entry.time, view, name)?;
        let cols = columns_by_name(view, &body.scope).ok_or_else(|| {
            span.fault(format!(
                "the columns of the view `{}` have changed since it was declared",
                dotted(name)
            ))
        })?;
        let obstacle = mem::replace(&mut self.views.obstacle, outer_obstacle);
        let obstacle = obstacle.or_else(|| self.change_of_meaning(entry, view, &body.plan));
        if self.writes_out(entry, view, caching, &body.plan, obstacle, name)? {
            let plan = Plan::SubqueryAlias(dotted_parts(&view.name), body.plan);
            return Ok(Relation { plan, scope: bind(cols) });
        }
        self.reads = reads_before + 1;
        self.undeclared.truncate(warnings_before);
        let printed_name = self.printed_name(entry, name);
        let (plan, cols) = self.scan_of_view(printed_name, view, &cols, &body.plan);
        Ok(Relation { plan, scope: bind(cols) })
    }

    /// The view's text may be in another script, so whatever is said about it points at its use.
    fn view_body(&mut self, time: u64, view: &Arc<View>, name: &[Name]) -> Fallible<Relation> {
        let span = span_of_all(name);
        if !self.views.open_since.insert(time) {
            return Err(span.fault(format!("the view `{}` reads itself", dotted(name))));
        }
        if self.views.open.len() >= MAX_PLAN_DEPTH {
            return Err(too_deep(span));
        }
        if self.views.open.is_empty() {
            self.views.read_at = span;
        }
        self.views.open.push(view.clone());
        let (ctes, warnings) = (mem::take(&mut self.ctes), self.undeclared.len());
        let relation = self.query(&view.query, None).map_err(|fault| {
            fault.moved_to(span).help(format!("this is inside the view `{}`", dotted(name)))
        })?;
        self.undeclared[warnings..].values_mut().for_each(|place| *place = span);
        self.ctes = ctes;
        self.views.open.pop();
        self.views.open_since.remove(&time);
        Ok(relation)
    }

    /// What would make the view's query mean something else here than where it was declared.
    fn change_of_meaning(&self, entry: &Entry<Object>, view: &View, body: &Plan) -> Option<String> {
        let (then, now) = (&view.context, &self.catalog.session().context);
        let is_same_zone = match self.catalog.purpose {
            Purpose::Run => then.zone != TimeZone::Other,
            _ => then.has_zone_of(now),
        };
        let may_be_another = |name: &&Str| {
            let changed = self.catalog.function_changed_at(name);
            changed.is_some_and(|time| time > entry.time)
                || then.place != now.place && (changed.is_some() || self.undeclared.contains_key(*name))
        };
        if !is_same_zone && reads_zone(body) {
            Some("it was declared in another time zone".to_owned())
        } else if view.mentions.variable
            && (then.changes != now.changes || self.catalog.is_from_schema(entry))
        {
            Some("its variables may have had other values".to_owned())
        } else {
            let function = view.mentions.calls.iter().find(may_be_another)?;
            Some(format!("its `{function}` may be another function here"))
        }
    }

    /// Whether the view is written out. It is an error if it must be, and cannot be.
    fn writes_out(
        &self,
        entry: &Entry<Object>,
        view: &View,
        caching: Caching,
        body: &Plan,
        obstacle: Option<String>,
        name: &[Name],
    ) -> Fallible<bool> {
        let catalog = self.catalog;
        let is_from_schema = catalog.is_from_schema(entry);
        // Should the statement that caches it fail, its name would be that of the table which it hides.
        let may_bypass =
            catalog.user_rules == UserRules::Altering && catalog.has_namesake(&name[name.len() - 1]);
        let rules_have_seen_it = caching == Caching::Written && !is_from_schema && !may_bypass;
        if catalog.purpose == Purpose::Run || catalog.has_user_rules() && !rules_have_seen_it {
            let is_frozen = caching != Caching::None && !*rules::repeatable(body);
            let Some(reason) =
                obstacle.or(is_frozen.then(|| "it is cached, and its rows may vary".to_owned()))
            else {
                return Ok(true);
            };
            return Err(span_of_all(name)
                .unsupported(&format!("writing out the view `{}`, as {reason}", dotted(name))));
        }
        // Another session made it, in a time zone of its own.
        let is_foreign = is_from_schema
            && !view.temporary
            && (catalog.purpose == Purpose::Script || catalog.purpose == Purpose::Queries && view.reads_zone);
        Ok(obstacle.is_none() && caching == Caching::None && !is_foreign && !self.views.stay_names)
    }

    /// Reads the view as a table. The rules take a scan to be repeatable and unsorted, and its columns not to raise,
    /// so what `body` lacks of that is put on top in forms that print as nothing.
    fn scan_of_view(&mut self, name: Vec<Str>, view: &View, cols: &[Col], body: &Plan) -> (Plan, Vec<Col>) {
        let columns = view
            .columns
            .iter()
            .zip(cols)
            .map(|(column, col)| self.definition_of(*col, &column.name, &column.data_type));
        let Relation { mut plan, scope } = self.scan(&Table::of_view(name, columns.collect()));
        if !*rules::repeatable(body) || has_order(body) {
            plan = Plan::OpaqueSelect(scope.cols(), List::default(), plan);
        }
        let safe = columns_that_cannot_raise(body);
        let (mut kept, mut items, mut output) = (Vec::new(), Vec::new(), Vec::new());
        for (binding, source) in scope.visible().zip(cols) {
            if safe.as_ref().is_none_or(|safe| safe.contains(source)) {
                kept.push(binding.col);
                output.push(binding.col);
            } else {
                let (col, pieces) = (self.fresh_like(binding.col), vec![Str::default(); 2]);
                let expr = Form::Enclosed.expr(pieces, vec![binding.expr()], binding.data_type.clone());
                items.push(Item { col, expr, name: binding.name.text.clone() });
                output.push(col);
            }
        }
        (project(kept.into_iter().collect::<IdSet<Col>>(), items, plan), output)
    }
}

fn dotted_parts(name: &[Str]) -> String {
    name.iter().map(|part| &**part).collect::<Vec<_>>().join(".")
}

/// For each column of the view, the one of its query that has the same name and type as when it was declared.
fn columns_by_name(view: &View, query: &Scope) -> Option<Vec<Col>> {
    let sources = view.columns.iter().map(|column| &column.source);
    if view.evolves && !query.visible().map(|binding| &binding.name.key).eq(sources) {
        return None;
    }
    let mut by_name: FxHashMap<&Str, Vec<&Binding>> = FxHashMap::default();
    query.visible().for_each(|binding| by_name.entry(&binding.name.key).or_default().push(binding));
    let cols = view.columns.iter().rev().map(|column| {
        let binding = by_name.get_mut(&column.source)?.pop()?;
        (binding.data_type == column.data_type).then_some(binding.col)
    });
    let cols: Vec<Col> = cols.collect::<Option<_>>()?;
    let is_ambiguous = view.columns.iter().any(|column| !by_name[&column.source].is_empty());
    (!is_ambiguous).then(|| cols.into_iter().rev().collect())
}

pub(super) fn reads_zone(plan: &Plan) -> bool {
    let is_zoned = |expr: &Expr| {
        rules::type_of(expr).contains(|part| matches!(part, DataType::Timestamp | DataType::Unknown))
    };
    let mut reads = false;
    plan.for_each(|expr: &Expr| {
        reads |= zoned(expr).is_some()
            || match expr.kind() {
                ExprKind::Literal { .. } => is_zoned(expr),
                ExprKind::Call { function, args, .. }
                | ExprKind::Volatile { function, args, .. }
                | ExprKind::AggregateCall { function, args, .. } => {
                    function.pieces().is_some() && (is_zoned(expr) || args.iter().any(is_zoned))
                }
                _ => false,
            };
    });
    reads
}

fn has_order(plan: &Plan) -> bool {
    let mut found = false;
    plan.for_each(|node: &Plan| {
        found |= matches!(node.kind(), PlanKind::Sort { .. } | PlanKind::Arrange { .. })
    });
    found
}

/// Spark moves a condition on a computed column to where that is computed, so reading the column may raise. `None`
/// if that is so of no column.
fn columns_that_cannot_raise(plan: &Plan) -> Option<FxHashSet<Col>> {
    let (mut safe, mut computed) = (FxHashSet::default(), Vec::new());
    plan.for_each(|node: &Plan| match node.kind() {
        PlanKind::Scan { columns, .. } => safe.extend(columns.iter().map(|column| column.col)),
        PlanKind::Project { items, .. } | PlanKind::OpaqueSelect { items, .. } => computed.extend(items),
        PlanKind::Aggregate { keys, aggregates, .. } => {
            computed.extend(keys);
            safe.extend(aggregates.iter().map(|item| item.col));
        }
        _ => {}
    });
    let mut any_raises = false;
    for Item { col, expr, .. } in computed.into_iter().rev() {
        any_raises |= *rules::can_raise(expr);
        if !*rules::can_raise(expr) && rules::columns(expr).iter().all(|read| safe.contains(&read)) {
            safe.insert(*col);
        }
    }
    any_raises.then_some(safe)
}
