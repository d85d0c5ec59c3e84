//! `==`

use treewright_dsl::program::Type;

use super::collections::key_type;
use super::pieces::Piece;
use super::values::{Case, Form};
use super::{Encoded, Encoder, Sym, mistyped};
use crate::prove::smt::Term;
use crate::runtime::grow;

impl Encoder<'_> {
    pub fn equal(&mut self, one: Sym, other: Sym, ty: &Type) -> Encoded<Term> {
        if one == other {
            return Ok(Term::TRUE);
        }
        self.step()?;
        let key = (one, other, self.sort(ty));
        if let Some(known) = self.equalities.get(&key) {
            return Ok(*known);
        }
        let same = grow(|| match (ty, self.form(one), self.form(other)) {
            (_, Form::Atom(one), Form::Atom(other)) => Ok(self.terms.equal(one, other)),
            (_, Form::Cases(own), Form::Cases(theirs)) => self.equal_cases(&own, &theirs, ty),
            (Type::List(element), ..) => self.equal_lists([one, other], ty, element),
            (Type::Set(_), ..) => {
                let each = [self.none_of(one, other, ty, false)?, self.none_of(other, one, ty, false)?];
                Ok(self.terms.and(&each))
            }
            _ => self.equal_maps([one, other], ty),
        })?;
        self.equalities.insert(key, same);
        Ok(same)
    }

    /// The same, but a solver that is given it can also put one value for the other in an unknown function.
    pub(super) fn interchangeable(&mut self, one: Sym, other: Sym, ty: &Type) -> Encoded<Term> {
        let names = self.reify_each(&[one, other], [ty, ty])?;
        let both = [self.equal(one, other, ty)?, self.terms.equal(names[0], names[1])];
        Ok(self.terms.and(&both))
    }

    fn equal_cases(&mut self, own: &[(Term, Case)], theirs: &[(Term, Case)], ty: &Type) -> Encoded<Term> {
        let mut ways = Vec::new();
        for ((test, case), (other_test, other)) in
            own.iter().flat_map(|own| theirs.iter().map(move |theirs| (own, theirs)))
        {
            let mut tests = vec![*test, *other_test];
            let (variant, fields, others) = match (case, other) {
                (Case::Built(own, _), Case::Built(theirs, _)) if own != theirs => continue,
                (Case::Built(variant, fields), Case::Built(_, others)) => (*variant, fields, others.clone()),
                (Case::Built(variant, fields), Case::Hidden(node))
                | (Case::Hidden(node), Case::Built(variant, fields)) => {
                    tests.push(self.has_variant(*node, *variant));
                    (*variant, fields, self.fields_of(*node, ty, *variant)?)
                }
                (Case::Hidden(one), Case::Hidden(other)) => {
                    tests.push(self.terms.equal(*one, *other));
                    ways.push(self.terms.and(&tests));
                    continue;
                }
            };
            for ((field, other), ty) in fields.iter().zip(others).zip(self.field_types(ty, variant)) {
                tests.push(self.equal(*field, other, &ty)?);
            }
            ways.push(self.terms.and(&tests));
        }
        Ok(self.terms.or(&ways))
    }

    fn equal_lists(&mut self, lists: [Sym; 2], ty: &Type, element: &Type) -> Encoded<Term> {
        let is_plain = |items: &[(Term, Sym)]| items.iter().all(|(test, _)| *test == Term::TRUE);
        match (self.sequence(lists[0])?, self.sequence(lists[1])?) {
            (Some(own), Some(theirs)) => self.equal_sequences(&own, &theirs, element),
            (Some(items), None) if is_plain(&items) => self.consists_of(lists[1], &items, element),
            (None, Some(items)) if is_plain(&items) => self.consists_of(lists[0], &items, element),
            _ => {
                let names = self.reify_each(&lists, [ty, ty])?;
                let either = [self.terms.equal(names[0], names[1]), self.correspond(lists, element)?];
                Ok(self.terms.or(&either))
            }
        }
    }

    fn equal_sequences(
        &mut self,
        own: &[(Term, Sym)],
        theirs: &[(Term, Sym)],
        element: &Type,
    ) -> Encoded<Term> {
        // For each tail of `theirs`, whether it equals the tail of `own` that the loop has come to.
        let mut tails = vec![Term::TRUE; theirs.len() + 1];
        for (at, (test, _)) in theirs.iter().enumerate().rev() {
            tails[at] = self.terms.unless(tails[at + 1], *test);
        }
        for (test, item) in own.iter().rev() {
            let shorter = tails.clone();
            tails[theirs.len()] = self.terms.unless(shorter[theirs.len()], *test);
            for (at, (other_test, other)) in theirs.iter().enumerate().rev() {
                self.step()?;
                let same = if shorter[at + 1] == Term::FALSE {
                    Term::FALSE
                } else {
                    self.equal(*item, *other, element)?
                };
                let matched = self.terms.and(&[same, shorter[at + 1]]);
                let if_present = self.terms.ite(*other_test, matched, tails[at + 1]);
                tails[at] = self.terms.ite(*test, if_present, shorter[at]);
            }
        }
        Ok(tails[0])
    }

    fn consists_of(&mut self, list: Sym, items: &[(Term, Sym)], element: &Type) -> Encoded<Term> {
        let Some(((_, head), rest)) = items.split_first() else {
            let is_inhabited = self.is_inhabited(list)?;
            return Ok(self.terms.not(is_inhabited));
        };
        let (pieces, mut ways) = (self.exact_pieces(list)?, Vec::new());
        for first in self.earliest(&pieces)? {
            let tail = self.between(&pieces, Some(&first.place.order), None);
            let tail = self.collection(tail);
            let tests = [
                first.place.guard,
                self.equal(first.item, *head, element)?,
                grow(|| self.consists_of(tail, rest, element))?,
            ];
            ways.push(self.terms.and(&tests));
        }
        Ok(self.terms.or(&ways))
    }

    /// Whether two collections have the same elements at the same places, piece by piece. Then they are equal.
    pub(super) fn correspond(&mut self, [one, other]: [Sym; 2], element: &Type) -> Encoded<Term> {
        let Some(pairs) = self.paired(one, other)? else { return Ok(Term::FALSE) };
        let (others, mut flaws) = (self.paired(one, other)?.ok_or_else(mistyped)?, Vec::new());
        for (own, twin) in &pairs {
            let (same_guard, same_item) = (
                self.terms.equal(own.place.guard, twin.place.guard),
                self.equal(own.item, twin.item, element)?,
            );
            let mut tests = vec![same_item];
            for (next, next_twin) in others.iter().filter(|(next, next_twin)| {
                own.place.order != twin.place.order || next.place.order != next_twin.place.order
            }) {
                let orders = [
                    self.before(&own.place.order, &next.place.order),
                    self.before(&twin.place.order, &next_twin.place.order),
                ];
                let agree = self.terms.equal(orders[0], orders[1]);
                let disagree = self.terms.not(agree);
                let exception = self.somewhere(&next.place, disagree);
                tests.push(self.terms.not(exception));
            }
            let all = self.terms.and(&tests);
            let if_present = self.terms.implies(own.place.guard, all);
            let is_right = self.terms.and(&[same_guard, if_present]);
            let is_wrong = self.terms.not(is_right);
            flaws.push(self.terms.exists(&own.place.variables, is_wrong));
        }
        let flawed = self.terms.or(&flaws);
        Ok(self.terms.not(flawed))
    }

    fn paired(&mut self, one: Sym, other: Sym) -> Encoded<Option<Vec<(Piece, Piece)>>> {
        let (own, theirs) = (self.exact_pieces(one)?, self.exact_pieces(other)?);
        let is_alike = own.len() == theirs.len();
        let pairs = own
            .into_iter()
            .zip(theirs)
            .map(|(own, theirs)| self.aligned(&own, &theirs).map(|twin| (own, twin)));
        Ok(pairs.collect::<Option<_>>().filter(|_| is_alike))
    }

    fn equal_maps(&mut self, maps: [Sym; 2], ty: &Type) -> Encoded<Term> {
        let Type::Map(_, value) = ty else { return Err(mistyped()) };
        let (found, key_type) = (Type::Option(value.clone()), key_type(ty)?);
        let differs = |this: &mut Self, key: Sym| {
            let (own, theirs) = (this.look_up(maps[0], ty, key)?, this.look_up(maps[1], ty, key)?);
            this.equal(own, theirs, &found).map(|same| this.terms.not(same))
        };
        let pieces = [self.pieces(maps[0])?, self.pieces(maps[1])?].concat();
        if pieces.iter().all(|piece| piece.place.variables.is_empty()) {
            let flawed = self.any_of(&pieces, |this, piece| differs(this, this.pair(piece.item)?[0]))?;
            return Ok(self.terms.not(flawed));
        }
        let sort = self.sort(key_type);
        let variable = self.terms.variable(sort);
        let key = self.lift(variable, key_type)?;
        let flaw = [differs(self, key)?, self.fits(variable)];
        let flaw = self.terms.and(&flaw);
        let (flawed, names) = (self.terms.exists(&[variable], flaw), self.reify_each(&maps, [ty, ty])?);
        let same_name = self.terms.equal(names[0], names[1]);
        Ok(self.terms.implies(flawed, same_name))
    }
}
