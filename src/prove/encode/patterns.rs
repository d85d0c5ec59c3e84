//! Patterns and clauses. A search is all its ways at once, each with its place in the order in which they are tried.

use std::collections::VecDeque;

use treewright_dsl::core::{Clause, ClauseKind, Expr, ListPart, Pattern, PatternKind, Swap, Ways};
use treewright_dsl::program::{LocalId, Type};

use super::collections::key_type;
use super::names::Name;
use super::pieces::{Piece, Place};
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::prove::smt::{Sort, Term};
use crate::runtime::grow;

/// The variables of one declaration.
pub(super) type Locals = Vec<Option<Sym>>;

#[derive(Clone)]
pub(super) struct Way {
    pub place: Place,
    pub locals: Locals,
}

pub(super) struct Search {
    pub ways: Vec<Way>,
    /// Where it ends in a fault, if it gets there.
    pub faults: Vec<Place>,
}

/// One way to divide a list among the parts of a pattern.
struct Division<'a> {
    /// It has no order. Each part that is a choice adds its own.
    place: Place,
    shares: VecDeque<Share<'a>>,
}

enum Share<'a> {
    Element(&'a Pattern, Sym),
    Run(Option<LocalId>, Sym, Vec<Term>),
}

/// The order of the elements between which a part of a list lies.
type Bounds<'a> = (Option<&'a [Term]>, Option<&'a [Term]>);

