//! Text to syntax tree, and text to the same text laid out.

mod arms;
pub mod ast;
mod errors;
mod foreign;
mod format;
pub(crate) mod forms;
mod heads;
mod items;
mod keywords;
mod nesting;
mod piece;
mod reader;
mod recovery;
mod roles;
mod source;
mod terms;
mod unfinished;

pub use format::format;
use grammar::{Grammar, Rule};
pub(crate) use keywords::{is_keyword, keywords};
pub(crate) use recovery::Losses;
pub use source::{Source, Unit};
pub(crate) use unfinished::{Next, finish, item_around, item_starts};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/grammar.pest"]
    pub(super) struct Grammar;
}
