//! Chains of `UNION`, `INTERSECT` and `EXCEPT`.
//!
//! sqlparser's tree takes 14 kB for each operand. So the token pass puts `UNION SELECT marker` before a query's
//! first `UNION`. At the marker the dialect reads the rest of the chain, and lowers each operand at once.

use sqlparser::ast as sp;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::ast::{Body, Expr, ExprKind, SetOperator};
use super::dialect::{Spark, expected, next_span};
use super::lex::span_of;
use super::tokens::keyword;
use super::types::Cursor;
use crate::sql::error::{Fallible, Span};

/// sqlparser's precedence of `UNION` and `EXCEPT`, which bind less tightly than `INTERSECT`.
const UNION_PRECEDENCE: u8 = 10;

fn operator(written: sp::SetOperator, quantifier: sp::SetQuantifier) -> SetOperator {
    let all = quantifier == sp::SetQuantifier::All;
    match written {
        sp::SetOperator::Union => SetOperator::Union { all },
        sp::SetOperator::Intersect => SetOperator::Intersect { all },
        sp::SetOperator::Except | sp::SetOperator::Minus => SetOperator::Except { all },
    }
}

impl Spark {
    /// Reads the marker and the operations after it, and keeps them for [`Self::set_operations`].
    pub(super) fn rest_of_chain(&self, parser: &mut Parser) -> Fallible<Expr> {
        let marker = next_span(parser);
        parser.advance_token();
        let mut steps = Vec::new();
        while let Some(written) = parser.parse_set_operator(&parser.peek_token().token) {
            let near = next_span(parser);
            parser.advance_token();
            let quantifier = parser.parse_set_quantifier(&Some(written));
            let operand = self.run(parser, |parser| parser.parse_query_body(UNION_PRECEDENCE))?;
            steps.push((operator(written, quantifier), self.body(&operand, near)?));
        }
        // Anything else would become a clause of the marker's `SELECT`, and be lost with it.
        if !matches!(parser.nth(0), Token::RParen | Token::EOF)
            && !matches!(keyword(parser.nth(0)), Keyword::ORDER | Keyword::LIMIT | Keyword::OFFSET)
        {
            return Err(expected(parser, "the end of the query"));
        }
        self.chains.borrow_mut().insert(marker.start, steps);
        Ok(Expr::new(ExprKind::Tuple(Vec::new()), marker))
    }

    pub(super) fn set_operations(&self, mut body: &sp::SetExpr, near: Span) -> Fallible<Body> {
        let mut steps = Vec::new();
        while let sp::SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            steps.push((operator(*op, *set_quantifier), right));
            body = left;
        }
        let (first, mut rest) = (self.body(body, near)?, Vec::new());
        for (operator, operand) in steps.into_iter().rev() {
            let place = operand.as_select().map(|select| span_of(select.select_token.0.span).start);
            match place.and_then(|place| self.chains.borrow_mut().remove(&place)) {
                Some(chain) => rest.extend(chain),
                None => rest.push((operator, self.body(operand, near)?)),
            }
        }
        Ok(Body::SetOperations(Box::new(first), rest))
    }
}
