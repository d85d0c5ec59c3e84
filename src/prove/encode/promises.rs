//! What `ensures` says of a call.
//!
//! A promise is proved by induction on the run of its function. So it may be assumed only of the calls that the body
//! really makes. To that end such a call counts as faulting where it breaks the promise: faults already follow the path.

use treewright_dsl::program::{FunctionId, FunctionKind, PromiseId, Type};

use super::knowledge::Knowledge;
use super::names::Name;
use super::patterns::Locals;
use super::values::{Case, Renaming};
use super::{Demand, Encoded, Encoder, Outcome, Sym};
use crate::prove::smt::{Sort, Term};

/// How many promises may be stated within one another.
const MOST_NESTED: usize = 2;

/// A node whose meanings another keeps if a condition holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Model {
    pub condition: Term,
    pub node: Sym,
    /// Whether it keeps `None` too.
    pub is_exact: bool,
}

impl<'p> Encoder<'p> {
    /// Those that may be assumed of any call.
    pub(super) fn promises_for(&self, id: FunctionId) -> impl Iterator<Item = PromiseId> + use<'p> {
        let (options, program, stating) = (self.options, self.program, self.stating.clone());
        program.promises_of(id).filter(move |promise| {
            let is_settled_first = options.proving.is_none_or(|own| {
                let subject = program[own].subject;
                let is_below = *promise < own || options.nature.reaches(subject, id);
                program[id].kind == FunctionKind::Extern
                    || (is_below && !options.nature.share_a_cycle(subject, id))
            });
            !options.is_explicit
                && options.usable.contains(promise)
                && is_settled_first
                && !stating.contains(promise)
        })
    }

    /// Whether its promises may be assumed of this call by induction.
    pub(super) fn is_hypothesis(&self, id: FunctionId) -> bool {
        let is_in_cycle = |own: PromiseId| self.options.nature.share_a_cycle(self.program[own].subject, id);
        self.is_inducting
            && self.options.proving.is_some_and(is_in_cycle)
            && self.program.promises_of(id).next().is_some()
    }

    /// Adds the hypotheses to a call of an unknown function, and notes what `~` says of its result.
    pub(super) fn with_promises(
        &mut self,
        id: FunctionId,
        arguments: &[Sym],
        name: Term,
        mut outcome: Outcome,
    ) -> Encoded<Outcome> {
        let (program, is_hypothesis) = (self.program, self.is_hypothesis(id));
        let promises: Vec<PromiseId> = if is_hypothesis {
            program.promises_of(id).collect()
        } else {
            self.promises_for(id).filter(|promise| program[*promise].claim.ty != Type::Bool).collect()
        };
        for promise in promises {
            let given = [arguments, &[outcome.value]].concat();
            let holds = self.stating(promise, |this| match program[promise].claim.ty {
                Type::Bool => this.claim(promise, &given),
                _ => this.note_models(promise, &given, name, outcome.fault, is_hypothesis),
            })?;
            if is_hypothesis {
                outcome.fault = self.terms.implies(holds, outcome.fault);
                self.reliance.hypotheses.insert(promise);
            }
        }
        Ok(outcome)
    }

    pub(super) fn stating<T>(&mut self, promise: PromiseId, work: impl FnOnce(&mut Self) -> T) -> T {
        self.stating.push(promise);
        let (is_inducting, stack) = (std::mem::take(&mut self.is_inducting), std::mem::take(&mut self.stack));
        let result = work(self);
        (self.is_inducting, self.stack) = (is_inducting, stack);
        self.stating.pop();
        result
    }

    pub(super) fn may_state_promises(&self) -> bool {
        self.stating.len() < MOST_NESTED
    }

    pub(super) fn promise_locals(&self, promise: PromiseId, given: &[Sym]) -> Locals {
        let mut locals: Locals = given.iter().copied().map(Some).collect();
        locals.resize(self.program[promise].locals.len(), None);
        locals
    }

    /// That a claim holds of these arguments and this result, for all values of its arbitrary variables.
    pub(super) fn claim(&mut self, id: PromiseId, given: &[Sym]) -> Encoded<Term> {
        let (promise, mut given, mut variables) = (&self.program[id], given.to_vec(), Vec::new());
        for local in &promise.locals[promise.arbitrary.clone()] {
            let sort = self.sort(&local.ty);
            let variable = self.terms.variable(sort);
            given.push(self.lift(variable, &local.ty)?);
            variables.push(variable);
        }
        let locals = self.promise_locals(id, &given);
        let Outcome { value, fault } = self.under(&variables, |this| this.eval(&locals, &promise.claim))?;
        let (fit, holds) = (self.all_fit(&variables), self.terms.or(&[fault, self.term(value)?]));
        let holds = self.terms.implies(fit, holds);
        let claim = self.terms.forall(&variables, holds);
        if self.terms.stand_outside_quantifiers(&variables, holds) {
            return Ok(claim);
        }
        // A solver finds no use for a variable that stands only within further quantifiers, unless it is told where to look.
        let marks = variables.iter().map(|variable| self.named(Name::IsTried, &[*variable], Sort::Bool));
        let parts: Vec<Term> = [holds].into_iter().chain(marks).collect();
        let marked = self.terms.bind(&variables, &parts);
        Ok(self.terms.and(&[claim, marked]))
    }

    /// Has the solver try promises on the values that a meaning is given besides its node.
    pub(super) fn mark_as_tried(&mut self, call: Term, arguments: &[Term]) {
        for argument in arguments {
            let mark = self.named(Name::IsTried, &[*argument], Sort::Bool);
            self.state(call, mark);
        }
    }

    pub(super) fn all_fit(&mut self, variables: &[Term]) -> Term {
        let each: Vec<Term> = variables.iter().map(|variable| self.fits(*variable)).collect();
        self.terms.and(&each)
    }

    /// Notes the pairs of a `~` under the condition that it holds, which it returns.
    fn note_models(
        &mut self,
        id: PromiseId,
        given: &[Sym],
        call: Term,
        fault: Term,
        is_hypothesis: bool,
    ) -> Encoded<Term> {
        let promise = &self.program[id];
        if !promise.arbitrary.is_empty() || self.stating.len() > MOST_NESTED {
            return Ok(Term::TRUE);
        }
        // Two calls may have one result, so this is about the call.
        let arguments = self.terms.parts(call).to_vec();
        let holds = match self.options.nature.is_sensitive(promise.subject) {
            true => self.unknown_term("kept", Sort::Bool, &[]),
            false => self.named(Name::Kept(id), &arguments, Sort::Bool),
        };
        if !is_hypothesis {
            let fact = self.terms.or(&[fault, holds]);
            self.know(holds, Knowledge::Promised(id, fact));
        }
        let pairs = self.eval(&self.promise_locals(id, given), &promise.claim)?;
        for piece in self.pieces(pairs.value)?.into_iter().filter(|piece| piece.place.variables.is_empty()) {
            let [own, node] = self.pair(piece.item)?;
            if let [(Term::TRUE, Case::Hidden(own))] = self.cases(own)?[..] {
                let condition = self.terms.and(&[holds, piece.place.guard]);
                let condition = self.terms.unless(condition, pairs.fault);
                // What is checked of an `extern fn` is only that it keeps values.
                let is_exact =
                    self.options.demand == Demand::Exact && self.program[promise.subject].body.is_some();
                self.add_model(own, Model { condition, node, is_exact });
            }
        }
        Ok(holds)
    }

    pub(super) fn add_model(&mut self, node: Term, model: Model) {
        let known = self.models.entry(node).or_default();
        if !known.contains(&model) {
            known.push(model);
        }
    }

    /// What holds of a node for all values of its variables holds of this instance too.
    pub(super) fn rename_node(&mut self, node: Term, renaming: &mut Renaming) -> Term {
        let new = self.terms.substitute(node, &mut renaming.terms);
        if new != node
            && !self.models.contains_key(&new)
            && let Some(models) = self.models.get(&node).cloned()
        {
            self.models.insert(new, Vec::new());
            for model in models {
                let condition = self.terms.substitute(model.condition, &mut renaming.terms);
                let node = self.rename(model.node, renaming);
                self.add_model(new, Model { condition, node, ..model });
            }
        }
        new
    }

    /// The meaning of a hidden node, given those of its models. It comes as an unknown value, and as far as it is known.
    pub(super) fn by_models(
        &mut self,
        meaning: FunctionId,
        node: Term,
        arguments: &[Sym],
        [own, known]: [Outcome; 2],
    ) -> Encoded<Outcome> {
        // They are put aside meanwhile, as a model may hold the node itself.
        let Some(models) = self.models.remove(&node) else { return Ok(known) };
        let outcome = models.iter().try_fold(known, |outcome, model| {
            // A promise was proved of the meaning as it is written, and so for free of a variant that it leaves out.
            let variant = match self.cases(model.node)?[..] {
                [(_, Case::Hidden(own))] => self.variants.get(&own).copied(),
                [(_, Case::Built(variant, _))] => Some(variant),
                _ => None,
            };
            if variant.is_some_and(|variant| self.is_forgotten(meaning, variant)) {
                return Ok(outcome);
            }
            let theirs = self.call(meaning, &[&[model.node], &arguments[1..]].concat())?;
            let is_binding = self.binds(meaning, theirs, model.is_exact)?;
            let is_binding = self.terms.and(&[model.condition, is_binding]);
            let ty = &self.program[meaning].result;
            if self.program[meaning].kind == (FunctionKind::Meaning { unordered: true }) {
                let value = self.as_bags(theirs.value, ty)?;
                return Ok(self.choose_outcome(is_binding, value.into(), outcome));
            }
            let is_same = self.interchangeable(own.value, theirs.value, ty)?;
            let is_kept = self.terms.unless(is_same, own.fault);
            let fact = self.terms.implies(is_binding, is_kept);
            for subject in [self.reify(own.value, ty)?, own.fault] {
                self.state(subject, fact);
            }
            Ok(outcome)
        });
        self.models.insert(node, models);
        outcome
    }
}
