//! What rules, laws, promises and meanings claim.

use treewright_dsl::core::{Clause, Expr, ExprKind, Pattern};
use treewright_dsl::program::{
    Conclusion, ContextId, FunctionId, FunctionKind, Law, Program, PromiseId, Rule, Shape, Type,
};

use super::explicit::Outline;
use super::patterns::Search;
use super::pieces::{Piece, Place};
use super::promises::Model;
use super::values::{Case, Renaming};
use super::walks::{Pass, Purpose, Visit};
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::interpret::machine::named;
use crate::prove::smt::{Op, Term};
use crate::verify::meanings_beside;

/// Into how many goals the alternatives of one way are split.
const MOST_ALTERNATIVES: usize = 64;

/// What it takes to keep a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::prove) enum Demand {
    /// To keep it wherever it is neither `None` nor a fault.
    Values,
    /// To keep `None` too, because some parent can see that.
    Exact,
    /// For a rule's input to keep the values of its result, as a search needs. Promises are read as for `Values`.
    Backwards,
}

/// One way for a rule or a law to fire.
#[derive(Clone)]
pub(in crate::prove) struct Firing {
    pub guard: Term,
    /// The new node, or what is concluded.
    pub results: Vec<Sym>,
}

/// If `given` holds, so must all of `then`.
pub(in crate::prove) struct Obligation {
    pub given: Term,
    pub then: Vec<Term>,
}

impl<'p> Encoder<'p> {
    /// Whether a rule must keep this outcome of a meaning.
    pub(super) fn binds(&mut self, meaning: FunctionId, outcome: Outcome, is_exact: bool) -> Encoded<Term> {
        let has_value = match self.program[meaning].result {
            Type::Option(_) if !is_exact => self.content(outcome.value)?.0,
            _ => Term::TRUE,
        };
        Ok(self.terms.unless(has_value, outcome.fault))
    }

    /// That `after` keeps a meaning of `before`, for these further arguments.
    pub fn keeps(
        &mut self,
        meaning: FunctionId,
        [before, after]: [Sym; 2],
        arguments: &[Sym],
    ) -> Encoded<Obligation> {
        let function = &self.program[meaning];
        if self.options.nature.is_sensitive(meaning) && !self.options.is_explicit {
            let name = &function.header.name;
            return Err(Obstacle(format!(
                "`{name}` can tell equal nodes apart, by a carried field or the order of a set or a map"
            )));
        }
        let (expected, actual) = (
            self.call(meaning, &[&[before], arguments].concat())?,
            self.call(meaning, &[&[after], arguments].concat())?,
        );
        let is_exact = self.options.demand == Demand::Exact && !self.options.is_explicit;
        let (given, ends) = (self.binds(meaning, expected, is_exact)?, self.terms.not(actual.fault));
        if function.kind == (FunctionKind::Meaning { unordered: true }) {
            let then = self.equal_as_bags(expected.value, actual.value, &function.result)?;
            return Ok(Obligation { given, then: [&[ends], &then[..]].concat() });
        }
        let same = self.equal(expected.value, actual.value, &function.result)?;
        Ok(Obligation { given, then: vec![self.terms.and(&[ends, same])] })
    }

    /// The same for a rule's firing, whichever way that is to be proved.
    pub fn firing_keeps(
        &mut self,
        meaning: FunctionId,
        [node, result]: [Sym; 2],
        arguments: &[Sym],
    ) -> Encoded<Obligation> {
        let sides = if self.options.demand == Demand::Backwards { [result, node] } else { [node, result] };
        self.keeps(meaning, sides, arguments)
    }

    /// Any arguments of a function, but for the first.
    pub fn unknown_arguments(&mut self, id: FunctionId) -> Encoded<Vec<Sym>> {
        self.program[id].params()[1..].iter().map(|param| self.unknown(&param.name, &param.ty)).collect()
    }

    fn start(&mut self, locals: usize, subjects: &[(&Pattern, Sym)], clauses: &[Clause]) -> Encoded<Search> {
        self.search(&vec![None; locals], subjects, clauses)
    }

