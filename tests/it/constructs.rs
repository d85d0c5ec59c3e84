//! Carried fields, lowerings, parameters and lints, from Rust and from the command line.

use std::process::Command;

use treewright::verify::{Evaluation, Inputs, Verdict, Verifier};
use treewright::{Batch, Executor, Loader, Stop, Term, Tree};

use crate::language::every_feature::{self as pack, Ast, Colour, Expr, Op, Span};

fn at(node: Ast, start: i64, end: i64) -> Ast {
    node.with_span(Span::new(start, end))
}

#[test]
fn a_carried_field_is_no_part_of_equality_or_hashing() {
    let (one, other) = (at(Ast::Lit(1), 0, 1), at(Ast::Lit(1), 5, 6));
    assert_eq!(std::collections::HashSet::from([one.clone(), other.clone(), Ast::Lit(1)]).len(), 1);
    assert_eq!((one.kind(), one.span()), (other.kind(), Some(&Span::new(0, 1))));
    assert_ne!(one, at(Ast::Lit(2), 0, 1));
    assert_eq!(
        Ast::Do([at(Ast::Nil(), 0, 1), Ast::Nil()]).to_term(),
        "Do([Nil(span: Some(Span(0, 1))), Nil])"
    );
}

#[test]
fn a_compiled_lowering_keeps_spans_and_names_what_it_cannot_lower() {
    let quoted = Ast::Quote(Expr::Ref(pack::Var(6)));
    let branch = at(Ast::If(at(Ast::Lit(2), 3, 4), Ast::Nil(), Ast::Nil()), 0, 9);
    let code: Vec<String> = pack::code(&branch, 10).unwrap().iter().map(Op::to_term).collect();
    insta::assert_snapshot!(code.join(" "), @"Push(20, span: Some(Span(3, 4))) Skip(#0, span: Some(Span(0, 9))) Mark(#0, span: Some(Span(0, 9)))");
    let fault = |node| pack::code(&Ast::Minus2(Ast::Nil(), node), 1).unwrap_err().to_string();
    assert_eq!(fault(at(quoted, 1, 2)), "no rule for `code` lowers `Quote(Ref(#6), span: Some(Span(1, 2)))`");
    assert_eq!(fault(Ast::Name("x")), "`x` is not bound");
}

#[test]
fn parameters_are_set_for_a_run_and_no_longer() {
    let executor = Executor::from(Batch::fixpoint("all", [pack::read_params()]));
    let painted = Expr::Ask([Expr::Paint(Colour::Red, Expr::Num(0))]);
    let with_red = executor.clone().with_param(pack::palette([Colour::Red].into_iter().collect()));
    assert_eq!(
        with_red.run(&painted).stop.to_string(),
        "`read_params` failed: the parameter `owner` has no default, and is not set"
    );
    assert_eq!(pack::owner("outer").during(|| with_red.run(&painted)).tree, Expr::Text("outer"));
    let twice =
        Executor::new().then(with_red.with_param(pack::owner("first")).with_param(pack::owner("last")));
    assert_eq!(twice.run(&painted).tree, Expr::Text("last"));
    assert!(executor.run(&painted).tree.ptr_eq(&painted));
}

#[test]
fn a_lint_sees_each_node_once_and_before_its_batch_rewrites() {
    let large = at(Ast::Lit(300), 4, 7);
    let tree = at(Ast::Do([Ast::Nil(), Ast::Minus2(large, Ast::Lit(-1))]), 0, 20);
    let run = Executor::from(pack::lint_and_inherit()).repeat(3).run(&tree);
    let [report] = &run.reports[..] else { panic!("{:?}", run.reports) };
    assert_eq!(
        (&*report.message, &report.path[..], &run.stop),
        ("300 is too large", &[1, 0][..], &Stop::Done)
    );
    assert_eq!(report.node::<Ast>().and_then(Ast::span), Some(&Span::new(4, 7)));
    let starting_at_zero =
        |node: &dyn std::any::Any| node.downcast_ref::<Ast>()?.span().filter(|span| span.start == 0).cloned();
    assert_eq!(report.place(starting_at_zero), Some(Span::new(0, 20)));
    assert_eq!(run.tree, Ast::Do([Ast::Nil(), Ast::Do([Ast::Lit(301), Ast::Nil()])]));
}

