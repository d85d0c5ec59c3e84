//! The text of a rule file, and places in it.

use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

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

pub(crate) fn check_size(bytes: usize) -> io::Result<()> {
    if bytes > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20)));
    }
    Ok(())
}

/// A file's position among those that are checked together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub usize);

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// The bytes.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}
