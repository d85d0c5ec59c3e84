//! The names that a query gave to its common table expressions and subqueries, for SQL that people read.
//!
//! The rules dissolve both. So each is recognized by what it is made of: the mentions of tables in it, which
//! survive copying, and the number of its groupings. The sum of these marks is its signature.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Str;
use crate::sql::Col;

/// What each grouping or `DISTINCT` adds to a signature.
pub(crate) const GROUPING_MARK: u64 = 1;

/// What a mention of a table adds, by the number of its first column.
pub(crate) fn table_mark(first_column: u32) -> u64 {
    let spread = FxBuildHasher.hash_one(u64::from(first_column) + 1);
    // Squared, or the marks of different tables would often have one sum.
    (spread ^ spread >> 32).wrapping_mul(spread | 1)
}

#[derive(Clone, Debug)]
pub(crate) enum RelationName {
    Cte(Str),
    Alias(Str),
}

/// The names by signature. Two that are mixed up cost a reader's time, and change no result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wording {
    names: FxHashMap<u64, RelationName>,
    /// The alias of each reader of a definition, by the signature and by each column that it reads.
    readers: FxHashMap<(u64, Col), Str>,
}

impl Wording {
    /// A later name wins, since its query holds the earlier one's.
    pub(crate) fn name(&mut self, signature: u64, given: RelationName) {
        if signature > GROUPING_MARK {
            self.names.insert(signature, given);
        }
    }

    pub(crate) fn name_reader(&mut self, signature: u64, cols: impl Iterator<Item = Col>, alias: &Str) {
        self.readers.extend(cols.map(|col| ((signature, col), alias.clone())));
    }

    /// The alias under which the query read these columns of a definition.
    pub(super) fn reader(&self, signature: u64, mut cols: impl Iterator<Item = Col>) -> Option<Str> {
        cols.find_map(|col| self.readers.get(&(signature, col))).cloned()
    }

    /// A definition is written. What else has its signature only reads it, and needs no more than an alias.
    pub(super) fn mark_defined(&mut self, signature: u64) {
        if let Some(RelationName::Cte(name)) = self.of(signature) {
            self.names.insert(signature, RelationName::Alias(name));
        }
    }

    pub(super) fn of(&self, signature: u64) -> Option<RelationName> {
        self.names.get(&signature).cloned()
    }
}
