//! The front end, text in and text out.
//!
//! A file under `cases/` is a test of the outcome that its folder names, and its snapshot stands beside it.
//! A line `// ----` divides it into cases that are compiled apart.

mod builtins;
mod compatibility;
mod ide;
mod imports;
mod limits;
mod lowering;
mod names;
mod recovery;
mod spelling;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use treewright_dsl::program::Program;
use treewright_dsl::syntax::format;
use treewright_dsl::{Diagnostics, Source, Unit, check, interface, lint, read_file};

fn compile(text: &str) -> Result<Program, Diagnostics> {
    check(&unit(Source::from_text("test.rules", text)?))
}

/// A pack that may import `cases/accepted/library.rules` as `first::library` or `second::twin`.
fn unit(source: Source) -> Unit {
    let known = source.imports().into_iter().filter(|path| ["first::library", "second::twin"].contains(path));
    let imports = known.map(|path| {
        let source =
            Source::from_text("library.rules", include_str!("../cases/accepted/library.rules")).unwrap();
        (
            path.to_owned(),
            Arc::new(Unit { key: path.into(), source, is_interface: false, imports: Vec::new() }),
        )
    });
    Unit { key: "test".into(), imports: imports.collect(), source, is_interface: false }
}

/// A pack of these paths and texts, the root first.
fn pack(files: &[(&str, &str)]) -> Unit {
    let mut read = |wanted: &Path| {
        let file = files.iter().find(|(path, _)| Path::new(path) == wanted);
        file.map(|(_, text)| (*text).to_owned()).ok_or_else(|| io::ErrorKind::NotFound.into())
    };
    unit(Source::load(Path::new(files[0].0), &mut read).unwrap())
}

fn standard_pack() -> Unit {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../rules/sql/pack.rules");
    unit(Source::load(&root, &mut read_file).unwrap())
}

fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().unwrap() == "rules").collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn cases(text: &str) -> impl Iterator<Item = &str> {
    text.split("// ----\n")
}

fn snapshots(folder: &str, outcome: impl Fn(&str) -> String) {
    for (path, text) in files(folder) {
        let outcomes: Vec<String> = cases(&text).map(&outcome).collect();
        let (folder, name) = (path.parent().unwrap(), path.file_stem().unwrap().to_str().unwrap());
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, outcomes.join("\n\n"));
        });
    }
}

fn syntax_errors_of(text: &str) -> String {
    Diagnostics(Source::from_text("test.rules", text).unwrap().errors).to_string()
}

fn accepted(text: &str) -> Program {
    compile(text).unwrap_or_else(|errors| panic!("{errors}"))
}

#[test]
fn accepted_files_have_no_errors_no_warnings_and_a_readable_interface() {
    for (_, text) in files("accepted") {
        let program = accepted(&text);
        assert_eq!(Diagnostics(lint(&program)).to_string(), "");
        assert_eq!(format("test.rules", &text).unwrap(), text);
        assert_eq!(syntax_errors_of(&interface(&program)), "");
    }
}

#[test]
fn batches_pipelines_and_functions_have_examples_that_stay_in_their_pack() {
    let program = accepted(include_str!("../cases/accepted/examples.rules"));
    let of_functions = program.functions.iter().flat_map(|function| &function.examples);
    let all = program.batches[0].examples.iter().chain(&program.pipelines[0].examples).chain(of_functions);
    let lines: Vec<String> =
        all.map(|example| format!("{}: {:?}", example.input, example.expected)).collect();
    insta::assert_snapshot!(lines.join("\n"), @r#"
    Neg(Neg(Num(1))): Text("Num(1)")
    Num(1): Unchanged
    Neg(Num(1)): Pending
    1, 2: Text("3")
    0, 0: Pending
    Num(1): Text("1")
    7: Text("true")
    "#);
    assert!(!interface(&program).contains('"'));
    let warnings = lint(&accepted(r#"fn one() -> Int = 1 example "" => "1""#));
    assert_eq!(warnings[0].message, "the function `one` is never used");
    assert_eq!(warnings[0].to_string(), format!("warning: {}", warnings[0].headline()));
}

#[test]
fn syntax_errors() {
    snapshots("syntax", syntax_errors_of);
}

#[test]
fn a_syntax_error_costs_one_item() {
    snapshots("recovery", |text| compile(text).expect_err(text).to_string());
}

#[test]
fn check_errors() {
    snapshots("check", |text| {
        assert_eq!(syntax_errors_of(text), "");
        compile(text).err().unwrap_or_else(|| panic!("accepted:\n{text}")).to_string()
    });
}

#[test]
fn lints() {
    snapshots("lint", |text| Diagnostics(lint(&accepted(text))).to_string());
}

#[test]
fn layout() {
    snapshots("layout", |text| {
        let once = format("test.rules", text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(format("test.rules", &once).unwrap(), once);
        once
    });
}
