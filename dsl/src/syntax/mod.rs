//! Text to syntax tree.

pub mod ast;
mod errors;
mod items;
mod reader;
mod terms;

use std::sync::Arc;

use pest::Parser;

use crate::diagnostic::Diagnostic;
use crate::source::File;
use grammar::{Grammar, Rule};
use reader::Reader;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/grammar.pest"]
    pub(super) struct Grammar;
}

/// How deep brackets, and operators in one chain, may nest.
const MAX_NESTING: usize = 1000;

/// Parses a file, up to its first syntax error.
pub fn parse(file: &Arc<File>) -> Result<Vec<ast::Item>, Diagnostic> {
    // pest recurses without a limit, so the stack is sized to the text beforehand.
    let depth = errors::nesting(file)?;
    let needed = (256 << 10) + depth * (96 << 10);
    stacker::maybe_grow(needed, 2 * needed, || {
        let mut pairs =
            Grammar::parse(Rule::file, &file.text).map_err(|error| errors::explain(file, &error))?;
        let items = pairs.next().into_iter().flat_map(|root| root.into_inner());
        let reader = Reader::new(file);
        items.filter(|pair| pair.as_rule() == Rule::item).map(|pair| reader.item(pair)).collect()
    })
}
