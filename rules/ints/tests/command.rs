//! The command, from the text of a file to what it prints.

use std::fs;
use std::process::Command;

const SAMPLE: &str = include_str!("../sample.clif");

/// What it prints, or its error.
fn optimized(options: &[&str], text: impl AsRef<[u8]>) -> Result<String, String> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("in.clif"), text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_optimize-clif"));
    let output = command.current_dir(&directory).args(options).arg("in.clif").output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.success(), errors.is_empty(), "{errors}");
    if errors.is_empty() { Ok(printed) } else { Err(errors) }
}

/// The opcodes that a function of two `i32`s is left with, but for its constants.
fn opcodes(options: &[&str], body: &str) -> String {
    let text = format!("function %f(i32, i32) -> i32 {{\nblock0(v0: i32, v1: i32):\n{body}\n}}");
    let printed = optimized(options, text).unwrap();
    let instructions = printed.lines().filter_map(|line| line.split(';').next()?.strip_prefix("    "));
    let opcodes = instructions.filter_map(|line| line.split(" = ").last()?.split([' ', '.']).next());
    opcodes.filter(|opcode| *opcode != "iconst").collect::<Vec<_>>().join(" ")
}

#[test]
fn the_docs_show_what_the_sample_becomes() {
    let (docs, printed) = (include_str!("../../../docs/ints.md"), optimized(&[], SAMPLE).unwrap());
    assert!(docs.contains(&format!("```text\n{SAMPLE}```")));
    assert!(docs.contains(&format!("```text\n{printed}```")), "{printed}");
}

#[test]
fn line_ends_a_byte_order_mark_and_a_header_make_no_difference() {
    let header = "test optimize\nset opt_level=speed\ntarget x86_64\n";
    for text in [SAMPLE.replace('\n', "\r\n"), format!("\u{feff}{SAMPLE}"), format!("{header}{SAMPLE}")] {
        assert_eq!(optimized(&[], text), optimized(&[], SAMPLE));
    }
}

#[test]
fn options_describe_the_target() {
    assert!(!optimized(&["--no-rotate"], SAMPLE).unwrap().contains("rotl"));
    let times_nine = "v2 = iconst.i32 9\n v3 = imul v0, v2\n return v3";
    assert_eq!(opcodes(&[], times_nine), "imul return");
    assert_eq!(opcodes(&["--slow-multiply"], times_nine), "ishl iadd return");
}

#[test]
fn a_division_that_can_trap_stays_though_nothing_uses_it() {
    assert_eq!(opcodes(&[], "v2 = udiv v0, v1\n v3 = bxor v2, v2\n return v3"), "udiv return");
    assert_eq!(opcodes(&[], "v2 = iconst.i32 -1\n v3 = sdiv v0, v2\n return v0"), "sdiv return");
    assert_eq!(opcodes(&[], "v2 = iconst.i32 4\n v3 = udiv v0, v2\n return v0"), "return");
}

#[test]
fn a_division_stays_on_its_side_of_a_store() {
    let body = "v2 = iconst.i32 0\n v3 = iadd v1, v2\n v4 = udiv v0, v3\n store v0, v1\n v5 = iadd v4, v2\n return v5";
    assert_eq!(opcodes(&[], body), "udiv store return");
}

#[test]
fn equal_values_merge_only_where_one_dominates() {
    let body = "v2 = imul v0, v1\n brif v0, block1, block2
        block1:\n v3 = imul v0, v1\n v4 = sdiv v3, v0\n return v4
        block2:\n v5 = sdiv v2, v0\n return v5";
    assert_eq!(opcodes(&[], body), "imul brif sdiv return sdiv return");
}

#[test]
fn an_unreachable_block_gets_the_new_values() {
    let body = "v2 = bor v0, v0\n return v2\n block1:\n v3 = ineg v2\n return v3";
    assert_eq!(opcodes(&[], body), "return ineg return");
}

#[test]
fn a_long_chain_of_shared_values_is_rewritten_to_its_end() {
    let steps: String = (2..20_000).map(|n| format!("v{n} = imul v{0}, v{0}\n", n - 1)).collect();
    let body = format!("{steps} v20000 = isub v19999, v19999\n return v20000");
    assert_eq!(opcodes(&[], &body), "return");
}

#[test]
fn bad_input_is_an_error_with_its_line() {
    let error = |text: &[u8]| optimized(&[], text).unwrap_err();
    let edited = |old, new| error(SAMPLE.replace(old, new).as_bytes());
    assert_eq!(edited("bor", "or"), "error: in.clif:7: Unknown opcode: 'or'\n");
    assert!(edited("isub v8, v8", "isub v8, v10").starts_with("error: in.clif:10: uses value v10"));
    assert!(
        edited("v2 = iconst.i32", "v2 = iconst.i64").starts_with("error: in.clif:8: arg 1 (v2) has type i64")
    );
    assert_eq!(
        edited("v7", "v4000000000"),
        "error: in.clif:8: the number of `v4000000000` is above 4000000\n"
    );
    assert_eq!(
        edited("bor", "bor.dt0"),
        "error: in.clif:7: Cranelift cannot read this: Undeclared dynamic vector type: dt0\n"
    );
    assert_eq!(error(b"; one\n; tw\xf6"), "error: in.clif:2: this is not UTF-8\n");
}
