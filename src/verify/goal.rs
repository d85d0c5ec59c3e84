//! What to build for a rule: the shapes of its patterns, and the clues in the code that its guards call.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Clause, Expr, ExprKind, Literal, Pattern, PatternKind};
use treewright_dsl::program::{Conclusion, FunctionKind, Program, Shape, Type};

use super::sketch::{Sketcher, variant_names};
use super::target::Target;
use super::{Rng, Sketch};
use crate::LoadedPack;

/// How many sketches are drawn from a rule's patterns. Enough to meet every combination of a few choices.
const SKETCHES: usize = 1024;

/// How many sketches are drawn from a pattern that is only a clue.
const SKETCHES_PER_CLUE: usize = 12;

/// Code with one of these is tried on the widths of machine words, and the numbers around their bounds.
const COUNTS_BITS: [Builtin; 6] = {
    use Builtin as B;
    [B::ShiftLeft, B::ShiftRight, B::UnsignedShr, B::CountOnes, B::LeadingZeros, B::TrailingZeros]
};
const BIT_CORNERS: [i64; 11] = [8, 16, 32, 64, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 62];

/// What a domain is asked to build.
#[derive(Clone, Copy, Debug)]
pub struct Goal<'a> {
    /// What the case is for.
    pub purpose: Purpose,
    /// The name of the tree that the sketches are of.
    pub tree: &'a str,
    /// One sketch, or one for each premise of a law.
    pub sketches: &'a [Sketch],
    /// What is likely to get a hole past the guards.
    pub clues: &'a Clues,
}

/// What a case is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A rule rewrites the sketched node.
    Rewrite,
    /// A rule that reads a context rewrites it, so the nodes above it matter.
    RewriteInContext,
    /// The sketches are the premises of a law.
    Premises,
    /// The sketches are two atoms that could be identical.
    Atoms,
    /// A property states facts about the sketched node.
    Facts,
}

impl Purpose {
    /// Whether the case is made of facts, and not a tree.
    pub fn is_for_law(self) -> bool {
        matches!(self, Self::Premises | Self::Atoms)
    }
}

/// The patterns and constants in a rule's definition and in the functions that it calls, the nearest first.
#[derive(Debug, Default)]
pub struct Clues {
    /// By tree, the sketches of each pattern.
    shapes: IndexMap<String, Vec<Vec<Sketch>>>,
    variants: FxHashSet<String>,
    calls: FxHashSet<String>,
    texts: IndexSet<String>,
    numbers: IndexSet<i64>,
}

impl Clues {
    /// A shape that the code looks for in nodes of this tree. Those nearest to the rule are likeliest.
    pub fn shape(&self, tree: &str, rng: &mut Rng) -> Option<&Sketch> {
        let patterns = self.shapes.get(tree)?;
        let bound = rng.usize(..patterns.len());
        let sketches = &patterns[rng.usize(..=bound)];
        rng.choice(sketches)
    }

    /// Whether a pattern or a constant names this variant.
    pub fn mentions(&self, variant: &str) -> bool {
        self.variants.contains(variant)
    }

    /// Whether the code calls this function or property.
    pub fn calls(&self, function: &str) -> bool {
        self.calls.contains(function)
    }

    /// The strings in the code.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    /// The numbers in the code.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = i64> {
        self.numbers.iter().copied()
    }

    fn gather(pack: &LoadedPack, target: Target, rng: &mut Rng) -> Self {
        let program = pack.program();
        let mut clues = Self::default();
        for pattern in target.clauses(pack).into_iter().filter_map(Clause::pattern) {
            clues.note_pattern(pack, pattern, &[], rng);
        }
        let mut pending = VecDeque::from(target.exprs(pack));
        while let Some(body) = pending.pop_front() {
            for expr in body.descendants() {
                let leading =
                    expr.own_tests().into_iter().filter_map(|(pattern, clauses)| Some((pattern?, clauses)));
                let in_clauses =
                    expr.own_clauses().filter_map(Clause::pattern).map(|pattern| (pattern, &[][..]));
                for (pattern, clauses) in leading.chain(in_clauses) {
                    clues.note_pattern(pack, pattern, clauses, rng);
                }
                clues.note_constant(program, expr);
                // An eager property has an arm for every kind of node, which says nothing about this rule.
                if let Some(id) = expr.callee()
                    && clues.calls.insert(program[id].header.name.clone())
                    && program[id].kind != FunctionKind::EagerProperty
                {
                    pending.extend(&program[id].body);
                }
            }
        }
        clues
    }

    fn note_variant(&mut self, program: &Program, ty: &Type, variant: usize) {
        self.variants
            .extend(program.definition(ty).map(|definition| definition.variants[variant].name.clone()));
    }

    fn note_constant(&mut self, program: &Program, expr: &Expr) {
        match &expr.kind {
            ExprKind::Literal(Literal::Str(text)) => drop(self.texts.insert(text.clone())),
            ExprKind::Literal(Literal::Int(number)) => drop(self.numbers.insert(*number)),
            ExprKind::Builtin(builtin, _) if COUNTS_BITS.contains(builtin) => {
                self.numbers.extend(BIT_CORNERS)
            }
            ExprKind::Construct(variant, fields) if fields.is_empty() => {
                self.note_variant(program, &expr.ty, *variant)
            }
            _ => {}
        }
    }

    /// Notes the outermost parts of a pattern that are trees, and the constants in it.
    fn note_pattern(&mut self, pack: &LoadedPack, pattern: &Pattern, clauses: &[Clause], rng: &mut Rng) {
        let program = pack.program();
        let mut pending = vec![(pattern, false)];
        while let Some((part, within_tree)) = pending.pop() {
            let tree = program.definition(&part.ty).filter(|definition| definition.shape == Shape::Tree);
            if let PatternKind::Constant(value) = &part.kind {
                self.note_constant(program, value);
            }
            if let (PatternKind::Variant(variant, ..), None) = (&part.kind, tree) {
                self.note_variant(program, &part.ty, *variant);
            }
            if let Some(tree) = tree.filter(|_| !within_tree && part.variants().is_some()) {
                let patterns = self.shapes.values().map(Vec::len).sum::<usize>();
                let sketcher = Sketcher::new(pack, &[part], clauses, (patterns + 1) << 16);
                let sketches: Vec<_> = (0..SKETCHES_PER_CLUE).map(|_| sketcher.sketch(part, rng)).collect();
                self.variants.extend(variant_names(&sketches));
                self.shapes.entry(tree.header.name.clone()).or_default().push(sketches);
            }
            pending.extend(part.children().into_iter().map(|child| (child, within_tree || tree.is_some())));
        }
    }
}

