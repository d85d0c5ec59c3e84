//! Values, of which any part may be unknown.

use rustc_hash::FxHashMap;
use treewright_dsl::program::Type;

use super::names::Name;
use super::pieces::Piece;
use super::{Encoded, Encoder, Outcome, mistyped};
use crate::prove::smt::{Sort, Substitution, Term};
use crate::runtime::grow;

/// A value. It does not know its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::prove) struct Sym(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// A truth value, a number, a string, an id or a value of an extern type.
    Atom(Term),
    /// A node, an enum, a record, an option or a tuple. Just one of the conditions is true.
    Cases(Vec<(Term, Case)>),
    /// The other forms are lists, sets and maps. This one is unknown.
    Opaque(Term),
    /// A set may have an element twice. Of two pairs of a map with one key, the later counts.
    Pieces(Vec<Piece>),
    Join(Sym, Sym),
    Choice(Term, Sym, Sym),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Case {
    /// A variant with the fields that it does not carry. `None` is the first of an option, and a tuple has one.
    Built(usize, Vec<Sym>),
    /// An unknown node.
    Hidden(Term),
}

/// A substitution of terms, as it goes through values.
pub(super) struct Renaming {
    pub terms: Substitution,
    values: FxHashMap<Sym, Sym>,
}

impl From<Substitution> for Renaming {
    fn from(terms: Substitution) -> Self {
        Self { terms, values: FxHashMap::default() }
    }
}

