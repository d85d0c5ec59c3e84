//! Calls. A body is followed as far as its arguments are spelled out. Beyond that, the function is an unknown one.

use treewright_dsl::program::{FunctionId, FunctionKind};

use super::knowledge::Knowledge;
use super::names::Name;
use super::values::Case;
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::interpret::machine::named;
use crate::prove::nature::forgotten;
use crate::prove::smt::{Sort, Term};

/// How many calls of one function may be under way.
const DEEPEST: usize = 64;

/// How many calls of any functions may be.
const LONGEST_STACK: usize = 2000;

impl Encoder<'_> {
    pub fn call(&mut self, id: FunctionId, arguments: &[Sym]) -> Encoded<Outcome> {
        let function = &self.program[id];
        match function.kind {
            FunctionKind::Param => match self.params.get(&id) {
                Some(value) => Ok((*value).into()),
                None => self.applied(Name::Result(id), &[], &function.result).map(Outcome::from),
            },
            FunctionKind::Extern => self.summary(id, arguments),
            FunctionKind::Property | FunctionKind::EagerProperty | FunctionKind::Meaning { .. } => {
                self.on_node(id, arguments)
            }
            FunctionKind::Plain | FunctionKind::Const | FunctionKind::Pattern | FunctionKind::Lowering => {
                let is_promised = self.promises_for(id).next().is_some() || self.is_hypothesis(id);
                if !is_promised && self.is_worth_entering(id, arguments) {
                    self.enter(id, arguments)
                } else {
                    self.summary(id, arguments)
                }
            }
        }
    }

    fn is_worth_entering(&mut self, id: FunctionId, arguments: &[Sym]) -> bool {
        if !self.program[id].effects.recursive {
            return true;
        }
        let sizes: Vec<usize> = arguments.iter().map(|argument| self.size(*argument)).collect();
        let serves = self.options.nature.serves_a_meaning(id);
        let since =
            self.stack.iter().rposition(|(own, _)| serves && self.program[*own].is_meaning()).unwrap_or(0);
        let earlier: Vec<&Vec<usize>> =
            self.stack[since..].iter().filter(|(own, _)| *own == id).map(|(_, sizes)| sizes).collect();
        let is_smaller = match earlier.last() {
            Some(last) => sizes.iter().zip(*last).any(|(now, then)| now < then),
            None => serves || sizes.iter().any(|size| *size > 0),
        };
        earlier.len() < self.options.unrolling || (is_smaller && earlier.len() < DEEPEST)
    }

    /// The value of the body.
    pub(super) fn enter(&mut self, id: FunctionId, arguments: &[Sym]) -> Encoded<Outcome> {
        let (function, key) = (&self.program[id], (id, arguments.to_vec(), self.is_inducting));
        if let Some(known) = self.results.get(&key) {
            return Ok(*known);
        } else if self.stack.len() > LONGEST_STACK {
            return Err(Obstacle(format!("the calls of `{}` go too deep", function.header.name)));
        }
        let mut locals: Vec<Option<Sym>> = arguments.iter().copied().map(Some).collect();
        locals.resize(function.locals.len(), None);
        let (sizes, unknowns) =
            (arguments.iter().map(|argument| self.size(*argument)).collect(), self.unknowns);
        self.stack.push((id, sizes));
        let outcome = function.body.as_ref().ok_or_else(mistyped).and_then(|body| self.eval(&locals, body));
        self.stack.pop();
        // A new unknown belongs to one call, and to the loops around that.
        if self.unknowns == unknowns {
            self.results.insert(key, outcome.clone()?);
        }
        outcome
    }

    /// The value of an unknown function.
    pub(super) fn summary(&mut self, id: FunctionId, arguments: &[Sym]) -> Encoded<Outcome> {
        let (function, nature) = (&self.program[id], self.options.nature);
        let sort = self.sort(&function.result);
        let (result, fault) = if nature.is_sensitive(id) {
            let result = self.unknown_term(&function.header.name, sort, &[]);
            self.know(
                result,
                Knowledge::Gap(format!("`{}`, which can tell equal values apart", function.header.name)),
            );
            (result, self.unknown_term("faults", Sort::Bool, &[]))
        } else {
            let names = self.reify_each(arguments, function.params().iter().map(|param| &param.ty))?;
            let result = self.named(Name::Result(id), &names, sort);
            if function.is_meaning() && self.stating.is_empty() && !self.options.is_explicit {
                self.mark_as_tried(result, &names[1..]);
            }
            (result, self.named(Name::Faults(id), &names, Sort::Bool))
        };
        // A real case is of no use if it hangs on a recursion that was cut short.
        let is_cut_short = self.options.is_explicit && function.effects.recursive;
        let fault = if is_cut_short || !nature.may_fault(id) { Term::of(is_cut_short) } else { fault };
        let outcome = Outcome { value: self.lift(result, &function.result)?, fault };
        for subject in [result, outcome.fault] {
            self.know(subject, Knowledge::Call(id, arguments.to_vec(), outcome.value, outcome.fault));
        }
        self.with_promises(id, arguments, result, outcome)
    }

    /// A property or a meaning.
    fn on_node(&mut self, id: FunctionId, arguments: &[Sym]) -> Encoded<Outcome> {
        let mut options = Vec::new();
        for (test, case) in self.cases(arguments[0])? {
            let arguments = [&[self.only(case.clone())], &arguments[1..]].concat();
            options.push((
                test,
                match case {
                    Case::Hidden(node) => self.on_hidden(id, node, &arguments)?,
                    Case::Built(variant, _) if self.is_forgotten(id, variant) => {
                        self.summary(id, &arguments)?
                    }
                    Case::Built(..)
                        if self.program[id].kind == FunctionKind::Property
                            && !self.is_worth_entering(id, &arguments) =>
                    {
                        self.summary(id, &arguments)?
                    }
                    Case::Built(..) => self.enter(id, &arguments)?,
                },
            ));
        }
        let (_, last) = options.pop().ok_or_else(mistyped)?;
        Ok(options
            .into_iter()
            .rev()
            .fold(last, |otherwise, (test, own)| self.choose_outcome(test, own, otherwise)))
    }

    /// That a meaning has no value for a variant which it does not name must not prove a rule about that variant.
    pub(super) fn is_forgotten(&mut self, id: FunctionId, variant: usize) -> bool {
        let function = &self.program[id];
        if self.is_as_written || !function.is_meaning() || !forgotten(self.program, id).contains(&variant) {
            return false;
        }
        let variant = &self.program[named(&function.params()[0].ty)].variants[variant].name;
        self.reliance.gaps.insert(format!("`{variant}`, of which `{}` says nothing", function.header.name));
        self.reliance.has_forgotten = true;
        true
    }

    /// What a promise says for all environments is of use for those of the goal, whose own calls are unfolded.
    pub(super) fn is_left_folded(&self, id: FunctionId, node: Term) -> bool {
        let is_general =
            self.stating.last().is_some_and(|promise| !self.program[*promise].arbitrary.is_empty());
        is_general && self.program[id].is_meaning() && self.variants.contains_key(&node)
    }

    fn on_hidden(&mut self, id: FunctionId, node: Term, arguments: &[Sym]) -> Encoded<Outcome> {
        let (unknown, kind) = (self.summary(id, arguments)?, self.program[id].kind);
        let mut outcome = unknown;
        // A bag is compared piece by piece, so an equation about it would be of no use.
        let is_unfolded_here = kind == FunctionKind::Meaning { unordered: true }
            || (kind != FunctionKind::Property
                && self.variants.contains_key(&node)
                && !self.is_left_folded(id, node));
        for variant in if is_unfolded_here { self.tested(node) } else { Vec::new() } {
            if let Some((test, own)) = self.unfolded(id, node, variant, arguments)? {
                outcome = self.choose_outcome(test, own, outcome);
            }
        }
        if self.program[id].is_meaning() {
            self.by_models(id, node, arguments, [unknown, outcome])
        } else {
            Ok(outcome)
        }
    }

    /// Whether a hidden node is of a variant, and the value of a property or a meaning then.
    pub(super) fn unfolded(
        &mut self,
        id: FunctionId,
        node: Term,
        variant: usize,
        arguments: &[Sym],
    ) -> Encoded<Option<(Term, Outcome)>> {
        let tree = &self.program[id].params()[0].ty;
        if self.is_forgotten(id, variant) {
            return Ok(None);
        }
        let arguments = [&[self.reveal(node, tree, variant)?], &arguments[1..]].concat();
        Ok(Some((self.has_variant(node, variant), self.enter(id, &arguments)?)))
    }
}
