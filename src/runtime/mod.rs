//! What compiled and interpreted rules run on: nodes, traversal, fact sets and the batch executor.
//! Nothing here knows the rule language's syntax, or SQL.

pub(crate) mod carried;
pub(crate) mod collections;
pub(crate) mod context;
pub(crate) mod executor;
pub(crate) mod facts;
pub(crate) mod fault;
pub(crate) mod foreign;
pub(crate) mod memo;
pub(crate) mod node;
pub(crate) mod notation;
pub(crate) mod numbers;
pub(crate) mod order;
pub(crate) mod param;
pub(crate) mod rule;
pub(crate) mod search;
pub(crate) mod sharing;
pub(crate) mod slabs;
pub(crate) mod stack;
pub(crate) mod tagged;
pub(crate) mod tree;
pub(crate) mod walk;
pub(crate) mod work;

pub(crate) use stack::grow;
