//! The language's values. All are immutable and cheap to clone, and iterate in a defined order.

mod id_set;
mod list;
mod map;
mod set;
mod text;

pub use id_set::{Id, IdSet, IdSetBuilder};
pub use list::{Builder, List, Part, element};
pub use map::Map;
pub use set::Set;
pub use text::Str;
