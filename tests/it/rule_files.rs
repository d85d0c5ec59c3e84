//! The commands that work on rule files alone: `check`, `fmt`, `doc` and `expand`.

use std::fs;

use crate::cli::{Outcome, command, treewright};

const ALGEBRA: &str = include_str!("../../examples/add_to_subtract/algebra.rules");

fn on(text: &str, args: &[&str]) -> Outcome {
    treewright(&[("my.rules", text.as_bytes())], &[args, &["my.rules"]].concat(), "")
}

#[test]
fn check_is_silent_about_a_clean_file() {
    let outcome = on(ALGEBRA, &["check", "--deny-warnings"]);
    assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));
}

#[test]
fn a_warning_fails_only_when_denied() {
    let text = format!("{ALGEBRA}fn idle() -> Int = 1");
    let (allowed, denied) = (on(&text, &["check"]), on(&text, &["check", "--deny-warnings"]));
    assert_eq!((allowed.status, denied.status), (Some(0), Some(1)));
    assert!(allowed.stderr.starts_with("warning: the function `idle` is never used\n  --> my.rules:15:4"));
}

#[test]
fn warnings_concern_the_files_named() {
    let files = [
        ("pack.rules", &br#"use "a.rules" use "b.rules" tree T { A, B, C }"#[..]),
        ("a.rules", br#"use "pack.rules" rule a { A => C }"#),
        ("b.rules", br#"use "pack.rules" rule b { B => C }"#),
    ];
    let warnings = |file| treewright(&files, &["check", file], "").stderr.matches("has no example").count();
    assert_eq!((warnings("a.rules"), warnings("pack.rules")), (1, 2));
}

#[test]
fn every_command_reports_a_file_that_it_cannot_use() {
    for name in ["check", "fmt", "doc", "expand"] {
        for (bytes, cause) in [(&b"rule {"[..], "my.rules:1:6"), (b"\n\xff", "line 2 is not UTF-8")] {
            let outcome = treewright(&[("my.rules", bytes)], &[name, "my.rules"], "");
            assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
            assert!(outcome.stderr.contains(cause), "{name}: {}", outcome.stderr);
        }
        assert!(treewright(&[], &[name, "gone.rules"], "").stderr.contains("`gone.rules`"));
    }
}

#[test]
fn fmt_rewrites_the_files_of_a_directory_unless_it_only_checks() {
    let directory = tempfile::tempdir().unwrap();
    let (file, untidy) = (directory.path().join("my.rules"), ALGEBRA.replace("    ", ""));
    fs::write(&file, &untidy).unwrap();
    fs::write(directory.path().join("notes.txt"), "not a rule file").unwrap();
    let run = |args: &[&str]| command(directory.path(), args).output().unwrap();

    let checked = run(&["fmt", "--check", "."]);
    assert!(String::from_utf8(checked.stdout).unwrap().contains("\n+    Num(value: Int),\n"));
    assert_eq!((checked.status.code(), fs::read_to_string(&file).unwrap()), (Some(1), untidy));

    assert!(run(&["fmt", "."]).status.success());
    assert_eq!(fs::read_to_string(&file).unwrap(), ALGEBRA);
    assert!(run(&["fmt", "--check", "my.rules"]).status.success());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}

#[test]
fn doc_lists_items_with_their_comments_and_examples() {
    let text = format!(
        "// A little algebra.\n\n{ALGEBRA}pub const FENCE: Str = \"\"\nrule ticks {{ Num(1) => Num(2) example \"```\" }}"
    );
    insta::assert_snapshot!(on(&text, &["doc"]).stdout);
}

#[test]
fn expand_prints_plain_rust() {
    let code = on(ALGEBRA, &["expand"]).stdout;
    let rule = code.split("\n#[inline]\n").find(|item| item.starts_with("fn __try_")).unwrap();
    insta::assert_snapshot!(rule.split_inclusive("\n}").next().unwrap());
}

#[test]
fn expand_prints_a_pattern_a_thousand_deep() {
    let text =
        format!("tree T {{ L, N(t: T) }} rule r {{ {}L{} => L }}", "N(".repeat(1000), ")".repeat(1000));
    let outcome = on(&text, &["expand"]);
    assert_eq!((outcome.status, outcome.stdout.matches("let TKind::N").count()), (Some(0), 1000));
}

#[test]
fn choices_too_deep_for_rustc_are_interpreted_and_named_in_the_generated_code() {
    let text = format!("tree T {{ L, K(v: Int) }} rule r {{ K(x) {} => L }}", "for _ in [x] ".repeat(500));
    assert_eq!(
        treewright(&[("my.rules", text.as_bytes())], &["rewrite", "my.rules", "K(1)"], "").stdout,
        "L\n"
    );
    let code = on(&text, &["expand"]).stdout;
    assert!(code.contains("compile_error!") && code.contains("the limit of 200 levels"));
}

#[test]
fn a_rule_that_makes_a_plan_invalid_is_named() {
    let text = r#"rule mistyped { IsNull(x) => x example "a IS NULL" => "a" }"#;
    let query = "SELECT b FROM t WHERE a IS NULL";
    for name in ["optimize", "run"] {
        let outcome = on(text, &[name, "--schema", "schema.sql", "-c", query, "--rules"]);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
        assert!(
            outcome.stderr.contains("`mistyped`") && outcome.stderr.contains("invalid"),
            "{}",
            outcome.stderr
        );
    }
    let tested = on(text, &["test"]);
    assert!(tested.status == Some(1) && tested.stderr.contains("from BOOLEAN to INT"), "{}", tested.stderr);
}