const COMPILER: &str = r#"
tree E { Num(n: Int), Var(name: Str), Add(a: E, b: E) commutative, Div(a: E, b: E), Neg(a: E) }
enum Op { Push(n: Int), Plus }
param scale: Int = 1
lint by_zero { Div(_, Num(0)) => "this divides by zero" }
rule add_zero { Add(x, Num(0)) => x }
altering rule negate { n @ Num(7) => Neg(n) }
altering rule respell { Num(7) => Num(8) }
lowering code(e: E) -> [Op]
rule push for code { Num(n) => [Push(n * scale)] }
rule increment for code { Add(x, Num(n @ 1..4)) => code(x) + [Push(n), Plus] }
rule add for code { Add(a, b) => code(a) + code(b) + [Plus] }
"#;

fn command(rules: &str, input: &str, args: &[&str]) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("c.rules"), rules).unwrap();
    std::fs::write(directory.path().join("in.txt"), input).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_treewright")).args(args).current_dir(&directory).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    format!("{out}{err}status {}", output.status.code().unwrap())
}

fn rewrite(input: &str, options: &[&str]) -> String {
    command(COMPILER, input, &[&["rewrite", "c.rules", "--input", "in.txt"], options].concat())
}

#[test]
fn a_report_has_its_place_in_the_input() {
    let input = "\u{feff}Add(Num(0),\r\n  Add(Var(\"é\"), Div(Num(1), Num(0))))\r\n";
    insta::assert_snapshot!(rewrite(input, &[]), @r#"
    Add(Var("é"), Div(Num(1), Num(0)))
    warning: this divides by zero [by_zero]
     --> in.txt:2:17
      |
    2 |   Add(Var("é"), Div(Num(1), Num(0))))
      |                 ^^^^^^^^^^^^^^^^^^^
    status 0
    "#);
    insta::assert_snapshot!(rewrite(input, &["--format", "json", "--deny-warnings"]), @r#"
    {"source":"in.txt","result":"Add(Var(\"é\"), Div(Num(1), Num(0)))","applied":{"add_zero":1},"reports":[{"rule":"by_zero","message":"this divides by zero","source":"in.txt","line":2,"column":17,"end_line":2,"end_column":36}]}
    warning: this divides by zero [by_zero]
     --> in.txt:2:17
      |
    2 |   Add(Var("é"), Div(Num(1), Num(0))))
      |                 ^^^^^^^^^^^^^^^^^^^
    status 1
    "#);
}