/// The goals of one target.
pub(super) struct Goals {
    purpose: Purpose,
    tree: String,
    sketches: Vec<Vec<Sketch>>,
    clues: Clues,
}

impl Goals {
    pub fn of(pack: &LoadedPack, target: Target, rng: &mut Rng) -> Self {
        let program = pack.program();
        let mut clues = Clues::gather(pack, target, rng);
        let (purpose, tree, sketches): (_, &Type, Vec<Vec<Sketch>>) = match target {
            Target::Rule(id) => {
                let rule = &program[id];
                let arms = rule.arms.iter().map(|arm| (vec![&arm.pattern], &arm.clauses[..])).collect();
                let purpose =
                    if rule.contexts.is_empty() { Purpose::Rewrite } else { Purpose::RewriteInContext };
                (purpose, &rule.tree, draw(pack, arms, rng))
            }
            Target::Law(id) => {
                let law = pack.law(id);
                let spells = matches!(law.conclusion, Conclusion::Spelling(_));
                let sketches = draw(pack, vec![(law.premises.iter().collect(), &law.clauses)], rng);
                (
                    if spells { Purpose::Atoms } else { Purpose::Premises },
                    &program[id.inference].fact,
                    sketches,
                )
            }
            Target::Property(id) => {
                let tree = &program[id].params()[0].ty;
                let name = program.type_name(tree);
                let shape = |_| {
                    vec![clues.shape(&name, rng).filter(|_| rng.u8(..4) > 0).cloned().unwrap_or(Sketch::Any)]
                };
                (Purpose::Facts, tree, (0..SKETCHES).map(shape).collect())
            }
        };
        let mut pending: Vec<&Sketch> = sketches.iter().flatten().collect();
        clues.variants.extend(variant_names(pending.iter().copied()));
        while let Some(sketch) = pending.pop() {
            match sketch {
                Sketch::Str(text) => drop(clues.texts.insert(text.clone())),
                Sketch::Int(number) => drop(clues.numbers.insert(*number)),
                _ => pending.extend(sketch.parts()),
            }
        }
        Self { purpose, tree: program.type_name(tree), sketches, clues }
    }

    pub fn clues(&self) -> &Clues {
        &self.clues
    }

    pub fn any(&self, rng: &mut Rng) -> Goal<'_> {
        self.goal(&self.sketches[rng.usize(..self.sketches.len())])
    }

    /// One for each combination of arm, or-alternatives and operand order.
    pub fn distinct(&self) -> Vec<Goal<'_>> {
        let distinct: IndexSet<&Vec<Sketch>> = self.sketches.iter().collect();
        distinct.into_iter().map(|sketches| self.goal(sketches)).collect()
    }

    fn goal<'g>(&'g self, sketches: &'g [Sketch]) -> Goal<'g> {
        Goal { purpose: self.purpose, tree: &self.tree, sketches, clues: &self.clues }
    }
}

/// Sketches of each arm in turn.
fn draw(pack: &LoadedPack, arms: Vec<(Vec<&Pattern>, &[Clause])>, rng: &mut Rng) -> Vec<Vec<Sketch>> {
    let arms: Vec<_> = arms
        .iter()
        .map(|(patterns, clauses)| (Sketcher::new(pack, patterns, clauses, 0), patterns))
        .collect();
    let turns = arms.iter().cycle().take(SKETCHES.max(arms.len()));
    turns
        .map(|(sketcher, patterns)| patterns.iter().map(|pattern| sketcher.sketch(pattern, rng)).collect())
        .collect()
}
