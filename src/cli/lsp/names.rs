//! The requests that follow a name through every pack of the workspace: references, renaming and search.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use gen_lsp_types as lsp;
use treewright_dsl::Edit;
use treewright_dsl::ide::Kind;
use treewright_dsl::program::{FileId, Role, Span, Symbol};

use super::answers::{Answer, symbol_kind};
use super::rust_code;
use super::workspace::{Checked, Workspace};
use crate::pack::bind::counterpart;

/// A pack, and what it calls the symbols in question.
type View = (Rc<Checked>, Vec<Symbol>);

impl Workspace {
    pub(super) fn references(&mut self, params: lsp::ReferenceParams) -> Answer<Vec<lsp::Location>> {
        let (checked, file, offset) = self.cursor(&params.text_document_position_params)?;
        let symbols = checked.snapshot.mentions_at(file, offset).iter().map(|one| one.symbol).collect();
        let mut found: Vec<lsp::Location> = Vec::new();
        for (pack, symbols) in self.views(checked, symbols) {
            let mentions = pack.snapshot.references(&symbols).into_iter();
            let wanted = mentions.filter(|one| params.context.include_declaration || one.role == Role::Use);
            found.extend(self.locations(&pack, &wanted.map(|one| one.span).collect::<Vec<_>>()));
        }
        found.sort_by_cached_key(|one| (one.uri.to_string(), one.range));
        found.dedup();
        Ok(found)
    }

    pub(super) fn prepare_rename(&mut self, at: lsp::TextDocumentPositionParams) -> Answer<lsp::Range> {
        let (checked, file, offset) = self.cursor(&at)?;
        let (span, _) = self.renamed(&checked, file, offset)?;
        Ok(self.lines(&checked, file).range(span.range()))
    }

    pub(super) fn rename(&mut self, params: lsp::RenameParams) -> Answer<lsp::WorkspaceEdit> {
        let (checked, file, offset) = self.cursor(&params.text_document_position_params)?;
        let (_, views) = self.renamed(&checked, file, offset)?;
        let mut changes: HashMap<lsp::Uri, Vec<lsp::TextEdit>> = HashMap::new();
        for (pack, symbols) in views {
            // Each pack that has a file makes the same edits to it.
            changes.extend(
                self.edit(&pack, &pack.snapshot.rename(&symbols, &params.new_name)?)
                    .changes
                    .into_iter()
                    .flatten(),
            );
        }
        Ok(lsp::WorkspaceEdit::new(Some(changes), None, None))
    }

    /// The name at an offset and all that has to change with it, unless something outside the rules depends on it.
    fn renamed(&mut self, checked: &Rc<Checked>, file: FileId, offset: usize) -> Answer<(Span, Vec<View>)> {
        let mention =
            *checked.snapshot.mentions_at(file, offset).last().ok_or("there is no declared name here")?;
        let mut views = self.views(checked.clone(), vec![mention.symbol]);
        // An importer may join fields that their own pack keeps apart.
        while let Some((pack, more)) = views.iter().find_map(|(pack, symbols)| {
            Some((pack.clone(), pack.snapshot.namesakes(symbols)))
                .filter(|(_, all)| all.len() > symbols.len())
        }) {
            let mut has_grown = false;
            for (other, symbols) in &mut views {
                let new: Vec<Symbol> =
                    pack.translate(&more, other).into_iter().filter(|one| !symbols.contains(one)).collect();
                has_grown |= !new.is_empty();
                symbols.extend(new);
            }
            if !has_grown {
                return Err("not all that would have to change with this name can be found".into());
            }
        }
        let (pack, symbols) = &views[0];
        match symbols
            .iter()
            .find_map(|symbol| pack.snapshot.fixed_name(*symbol).or_else(|| self.tie(pack, *symbol)))
        {
            Some(reason) => Err(reason),
            None => Ok((mention.span, views)),
        }
    }

