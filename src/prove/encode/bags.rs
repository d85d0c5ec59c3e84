//! The lists of an `unordered` meaning.
//!
//! Two bags are the same if, for any one element of each unknown list that they draw from, both give every item equally
//! often. So the solver sees no sum over a list.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use treewright_dsl::program::{Shape, Type};

use super::pieces::Piece;
use super::values::{Case, Form};
use super::{Encoded, Encoder, Obstacle, Sym};
use crate::prove::smt::{Op, Sort, Substitution, Term};
use crate::runtime::grow;

impl Encoder<'_> {
    /// Whether a list in a value of this type is one of its outermost.
    fn is_plain_data(&self, ty: &Type) -> bool {
        matches!(ty, Type::Option(_) | Type::Tuple(_))
            || matches!(self.program.shape(ty), Some(Shape::Enum | Shape::Record))
    }

    /// The value with its outermost lists in an unknown order.
    pub(super) fn as_bags(&mut self, value: Sym, ty: &Type) -> Encoded<Sym> {
        if matches!(ty, Type::List(_)) {
            return self.shuffled(value, "the order of a bag");
        } else if !self.is_plain_data(ty) {
            return Ok(value);
        }
        let mut cases = self.cases(value)?;
        for (_, case) in &mut cases {
            let Case::Built(variant, fields) = case else { continue };
            for (field, ty) in fields.iter_mut().zip(self.field_types(ty, *variant)) {
                *field = grow(|| self.as_bags(*field, &ty))?;
            }
        }
        Ok(self.intern(Form::Cases(cases)))
    }

    /// Conditions under which two values are the same but for the order of their outermost lists. Each must hold for
    /// all values of its new constants. Of values that are spelled out, they say just that.
    pub(super) fn equal_as_bags(&mut self, one: Sym, other: Sym, ty: &Type) -> Encoded<Vec<Term>> {
        if let Type::List(element) = ty {
            return self.equal_bags([one, other], element);
        } else if !self.is_plain_data(ty) {
            return Ok(vec![self.equal(one, other, ty)?]);
        }
        let mut conditions = Vec::new();
        for variant in 0..self.variant_count(ty) {
            let Some((test, fields)) = self.as_variant(one, ty, variant)? else { continue };
            let (agrees, others) = self.as_variant(other, ty, variant)?.unwrap_or((Term::FALSE, Vec::new()));
            conditions.push(self.terms.implies(test, agrees));
            let both = self.terms.and(&[test, agrees]);
            for ((field, other), ty) in fields.into_iter().zip(others).zip(self.field_types(ty, variant)) {
                for condition in grow(|| self.equal_as_bags(field, other, &ty))? {
                    conditions.push(self.terms.implies(both, condition));
                }
            }
        }
        Ok(conditions)
    }

    fn equal_bags(&mut self, lists: [Sym; 2], element: &Type) -> Encoded<Vec<Term>> {
        let (mut positions, mut groups) =
            (FxHashMap::default(), IndexMap::<Vec<Term>, [Vec<Piece>; 2]>::new());
        for (side, list) in lists.into_iter().enumerate() {
            for piece in self.exact_pieces(list)? {
                if !piece.place.is_counted {
                    return Err(Obstacle(
                        "a bag that is drawn from a set or a map is not modelled".to_owned(),
                    ));
                }
                let mut chosen = self.positions_for(&piece, &mut positions);
                let instance = self.instance(&piece, &chosen);
                chosen.sort_unstable();
                groups.entry(chosen).or_default()[side].push(instance);
            }
        }
        let mut conditions = Vec::new();
        for sides in groups.values() {
            let mut each = Vec::new();
            for piece in sides.iter().flatten() {
                let counts = [
                    self.occurrences(piece.item, &sides[0], element)?,
                    self.occurrences(piece.item, &sides[1], element)?,
                ];
                let agree = self.terms.equal(counts[0], counts[1]);
                each.push(self.terms.implies(piece.place.guard, agree));
            }
            conditions.push(self.terms.and(&each));
        }
        Ok(conditions)
    }

    /// A constant for each variable of a piece: the same for the same list, but never the same twice.
    fn positions_for(&mut self, piece: &Piece, known: &mut FxHashMap<(Term, usize), Term>) -> Vec<Term> {
        let (mut sources, mut chosen) = (Vec::new(), Vec::new());
        for source in &piece.place.sources {
            let mut earlier: Substitution =
                piece.place.variables.iter().copied().zip(chosen.iter().copied()).collect();
            // Nodes that the pattern says are equal have one bag.
            earlier.extend(self.twins.iter().copied());
            let source = self.terms.substitute(*source, &mut earlier);
            let uses = sources.iter().filter(|other| **other == source).count();
            chosen.push(
                *known
                    .entry((source, uses))
                    .or_insert_with(|| self.terms.unknown("row", Sort::Position, &[])),
            );
            sources.push(source);
        }
        chosen
    }

    fn occurrences(&mut self, item: Sym, pieces: &[Piece], element: &Type) -> Encoded<Term> {
        let (zero, one) = (self.terms.position(0), self.terms.position(1));
        pieces.iter().try_fold(zero, |count, piece| {
            let is_same = self.equal(piece.item, item, element)?;
            let is_one = self.terms.and(&[piece.place.guard, is_same]);
            let step = self.terms.ite(is_one, one, zero);
            Ok(self.terms.op(Op::Add, &[count, step]))
        })
    }
}
