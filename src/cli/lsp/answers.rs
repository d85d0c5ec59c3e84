//! The requests about one place or one file. Each asks the pack's snapshot, and translates.

use std::rc::Rc;

use gen_lsp_types as lsp;
use gen_lsp_types::{TextDocumentIdentifier, TextDocumentPositionParams};
use similar::{DiffTag, TextDiff};
use treewright_dsl::ide::{Colour, Declaration, Hint, Kind, lay_out};
use treewright_dsl::program::{FileId, Role, Symbol};

use super::positions::{BYTE_ORDER_MARK, Lines};
use super::workspace::{Checked, Workspace};

/// The reason, if there is no answer.
pub(super) type Answer<T> = Result<T, String>;

pub(super) const TOKEN_TYPES: [&str; 12] = [
    "namespace",
    "enum",
    "type",
    "enumMember",
    "property",
    "function",
    "variable",
    "method",
    "keyword",
    "number",
    "string",
    "comment",
];
pub(super) const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "readonly", "defaultLibrary"];

/// After this long, the edits of formatting settle for being coarse.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

/// More are of no use, and the editor asks again at the next key.
const MAX_OFFERS: usize = 200;

impl Workspace {
    pub(super) fn file(&self, document: &TextDocumentIdentifier) -> Answer<(Rc<Checked>, FileId)> {
        let path = self.documents.path(&document.uri);
        let reason =
            || self.unreadable.get(&path).cloned().unwrap_or(format!("`{}` is not open", document.uri));
        self.pack_of(&path).ok_or_else(reason)
    }

    pub(super) fn cursor(&self, at: &TextDocumentPositionParams) -> Answer<(Rc<Checked>, FileId, usize)> {
        let (checked, file) = self.file(&at.text_document)?;
        let offset = self.lines(&checked, file).offset(at.position);
        Ok((checked, file, offset))
    }

    /// The text as the editor has it, which may not have been checked yet.
    fn newest(&self, document: &TextDocumentIdentifier) -> Answer<(&str, Lines<'_>)> {
        let path = self.documents.path(&document.uri);
        let text = &self.documents.get(&path).ok_or_else(|| format!("`{}` is not open", document.uri))?.text;
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Ok((text, self.documents.lines(&path, text)))
    }

    pub(super) fn hover(&self, at: TextDocumentPositionParams) -> Answer<Option<lsp::Hover>> {
        let (checked, file, offset) = self.cursor(&at)?;
        Ok(checked.snapshot.hover(file, offset).map(|hover| {
            // No line of the code may end the fence.
            let fence =
                "`".repeat(3.max(1 + hover.code.split(|c| c != '`').map(str::len).max().unwrap_or(0)));
            let text = format!("{fence}treewright\n{}\n{fence}\n\n{}", hover.code, hover.doc);
            lsp::Hover::new(
                markdown(text.trim_end()).into(),
                Some(self.lines(&checked, file).range(hover.span.range())),
            )
        }))
    }

    pub(super) fn definition(&self, at: TextDocumentPositionParams) -> Answer<Vec<lsp::Location>> {
        let (checked, file, offset) = self.cursor(&at)?;
        Ok(self.locations(&checked, &checked.snapshot.definitions(file, offset)))
    }

    pub(super) fn highlights(&self, at: TextDocumentPositionParams) -> Answer<Vec<lsp::DocumentHighlight>> {
        let (checked, file, offset) = self.cursor(&at)?;
        let symbols: Vec<Symbol> =
            checked.snapshot.mentions_at(file, offset).iter().map(|one| one.symbol).collect();
        let mut found = checked.snapshot.mentions(file).to_vec();
        found.retain(|one| symbols.contains(&one.symbol));
        found.dedup_by_key(|one| one.span);
        let lines = self.lines(&checked, file);
        let each = found.iter().map(|one| {
            let kind = match one.role {
                Role::Definition => lsp::DocumentHighlightKind::Write,
                Role::Use => lsp::DocumentHighlightKind::Read,
            };
            lsp::DocumentHighlight::new(lines.range(one.span.range()), Some(kind))
        });
        Ok(each.collect())
    }

