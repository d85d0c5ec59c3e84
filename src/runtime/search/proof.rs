//! Why two terms are in one class. Real terms are linked into a forest: by a firing, or since they have one head
//! and children that were linked before.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::NONE;
use super::heads::{children, position_among_all};
use crate::runtime::grow;
use crate::runtime::tree::Tree;
use crate::runtime::walk::replace_at;
use crate::runtime::work::aside;

/// A chain ends once the depths of its steps add up to this.
const LEVELS: usize = 1 << 18;

/// One step of a chain.
pub(crate) struct Link<T> {
    /// The rule's position among those of the search.
    pub(crate) rule: usize,
    pub(crate) is_reversed: bool,
    pub(crate) path: Vec<u32>,
    pub(crate) replacement: T,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: u32,
    /// The rule, and whether it leads the other way.
    pub(super) firing: Option<(usize, bool)>,
}

pub(super) struct Proofs<T> {
    terms: IndexSet<T, FxBuildHasher>,
    edges: Vec<Vec<Edge>>,
    /// A union-find, which keeps the links from closing a circle.
    leaders: Vec<u32>,
    /// By row, a term of it.
    witnesses: Vec<u32>,
    /// Nodes with their rows, children first. Most results tell nothing new, and are not worth keeping.
    proposed: Vec<(T, u32)>,
}

impl<T> Default for Proofs<T> {
    fn default() -> Self {
        let (terms, edges, leaders, witnesses, proposed) = Default::default();
        Self { terms, edges, leaders, witnesses, proposed }
    }
}

impl<T: Tree> Proofs<T> {
    fn number(&mut self, term: &T) -> u32 {
        // A comparison is work, and the search must go as it would without a proof.
        let (number, is_new) = aside(|| self.terms.insert_full(term.clone()));
        if is_new {
            self.edges.push(Vec::new());
            self.leaders.push(number as u32);
        }
        number as u32
    }

    fn leader(&mut self, mut term: u32) -> u32 {
        while self.leaders[term as usize] != term {
            let above = self.leaders[self.leaders[term as usize] as usize];
            (self.leaders[term as usize], term) = (above, above);
        }
        term
    }

    fn connect(&mut self, from: u32, to: u32, rule: Option<usize>) {
        let (one, other) = (self.leader(from), self.leader(to));
        if one != other {
            self.leaders[one.max(other) as usize] = one.min(other);
            self.edges[from as usize].push(Edge { to, firing: rule.map(|rule| (rule, false)) });
            self.edges[to as usize].push(Edge { to: from, firing: rule.map(|rule| (rule, true)) });
        }
    }

    pub(super) fn link(&mut self, before: &T, after: &T, rule: Option<usize>) {
        let (from, to) = (self.number(before), self.number(after));
        self.connect(from, to, rule);
    }

    /// Notes a term of a row, whose children are linked already.
    pub(super) fn witness(&mut self, term: &T, row: u32) {
        let number = self.number(term);
        self.witnesses.resize(self.witnesses.len().max(row as usize + 1), NONE);
        match self.witnesses[row as usize] {
            NONE => self.witnesses[row as usize] = number,
            known => self.connect(number, known, None),
        }
    }

    pub(super) fn witness_of(&self, row: u32) -> T {
        self.terms[self.witnesses[row as usize] as usize].clone()
    }

    pub(super) fn link_twins(&mut self, row: u32, twin: u32) {
        self.connect(self.witnesses[row as usize], self.witnesses[twin as usize], None);
    }

    pub(super) fn propose(&mut self, term: T, row: u32) {
        self.proposed.push((term, row));
    }

    pub(super) fn commit(&mut self) {
        std::mem::take(&mut self.proposed).iter().for_each(|(term, row)| self.witness(term, *row));
    }

    pub(super) fn withdraw(&mut self) {
        self.proposed.clear();
    }

    /// The firings that lead from one term to another, and whether that is all of them.
    pub(super) fn chain(&self, from: &T, to: &T) -> (Vec<Link<T>>, bool) {
        let mut chain = Chain { routes: self.routes(), path: Vec::new(), links: Vec::new(), levels: 0 };
        let is_whole = chain.explain(from, to).is_some();
        (without_detours(from, chain.links), is_whole)
    }

