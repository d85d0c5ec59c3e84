//! The one hook by which tools follow an evaluation: why-not, provenance and the verifier.
//!
//! An observer keeps values, which cannot leave their thread, while a rule and its machine must be able to. So
//! observers belong to the thread, and see all that it interprets within [`observe`].

use std::cell::RefCell;
use std::rc::Rc;

use treewright_dsl::core::SiteId;
use treewright_dsl::program::{FunctionId, Law, LocalId, Program, Span, Type};

use super::machine::Machine;
use super::{Concluded, Value};

thread_local!(static OBSERVERS: RefCell<Vec<Rc<dyn Observer>>> = const { RefCell::new(Vec::new()) });

/// Follows evaluations. Its methods must not start one.
pub(crate) trait Observer {
    fn see(&self, _event: &Event<'_>) {}

    /// Whether a condition is to count as true, without being evaluated.
    fn waives(&self, _machine: &Machine, _condition: SiteId) -> bool {
        false
    }
}

/// Something that happens in an evaluation.
pub(crate) enum Event<'e> {
    /// The search in a rule or a law that is being attempted goes on from something that passed.
    Passed(Progress),
    /// It has come back to before the last of those.
    Returned,
    /// It has failed here. A pattern or a `for` met this value.
    Missed(Span, Option<(&'e Type, &'e Value)>),
    /// It has passed the last clause.
    Arrived,
    /// A rule that reports its firings has changed a node.
    Fired,
    /// This value of an arm or a branch is taken, in any declaration.
    Took(SiteId),
    /// Rust has answered a call of this function, with these arguments.
    Answered(&'e Program, FunctionId, &'e [Value], &'e Value),
    /// A lowering is called with these arguments.
    Lowering(FunctionId, &'e [Value]),
    /// The last of those calls that is under way has ended: by the arm at this position, with this result.
    Lowered(Option<(usize, &'e Value)>),
    /// The expression at this place puts facts into a set.
    Gave(&'e Program, Span, &'e [Value]),
    /// A law draws a conclusion from these facts, as a set is closed.
    Inferred(&'e Law, &'e [Value], &'e Concluded),
}

/// Something that passed.
pub(crate) enum Progress {
    /// The arm at this position is tried.
    Arm(usize),
    /// A sub-pattern, a guard or an operand of `&&`.
    Test,
    /// This alternative of an or-pattern is tried.
    Alternative(SiteId),
    Binding(LocalId, Value),
    /// The whole pattern of the arm, or all premises.
    Pattern,
    Clause,
}

/// Runs `work` with one more observer.
pub(crate) fn observe<R>(observer: Rc<dyn Observer>, work: impl FnOnce() -> R) -> R {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            OBSERVERS.with_borrow_mut(Vec::pop);
        }
    }
    OBSERVERS.with_borrow_mut(|observers| observers.push(observer));
    let _leave = Leave;
    work()
}

pub(super) fn is_observed() -> bool {
    OBSERVERS.with_borrow(|observers| !observers.is_empty())
}

pub(crate) fn announce(event: &Event<'_>) {
    OBSERVERS.with_borrow(|observers| observers.iter().for_each(|observer| observer.see(event)));
}

pub(super) fn is_waived(machine: &Machine, condition: SiteId) -> bool {
    OBSERVERS.with_borrow(|observers| observers.iter().any(|observer| observer.waives(machine, condition)))
}
