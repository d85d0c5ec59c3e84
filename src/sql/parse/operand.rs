//! Operands: literals, names, calls, and the forms of Spark's that only look like calls.

use sqlparser::ast as sp;
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::ast::*;
use super::dialect::{PREFIX_PRECEDENCE, Spark, expected, last_span, next_span};
use super::lex::{is_unit, is_word};
use super::tokens::keyword;
use super::types::{Cursor, data_type, interval_units};
use crate::sql::error::{Fallible, Span};
use crate::sql::{DataType, Value};

/// Keywords that need backticks to name a column.
#[rustfmt::skip]
const RESERVED: &[Keyword] = {
    use Keyword::*;
    &[AND, AS, DISTINCT, ELSE, FROM, GROUP, HAVING, JOIN, ON, OR, ORDER, THEN, UNION, WHEN, WHERE]
};

fn starts_query(token: &Token) -> bool {
    matches!(keyword(token), Keyword::SELECT | Keyword::WITH | Keyword::TABLE)
}

fn literal(value: Result<Value, String>, start: Span, parser: &Parser) -> Fallible<ExprKind> {
    value.map(ExprKind::Literal).map_err(|message| start.to(last_span(parser)).fault(message))
}

fn call(name: &str, args: Vec<Expr>, span: Span) -> ExprKind {
    ExprKind::Call(Box::new(Call::new(Name::new(name, span), args)))
}

impl Spark {
    pub(super) fn expression(&self, parser: &mut Parser) -> Fallible<Expr> {
        self.binding_tighter_than(0, parser)
    }

    fn binding_tighter_than(&self, precedence: u8, parser: &mut Parser) -> Fallible<Expr> {
        let near = next_span(parser);
        self.expr(&self.run(parser, |parser| parser.parse_subexpr(precedence))?, near)
    }

    /// An expression, perhaps with `AS name`.
    pub(super) fn aliased(&self, parser: &mut Parser) -> Fallible<Expr> {
        let expr = self.expression(parser)?;
        let span = expr.span;
        Ok(if parser.eat("as") {
            Expr::new(ExprKind::Aliased(expr, vec![parser.name()?]), span)
        } else {
            expr
        })
    }

    pub(super) fn operand(&self, parser: &mut Parser) -> Fallible<Expr> {
        if matches!(parser.nth(0), Token::Placeholder(_)) {
            return self.rest_of_chain(parser);
        }
        let start = next_span(parser);
        let mut operand = if *parser.nth(0) == Token::LParen {
            self.parenthesized(parser)?
        } else {
            let kind = self.primary(parser)?;
            Expr::new(kind, start.to(last_span(parser)))
        };
        loop {
            let kind = if parser.consume_token(&Token::Period) {
                match operand.kind() {
                    ExprKind::Name(parts) => ExprKind::Name([parts.clone(), parser.dotted_name()?].concat()),
                    _ => ExprKind::Field(operand, parser.name()?),
                }
            } else if parser.consume_token(&Token::LBracket) {
                let index = self.expression(parser)?;
                parser.symbol(Token::RBracket)?;
                ExprKind::Index(operand, index)
            } else if parser.consume_token(&Token::DoubleColon) {
                ExprKind::Cast { operand, data_type: data_type(parser)?, or_null: false }
            } else if *parser.nth(0) == Token::Arrow {
                return Err(operand.span.to(next_span(parser)).unsupported("lambda functions"));
            } else if parser.eat("collate") {
                return Err(last_span(parser).unsupported("COLLATE"));
            } else {
                return Ok(operand);
            };
            operand = Expr::new(kind, start.to(last_span(parser)));
        }
    }

