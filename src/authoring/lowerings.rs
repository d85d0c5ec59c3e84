//! Follows the calls of lowerings: for their rules' examples, for traces, and for why-not.

use std::cell::RefCell;
use std::rc::Rc;

use treewright_dsl::program::{FunctionId, LocalId, LoweringRuleId};

use crate::LoadedPack;
use crate::interpret::eval::{Env, Frame};
use crate::interpret::observer::{Event, Observer, observe};
use crate::interpret::{Attempt, Value};
use crate::runtime::context::Scope;

/// Past so many calls, the record ends.
pub(crate) const MAX_CALLS: usize = 100_000;

/// One call of a lowering.
pub(crate) struct Call {
    pub(crate) lowering: FunctionId,
    pub(crate) arguments: Vec<Value>,
    /// How many others were under way.
    #[cfg_attr(not(feature = "commands"), expect(dead_code))]
    pub(crate) depth: usize,
    /// The position of the arm that gave its result, and that. None after a fault.
    pub(crate) outcome: Option<(usize, Value)>,
}

#[derive(Default)]
struct Record {
    calls: Vec<Call>,
    /// The positions of those under way.
    open: Vec<usize>,
}

impl Observer for RefCell<Record> {
    fn see(&self, event: &Event<'_>) {
        let Record { calls, open } = &mut *self.borrow_mut();
        if let Event::Lowering(lowering, arguments) = event {
            let depth = open.len();
            open.push(calls.len());
            if calls.len() < MAX_CALLS {
                calls.push(Call { lowering: *lowering, arguments: arguments.to_vec(), depth, outcome: None });
            }
        } else if let Event::Lowered(outcome) = event
            && let Some(call) = open.pop().and_then(|at| calls.get_mut(at))
        {
            call.outcome = outcome.map(|(arm, result)| (arm, result.clone()));
        }
    }
}

/// Runs `work`, and lists the calls that it interprets in the order in which they start.
pub(crate) fn record<R>(work: impl FnOnce() -> R) -> (R, Vec<Call>) {
    let record = Rc::new(RefCell::new(Record::default()));
    (observe(record.clone(), work), record.take().calls)
}

impl LoadedPack {
    /// The rule that gave a call its result.
    pub(crate) fn taker(&self, call: &Call) -> Option<LoweringRuleId> {
        let (arm, _) = call.outcome.as_ref()?;
        let mut rules = LoweringRuleId::all(self.program());
        rules.find(|(_, rule)| rule.lowering == call.lowering && rule.arms.contains(arm)).map(|(id, _)| id)
    }

    /// Tries one rule of a lowering by itself, as far as its last clause.
    pub(crate) fn attempt_lowering(&self, id: LoweringRuleId, arguments: &[Value]) -> Attempt<bool> {
        let (rule, scope) = (&self.program()[id], Scope::above(0));
        let lowering = &self.program()[rule.lowering];
        Frame::attempt(Env::new(&self.machine).with_scope(&scope), &lowering.locals, &[], |frame| {
            arguments.iter().enumerate().for_each(|(at, value)| frame.set(LocalId(at), value.clone()));
            Ok(frame.first_arm(&lowering.arms()[rule.arms.clone()], &arguments[0])?.is_some())
        })
    }
}
