//! What a name is: its declaration and its documentation.

use super::calls::builtin_signatures;
use super::{Kind, Snapshot, is_called, is_name};
use crate::program::{FileId, Span, Symbol, Type};
use crate::text::TokenKind;

/// Of a longer declaration, so many lines are shown.
const MAX_LINES: usize = 24;

/// What to show for a name.
#[derive(Debug)]
pub struct Hover {
    /// The name's place.
    pub span: Span,
    /// Its declaration, in the language's syntax.
    pub code: String,
    /// Its doc comment.
    pub doc: String,
}

impl Snapshot {
    /// Describes the name at an offset.
    pub fn hover(&self, file: FileId, offset: usize) -> Option<Hover> {
        let mentions = self.mentions_at(file, offset);
        let Some(first) = mentions.first() else { return self.hover_on_builtin(file, offset) };
        let mut lines: Vec<String> = mentions.iter().map(|one| self.describe(one.symbol)).collect();
        if let (Symbol::Local(_), None) = (first.symbol, self.type_of(first.symbol)) {
            lines = vec![self.describe_unchecked(first.span)];
        }
        lines.dedup();
        let docs = mentions.iter().filter_map(|one| Some(self.declaration(one.symbol)?.doc));
        let doc = docs.into_iter().find(|doc| !doc.is_empty()).unwrap_or_default();
        Some(Hover { span: first.span, code: abridged(&lines.join("\n")), doc: doc.to_owned() })
    }

    fn hover_on_builtin(&self, file: FileId, offset: usize) -> Option<Hover> {
        let tokens = self.code(file, self.item_at(file, offset)?.extent());
        let at =
            tokens.iter().position(|word| is_name(word) && (word.start..=word.end()).contains(&offset))?;
        let signatures = builtin_signatures(tokens[at].text);
        let code: Vec<&str> = signatures.iter().map(|signature| &*signature.label).collect();
        let docs: Vec<&str> = signatures.iter().map(|signature| &*signature.doc).collect();
        (is_called(&tokens, at) && !code.is_empty()).then(|| Hover {
            span: super::mentions::span_of(file, &tokens[at]),
            code: code.join("\n"),
            doc: docs.join("\n\n"),
        })
    }

    /// A variable of a broken item has a type if the item is whole up to there.
    fn describe_unchecked(&self, span: Span) -> String {
        let name = self.program.text(span);
        match self.type_in_broken_item(span).filter(Type::is_known) {
            Some(ty) => format!("{name}: {}", self.program.type_name(&ty)),
            None => name.to_owned(),
        }
    }

    /// A symbol's declaration, without any body.
    pub fn describe(&self, symbol: Symbol) -> String {
        let program = &self.program;
        let Some(declaration) = self.declaration(symbol) else { return String::new() };
        let typed = || {
            let ty = self.type_of(symbol).unwrap_or(Type::Unknown);
            format!("{}: {}", declaration.name, program.type_name(&ty))
        };
        match symbol {
            Symbol::Pack(id) => {
                let imports = program.packs.iter().flat_map(|pack| &pack.imports);
                let path = imports.rev().find(|(_, pack)| *pack == id).map_or("", |(path, _)| path);
                format!("use {path}")
            }
            Symbol::Variant(id, at) => {
                let variant = &program[id].variants[at];
                let fields = self.signature_of(symbol).filter(|_| !variant.fields.is_empty());
                let mark = match (variant.commutative, variant.constant) {
                    (Some(_), _) => " commutative",
                    (_, true) => " constant",
                    _ => "",
                };
                let written = fields.map_or(variant.name.clone(), |signature| signature.label);
                format!("{}::{written}{mark}", program[id].header.name)
            }
            Symbol::Field(..) | Symbol::Local(_) => typed(),
            Symbol::Type(_) => {
                let lines = program.text(declaration.span).lines();
                lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
            }
            Symbol::Function(_) if declaration.kind == Kind::Constant => {
                program.text(declaration.span).into()
            }
            _ => self.heading(declaration.span).to_owned(),
        }
    }

    /// The text of an item up to its body.
    fn heading(&self, item: Span) -> &str {
        let (mut depth, mut end) = (0_usize, item.start);
        for token in self.code(item.file, item.range()) {
            match token.kind {
                _ if depth == 0 && matches!(token.text, "{" | "=" | "example") => break,
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth = depth.saturating_sub(1),
                _ => {}
            }
            end = token.end();
        }
        self.program.text(Span { end, ..item })
    }
}

fn abridged(code: &str) -> String {
    let mut lines: Vec<&str> = code.lines().take(MAX_LINES + 1).collect();
    if let Some(last) = lines.get_mut(MAX_LINES) {
        *last = "    // and more";
    }
    lines.join("\n")
}
