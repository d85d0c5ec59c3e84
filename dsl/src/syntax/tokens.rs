//! A file as a flat run of tokens, comments included. The parser does not need them: they serve the checks
//! that come before it, its error messages, and the formatter.

use std::ops::Range;
use std::sync::Arc;

use pest::unicode::XID_CONTINUE;

use crate::diagnostic::Diagnostic;
use crate::source::File;

const PAIRED_SYMBOLS: [&str; 11] = ["=>", "->", "::", "..", "==", "!=", "<=", ">=", "&&", "||", "??"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, a keyword or a number.
    Word,
    String,
    Comment,
    Open,
    Close,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.end()
    }
}

/// The tokens of a file. The only error is a string or a comment without an end.
pub(super) fn tokens(file: &Arc<File>) -> Result<Vec<Token<'_>>, Diagnostic> {
    let (mut found, mut rest) = (Vec::new(), file.text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = file.text.len() - rest.len();
        let unclosed = |what: &str, help: &str| {
            Diagnostic::error(file, start..start + 1, format!("this {what} is never closed")).with_help(help)
        };
        let (kind, length) = if rest.starts_with("//") {
            (Kind::Comment, rest.lines().next().unwrap_or(rest).trim_end().len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (Kind::Comment, comment.find("*/").ok_or_else(|| unclosed("comment", "end it with `*/`"))? + 4)
        } else if let Some(block) = rest.strip_prefix(r#"""""#) {
            let end = block.find(r#"""""#).ok_or_else(|| unclosed("string", r#"end it with `"""`"#))?;
            (Kind::String, end + 6)
        } else if let Some(string) = rest.strip_prefix('"') {
            let help = r#"a string of several lines stands between `"""`"#;
            (Kind::String, closing_quote(string).ok_or_else(|| unclosed("string", help))? + 2)
        } else {
            match first {
                '(' | '[' | '{' => (Kind::Open, 1),
                ')' | ']' | '}' => (Kind::Close, 1),
                _ if in_word(first) => (Kind::Word, rest.find(|c| !in_word(c)).unwrap_or(rest.len())),
                _ if PAIRED_SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) => (Kind::Symbol, 2),
                _ => (Kind::Symbol, first.len_utf8()),
            }
        };
        found.push(Token { kind, text: &rest[..length], start });
        rest = rest[length..].trim_start();
    }
    Ok(found)
}

fn in_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() || c == '_' } else { XID_CONTINUE(c) }
}

fn closing_quote(string: &str) -> Option<usize> {
    let mut escaped = false;
    let end = string.find(|c| {
        let ends = c == '\n' || (c == '"' && !escaped);
        escaped = !escaped && c == '\\';
        ends
    });
    end.filter(|end| string[*end..].starts_with('"'))
}
