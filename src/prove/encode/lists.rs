//! The operations on lists that count, or go by position.

use treewright_dsl::builtins::Builtin;
use treewright_dsl::program::Type;

use super::knowledge::Knowledge;
use super::names::Name;
use super::pieces::Piece;
use super::values::Form;
use super::{Encoded, Encoder, Outcome, Sym, mistyped};
use crate::prove::smt::{Op, Sort, Term};
use crate::runtime::grow;

/// No collection has so many elements, so that lengths can be added.
const LONGEST: i64 = 1 << 40;

impl Encoder<'_> {
    /// How many of the conditions hold before each, and then in all.
    pub(super) fn running_counts(&mut self, tests: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (zero, one) = (self.terms.number(0), self.terms.number(1));
        let mut counts = vec![zero];
        for test in tests {
            let step = self.terms.ite(test, one, zero);
            counts.push(self.terms.op(Op::Add, &[counts[counts.len() - 1], step]));
        }
        counts
    }

    pub(super) fn length(&mut self, list: Sym, ty: &Type) -> Encoded<Term> {
        self.step()?;
        match self.form(list) {
            Form::Join(first, second) => {
                let lengths = [grow(|| self.length(first, ty))?, grow(|| self.length(second, ty))?];
                Ok(self.terms.op(Op::Add, &lengths))
            }
            Form::Choice(test, then, otherwise) => {
                let (then, otherwise) =
                    (grow(|| self.length(then, ty))?, grow(|| self.length(otherwise, ty))?);
                Ok(self.terms.ite(test, then, otherwise))
            }
            _ => match self.sequence(list)? {
                Some(items) => {
                    self.running_counts(items.into_iter().map(|(test, _)| test)).pop().ok_or_else(mistyped)
                }
                None => self.unknown_length(list, ty),
            },
        }
    }

    pub(super) fn unknown_length(&mut self, collection: Sym, ty: &Type) -> Encoded<Term> {
        let name = self.reify(collection, ty)?;
        let length = self.named(Name::Builtin(Builtin::ListLen), &[name], Sort::Number);
        self.know(length, Knowledge::Length(collection, ty.clone()));
        Ok(length)
    }

    /// What a length says of none, one and more elements.
    pub(super) fn length_facts(&mut self, length: Term, collection: Sym, ty: &Type) -> Encoded<Term> {
        let [zero, one, longest] = [0, 1, LONGEST].map(|number| self.terms.number(number));
        let (is_positive, is_inhabited) = (self.terms.less(zero, length), self.is_inhabited(collection)?);
        let mut facts = vec![
            self.terms.at_most(zero, length),
            self.terms.less(length, longest),
            self.terms.equal(is_positive, is_inhabited),
        ];
        if matches!(ty, Type::List(_)) {
            let pieces = self.exact_pieces(collection)?;
            let places: Vec<_> = pieces.iter().map(|piece| piece.place.clone()).collect();
            let has_two = self.any_of(&pieces, |this, piece| this.any_before(&places, &piece.place))?;
            let is_several = self.terms.less(one, length);
            facts.push(self.terms.equal(is_several, has_two));
        }
        Ok(self.terms.and(&facts))
    }

    /// If one list only leaves out some places of another, it is no longer, and as long only if it leaves out none.
    pub(super) fn compare_lengths(&mut self, [length, longer]: [Term; 2], lists: [Sym; 2]) -> Encoded<Term> {
        let (own, theirs) = (self.exact_pieces(lists[0])?, self.exact_pieces(lists[1])?);
        let ([own], [theirs]) = (&own[..], &theirs[..]) else { return Ok(Term::TRUE) };
        let Some(theirs) =
            self.aligned(own, theirs).filter(|theirs| own.place.is_counted && theirs.place.is_counted)
        else {
            return Ok(Term::TRUE);
        };
        let [adds, drops] = [(own, &theirs), (&theirs, own)].map(|(one, other)| {
            let lacks = self.terms.not(other.place.guard);
            self.somewhere(&one.place, lacks)
        });
        let (is_no_longer, is_shorter) =
            (self.terms.at_most(length, longer), self.terms.less(length, longer));
        let is_shorter_by_those = self.terms.equal(is_shorter, drops);
        let both = self.terms.and(&[is_no_longer, is_shorter_by_those]);
        Ok(self.terms.or(&[adds, both]))
    }

    /// `other` over the variables of `own`, if it has as many of the same sorts.
    pub(super) fn aligned(&mut self, own: &Piece, other: &Piece) -> Option<Piece> {
        let sorts =
            |piece: &Piece| piece.place.variables.iter().map(|one| self.terms.sort(*one)).collect::<Vec<_>>();
        (sorts(own) == sorts(other)).then(|| self.with_variables(other, &own.place.variables))
    }

    /// Each piece with the index of its elements.
    fn numbered(&mut self, list: Sym, ty: &Type) -> Encoded<Vec<(Piece, Term)>> {
        if let Some(items) = self.sequence(list)? {
            let counts = self.running_counts(items.iter().map(|(test, _)| *test));
            let positions: Vec<Term> = (0..items.len()).map(|at| self.terms.position(at)).collect();
            let each = items.into_iter().zip(positions);
            let pieces = each.map(|((test, item), at)| Piece {
                place: super::pieces::Place::single(test, vec![at]),
                item,
            });
            return Ok(pieces.zip(counts).collect());
        }
        let (key, length, zero) = (self.key_of(list, None)?, self.length(list, ty)?, self.terms.number(0));
        let is_opaque = matches!(self.form(list), Form::Opaque(_));
        let with_indices = |this: &mut Self| -> Encoded<Vec<(Piece, Term)>> {
            let each = this.exact_pieces(list)?.into_iter().enumerate().map(|(at, piece)| {
                let variables = &piece.place.variables;
                let index = if is_opaque {
                    this.named(Name::Index, variables, Sort::Number)
                } else {
                    this.defined(|key| Name::Offset(key, at), key, variables, Sort::Number)
                };
                (piece, index)
            });
            Ok(each.collect())
        };
        let (numbered, others) = (with_indices(self)?, with_indices(self)?);
        for (piece, index) in &numbered {
            let mut facts = vec![self.terms.at_most(zero, *index), self.terms.less(*index, length)];
            if is_opaque {
                let position = self.named(Name::Position, &[*index], Sort::Position);
                facts.push(self.terms.equal(position, piece.place.variables[0]));
            }
            // To say of any list how its indices are ordered would cost more proofs than it gains.
            for (other, theirs) in others.iter().filter(|_| is_opaque) {
                let (is_ahead, is_less) =
                    (self.before(&other.place.order, &piece.place.order), self.terms.less(*theirs, *index));
                let agree = self.terms.equal(is_ahead, is_less);
                let disagree = self.terms.not(agree);
                let exception = self.somewhere(&other.place, disagree);
                facts.push(self.terms.not(exception));
            }
            let (facts, fits) = (self.terms.and(&facts), self.fits(*index));
            let facts = self.terms.implies(piece.place.guard, facts);
            let facts = self.terms.and(&[facts, fits]);
            self.state(*index, facts);
        }
        Ok(numbered)
    }

    pub(super) fn indexed(&mut self, list: Sym, ty: &Type) -> Encoded<Sym> {
        let pieces = self.numbered(list, ty)?.into_iter().map(|(piece, index)| {
            let index = self.atom(index);
            Piece { item: self.tuple(vec![index, piece.item]), ..piece }
        });
        let pieces = pieces.collect();
        Ok(self.collection(pieces))
    }

    /// The first `count` elements, or all the others.
    pub(super) fn cut(&mut self, list: Sym, ty: &Type, count: Term, takes_front: bool) -> Encoded<Sym> {
        let pieces = self.numbered(list, ty)?.into_iter().map(|(piece, index)| {
            let is_in_front = self.terms.less(index, count);
            let is_wanted = self.terms.equal(is_in_front, Term::of(takes_front));
            Piece { place: self.narrowed(&piece.place, is_wanted), ..piece }
        });
        let pieces = pieces.collect();
        Ok(self.collection(pieces))
    }

    /// `list[index]`
    pub(super) fn element(&mut self, list: Sym, ty: &Type, index: Term) -> Encoded<Sym> {
        self.step()?;
        if let Some(items) = self.sequence(list)? {
            let counts = self.running_counts(items.iter().map(|(test, _)| *test));
            let hits = items.into_iter().zip(counts).map(|((test, item), count)| {
                let is_there = self.terms.equal(count, index);
                (self.terms.and(&[test, is_there]), item)
            });
            let hits: Vec<(Term, Sym)> = hits.collect();
            let (is_some, item) =
                (self.terms.or(&Vec::from_iter(hits.iter().map(|(test, _)| *test))), self.select(hits));
            return Ok(self.option(is_some, item));
        }
        let (test, then, (otherwise, rest)) = match self.form(list) {
            Form::Choice(test, then, otherwise) => (test, then, (otherwise, index)),
            Form::Join(first, second) => {
                let (length, zero) = (self.length(first, ty)?, self.terms.number(0));
                let (is_in_first, rest) =
                    (self.terms.less(index, length), self.terms.op(Op::Subtract, &[index, length]));
                (is_in_first, first, (second, self.terms.ite(is_in_first, zero, rest)))
            }
            _ => return self.unknown_element(list, ty, index),
        };
        let (then, otherwise) =
            (grow(|| self.element(then, ty, index))?, grow(|| self.element(otherwise, ty, rest))?);
        Ok(self.choose(test, then, otherwise))
    }

    fn unknown_element(&mut self, list: Sym, ty: &Type, index: Term) -> Encoded<Sym> {
        let (name, length, zero) = (self.reify(list, ty)?, self.length(list, ty)?, self.terms.number(0));
        let bounds = [self.terms.at_most(zero, index), self.terms.less(index, length)];
        let (is_within, position) =
            (self.terms.and(&bounds), self.named(Name::Position, &[index], Sort::Position));
        let (has, back) = (
            self.named(Name::Has, &[name, position], Sort::Bool),
            self.named(Name::Index, &[position], Sort::Number),
        );
        let is_same = self.terms.equal(back, index);
        let fact = self.terms.and(&[has, is_same]);
        let fact = self.terms.implies(is_within, fact);
        self.state(position, fact);
        let item =
            self.applied(Name::At, &[name, position], &ty.element(self.program).ok_or_else(mistyped)?)?;
        Ok(self.option(is_within, Some(item)))
    }

    pub(super) fn zip(&mut self, lists: [Sym; 2], types: [&Type; 2]) -> Encoded<Sym> {
        let mut pairs = Vec::new();
        for (piece, index) in self.numbered(lists[0], types[0])? {
            let other = self.under(&piece.place.variables, |this| this.element(lists[1], types[1], index))?;
            if let (has_twin, Some(twin)) = self.content(other)? {
                pairs.push(Piece {
                    place: self.narrowed(&piece.place, has_twin),
                    item: self.tuple(vec![piece.item, twin]),
                });
            }
        }
        Ok(self.collection(pairs))
    }

    pub(super) fn distinct(&mut self, list: Sym, element: &Type) -> Encoded<Sym> {
        let (mut pieces, others) = (self.pieces(list)?, self.pieces(list)?);
        for Piece { place, item } in &mut pieces {
            let is_repeated =
                self.any_of(&others, |this, other| match this.before(&other.place.order, &place.order) {
                    Term::FALSE => Ok(Term::FALSE),
                    is_ahead => {
                        this.equal(other.item, *item, element).map(|same| this.terms.and(&[is_ahead, same]))
                    }
                })?;
            place.is_kept = self.terms.unless(place.is_kept, is_repeated);
        }
        Ok(self.collection(pieces))
    }

    /// The same elements in an order of which nothing is known.
    pub(super) fn shuffled(&mut self, list: Sym, construct: &str) -> Encoded<Sym> {
        let mut pieces = self.exact_pieces(list)?;
        for Piece { place, .. } in &mut pieces {
            let rank = self.unknown_term("rank", Sort::Position, &place.variables);
            self.know(rank, Knowledge::Gap(construct.to_owned()));
            place.order.insert(0, rank);
        }
        Ok(self.collection(pieces))
    }

    /// The sum of a list of numbers, from the left.
    pub(super) fn sum(&mut self, list: Sym) -> Encoded<Outcome> {
        let Some(items) = self.sequence(list)? else {
            let name = self.reify(list, &Type::List(Box::new(Type::Int)))?;
            let value = self.applied(Name::Sum, &[name], &Type::Int)?;
            let fault = self.named(Name::SumOverflows, &[name], Sort::Bool);
            for subject in [self.term(value)?, fault] {
                self.know(subject, Knowledge::Gap("the `sum` of a list of unknown length".to_owned()));
            }
            return Ok(Outcome { value, fault });
        };
        let (mut total, mut fault) = (self.terms.number(0), Term::FALSE);
        for (test, item) in items {
            let (next, overflows) = self.checked(Op::Add, total, self.term(item)?);
            let overflows = self.terms.and(&[test, overflows]);
            (total, fault) = (self.terms.ite(test, next, total), self.terms.or(&[fault, overflows]));
        }
        Ok(Outcome { value: self.atom(total), fault })
    }
}
