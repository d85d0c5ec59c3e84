//! Applies a target to a case: what it claims, and how far into its definition the case got.

use std::any::TypeId;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use treewright_dsl::core::SiteId;
use treewright_dsl::program::{Conclusion, FunctionId, Type};

use super::target::Target;
use super::{Case, Claim, Statement};
use crate::interpret::{Attempt, Concluded, LawId, Value};
use crate::runtime::context::Scope;
use crate::runtime::memo;
use crate::runtime::node::{Kind, kind_bit};
use crate::runtime::rule::{Body, firing};
use crate::runtime::walk::{Mapper, cast_ref, map_fields};
use crate::{Fault, LoadedPack, Rule, Tree};

/// Something that a case can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Feature {
    /// An or-alternative, a `match` arm or an `if` branch.
    Branch(SiteId),
    /// An arm of the rule.
    Arm(usize),
    /// So many clauses of that arm.
    Clauses(usize, usize),
    /// So many facts of a property.
    Facts(usize),
}

/// The way through the definition that fired, or else the one that got furthest.
#[derive(Debug, Default)]
pub(super) struct Trace {
    pub features: Vec<Feature>,
    pub progress: usize,
}

impl Trace {
    pub fn note<T>(&mut self, attempt: &Attempt<T>, fired: bool) {
        let reach = &attempt.reach;
        let progress = if fired { usize::MAX } else { reach.steps + 4 * reach.clauses + 1 };
        if progress < self.progress {
            return;
        }
        self.progress = progress;
        self.features.clear();
        self.features.extend([Feature::Arm(reach.arm), Feature::Clauses(reach.arm, reach.clauses)]);
        for id in reach.branches.iter().chain(&attempt.covered) {
            if !self.features.contains(&Feature::Branch(*id)) {
                self.features.push(Feature::Branch(*id));
            }
        }
    }
}

type Claimed<C> = Result<Option<Claim<C>>, Fault>;

pub(super) struct Applier<'a> {
    pack: &'a LoadedPack,
    form: Form,
}

enum Form {
    Rule(Rule, Arc<Mutex<Trace>>),
    Law(LawId),
    Property(FunctionId),
}

impl<'a> Applier<'a> {
    pub fn new(pack: &'a LoadedPack, target: Target) -> Self {
        let form = match target {
            Target::Rule(id) => {
                let trace = Arc::<Mutex<Trace>>::default();
                let shared = trace.clone();
                let rule = pack.observed_rule(id, move |node, attempt| {
                    let fired = matches!(&attempt.result, Ok(Some(new)) if new != node);
                    shared.lock().unwrap_or_else(PoisonError::into_inner).note(attempt, fired);
                });
                Form::Rule(rule, trace)
            }
            Target::Law(id) => Form::Law(id),
            Target::Property(id) => Form::Property(id),
        };
        Self { pack, form }
    }

    pub fn apply<C: Case>(&self, case: &C) -> (Claimed<C>, Trace) {
        let mut trace = Trace::default();
        let claimed = memo::with_table(|| match &self.form {
            Form::Rule(rule, observed) => {
                let claimed = rewrite::<C>(rule, case.root());
                trace = mem::take(&mut observed.lock().unwrap_or_else(PoisonError::into_inner));
                claimed
            }
            Form::Law(id) => self.infer::<C>(*id, &case.premises(), &mut trace),
            Form::Property(id) => self.facts::<C>(*id, case.subject(), &mut trace),
        });
        (claimed, trace)
    }

