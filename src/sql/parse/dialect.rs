//! Our sqlparser dialect.
//!
//! sqlparser reads clauses and infix operators. Operands it hands to the dialect, which makes our own
//! syntax of each at once and gives back a placeholder for it. That keeps every operand's exact place.
//!
//! sqlparser backtracks, and then reports where its last attempt stopped. So the dialect keeps the first
//! fault that it knows to be real, and that one is reported instead.

use std::cell::{Cell, RefCell};
use std::fmt;

use rustc_hash::FxHashMap;
use sqlparser::ast as sp;
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::ast::{Body, Expr, SetOperator};
use super::lex::{span_of, token_at};
use super::tokens::keyword;
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::limits::MAX_NESTING;

/// Above that of every infix operator.
pub(super) const PREFIX_PRECEDENCE: u8 = 60;

#[derive(Default)]
pub(super) struct Spark {
    operands: RefCell<Vec<Expr>>,
    /// The set operations that follow a marker, by its offset.
    pub(super) chains: RefCell<FxHashMap<u32, Vec<(SetOperator, Body)>>>,
    fault: RefCell<Option<Fault>>,
    /// How many predicates, as in `a IS NULL IS NULL`, are being lowered.
    pub(super) depth: Cell<usize>,
}

impl fmt::Debug for Spark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Spark")
    }
}

impl Spark {
    pub(super) fn parser(&self, mut tokens: Vec<TokenWithSpan>) -> Parser<'_> {
        // An error at the end of the statement points at its last token.
        let last = tokens.last().map(|token| span_of(token.span)).unwrap_or_default();
        tokens.push(token_at(Token::EOF, last));
        // A level of nesting passes through several of the functions that sqlparser counts.
        Parser::new(self).with_recursion_limit(16 * MAX_NESTING).with_tokens_with_locations(tokens)
    }

    /// The operand that a placeholder stands for.
    pub(super) fn operand_for(&self, placeholder: &sp::ValueWithSpan) -> Option<Expr> {
        let sp::Value::Placeholder(index) = &placeholder.value else { return None };
        self.operands.borrow().get(index.parse::<usize>().ok()?).cloned()
    }

    /// Runs one of sqlparser's productions.
    pub(super) fn run<'a, T>(
        &self,
        parser: &mut Parser<'a>,
        production: impl FnOnce(&mut Parser<'a>) -> Result<T, ParserError>,
    ) -> Fallible<T> {
        let result = production(parser);
        match self.fault.borrow().clone() {
            Some(fault) => Err(fault),
            None => result.map_err(|error| syntax_fault(parser, error)),
        }
    }

    fn fail(&self, fault: Fault) {
        self.fault.borrow_mut().get_or_insert(fault);
    }

    fn has_failed(&self) -> bool {
        self.fault.borrow().is_some()
    }

    /// What is wrong with the subquery that starts here, on which sqlparser has silently given up.
    pub(super) fn fault_in_subquery(&self, parser: &mut Parser) -> Fault {
        let generic = expected(parser, "a name or an expression");
        if parser.token_at(parser.index().wrapping_sub(1)).token != Token::LParen {
            return generic;
        }
        let whole =
            |parser: &mut Parser| parser.parse_query().and_then(|_| parser.expect_token(&Token::RParen));
        self.run(parser, whole).err().unwrap_or(generic)
    }
}

pub(super) fn next_span(parser: &Parser) -> Span {
    span_of(parser.peek_token_ref().span)
}

pub(super) fn last_span(parser: &Parser) -> Span {
    span_of(parser.get_current_token().span)
}

pub(super) fn expected(parser: &Parser, wanted: &str) -> Fault {
    unexpected(parser.peek_token_ref(), wanted)
}

fn unexpected(found: &TokenWithSpan, wanted: &str) -> Fault {
    let shown = match &found.token {
        Token::EOF => "the end of the statement".to_owned(),
        Token::SingleQuotedString(_) => "a string".to_owned(),
        Token::Word(word) => format!("`{}`", word.value),
        token => format!("`{token}`"),
    };
    span_of(found.span).fault(format!("syntax error: expected {wanted}, found {shown}"))
}

