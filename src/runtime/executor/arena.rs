//! Rules over an IR whose values are indexes into a graph. The values are read as trees that share their operands,
//! and what the rules change is written back.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::forest::{Forest, Roots};
use super::{Executor, Run, state};
use crate::runtime::grow;
use crate::runtime::param::with_params;
use crate::runtime::tree::Tree;
use crate::runtime::walk::children;

/// An IR whose values are indexes, for [`Executor::run_arena`].
pub trait Arena {
    /// A value of the IR.
    type Index: Copy + Eq + Hash;
    /// The tree that the rules are written over.
    type Tree: Tree;

    /// The node for a value, with what `operand` makes of each of its operands.
    ///
    /// Equal nodes must mean equal values. So one that has an effect, or that closes a loop, or that the tree has no
    /// variant for, is a leaf that holds its index.
    fn read(&self, value: Self::Index, operand: &mut dyn FnMut(Self::Index) -> Self::Tree) -> Self::Tree;

    /// Defines a new value just before the definition of `at`. `operands` are the values of the node's children.
    fn write(&mut self, node: &Self::Tree, operands: &[Self::Index], at: Self::Index) -> Self::Index;

    /// Whether `value` is defined wherever `at` is about to be.
    fn is_available(&self, value: Self::Index, at: Self::Index) -> bool;

    /// Makes all uses of `old` those of `new`. `old` is not asked about again, except as an operand.
    fn replace(&mut self, old: Self::Index, new: Self::Index);
}

impl Executor {
    /// Rewrites these values of an arena, which are listed with definitions before uses. A value is rewritten once,
    /// however many others use it, and one that comes out equal to an available one is replaced by that.
    ///
    /// The run has a tree for each value. The first number of a path is a position among them.
    pub fn run_arena<A: Arena>(
        &self,
        arena: &mut A,
        values: impl IntoIterator<Item = A::Index>,
    ) -> Run<Vec<A::Tree>> {
        let mut values: Vec<A::Index> = values.into_iter().collect();
        let count = values.len();
        let mut listed = FxHashSet::with_capacity_and_hasher(count, FxBuildHasher);
        values.retain(|value| listed.insert(*value));
        let mut reader = Reader {
            trees: FxHashMap::with_capacity_and_hasher(2 * count, FxBuildHasher),
            distinct: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher),
            order: Vec::with_capacity(count),
        };
        let forest = Forest::new(Roots(values.iter().map(|value| reader.tree(arena, *value)).collect()));
        let Some(first) = forest.roots().first() else {
            return Run::idle(Vec::new(), self.schedule().clone());
        };
        let run = with_params(&self.params, || state::run(self.schedule(), self.options, &forest, first));

        let operands: Vec<A::Index> =
            reader.order.drain(..).filter(|value| !listed.contains(value)).collect();
        let mut writer =
            Writer { arena, reader, values: FxHashMap::with_capacity_and_hasher(2 * count, FxBuildHasher) };
        for operand in operands {
            writer.record(writer.reader.trees[&operand].clone(), operand);
        }
        values.into_iter().zip(run.tree.roots()).for_each(|(value, result)| writer.update(value, result));
        run.map(|forest| forest.roots().to_vec())
    }
}

struct Reader<I, T> {
    trees: FxHashMap<I, T>,
    /// Equal values share one node.
    distinct: FxHashMap<T, ()>,
    order: Vec<I>,
}

impl<I: Copy + Eq + Hash, T: Tree> Reader<I, T> {
    fn tree(&mut self, arena: &impl Arena<Index = I, Tree = T>, value: I) -> T {
        if let Some(known) = self.trees.get(&value) {
            return known.clone();
        }
        let read = grow(|| arena.read(value, &mut |operand| self.tree(arena, operand)));
        let tree = match self.distinct.entry(read) {
            Entry::Occupied(known) => known.key().clone(),
            Entry::Vacant(room) => room.insert_entry(()).key().clone(),
        };
        self.trees.insert(value, tree.clone());
        self.order.push(value);
        tree
    }
}

struct Writer<'a, A: Arena> {
    arena: &'a mut A,
    /// Has what each value is by now.
    reader: Reader<A::Index, A::Tree>,
    /// The values that are known to equal a tree.
    values: FxHashMap<A::Tree, SmallVec<[A::Index; 1]>>,
}

impl<A: Arena> Writer<'_, A> {
    /// How many of the latest values that equal a tree are asked whether they are available. A leaf that holds its
    /// index has one.
    const CANDIDATES: usize = 16;

    fn update(&mut self, value: A::Index, result: &A::Tree) {
        let original = self.reader.tree(self.arena, value);
        // Its operands have been updated, which may be all that there is to do.
        let current = self.arena.read(value, &mut |operand| self.reader.tree(self.arena, operand));
        // A leaf cannot be defined by itself. Its users hold the result all the same.
        let result = if original.depth() == 1 && holds(result, &original) { &current } else { result };
        let new = match self.available(result, value) {
            None if *result == current => value,
            known => known.unwrap_or_else(|| self.define(result, value)),
        };
        if new != value {
            self.arena.replace(value, new);
        }
        for tree in [&original, &current].into_iter().filter(|tree| *tree != result).chain([result]) {
            self.record(tree.clone(), new);
        }
        self.reader.trees.extend([value, new].map(|index| (index, result.clone())));
    }

    fn available(&self, tree: &A::Tree, at: A::Index) -> Option<A::Index> {
        let mut latest = self.values.get(tree)?.iter().rev().take(Self::CANDIDATES);
        latest.find(|value| self.arena.is_available(**value, at)).copied()
    }

    fn define(&mut self, tree: &A::Tree, at: A::Index) -> A::Index {
        let operands: SmallVec<[A::Index; 4]> = (children(tree).into_iter())
            .map(|child| self.available(child, at).unwrap_or_else(|| grow(|| self.define(child, at))))
            .collect();
        let value = self.arena.write(tree, &operands, at);
        self.record(tree.clone(), value);
        self.reader.trees.insert(value, tree.clone());
        value
    }

    fn record(&mut self, tree: A::Tree, value: A::Index) {
        let known = self.values.entry(tree).or_default();
        if known.last() != Some(&value) {
            known.push(value);
        }
    }
}

fn holds<T: Tree>(tree: &T, leaf: &T) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![tree]);
    while let Some(node) = pending.pop() {
        if node == leaf {
            return true;
        }
        pending.extend(children(node).into_iter().filter(|child: &&T| seen.insert(child.node().address())));
    }
    false
}
