//! Hints, which stand after the `SELECT` of the block that they are about.

use rustc_hash::FxHashMap;

use super::Writer;
use super::block::{Block, Clause};
use super::text::Text;
use super::values::SlotId;
use crate::sql::print::identifier::quoted;
use crate::sql::{Expr, ExprKind};

/// The hints that take relations, and choose how these are joined.
const STRATEGIES: [&str; 8] = [
    "BROADCAST",
    "BROADCASTJOIN",
    "MAPJOIN",
    "MERGE",
    "MERGEJOIN",
    "SHUFFLE_MERGE",
    "SHUFFLE_HASH",
    "SHUFFLE_REPLICATE_NL",
];

pub(crate) fn is_join_hint(name: &str) -> bool {
    STRATEGIES.iter().any(|strategy| strategy.eq_ignore_ascii_case(name))
}

pub(super) struct Hint {
    name: String,
    parameters: Vec<Parameter>,
}

enum Parameter {
    Text(String),
    Column(SlotId),
}

impl Hint {
    /// The values that it calls by their names in the `SELECT` list.
    pub(super) fn columns(&self) -> impl Iterator<Item = SlotId> {
        self.parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Column(slot) => Some(*slot),
            Parameter::Text(_) => None,
        })
    }
}

impl Writer {
    pub(super) fn hint(&mut self, block: &mut Block, name: &str, args: &[Expr]) {
        let parameters = if is_join_hint(name) {
            if block.last > Clause::From || block.only_source.is_none() || !block.hints.is_empty() {
                self.wrap(block, &[]);
            }
            block
                .only_source
                .map(|source| Parameter::Text(self.texts[source].alias.clone()))
                .into_iter()
                .collect()
        } else {
            self.reopen(block, Clause::Hint);
            self.reopen_to_compute(
                block,
                args.iter().filter(|arg| !matches!(arg.kind(), ExprKind::Literal { .. })),
            );
            block.order.clear();
            block.reach(Clause::Hint);
            let parameter = |arg: &Expr| match arg.kind() {
                ExprKind::Literal { value } => Parameter::Text(value.to_sql()),
                _ => Parameter::Column(self.compute(arg, "hint_key".into())),
            };
            args.iter().map(parameter).collect()
        };
        let is_word = name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        block.hints.push(Hint {
            name: if is_word { name.to_owned() } else { quoted(name).into_owned() },
            parameters,
        });
    }

    /// Spark applies the last one first.
    pub(super) fn write_hints(&self, text: &mut Text, hints: &[Hint], named: &FxHashMap<SlotId, String>) {
        for (i, hint) in hints.iter().rev().enumerate() {
            text.push(if i == 0 { "/*+ " } else { ", " }).push(&hint.name);
            for (i, parameter) in hint.parameters.iter().enumerate() {
                text.push(if i == 0 { "(" } else { ", " }).push(match parameter {
                    Parameter::Text(text) => text,
                    Parameter::Column(slot) => named.get(slot).map_or("undefined", String::as_str),
                });
            }
            text.push(if hint.parameters.is_empty() { "" } else { ")" });
        }
        text.push(if hints.is_empty() { "" } else { " */ " });
    }
}
