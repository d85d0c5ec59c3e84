//! Between values and single terms. An unknown function takes and gives terms.

use treewright_dsl::builtins::Builtin;
use treewright_dsl::program::{FunctionId, PromiseId, Shape, Type};

use super::knowledge::Knowledge;
use super::values::{Case, Form};
use super::{Encoded, Encoder, Obstacle, Sym, mistyped};
use crate::prove::smt::{Sort, Term};
use crate::runtime::grow;

/// An unknown function that is the same wherever it is used on the same sorts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Tag,
    /// By its variant and its position.
    Field(usize, usize),
    Make(usize),
    /// Whether a list has a position, a set an element, or a map a key; and what is there.
    Has,
    At,
    Empty,
    /// A collection with one more element at its end.
    Push,
    Join,
    /// An index as a position, and back.
    Position,
    Index,
    /// Where an id comes in a set.
    Rank,
    Sum,
    SumOverflows,
    Builtin(Builtin),
    Result(FunctionId),
    Faults(FunctionId),
    Kept(PromiseId),
    /// True of any value. It only steers the solver.
    IsTried,
    /// What a formula defines, by its key and one of its variables.
    Least(Term, usize),
    Collection(Term),
    Offset(Term, usize),
    /// Whether a formula is true, which the solver is not shown.
    Formula(Term),
}