    fn parenthesized(&self, parser: &mut Parser) -> Fallible<Expr> {
        let start = next_span(parser);
        parser.advance_token();
        if starts_query(parser.nth(0)) || starts_with_set_operation(parser) {
            let query = self.subquery(parser)?;
            return Ok(Expr::new(ExprKind::Subquery(query), start.to(last_span(parser))));
        }
        if *parser.nth(0) == Token::RParen {
            return Err(expected(parser, "an expression"));
        }
        let mut exprs = parser.list(Token::RParen, |parser| self.aliased(parser))?;
        let span = start.to(last_span(parser));
        if exprs.len() > 1 {
            return Ok(Expr::new(ExprKind::Tuple(exprs), span));
        }
        exprs[0].span = span;
        Ok(exprs.remove(0))
    }

    /// A query and the `)` after it.
    fn subquery(&self, parser: &mut Parser) -> Fallible<std::sync::Arc<Query>> {
        let near = next_span(parser);
        let query = self.run(parser, Parser::parse_query)?;
        parser.symbol(Token::RParen)?;
        self.query(&query, near)
    }

    fn primary(&self, parser: &mut Parser) -> Fallible<ExprKind> {
        let start = next_span(parser);
        let (value, tokens) = match (parser.nth(0), parser.nth(1)) {
            (Token::Word(_), _) => return self.worded(parser),
            (Token::SingleQuotedString(_), _) => return Ok(ExprKind::Literal(parser.string()?.into())),
            (Token::Number(text, _), _) => (Value::parse_number(text), 1),
            (Token::Minus, Token::Number(text, _)) => (Value::parse_number(&format!("-{text}")), 2),

            (Token::Minus, _) => return self.prefixed(Unary::Minus, PREFIX_PRECEDENCE, parser),
            (Token::Plus, _) => return self.prefixed(Unary::Plus, PREFIX_PRECEDENCE, parser),
            (Token::Tilde, _) => return self.prefixed(Unary::Complement, PREFIX_PRECEDENCE, parser),
            _ => return Err(expected(parser, "an expression")),
        };
        (0..tokens).for_each(|_| parser.advance_token());
        literal(value, start, parser)
    }

    fn prefixed(&self, op: Unary, precedence: u8, parser: &mut Parser) -> Fallible<ExprKind> {
        parser.advance_token();
        Ok(ExprKind::Unary(op, self.binding_tighter_than(precedence, parser)?))
    }

    fn worded(&self, parser: &mut Parser) -> Fallible<ExprKind> {
        let start = next_span(parser);
        let value = match keyword(parser.nth(0)) {
            Keyword::NULL => Some(Value::null(DataType::Null)),
            Keyword::TRUE => Some(Value::from(true)),
            Keyword::FALSE => Some(Value::from(false)),
            Keyword::NOT => return self.prefixed(Unary::Not, self.prec_value(Precedence::UnaryNot), parser),
            Keyword::CASE => return self.case(parser),
            Keyword::SELECT | Keyword::WITH => return Err(self.fault_in_subquery(parser)),
            word if RESERVED.contains(&word) => return Err(expected(parser, "an expression")),
            _ => None,
        };
        if let Some(value) = value {
            parser.advance_token();
            return Ok(ExprKind::Literal(value));
        }
        if parser.at("interval") && starts_interval(parser) {
            let value = interval(parser)?;
            return literal(value, start, parser);
        }
        if matches!(parser.nth(1), Token::SingleQuotedString(_))
            && ["date", "time", "timestamp", "timestamp_ltz", "timestamp_ntz", "x"]
                .iter()
                .any(|word| parser.at(word))
        {
            let data_type = if parser.eat("x") { DataType::Binary } else { data_type(parser)? };
            let value = Value::parse_typed(&data_type, &parser.string()?);
            return literal(value, start, parser);
        }
        let parts = parser.dotted_name()?;
        if *parser.nth(0) != Token::LParen {
            return Ok(ExprKind::Name(parts));
        }
        if let [name] = parts.as_slice()
            && let Some(special) = self.special_call(name, parser)?
        {
            return Ok(special);
        }
        let span = span_of_all(&parts);
        let name = sp::ObjectName::from(vec![sp::Ident::new(dotted(&parts))]);
        let sp::Expr::Function(function) = self.run(parser, |parser| parser.parse_function(name))? else {
            return Err(span.unsupported("this call"));
        };
        let mut call = self.call(&function, span)?;
        call.name.span = span;
        Ok(ExprKind::Call(Box::new(call)))
    }

