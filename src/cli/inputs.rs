//! The rule files that a command is given, and the packs that they may import.

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueHint;
use clap::error::ErrorKind;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::{Console, Report, Tool};
use crate::pack::{Checked, Extent, identities, identity};
use crate::{LoadError, LoadedPack, Loader};

/// The packs that rule files may import, besides those that Cargo knows of.
#[derive(clap::Args)]
pub(super) struct Packs {
    /// Let rule files `use PATH`: the pack whose root is DIR/pack.rules, or the file DIR. Without it, Cargo is asked
    #[arg(long = "pack", value_name = "PATH=DIR", value_parser = path_and_place)]
    packs: Vec<(String, PathBuf)>,
}

fn path_and_place(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (path, place) = text.split_once('=').ok_or("write it as in `my_crate::algebra=rules/algebra`")?;
    Ok((path.to_owned(), place.into()))
}

impl Packs {
    pub(super) fn loader(&self, tool: &Tool) -> Loader {
        self.packs.iter().fold(tool.loader.clone(), |loader, (path, place)| loader.pack_from(path, place))
    }
}

/// How far a command that tries rules goes beyond the files that it is given.
#[derive(clap::Args)]
pub(super) struct Coverage {
    /// Leave out the rules of the files that these use
    #[arg(long)]
    shallow: bool,
}

impl Coverage {
    pub(super) fn extent(&self) -> Extent {
        if self.shallow { Extent::Named } else { Extent::Used }
    }
}

/// One pack, for a command that prints something about it.
#[derive(clap::Args)]
pub(super) struct RuleFile {
    /// A rule file, or the directory of a pack. A file without rules, such as a root, stands for its whole pack
    #[arg(value_name = "FILE.rules", value_hint = ValueHint::AnyPath)]
    file: Option<PathBuf>,

    #[command(flatten)]
    packs: Packs,
}

impl RuleFile {
    pub(super) fn loader(&self, tool: &Tool) -> Loader {
        self.packs.loader(tool)
    }

    /// Prints what `describe` makes of the file, or its errors.
    pub(super) fn print(
        &self,
        tool: &Tool,
        console: &mut Console,
        describe: impl Fn(&Checked) -> Result<String, String>,
    ) -> io::Result<()> {
        let (loader, mut report) = (self.packs.loader(tool), Report::default());
        let root = one_root(&loader, &tool.or_default(self.file.as_slice())[0]);
        let checked = root.map(|root| loader.check_all(&[root])).unwrap_or_else(|error| vec![Err(error)]);
        for checked in checked {
            match checked.map(|checked| describe(&checked)) {
                Ok(Ok(text)) => report.line(text.trim_end()),
                Ok(Err(error)) => report.error(error),
                Err(errors) => report.errors(&errors),
            }
        }
        console.print(report)
    }
}

impl Tool {
    /// These paths, or else the pack's own file. Exits if there is neither.
    pub(super) fn or_default(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        match &self.default_file {
            _ if !paths.is_empty() => paths.to_vec(),
            Some(root) => {
                // Otherwise an edit that was never compiled would seem to pass.
                if self.loader.embedded.is_some() {
                    let mut report = Report::default();
                    report.warning(format_args!(
                        "there is no `{}` here, so this is the text that was compiled",
                        root.display()
                    ));
                    let _ = Console::default().print(report);
                }
                vec![root.clone()]
            }
            None => {
                clap::Error::raw(ErrorKind::MissingRequiredArgument, "name a rule file, or a directory\n")
                    .exit()
            }
        }
    }
}

/// The files with this extension at any depth, in order. Hidden directories, Cargo's, and links to any are left out.
pub(super) fn files_within(
    directory: &Path,
    extension: &str,
) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_skipped = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            || (entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
    };
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    let paths = entries
        .filter_entry(move |entry| entry.depth() == 0 || !is_skipped(entry))
        .map(|entry| Ok(entry?.into_path()));
    paths.filter(move |path| {
        path.as_ref()
            .map_or(true, |path| path.extension().is_some_and(|end| end == extension) && path.is_file())
    })
}

