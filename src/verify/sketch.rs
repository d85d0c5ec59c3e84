//! Patterns with their choices made: the shapes that a domain fills in.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Clause, ClauseKind, Expr, ExprKind, Pattern, PatternKind};
use treewright_dsl::program::{LocalId, Type};

use super::Rng;
use super::terms::hostile_int;
use crate::interpret::Value;
use crate::runtime::grow;
use crate::{Float, LoadedPack};

/// Below so many named patterns within one another, a value is left open. One may use itself.
const MAX_NAMED_DEPTH: usize = 6;

/// One way to match a pattern: a value with holes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sketch {
    /// Any value.
    Any,
    /// Within a list, any number of any elements.
    Run,
    /// A value of this shape that is the same wherever the number appears.
    Shared(usize, Box<Sketch>),
    /// A variant or record of this name, with every field. Options are `Some` and `None`; a tuple has no name.
    Variant(String, Vec<Sketch>),
    /// A list.
    List(Vec<Sketch>),
    /// This truth value.
    Bool(bool),
    /// This number.
    Int(i64),
    /// This `Float`.
    Float(Float),
    /// This text.
    Str(String),
}

impl Sketch {
    /// A variant with these fields.
    pub fn variant(name: &str, fields: impl Into<Vec<Sketch>>) -> Self {
        Self::Variant(name.to_owned(), fields.into())
    }

    /// The name of the variant, if the sketch settles it.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Shared(_, inner) => inner.name(),
            Self::Variant(name, _) => Some(name),
            _ => None,
        }
    }

    /// A variant's fields, or a list's elements.
    pub fn parts(&self) -> &[Sketch] {
        match self {
            Self::Shared(_, inner) => inner.parts(),
            Self::Variant(_, parts) | Self::List(parts) => parts,
            _ => &[],
        }
    }

    /// A variant's field. Of a hole, every field is a hole.
    pub fn field(&self, index: usize) -> &Sketch {
        self.parts().get(index).unwrap_or(&Self::Any)
    }

    /// Whether a variant of this name is anywhere in the sketch.
    pub fn mentions(&self, name: &str) -> bool {
        self.name() == Some(name) || grow(|| self.parts().iter().any(|part| part.mentions(name)))
    }
}

/// Turns the patterns of one arm or law into sketches, with what its clauses say about their variables.
pub(super) struct Sketcher<'p> {
    pack: &'p LoadedPack,
    /// Within a named pattern: how many of those lie around, and the shapes that its use asks of its fields.
    depth: usize,
    given: FxHashMap<LocalId, Sketch>,
    /// Added to the number of a variable, to keep those of different declarations apart.
    base: usize,
    /// The variables that are used twice, each with the one whose number it takes.
    shared: FxHashMap<LocalId, LocalId>,
    /// The clauses that match a variable against a further pattern.
    refinements: FxHashMap<LocalId, &'p ClauseKind>,
}

