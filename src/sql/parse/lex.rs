//! Cuts a script into statements, and each into sqlparser's tokens by Spark's lexical rules.
//!
//! sqlparser's own tokenizer reads `1D` as two tokens, and treats backslashes as Spark does not. A
//! token's location here is line 1 and its byte offset as the column.

use sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use crate::sql::error::{Fallible, Fault, Span};

pub(super) fn span_of(span: sqlparser::tokenizer::Span) -> Span {
    Span::new(span.start.column as usize, span.end.column as usize)
}

pub(super) fn token_at(token: Token, span: Span) -> TokenWithSpan {
    let location = |offset| Location::new(1, u64::from(offset));
    TokenWithSpan::at(token, location(span.start), location(span.end))
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// How many `ARRAY<`, `MAP<` and `STRUCT<` are open. Inside them, `>>` is two tokens.
    open_types: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, at: usize) -> Self {
        Lexer { text, at, open_types: 0 }
    }

    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// The next statement that is not empty. Even after an error, the lexer stands behind its `;`.
    pub(super) fn statement(&mut self) -> Option<Fallible<Vec<TokenWithSpan>>> {
        let mut tokens: Vec<TokenWithSpan> = Vec::new();
        let mut first_fault = None;
        loop {
            let token = self.skip_blanks().and_then(|()| {
                let start = self.at;
                let token = self.token(tokens.last().map(|last| &last.token))?;
                Ok(token_at(token, Span::new(start, self.at)))
            });
            match token {
                Ok(TokenWithSpan { token: end @ (Token::SemiColon | Token::EOF), .. }) => {
                    if first_fault.is_some() || !tokens.is_empty() {
                        return Some(first_fault.map_or(Ok(tokens), Err));
                    }
                    if end == Token::EOF {
                        return None;
                    }
                }
                Ok(token) => tokens.push(token),
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.at += c.len_utf8();
        Some(c)
    }

    fn unclosed(start: usize, what: &str) -> Fault {
        Span::new(start, start + 1).fault(format!("syntax error: this {what} is never closed"))
    }

    /// Skips white space and comments. Hints are comments too: they change no result.
    fn skip_blanks(&mut self) -> Fallible<()> {
        loop {
            self.eat_while(|c| c.is_whitespace() || c == '\u{feff}');
            let start = self.at;
            if self.eat("--") {
                self.eat_while(|c| c != '\n' && c != '\r');
            } else if self.eat("/*") {
                let mut depth = 1usize;
                while depth > 0 {
                    if self.eat("*/") {
                        depth -= 1;
                    } else if self.eat("/*") {
                        depth += 1;
                    } else if self.next_char().is_none() {
                        return Err(Self::unclosed(start, "comment"));
                    }
                }
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self, previous: Option<&Token>) -> Fallible<Token> {
        let after_name = matches!(previous, Some(Token::Word(_) | Token::RParen | Token::RBracket))
            && !self.text[..self.at].ends_with(char::is_whitespace);
        match self.rest().as_bytes() {
            [] => Ok(Token::EOF),
            [b'\'' | b'"', ..] => self.string(false).map(Token::SingleQuotedString),
            [b'r' | b'R', b'\'' | b'"', ..] => {
                self.at += 1;
                self.string(true).map(Token::SingleQuotedString)
            }

            [b'`', ..] => self.quoted_name(),
            [b'0'..=b'9', ..] if previous != Some(&Token::Period) => Ok(self.number()),
            [b'.', b'0'..=b'9', ..] if !after_name => Ok(self.number()),
            _ if self.rest().starts_with(is_name_char) => Ok(self.word()),
            _ => self.symbol(previous),
        }
    }

    fn word(&mut self) -> Token {
        Token::make_word(self.eat_while(is_name_char), None)
    }

    /// A number with its suffix, or a name that starts with digits, such as `3d_model`.
    fn number(&mut self) -> Token {
        let start = self.at;
        let digit = |c: char| c.is_ascii_digit();
        self.eat_while(digit);
        let fractional = self.eat(".");
        self.eat_while(digit);
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest().as_bytes()
        {
            self.at += 2;
            self.eat_while(digit);
        }
        let suffix = self.eat_while(is_name_char);
        if fractional || ["", "y", "s", "l", "f", "d", "bd"].iter().any(|s| s.eq_ignore_ascii_case(suffix)) {
            return Token::Number(self.text[start..self.at].to_owned(), false);
        }
        self.at = start;
        self.word()
    }

    fn quoted_name(&mut self) -> Fallible<Token> {
        let start = self.at;
        self.at += 1;
        let mut name = String::new();
        loop {
            name.push_str(self.eat_while(|c| c != '`'));
            if self.eat("``") {
                name.push('`');
            } else if self.eat("`") {
                return Ok(Token::make_word(&name, Some('`')));
            } else {
                return Err(Self::unclosed(start, "quoted name"));
            }
        }
    }

    fn string(&mut self, raw: bool) -> Fallible<String> {
        let start = self.at;
        let quote = if self.next_char() == Some('"') { "\"" } else { "'" };
        let mut value = String::new();
        loop {
            if self.eat(quote) {
                if raw || !self.eat(quote) {
                    return Ok(value);
                }
                value.push_str(quote);
                continue;
            }
            match self.next_char() {
                Some('\\') if !raw => self.escape(&mut value),
                Some(c) => value.push(c),
                None => return Err(Self::unclosed(start, "string")),
            }
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, value: &mut String) {
        if let Some(unit) = self.code("u", 4, 16) {
            let mut units = vec![unit as u16];
            if (0xD800..0xDC00).contains(&unit) {
                units.extend(self.code("\\u", 4, 16).map(|low| low as u16));
            }
            value.extend(char::decode_utf16(units).map(|c| c.unwrap_or('?')));
        } else if let Some(code) = self.code("U", 8, 16) {
            value.push(char::from_u32(code).unwrap_or('?'));
        } else if let Some(code) = self.rest().starts_with(['0', '1']).then(|| self.code("", 3, 8)).flatten()
        {
            value.push(char::from(code as u8));
        } else {
            match self.next_char() {
                Some('0') => value.push('\0'),
                Some('b') => value.push('\u{8}'),
                Some('n') => value.push('\n'),
                Some('r') => value.push('\r'),
                Some('t') => value.push('\t'),
                Some('Z') => value.push('\u{1a}'),
                // These keep their backslash, for `LIKE`.
                Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
                other => value.extend(other),
            }
        }
    }

    /// Reads `prefix` and exactly `length` digits, or nothing.
    fn code(&mut self, prefix: &str, length: usize, radix: u32) -> Option<u32> {
        let digits = self.rest().strip_prefix(prefix)?.get(..length)?;
        let code = digits.chars().try_fold(0, |code, c| Some(code * radix + c.to_digit(radix)?))?;
        self.at += prefix.len() + length;
        Some(code)
    }

    fn symbol(&mut self, previous: Option<&Token>) -> Fallible<Token> {
        if self.open_types > 0 && !self.rest().starts_with(">=") && self.eat(">") {
            self.open_types -= 1;
            return Ok(Token::Gt);
        }
        let start = self.at;
        let custom = |name: &str| Token::CustomBinaryOperator(name.to_owned());
        Ok(match self.next_char().unwrap_or_default() {
            '<' if self.eat("=>") => Token::Spaceship,
            '<' if self.eat("=") => Token::LtEq,
            '<' if self.eat(">") => Token::Neq,
            '<' if self.eat("<") => custom("<<"),
            '<' => {
                let opens_type =
                    ["array", "map", "struct"].iter().any(|w| previous.is_some_and(|p| is_word(p, w)));
                self.open_types += usize::from(opens_type);
                Token::Lt
            }
            '>' if self.eat(">>") => custom(">>>"),
            '>' if self.eat(">") => custom(">>"),
            '>' if self.eat("=") => Token::GtEq,
            '>' => Token::Gt,
            '!' if self.eat("=") => Token::Neq,
            '!' if self.eat(">") => Token::LtEq,
            '!' if self.eat("<") => Token::GtEq,
            '!' => Token::make_keyword("NOT"),
            '=' if self.eat(">") => Token::RArrow,
            '=' => {
                self.eat("=");
                Token::Eq
            }
            '-' if self.eat(">") => Token::Arrow,
            '|' if self.eat(">") => return Err(Span::new(start, self.at).unsupported("pipe syntax")),
            '|' if self.eat("|") => Token::StringConcat,
            ':' if self.eat(":") => Token::DoubleColon,
            ';' => Token::SemiColon,
            ':' => Token::Colon,
            '|' => Token::Pipe,
            '-' => Token::Minus,
            '+' => Token::Plus,
            '*' => Token::Mul,
            '/' => Token::Div,
            '%' => Token::Mod,
            '&' => Token::Ampersand,
            '^' => Token::Caret,
            '~' => Token::Tilde,
            ',' => Token::Comma,
            '.' => Token::Period,
            '(' => Token::LParen,
            ')' => Token::RParen,
            '[' => Token::LBracket,
            ']' => Token::RBracket,
            other => Token::Char(other),
        })
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace() || c == '\u{feff}')
}

/// Whether the token is this word, unquoted and in any case.
pub(super) fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(w) if w.quote_style.is_none() && w.value.eq_ignore_ascii_case(word))
}

/// Whether the token is a unit of an interval, in the singular or the plural.
pub(super) fn is_unit(token: &Token) -> bool {
    let units = ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"];
    units.iter().any(|unit| is_word(token, unit) || is_word(token, &format!("{unit}s")))
}
