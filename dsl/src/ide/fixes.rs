//! The edits that mend an error.

use crate::text::{Diagnostic, Edit, TokenKind, tokens};

/// What to call the mend of an error, and its edits.
pub fn fix(error: &Diagnostic) -> Option<(String, Vec<Edit>)> {
    if !error.fix.is_empty() {
        return Some(("Fix this, and keep what the rule does now".to_owned(), error.fix.clone()));
    }
    let meant = error.help.as_deref()?.strip_prefix("did you mean `")?.strip_suffix("`?")?;
    let [word] = tokens(error.file.text.get(error.range.clone())?)[..] else { return None };
    let edit = Edit::new(&error.file, error.range.clone(), meant);
    (word.kind == TokenKind::Word).then(|| (format!("Change to `{meant}`"), vec![edit]))
}
