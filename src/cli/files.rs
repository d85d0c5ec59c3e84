//! Writing to a user's files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Writes a copy that then takes the file's place, so that a failure leaves the old text whole.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let mut copy = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    copy.write_all(text.as_bytes())?;
    copy.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(&path).map(drop).map_err(|failure| failure.error)
}
