//! One page that steps through runs. It needs no other file, and takes all its content from one JSON value.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use similar::ChangeTag;
use treewright_dsl::program::{Header, Program};

use super::{Film, Row};
use crate::cli::inspector::erased;
use crate::cli::trace::shortfalls;
use crate::cli::{Json, json};
use crate::interpret::{Fields, Value};
use crate::{LoadedPack, Run, Stop, Tree};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// A web page that draws runs, and steps through them.
#[derive(Default)]
pub struct Page {
    packs: Vec<LoadedPack>,
    runs: Vec<Json>,
    /// Most nodes are the same from one step to the next, so rows refer to their labels by number.
    labels: IndexSet<String>,
    /// The source of each rule, by its `file:line`.
    sources: HashMap<String, String>,
    shown_sources: BTreeMap<String, String>,
}

impl Page {
    /// A page that can show the rules of these packs.
    pub(crate) fn new(packs: &[LoadedPack]) -> Self {
        let programs = packs.iter().map(LoadedPack::program);
        let rules =
            programs.flat_map(|program| program.rules.iter().map(|rule| source(program, &rule.header)));
        Self { packs: packs.to_vec(), sources: rules.collect(), ..Self::default() }
    }

    /// Adds a run that was traced. `input` is its text as the user wrote it.
    pub fn add<T: Tree + Fields>(&mut self, title: &str, input: &str, run: &Run<T>) {
        self.add_any(title, input, &erased(run));
    }

    pub(crate) fn add_any(&mut self, title: &str, input: &str, run: &Run<Value>) {
        let Film { start, frames, cut } = Film::of(&self.packs, run);
        let start = self.rows(start.into_iter().map(|row| (ChangeTag::Equal, row)));
        let steps = frames.into_iter().map(|(step, rows)| {
            let (file, line) = step.rule.location();
            let place = format!("{file}:{line}");
            self.shown_sources.extend(self.sources.remove_entry(&place));
            let (rule, batch, rows) = (step.rule.name(), &*step.batch, self.rows(rows));
            json!({ "rule": rule, "place": place, "batch": batch, "iteration": step.iteration, "reversed": step.is_reversed, "rows": rows })
        });
        let steps: Json = steps.collect();
        let stop = (run.stop != Stop::Done).then(|| format!("Stopped early: {}", run.stop));
        let notes: Vec<String> = stop.into_iter().chain(shortfalls(run)).chain(cut).collect();
        self.runs
            .push(json!({ "title": title, "input": input, "notes": notes, "start": start, "steps": steps }));
    }

    fn rows(&mut self, rows: impl IntoIterator<Item = (ChangeTag, Row)>) -> Json {
        let rows = rows.into_iter().map(|(tag, Row { depth, label })| {
            json!([depth, self.labels.insert_full(label).0, tag.to_string()])
        });
        rows.collect()
    }

    /// The page, unless it has no run.
    pub fn finish(self) -> Option<String> {
        let labels: Vec<String> = self.labels.into_iter().collect();
        let data = json!({ "runs": self.runs, "labels": labels, "sources": self.shown_sources });
        // Within a script element only `<` can end the text.
        let data = data.to_string().replace('<', r"\u003c");
        // The data goes in last, since it may hold any of these marks.
        let page = TEMPLATE.trim_end().replacen("{{style}}", STYLE, 1).replacen("{{script}}", SCRIPT, 1);
        (!self.runs.is_empty()).then(|| page.replacen("{{data}}", &data, 1))
    }
}

/// A rule's place, and its text with its doc comment.
fn source(program: &Program, header: &Header) -> (String, String) {
    let file = &program[header.span.file];
    let doc: String = header.doc.lines().map(|line| format!("/// {line}\n")).collect();
    (format!("{}:{}", file.path, file.line_of(header.span.start)), doc + program.text(header.span))
}
