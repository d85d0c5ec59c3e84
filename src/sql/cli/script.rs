//! `--format script`: the whole script again, with its queries optimized in place.

use super::input::Failure;
use crate::cli::Report;
use crate::sql::script::Step;
use crate::sql::{Query, Script};

/// Prints `text`, with each statement that holds a query as `rewrite` gives it. All else is copied.
///
/// So is a statement that cannot be read or rewritten. But if that would let it read a table that the user's rules
/// have not seen, the command fails and prints nothing.
pub(super) fn print(
    text: &str,
    mut script: Script,
    has_user_rules: bool,
    report: &mut Report,
    rewrite: impl Fn(&Query, &mut Report) -> Result<Option<String>, Failure>,
) {
    let (mut printed, mut copied_up_to, mut bypasses_rules) = (String::new(), 0, false);
    while let Some(step) = script.step() {
        let (reason, may_read_tables): (Failure, _) = match step {
            Step::Done | Step::Stored(_) => continue,
            Step::Unread(unread) => (unread.error.into(), unread.may_read_tables),
            Step::Query(query) => match rewrite(&query, report) {
                Ok(None) => continue,
                Ok(Some(statement)) => {
                    printed.extend([&text[copied_up_to..query.range().start], &statement]);
                    copied_up_to = query.range().end;
                    continue;
                }
                Err(failure) => (failure, true),
            },
        };
        if has_user_rules && may_read_tables {
            report.error(format_args!("a statement would bypass --rules: {reason}"));
            bypasses_rules = true;
        } else {
            report.warning(format_args!("copied as it is: {reason}"));
        }
    }
    if !bypasses_rules {
        report.verbatim(printed + &text[copied_up_to..]);
    }
}
