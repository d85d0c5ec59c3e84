//! What `optimize` and `run` do to a query: they analyze it, run the rules, and say what those had to say.

use std::time::{Duration, Instant};

use super::input::Failure;
use crate::cli::{Json, Report, Rules, Tool, json};
use crate::sql::analyze::Requests;
use crate::sql::catalog::UserRules;
use crate::sql::script::Findings;
use crate::sql::{Analysis, Optimizer, Plan, Query, rules};
use crate::{Batch, Executor, LoadedPack, Rule, Run, Stop};

/// The optimizer with the user's rules.
pub(super) struct Rewriter {
    pub(super) optimizer: Optimizer,
    pub(super) user_rules: UserRules,
    has_lints: bool,
}

pub(super) struct Rewritten {
    pub(super) before: Plan,
    pub(super) run: Run<Plan>,
    pub(super) time: Duration,
    pub(super) findings: Findings,
    /// `None` if there are no lints.
    pub(super) reports: Option<Json>,
}

/// The executor and the packs that were loaded for it, or a report of what is wrong with them.
pub(super) fn load(
    files: &Rules,
    tool: &Tool,
    base: Optimizer,
    last: Option<Batch>,
) -> Result<(Executor, Vec<LoadedPack>), Report> {
    files.executor_with::<Plan>(tool, "SQL plans", |packs| {
        let joined = packs.iter().fold(base, Optimizer::with_rules).executor().clone();
        last.into_iter().fold(joined, Executor::then)
    })
}

impl Rewriter {
    pub(super) fn new(executor: Executor, has_user_rules: bool) -> Rewriter {
        let has = |test: fn(&Rule) -> bool| executor.batches().flat_map(Batch::rules).any(test);
        let user_rules = match has_user_rules {
            true if has(Rule::is_altering) => UserRules::Altering,
            true => UserRules::Keeping,
            false => UserRules::None,
        };
        Rewriter { user_rules, has_lints: has(Rule::is_lint), optimizer: executor.into() }
    }

    /// Optimizes the query `repeat` times. It is an error if the run has no plan to use.
    pub(super) fn rewrite(
        &self,
        source: &str,
        query: &Query,
        repeat: u32,
        report: &mut Report,
    ) -> Result<Rewritten, Failure> {
        if self.user_rules == UserRules::Altering
            && let Some((scan, refusal)) = query.replaced_table()
            && let run = self.optimizer.optimize(&scan)
            && (self.has_altered(&run) || self.optimizer.fails_at(&run.stop))
        {
            return Err(refusal.into());
        }
        let requests = Requests { places: self.has_lints, open_items: false };
        let analysis = query.analyze_with(requests)?;
        analysis.warnings.iter().for_each(|warning| report.warning(warning));
        let mut outcome = self.timed(analysis);
        let mut times = vec![outcome.time];
        for _ in 1..repeat {
            // A fresh plan each time, since nodes keep what the optimizer has learned about them.
            times.push(self.timed(query.analyze()?).time);
        }
        times.sort_unstable();

        // An item that is kept as it was typed hides its parts, so the user's rules also see the query without that.
        let open = (self.user_rules != UserRules::None && outcome.findings.typed_item.is_some())
            .then(|| query.analyze_with(Requests { open_items: true, ..requests }))
            .transpose()?
            .map(|analysis| self.timed(analysis));
        let reports = self.report_lints(query, open.as_ref().unwrap_or(&outcome), report);
        if let Some(open) = open {
            outcome = self.choose(query, outcome, open, report);
        }
        self.check(source, &outcome.run, report)?;
        let time = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2;
        Ok(Rewritten { time, reports, ..outcome })
    }

    /// Only reports what the lints say. Whatever else is wrong with the query is left to those who run it.
    pub(super) fn lint(&self, query: &Query, report: &mut Report) {
        if self.has_lints
            && let Ok(analysis) = query.analyze_with(Requests { places: true, open_items: true })
        {
            self.report_lints(query, &self.timed(analysis), report);
        }
    }

    /// Whether a rule that is meant to change the result has fired.
    pub(super) fn has_altered(&self, run: &Run<Plan>) -> bool {
        run.firings().any(|(name, _)| self.loaded_rule(name).is_some_and(Rule::is_altering))
    }

    fn loaded_rule(&self, name: &str) -> Option<&Rule> {
        self.optimizer
            .executor()
            .batches()
            .flat_map(Batch::rules)
            .find(|rule| rule.is_loaded() && rule.name() == name)
    }

    fn timed(&self, Analysis { plan: before, findings, .. }: Analysis) -> Rewritten {
        let start = Instant::now();
        let run = self.optimizer.optimize(&before);
        Rewritten { time: start.elapsed(), before, run, findings, reports: None }
    }

    /// A rule that fires only in the `open` query costs a column the name that Spark would give it. Only one that
    /// alters may do that, and it must.
    fn choose(&self, query: &Query, typed: Rewritten, mut open: Rewritten, report: &mut Report) -> Rewritten {
        let firings =
            |name: &str| typed.run.firings().find(|(own, _)| *own == name).map_or(0, |(_, count)| count);
        let missed = open.run.firings().filter(|&(name, count)| count > firings(name));
        let missed: Vec<&Rule> = missed.filter_map(|(name, _)| self.loaded_rule(name)).collect();
        if missed.iter().any(|rule| rule.is_altering()) || self.optimizer.fails_at(&open.run.stop) {
            query
                .accept_guessed_names(&open.before, &mut open.findings)
                .for_each(|warning| report.warning(warning));
            return open;
        }
        let warnings = missed.iter().filter_map(|rule| query.hides_from(rule.name(), &typed.findings));
        warnings.for_each(|warning| report.warning(warning));
        typed
    }

    fn report_lints(&self, query: &Query, outcome: &Rewritten, report: &mut Report) -> Option<Json> {
        let objects = query.placed(&outcome.run.reports, &outcome.findings).into_iter().map(|(lint, warning)| {
            report.warning(&warning);
            let (end_line, end_column) = warning.end();
            json!({
                "rule": lint.rule.name(), "message": &*lint.message, "source": warning.path(),
                "line": warning.line(), "column": warning.column(), "end_line": end_line, "end_column": end_column,
            })
        });
        self.has_lints.then(|| objects.collect())
    }

    /// An error if the run has no plan to use. Anything else that it left undone gets a warning.
    fn check(&self, source: &str, run: &Run<Plan>, report: &mut Report) -> Result<(), String> {
        if self.optimizer.fails_at(&run.stop) {
            return Err(format!("{source}: {}", run.stop));
        }
        if run.stop != Stop::Done {
            report.warning(format_args!("{source}: the optimizer stopped early: {}", run.stop));
        }
        if run.inference_cut_short {
            report.warning(format_args!(
                "{source}: inference ran out of its budget; the plan is correct, but may lack some filters"
            ));
        }
        Ok(())
    }
}

/// Says which rewrites of `--tune` were applied, and why each should pay.
pub(super) fn explain_tuning(source: &str, query: &Query, run: &Run<Plan>, report: &mut Report) {
    for (rule, _) in run.firings() {
        if let Some(note) = rules::tuning_note(&rule.into()) {
            report.note(format_args!("{source}:{}: {note} [{rule}]", query.line()));
        }
    }
}
