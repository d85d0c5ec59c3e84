//! `treewright run`

use std::process::Command;

/// Standard output, standard error and the exit status.
fn run(args: &[&str]) -> (String, String, Option<i32>) {
    let output = Command::new(env!("CARGO_BIN_EXE_treewright")).arg("run").args(args).output().unwrap();
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
        output.status.code(),
    )
}

#[test]
fn prints_a_table() {
    let script =
        r"CREATE TABLE t (a INT, b STRING); INSERT INTO t VALUES (1, 'é\n'), (20, NULL); SELECT * FROM t";
    let table = " a | b\n---+-----\n 1 | é\\n\n20 | NULL\n(2 rows)\n";
    assert_eq!(run(&["-c", script]), (table.to_owned(), String::new(), Some(0)));
}

#[test]
fn json_has_strings_for_the_types_that_it_lacks() {
    let query =
        "SELECT 1L, 0.1F, double('nan'), 1.50, DATE '2001-02-03', NULL, map('a', array(true)), struct(1)";
    let (printed, ..) = run(&["--format", "json", "-c", query]);
    let row = r#"[1,0.1,"NaN","1.50","2001-02-03",null,[["a",[true]]],[1]]"#;
    assert_eq!(printed, format!("{{\"source\":\"<command>\",\"rows\":[{row}]}}\n"));
}

#[test]
fn an_error_fails_the_command_but_not_the_next_query() {
    let (printed, errors, status) = run(&["--no-optimize", "-c", "SELECT 1 / 0; SELECT 2 AS n"]);
    assert_eq!(errors, "error: <command>:1: [DIVIDE_BY_ZERO] division by zero\n");
    assert_eq!((printed.trim_start(), status), ("n\n-\n2\n(1 row)\n", Some(1)));
}
