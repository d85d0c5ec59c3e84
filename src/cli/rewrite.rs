//! `treewright rewrite`

use std::io;
use std::path::PathBuf;

use super::output::{Console, Report};
use super::rules::{Packs, Switches, WhyNot, report_errors};
use crate::interpret::Value;
use crate::sql::Plan;
use crate::{LoadError, Stop};

const EXAMPLES: &str = r#"Examples:
  treewright rewrite algebra.rules 'Add(Num(0), Var("x"))'
  treewright rewrite algebra.rules 'Add(Num(1), Var("x"))' --why-not add_zero

The file's last pipeline runs. If it has none, its batches run in order, and then its other rules."#;

/// Rewrite a term of any tree that a rule file declares
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The rule file
    #[arg(value_name = "FILE.rules")]
    file: PathBuf,

    /// The term, written as in a rule; `-` reads it from standard input
    term: String,

    #[command(flatten)]
    switches: Switches,

    #[command(flatten)]
    why_not: WhyNot,

    #[command(flatten)]
    packs: Packs,
}

pub(super) fn run(args: &Args, console: &mut Console) -> io::Result<()> {
    let mut report = Report::default();
    let term = if args.term == "-" { io::read_to_string(io::stdin()) } else { Ok(args.term.clone()) };
    match term.map(|term| rewrite(args, &term, &mut report)) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => report_errors(&error, &mut report),
        Err(error) => report.error(format_args!("cannot read standard input: {error}")),
    }
    console.print(report)
}

fn rewrite(args: &Args, term: &str, report: &mut Report) -> Result<(), LoadError> {
    let pack = args.packs.loader().load(&args.file)?;
    let term = match pack.term(term) {
        Err(_) if pack.loaded_trees().is_empty() && pack.tree_of::<Plan>().is_some() => {
            let path = pack.path();
            report.error(format_args!(
                "{path} is about SQL plans: try it with `treewright optimize --rules {path}`"
            ));
            return Ok(());
        }
        term => term?,
    };
    let executor = args.switches.apply(pack.executor());
    let question = args.why_not.question(&[pack]);
    let run = executor.run(&term);
    match run.stop {
        Stop::Done => report.line(&run.tree),
        Stop::Rounds { .. } => {
            report.line(&run.tree);
            report.warning(&run.stop);
        }
        _ => report.error(&run.stop),
    }
    if let Some(question) = question {
        report.heading("== Why not ==");
        report.line(question.answer(&executor, &Value::tree(term)));
    }
    Ok(())
}