    fn infer<C: Case>(&self, id: LawId, facts: &[C::Fact], trace: &mut Trace) -> Claimed<C> {
        let law = self.pack.law(id);
        if facts.len() != law.premises.len() {
            return Ok(None);
        }
        let premises: Vec<Value> = facts.iter().cloned().map(Value::tree).collect();
        let attempt = self.pack.apply_law(id, &premises);
        trace.note(&attempt, attempt.result.as_ref().is_ok_and(|concluded| !concluded.is_empty()));
        let fact = |value: &Value| value.as_tree::<C::Fact>().cloned();
        let statement = |concluded: &Concluded| match concluded {
            Concluded::Fact(value) => Some(Statement::Holds(fact(value)?)),
            Concluded::Equivalence(left, right) => Some(Statement::Identical(fact(left)?, fact(right)?)),
            Concluded::Subsumes => Some(Statement::Redundant(facts.last()?.clone())),
        };
        let then: Vec<_> = attempt.result?.iter().filter_map(statement).collect();
        let given = match (&law.conclusion, facts) {
            (Conclusion::Subsumes, [strong, _]) => vec![Statement::Holds(strong.clone())],
            (Conclusion::Spelling(_), [left, right]) => {
                vec![Statement::Identical(left.clone(), right.clone())]
            }
            _ => facts.iter().cloned().map(Statement::Holds).collect(),
        };
        Ok((!then.is_empty()).then_some(Claim::Implication { given, then }))
    }

    fn facts<C: Case>(&self, id: FunctionId, subject: &C::Root, trace: &mut Trace) -> Claimed<C> {
        let program = self.pack.program();
        let Type::Facts(inference) = program[id].result else { return Ok(None) };
        if self.pack.tree_of::<C::Root>().map(Type::Named).as_ref() != Some(&program[id].params()[0].ty) {
            return Ok(None);
        }
        let known = self.pack.call(id, vec![Value::tree(subject.clone())])?;
        let stated = match program[inference].by {
            Some(_) => self.pack.spell(inference, &known, &(0..subject.node().id_limit()).collect())?,
            None => known.elements()?.to_vec(),
        };
        let facts: Vec<C::Fact> = stated.iter().filter_map(Value::as_tree).cloned().collect();
        trace.features =
            vec![Feature::Arm(subject.node().kind().number() as usize), Feature::Facts(facts.len().min(8))];
        Ok((!facts.is_empty()).then_some(Claim::Facts(facts)))
    }
}

fn rewrite<C: Case>(rule: &Rule, root: &C::Root) -> Claimed<C> {
    let mut first = FirstFiring { rule, scope: Scope::over(root), next_child: 0, end: None };
    first.scope.start(&rule.contexts)?;
    let after = first.node(root);
    let interchangeable = first.end.transpose()?.flatten().filter(|_| rule.contexts.is_empty());
    Ok(after.map(|after| Claim::Rewrite { after, interchangeable, early: rule.is_early() }))
}

/// Applies a rule at the first node where it fires, parents first.
struct FirstFiring<'r, R> {
    rule: &'r Rule,
    scope: Scope,
    next_child: u32,
    /// Set by the firing or the fault that ends the walk. A node of the root's type is kept with its result.
    end: Option<Result<Option<(R, R)>, Fault>>,
}

impl<R: Tree> FirstFiring<'_, R> {
    fn visit<N: Tree>(&mut self, node: &N) -> Result<Option<N>, Fault> {
        if self.rule.tree == TypeId::of::<N>()
            && self.rule.info.roots & kind_bit(node.node().kind().number()) != 0
            && let Some(body) = self.rule.body.downcast_ref::<Body<N>>()
            && let Some(new) = firing(node, body(node, &self.scope)).transpose()?
        {
            self.end = Some(Ok(cast_ref(node).cloned().zip(cast_ref(&new).cloned())));
            return Ok(Some(new));
        }
        self.scope.enter(node)?;
        self.next_child = 0;
        let rebuilt = map_fields(node, self);
        self.scope.leave::<N>();
        Ok(rebuilt)
    }
}

impl<R: Tree> Mapper for FirstFiring<'_, R> {
    fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
        let position = self.next_child;
        let is_wanted = self.end.is_none() && node.node().kinds() & self.rule.info.roots != 0;
        let new = is_wanted.then(|| self.scope.select(position).and_then(|()| self.visit(node)));
        self.next_child = position + 1;
        new?.map_err(|fault| self.end = Some(Err(fault))).ok().flatten()
    }
}