    pub(super) fn routes(&self) -> Routes<'_, T> {
        let mut upwards = vec![(NONE, Edge { to: NONE, firing: None }); self.terms.len()];
        for root in 0..self.terms.len() {
            let mut pending = Vec::from_iter((upwards[root].0 == NONE).then_some((root as u32, 0)));
            while let Some((term, depth)) = pending.pop() {
                upwards[term as usize].0 = depth;
                for edge in &self.edges[term as usize] {
                    if upwards[edge.to as usize].0 == NONE {
                        upwards[edge.to as usize].1 = edge.back_to(term);
                        pending.push((edge.to, depth + 1));
                    }
                }
            }
        }
        Routes { terms: &self.terms, upwards }
    }
}

impl Edge {
    fn back_to(self, to: u32) -> Self {
        Self { to, firing: self.firing.map(|(rule, is_reversed)| (rule, !is_reversed)) }
    }
}

struct Chain<'p, T> {
    routes: Routes<'p, T>,
    path: Vec<u32>,
    links: Vec<Link<T>>,
    levels: usize,
}

impl<T: Tree> Chain<'_, T> {
    /// None past the limit, and where the children of a set have changed places.
    fn explain(&mut self, from: &T, to: &T) -> Option<()> {
        if from == to {
            return Some(());
        }
        let mut current = from;
        for edge in self.routes.between(from, to)? {
            let next = self.routes.term(edge.to);
            self.levels = Some(self.levels + self.path.len() + 1).filter(|levels| *levels <= LEVELS)?;
            if let Some((rule, is_reversed)) = edge.firing {
                self.links.push(Link {
                    rule,
                    is_reversed,
                    path: self.path.clone(),
                    replacement: next.clone(),
                });
            } else {
                for (at, (old, new)) in children(current).into_iter().zip(children(next)).enumerate() {
                    if old != new {
                        self.path.push(position_among_all(current, at));
                        grow(|| self.explain(old, new))?;
                        self.path.pop();
                    }
                }
            }
            current = next;
        }
        Some(())
    }
}

/// The forest, with each tree hung from a root.
pub(super) struct Routes<'p, T> {
    terms: &'p IndexSet<T, FxBuildHasher>,
    /// Each term's depth, and its edge towards the root.
    upwards: Vec<(u32, Edge)>,
}

impl<'p, T: Tree> Routes<'p, T> {
    pub(super) fn term(&self, number: u32) -> &'p T {
        &self.terms[number as usize]
    }

    pub(super) fn between(&self, from: &T, to: &T) -> Option<Vec<Edge>> {
        let (mut from, mut to) = (self.terms.get_index_of(from)? as u32, self.terms.get_index_of(to)? as u32);
        let (mut ascent, mut descent) = (Vec::new(), Vec::new());
        while from != to {
            let ((own, up), (other, down)) =
                (*self.upwards.get(from as usize)?, *self.upwards.get(to as usize)?);
            if own >= other {
                ascent.push(up);
                from = up.to;
            } else {
                descent.push(down.back_to(to));
                to = down.to;
            }
        }
        Some(ascent.into_iter().chain(descent.into_iter().rev()).collect())
    }
}

/// Leaves out the steps between two visits to one term.
fn without_detours<T: Tree>(start: &T, links: Vec<Link<T>>) -> Vec<Link<T>> {
    let (mut kept, mut terms) = (Vec::new(), vec![start.clone()]);
    let mut visits = FxHashMap::from_iter([(start.clone(), 0)]);
    for link in links {
        let before = &terms[kept.len()];
        let after = replace_at(before, &link.path, &link.replacement).0.unwrap_or_else(|| before.clone());
        if let Some(&earlier) = visits.get(&after) {
            kept.truncate(earlier);
            terms.drain(earlier + 1..).for_each(|term| _ = visits.remove(&term));
        } else {
            kept.push(link);
            visits.insert(after.clone(), kept.len());
            terms.push(after);
        }
    }
    kept
}
