//! The entries of an `inference`, as the theory that closes the runtime's sets of facts.

use std::borrow::Cow;

use treewright_dsl::core::{Pattern, PatternKind};
use treewright_dsl::program::{Conclusion, Inference, InferenceId, Law};

use super::{Env, Frame, Search};
use crate::interpret::Attempt;
use crate::interpret::machine::named;
use crate::interpret::observer::{Event, Progress};
use crate::interpret::value::Value;
use crate::runtime::facts::{Derived, Premises, Theory, candidates};
use crate::runtime::fault::descend;
use crate::runtime::grow;
use crate::runtime::work::turn;
use crate::{Fault, IdSet};

/// An entry of an inference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LawId {
    pub(crate) inference: InferenceId,
    pub(crate) index: usize,
}

/// What a law concludes from some facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Concluded {
    Fact(Value),
    Equivalence(Value, Value),
    /// The first fact implies the second.
    Subsumes,
}

pub(crate) struct Laws<'a> {
    env: Env<'a>,
    inference: &'a Inference,
}

impl<'a> Laws<'a> {
    pub(crate) fn new(env: Env<'a>, id: InferenceId) -> Self {
        Self { env, inference: &env.machine.program[id] }
    }

    /// All that a law concludes with each of these facts in the premise at its position.
    pub(crate) fn apply(&self, law: &Law, facts: &[Value]) -> Attempt<Vec<Concluded>> {
        Frame::attempt(self.env, &law.locals, &[], |frame| {
            let mut all = Vec::new();
            frame.all(&law.premises, facts, &mut |frame| frame.conclude(law, &mut |one| all.push(one)))?;
            Ok(all)
        })
    }

    /// All that a law concludes from any choice of these facts, each time with the facts chosen.
    pub(crate) fn apply_to_any(&self, law: &Law, facts: &[Value]) -> Attempt<Vec<(Concluded, Vec<Value>)>> {
        let facts: Vec<&Value> = facts.iter().collect();
        Frame::attempt(self.env, &law.locals, &[], |frame| {
            let mut all = Vec::new();
            frame.premises(law, &mut Vec::new(), &|_| &facts, &mut |one, chosen| {
                all.push((one, chosen.to_vec()))
            })?;
            Ok(all)
        })
    }

    /// The conclusion of the first of the `wanted` laws that applies to two facts.
    fn first(&self, wanted: fn(&Conclusion) -> bool, facts: [&Value; 2]) -> Result<Option<Concluded>, Fault> {
        descend(&self.inference.header.name, || {
            let mut found = None;
            for law in self.inference.laws.iter().filter(|law| wanted(&law.conclusion)) {
                if law.premises.iter().zip(facts).any(|(premise, fact)| is_other_variant(premise, fact))
                    && is_plain(&law.premises[0])
                {
                    continue;
                }
                let facts = facts.map(Value::clone);
                let mut frame = Frame::new(self.env, &law.locals);
                if frame.all(&law.premises, &facts, &mut |frame| {
                    frame.conclude(law, &mut |one| found = Some(one))
                })? {
                    break;
                }
            }
            Ok(found)
        })
    }

    fn infer(
        &self,
        law: &Law,
        premises: &Premises<'_, Value>,
        derived: &mut Derived<Value>,
    ) -> Result<(), Fault> {
        let others =
            if law.premises.len() > 2 { Cow::Owned(premises.all()) } else { Cow::Borrowed(premises.related) };
        let mut frame = Frame::new(self.env, &law.locals);
        let fits = |premise: &Pattern| match (premise.variants(), premises.new.variant()) {
            (Some(variants), Some(variant)) => variants.contains(&variant),
            _ => true,
        };
        // As in compiled code, no loop is paid for on the way to a premise that the new fact cannot be.
        for place in
            (0..law.premises.len()).filter(|place| law.premises.len() <= 2 || fits(&law.premises[*place]))
        {
            frame.premises(
                law,
                &mut Vec::new(),
                &|at| candidates(&others, at, place),
                &mut |concluded, chosen| {
                    self.env.tell(|| Event::Inferred(law, chosen, &concluded));
                    match concluded {
                        Concluded::Fact(fact) => derived.facts.push(fact),
                        Concluded::Equivalence(left, right) => derived.equivalences.push((left, right)),
                        Concluded::Subsumes => {}
                    }
                },
            )?;
        }
        Ok(())
    }
}

