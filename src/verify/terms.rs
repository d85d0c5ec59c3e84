//! Fills in a sketch of any declared type, knowing nothing but the declaration.

use rustc_hash::FxHashMap;
use treewright_dsl::program::{Program, Shape, Type, TypeDef, TypeId, Variant};

use super::{Clues, Rng, Sketch};
use crate::interpret::Value;
use crate::pack::host::Samples;
use crate::runtime::grow;
use crate::{Float, LoadedPack};

/// The values of each extern type, by its name.
pub(super) type Externs = FxHashMap<String, Samples>;

/// Those that the pack's hosts give. The nearest host wins.
pub(super) fn host_samples(pack: &LoadedPack) -> Externs {
    let hosts: Vec<_> = pack.hosts().collect();
    hosts.iter().rev().flat_map(|(_, host)| host.samples.clone()).collect()
}

/// How far below its allowed depth a hole may go in search of a leaf.
const DEPTH_TO_A_LEAF: i32 = 8;

pub(super) struct Terms<'a> {
    pack: &'a LoadedPack,
    externs: &'a Externs,
    clues: &'a Clues,
    rng: &'a mut Rng,
    shared: FxHashMap<usize, Value>,
}

impl<'a> Terms<'a> {
    pub fn new(pack: &'a LoadedPack, externs: &'a Externs, clues: &'a Clues, rng: &'a mut Rng) -> Self {
        Self { pack, externs, clues, rng, shared: FxHashMap::default() }
    }

    pub fn value(&mut self, ty: &Type, sketch: &Sketch) -> Option<Value> {
        let depth = self.rng.i32(0..3);
        self.fill(ty, sketch, depth)
    }

    /// A sketch of type `root` that holds one of the tree of this name, below up to so many further parents.
    pub fn within(&mut self, root: &Type, tree: &str, sketch: &Sketch, parents: u8) -> Option<Sketch> {
        let program = self.pack.program();
        let mut sketch = sketch.clone();
        let mut current = TypeId::all(program).filter(|(_, one)| one.header.name == tree).last()?.0;
        let least = self.rng.u8(..=parents);
        for level in 0..least + 6 {
            if level >= least && Type::Named(current) == *root {
                return Some(sketch);
            }
            let mut holders = Vec::new();
            for (id, definition) in TypeId::all(program) {
                for variant in &definition.variants {
                    let fields = variant.fields.iter().enumerate();
                    holders.extend(fields.filter_map(|(at, field)| {
                        Some((id, variant, at, placed(&field.ty, current, &sketch)?))
                    }));
                }
            }
            let (id, variant, at, field) = self.rng.choice(holders)?;
            (sketch, current) =
                (Sketch::variant(&variant.name, [vec![Sketch::Any; at], vec![field]].concat()), id);
        }
        None
    }

    fn fill(&mut self, ty: &Type, sketch: &Sketch, depth: i32) -> Option<Value> {
        if let Sketch::Shared(name, inner) = sketch {
            let value = self.shared.get(name).cloned().or_else(|| self.fill(ty, inner, depth))?;
            return Some(self.shared.entry(*name).or_insert(value).clone());
        }
        grow(|| match (sketch, ty) {
            (Sketch::Bool(truth), _) => Some(Value::Bool(*truth)),
            (Sketch::Int(number), _) => Some(Value::Int(*number)),
            (Sketch::Float(number), _) => Some(Value::Float(*number)),
            (_, Type::Float) => Some(Value::Float(Float(hostile_float(self.rng)))),
            (Sketch::Str(text), _) => Some(Value::Str(text.as_str().into())),
            (_, Type::Bool) => Some(Value::Bool(self.rng.bool())),
            (_, Type::Int) => {
                let near = self.rng.choice(self.clues.numbers()).filter(|_| self.rng.u8(..4) == 0);
                let near = near.map(|near| near.saturating_add(self.rng.i64(-1..=1)));
                Some(Value::Int(near.unwrap_or_else(|| hostile_int(self.rng))))
            }
            (_, Type::Str) => {
                let mentioned = self.rng.choice(self.clues.texts()).filter(|_| self.rng.bool());
                mentioned.or_else(|| self.rng.choice(["x", "y", "z"])).map(|text| Value::Str(text.into()))
            }
            (_, Type::Tuple(parts)) => {
                self.each(parts.iter(), sketch, depth).map(|parts| Value::Tuple(parts.into()))
            }
            (_, Type::Named(id)) => self.named(*id, sketch, depth),
            (_, Type::Facts(_) | Type::Unknown) => Some(self.pack.empty(ty)),
            _ => self.collection(ty, sketch, depth),
        })
    }

