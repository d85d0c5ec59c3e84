//! Errors and warnings about SQL, with their place in the text.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::sql::limits::MAX_SCRIPT_BYTES;
use crate::sql::parse::masked;

/// A range of bytes in a script. Empty for what was not built from text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// Scripts are limited to far less than `u32::MAX` bytes.
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.end) }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn fault(self, message: impl Into<String>) -> Fault {
        Fault(Box::new(Complaint { span: self, message: message.into(), help: None, is_unsupported: false }))
    }

    pub(crate) fn unsupported(self, construct: &str) -> Fault {
        let mut fault = self.fault(format!("unsupported: {construct}"));
        fault.0.is_unsupported = true;
        fault
    }

    /// `excess` is what there is too much of, such as "table reads".
    pub(crate) fn past_limit(self, excess: &str, limit: usize) -> Fault {
        self.fault(format!("too many {excess}: the limit is {limit}"))
    }
}

#[derive(Clone, Debug)]
struct Complaint {
    span: Span,
    message: String,
    help: Option<String>,
    is_unsupported: bool,
}

/// An error that has yet to learn which script it is in.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Complaint>);

pub(crate) type Fallible<T> = Result<T, Fault>;

impl Fault {
    /// Whether Spark may well accept what was refused.
    pub(crate) fn is_unsupported(&self) -> bool {
        self.0.is_unsupported
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Fault {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the candidate that `name` most likely misspells.
    pub(crate) fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Fault {
        // Any letter is one slip away from any other.
        match crate::nearest(name, candidates).filter(|near| name.len() > 1 || near.len() > 1) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Reports at `span` what went wrong in another script, such as that of a view.
    pub(crate) fn moved_to(mut self, span: Span) -> Fault {
        self.0.span = span;
        self
    }

    pub(crate) fn within(self, source: &Arc<Source>) -> SqlError {
        SqlError { complaint: self.0, source: Arc::clone(source) }
    }
}

/// A script's name and text.
#[derive(Debug, Default)]
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
    /// The offsets of the line ends.
    newlines: OnceLock<Vec<usize>>,
    masked: OnceLock<String>,
}

impl Source {
    /// A script that is too large is empty, and comes with a fault.
    pub(crate) fn within_limit(path: &str, text: &str) -> (Arc<Source>, Option<Fault>) {
        let oversize = (text.len() > MAX_SCRIPT_BYTES)
            .then(|| Span::default().past_limit(&format!("bytes in {path}"), MAX_SCRIPT_BYTES));
        let text = if oversize.is_some() { "" } else { text }.to_owned();
        let source = Source { path: path.to_owned(), text, ..Source::default() };
        (Arc::new(source), oversize)
    }

    /// The line on which a span starts, counted from 1.
    pub(crate) fn line(&self, span: Span) -> usize {
        self.newlines().partition_point(|newline| *newline < span.range().start) + 1
    }

    fn newlines(&self) -> &[usize] {
        self.newlines.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            ends.filter(|&at| !self.text[at..].starts_with("\r\n")).collect()
        })
    }

    /// The text as messages quote it, with the same offsets: without secrets, and with `\n` in each line end.
    pub(crate) fn masked(&self) -> &str {
        self.masked.get_or_init(|| {
            let mut text = masked(&self.text).into_bytes();
            self.newlines().iter().for_each(|&at| text[at] = b'\n');
            String::from_utf8_lossy(&text).into_owned()
        })
    }
}

/// Why a statement was refused, or a warning about one that was not.
///
/// It displays as the message, then the file, line and column, and the source line underlined.
#[derive(Clone)]
pub struct SqlError {
    complaint: Box<Complaint>,
    source: Arc<Source>,
}

impl SqlError {
    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.complaint.message
    }

    /// What might fix it, such as a name that is nearly the one written.
    pub fn help(&self) -> Option<&str> {
        self.complaint.help.as_deref()
    }

    /// The name that the script was given.
    pub fn path(&self) -> &str {
        &self.source.path
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line(self.complaint.span)
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.column_at(self.complaint.span.range().start)
    }

    /// The line and the column just after its place.
    #[cfg(feature = "cli")]
    pub(crate) fn end(&self) -> (usize, usize) {
        let end = self.complaint.span.range().end;
        (self.source.line(Span::new(end, end)), self.column_at(end))
    }

    fn column_at(&self, offset: usize) -> usize {
        let before = self.source.text.get(..offset).unwrap_or_default();
        before.chars().rev().take_while(|&c| !matches!(c, '\n' | '\r' | '\u{feff}')).count() + 1
    }
}

impl fmt::Display for SqlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, text) = (self.path(), self.source.masked());
        if text.is_empty() {
            f.write_str(self.message())?;
            return self.help().map_or(Ok(()), |help| write!(f, "; {help}"));
        }
        let mark = text.len() - text.trim_start_matches('\u{feff}').len();
        let Range { start, end } = self.complaint.span.range();
        let (text, range) = (&text[mark..], start.saturating_sub(mark)..end.saturating_sub(mark));
        let snippet = crate::snippet(path, text, self.line(), range, self.message(), self.help());
        f.write_str(snippet.trim_end())
    }
}

/// The same as `Display`, so that `unwrap` shows the place and not the whole script.
impl fmt::Debug for SqlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SqlError {}