impl Encoder<'_> {
    pub(super) fn intern(&mut self, form: Form) -> Sym {
        Sym(self.forms.insert_full(form).0)
    }

    pub(super) fn form(&self, value: Sym) -> Form {
        self.forms[value.0].clone()
    }

    pub fn atom(&mut self, term: Term) -> Sym {
        self.intern(Form::Atom(term))
    }

    pub fn term(&self, value: Sym) -> Encoded<Term> {
        if let Form::Atom(term) = self.forms[value.0] { Ok(term) } else { Err(mistyped()) }
    }

    pub(super) fn cases(&self, value: Sym) -> Encoded<Vec<(Term, Case)>> {
        if let Form::Cases(cases) = self.form(value) { Ok(cases) } else { Err(mistyped()) }
    }

    pub(super) fn only(&mut self, case: Case) -> Sym {
        self.intern(Form::Cases(vec![(Term::TRUE, case)]))
    }

    pub fn built(&mut self, variant: usize, fields: Vec<Sym>) -> Sym {
        self.only(Case::Built(variant, fields))
    }

    pub(super) fn tuple(&mut self, parts: Vec<Sym>) -> Sym {
        self.built(0, parts)
    }

    pub(super) fn parts(&self, tuple: Sym) -> Encoded<Vec<Sym>> {
        if let Some((_, Case::Built(_, parts))) = self.cases(tuple)?.pop() {
            Ok(parts)
        } else {
            Err(mistyped())
        }
    }

    pub(super) fn pair(&self, tuple: Sym) -> Encoded<[Sym; 2]> {
        self.parts(tuple)?.try_into().map_err(|_| mistyped())
    }

    /// `Some(value)` if the condition holds, and else `None`.
    pub(super) fn option(&mut self, is_some: Term, value: Option<Sym>) -> Sym {
        let none = self.built(0, Vec::new());
        let Some(value) = value else { return none };
        let some = self.built(1, vec![value]);
        self.choose(is_some, some, none)
    }

    /// Whether an option has a value, and that if it can have one.
    pub(super) fn content(&self, option: Sym) -> Encoded<(Term, Option<Sym>)> {
        let some = self.cases(option)?.into_iter().find_map(|(test, case)| match case {
            Case::Built(1, fields) => Some((test, fields.first().copied())),
            _ => None,
        });
        Ok(some.unwrap_or((Term::FALSE, None)))
    }

    pub(super) fn variant_count(&self, ty: &Type) -> usize {
        match ty {
            Type::Option(_) => 2,
            Type::Tuple(_) => 1,
            _ => self.program.definition(ty).map_or(0, |own| own.variants.len()),
        }
    }

    pub(super) fn field_types(&self, ty: &Type, variant: usize) -> Vec<Type> {
        match self.program.definition(ty) {
            Some(own) => own.variants[variant].compared().iter().map(|field| field.ty.clone()).collect(),
            None if matches!(ty, Type::Option(_)) && variant == 0 => Vec::new(),
            None => ty.parts().into_iter().cloned().collect(),
        }
    }

    pub(super) fn has_variant(&mut self, whole: Term, variant: usize) -> Term {
        if let Some(known) = self.variants.get(&whole) {
            return Term::of(*known == variant);
        }
        let (tag, number) =
            (self.named(Name::Tag, &[whole], Sort::Tag), self.terms.constant(Sort::Tag, variant as i128));
        self.terms.equal(tag, number)
    }

    /// The fields that an unknown value has if it is of this variant.
    pub(super) fn fields_of(&mut self, whole: Term, ty: &Type, variant: usize) -> Encoded<Vec<Sym>> {
        let types = self.field_types(ty, variant).into_iter().enumerate();
        types.map(|(at, ty)| self.applied(Name::Field(variant, at), &[whole], &ty)).collect()
    }

    /// What a hidden node is if it is of this variant.
    pub(super) fn reveal(&mut self, node: Term, ty: &Type, variant: usize) -> Encoded<Sym> {
        let fields = self.fields_of(node, ty, variant)?;
        let built = self.built(variant, fields);
        self.revealed.insert(built, node);
        Ok(built)
    }

    /// Whether a value is of a variant, and its fields then. `None` if it cannot be.
    pub(super) fn as_variant(
        &mut self,
        value: Sym,
        ty: &Type,
        variant: usize,
    ) -> Encoded<Option<(Term, Vec<Sym>)>> {
        let mut found = Vec::new();
        for (test, case) in self.cases(value)? {
            match case {
                Case::Built(own, fields) if own == variant => found.push((test, self.tuple(fields))),
                Case::Built(..) => {}
                Case::Hidden(node) => {
                    let (has, fields) = (self.has_variant(node, variant), self.fields_of(node, ty, variant)?);
                    found.push((self.terms.and(&[test, has]), self.tuple(fields)));
                }
            }
        }
        let test = self.terms.or(&Vec::from_iter(found.iter().map(|(test, _)| *test)));
        self.select(found)
            .filter(|_| test != Term::FALSE)
            .map(|fields| Ok((test, self.parts(fields)?)))
            .transpose()
    }

    /// The first value whose condition holds, or else the last.
    pub(super) fn select(&mut self, mut options: Vec<(Term, Sym)>) -> Option<Sym> {
        let (_, last) = options.pop()?;
        Some(
            options
                .into_iter()
                .rev()
                .fold(last, |otherwise, (test, value)| self.choose(test, value, otherwise)),
        )
    }

    pub(super) fn choose_outcome(&mut self, test: Term, then: Outcome, otherwise: Outcome) -> Outcome {
        let value = self.choose(test, then.value, otherwise.value);
        Outcome { value, fault: self.terms.ite(test, then.fault, otherwise.fault) }
    }

    pub(super) fn choose(&mut self, test: Term, then: Sym, otherwise: Sym) -> Sym {
        if test == Term::TRUE || then == otherwise {
            return then;
        } else if test == Term::FALSE {
            return otherwise;
        } else if let Some(known) = self.choices.get(&(test, then, otherwise)) {
            return *known;
        }
        let form = match (self.form(then), self.form(otherwise)) {
            (Form::Atom(then), Form::Atom(otherwise)) => Form::Atom(self.terms.ite(test, then, otherwise)),
            (Form::Cases(then), Form::Cases(otherwise)) => {
                Form::Cases(grow(|| self.merge(test, then, otherwise)))
            }
            _ => Form::Choice(test, then, otherwise),
        };
        let chosen = self.intern(form);
        self.choices.insert((test, then, otherwise), chosen);
        chosen
    }

    fn merge(
        &mut self,
        test: Term,
        then: Vec<(Term, Case)>,
        mut otherwise: Vec<(Term, Case)>,
    ) -> Vec<(Term, Case)> {
        let mut merged = Vec::new();
        for (own, mut case) in then {
            let twin = otherwise.iter().position(|(_, other)| match (&case, other) {
                (Case::Built(own, _), Case::Built(theirs, _)) => own == theirs,
                (own, theirs) => own == theirs,
            });
            let twin = twin.map(|at| otherwise.remove(at));
            if let (Case::Built(_, fields), Some((_, Case::Built(_, others)))) = (&mut case, &twin) {
                fields
                    .iter_mut()
                    .zip(others)
                    .for_each(|(field, other)| *field = self.choose(test, *field, *other));
            }
            merged.push((self.terms.ite(test, own, twin.map_or(Term::FALSE, |(theirs, _)| theirs)), case));
        }
        merged.extend(otherwise.into_iter().map(|(own, case)| (self.terms.unless(own, test), case)));
        merged.retain(|(test, _)| *test != Term::FALSE);
        merged
    }

    pub(super) fn rename(&mut self, value: Sym, renaming: &mut Renaming) -> Sym {
        if let Some(known) = renaming.values.get(&value) {
            return *known;
        }
        let new = grow(|| self.rename_form(value, renaming));
        renaming.values.insert(value, new);
        new
    }

    fn rename_form(&mut self, value: Sym, renaming: &mut Renaming) -> Sym {
        let form = match self.form(value) {
            Form::Atom(term) => Form::Atom(self.terms.substitute(term, &mut renaming.terms)),
            Form::Opaque(term) => Form::Opaque(self.terms.substitute(term, &mut renaming.terms)),
            Form::Join(first, second) => {
                Form::Join(self.rename(first, renaming), self.rename(second, renaming))
            }
            Form::Pieces(pieces) => {
                let pieces = pieces.iter().map(|piece| self.rename_piece(piece, renaming));
                Form::Pieces(pieces.filter(|piece| piece.place.guard != Term::FALSE).collect())
            }
            Form::Choice(test, then, otherwise) => {
                let test = self.terms.substitute(test, &mut renaming.terms);
                let [then, otherwise] = [then, otherwise].map(|branch| self.rename(branch, renaming));
                return self.choose(test, then, otherwise);
            }
            Form::Cases(cases) => {
                let cases = cases.into_iter().filter_map(|(test, case)| {
                    let test = Some(self.terms.substitute(test, &mut renaming.terms))
                        .filter(|test| *test != Term::FALSE)?;
                    Some((
                        test,
                        match case {
                            Case::Built(variant, fields) => Case::Built(
                                variant,
                                fields.into_iter().map(|field| self.rename(field, renaming)).collect(),
                            ),
                            Case::Hidden(node) => Case::Hidden(self.rename_node(node, renaming)),
                        },
                    ))
                });
                Form::Cases(cases.collect())
            }
        };
        self.intern(form)
    }

    /// The values directly within one.
    fn inner(&self, value: Sym) -> Vec<Sym> {
        match &self.forms[value.0] {
            Form::Atom(_) | Form::Opaque(_) => Vec::new(),
            Form::Join(first, second) | Form::Choice(_, first, second) => vec![*first, *second],
            Form::Pieces(pieces) => pieces.iter().map(|piece| piece.item).collect(),
            Form::Cases(cases) => {
                let fields = cases
                    .iter()
                    .flat_map(|(_, case)| if let Case::Built(_, fields) = case { &fields[..] } else { &[] });
                fields.copied().collect()
            }
        }
    }

    /// All terms that these values are made of.
    pub(super) fn terms_in(&self, values: &[Sym]) -> Vec<Term> {
        let (mut pending, mut seen, mut found) =
            (values.to_vec(), rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                pending.extend(self.inner(value));
                match &self.forms[value.0] {
                    Form::Atom(term) | Form::Opaque(term) | Form::Choice(term, ..) => found.push(*term),
                    Form::Cases(cases) => found.extend(cases.iter().map(|(test, _)| test)),
                    Form::Pieces(pieces) => found.extend(pieces.iter().map(|piece| piece.place.guard)),
                    Form::Join(..) => {}
                }
            }
        }
        found
    }

    /// How much of a value is spelled out. A recursion in which that shrinks is worth following.
    pub(super) fn size(&mut self, value: Sym) -> usize {
        if let Some(known) = self.sizes.get(&value) {
            return *known;
        }
        let inner: Vec<usize> = self.inner(value).into_iter().map(|part| grow(|| self.size(part))).collect();
        let own = match &self.forms[value.0] {
            Form::Cases(cases) => usize::from(cases.iter().any(|(_, case)| matches!(case, Case::Built(..)))),
            Form::Pieces(pieces) => pieces.iter().filter(|piece| piece.place.variables.is_empty()).count(),
            Form::Atom(_) | Form::Opaque(_) | Form::Join(..) | Form::Choice(..) => 0,
        };
        let size = inner.into_iter().fold(own, usize::saturating_add);
        self.sizes.insert(value, size);
        size
    }
}
