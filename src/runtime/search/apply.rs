//! Applies a rule to a match, on a real instance.

use std::ops::ControlFlow::{self, Break, Continue};

use super::graph::{Classes, Graph};
use super::heads::with_children;
use super::matcher::{Finder, Slot};
use super::outline::{Part, Test};
use super::proof::Proofs;
use super::recipe::Waiting;
use super::terms::{CHILD, NODE, Nodes, Terms};
use super::{Contender, Tally};
use crate::runtime::context::Scope;
use crate::runtime::grow;
use crate::runtime::tagged::Tagged;
use crate::runtime::tree::Tree;
use crate::runtime::work::{aside, spend};

pub(super) struct Applier<'i, 'a, 's, T> {
    pub(super) terms: &'a mut Terms<'s, T>,
    pub(super) scope: &'a Scope,
    pub(super) rule: &'a Contender<'a, T>,
    /// Its position among the search's rules.
    pub(super) number: usize,
    pub(super) parts: &'a [Part],
    pub(super) tally: &'a mut Tally,
    /// What the graph may weigh.
    pub(super) room: usize,
    /// If set, matches are only counted, and there may be so many more.
    pub(super) counting: Option<u64>,
    pub(super) waiting: Waiting<'i>,
}

/// How to build an instance.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filling {
    /// As the rule is to see it.
    Offered,
    /// With no children swapped, so that it is made of the rows that were matched.
    Matched,
    /// The same, with any term of each hole's class.
    Witnesses,
    /// As offered, with a leaf in each hole.
    Leaves,
}

impl<'i, T: Tree> Finder<'i> for Applier<'i, '_, '_, T> {
    #[inline]
    fn graph(&self) -> &Graph {
        &self.terms.graph
    }

    fn has_tags(&self, head: u32, tags: &[(Vec<u8>, i64)]) -> bool {
        let kind = self.terms.heads.samples[head as usize].node().kind();
        tags.iter().all(|(path, tag)| kind.tag_at(path) == Some(*tag))
    }

    #[inline]
    fn found(&mut self, slots: &[Slot<'i>], is_new: bool) -> ControlFlow<()> {
        if let Some(left) = &mut self.counting {
            return left.checked_sub(1).map_or(Break(()), |fewer| {
                *left = fewer;
                Continue(())
            });
        }
        match &self.rule.outline.recipe {
            Some(recipe) if self.queue(recipe, slots) => {}
            None if is_new || self.has_cheaper_hole(slots) => self.run_body(slots)?,
            _ => return Continue(()),
        }
        if self.terms.graph.weight() >= self.room { Break(()) } else { Continue(()) }
    }
}

impl<T: Tree> Applier<'_, '_, '_, T> {
    fn has_cheaper_hole(&self, slots: &[Slot<'_>]) -> bool {
        let keys = slots.iter().filter_map(|slot| Some(&slot.member?.row.key));
        keys.flat_map(|key| self.terms.graph.children(key))
            .any(|child| self.terms.prices[*child as usize].since >= self.tally.since)
    }

    /// The real term of the part at a position. Those of the parts before it are in `built`.
    fn instance(&mut self, slots: &[Slot<'_>], at: usize, filling: Filling, built: &mut [Option<T>]) -> T {
        let Slot { class, member, swap, .. } = slots[at];
        let member = match (member, &self.parts[at].test) {
            (Some(member), _) => member,
            (_, Test::Same(earlier)) if let Some(same) = &built[*earlier] => return same.clone(),
            (None, _) => return self.hole(class, filling),
        };
        let classes = Classes::from_slice(self.terms.graph.children(&member.row.key));
        let mut below: Nodes<Option<T>> = classes.iter().map(|_| None).collect();
        for part in (at + 1..slots.len()).filter(|part| self.parts[*part].parent == at) {
            let node = grow(|| self.instance(slots, part, filling, built));
            below[slots[part].position] = Some(built[part].insert(node).clone());
        }
        let below = below.into_iter().zip(&classes);
        let mut below: Nodes<T> =
            below.map(|(own, class)| own.unwrap_or_else(|| self.hole(*class, filling))).collect();
        if let (Some([left, right]), Filling::Offered | Filling::Leaves) = (swap, filling) {
            below.swap(left, right);
        }
        let node = with_children(self.terms.template(member.id), &below);
        match (filling, &mut self.terms.proofs) {
            (Filling::Offered, _) => _ = spend(NODE + CHILD * below.len() as u64),
            (Filling::Matched | Filling::Witnesses, Some(proofs)) => proofs.witness(&node, member.id),
            _ => {}
        }
        node
    }

    fn hole(&mut self, class: u32, filling: Filling) -> T {
        match (filling, &self.terms.proofs) {
            (Filling::Offered | Filling::Matched, _) => self.terms.term(class),
            (Filling::Witnesses, Some(proofs)) => proofs.witness_of(class),
            (Filling::Witnesses | Filling::Leaves, _) => self.terms.heads.leaf.clone(),
        }
    }

    pub(super) fn whole_instance(&mut self, slots: &[Slot<'_>], filling: Filling) -> (T, Nodes<Option<T>>) {
        let mut built: Nodes<Option<T>> = slots.iter().map(|_| None).collect();
        let root = self.instance(slots, 0, filling, &mut built);
        built[0] = Some(root.clone());
        (root, built)
    }

    #[inline(never)]
    fn run_body(&mut self, slots: &[Slot<'_>]) -> ControlFlow<()> {
        self.tally.attempts += 1;
        let (instance, _) = self.whole_instance(slots, Filling::Offered);
        let next_id = self.scope.next_id();
        let answer = (self.rule.body)(&instance, self.scope);
        self.tally.draws_ids |= self.scope.next_id() != next_id;
        if spend(0) < 0 || self.tally.draws_ids {
            return Break(());
        }
        match answer {
            Ok(Some(result)) if result != instance => {
                let rows = self.terms.graph.rows.len();
                let row = self.terms.add(&result, false);
                let has_fired = self.terms.graph.join(row, slots[0].class);
                self.tally.firings += u64::from(has_fired);
                self.tally.rows += (self.terms.graph.rows.len() - rows) as u64;
                if self.terms.proofs.is_some() && (has_fired || self.terms.graph.rows.len() > rows) {
                    self.prove(|this| (this.whole_instance(slots, Filling::Matched).0, result));
                }
                self.terms.proofs.iter_mut().for_each(Proofs::withdraw);
            }
            Ok(_) => {}
            Err(fault) => {
                self.tally.faults += 1;
                self.tally.fault.get_or_insert(fault);
            }
        }
        Continue(())
    }

    /// Notes a firing, at no cost to the search's budget.
    pub(super) fn prove(&mut self, firing: impl FnOnce(&mut Self) -> (T, T)) {
        aside(|| {
            let (before, after) = firing(self);
            if let Some(proofs) = &mut self.terms.proofs {
                proofs.commit();
                proofs.link(&before, &after, Some(self.number));
            }
        });
    }
}
