//! `--trace` and `--stats`, for any tree.

use std::cmp::Reverse;

use similar::ChangeTag;

use super::picture::{Film, Row};
use super::{Json, json};
use crate::authoring::lowerings::{Call, MAX_CALLS};
use crate::{LoadedPack, RuleStats, Run, Search};

/// Deeper nodes are indented no further, or the text would grow quadratically.
const MAX_INDENT: usize = 50;

pub(super) fn add_steps(Film { frames, cut, .. }: Film<'_>, object: &mut Json) {
    let steps = frames.into_iter().map(|(step, rows)| {
        let (rule, (file, line), diff) = (step.rule.name(), step.rule.location(), diff(&rows));
        let mut object = json!({ "batch": &*step.batch, "iteration": step.iteration, "rule": rule, "file": file, "line": line, "diff": diff });
        if step.is_reversed {
            object["reversed"] = json!(true);
        }
        object
    });
    object["trace"] = steps.collect();
    if let Some(cut) = cut {
        object["trace_cut"] = json!(cut);
    }
}

pub(super) fn stats<T>(run: &Run<T>) -> Json {
    let each = |stats: RuleStats| json!({ "attempts": stats.attempts, "firings": stats.firings, "micros": micros(stats) });
    tried(run).into_iter().map(|(rule, stats)| (rule, each(stats))).collect()
}

pub(super) fn steps(Film { frames, cut, .. }: Film<'_>, has_searched: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, (step, rows)) in (1..).zip(frames) {
        let (rule, (file, line), batch) = (step.name(), step.rule.location(), &step.batch);
        lines.extend((number > 1).then(String::new));
        lines.push(format!("{number}. {rule}: batch {batch}, iteration {}, {file}:{line}", step.iteration));
        lines.extend(diff(&rows));
    }
    lines.extend(cut);
    let nothing = if has_searched { "no rule led to a cheaper term" } else { "no rule fired" };
    if lines.is_empty() { vec![nothing.to_owned()] } else { lines }
}

/// The calls of lowerings, each below the one that made it.
pub(super) fn calls(pack: &LoadedPack, calls: &[Call]) -> Vec<String> {
    let (program, mut lines) = (pack.program(), Vec::new());
    let Some(abridge) = calls.first().map(|root| pack.abridge(&root.arguments[0])) else { return lines };
    for call in calls {
        let (lowering, indent) = (&program[call.lowering], "  ".repeat(MAX_INDENT.min(call.depth)));
        let node = pack.briefly(&lowering.locals[0].ty, &call.arguments[0], &abridge);
        lines.push(match pack.taker(call).map(|rule| &program[rule].header).zip(call.outcome.as_ref()) {
            Some((rule, (_, result))) => {
                let (file, result) =
                    (&program[rule.span.file], pack.briefly(&lowering.result, result, &abridge));
                format!(
                    "{indent}{} ({}:{}): {node} => {result}",
                    rule.name,
                    file.path,
                    file.line_of(rule.span.start)
                )
            }
            None => format!("{indent}no result: {node}"),
        });
    }
    lines.extend(
        (calls.len() == MAX_CALLS).then(|| format!("the trace ends at its limit of {MAX_CALLS} calls")),
    );
    lines
}

/// The rows that changed, and their neighbours.
fn diff(rows: &[(ChangeTag, Row)]) -> Vec<String> {
    let changed = |at: usize| rows.get(at).is_some_and(|(tag, _)| *tag != ChangeTag::Equal);
    let shown: Vec<usize> =
        (0..rows.len()).filter(|at| (at.saturating_sub(1)..=at + 1).any(changed)).collect();
    let top = shown.iter().map(|at| rows[*at].1.depth).min().unwrap_or(0);
    let mut lines = Vec::new();
    for (position, at) in shown.iter().enumerate() {
        lines.extend((position > 0 && shown[position - 1] + 1 < *at).then(|| "  ...".to_owned()));
        let (tag, Row { depth, label }) = &rows[*at];
        lines.push(format!("{tag} {}{label}", "  ".repeat(MAX_INDENT.min(depth - top))));
    }
    lines
}

pub(super) fn table<T>(run: &Run<T>) -> Vec<String> {
    let rows = tried(run).into_iter().map(|(rule, stats)| {
        format!("{:>9} {:>8} {:>10.1}  {rule}", stats.attempts, stats.firings, micros(stats))
    });
    let searches = run.searches.iter().map(Search::to_string);
    [format!("{:>9} {:>8} {:>10}  rule", "attempts", "firings", "µs")]
        .into_iter()
        .chain(rows)
        .chain(searches)
        .collect()
}

/// What to say of the searches that ran out of their budget: all of the first, and the number of the others.
pub(super) fn shortfalls<T>(run: &Run<T>) -> Vec<String> {
    let mut short = run.searches.iter().filter(|search| search.ran_out());
    let (first, others) = (short.next().map(Search::to_string), short.count());
    first.into_iter().chain((others > 0).then(|| format!("so did {others} more searches"))).collect()
}

/// What each search did.
pub(super) fn searches<T>(run: &Run<T>) -> Json {
    let each = |search: &Search| {
        let Search { batch, rounds, rows, classes, costs, .. } = search;
        json!({ "batch": &**batch, "complete": !search.ran_out(), "rounds": rounds, "rows": rows, "classes": classes, "cost": costs[1], "summary": search.to_string() })
    };
    run.searches.iter().map(each).collect()
}

/// The rules that were tried, the slowest first.
fn tried<T>(run: &Run<T>) -> Vec<(&str, RuleStats)> {
    let mut stats: Vec<_> = run.stats().filter(|(_, stats)| stats.attempts > 0).collect();
    stats.sort_by_key(|(_, stats)| Reverse(stats.time));
    stats
}

fn micros(stats: RuleStats) -> f64 {
    stats.time.as_nanos() as f64 / 1000.0
}
