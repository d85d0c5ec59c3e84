//! Sets and maps, and what `for` finds in any collection.

use treewright_dsl::program::Type;

use super::knowledge::Knowledge;
use super::names::Name;
use super::pieces::{Piece, Place};
use super::values::Form;
use super::{Encoded, Encoder, Sym, mistyped};
use crate::prove::nature::contains;
use crate::prove::smt::{Sort, Term};
use crate::runtime::grow;

/// The type of a list's or a set's elements, or of a map's keys.
pub(super) fn key_type(ty: &Type) -> Encoded<&Type> {
    ty.parts().first().copied().ok_or_else(mistyped)
}

impl Encoder<'_> {
    pub(super) fn join(&mut self, first: Sym, second: Sym) -> Sym {
        let empty = self.collection(Vec::new());
        match (first == empty, second == empty) {
            (true, _) => second,
            (_, true) => first,
            _ => self.intern(Form::Join(first, second)),
        }
    }

    fn key_in(&self, piece: &Piece, ty: &Type) -> Encoded<Sym> {
        if matches!(ty, Type::Map(..)) { Ok(self.pair(piece.item)?[0]) } else { Ok(piece.item) }
    }

    /// Whether a list or a set has an element, or a map a key.
    pub(super) fn contains(&mut self, collection: Sym, ty: &Type, key: Sym) -> Encoded<Term> {
        self.step()?;
        grow(|| match self.form(collection) {
            Form::Opaque(whole) if !matches!(ty, Type::List(_)) => {
                let key = self.reify(key, key_type(ty)?)?;
                Ok(self.named(Name::Has, &[whole, key], Sort::Bool))
            }
            Form::Join(first, second) => {
                let each = [self.contains(first, ty, key)?, self.contains(second, ty, key)?];
                Ok(self.terms.or(&each))
            }
            Form::Choice(test, then, otherwise) => {
                let (then, otherwise) = (self.contains(then, ty, key)?, self.contains(otherwise, ty, key)?);
                Ok(self.terms.ite(test, then, otherwise))
            }
            _ => {
                let pieces = self.pieces(collection)?;
                self.any_of(&pieces, |this, piece| this.equal(this.key_in(piece, ty)?, key, key_type(ty)?))
            }
        })
    }

    /// `map[key]`
    pub(super) fn look_up(&mut self, map: Sym, ty: &Type, key: Sym) -> Encoded<Sym> {
        self.step()?;
        let Type::Map(key_type, value_type) = ty else { return Err(mistyped()) };
        let (test, then, otherwise) = match self.form(map) {
            Form::Choice(test, then, otherwise) => (test, then, otherwise),
            Form::Join(first, second) => (self.contains(second, ty, key)?, second, first),
            Form::Opaque(whole) => {
                let (has, key) = (self.contains(map, ty, key)?, self.reify(key, key_type)?);
                let value = self.applied(Name::At, &[whole, key], value_type)?;
                return Ok(self.option(has, Some(value)));
            }
            _ => {
                let mut hits = Vec::new();
                for piece in self.exact_pieces(map)? {
                    let [own, item] = self.pair(piece.item)?;
                    let is_it = self.equal(own, key, key_type)?;
                    hits.push(Piece { place: self.narrowed(&piece.place, is_it), item });
                }
                let hits = self.backwards(hits);
                let (has, value) = self.first(&hits)?;
                return Ok(self.option(has, value));
            }
        };
        let (then, otherwise) =
            (grow(|| self.look_up(then, ty, key))?, grow(|| self.look_up(otherwise, ty, key))?);
        Ok(self.choose(test, then, otherwise))
    }

    /// The elements of a set that another has, or those that it lacks.
    pub(super) fn sifted(&mut self, set: Sym, other: Sym, ty: &Type, is_shared: bool) -> Encoded<Sym> {
        let mut pieces = self.pieces(set)?;
        for piece in &mut pieces {
            let has = self.contains(other, ty, piece.item)?;
            let is_wanted = self.terms.equal(has, Term::of(is_shared));
            piece.place = self.narrowed(&piece.place, is_wanted);
        }
        Ok(self.collection(pieces))
    }

    /// Whether no element of a set is in another, or none is missing from it.
    pub(super) fn none_of(&mut self, set: Sym, other: Sym, ty: &Type, is_shared: bool) -> Encoded<Term> {
        let sifted = self.sifted(set, other, ty, is_shared)?;
        let is_inhabited = self.is_inhabited(sifted)?;
        Ok(self.terms.not(is_inhabited))
    }

    /// The number of elements of a set, or of keys of a map.
    pub(super) fn cardinality(&mut self, collection: Sym, ty: &Type) -> Encoded<Term> {
        let pieces = self.pieces(collection)?;
        if pieces.iter().any(|piece| !piece.place.variables.is_empty()) {
            return self.unknown_length(collection, ty);
        }
        let mut news = Vec::new();
        for (at, piece) in pieces.iter().enumerate() {
            let key = self.key_in(piece, ty)?;
            let is_old = self.any_of(&pieces[..at], |this, other| {
                this.equal(this.key_in(other, ty)?, key, key_type(ty)?)
            })?;
            news.push(self.terms.unless(piece.place.guard, is_old));
        }
        self.running_counts(news).pop().ok_or_else(mistyped)
    }

    /// What `for` goes through, in its order.
    pub(super) fn elements(&mut self, collection: Sym, ty: &Type) -> Encoded<Vec<Piece>> {
        match ty {
            Type::List(_) => return self.pieces(collection),
            Type::Option(_) => {
                let (is_some, item) = self.content(collection)?;
                return Ok(item
                    .map(|item| Piece { place: Place::single(is_some, Vec::new()), item })
                    .into_iter()
                    .collect());
            }
            _ => {}
        }
        // The order is an unknown function of the key, so that a key which two pieces have comes once.
        let own_order =
            (!self.program.is_id_set(ty)).then(|| self.unknown_term("order", Sort::Position, &[]));
        let own_order = own_order.and_then(|order| self.terms.symbol_of(order));
        let (mut pieces, others) = (self.pieces(collection)?, self.pieces(collection)?);
        let has_lists = contains(self.program, key_type(ty)?, &|part| matches!(part, Type::List(_)));
        for (at, piece) in pieces.iter_mut().enumerate() {
            let mut key = self.key_in(piece, ty)?;
            let name = self.reify(key, key_type(ty)?)?;
            let is_repeated = self.any_of(&others[..at], |this, other| {
                this.equal(this.key_in(other, ty)?, key, key_type(ty)?)
            })?;
            // One piece may give equal lists whose elements stand at different positions.
            if has_lists && !piece.place.variables.is_empty() {
                key = self.lift(name, key_type(ty)?)?;
                if matches!(ty, Type::Set(_)) {
                    piece.item = key;
                }
            }
            let rank = match own_order {
                Some(order) => self.terms.apply(order, &[&self.scope[..], &[name]].concat()),
                None => self.named(Name::Rank, &[name], Sort::Position),
            };
            self.know(rank, Knowledge::Gap("the order of a set or a map".to_owned()));
            (piece.place.order, piece.place.is_kept, piece.place.is_counted) =
                (vec![rank], self.terms.not(is_repeated), false);
            if matches!(ty, Type::Map(..)) && !matches!(self.form(collection), Form::Opaque(_)) {
                let found = self.look_up(collection, ty, key)?;
                let value = self.content(found)?.1.unwrap_or(self.pair(piece.item)?[1]);
                piece.item = self.tuple(vec![key, value]);
            }
        }
        Ok(pieces)
    }

    /// What a set or a map has, for those who know it only by its name.
    pub(super) fn describe(&mut self, name: Term, collection: Sym) -> Encoded<()> {
        let ty = self.type_of(name).ok_or_else(mistyped)?;
        let (Type::Set(key_type) | Type::Map(key_type, _)) = &ty else { return Ok(()) };
        let sort = self.sort(key_type);
        let variable = self.terms.variable(sort);
        let (key, has) =
            (self.lift(variable, key_type)?, self.named(Name::Has, &[name, variable], Sort::Bool));
        let contains = self.contains(collection, &ty, key)?;
        let fact = self.terms.equal(has, contains);
        self.state(has, fact);
        if let Type::Map(_, value_type) = &ty {
            let found = self.look_up(collection, &ty, key)?;
            if let (is_some, Some(value)) = self.content(found)? {
                let value = self.reify(value, value_type)?;
                let read = self.named(Name::At, &[name, variable], self.terms.sort(value));
                let same = self.terms.equal(read, value);
                let fact = self.terms.implies(is_some, same);
                self.state(read, fact);
            }
        }
        Ok(())
    }
}
