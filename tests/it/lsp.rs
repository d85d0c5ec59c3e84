//! The language server, as a process. What it knows of the language is tested in `dsl`.

mod client;

use std::fs;

use client::{Editor, edited, position, range};
use serde_json::{Value, json};
use tempfile::TempDir;

const TREE: &str = "pub tree Expr { Num(value: Int), Neg(operand: Expr) }\n";

fn workspace(files: &[(&str, &str)], capabilities: Value) -> (Editor, TempDir) {
    let folder = tempfile::Builder::new().prefix("workspace").tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    (Editor::start(env!("CARGO_BIN_EXE_treewright"), folder.path(), capabilities), folder)
}

/// With one file, which was never saved.
fn editing(text: &str) -> (Editor, TempDir) {
    let capabilities = json!({ "window": { "showDocument": { "support": true } }, "workspace": { "codeLens": { "refreshSupport": true } } });
    let (mut editor, folder) = workspace(&[], capabilities);
    editor.open("a.rules", text);
    (editor, folder)
}

fn at(text: &str, word: &str) -> (usize, usize) {
    position(text, text.find(word).unwrap())
}

fn each(list: &Value, show: impl Fn(&Value) -> String) -> String {
    list.as_array().unwrap().iter().map(show).collect::<Vec<_>>().join("\n")
}

fn shown(editor: &Editor, text: &str, diagnostics: Vec<Value>) -> String {
    let lines = each(&json!(diagnostics), |one| {
        let severity = ["", "error", "warning", "info", "hint"][one["severity"].as_u64().unwrap() as usize];
        format!("{severity} at «{}»: {}", &text[range(text, &one["range"])], one["message"].as_str().unwrap())
    });
    lines.replace(&*editor.folder.to_string_lossy(), "")
}

/// Those of `a.rules`, once all examples have run.
fn settled(editor: &mut Editor, text: &str) -> String {
    editor.notice("workspace/codeLens/refresh");
    editor.ask("documentSymbol", "a.rules", (0, 0), json!({})).unwrap();
    let diagnostics = editor.diagnostics("a.rules", |_| true);
    shown(editor, text, diagnostics)
}

fn actions(editor: &mut Editor, text: &str, word: &str) -> Value {
    let place = json!({ "line": at(text, word).0, "character": 0 });
    let params = json!({ "range": { "start": place, "end": place }, "context": { "diagnostics": [] } });
    editor.ask("codeAction", "a.rules", (0, 0), params).unwrap()
}

fn run(editor: &mut Editor, text: &str, word: &str, title: &str) -> Result<Value, String> {
    let all = actions(editor, text, word);
    let action =
        all.as_array().unwrap().iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
    editor.request("workspace/executeCommand", action.unwrap()["command"].clone())
}

fn read(uri: &Value) -> String {
    fs::read_to_string(uri.as_str().unwrap().strip_prefix("file://").unwrap()).unwrap()
}