    pub(super) fn completion(&self, at: TextDocumentPositionParams) -> Answer<lsp::CompletionList> {
        let ((checked, file), (text, lines)) =
            (self.file(&at.text_document)?, self.newest(&at.text_document)?);
        let completion = checked.snapshot.complete(file, text, lines.offset(at.position));
        let range = lines.range(completion.range);
        let items = completion.offers.into_iter().take(MAX_OFFERS).enumerate().map(|(rank, offer)| {
            lsp::CompletionItem {
                kind: Some(completion_kind(offer.kind)),
                detail: Some(offer.detail).filter(|detail| !detail.is_empty()),
                documentation: (!offer.doc.is_empty()).then(|| markdown(&offer.doc).into()),
                sort_text: Some(format!("{rank:03}")),
                text_edit: Some(lsp::TextEdit::new(range, offer.name.clone()).into()),
                label: offer.name,
                ..Default::default()
            }
        });
        Ok(lsp::CompletionList::new(true, None, None, items.collect()))
    }

    pub(super) fn signature_help(
        &self,
        at: TextDocumentPositionParams,
    ) -> Answer<Option<lsp::SignatureHelp>> {
        let ((checked, file), (text, lines)) =
            (self.file(&at.text_document)?, self.newest(&at.text_document)?);
        let signatures =
            checked.snapshot.signatures(file, text, lines.offset(at.position)).into_iter().map(|one| {
                let column = |offset| self.documents.encoding.length(&one.label[..offset]);
                let params = one.params.iter().map(|(_, place)| {
                    lsp::ParameterInformation::new((column(place.start), column(place.end)).into(), None)
                });
                // One past the last marks none.
                let active = lsp::ActiveParameter::Int(one.active.unwrap_or(one.params.len()) as u32);
                let doc = (!one.doc.is_empty()).then(|| markdown(&one.doc).into());
                lsp::SignatureInformation::new(one.label.clone(), doc, Some(params.collect()), Some(active))
            });
        let signatures: Vec<lsp::SignatureInformation> = signatures.collect();
        let active = signatures.first().map(|first| first.active_parameter);
        Ok(active.map(|active| lsp::SignatureHelp::new(signatures, Some(0), active)))
    }

    pub(super) fn outline(&self, params: lsp::DocumentSymbolParams) -> Answer<Vec<lsp::DocumentSymbol>> {
        let (checked, file) = self.file(&params.text_document)?;
        let lines = self.lines(&checked, file);
        Ok(checked
            .snapshot
            .outline(file)
            .iter()
            .map(|item| outline_entry(&checked, &lines, item, true))
            .collect())
    }

    pub(super) fn inlay_hints(&self, params: lsp::InlayHintParams) -> Answer<Vec<lsp::InlayHint>> {
        let (checked, file) = self.file(&params.text_document)?;
        let lines = self.lines(&checked, file);
        let each = checked.snapshot.hints(file).into_iter().map(|hint| {
            let (offset, label, kind, is_padded) = match hint {
                Hint::Type(offset, ty) => (offset, format!(": {ty}"), lsp::InlayHintKind::Type, false),
                Hint::Argument(offset, name) => {
                    (offset, format!("{name}:"), lsp::InlayHintKind::Parameter, true)
                }
            };
            lsp::InlayHint::new(
                lines.position(offset),
                label.into(),
                Some(kind),
                None,
                None,
                None,
                Some(is_padded),
                None,
            )
        });
        Ok(each.filter(|hint| (params.range.start..=params.range.end).contains(&hint.position)).collect())
    }

    pub(super) fn semantic_tokens(&self, params: lsp::SemanticTokensParams) -> Answer<lsp::SemanticTokens> {
        let (checked, file) = self.file(&params.text_document)?;
        let (lines, text) = (self.lines(&checked, file), &checked.snapshot.program[file].text);
        let (mut data, mut last) = (Vec::new(), lsp::Position::default());
        for (range, colour) in checked.snapshot.colours(file) {
            let (token_type, token_modifiers_bitset) = token_of(colour);
            // Few editors take a token of several lines.
            let mut start = range.start;
            for line in text[range].split(['\n', '\r']) {
                let (at, length) = (lines.position(start), self.documents.encoding.length(line));
                if length > 0 {
                    let delta_start = at.character - if at.line == last.line { last.character } else { 0 };
                    let delta_line = at.line - last.line;
                    data.push(lsp::SemanticToken {
                        delta_line,
                        delta_start,
                        length,
                        token_type,
                        token_modifiers_bitset,
                    });
                    last = at;
                }
                start += line.len() + 1;
            }
        }
        Ok(lsp::SemanticTokens { result_id: None, data })
    }

