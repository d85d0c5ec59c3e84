//! Whole programs, from their text to what they print.

use std::collections::HashSet;
use std::process::Command;

use small_language::ast::{Kind, Statement, StatementKind};
use small_language::rules::InstructionKind;
use small_language::{check_and_simplify, compile, parse, run};

fn simplified(source: &str) -> Statement<'_> {
    check_and_simplify(&parse(source).unwrap()).unwrap().0
}

fn warnings(source: &str) -> Vec<String> {
    let (_, warnings) = check_and_simplify(&parse(source).unwrap()).unwrap();
    warnings.iter().map(|warning| warning.describe(source)).collect()
}

/// What it prints, and then its error if it has one.
fn output(source: &str, program: &Statement<'_>, input: i64) -> Vec<String> {
    let mut lines = Vec::new();
    let ending = run(&compile(program).unwrap(), input, |number| lines.push(number.to_string()));
    lines.extend(ending.err().map(|error| error.describe(source)));
    lines
}

#[test]
fn a_name_is_bound_in_the_body_of_its_let_alone() {
    assert_eq!(
        warnings("print let a = a in a;\nprint (let b = 1 in b) + b;"),
        ["1:15: this name is not bound: `a`", "2:26: this name is not bound: `b`"]
    );
}

#[test]
fn a_divisor_is_checked_once_it_is_computed() {
    assert_eq!(
        warnings("print 1 + 7 / (input - input);"),
        ["1:11: this divides by zero: `7 / (input - input)`"]
    );
    assert_eq!(warnings("print if 0 then 1 / 0 else typo;"), ["1:28: this name is not bound: `typo`"]);
}

#[test]
fn a_new_node_has_the_span_of_what_it_replaces() {
    let source = "print let a = 2 in input * (a + 3);";
    let StatementKind::Block(statements) = simplified(source).kind else { panic!("a program is a block") };
    let StatementKind::Print(product) = &statements[0].kind else { panic!("it still prints") };
    let Kind::Binary(_, name, sum) = &product.kind else { panic!("the `let` is gone") };
    assert_eq!((&name.kind, &sum.kind), (&Kind::Name("input"), &Kind::Number(5)));
    assert_eq!(&source[sum.span.start..sum.span.end], "a + 3");
}

#[test]
fn an_instruction_has_the_span_of_its_node() {
    let source = "print if input then 2 * 3 else input - 1;";
    let code = compile(&simplified(source)).unwrap();
    let listing: Vec<_> = (code.iter())
        .map(|instruction| {
            let span = instruction.span().unwrap();
            &source[span.start..span.end]
        })
        .collect();
    let choice = "if input then 2 * 3 else input - 1";
    let statement = source.trim_end_matches(';');
    assert_eq!(
        listing,
        ["input", choice, "2 * 3", choice, choice, "input", "1", "input - 1", choice, statement]
    );
}

#[test]
fn every_branch_has_labels_of_its_own() {
    let source = "print if input then if input < 5 then 1 else 2 else 3; print if input == 9 then 4 else 5;";
    let program = simplified(source);
    let code = compile(&program).unwrap();
    let labels: HashSet<_> = (code.iter())
        .filter_map(|instruction| match instruction.kind() {
            InstructionKind::Mark { label, .. } => Some(label),
            _ => None,
        })
        .collect();
    assert_eq!(labels.len(), 6);
    assert_eq!([0, 1, 9].map(|input| output(source, &program, input)), [["3", "5"], ["1", "5"], ["2", "4"]]);
}

#[test]
fn places_are_right_in_any_script_and_with_any_line_end() {
    let plain = "print größe;\n# 和\nprint let 和 = input + 0 in 和 + 6 / (和 * 1);";
    for source in [plain.to_owned(), plain.replace('\n', "\r\n"), format!("\u{feff}{plain}")] {
        assert_eq!(warnings(&source), ["1:7: this name is not bound: `größe`"]);
        let source = source.replace("größe", "1");
        assert_eq!(output(&source, &simplified(&source), 0), ["1", "3:32: division by zero: `6 / (和 * 1)`"]);
    }
}

#[test]
fn simplifying_keeps_every_result_and_every_error() {
    let operands = ["0", "1", "a", "input", "9223372036854775807", "(1 / input)", "(let a = a + 1 in a)"];
    let mut simpler = 0;
    for (left, right) in operands.iter().flat_map(|left| operands.map(|right| (left, right))) {
        for op in ["+", "-", "*", "/", "<", "=="] {
            let e = format!("{left} {op} {right}");
            let source = format!("print let a = 2 in if {e} then {e} else 0 - a; assert {e};");
            let (before, after) = (parse(&source).unwrap(), simplified(&source));
            simpler += usize::from(compile(&after).unwrap().len() < compile(&before).unwrap().len());
            for input in [0, 1, -1, i64::MIN] {
                assert_eq!(output(&source, &after, input), output(&source, &before, input), "{source}");
            }
        }
    }
    assert_eq!(simpler, 7 * 7 * 6);
}

#[test]
fn a_syntax_error_has_its_place() {
    let error = |source: &str| parse(source).unwrap_err().describe(source);
    assert_eq!(error("print 1;\nprint let if = 1 in 2;"), "2:11: expected a name: `if`");
    assert_eq!(error("print (1"), "1:9: expected `)`: ``");
    assert_eq!(error(&format!("print {}", "(".repeat(100_000))), "1:207: this statement is too long: `(`");
}

#[test]
fn the_command_warns_and_then_runs() {
    let ran =
        Command::new(env!("CARGO_BIN_EXE_small-language")).args(["shares.small", "20"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout), "0\n");
    assert_eq!(
        String::from_utf8_lossy(&ran.stderr),
        "warning: shares.small:3:33: this name is not bound: `slices`\n\
         error: shares.small:3:33: unbound name: `slices`\n"
    );
    assert!(!ran.status.success());
}
