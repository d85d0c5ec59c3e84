//! A text as a flat run of tokens, comments included. The parser does not need them: they serve the checks
//! that come before it, its error messages, the formatter, and the reader of terms.

use std::ops::Range;

use pest::unicode::XID_CONTINUE;

const LONG_SYMBOLS: [&str; 14] =
    ["..=", "=>", "->", "::", "..", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "??"];

/// What stands on each side of a string without escapes.
pub(crate) const BLOCK_QUOTES: &str = r#"""""#;

/// The sorts of [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a keyword or a number. A number's `-` is a symbol of its own.
    Word,
    /// An id, as a term writes it: `#3`.
    Id,
    /// A string with its quotes.
    String,
    /// A comment with its marks.
    Comment,
    /// The first line of a string or a comment that has no end.
    Unclosed,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    /// An operator, or any other character.
    Symbol,
}

/// A piece of a text.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Its sort.
    pub kind: TokenKind,
    /// Its text.
    pub text: &'a str,
    /// The position of its first byte.
    pub start: usize,
}

impl Token<'_> {
    /// The position after its last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Its place.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// What a [string](TokenKind::String) stands for, or the place of its first unknown escape.
    pub fn string_value(&self) -> Result<String, Range<usize>> {
        let between = |quotes: &str| self.text.strip_prefix(quotes)?.strip_suffix(quotes);
        if let Some(block) = between(BLOCK_QUOTES) {
            return Ok(dedent(block));
        }
        let mut value = String::new();
        let mut chars = between("\"").unwrap_or_default().char_indices();
        while let Some((at, c)) = chars.next() {
            value.push(match if c == '\\' { chars.next().map(|(_, escaped)| escaped) } else { None } {
                None => c,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(plain @ ('\\' | '"')) => plain,
                Some(other) => return Err(self.start + 1 + at..self.start + 2 + at + other.len_utf8()),
            });
        }
        Ok(value)
    }
}

/// The tokens of any text. All that lies between them is white space.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    split(text, false)
}

/// The tokens of a term. An example's own escapes can put a line break into one of its strings.
pub fn term_tokens(text: &str) -> Vec<Token<'_>> {
    split(text, true)
}

fn split(text: &str, strings_span_lines: bool) -> Vec<Token<'_>> {
    // Known beforehand, so that many comments without an end do not each search the rest of the text.
    let comments_end = text.rfind("*/").map_or(0, |last| last + 2);
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let line = || rest.lines().next().unwrap_or(rest).trim_end().len();
        let closed = |kind, length: Option<usize>| {
            length.map_or_else(|| (TokenKind::Unclosed, line()), |length| (kind, length))
        };
        let word = |text: &str| text.find(|c| !in_word(c)).unwrap_or(text.len());
        let (kind, length) = if rest.starts_with("//") {
            (TokenKind::Comment, line())
        } else if rest.starts_with("/*") {
            let end = text.get(start + 2..comments_end).and_then(|comment| comment.find("*/"));
            closed(TokenKind::Comment, end.map(|end| end + 4))
        } else if let Some(block) = rest.strip_prefix(BLOCK_QUOTES) {
            closed(TokenKind::String, block.find(BLOCK_QUOTES).map(|end| end + 6))
        } else {
            match first {
                '"' => closed(
                    TokenKind::String,
                    closing_quote(&rest[1..], strings_span_lines).map(|end| end + 2),
                ),
                '(' | '[' | '{' => (TokenKind::Open, 1),
                ')' | ']' | '}' => (TokenKind::Close, 1),
                '#' if rest[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                    (TokenKind::Id, 1 + word(&rest[1..]))
                }
                '0'..='9' if found.last().is_none_or(|last: &Token<'_>| last.text != ".") => {
                    (TokenKind::Word, number_length(rest))
                }
                _ if in_word(first) => (TokenKind::Word, word(rest)),
                _ => {
                    let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(*symbol));
                    (TokenKind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
                }
            }
        };
        found.push(Token { kind, text: &rest[..length], start });
        rest = rest[length..].trim_start();
    }
    found
}

