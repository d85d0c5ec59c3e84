//! Rows scanned and CPU time, without the pack and with it. Each time is a median, and runs alternate.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use cpu_time::ProcessTime;
use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion::prelude::{SessionConfig, SessionContext};
use treewright_datafusion::Optimizer;

use crate::data::Tables;
use crate::{Result, queries, rows};

/// A query runs at least the first number of times, and on until it has had its time or the last number.
const RUNS: RangeInclusive<usize> = 3..=21;
const TIME: Duration = Duration::from_secs(3);

/// One run of a query. Times are in milliseconds, and `total` includes `planning`.
pub struct Measurement {
    pub rows: Vec<String>,
    pub scanned: usize,
    planning: f64,
    total: f64,
}

/// A session without the pack, and one with it.
pub async fn sessions(
    tables: &Tables,
    optimizer: &Optimizer,
    dynamic_filters: bool,
) -> Result<[SessionContext; 2]> {
    let mut config = SessionConfig::new();
    config
        .options_mut()
        .set("datafusion.optimizer.enable_dynamic_filter_pushdown", &dynamic_filters.to_string())?;
    let [stock, ours] = [config.clone(), config].map(SessionContext::new_with_config);
    optimizer.install(&ours);
    tables.register(&stock).await?;
    tables.register(&ours).await?;
    Ok([stock, ours])
}

pub async fn measure(context: &SessionContext, sql: &str) -> Result<Measurement> {
    let start = ProcessTime::now();
    let elapsed = || start.elapsed().as_secs_f64() * 1000.0;
    let plan = context.sql(sql).await?.create_physical_plan().await?;
    let planning = elapsed();
    let batches = collect(plan.clone(), context.task_ctx()).await?;
    Ok(Measurement { total: elapsed(), planning, scanned: scanned(&plan), rows: rows(&batches)? })
}

fn scanned(plan: &Arc<dyn ExecutionPlan>) -> usize {
    match &plan.children()[..] {
        [] => plan.metrics().and_then(|metrics| metrics.output_rows()).unwrap_or(0),
        children => children.iter().copied().map(scanned).sum(),
    }
}

async fn compare(sessions: &[SessionContext; 2], sql: &str) -> Result<[Measurement; 2]> {
    let (mut runs, start) = ([Vec::new(), Vec::new()], ProcessTime::now());
    for _ in (1..=*RUNS.end()).take_while(|run| run <= RUNS.start() || start.elapsed() < TIME) {
        for (context, runs) in sessions.iter().zip(&mut runs) {
            runs.push(measure(context, sql).await?);
        }
    }
    let [stock, ours] = runs.map(|mut runs| {
        runs.sort_by(|a, b| a.planning.total_cmp(&b.planning));
        let middle = runs.len() / 2;
        let planning = runs[middle].planning;
        runs.sort_by(|a, b| a.total.total_cmp(&b.total));
        Measurement { planning, ..runs.swap_remove(middle) }
    });
    if stock.rows == ours.rows { Ok([stock, ours]) } else { Err(format!("the results differ: {sql}").into()) }
}

pub async fn missed(scale: f64) -> Result<()> {
    let tables = Tables::narrow(scale)?;
    println!("| # | query | rows scanned | ms | faster | no dynamic filters: rows scanned | ms | faster |");
    println!("{}|", "| --- ".repeat(8));
    for (number, (name, sql)) in (1..).zip(queries::missed(scale)) {
        let mut line = format!("| {number} | {name} |");
        for dynamic_filters in [true, false] {
            let sessions = sessions(&tables, &queries::optimizer_for(name), dynamic_filters).await?;
            let [stock, ours] = compare(&sessions, &sql).await?;
            write!(line, " {} → {} |", stock.scanned, ours.scanned)?;
            write!(line, " {:.0} → {:.0} | {:.1}× |", stock.total, ours.total, stock.total / ours.total)?;
        }
        println!("{line}");
    }
    Ok(())
}

pub async fn tpch(scale: f64) -> Result<()> {
    let tables = Tables::tpch(scale)?;
    let sessions = sessions(&tables, &Optimizer::inference(), true).await?;
    let change = |before: f64, after: f64| {
        format!("{before:.1} → {after:.1} | {:+.0}%", (after / before - 1.0) * 100.0)
    };
    println!("| # | rows scanned | planning, ms | | in all, ms | |\n{}|", "| --- ".repeat(6));
    let (mut planning, mut total) = ([0.0; 2], [0.0; 2]);
    for (number, sql) in (1..).zip(queries::tpch()) {
        let [stock, ours] = compare(&sessions, &sql).await?;
        let times = [change(stock.planning, ours.planning), change(stock.total, ours.total)].join(" | ");
        println!("| {number} | {} → {} | {times} |", stock.scanned, ours.scanned);
        planning = [planning[0] + stock.planning, planning[1] + ours.planning];
        total = [total[0] + stock.total, total[1] + ours.total];
    }
    println!("| all | | {} | {} |", change(planning[0], planning[1]), change(total[0], total[1]));
    Ok(())
}
