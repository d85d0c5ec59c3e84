//! Between the protocol's lines, columns and URIs, and our offsets and paths.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range, Uri};
use line_index::{LineIndex, TextSize};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// What a column counts.
#[derive(Clone, Copy, Default)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub(super) fn length(self, text: &str) -> u32 {
        (match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
        }) as u32
    }
}

/// The lines of a text.
pub(super) struct Lines<'t> {
    text: &'t str,
    index: LineIndex,
    encoding: Encoding,
    /// The columns that the editor's first line has before the text: those of a byte-order mark.
    margin: u32,
}

impl<'t> Lines<'t> {
    pub(super) fn new(text: &'t str, encoding: Encoding, has_mark: bool) -> Self {
        // To the protocol, a carriage return ends a line by itself too.
        let has_lone_return = text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
        let plain = match has_lone_return {
            true => Cow::Owned(text.replace("\r\n", " \n").replace('\r', "\n")),
            false => Cow::Borrowed(text),
        };
        let margin = if has_mark { encoding.length(BYTE_ORDER_MARK) } else { 0 };
        Self { text, index: LineIndex::new(&plain), encoding, margin }
    }

    /// A position past the end of its line is that end, and one within a character is that character's start.
    pub(super) fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(range) = self.index.line(line) else { return self.text.len() };
        let (start, text) = (usize::from(range.start()), self.text[range].trim_end_matches(['\n', '\r']));
        let (wanted, mut column) = (character.saturating_sub(self.margin_of(line)), 0);
        let mut chars = text.char_indices();
        let holder = chars.find(|(at, c)| {
            column += self.encoding.length(&text[*at..at + c.len_utf8()]);
            column > wanted
        });
        start + holder.map_or(text.len(), |(at, _)| at)
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let Some(place) = self.index.try_line_col(TextSize::new(offset as u32)) else {
            return Position::default();
        };
        let before = &self.text[offset - place.col as usize..offset];
        let column = match self.encoding {
            Encoding::Utf8 => place.col,
            Encoding::Utf16 => {
                let wide = self.index.to_wide(line_index::WideEncoding::Utf16, place);
                wide.map_or_else(|| self.encoding.length(before), |wide| wide.col)
            }
        };
        Position::new(place.line, column + self.margin_of(place.line))
    }

    pub(super) fn range(&self, range: std::ops::Range<usize>) -> Range {
        Range::new(self.position(range.start), self.position(range.end))
    }

    pub(super) fn offsets(&self, range: Range) -> std::ops::Range<usize> {
        let (one, other) = (self.offset(range.start), self.offset(range.end));
        one.min(other)..one.max(other)
    }

    fn margin_of(&self, line: u32) -> u32 {
        if line == 0 { self.margin } else { 0 }
    }
}

/// The file of a URI. One that names none, as that of a new buffer does, gets a path that leads to no file.
pub(super) fn path_of(uri: &Uri) -> PathBuf {
    let uri = uri.to_string();
    let Some(rest) = uri.strip_prefix("file:") else { return uri.replace(['/', '\\'], "_").into() };
    let rest = rest
        .strip_prefix("//localhost")
        .or(rest.strip_prefix("//").filter(|path| path.starts_with('/')))
        .unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    real(Path::new(path.get(usize::from(has_drive)..).unwrap_or_default()))
}

/// The same for every path of one file, even if that is gone or was never saved.
pub(super) fn real(path: &Path) -> PathBuf {
    let within_real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(within_real).unwrap_or_else(|| path.to_owned())
}

pub(super) fn uri_of(path: &Path) -> Uri {
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
    }
    format!("file://{}", percent_encode(path.as_bytes(), ESCAPED)).into()
}

/// How many bytes two texts share at their start, and how many of the rest at their end.
pub(super) fn shared_ends(one: &str, other: &str) -> (usize, usize) {
    let same = |(one, other): &(char, char)| one == other;
    let start: usize = one.chars().zip(other.chars()).take_while(same).map(|(c, _)| c.len_utf8()).sum();
    let ends = one[start..].chars().rev().zip(other[start..].chars().rev());
    (start, ends.take_while(same).map(|(c, _)| c.len_utf8()).sum())
}

/// Where a range of an old text lies in a new one, unless the change has touched it.
pub(super) fn moved(range: std::ops::Range<usize>, old: &str, new: &str) -> Option<std::ops::Range<usize>> {
    let (start, end) = if old == new { (old.len(), 0) } else { shared_ends(old, new) };
    if range.end <= start {
        return Some(range);
    }
    let shifted = |offset: usize| new.len() - (old.len() - offset);
    (range.start >= old.len() - end).then(|| shifted(range.start)..shifted(range.end))
}