/// Each file as it is, and for each directory the rule files in it that no other uses. For [`Extent::Named`] the
/// others follow those.
pub(super) fn rule_files(
    loader: &Loader,
    paths: &[PathBuf],
    extent: Extent,
) -> Result<Vec<PathBuf>, LoadError> {
    let mut all = Vec::new();
    for path in paths {
        if !path.is_dir() {
            all.push(path.clone());
            continue;
        }
        loader.observer.iter().for_each(|observe| observe(path));
        let files: walkdir::Result<Vec<PathBuf>> = files_within(path, "rules").collect();
        let mut files = files.map_err(|error| LoadError::refusal(error.to_string()))?;
        if files.is_empty() {
            return Err(LoadError::refusal(format!("there is no rule file in `{}`", path.display())));
        }
        let roots = roots(loader, &files);
        files.retain(|file| matches!(extent, Extent::Named) && !roots.contains(file));
        all.extend(roots.into_iter().chain(files));
    }
    Ok(all)
}

/// The files of the pack that a file leads to, its root first. None if it cannot be read.
fn reached_from(loader: &Loader, file: &Path) -> Vec<PathBuf> {
    loader.read(file).map(|source| identities(&source)).unwrap_or_default()
}

/// One of these files for each pack that they belong to: its root, unless that lies elsewhere.
fn roots(loader: &Loader, files: &[PathBuf]) -> Vec<PathBuf> {
    let own: Vec<PathBuf> = files.iter().map(identity).collect();
    let mut reached = FxHashSet::default();
    let mut roots: Vec<usize> = Vec::new();
    for (at, file) in files.iter().enumerate() {
        if reached.contains(&own[at]) {
            continue;
        }
        let pack = reached_from(loader, file);
        roots.retain(|root| !pack.contains(&own[*root]));
        roots.push(own.iter().position(|file| Some(file) == pack.first()).unwrap_or(at));
        reached.extend(pack);
    }
    roots.into_iter().map(|at| files[at].clone()).collect()
}

/// The packs of these files and directories, each once.
pub(super) fn load_all(
    loader: &Loader,
    paths: &[PathBuf],
    extent: Extent,
) -> Vec<Result<LoadedPack, LoadError>> {
    let packs = rule_files(loader, paths, extent).map(|files| loader.load_all(&files, extent));
    with_advice(loader, paths, packs.unwrap_or_else(|error| vec![Err(error)]))
}

/// Where there are errors, adds one if the only file has no tree, and was taken without a file beside it that uses it.
pub(super) fn with_advice<T>(
    loader: &Loader,
    paths: &[PathBuf],
    mut packs: Vec<Result<T, LoadError>>,
) -> Vec<Result<T, LoadError>> {
    if let ([path], [Err(_)]) = (paths, &packs[..]) {
        let reaches = |from: &Path, to: &Path| reached_from(loader, from).contains(&identity(to));
        let beside = WalkDir::new(identity(path).with_file_name(""))
            .max_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let mut beside =
            beside.map(DirEntry::into_path).filter(|file| file.extension().is_some_and(|end| end == "rules"));
        if loader.read(path).is_ok_and(|source| source.is_bare())
            && let Some(root) = beside.find(|file| reaches(file, path) && !reaches(path, file))
        {
            let root = path.with_file_name(root.file_name().unwrap_or_default());
            let (path, root) = (path.display(), root.display());
            packs.push(Err(LoadError::refusal(format!(
                "`{path}` was taken by itself, though `{root}` uses it: name that, or the directory"
            ))));
        }
    }
    packs
}

/// A file, or the root of the only pack in a directory.
pub(super) fn one_root(loader: &Loader, path: &Path) -> Result<PathBuf, LoadError> {
    match &rule_files(loader, &[path.to_owned()], Extent::Used)?[..] {
        [root] => Ok(root.clone()),
        roots => {
            let roots: Vec<String> = roots.iter().map(|root| format!("`{}`", root.display())).collect();
            Err(LoadError::refusal(format!(
                "`{}` holds several packs; name one of {}",
                path.display(),
                roots.join(", ")
            )))
        }
    }
}
