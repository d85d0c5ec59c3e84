//! What is known of each unknown term. A goal gets what bears on its own terms, and then on the terms of that.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use treewright_dsl::program::{FunctionId, FunctionKind, PromiseId, Type};

use super::names::Name;
use super::values::{Case, Form, Renaming};
use super::{Encoded, Encoder, Outcome, Sym, mistyped};
use crate::prove::smt::{Op, Sort, Substitution, Symbol, Term};

/// Facts may test for further variants, and so call for more facts, only so many times over.
const ROUNDS_OF_TESTS: usize = 3;
const MOST_ROUNDS: usize = 24;

/// Code that tests a node for more variants than this says little of any one.
const MOST_TESTS: usize = 14;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Knowledge {
    /// True for all values of its variables.
    Fact(Term),
    /// The same, because of a promise.
    Promised(PromiseId, Term),
    /// It is the value or the fault of this call, whose outcome is given.
    Call(FunctionId, Vec<Sym>, Sym, Term),
    /// It is the name of this collection.
    Collection(Sym),
    /// It is the length of this collection.
    Length(Sym, Type),
    /// It stands for this construct, which is not modelled.
    Gap(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    subject: Term,
    knowledge: Knowledge,
    /// The promises within whose claims it came up.
    stating: Vec<PromiseId>,
}

/// What the facts of some goals rest on, and what they lack.
#[derive(Clone, Debug, Default)]
pub(in crate::prove) struct Reliance {
    /// The promises that are assumed of any call.
    pub promises: BTreeSet<PromiseId>,
    /// Those that are assumed by induction.
    pub hypotheses: BTreeSet<PromiseId>,
    /// The constructs whose values are unknown.
    pub gaps: BTreeSet<String>,
    /// Whether among those is a variant that a meaning leaves out, or an operation that the other numbers have.
    pub has_forgotten: bool,
    pub lacks_operation: bool,
    /// Whether an unknown list was gone through.
    pub has_lists: bool,
    /// Whether an unknown list was taken to be short.
    pub is_bounded: bool,
}

impl Reliance {
    pub fn add(&mut self, other: &Self) {
        self.promises.extend(&other.promises);
        self.hypotheses.extend(&other.hypotheses);
        self.is_bounded |= other.is_bounded;
    }
}

/// The terms that a goal has come to hold, and the entries that have been put to use for them.
#[derive(Default)]
struct Closure {
    seen: FxHashSet<Term>,
    by_symbol: FxHashMap<Symbol, Vec<Term>>,
    /// For each entry, how many of the terms of its symbol have been looked at. `None` once one has called for it.
    looked_at: Vec<Option<usize>>,
    unfolded: FxHashSet<(usize, usize)>,
    /// The entries in use that say something in pairs.
    paired: Vec<usize>,
    facts: Vec<Term>,
}

impl Encoder<'_> {
    pub(super) fn know(&mut self, subject: Term, knowledge: Knowledge) {
        if self.terms.symbol_of(subject).is_some() {
            self.entries.insert(Entry { subject, knowledge, stating: self.stating.clone() });
        }
    }

    pub(super) fn state(&mut self, subject: Term, fact: Term) {
        if fact != Term::TRUE {
            self.know(subject, Knowledge::Fact(fact));
        }
    }

    /// The node and the variant, if this is a test of one for the other.
    pub(super) fn variant_test(&self, test: Term) -> Option<(Term, usize)> {
        let (tag, variant) = self.terms.equation(test)?;
        let &[node] = self.terms.parts(tag) else { return None };
        let own = self.symbols.get(&(Name::Tag, vec![self.terms.sort(node), self.terms.sort(tag)]))?;
        (self.terms.symbol_of(tag) == Some(*own) && self.is_node(node))
            .then_some((node, self.terms.value(variant)? as usize))
    }

    pub(super) fn note_tests(&mut self, terms: &[Term]) {
        for &term in terms {
            self.tests.extend(self.variant_test(term));
            if let Some(&[one, other]) =
                self.terms.operands(Op::Equal, term).filter(|sides| self.is_node(sides[0]))
            {
                self.links.extend([(one, other), (other, one)]);
            }
        }
    }

    /// The variants for which it is worth saying what a hidden node means.
    pub(super) fn tested(&self, node: Term) -> Vec<usize> {
        if let Some(known) = self.variants.get(&node) {
            return vec![*known];
        }
        let linked =
            self.links.iter().filter(|(one, _)| self.terms.resemble(*one, node)).map(|(_, other)| *other);
        let mut all = BTreeSet::new();
        for twin in linked.chain([node]) {
            // A node whose variant is fixed may be an element of a list that is gone through.
            let tests = self
                .tests
                .iter()
                .copied()
                .chain(self.variants.iter().map(|(node, variant)| (*node, *variant)));
            let own: BTreeSet<usize> = tests
                .filter(|(tested, _)| self.terms.resemble(*tested, twin))
                .map(|(_, variant)| variant)
                .collect();
            all.extend(Some(own).filter(|own| own.len() <= MOST_TESTS).into_iter().flatten());
        }
        all.into_iter().collect()
    }

    /// The tags that the goal at hand fixes.
    pub(super) fn fixed_tags(&mut self) -> Substitution {
        let variants: Vec<(Term, usize)> =
            self.variants.iter().map(|(node, variant)| (*node, *variant)).collect();
        let sort = Sort::Tag;
        let each = variants.into_iter().map(|(node, variant)| {
            (self.named(Name::Tag, &[node], sort), self.terms.constant(sort, variant as i128))
        });
        each.collect()
    }

    /// An assertion, with all that is known of its terms.
    pub fn with_facts(&mut self, assertion: Term) -> Term {
        let (mut closure, mut fixed, mut new) = (Closure::default(), self.fixed_tags(), vec![assertion]);
        let mut all: Vec<Term> =
            fixed.clone().into_iter().map(|(tag, variant)| self.terms.equal(tag, variant)).collect();
        for round in 0..MOST_ROUNDS {
            new.iter_mut().for_each(|fact| *fact = self.terms.substitute(*fact, &mut fixed));
            let terms = self.terms.unseen(&new, &mut closure.seen);
            all.append(&mut new);
            if round < ROUNDS_OF_TESTS {
                self.note_tests(&terms);
            }
            for &term in &terms {
                self.terms
                    .symbol_of(term)
                    .into_iter()
                    .for_each(|symbol| closure.by_symbol.entry(symbol).or_default().push(term));
            }
            let mut at = 0;
            while at < self.entries.len() {
                // To leave out a fact is always sound.
                if let Err(obstacle) = self.consult(at, &mut closure) {
                    self.reliance.gaps.insert(obstacle.0);
                }
                at += 1;
            }
            new = std::mem::take(&mut closure.facts);
            if new.is_empty() {
                break;
            }
        }
        self.terms.and(&all)
    }

    fn consult(&mut self, at: usize, closure: &mut Closure) -> Encoded<()> {
        closure.looked_at.resize(self.entries.len(), Some(0));
        let subject = self.entries[at].subject;
        let is_new = closure.looked_at[at].is_some();
        if let Some(looked_at) = closure.looked_at[at] {
            let Some(terms) = self.terms.symbol_of(subject).and_then(|symbol| closure.by_symbol.get(&symbol))
            else {
                return Ok(());
            };
            let is_wanted = terms[looked_at..].iter().any(|term| self.terms.resemble(subject, *term));
            closure.looked_at[at] = (!is_wanted).then_some(terms.len());
            if !is_wanted {
                return Ok(());
            }
        } else if !matches!(self.entries[at].knowledge, Knowledge::Call(..)) {
            return Ok(());
        }
        let Entry { knowledge, stating, .. } = self.entries[at].clone();
        self.stating = stating;
        let variables = self.terms.variables(subject).to_vec();
        let facts = self.under(&variables, |this| this.facts_from(at, knowledge, is_new, closure));
        self.stating.clear();
        for (subjects, fact) in facts? {
            closure.facts.push(self.close(&subjects, fact));
        }
        Ok(())
    }

    /// A fact for all values of its variables.
    fn close(&mut self, subjects: &[Term], fact: Term) -> Term {
        let all = self.terms.op(Op::Group, &[subjects, &[fact]].concat());
        let variables = self.terms.variables(all).to_vec();
        let fit = self.all_fit(&variables);
        let fact = self.terms.implies(fit, fact);
        self.terms.bind(&variables, &[&[fact], subjects].concat())
    }

    fn facts_from(
        &mut self,
        at: usize,
        knowledge: Knowledge,
        is_new: bool,
        closure: &mut Closure,
    ) -> Encoded<Vec<(Vec<Term>, Term)>> {
        let subject = self.entries[at].subject;
        let facts = match &knowledge {
            Knowledge::Fact(fact) => vec![*fact],
            Knowledge::Promised(promise, fact) => {
                self.reliance.promises.insert(*promise);
                vec![*fact]
            }
            Knowledge::Gap(construct) => {
                self.reliance.gaps.insert(construct.clone());
                Vec::new()
            }
            Knowledge::Call(id, arguments, value, fault) => {
                let outcome = Outcome { value: *value, fault: *fault };
                let mut facts = self
                    .unfoldings(*id, arguments, outcome, |variant| closure.unfolded.insert((at, variant)))?;
                facts.extend(if is_new { self.promised(*id, arguments, outcome)? } else { Vec::new() });
                facts
            }
            Knowledge::Collection(collection) => self.describe(subject, *collection).map(|()| Vec::new())?,
            Knowledge::Length(collection, ty) => vec![self.length_facts(subject, *collection, ty)?],
        };
        let mut facts: Vec<_> = facts.into_iter().map(|fact| (vec![subject], fact)).collect();
        if matches!(knowledge, Knowledge::Collection(_) | Knowledge::Length(..)) {
            for other in closure.paired.clone() {
                facts.extend(self.relation(at, other)?);
            }
            closure.paired.push(at);
        }
        Ok(facts)
    }

    fn unfoldings(
        &mut self,
        id: FunctionId,
        arguments: &[Sym],
        outcome: Outcome,
        mut is_new: impl FnMut(usize) -> bool,
    ) -> Encoded<Vec<Term>> {
        let (function, mut facts) = (&self.program[id], Vec::new());
        if !matches!(
            function.kind,
            FunctionKind::Property | FunctionKind::EagerProperty | FunctionKind::Meaning { unordered: false }
        ) {
            return Ok(facts);
        }
        let [(_, Case::Hidden(node))] = self.cases(arguments[0])?[..] else { return Ok(facts) };
        if self.is_left_folded(id, node) {
            return Ok(facts);
        }
        for variant in self.tested(node).into_iter().filter(|variant| is_new(*variant)) {
            let Some((test, own)) = self.unfolded(id, node, variant, arguments)? else { continue };
            let same_value = self.equal(outcome.value, own.value, &function.result)?;
            let agree = [self.terms.equal(outcome.fault, own.fault), self.terms.or(&[own.fault, same_value])];
            let agree = self.terms.and(&agree);
            facts.push(self.terms.implies(test, agree));
        }
        Ok(facts)
    }

    fn promised(&mut self, id: FunctionId, arguments: &[Sym], outcome: Outcome) -> Encoded<Vec<Term>> {
        let (program, function) = (self.program, &self.program[id]);
        if function.effects.recursive && !function.is_meaning() && program.promises_of(id).next().is_none() {
            self.reliance
                .gaps
                .insert(format!("`{}`, which is recursive and has no `ensures`", function.header.name));
        } else if program.promises_of(id).any(|promise| !self.options.usable.contains(&promise)) {
            self.reliance.gaps.insert(format!("`{}`, whose `ensures` is not proved", function.header.name));
        }
        let mut facts = Vec::new();
        for promise in self.promises_for(id).filter(|promise| program[*promise].claim.ty == Type::Bool) {
            if self.may_state_promises() {
                let holds = self
                    .stating(promise, |this| this.claim(promise, &[arguments, &[outcome.value]].concat()))?;
                facts.push(self.terms.or(&[outcome.fault, holds]));
                self.reliance.promises.insert(promise);
            }
        }
        Ok(facts)
    }

    /// What two names or two lengths have to do with each other.
    fn relation(&mut self, at: usize, other: usize) -> Encoded<Option<(Vec<Term>, Term)>> {
        let (one, other) = (self.entries[at].clone(), self.entries[other].clone());
        let (own, theirs) = match (&one.knowledge, &other.knowledge) {
            (Knowledge::Collection(own), Knowledge::Collection(theirs)) => {
                let is_defined = |this: &mut Self, value| {
                    Ok(matches!(this.form(value), Form::Pieces(_)) && this.sequence(value)?.is_none())
                };
                if self.terms.sort(one.subject) != self.terms.sort(other.subject)
                    || !is_defined(self, *own)?
                    || !is_defined(self, *theirs)?
                {
                    return Ok(None);
                }
                (*own, *theirs)
            }
            (Knowledge::Length(own, Type::List(_)), Knowledge::Length(theirs, Type::List(_))) => {
                (*own, *theirs)
            }
            _ => return Ok(None),
        };
        if self.terms.symbol_of(one.subject) == self.terms.symbol_of(other.subject)
            && matches!(one.knowledge, Knowledge::Collection(_))
        {
            return Ok(None);
        }
        let variables = self.terms.variables(other.subject).to_vec();
        let apart = variables.into_iter().map(|old| (old, self.terms.variable(self.terms.sort(old))));
        let mut renaming = Renaming::from(apart.collect::<Substitution>());
        let (theirs, twin) =
            (self.rename(theirs, &mut renaming), self.terms.substitute(other.subject, &mut renaming.terms));
        let fact = if let Knowledge::Collection(_) = one.knowledge {
            let element = self.type_of(twin).and_then(|ty| ty.element(self.program)).ok_or_else(mistyped)?;
            let (correspond, same) =
                (self.correspond([own, theirs], &element)?, self.terms.equal(one.subject, twin));
            self.terms.implies(correspond, same)
        } else {
            let both = [
                self.compare_lengths([one.subject, twin], [own, theirs])?,
                self.compare_lengths([twin, one.subject], [theirs, own])?,
            ];
            self.terms.and(&both)
        };
        let subjects = [one.subject, twin].into_iter().filter(|subject| !self.terms.is_ground(*subject));
        Ok(Some((subjects.collect(), fact)))
    }
}
