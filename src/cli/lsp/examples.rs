//! Runs a pack's examples beside the server, those of the item at the cursor first.

use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use treewright_dsl::program::{Inference, Program, Span};
use treewright_dsl::{Diagnostic, File, Unit, check};

use super::positions::real;
use crate::authoring::examples::Subject;
use crate::authoring::placement::Places;
use crate::authoring::trial::{Effect, Obstacle, Trial};
use crate::cli::cargo::Cargo;
use crate::interpret::observer::{Event, Observer, observe};
use crate::pack::Checked;
use crate::runtime::work;
use crate::{LoadError, LoadedPack, Loader};

/// More steps than any budget has.
const ALL_STEPS: u64 = 1 << 40;

/// What the examples of one item came to.
pub(super) struct Outcome {
    /// The text that the places refer to.
    pub(super) file: Arc<File>,
    /// As [`full_name`] gives it.
    pub(super) name: String,
    pub(super) examples: Vec<Example>,
}

pub(super) struct Example {
    pub(super) range: Range<usize>,
    pub(super) verdict: Verdict,
    pub(super) remark: Option<Diagnostic>,
    /// The sub-patterns and guards that stopped the rule, the nearest miss first.
    pub(super) misses: Vec<Diagnostic>,
    /// The edit that writes the result down.
    pub(super) acceptance: Option<(Range<usize>, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Passed,
    Failed,
    NotRun,
}

pub(super) enum Progress {
    Item(Outcome),
    /// With what there is to say of the pack as a whole.
    Done(Vec<Diagnostic>),
}

pub(super) struct Job {
    pub(super) unit: Arc<Unit>,
    pub(super) loader: Loader,
    pub(super) cargo: Arc<Cargo>,
    pub(super) focus: Option<(PathBuf, usize)>,
    /// Set once the files have changed again.
    pub(super) stale: Arc<AtomicBool>,
}

/// The name of the item at a place. That of a law comes after its inference's, since it is unique only there.
pub(super) fn full_name(program: &Program, name: &str, place: Span) -> String {
    let has_it = |inference: &&Inference| inference.laws.iter().any(|law| law.header.span == place);
    program
        .inferences
        .iter()
        .find(has_it)
        .map_or(name.to_owned(), |around| format!("{}::{name}", around.header.name))
}

/// A pack that can run.
pub(super) fn load(unit: &Unit, loader: &Loader) -> Result<LoadedPack, LoadError> {
    Checked::new(check(unit)?, &[]).bind(loader)
}

impl Job {
    pub(super) fn run(&self, tell: &dyn Fn(Progress)) {
        // A text that is being typed seldom parses, and then the server's own check has the processor to itself.
        let checked = self.unit.source.errors.is_empty().then(|| check(&self.unit));
        let Some(Ok(program)) = checked else { return tell(Progress::Done(Vec::new())) };
        let pack = match Checked::new(program, &[]).bind(&self.loader) {
            Ok(pack) => pack,
            Err(LoadError { mistakes, .. }) => {
                let warning = |error: Diagnostic| Diagnostic {
                    warning: true,
                    message: format!("no example can run, since {}", error.message),
                    ..error
                };
                return tell(Progress::Done(mistakes.into_iter().map(warning).collect()));
            }
        };
        let watch = Rc::new(Watch { stale: self.stale.clone(), missed: RefCell::default() });
        let (places, lacks_host) =
            (LazyCell::new(|| Places::of(&pack)), LazyCell::new(|| self.cargo.lacks_host(&pack)));
        for subject in self.subjects(&pack) {
            let (header, mut trials, mut examples) =
                (subject.header(&pack), subject.trials(&pack), Vec::new());
            while let Some(trial) = observe(watch.clone(), || trials.next()).filter(|_| !watch.is_stale()) {
                let mut example = judge(&pack, &trial, || *lacks_host);
                if let Ok(Effect::Unchanged(report)) = &trial.result {
                    example.misses = misses(pack.program(), report, watch.places(&pack, subject));
                }
                if example.verdict == Verdict::Passed && example.remark.is_none() {
                    example.remark = observe(watch.clone(), || places.retry(subject, &trial));
                }
                watch.missed.take();
                examples.push(example);
            }
            if watch.is_stale() {
                return;
            }
            if !examples.is_empty() {
                let file = pack.program()[header.span.file].clone();
                tell(Progress::Item(Outcome {
                    file,
                    name: full_name(pack.program(), &header.name, header.span),
                    examples,
                }));
            }
        }
        tell(Progress::Done(places.left_out()));
    }