impl Encoder<'_> {
    pub(super) fn sort(&mut self, ty: &Type) -> Sort {
        match ty {
            Type::Bool => Sort::Bool,
            Type::Int => Sort::Number,
            Type::Float => Sort::Float,
            Type::Str => Sort::Text,
            _ if self.program.shape(ty) == Some(Shape::Id) => Sort::Id,
            _ => Sort::Opaque(
                self.types.get_index_of(ty).unwrap_or_else(|| self.types.insert_full(ty.clone()).0),
            ),
        }
    }

    pub(super) fn type_of(&self, term: Term) -> Option<Type> {
        if let Sort::Opaque(number) = self.terms.sort(term) { Some(self.types[number].clone()) } else { None }
    }

    pub(super) fn is_node(&self, term: Term) -> bool {
        self.type_of(term).is_some_and(|ty| self.program.shape(&ty) == Some(Shape::Tree))
    }

    pub(super) fn named(&mut self, name: Name, arguments: &[Term], result: Sort) -> Term {
        let sorts = arguments.iter().map(|argument| self.terms.sort(*argument)).chain([result]).collect();
        let symbol = *self.symbols.entry((name, sorts)).or_insert_with(|| {
            let hint = match name {
                Name::Result(id) => self.program[id].header.name.clone(),
                Name::Faults(id) => format!("{}_faults", self.program[id].header.name),
                Name::Builtin(builtin) => format!("{builtin:?}"),
                _ => format!("{name:?}").split("(Term").next().unwrap_or_default().to_owned(),
            };
            self.terms.declare(&hint, result)
        });
        self.terms.apply(symbol, arguments)
    }

    pub(super) fn applied(&mut self, name: Name, arguments: &[Term], ty: &Type) -> Encoded<Sym> {
        let sort = self.sort(ty);
        let term = self.named(name, arguments, sort);
        self.lift(term, ty)
    }

    /// A function of the free variables of `key`, which is the same for every use of that definition.
    pub(super) fn defined(
        &mut self,
        name: impl FnOnce(Term) -> Name,
        key: Term,
        more: &[Term],
        result: Sort,
    ) -> Term {
        let free = self.terms.variables(key).to_vec();
        let closed = self.terms.key(&free, &[key]);
        self.named(name(closed), &[&free, more].concat(), result)
    }

    pub(super) fn unknown_term(&mut self, hint: &str, sort: Sort, more: &[Term]) -> Term {
        self.unknowns += 1;
        self.terms.unknown(hint, sort, &[&self.scope, more].concat())
    }

    /// Any value of a type.
    pub fn unknown(&mut self, hint: &str, ty: &Type) -> Encoded<Sym> {
        let sort = self.sort(ty);
        let term = self.unknown_term(hint, sort, &[]);
        self.lift(term, ty)
    }

    /// The value of a construct that is not modelled.
    pub fn unmodelled(&mut self, construct: &str, ty: &Type) -> Encoded<Sym> {
        let sort = self.sort(ty);
        let term = self.unknown_term("unmodelled", sort, &[]);
        self.know(term, Knowledge::Gap(construct.to_owned()));
        self.lift(term, ty)
    }

    /// The value that a term stands for.
    pub(super) fn lift(&mut self, term: Term, ty: &Type) -> Encoded<Sym> {
        self.step()?;
        let form = match (ty, self.program.shape(ty)) {
            (Type::Facts(_), _) => return Err(Obstacle("sets of facts are not modelled".to_owned())),
            (Type::Unknown, _) => return Err(mistyped()),
            (Type::Int, _) => {
                let fits = self.fits(term);
                self.state(term, fits);
                Form::Atom(term)
            }
            (Type::Bool | Type::Float | Type::Str, _) | (_, Some(Shape::Id | Shape::Extern)) => {
                Form::Atom(term)
            }
            (Type::List(_) | Type::Set(_) | Type::Map(..), _) => Form::Opaque(term),
            (_, Some(Shape::Tree)) => Form::Cases(vec![(Term::TRUE, Case::Hidden(term))]),
            (Type::Named(_) | Type::Option(_) | Type::Tuple(_), _) => {
                let mut tests: Vec<Term> =
                    (1..self.variant_count(ty)).map(|next| self.has_variant(term, next - 1)).collect();
                let others: Vec<Term> = tests.iter().map(|test| self.terms.not(*test)).collect();
                tests.push(self.terms.and(&others));
                let cases = tests.into_iter().enumerate().map(|(variant, test)| {
                    Ok((test, Case::Built(variant, grow(|| self.fields_of(term, ty, variant))?)))
                });
                let form = Form::Cases(cases.collect::<Encoded<_>>()?);
                let value = self.intern(form);
                self.revealed.insert(value, term);
                return Ok(value);
            }
        };
        Ok(self.intern(form))
    }

    /// The term that stands for a value.
    pub(super) fn reify(&mut self, value: Sym, ty: &Type) -> Encoded<Term> {
        let sort = self.sort(ty);
        if let Some(known) = self.names.get(&(value, sort)) {
            return Ok(*known);
        }
        self.step()?;
        let term = grow(|| match self.form(value) {
            Form::Atom(term) | Form::Opaque(term) => Ok(term),
            Form::Cases(cases) => self.reify_cases(value, cases, ty),
            Form::Choice(test, then, otherwise) => {
                let (then, otherwise) = (self.reify(then, ty)?, self.reify(otherwise, ty)?);
                Ok(self.terms.ite(test, then, otherwise))
            }
            Form::Join(..) | Form::Pieces(_) => self.name_collection(value, ty),
        })?;
        self.names.insert((value, sort), term);
        Ok(term)
    }

    pub(super) fn reify_each<'t>(
        &mut self,
        values: &[Sym],
        types: impl IntoIterator<Item = &'t Type>,
    ) -> Encoded<Vec<Term>> {
        values.iter().zip(types).map(|(value, ty)| self.reify(*value, ty)).collect()
    }

    fn reify_cases(&mut self, value: Sym, cases: Vec<(Term, Case)>, ty: &Type) -> Encoded<Term> {
        let (sort, mut whole) = (self.sort(ty), None);
        for (test, case) in cases.iter().rev() {
            let own = match case {
                Case::Hidden(node) => *node,
                Case::Built(variant, fields) => self.make(*variant, fields, ty)?,
            };
            whole = Some(whole.map_or(own, |otherwise| self.terms.ite(*test, own, otherwise)));
        }
        let whole = whole.ok_or_else(mistyped)?;
        let Some(&origin) = self.revealed.get(&value).filter(|origin| self.terms.sort(**origin) == sort)
        else {
            return Ok(whole);
        };
        let same = self.terms.equal(origin, whole);
        match cases[..] {
            [(_, Case::Built(variant, _))] if self.is_node(origin) => {
                let has = self.has_variant(origin, variant);
                let fact = self.terms.implies(has, same);
                // Without fields it is the same for every node, so there is nothing to say of this one.
                if self.terms.variables(whole) == self.terms.variables(origin) {
                    self.state(whole, fact);
                }
                Ok(whole)
            }
            // The same goes for a value of a type that has only one.
            _ if self.terms.variables(whole) != self.terms.variables(origin) => Ok(whole),
            _ => {
                self.state(origin, same);
                Ok(origin)
            }
        }
    }

    fn make(&mut self, variant: usize, fields: &[Sym], ty: &Type) -> Encoded<Term> {
        let (sort, types) = (self.sort(ty), self.field_types(ty, variant));
        let fields = self.reify_each(fields, &types)?;
        let made = self.named(Name::Make(variant), &fields, sort);
        let mut facts = vec![self.has_variant(made, variant)];
        for (at, field) in fields.iter().enumerate() {
            let read = self.named(Name::Field(variant, at), &[made], self.terms.sort(*field));
            facts.push(self.terms.equal(read, *field));
        }
        let facts = self.terms.and(&facts);
        self.state(made, facts);
        Ok(made)
    }

    fn name_collection(&mut self, value: Sym, ty: &Type) -> Encoded<Term> {
        let (sort, element) = (self.sort(ty), ty.element(self.program).ok_or_else(mistyped)?);
        let name = if let Form::Join(first, second) = self.form(value) {
            let parts = self.reify_each(&[first, second], [ty, ty])?;
            self.named(Name::Join, &parts, sort)
        } else if let Some(items) = self.sequence(value)? {
            let mut whole = self.named(Name::Empty, &[], sort);
            for (test, item) in items {
                let item = self.reify(item, &element)?;
                let longer = self.named(Name::Push, &[whole, item], sort);
                whole = self.terms.ite(test, longer, whole);
            }
            whole
        } else {
            let key = self.key_of(value, Some(&element))?;
            self.defined(Name::Collection, key, &[], sort)
        };
        self.know(name, Knowledge::Collection(value));
        Ok(name)
    }

    /// A term that only collections share whose elements have the same places, and with a type the same values.
    pub(super) fn key_of(&mut self, collection: Sym, element: Option<&Type>) -> Encoded<Term> {
        let mut keys = Vec::new();
        for piece in self.exact_pieces(collection)? {
            let item = element.map(|ty| self.reify(piece.item, ty)).transpose()?;
            let parts = [&[piece.place.guard, item.unwrap_or(Term::TRUE)], &piece.place.order[..]].concat();
            keys.push(self.terms.key(&piece.place.variables, &parts));
        }
        Ok(self.terms.key(&[], &keys))
    }
}