    /// Each way through a search, with constants for its variables. If `is_first`, none comes before it.
    fn firings(&mut self, search: &Search, results: &[&Expr], is_first: bool) -> Encoded<Vec<Firing>> {
        let ends = search.ways.iter().map(|way| way.place.clone()).chain(search.faults.iter().cloned());
        let (ends, mut firings): (Vec<Place>, _) = (ends.collect(), Vec::new());
        for way in &search.ways {
            let (mut place, mut values) = (way.place.clone(), Vec::new());
            for result in results {
                let Outcome { value, fault } = self.eval_on(way, result)?;
                place.guard = self.terms.unless(place.guard, fault);
                values.push(value);
            }
            let constants: Vec<Term> = place
                .variables
                .iter()
                .map(|one| self.terms.unknown("chosen", self.terms.sort(*one), &[]))
                .collect();
            let piece = Piece { place, item: self.tuple(values) };
            let Piece { place, item } = self.instance(&piece, &constants);
            let is_preceded = if is_first { self.any_before(&ends, &place)? } else { Term::FALSE };
            let tests = [self.terms.unless(place.guard, is_preceded), self.all_fit(&constants)];
            firings.push(Firing { guard: self.terms.and(&tests), results: self.parts(item)? });
        }
        Ok(firings)
    }

    /// The ways for an arm to fire. Unless `is_first`, also where another would come before.
    pub fn arm_firings(
        &mut self,
        rule: &Rule,
        arm: usize,
        node: Sym,
        is_first: bool,
    ) -> Encoded<Vec<Firing>> {
        let mut is_reached = Term::TRUE;
        for earlier in rule.arms[..arm].iter().filter(|_| is_first) {
            let search = self.start(rule.locals.len(), &[(&earlier.pattern, node)], &earlier.clauses)?;
            let is_over = self.anywhere(search.ways.iter().map(|way| &way.place).chain(&search.faults));
            is_reached = self.terms.unless(is_reached, is_over);
        }
        let arm = &rule.arms[arm];
        let search = self.start(rule.locals.len(), &[(&arm.pattern, node)], &arm.clauses)?;
        let mut firings = self.firings(&search, &[&arm.value], is_first)?;
        firings.iter_mut().for_each(|firing| firing.guard = self.terms.and(&[firing.guard, is_reached]));
        Ok(firings)
    }

    pub fn law_firings(&mut self, law: &Law, facts: &[Sym]) -> Encoded<Vec<Firing>> {
        let search = self.start(
            law.locals.len(),
            &Vec::from_iter(law.premises.iter().zip(facts.iter().copied())),
            &law.clauses,
        )?;
        self.firings(&search, &law.concluded(), false)
    }

    /// The value of a context at the root.
    pub fn context_root(&mut self, id: ContextId) -> Encoded<Sym> {
        let context = &self.program[id];
        Ok(self.eval(&vec![None; context.locals.len()], context.root.as_ref().ok_or_else(mistyped)?)?.value)
    }

    /// A condition as cases of which one holds, so that each fixes the variants that an or-pattern leaves open.
    pub fn alternatives(&mut self, guard: Term) -> Vec<Term> {
        let (mut pending, mut cases) = (vec![guard], Vec::new());
        while let Some(next) = pending.pop() {
            let conjuncts = self.terms.conjuncts(next);
            let fixes = |case: &Term| {
                self.terms.conjuncts(*case).into_iter().any(|part| self.variant_test(part).is_some())
            };
            let choice = conjuncts.iter().find_map(|conjunct| {
                let options = self.terms.operands(Op::Or, *conjunct)?;
                let has_room = pending.len() + cases.len() + options.len() <= MOST_ALTERNATIVES;
                (has_room && options.iter().all(fixes)).then(|| (*conjunct, options.to_vec()))
            });
            let Some((choice, options)) = choice else {
                cases.extend(Some(next).filter(|case| *case != Term::FALSE));
                continue;
            };
            let others: Vec<Term> = conjuncts.into_iter().filter(|conjunct| *conjunct != choice).collect();
            pending.extend(
                options.into_iter().rev().map(|option| self.terms.and(&[&others[..], &[option]].concat())),
            );
        }
        cases
    }

    /// A condition without those of its conjuncts that go through a collection.
    pub fn lightened(&mut self, guard: Term) -> Term {
        let mut conjuncts = self.terms.conjuncts(guard);
        conjuncts.retain(|conjunct| !self.terms.is_quantified(*conjunct));
        self.terms.and(&conjuncts)
    }

