//! `--trace`, `--stats` and the pictures.

use std::process::Command;
use std::{env, fs};

use serde_json::json;

use crate::cli::{Outcome, optimize, treewright};

const RULES: &str = "\
tree Expr { Num(value: Int), Var(name: Str), Add(left: Expr, right: Expr) commutative }

/// Zero adds </script> nothing.
rule add_zero { Add(Num(0), x) => x }

rule fold { Add(Num(a), Num(b)) => Num(a + b) }

batch simplify: fixpoint { add_zero, fold }
";

const TERM: &str = r#"Add(Add(Num(1), Num(-1)), Var("x"))"#;
const HOSTILE: &str =
    r#"Add(Num(0), Var("</script><img src=x onerror=alert(1)><!-- \"]; a -> b \\N &lt; {{data}}"))"#;
const QUERY: &str = "SELECT a FROM t WHERE a > 2 - 1";
const TWO_RULES: &str = "--only=fold_constants,push_filter_into_scan";

fn rewrite(term: &str, args: &[&str]) -> Outcome {
    treewright(&[("my.rules", RULES.as_bytes())], &[&["rewrite", "my.rules", term], args].concat(), "")
}

#[test]
fn a_trace_shows_each_step_of_any_tree() {
    insta::assert_snapshot!(rewrite(TERM, &["--trace"]).stdout);
}