/// The length of the word at the start of a text, with the point and the exponent's sign of a `Float`.
fn number_length(text: &str) -> usize {
    let word = |from: usize| text[from..].find(|c| !in_word(c)).map_or(text.len(), |length| from + length);
    let goes_on = |end: usize, marks: &[char]| {
        text[end..].strip_prefix(marks).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut end = word(0);
    if !text.starts_with("0x") {
        if goes_on(end, &['.']) {
            end = word(end + 1);
        }
        if text[..end].ends_with(['e', 'E']) && goes_on(end, &['+', '-']) {
            end = word(end + 1);
        }
    }
    end
}

/// What an `Int` literal stands for. A hexadecimal one gives all 64 bits, the sign among them.
pub fn integer_value(literal: &str) -> Option<i64> {
    let plain = literal.replace('_', "");
    match plain.split_once("0x") {
        Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        Some(("-", digits)) => i64::from_str_radix(&format!("-{digits}"), 16).ok(),
        _ => plain.parse().ok(),
    }
}

/// The places of a file's names, keywords and numbers, those in the terms of its examples included.
pub(crate) fn words(text: &str) -> Vec<Range<usize>> {
    let (tokens, mut found) = (tokens(text), Vec::new());
    let code: Vec<&Token<'_>> = tokens.iter().filter(|token| token.kind != TokenKind::Comment).collect();
    for (at, token) in code.iter().enumerate() {
        let follows_example = |distance: usize| at >= distance && code[at - distance].text == "example";
        match token.kind {
            TokenKind::Word => found.push(token.range()),
            TokenKind::String if follows_example(1) || (follows_example(3) && code[at - 1].text == "=>") => {
                found.extend(words_in_term(token));
            }
            _ => {}
        }
    }
    found
}

/// The places of the words in a string that holds a term, but not in the term's own strings.
fn words_in_term(string: &Token<'_>) -> Vec<Range<usize>> {
    let quotes = if string.text.starts_with(BLOCK_QUOTES) { 3 } else { 1 };
    let (mut found, mut open_quote, mut escaped) = (Vec::<Range<usize>>::new(), None, false);
    let mut chars = string.text.char_indices().skip(quotes);
    while let Some((at, mut c)) = chars.next() {
        if c == '\\' && quotes == 1 {
            c = chars.next().map(|(_, next)| next).filter(|next| !in_word(*next)).unwrap_or(' ');
        }
        // A host's notation, such as SQL, may have strings in single quotes.
        if matches!(c, '"' | '\'') && !escaped && open_quote.is_none_or(|open| open == c) {
            open_quote = open_quote.xor(Some(c));
        }
        escaped = c == '\\' && !escaped;
        if in_word(c) && open_quote.is_none() {
            let (start, end) = (string.start + at, string.start + at + c.len_utf8());
            let word = found.pop_if(|word| word.end == start);
            found.push(word.map_or(start, |word| word.start)..end);
        }
    }
    found
}

fn in_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() || c == '_' } else { XID_CONTINUE(c) }
}

fn closing_quote(string: &str, spans_lines: bool) -> Option<usize> {
    let mut escaped = false;
    let end = string.find(|c| {
        let ends = (c == '\n' && !spans_lines) || (c == '"' && !escaped);
        escaped = !escaped && c == '\\';
        ends
    });
    end.filter(|end| string[*end..].starts_with('"'))
}

/// The text of a `"""` string: without blank first and last lines, and without the indentation of all lines.
pub(crate) fn dedent(block: &str) -> String {
    let mut lines: Vec<&str> = block.lines().map(str::trim_end).skip_while(|line| line.is_empty()).collect();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    let indents = lines.iter().filter(|line| !line.is_empty());
    let indent =
        indents.map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
    lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::tokens;

    #[test]
    fn a_term_has_ids_and_strings() {
        let found = tokens(r#"Col(#3, "a\n") ~ "open"#);
        let shown: Vec<String> =
            found.iter().map(|token| format!("{:?} {}", token.kind, token.text)).collect();
        insta::assert_snapshot!(shown.join(" | "), @r#"Word Col | Open ( | Id #3 | Symbol , | String "a\n" | Close ) | Symbol ~ | Unclosed "open"#);
        assert_eq!(found[4].string_value(), Ok("a\n".to_owned()));
        assert_eq!(tokens(r#" "a\ä""#)[0].string_value(), Err(3..6));
    }
}