    /// Only the lines that change are replaced, so that cursors and marks stay.
    pub(super) fn format(&self, params: lsp::DocumentFormattingParams) -> Answer<Vec<lsp::TextEdit>> {
        let (text, lines) = self.newest(&params.text_document)?;
        let laid_out = lay_out(text);
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(text, &laid_out);
        let ends = diff.old_slices().iter().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let starts: Vec<usize> = [0].into_iter().chain(ends).collect();
        let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal).map(|change| {
            let old = starts[change.old_range().start]..starts[change.old_range().end];
            lsp::TextEdit::new(lines.range(old), diff.new_slices()[change.new_range()].concat())
        });
        Ok(changes.collect())
    }
}

fn markdown(text: &str) -> lsp::MarkupContent {
    lsp::MarkupContent::new(lsp::MarkupKind::Markdown, text.to_owned())
}

#[expect(deprecated, reason = "the struct has no default")]
fn outline_entry(
    checked: &Checked,
    lines: &Lines<'_>,
    one: &Declaration<'_>,
    is_item: bool,
) -> lsp::DocumentSymbol {
    let members = if is_item { checked.snapshot.members(one.symbol) } else { Vec::new() };
    let heading = checked.snapshot.describe(one.symbol);
    lsp::DocumentSymbol {
        name: one.name.to_owned(),
        detail: heading.split(['{', '\n']).next().map(|detail| detail.trim_end().to_owned()),
        kind: symbol_kind(one.kind),
        tags: None,
        deprecated: None,
        range: lines.range(one.span.range()),
        selection_range: lines.range(one.name_span.range()),
        children: Some(members.iter().map(|member| outline_entry(checked, lines, member, false)).collect()),
    }
}

pub(super) fn symbol_kind(kind: Kind) -> lsp::SymbolKind {
    use lsp::SymbolKind as Shown;
    match kind {
        Kind::Pack => Shown::Package,
        Kind::Enum => Shown::Enum,
        Kind::Type => Shown::Struct,
        Kind::Variant => Shown::EnumMember,
        Kind::Field => Shown::Field,
        Kind::Function => Shown::Function,
        Kind::Constant => Shown::Constant,
        Kind::Rule => Shown::Method,
        Kind::Schedule => Shown::Module,
        Kind::Variable | Kind::Keyword => Shown::Variable,
    }
}

fn completion_kind(kind: Kind) -> lsp::CompletionItemKind {
    use lsp::CompletionItemKind as Shown;
    match kind {
        Kind::Pack | Kind::Schedule => Shown::Module,
        Kind::Enum => Shown::Enum,
        Kind::Type => Shown::Struct,
        Kind::Variant => Shown::EnumMember,
        Kind::Field => Shown::Field,
        Kind::Function => Shown::Function,
        Kind::Constant => Shown::Constant,
        Kind::Rule => Shown::Method,
        Kind::Variable => Shown::Variable,
        Kind::Keyword => Shown::Keyword,
    }
}

/// Its position among [`TOKEN_TYPES`], and its bits for [`TOKEN_MODIFIERS`].
fn token_of(colour: Colour) -> (u32, u32) {
    let of_kind = |kind| match kind {
        Kind::Pack => "namespace",
        Kind::Enum => "enum",
        Kind::Type => "type",
        Kind::Variant => "enumMember",
        Kind::Field => "property",
        Kind::Function => "function",
        Kind::Constant | Kind::Variable => "variable",
        Kind::Rule | Kind::Schedule => "method",
        Kind::Keyword => "keyword",
    };
    let (name, modifiers) = match colour {
        Colour::Word(kind, role) => {
            (of_kind(kind), [role == Role::Definition, kind == Kind::Constant, false])
        }
        Colour::BuiltIn(kind) => (of_kind(kind), [false, false, true]),
        Colour::Number => ("number", [false; 3]),
        Colour::String => ("string", [false; 3]),
        Colour::Comment => ("comment", [false; 3]),
    };
    let bits = (0..).zip(modifiers).map(|(bit, is_set)| u32::from(is_set) << bit).sum();
    (TOKEN_TYPES.iter().position(|own| *own == name).unwrap_or(0) as u32, bits)
}
