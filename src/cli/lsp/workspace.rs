//! The packs of the open files, each as it was last checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gen_lsp_types::Location;
use indexmap::IndexSet;
use treewright_dsl::ide::Snapshot;
use treewright_dsl::program::{FileId, Span, Symbol};
use treewright_dsl::{Diagnostic, Diagnostics, File, Unit};

use super::documents::Documents;
use super::packs::{Loaded, Packs};
use super::positions::{Lines, real};
use super::scratch::Scratch;

pub(super) struct Workspace {
    pub(super) documents: Documents,
    pub(super) packs: Packs,
    pub(super) scratch: Scratch,
    /// Where to look for other packs that use a name.
    pub(super) folders: Vec<PathBuf>,
    /// By root.
    pub(super) checked: BTreeMap<PathBuf, Rc<Checked>>,
    /// The roots that cannot be read, with the reason.
    pub(super) unreadable: BTreeMap<PathBuf, String>,
}

pub(super) struct Checked {
    pub(super) root: PathBuf,
    pub(super) snapshot: Snapshot,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// By file. For one of a compiled pack, where its copy goes.
    pub(super) paths: Vec<PathBuf>,
    /// By file of a compiled pack, the name of that copy.
    copies: Vec<Option<PathBuf>>,
}

impl Checked {
    pub(super) fn file(&self, path: &Path) -> Option<FileId> {
        self.paths.iter().rposition(|own| own == path).map(FileId)
    }

    pub(super) fn own_file(&self, path: &Path) -> Option<FileId> {
        self.file(path).filter(|file| self.snapshot.pack_of(*file) == self.snapshot.program.root())
    }

    pub(super) fn id_of(&self, file: &Arc<File>) -> Option<FileId> {
        self.snapshot.program.files.iter().position(|own| Arc::ptr_eq(own, file)).map(FileId)
    }

    pub(super) fn own_paths(&self) -> impl Iterator<Item = &PathBuf> {
        let program = &self.snapshot.program;
        program[program.root()].files.iter().map(|file| &self.paths[file.0])
    }

    /// What another pack calls the symbols that this one has under these.
    pub(super) fn translate(&self, symbols: &[Symbol], other: &Self) -> Vec<Symbol> {
        let each = symbols.iter().filter_map(|symbol| {
            let Span { file, start, end } = self.snapshot.definition(*symbol)?;
            let there = other.snapshot.mentions_at(other.file(&self.paths[file.0])?, start).iter();
            let is_alike = |one: &Symbol| std::mem::discriminant(one) == std::mem::discriminant(symbol);
            // A carried field is one of each variant.
            Some(Vec::from_iter(
                there.filter(|one| one.span.end == end).map(|one| one.symbol).filter(is_alike),
            ))
        });
        each.flatten().collect::<IndexSet<Symbol>>().into_iter().collect()
    }
}

impl Workspace {
    pub(super) fn new(packs: Packs) -> Self {
        Self {
            documents: Documents::default(),
            packs,
            scratch: Scratch::default(),
            folders: Vec::new(),
            checked: BTreeMap::new(),
            unreadable: BTreeMap::new(),
        }
    }

    /// Checks each pack of an open file again if a text of it has changed. `start` hears of that beforehand.
    pub(super) fn refresh(&mut self, start: &mut dyn FnMut(&Path, &Arc<Unit>)) {
        let earlier = std::mem::take(&mut self.checked);
        self.unreadable.clear();
        for file in self.documents.open.keys().cloned().collect::<Vec<_>>() {
            // A second time if the root that was known no longer leads to the file.
            for _ in 0..2 {
                let root = self.packs.root_of(&file, &self.documents);
                let known = self.checked.get(&root).cloned();
                match known.map_or_else(|| self.check(&root, earlier.get(&root), start), Ok) {
                    Ok(checked) if checked.own_file(&file).is_some() => {
                        self.checked.insert(root, checked);
                        break;
                    }
                    Err(errors) if root == file => {
                        self.unreadable
                            .insert(root, errors.0.into_iter().map(|error| error.message).collect());
                    }
                    _ => self.packs.forget_root(&file),
                }
            }
        }
    }