#[test]
fn a_trace_of_a_plan_has_the_rule_and_the_operators_that_changed() {
    let object = &optimize(&[], &["-c", QUERY, TWO_RULES, "--trace", "--format", "json"]).objects()[0];
    let step = &object["trace"][0];
    assert_eq!(
        [&step["rule"], &step["batch"], &step["iteration"]],
        [&json!("fold_constants"), &json!("operators"), &json!(1)]
    );
    let source = fs::read_to_string(step["file"].as_str().unwrap()).unwrap();
    let line = source.lines().nth(step["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert_eq!(line, "pub rule fold_constants {");
    let changed = step["diff"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    let changed: Vec<String> =
        changed.filter(|line| !line.starts_with(' ')).map(|line| line.replace("   ", " ")).collect();
    assert_eq!(changed, ["- Filter [a > 2 - 1]", "+ Filter [a > 1]"]);
}

#[test]
fn looking_into_a_run_leaves_its_output_as_it_is() {
    let plain = optimize(&[], &["-c", QUERY, "--format", "sql"]);
    let traced = optimize(&[], &["-c", QUERY, "--format", "sql", "--trace", "--stats"]);
    assert_eq!(traced.stdout, plain.stdout);
    assert!(traced.stderr.contains(". fold_constants: batch ") && traced.stderr.contains("attempts"));
}

#[test]
fn the_trace_of_a_tree_that_grows_without_end_is_cut() {
    let rules = b"tree T { Leaf, Wrap(inner: T) } rule wrap { Leaf => Wrap(Leaf) }";
    let outcome = treewright(&[("my.rules", rules)], &["rewrite", "my.rules", "Leaf", "--trace"], "");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.ends_with("steps are left out: the trace has reached the limit of its size\n"));
    assert!(outcome.stderr.contains("still firing: `wrap`"));
}

#[test]
fn stats_count_attempts_and_firings() {
    let text = rewrite(TERM, &["--stats"]).stdout;
    let row = text.lines().find(|line| line.ends_with("add_zero")).unwrap();
    assert_eq!(row.split_whitespace().take(2).collect::<Vec<_>>(), ["3", "1"]);
}

#[test]
fn dot_draws_before_and_after_and_keeps_names_as_text() {
    insta::assert_snapshot!(rewrite(HOSTILE, &["--format", "dot"]).stdout);
    assert!(
        optimize(&[], &["-c", QUERY, "--format", "dot"]).stdout.contains(r#"[label="Filter [a > 2 - 1]"]"#)
    );
}

#[test]
fn a_page_holds_all_queries_and_no_markup_of_theirs() {
    let page =
        optimize(&[], &["-c", "SELECT '</script><!--' FROM t; SELECT 1 + 1", "--format", "html"]).stdout;
    assert_eq!((page.matches("<!doctype").count(), page.matches("</script>").count()), (1, 2));
    let data = page.split_once(r#"type="application/json">"#).unwrap().1.split_once('<').unwrap().0;
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["runs"][0]["input"], "SELECT '</script><!--' FROM t");
    let steps = data["runs"][1]["steps"].as_array().unwrap();
    let folding = steps.iter().find(|step| step["rule"] == "fold_constants").unwrap();
    assert!(
        data["sources"][folding["place"].as_str().unwrap()]
            .as_str()
            .unwrap()
            .contains("rule fold_constants {")
    );
}

/// Runs a script in the page, and gives what that has put into `seen`.
fn visit(page: &str, script: &str) -> serde_json::Value {
    let script = format!(
        r#"<script>
        const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
        const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", {{ key }}));
        const seen = {{}};
        {script}
        document.body.textContent = "seen:" + [...new TextEncoder().encode(JSON.stringify(seen))].join(" ");
        </script></body>"#
    );
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("page.html");
    fs::write(&file, page.replace("</body>", &script)).unwrap();

    let mut browser = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    // Chromium will not start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(&file).unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", directory.path().join("profile").display()));
    let document = String::from_utf8(browser.arg(&file).output().expect("Chromium starts").stdout).unwrap();

    let bytes = document.split_once("<body>seen:").expect(&document).1.split(['<', '\n']).next().unwrap();
    serde_json::from_slice(&Vec::from_iter(bytes.split(' ').map(|byte| byte.parse().unwrap()))).unwrap()
}

#[test]
#[ignore = "needs Chromium, as `chromium` on the path or named by CHROMIUM"]
fn a_page_steps_through_its_trace_in_a_browser() {
    let script = r##"
        seen.start = texts(".node");
        document.querySelector("#next").click();
        Object.assign(seen, { after: texts(".node.moved"), rule: texts("#rule, #source, #position") });
        document.querySelector("#before").click();
        seen.removed = texts(".removed");
        press("ArrowLeft");
        Object.assign(seen, { back: texts("#position"), images: document.images.length });"##;
    let variable = &HOSTILE["Add(Num(0), ".len()..HOSTILE.len() - 1];
    let source = "/// Zero adds </script> nothing.\nrule add_zero { Add(Num(0), x) => x }";
    let expected = json!({
        "start": ["Add(_, _)", "Num(0)", variable],
        "after": [variable],
        "rule": ["Step 1 of 1", "add_zero", source],
        "removed": ["Add(_, _)", "Num(0)"],
        "back": ["Step 0 of 1"],
        "images": 0,
    });
    assert_eq!(visit(&rewrite(HOSTILE, &["--format", "html"]).stdout, script), expected);
}

#[test]
#[ignore = "needs Chromium, as `chromium` on the path or named by CHROMIUM"]
fn a_wide_tree_is_fitted_folded_and_filtered_in_a_browser() {
    let wide = (0..5).fold(r#"Var("x")"#.to_owned(), |half, _| format!("Add({half}, {half})"));
    let script = r##"
        const boxes = () => [...document.querySelectorAll(".node")].map((node) => node.getBoundingClientRect());
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        const room = document.querySelector("main").getBoundingClientRect();
        const fits = () => boxes().every((box) => box.left >= room.left && box.right <= room.right);
        seen.overlaps = boxes().some((one, at, all) => all.slice(0, at).some((other) => meet(one, other)));
        seen.fits = [fits(), (press("+"), fits()), (press("f"), fits())];
        press("ArrowRight");
        seen.folded = [texts(".node").length, texts("[aria-expanded=false]")];
        document.querySelector("[aria-expanded=false]").click();
        seen.unfolded = texts(".node").length;
        Object.assign(document.querySelector("#filter"), { value: "add_zero" }).onchange();
        seen.filtered = [texts("#steps option"), texts("#position"), (press("ArrowLeft"), texts("#position"))];"##;
    let expected = json!({
        "overlaps": false,
        "fits": [true, false, true],
        "folded": [5, ["62 more"]],
        "unfolded": 67,
        "filtered": [["Input", "2. add_zero"], ["Step 2 of 2"], ["Step 0 of 2"]],
    });
    assert_eq!(
        visit(&rewrite(&format!("Add({wide}, {TERM})"), &["--format", "html"]).stdout, script),
        expected
    );
}
