//! Arguments that have to do with some given values: an environment must know the variables of its tree.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use treewright_dsl::program::{Shape, Type};

use super::terms::{Externs, Terms, simpler_ints};
use super::{Clues, Rng, Sketch};
use crate::LoadedPack;
use crate::interpret::Value;
use crate::runtime::grow;

/// How many values of one type are kept.
const MOST_KEPT: usize = 64;

/// How deep collections may lie within one another in what is drawn.
const MOST_NESTED: u8 = 4;

/// The values within the given ones, by type.
pub(super) struct Pool<'a> {
    pack: &'a LoadedPack,
    externs: &'a Externs,
    seen: FxHashMap<Type, IndexSet<Value>>,
}

impl<'a> Pool<'a> {
    pub fn new(pack: &'a LoadedPack, externs: &'a Externs) -> Self {
        Self { pack, externs, seen: FxHashMap::default() }
    }

    pub fn add(&mut self, ty: &Type, value: &Value) {
        let known = self.seen.entry(ty.clone()).or_default();
        if known.len() < MOST_KEPT && !known.insert(value.clone()) {
            return;
        }
        typed_parts(self.pack, ty, value).iter().for_each(|(ty, part)| grow(|| self.add(ty, part)));
    }

    pub fn draw_each<'t>(&self, types: impl Iterator<Item = &'t Type>, rng: &mut Rng) -> Option<Vec<Value>> {
        types.map(|ty| self.draw(ty, MOST_NESTED, rng)).collect()
    }

    fn draw(&self, ty: &Type, depth: u8, rng: &mut Rng) -> Option<Value> {
        let program = self.pack.program();
        match ty {
            Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Option(_) if depth == 0 => {
                Some(self.pack.empty(ty))
            }
            Type::Map(key, value) => {
                let keys = self.keys(key, depth - 1, rng).into_iter();
                let entries =
                    keys.filter_map(|key| Some(Value::pair(key, self.draw(value, depth - 1, rng)?)));
                self.pack.collection(ty, entries.collect()).ok()
            }
            Type::Set(element) => {
                let members = self.keys(element, depth - 1, rng).into_iter().filter(|_| rng.bool());
                self.pack.collection(ty, members.collect()).ok()
            }
            Type::List(element) | Type::Option(element) => {
                let items = (0..rng.usize(..5)).filter_map(|_| self.draw(element, depth - 1, rng));
                self.pack.collection(ty, items.collect()).ok()
            }
            Type::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.draw(part, depth, rng));
                parts.collect::<Option<_>>().map(Value::Tuple)
            }
            Type::Named(id) if matches!(program[*id].shape, Shape::Enum | Shape::Record) => {
                let (index, variant) = rng.choice(program[*id].variants.iter().enumerate())?;
                let fields = variant.fields.iter().map(|field| grow(|| self.draw(&field.ty, depth, rng)));
                self.pack.construct(*id, index, fields.collect::<Option<_>>()?).ok()
            }
            _ => {
                let seen = self.seen.get(ty).and_then(|seen| rng.choice(seen)).map(|seen| match seen {
                    Value::Int(number) => Value::Int(number.saturating_add(rng.i64(-1..=1))),
                    other => other.clone(),
                });
                let new = |rng: &mut Rng| {
                    Terms::new(self.pack, self.externs, &Clues::default(), rng).value(ty, &Sketch::Any)
                };
                if rng.u8(..4) == 0 { seen.or_else(|| new(rng)) } else { new(rng).or(seen) }
            }
        }
    }

    /// Nearly all that have been seen, or else a few new ones.
    fn keys(&self, ty: &Type, depth: u8, rng: &mut Rng) -> Vec<Value> {
        match self.seen.get(ty) {
            Some(seen) => seen.iter().filter(|_| rng.u8(..20) > 0).cloned().collect(),
            None => (0..3).filter_map(|_| self.draw(ty, depth, rng)).collect(),
        }
    }
}

/// The fields or the elements of a value, with their types.
fn typed_parts(pack: &LoadedPack, ty: &Type, value: &Value) -> Vec<(Type, Value)> {
    let program = pack.program();
    let variant = program.definition(ty).zip(value.variant()).and_then(|(own, at)| own.variants.get(at));
    match (variant, ty.element(program)) {
        (Some(variant), _) => {
            variant.fields.iter().map(|field| field.ty.clone()).zip(value.fields()).collect()
        }
        (_, Some(element)) => {
            value.elements().unwrap_or_default().iter().map(|item| (element.clone(), item.clone())).collect()
        }
        _ => ty.parts().into_iter().cloned().zip(value.fields()).collect(),
    }
}

/// The value with one element fewer, or one number nearer to zero.
pub(super) fn simpler_inputs(pack: &LoadedPack, ty: &Type, value: &Value) -> Vec<Value> {
    if let Value::Int(number) = value {
        return simpler_ints(*number).map(Value::Int).collect();
    }
    let (types, parts): (Vec<Type>, Vec<Value>) = typed_parts(pack, ty, value).into_iter().unzip();
    let rebuilt = |parts: Vec<Value>| match ty {
        Type::Named(id) => pack.construct(*id, value.variant()?, parts).ok(),
        Type::Tuple(_) => Some(Value::Tuple(parts.into())),
        Type::Facts(_) => None,
        _ => pack.collection(ty, parts).ok(),
    };
    let with = |at: usize, new: &[Value]| rebuilt([&parts[..at], new, &parts[at + 1..]].concat());
    let may_shrink = ty.element(pack.program()).is_some();
    let mut steps: Vec<Value> =
        (0..parts.len()).filter(|_| may_shrink).filter_map(|at| with(at, &[])).collect();
    for (at, ty) in types.iter().enumerate() {
        let simpler = grow(|| simpler_inputs(pack, ty, &parts[at]));
        steps.extend(simpler.into_iter().filter_map(|new| with(at, &[new])));
    }
    steps
}
