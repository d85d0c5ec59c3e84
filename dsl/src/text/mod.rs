//! Files, places in them, messages about those places, and tokens. It imports nothing else of the crate.

mod diagnostic;
mod file;
mod tokens;

pub(crate) use diagnostic::MAX_ERRORS;
pub use diagnostic::{Diagnostic, Diagnostics, Edit, nearest, snippet};
pub(crate) use file::check_size;
pub use file::{File, FileId, Span, read_file};
pub(crate) use tokens::{BLOCK_QUOTES, dedent, words};
pub use tokens::{Token, TokenKind, integer_value, term_tokens, tokens};
