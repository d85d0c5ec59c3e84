//! `treewright expand`

use std::io;
use std::path::PathBuf;

use clap::ValueHint;
use treewright_dsl::program::Program;

use super::output::{Console, Report};
use super::rules::Packs;

const EXAMPLES: &str = "\
Example:
  treewright expand algebra.rules > algebra.rs";

/// The parser and the printer of Rust recurse once for each part of a pattern. Only what they use is touched.
const STACK: usize = 256 << 20;

/// Print the Rust that the macro generates for a pack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A file of the pack
    #[arg(value_name = "FILE.rules", value_hint = ValueHint::FilePath)]
    file: PathBuf,

    #[command(flatten)]
    packs: Packs,
}

pub(super) fn run(args: &Args, console: &mut Console) -> io::Result<()> {
    let mut report = Report::default();
    for checked in args.packs.loader().check_all(std::slice::from_ref(&args.file)) {
        match checked.map(|checked| stacker::grow(STACK, || rust(&checked.program))) {
            Ok(Ok(code)) => report.line(code.trim_end()),
            Ok(Err(error)) => report.error(format_args!("the generated code cannot be printed: {error}")),
            Err(errors) => report.diagnostics(&errors.0.0),
        }
    }
    console.print(report)
}

fn rust(program: &Program) -> syn::Result<String> {
    Ok(prettyplease::unparse(&syn::parse2(treewright_codegen::generate(program))?))
}
