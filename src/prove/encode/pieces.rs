//! Collections as comprehensions. A piece stands for an element at each value of its variables that passes its guard.

use treewright_dsl::program::Type;

use super::names::Name;
use super::values::{Form, Renaming};
use super::{Encoded, Encoder, Sym, mistyped};
use crate::prove::smt::{Op, Sort, Substitution, Term};
use crate::runtime::grow;

/// Where some elements are, or some ways through a search.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// Only finitely many of their values pass the guard.
    pub variables: Vec<Term>,
    /// For each variable, the unknown collection that it goes through.
    pub sources: Vec<Term>,
    pub guard: Term,
    /// False for a repetition that `distinct` has taken out. Whether there is an element, and which is the first, can
    /// be told without that.
    pub is_kept: Term,
    /// Elements come in the lexicographic order of these. Two with the same are one.
    pub order: Vec<Term>,
    /// Whether no two values of the variables give the same order, in this piece or another.
    pub is_counted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    pub place: Place,
    pub item: Sym,
}

impl Place {
    pub fn single(guard: Term, order: Vec<Term>) -> Self {
        Self {
            variables: Vec::new(),
            sources: Vec::new(),
            guard,
            is_kept: Term::TRUE,
            order,
            is_counted: true,
        }
    }
}

impl Encoder<'_> {
    /// The places of `inner` within each of `outer`.
    pub(super) fn nested(&mut self, outer: &Place, inner: &Place) -> Place {
        // Two pieces of a set may have one key, and yet number what lies within it differently.
        let is_first = if outer.is_counted || inner.order.is_empty() { Term::TRUE } else { outer.is_kept };
        Place {
            variables: [&outer.variables[..], &inner.variables].concat(),
            sources: [&outer.sources[..], &inner.sources].concat(),
            guard: self.terms.and(&[outer.guard, is_first, inner.guard]),
            is_kept: self.terms.and(&[outer.is_kept, inner.is_kept]),
            order: [&outer.order[..], &inner.order].concat(),
            is_counted: outer.is_counted && inner.is_counted,
        }
    }

    pub(super) fn narrowed(&mut self, place: &Place, condition: Term) -> Place {
        Place { guard: self.terms.and(&[place.guard, condition]), ..place.clone() }
    }

    pub(super) fn collection(&mut self, mut pieces: Vec<Piece>) -> Sym {
        pieces.retain(|piece| piece.place.guard != Term::FALSE);
        self.intern(Form::Pieces(pieces))
    }

    /// A collection of the items whose conditions hold.
    pub(super) fn of_items(&mut self, items: Vec<(Term, Sym)>) -> Sym {
        let each = items.into_iter().enumerate();
        let pieces = each.map(|(at, (test, item))| Piece {
            place: Place::single(test, vec![self.terms.position(at)]),
            item,
        });
        let pieces = pieces.collect();
        self.collection(pieces)
    }

    pub(super) fn rename_piece(&mut self, piece: &Piece, renaming: &mut Renaming) -> Piece {
        Piece {
            place: self.rename_place(&piece.place, &mut renaming.terms),
            item: self.rename(piece.item, renaming),
        }
    }

    pub(super) fn rename_place(&mut self, place: &Place, map: &mut Substitution) -> Place {
        let mut each =
            |terms: &[Term]| terms.iter().map(|term| self.terms.substitute(*term, map)).collect::<Vec<_>>();
        let tests = each(&[place.guard, place.is_kept]);
        let (variables, sources, order) = (each(&place.variables), each(&place.sources), each(&place.order));
        Place { variables, sources, guard: tests[0], is_kept: tests[1], order, ..*place }
    }

    /// The element of a piece at these values of its variables.
    pub(super) fn instance(&mut self, piece: &Piece, values: &[Term]) -> Piece {
        let mut piece = self.with_variables(piece, values);
        (piece.place.variables, piece.place.sources) = (Vec::new(), Vec::new());
        piece
    }

    pub(super) fn with_variables(&mut self, piece: &Piece, new: &[Term]) -> Piece {
        if new.is_empty() {
            return piece.clone();
        }
        let map: Substitution = piece.place.variables.iter().copied().zip(new.iter().copied()).collect();
        self.rename_piece(piece, &mut map.into())
    }

    /// The same piece, with variables that nothing else has.
    pub(super) fn apart(&mut self, piece: &Piece) -> Piece {
        let new: Vec<Term> =
            piece.place.variables.iter().map(|old| self.terms.variable(self.terms.sort(*old))).collect();
        self.with_variables(piece, &new)
    }

    /// The pieces of a list, a set or a map, with new variables.
    pub(super) fn pieces(&mut self, collection: Sym) -> Encoded<Vec<Piece>> {
        self.step()?;
        let (tests, halves) = match self.form(collection) {
            Form::Pieces(pieces) => return Ok(pieces.iter().map(|piece| self.apart(piece)).collect()),
            Form::Opaque(whole) => return self.unknown_pieces(whole),
            Form::Join(first, second) => ([Term::TRUE; 2], [first, second]),
            Form::Choice(test, then, otherwise) => ([test, self.terms.not(test)], [then, otherwise]),
            Form::Atom(_) | Form::Cases(_) => return Err(mistyped()),
        };
        let mut all = Vec::new();
        for (at, (test, half)) in tests.into_iter().zip(halves).enumerate() {
            let outer = Place::single(test, vec![self.terms.position(at)]);
            for piece in grow(|| self.pieces(half))? {
                self.step()?;
                all.push(Piece { place: self.nested(&outer, &piece.place), ..piece });
            }
        }
        all.retain(|piece| piece.place.guard != Term::FALSE);
        Ok(all)
    }

    fn unknown_pieces(&mut self, whole: Term) -> Encoded<Vec<Piece>> {
        let ty = self.type_of(whole).ok_or_else(mistyped)?;
        if let (Type::List(element), Some(bound)) = (&ty, self.options.bound) {
            self.reliance.is_bounded = true;
            let mut reaches = Term::TRUE;
            let each = (0..bound).map(|at| {
                let position = self.terms.position(at);
                let has = self.named(Name::Has, &[whole, position], Sort::Bool);
                reaches = self.terms.and(&[reaches, has]);
                Ok(Piece {
                    place: Place::single(reaches, vec![position]),
                    item: self.applied(Name::At, &[whole, position], element)?,
                })
            });
            return each.collect();
        }
        let sort = match &ty {
            Type::Set(key) | Type::Map(key, _) => self.sort(key),
            _ => Sort::Position,
        };
        let variable = self.terms.variable(sort);
        let (item, order) = match &ty {
            Type::List(element) => (self.applied(Name::At, &[whole, variable], element)?, variable),
            Type::Set(element) => (self.lift(variable, element)?, self.terms.position(0)),
            Type::Map(key, value) => {
                let entry =
                    vec![self.lift(variable, key)?, self.applied(Name::At, &[whole, variable], value)?];
                (self.tuple(entry), self.terms.position(0))
            }
            _ => return Err(mistyped()),
        };
        let place = Place::single(self.named(Name::Has, &[whole, variable], Sort::Bool), vec![order]);
        let is_counted = sort == Sort::Position;
        self.reliance.has_lists |= is_counted;
        Ok(vec![Piece {
            place: Place { variables: vec![variable], sources: vec![whole], is_counted, ..place },
            item,
        }])
    }

    /// The pieces, without any repetition that has been taken out.
    pub(super) fn exact_pieces(&mut self, collection: Sym) -> Encoded<Vec<Piece>> {
        let mut pieces = self.pieces(collection)?;
        for Piece { place, .. } in &mut pieces {
            place.guard = self.terms.and(&[place.guard, std::mem::replace(&mut place.is_kept, Term::TRUE)]);
        }
        Ok(pieces)
    }

    /// The items in order, each with the condition that it is there, if the collection is spelled out so far.
    pub(super) fn sequence(&mut self, collection: Sym) -> Encoded<Option<Vec<(Term, Sym)>>> {
        let ranked = self.exact_pieces(collection)?.into_iter().map(|Piece { place, item }| {
            let rank: Option<Vec<i128>> = place.order.iter().map(|part| self.terms.value(*part)).collect();
            Some((rank.filter(|_| place.variables.is_empty() && place.is_counted)?, (place.guard, item)))
        });
        Ok(ranked.collect::<Option<Vec<_>>>().map(|mut ranked| {
            ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
            ranked.into_iter().map(|(_, entry)| entry).collect()
        }))
    }

    pub(super) fn before(&mut self, one: &[Term], other: &[Term]) -> Term {
        one.iter().zip(other).rev().fold(Term::FALSE, |later, (own, theirs)| {
            let (less, same) = (self.terms.less(*own, *theirs), self.terms.equal(*own, *theirs));
            let tied = self.terms.and(&[same, later]);
            self.terms.or(&[less, tied])
        })
    }

    /// Whether a place is taken at which a condition holds.
    pub(super) fn somewhere(&mut self, place: &Place, condition: Term) -> Term {
        let both = self.terms.and(&[place.guard, condition]);
        self.terms.exists(&place.variables, both)
    }

    pub(super) fn anywhere<'a>(&mut self, places: impl IntoIterator<Item = &'a Place>) -> Term {
        let each: Vec<Term> = places.into_iter().map(|place| self.somewhere(place, Term::TRUE)).collect();
        self.terms.or(&each)
    }

    /// Whether an element of these pieces passes a test.
    pub(super) fn any_of(
        &mut self,
        pieces: &[Piece],
        mut test: impl FnMut(&mut Self, &Piece) -> Encoded<Term>,
    ) -> Encoded<Term> {
        let mut each = Vec::new();
        for piece in pieces {
            self.step()?;
            let passes = self.under(&piece.place.variables, |this| test(this, piece))?;
            each.push(self.somewhere(&piece.place, passes));
        }
        Ok(self.terms.or(&each))
    }

    pub(super) fn is_inhabited(&mut self, collection: Sym) -> Encoded<Term> {
        let pieces = self.pieces(collection)?;
        self.any_of(&pieces, |_, _| Ok(Term::TRUE))
    }

    /// Whether one of these places comes before another, whose variables they may share by chance.
    pub(super) fn any_before(&mut self, places: &[Place], other: &Place) -> Encoded<Term> {
        let item = self.atom(Term::TRUE);
        let pieces: Vec<Piece> =
            places.iter().map(|place| self.apart(&Piece { place: place.clone(), item })).collect();
        self.any_of(&pieces, |this, piece| Ok(this.before(&piece.place.order, &other.order)))
    }

    /// The elements that can be the first, without variables. The guard of each says that it is.
    pub(super) fn earliest(&mut self, pieces: &[Piece]) -> Encoded<Vec<Piece>> {
        let leaders: Vec<Piece> = pieces.iter().map(|piece| self.leader(piece)).collect();
        let mut found = Vec::new();
        for (at, own) in leaders.iter().enumerate() {
            let mut tests = vec![own.place.guard];
            for (other_at, other) in leaders.iter().enumerate().filter(|(other, _)| *other != at) {
                self.step()?;
                // Of two that are one element, either will do.
                let is_ahead = if other_at < at {
                    let is_behind = self.before(&own.place.order, &other.place.order);
                    self.terms.unless(other.place.guard, is_behind)
                } else {
                    let is_ahead = self.before(&other.place.order, &own.place.order);
                    self.terms.and(&[other.place.guard, is_ahead])
                };
                tests.push(self.terms.not(is_ahead));
            }
            let place = Place {
                is_counted: own.place.is_counted,
                ..Place::single(self.terms.and(&tests), own.place.order.clone())
            };
            found.extend((place.guard != Term::FALSE).then_some(Piece { place, item: own.item }));
        }
        Ok(found)
    }

    /// The first element of a piece, if its guard holds.
    fn leader(&mut self, piece: &Piece) -> Piece {
        if piece.place.variables.is_empty() {
            return piece.clone();
        }
        let mut open = piece.place.variables.clone();
        let pinned = self.terms.pin(&mut open, piece.place.guard);
        let mut piece = self.rename_piece(piece, &mut pinned.into());
        piece.place.variables.clone_from(&open);
        let Place { guard, order, .. } = &piece.place;
        let key = self.terms.key(&open, &[&[*guard], &order[..]].concat());
        let least = open.iter().enumerate().map(|(at, variable)| {
            self.defined(|key| Name::Least(key, at), key, &[], self.terms.sort(*variable))
        });
        let least: Vec<Term> = least.collect();
        let leader = self.instance(&piece, &least);
        let is_passed = self.before(order, &leader.place.order);
        let is_right = self.terms.unless(leader.place.guard, is_passed);
        let fact = self.terms.implies(*guard, is_right);
        let fact = self.terms.forall(&open, fact);
        for witness in least {
            let fits = self.fits(witness);
            let fact = self.terms.and(&[fact, fits]);
            self.state(witness, fact);
        }
        leader
    }

    /// Whether there is an element, and the first if there can be one.
    pub(super) fn first(&mut self, pieces: &[Piece]) -> Encoded<(Term, Option<Sym>)> {
        let candidates = self.earliest(pieces)?;
        let is_there = self.anywhere(pieces.iter().map(|piece| &piece.place));
        Ok((is_there, self.select(candidates.iter().map(|piece| (piece.place.guard, piece.item)).collect())))
    }

    /// The pieces must be exact.
    pub(super) fn backwards(&mut self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        let zero = self.terms.position(0);
        for part in pieces.iter_mut().flat_map(|piece| &mut piece.place.order) {
            *part = self.terms.op(Op::Subtract, &[zero, *part]);
        }
        pieces
    }
}
