//! A language for rewrite and inference rules.

#[cfg(feature = "sql")]
pub mod sql;
