//! The options that look into a run, and what they show.

use std::sync::OnceLock;

use super::picture::html::Page;
use super::picture::{Film, MAX_DRAWN_NODES, dot};
use super::switches::unknown_rule;
use super::{Json, Report, Tool, trace};
use crate::authoring::conditions::provenance;
use crate::authoring::lowerings::Call;
use crate::authoring::question::Question;
use crate::interpret::{Fields, Value};
use crate::pack::qualified;
use crate::{Executor, LoadedPack, Run, Tree};

/// The options that look into a run.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Questions {
    /// Show where this rule came closest to firing, and what stopped it
    #[arg(long, value_name = "RULE")]
    why_not: Option<String>,

    /// Show each firing: its batch, iteration, rule and source line, and what it changed
    #[arg(long)]
    trace: bool,

    /// Show the attempts, firings and time of each rule that was tried
    #[arg(long)]
    stats: bool,

    /// Show the facts and the inference rules that each inferred filter came from
    #[arg(long)]
    provenance: bool,
}

/// Answers [`Questions`], and draws trees.
///
/// What it writes goes under headings if it stands `among_text`, and else to standard error.
pub struct Inspector<'a> {
    asked: &'a Questions,
    tool: &'a Tool,
    /// They have the source of every rule. The built-in pack is loaded only when that is needed.
    packs: OnceLock<Vec<LoadedPack>>,
    question: Option<Question>,
}

impl Questions {
    /// For runs of the built-in rules and of these packs, which import them. Exits if a name is that of no rule.
    pub fn inspector<'a>(&'a self, tool: &'a Tool, packs: &[LoadedPack]) -> Inspector<'a> {
        let packs = if packs.is_empty() { OnceLock::new() } else { packs.to_vec().into() };
        let inspector = Inspector { asked: self, tool, packs, question: None };
        Inspector { question: self.why_not.as_ref().map(|name| inspector.question(name)), ..inspector }
    }
}

impl Inspector<'_> {
    fn packs(&self) -> &[LoadedPack] {
        self.packs.get_or_init(|| self.tool.built_in.load().into_iter().collect())
    }

    /// A pack's own rule goes before one that it imports.
    fn question(&self, name: &String) -> Question {
        let all: Vec<Question> = self.packs().iter().flat_map(Question::all).collect();
        let namesakes = all.iter().filter(|Question { pack, subject }| {
            let header = subject.header(pack);
            let file = if pack.is_compiled(header) {
                self.tool.qualifier()
            } else {
                &pack.program()[header.span.file].path
            };
            let own = &header.name;
            [own, &qualified(file, own), &format!("{file}::{own}")].contains(&name)
        });
        let nearest = namesakes.min_by_key(|Question { pack, subject }| !pack.owns(subject.header(pack)));
        nearest.cloned().unwrap_or_else(|| {
            unknown_rule(name, all.iter().map(|Question { pack, subject }| &*subject.header(pack).name))
        })
    }

    /// The executor, set to record what was asked for. A page needs the steps in any case.
    pub fn prepare(&self, executor: Executor, for_page: bool) -> Executor {
        let executor = executor.with_trace(false).with_stats(self.asked.stats);
        if self.asked.trace || for_page { executor.with_trace_within(MAX_DRAWN_NODES) } else { executor }
    }

    /// Writes the trace and the statistics of a run, if they were asked for.
    pub fn write_trace<T: Tree + Fields>(&self, run: &Run<T>, among_text: bool, report: &mut Report) {
        if self.asked.trace || self.asked.stats {
            self.write_any_trace(&erased(run), among_text, report);
        }
    }

    pub(super) fn write_any_trace(&self, run: &Run<Value>, among_text: bool, report: &mut Report) {
        let steps = self
            .asked
            .trace
            .then(|| ("== Trace ==", trace::steps(Film::of(self.packs(), run), !run.searches.is_empty())));
        let table = self.asked.stats.then(|| ("== Rule statistics ==", trace::table(run)));
        for (heading, lines) in steps.into_iter().chain(table) {
            if among_text {
                report.heading(heading);
                lines.iter().for_each(|line| report.diff_line(line));
            } else {
                report.section(false, heading, format_args!("{heading}\n{}", lines.join("\n")));
            }
        }
    }

    /// The same as fields of a JSON object.
    pub fn add_trace<T: Tree + Fields>(&self, run: &Run<T>, object: &mut Json) {
        if self.asked.trace {
            trace::add_steps(Film::of(self.packs(), &erased(run)), object);
        }
        if self.asked.stats {
            object["stats"] = trace::stats(run);
        }
    }

    /// Whether [`explain`](Self::explain) has anything to do.
    pub fn explains(&self) -> bool {
        self.asked.provenance || self.question.is_some()
    }

    /// Runs the executor again, to answer `--provenance` and `--why-not`.
    pub fn explain<T: Tree + Fields>(
        &self,
        executor: &Executor,
        input: &T,
        among_text: bool,
        report: &mut Report,
    ) {
        self.explain_any(executor, &Value::tree(input.clone()), &[], among_text, report);
    }

    pub(super) fn explain_any(
        &self,
        executor: &Executor,
        input: &Value,
        lowered: &[Call],
        among_text: bool,
        report: &mut Report,
    ) {
        if self.asked.provenance {
            report.section(among_text, "== Inferred filters ==", provenance(executor, self.packs(), input));
        }
        if let Some(question) = &self.question {
            report.section(
                among_text,
                "== Why not ==",
                question.answer(executor, self.packs(), input, lowered),
            );
        }
    }

    /// Whether the calls of a lowering are worth keeping.
    pub(super) fn follows_lowerings(&self) -> bool {
        self.asked.trace || self.question.is_some()
    }

    /// Writes which rule took each of these calls, if a trace was asked for.
    pub(super) fn write_lowering(
        &self,
        pack: &LoadedPack,
        calls: &[Call],
        among_text: bool,
        report: &mut Report,
    ) {
        if self.asked.trace && !calls.is_empty() {
            report.section(among_text, "== Lowering ==", trace::calls(pack, calls).join("\n"));
        }
    }

    /// A graph for Graphviz, with two trees side by side.
    pub fn graph<T: Tree + Fields>(&self, title: &str, before: &T, after: &T) -> String {
        dot::graph(self.packs(), title, &Value::tree(before.clone()), &Value::tree(after.clone()))
    }

    /// A page without runs.
    pub fn page(&self) -> Page {
        Page::new(self.packs())
    }
}

pub(super) fn erased<T: Tree + Fields>(run: &Run<T>) -> Run<Value> {
    run.clone().map(Value::tree)
}
