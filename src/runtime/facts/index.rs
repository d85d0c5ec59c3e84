//! Finds the facts about some ids without a scan, while many are added to a large set.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Known, Theory};
use crate::runtime::collections::{Id, IdSet};
use crate::runtime::fault::Fault;

/// So many scans of so many entries pay for an index.
const SCANS: usize = 64;
const ENTRIES: usize = 256;

#[derive(Default)]
pub(super) struct Index {
    /// Since an entry last left the set, which moves the others.
    scans: usize,
    /// The positions of the first `covered` entries, by the number of each id, or else under `None`.
    positions: FxHashMap<Option<u32>, Vec<usize>>,
    covered: usize,
    /// Kept for its room.
    merged: Vec<usize>,
    /// Whether one of these additions has found no room.
    pub(super) has_lost: bool,
}

impl Index {
    /// An entry has left the set.
    #[inline]
    pub(super) fn forget(&mut self) {
        (self.scans, self.covered) = (0, 0);
        self.positions.clear();
    }

    /// As [`Known::related`].
    #[inline]
    pub(super) fn related<'a, T: Clone + Eq, I: Id>(
        &mut self,
        known: &'a Known<T, I>,
        theory: &impl Theory<T, Id = I>,
        ids: &IdSet<I>,
        found: &mut SmallVec<[&'a T; 16]>,
    ) -> Result<(), Fault> {
        self.scans += usize::from(known.entries.len() > ENTRIES);
        if self.scans < SCANS {
            known.related(theory, ids, found)
        } else {
            self.look_up(known, theory, ids, found)
        }
    }

    #[inline(never)]
    fn look_up<'a, T, I: Id>(
        &mut self,
        known: &'a Known<T, I>,
        theory: &impl Theory<T, Id = I>,
        ids: &IdSet<I>,
        found: &mut SmallVec<[&'a T; 16]>,
    ) -> Result<(), Fault> {
        for (at, entry) in known.entries.iter().enumerate().skip(self.covered) {
            let own = theory.ids(&entry.fact)?;
            for key in own.iter().map(|id| Some(id.number())).chain(own.is_empty().then_some(None)) {
                self.positions.entry(key).or_default().push(at);
            }
        }
        self.covered = known.entries.len();
        let keys = ids.iter().map(|id| Some(id.number())).chain([None]);
        let all = &mut self.merged;
        all.clear();
        keys.filter_map(|key| self.positions.get(&key)).for_each(|run| all.extend_from_slice(run));
        // A merge of a few sorted runs.
        all.sort();
        all.dedup();
        found.extend(all.iter().map(|at| &known.entries[*at].fact));
        Ok(())
    }
}
