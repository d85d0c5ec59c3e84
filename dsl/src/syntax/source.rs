//! The files of a pack, read and parsed.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::ast;
use super::recovery::{Losses, parse};
use crate::text::{Diagnostic, Diagnostics, File, MAX_ERRORS, check_size};

/// A root file and every file that it reaches through `use "..."`. They share one namespace.
#[derive(Debug)]
pub struct Source {
    /// Each file with its items, the root first.
    pub files: Vec<(Arc<File>, Arc<[ast::Item]>)>,
    /// The syntax errors, and the used files that cannot be read. [`check`](crate::check) reports them with its own.
    pub errors: Vec<Diagnostic>,
    pub(crate) losses: Losses,
}

impl Source {
    /// Reads and parses a pack. A used file's path is taken from the directory of the file that uses it.
    /// It fails only if the root cannot be read.
    pub fn load(root: &Path, read: &mut dyn FnMut(&Path) -> io::Result<String>) -> Result<Self, Diagnostics> {
        Self::load_after(None, root, read)
    }

    /// The same, without parsing a file again that an earlier source has with the same text and no error.
    pub fn load_after(
        earlier: Option<&Self>,
        root: &Path,
        read: &mut dyn FnMut(&Path) -> io::Result<String>,
    ) -> Result<Self, Diagnostics> {
        let source = Self::gather(earlier, root, read);
        if source.files.is_empty() { Err(Diagnostics(source.errors)) } else { Ok(source) }
    }

    /// This pack with the texts that its files have now.
    #[must_use]
    pub fn reload(&self, read: &mut dyn FnMut(&Path) -> io::Result<String>) -> Self {
        Self::gather(Some(self), Path::new(self.files.first().map_or("", |(root, _)| &root.path)), read)
    }

    fn gather(
        earlier: Option<&Self>,
        root: &Path,
        read: &mut dyn FnMut(&Path) -> io::Result<String>,
    ) -> Self {
        let mut source = Self { files: Vec::new(), errors: Vec::new(), losses: Losses::default() };
        let unread = File::new(root.to_string_lossy(), "");
        let mut wanted = vec![(normalize(root), unread, 0..0)];
        let mut next = 0;
        while let Some((path, user, at)) = wanted.get(next).cloned() {
            next += 1;
            let file = match read(&path).and_then(|text| check_size(text.len()).map(|()| text)) {
                Ok(text) => File::new(path.to_string_lossy(), &text),
                Err(cause) => {
                    let message = format!("cannot read `{}`: {cause}", path.display());
                    source.errors.push(Diagnostic::error(&user, at, message));
                    source.losses.any_name = true;
                    continue;
                }
            };
            let (file, items) = earlier.and_then(|earlier| earlier.parsed(&file)).unwrap_or_else(|| {
                let items = parse(&file, &mut source.errors, &mut source.losses);
                (file, items.into())
            });
            for item in items.iter() {
                if let Some(used) =
                    item.used_path(&file).filter(|used| wanted.iter().all(|(known, ..)| known != used))
                {
                    wanted.push((used, file.clone(), item.name.range.clone()));
                }
            }
            source.files.push((file, items));
        }
        source
    }

    fn parsed(&self, file: &File) -> Option<(Arc<File>, Arc<[ast::Item]>)> {
        // At the limit of errors, a broken file may have got none of its own.
        let is_whole =
            self.errors.len() < MAX_ERRORS && self.errors.iter().all(|error| error.file.path != file.path);
        self.files.iter().find(|(own, _)| is_whole && **own == *file).cloned()
    }

    /// Parses a pack of one file.
    pub fn from_text(path: &str, text: &str) -> Result<Self, Diagnostics> {
        let mut text = Some(text.to_owned());
        Self::load(Path::new(path), &mut |_| text.take().ok_or_else(|| io::ErrorKind::NotFound.into()))
    }

    /// The files in the order that they have when their pack is compiled. If the root uses a file that uses
    /// it in turn, as the parts of a pack do, the one of the two that uses more files is the real root.
    #[must_use]
    pub fn in_pack_order(mut self) -> Self {
        let uses = |at: usize| -> Vec<usize> {
            let (file, items) = &self.files[at];
            let paths = items.iter().filter_map(|item| item.used_path(file));
            paths
                .filter_map(|path| self.files.iter().position(|(file, _)| Path::new(&file.path) == path))
                .collect()
        };
        let owner =
            uses(0).into_iter().find(|owner| uses(*owner).contains(&0) && uses(*owner).len() > uses(0).len());
        let (mut order, mut next) = (vec![owner.unwrap_or(0)], 0);
        while let Some(&at) = order.get(next) {
            next += 1;
            for used in uses(at) {
                if !order.contains(&used) {
                    order.push(used);
                }
            }
        }
        let paths: Vec<String> = order.iter().map(|at| self.files[*at].0.path.clone()).collect();
        self.files.sort_by_cached_key(|(file, _)| paths.iter().position(|path| *path == file.path));
        self
    }

    /// Every item of every file.
    pub fn items(&self) -> impl Iterator<Item = &ast::Item> {
        self.files.iter().flat_map(|(_, items)| items.iter())
    }

    /// Whether it neither declares a tree nor imports a pack that could.
    pub fn is_bare(&self) -> bool {
        self.imports().is_empty() && !self.items().any(ast::Item::is_tree)
    }

    /// Where the pack of this Rust path is first imported.
    pub fn import_of(&self, path: &str) -> Option<(&Arc<File>, std::ops::Range<usize>)> {
        self.files.iter().find_map(|(file, items)| {
            let is_it =
                |item: &&ast::Item| matches!(item.kind, ast::ItemKind::UsePack) && item.name.text == path;
            Some((file, items.iter().find(is_it)?.name.range.clone()))
        })
    }

    /// The Rust paths of the packs that the files import, each once.
    pub fn imports(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        for item in self.items() {
            if matches!(item.kind, ast::ItemKind::UsePack) && !paths.contains(&&*item.name.text) {
                paths.push(&*item.name.text);
            }
        }
        paths
    }
}

impl ast::Item {
    /// The file that it adds to the pack, if it is a `use` of one.
    pub(crate) fn used_path(&self, user: &File) -> Option<PathBuf> {
        let path = || normalize(&Path::new(&user.path).with_file_name("").join(&self.name.text));
        matches!(self.kind, ast::ItemKind::UseFile).then(path)
    }
}

/// Resolves `.` and `..` without asking the file system, so that one file has one path.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// A pack with the packs that it imports: what [`check`](crate::check) takes.
#[derive(Debug)]
pub struct Unit {
    /// Identifies the pack, so that one which is reached along two paths is one pack.
    pub key: String,
    /// Its files.
    pub source: Source,
    /// Whether the source is only the pack's [`interface`](crate::interface), without bodies.
    pub is_interface: bool,
    /// The packs whose `pub` items it sees, each under its Rust path.
    pub imports: Vec<(String, Arc<Unit>)>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_carriage_return_alone_ends_a_comment() {
        let source = super::Source::from_text("old.rules", "// ids\rid A\rid B\r").unwrap();
        assert_eq!(source.items().count(), 2);
    }
}