impl Encoder<'_> {
    /// Matches each value against its pattern, and then goes through the clauses.
    pub(super) fn search(
        &mut self,
        locals: &Locals,
        subjects: &[(&Pattern, Sym)],
        clauses: &[Clause],
    ) -> Encoded<Search> {
        let start = Way { place: Place::single(Term::TRUE, Vec::new()), locals: locals.clone() };
        let mut faults = Vec::new();
        let mut search = Search { ways: self.match_each(start, subjects, &mut faults)?, faults };
        for clause in clauses {
            let Some(pattern) = clause.pattern() else {
                self.require(&mut search, &clause.value, Term::TRUE)?;
                continue;
            };
            for mut way in std::mem::take(&mut search.ways) {
                let value = self.pass(&mut way, &clause.value, &mut search.faults)?;
                let elements = match clause.kind {
                    ClauseKind::For(_) => {
                        self.under(&way.place.variables, |this| this.elements(value, &clause.value.ty))?
                    }
                    ClauseKind::If | ClauseKind::IfLet(_) | ClauseKind::Let(_) => {
                        vec![Piece { place: Place::single(Term::TRUE, Vec::new()), item: value }]
                    }
                };
                for element in elements {
                    let way = self.at(&way, &element.place);
                    search.ways.extend(self.matches(way, pattern, element.item, &mut search.faults)?);
                }
            }
        }
        Ok(search)
    }

    /// Keeps the ways on which a condition has this value.
    pub(super) fn require(&mut self, search: &mut Search, condition: &Expr, wanted: Term) -> Encoded<()> {
        for mut way in std::mem::take(&mut search.ways) {
            let truth = self.pass(&mut way, condition, &mut search.faults)?;
            let passes = self.terms.equal(self.term(truth)?, wanted);
            search.ways.extend(self.provided(way, passes));
        }
        Ok(())
    }

    /// Whether there is a way, and whether a fault comes before the first.
    pub(super) fn settle(&mut self, search: &Search) -> Encoded<(Term, Term)> {
        let ways: Vec<Place> = search.ways.iter().map(|way| way.place.clone()).collect();
        let mut faults = Vec::new();
        for fault in &search.faults {
            let is_forestalled = self.any_before(&ways, fault)?;
            let is_reached = self.terms.not(is_forestalled);
            faults.push(self.somewhere(fault, is_reached));
        }
        // Without a way nothing is forestalled, which a solver should not have to find out.
        let (has_way, has_fault, faults_first) =
            (self.anywhere(&ways), self.anywhere(&search.faults), self.terms.or(&faults));
        let is_ground = ways.iter().chain(&search.faults).all(|place| place.variables.is_empty());
        if is_ground || has_fault == Term::FALSE {
            return Ok((has_way, faults_first));
        }
        // Which comes first seldom matters, and takes quantifiers within quantifiers to say.
        let faults_first = if self.options.unrolling == 0 && !self.options.is_explicit {
            let is_first = self.defined(Name::Formula, faults_first, &[], Sort::Bool);
            self.terms.and(&[has_fault, is_first])
        } else {
            faults_first
        };
        Ok((has_way, self.terms.ite(has_way, faults_first, has_fault)))
    }

    /// The value of an expression, past which a way goes on only without a fault.
    fn pass(&mut self, way: &mut Way, expr: &Expr, faults: &mut Vec<Place>) -> Encoded<Sym> {
        let outcome = self.eval_on(way, expr)?;
        Ok(self.survive(way, outcome, faults))
    }

    fn survive(&mut self, way: &mut Way, Outcome { value, fault }: Outcome, faults: &mut Vec<Place>) -> Sym {
        faults.extend(Some(self.narrowed(&way.place, fault)).filter(|place| place.guard != Term::FALSE));
        way.place.guard = self.terms.unless(way.place.guard, fault);
        value
    }

    fn provided(&mut self, mut way: Way, condition: Term) -> Option<Way> {
        way.place.guard = self.terms.and(&[way.place.guard, condition]);
        (way.place.guard != Term::FALSE).then_some(way)
    }

    fn at(&mut self, way: &Way, inner: &Place) -> Way {
        Way { place: self.nested(&way.place, inner), locals: way.locals.clone() }
    }

    fn choosing(&mut self, way: &Way, choice: usize) -> Way {
        let place = Place::single(Term::TRUE, vec![self.terms.position(choice)]);
        self.at(way, &place)
    }

    fn match_each(
        &mut self,
        way: Way,
        subjects: &[(&Pattern, Sym)],
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let mut ways = vec![way];
        for (pattern, value) in subjects {
            for way in std::mem::take(&mut ways) {
                ways.extend(self.matches(way, pattern, *value, faults)?);
            }
        }
        Ok(ways)
    }

    fn matches(
        &mut self,
        way: Way,
        pattern: &Pattern,
        value: Sym,
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        self.step()?;
        if way.place.guard == Term::FALSE {
            return Ok(Vec::new());
        }
        grow(|| self.match_form(way, pattern, value, faults))
    }

    fn match_form(
        &mut self,
        mut way: Way,
        pattern: &Pattern,
        value: Sym,
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let ty = &pattern.ty;
        let passes = match &pattern.kind {
            PatternKind::Any => Term::TRUE,
            PatternKind::Bind(local, inner) => {
                way.locals[local.0] = Some(value);
                return self.matches(way, inner, value, faults);
            }
            PatternKind::Same(local) => self.equal(way.locals[local.0].ok_or_else(mistyped)?, value, ty)?,
            PatternKind::Constant(constant) => {
                let constant = self.pass(&mut way, constant, faults)?;
                self.equal(constant, value, ty)?
            }
            PatternKind::Range(bounds) => {
                for (operator, bound) in bounds {
                    let bound = self.pass(&mut way, bound, faults)?;
                    let is_within = self.compare(*operator, self.term(value)?, self.term(bound)?);
                    way.place = self.narrowed(&way.place, is_within);
                }
                Term::TRUE
            }
            PatternKind::Named(call, fields) => {
                let callee = call.callee().ok_or_else(mistyped)?;
                let outcome = self.under(&way.place.variables, |this| this.call(callee, &[value]))?;
                let found = self.survive(&mut way, outcome, faults);
                if !fields.is_empty() {
                    return self.match_named(&way, fields, found, faults);
                }
                self.term(found)?
            }
            PatternKind::Variant(variant, fields, swap) => {
                return self.match_variant(way, (ty, *variant), fields, *swap, value, faults);
            }
            PatternKind::Some(inner) => {
                return self.match_variant(way, (ty, 1), std::slice::from_ref(inner), None, value, faults);
            }
            PatternKind::Tuple(parts) => return self.match_variant(way, (ty, 0), parts, None, value, faults),
            PatternKind::List(parts) => return self.match_list(&way, parts, (value, ty), faults),
            PatternKind::Or(alternatives, Ways::Each) => {
                return self.match_any(&way, alternatives, value, faults);
            }
            PatternKind::Or(alternatives, Ways::First) => {
                let (start, mut own_faults) = (
                    Way { place: Place::single(Term::TRUE, Vec::new()), locals: way.locals.clone() },
                    Vec::new(),
                );
                let ways = self.under(&way.place.variables, |this| {
                    this.match_any(&start, alternatives, value, &mut own_faults)
                })?;
                let (passes, fault) = self.settle(&Search { ways, faults: own_faults })?;
                self.survive(&mut way, Outcome { value, fault }, faults);
                passes
            }
        };
        Ok(self.provided(way, passes).into_iter().collect())
    }

    fn match_any(
        &mut self,
        way: &Way,
        alternatives: &[Pattern],
        value: Sym,
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let mut ways = Vec::new();
        for (choice, alternative) in alternatives.iter().enumerate() {
            let way = self.choosing(way, choice);
            ways.extend(self.matches(way, alternative, value, faults)?);
        }
        Ok(ways)
    }

    fn match_named(
        &mut self,
        way: &Way,
        fields: &[Pattern],
        found: Sym,
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let mut ways = Vec::new();
        for piece in self.pieces(found)? {
            let values = if fields.len() == 1 { vec![piece.item] } else { self.parts(piece.item)? };
            let way = self.at(way, &piece.place);
            ways.extend(self.match_each(way, &Vec::from_iter(fields.iter().zip(values)), faults)?);
        }
        Ok(ways)
    }

    fn match_variant(
        &mut self,
        way: Way,
        (ty, variant): (&Type, usize),
        fields: &[Pattern],
        swap: Option<Swap>,
        value: Sym,
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let Some((is_it, mut values)) = self.as_variant(value, ty, variant)? else { return Ok(Vec::new()) };
        let Some(way) = self.provided(way, is_it) else { return Ok(Vec::new()) };
        for carried in &fields[values.len()..] {
            let is_read = !matches!(carried.kind, PatternKind::Any);
            values.push(if is_read {
                self.under(&way.place.variables, |this| this.carried(&carried.ty))?
            } else {
                value
            });
        }
        let Some(Swap(left, right)) = swap else {
            return self.match_each(way, &Vec::from_iter(fields.iter().zip(values)), faults);
        };
        let mut ways = Vec::new();
        for choice in 0..2 {
            let way = self.choosing(&way, choice);
            ways.extend(self.match_each(
                way,
                &Vec::from_iter(fields.iter().zip(values.iter().copied())),
                faults,
            )?);
            values.swap(left, right);
        }
        Ok(ways)
    }

    /// The elements strictly between two places, with new variables.
    pub(super) fn between(
        &mut self,
        pieces: &[Piece],
        after: Option<&[Term]>,
        before: Option<&[Term]>,
    ) -> Vec<Piece> {
        let each = pieces.iter().map(|piece| {
            let Piece { place, item } = self.apart(piece);
            let is_after = after.map_or(Term::TRUE, |after| self.before(after, &place.order));
            let is_before = before.map_or(Term::TRUE, |before| self.before(&place.order, before));
            let is_between = self.terms.and(&[is_after, is_before]);
            Piece { place: self.narrowed(&place, is_between), item }
        });
        each.filter(|piece| piece.place.guard != Term::FALSE).collect()
    }

    /// No element is matched before the list is known to be long enough, as its pattern may fault.
    fn match_list(
        &mut self,
        way: &Way,
        parts: &[ListPart],
        (list, ty): (Sym, &Type),
        faults: &mut Vec<Place>,
    ) -> Encoded<Vec<Way>> {
        let mut all = Vec::new();
        for Division { mut place, shares } in self.divide(parts, list, (None, None))? {
            // All that `distinct` has taken out equals the only element. A solver would need an induction to see that.
            let pieces = self.pieces(list)?;
            if let (1, Some(Share::Element(_, only))) = (shares.len(), shares.front())
                && pieces.iter().any(|piece| piece.place.is_kept != Term::TRUE)
            {
                let has_other = self.any_of(&pieces, |this, piece| {
                    this.equal(piece.item, *only, key_type(ty)?).map(|same| this.terms.not(same))
                })?;
                place.guard = self.terms.unless(place.guard, has_other);
            }
            let mut ways = vec![self.at(way, &place)];
            for share in shares {
                for mut way in std::mem::take(&mut ways) {
                    match &share {
                        Share::Element(pattern, item) => {
                            ways.extend(self.matches(way, pattern, *item, faults)?)
                        }
                        Share::Run(local, run, order) => {
                            local.iter().for_each(|local| way.locals[local.0] = Some(*run));
                            ways.push(self.at(&way, &Place::single(Term::TRUE, order.clone())));
                        }
                    }
                }
            }
            all.extend(ways.into_iter().filter(|way| way.place.guard != Term::FALSE));
        }
        Ok(all)
    }

    fn divide<'a>(
        &mut self,
        parts: &'a [ListPart],
        list: Sym,
        (after, before): Bounds<'_>,
    ) -> Encoded<Vec<Division<'a>>> {
        self.step()?;
        let is_at_start = after.is_none() && before.is_none() && matches!(parts, [] | [ListPart::One(_), ..]);
        let pieces = &if is_at_start { self.pieces(list)? } else { self.exact_pieces(list)? };
        let left = self.between(pieces, after, before);
        let whole = |guard, shares| Ok(vec![Division { place: Place::single(guard, Vec::new()), shares }]);
        let (candidates, pattern, others) = match parts {
            [] => {
                let is_left = self.anywhere(left.iter().map(|piece| &piece.place));
                return whole(self.terms.not(is_left), VecDeque::new());
            }
            [ListPart::Rest(local)] => {
                return whole(Term::TRUE, [Share::Run(*local, self.collection(left), Vec::new())].into());
            }
            [ListPart::One(pattern), others @ ..] => (self.earliest(&left)?, pattern, others),
            [ListPart::Search(_), ListPart::One(pattern), others @ ..] => (left, pattern, others),
            [ListPart::Rest(_), .., ListPart::One(pattern)] => {
                let backwards = self.backwards(left);
                let last = self.earliest(&backwards)?;
                (self.backwards(last), pattern, &parts[..parts.len() - 1])
            }
            _ => {
                return Err(Obstacle(
                    "two runs next to each other in a list pattern are not modelled".to_owned(),
                ));
            }
        };
        let (is_last, mut divisions) = (matches!(parts[0], ListPart::Rest(_)), Vec::new());
        for Piece { mut place, item } in candidates {
            let order = std::mem::take(&mut place.order);
            let bounds = if is_last { (after, Some(&order[..])) } else { (Some(&order[..]), before) };
            for mut division in grow(|| self.divide(others, list, bounds))? {
                if is_last {
                    division.shares.push_back(Share::Element(pattern, item));
                } else {
                    division.shares.push_front(Share::Element(pattern, item));
                }
                if let ListPart::Search(local) = parts[0] {
                    let run = self.between(pieces, after, Some(&order));
                    division.shares.push_front(Share::Run(local, self.collection(run), order.clone()));
                }
                division.place = self.nested(&place, &division.place);
                divisions.extend(Some(division).filter(|division| division.place.guard != Term::FALSE));
            }
        }
        Ok(divisions)
    }
}