    /// Takes for granted the variants that a firing fixes, in all that follows.
    pub fn focus(&mut self, mut firing: Firing) -> Firing {
        loop {
            let tests =
                self.terms.conjuncts(firing.guard).into_iter().filter_map(|part| self.variant_test(part));
            let new: Vec<(Term, usize)> =
                tests.filter(|(node, _)| !self.variants.contains_key(node)).collect();
            if new.is_empty() {
                break;
            }
            self.variants.extend(new);
            let mut renaming = Renaming::from(self.fixed_tags());
            firing.guard = self.terms.substitute(firing.guard, &mut renaming.terms);
            firing.results.iter_mut().for_each(|result| *result = self.rename(*result, &mut renaming));
        }
        self.results.clear();
        for part in self.terms.conjuncts(firing.guard) {
            if let Some(&[one, other]) =
                self.terms.operands(Op::Equal, part).filter(|sides| self.is_node(sides[0]))
            {
                self.twins.push((other, one));
            }
        }
        self.note_tests(&self.terms.within(&[self.terms_in(&firing.results), vec![firing.guard]].concat()));
        firing
    }

    /// The variants that are fixed within a node.
    pub fn outline(&mut self, node: Sym, ty: &Type) -> Encoded<Outline> {
        let fixed = match self.cases(node).unwrap_or_default()[..] {
            [(_, Case::Hidden(own))] => self.variants.get(&own).map(|variant| (own, *variant)),
            _ => None,
        };
        let Some((own, variant)) = fixed else { return Ok(Outline::default()) };
        let fields = self.fields_of(own, ty, variant)?.into_iter().zip(self.field_types(ty, variant));
        let fields = fields.map(|(field, ty)| crate::grow(|| self.outline(field, &ty)));
        Ok(Outline { variant: Some(variant), fields: fields.collect::<Encoded<_>>()? })
    }

    fn is_true(&mut self, holds: FunctionId, fact: Sym, arguments: &[Sym]) -> Encoded<Term> {
        let Outcome { value, fault } = self.call(holds, &[&[fact], arguments].concat())?;
        Ok(self.terms.unless(self.term(value)?, fault))
    }

    /// That what a law has concluded follows from its facts, for these further arguments of the truth function.
    pub fn follows(
        &mut self,
        law: &Law,
        holds: FunctionId,
        facts: &[Sym],
        results: &[Sym],
        arguments: &[Sym],
    ) -> Encoded<Obligation> {
        let meanings = meanings_beside(self.program, &self.program[holds].params()[0].ty, holds);
        let has_value = |this: &mut Self, node: Sym| {
            let each = meanings.iter().map(|id| {
                this.call(*id, &[&[node], arguments].concat()).and_then(|own| this.binds(*id, own, false))
            });
            each.collect::<Encoded<Vec<Term>>>()
        };
        let are_identical = |this: &mut Self, nodes: [Sym; 2]| {
            let is_ordered =
                |id: &FunctionId| this.program[*id].kind == FunctionKind::Meaning { unordered: false };
            if meanings.is_empty()
                || !meanings.iter().all(is_ordered)
                || meanings.len() < this.program.meanings(&this.program[holds].params()[0].ty).count()
            {
                return Err(Obstacle(
                    "`~` needs meanings that are not `unordered`, with the parameters of `holds`".to_owned(),
                ));
            }
            let mut tests = Vec::new();
            for (meaning, nodes) in meanings.iter().flat_map(|id| [(*id, nodes), (*id, [nodes[1], nodes[0]])])
            {
                let Obligation { given, then } = this.keeps(meaning, nodes, arguments)?;
                tests.push(this.terms.implies(given, then[0]));
            }
            Ok(this.terms.and(&tests))
        };
        let (given, then) = match (&law.conclusion, facts, results) {
            (Conclusion::Subsumes, &[strong, weak], _) => (
                [has_value(self, weak)?, vec![self.is_true(holds, strong, arguments)?]].concat(),
                self.is_true(holds, weak, arguments)?,
            ),
            (Conclusion::Spelling(_), &[left, right], &[fact]) => (
                [has_value(self, left)?, vec![are_identical(self, [left, right])?]].concat(),
                self.is_true(holds, fact, arguments)?,
            ),
            _ => {
                let given =
                    facts.iter().map(|fact| self.is_true(holds, *fact, arguments)).collect::<Encoded<_>>()?;
                match *results {
                    [fact] => (given, self.is_true(holds, fact, arguments)?),
                    [left, right] => (given, are_identical(self, [left, right])?),
                    _ => return Err(mistyped()),
                }
            }
        };
        Ok(Obligation { given: self.terms.and(&given), then: vec![then] })
    }

    /// An unknown node of this variant.
    fn of_variant(&mut self, ty: &Type, variant: usize) -> Encoded<(Sym, Sym)> {
        let sort = self.sort(ty);
        let node = self.unknown_term("node", sort, &[]);
        self.variants.insert(node, variant);
        Ok((self.lift(node, ty)?, self.reveal(node, ty, variant)?))
    }

