//! Renaming. The edits are tried on a copy of the pack, in which every name must still stand for what it did.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::calls::open_after;
use super::{Snapshot, is_name, text_at};
use crate::program::{FormKind, FunctionKind, Mention, Role, Shape, Span, Symbol};
use crate::syntax::Unit;
use crate::text::{Edit, tokens};

impl Snapshot {
    /// These symbols, and the fields that must keep one name with them because a `.field` stands for them all.
    pub fn namesakes(&self, symbols: &[Symbol]) -> Vec<Symbol> {
        let (mut all, mut next) = (symbols.to_vec(), 0);
        while let Some(&symbol) = all.get(next) {
            next += 1;
            let places = self.program.names.mentions(symbol).filter(|_| matches!(symbol, Symbol::Field(..)));
            for other in places.flat_map(|one| self.program.names.at(one.span.file, one.span.start)) {
                if matches!(other.symbol, Symbol::Field(..)) && !all.contains(&other.symbol) {
                    all.push(other.symbol);
                }
            }
        }
        all
    }

    /// Why the pack itself does not let a symbol have another name.
    pub fn fixed_name(&self, symbol: Symbol) -> Option<String> {
        let (program, declaration) = (&self.program, self.declaration(symbol)?);
        let form =
            |id, at: usize| Some(&program.types.get::<usize>(id)?.foreign.as_ref()?.bindings.get(at)?.form);
        let reason = match symbol {
            Symbol::Pack(_) => return Some("a pack is named by the Rust path of its module".to_owned()),
            _ if program.text(declaration.name_span) != declaration.name => "is part of every `extern tree`",
            Symbol::Function(id) if program[id].kind == FunctionKind::Extern => {
                "is an `extern fn`, and must have the name of its Rust function"
            }
            Symbol::Type(id) if program[id].shape == Shape::Extern => {
                "is an `extern type`, and must have the name of its Rust type"
            }
            Symbol::Variant(id, at) if form(id.0, at)?.range == declaration.name_span.range() => {
                "must have the name of the Rust variant that it mirrors, unless a form after `=` names that"
            }
            Symbol::Field(id, ..) if program[id].shape == Shape::Record && program[id].foreign.is_some() => {
                "must have the name of the Rust field that it mirrors"
            }
            _ => return None,
        };
        Some(format!("`{}` {reason}", declaration.name))
    }

    /// The edits that give [namesakes](Self::namesakes) a new name, or why there are none.
    pub fn rename(&self, symbols: &[Symbol], new: &str) -> Result<Vec<Edit>, String> {
        if let Some(reason) = symbols.iter().find_map(|symbol| self.fixed_name(*symbol)) {
            return Err(reason);
        }
        if !matches!(tokens(new)[..], [word] if is_name(&word) && word.text == new) {
            return Err(format!("`{new}` is no name"));
        }
        let Some(old) = symbols.first().and_then(|symbol| self.declaration(*symbol)) else {
            return Ok(Vec::new());
        };
        if let Some(Span { file, start, .. }) = self.unresolved(old.symbol, old.name) {
            let file = &self.program[file];
            let place = format!("{}:{}", file.path, file.line_of(start));
            return Err(format!("an error hides what the `{}` at {place} means; mend that first", old.name));
        }
        let edits = self.references(symbols).into_iter().map(|Mention { span, symbol, .. }| {
            let old = old.name;
            let text = match symbol {
                Symbol::Local(_) if self.is_short_update(span) => format!("{old}: {new}"),
                Symbol::Field(..) if self.is_short_update(span) => format!("{new}: {old}"),
                Symbol::Field(..) if self.is_short_form(symbol, span) => format!("{old}: {new}"),
                _ => new.to_owned(),
            };
            Edit::new(&self.program[span.file], span.range(), text)
        });
        let edits: Vec<Edit> = edits.collect();
        let after = Self::new(edited(&self.unit, &edits));
        if after.errors.len() > self.errors.len() {
            let is_new = |message: &&String| self.errors.iter().all(|known| known.message != **message);
            let message = after.errors.iter().map(|error| &error.message).find(is_new);
            return Err(format!(
                "`{new}` would be an error: {}",
                message.unwrap_or(&after.errors[0].message)
            ));
        }
        if after.meanings() != self.meanings() {
            return Err(format!("`{new}` is in use, and a name would come to mean something else"));
        }
        Ok(edits)
    }

