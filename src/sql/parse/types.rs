//! Types as Spark writes them, and the small productions that the other hand-written ones share.

use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::ast::Name;
use super::dialect::{expected, last_span, next_span};
use super::lex::is_word;
use crate::runtime::grow;
use crate::sql::error::Fallible;
use crate::sql::limits::MAX_TYPE_NESTING;
use crate::sql::table::Length;
use crate::sql::{DataType, IntervalUnit, StructField};

/// Reading by a word's text, whether or not sqlparser may take it as a keyword.
pub(super) trait Cursor {
    fn nth(&self, ahead: usize) -> &Token;
    /// Whether these words, separated by spaces, come next.
    fn at(&self, words: &str) -> bool;
    fn eat(&mut self, words: &str) -> bool;
    fn require(&mut self, words: &str) -> Fallible<()>;
    fn symbol(&mut self, token: Token) -> Fallible<()>;
    fn name(&mut self) -> Fallible<Name>;
    fn dotted_name(&mut self) -> Fallible<Vec<Name>>;
    /// One string, or several in a row joined.
    fn string(&mut self) -> Fallible<String>;
    /// Items separated by commas, up to and including `close`.
    fn list<T>(&mut self, close: Token, item: impl FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>>;
}

impl Cursor for Parser<'_> {
    fn nth(&self, ahead: usize) -> &Token {
        &self.peek_nth_token_ref(ahead).token
    }