impl<'p> Sketcher<'p> {
    pub fn new(pack: &'p LoadedPack, patterns: &[&'p Pattern], clauses: &'p [Clause], base: usize) -> Self {
        let (given, shared, refinements) = Default::default();
        let mut sketcher = Self { pack, depth: 0, given, base, shared, refinements };
        let all = patterns.iter().copied().chain(clauses.iter().filter_map(Clause::pattern));
        let repeated = all.flat_map(Pattern::descendants).filter_map(Pattern::own_read);
        sketcher.shared.extend(repeated.map(|local| (local, local)));
        for clause in clauses {
            match (&clause.kind, &clause.value.kind) {
                (ClauseKind::If, _) => sketcher.equate(&clause.value),
                (kind, ExprKind::Local(local)) => drop(sketcher.refinements.insert(*local, kind)),
                _ => {}
            }
        }
        sketcher
    }

    /// Takes `if a == b` as a name that is used twice.
    fn equate(&mut self, condition: &Expr) {
        for conjunct in condition.conjuncts() {
            if let ExprKind::Builtin(Builtin::Equal, operands) = &conjunct.kind
                && let [ExprKind::Local(left), ExprKind::Local(right)] = [0, 1].map(|at| &operands[at].kind)
            {
                let first = *self.shared.entry(*left).or_insert(*left);
                self.shared.entry(*right).or_insert(first);
            }
        }
    }

    pub fn sketch(&self, pattern: &Pattern, rng: &mut Rng) -> Sketch {
        grow(|| match &pattern.kind {
            PatternKind::Any => Sketch::Any,
            PatternKind::Bind(local, inner) => {
                let sketch = match self.sketch(inner, rng) {
                    _ if let Some(given) = self.given.get(local).filter(|given| **given != Sketch::Any) => {
                        given.clone()
                    }
                    Sketch::Any => self.refined(*local, rng),
                    shape => shape,
                };
                // Now and then apart, in case the rule is tried without the guard that equates them.
                match self.shared.get(local).filter(|first| *first == local || rng.u8(..4) > 0) {
                    Some(first) => Sketch::Shared(self.base + first.0, Box::new(sketch)),
                    None => sketch,
                }
            }
            PatternKind::Same(local) => {
                let first = self.shared.get(local).unwrap_or(local);
                Sketch::Shared(self.base + first.0, Box::new(Sketch::Any))
            }
            PatternKind::Constant(value) => self.constant(value),
            PatternKind::Range(bounds) => self.within(bounds, rng).map_or(Sketch::Any, Sketch::Int),
            PatternKind::Named(call, fields) => self.named(call, fields, rng).unwrap_or(Sketch::Any),
            PatternKind::Variant(variant, fields, _) => {
                let Some(definition) = self.pack.program().definition(&pattern.ty) else {
                    return Sketch::Any;
                };
                let variant = &definition.variants[*variant];
                let mut fields = self.each(fields, rng);
                if let Some((one, other)) = variant.commutative.filter(|_| rng.bool()) {
                    fields.swap(one, other);
                }
                Sketch::variant(&variant.name, fields)
            }
            PatternKind::Some(inner) => Sketch::variant("Some", [self.sketch(inner, rng)]),
            PatternKind::Tuple(parts) => Sketch::variant("", self.each(parts, rng)),
            PatternKind::List(parts) => Sketch::List(
                parts
                    .iter()
                    .map(|part| part.element().map_or(Sketch::Run, |one| self.sketch(one, rng)))
                    .collect(),
            ),
            PatternKind::Or(alternatives, _) => {
                rng.choice(alternatives).map_or(Sketch::Any, |chosen| self.sketch(chosen, rng))
            }
        })
    }

    fn each(&self, patterns: &[Pattern], rng: &mut Rng) -> Vec<Sketch> {
        patterns.iter().map(|pattern| self.sketch(pattern, rng)).collect()
    }

    fn refined(&self, local: LocalId, rng: &mut Rng) -> Sketch {
        match self.refinements.get(&local) {
            Some(ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern)) => self.sketch(pattern, rng),
            Some(ClauseKind::For(element)) => {
                Sketch::List(vec![Sketch::Run, self.sketch(element, rng), Sketch::Run])
            }
            _ => Sketch::Any,
        }
    }

    /// A number in a range, mostly at or near an end.
    fn within(&self, bounds: &[(Builtin, Expr)], rng: &mut Rng) -> Option<i64> {
        let (mut low, mut high) = (i64::MIN, i64::MAX);
        for (test, bound) in bounds {
            let Sketch::Int(bound) = self.constant(bound) else { return None };
            match test {
                Builtin::AtLeast => low = bound,
                Builtin::AtMost => high = bound,
                _ => high = bound.checked_sub(1)?,
            }
        }
        let any = (low <= high).then(|| rng.i64(low..=high))?;
        let near = [low, low.saturating_add(1), high, high.saturating_sub(1), hostile_int(rng), any];
        rng.choice(near).map(|number| number.clamp(low, high))
    }

    /// The pattern that a name stands for, with the shapes of these fields in it.
    fn named(&self, call: &Expr, fields: &[Pattern], rng: &mut Rng) -> Option<Sketch> {
        let body =
            self.pack.program()[call.callee()?].body.as_ref().filter(|_| self.depth < MAX_NAMED_DEPTH)?;
        let ExprKind::Gather(_, way, clauses) = &body.kind else { return None };
        let variables = way.descendants().filter_map(Expr::local);
        // Its variables are apart from those of each other use.
        let base = FxBuildHasher.hash_one((self.base, call.id)) as usize >> 1;
        let inner = Self::new(self.pack, &[], clauses, base);
        let given = variables.zip(self.each(fields, rng)).collect();
        Some(Self { depth: self.depth + 1, given, ..inner }.sketch(clauses.first()?.pattern()?, rng))
    }

    fn constant(&self, value: &Expr) -> Sketch {
        self.pack.machine.constant(value).map_or(Sketch::Any, |constant| self.exactly(&value.ty, &constant))
    }

    fn exactly(&self, ty: &Type, value: &Value) -> Sketch {
        let program = self.pack.program();
        let each = |types: Vec<Type>| -> Vec<Sketch> {
            types
                .iter()
                .cycle()
                .zip(value.parts())
                .map(|(ty, part)| grow(|| self.exactly(ty, &part)))
                .collect()
        };
        match value {
            Value::Bool(truth) => Sketch::Bool(*truth),
            Value::Int(number) => Sketch::Int(*number),
            Value::Float(number) => Sketch::Float(*number),
            Value::Str(text) => Sketch::Str(text.to_string()),
            Value::Option(inner) => Sketch::variant(
                if inner.is_some() { "Some" } else { "None" },
                each(ty.element(program).into_iter().collect()),
            ),
            Value::Tuple(_) => Sketch::variant("", each(ty.parts().into_iter().cloned().collect())),
            Value::List(_) | Value::Set(_) | Value::Ids(_) | Value::Map(_) | Value::Facts(_) => {
                Sketch::List(each(ty.element(program).into_iter().collect()))
            }
            Value::Node(_) | Value::Variant(..) => {
                let Some((definition, at)) = program.definition(ty).zip(value.variant()) else {
                    return Sketch::Any;
                };
                let variant = &definition.variants[at];
                Sketch::variant(
                    &variant.name,
                    each(variant.fields.iter().map(|field| field.ty.clone()).collect()),
                )
            }
            Value::Id(_) | Value::Host(_) => Sketch::Any,
        }
    }
}

/// The names of the variants in some sketches.
pub(super) fn variant_names<'s>(sketches: impl IntoIterator<Item = &'s Sketch>) -> FxHashSet<String> {
    let mut pending = Vec::from_iter(sketches);
    let mut names = FxHashSet::default();
    while let Some(sketch) = pending.pop() {
        names.extend(sketch.name().map(str::to_owned));
        pending.extend(sketch.parts());
    }
    names
}
