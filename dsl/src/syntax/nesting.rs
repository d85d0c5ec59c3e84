//! How deep the parser will recurse, worked out beforehand because pest has no limit of its own.

use std::sync::Arc;

use crate::text::{Diagnostic, File, Token, TokenKind};

/// How deep an expression or a pattern may be. Each link of a chain counts as a level, so one level as people
/// count them may be up to four of these.
pub(super) const MAX_NESTING: usize = 4_096;

/// How deep a type, a pipeline or the Rust form of a variant may be. Rust nests as deep as they do.
pub(super) const MAX_DECLARED_NESTING: usize = 100;

pub(super) fn too_deep(file: &Arc<File>, at: usize, limit: usize) -> Diagnostic {
    Diagnostic::error(file, at..at + 1, format!("this is nested deeper than the limit of {limit}"))
        .with_help("each bracket, operator and clause is a level; give a part a name of its own")
}

/// What may be open within one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The depth at the opening bracket.
    base: usize,
    /// The `if`, `match` and `@` since the last comma.
    prefixes: usize,
    /// The `<` that may have opened the arguments of a type.
    angles: usize,
}

impl Level {
    fn depth(self) -> usize {
        self.base + self.prefixes + self.angles
    }
}

/// An upper bound on the depth of the parser's recursion.
pub(super) fn depth(file: &Arc<File>, tokens: &[Token<'_>]) -> Result<usize, Diagnostic> {
    let (mut outer, mut level, mut deepest) = (Vec::new(), Level::default(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "if" | "match" | "transform" | "collect" | "@" => level.prefixes += 1,
            "," => level.prefixes = 0,
            "<" => level.angles += 1,
            ">" => level.angles = level.angles.saturating_sub(1),
            ">>" => level.angles = level.angles.saturating_sub(2),
            "=" | "=>" | ">=" | "&&" | "||" => level.angles = 0,
            "(" | "[" | "{" => {
                outer.push(level);
                level = Level { base: level.depth() + 1, ..Level::default() };
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or(level),
            _ if outer.is_empty() && starts_item(&tokens[at..]) => level = Level::default(),
            _ => {}
        }
        if level.depth() > MAX_NESTING {
            return Err(too_deep(file, token.start, MAX_NESTING));
        }
        deepest = deepest.max(level.depth());
    }
    Ok(deepest)
}

/// Whether an item with an expression outside brackets starts here. Its keyword alone could be a variable.
fn starts_item(tokens: &[Token<'_>]) -> bool {
    matches!(tokens, [keyword, name, ..]
        if matches!(keyword.text, "fn" | "const" | "property" | "context" | "param" | "pattern")
            && name.kind == TokenKind::Word
            && !matches!(name.text, "if" | "in" | "not" | "with"))
}
