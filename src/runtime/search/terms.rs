//! Between real nodes and rows: adding a node, and building the cheapest term of a class.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Bits, Classes, Graph, NONE, Row};
use super::heads::{Heads, children, with_children};
use super::proof::Proofs;
use crate::runtime::fault::Fault;
use crate::runtime::grow;
use crate::runtime::tree::Tree;
use crate::runtime::work::{aside, spend};

/// A node's size saturates here. A larger term is priced by its height instead, so that it still costs more than a part.
const HUGE: i64 = u32::MAX as i64;

/// The work of building or adding a node, and that for each of its children.
pub(super) const NODE: u64 = 16;
pub(super) const CHILD: u64 = 8;

/// What a node costs.
pub(crate) type Cost<T> = Box<dyn Fn(&T) -> Result<i64, Fault> + Send + Sync>;

pub(super) type Nodes<T> = SmallVec<[T; 4]>;

#[derive(Clone, Copy)]
pub(super) struct Price {
    pub(super) cost: i64,
    /// [`NONE`] until the class has a price.
    pub(super) row: u32,
    /// The round in which it last fell.
    pub(super) since: u32,
}

pub(super) struct Terms<'s, T> {
    pub(super) graph: Graph,
    pub(super) heads: Heads<T>,
    /// None to go by size, for which no node need be built.
    cost: Option<&'s Cost<T>>,
    /// By row, the node that it was made for, if any. That has what is carried, and an extern tree's original.
    templates: Vec<Option<T>>,
    /// By class.
    pub(super) prices: Vec<Price>,
    cheapest: Vec<Option<T>>,
    /// The rows of earlier rounds than this have been priced.
    priced: u32,
    /// By address, the row of each node of the input and of each cheapest term that a rule may have seen.
    known: FxHashMap<usize, (u32, T)>,
    /// Whether rules are shown cheapest terms.
    pub(super) shows_terms: bool,
    pub(super) proofs: Option<Proofs<T>>,
}

impl<'s, T: Tree> Terms<'s, T> {
    /// The graph of one term, and its row.
    pub(super) fn new(input: &T, cost: Option<&'s Cost<T>>, explains: bool) -> (Self, u32) {
        let mut terms = Self {
            graph: Graph::default(),
            heads: Heads::new(input),
            cost,
            templates: Vec::new(),
            prices: Vec::new(),
            cheapest: Vec::new(),
            priced: 0,
            known: FxHashMap::default(),
            shows_terms: false,
            proofs: explains.then(Proofs::default),
        };
        let root = terms.add(input, true);
        terms.proofs.iter_mut().for_each(Proofs::commit);
        (terms, root)
    }

    /// The row of a node, which is added with all below it.
    pub(super) fn add(&mut self, node: &T, remember: bool) -> u32 {
        let address = node.node().address();
        if let Some((row, _)) = self.known.get(&address) {
            return *row;
        }
        let below = children(node);
        spend(NODE + CHILD * below.len() as u64);
        let mut class_of = |child: &&T| {
            let row = self.add(child, remember);
            self.graph.class(row)
        };
        let classes: Classes = node.node().enter(|| below.iter().map(&mut class_of).collect());
        let (head, next) = (self.heads.of(node, &below), self.graph.rows.len());
        let row = self.row(head, &classes);
        if row as usize == next {
            self.templates.resize(next, None);
            self.templates.push(Some(node.clone()));
        }
        if let Some(proofs) = &mut self.proofs {
            proofs.propose(node.clone(), row);
        }
        // A large node may be shared along more paths than could be walked.
        if remember || node.size() > 64 {
            self.known.insert(address, (row, node.clone()));
            self.proofs.iter_mut().for_each(Proofs::commit);
        }
        row
    }

    #[inline]
    pub(super) fn row(&mut self, head: u32, children: &[u32]) -> u32 {
        let next = self.graph.rows.len();
        let row = self.graph.row(head, children);
        if row as usize == next && self.heads.all[head as usize].is_constant {
            self.graph.mark_constant(row);
        }
        row
    }

    pub(super) fn template(&self, row: u32) -> &T {
        let own = self.templates.get(row as usize).and_then(Option::as_ref);
        own.unwrap_or_else(|| &self.heads.samples[self.graph.rows[row as usize].key.head as usize])
    }

    /// The cheapest term of a class that has a price.
    pub(super) fn term(&mut self, class: u32) -> T {
        if let Some(Some(known)) = self.cheapest.get(class as usize) {
            return known.clone();
        }
        let row = self.prices[class as usize].row;
        let node = grow(|| self.over_cheapest(row));
        self.keep(class, row, node.clone());
        node
    }

