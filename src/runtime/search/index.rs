//! The graph as a round finds it, with the rows of each class together and in the order of their variants.

use super::graph::{Bits, Graph, Row};
use super::heads::Head;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) id: u32,
    pub(super) variant: u32,
    pub(super) row: Row,
}

#[derive(Default)]
pub(super) struct Index {
    pub(super) members: Vec<Member>,
    /// Where the members of each class end.
    ends: Vec<u32>,
    /// By variant, the positions of its members, and the classes that have one.
    variants: Vec<(Vec<u32>, Bits)>,
    /// The graph's numbers of rows and of unions.
    state: [usize; 2],
}

impl Index {
    pub(super) fn refill(&mut self, graph: &Graph, heads: &[Head]) {
        if std::mem::replace(&mut self.state, [graph.rows.len(), graph.unions]) == self.state {
            return;
        }
        self.ends.clear();
        self.ends.resize(graph.rows.len(), 0);
        for (rows, classes) in &mut self.variants {
            rows.clear();
            *classes = Bits::default();
        }
        for (id, row) in (0..).zip(&graph.rows) {
            let head = &heads[row.key.head as usize];
            if graph.offers(row, head.is_constant) {
                if self.variants.len() <= head.variant as usize {
                    self.variants.resize_with(head.variant as usize + 1, Default::default);
                }
                let (rows, classes) = &mut self.variants[head.variant as usize];
                rows.push(id);
                classes.add(row.class);
                self.ends[row.class as usize] += 1;
            }
        }
        let count = self.ends.iter_mut().fold(0, |start, own| start + std::mem::replace(own, start));
        self.members.resize(count as usize, Member { id: 0, variant: 0, row: graph.rows[0] });
        for (variant, (rows, _)) in (0..).zip(&mut self.variants) {
            for id in rows.drain(..) {
                let row = graph.rows[id as usize];
                let end = &mut self.ends[row.class as usize];
                self.members[*end as usize] = Member { id, variant, row };
                *end += 1;
            }
        }
        for (at, member) in (0..).zip(&self.members) {
            self.variants[member.variant as usize].0.push(at);
        }
    }

    /// The positions of a variant's members.
    pub(super) fn of_variant(&self, variant: u32) -> &[u32] {
        self.variants.get(variant as usize).map_or(&[], |(positions, _)| positions)
    }

    #[inline]
    pub(super) fn has(&self, class: u32, variant: u32) -> bool {
        self.variants.get(variant as usize).is_some_and(|(_, classes)| classes.has(class))
    }

    #[inline]
    pub(super) fn of_class(&self, class: u32) -> &[Member] {
        let start = class.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.members[start as usize..self.ends[class as usize] as usize]
    }

    #[inline]
    pub(super) fn of(&self, class: u32, variant: u32) -> impl Iterator<Item = &Member> {
        let all = if self.has(class, variant) { self.of_class(class) } else { &[] };
        let start = if all.len() > 1 { all.partition_point(|member| member.variant < variant) } else { 0 };
        all[start..].iter().take_while(move |member| member.variant == variant)
    }
}
