//! What every tree offers to Rust code.

use std::fmt::Debug;
use std::hash::Hash;

use super::collections::Id;
use super::node::{Kind, Node};
use super::notation::{Notate, TermWriter};
use super::walk::{self, Order, Walk};

/// A tree that a rule file declares. A value is a handle: cloning it copies a pointer.
///
/// The traversals take the type of node to stop at from the closure, and cross other trees on the way: a
/// closure over expressions, given to a plan, reaches the expressions of its subqueries too.
pub trait Tree: Walk + Notate + Clone + Eq + Hash + Debug + 'static {
    /// The enum of the tree's variants.
    type Kind: Kind;

    #[doc(hidden)]
    fn node(&self) -> &Node<Self::Kind>;

    /// A node of this variant.
    fn new(kind: Self::Kind) -> Self;

    /// What `Display` prints, if the tree has that.
    #[doc(hidden)]
    fn displayed(&self) -> Option<String> {
        None
    }

    /// The tree as it is written in an example: `Add(Num(0), Var("x"))`. A value of an extern type is written by
    /// its `Debug`. Past a [`size`](Self::size) of 4,000,000, a shared node is written once, as `n1 @ Add(..)`, and
    /// then as `n1`.
    fn to_term(&self) -> String {
        TermWriter::text_of(|writer| self.notate(writer))
    }

    /// A number above that of every id in the tree.
    fn id_limit(&self) -> u32 {
        self.node().id_limit()
    }

    /// The number of nodes, a shared one counted at each use. It saturates at `u32::MAX`.
    fn size(&self) -> usize {
        self.node().size() as usize
    }

    /// The number of nodes on the longest path down. A leaf has 1.
    fn depth(&self) -> usize {
        self.node().depth() as usize
    }

    /// Whether the two are one allocation, as a subtree that no rewrite touched is with its original.
    fn ptr_eq(&self, other: &Self) -> bool {
        self.node().address() == other.node().address()
    }

    /// The nodes of type `T` in this node's own fields, in order.
    fn children<T: Tree>(&self) -> Vec<&T> {
        walk::children(self).into_vec()
    }

    /// The node with what `replace` makes of its children of the same type. `None` if that keeps them all.
    fn map_children(&self, mut replace: impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        walk::map_children(self, &mut replace)
    }

    /// Offers every id of type `I` to `replace`. `None` keeps the id.
    #[must_use]
    fn map_ids<I: Id>(&self, mut replace: impl FnMut(I) -> Option<I>) -> Self {
        walk::map_ids(self, &mut replace).unwrap_or_else(|| self.clone())
    }

    /// Calls `visit` on every node of type `T`, parents first.
    fn for_each<'a, T: Tree>(&'a self, mut visit: impl FnMut(&'a T)) {
        walk::for_each(self, &mut visit);
    }

    /// Offers every node of type `T` to `rewrite`, parents first, and goes on into what it returns.
    /// `None` keeps the node.
    #[must_use]
    fn transform_down<T: Tree>(&self, mut rewrite: impl FnMut(&T) -> Option<T>) -> Self {
        walk::rewrite(self, Order::TopDown, &mut rewrite)
    }

    /// Offers every node of type `T` to `rewrite`, children first. `None` keeps the node.
    #[must_use]
    fn transform_up<T: Tree>(&self, mut rewrite: impl FnMut(&T) -> Option<T>) -> Self {
        walk::rewrite(self, Order::BottomUp, &mut rewrite)
    }
}
