//! The files that the editor has open. Their texts count in place of those on disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, Uri};
use treewright_dsl::read_file;

use super::positions::{BYTE_ORDER_MARK, Encoding, Lines, path_of, real, shared_ends, uri_of};

pub(super) struct Document {
    /// As the editor spells it.
    pub(super) uri: Uri,
    pub(super) version: i32,
    /// With its byte-order mark, if the editor shows one.
    pub(super) text: String,
}

#[derive(Default)]
pub(super) struct Documents {
    pub(super) open: BTreeMap<PathBuf, Document>,
    pub(super) encoding: Encoding,
    /// The file that was changed or opened last, and the place in it.
    pub(super) focus: Option<(PathBuf, usize)>,
}

impl Documents {
    pub(super) fn add(&mut self, document: Document) {
        let path = path_of(&document.uri);
        self.focus = Some((path.clone(), 0));
        self.open.insert(path, document);
    }

    pub(super) fn change(&mut self, uri: &Uri, version: i32, changes: Vec<Change>) -> Result<(), String> {
        let path = self.path(uri);
        let document = self.open.get_mut(&path).ok_or_else(|| format!("`{uri}` is not open"))?;
        for change in changes {
            let place = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => {
                    shared_ends(&std::mem::replace(&mut document.text, whole.text), &document.text).0
                }
                Change::TextDocumentContentChangePartial(part) => {
                    let range = Lines::new(&document.text, self.encoding, false).offsets(part.range);
                    document.text.replace_range(range.clone(), &part.text);
                    range.start
                }
            };
            self.focus = Some((path.clone(), place));
        }
        document.version = version;
        Ok(())
    }

    /// An open file keeps its path, whatever becomes of it on disk.
    pub(super) fn path(&self, uri: &Uri) -> PathBuf {
        let known = self.open.iter().find(|(_, document)| document.uri == *uri);
        known.map_or_else(|| path_of(uri), |(path, _)| path.clone())
    }

    pub(super) fn get(&self, path: &Path) -> Option<&Document> {
        self.open.get(path).or_else(|| self.open.get(&real(path)))
    }

    pub(super) fn uri(&self, path: &Path) -> Uri {
        self.get(path).map_or_else(|| uri_of(path), |document| document.uri.clone())
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<String> {
        self.get(path).map_or_else(|| read_file(path), |document| Ok(document.text.clone()))
    }

    /// For a text of this file that has lost its byte-order mark. An editor hides that of a file which it opens later.
    pub(super) fn lines<'t>(&self, path: &Path, text: &'t str) -> Lines<'t> {
        let has_mark = self.get(path).is_some_and(|document| document.text.starts_with(BYTE_ORDER_MARK));
        Lines::new(text, self.encoding, has_mark)
    }
}
