//! What each word, string and comment of a file is.

use std::collections::HashSet;
use std::ops::Range;

use super::calls::builtin_signatures;
use super::{Kind, Snapshot, is_called, is_name};
use crate::program::{FileId, Role};
use crate::syntax::keywords;
use crate::text::{TokenKind, tokens};

/// How to show a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// A name or a keyword.
    Word(Kind, Role),
    /// A function, a type or a variant that needs no declaration.
    BuiltIn(Kind),
    /// A number.
    Number,
    /// A string with its quotes.
    String,
    /// A comment with its marks.
    Comment,
}

impl Snapshot {
    /// The tokens of a file that have a colour, in order.
    pub fn colours(&self, file: FileId) -> Vec<(Range<usize>, Colour)> {
        let keywords: HashSet<usize> = keywords(&self.program[file]).into_iter().collect();
        let tokens = tokens(&self.program[file].text);
        let coloured = tokens.iter().enumerate().filter_map(|(at, token)| {
            let mention =
                || self.mentions_at(file, token.start).last().filter(|one| one.span.end > token.start);
            let colour = match token.kind {
                TokenKind::Comment => Colour::Comment,
                TokenKind::Unclosed if token.text.starts_with('/') => Colour::Comment,
                TokenKind::String | TokenKind::Unclosed => Colour::String,
                TokenKind::Word if !is_name(token) => Colour::Number,
                TokenKind::Word => match (mention(), token.text) {
                    (Some(one), _) => Colour::Word(self.kind(one.symbol), one.role),
                    _ if keywords.contains(&token.start) => Colour::Word(Kind::Keyword, Role::Use),
                    (_, "Some" | "None") => Colour::BuiltIn(Kind::Variant),
                    (_, name) if crate::check::built_in_types().any(|own| own == name) => {
                        Colour::BuiltIn(Kind::Type)
                    }
                    (_, name) if is_called(&tokens, at) && !builtin_signatures(name).is_empty() => {
                        Colour::BuiltIn(Kind::Function)
                    }
                    _ => return None,
                },
                TokenKind::Id | TokenKind::Open | TokenKind::Close | TokenKind::Symbol => return None,
            };
            Some((token.range(), colour))
        });
        coloured.collect()
    }
}