impl Theory<Value> for Laws<'_> {
    type Id = u32;

    fn has_ids(&self) -> bool {
        self.inference.by.is_some()
    }

    fn ids<'f>(&self, fact: &'f Value) -> Result<Cow<'f, IdSet<u32>>, Fault> {
        let Some(by) = self.inference.by else { return Ok(Cow::default()) };
        Ok(Cow::Owned(self.env.call(by, vec![fact.clone()])?.ids()?.clone()))
    }

    fn map_parts(&self, fact: &Value, replace: &mut dyn FnMut(&Value) -> Option<Value>) -> Option<Value> {
        let tree = named(&self.inference.fact);
        let offer = &mut |id, part: &Value| Ok(if id == tree { replace(part) } else { None });
        self.env.machine.map_fields(tree, fact, tree, offer).ok().flatten()
    }

    fn derive(&self, premises: &Premises<'_, Value>, derived: &mut Derived<Value>) -> Result<(), Fault> {
        let mut laws = self.inference.laws.iter().filter(|law| infers(&law.conclusion));
        descend(&self.inference.header.name, || laws.try_for_each(|law| self.infer(law, premises, derived)))
    }

    fn subsumes(&self, strong: &Value, weak: &Value) -> Result<bool, Fault> {
        Ok(self.first(|conclusion| matches!(conclusion, Conclusion::Subsumes), [strong, weak])?.is_some())
    }

    fn equivalence(&self, left: &Value, right: &Value) -> Result<Option<Value>, Fault> {
        let found = self.first(|conclusion| matches!(conclusion, Conclusion::Spelling(_)), [left, right])?;
        Ok(if let Some(Concluded::Fact(fact)) = found { Some(fact) } else { None })
    }
}

fn is_other_variant(premise: &Pattern, fact: &Value) -> bool {
    matches!(premise.kind, PatternKind::Variant(variant, ..) if fact.variant() != Some(variant))
}

/// Whether matching it can neither fail nor cost work.
fn is_plain(premise: &Pattern) -> bool {
    match &premise.kind {
        PatternKind::Any | PatternKind::Same(_) => true,
        PatternKind::Bind(_, inner) => is_plain(inner),
        PatternKind::Variant(_, fields, _) => fields.iter().all(|field| grow(|| is_plain(field))),
        _ => false,
    }
}

/// Whether this is the conclusion of an `infer`, which holds for every way to pass its clauses.
fn infers(conclusion: &Conclusion) -> bool {
    matches!(conclusion, Conclusion::Fact(_) | Conclusion::Equivalence(..))
}

impl Frame<'_> {
    /// Matches each premise that has no fact `chosen` yet against each of its candidates.
    fn premises<'v>(
        &mut self,
        law: &Law,
        chosen: &mut Vec<Value>,
        candidates: &dyn Fn(usize) -> &'v [&'v Value],
        found: &mut dyn FnMut(Concluded, &[Value]),
    ) -> Search {
        let Some(premise) = law.premises.get(chosen.len()) else {
            return self.conclude(law, &mut |concluded| found(concluded, chosen));
        };
        for fact in candidates(chosen.len()) {
            if law.premises.len() > 2 {
                turn()?;
            }
            chosen.push((*fact).clone());
            self.pattern(premise, fact, &mut |frame| {
                grow(|| frame.premises(law, chosen, candidates, found))
            })?;
            chosen.pop();
        }
        Ok(false)
    }

    /// Goes through the clauses of a law whose premises have matched.
    fn conclude(&mut self, law: &Law, found: &mut dyn FnMut(Concluded)) -> Search {
        self.pass(|_| Progress::Pattern, &mut |frame| {
            frame.clauses(&law.clauses, &mut |frame| {
                found(match &law.conclusion {
                    Conclusion::Fact(fact) | Conclusion::Spelling(fact) => Concluded::Fact(frame.eval(fact)?),
                    Conclusion::Equivalence(left, right) => {
                        Concluded::Equivalence(frame.eval(left)?, frame.eval(right)?)
                    }
                    Conclusion::Subsumes => Concluded::Subsumes,
                });
                Ok(!infers(&law.conclusion))
            })
        })
    }
}
