//! What an editor asks of a pack, as functions from a file and an offset to data. No answer needs the pack to be
//! free of errors, and none knows of a protocol.

mod calls;
mod colours;
mod complete;
mod declarations;
mod fixes;
mod hints;
mod hover;
mod layout;
mod mentions;
mod rename;
mod terms;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use calls::Signature;
pub use colours::Colour;
pub use complete::{Completion, Offer};
pub use declarations::{Declaration, Kind};
pub use fixes::fix;
pub use hints::Hint;
pub use hover::Hover;
pub use layout::lay_out;

pub use crate::check::errors_in;
use crate::check::{Analysis, analyze};
use crate::lint::lint;
use crate::program::{FileId, Mention, Program, Span, Symbol};
use crate::syntax::Unit;
use crate::syntax::ast::Item;
use crate::text::{Diagnostic, File, Token, TokenKind, tokens};

/// A pack as it stands at one moment.
#[derive(Debug)]
pub struct Snapshot {
    /// Its files and its imports.
    pub unit: Arc<Unit>,
    /// What could be made of them.
    pub program: Program,
    /// The errors of syntax and of types.
    pub errors: Vec<Diagnostic>,
    /// By file.
    mentions: Vec<OnceLock<Vec<Mention>>>,
    /// By pack, what each name can stand for there.
    visible: Vec<OnceLock<HashMap<String, Vec<Symbol>>>>,
}

impl Snapshot {
    /// Checks a pack.
    pub fn new(unit: Arc<Unit>) -> Self {
        let Analysis { program, errors } = analyze(&unit);
        let mentions = program.files.iter().map(|_| OnceLock::new()).collect();
        let visible = program.packs.iter().map(|_| OnceLock::new()).collect();
        Self { unit, program, errors, mentions, visible }
    }

    /// The errors, or else the lints.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        if self.errors.is_empty() { lint(&self.program) } else { self.errors.clone() }
    }

    /// Where the name at an offset is defined. `.field` may lead to that field of several variants.
    pub fn definitions(&self, file: FileId, offset: usize) -> Vec<Span> {
        let used = self.item_at(file, offset).and_then(|item| self.used_file(file, item));
        let named = self.mentions_at(file, offset).iter().filter_map(|one| self.definition(one.symbol));
        let mut found: Vec<Span> = named.chain(used.map(|file| Span { file, start: 0, end: 0 })).collect();
        found.dedup();
        found
    }

    /// Where a symbol is defined.
    pub fn definition(&self, symbol: Symbol) -> Option<Span> {
        match symbol {
            Symbol::Local(span) => Some(span),
            _ => self.program.names.definition(symbol),
        }
    }

    /// Every place where one of these symbols is named, in order.
    pub fn references(&self, symbols: &[Symbol]) -> Vec<Mention> {
        let all = self.files().flat_map(|file| self.mentions(file));
        let mut found: Vec<Mention> = all.filter(|one| symbols.contains(&one.symbol)).copied().collect();
        found.dedup_by_key(|one| one.span);
        found
    }

    /// The files of the pack and of all that it imports.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.program.files.len()).map(FileId)
    }

    fn used_file(&self, user: FileId, item: &Item) -> Option<FileId> {
        let path = item.used_path(&self.program[user])?;
        let mut own = self.program[self.pack_of(user)].files.iter().copied();
        own.find(|file| path == std::path::Path::new(&self.program[*file].path))
    }

    fn items(&self, file: FileId) -> &[Item] {
        fn within<'u>(unit: &'u Unit, file: &Arc<File>) -> Option<&'u [Item]> {
            let own = unit.source.files.iter().find(|(own, _)| Arc::ptr_eq(own, file));
            own.map(|(_, items)| &items[..])
                .or_else(|| unit.imports.iter().find_map(|(_, import)| within(import, file)))
        }
        within(&self.unit, &self.program[file]).unwrap_or_default()
    }

    fn item_at(&self, file: FileId, offset: usize) -> Option<&Item> {
        self.items(file).iter().rfind(|item| (item.range.start..=item.extent().end).contains(&offset))
    }

    /// The tokens of a stretch of a file without its comments, at their places in the file.
    fn code(&self, file: FileId, range: std::ops::Range<usize>) -> Vec<Token<'_>> {
        code(&self.program[file].text, range)
    }
}

fn code(text: &str, range: std::ops::Range<usize>) -> Vec<Token<'_>> {
    let all = tokens(&text[range.clone()]).into_iter().filter(|token| token.kind != TokenKind::Comment);
    all.map(|token| Token { start: token.start + range.start, ..token }).collect()
}

/// Whether a token is a name or a keyword, and no number.
fn is_name(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Word && !token.text.starts_with(|c: char| c.is_ascii_digit())
}

/// The text of the token at a position, or nothing beyond either end.
fn text_at<'t>(tokens: &[Token<'t>], at: usize, distance: isize) -> &'t str {
    at.checked_add_signed(distance).and_then(|at| tokens.get(at)).map_or("", |token| token.text)
}

/// Whether a `(` touches the token at a position.
fn is_called(tokens: &[Token<'_>], at: usize) -> bool {
    tokens.get(at + 1).is_some_and(|next| next.text == "(" && next.start == tokens[at].end())
}
