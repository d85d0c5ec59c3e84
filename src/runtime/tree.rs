//! What every tree offers to Rust code.

use std::fmt::Debug;
use std::hash::Hash;

use super::node::{Kind, Node};
use super::walk::{self, Order, Walk};

/// A tree that a rule file declares. A value is a handle: cloning it copies a pointer.
///
/// The traversals take the type of node to stop at from the closure, and cross other trees on the way: a
/// closure over expressions, given to a plan, reaches the expressions of its subqueries too.
pub trait Tree: Walk + Clone + Eq + Hash + Debug + 'static {
    /// The enum of the tree's variants.
    type Kind: Kind;

    #[doc(hidden)]
    fn node(&self) -> &Node<Self::Kind>;

    /// A node of this variant.
    fn new(kind: Self::Kind) -> Self;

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
