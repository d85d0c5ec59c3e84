//! Rules over a Rust type that already exists. A value is lifted into a mirror, which is an ordinary tree,
//! and the rewritten mirror is lowered again. Each lifted node remembers its original, so that lowering
//! rebuilds only what changed.

pub(crate) mod fields;
mod lifter;
mod lowerer;
pub(crate) mod moving;
pub(crate) mod places;

use std::error::Error;
use std::fmt;
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};

pub use fields::{Built, Pointer, lower_beside, lower_each};
pub use lifter::Lifter;
pub use lowerer::Lowerer;
use moving::Heft;
use places::Places;

use super::executor::{Executor, Run};
use super::node::Kind;
use super::tree::Tree;
use super::walk::Visitor;

/// The mirror that an `extern tree` declares. The macro implements this.
pub trait ExternTree: Mirrors<&'static str, Of = <Self as ExternTree>::Foreign> {
    /// The Rust type that it mirrors, with `'static` for any lifetime.
    type Foreign: Clone + 'static;
}

/// The conversions of a mirror, where its Rust type has the lifetime of `S`, which is a `&str`.
#[doc(hidden)]
pub trait Mirrors<S>: Tree {
    /// The Rust type.
    type Of: Clone;

    fn lift_declared<'a>(foreign: &'a Self::Of, lifter: &mut Lifter<'a, S>) -> Option<Self>
    where
        S: 'a;

    fn lift_other<'a>(foreign: &'a Self::Of, lifter: &mut Lifter<'a, S>) -> Self
    where
        S: 'a;

    /// A Rust value made from the node's fields alone.
    fn build(&self, lowerer: &Lowerer<'_, S>) -> Lowered<Self::Of>;

    /// `original`, whose mirror is `old`, with this node's fields. Unless `edited`, only nodes differ in them.
    fn patch(
        &self,
        old: &Self,
        original: &Self::Of,
        edited: bool,
        lowerer: &Lowerer<'_, S>,
    ) -> Lowered<Self::Of>;

    fn heft(&self) -> Heft;

    /// Whether all children of this declared node can be taken out of its original.
    fn opens(&self, foreign: &Self::Of) -> bool;

    /// Shows each with its place in a Rust value of this variant.
    fn show_places(&self, foreign: &mut Self::Of, places: &mut impl Places<S>) -> Lowered<()>;

    // These call the user's `Traverse`, so that generic code needs no second bound.
    fn children_of(node: &Self::Of) -> Vec<&Self::Of>;
    fn with_children_of(node: Self::Of, children: Vec<Self::Of>) -> Lowered<Self::Of>;
    fn opens_other(any: &mut Self::Of) -> bool;
    fn identity_of(node: &Self::Of) -> Option<impl Hash>;
    fn are_identical(one: &Self::Of, other: &Self::Of) -> bool;
    fn finished(node: Self::Of, original: Option<&Self::Of>) -> Lowered<Self::Of>;
}

/// How to get through the variants that an `extern tree` leaves out. Implement it for the mirror.
///
/// For a Rust type with a lifetime, name that: `impl<'a> Traverse<Ast<'a>>`. For each other tree that `Other` is
/// declared to hold, implement it once more: `impl Traverse<ast::Stmt, ast::Expr>`.
#[diagnostic::on_unimplemented(
    message = "the `extern tree` `{Self}` needs `impl treewright::Traverse`",
    note = "its `children` and `with_children` lead through the variants that the rule file leaves out"
)]
pub trait Traverse<F = <Self as ExternTree>::Foreign, C = F>: ExternTree {
    /// The nearest nodes below this one. It does not look into those of another tree that `Other` holds.
    fn children(node: &F) -> Vec<&C>;

    /// The node with these in place of its [`children`](Self::children), in the same order.
    fn with_children(node: F, children: Vec<C>) -> Result<F, LowerError>;

    /// The same [`children`](Self::children), for [`Lifted::rewrite`] to move. Return `Some` for all nodes or for none.
    fn children_mut(_node: &mut F) -> Option<Vec<&mut C>> {
        None
    }

    /// What to compare, to tell whether two undeclared nodes are equal: usually `Some(node)`. By default
    /// each is equal only to itself, and a pattern such as `Subtract(x, x)` does not match a pair of them.
    fn identity(_node: &F) -> Option<impl Eq + Hash> {
        None::<()>
    }

    /// Sees each node that lowering makes, to bring derived parts up to date or to refuse it. If only its
    /// children were replaced, `original` is what it was before, unless [`Lifted::rewrite`] has taken that apart.
    fn finish(node: F, _original: Option<&F>) -> Result<F, LowerError> {
        Ok(node)
    }
}

/// The mirror that an `extern enum` or an `extern record` declares.
pub trait Mirror<S>: Sized {
    /// The Rust type that it mirrors.
    type Foreign;

    /// The mirror of a value, unless that is of no declared variant.
    fn lift<'a>(foreign: &'a Self::Foreign, lifter: &mut Lifter<'a, S>) -> Option<Self>
    where
        S: 'a;

