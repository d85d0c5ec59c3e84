//! Statements. Declarations are read here, as `SHOW CREATE TABLE` prints them; queries go to sqlparser.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::ast::*;
use super::dialect::{Spark, expected, last_span, next_span};
use super::lex::is_word;
use super::settings;
use super::types::{Cursor, column_type, data_type};
use crate::sql::error::Fallible;
use crate::sql::{ColumnDef, Function};

/// Clauses that say how a table or a view is stored or described, and what follows each.
const STORAGE_CLAUSES: [(&str, Argument); 25] = [
    ("using", Argument::Name),
    ("options", Argument::Brackets),
    ("tblproperties", Argument::Brackets),
    ("comment", Argument::String),
    ("location", Argument::String),
    ("cluster by", Argument::Brackets),
    ("clustered by", Argument::Brackets),
    ("sorted by", Argument::Brackets),
    ("into", Argument::Token),
    ("buckets", Argument::None),
    ("row format serde", Argument::String),
    ("row format delimited", Argument::None),
    ("with serdeproperties", Argument::Brackets),
    ("with dbproperties", Argument::Brackets),
    ("with schema", Argument::Name),
    ("fields terminated by", Argument::String),
    ("escaped by", Argument::String),
    ("collection items terminated by", Argument::String),
    ("map keys terminated by", Argument::String),
    ("lines terminated by", Argument::String),
    ("null defined as", Argument::String),
    ("stored as inputformat", Argument::String),
    ("outputformat", Argument::String),
    ("stored as", Argument::Name),
    ("default collation utf8_binary", Argument::None),
];

#[derive(Clone, Copy)]
enum Argument {
    None,
    Token,
    Name,
    String,
    Brackets,
}

/// Spark's other statements, which are refused as unsupported and not as misspelt.
#[rustfmt::skip]
const OTHER_STATEMENTS: [&str; 17] = [
    "alter", "analyze", "cache", "declare", "delete", "desc", "describe", "explain", "from", "load", "merge",
    "refresh", "reset", "show", "truncate", "uncache", "update",
];

impl Spark {
    pub(super) fn statement(&self, parser: &mut Parser) -> Fallible<Statement> {
        if parser.eat("create") {
            self.create(parser)
        } else if parser.eat("insert") {
            self.insert(parser)
        } else if parser.eat("drop table") || parser.eat("drop view") {
            let if_exists = parser.eat("if exists");
            Ok(Statement::Drop { name: parser.dotted_name()?, if_exists })
        } else if parser.eat("set") {
            settings::set(parser).map(|()| Statement::NoEffect)
        } else if parser.eat("use") {
            settings::use_namespace(parser).map(|()| Statement::NoEffect)
        } else if let Some(other) = OTHER_STATEMENTS.iter().find(|word| parser.at(word)) {
            Err(next_span(parser)
                .unsupported(&format!("a statement that starts with {}", other.to_uppercase())))
        } else if at_query(parser, 0) {
            self.whole_query(parser).map(Statement::Query)
        } else {
            let written = parser.nth(0).to_string().to_uppercase();
            let starts = ["SELECT", "WITH", "VALUES", "CREATE", "INSERT", "DROP"];
            Err(expected(parser, "a query, CREATE, INSERT or DROP").suggest(&written, starts))
        }
    }

    fn whole_query(&self, parser: &mut Parser) -> Fallible<Arc<Query>> {
        let near = next_span(parser);
        let query = self.run(parser, Parser::parse_query)?;
        self.query(&query, near)
    }

