//! The `treewright` command: the common commands, and two for SQL.

mod input;
mod optimize;
mod run;
mod script;

use std::process::ExitCode;

use super::{Optimizer, Plan, host, rules};
use crate::cli::{Report, Rules, Tool};
use crate::{LoadedPack, Run, Stop};

const EXAMPLES: &str = "\
Examples:
  treewright optimize --schema schema.sql query.sql
  treewright optimize -c 'CREATE TABLE t (a INT); SELECT a FROM t WHERE a + 1 > 2'

Exit status: 0 when all went well, 1 when a query, rule file or check failed, 2 for wrong usage.";

#[derive(clap::Subcommand)]
enum Command {
    Optimize(optimize::Args),
    Run(run::Args),
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let app = clap::Command::new("treewright")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Rewrite rules for trees, and a Spark SQL optimizer written in them")
        .after_help(EXAMPLES);
    Tool::new(host::PATH, &rules::PACK).run(app, |command, tool, console| match command {
        Command::Optimize(args) => optimize::run(&args, tool, console),
        Command::Run(args) => run::run(&args, tool, console),
    })
}

/// The optimizer and the packs that were loaded for it, or a report of what is wrong with them.
fn optimizer(rules: &Rules, tool: &Tool, tunes: bool, for_readers: bool) -> Result<(Optimizer, Vec<LoadedPack>), Report> {
    let join = |packs: &[LoadedPack]| {
        let base = if tunes { Optimizer::tuned() } else { Optimizer::new() };
        let joined = packs.iter().fold(base, Optimizer::with_rules).executor().clone();
        if for_readers { joined.then(rules::for_readers()) } else { joined }
    };
    rules.executor_with::<Plan>(tool, "SQL plans", join).map(|(executor, packs)| (executor.into(), packs))
}

/// An error if the run has no plan to use. Anything else that it left undone gets a warning.
fn check_run(
    source: &str,
    optimizer: &Optimizer,
    run: &Run<Plan>,
    report: &mut Report,
) -> Result<(), String> {
    if optimizer.fails_at(&run.stop) {
        return Err(format!("{source}: {}", run.stop));
    }
    if run.stop != Stop::Done {
        report.warning(format_args!("{source}: the optimizer stopped early: {}", run.stop));
    }
    for (rule, _) in run.firings() {
        if let Some(note) = rules::tuning_note(&rule.into()) {
            report.note(format_args!("{source}: {note} [{rule}]"));
        }
    }
    if run.inference_cut_short {
        report.warning(format_args!(
            "{source}: inference ran out of its budget; the plan is correct, but may lack some filters"
        ));
    }
    Ok(())
}
