//! The pass over a statement's tokens that checks the limits, and rewrites the forms of Spark's that
//! sqlparser lacks into ones that it has.

use sqlparser::keywords::Keyword::{self, *};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::lex::{is_unit, is_word, span_of, token_at};
use crate::sql::error::Fallible;
use crate::sql::limits::{MAX_NESTING, MAX_OPERATORS, MAX_QUERIES};

/// The only words that sqlparser may take as keywords. So a clause of another dialect is a syntax error
/// instead of being ignored, and `top` or `format` is a name like any other.
#[rustfmt::skip]
const KEYWORDS: &[Keyword] = &[
    ALL, AND, ANTI, AS, ASC, BETWEEN, BY, CASE, CLUSTER, CROSS, CUBE, CURRENT, DESC, DISTINCT, DISTRIBUTE, ELSE,
    END, ESCAPE, EXCEPT, FALSE, FILTER, FIRST, FOLLOWING, FROM, FULL, GROUP, GROUPING, HAVING, IGNORE, ILIKE,
    IN, INNER, INTERSECT, IS, JOIN, LAST, LATERAL, LEFT, LIKE, LIMIT, MINUS, NATURAL, NOT, NULL, NULLS, OFFSET,
    ON, OR, ORDER, OUTER, OVER, PARTITION,  PRECEDING, QUALIFY, RANGE, RECURSIVE, REGEXP, RESPECT, RIGHT,
    RLIKE, ROLLUP, ROW, ROWS, SELECT, SEMI, SETS, SORT, TABLE, THEN, TRUE, UNBOUNDED, UNION,
    UNKNOWN, USING, VALUES, VIEW, WHEN, WHERE, WINDOW, WITH, WITHIN,
];

/// A statement that is ready for sqlparser.
pub(super) struct Prepared {
    pub(super) tokens: Vec<TokenWithSpan>,
    /// The deepest nesting.
    pub(super) nesting: usize,
    /// A bound on the length of any chain of operators.
    pub(super) operators: usize,
}

pub(super) fn keyword(token: &Token) -> Keyword {
    match token {
        Token::Word(word) => word.keyword,
        _ => NoKeyword,
    }
}

pub(super) fn prepare(mut tokens: Vec<TokenWithSpan>) -> Fallible<Prepared> {
    for index in 0..tokens.len() {
        let view = View(&tokens);
        if view.is_div_operator(index) {
            tokens[index].token = Token::CustomBinaryOperator("div".to_owned());
        } else if !view.is_keyword(index)
            && let Token::Word(word) = &mut tokens[index].token
        {
            word.keyword = NoKeyword;
        }
    }
    if let Some(clause) =
        tokens.iter().find(|token| matches!(keyword(&token.token), PIVOT | TABLESAMPLE | UNPIVOT))
    {
        return Err(span_of(clause.span).unsupported(&clause.token.to_string().to_uppercase()));
    }
    let (nesting, operators) = measure(&tokens)?;
    let insertions = View(&tokens).insertions();
    insert(&mut tokens, insertions);
    Ok(Prepared { tokens, nesting, operators })
}

fn measure(tokens: &[TokenWithSpan]) -> Fallible<(usize, usize)> {
    let view = View(tokens);
    // For each open bracket or CASE, the depth outside it. Prefix operators count until their operand ends.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut depth, mut prefixes, mut nesting, mut operators, mut selects) = (0, 0, 0, 0, 0);
    for (index, TokenWithSpan { token, span }) in tokens.iter().enumerate() {
        let is_case = keyword(token) == CASE;
        let ends_case = keyword(token) == END
            && open.last().is_some_and(|(_, is_case)| *is_case)
            && view.ends_operand(index.wrapping_sub(1));
        if is_case || matches!(token, Token::LParen | Token::LBracket) {
            open.push((depth, is_case));
            depth += prefixes + 1;
            prefixes = 0;
        } else if ends_case || matches!(token, Token::RParen | Token::RBracket) {
            depth = open.pop().map_or(0, |(outside, _)| outside);
        } else if keyword(token) == NOT || matches!(token, Token::Minus | Token::Plus | Token::Tilde) {
            prefixes += usize::from(!view.ends_operand(index.wrapping_sub(1)));
        } else {
            prefixes = 0;
        }
        nesting = nesting.max(depth + prefixes);
        operators += usize::from(!view.ends_operand(index) && !matches!(token, Token::Comma | Token::LParen));
        selects += usize::from(matches!(keyword(token), SELECT | TABLE | VALUES));
        if selects > MAX_QUERIES {
            return Err(span_of(*span).past_limit("queries in one statement", MAX_QUERIES));
        }
        if nesting > MAX_NESTING {
            return Err(span_of(*span).past_limit("levels of nesting", MAX_NESTING));
        }
        if operators > MAX_OPERATORS {
            return Err(span_of(*span).past_limit("operators in one statement", MAX_OPERATORS));
        }
    }
    Ok((nesting, operators))
}

