//! Classes of equal terms. A row is a head with the classes of its children, and a class has the number of one of
//! its rows. Unions wait until [`Graph::restore`], so within a round each class keeps its number.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::table::Table;

pub(super) const NONE: u32 = u32::MAX;

/// In the place of the second child, it says that the first is the number of a list of more than two.
const WIDE: u32 = NONE - 1;

pub(super) type Classes = SmallVec<[u32; 8]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) head: u32,
    pub(super) children: [u32; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) key: Key,
    pub(super) class: u32,
    /// The first round that sees it with these children and in this class. [`NONE`] once it has a twin.
    pub(super) since: u32,
    /// The same for the children alone, which is all that matters at the root of a match.
    pub(super) keyed: u32,
}

#[derive(Default)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    #[inline]
    pub(super) fn has(&self, number: u32) -> bool {
        self.0.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline]
    pub(super) fn add(&mut self, number: u32) {
        let at = number as usize / 64;
        if at >= self.0.len() {
            self.0.resize(at + 1, 0);
        }
        self.0[at] |= 1 << (number % 64);
    }
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) rows: Vec<Row>,
    table: Table,
    lists: IndexSet<Box<[u32]>, FxBuildHasher>,
    /// How many children those have in all.
    listed: usize,
    /// A class that another has taken in has a parent. Any other has the negated number of its rows.
    parents: Vec<i32>,
    absorbed: Bits,
    /// The row of each class's constant.
    constants: FxHashMap<u32, u32>,
    pub(super) has_constant: Bits,
    /// The rows of two different constants that have met.
    pub(super) clash: Option<[u32; 2]>,
    /// The round that will see what is changed now.
    pub(super) next_round: u32,
    pub(super) twins: usize,
    pub(super) unions: usize,
}

impl Graph {
    /// Whether a row counts: it has no twin, and a class with a constant offers nothing else.
    #[inline]
    pub(super) fn offers(&self, row: &Row, is_constant: bool) -> bool {
        row.since != NONE && (is_constant || !self.has_constant.has(row.class))
    }

    /// A measure of its memory, in rows.
    pub(super) fn weight(&self) -> usize {
        self.rows.len() + self.listed / 8
    }

    #[inline]
    pub(super) fn children<'g>(&'g self, key: &'g Key) -> &'g [u32] {
        match key.children {
            [NONE, _] => &[],
            [_, NONE] => &key.children[..1],
            [list, WIDE] => &self.lists[list as usize],
            _ => &key.children,
        }
    }

    #[inline]
    pub(super) fn class(&self, row: u32) -> u32 {
        self.rows[row as usize].class
    }

    #[inline]
    fn key(&mut self, head: u32, children: &[u32]) -> Key {
        let children = match *children {
            [] => [NONE; 2],
            [only] => [only, NONE],
            [left, right] => [left, right],
            _ => {
                let (list, is_new) = self.lists.insert_full(children.into());
                self.listed += if is_new { children.len() } else { 0 };
                [list as u32, WIDE]
            }
        };
        Key { head, children }
    }

    /// The row with this head and these children. A new one is alone in its class.
    #[inline]
    pub(super) fn row(&mut self, head: u32, children: &[u32]) -> u32 {
        let key = self.key(head, children);
        self.keyed(key)
    }

    #[inline]
    fn keyed(&mut self, key: Key) -> u32 {
        let next = self.rows.len() as u32;
        let row = self.table.get_or_insert(key, next);
        if row == next {
            self.rows.push(Row { key, class: row, since: self.next_round, keyed: self.next_round });
            self.parents.push(-1);
        }
        row
    }

    /// The same for many rows of two children.
    #[inline]
    pub(super) fn pairs(&mut self, head: u32, [lefts, rights]: [&[u32]; 2], rows: &mut [u32]) {
        let keys = lefts.iter().zip(rights).map(|(left, right)| Key { head, children: [*left, *right] });
        self.table.warm(keys.clone());
        keys.zip(rows).for_each(|(key, row)| *row = self.keyed(key));
    }

