//! Statements. Those that declare, write or set are read; of the others, only what they may change.

pub(crate) mod ast;
mod create;
mod function;
mod insert;
mod other;
mod settings;
mod table;

use std::iter::successors;

use rustc_hash::FxHashSet;

use self::ast::{Effect, Mentions, Statement, StatementKind, Target, Written};
use super::ast::{Name, fold_case};
use super::cursor::Parser;
use super::lex::{Kind, holds_variable};
use crate::Str;
use crate::sql::error::{Fallible, Span};

const WRITES: &[&str] = &["insert into", "insert overwrite", "insert with"];

/// What may follow the `WITH` clause, besides a query and an `INSERT`.
const CHANGES: &[&str] = &[") merge into", ") merge with", ") update", ") delete from"];

/// The words after which `TABLE` names what a statement is about, and reads nothing.
#[rustfmt::skip]
const BEFORE_TARGET: &[&str] = &[
    "alter", "cache", "create", "drop", "external", "into", "lazy", "overwrite", "replace", "returns", "temp",
    "temporary",
];

const BEFORE_QUERY: &[&str] = &["(", ")", "all", "as", "except", "intersect", "minus", "return", "union"];

const STORAGE: &[&str] = &["inpath", "options (", "rename to", "serdeproperties", "stored by"];