    fn over_cheapest(&mut self, row: u32) -> T {
        let below = Classes::from_slice(self.graph.children(&self.graph.rows[row as usize].key));
        let below: Nodes<T> = below.iter().map(|child| self.term(self.graph.class(*child))).collect();
        with_children(self.template(row), &below)
    }

    fn keep(&mut self, class: u32, row: u32, node: T) {
        if self.shows_terms {
            self.known.insert(node.node().address(), (row, node.clone()));
        }
        if let Some(proofs) = &mut self.proofs {
            proofs.witness(&node, row);
        }
        self.cheapest.resize(self.graph.rows.len(), None);
        self.cheapest[class as usize] = Some(node);
    }

    pub(super) fn cost_of(&self, node: &T) -> Result<i64, Fault> {
        match self.cost.map_or(Ok(node.size() as i64), |cost| aside(|| cost(node)))? {
            cost @ ..0 => Err(Fault::new(format!("a cost cannot be negative, and one was {cost}"))),
            cost => Ok(cost),
        }
    }

    /// Prices the rows that are new, and again those with a child that so gets cheaper. False if the work is spent first.
    pub(super) fn price(&mut self) -> Result<bool, Fault> {
        self.prices.resize(self.graph.rows.len(), Price { cost: 0, row: NONE, since: 0 });
        let (mut since, mut fallen) = (std::mem::replace(&mut self.priced, self.graph.next_round + 1), None);
        // More passes than classes would take a cost under which a term gets cheaper by growing.
        for _ in 0..=self.graph.rows.len() - self.graph.unions {
            let Some(lately) = self.price_rows(since, fallen.take().unwrap_or_default())? else { break };
            (since, fallen) = (NONE, Some(lately));
            // Sizes must settle, since their terms are built from the rows afterwards.
            if spend(self.graph.rows.len() as u64 / 8) < 0 && self.cost.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// One pass. Returns the classes whose price fell, if any did.
    fn price_rows(&mut self, since: u32, mut fallen: Bits) -> Result<Option<Bits>, Fault> {
        let mut lately: Option<Bits> = None;
        for id in 0..self.graph.rows.len() as u32 {
            let row = self.graph.rows[id as usize];
            let below = self.graph.children(&row.key);
            let is_due =
                row.since != NONE && (row.since >= since || below.iter().any(|child| fallen.has(*child)));
            if is_due && self.price_row(id, row)? {
                fallen.add(row.class);
                lately.get_or_insert_default().add(row.class);
            }
        }
        Ok(lately)
    }

    #[inline]
    fn price_row(&mut self, id: u32, Row { key, class, .. }: Row) -> Result<bool, Fault> {
        let (mut size, mut largest) = (i64::from(self.heads.all[key.head as usize].size), 0);
        for child in self.graph.children(&key) {
            match self.prices[*child as usize] {
                Price { row: NONE, .. } => return Ok(false),
                Price { cost, .. } => (size, largest) = (size.saturating_add(cost), cost.max(largest)),
            }
        }
        let size = size.min(HUGE.max(largest.saturating_add(1)));
        let node = self.cost.map(|_| self.over_cheapest(id)).inspect(|_| _ = spend(NODE));
        let cost = node.as_ref().map_or(Ok(size), |node| self.cost_of(node))?;
        let price = &mut self.prices[class as usize];
        if price.row != NONE && price.cost <= cost {
            return Ok(false);
        }
        *price = Price { cost, row: id, since: self.graph.next_round };
        match (node, self.cheapest.get_mut(class as usize)) {
            (Some(node), _) => self.keep(class, id, node),
            (None, Some(stale)) => *stale = None,
            (None, None) => {}
        }
        Ok(true)
    }

    /// A cheapest term for a node of the input, with as much of that as costs no more.
    pub(super) fn settle(&mut self, node: &T, settled: &mut FxHashMap<usize, T>) -> Result<T, Fault> {
        let address = node.node().address();
        if let Some(known) = settled.get(&address) {
            return Ok(known.clone());
        }
        let Some(&(row, _)) = self.known.get(&address) else { return Ok(node.clone()) };
        let class = self.graph.class(row);
        let price = self.prices[class as usize];
        let (least, own) = (if price.row == NONE { i64::MAX } else { price.cost }, self.cost_of(node)?);
        if own <= least && (self.cost.is_some() || own < HUGE) {
            return Ok(node.clone());
        }
        let below = node.node().enter(|| {
            children(node)
                .into_iter()
                .map(|child| self.settle(child, settled))
                .collect::<Result<Nodes<T>, _>>()
        });
        let mut result = with_children(node, &below?);
        if self.cost_of(&result)? > least {
            result = self.term(class);
        } else if let Some(proofs) = &mut self.proofs {
            proofs.link(node, &result, None);
        }
        settled.insert(address, result.clone());
        Ok(result)
    }
}
