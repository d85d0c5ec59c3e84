//! The language server on the standard pack: `cargo bench --bench editor`.
//!
//! An argument chooses among `times`, `names`, `deletions` and `typing`. `EVERY=10` takes every tenth case of each.

#[path = "../../tests/it/lsp/client.rs"]
mod client;
mod edits;
mod names;
mod times;

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use treewright_dsl::ide::Snapshot;
use treewright_dsl::{Source, Unit, read_file};

/// As in the server.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PROGRAM: &str = env!("CARGO_BIN_EXE_treewright");
const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/sql");

fn snapshot(source: Source) -> Snapshot {
    Snapshot::new(Arc::new(Unit { key: String::new(), source, is_interface: false, imports: Vec::new() }))
}

/// A file's path within the pack.
fn name(path: &str) -> &str {
    &path[PACK.len() + 1..]
}

/// The pack's files in a folder of their own.
fn copy(pack: &Snapshot) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in &pack.program.files {
        let path = folder.path().join(name(&file.path));
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, &file.text)).unwrap();
    }
    folder
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole as f64)
}

fn main() {
    let pack = snapshot(Source::load(&Path::new(PACK).join("pack.rules"), &mut read_file).unwrap());
    let every = env::var("EVERY").map_or(1, |every| every.parse().unwrap());
    let chosen: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts = [times::run, names::run, edits::deletions, edits::typing];
    for (name, part) in ["times", "names", "deletions", "typing"].into_iter().zip(parts) {
        if chosen.is_empty() || chosen.iter().any(|one| one == name) {
            part(&pack, every);
        }
    }
}
