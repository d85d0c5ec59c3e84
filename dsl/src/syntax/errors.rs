//! Syntax errors in a rule author's terms, and the check on nesting that comes before parsing.

use std::sync::Arc;

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{MAX_NESTING, Rule};
use crate::diagnostic::{Diagnostic, nearest};
use crate::source::File;

const ITEM_WORDS: [&str; 16] = [
    "batch",
    "const",
    "context",
    "eager",
    "early",
    "enum",
    "extern",
    "fn",
    "id",
    "inference",
    "pipeline",
    "property",
    "record",
    "rule",
    "tree",
    "use",
];

pub(super) fn too_deep(file: &Arc<File>, at: usize) -> Diagnostic {
    Diagnostic::error(file, at..at + 1, format!("this is nested deeper than the limit of {MAX_NESTING}"))
}

/// An upper bound on how deep the parser recurses: open brackets, and within each the `@`, `if` and
/// `match` that have not met a comma or a block yet.
pub(super) fn nesting(file: &Arc<File>) -> Result<usize, Diagnostic> {
    let text = &*file.text;
    let mut outer: Vec<(usize, usize)> = Vec::new();
    let [mut base, mut depth, mut deepest, mut at] = [0_usize; 4];
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let unclosed =
            |what: &str| Diagnostic::error(file, at..at + 1, format!("this {what} is never closed"));
        let word = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4
        } else if let Some(block) = rest.strip_prefix("\"\"\"") {
            block.find("\"\"\"").ok_or_else(|| unclosed("string"))? + 6
        } else if let Some(string) = rest.strip_prefix('"') {
            let mut escaped = false;
            let end = string.find(|c| {
                let ends = c == '\n' || (c == '"' && !escaped);
                escaped = !escaped && c == '\\';
                ends
            });
            end.filter(|end| string[*end..].starts_with('"')).ok_or_else(|| unclosed("string"))? + 2
        } else {
            match (word, rest.as_bytes()[0]) {
                ("if" | "match" | "transform" | "collect", _) | (_, b'@') => depth += 1,
                (_, b'(' | b'[' | b'{') => {
                    outer.push((base, depth));
                    depth += 1;
                    base = depth;
                }
                (_, closer @ (b')' | b']' | b'}')) => {
                    (base, depth) = outer.pop().unwrap_or_default();
                    // A block ends the `if` or `match` that it belongs to.
                    depth = base.max(depth.saturating_sub(usize::from(closer == b'}')));
                }
                (_, b',') => depth = base,
                ("Set" | "Map" | "Option", _) => {
                    depth += 1;
                    base += usize::from(word == "Map" && !outer.is_empty());
                }
                ("fn" | "rule" | "const" | "property", _) if outer.is_empty() => depth = 0,
                _ => {}
            }
            word.len().max(rest.chars().next().map_or(1, char::len_utf8))
        };
        if outer.len() > MAX_NESTING || depth > 3 * MAX_NESTING {
            return Err(too_deep(file, at));
        }
        deepest = deepest.max(depth);
        at += length;
    }
    Ok(deepest)
}

pub(super) fn explain(file: &Arc<File>, error: &Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let rest = &file.text[at..];
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let token = &rest[..word.max(rest.chars().next().map_or(0, char::len_utf8))];
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return Diagnostic::error(file, at..at + token.len(), error.variant.message());
    };
    let mut expected: Vec<String> = Vec::new();
    for description in positives.iter().filter_map(|rule| describe(*rule)) {
        if !expected.contains(&description) {
            expected.push(description);
        }
    }
    if expected.iter().any(|description| description == "an expression" || description == "a pattern") {
        expected.retain(|description| description != "a name");
    }
    let found = if token.is_empty() { "the end of the file".to_owned() } else { format!("`{token}`") };
    let message = match expected.split_last() {
        None => format!("unexpected {found}"),
        Some((only, [])) => format!("expected {only}, found {found}"),
        Some((last, others)) => format!("expected {} or {last}, found {found}", others.join(", ")),
    };
    let at = if token.is_empty() { file.text.trim_end().len() } else { at };
    let keywords = expected.iter().filter_map(|description| description.strip_prefix('`')?.strip_suffix('`'));
    let items =
        ITEM_WORDS.into_iter().filter(|_| positives.contains(&Rule::item) || positives.contains(&Rule::file));
    let help = match token {
        ";" => Some("lines need no semicolon".to_owned()),
        "(" | "[" if file.text[..at].ends_with(' ') => {
            Some(format!("a call or an index has no space before its `{token}`"))
        }
        _ if word > 1 => nearest(token, keywords.chain(items)).map(|word| format!("did you mean `{word}`?")),
        _ => None,
    };
    Diagnostic { help, ..Diagnostic::error(file, at..at + token.len(), message) }
}

/// What to call a rule that could have come next. What would only have continued an expression has no name.
fn describe(rule: Rule) -> Option<String> {
    let description = match rule {
        Rule::file | Rule::item => "an item such as `rule`, `fn` or `tree`",
        Rule::expr | Rule::operand | Rule::chain | Rule::argument | Rule::entry | Rule::prefix => {
            "an expression"
        }
        Rule::pattern | Rule::typed_pattern | Rule::arm | Rule::premises | Rule::field_pattern => "a pattern",
        Rule::binding | Rule::named_pattern => "a pattern",
        Rule::type_expr => "a type",
        Rule::name | Rule::path | Rule::rust_path | Rule::field | Rule::variant => "a name",
        Rule::string => "a string",
        Rule::integer => "a number",
        Rule::repetition => "`once` or `fixpoint`",
        Rule::direction => "`top_down` or `bottom_up`",
        Rule::arrow => "`=>`",
        Rule::returns => "`->`",
        Rule::equals => "`=`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::open_brace => "`{`",
        Rule::close_brace => "`}`",
        Rule::open_paren => "`(`",
        Rule::close_paren => "`)`",
        Rule::close_bracket => "`]`",
        Rule::close_angle => "`>`",
        Rule::kw_with | Rule::kw_commutative | Rule::kw_partition | Rule::kw_repeat => return None,
        _ => return format!("{rule:?}").strip_prefix("kw_").map(|word| format!("`{word}`")),
    };
    Some(description.to_owned())
}
