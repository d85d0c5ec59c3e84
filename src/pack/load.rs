//! From files to a pack that can run: read, import, check, bind.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use treewright_dsl::program::{FileId, Program};
use treewright_dsl::{Diagnostic, Diagnostics, Source, Unit, check};

use super::bind::{Bound, bind};
use super::{CompiledPack, LoadedPack, Origin, Reflection};
use crate::interpret::machine::Machine;

/// Why a rule file or a term was refused. It prints each mistake with its line underlined.
#[derive(Clone, Debug)]
pub struct LoadError {
    pub(crate) mistakes: Vec<Diagnostic>,
    /// What a host has to say, in place of those.
    refusal: Option<String>,
}

impl LoadError {
    pub(crate) fn refusal(reason: String) -> Self {
        Self { mistakes: Vec::new(), refusal: Some(reason) }
    }

    /// Each mistake, without the word "error".
    pub(crate) fn messages(&self) -> impl Iterator<Item = String> {
        self.mistakes.iter().map(Diagnostic::headline).chain(self.refusal.clone())
    }
}

impl From<Diagnostics> for LoadError {
    fn from(errors: Diagnostics) -> Self {
        Self { mistakes: errors.0, refusal: None }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mistakes = self.mistakes.iter().map(Diagnostic::to_string);
        let refusal = self.refusal.iter().map(|reason| format!("error: {reason}"));
        f.write_str(&mistakes.chain(refusal).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for LoadError {}

#[derive(Clone, Debug)]
pub(crate) enum Import {
    Compiled(&'static CompiledPack),
    Files(PathBuf),
}

/// Loads rule files at run time. It knows the packs that they may import.
#[derive(Clone, Default)]
pub struct Loader {
    pub(crate) imports: Vec<(String, Import)>,
    /// What a file imports that has no tree and no import of its own.
    pub(crate) implicit: Option<String>,
    /// Looks for the packs that it does not know.
    pub(crate) finder: Option<Arc<dyn Finder>>,
    /// Hears of each file that is about to be read, whether it is there or not.
    pub(crate) observer: Option<Arc<Observer>>,
    /// The pack whose files are taken from the program where they are not on disk.
    pub(crate) embedded: Option<&'static CompiledPack>,
    /// Whether an `extern` item without Rust is a fault when it is called, and not an error now.
    pub(crate) is_lenient: bool,
}

type Observer = dyn Fn(&Path) + Send + Sync;

pub(crate) trait Finder: Send + Sync {
    /// The pack that the pack of these files means by `use path`, or advice. It may be one of `compiled`.
    fn find(
        &self,
        importer: &[PathBuf],
        path: &str,
        compiled: &[&'static CompiledPack],
    ) -> Result<Import, String>;
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("imports", &self.imports).finish_non_exhaustive()
    }
}

/// Which files of a pack a command acts on.
#[cfg(feature = "commands")]
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// Those that it was given.
    Named,
    /// All that they use as well, since those run with them.
    Used,
}

/// A pack that is well typed.
pub(crate) struct Checked {
    pub(crate) program: Program,
    /// The files that a command acts on.
    pub(crate) named: Vec<FileId>,
    /// Those that were asked for by their paths.
    given: Vec<FileId>,
    /// The pack's files, but for those that an earlier pack of the command has too.
    pub(crate) unseen: Vec<FileId>,
}

impl Loader {
    /// A loader that knows no packs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets files import a compiled pack with `use path`. Their rules then rewrite its Rust types.
    #[must_use]
    pub fn pack(mut self, path: &str, pack: &'static CompiledPack) -> Self {
        self.imports.insert(0, (path.to_owned(), Import::Compiled(pack)));
        self
    }

    /// Lets files import with `use path` the pack whose root is this file, or `pack.rules` in this directory.
    #[must_use]
    pub fn pack_from(mut self, path: &str, root: impl Into<PathBuf>) -> Self {
        self.imports.insert(0, (path.to_owned(), Import::Files(root.into())));
        self
    }

    /// Imports the pack of this path into every file that has no tree and no import of its own.
    #[must_use]
    pub fn import_by_default(self, path: &str) -> Self {
        Self { implicit: Some(path.to_owned()), ..self }
    }

    /// A loader for the files of a compiled pack, and for files that import it.
    pub(crate) fn around(pack: &'static CompiledPack) -> Self {
        let Reflection { place: (package, module), imports, types, .. } = pack.reflection;
        let own = format!("crate::{module}");
        // Otherwise the pack's own files would import it.
        let has_trees = !imports.is_empty() || types.iter().any(|ty| ty.tree.is_some());
        let loader = Self { implicit: has_trees.then(|| own.clone()), ..Self::new().pack(&own, pack) };
        let loader = loader.pack(&format!("{package}::{module}"), pack);
        imports.iter().fold(loader, |loader, (path, import)| loader.pack(path, import))
    }

    /// Loads a rule file, with the files that it uses.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<LoadedPack, LoadError> {
        let source = self.read(path.as_ref())?;
        let root = identity(path);
        let given = identities(&source).iter().position(|file| *file == root);
        let checked = self.check(source, given.as_slice())?;
        Checked { named: checked.unseen.clone(), ..checked }.bind(self)
    }

    /// Loads rules from a string. Messages call it `name`.
    pub fn load_text(&self, name: &str, text: &str) -> Result<LoadedPack, LoadError> {
        self.check(Source::from_text(name, text)?, &[])?.bind(self)
    }

    /// Loads the packs of these files, each once.
    #[cfg(feature = "commands")]
    pub(crate) fn load_all(&self, paths: &[PathBuf], extent: Extent) -> Vec<Result<LoadedPack, LoadError>> {
        let bind = |checked: Checked| match extent {
            Extent::Named => checked.bind(self),
            Extent::Used => Checked { named: checked.unseen.clone(), ..checked }.bind(self),
        };
        self.check_all(paths).into_iter().map(|checked| bind(checked?)).collect()
    }

    /// Checks the packs of these files, each once.
    #[cfg(feature = "commands")]
    pub(crate) fn check_all(&self, paths: &[PathBuf]) -> Vec<Result<Checked, LoadError>> {
        let named: Vec<PathBuf> = paths.iter().map(identity).collect();
        let (mut packs, mut done, mut reported) = (Vec::new(), Vec::new(), Vec::new());
        for (path, file) in paths.iter().zip(&named) {
            if done.contains(file) {
                continue;
            }
            let checked = self.read(path).map_err(LoadError::from).and_then(|source| {
                let files = identities(&source);
                let unseen: Vec<usize> = (0..files.len()).filter(|at| !done.contains(&files[*at])).collect();
                let own: Vec<usize> =
                    unseen.iter().copied().filter(|at| named.contains(&files[*at])).collect();
                done.extend(files);
                let checked = self.check(source, &own)?;
                Ok(Checked { unseen: unseen.iter().map(|at| checked.unseen[*at]).collect(), ..checked })
            });
            // Packs that share a file or an import may run into the very same errors.
            let error = checked.as_ref().err().map(|error| {
                let mut lines: Vec<String> = error.messages().collect();
                lines.sort();
                lines
            });
            if error.is_none() || !reported.contains(&error) {
                reported.push(error);
                packs.push(checked);
            }
        }
        packs
    }

    /// `named` are positions among the source's files.
    fn check(&self, source: Source, named: &[usize]) -> Result<Checked, LoadError> {
        let unit = self.unit(String::new(), source, &mut Vec::new())?;
        let program = check(&unit)?;
        let named: Vec<FileId> = named.iter().map(|at| program[program.root()].files[*at]).collect();
        Ok(Checked::new(program, &named))
    }

    /// `within` holds the packs whose imports led here. One of those is left out, and so reported as unknown.
    fn unit(&self, key: String, source: Source, within: &mut Vec<String>) -> Result<Unit, Diagnostics> {
        let mut paths = source.imports();
        if source.is_bare() {
            paths.extend(self.implicit.as_deref());
        }
        let mut imports = Vec::new();
        for path in paths {
            let unit = match self.import(&source, path)? {
                Some(Import::Compiled(pack)) => pack.unit()?,
                Some(Import::Files(root)) => {
                    let root = if root.is_dir() { root.join("pack.rules") } else { root };
                    let key = identity(&root).to_string_lossy().into_owned();
                    if within.contains(&key) {
                        continue;
                    }
                    within.push(key.clone());
                    let unit = self.unit(key, self.read(&root)?, within)?;
                    within.pop();
                    Arc::new(unit)
                }
                None => continue,
            };
            imports.push((path.to_owned(), unit));
        }
        Ok(Unit { key, source, is_interface: false, imports })
    }

    /// `None` leaves it to the checker to say that there is no such pack.
    fn import(&self, source: &Source, path: &str) -> Result<Option<Import>, Diagnostics> {
        if let Some((_, known)) = self.imports.iter().find(|(known, _)| known == path) {
            return Ok(Some(known.clone()));
        }
        let Some((finder, (file, range))) = self.finder.as_ref().zip(source.import_of(path)) else {
            return Ok(None);
        };
        let files = identities(source);
        finder.find(&files, path, &self.compiled()).map(Some).map_err(|advice| {
            let error = Diagnostic::error(file, range, format!("unknown pack `{path}`"));
            Diagnostics(source.errors.iter().cloned().chain([error.with_help(advice)]).collect())
        })
    }

    pub(crate) fn read(&self, root: &Path) -> Result<Source, Diagnostics> {
        let mut read = |path: &Path| {
            self.observer.iter().for_each(|observe| observe(path));
            let embedded = self.embedded.filter(|_| !path.exists()).and_then(|pack| pack.text_of(path).ok());
            embedded.map_or_else(|| treewright_dsl::read_file(path), Ok)
        };
        Source::load(root, &mut read).map(Source::in_pack_order)
    }

    /// The compiled packs that it knows, and those that they import.
    pub(crate) fn compiled(&self) -> Vec<&'static CompiledPack> {
        let direct = self.imports.iter().filter_map(|(_, import)| match import {
            Import::Compiled(pack) => Some(*pack),
            Import::Files(_) => None,
        });
        let mut pending: Vec<&CompiledPack> = direct.collect();
        let mut found: Vec<&CompiledPack> = Vec::new();
        while let Some(pack) = pending.pop() {
            if found.iter().all(|known| known.reflection.key != pack.reflection.key) {
                found.push(pack);
                pending.extend(pack.reflection.imports.iter().map(|(_, import)| *import));
            }
        }
        found
    }

    /// What the hosts of its compiled packs have to say about the strings in a program.
    #[cfg(feature = "commands")]
    pub(crate) fn argument_warnings(&self, program: &Program) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for compiled in self.compiled() {
            let Some((pack, host)) = super::bind::counterpart(program, compiled).zip(compiled.host()) else {
                continue;
            };
            let checks = host.argument_checks.iter().filter_map(|one| {
                let mut functions = treewright_dsl::program::FunctionId::all(program);
                let (id, own) =
                    functions.find(|(_, own)| own.header.pack == pack && own.header.name == *one.function)?;
                (one.position < own.arity).then_some(((id, one.position), one))
            });
            let (parameters, checks): (Vec<_>, Vec<&super::host::ArgumentCheck>) = checks.unzip();
            for (strings, super::host::ArgumentCheck { check, .. }) in
                program.strings_passed_to(&parameters).into_iter().zip(checks)
            {
                for (text, span) in strings {
                    let warning =
                        check(text).map(|(message, help)| program.error(span, message).with_help(help));
                    warnings.extend(warning.map(|warning| Diagnostic { warning: true, ..warning }));
                }
            }
        }
        warnings
    }
}