#[test]
fn a_failing_example_shows_its_difference_or_what_stopped_the_rule() {
    let text = &format!(
        r#"{TREE}extern fn is_odd(n: Int) -> Bool
rule fold {{
    Neg(Num(n)) if n > 0 => Num(-n)
    example "Neg(Num(1))" => "Num(-1)"
    example "Neg(Num(2))" => "Num(2)"
    example "Neg(Num(0))" => "Num(0)"
    example "Neg(Nmu(0))" unchanged
}}
rule twice {{ Neg(Neg(Neg(x))) => Neg(x) example "Neg(Neg(Num(3)))" => "Num(3)" }}
rule odd {{ Num(n) if is_odd(n) => Num(0) example "Num(1)" => "Num(0)" }}"#
    );
    let (mut editor, _folder) = editing(text);
    insta::assert_snapshot!(settled(&mut editor, text), @r#"
    error at «example "Neg(Num(2))"»: `fold` gives another result than this example expects
    - Num(2)
    + Num(-2)
    error at «example "Neg(Num(0))"»: `fold` did not fire on this example
    at `Neg(Num(0))`, this is false
      n = 0
    info at «n > 0»: the example on line 7 stops here: at `Neg(Num(0))`, this is false
      n = 0
    error at «example "Neg(Nmu(0))"»: `fold` cannot run this example
    expected a variant of `Expr`, found `Nmu`
     --> <term>:1:5
      |
    1 | Neg(Nmu(0))
      |     ^^^
      |
      = help: did you mean `Num`?
    hint at «example "Num(1)"»: not run, since `is_odd` is `extern`, and this program has no Rust for it
    help: with the crate's own binary as the server, it runs
    error at «example "Neg(Neg(Num(3)))"»: `twice` did not fire on this example
    at `Neg(Neg(Num(3)))`, this does not match `Num(3)`
    at `Neg(Num(3))`, this does not match `Num(3)`
    info at «Neg(x)»: the example on line 10 stops here: at `Neg(Neg(Num(3)))`, this does not match `Num(3)`
    "#);
    let lenses = editor.ask("codeLens", "a.rules", (0, 0), json!({})).unwrap();
    insta::assert_snapshot!(each(&lenses, |lens| lens["command"]["title"].to_string()).replace('\n', " "), @r#""1 passed, 3 failed" "Verify" "Trace" "Rust" "1 failed" "Verify" "Trace" "Rust" "1 not run" "Verify" "Trace" "Rust""#);
}

#[test]
fn a_result_is_accepted_whatever_the_file_is_saved_like() {
    let text = "\u{feff}/* 🌳 */ tree T { A, B } rule r { A => B example \"A\"\r\n    example \"B\" }\r\n";
    let (mut editor, _folder) = editing(text);
    insta::assert_snapshot!(settled(&mut editor, text), @r#"
    error at «example "A"»: `r` has an example with no expected result
    + B
    error at «example "B"»: `r` has an example with no expected result
    + unchanged
    "#);
    let uri = editor.uri("a.rules");
    let results = each(&actions(&mut editor, text, "tree"), |action| {
        format!(
            "{}: {:?}",
            action["title"],
            action["edit"].as_object().map(|edit| edited(text, &edit["changes"][&uri]))
        )
    });
    insta::assert_snapshot!(results, @r#"
    "Accept this result": Some("\u{feff}/* 🌳 */ tree T { A, B } rule r { A => B example \"A\" => \"B\"\r\n    example \"B\" }\r\n")
    "Accept the results of `r`": Some("\u{feff}/* 🌳 */ tree T { A, B } rule r { A => B example \"A\" => \"B\"\r\n    example \"B\" unchanged }\r\n")
    "Show the Rust of `T`": None
    "Verify `r`": None
    "Show the trace of example 1 of `r`": None
    "Show the Rust of `r`": None
    "#);
}

#[test]
fn columns_count_bytes_if_the_editor_can_take_that() {
    let (mut editor, _folder) =
        workspace(&[], json!({ "general": { "positionEncodings": ["utf-16", "utf-8"] } }));
    editor.open("untitled:new", "tree T { A }\r/* 🌳 */ const C: T = B");
    let place = editor.diagnostics("untitled:new", |all| !all.is_empty()).remove(0)["range"].take();
    assert_eq!(
        place,
        json!({ "start": { "line": 1, "character": 24 }, "end": { "line": 1, "character": 25 } })
    );
    editor.change("untitled:new", Some(&place), "A");
    editor.diagnostics("untitled:new", |all| all.iter().all(|one| one["severity"] != 1));
    let hover = editor.ask("hover", "untitled:new", (1, 999), json!({})).unwrap();
    assert_eq!(hover["contents"]["value"], "```treewright\nT::A\n```");
    assert_eq!(editor.ask("hover", "untitled:new", (1, 5), json!({})), Ok(Value::Null));
}

#[test]
fn each_request_is_answered_in_a_file_that_does_not_parse() {
    let text = &format!("{TREE}fn one()->Int={{let n=1 n}}\nrule r {{ Neg(inner) => Neg(i");
    let (mut editor, _folder) = editing(text);
    let (end, whole) = (
        position(text, text.len()),
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 9, "character": 0 } }),
    );
    let mut ask = |method, place, params| editor.ask(method, "a.rules", place, params).unwrap();
    let answers = [
        ask("hover", at(text, "inner"), json!({}))["contents"]["value"].to_string(),
        ask("completion", end, json!({}))["items"][0].to_string(),
        ask("signatureHelp", end, json!({}))["signatures"][0].to_string(),
        each(&ask("documentHighlight", at(text, "Neg"), json!({})), |one| one["range"]["start"].to_string()),
        each(&ask("documentSymbol", end, json!({})), |one| one["detail"].to_string()),
        ask("inlayHint", end, json!({ "range": whole })).to_string(),
        json!(ask("semanticTokens/full", end, json!({}))["data"].as_array().unwrap()[..15]).to_string(),
        edited(text, &ask("formatting", end, json!({ "options": { "tabSize": 4, "insertSpaces": true } }))),
        each(&editor.request("workspace/symbol", json!({ "query": "ne" })).unwrap(), |one| {
            one["name"].to_string()
        }),
    ];
    insta::assert_snapshot!(answers.join("\n"), @r#"
    "```treewright\ninner: Expr\n```"
    {"detail":"Expr","kind":6,"label":"inner","sortText":"000","textEdit":{"newText":"inner","range":{"end":{"character":28,"line":2},"start":{"character":27,"line":2}}}}
    {"activeParameter":0,"label":"Neg(operand: Expr)","parameters":[{"label":[4,17]}]}
    {"character":33,"line":0}
    {"character":9,"line":2}
    {"character":23,"line":2}
    "pub tree Expr"
    "fn one()->Int"
    "rule r"
    [{"kind":1,"label":": Int","paddingRight":false,"position":{"character":20,"line":1}}]
    [0,0,3,8,0,0,4,4,8,0,0,5,4,1,1]
    pub tree Expr { Num(value: Int), Neg(operand: Expr) }
    fn one() -> Int = { let n = 1 n }
    rule r { Neg(inner) => Neg(i
    "Neg"
    "one"
    "#);
}

#[test]
fn the_server_goes_on_after_a_malformed_message() {
    let (mut editor, _folder) = editing(TREE);
    let mut codes = Vec::new();
    for body in [
        "{",
        "[]",
        r#"{"id": 1.5, "method": "shutdown"}"#,
        r#"{"id": 7, "method": "no/such"}"#,
        r#"{"id": 8, "method": "textDocument/hover", "params": 1}"#,
    ] {
        editor.send(body);
        codes.push(editor.response()["error"]["code"].take());
    }
    for bytes in [
        &b"nonsense\r\n\r\n"[..],
        b"Content-Length: 99999999999999\r\n\r\n",
        b"Content-Length: 1\r\n\r\n\xff{}",
    ] {
        editor.write(bytes);
        codes.push(editor.response()["error"]["code"].take());
    }
    assert_eq!(codes, [-32700, -32600, -32600, -32601, -32602, -32700, -32700, -32700]);
    editor.change("b.rules", None, "");
    assert!(
        editor.notice("window/logMessage")["message"].as_str().unwrap().ends_with("b.rules` is not open")
    );
    assert!(editor.ask("hover", "b.rules", (0, 0), json!({})).unwrap_err().ends_with("b.rules` is not open"));
    assert!(editor.ask("hover", "a.rules", at(TREE, "Num"), json!({})).unwrap().is_object());
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(editing(TREE).0.exit(), Some(1));
}

#[test]
fn a_change_that_is_no_unicode_keeps_its_columns() {
    let (mut editor, _folder) = editing("");
    let document = json!({ "uri": editor.uri("a.rules"), "version": editor.version });
    let params = json!({ "textDocument": document, "contentChanges": [{ "text": "/* @ */ tree T { A }" }] });
    let message = json!({ "method": "textDocument/didChange", "params": params }).to_string();
    let (before, after) = message.split_once('@').unwrap();
    for (junk, columns) in [(&br"\ud83c"[..], 1), (br"\udf33\ud83c\udf33\\ud83c", 9), (b"\xf0\x9f", 2)] {
        let body = [before.as_bytes(), junk, after.as_bytes()].concat();
        editor.write(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat());
        let outline = editor.ask("documentSymbol", "a.rules", (0, 0), json!({})).unwrap();
        assert_eq!(outline[0]["range"]["start"]["character"], "/*  */ ".len() + columns);
    }
}

#[test]
fn an_endless_example_holds_up_neither_answers_nor_the_next_run() {
    let text = &format!(
        "{TREE}pub fn spin(n: Int) -> Int = if n == 0 {{ 0 }} else {{ spin(n - 1) + spin(n - 1) }}\n"
    );
    let (mut editor, _folder) = editing(text);
    // More often than there are threads for examples.
    for depth in 60..80 {
        editor.change("a.rules", None, &format!("{text} example \"{depth}\" => \"0\""));
        assert!(editor.ask("hover", "a.rules", at(text, "spin"), json!({})).unwrap().is_object());
    }
    let text = &format!("{text} example \"2\" => \"1\"");
    editor.change("a.rules", None, text);
    let diagnostics = editor.diagnostics("a.rules", |all| !all.is_empty());
    insta::assert_snapshot!(shown(&editor, text, diagnostics), @r#"
    error at «example "2"»: `spin` gives another result than this example expects
    - 1
    + 0
    "#);
}

#[test]
fn a_part_is_checked_with_its_pack_while_files_come_and_go() {
    let (root, part) = (
        "use \"trees.rules\"\nuse \"parts/fold.rules\"",
        "pub rule fold { Neg(Num(n)) => Num(-n) example \"Num(1)\" unchanged }",
    );
    let (mut editor, folder) =
        workspace(&[("pack.rules", root), ("trees.rules", TREE), ("parts/fold.rules", part)], json!({}));
    editor.open("parts/fold.rules", part);
    assert_eq!(editor.diagnostics("parts/fold.rules", |_| true), [Value::Null; 0]);
    for name in ["trees.rules", "parts/fold.rules"] {
        fs::remove_file(folder.path().join(name)).unwrap();
        editor.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [{ "uri": editor.uri(name), "type": 3 }] }),
        );
    }
    let diagnostics = editor.diagnostics("pack.rules", |all| !all.is_empty());
    assert!(
        shown(&editor, root, diagnostics)
            .starts_with("error at «\"trees.rules\"»: cannot read `/trees.rules`")
    );
    editor.open("trees.rules", TREE);
    editor.diagnostics("pack.rules", |all| all.is_empty());
    let definition = editor.ask("definition", "parts/fold.rules", at(part, "Neg"), json!({})).unwrap();
    assert_eq!(definition[0]["uri"], editor.uri("trees.rules"));
}

#[test]
fn names_are_followed_across_crates_and_those_of_rust_code_are_kept() {
    let manifest =
        |name: &str, rest: &str| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}");
    let user =
        "use base::algebra\npub rule flip { Neg(Num(n)) => Num(-n) example \"Neg(Num(1))\" => \"Num(-1)\" }";
    let (mut editor, _folder) = workspace(
        &[
            ("Cargo.toml", "[workspace]\nmembers = [\"base\", \"user\"]\nresolver = \"3\""),
            ("base/Cargo.toml", &manifest("base", "")),
            (
                "base/src/lib.rs",
                "treewright::rules!(pub mod algebra = \"a.rules\");\n// Neg\nfn one() { algebra::Expr::Num(1); }",
            ),
            ("base/a.rules", TREE),
            ("user/Cargo.toml", &manifest("user", "[dependencies]\nbase = { path = \"../base\" }")),
            ("user/src/lib.rs", "treewright::rules!(mod own = \"b.rules\");"),
            ("user/b.rules", user),
        ],
        json!({}),
    );
    editor.open("base/a.rules", TREE);
    let uses = editor.ask(
        "references",
        "base/a.rules",
        at(TREE, "Neg"),
        json!({ "context": { "includeDeclaration": false } }),
    );
    assert_eq!(
        each(&uses.unwrap(), |one| one["uri"].as_str().unwrap().to_owned()),
        [0, 1].map(|_| editor.uri("user/b.rules")).join("\n")
    );
    let edit = editor.ask("rename", "base/a.rules", at(TREE, "Neg"), json!({ "newName": "Minus" })).unwrap();
    for (name, text) in [("base/a.rules", TREE), ("user/b.rules", user)] {
        assert_eq!(edited(text, &edit["changes"][editor.uri(name)]), text.replace("Neg", "Minus"));
    }
    editor.open("user/b.rules", user);
    let refusal = editor.ask("prepareRename", "user/b.rules", at(user, "Num"), json!({})).unwrap_err();
    assert_eq!(refusal, "Rust code names `Num` in `src/lib.rs`, and would have to change with it");

    let user = &user.replace("base::", "bass::");
    editor.change("user/b.rules", None, user);
    let diagnostics = editor.diagnostics("user/b.rules", |all| !all.is_empty());
    assert_eq!(diagnostics.len(), 1);
    assert!(shown(&editor, user, diagnostics).starts_with("error at «bass::algebra»: unknown pack"));
}

#[test]
fn a_definition_in_a_compiled_pack_opens_a_copy_that_cannot_be_changed() {
    let text = "rule r { Offset(0, input) => input }";
    let (mut editor, _folder) = editing(text);
    let found = editor.ask("definition", "a.rules", at(text, "Offset"), json!({})).unwrap()[0].take();
    let (uri, copy) = (found["uri"].as_str().unwrap(), read(&found["uri"]));
    assert_eq!(&copy[range(&copy, &found["range"])], "Offset");
    assert!(fs::metadata(&uri["file://".len()..]).unwrap().permissions().readonly());
    editor.open(uri, &copy);
    let place = position(&copy, range(&copy, &found["range"]).start);
    assert!(editor.ask("hover", uri, place, json!({})).unwrap().to_string().contains("Plan::Offset("));
    let refusal = editor.ask("rename", "a.rules", at(text, "Offset"), json!({ "newName": "Skip" }));
    assert_eq!(refusal.unwrap_err(), "`Offset` belongs to a compiled pack");
    drop(editor);
    assert!(fs::metadata(&uri["file://".len()..]).is_err());
}

#[test]
fn actions_verify_a_rule_and_show_its_trace_and_its_rust() {
    let text = "rule drop_limit {\n    Limit(_, input) => input\n    example \"SELECT k FROM l LIMIT 1\"\n}";
    let (mut editor, _folder) = editing(text);
    assert!(
        run(&mut editor, text, "rule", "Verify")
            .unwrap()
            .as_str()
            .unwrap()
            .starts_with("`drop_limit` is refuted")
    );
    let is_refutation =
        |one: &Value| one["source"] == "verify" && one["message"].as_str().unwrap().contains("LIMIT");
    editor.diagnostics("a.rules", |all| all.iter().any(is_refutation));

    run(&mut editor, text, "example", "Show the trace").unwrap();
    let page = editor.notice("window/showDocument");
    assert!(page["external"] == true && read(&page["uri"]).contains(r#""rule":"drop_limit""#));

    run(&mut editor, text, "rule", "Show the Rust").unwrap();
    let code = editor.notice("window/showDocument");
    let line = code["selection"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(read(&code["uri"]).lines().nth(line).unwrap().contains("fn __try_drop_limit("));

    editor.change("a.rules", None, &text.replace("=> input", "=> 1"));
    assert_eq!(
        run(&mut editor, text, "rule", "Verify").unwrap_err(),
        "the pack cannot run: expected `Plan`, found `Int`"
    );
}

#[test]
fn a_carried_field_is_renamed_in_all_variants() {
    let text = "tree E carries span: Int { A, B, C }\nfn start(e: E) -> Option<Int> = e.span\n";
    let (mut editor, _folder) = workspace(&[("a.rules", text)], json!({}));
    editor.open("a.rules", text);
    let edit = editor.ask("rename", "a.rules", at(text, "span"), json!({ "newName": "place" })).unwrap();
    assert_eq!(edited(text, &edit["changes"][editor.uri("a.rules")]), text.replace("span", "place"));
}

#[test]
fn in_a_large_pack_the_errors_of_the_changed_file_come_first() {
    let pack = format!("use \"a.rules\"\n{}fn wrong() -> Int = true\n", "// padding\n".repeat(6000));
    let text = "\u{feff}tree E { A } rule r { A => 1 }\n";
    let (mut editor, _folder) = workspace(&[("pack.rules", &pack), ("a.rules", text)], json!({}));
    editor.open("a.rules", text);
    let first = editor.diagnostics("a.rules", |all| !all.is_empty());
    assert_eq!(editor.diagnostics("pack.rules", |all| !all.is_empty()).len(), 1);
    assert_eq!((first.len(), &first), (1, &editor.diagnostics("a.rules", |_| true)));
}

#[test]
#[ignore = "needs a solver"]
fn an_action_can_prove_a_rule() {
    let text = "tree T { Num(n: Int), Neg(operand: T) }
meaning value(e: T) -> Int = match e { Num(n) => n, Neg(operand) => wrapping_sub(0, value(operand)) }
rule twice { Neg(Neg(x)) => x }
rule needle { Neg(Num(n)) if wrapping_mul(n, 3) == 1 => Num(n) }";
    let (mut editor, _folder) = editing(text);
    assert_eq!(run(&mut editor, text, "twice", "Prove").unwrap(), "`twice`: proved, keeps `value`");
    assert_eq!(run(&mut editor, text, "needle", "Prove").unwrap(), "`needle` is refuted: `value` differs");
}
