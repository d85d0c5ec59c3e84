//! Spark SQL text to syntax: tokens, a pass over them, sqlparser under our dialect, and our own tree.

pub(crate) mod ast;
mod dialect;
mod lex;
mod lower;
mod operand;
mod operators;
mod set_operations;
mod settings;
mod statement;
mod tokens;
mod types;

use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use self::dialect::{Spark, expected};
use self::lex::Lexer;
use crate::sql::error::{Fallible, Span};

/// The statement that starts at or after `offset`, and its place. Moves `offset` past it.
pub(crate) fn next_statement(text: &str, offset: &mut usize) -> Option<Fallible<(ast::Statement, Span)>> {
    let mut lexer = Lexer::new(text, *offset);
    let tokens = lexer.statement();
    *offset = lexer.offset();
    Some(tokens?.and_then(|tokens| {
        let span = tokens.iter().map(|token| lex::span_of(token.span)).reduce(Span::to).unwrap_or_default();
        Ok((parse(tokens, Spark::statement)?, span))
    }))
}

/// A text that is one expression.
pub(crate) fn expression(text: &str) -> Fallible<ast::Expr> {
    let mut lexer = Lexer::new(text, 0);
    let tokens = lexer.statement().unwrap_or(Ok(Vec::new()))?;
    let end = lexer.offset();
    if lexer.statement().is_some() {
        return Err(Span::new(end - 1, end).fault("syntax error: expected one expression, found `;`"));
    }
    parse(tokens, |dialect, parser| dialect.aliased(parser))
}

fn parse<T>(
    tokens: Vec<TokenWithSpan>,
    production: impl FnOnce(&Spark, &mut Parser) -> Fallible<T>,
) -> Fallible<T> {
    // sqlparser has large frames, and drops a chain of operators recursively, also after an error.
    const BASE: usize = 512 << 10;
    const PER_LEVEL: usize = if cfg!(debug_assertions) { 192 << 10 } else { 64 << 10 };
    const PER_OPERATOR: usize = 256;
    let prepared = tokens::prepare(tokens)?;
    let stack = BASE + prepared.nesting * PER_LEVEL + prepared.operators * PER_OPERATOR;
    stacker::maybe_grow(stack, stack, || {
        let dialect = Spark::default();
        let mut parser = dialect.parser(prepared.tokens);
        let parsed = production(&dialect, &mut parser)?;
        match parser.peek_token_ref().token {
            Token::EOF => Ok(parsed),
            _ => Err(expected(&parser, "the end of the statement")),
        }
    })
}
