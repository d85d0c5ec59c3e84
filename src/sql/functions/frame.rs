//! Window frames.

use std::fmt;
use std::sync::Arc;

use crate::sql::Value;

/// The rows of a partition that a window function sees. It displays as its SQL clause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    units: FrameUnits,
    bounds: Arc<(FrameBound, FrameBound)>,
    ignores_nulls: bool,
}

/// What the offsets of a frame measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameUnits {
    /// A number of rows.
    Rows,
    /// A difference in the sort key. The current row stands for all its peers.
    Range,
}

/// One end of a frame.
///
/// An offset in rows is an `INT`. One in a range has the type of a numeric sort key, and is a number of
/// days or an interval for a date or a timestamp.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound {
    /// The first row of the partition.
    UnboundedPreceding,
    /// This far before the current row.
    Preceding(Value),
    /// The current row.
    CurrentRow,
    /// This far after the current row.
    Following(Value),
    /// The last row of the partition.
    UnboundedFollowing,
}

impl Frame {
    /// `units BETWEEN start AND end`
    pub fn new(units: FrameUnits, start: FrameBound, end: FrameBound) -> Self {
        Self { units, bounds: Arc::new((start, end)), ignores_nulls: false }
    }

    /// The frame of a window that gives none: up to the current row's peers if it is ordered, else all rows.
    pub fn default_for(ordered: bool) -> Self {
        if ordered {
            Self::new(FrameUnits::Range, FrameBound::UnboundedPreceding, FrameBound::CurrentRow)
        } else {
            Self::new(FrameUnits::Rows, FrameBound::UnboundedPreceding, FrameBound::UnboundedFollowing)
        }
    }

    /// The same frame with or without `IGNORE NULLS`.
    #[must_use]
    pub fn ignoring_nulls(self, ignores_nulls: bool) -> Self {
        Self { ignores_nulls, ..self }
    }

    /// What the offsets measure.
    pub fn units(&self) -> FrameUnits {
        self.units
    }

    /// Where the frame starts.
    pub fn start(&self) -> &FrameBound {
        &self.bounds.0
    }

    /// Where it ends.
    pub fn end(&self) -> &FrameBound {
        &self.bounds.1
    }

    /// Whether the function skips rows in which its first argument is NULL.
    pub fn ignores_nulls(&self) -> bool {
        self.ignores_nulls
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = if self.units == FrameUnits::Rows { "ROWS" } else { "RANGE" };
        write!(f, "{units} BETWEEN {} AND {}", self.start(), self.end())
    }
}

impl fmt::Display for FrameBound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnboundedPreceding => f.write_str("UNBOUNDED PRECEDING"),
            Self::Preceding(offset) => write!(f, "{} PRECEDING", offset.to_sql()),
            Self::CurrentRow => f.write_str("CURRENT ROW"),
            Self::Following(offset) => write!(f, "{} FOLLOWING", offset.to_sql()),
            Self::UnboundedFollowing => f.write_str("UNBOUNDED FOLLOWING"),
        }
    }
}
