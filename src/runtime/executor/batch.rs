use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::runtime::collections::Str;
use crate::runtime::fault::Fault;
use crate::runtime::rule::Rule;
use crate::runtime::search::Cost;
use crate::runtime::tree::Tree;
use crate::runtime::walk::Order;

/// Rules that are applied together, in one walk over the tree. Of several that apply to a node, the
/// first in the batch goes first.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) name: Str,
    pub(super) to_fixpoint: bool,
    pub(super) searches: bool,
    /// The [`Cost`] of a search, unless it goes by size.
    pub(super) cost: Option<Arc<dyn Any + Send + Sync>>,
    pub(super) order: Order,
    pub(super) rules: Vec<Rule>,
}

impl Batch {
    /// A batch that rewrites until none of its rules applies anywhere. It walks top-down.
    pub fn fixpoint(name: &str, rules: impl IntoIterator<Item = Rule>) -> Self {
        Self { to_fixpoint: true, ..Self::once(name, rules) }
    }

    /// A batch that gives each rule one try at each node. It walks top-down.
    pub fn once(name: &str, rules: impl IntoIterator<Item = Rule>) -> Self {
        Self {
            name: name.into(),
            to_fixpoint: false,
            searches: false,
            cost: None,
            order: Order::TopDown,
            rules: rules.into_iter().collect(),
        }
    }

    /// A batch that keeps every form which its rules reach, and returns the smallest.
    pub fn search(name: &str, rules: impl IntoIterator<Item = Rule>) -> Self {
        Self { searches: true, ..Self::fixpoint(name, rules) }
    }

    /// The same search for the term of the least cost, which must not be negative.
    #[must_use]
    pub fn by<T: Tree>(self, cost: impl Fn(&T) -> Result<i64, Fault> + Send + Sync + 'static) -> Self {
        let cost: Cost<T> = Box::new(cost);
        Self { cost: Some(Arc::new(cost)), ..self }
    }

    /// The same batch, with children rewritten before their parents.
    #[must_use]
    pub fn bottom_up(self) -> Self {
        Self { order: Order::BottomUp, ..self }
    }

    /// The batch's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The batch's rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// A batch of this name that runs other rules in this way.
    #[cfg(feature = "interpret")]
    pub(crate) fn with_rules(&self, rules: Vec<Rule>) -> Self {
        Self { name: self.name.clone(), rules, cost: self.cost.clone(), ..*self }
    }

    #[cfg(feature = "interpret")]
    pub(crate) fn is_once(&self) -> bool {
        !self.to_fixpoint
    }

    #[cfg(feature = "interpret")]
    pub(crate) fn is_search(&self) -> bool {
        self.searches
    }

    /// Whether the two go on equally long, and walk the same way.
    pub(crate) fn runs_like(&self, other: &Self) -> bool {
        let way = |batch: &Self| {
            (batch.to_fixpoint, batch.searches, batch.order, batch.cost.as_ref().map(Arc::as_ptr))
        };
        way(self) == way(other)
    }

    pub(super) fn same_as(&self, other: &Self) -> bool {
        let identity = |rule: &Rule| (rule.info.key, rule.restraint);
        self.name == other.name
            && self.runs_like(other)
            && self.rules.iter().map(identity).eq(other.rules.iter().map(identity))
    }
}

/// An executor has no batch of the name that it was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownBatch {
    pub(super) name: Str,
    pub(super) known: Vec<Str>,
}

impl fmt::Display for UnknownBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is no batch `{}`", self.name)?;
        self.known
            .iter()
            .enumerate()
            .try_for_each(|(at, name)| write!(f, ", {}`{name}`", if at == 0 { "only " } else { "" }))
    }
}

impl std::error::Error for UnknownBatch {}