    /// By their distance from the last edit.
    fn subjects(&self, pack: &LoadedPack) -> Vec<Subject> {
        let mut subjects = Subject::named(pack);
        if let Some((path, offset)) = &self.focus {
            let file = pack.program().files.iter().rposition(|file| real(Path::new(&file.path)) == *path);
            subjects.sort_by_key(|subject| {
                let span = subject.header(pack).span;
                (Some(span.file.0) != file, (*offset).clamp(span.start, span.end).abs_diff(*offset))
            });
        }
        subjects
    }
}

fn judge(pack: &LoadedPack, trial: &Trial<'_>, lacks_host: impl Fn() -> bool) -> Example {
    let range = trial.example.range.clone();
    let passed =
        Example { range, verdict: Verdict::Passed, remark: None, misses: Vec::new(), acceptance: None };
    let Some(complaint) = trial.complaint(pack) else {
        return Example { remark: trial.doubt(pack), ..passed };
    };
    let lack = match &trial.result {
        Err(Obstacle::LacksRust(reason)) => Some(&**reason),
        Err(Obstacle::Unreadable(_)) if !pack.starts_like_term(&trial.example.input) && lacks_host() => {
            Some("it is no term, and this program lacks the pack's host")
        }
        _ => None,
    };
    if let Some(reason) = lack {
        let remark = Diagnostic { message: format!("not run, since {reason}"), ..complaint }
            .with_help("with the crate's own binary as the server, it runs");
        return Example { verdict: Verdict::NotRun, remark: Some(remark), ..passed };
    }
    let acceptance = trial.acceptance(&complaint.file.text);
    let details = match &trial.result {
        Err(obstacle) => obstacle.to_string(),
        // Its first line says again that the rule did not fire, unless there is more to it.
        Ok(Effect::Unchanged(report)) if !report.is_empty() => {
            let parts = report.split("\n\n").filter(|part| !part.ends_with("` did not fire"));
            parts.map(without_source).collect::<Vec<_>>().join("\n")
        }
        Ok(_) => trial.diff().join("\n"),
    };
    let message = format!("{}\n{details}", complaint.message).trim_end().to_owned();
    // The advice for a result that differs is to accept it on the command line.
    let help = complaint.help.clone().filter(|_| acceptance.is_none());
    Example {
        verdict: Verdict::Failed,
        remark: Some(Diagnostic { message, help, ..complaint }),
        acceptance,
        ..passed
    }
}

/// A part of why-not's report without the lines that quote the rule, which the editor shows anyway.
fn without_source(part: &str) -> String {
    let is_margin = |c: char| c == ' ' || c.is_ascii_digit();
    let is_quote = |line: &&str| line.trim_start_matches(is_margin).starts_with(['|', '-', '.']);
    part.lines().filter(|line| !is_quote(line)).collect::<Vec<_>>().join("\n")
}

/// The report is text. Each of its parts is about the place at which its message would be rendered as it is.
fn misses(program: &Program, report: &str, places: BTreeSet<Span>) -> Vec<Diagnostic> {
    let each = report.split("\n\n").filter_map(|part| {
        let message = part.lines().next()?;
        let is_it = |place: &&Span| {
            let rest = part.strip_prefix(&program.error(**place, message).headline());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('\n'))
        };
        Some(program.error(*places.iter().find(is_it)?, without_source(part)))
    });
    each.collect()
}

/// Notes where attempts end, and ends an evaluation that nobody waits for.
struct Watch {
    stale: Arc<AtomicBool>,
    missed: RefCell<BTreeSet<Span>>,
}

impl Watch {
    fn is_stale(&self) -> bool {
        self.stale.load(Ordering::Relaxed)
    }

    /// The places of which why-not may have spoken.
    fn places(&self, pack: &LoadedPack, subject: Subject) -> BTreeSet<Span> {
        let mut places = self.missed.take();
        if let Subject::Rule(id) = subject {
            places.extend(pack.program()[id].arms.iter().flat_map(|arm| [arm.pattern.span, arm.value.span]));
        }
        places
    }
}

impl Observer for Watch {
    fn see(&self, event: &Event<'_>) {
        if let Event::Missed(span, _) = event {
            self.missed.borrow_mut().insert(*span);
        }
        if self.is_stale() {
            work::spend(ALL_STEPS);
        }
    }
}
