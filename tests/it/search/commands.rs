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
    example "Add(Num(1), Add(Var(\"x\"), Num(2)))" => "Add(Num(3), Var(\"x\"))"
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
    assert_snapshot!(rewrite(TERM, &["--trace"]).stdout, @r#"
    Add(Num(3), Var("x"))

    == Trace ==
    1. commute: batch all, iteration 1, a.rules:2
      Add(_, _)
    +   Num(2)
        Var("x")
    -   Num(2)

    2. regroup: batch all, iteration 1, a.rules:3
      Add(_, _)
    +   Add(_, _)
          Num(1)
    -   Add(_, _)
          Num(2)

    3. fold: batch all, iteration 1, a.rules:4
      Add(_, _)
    -   Add(_, _)
    -     Num(1)
    -     Num(2)
    +   Num(3)
        Var("x")
    "#);
}

#[test]
fn why_not_sees_the_instances() {
    assert_snapshot!(rewrite(TERM, &["--why-not", "tens"]).stdout, @r#"
    Add(Num(3), Var("x"))

    == Why not ==
    `tens` did not fire

    at `Add(Var("x"), Num(2))`, this is false
     --> a.rules:6:31
      |
    6 | rule tens { Add(_, Num(n)) if n == 10 => Num(0) example "Num(1)" unchanged }
      |                               ^^^^^^^
      n = 2

    at `Add(Add(Var("x"), Num(2)), Num(1))`, this is false
     --> a.rules:6:31
      |
    6 | rule tens { Add(_, Num(n)) if n == 10 => Num(0) example "Num(1)" unchanged }
      |                               ^^^^^^^
      n = 1

    at `Add(Add(Num(1), Var("x")), Num(2))`, this is false
     --> a.rules:6:31
      |
    6 | rule tens { Add(_, Num(n)) if n == 10 => Num(0) example "Num(1)" unchanged }
      |                               ^^^^^^^
      n = 2
    "#);
}

#[test]
fn running_out_is_a_note() {
    let outcome = rewrite(TERM, &["--rows", "3", "--deny-warnings", "--format", "json"]);
    assert_eq!((outcome.status, &outcome.objects()[0]["searches"][0]["complete"]), (Some(0), &false.into()));
    assert_snapshot!(outcome.stderr, @"note: the search `all` stopped at its limit of 3 new rows in round 1 (distinct rows: 9, classes: 6); the cost went from 5 to 5; most rows came from `commute` (2), `regroup` (2)");
    assert!(rewrite(TERM, &["--stats"]).stdout.contains("the search `all` found all that its rules reach"));
}

#[test]
fn the_picture_has_the_classes() {
    assert_snapshot!(rewrite(r#"Add(Var("w"), Add(Num(1), Num(2)))"#, &["--format", "dot", "--only", "fold,wrap"]).stdout, @r#"
    digraph {
        graph [label="a.rules", labelloc=t, compound=true, fontname=Helvetica]
        node [shape=box, style=rounded, fontname=Helvetica]
        subgraph cluster_0_0 {
            graph [label="", style=dashed]
            row_0_0_0 [label="Add(_, _)", penwidth=3]
        }
        subgraph cluster_0_1 {
            graph [label="", style=dashed]
            row_0_1_0 [label="Var(\"w\")", penwidth=3]
            row_0_1_1 [label="Mul(_, _)"]
        }
        subgraph cluster_0_2 {
            graph [label="", style=dashed]
            row_0_2_0 [label="Num(3)", penwidth=3]
        }
        subgraph cluster_0_3 {
            graph [label="", style=dashed]
            row_0_3_0 [label="Num(1)", penwidth=3]
        }
        row_0_0_0 -> row_0_1_0 [taillabel=1, lhead=cluster_0_1]
        row_0_0_0 -> row_0_2_0 [taillabel=2, lhead=cluster_0_2]
        row_0_1_1 -> row_0_1_0 [taillabel=1]
        row_0_1_1 -> row_0_3_0 [taillabel=2, lhead=cluster_0_3]
    }
    "#);
}

fn verdicts(rules: &str) -> Vec<String> {
    let outcome = treewright(
        &[("a.rules", rules.as_bytes())],
        &["verify", "a.rules", "--cases", "200", "--format", "json"],
        "",
    );
    let line = |one: &serde_json::Value| {
        format!("{} {} {} {}", one["rule"], one["verdict"], one["reason"], one["notes"])
    };
    outcome.objects().iter().map(line).collect()
}

#[test]
fn a_rule_that_holds_one_way_gets_a_note() {
    assert_snapshot!(verdicts(include_str!("../../rules/search/one_way.rules")).join("\n"), @r#"
    "commute" "tested" null null
    "drop_quotient" "tested" null ["the search `all` may use it backwards, and then `value` loses its value. That is safe only if every operator needs all its operands"]
    "#);
}

#[test]
fn in_sql_it_is_refuted() {
    let rules = "rule drop_sum { Compare(op, Add(x, Literal(a)), Literal(b))
        if is_integral(type_of(x)) if let Some(c) = checked_sub(b, a) => Compare(op, x, Literal(c)) }
        batch all: search { drop_sum }";
    assert_snapshot!(verdicts(rules).join("\n"), @r#""drop_sum" "refuted" "the search `all` may use it backwards, and then it raises a new error" null"#);
}

#[test]
fn a_rule_that_goes_wrong_only_within_the_search_is_refuted() {
    let rules = "tree E { Num(n: Int), Sub(a: E, b: E) commutative, Neg(a: E) }
        meaning value(e: E) -> Int = match e {
            Num(n) => n, Sub(a, b) => wrapping_sub(value(a), value(b)), Neg(a) => wrapping_sub(0, value(a)),
        }
        rule shorten { e @ Sub(Neg(_), Num(_)) if let Neg(a) = e.a if let Num(n) = e.b => Sub(Num(wrapping_sub(0, n)), a) }
        batch short: search { shorten }";
    assert_eq!(verdicts(rules), [r#""shorten" "refuted" "within the search `short`, `value` differs" null"#]);
    assert_eq!(verdicts(&rules.replace("search", "fixpoint")), [r#""shorten" "tested" null null"#]);
}
