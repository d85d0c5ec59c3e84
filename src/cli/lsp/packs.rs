//! Finds the pack of a file, and the packs that it imports, with no settings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use treewright_dsl::{Diagnostic, Diagnostics, Source, Unit};

use super::documents::Documents;
use super::positions::real;
use crate::Loader;
use crate::cli::cargo::Cargo;
use crate::cli::inputs::files_within;
use crate::pack::{Finder, Import, identities};

/// What has been found out from the disk and from Cargo. That takes too long to do on every key.
pub(super) struct Packs {
    pub(super) loader: Loader,
    pub(super) cargo: Arc<Cargo>,
    /// By file.
    roots: HashMap<PathBuf, PathBuf>,
    /// By the importer's root and the Rust path.
    imports: HashMap<(PathBuf, String), Result<Import, String>>,
}

/// A pack's files with all that they import.
pub(super) struct Loaded {
    pub(super) unit: Arc<Unit>,
    /// The imports that were not found. Any name may be one of theirs.
    pub(super) missing: Vec<Diagnostic>,
}

impl Packs {
    pub(super) fn new(loader: Loader) -> Self {
        Self { loader, cargo: Arc::default(), roots: HashMap::new(), imports: HashMap::new() }
    }

    /// After a file was saved, made or deleted. What Cargo said stays if it was of use and no manifest has changed.
    pub(super) fn forget(&mut self, changed: &Path) {
        if changed.ends_with("Cargo.toml") || self.imports.values().any(Result::is_err) {
            *self = Self::new(self.loader.clone());
        }
        // A root that has lost a file is noticed when it is checked.
        self.roots.retain(|file, root| file != root);
    }

    pub(super) fn forget_root(&mut self, file: &Path) {
        self.roots.remove(file);
    }

    /// Notes that a root leads to these files.
    pub(super) fn adopt(&mut self, root: &Path, files: impl Iterator<Item = PathBuf>) {
        if root.ends_with("pack.rules") {
            self.roots.extend(files.map(|file| (file, root.to_owned())));
        }
    }

    /// The root of the pack that a file belongs to.
    pub(super) fn root_of(&mut self, file: &Path, documents: &Documents) -> PathBuf {
        if let Some(known) = self.roots.get(file) {
            return known.clone();
        }
        let found = self.search(file, documents);
        self.roots.insert(file.to_owned(), found.clone());
        found
    }

    fn search(&self, file: &Path, documents: &Documents) -> PathBuf {
        let load = |root: &Path| {
            Source::load(root, &mut |path| documents.read(path)).map(Source::in_pack_order).ok()
        };
        let first = |source: &Source| real(Path::new(&source.files[0].0.path));
        let Some(own) = load(file).filter(|_| file.is_absolute()) else { return file.to_owned() };
        if first(&own) != file {
            return first(&own);
        }
        let named = file.ancestors().skip(1).map(|directory| directory.join("pack.rules"));
        // A file with a tree or an import stands by itself, though a neighbour that tries it out may use it.
        let beside = file.parent().filter(|_| own.is_bare()).and_then(|directory| directory.read_dir().ok());
        let mut beside: Vec<PathBuf> =
            beside.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        beside.retain(|path| path.extension().is_some_and(|end| end == "rules") && path.is_file());
        beside.sort();
        let compiled = self.cargo.roots_in_package_of(file);
        if compiled.iter().any(|root| root == file) {
            return file.to_owned();
        }
        let holds_it =
            |source: &Source| source.files.iter().any(|(one, _)| real(Path::new(&one.path)) == file);
        let candidates = named.chain(compiled).chain(beside).filter(|root| root != file);
        candidates
            .filter_map(|root| load(&root))
            .find(holds_it)
            .map_or(file.to_owned(), |source| first(&source))
    }

    /// The rule files in these directories.
    pub(super) fn files_in(folders: &[PathBuf]) -> Vec<PathBuf> {
        folders
            .iter()
            .flat_map(|folder| files_within(folder, "rules").flatten())
            .map(|file| real(&file))
            .collect()
    }

    /// Reads a pack. Only what differs from `earlier` is parsed.
    pub(super) fn load(
        &mut self,
        root: &Path,
        earlier: Option<&Unit>,
        documents: &Documents,
    ) -> Result<Loaded, Diagnostics> {
        let mut reading = Reading { packs: self, documents, within: Vec::new(), missing: Vec::new() };
        let unit = reading.unit(String::new(), root, earlier)?;
        Ok(Loaded { unit, missing: reading.missing })
    }
}

struct Reading<'a> {
    packs: &'a mut Packs,
    documents: &'a Documents,
    /// The roots whose imports led here.
    within: Vec<PathBuf>,
    missing: Vec<Diagnostic>,
}

impl Reading<'_> {
    fn unit(&mut self, key: String, root: &Path, earlier: Option<&Unit>) -> Result<Arc<Unit>, Diagnostics> {
        let source = Source::load_after(earlier.map(|unit| &unit.source), root, &mut |path| {
            self.documents.read(path)
        })?;
        let source = source.in_pack_order();
        let implicit = self.packs.loader.implicit.clone().filter(|_| source.is_bare());
        let mut imports = Vec::new();
        self.within.push(root.to_owned());
        for path in source.imports().into_iter().chain(implicit.as_deref()) {
            let earlier = earlier.and_then(|unit| unit.imports.iter().find(|(known, _)| known == path));
            match (self.import(root, &source, path, earlier.map(|(_, unit)| &**unit)), source.import_of(path))
            {
                (Ok(unit), _) => imports.push((path.to_owned(), unit)),
                (Err(advice), Some((file, range))) => {
                    self.missing.push(
                        Diagnostic::error(file, range, format!("unknown pack `{path}`")).with_help(advice),
                    );
                }
                (Err(_), None) => {}
            }
        }
        self.within.pop();
        Ok(Arc::new(Unit { key, source, is_interface: false, imports }))
    }

    fn import(
        &mut self,
        importer: &Path,
        source: &Source,
        path: &str,
        earlier: Option<&Unit>,
    ) -> Result<Arc<Unit>, String> {
        let Packs { loader, cargo, imports, .. } = &mut *self.packs;
        let find = || match loader.imports.iter().find(|(known, _)| known == path) {
            Some((_, known)) => Ok(known.clone()),
            // What follows the cause is advice for the command line.
            None => (cargo.find(&identities(source), path, &loader.compiled()))
                .map_err(|advice| advice.split("; `--pack").next().unwrap_or_default().to_owned()),
        };
        let unit = match imports.entry((importer.to_owned(), path.to_owned())).or_insert_with(find).clone()? {
            Import::Compiled(pack) => pack.unit(),
            Import::Files(root) if self.within.contains(&real(&root)) => {
                return Err("it imports this pack".to_owned());
            }
            Import::Files(root) => {
                let root = real(&root);
                self.unit(root.to_string_lossy().into_owned(), &root, earlier)
            }
        };
        unit.map_err(|errors| errors.0.into_iter().map(|error| error.message).collect())
    }
}
