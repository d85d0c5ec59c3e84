//! The command line, for any pack.
//!
//! One line gives a crate `test`, `rewrite`, `verify` and the others, with its `extern` items and its
//! [`Host`](crate::Host):
//!
//! ```text
//! fn main() -> std::process::ExitCode {
//!     treewright::cli::main(&rules::PACK)
//! }
//! ```
//!
//! All else here is for a program that adds commands of its own through [`Tool::run`], as the `treewright` command
//! adds `optimize` and `run`. It builds on version 4 of clap.

mod cargo;
mod check;
mod doc;
mod expand;
mod fmt;
mod inputs;
mod inspector;
mod json;
#[cfg(feature = "lsp")]
mod lsp;
mod output;
mod picture;
mod prove;
mod reports;
mod rewrite;
mod switches;
mod test;
mod trace;
mod verify;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{FromArgMatches, Subcommand};
pub use inspector::{Inspector, Questions};
pub use json::{Json, ToJson};
pub use output::{Console, Report};
pub use picture::html::Page;
pub use switches::Rules;

#[doc(inline)]
pub use crate::__json as json;
use crate::authoring::testing::root_on_disk;
use crate::{CompiledPack, Loader};

/// Runs the command that the process's arguments give. Where they name no rule file, that is this pack's.
pub fn main(pack: &'static CompiledPack) -> ExitCode {
    #[derive(Subcommand)]
    enum NoCommand {}

    let (name, _) = pack.reflection.place;
    let app = clap::Command::new(name)
        .about(format!("Try, test and verify the rules of `{}`", pack.root().display()));
    Tool::around(pack).run(app, |command: NoCommand, _, _| match command {})
}

/// A program with a pack built in.
#[derive(Debug)]
pub struct Tool {
    loader: Loader,
    cargo: Arc<cargo::Cargo>,
    built_in: &'static CompiledPack,
    /// What a rule file imports that pack by.
    path: String,
    /// What a command acts on if it is given no file.
    default_file: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command<Own: Subcommand> {
    #[command(flatten)]
    Own(Own),
    Rewrite(rewrite::Args),
    Check(check::Args),
    Test(test::Args),
    Verify(verify::Args),
    Prove(prove::Args),
    Fmt(fmt::Args),
    Doc(doc::Args),
    Expand(expand::Args),
    #[cfg(feature = "lsp")]
    Lsp(lsp::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(treewright completions bash)")]
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

impl Tool {
    /// A tool for rule files that import `pack` by this path. One with no tree and no import need not say so.
    pub fn new(path: &str, pack: &'static CompiledPack) -> Self {
        Self::with_loader(Loader::new().pack(path, pack).import_by_default(path), path, pack)
    }

    /// A tool for the pack of its own crate, as in [`main`].
    pub fn around(pack: &'static CompiledPack) -> Self {
        let (mut loader, (_, module)) = (Loader::around(pack), pack.reflection.place);
        let root = root_on_disk(pack);
        loader.embedded = (!root.exists()).then_some(pack);
        Self { default_file: Some(root), ..Self::with_loader(loader, &format!("crate::{module}"), pack) }
    }

    fn with_loader(mut loader: Loader, path: &str, built_in: &'static CompiledPack) -> Self {
        let cargo = Arc::new(cargo::Cargo::default());
        loader.finder = Some(cargo.clone());
        loader.is_lenient = true;
        Self { loader, cargo, built_in, path: path.to_owned(), default_file: None }
    }

    /// Runs the command that the process's arguments give: a common one, or one of `Own`, which `run_own` does.
    pub fn run<Own: Subcommand>(
        &self,
        app: clap::Command,
        run_own: impl FnOnce(Own, &Self, &mut Console) -> io::Result<()>,
    ) -> ExitCode {
        let matches = with_commands::<Own>(app.clone()).get_matches();
        let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let mut console = Console::default();
        let written = match command {
            Command::Own(command) => run_own(command, self, &mut console),
            Command::Rewrite(args) => rewrite::run(&args, self, &mut console),
            Command::Check(args) => check::run(&args, self, &mut console),
            Command::Fmt(args) => fmt::run(&args, self, &mut console),
            Command::Doc(args) => doc::run(&args, self, &mut console),
            Command::Expand(args) => expand::run(&args, self, &mut console),
            #[cfg(feature = "lsp")]
            Command::Lsp(args) => lsp::run(&args, self, &mut console),
            Command::Verify(args) => verify::run(&args, self, &mut console),
            Command::Prove(args) => prove::run(&args, self, &mut console),
            Command::Test(args) => test::run(&args, self, &mut console),
            Command::Completions { shell } => completions(with_commands::<Own>(app), shell, &mut console),
        };
        console.finish(written)
    }

    /// What stands before `::` in the full name of a rule that is built in.
    fn qualifier(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }
}

fn with_commands<Own: Subcommand>(app: clap::Command) -> clap::Command {
    let (name, about) = (format!("{} ", app.get_name()), app.get_about().cloned());
    let app = Command::<Own>::augment_subcommands(app).subcommand_required(true).arg_required_else_help(true);
    app.about(about.unwrap_or_default()).mut_subcommands(|command| match command.get_after_help() {
        Some(examples) => {
            let examples = examples.to_string().replace("treewright ", &name);
            command.after_help(examples)
        }
        None => command,
    })
}

fn completions(mut app: clap::Command, shell: clap_complete::Shell, console: &mut Console) -> io::Result<()> {
    // Through a buffer, because the generator panics when a write fails.
    let (mut script, name) = (Vec::new(), app.get_name().to_owned());
    clap_complete::generate(shell, &mut app, name, &mut script);
    let mut report = Report::default();
    report.line(String::from_utf8_lossy(&script).trim_end());
    console.print(report)
}