/// sqlparser's errors are text: "Expected: X, found: Y at Line: 1, Column: N".
fn syntax_fault(parser: &Parser, error: ParserError) -> Fault {
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
        return next_span(parser).past_limit("levels of nesting", MAX_NESTING);
    };
    let (message, offset) = match text.rsplit_once(" at Line: 1, Column: ") {
        Some((message, offset)) => (message, offset.parse::<u64>().ok()),
        None => (text.as_str(), None),
    };
    let mut tokens = (0..).map(|index| parser.token_at(index)).take_while(|token| token.span.start.line == 1);
    let at_end = message.ends_with("found: EOF");
    let found = tokens
        .find(
            |token| if at_end { token.token == Token::EOF } else { Some(token.span.start.column) == offset },
        )
        .unwrap_or(parser.peek_token_ref());
    match message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found")) {
        Some((wanted, _)) if wanted.len() == 1 => unexpected(found, &format!("`{wanted}`")),
        Some(("identifier", _)) => unexpected(found, "a name"),
        Some((wanted, _)) if wanted.starts_with("[NOT] NULL") => {
            unexpected(found, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM after IS")
        }
        Some((wanted, _)) => unexpected(found, wanted),
        None => span_of(found.span).fault(format!("syntax error: {message}")),
    }
}

impl Dialect for Spark {
    fn is_identifier_start(&self, _: char) -> bool {
        false // The tokens come from our own lexer.
    }

    fn is_identifier_part(&self, _: char) -> bool {
        false
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<sp::Expr, ParserError>> {
        if !self.has_failed() {
            match self.operand(parser) {
                Ok(operand) => {
                    let mut operands = self.operands.borrow_mut();
                    operands.push(operand);
                    return Some(Ok(sp::Expr::value(sp::Value::Placeholder(
                        (operands.len() - 1).to_string(),
                    ))));
                }
                Err(fault) => self.fail(fault),
            }
        }
        // The one error after which sqlparser tries nothing else.
        Some(Err(ParserError::RecursionLimitExceeded))
    }

    /// Called just after the first token of what should be a table's name.
    fn is_table_factor(&self, first: &Keyword, parser: &mut Parser) -> bool {
        let is_query = matches!(first, Keyword::SELECT | Keyword::WITH);
        if is_query && !self.has_failed() {
            parser.prev_token();
            self.fail(self.fault_in_subquery(parser));
            parser.advance_token();
        }
        !is_query
            && !matches!(
                first,
                Keyword::WHERE | Keyword::JOIN | Keyword::ON | Keyword::GROUP | Keyword::ORDER
            )
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        let token = &parser.peek_token_ref().token;
        let precedence = match token {
            Token::CustomBinaryOperator(name) if name == "div" => self.prec_value(Precedence::MulDivModOp),
            Token::CustomBinaryOperator(_) => self.prec_value(Precedence::PlusMinus) - 1,
            Token::StringConcat => self.prec_value(Precedence::PlusMinus),
            Token::Colon | Token::Tilde | Token::Arrow => self.prec_unknown(),
            _ if keyword(token) == Keyword::NOT
                && keyword(&parser.peek_nth_token_ref(1).token) == Keyword::NULL =>
            {
                self.prec_unknown()
            }
            _ => return None,
        };
        Some(Ok(precedence))
    }

    /// Spark's order. `IS`, `IN`, `LIKE` and `BETWEEN` bind less tightly than comparisons.
    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Or => 5,
            Precedence::And => 10,
            Precedence::UnaryNot => 15,
            Precedence::Is | Precedence::Like | Precedence::Between => 17,
            Precedence::Eq => 20,
            Precedence::Pipe => 21,
            Precedence::Caret => 22,
            Precedence::Ampersand => 23,
            Precedence::PlusMinus => 30,
            Precedence::MulDivModOp => 40,
            _ => 50,
        }
    }

    fn supports_aliased_function_args(&self) -> bool {
        true
    }

    fn supports_cross_join_constraint(&self) -> bool {
        true
    }

    fn supports_cte_without_as(&self) -> bool {
        true
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_group_by_expr(&self) -> bool {
        true
    }

    fn supports_group_by_with_modifier(&self) -> bool {
        true
    }

    fn supports_parens_around_table_factor(&self) -> bool {
        true
    }

    fn supports_select_item_multi_column_alias(&self) -> bool {
        true
    }

    fn supports_select_wildcard_except(&self) -> bool {
        true
    }

    fn supports_string_literal_column_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn supports_string_literal_table_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn supports_values_as_table_factor(&self) -> bool {
        true
    }

    fn supports_window_clause_named_window_reference(&self) -> bool {
        true
    }

    fn supports_window_function_null_treatment_arg(&self) -> bool {
        true
    }
}
