//! The warnings that the user's rules give rise to, at their places in the text.

use std::any::Any;

use rustc_hash::FxHashSet;

use super::query::{Findings, Query};
use crate::LintReport;
use crate::sql::analyze::{Node, Place};
use crate::sql::{Plan, PlanKind, SqlError};

impl Query {
    /// Each report as a warning, in the order of the text. Those that would read alike are one.
    pub(crate) fn placed<'r>(
        &self,
        reports: &'r [LintReport<Plan>],
        findings: &Findings,
    ) -> Vec<(&'r LintReport<Plan>, SqlError)> {
        // The lints see a view where it is read.
        let Some(places) = findings.places.as_ref().filter(|_| !self.defines_view()) else {
            return Vec::new();
        };
        let place_of = |report: &LintReport<Plan>| {
            let plan = report.node().cloned().map(Node::Plan);
            let node = plan.or_else(|| report.node().cloned().map(Node::Expr));
            let above = || report.place(|node: &dyn Any| places.of(&Node::of(node)?).cloned());
            let place = node.and_then(|node| places.within(node).cloned()).or_else(above);
            place.unwrap_or(Place { span: self.syntax.span, view: None })
        };
        let mut placed: Vec<_> = reports.iter().map(|report| (report, place_of(report))).collect();
        placed.sort_by_key(|(_, place)| (place.in_query().start, place.span.start));
        let mut seen = FxHashSet::default();
        let warnings = placed.into_iter().filter_map(|(report, Place { span, view })| {
            let fault = span.fault(format!("{} [{}]", report.message, report.rule.name()));
            let warning = match view {
                None => fault.within(&self.source),
                Some((view, read_at)) => {
                    let (name, line) = (view.name.last()?, self.source.line(read_at));
                    let help =
                        format!("this is in the view `{name}`, which {}:{line} reads", self.source.path);
                    fault.help(help).within(&view.source)
                }
            };
            let key = (warning.path().to_owned(), span.range(), warning.message().to_owned());
            seen.insert(key).then_some((report, warning))
        });
        warnings.collect()
    }

    /// Lets the columns whose names only Spark knows be printed under the analyzer's guesses, with a warning for each.
    pub(crate) fn accept_guessed_names(
        &self,
        plan: &Plan,
        findings: &mut Findings,
    ) -> impl Iterator<Item = SqlError> {
        let guessed = std::mem::take(&mut findings.guessed_names).into_iter().filter(|_| self.names_matter());
        let warnings = guessed.filter_map(|(position, span)| {
            let PlanKind::Query { columns, .. } = plan.kind() else { return None };
            let name = &columns.get(position)?.name;
            let fault = span
                .fault(format!("this column is now called `{name}`, which may not be Spark's name for it"));
            Some(fault.help("give it an alias").within(&self.source))
        });
        warnings.collect::<Vec<_>>().into_iter()
    }

    /// Says that a rule does not reach into an item that is kept as it was typed.
    pub(crate) fn hides_from(&self, rule: &str, findings: &Findings) -> Option<SqlError> {
        let message = format!("`{rule}` is not applied inside a column whose name only Spark knows");
        Some(findings.typed_item?.fault(message).help("give each such column an alias").within(&self.source))
    }
}