    /// A new Rust value.
    fn lower(&self, lowerer: &Lowerer<'_, S>) -> Lowered<Self::Foreign>;

    /// The Rust value for one that stands where `old` stood, with what the mirror leaves out of `original`.
    fn patch(
        &self,
        _old: &Self,
        _original: &Self::Foreign,
        _edited: bool,
        lowerer: &Lowerer<'_, S>,
    ) -> Lowered<Self::Foreign> {
        self.lower(lowerer)
    }
}

/// A Rust value with its mirror, on which rules run.
///
/// ```text
/// let lifted = Lifted::<rules::Expr>::new(&expr);
/// let run = executor.run(lifted.tree());
/// let rewritten = lifted.lower(&run.tree)?;
/// ```
///
/// For a Rust type with a lifetime, write `Lifted::<rules::Expr, _>`.
pub struct Lifted<'a, T, S = &'static str> {
    tree: T,
    lifter: Lifter<'a, S>,
}

impl<'a, S: 'a, T: Mirrors<S>> Lifted<'a, T, S> {
    /// Mirrors a value.
    pub fn new(foreign: &'a T::Of) -> Self {
        let mut lifter = Lifter::new();
        Self { tree: lifter.node(foreign), lifter }
    }

    /// The mirror.
    pub fn tree(&self) -> &T {
        &self.tree
    }

    /// The Rust value for a node that rules made from the mirror, or from a part of it.
    pub fn lower<N: Mirrors<S>>(&self, node: &N) -> Result<N::Of, LowerError> {
        Lowerer::new(&self.lifter, node.size()).lower(node)
    }

    /// Lifts a value, runs rules on it, and lowers the result. What they leave alone is moved, and not cloned.
    ///
    /// After an error the value is gone. If you need it then, use [`new`](Self::new) and [`lower`](Self::lower).
    pub fn rewrite(mut foreign: T::Of, executor: &Executor) -> Result<(T::Of, Run<T>), LowerError> {
        let place = &raw mut foreign;
        // SAFETY: the value stays where it is, and only `moving::lower` changes it.
        let Lifted { tree, lifter } = Lifted::<T, S>::new(unsafe { &*place });
        let run = executor.run(&tree);
        if !run.tree.ptr_eq(&tree) {
            // SAFETY: the tree has just been lifted from that place.
            unsafe { moving::lower(&lifter, place, &tree, &run.tree) }?;
        }
        Ok((foreign, run))
    }

    /// The Rust value for a tree that was never lifted, and holds no `Other`.
    pub fn build(tree: &T) -> Result<T::Of, LowerError> {
        Lowerer::new(&Lifter::new(), 0).lower(tree)
    }

    /// The same for any tree, such as one that the verifier has built.
    ///
    /// `others` has a value of each variant that the `extern tree` leaves out. An `Other` node becomes one of those
    /// that have as many children, chosen by its token.
    pub fn build_with(tree: &T, others: &'a [T::Of]) -> Result<T::Of, LowerError> {
        let others = others.iter().filter(|other| T::lift_declared(other, &mut Lifter::new()).is_none());
        Lowerer::new(&Lifter::with_stand_ins::<T>(others), 0).lower(tree)
    }
}

impl<T: fmt::Debug, S> fmt::Debug for Lifted<'_, T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lifted").field(&self.tree).finish()
    }
}

/// A rewritten mirror has no Rust value: a constructor refused it, say, or a number does not fit.
#[derive(Debug)]
pub struct LowerError(Box<dyn Error + Send + Sync>);

impl LowerError {
    /// Wraps an error or a message.
    pub fn from_source(source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(source.into())
    }

    /// The error that this one wraps.
    pub fn into_source(self) -> Box<dyn Error + Send + Sync> {
        self.0
    }
}

impl fmt::Display for LowerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Error for LowerError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}

/// What lowering returns.
pub type Lowered<T> = Result<T, LowerError>;

/// Which value a node was lifted from: the number of a [`Lifter`], then a position among its originals.
/// A node that a constructor built has 0. It is no part of a node's identity.
#[derive(Default)]
pub struct Origin(AtomicU64);

/// The bit of an origin which says that `with` made the node. It lies above any position.
const EDITED: u64 = 1 << 31;

fn origin<T: Tree>(node: &T) -> Option<&AtomicU64> {
    T::Kind::origin(node.node().cache()).map(|origin| &origin.0)
}

/// Gives a node that differs from another only in its children the same origin.
#[inline]
pub(crate) fn inherit_origin<T: Tree>(new: T, old: &T) -> T {
    pass_origin(&new, old, false);
    new
}

/// Gives the result of a `with` the origin of its subject.
#[inline]
pub fn edited<T: Tree>(new: T, old: &T) -> T {
    pass_origin(&new, old, true);
    new
}

#[inline]
pub(crate) fn pass_origin<T: Tree>(new: &T, old: &T, edited: bool) {
    if let (Some(to), Some(from)) = (origin(new), origin(old)) {
        to.store(from.load(Ordering::Relaxed) | if edited { EDITED } else { 0 }, Ordering::Relaxed);
    }
}

/// The addresses of the nodes in a value. Nodes that are equal may differ in what their mirrors leave out.
#[derive(Default, PartialEq)]
pub struct Addresses(Vec<usize>);

impl Visitor<'_> for Addresses {
    fn node<T: Tree>(&mut self, node: &T) {
        self.0.push(node.node().address());
    }
}

/// A Rust value with the children of another.
pub fn adopt<S, T: Mirrors<S>>(foreign: T::Of, other: &T::Of) -> Lowered<T::Of> {
    T::with_children_of(foreign, T::children_of(other).into_iter().cloned().collect())
}

/// An undeclared variant has no room for another number of children.
pub fn same_number(expected: usize, found: usize) -> Lowered<()> {
    let message = || format!("a rule changed the number of a node's children from {expected} to {found}");
    if expected == found { Ok(()) } else { Err(LowerError::from_source(message())) }
}

/// The error for a new node of a variant that is only ever taken apart.
pub fn unbuildable(variant: &str) -> LowerError {
    LowerError::from_source(format!("`{variant}` cannot be built: its form has `..`, and it has no `build`"))
}