    /// That a node of this variant keeps a meaning when each child is replaced by one that keeps its own. Children of
    /// the trees that `is_exact` accepts keep `None` too.
    pub fn congruence(
        &mut self,
        meaning: FunctionId,
        variant: usize,
        is_exact: &dyn Fn(&Type) -> bool,
    ) -> Encoded<Obligation> {
        let (program, tree) = (self.program, &self.program[meaning].params()[0].ty);
        self.is_as_written = true;
        let (_, node) = self.of_variant(tree, variant)?;
        let is_target = |id| program.meanings(&Type::Named(id)).next().is_some();
        let replace: Visit<'_, 'p> = &mut |this, id, child| {
            let sort = this.sort(&Type::Named(id));
            let new = this.unknown_term("replacement", sort, &[]);
            let is_exact = this.options.demand == Demand::Exact || is_exact(&Type::Named(id));
            this.add_model(new, Model { condition: Term::TRUE, node: child, is_exact });
            this.lift(new, &Type::Named(id)).map(Outcome::from)
        };
        let new = self
            .pass_fields(Pass { purpose: Purpose::Replace, is_target: &is_target }, node, tree, replace)?
            .value;
        let arguments = self.unknown_arguments(meaning)?;
        self.keeps(meaning, [node, new], &arguments)
    }

    /// The parameter whose variants the proof of a promise goes through.
    pub fn split_parameter(program: &Program, promise: PromiseId) -> Option<(usize, usize)> {
        let function = &program[program[promise].subject];
        let matched = function.body.iter().flat_map(Expr::descendants).find_map(|expr| match &expr.kind {
            ExprKind::Match(subject, _) | ExprKind::Transform(subject, _) => subject.local(),
            _ => None,
        });
        let is_node =
            |at: &usize| *at < function.arity && program.shape(&function.locals[*at].ty) == Some(Shape::Tree);
        let at = matched.map(|local| local.0).filter(is_node)?;
        Some((at, program[named(&function.locals[at].ty)].variants.len()))
    }

    /// That a call keeps a promise, if those that it makes do. `case` is a parameter and its variant.
    pub fn induction(&mut self, id: PromiseId, case: Option<(usize, usize)>) -> Encoded<Vec<Obligation>> {
        let (program, promise) = (self.program, &self.program[id]);
        let (mut given, mut spelled) = (Vec::new(), Vec::new());
        for (at, param) in program[promise.subject].params().iter().enumerate() {
            let (hidden, built) = match case.filter(|(own, _)| *own == at) {
                Some((_, variant)) => self.of_variant(&param.ty, variant)?,
                None => self.unknown(&param.name, &param.ty).map(|value| (value, value))?,
            };
            given.push(hidden);
            spelled.push(built);
        }
        self.is_inducting = true;
        let body = self.enter(
            promise.subject,
            if program[promise.subject].kind == FunctionKind::Plain { &given } else { &spelled },
        );
        self.is_inducting = false;
        let body = body?;
        let returns = self.terms.not(body.fault);
        self.note_tests(&self.terms.within(&self.terms_in(&[body.value])));
        given.push(body.value);
        for local in &promise.locals[promise.arbitrary.clone()] {
            given.push(self.unknown(&local.name, &local.ty)?);
        }
        let claim = self.eval(&self.promise_locals(id, &given), &promise.claim)?;
        let given = self.terms.unless(returns, claim.fault);
        if promise.claim.ty == Type::Bool {
            return Ok(vec![Obligation { given, then: vec![self.term(claim.value)?] }]);
        }
        let mut obligations = Vec::new();
        for piece in self.pieces(claim.value)? {
            let constants: Vec<Term> = piece
                .place
                .variables
                .iter()
                .map(|one| self.terms.unknown("chosen", self.terms.sort(*one), &[]))
                .collect();
            let Piece { place, item } = self.instance(&piece, &constants);
            let [own, model] = self.pair(item)?;
            let tree = promise
                .claim
                .ty
                .parts()
                .first()
                .and_then(|pair| pair.parts().first().copied())
                .ok_or_else(mistyped)?;
            for meaning in program.meanings(tree) {
                let arguments = self.unknown_arguments(meaning)?;
                let kept = self.keeps(meaning, [model, own], &arguments)?;
                obligations
                    .push(Obligation { given: self.terms.and(&[given, place.guard, kept.given]), ..kept });
            }
        }
        Ok(obligations)
    }
}