    fn create(&self, parser: &mut Parser) -> Fallible<Statement> {
        let replace = parser.eat("or replace");
        let temporary = parser.eat("temporary") || parser.eat("temp");
        parser.eat("external");
        let kind =
            ["table", "view", "function", "database", "schema"].into_iter().find(|kind| parser.eat(kind));
        let kind = kind.ok_or_else(|| expected(parser, "TABLE, VIEW, FUNCTION or DATABASE"))?;
        let existing = match (parser.eat("if not exists"), replace) {
            (true, _) => Existing::Keep,
            (false, true) => Existing::Replace,
            (false, false) => Existing::Fail,
        };
        let name = parser.dotted_name()?;
        match kind {
            "table" => Ok(Statement::CreateTable { name, columns: self.table(parser)?, existing }),
            "database" | "schema" => {
                while skip_storage_clause(parser)? {}
                Ok(Statement::NoEffect)
            }
            "view" => {
                let columns = column_names(parser)?;
                while skip_storage_clause(parser)? {}
                parser.require("AS")?;
                Ok(Statement::CreateView {
                    name,
                    columns,
                    query: self.whole_query(parser)?,
                    existing,
                    temporary,
                })
            }
            _ => {
                let name = Name::new(dotted(&name), span_of_all(&name));
                Ok(Statement::CreateFunction { function: function(&name.text, parser)?, name, existing })
            }
        }
    }

    fn table(&self, parser: &mut Parser) -> Fallible<Vec<ColumnDef>> {
        let start = next_span(parser);
        let mut columns = Vec::new();
        if parser.consume_token(&Token::LParen) {
            columns.extend(parser.list(Token::RParen, |parser| self.column(parser))?.into_iter().flatten());
        }
        loop {
            if parser.eat("partitioned by") {
                parser.symbol(Token::LParen)?;
                parser.list(Token::RParen, |parser| self.partition_column(parser, &mut columns))?;
            } else if parser.eat("as") || parser.eat("like") {
                return Err(
                    last_span(parser).unsupported("a table that is declared by a query or another table")
                );
            } else if !skip_storage_clause(parser)? {
                break;
            }
        }
        let mut seen = FxHashSet::default();
        if let Some((name, _)) = columns.iter().find(|(name, _)| !seen.insert(name.key.clone())) {
            return Err(name.span.fault(format!("the column `{}` is declared twice", name.text)));
        }
        if columns.is_empty() {
            return Err(start.fault("a table needs a list of columns"));
        }
        Ok(columns.into_iter().map(|(_, column)| column).collect())
    }

    /// A column, or `None` for a constraint. Spark does not enforce those, so nothing may rely on them.
    fn column(&self, parser: &mut Parser) -> Fallible<Option<(Name, ColumnDef)>> {
        let is_constraint = parser.at("primary key")
            || parser.at("foreign key")
            || (parser.at("unique") || parser.at("check")) && *parser.nth(1) == Token::LParen
            || parser.at("constraint")
                && ["primary", "foreign", "unique", "check"].iter().any(|kind| is_word(parser.nth(2), kind));
        if is_constraint {
            skip_item(parser)?;
            return Ok(None);
        }
        let name = parser.name()?;
        let (data_type, length) = column_type(parser, 0)?;
        let mut column = ColumnDef::new(name.text.clone(), data_type);
        column.length = length;
        loop {
            if parser.eat("not null") {
                column.not_null = true;
            } else if parser.eat("comment") {
                parser.string()?;
            } else if parser.eat("default") {
                self.expression(parser)?;
                column.has_default = true;
            } else if parser.eat("generated always as") || parser.eat("generated by default as") {
                if !parser.eat("identity") || *parser.nth(0) == Token::LParen {
                    skip_brackets(parser)?;
                }
                column.has_default = true;
            } else if !(parser.eat("primary key") || parser.eat("unique") || parser.eat("null")) {
                return Ok(Some((name, column)));
            }
        }
    }

    /// Spark puts partition columns last, whether they are declared here or only named.
    fn partition_column(&self, parser: &mut Parser, columns: &mut Vec<(Name, ColumnDef)>) -> Fallible<()> {
        match parser.nth(1) {
            Token::LParen => skip_item(parser)?,
            Token::Comma | Token::RParen => {
                let name = parser.name()?;
                let Some(index) = columns.iter().position(|(column, _)| column.key == name.key) else {
                    let fault = name.span.fault(format!("unknown partition column `{}`", name.text));
                    return Err(fault.suggest(&name.text, columns.iter().map(|(column, _)| &*column.text)));
                };
                columns[index..].rotate_left(1);
            }
            _ => columns.extend(self.column(parser)?),
        }
        Ok(())
    }

