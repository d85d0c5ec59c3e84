//! The rule author's commands, for this crate's pack.

fn main() -> std::process::ExitCode {
    treewright::cli::main(&treewright_ints::rules::PACK)
}
