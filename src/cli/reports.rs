//! The reports of lints, at their places in the user's input.

use std::ops::Range;

use treewright_dsl::{Diagnostic, File};

use super::{Json, Report, json};
use crate::LintReport;

impl Report {
    /// Adds a warning for each report, in the order of their places, and returns them as a JSON array.
    ///
    /// `place` gives the bytes of `text` that a report is about. A byte-order mark at its start is not counted.
    pub fn lints<T>(
        &mut self,
        reports: &[LintReport<T>],
        (path, text): (&str, &str),
        place: impl Fn(&LintReport<T>) -> Range<usize>,
    ) -> Json {
        if reports.is_empty() {
            return json!(Vec::<Json>::new());
        }
        let file = File::new(path, text);
        let within = |at: usize| file.text.floor_char_boundary(at);
        let placed = reports.iter().map(|report| (place(report), report));
        let mut placed: Vec<(Range<usize>, &LintReport<T>)> = placed
            .map(|(range, report)| (within(range.start)..within(range.end.max(range.start)), report))
            .collect();
        placed.sort_by_key(|(range, _)| range.start);
        let line_and_column = |at: usize| {
            let line_start = file.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
            (file.line_of(at), file.text[line_start..at].chars().count() + 1)
        };
        let objects = placed.into_iter().map(|(range, LintReport { rule, message, .. })| {
            let [(line, column), (end_line, end_column)] = [range.start, range.end].map(line_and_column);
            self.warning(Diagnostic::error(&file, range, format!("{message} [{}]", rule.name())).headline());
            json!({
                "rule": rule.name(), "message": &**message, "source": path,
                "line": line, "column": column, "end_line": end_line, "end_column": end_column,
            })
        });
        objects.collect()
    }
}