    fn each<'t>(
        &mut self,
        types: impl Iterator<Item = &'t Type>,
        sketch: &Sketch,
        depth: i32,
    ) -> Option<Vec<Value>> {
        types.enumerate().map(|(at, ty)| self.fill(ty, sketch.field(at), depth)).collect()
    }

    fn collection(&mut self, ty: &Type, sketch: &Sketch, depth: i32) -> Option<Value> {
        let element = ty.element(self.pack.program())?;
        let slots = if *sketch == Sketch::Any { &[Sketch::Run] } else { sketch.parts() };
        let most = if depth < 0 {
            0
        } else if matches!(ty, Type::Option(_)) {
            1
        } else {
            3 / slots.len().clamp(1, 2)
        };
        let mut items = Vec::new();
        for slot in slots {
            let (count, slot) =
                if *slot == Sketch::Run { (self.rng.usize(..=most), &Sketch::Any) } else { (1, slot) };
            for _ in 0..count {
                items.push(self.fill(&element, slot, depth)?);
            }
        }
        self.pack.collection(ty, items).ok()
    }

    fn named(&mut self, id: TypeId, sketch: &Sketch, depth: i32) -> Option<Value> {
        let program = self.pack.program();
        let clues = self.clues;
        let definition = &program[id];
        match definition.shape {
            Shape::Id => return Some(Value::Id(self.rng.u32(..3))),
            Shape::Extern => return self.externs.get(&definition.header.name)?.draw(self.rng),
            _ if depth < -DEPTH_TO_A_LEAF => return None,
            _ => {}
        }
        let (index, depth) = match sketch.name() {
            Some(name) => (definition.variants.iter().position(|variant| variant.name == name)?, depth),
            None if depth >= 0
                && self.rng.u8(..4) == 0
                && let Some(clue) = clues.shape(&definition.header.name, self.rng) =>
            {
                return self.fill(&Type::Named(id), clue, depth - 1);
            }
            None => (self.variant(program, definition, depth)?, depth - 1),
        };
        let (variant, is_mirror) = (&definition.variants[index], definition.foreign.is_some());
        let mut fields = self.each(variant.compared().iter().map(|field| &field.ty), sketch, depth)?;
        for field in definition.carried() {
            // A Rust type may not do without it.
            let wanted = match sketch.field(fields.len()) {
                Sketch::Any => &Sketch::List(Vec::from_iter(is_mirror.then_some(Sketch::Any))),
                own => own,
            };
            fields.push(self.fill(&field.ty, wanted, depth).unwrap_or(Value::Option(None)));
        }
        self.pack.construct(id, index, fields).ok()
    }

    /// Any variant, or a leaf once the depth is used up.
    fn variant(&mut self, program: &Program, definition: &TypeDef, depth: i32) -> Option<usize> {
        let all = 0..definition.variants.len();
        let leaves: Vec<usize> =
            all.clone().filter(|at| is_leaf(program, &definition.variants[*at])).collect();
        if depth > 0 || leaves.is_empty() { self.rng.choice(all) } else { self.rng.choice(leaves) }
    }
}

fn is_leaf(program: &Program, variant: &Variant) -> bool {
    !variant.fields.iter().any(|field| program.holds(&field.ty, |id| program[id].shape == Shape::Tree))
}

/// The sketch of a field of type `ty` that holds a value of the type `part`.
fn placed(ty: &Type, part: TypeId, sketch: &Sketch) -> Option<Sketch> {
    match ty {
        Type::Named(id) if *id == part => Some(sketch.clone()),
        Type::List(inner) => Some(Sketch::List(vec![Sketch::Run, placed(inner, part, sketch)?, Sketch::Run])),
        Type::Option(inner) => Some(Sketch::variant("Some", [placed(inner, part, sketch)?])),
        _ => None,
    }
}

pub(super) fn hostile_int(rng: &mut Rng) -> i64 {
    const BOUNDS: [i64; 6] = [i64::MIN, i64::MAX, i32::MIN as i64, i32::MAX as i64, 64, 100];
    match rng.u8(..10) {
        0 => BOUNDS[rng.usize(..BOUNDS.len())],
        1..=3 => rng.i64(-10..=10),
        _ => rng.i64(-1..=2),
    }
}

pub(super) fn hostile_float(rng: &mut Rng) -> f64 {
    const CORNERS: [f64; 10] = [0.0, 0.0, 1.0, 2.0, 0.1, 3.0, f64::MAX, 5e-324, f64::INFINITY, f64::NAN];
    let size = if rng.u8(..4) == 0 { rng.f64() * 100.0 } else { CORNERS[rng.usize(..CORNERS.len())] };
    if rng.bool() { -size } else { size }
}

pub(super) fn simpler_ints(number: i64) -> impl Iterator<Item = i64> {
    let rank = |number: i64| (number.unsigned_abs(), number < 0);
    [0, 1, -1, 2, number / 2].into_iter().filter(move |smaller| rank(*smaller) < rank(number))
}

/// The node with one number nearer to zero, or one list shorter.
pub(super) fn simpler_values(pack: &LoadedPack, ty: &Type, node: &Value) -> Vec<Value> {
    let (Type::Named(id), Some(variant)) = (ty, node.variant()) else { return Vec::new() };
    let fields = node.fields();
    let mut steps = Vec::new();
    for (at, field) in fields.iter().enumerate() {
        let simpler: Vec<Value> = match field {
            Value::Int(number) => simpler_ints(*number).map(Value::Int).collect(),
            Value::List(items) => (0..items.len())
                .map(|gone| Value::List([&items[..gone], &items[gone + 1..]].concat().into()))
                .collect(),
            _ => Vec::new(),
        };
        let with =
            |new| pack.construct(*id, variant, [&fields[..at], &[new], &fields[at + 1..]].concat()).ok();
        steps.extend(simpler.into_iter().filter_map(with));
    }
    steps
}
