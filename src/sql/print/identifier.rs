//! Names in SQL text.

use std::borrow::Cow;

use sqlparser::keywords::ALL_KEYWORDS;

/// Words that are keywords in some dialect, but common as names and safe in Spark SQL.
const HARMLESS_KEYWORDS: &str = "AVG CHANNEL COMMENT COUNT DATA ID ITEMS KEY MAX MIN NAME PART RANK REGION ROW_NUMBER STEP SUM TAG TOTAL VALUE";

/// The name as SQL: in backticks, unless it is an ASCII word and no keyword.
pub(super) fn quoted(name: &str) -> Cow<'_, str> {
    if name.is_ascii() && is_word(name) && !is_keyword(name) {
        name.into()
    } else {
        in_backticks(name).into()
    }
}

/// The name for a reader, who needs backticks only to see where it ends.
pub(super) fn readable(name: &str) -> Cow<'_, str> {
    if is_word(name) {
        return name.into();
    }
    let mut text = String::new();
    for c in in_backticks(name).chars() {
        if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
    }
    text.into()
}

/// One spelling for all names that differ only in letter case, by Java's reckoning or by Rust's.
pub(super) fn folded(name: &str) -> String {
    let letters = name.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    // The dot that lower-casing `İ` leaves behind.
    letters.filter(|&c| c != '\u{307}').collect()
}

fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn is_keyword(word: &str) -> bool {
    let word = word.to_ascii_uppercase();
    ALL_KEYWORDS.binary_search(&&*word).is_ok()
        && HARMLESS_KEYWORDS.split(' ').all(|harmless| harmless != word)
}

fn in_backticks(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
