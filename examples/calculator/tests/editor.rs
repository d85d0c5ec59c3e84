//! The crate's own binary as a language server.

#[path = "../../../tests/it/lsp/client.rs"]
mod client;

use serde_json::json;

#[test]
fn an_example_that_needs_the_crates_rust_runs() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = client::Editor::start(env!("CARGO_BIN_EXE_calculator"), folder.path(), json!({}));
    let rules =
        include_str!("../calculator.rules").replace(r#""a * 8" => "a << 3""#, r#""a * 8" => "a << 4""#);
    editor.open("calculator.rules", &rules);
    let diagnostics = editor.diagnostics("calculator.rules", |all| !all.is_empty());
    let expected =
        "`multiply_by_shifting` gives another result than this example expects\n- a << 4\n+ a << 3";
    assert_eq!(diagnostics[0]["message"], expected);
}