    /// For a row that is new.
    pub(super) fn mark_constant(&mut self, row: u32) {
        self.constants.insert(row, row);
        self.has_constant.add(row);
    }

    #[inline]
    fn find(&mut self, class: u32) -> u32 {
        let mut root = class;
        while self.absorbed.has(root) {
            root = self.parents[root as usize] as u32;
        }
        if root != class {
            self.parents[class as usize] = root as i32;
        }
        root
    }

    /// Joins a row's class with another. False if they are one already.
    #[inline]
    pub(super) fn join(&mut self, row: u32, class: u32) -> bool {
        let own = self.class(row);
        if own == class {
            return false;
        }
        let (one, other) = (self.find(own), self.find(class));
        if one == other {
            return false;
        }
        let (winner, loser) = if self.parents[one as usize] < self.parents[other as usize] {
            (one, other)
        } else {
            (other, one)
        };
        self.parents[winner as usize] += std::mem::replace(&mut self.parents[loser as usize], winner as i32);
        self.absorbed.add(loser);
        self.unions += 1;
        if self.has_constant.has(loser)
            && let Some(constant) = self.constants.remove(&loser)
        {
            self.has_constant.add(winner);
            self.clash = self.clash.or(self.constants.insert(winner, constant).map(|old| [old, constant]));
        }
        // Rows that get a new one for a child can name the older class at once.
        if own == row && self.rows[row as usize].since == self.next_round {
            self.rows[row as usize].class = class;
        }
        true
    }

    /// Carries out the unions, and joins the rows that so become twins. Returns how many rows it went through.
    pub(super) fn restore(&mut self, mut on_twins: impl FnMut(u32, u32)) -> usize {
        let mut scanned = 0;
        loop {
            let unions = self.unions;
            let mut stale: Vec<(u32, Key)> = Vec::new();
            for row in 0..self.rows.len() as u32 {
                let Row { key, since, .. } = self.rows[row as usize];
                if since != NONE && self.children(&key).iter().any(|child| self.absorbed.has(*child)) {
                    stale.push((row, key));
                    // A short wait lets cache misses overlap. But a chain of twins would so take a pass for each link.
                    if stale.len() == 32 || scanned > self.rows.len() {
                        self.rekey(&mut stale, &mut on_twins);
                    }
                }
            }
            self.rekey(&mut stale, &mut on_twins);
            scanned += self.rows.len();
            if self.unions == unions {
                break;
            }
        }
        for at in 0..self.rows.len() {
            let Row { class, since, .. } = self.rows[at];
            if self.absorbed.has(class) {
                self.rows[at].class = self.find(class);
                self.rows[at].since = since.max(self.next_round);
            }
        }
        scanned
    }

    fn rekey(&mut self, stale: &mut Vec<(u32, Key)>, on_twins: &mut impl FnMut(u32, u32)) {
        self.table.warm(stale.iter().map(|(_, key)| *key));
        for (_, key) in &mut *stale {
            self.table.remove(*key);
            *key = match key.children {
                [left, right] if right < WIDE => {
                    Key { children: [self.find(left), self.find(right)], ..*key }
                }
                _ => {
                    let mut children = Classes::from_slice(self.children(key));
                    children.iter_mut().for_each(|child| *child = self.find(*child));
                    self.key(key.head, &children)
                }
            };
        }
        self.table.warm(stale.iter().map(|(_, key)| *key));
        for (row, key) in stale.drain(..) {
            let (twin, own) = (self.table.get_or_insert(key, row), &mut self.rows[row as usize]);
            if twin == row {
                (own.key, own.since, own.keyed) = (key, self.next_round, self.next_round);
                continue;
            }
            own.since = NONE;
            self.twins += 1;
            if self.join(row, self.class(twin)) {
                on_twins(row, twin);
            }
        }
    }

    /// Frees what only adding needs.
    pub(super) fn close(&mut self) {
        (self.table, self.parents) = Default::default();
    }
}
