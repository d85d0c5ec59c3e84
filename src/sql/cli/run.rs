//! `treewright run`

use std::io;

use clap::ValueEnum;

use super::input::{Failure, Inputs, Mode};
use super::rewriting::{Rewriter, Rewritten, explain_tuning, load};
use crate::cli::{Console, Json, Report, Rules, Tool, json};
use crate::grow;
use crate::sql::catalog::{Purpose, TimeZone};
use crate::sql::{DataType, Datum, EvalError, Evaluator, Field, Optimizer, PlanKind, Query, Rows, Value};

const EXAMPLES: &str = "\
Examples:
  treewright run -c 'CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2); SELECT sum(a) FROM t'
  treewright run --no-optimize --format json script.sql";

/// Run the queries of Spark SQL scripts on their inserted rows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    rules: Rules,

    /// Also apply the rewrites that are meant to save run time, and say which did
    #[arg(long)]
    tune: bool,

    /// What to print for each query
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Run each query as it is written, but for the user's altering rules and lints
    #[arg(long)]
    no_optimize: bool,

    /// Exit with status 1 after any warning, such as a lint's report
    #[arg(long)]
    deny_warnings: bool,

    /// Give up on a query after this many steps: values in rows made, and pairs of rows tried
    #[arg(long, value_name = "STEPS", default_value_t = Evaluator::DEFAULT_BUDGET)]
    budget: u64,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// The rows under their column names
    #[default]
    Text,
    /// One object a line, with the rows
    Json,
}

pub(crate) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    let base = if args.tune { Optimizer::tuned() } else { Optimizer::new() };
    let (mut executor, packs) = match load(&args.rules, tool, base, None) {
        Ok(loaded) => loaded,
        Err(report) => return console.print(report),
    };
    if args.no_optimize {
        executor = executor.retain_rules(|rule| rule.is_altering() || rule.is_lint());
    }
    let has_user_rules = !packs.is_empty() && executor.batches().any(|batch| !batch.rules().is_empty());
    let rewriter = Rewriter::new(executor, has_user_rules);
    let json = args.format == Format::Json;
    let mode = Mode { json, parallel: true, purpose: Purpose::Run, user_rules: rewriter.user_rules };
    let answer = |source: &str, query: &Query, report: &mut Report| -> Result<(), Failure> {
        let Rewritten { run, findings, reports, .. } = rewriter.rewrite(source, query, 1, report)?;
        explain_tuning(source, query, &run, report);
        if findings.reads_time_zone && query.catalog().time_zone() == TimeZone::Other {
            let error = EvalError::unsupported("a query in a time zone other than UTC");
            return Err(format!("{source}:{}: {error}", query.line()).into());
        }
        let plan = run.tree;
        let PlanKind::Query { columns, .. } = plan.kind() else {
            return Err(format!("{source}: a rule replaced the `Query` at the root of the plan").into());
        };
        let evaluator = Evaluator::new(query.catalog()).with_budget(args.budget);
        let result = evaluator.run(&plan).map_err(|error| format!("{source}:{}: {error}", query.line()))?;
        match args.format {
            Format::Text => write_table(columns, &result, report),
            Format::Json => {
                let types = || columns.iter().map(|column| &column.data_type);
                let rows = result.rows().iter().map(|row| json_list(row.iter().zip(types())));
                let mut object = json!({ "source": source, "rows": rows.collect::<Json>() });
                if let Some(reports) = reports {
                    object["reports"] = reports;
                }
                report.line(object);
            }
        }
        Ok(())
    };
    args.inputs.for_each_script(mode, console, |source, _, script, report| {
        let script = script.with_user_rules(has_user_rules.then(|| rewriter.optimizer.clone()));
        let lint = |write: &Query, report: &mut Report| rewriter.lint(write, report);
        mode.for_each_query(source, script, report, lint, |query, report| answer(source, query, report));
        if args.deny_warnings {
            report.deny_warnings();
        }
    })
}

/// The value cast to a string or, where that fails, as a literal.
fn text(datum: &Datum, data_type: &DataType) -> String {
    let value = Value::new(data_type.clone(), datum.clone());
    let cast = value.cast(&DataType::String).ok();
    cast.as_ref().and_then(Value::as_str).map_or_else(|| value.to_string(), str::to_owned)
}

fn json_list<'a>(items: impl IntoIterator<Item = (&'a Datum, &'a DataType)>) -> Json {
    grow(|| items.into_iter().map(|(datum, data_type)| json_value(datum, data_type)).collect())
}

fn json_value(datum: &Datum, data_type: &DataType) -> Json {
    match (datum, data_type) {
        (Datum::Null, _) => Json::default(),
        (Datum::Boolean(truth), _) => json!(truth),
        (Datum::Int(number), _) if data_type.is_integral() => json!(number),
        // By way of its own shortest digits, a float does not grow those of a double.
        (Datum::Float(number), _) if number.is_finite() => {
            json!(text(datum, data_type).parse().unwrap_or(*number))
        }
        (Datum::Array(elements), DataType::Array(element)) => {
            json_list(elements.iter().map(|each| (each, &**element)))
        }
        (Datum::Map(entries), DataType::Map(types)) => {
            entries.iter().map(|(key, value)| json_list([(key, &types.0), (value, &types.1)])).collect()
        }
        (Datum::Struct(values), DataType::Struct(_)) => json_list(values.iter().zip(data_type.parts())),
        _ => json!(text(datum, data_type)),
    }
}

/// Keeps a cell on its line, and keeps it from driving the terminal.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

fn write_table(columns: &[Field], result: &Rows, report: &mut Report) {
    let header: Vec<String> = columns.iter().map(|column| printable(&column.name)).collect();
    let cells = |row: &Vec<Datum>| -> Vec<String> {
        row.iter().zip(columns).map(|(datum, column)| printable(&text(datum, &column.data_type))).collect()
    };
    let body: Vec<_> = result.rows().iter().map(cells).collect();
    let width = |cell: &String| cell.chars().count();
    let widths: Vec<usize> = (0..columns.len())
        .map(|at| body.iter().map(|row| width(&row[at])).fold(width(&header[at]), usize::max))
        .collect();
    let line = |row: &[String]| {
        let padded = row.iter().zip(columns).zip(&widths).map(|((cell, column), widest)| {
            let padding = " ".repeat(widest - width(cell));
            if column.data_type.is_numeric() { padding + cell } else { format!("{cell}{padding}") }
        });
        padded.collect::<Vec<_>>().join(" | ").trim_end().to_owned()
    };
    report.heading(line(&header));
    report.line(widths.iter().map(|&widest| "-".repeat(widest)).collect::<Vec<_>>().join("-+-"));
    body.iter().for_each(|row| report.line(line(row)));
    report.line(format_args!("({} {})", body.len(), if body.len() == 1 { "row" } else { "rows" }));
}
