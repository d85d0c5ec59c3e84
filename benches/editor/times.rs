//! From a key to its answers, through the protocol. Each rule with an example is edited in turn.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use treewright_dsl::ide::Snapshot;
use treewright_dsl::program::Expected;

use crate::client::{Editor, position};
use crate::{PACK, PROGRAM, name};

const WHAT: [&str; 5] =
    ["errors", "the edited rule's examples", "a completion", "a hover", "a hover, at once after a key"];

pub fn run(pack: &Snapshot, every: usize) {
    let program = &pack.program;
    let mut editor = Editor::start(PROGRAM, PACK.as_ref(), json!({}));
    let mut times: [Vec<Duration>; 5] = Default::default();
    for rule in program.rules.iter().step_by(every) {
        let Some(example) = rule.examples.iter().rfind(|example| example.expected != Expected::Unchanged)
        else {
            continue;
        };
        let (file, value) = (&program[rule.header.span.file], rule.arms[0].value.span);
        let (name, text) = (name(&file.path), &file.text);
        let with = |offset: usize, key: &str| [&text[..offset], key, &text[offset..]].concat();
        let from = |source: &'static str| {
            move |all: &[Value]| all.iter().any(|one| one["source"] == source && one["severity"] == 1)
        };
        editor.open(name, text);
        editor.diagnostics(name, |all| all.is_empty());
        let mut time = |what: usize, text: Option<&str>, wait: &dyn Fn(&mut Editor)| {
            let start = Instant::now();
            text.inspect(|text| editor.change(name, None, text));
            wait(&mut editor);
            times[what].push(start.elapsed());
            editor.ask("documentSymbol", name, (0, 0), json!({})).unwrap();
        };
        let pattern = position(text, rule.header.name_span.start);
        let hover =
            |editor: &mut Editor| assert!(editor.ask("hover", name, pattern, json!({})).unwrap().is_object());
        time(0, Some(&with(value.start, "(")), &|editor| drop(editor.diagnostics(name, from("treewright"))));
        time(2, Some(&with(value.start, "i ")), &|editor| {
            let offers =
                editor.ask("completion", name, position(&with(value.start, "i"), value.start + 1), json!({}));
            assert!(offers.unwrap()["items"][0].is_object());
        });
        time(4, Some(text), &hover);
        let wrong = with(
            example.expected_start + if text[example.expected_start..].starts_with(r#"""""#) { 3 } else { 1 },
            "x",
        );
        time(1, Some(&wrong), &|editor| drop(editor.diagnostics(name, from("example"))));
        time(3, None, &hover);
        editor.close(name);
    }
    for (what, mut times) in WHAT.into_iter().zip(times) {
        times.sort_unstable();
        let (median, high) = (times[times.len() / 2], times[times.len() * 95 / 100]);
        println!("to {what}: median {median:.1?}, 95th percentile {high:.1?}, of {}", times.len());
    }
}
