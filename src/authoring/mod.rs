//! What helps the author of a pack: examples, snapshots, why-not and provenance.

pub(crate) mod conditions;
pub(crate) mod examples;
pub(crate) mod files;
pub(crate) mod lowerings;
#[cfg(feature = "commands")]
pub(crate) mod placement;
mod provenance;
pub(crate) mod question;
pub(crate) mod settings;
mod snapshot;
pub(crate) mod testing;
pub(crate) mod trial;
mod why_not;
