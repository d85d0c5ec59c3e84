//! The files that the server makes for the editor to show. They go when it ends.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::positions::real;

#[derive(Default)]
pub(super) struct Scratch(OnceCell<Option<(TempDir, PathBuf)>>);

impl Scratch {
    /// Where a file of this name is kept. No name leads outside.
    pub(super) fn path(&self, name: &Path) -> io::Result<PathBuf> {
        let make = || {
            let directory = tempfile::Builder::new().prefix("treewright-").tempdir().ok()?;
            let path = real(directory.path());
            Some((directory, path))
        };
        let (_, directory) =
            self.0.get_or_init(make).as_ref().ok_or(io::Error::other("there is no temporary directory"))?;
        Ok(directory
            .join(name.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>()))
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        self.0.get().and_then(Option::as_ref).is_some_and(|(_, directory)| path.starts_with(directory))
    }

    /// Writes a file that is not to be edited.
    pub(super) fn write(&self, name: &Path, text: &str) -> io::Result<PathBuf> {
        let path = self.path(name)?;
        if fs::read(&path).is_ok_and(|known| known == text.as_bytes()) {
            return Ok(path);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // There may be none.
        let _ = fs::remove_file(&path);
        fs::write(&path, text)?;
        let mut permissions = fs::metadata(&path)?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions)?;
        Ok(path)
    }
}
