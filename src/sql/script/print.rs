//! Puts an optimized query back into its statement.

use std::ops::Range;

use super::query::{Findings, Query, WriteKind};
use crate::sql::error::{Fallible, Source};
use crate::sql::parse::statement::ast::StatementKind;
use crate::sql::{ColumnDef, Plan, SqlError, parse};

impl Query {
    /// Where its statement stands in the script.
    pub(crate) fn range(&self) -> Range<usize> {
        self.span.range()
    }

    /// The statement as a message may show it.
    pub(crate) fn masked_text(&self) -> &str {
        &self.source.masked()[self.span.range()]
    }

    /// The table or the directory that it is written to.
    pub(crate) fn writes(&self) -> Option<&str> {
        self.write.as_ref().map(|write| &*write.target)
    }

    pub(crate) fn defines_view(&self) -> bool {
        self.kind() == Some(WriteKind::View)
    }

    pub(super) fn names_matter(&self) -> bool {
        self.kind() != Some(WriteKind::Insert { by_name: false })
    }

    /// Its statement, with `sql` for the query.
    pub(crate) fn statement_with(&self, sql: &str) -> String {
        let head = self.write.as_ref().map_or("", |write| &self.source.text[write.head.range()]);
        let is_apart = head.is_empty() || head.ends_with(char::is_whitespace);
        format!("{head}{}{sql}", if is_apart { "" } else { " " })
    }

    /// `optimized` as SQL, unless Spark might make something else of that than of the query.
    pub(crate) fn sql_of(&self, optimized: &Plan, findings: &Findings) -> Result<String, SqlError> {
        let printed = optimized.printed(findings.wording.as_ref());
        let mut guessed = findings.guessed_names.iter().filter(|_| self.names_matter());
        let checked = if let Some((_, span)) = guessed.find(|(at, _)| !printed.left_to_spark.contains(at)) {
            Err(span
                .unsupported("rewriting around a column whose name only Spark knows")
                .help("give it an alias"))
        } else if printed.guesses_width {
            let fault = self.syntax.span.unsupported("rewriting around a call that may give several columns");
            Err(fault.help("give it an alias"))
        } else if findings.created_columns.is_some() || self.catalog.may_hide_builtin() {
            self.check_reading(&printed.sql, findings)
        } else {
            Ok(())
        };
        checked.map(|()| printed.sql).map_err(|fault| fault.within(&self.source))
    }

    /// Reads the printed query again. It may call functions that the original did not, and its columns may have
    /// gained or lost a length, a comment or a default.
    fn check_reading(&self, sql: &str, findings: &Findings) -> Fallible<()> {
        let (source, _) = Source::within_limit("", sql);
        let refuse = |what: &str| Err(self.syntax.span.unsupported(what));
        let Some(StatementKind::Query(syntax)) =
            parse::next_statement(&source.text, &mut 0).map(|read| read.kind)
        else {
            return refuse("a rewrite that cannot be read again");
        };
        match (Query { syntax, source, ..self.clone() }).analyze().map(|again| again.findings.created_columns)
        {
            Err(error) => refuse(&format!("a rewrite that cannot be read again ({})", error.message())),
            Ok(again) => {
                let attached = |columns: &Option<Vec<ColumnDef>>| -> Vec<_> {
                    let each = columns
                        .iter()
                        .flatten()
                        .map(|column| (column.lengths.clone(), column.description.clone()));
                    each.enumerate().filter(|(_, attached)| *attached != Default::default()).collect()
                };
                if attached(&again) == attached(&findings.created_columns) {
                    return Ok(());
                }
                refuse("a rewrite that changes a length, a comment or a default in the new table")
            }
        }
    }
}
