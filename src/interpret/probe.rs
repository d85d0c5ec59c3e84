//! How far an attempt at a rule came: for why-not, and to steer the search for counterexamples.

use std::cell::RefCell;
use std::rc::Rc;

use treewright_dsl::core::SiteId;
use treewright_dsl::program::{LocalId, Span, Type};

use super::Value;
use super::observer::{Event, Observer, Progress, observe};
use crate::Fault;

/// One try of a rule or a law.
pub(crate) struct Attempt<T> {
    pub(crate) result: Result<T, Fault>,
    pub(crate) reach: Reach,
    /// The arms and branches that were taken, in the functions called too.
    pub(crate) covered: Vec<SiteId>,
}

/// The way through a rule that passed, or else the one that came furthest.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    pub(crate) arm: usize,
    /// Whether the whole pattern matched.
    pub(crate) matched: bool,
    /// How many clauses passed.
    pub(crate) clauses: usize,
    /// How many sub-patterns and operands of `&&` passed.
    pub(crate) steps: usize,
    /// The alternatives of or-patterns that were taken.
    pub(crate) branches: Vec<SiteId>,
    pub(crate) bindings: Vec<(LocalId, Value)>,
    /// Where it ended, unless it passed.
    pub(crate) miss: Option<Miss>,
}

/// A sub-pattern or a guard that failed.
#[derive(Clone, Debug)]
pub(crate) struct Miss {
    pub(crate) span: Span,
    /// What a pattern met, or the collection in which a `for` found nothing.
    pub(crate) found: Option<(Type, Value)>,
}

impl Reach {
    /// Greater for a way that came further.
    pub(crate) fn progress(&self) -> (bool, bool, usize, usize) {
        (self.miss.is_none(), self.matched, self.clauses, self.steps)
    }
}

impl<T> Attempt<T> {
    /// Runs `work`, and notes how far the frame that is followed in it comes.
    pub(super) fn of(work: impl FnOnce() -> Result<T, Fault>) -> Self {
        let probe = Rc::new(RefCell::new(Probe::default()));
        let result = observe(probe.clone(), work);
        let Probe { best, covered, .. } = probe.take();
        Self { result, reach: best.unwrap_or_default(), covered }
    }
}

#[derive(Default)]
struct Probe {
    current: Reach,
    /// How to take back each step that led there.
    undo: Vec<fn(&mut Reach)>,
    best: Option<Reach>,
    covered: Vec<SiteId>,
}

impl Observer for RefCell<Probe> {
    fn see(&self, event: &Event<'_>) {
        let Probe { current, undo, best, covered } = &mut *self.borrow_mut();
        match event {
            Event::Passed(progress) => undo.push(current.advance(progress)),
            Event::Returned => undo.pop().into_iter().for_each(|undo| undo(current)),
            Event::Missed(span, found) => {
                let here = (false, current.matched, current.clauses, current.steps);
                if best.as_ref().is_none_or(|best| best.progress() < here) {
                    let found = found.map(|(ty, value)| (ty.clone(), value.clone()));
                    *best = Some(Reach { miss: Some(Miss { span: *span, found }), ..current.clone() });
                }
            }
            Event::Arrived => *best = Some(current.clone()),
            Event::Took(branch) => covered.extend((!covered.contains(branch)).then_some(branch)),
            Event::Fired
            | Event::Answered(..)
            | Event::Gave(..)
            | Event::Inferred(..)
            | Event::Lowering(..)
            | Event::Lowered(_) => {}
        }
    }
}

impl Reach {
    /// Takes a step, and returns the way back.
    fn advance(&mut self, progress: &Progress) -> fn(&mut Self) {
        match progress {
            Progress::Arm(arm) => {
                self.arm = *arm;
                |_| {}
            }
            Progress::Test => {
                self.steps += 1;
                |reach| reach.steps -= 1
            }
            Progress::Alternative(id) => {
                self.branches.push(*id);
                |reach| _ = reach.branches.pop()
            }
            Progress::Binding(local, value) => {
                self.bindings.push((*local, value.clone()));
                |reach| _ = reach.bindings.pop()
            }
            Progress::Pattern => {
                self.matched = true;
                |reach| reach.matched = false
            }
            Progress::Clause => {
                self.clauses += 1;
                |reach| reach.clauses -= 1
            }
        }
    }
}
