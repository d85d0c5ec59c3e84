//! The rows that pass from one operator to the next.

use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::machine::Evaluated;
use crate::sql::{Col, Datum, EvalError, SortKey};

/// Which column each position of a row holds.
pub(super) struct Layout {
    pub cols: Vec<Col>,
    positions: FxHashMap<Col, usize>,
}

impl Layout {
    pub fn find(&self, col: Col) -> Option<usize> {
        self.positions.get(&col).copied()
    }

    pub fn position(&self, col: Col) -> Evaluated<usize> {
        self.find(col).ok_or_else(|| EvalError::unsupported("a column that its input lacks"))
    }
}

#[derive(Clone)]
pub(super) struct Row {
    pub values: Vec<Datum>,
    /// Rows of one rank could as well have come in any other order. Where there is no order, all are 0.
    pub rank: usize,
}

pub(super) struct Relation {
    pub layout: Layout,
    pub rows: Vec<Row>,
}

impl Relation {
    pub fn new(cols: impl IntoIterator<Item = Col>, rows: Vec<Row>) -> Self {
        let cols: Vec<Col> = cols.into_iter().collect();
        let positions = cols.iter().enumerate().map(|(position, &col)| (col, position)).collect();
        Self { layout: Layout { cols, positions }, rows }
    }

    pub fn cols(&self) -> impl Iterator<Item = Col> {
        self.layout.cols.iter().copied()
    }

    /// The values of these columns in each row.
    pub fn select(&self, cols: impl IntoIterator<Item = Col>) -> Evaluated<impl Iterator<Item = Vec<Datum>>> {
        let positions: Vec<usize> =
            cols.into_iter().map(|col| self.layout.position(col)).collect::<Evaluated<_>>()?;
        Ok(self.rows.iter().map(move |row| positions.iter().map(|&at| row.values[at].clone()).collect()))
    }
}

pub(super) fn grouping_key(values: &[Datum]) -> Vec<Datum> {
    values.iter().map(Datum::grouping_key).collect()
}

/// Items by the grouping key of their values, in the order of each key's first appearance.
pub(super) type Groups<T> = IndexMap<Vec<Datum>, Vec<T>, FxBuildHasher>;

pub(super) fn compare_by_key(key: &SortKey, a: &Datum, b: &Datum) -> Ordering {
    // `compare` puts NULL first.
    let reversed = if a.is_null() || b.is_null() { !key.nulls_first } else { key.descending };
    if reversed { b.compare(a) } else { a.compare(b) }
}

pub(super) fn compare_by_keys(keys: &[SortKey], a: &[Datum], b: &[Datum]) -> Ordering {
    let mut orders = keys.iter().zip(a.iter().zip(b)).map(|(key, (a, b))| compare_by_key(key, a, b));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Whether two rows that tie are different, so that it could matter which comes first.
pub(super) fn ties_differ(rows: &[Row]) -> bool {
    rows.windows(2).any(|pair| pair[0].rank == pair[1].rank && pair[0].values != pair[1].values)
}
