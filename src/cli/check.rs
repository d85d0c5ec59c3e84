//! `treewright check`

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueHint;
use treewright_dsl::lint;

use super::output::{Console, Report};
use super::rules::Packs;
use crate::interpret::Checked;

const EXAMPLES: &str = "\
Examples:
  treewright check my.rules
  treewright check --deny-warnings rules/sql/pack.rules";

/// Find the errors in rule files, and warn of likely mistakes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Rule files. One without rules, such as a pack's root, stands for its whole pack
    #[arg(required = true, value_name = "FILE.rules", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,

    #[command(flatten)]
    packs: Packs,
}

pub(super) fn run(args: &Args, console: &mut Console) -> io::Result<()> {
    let mut report = Report::default();
    for checked in args.packs.loader().check_all(&args.files) {
        match checked {
            Ok(Checked { program, named }) => {
                let mut warnings = lint(&program);
                warnings
                    .retain(|warning| named.iter().any(|file| Arc::ptr_eq(&program[*file], &warning.file)));
                report.diagnostics(&warnings);
                if args.deny_warnings && !warnings.is_empty() {
                    report.fail();
                }
            }
            Err(errors) => report.diagnostics(&errors.0.0),
        }
    }
    console.print(report)
}