    fn case(&self, parser: &mut Parser) -> Fallible<ExprKind> {
        parser.advance_token();
        let operand = if parser.at("when") { None } else { Some(self.expression(parser)?) };
        let mut branches = Vec::new();
        while branches.is_empty() || parser.at("when") {
            parser.require("WHEN")?;
            let cond = self.expression(parser)?;
            parser.require("THEN")?;
            branches.push((cond, self.expression(parser)?));
        }
        let otherwise = if parser.eat("else") { Some(self.expression(parser)?) } else { None };
        parser.require("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    /// The calls that have keywords among their arguments. The parser stands at the `(`.
    fn special_call(&self, name: &Name, parser: &mut Parser) -> Fallible<Option<ExprKind>> {
        let (key, span) = (&*name.key, name.span);
        let takes_unit = matches!(
            key,
            "timestampadd" | "timestampdiff" | "timediff" | "dateadd" | "date_add" | "datediff" | "date_diff"
        );
        let has_unit = takes_unit
            && *parser.nth(2) == Token::Comma
            && (is_unit(parser.nth(1)) || is_word(parser.nth(1), "quarter"));
        if has_unit && count_arguments(parser) == 3 {
            parser.advance_token();
            let unit = Expr::new(ExprKind::Literal(Value::from(&*parser.name()?.text)), last_span(parser));
            let args = self.arguments_after(unit, &[], parser)?;
            parser.symbol(Token::RParen)?;
            return Ok(Some(call(
                if key.ends_with("add") { "timestampadd" } else { "timestampdiff" },
                args,
                span,
            )));
        }
        parser.advance_token();
        let kind = match key {
            "exists" if starts_query(parser.nth(0)) || *parser.nth(0) == Token::LParen => {
                return Ok(Some(ExprKind::Exists(self.subquery(parser)?)));
            }
            "any" | "some" if starts_query(parser.nth(0)) => {
                return Err(span.unsupported("a comparison with ANY or SOME").help("use IN or EXISTS"));
            }
            "cast" | "try_cast" => {
                let operand = self.expression(parser)?;
                parser.require("AS")?;
                ExprKind::Cast { operand, data_type: data_type(parser)?, or_null: key == "try_cast" }
            }
            "extract" if is_word(parser.nth(1), "from") => {
                let field = parser.string().or_else(|_| parser.name().map(|name| name.text.to_string()))?;
                let field = Expr::new(ExprKind::Literal(field.into()), last_span(parser));
                parser.require("FROM")?;
                call(key, vec![field, self.expression(parser)?], span)
            }
            "position" => {
                let first = self.binding_tighter_than(self.prec_value(Precedence::Between), parser)?;
                let name = if parser.at("in") { "locate" } else { key };
                call(name, self.arguments_after(first, &["in"], parser)?, span)
            }
            "substring" | "substr" | "overlay" => {
                let first = self.expression(parser)?;
                let words = ["placing", "from", "for"];
                let name = if key == "substr" && parser.at("from") { "substring" } else { key };
                call(
                    name,
                    self.arguments_after(first, &words[usize::from(key != "overlay")..], parser)?,
                    span,
                )
            }
            "trim" => self.trim(span, parser)?,
            _ => {
                parser.prev_token();
                return Ok(None);
            }
        };
        parser.symbol(Token::RParen)?;
        Ok(Some(kind))
    }

    /// Further arguments, each after its word or a comma.
    fn arguments_after(&self, first: Expr, words: &[&str], parser: &mut Parser) -> Fallible<Vec<Expr>> {
        let mut args = vec![first];
        while parser.consume_token(&Token::Comma)
            || words.get(args.len() - 1).is_some_and(|word| parser.eat(word))
        {
            args.push(self.expression(parser)?);
        }
        Ok(args)
    }

    fn trim(&self, span: Span, parser: &mut Parser) -> Fallible<ExprKind> {
        let sides = [("both", "trim"), ("leading", "ltrim"), ("trailing", "rtrim")];
        let is_column = matches!(parser.nth(1), Token::RParen | Token::Comma);
        let side = sides.into_iter().find(|(word, _)| !is_column && parser.eat(word));
        parser.eat("from");
        let first = self.expression(parser)?;
        Ok(call(
            side.map_or("trim", |(_, function)| function),
            self.arguments_after(first, &["from"], parser)?,
            span,
        ))
    }
}

/// Whether the tokens ahead are like `(SELECT ..) UNION`: a query, and not an operand in parentheses.
fn starts_with_set_operation(parser: &Parser) -> bool {
    let token = |ahead: usize| &parser.token_at(parser.index() + ahead).token;
    let opening = (0..).take_while(|&ahead| *token(ahead) == Token::LParen).count();
    if opening == 0 || !starts_query(token(opening)) {
        return false;
    }
    let after = 1 + closing_bracket(parser);
    use Keyword::*;
    matches!(keyword(token(after)), UNION | INTERSECT | EXCEPT | MINUS | ORDER | LIMIT | OFFSET)
}

/// The tokens up to the `)` of the `(` that comes next, each with its depth inside them.
fn bracketed<'a>(parser: &'a Parser) -> impl Iterator<Item = (&'a Token, usize)> {
    (parser.index()..).map(|index| &parser.token_at(index).token).scan(0, |depth, token| {
        match token {
            Token::LParen => *depth += 1,
            Token::RParen => *depth -= 1,
            _ => {}
        }
        (*depth > 0 && *token != Token::EOF).then_some((token, *depth))
    })
}

fn closing_bracket(parser: &Parser) -> usize {
    bracketed(parser).count()
}

fn count_arguments(parser: &Parser) -> usize {
    1 + bracketed(parser).filter(|&(token, depth)| depth == 1 && *token == Token::Comma).count()
}

/// Tells `INTERVAL -1 DAY` from a column called `interval`.
fn starts_interval(parser: &Parser) -> bool {
    matches!(parser.nth(1), Token::SingleQuotedString(_) | Token::Number(..)) || starts_amount(parser, 1)
}

/// Whether an amount and its unit stand this far ahead.
fn starts_amount(parser: &Parser, ahead: usize) -> bool {
    let ahead = ahead + usize::from(matches!(parser.nth(ahead), Token::Minus | Token::Plus));
    matches!(parser.nth(ahead), Token::SingleQuotedString(_) | Token::Number(..))
        && is_unit(parser.nth(ahead + 1))
}

/// `INTERVAL '1 day'`, `INTERVAL 1 YEAR 2 MONTHS` or `INTERVAL '1-2' YEAR TO MONTH`.
fn interval(parser: &mut Parser) -> Fallible<Result<Value, String>> {
    parser.advance_token();
    if !starts_amount(parser, 0) {
        return Ok(Value::parse_interval(
            &parser.string().map_err(|_| expected(parser, "an amount and its unit"))?,
            None,
        ));
    }
    let mut amounts = Vec::new();
    while starts_amount(parser, 0) {
        let negated = !parser.consume_token(&Token::Plus) && parser.consume_token(&Token::Minus);
        let (Token::SingleQuotedString(amount) | Token::Number(amount, _)) = parser.next_token().token else {
            return Err(expected(parser, "an amount"));
        };
        let amount = match amount.trim().strip_prefix('-') {
            Some(magnitude) if negated => magnitude.to_owned(),
            _ => format!("{}{}", if negated { "-" } else { "" }, amount.trim()),
        };
        if amounts.is_empty() && is_word(parser.nth(1), "to") {
            return Ok(Value::parse_interval(&amount, Some(interval_units(parser)?)));
        }
        amounts.push(format!("{amount} {}", parser.name()?.key));
    }
    Ok(Value::parse_interval(&amounts.join(" "), None))
}
