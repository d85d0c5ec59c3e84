//! The parser's place among a statement's tokens, its limits, and the small productions that all others share.

use super::ast::Name;
use super::lex::{Kind, Token};
use crate::grow;
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::limits::{MAX_NESTING, MAX_OPERATORS, MAX_QUERIES, MAX_VALUES};

/// Keywords and symbols are asked for by their text, in any letter case. Several in a row are separated by spaces.
pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// For each `(`, how many tokens on its `)` is. Zero for any other token.
    bracket_lengths: Vec<u32>,
    at: usize,
    nesting: usize,
    operators: usize,
    queries: usize,
    values: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, tokens: Vec<Token>) -> Self {
        let (mut bracket_lengths, mut open) = (vec![0; tokens.len()], Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            match &text[token.span.range()] {
                "(" => open.push(index),
                ")" => {
                    open.pop().into_iter().for_each(|start| bracket_lengths[start] = (index - start) as u32)
                }
                _ => {}
            }
        }
        Parser { text, tokens, bracket_lengths, at: 0, nesting: 0, operators: 0, queries: 0, values: 0 }
    }

    /// Runs a production that must take all the tokens that are left.
    pub(super) fn whole<T>(&mut self, production: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        let parsed = production(self)?;
        if self.kind(0) == Kind::End { Ok(parsed) } else { Err(self.expected("the end of the statement")) }
    }

    pub(super) fn kind(&self, ahead: usize) -> Kind {
        self.tokens.get(self.at + ahead).map_or(Kind::End, |token| token.kind)
    }

    /// A token as written. Empty past the end.
    pub(super) fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| &self.text[token.span.range()])
    }

    /// A part of the script.
    pub(super) fn source(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// How many queries have been read.
    pub(super) fn queries(&self) -> usize {
        self.queries
    }

    /// The place of the next token or, at the end, of the last.
    pub(super) fn span(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map(|token| token.span).unwrap_or_default()
    }

    /// The place of the token that was just taken.
    pub(super) fn last_span(&self) -> Span {
        self.tokens.get(self.at.wrapping_sub(1)).map(|token| token.span).unwrap_or_default()
    }

    /// From `start` to the token that was just taken.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.last_span())
    }

    /// Whether nothing stands between this token and the one before it.
    pub(super) fn touches_previous(&self, ahead: usize) -> bool {
        let pair = self.tokens.get((self.at + ahead).saturating_sub(1)..=self.at + ahead);
        matches!(pair, Some([previous, token]) if previous.span.end == token.span.start)
    }

    /// How far ahead the next token is, if brackets that open at `ahead` count as one.
    pub(super) fn after(&self, ahead: usize) -> usize {
        ahead + 1 + self.bracket_lengths.get(self.at + ahead).map_or(0, |&length| length as usize)
    }

    /// Takes the next token, and gives it as written.
    pub(super) fn advance(&mut self) -> &'a str {
        let text = self.text(0);
        self.skip(1);
        text
    }

    pub(super) fn skip(&mut self, tokens: usize) {
        self.at = self.tokens.len().min(self.at + tokens);
    }

    /// How many tokens have been taken.
    pub(super) fn taken(&self) -> usize {
        self.at
    }

    pub(super) fn rewind(&mut self, position: usize) {
        self.at = position.min(self.tokens.len());
    }

    pub(super) fn first_span(&self) -> Span {
        self.tokens.first().map(|token| token.span).unwrap_or_default()
    }

    /// The text of the tokens that are left.
    pub(super) fn rest(&self) -> &'a str {
        let span =
            self.tokens.get(self.at).zip(self.tokens.last()).map(|(next, last)| next.span.to(last.span));
        &self.text[span.unwrap_or_default().range()]
    }

    /// A parser of the same statement, without the tokens at these positions.
    pub(super) fn without(&self, positions: std::ops::Range<usize>) -> Self {
        Parser::new(self.text, [&self.tokens[..positions.start], &self.tokens[positions.end..]].concat())
    }

    pub(super) fn is(&self, ahead: usize, words: &str) -> bool {
        let first = self.text(ahead);
        // Most tests fail, and do so here.
        words.get(..first.len()).is_some_and(|start| start.eq_ignore_ascii_case(first))
            && words.split(' ').zip(ahead..).all(|(word, ahead)| self.text(ahead).eq_ignore_ascii_case(word))
    }

    pub(super) fn is_any(&self, ahead: usize, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.is(ahead, words))
    }

    pub(super) fn at(&self, words: &str) -> bool {
        self.is(0, words)
    }

    pub(super) fn eat(&mut self, words: &str) -> bool {
        let found = self.at(words);
        if found {
            self.skip(words.split(' ').count());
        }
        found
    }

    pub(super) fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.eat(words))
    }

    /// Takes the first of the choices that comes next, and gives what it stands for.
    pub(super) fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(words, _)| self.eat(words)).map(|(_, meaning)| meaning.clone())
    }

    pub(super) fn require(&mut self, words: &str) -> Fallible<()> {
        if self.eat(words) {
            Ok(())
        } else if words.starts_with(char::is_alphabetic) {
            Err(self.expected(&words.to_uppercase()))
        } else {
            Err(self.expected(&format!("`{words}`")))
        }
    }

    /// The fault of finding the next token in place of `wanted`.
    pub(super) fn expected(&self, wanted: &str) -> Fault {
        let (span, text) = (self.span(), self.text(0));
        let found = match (self.kind(0), text) {
            (Kind::Unclosed, _) => return self.unclosed(),
            (Kind::Variable, _) => return span.unsupported("a variable outside a string"),
            (_, "|>") => return span.unsupported("pipe syntax"),
            (Kind::End, _) => "the end of the statement".to_owned(),
            (Kind::String | Kind::Code, _) => "a string".to_owned(),
            (Kind::Hint, _) => "a hint".to_owned(),
            (Kind::Quoted, _) => text.to_owned(),
            (Kind::Word | Kind::Number | Kind::Symbol, _) => format!("`{text}`"),
        };
        span.fault(format!("syntax error: expected {wanted}, found {found}"))
    }

    fn unclosed(&self) -> Fault {
        let what = match self.text(0).as_bytes() {
            [b'/', ..] => "comment",
            [b'`', ..] => "quoted name",
            _ => "string",
        };
        let start = self.span().range().start;
        Span::new(start, start + 1).fault(format!("syntax error: this {what} is never closed"))
    }

    /// Runs a production one level deeper. Every recursion of the grammar passes through here.
    pub(super) fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.span().past_limit("levels of nesting", MAX_NESTING));
        }
        self.nesting += 1;
        let parsed = grow(|| production(self));
        self.nesting -= 1;
        parsed
    }

    pub(super) fn count_operator(&mut self) -> Fallible<()> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return Err(self.span().past_limit("operators in one statement", MAX_OPERATORS));
        }
        Ok(())
    }

    pub(super) fn count_query(&mut self) -> Fallible<()> {
        self.queries += 1;
        if self.queries > MAX_QUERIES {
            return Err(self.span().past_limit("queries in one statement", MAX_QUERIES));
        }
        Ok(())
    }

    pub(super) fn count_values(&mut self, values: usize) -> Fallible<()> {
        self.values += values;
        if self.values > MAX_VALUES {
            let fault = self.last_span().past_limit("values in one statement", MAX_VALUES);
            return Err(fault.help("split the rows among several statements"));
        }
        Ok(())
    }

    /// `( production )`
    pub(super) fn bracketed<T>(&mut self, production: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.nested(|parser| {
            parser.require("(")?;
            let parsed = production(parser)?;
            parser.require(")")?;
            Ok(parsed)
        })
    }

    /// One item or more, separated by commas.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// One item or more, separated by commas, in brackets.
    pub(super) fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>> {
        self.bracketed(|parser| {
            let items = parser.separated(item)?;
            if parser.at(")") { Ok(items) } else { Err(parser.expected("`,` or `)`")) }
        })
    }

    pub(super) fn list_or_empty<T>(
        &mut self,
        item: impl FnMut(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.list(item) }
    }

    pub(super) fn is_name(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), Kind::Word | Kind::Quoted)
    }

    /// Whether `(name, ..)` stands this far ahead.
    pub(super) fn is_name_list(&self, ahead: usize) -> bool {
        let mut name = ahead + 1;
        while self.is_name(name) && self.is(name + 1, ",") {
            name += 2;
        }
        self.is(ahead, "(") && self.is_name(name) && self.is(name + 1, ")")
    }

    pub(super) fn name(&mut self) -> Fallible<Name> {
        let (span, text) = (self.span(), self.text(0));
        let name = match self.kind(0) {
            Kind::Word => Name::new(text, span),
            Kind::Quoted => Name::new(text[1..text.len() - 1].replace("``", "`"), span),
            _ => return Err(self.expected("a name")),
        };
        self.skip(1);
        Ok(name)
    }

    /// Names joined by dots. It stops before `.*`.
    pub(super) fn dotted_name(&mut self) -> Fallible<Vec<Name>> {
        let mut parts = vec![self.name()?];
        while !self.at(". *") && self.eat(".") {
            parts.push(self.name()?);
        }
        Ok(parts)
    }
}
