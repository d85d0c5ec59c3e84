//! Small values that are spelled out to their leaves, so that a solver's model is a real case.

use rustc_hash::{FxHashMap, FxHashSet};
use treewright_dsl::program::{Shape, Type, TypeId};

use super::values::{Case, Form, Renaming};
use super::{Encoded, Encoder, Sym};
use crate::interpret::Value;
use crate::prove::smt::{Node, Sort, Substitution, Term};
use crate::runtime::grow;
use crate::{Float, LoadedPack};

/// How many elements a collection may have.
const MOST_ELEMENTS: usize = 3;

/// How far past its depth a value may go, for a tree that has no leaf of its own.
const DEPTH_TO_A_LEAF: i32 = 3;

/// The variants that a node and its fields must have.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::prove) struct Outline {
    pub variant: Option<usize>,
    pub fields: Vec<Outline>,
}

/// What may stand in a hole.
#[derive(Clone, Copy)]
pub(in crate::prove) struct Shapes<'a> {
    /// How many nodes may stand above a leaf.
    pub depth: i32,
    /// The variants that those may have, if not all.
    pub branches: Option<&'a FxHashSet<(TypeId, usize)>>,
}

impl Encoder<'_> {
    fn wanted(&mut self, hint: &str, sort: Sort) -> Term {
        let constant = self.terms.unknown(hint, sort, &[]);
        self.wanted.push(constant);
        constant
    }

    /// Any small value of a type. `None` if there is none that could be written down.
    pub fn explicit(&mut self, ty: &Type, outline: &Outline, shapes: Shapes<'_>) -> Encoded<Option<Sym>> {
        self.spelled(ty, outline, shapes, 0)
    }

    /// `nesting` counts the collections around it since the last node.
    fn spelled(
        &mut self,
        ty: &Type,
        outline: &Outline,
        shapes: Shapes<'_>,
        nesting: u8,
    ) -> Encoded<Option<Sym>> {
        self.step()?;
        match (ty, self.program.shape(ty)) {
            (Type::Bool | Type::Int | Type::Float | Type::Str, _) | (_, Some(Shape::Id)) => {
                let sort = self.sort(ty);
                let constant = self.wanted("part", sort);
                self.lift(constant, ty).map(Some)
            }
            (Type::Facts(_) | Type::Unknown, _) | (_, Some(Shape::Extern)) => Ok(None),
            (Type::List(_) | Type::Set(_) | Type::Map(..), _) => {
                let (element, mut items, mut reaches) =
                    (ty.element(self.program).unwrap_or(Type::Unknown), Vec::new(), Term::TRUE);
                let is_empty = nesting > 1 || (shapes.depth < 0 && self.program.holds_nodes(ty));
                for _ in (0..MOST_ELEMENTS).filter(|_| !is_empty) {
                    let Some(item) =
                        grow(|| self.spelled(&element, &Outline::default(), shapes, nesting + 1))?
                    else {
                        break;
                    };
                    let is_there = self.wanted("has", Sort::Bool);
                    reaches = self.terms.and(&[reaches, is_there]);
                    items.push((reaches, item));
                }
                Ok(Some(self.of_items(items)))
            }
            _ => grow(|| self.spelled_variants(ty, outline, shapes, nesting)),
        }
    }

    fn spelled_variants(
        &mut self,
        ty: &Type,
        outline: &Outline,
        shapes: Shapes<'_>,
        nesting: u8,
    ) -> Encoded<Option<Sym>> {
        let program = self.program;
        let mut variants: Vec<usize> =
            outline.variant.map_or_else(|| (0..self.variant_count(ty)).collect(), |only| vec![only]);
        let (mut below, mut nesting) = (shapes, nesting);
        if let (&Type::Named(id), Some(Shape::Tree), None) = (ty, program.shape(ty), outline.variant) {
            let is_leaf = |variant: &usize| {
                !program[id].variants[*variant].fields.iter().any(|field| program.holds_nodes(&field.ty))
            };
            let may_branch = |variant: &usize| {
                shapes.depth > 0 && shapes.branches.is_none_or(|all| all.contains(&(id, *variant)))
            };
            if shapes.depth < -DEPTH_TO_A_LEAF {
                return Ok(None);
            } else if variants.iter().any(is_leaf) {
                variants.retain(|variant| is_leaf(variant) || may_branch(variant));
            }
            (below.depth, nesting) = (shapes.depth - 1, 0);
        }
        // Only one variant is taken, so they can all have the same first field of a type, and so on.
        let (mut shared, mut options) = (FxHashMap::<(Type, usize), Option<Sym>>::default(), Vec::new());
        for variant in variants {
            let (types, mut fields) = (self.field_types(ty, variant), Vec::new());
            for (at, field) in types.iter().enumerate() {
                let key = (field.clone(), types[..at].iter().filter(|other| *other == field).count());
                if !shared.contains_key(&key) {
                    let value = self.spelled(
                        field,
                        outline.fields.get(at).unwrap_or(&Outline::default()),
                        below,
                        nesting,
                    )?;
                    shared.insert(key.clone(), value);
                }
                fields.extend(shared[&key]);
            }
            options.extend((fields.len() == types.len()).then_some(Case::Built(variant, fields)));
        }
        let Some(last) = options.pop() else { return Ok(None) };
        let tag = if options.is_empty() { Term::TRUE } else { self.wanted("variant", Sort::Tag) };
        let mut cases = Vec::new();
        for (at, case) in options.into_iter().enumerate() {
            let number = self.terms.constant(Sort::Tag, at as i128);
            cases.push((self.terms.equal(tag, number), case));
        }
        let others: Vec<Term> = cases.iter().map(|(test, _)| self.terms.not(*test)).collect();
        cases.push((self.terms.and(&others), last));
        Ok(Some(self.intern(Form::Cases(cases))))
    }

    /// The values that explicit ones have in a model.
    pub fn realize(
        &mut self,
        pack: &LoadedPack,
        values: &[(Sym, &Type)],
        model: &Substitution,
    ) -> Option<Vec<Value>> {
        let is_id = |constant: &&Term| self.terms.sort(**constant) == Sort::Id;
        let mut ids: Vec<i128> =
            model.values().filter(is_id).filter_map(|id| self.terms.value(*id)).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut renaming = Renaming::from(model.clone());
        let each = values.iter().map(|(value, ty)| {
            let value = self.rename(*value, &mut renaming);
            self.constant_value(pack, value, ty, &|id| ids.partition_point(|other| *other < id) as u32)
        });
        each.collect()
    }

    /// The value, if nothing is unknown of it.
    pub(in crate::prove) fn constant_value(
        &mut self,
        pack: &LoadedPack,
        value: Sym,
        ty: &Type,
        id: &dyn Fn(i128) -> u32,
    ) -> Option<Value> {
        Some(match self.form(value) {
            Form::Atom(term) => match self.terms.node(term) {
                Node::Bool(truth) => Value::Bool(*truth),
                Node::Number(Sort::Id, number) => Value::Id(id(*number)),
                Node::Number(_, number) => Value::Int(i64::try_from(*number).ok()?),
                Node::Float(bits) => Value::Float(Float(f64::from_bits(*bits))),
                Node::Text(text) => Value::Str((**text).into()),
                _ => return None,
            },
            Form::Cases(cases) => {
                let [(Term::TRUE, Case::Built(variant, fields))] = &cases[..] else { return None };
                let typed = fields.iter().zip(self.field_types(ty, *variant));
                let mut fields: Vec<Value> = typed
                    .map(|(field, ty)| grow(|| self.constant_value(pack, *field, &ty, id)))
                    .collect::<Option<_>>()?;
                fields.extend(self.program.carried(ty).iter().map(|_| Value::Option(None)));
                match ty {
                    Type::Named(own) => pack.construct(*own, *variant, fields).ok()?,
                    Type::Option(_) => Value::option(fields.pop()),
                    _ => Value::Tuple(fields.into()),
                }
            }
            _ => {
                let (element, items) = (ty.element(self.program)?, self.sequence(value).ok()??);
                let each = items.into_iter().map(|(test, item)| {
                    grow(|| self.constant_value(pack, item, &element, id)).filter(|_| test == Term::TRUE)
                });
                pack.collection(ty, each.collect::<Option<_>>()?).ok()?
            }
        })
    }
}
