//! `treewright expand`

use std::io;

use treewright_dsl::program::Program;

use super::inputs::RuleFile;
use super::{Console, Tool};

const EXAMPLES: &str = "\
Example:
  treewright expand algebra.rules > algebra.rs";

/// The parser and the printer of Rust recurse once for each level of the code. Only what they use is touched.
const STACK: usize = 256 << 20;

/// Print the Rust that the macro generates for a pack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: RuleFile,
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    args.file.print(tool, console, |checked| printed(&checked.program))
}

pub(super) fn printed(program: &Program) -> Result<String, String> {
    stacker::grow(STACK, || rust(program))
        .map_err(|error| format!("the generated code cannot be printed: {error}"))
}

fn rust(program: &Program) -> syn::Result<String> {
    Ok(prettyplease::unparse(&syn::parse2(treewright_codegen::generate(program))?))
}
