//! Traversal that crosses tree types. Generated code says where a value's nodes and ids are; the visitors
//! and mappers here pick out one type among them. The type tests fold away at compile time.

use std::any::Any;
use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::collections::{Id, IdSet};
use super::fault::Fault;
use super::foreign::inherit_origin;
use super::tree::Tree;
use super::work::walkable;

/// A node or another value whose fields hold nodes or ids. Neither method looks inside those nodes.
pub trait Walk: Sized {
    /// Shows each to the visitor, in field order.
    fn visit<'a>(&'a self, visitor: &mut impl Visitor<'a>);

    /// The value with the mapper's replacements, or `None` if it made none.
    fn map(&self, mapper: &mut impl Mapper) -> Option<Self>;
}

/// Is shown nodes and ids.
pub trait Visitor<'a> {
    /// Sees a node.
    fn node<T: Tree>(&mut self, node: &'a T);

    /// Sees an id.
    #[inline]
    fn id<I: Id>(&mut self, _id: I) {}

    /// Sees a set of ids.
    #[inline]
    fn ids<I: Id>(&mut self, _ids: &IdSet<I>) {}
}

/// Replaces nodes and ids. `None` keeps one.
pub trait Mapper {
    /// Replaces a node.
    fn node<T: Tree>(&mut self, node: &T) -> Option<T>;

    /// Replaces an id.
    #[inline]
    fn id<I: Id>(&mut self, _id: I) -> Option<I> {
        None
    }

    /// Replaces members of a set of ids.
    #[inline]
    fn ids<I: Id>(&mut self, _ids: &IdSet<I>) -> Option<IdSet<I>> {
        None
    }
}

/// Whether parents or children come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Parents first.
    TopDown,
    /// Children first.
    BottomUp,
}

#[inline]
pub(crate) fn cast_ref<A: 'static, B: 'static>(value: &A) -> Option<&B> {
    (value as &dyn Any).downcast_ref()
}

#[inline]
pub(crate) fn cast<A: 'static, B: 'static>(mut value: Option<A>) -> Option<B> {
    (&mut value as &mut dyn Any).downcast_mut::<Option<B>>().and_then(Option::take)
}

/// The node with its children and ids replaced.
#[inline]
pub fn map_fields<T: Tree>(node: &T, mapper: &mut impl Mapper) -> Option<T> {
    node.node().enter(|| node.map(mapper).map(|new| inherit_origin(new, node)))
}

#[inline]
fn visit_fields<'a, T: Tree>(node: &'a T, visitor: &mut impl Visitor<'a>) {
    node.node().enter(|| node.visit(visitor));
}

/// The nodes of type `C` in the node's own fields.
#[inline]
pub fn children<T: Tree, C: Tree>(node: &T) -> SmallVec<[&C; 8]> {
    struct Children<'a, 'b, C>(&'b mut SmallVec<[&'a C; 8]>);
    impl<'a, C: Tree> Visitor<'a> for Children<'a, '_, C> {
        #[inline]
        fn node<T: Tree>(&mut self, node: &'a T) {
            if let Some(child) = cast_ref(node) {
                self.0.push(child);
            }
        }
    }
    let mut found = SmallVec::new();
    node.visit(&mut Children(&mut found));
    found
}

/// Counts the nodes that it is shown.
#[derive(Default)]
pub struct Count(pub i64);

impl Visitor<'_> for Count {
    #[inline]
    fn node<T: Tree>(&mut self, _: &T) {
        self.0 += 1;
    }
}

/// Given how many nodes each part of a value holds: the part with the node at this position, and the position in it.
pub fn locate(counts: impl IntoIterator<Item = i64>, mut position: i64) -> Option<(i64, i64)> {
    (0..).zip(counts).find_map(|(part, count)| {
        position -= count;
        (position < 0).then_some((part, position + count))
    })
}

/// The node with its children of the same type replaced.
pub fn map_children<C: Tree>(node: &C, replace: &mut dyn FnMut(&C) -> Option<C>) -> Option<C> {
    struct Children<'f, C>(&'f mut dyn FnMut(&C) -> Option<C>);
    impl<C: Tree> Mapper for Children<'_, C> {
        #[inline]
        fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
            cast((self.0)(cast_ref(node)?))
        }
    }
    map_fields(node, &mut Children(replace))
}

pub(crate) fn for_each<'a, R: Tree, T: Tree>(root: &'a R, see: &mut dyn FnMut(&'a T)) {
    struct Each<'a, 'f, T>(&'f mut dyn FnMut(&'a T));
    impl<'a, T: Tree> Visitor<'a> for Each<'a, '_, T> {
        fn node<N: Tree>(&mut self, node: &'a N) {
            if let Some(node) = cast_ref(node) {
                (self.0)(node);
            }
            visit_fields(node, self);
        }
    }
    Each(see).node(root);
}

pub(crate) fn rewrite<R: Tree, T: Tree>(
    root: &R,
    order: Order,
    replace: &mut dyn FnMut(&T) -> Option<T>,
) -> R {
    struct Rewrite<'f, T>(Order, &'f mut dyn FnMut(&T) -> Option<T>);
    impl<T: Tree> Rewrite<'_, T> {
        fn offer<N: Tree>(&mut self, node: &N) -> Option<N> {
            cast((self.1)(cast_ref(node)?)).filter(|new| new != node)
        }
    }
    impl<T: Tree> Mapper for Rewrite<'_, T> {
        fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
            if self.0 == Order::TopDown {
                let Some(new) = self.offer(node) else { return map_fields(node, self) };
                // Replacements can go on below one another, however shallow each is.
                super::grow(|| map_fields(&new, self)).or(Some(new))
            } else {
                let new = map_fields(node, self);
                self.offer(new.as_ref().unwrap_or(node)).or(new)
            }
        }
    }
    Rewrite(order, replace).node(root).unwrap_or_else(|| root.clone())
}