#[test]
fn each_altering_rule_sees_each_node_once() {
    insta::assert_snapshot!(rewrite("Add(Num(7), Num(0))", &[]), @r"
    Neg(Num(8))
    status 0
    ");
}

#[test]
fn a_lowering_has_a_trace_and_why_not() {
    let options = ["--lower", "code", "--param", "scale=10", "--trace", "--why-not", "increment"];
    insta::assert_snapshot!(rewrite("Add(Num(5), Add(Num(0), Num(6)))", &options), @r"
    [Push(50), Push(60), Plus]

    == Trace ==
    1. add_zero: batch (rules), iteration 1, c.rules:6
      Num(5)
    - Add(_, _)
    -   Num(0)
      Num(6)

    == Lowering ==
    add (c.rules:12): Add(Num(5), Num(6)) => [Push(50), Push(60), Plus]
      push (c.rules:10): Num(5) => [Push(50)]
      push (c.rules:10): Num(6) => [Push(60)]

    == Why not ==
    `increment` did not fire

    at `Add(Num(5), Num(6))`, this does not match `6`
      --> c.rules:11:42
       |
    11 | rule increment for code { Add(x, Num(n @ 1..4)) => code(x) + [Push(n), Plus] }
       |                                          ^^^^
      x = Num(5)
      n = 6
    status 0
    ");
    insta::assert_snapshot!(rewrite("Add(Num(5), Neg(Num(1)))", &["--lower", "code", "--trace"]), @r"
    == Trace ==
    no rule fired

    == Lowering ==
    no result: Add(Num(5), Neg(Num(1)))
      push (c.rules:10): Num(5) => [Push(5)]
      no result: Neg(Num(1))
    error: no rule for `code` lowers `Neg(Num(1))`
    status 1
    ");
}

#[test]
fn wrong_names_and_values_are_refused() {
    let all = [["--param", "scal=1"], ["--param", "scale=x"], ["--param", "scale"], ["--lower", "cod"]];
    insta::assert_snapshot!(all.map(|options| rewrite("Num(1)", &options)).join("\n"), @r"
    error: in `--param`: there is no parameter `scal`; did you mean `scale`?
    status 2
    error: in `--param`: expected a value of type `Int`, found `x`
     --> <term>:1:1
      |
    1 | x
      | ^
    status 2
    error: invalid value 'scale' for '--param <NAME=VALUE>': write the name, `=` and the value

    For more information, try '--help'.
    status 2
    error: there is no lowering `cod`; did you mean `code`?
    status 1
    ");
}

#[test]
fn an_example_is_held_to_the_spans_that_it_states() {
    let rules = "tree E carries at: Int { A(n: Int) }
        rule r { A(0) => A(1) example \"A(0, at: Some(5))\" => \"A(1)\" example \"A(0, at: Some(5))\" => \"A(1, at: Some(6))\" }";
    let failures = Loader::new().load_text("e.rules", rules).unwrap().failing_examples();
    assert!(
        matches!(&failures[..], [only] if only.ends_with("- A(1, at: Some(6))\n+ A(1, at: Some(5))")),
        "{failures:?}"
    );
}

#[test]
fn verify_reaches_through_the_new_constructs() {
    fn evaluate(term: &Term, inputs: &Inputs) -> Result<i64, String> {
        let operands = term.children::<Term>().into_iter().map(|operand| evaluate(operand, inputs));
        Ok(match (term.name(), &operands.collect::<Result<Vec<_>, _>>()?[..]) {
            ("Add", [a, b]) => a.wrapping_add(*b),
            ("Mul", [a, b]) => a.wrapping_mul(*b),
            ("Shl", [a, b]) => a.wrapping_shl(*b as u32),
            ("Num", _) => term.to_string()[4..].trim_end_matches(')').parse().unwrap(),
            _ => inputs.int(term),
        })
    }
    let rules = "tree E carries at: Int { Num(n: Int), Var(name: Str), Add(a: E, b: E), Mul(a: E, b: E), Shl(a: E, b: E) }
        const MAGIC: Int = 0x1234_5678
        param fast: Bool = false
        pattern power_of_two(n: Int) -> Int = k if count_ones(k) == 1 let n = trailing_zeros(k)
        pattern doubled(x: E) -> E = Add(x, x) | Shl(x, Num(1))
        rule sound_shift { Mul(x, Num(power_of_two(n))) => Shl(x, Num(n)) }
        rule sound_nested { doubled(doubled(x)) => Shl(x, Num(2)) }
        rule sound_by_setting { Add(x, Num(0)) if fast => x, Mul(x, Num(1)) if !fast => x }
        rule wrong_member { for Op in [Add, Mul, Shl] Op(k @ Num(_), x @ Var(_)) => Op(x, k) }
        rule wrong_constant { Add(x, Num(MAGIC)) => x }
        rule wrong_at_the_end { Shl(x, Num(n @ 640..=704)) => Shl(x, Num(n - 640 - n / 704)) }
        rule wrong_by_setting { Mul(x, y) if fast => Add(x, y) }
        altering rule sound_altering { Mul(x, y) => Add(x, y) }
        lint no_verdict { Num(0) => \"zero\" }";
    let pack = Loader::new().load_text("v.rules", rules).unwrap();
    let findings = Verifier::new(&pack, &Evaluation::new(&pack, evaluate)).with_cases(100).run();
    assert_eq!(findings.len(), 8);
    for finding in findings {
        match &finding.verdict {
            Verdict::Refuted(found) if finding.rule.starts_with("wrong") => {
                assert_eq!(
                    found.input.starts_with("-- with: fast = true\n"),
                    finding.rule.ends_with("setting")
                );
            }
            verdict => {
                assert!(*verdict == Verdict::Tested && finding.rule.starts_with("sound"), "{finding:?}")
            }
        }
    }
}
