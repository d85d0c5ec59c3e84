//! `treewright optimize`

use std::io;
use std::sync::{Mutex, PoisonError};

use clap::ValueEnum;

use super::input::{Failure, Inputs, Mode};
use super::rewriting::{Rewriter, Rewritten, explain_tuning, load};
use super::script;
use crate::Str;
use crate::cli::{Console, Inspector, Json, Questions, Report, Rules, Tool, json};
use crate::sql::catalog::Purpose;
use crate::sql::{Optimizer, Query, SqlError, rules};

const EXAMPLES: &str = "\
Examples:
  treewright optimize -c 'CREATE TABLE t (a INT); SELECT a FROM t WHERE a + 1 > 2'
  treewright optimize --schema schema.sql --format script job.sql > optimized.sql
  treewright optimize --schema schema.sql --format sql < query.sql
  treewright optimize --schema schema.sql --format json --repeat 100 queries/*.sql
  treewright optimize --schema schema.sql --trace query.sql
  treewright optimize --schema schema.sql --format html query.sql > trace.html";

/// Optimize the queries of Spark SQL scripts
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

    #[command(flatten)]
    questions: Questions,

    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Optimize each query N times, on one thread, and report the median time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,

    /// Exit with status 1 after any warning, such as a lint's report, or of a statement that was copied unread
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// The plan before and after, as trees, and the rules that fired
    #[default]
    Text,
    /// The whole script, ready to submit, with its queries optimized in place
    Script,
    /// Each query and each write, optimized, as Spark SQL
    Sql,
    /// One object a line, with the SQL, the table scans, the rules that fired and the time
    Json,
    /// The plan before and after, for Graphviz
    Dot,
    /// One page for all queries, which draws each plan and steps through its trace
    Html,
}

pub(crate) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    let base = if args.tune { Optimizer::tuned() } else { Optimizer::new() };
    let last = (args.format == Format::Script).then(rules::for_readers);
    let (executor, packs) = match load(&args.rules, tool, base, last) {
        Ok(loaded) => loaded,
        Err(report) => return console.print(report),
    };
    let has_user_rules = !packs.is_empty();
    let inspector = args.questions.inspector(tool, &packs);
    let page = (args.format == Format::Html).then(|| Mutex::new(inspector.page()));
    let rewriter = Rewriter::new(inspector.prepare(executor, page.is_some()), has_user_rules);
    let mode = Mode {
        json: args.format == Format::Json,
        // Threads would disturb each other's timing, and the order of a page.
        parallel: args.repeat.is_none() && page.is_none(),
        purpose: if args.format == Format::Script { Purpose::Script } else { Purpose::Queries },
        user_rules: rewriter.user_rules,
    };
    let checked = |source: &str, query: &Query, report: &mut Report| -> Result<Rewritten, Failure> {
        let outcome = rewriter.rewrite(source, query, args.repeat.unwrap_or(1), report)?;
        explain_tuning(source, query, &outcome.run, report);
        Ok(outcome)
    };
    let explain = |query: &Query, outcome: &Rewritten, report: &mut Report| -> Result<(), Failure> {
        if args.format != Format::Json {
            inspector.write_trace(&outcome.run, args.format == Format::Text, report);
        }
        if inspector.explains() {
            inspector.explain(
                rewriter.optimizer.executor(),
                &query.analyze()?.plan,
                args.format == Format::Text,
                report,
            );
        }
        Ok(())
    };
    args.inputs.for_each_script(mode, console, |source, text, statements, report| {
        if args.format == Format::Script {
            script::print(text, statements, has_user_rules, report, |query, report| {
                let outcome = checked(source, query, report)?;
                explain(query, &outcome, report)?;
                if outcome.run.tree == outcome.before
                    || query.defines_view() && !rewriter.has_altered(&outcome.run)
                {
                    return Ok(None);
                }
                Ok(Some(query.statement_with(&outcome.sql(query)?)))
            });
        } else {
            let mut printed_settings = Vec::new();
            mode.for_each_query(
                source,
                statements,
                report,
                |_, _| {},
                |query, report| {
                    let outcome = checked(source, query, report)?;
                    match args.format {
                        Format::Text => outcome.write_text(source, query, args.repeat, report),
                        Format::Sql => outcome.write_sql(query, &mut printed_settings, report)?,
                        Format::Json => report.line(outcome.to_json(source, query, &inspector)?),
                        Format::Dot => report.line(inspector.graph(
                            &title(source, query),
                            &outcome.before,
                            &outcome.run.tree,
                        )),
                        Format::Html | Format::Script => {}
                    }
                    if let Some(page) = &page {
                        page.lock().unwrap_or_else(PoisonError::into_inner).add(
                            source,
                            query.masked_text(),
                            &outcome.run,
                        );
                    }
                    explain(query, &outcome, report)
                },
            );
        }
        if args.deny_warnings {
            report.deny_warnings();
        }
    })?;
    let mut report = Report::default();
    if let Some(page) = page.and_then(|page| page.into_inner().ok()?.finish()) {
        report.line(page);
    }
    console.print(report)
}

fn title(source: &str, query: &Query) -> String {
    query.writes().map_or_else(|| source.to_owned(), |target| format!("{source}, written to {target}"))
}

impl Rewritten {
    fn micros(&self) -> f64 {
        self.time.as_nanos() as f64 / 1000.0
    }

    fn sql(&self, query: &Query) -> Result<String, SqlError> {
        query.sql_of(&self.run.tree, &self.findings)
    }

    /// The `USE` and `SET` statements that it relies on.
    fn settings(&self, query: &Query) -> Vec<Str> {
        query.catalog().session().in_force(self.findings.reads_time_zone, query.writes().is_some())
    }

    fn write_text(&self, source: &str, query: &Query, repeat: Option<u32>, report: &mut Report) {
        report.heading(format_args!("== Analyzed plan: {} ==", title(source, query)));
        report.line(&self.before);
        report.heading("== Optimized plan ==");
        report.line(&self.run.tree);
        let mut firings = self.run.firings().peekable();
        if firings.peek().is_some() {
            report.heading("== Rules applied ==");
            firings.for_each(|(rule, count)| report.line(format_args!("{count:>4}  {rule}")));
        }
        if let Some(runs) = repeat {
            report.heading("== Time ==");
            report.line(format_args!("{:.1} µs, the median of {runs}", self.micros()));
        }
    }

    /// `printed` has the settings that are in force in what was printed so far.
    fn write_sql(&self, query: &Query, printed: &mut Vec<Str>, report: &mut Report) -> Result<(), SqlError> {
        let (sql, settings) = (self.sql(query)?, self.settings(query));
        // One that is no longer listed may be a `USE`, which only those before it undo.
        let news = settings.strip_prefix(printed.as_slice()).unwrap_or(&settings);
        news.iter().for_each(|setting| report.line(format_args!("{setting};")));
        *printed = settings;
        report.line(query.statement_with(&sql) + ";");
        Ok(())
    }

    fn to_json(&self, source: &str, query: &Query, inspector: &Inspector<'_>) -> Result<Json, Failure> {
        let plan = &self.run.tree;
        let scans = plan.table_reads().map_err(|error| format!("{source}: {error}"))?;
        let scans = scans.iter().map(|scan| {
            let columns: Vec<&str> = scan.columns().collect();
            json!({ "table": scan.table().name(), "columns": columns, "filter": scan.filter() })
        });
        let applied: Json = self.run.firings().map(|(rule, count)| (rule, json!(count))).collect();
        let (sql, settings) = (self.sql(query)?, self.settings(query));
        let mut object = json!({
            "source": source,
            "sql": sql.as_str(),
            "scans": scans.collect::<Json>(),
            "applied": applied,
            "optimize_micros": self.micros(),
        });
        if let Some(target) = query.writes() {
            object["writes"] = json!(target);
            object["statement"] = json!(query.statement_with(&sql));
        }
        if !settings.is_empty() {
            object["settings"] = settings.iter().map(|setting| json!(&**setting)).collect();
        }
        if let Some(reports) = &self.reports {
            object["reports"] = reports.clone();
        }
        inspector.add_trace(&self.run, &mut object);
        Ok(object)
    }
}
