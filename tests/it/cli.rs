//! The command line, as a process.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const SCHEMA: &str = "CREATE TABLE t (a INT, b STRING);";

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn objects(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn command(directory: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_treewright"));
    command.current_dir(directory).args(args).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the command in a directory that holds `schema.sql` and `files`.
pub fn treewright(files: &[(&str, &[u8])], args: &[&str], stdin: &str) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in [("schema.sql", SCHEMA.as_bytes())].iter().chain(files) {
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    let mut child = command(directory.path(), args).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn optimize(files: &[(&str, &[u8])], args: &[&str]) -> Outcome {
    treewright(files, &[&["optimize", "--schema", "schema.sql"], args].concat(), "")
}

#[test]
fn text_shows_the_plan_before_and_after_without_colour() {
    let outcome = optimize(&[], &["-c", "SELECT a FROM t"]);
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
    assert!(outcome.stdout.starts_with("== Analyzed plan: <command> ==\nQuery [a]\n"), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("\n\n== Optimized plan ==\nQuery [a]\n"));
    assert!(!outcome.stdout.contains('\x1b'));
}

#[test]
fn a_file_a_command_and_standard_input_give_the_same_sql() {
    let (query, args) =
        ("-- all of it\nselect a from t", ["optimize", "--schema", "schema.sql", "--format", "sql"]);
    for (more, stdin) in [(&["my q.sql"][..], ""), (&["-c", query], ""), (&["-"], query), (&[], query)] {
        let outcome = treewright(&[("my q.sql", query.as_bytes())], &[&args, more].concat(), stdin);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(0), "SELECT a\nFROM t;\n"), "{more:?}");
    }
}

#[test]
fn json_has_one_object_for_each_query_and_a_failure_stops_nothing() {
    let script = b"SELECT nope FROM t; SELECT * FROM t WHERE a IS NULL;";
    let outcome =
        optimize(&[("q.sql", script)], &["--format", "json", "--repeat", "3", "missing.sql", "q.sql"]);
    let [missing, failed, good] = &outcome.objects()[..] else { panic!("{}", outcome.stdout) };
    assert_eq!((outcome.status, &*outcome.stderr), (Some(1), ""));
    assert!(missing["error"].as_str().unwrap().starts_with("cannot read missing.sql"));
    assert!(failed["error"].as_str().unwrap().contains("q.sql:1:8"));
    assert_eq!(good["source"], "q.sql");
    assert_eq!(good["scans"], json!([{ "table": "t", "columns": ["a", "b"], "filter": "a IS NULL" }]));
    assert!(good["applied"].is_object() && good["optimize_micros"].as_f64().unwrap() > 0.0);
}

#[test]
fn many_files_come_out_in_order_and_each_starts_from_the_schema() {
    let scripts: Vec<_> = (0..40)
        .map(|i| (format!("{i}.sql"), format!("CREATE TABLE own (c{i} INT); SELECT * FROM own")))
        .collect();
    let files: Vec<_> = scripts.iter().map(|(name, text)| (&**name, text.as_bytes())).collect();
    let args: Vec<_> = ["--format", "sql"].into_iter().chain(files.iter().map(|file| file.0)).collect();
    let expected: String = (0..40).map(|i| format!("SELECT c{i}\nFROM own;\n")).collect();
    assert_eq!(optimize(&files, &args).stdout, expected);
}

#[test]
fn an_error_in_the_schema_stops_the_command() {
    let outcome = optimize(&[("schema.sql", b"CREATE TABLE t (a NOPE);")], &["-c", "SELECT 1"]);
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
    assert!(
        outcome.stderr.starts_with("error: ") && outcome.stderr.contains("schema.sql:1:"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn text_that_is_not_utf8_is_refused_with_its_line() {
    let outcome = optimize(&[("q.sql", b"SELECT 1;\nSELECT '\xe9'")], &["q.sql"]);
    assert_eq!((outcome.status, &*outcome.stderr), (Some(1), "error: q.sql:2: the text is not UTF-8\n"));
}

#[test]
fn a_warning_goes_to_standard_error_and_is_no_failure() {
    let outcome = optimize(&[], &["--format", "json", "-c", "SELECT mystery(a) AS m FROM t"]);
    assert_eq!((outcome.status, outcome.objects().len()), (Some(0), 1));
    assert!(
        outcome.stderr.starts_with("warning: ") && outcome.stderr.contains("mystery"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn wrong_usage_exits_with_two() {
    for args in [&["--format", "xml"][..], &["--repeat", "0"], &["-c", "SELECT 1", "q.sql"]] {
        assert_eq!(optimize(&[], args).status, Some(2), "{args:?}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for args in [&["optimize", "-c", "SELECT 1"][..], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(Path::new("."), args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]), "{args:?}");
    }
}

#[test]
fn completions_know_the_options() {
    assert!(treewright(&[], &["completions", "fish"], "").stdout.contains("-l repeat"));
}
