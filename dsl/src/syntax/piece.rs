//! Runs the grammar on a file, or on a run of its tokens.

use std::sync::Arc;

use pest::Parser;
use pest::error::Error;
use pest::iterators::Pairs;

use super::reader::{Read, Reader};
use super::{Grammar, Rule, errors, nesting};
use crate::text::{File, Token, TokenKind, tokens};

/// The tokens of a file without its comments.
pub(super) fn code(file: &File) -> Vec<Token<'_>> {
    let mut tokens = tokens(&file.text);
    tokens.retain(|token| token.kind != TokenKind::Comment);
    tokens
}

/// A part of a file that is parsed by itself.
#[derive(Clone, Copy)]
pub(super) struct Piece<'f, 't> {
    pub(super) file: &'f Arc<File>,
    /// Where its text begins.
    pub(super) start: usize,
    pub(super) tokens: &'t [Token<'f>],
    /// The token after it, unless it ends the file.
    pub(super) following: Option<&'t Token<'f>>,
}

impl<'f, 't> Piece<'f, 't> {
    pub(super) fn whole(file: &'f Arc<File>, tokens: &'t [Token<'f>]) -> Self {
        Self { file, start: 0, tokens, following: None }
    }

    pub(super) fn end(self) -> usize {
        self.tokens.last().map_or(self.start, Token::end)
    }

    /// The tokens that start before a position of the file, and the others.
    pub(super) fn split(self, position: usize) -> (Self, Self) {
        let (before, after) =
            self.tokens.split_at(self.tokens.partition_point(|token| token.start < position));
        let start = after.first().map_or(self.end(), |first| first.start);
        (
            Self { tokens: before, following: after.first().or(self.following), ..self },
            Self { start, tokens: after, ..self },
        )
    }

    /// Reads what [`parse`](Self::parse) gives.
    pub(super) fn reader(self) -> Reader<'f> {
        Reader::new(self.file, self.start)
    }

    /// Matches a rule at its start, from which the positions in the result count.
    pub(super) fn parse(self, rule: Rule) -> Read<Pairs<'f, Rule>> {
        self.run(rule)?.map_err(|error| errors::explain(self, &error))
    }

    /// The same, with pest's own account of an error.
    pub(super) fn run(self, rule: Rule) -> Read<Result<Pairs<'f, Rule>, Error<Rule>>> {
        // pest recurses without a limit, so the stack is sized to the text beforehand.
        let needed = (256 << 10) + self.depth()? * (96 << 10);
        let text = &self.file.text[self.start..self.end()];
        Ok(stacker::maybe_grow(needed, 2 * needed, || Grammar::parse(rule, text)))
    }

    /// The longest start of it whose tokens pest can be given.
    pub(super) fn sound_start(mut self) -> Self {
        // Once for a token without an end, and once for the nesting before that.
        while let Err(error) = self.depth() {
            self = self.split(error.range.start).0;
        }
        self
    }

    fn depth(self) -> Read<usize> {
        match self.tokens.iter().find(|token| token.kind == TokenKind::Unclosed) {
            Some(unclosed) => Err(errors::unclosed(self.file, unclosed)),
            None => nesting::depth(self.file, self.tokens),
        }
    }
}
