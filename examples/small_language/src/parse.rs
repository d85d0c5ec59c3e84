//! From text to the syntax tree.
//!
//! ```text
//! statement = ("print" | "assert") expr ";"
//! expr      = operand (("<" | "==" | "+" | "-" | "*" | "/") operand)*
//! operand   = number | name | "(" expr ")" | "let" name "=" expr "in" expr | "if" expr "then" expr "else" expr
//! ```

use crate::Problem;
use crate::ast::{Kind, Node, Operator, Span, Statement, StatementKind};

const KEYWORDS: [&str; 7] = ["print", "assert", "let", "in", "if", "then", "else"];

/// The loosest first.
const OPERATORS: [[(&str, Operator); 2]; 3] = [
    [("<", Operator::Less), ("==", Operator::Equal)],
    [("+", Operator::Add), ("-", Operator::Subtract)],
    [("*", Operator::Multiply), ("/", Operator::Divide)],
];

/// Bounds the depth of a statement, and so the stack that it needs.
const MAX_OPERANDS: usize = 200;

/// The block of all statements in the source.
pub fn parse(source: &str) -> Result<Statement<'_>, Problem> {
    let mut parser = Parser { source, end: 0, operands: 0 };
    let mut statements = Vec::new();
    while !parser.peek().0.is_empty() {
        statements.push(parser.statement()?);
    }
    Ok(Statement { kind: StatementKind::Block(statements), span: parser.since(0) })
}

struct Parser<'a> {
    source: &'a str,
    /// Where the last token that was taken ends.
    end: usize,
    operands: usize,
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Result<Statement<'a>, Problem> {
        self.operands = 0;
        let (keyword, first) = self.take();
        let kind = match keyword {
            "print" => StatementKind::Print(*self.expr()?),
            "assert" => StatementKind::Assert(*self.expr()?),
            _ => return Err(Problem::new("expected `print` or `assert`", first)),
        };
        let span = self.since(first.start);
        self.expect(";")?;
        Ok(Statement { kind, span })
    }

    fn expr(&mut self) -> Result<Box<Node<'a>>, Problem> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Box<Node<'a>>, Problem> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let start = self.peek().1.start;
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, op)) = operators.iter().find(|(text, _)| *text == self.peek().0) {
            self.take();
            let kind = Kind::Binary(op, left, self.binary(level + 1)?);
            left = Box::new(Node { kind, span: self.since(start) });
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Box<Node<'a>>, Problem> {
        let (token, span) = self.take();
        self.operands += 1;
        let kind = match token {
            _ if self.operands > MAX_OPERANDS => {
                return Err(Problem::new("this statement is too long", span));
            }
            "(" => return self.expr_before(")"),
            "if" => Kind::If(self.expr_before("then")?, self.expr_before("else")?, self.expr()?),
            "let" => {
                let (name, span) = self.take();
                if !is_name(name) {
                    return Err(Problem::new("expected a name", span));
                }
                self.expect("=")?;
                Kind::Let(name, self.expr_before("in")?, self.expr()?)
            }
            name if is_name(name) => Kind::Name(name),
            _ => Kind::Number(
                token.parse().map_err(|_| Problem::new("expected a name or a number of 64 bits", span))?,
            ),
        };
        Ok(Box::new(Node { kind, span: self.since(span.start) }))
    }

    fn expr_before(&mut self, closing: &str) -> Result<Box<Node<'a>>, Problem> {
        let expr = self.expr()?;
        self.expect(closing)?;
        Ok(expr)
    }

    fn expect(&mut self, wanted: &str) -> Result<(), Problem> {
        let (token, span) = self.take();
        if token == wanted { Ok(()) } else { Err(Problem::new(format!("expected `{wanted}`"), span)) }
    }

    fn since(&self, start: usize) -> Span {
        Span { start, end: self.end }
    }

    fn take(&mut self) -> (&'a str, Span) {
        let (token, span) = self.peek();
        self.end = span.end;
        (token, span)
    }

    /// The next token, which is empty at the end.
    fn peek(&self) -> (&'a str, Span) {
        let mut rest = self.source[self.end..].trim_start_matches('\u{feff}').trim_start();
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        let length = match rest.chars().next() {
            Some(first) if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            _ if rest.starts_with("==") => 2,
            first => first.map_or(0, char::len_utf8),
        };
        let start = self.source.len() - rest.len();
        (&rest[..length], Span { start, end: start + length })
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_') && !KEYWORDS.contains(&token)
}
