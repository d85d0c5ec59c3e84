//! The `treewright` command: the common commands, and two for SQL.

mod input;
mod optimize;
mod rewriting;
mod run;
mod script;

use std::process::ExitCode;

use super::{host, rules};
use crate::cli::Tool;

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