    /// A word of this spelling that an error has left without a meaning.
    fn unresolved(&self, symbol: Symbol, name: &str) -> Option<Span> {
        if matches!(symbol, Symbol::Local(_)) {
            return None;
        }
        let has_error =
            |file: &_| self.errors.iter().any(|error| Arc::ptr_eq(&error.file, &self.program[*file]));
        self.files().filter(has_error).find_map(|file| {
            let words = self.code(file, 0..self.program[file].text.len());
            let is_lost = |(at, word): &(usize, &crate::Token<'_>)| {
                let may_be_field = text_at(&words, *at, -1) == "." || text_at(&words, *at, 1) == ":";
                let span = super::mentions::span_of(file, word);
                word.text == name
                    && match (symbol, self.mentions_at(file, word.start)) {
                        (Symbol::Field(..), []) => true,
                        (Symbol::Field(..), [only]) => {
                            matches!(only.symbol, Symbol::Local(_)) && self.is_short_update(span)
                        }
                        (_, known) => known.is_empty() && !may_be_field,
                    }
            };
            words.iter().enumerate().find(is_lost).map(|(_, word)| super::mentions::span_of(file, word))
        })
    }

    /// Whether a word is the `x` of `with { x }`, which names a field and a variable.
    fn is_short_update(&self, word: Span) -> bool {
        let Some(item) = self.item_at(word.file, word.start) else { return false };
        let tokens = self.code(word.file, item.extent());
        let at = tokens.partition_point(|token| token.start < word.start);
        let is_update =
            |open: &super::calls::Bracket| open.entry == at && text_at(&tokens, open.at, -1) == "with";
        open_after(&tokens[..at]).last().is_some_and(is_update)
            && matches!(text_at(&tokens, at, 1), "," | "}")
    }

    /// Whether a word is the `x` of a form `Rust { x }`, which names a Rust field too.
    fn is_short_form(&self, field: Symbol, word: Span) -> bool {
        let Symbol::Field(id, at, _) = field else { return false };
        let binding = self.program[id].foreign.as_ref().and_then(|foreign| foreign.bindings.get(at));
        let forms = binding.into_iter().flat_map(|binding| binding.form.descendants());
        let mut parts = forms.flat_map(|form| match &form.kind {
            FormKind::Compound { parts, .. } => &parts[..],
            _ => &[],
        });
        self.program[id].header.span.file == word.file
            && parts.any(|(label, part)| label.is_some() && part.range == word.range())
            && !self.program[word.file].text[..word.start]
                .trim_end()
                .trim_end_matches("box")
                .trim_end()
                .ends_with(':')
    }

    /// What each name stands for, in a form that does not depend on places.
    fn meanings(&self) -> Vec<(Role, usize)> {
        let mut numbers = HashMap::new();
        let all =
            self.files().flat_map(|file| self.program.names.within(Span { file, start: 0, end: usize::MAX }));
        let broken = self.files().filter(|file| self.items(*file).iter().any(|item| item.damage.is_some()));
        let numbered = all.chain(broken.flat_map(|file| self.mentions(file))).map(|one| {
            let next = numbers.len();
            (one.role, *numbers.entry(one.symbol).or_insert(next))
        });
        numbered.collect()
    }
}

/// A pack after edits, which come in the order of their places.
fn edited(unit: &Unit, edits: &[Edit]) -> Arc<Unit> {
    let mut read = |path: &Path| {
        let mut files = unit.source.files.iter().map(|(file, _)| file);
        let file = files.find(|file| Path::new(&file.path) == path).ok_or(io::ErrorKind::NotFound)?;
        let mut text = file.text.clone();
        for edit in edits.iter().rev().filter(|edit| Arc::ptr_eq(&edit.file, file)) {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        Ok(text)
    };
    let source = unit.source.reload(&mut read);
    let imports = unit.imports.iter().map(|(path, import)| (path.clone(), edited(import, edits)));
    Arc::new(Unit {
        key: unit.key.clone(),
        source,
        is_interface: unit.is_interface,
        imports: imports.collect(),
    })
}
