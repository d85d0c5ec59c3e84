//! Limits on a rule that stands where its author did not put it: in a batch that runs many times, or ahead of the
//! rules that it counts on.

use rustc_hash::FxHashSet;

use crate::runtime::tree::Tree;

/// What keeps a rule from firing in one place of a schedule. A rule *retires* when the walk of its batch ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "interpret"), allow(dead_code))]
pub(crate) enum Restraint {
    /// It fires once in all.
    Once,
    /// It retires once it has fired.
    UntilFired,
    /// It retires once it has given a result on which it would fire again.
    WhileIdempotent,
    /// It fires unless the result holds the node, where it would go on without end.
    UnlessWrapping,
    /// It fires only if the result holds the node.
    OnlyWrapping,
}

impl Restraint {
    /// Whether a rule that has retired stays away from this place.
    pub(super) fn heeds_retirement(self) -> bool {
        matches!(self, Self::Once | Self::UntilFired | Self::WhileIdempotent)
    }

    /// Whether the rule may replace `old` with `new`.
    pub(super) fn allows<T: Tree>(self, old: &T, new: &T) -> bool {
        match self {
            Self::Once | Self::UntilFired | Self::WhileIdempotent => true,
            Self::UnlessWrapping => !holds(new, old),
            Self::OnlyWrapping => holds(new, old),
        }
    }

    /// Whether a firing makes the rule retire.
    pub(super) fn retires(self, would_fire_again: impl FnOnce() -> bool) -> bool {
        match self {
            Self::Once | Self::UntilFired => true,
            Self::WhileIdempotent => would_fire_again(),
            Self::UnlessWrapping | Self::OnlyWrapping => false,
        }
    }
}

fn holds<T: Tree>(tree: &T, node: &T) -> bool {
    let (mut pending, mut seen) = (vec![tree], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if part == node {
            return true;
        }
        if part.depth() > node.depth() && seen.insert(part.node().address()) {
            pending.extend(part.children::<T>());
        }
    }
    false
}