/// Puts each new token before the one at its index. Tokens are large, so they move up in place.
fn insert(tokens: &mut Vec<TokenWithSpan>, mut insertions: Vec<(usize, Token)>) {
    insertions.sort_by_key(|(index, _)| *index);
    let spans = insertions.iter().map(|(index, _)| span_of(tokens[(*index).min(tokens.len() - 1)].span));
    let spans: Vec<_> = spans.collect();
    let mut unmoved = tokens.len();
    tokens.resize(unmoved + insertions.len(), TokenWithSpan::new_eof());
    for (earlier, ((index, new), span)) in insertions.into_iter().zip(spans).enumerate().rev() {
        (index..unmoved).rev().for_each(|at| tokens.swap(at, at + earlier + 1));
        tokens[index + earlier] = token_at(new, span);
        unmoved = index;
    }
}

/// Tokens that read as `EOF` before their start and past their end.
#[derive(Clone, Copy)]
struct View<'a>(&'a [TokenWithSpan]);

impl<'a> View<'a> {
    fn token(self, index: usize) -> &'a Token {
        self.0.get(index).map_or(&Token::EOF, |token| &token.token)
    }

    fn keyword(self, index: usize) -> Keyword {
        keyword(self.token(index))
    }

    fn ends_operand(self, index: usize) -> bool {
        match self.token(index) {
            Token::Word(word) => matches!(word.keyword, NoKeyword | END | NULL | TRUE | FALSE),
            Token::Number(..) | Token::SingleQuotedString(_) => true,
            token => matches!(token, Token::RParen | Token::RBracket),
        }
    }

    fn is_div_operator(self, index: usize) -> bool {
        self.keyword(index) == DIV
            && self.ends_operand(index.wrapping_sub(1))
            && !matches!(self.token(index + 1), Token::Comma | Token::RParen | Token::EOF)
            && self.keyword(index + 1) != FROM
    }

    fn is_union_operator(self, index: usize) -> bool {
        matches!(self.keyword(index + 1), ALL | DISTINCT | SELECT)
            || *self.token(index + 1) == Token::LParen && self.keyword(index + 2) == SELECT
    }

    fn is_keyword(self, index: usize) -> bool {
        let (previous, next) = (index.wrapping_sub(1), index + 1);
        if *self.token(previous) == Token::Period || *self.token(next) == Token::Period && self.touches(index)
        {
            return false;
        }
        let before_bracket = *self.token(next) == Token::LParen;
        match self.keyword(index) {
            NoKeyword => false,
            GROUP if self.keyword(previous) == WITHIN => true,
            CLUSTER | DISTRIBUTE | GROUP | ORDER | PARTITION | SORT => self.keyword(next) == BY,
            FILTER => before_bracket && self.keyword(next + 1) == WHERE,
            // Elsewhere they are read as calls, as sqlparser would stop at the `*` of `ROLLUP ((a + b) * 2)`.
            CUBE | ROLLUP => self.keyword(previous) == WITH,
            PIVOT | TABLESAMPLE | UNPIVOT => {
                // In `t pivot (a, b)` it is an alias with column names.
                let has_names = matches!(self.token(next + 2), Token::Comma | Token::RParen);
                self.ends_operand(previous)
                    && (before_bracket && !has_names || matches!(self.keyword(next), INCLUDE | EXCLUDE))
            }
            VIEW => self.keyword(previous) == LATERAL,
            ROW => self.keyword(previous) == CURRENT,
            ROWS | RANGE => {
                matches!(self.keyword(next), BETWEEN | UNBOUNDED | CURRENT | INTERVAL)
                    || matches!(self.token(next), Token::Number(..))
            }
            FIRST | LAST => self.keyword(previous) == NULLS,
            RECURSIVE => self.keyword(previous) == WITH && self.keyword(next) != AS && !before_bracket,
            VALUES => !self.wants_operand(previous) && self.starts_row(next),
            other => KEYWORDS.contains(&other),
        }
    }

    /// Whether no space follows the token.
    fn touches(self, index: usize) -> bool {
        self.0.get(index + 1).is_some_and(|next| next.span.start == self.0[index].span.end)
    }

    fn wants_operand(self, index: usize) -> bool {
        match self.token(index) {
            Token::Word(word) => {
                matches!(word.keyword, SELECT | WHERE | ON | BY | AND | OR | NOT | WHEN | THEN | ELSE)
            }
            token => !matches!(token, Token::EOF | Token::LParen | Token::RParen | Token::Comma),
        }
    }

    /// Tells `VALUES 1, 2` from a column called `values`.
    fn starts_row(self, index: usize) -> bool {
        match self.token(index) {
            Token::LParen | Token::Number(..) | Token::SingleQuotedString(_) => true,
            Token::Minus => matches!(self.token(index + 1), Token::Number(..)),
            Token::Word(word) if KEYWORDS.contains(&word.keyword) => {
                matches!(word.keyword, NULL | TRUE | FALSE | CASE)
            }
            Token::Word(_) => {
                matches!(
                    self.token(index + 1),
                    Token::LParen | Token::SingleQuotedString(_) | Token::Number(..)
                )
            }
            _ => false,
        }
    }

    /// For each `(`, the index after its `)`. For any other token, the next index.
    fn skips(self) -> Vec<usize> {
        let mut skips: Vec<usize> = (1..=self.0.len()).collect();
        let mut open = Vec::new();
        for (index, token) in self.0.iter().enumerate() {
            match token.token {
                Token::LParen => open.push(index),
                Token::RParen => open.pop().into_iter().for_each(|start| skips[start] = index + 1),
                _ => {}
            }
        }
        skips
    }

    fn insertions(self) -> Vec<(usize, Token)> {
        let mut insertions = Vec::new();
        let mut skips = None;
        // For the statement and each open bracket, whether it has had a `UNION`.
        let mut has_union = vec![false];
        for index in 0..self.0.len() {
            match self.keyword(index) {
                _ if *self.token(index) == Token::LParen => has_union.push(false),
                _ if *self.token(index) == Token::RParen => drop(has_union.pop()),
                UNION if self.is_union_operator(index) && has_union.last() == Some(&false) => {
                    has_union.pop();
                    has_union.push(true);
                    let marker = Token::Placeholder(String::new());
                    let stand_in = [Token::make_keyword("UNION"), Token::make_keyword("SELECT"), marker];
                    insertions.extend(stand_in.map(|token| (index, token)));
                }
                VALUES => {
                    self.inline_table(index, skips.get_or_insert_with(|| self.skips()), &mut insertions)
                }
                VIEW => self.lateral_view(index, skips.get_or_insert_with(|| self.skips()), &mut insertions),
                _ => {}
            }
        }
        insertions
    }

    /// Spark reads a row as one expression, so sqlparser is shown all rows as the values of one. It takes
    /// an alias only in a `FROM` clause.
    fn inline_table(self, values: usize, skips: &[usize], insertions: &mut Vec<(usize, Token)>) {
        let previous = values.wrapping_sub(1);
        if !matches!(self.keyword(previous), FROM | JOIN) && *self.token(previous) != Token::Comma {
            let select_all = [Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")];
            insertions.extend(select_all.map(|token| (values, token)));
        }
        let mut start = values + 1;
        let end = loop {
            let mut end = skips.get(start).copied().unwrap_or(start);
            while !self.ends_row(start, end) {
                end = skips[end];
            }
            if *self.token(end) != Token::Comma || self.keyword(end + 1) == VALUES || end + 1 == self.0.len()
            {
                break end;
            }
            start = end + 1;
        };
        insertions.extend([(values + 1, Token::LParen), (end, Token::RParen)]);
    }

    fn ends_row(self, start: usize, index: usize) -> bool {
        let token = self.token(index);
        match token {
            Token::EOF | Token::Comma | Token::RParen => true,
            Token::Word(word) => match word.keyword {
                VALUES => true,
                AND | OR | NOT | IS | IN | LIKE | BETWEEN | WHEN | THEN | ELSE | END => false,
                _ if is_word(self.token(start), "interval") && (is_unit(token) || is_word(token, "to")) => {
                    false
                }
                _ => self.ends_operand(index - 1),
            },
            _ => false,
        }
    }

    /// Where `LATERAL VIEW explode(a) t` names no column, sqlparser would take the next keyword for one.
    fn lateral_view(self, view: usize, skips: &[usize], insertions: &mut Vec<(usize, Token)>) {
        let arguments = view + 2 + usize::from(self.keyword(view + 1) == OUTER);
        let Some(&table) = skips.get(arguments) else { return };
        if !matches!(self.keyword(table + 1), NoKeyword | AS) && self.keyword(table) != AS {
            insertions.push((table + 1, Token::make_word("", Some('`'))));
        }
    }
}
