//! The runs of examples that are under way, and the latest result of each example.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use treewright_dsl::Diagnostic;

use super::examples::{Job, Outcome, Progress};
use super::positions::real;
use super::{Event, spawn};

/// A stale run ends at once, unless it is caught in Rust code. So many of those may be left to themselves.
const MAX_THREADS: usize = 8;

#[derive(Default)]
pub(super) struct Runs {
    /// By root.
    pub(super) latest: BTreeMap<PathBuf, Run>,
    threads: usize,
}

#[derive(Default)]
pub(super) struct Run {
    /// Tells it from those before.
    stale: Arc<AtomicBool>,
    waiting: Option<Job>,
    /// By file and item. One from an earlier run stays until this has got that far, so that nothing flickers.
    pub(super) outcomes: BTreeMap<(PathBuf, String), Outcome>,
    renewed: BTreeSet<(PathBuf, String)>,
    /// About the pack as a whole.
    pub(super) remarks: Vec<Diagnostic>,
    /// What `verify` has refuted since the last change.
    pub(super) refutations: Vec<Diagnostic>,
}

impl Run {
    pub(super) fn is_current(&self, item: &(PathBuf, String)) -> bool {
        self.renewed.contains(item)
    }
}

impl Runs {
    pub(super) fn start(&mut self, root: &Path, job: Job, events: &Sender<Event>) {
        let run = self.latest.entry(root.to_owned()).or_default();
        std::mem::replace(&mut run.stale, job.stale.clone()).store(true, Ordering::Relaxed);
        run.renewed.clear();
        run.refutations.clear();
        run.waiting = Some(job);
        self.launch(events);
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        let dropped = self.latest.extract_if(.., |root, _| !is_wanted(root));
        dropped.for_each(|(_, run)| run.stale.store(true, Ordering::Relaxed));
    }

    pub(super) fn thread_ended(&mut self, events: &Sender<Event>) {
        self.threads -= 1;
        self.launch(events);
    }

    fn launch(&mut self, events: &Sender<Event>) {
        for run in self.latest.values_mut() {
            let Some(job) = run.waiting.take_if(|_| self.threads < MAX_THREADS) else { continue };
            let sender = events.clone();
            let started = spawn(move || {
                job.run(&|progress| drop(sender.send(Event::Examples(job.stale.clone(), progress))));
                drop(sender.send(Event::RunEnded));
            });
            self.threads += usize::from(started.is_ok());
        }
    }

    /// Takes in what a run has found, unless a later one has begun.
    pub(super) fn note(&mut self, from: &Arc<AtomicBool>, progress: Progress) {
        let Some(run) = self.latest.values_mut().find(|run| Arc::ptr_eq(&run.stale, from)) else { return };
        match progress {
            Progress::Item(outcome) => {
                let key = (real(Path::new(&outcome.file.path)), outcome.name.clone());
                run.renewed.insert(key.clone());
                run.outcomes.insert(key, outcome);
            }
            Progress::Done(remarks) => {
                run.outcomes.retain(|key, _| run.renewed.contains(key));
                run.remarks = remarks;
            }
        }
    }
}
