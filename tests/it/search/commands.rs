//! The command line on a search batch.

use insta::assert_snapshot;

use crate::cli::{Outcome, treewright};

const RULES: &str = r#"tree E { Num(n: Int) constant, Var(name: Str), Add(a: E, b: E), Mul(a: E, b: E) }
rule commute { Add(a, b) => Add(b, a) example "Add(Add(Num(1), Num(2)), Num(3))" => "Add(Num(3), Add(Num(1), Num(2)))" }
rule regroup { Add(a, Add(b, c)) => Add(Add(a, b), c) example "Num(1)" unchanged }
rule fold { Add(Num(a), Num(b)) => Num(a + b) example "Add(Num(1), Num(2))" => "Num(3)" }
rule wrap { x @ Var("w") => Mul(x, Num(1)) example "Var(\"w\")" => "Mul(Var(\"w\"), Num(1))" }
rule tens { Add(_, Num(n)) if n == 10 => Num(0) example "Num(1)" unchanged }
batch all: search {
    commute, regroup, fold, wrap, tens,
    example "Add(Num(1), Add(Var(\"x\"), Num(2)))" => "Add(Var(\"x\"), Num(3))"
    example "Add(Var(\"x\"), Var(\"y\"))" unchanged
}"#;

const TERM: &str = r#"Add(Num(1), Add(Var("x"), Num(2)))"#;

fn run(args: &[&str]) -> Outcome {
    treewright(&[("a.rules", RULES.as_bytes())], args, "")
}

fn rewrite(term: &str, options: &[&str]) -> Outcome {
    run(&[&["rewrite", "a.rules", term], options].concat())
}

#[test]
fn examples_run_a_rule_once_and_a_batch_as_a_search() {
    for command in [&["test", "a.rules"][..], &["check", "--deny-warnings", "a.rules"], &["fmt", "a.rules"]] {
        let outcome = run(command);
        assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    }
}

#[test]
fn a_trace_shows_the_chain() {
    assert_snapshot!(rewrite(TERM, &["--trace"]).stdout, @"");
}

#[test]
fn why_not_sees_the_instances() {
    assert_snapshot!(rewrite(TERM, &["--why-not", "tens"]).stdout, @"");
}

#[test]
fn running_out_is_a_note() {
    let outcome = rewrite(TERM, &["--rows", "3", "--deny-warnings", "--format", "json"]);
    assert_eq!((outcome.status, &outcome.objects()[0]["searches"][0]["complete"]), (Some(0), &false.into()));
    assert_snapshot!(outcome.stderr, @"");
    assert!(rewrite(TERM, &["--stats"]).stdout.contains("the search `all` found all that its rules reach"));
}

#[test]
fn the_picture_has_the_classes() {
    assert_snapshot!(rewrite(r#"Add(Var("w"), Add(Num(1), Num(2)))"#, &["--format", "dot", "--only", "fold,wrap"]).stdout, @"");
}