    fn insert(&self, parser: &mut Parser) -> Fallible<Statement> {
        let overwrite = parser.eat("overwrite");
        if !overwrite {
            parser.require("INTO")?;
        }
        parser.eat("table");
        let table = parser.dotted_name()?;
        if parser.eat("partition") || parser.eat("by name") {
            return Err(last_span(parser).unsupported("INSERT with PARTITION or BY NAME"));
        }
        let columns = if at_query(parser, 1) { Vec::new() } else { column_names(parser)? };
        Ok(Statement::Insert { table, columns, rows: self.whole_query(parser)?, overwrite })
    }
}

fn at_query(parser: &Parser, ahead: usize) -> bool {
    use sqlparser::keywords::Keyword::*;
    let token = parser.nth(ahead);
    matches!(super::tokens::keyword(token), SELECT | WITH | TABLE) || *token == Token::LParen
}

/// An optional list of names, each perhaps with a comment.
fn column_names(parser: &mut Parser) -> Fallible<Vec<Name>> {
    if !parser.consume_token(&Token::LParen) {
        return Ok(Vec::new());
    }
    parser.list(Token::RParen, |parser| {
        let name = parser.name()?;
        if parser.eat("comment") {
            parser.string()?;
        }
        Ok(name)
    })
}

fn skip_storage_clause(parser: &mut Parser) -> Fallible<bool> {
    match STORAGE_CLAUSES.iter().find(|(words, _)| parser.eat(words)).map(|(_, argument)| argument) {
        None => return Ok(false),
        Some(Argument::None) => {}
        Some(Argument::Token) => parser.advance_token(),
        Some(Argument::Name) => drop(parser.dotted_name()?),
        Some(Argument::String) => drop(parser.string()?),
        Some(Argument::Brackets) => skip_brackets(parser)?,
    }
    Ok(true)
}

fn skip_brackets(parser: &mut Parser) -> Fallible<()> {
    parser.symbol(Token::LParen)?;
    parser.list(Token::RParen, skip_item).map(drop)
}

/// Skips to the `,` or `)` that ends an item of a list.
fn skip_item(parser: &mut Parser) -> Fallible<()> {
    let mut depth = 0usize;
    loop {
        match parser.nth(0) {
            Token::Comma | Token::RParen if depth == 0 => return Ok(()),
            Token::LParen => depth += 1,
            Token::RParen => depth -= 1,
            Token::EOF => return Err(expected(parser, "`)`")),
            _ => {}
        }
        parser.advance_token();
    }
}

/// What follows a function's name. Its body, if it has one, is not read: a call stays a call.
fn function(name: &str, parser: &mut Parser) -> Fallible<Function> {
    if !parser.consume_token(&Token::LParen) {
        parser.require("AS")?;
        skip_rest(parser);
        return Ok(Function::undeclared(name));
    }
    let parameters = parser.list(Token::RParen, |parser| {
        if matches!(parser.nth(1), Token::Word(_)) && !parser.at("interval") {
            parser.name()?;
        }
        let parameter = data_type(parser)?;
        if parser.eat("comment") {
            parser.string()?;
        }
        Ok(parameter)
    })?;
    parser.require("RETURNS")?;
    let mut builder = Function::declare(name, parameters, data_type(parser)?);
    let says_nothing = ["not deterministic", "called on null input", "contains sql", "reads sql data"];
    loop {
        if parser.eat("deterministic") {
            builder = builder.deterministic();
        } else if parser.eat("returns null on null input") {
            builder = builder.propagates_null();
        } else if parser.eat("never raises") {
            builder = builder.never_raises();
        } else if parser.eat("never null") {
            builder = builder.never_null();
        } else if parser.eat("language") {
            parser.name()?;
        } else if parser.eat("comment") {
            parser.string()?;
        } else if parser.eat("return") || parser.eat("as") {
            skip_rest(parser);
        } else if !says_nothing.iter().any(|words| parser.eat(words)) {
            return Ok(builder.build());
        }
    }
}

fn skip_rest(parser: &mut Parser) {
    while *parser.nth(0) != Token::EOF {
        parser.advance_token();
    }
}