    fn check(
        &mut self,
        root: &Path,
        earlier: Option<&Rc<Checked>>,
        start: &mut dyn FnMut(&Path, &Arc<Unit>),
    ) -> Result<Rc<Checked>, Diagnostics> {
        let Loaded { unit, missing } =
            self.packs.load(root, earlier.map(|one| &*one.snapshot.unit), &self.documents)?;
        if let Some(same) = earlier.filter(|earlier| has_same_texts(&earlier.snapshot.unit, &unit)) {
            return Ok(same.clone());
        }
        if !self.scratch.holds(root) {
            start(root, &unit);
        }
        let snapshot = Snapshot::new(unit);
        let diagnostics = match &snapshot {
            _ if !missing.is_empty() => [missing, snapshot.unit.source.errors.clone()].concat(),
            Snapshot { errors, program, .. } if errors.is_empty() => {
                [snapshot.diagnostics(), self.packs.loader.argument_warnings(program)].concat()
            }
            _ => snapshot.diagnostics(),
        };
        let (program, compiled) = (&snapshot.program, self.packs.loader.compiled());
        let copies = snapshot.files().map(|file| {
            let pack =
                compiled.iter().find(|pack| pack.reflection.key == program[snapshot.pack_of(file)].key)?;
            let (crate_name, module) = pack.reflection.place;
            Some(
                Path::new(&format!("{crate_name}-{module}")).join(program[file].path.trim_start_matches('/')),
            )
        });
        let copies: Vec<Option<PathBuf>> = copies.collect();
        let paths = program.files.iter().zip(&copies).map(|(file, copy)| match copy {
            Some(name) => self.scratch.path(name).unwrap_or_else(|_| name.clone()),
            None if self.documents.open.contains_key(Path::new(&file.path)) => file.path.clone().into(),
            None => real(Path::new(&file.path)),
        });
        let checked =
            Checked { root: root.to_owned(), paths: paths.collect(), copies, snapshot, diagnostics };
        self.packs.adopt(root, checked.own_paths().cloned());
        Ok(Rc::new(checked))
    }

    /// The pack of an open file.
    pub(super) fn pack_of(&self, path: &Path) -> Option<(Rc<Checked>, FileId)> {
        let own = self.checked.get(path).into_iter().chain(self.checked.values());
        own.into_iter().find_map(|checked| Some((checked.clone(), checked.own_file(path)?)))
    }

    /// The packs of the open files, and those in the folders with a file that holds a word.
    pub(super) fn packs_with(&mut self, word: &str) -> Vec<Rc<Checked>> {
        let mut found: Vec<Rc<Checked>> = self.checked.values().cloned().collect();
        let mut roots: BTreeSet<PathBuf> = self.checked.keys().cloned().collect();
        for file in Packs::files_in(&self.folders) {
            let is_known = found.iter().any(|checked| checked.own_file(&file).is_some());
            if is_known || !self.documents.read(&file).is_ok_and(|text| text.contains(word)) {
                continue;
            }
            let root = self.packs.root_of(&file, &self.documents);
            if roots.insert(root.clone()) {
                found.extend(self.check(&root, None, &mut |_, _| {}));
            }
        }
        found
    }

    pub(super) fn lines<'c>(&self, checked: &'c Checked, file: FileId) -> Lines<'c> {
        self.documents.lines(&checked.paths[file.0], &checked.snapshot.program[file].text)
    }

    /// Places that the editor can open. For one in a compiled pack, that takes a copy of the pack's source.
    pub(super) fn locations(&self, checked: &Checked, spans: &[Span]) -> Vec<Location> {
        if spans
            .iter()
            .any(|span| checked.copies[span.file.0].is_some() && !checked.paths[span.file.0].exists())
        {
            for (file, name) in checked.snapshot.program.files.iter().zip(&checked.copies) {
                // The editor will say that it cannot open the file.
                let _ = name.as_ref().map(|name| self.scratch.write(name, &file.text));
            }
        }
        let by_file = spans.chunk_by(|one, other| one.file == other.file).flat_map(|spans| {
            let (uri, lines) =
                (self.documents.uri(&checked.paths[spans[0].file.0]), self.lines(checked, spans[0].file));
            spans.iter().map(move |span| Location::new(uri.clone(), lines.range(span.range())))
        });
        by_file.collect()
    }
}

fn has_same_texts(one: &Unit, other: &Unit) -> bool {
    let files = |unit: &Unit| unit.source.files.iter().map(|(file, _)| file.clone()).collect::<Vec<_>>();
    files(one) == files(other)
        && one.imports.len() == other.imports.len()
        && one.imports.iter().zip(&other.imports).all(|((_, one), (_, other))| has_same_texts(one, other))
}
