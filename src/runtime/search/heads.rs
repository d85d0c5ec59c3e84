//! A head is a node without its children of the tree that is searched. Heads are interned.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::NONE;
use crate::runtime::node::{Kind, Role};
use crate::runtime::tagged::Tagged;
use crate::runtime::tree::Tree;
use crate::runtime::walk::{self, Mapper, cast, cast_ref, map_fields};

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) variant: u32,
    pub(super) is_constant: bool,
    /// The node itself, and those of other trees that it holds.
    pub(super) size: u32,
}

pub(super) struct Heads<T> {
    pub(super) all: Vec<Head>,
    /// The first node that had each.
    pub(super) samples: Vec<T>,
    /// By variant, the head of one that has no other fields than children.
    plain: Vec<u32>,
    /// By the node with `leaf` for each child.
    hollow: FxHashMap<T, SmallVec<[u32; 1]>>,
    pub(super) leaf: T,
}

fn is_kin<T: Tree>(node: &T, other: &T) -> bool {
    !T::Kind::MANY_TREES || node.node().kind().tree() == other.node().kind().tree()
}

/// The children that are of the node's own tree.
#[inline]
pub(super) fn children<T: Tree>(node: &T) -> SmallVec<[&T; 8]> {
    let mut all = walk::children(node);
    if T::Kind::MANY_TREES {
        all.retain(|child| is_kin(node, child));
    }
    all
}

/// The node with others in the places of those.
pub(super) fn with_children<'c, T: Tree>(node: &T, children: impl IntoIterator<Item = &'c T>) -> T {
    struct Replace<'n, T, I>(&'n T, I);
    impl<'c, T: Tree, I: Iterator<Item = &'c T>> Mapper for Replace<'_, T, I> {
        #[inline]
        fn node<N: Tree>(&mut self, node: &N) -> Option<N> {
            let old = cast_ref(node).filter(|old| is_kin(self.0, old))?;
            cast(self.1.next().filter(|new| !new.ptr_eq(old)).cloned())
        }
    }
    map_fields(node, &mut Replace(node, children.into_iter())).unwrap_or_else(|| node.clone())
}

/// The position of one of those children among the node's children of all trees.
pub(super) fn position_among_all<T: Tree>(node: &T, position: usize) -> u32 {
    struct Positions<'n, T>(&'n T, u32, Vec<u32>);
    impl<T: Tree> walk::Visitor<'_> for Positions<'_, T> {
        fn node<N: Tree>(&mut self, node: &N) {
            self.2.extend(cast_ref(node).is_some_and(|child| is_kin(self.0, child)).then_some(self.1));
            self.1 += 1;
        }
    }
    let mut positions = Positions(node, 0, Vec::new());
    node.visit(&mut positions);
    positions.2.get(position).copied().unwrap_or(0)
}

impl<T: Tree> Heads<T> {
    pub(super) fn new(root: &T) -> Self {
        let lowest = std::iter::successors(Some(root), |node| {
            children(*node).into_iter().min_by_key(|own| own.size())
        });
        let leaf = lowest.last().unwrap_or(root).clone();
        Self { all: Vec::new(), samples: Vec::new(), plain: Vec::new(), hollow: FxHashMap::default(), leaf }
    }

    pub(super) fn of(&mut self, node: &T, below: &[&T]) -> u32 {
        let kind = node.node().kind();
        let (variant, role) = (kind.tag_at(&[]).unwrap_or(0) as usize, kind.role());
        let next = self.all.len() as u32;
        let size = if role == Role::Plain {
            self.plain.resize(self.plain.len().max(variant + 1), NONE);
            if self.plain[variant] != NONE {
                return self.plain[variant];
            }
            self.plain[variant] = next;
            1
        } else {
            let hollow = with_children(node, std::iter::repeat(&self.leaf));
            let size = hollow.size().saturating_sub(children(&hollow).len() * self.leaf.size()).max(1);
            let alike = self.hollow.entry(hollow).or_default();
            // Equal sets and maps may differ in their order, and so in which child is which.
            let fits = |head: &&u32| {
                let sample = &self.samples[**head as usize];
                children(sample).len() == below.len()
                    && (below.len() < 2 || with_children(sample, below.iter().copied()) == *node)
            };
            if let Some(head) = alike.iter().find(fits) {
                return *head;
            }
            alike.push(next);
            size as u32
        };
        self.all.push(Head { variant: variant as u32, is_constant: role == Role::Constant, size });
        self.samples.push(node.clone());
        next
    }
}
