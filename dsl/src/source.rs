//! The files of a pack, read and parsed.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::syntax::{self, ast};

/// The largest rule file, in bytes.
const MAX_FILE_SIZE: usize = 16 << 20;

/// A rule file's text.
#[derive(Debug, PartialEq, Eq)]
pub struct File {
    /// The path, as messages show it.
    pub path: String,
    /// The text, without a byte-order mark. Positions count its bytes.
    pub text: String,
    newlines: Vec<usize>,
}

impl File {
    /// A file with this content.
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Where a carriage return alone ends each line, the first comment would swallow the file.
        let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
        let newlines = text.match_indices('\n').map(|(at, _)| at).collect();
        Arc::new(Self { path: path.into(), text, newlines })
    }

    /// The line of a position, counted from 1.
    pub fn line_of(&self, position: usize) -> usize {
        self.newlines.partition_point(|newline| *newline < position) + 1
    }
}

/// Reads a rule file from disk, and no more of it than a rule file may be.
pub fn read_file(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len())?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8"))
    })
}

fn check_size(bytes: usize) -> io::Result<()> {
    if bytes > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20)));
    }
    Ok(())
}

/// A root file and every file that it reaches through `use "..."`. They share one namespace.
#[derive(Debug)]
pub struct Source {
    /// Each file with its items, the root first.
    pub files: Vec<(Arc<File>, Vec<ast::Item>)>,
}

impl Source {
    /// Reads and parses a pack. A used file's path is taken from the directory of the file that uses it.
    pub fn load(root: &Path, read: &mut dyn FnMut(&Path) -> io::Result<String>) -> Result<Self, Diagnostics> {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        let unread = File::new(root.to_string_lossy(), "");
        let mut wanted = vec![(normalize(root), unread, 0..0)];
        let mut next = 0;
        while let Some((path, user, at)) = wanted.get(next).cloned() {
            next += 1;
            let file = match read(&path).and_then(|text| check_size(text.len()).map(|()| text)) {
                Ok(text) => File::new(path.to_string_lossy(), &text),
                Err(cause) => {
                    let message = format!("cannot read `{}`: {cause}", path.display());
                    errors.push(Diagnostic::error(&user, at, message));
                    continue;
                }
            };
            let items = syntax::parse(&file).map_err(|error| errors.push(error)).unwrap_or_default();
            for item in &items {
                if let ast::ItemKind::UseFile = item.kind {
                    let used = normalize(&path.with_file_name("").join(&item.name.text));
                    if wanted.iter().all(|(known, ..)| *known != used) {
                        wanted.push((used, file.clone(), item.name.range.clone()));
                    }
                }
            }
            files.push((file, items));
        }
        if errors.is_empty() { Ok(Self { files }) } else { Err(Diagnostics(errors)) }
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
            let used = items.iter().filter(|item| matches!(item.kind, ast::ItemKind::UseFile));
            let paths =
                used.map(|item| normalize(&Path::new(&file.path).with_file_name("").join(&item.name.text)));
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
        self.files.iter().flat_map(|(_, items)| items)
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