    fn at(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(ahead, word)| is_word(self.nth(ahead), word))
    }

    fn eat(&mut self, words: &str) -> bool {
        let found = self.at(words);
        if found {
            words.split(' ').for_each(|_| self.advance_token());
        }
        found
    }

    fn require(&mut self, words: &str) -> Fallible<()> {
        if self.eat(words) { Ok(()) } else { Err(expected(self, words)) }
    }

    fn symbol(&mut self, token: Token) -> Fallible<()> {
        if self.consume_token(&token) { Ok(()) } else { Err(expected(self, &format!("`{token}`"))) }
    }

    fn name(&mut self) -> Fallible<Name> {
        let Token::Word(word) = self.nth(0) else { return Err(expected(self, "a name")) };
        let name = Name::new(word.value.as_str(), next_span(self));
        self.advance_token();
        Ok(name)
    }

    fn dotted_name(&mut self) -> Fallible<Vec<Name>> {
        let mut parts = vec![self.name()?];
        while self.consume_token(&Token::Period) {
            parts.push(self.name()?);
        }
        Ok(parts)
    }

    fn string(&mut self) -> Fallible<String> {
        let mut joined: Option<String> = None;
        while let Token::SingleQuotedString(text) = self.nth(0) {
            joined.get_or_insert_default().push_str(text);
            self.advance_token();
        }
        joined.ok_or_else(|| expected(self, "a string"))
    }

    fn list<T>(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>> {
        let mut items = Vec::new();
        while !self.consume_token(&close) {
            if !items.is_empty() && !self.consume_token(&Token::Comma) {
                return Err(expected(self, &format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

const SIMPLE_TYPES: [(&str, DataType); 19] = [
    ("boolean", DataType::Boolean),
    ("tinyint", DataType::TinyInt),
    ("byte", DataType::TinyInt),
    ("smallint", DataType::SmallInt),
    ("short", DataType::SmallInt),
    ("int", DataType::Int),
    ("integer", DataType::Int),
    ("bigint", DataType::BigInt),
    ("long", DataType::BigInt),
    ("float", DataType::Float),
    ("real", DataType::Float),
    ("double", DataType::Double),
    ("string", DataType::String),
    ("binary", DataType::Binary),
    ("date", DataType::Date),
    ("timestamp", DataType::Timestamp),
    ("timestamp_ltz", DataType::Timestamp),
    ("timestamp_ntz", DataType::TimestampNtz),
    ("void", DataType::Null),
];

pub(super) fn data_type(parser: &mut Parser) -> Fallible<DataType> {
    Ok(column_type(parser, 0)?.0)
}

pub(super) fn column_type(parser: &mut Parser, depth: usize) -> Fallible<(DataType, Option<Length>)> {
    if parser.eat("timestamp without time zone") {
        return Ok((DataType::TimestampNtz, None));
    }
    let name = parser.name().map_err(|_| expected(parser, "a type"))?;
    if depth > MAX_TYPE_NESTING {
        return Err(name.span.past_limit("levels of nesting in a type", MAX_TYPE_NESTING));
    }
    let nested = |parser: &mut Parser| Ok(grow(|| column_type(parser, depth + 1))?.0);
    let mut length = None;
    let data_type = match &*name.key {
        "char" | "character" | "varchar" => {
            let &[chars] = sizes(parser)?.as_slice() else {
                return Err(name.span.fault(format!("`{0}` needs a length, as in `{0}(10)`", name.text)));
            };
            length =
                Some(if &*name.key == "varchar" { Length::AtMost(chars) } else { Length::Exactly(chars) });
            DataType::String
        }
        "decimal" | "dec" | "numeric" => match *sizes(parser)?.as_slice() {
            [] => DataType::decimal(10, 0),
            [precision] => DataType::decimal(precision.into(), 0),
            [precision, scale] => DataType::decimal(precision.into(), scale.into()),
            _ => None,
        }
        .ok_or_else(|| {
            let span = name.span.to(last_span(parser));
            span.fault("a decimal needs a precision from 1 to 38, and a scale of at most that")
        })?,
        "interval" => {
            let (first, last) = interval_units(parser)?;
            DataType::interval(first, last)
                .ok_or_else(|| name.span.to(last_span(parser)).fault("no interval has these units"))?
        }
        "array" => {
            parser.symbol(Token::Lt)?;
            let element = nested(parser)?;
            parser.symbol(Token::Gt)?;
            DataType::array(element)
        }
        "map" => {
            parser.symbol(Token::Lt)?;
            let key = nested(parser)?;
            parser.symbol(Token::Comma)?;
            let value = nested(parser)?;
            parser.symbol(Token::Gt)?;
            DataType::map(key, value)
        }
        "struct" if parser.consume_token(&Token::Neq) => DataType::structure([]),
        "struct" => {
            parser.symbol(Token::Lt)?;
            DataType::structure(parser.list(Token::Gt, |parser| {
                let name = parser.name()?;
                let _ = parser.consume_token(&Token::Colon);
                let field = StructField::new(&*name.text, nested(parser)?);
                parser.eat("not null");
                if parser.eat("comment") {
                    parser.string()?;
                }
                Ok(field)
            })?)
        }
        "variant" | "time" | "geometry" | "geography" => {
            return Err(name.span.unsupported(&format!("the type `{}`", name.text)));
        }
        key => match SIMPLE_TYPES.into_iter().find(|(known, _)| *known == key) {
            Some((_, simple)) => simple,
            None => {
                let known = SIMPLE_TYPES.map(|(known, _)| known).into_iter().chain(["decimal", "varchar"]);
                return Err(name.span.fault(format!("unknown type `{}`", name.text)).suggest(key, known));
            }
        },
    };
    if parser.eat("collate") && !parser.eat("utf8_binary") {
        return Err(next_span(parser).unsupported("a collation other than UTF8_BINARY"));
    }
    Ok((data_type, length))
}

fn sizes(parser: &mut Parser) -> Fallible<Vec<u32>> {
    if !parser.consume_token(&Token::LParen) {
        return Ok(Vec::new());
    }
    parser.list(Token::RParen, |parser| {
        let size = match parser.nth(0) {
            Token::Number(digits, _) => {
                digits.parse::<u32>().ok().filter(|&size| i32::try_from(size).is_ok())
            }
            _ => None,
        };
        let size = size.ok_or_else(|| expected(parser, "a size"))?;
        parser.advance_token();
        Ok(size)
    })
}

/// `DAY`, or `DAY TO SECOND`.
pub(super) fn interval_units(parser: &mut Parser) -> Fallible<(IntervalUnit, IntervalUnit)> {
    use IntervalUnit::*;
    let unit = |parser: &mut Parser| {
        let units = [
            ("year", Year),
            ("month", Month),
            ("day", Day),
            ("hour", Hour),
            ("minute", Minute),
            ("second", Second),
        ];
        let found = units.into_iter().find(|(word, _)| parser.eat(word));
        found
            .map(|(_, unit)| unit)
            .ok_or_else(|| expected(parser, "YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"))
    };
    let first = unit(parser)?;
    Ok((first, if parser.eat("to") { unit(parser)? } else { first }))
}
