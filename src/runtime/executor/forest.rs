//! Several trees as the children of one node that no rule matches, so that one run rewrites them all.

use crate::runtime::collections::List;
use crate::runtime::node::{Hashing, Header, Kind, Node};
use crate::runtime::notation::{Notate, TermWriter};
use crate::runtime::tagged::Tagged;
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Mapper, Visitor, Walk};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Forest<T: Tree>(Node<Roots<T>>);

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Roots<T>(pub(super) List<T>);

impl<T: Tree> Forest<T> {
    pub(super) fn roots(&self) -> &[T] {
        &self.0.kind().0
    }
}

impl<T> Tagged for Roots<T> {
    fn tag_at(&self, _: &[u8]) -> Option<i64> {
        None
    }
}

impl<T: Tree> Kind for Roots<T> {
    type Cache = ();

    fn number(&self) -> u32 {
        u32::MAX
    }
}

impl<T: Tree> Tree for Forest<T> {
    type Kind = Roots<T>;

    fn node(&self) -> &Node<Roots<T>> {
        &self.0
    }

    fn new(roots: Roots<T>) -> Self {
        let mut header = Header::new(roots.number());
        roots.0.iter().for_each(|root| Hashing(&mut header).node(root));
        Self(Node::new(header, roots))
    }
}

impl<T: Tree> Walk for Forest<T> {
    fn visit<'a>(&'a self, visitor: &mut impl Visitor<'a>) {
        self.roots().iter().for_each(|root| visitor.node(root));
    }

    fn map(&self, mapper: &mut impl Mapper) -> Option<Self> {
        Some(Self::new(Roots(self.0.kind().0.map_items(|root| mapper.node(root))?)))
    }
}

impl<T: Tree> Notate for Forest<T> {
    fn notate(&self, writer: &mut TermWriter) {
        writer.group("[", "]", &|writer| self.roots().iter().for_each(|root| root.notate(writer)));
    }
}