impl Parser<'_> {
    pub(super) fn statement(mut self, span: Span) -> Statement {
        let kind =
            self.statement_kind().unwrap_or_else(|fault| StatementKind::Unread(fault, Effect::Foreign));
        self.rewind(0);
        let mentions =
            if matches!(kind, StatementKind::Query(_)) { Mentions::default() } else { self.mentions() };
        Statement { kind, span, mentions }
    }

    fn statement_kind(&mut self) -> Fallible<StatementKind> {
        if self.is_any(0, &["select", "with", "values", "table", "from", "(", "map", "reduce", "insert"]) {
            self.query_or_write()
        } else if self.is_any(0, &["create", "replace table"]) {
            self.create()
        } else if self.eat_any(&["cache table", "cache lazy table"]) {
            self.cache()
        } else if self.is_any(0, &["set", "reset", "use"]) {
            Ok(self.setting())
        } else {
            self.other()
        }
    }

    fn query_or_write(&mut self) -> Fallible<StatementKind> {
        let starts_write = |ahead: usize| self.is_any(ahead, WRITES) || ahead == 0 && self.at("insert");
        let writes: Vec<usize> = self.outside_brackets().filter(|&ahead| starts_write(ahead)).collect();
        // A `MERGE` has `INSERT` among its actions, but never before `INTO`.
        match writes.as_slice() {
            [] => {}
            &[start] => return Ok(self.insert(start)),
            [_, second, ..] => {
                self.skip(*second);
                let fault = self.span().unsupported("several INSERTs in one statement");
                return Ok(StatementKind::Unread(fault, Effect::AllRows));
            }
        }
        let change = self.outside_brackets().find(|&ahead| ahead > 0 && self.is_any(ahead - 1, CHANGES));
        let query = self.whole(Self::query);
        match (query, change) {
            (Ok(query), _) => Ok(StatementKind::Query(query)),
            (Err(fault), None) => Ok(StatementKind::Unread(fault, Effect::Nothing)),
            (Err(_), Some(start)) => {
                self.rewind(start);
                self.other()
            }
        }
    }

    /// How far ahead each token is that stands in no brackets.
    fn outside_brackets(&self) -> impl Iterator<Item = usize> {
        successors(Some(0), |&ahead| Some(self.after(ahead)))
            .take_while(|&ahead| self.kind(ahead) != Kind::End)
    }

    /// Whether the properties in the brackets that open here have a key that some catalogs take for the table's files.
    fn names_a_place(&self, open: usize) -> bool {
        (open..self.after(open)).filter(|&at| self.is_any(at, &["(", ","])).any(|at| {
            let key = self.text(at + 1).trim_matches(['\'', '"', '`']).to_lowercase();
            key.ends_with("path") || key.ends_with("location")
        })
    }

    fn mentions(&self) -> Mentions {
        let (mut mentions, mut calls) = (Mentions::default(), FxHashSet::default());
        for ahead in (1..).take_while(|&ahead| self.kind(ahead) != Kind::End) {
            mentions.placeholder |= self.kind(ahead) == Kind::Variable || self.is(ahead, "identifier (");
            match self.kind(ahead) {
                Kind::Word | Kind::Quoted => {
                    mentions.query |= self.is_any(
                        ahead,
                        &[
                            "select",
                            "join",
                            "union distinct from",
                            "except distinct from",
                            "intersect distinct from",
                            "minus distinct from",
                        ],
                    ) || self.is(ahead, "table") && !self.is_any(ahead - 1, BEFORE_TARGET)
                        || self.is(ahead, "from") && self.is_any(ahead - 1, BEFORE_QUERY);
                    calls.extend(self.is(ahead + 1, "(").then(|| self.text(ahead).trim_matches('`')));
                }
                Kind::String | Kind::Hint | Kind::Variable => {
                    mentions.variable |= holds_variable(self.text(ahead))
                }
                Kind::Code | Kind::Unclosed => mentions.query = true,
                Kind::Number | Kind::Symbol | Kind::End => {}
            }
        }
        mentions.storage = self.outside_brackets().any(|ahead| {
            self.is_any(ahead, STORAGE) || self.is(ahead, "location") && self.kind(ahead + 1) == Kind::String
        });
        let mut ahead = (1..).take_while(|&ahead| self.kind(ahead) != Kind::End);
        mentions.storage |=
            ahead.any(|ahead| self.is(ahead, "tblproperties (") && self.names_a_place(ahead + 1));
        Mentions { calls: calls.into_iter().map(|name| fold_case(&name.into())).collect(), ..mentions }
    }

    fn target(&mut self) -> Fallible<Target> {
        let start = self.span();
        if self.at("identifier (") {
            self.skip(self.after(1));
            return Ok(Target::Computed { ending: Str::default(), is_whole: false, span: self.since(start) });
        }
        let mut parts: Vec<Option<Name>> = Vec::new();
        while parts.is_empty() || self.eat(".") {
            if self.kind(0) == Kind::Variable {
                parts.push(None);
                self.skip(1);
            } else {
                parts.push(Some(self.name()?));
            }
        }
        let span = self.since(start);
        let (ending, is_whole) = match parts.last() {
            _ if parts.iter().all(Option::is_some) => {
                return Ok(Target::Name(parts.into_iter().flatten().collect()));
            }
            Some(Some(last)) => (last.key.clone(), true),
            _ => (fold_case(&self.source(span).rsplit(['}', '`']).next().unwrap_or_default().into()), false),
        };
        Ok(Target::Computed { ending, is_whole, span })
    }

    /// Whether a query, in brackets or not, comes next.
    fn at_query(&self) -> bool {
        self.starts_query(0) || self.at("(") && (self.starts_query(1) || self.is(1, "("))
    }

    /// The query that ends a statement that started at `start`.
    fn written(&mut self, start: Span) -> Fallible<Written> {
        let head = Span { start: start.start, end: self.span().start };
        Ok(Written { head, query: self.whole(Self::query)? })
    }

    fn skip_brackets(&mut self) -> Fallible<()> {
        match self.after(0) {
            _ if !self.at("(") => Err(self.expected("`(`")),
            1 => Err(self.span().fault("syntax error: this bracket is never closed")),
            length => {
                self.skip(length);
                Ok(())
            }
        }
    }

    /// Skips to the `,` or `)` that ends an item of a list.
    fn skip_item(&mut self) {
        while !self.is_any(0, &[",", ")", ""]) {
            self.skip(self.after(0));
        }
    }
}