/// The tree with another node at the end of a path, and how many children the nodes on the way have.
pub(crate) fn replace_at<T: Tree>(root: &T, path: &[u32], replacement: &dyn Any) -> (Option<T>, usize) {
    struct Replace<'a> {
        /// How many children come before the one that is wanted.
        before: Option<u32>,
        rest: &'a [u32],
        replacement: &'a dyn Any,
        children: usize,
    }
    impl Mapper for Replace<'_> {
        fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
            self.children += 1;
            let before = self.before?;
            self.before = before.checked_sub(1);
            match self.rest.split_first() {
                _ if before > 0 => None,
                None => self.replacement.downcast_ref().cloned(),
                Some((&wanted, rest)) => {
                    let mut inner = Replace { before: Some(wanted), rest, ..*self };
                    let new = map_fields(node, &mut inner);
                    self.children = inner.children;
                    new
                }
            }
        }
    }
    let mut replace = Replace { before: Some(0), rest: path, replacement, children: 0 };
    (replace.node(root), replace.children)
}

/// The node with its ids replaced, each at every use.
pub(crate) fn map_ids<T: Tree, I: Id>(root: &T, replace: &mut dyn FnMut(I) -> Option<I>) -> Option<T> {
    struct Ids<'t, 'f, I>(&'t mut Transform<'f, I>);
    impl<I: Id> Mapper for Ids<'_, '_, I> {
        fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
            (node.id_limit() > 0).then(|| map_fields(node, self))?
        }

        fn id<J: Id>(&mut self, id: J) -> Option<J> {
            self.0.id(id)
        }

        fn ids<J: Id>(&mut self, ids: &IdSet<J>) -> Option<IdSet<J>> {
            self.0.ids(ids)
        }
    }
    Ids(&mut Transform::new(!0, &mut |id: &I| Ok(replace(*id)))).node(root)
}

/// The language's `transform`, over nodes or ids of type `T`. It does not enter a replacement.
pub struct Transform<'f, T> {
    kinds: u64,
    replace: &'f mut dyn FnMut(&T) -> Result<Option<T>, Fault>,
    outcome: Result<(), Fault>,
}

impl<'f, T: 'static> Transform<'f, T> {
    /// Subtrees with none of `kinds` are skipped.
    #[inline]
    pub fn new(kinds: u64, replace: &'f mut dyn FnMut(&T) -> Result<Option<T>, Fault>) -> Self {
        Self { kinds, replace, outcome: Ok(()) }
    }

    /// The fault that ended the walk, if any.
    #[inline]
    pub fn finish(self) -> Result<(), Fault> {
        self.outcome
    }

    #[inline]
    fn offer<V: 'static>(&mut self, value: &V) -> Option<V> {
        let value = cast_ref(value).filter(|_| self.kinds != 0)?;
        cast((self.replace)(value).unwrap_or_else(|fault| {
            (self.kinds, self.outcome) = (0, Err(fault));
            None
        }))
    }
}

impl<T: 'static> Mapper for Transform<'_, T> {
    fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
        if node.node().kinds() & self.kinds == 0 {
            return None;
        }
        self.offer(node).or_else(|| {
            if let Err(fault) = walkable(node.size())
                && self.kinds != 0
            {
                (self.kinds, self.outcome) = (0, Err(fault));
            }
            map_fields(node, self)
        })
    }

    #[inline]
    fn id<I: Id>(&mut self, id: I) -> Option<I> {
        self.offer(&id)
    }

    fn ids<I: Id>(&mut self, ids: &IdSet<I>) -> Option<IdSet<I>> {
        cast_ref::<_, T>(&I::from_number(0))?;
        Some(ids.iter().map(|id| self.offer(&id).unwrap_or(id)).collect()).filter(|new| new != ids)
    }
}

/// The language's `collect`, over nodes or ids of type `T`, parents first.
pub struct Collect<'f, T> {
    kinds: u64,
    see: &'f mut dyn FnMut(&T) -> Result<(), Fault>,
    outcome: ControlFlow<Fault>,
}

impl<'f, T: 'static> Collect<'f, T> {
    /// Subtrees with none of `kinds` are skipped.
    #[inline]
    pub fn new(kinds: u64, see: &'f mut dyn FnMut(&T) -> Result<(), Fault>) -> Self {
        Self { kinds, see, outcome: ControlFlow::Continue(()) }
    }

    /// The fault that ended the walk, if any.
    #[inline]
    pub fn finish(self) -> Result<(), Fault> {
        self.outcome.break_value().map_or(Ok(()), Err)
    }

    #[inline]
    fn offer<V: 'static>(&mut self, value: &V) {
        if let Some(value) = cast_ref(value).filter(|_| self.kinds != 0)
            && let Err(fault) = (self.see)(value)
        {
            (self.kinds, self.outcome) = (0, ControlFlow::Break(fault));
        }
    }
}

impl<'a, T: 'static> Visitor<'a> for Collect<'_, T> {
    fn node<N: Tree>(&mut self, node: &'a N) {
        if node.node().kinds() & self.kinds == 0 {
            return;
        }
        self.offer(node);
        match walkable(node.size()) {
            Err(fault) if self.kinds != 0 => (self.kinds, self.outcome) = (0, ControlFlow::Break(fault)),
            _ => visit_fields(node, self),
        }
    }

    #[inline]
    fn id<I: Id>(&mut self, id: I) {
        self.offer(&id);
    }

    fn ids<I: Id>(&mut self, ids: &IdSet<I>) {
        if cast_ref::<_, T>(&I::from_number(0)).is_some() {
            ids.iter().for_each(|id| self.offer(&id));
        }
    }
}
