//! The front end of treewright's rule language. It promises nothing by itself: depend on `treewright`.
//!
//! [`Source::load`] reads and parses the files of a pack, and [`check`] turns a pack and the packs that it
//! imports into one [`Program`](program::Program). The macro and the interpreter both start from that.
//! [`analyze`] gives the program of a pack with errors too, as an editor needs it.

pub mod builtins;
mod check;
pub mod core;
mod deep;
pub mod fingerprint;
pub mod ide;
mod interface;
mod lint;
pub mod syntax;
mod text;

pub use self::core::program;
pub use check::{Analysis, analyze, check, covers};
pub use deep::grow;
pub use interface::{interface, signature};
pub use lint::lint;
pub use syntax::{Source, Unit};
pub use text::{
    Diagnostic, Diagnostics, Edit, File, Token, TokenKind, integer_value, nearest, read_file, snippet,
    term_tokens, tokens,
};
