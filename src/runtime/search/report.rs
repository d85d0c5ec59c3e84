//! What a search tells of itself.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::heads::children;
use super::terms::Terms;
use crate::runtime::collections::Str;
use crate::runtime::fault::Fault;
use crate::runtime::notation::TermWriter;
use crate::runtime::tree::Tree;

/// A picture has no further class once it has so many rows.
const DRAWN_ROWS: usize = 500;

/// Why a search ended. Each limit is one of the [`Budget`](crate::Budget).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchEnd {
    /// No rule had anything to add.
    Saturated,
    /// The term came to a `constant`.
    Constant,
    /// The graph had so many more rows than the input.
    Rows(u64),
    /// So many rows were tried against patterns.
    Matches(u64),
    /// So many rounds had run.
    Rounds(u32),
    /// The work within rules was spent.
    Work,
}

/// What one search did. A batch has one for each outermost subtree of its tree. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The name of the batch.
    pub batch: Str,
    /// Why it ended.
    pub end: SearchEnd,
    /// How many rounds it ran.
    pub rounds: u32,
    /// How many different nodes the graph held in the end.
    pub rows: usize,
    /// How many classes they formed.
    pub classes: usize,
    /// The cost of the input, and of the result.
    pub costs: [i64; 2],
    /// The rules that added rows, each with their number, the largest first.
    pub growth: Vec<(Str, u64)>,
    /// The rules that faulted, each with how often, and the first fault.
    pub faults: Vec<(Str, u64, Fault)>,
    /// The time that it took to find the cheapest terms.
    pub pricing: Duration,
    /// In a run with a trace, the classes nearest to the root's, which is the first.
    #[cfg_attr(not(feature = "commands"), allow(dead_code))]
    pub(crate) picture: Vec<Vec<DrawnRow>>,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "commands"), allow(dead_code))]
pub(crate) struct DrawnRow {
    pub(crate) label: String,
    /// Positions in the picture, or past its end.
    pub(crate) children: Vec<usize>,
    pub(crate) is_cheapest: bool,
}

impl Search {
    /// Whether a larger budget might find a cheaper term.
    pub fn ran_out(&self) -> bool {
        !matches!(self.end, SearchEnd::Saturated | SearchEnd::Constant)
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { batch, rounds, rows, classes, costs: [before, after], .. } = self;
        write!(f, "the search `{batch}` ")?;
        match self.end {
            SearchEnd::Saturated => write!(f, "found all that its rules reach"),
            SearchEnd::Constant => write!(f, "found a constant"),
            SearchEnd::Rows(limit) => write!(f, "stopped at its limit of {limit} new rows"),
            SearchEnd::Matches(limit) => write!(f, "stopped at its limit of {limit} matches"),
            SearchEnd::Rounds(limit) => write!(f, "stopped at its limit of {limit} rounds"),
            SearchEnd::Work => write!(f, "stopped at its limit on work"),
        }?;
        write!(
            f,
            " in round {rounds} (distinct rows: {rows}, classes: {classes}); the cost went from {before} to {after}"
        )?;
        for (at, (rule, rows)) in self.growth.iter().take(3).enumerate() {
            write!(f, "{}`{rule}` ({rows})", if at == 0 { "; most rows came from " } else { ", " })?;
        }
        self.faults
            .iter()
            .try_for_each(|(rule, count, first)| write!(f, "; faults of `{rule}`: {count} ({first})"))
    }
}

pub(super) fn picture<T: Tree>(terms: &Terms<'_, T>, root: u32) -> Vec<Vec<DrawnRow>> {
    let graph = &terms.graph;
    let mut members: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for (id, row) in (0..).zip(&graph.rows) {
        if graph.offers(row, terms.heads.all[row.key.head as usize].is_constant) {
            members.entry(row.class).or_default().push(id);
        }
    }
    let (mut picture, mut pending, mut drawn) = (Vec::new(), VecDeque::from([root]), 0);
    let mut positions = FxHashMap::from_iter([(root, 0)]);
    while let Some(class) = pending.pop_front().filter(|_| drawn < DRAWN_ROWS) {
        // A class has no price if the work ran out before its turn.
        let cheapest = graph.rows.get(terms.prices[class as usize].row as usize).map(|row| row.key);
        let classes_of = |key| Vec::from_iter(graph.children(key).iter().map(|child| graph.class(*child)));
        let is_cheapest = |row: u32| {
            let key = &graph.rows[row as usize].key;
            cheapest.as_ref().is_some_and(|own| key.head == own.head && classes_of(key) == classes_of(own))
        };
        let mut rows = members.remove(&class).unwrap_or_default();
        rows.sort_by_cached_key(|row| Reverse(is_cheapest(*row)));
        let rows = rows.into_iter().take(DRAWN_ROWS - drawn).map(|row| {
            let node = terms.template(row);
            let holes: FxHashSet<usize> = children(node).iter().map(|child| child.node().address()).collect();
            let below = graph.children(&graph.rows[row as usize].key).iter().map(|child| {
                let next = positions.len();
                *positions.entry(*child).or_insert_with(|| {
                    pending.push_back(*child);
                    next
                })
            });
            let label = TermWriter::with_holes(holes, |writer| node.notate(writer));
            DrawnRow { label, children: below.collect(), is_cheapest: is_cheapest(row) }
        });
        let rows: Vec<DrawnRow> = rows.collect();
        drawn += rows.len();
        picture.push(rows);
    }
    picture
}