impl Checked {
    /// A named file without rules stands for its whole pack, and so does naming none.
    pub(crate) fn new(program: Program, named: &[FileId]) -> Self {
        let laws = program.inferences.iter().flat_map(|inference| &inference.laws).map(|law| &law.header);
        let rules: Vec<FileId> = program
            .rules
            .iter()
            .map(|rule| &rule.header)
            .chain(laws)
            .map(|header| header.span.file)
            .collect();
        let whole = named.is_empty() || named.iter().any(|file| !rules.contains(file));
        let (given, all) = (named.to_vec(), program[program.root()].files.clone());
        Self { named: if whole { all.clone() } else { given.clone() }, given, unseen: all, program }
    }

    pub(crate) fn bind(mut self, loader: &Loader) -> Result<LoadedPack, LoadError> {
        let Bound { bindings, compiled, original } =
            bind(&mut self.program, &loader.compiled(), loader.is_lenient)?;
        let origin = Arc::new(Origin {
            compiled,
            original,
            interprets_all: false,
            named: self.named,
            given: self.given,
        });
        Ok(LoadedPack { machine: Arc::new(Machine::new(Arc::new(self.program), bindings)), origin })
    }
}

/// The same for every path of one file.
pub(crate) fn identity(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().canonicalize().unwrap_or_else(|_| path.as_ref().to_owned())
}

/// The [`identity`] of each file of a pack.
pub(crate) fn identities(source: &Source) -> Vec<PathBuf> {
    source.files.iter().map(|(file, _)| identity(&file.path)).collect()
}