    /// What ties a name to something that the server cannot change.
    fn tie(&self, checked: &Checked, symbol: Symbol) -> Option<String> {
        let (snapshot, declaration) = (&checked.snapshot, checked.snapshot.declaration(symbol)?);
        let (name, path) = (declaration.name, &checked.paths[declaration.span.file.0]);
        if self.scratch.holds(path) {
            return Some(format!("`{name}` belongs to a compiled pack"));
        }
        let is_within = |folder: &Path| path.starts_with(folder);
        if checked.own_file(path).is_none() && !self.folders.iter().any(|folder| is_within(folder)) {
            return Some(format!("`{name}` is declared in `{}`, outside the workspace", path.display()));
        }
        if declaration.kind == Kind::Variable {
            return None;
        }
        let root = &checked.paths[snapshot.program[snapshot.pack_of(declaration.span.file)].files.first()?.0];
        let place = rust_code::mention(&self.packs.cargo, root, &snapshot.program, symbol, name);
        let has_layout = matches!(symbol, Symbol::Type(_) | Symbol::Variant(..));
        let is_built_in = || {
            let mut compiled = self.packs.loader.compiled().into_iter();
            compiled.any(|pack| {
                counterpart(&snapshot.program, pack) == Some(snapshot.pack_of(declaration.span.file))
            })
        };
        (place
            .map(|place| format!("Rust code names `{name}` in `{place}`, and would have to change with it")))
        .or_else(|| {
            (has_layout && is_built_in())
                .then(|| format!("`{name}` must match the Rust type that this program was built with"))
        })
    }

    /// Each pack that knows these symbols of one, that one first.
    fn views(&mut self, checked: Rc<Checked>, symbols: Vec<Symbol>) -> Vec<View> {
        let shared = symbols.iter().find(|symbol| !matches!(symbol, Symbol::Local(_) | Symbol::Pack(_)));
        let name = shared.and_then(|symbol| checked.snapshot.declaration(*symbol)).map(|one| one.name);
        let others = name.map(|name| self.packs_with(name)).unwrap_or_default().into_iter();
        let others = others.filter(|other| !Rc::ptr_eq(other, &checked)).map(|other| {
            let theirs = checked.translate(&symbols, &other);
            (other, theirs)
        });
        let others: Vec<View> = others.filter(|(_, theirs)| !theirs.is_empty()).collect();
        [(checked, symbols)].into_iter().chain(others).collect()
    }

    /// The items of the open packs whose names hold the query.
    pub(super) fn search(&self, params: lsp::WorkspaceSymbolParams) -> Answer<Vec<lsp::SymbolInformation>> {
        let (query, mut found) = (params.query.to_lowercase(), Vec::new());
        for checked in self.checked.values() {
            for file in checked.snapshot.files().filter(|file| !self.scratch.holds(&checked.paths[file.0])) {
                let items = checked.snapshot.outline(file).into_iter();
                let all = items
                    .flat_map(|item| [vec![item.clone()], checked.snapshot.members(item.symbol)].concat());
                let fitting: Vec<_> = all.filter(|one| one.name.to_lowercase().contains(&query)).collect();
                let spans: Vec<Span> = fitting.iter().map(|one| one.name_span).collect();
                found.extend(fitting.iter().zip(self.locations(checked, &spans)).map(|(one, location)| {
                    let base = lsp::BaseSymbolInformation::new(
                        one.name.to_owned(),
                        symbol_kind(one.kind),
                        None,
                        None,
                    );
                    lsp::SymbolInformation::new(None, location, base)
                }));
            }
        }
        Ok(found)
    }

    pub(super) fn edit(&self, checked: &Checked, edits: &[Edit]) -> lsp::WorkspaceEdit {
        let mut by_file: BTreeMap<FileId, Vec<&Edit>> = BTreeMap::new();
        for (file, edit) in edits.iter().filter_map(|edit| Some((checked.id_of(&edit.file)?, edit))) {
            by_file.entry(file).or_default().push(edit);
        }
        let changes = by_file.into_iter().map(|(file, edits)| {
            let lines = self.lines(checked, file);
            let edits = edits
                .into_iter()
                .map(|edit| lsp::TextEdit::new(lines.range(edit.range.clone()), edit.text.clone()));
            (self.documents.uri(&checked.paths[file.0]), edits.collect())
        });
        lsp::WorkspaceEdit::new(Some(changes.collect()), None, None)
    }
}
