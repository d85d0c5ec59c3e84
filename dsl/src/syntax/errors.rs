//! Syntax errors in a rule author's terms: what could have come next, and the likely slip.

use std::sync::Arc;

use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use super::piece::Piece;
use crate::text::{BLOCK_QUOTES, Diagnostic, File, Token, TokenKind, nearest};

pub(super) const ITEM_WORDS: &str = "altering batch const context eager early ensures enum extern fn id inference lint lowering meaning param pattern pipeline property pub record rule tree use";

const ITEM: &str = "an item such as `rule`, `fn` or `tree`";
const EXPRESSION: &str = "an expression";
const PATTERN: &str = "a pattern";
const NAME: &str = "a name";

pub(super) fn explain(piece: Piece<'_, '_>, error: &Error<Rule>) -> Diagnostic {
    let Piece { file, start, tokens, following } = piece;
    if let ErrorVariant::CustomError { message } = &error.variant {
        return stopped(file, message);
    }
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let (before, rest) = tokens.split_at(tokens.partition_point(|token| token.end() <= start + at));
    let place = Place { file, before, rest, following, expected: expected(error) };
    if let Some(unclosed) = place.unclosed_bracket() {
        return unclosed;
    }
    let (found, range) = match rest.first() {
        Some(token) if token.kind == TokenKind::String => ("a string".to_owned(), token.range()),
        Some(token) => (quoted(token.text), token.range()),
        None => {
            let end = before.last().map_or(0, Token::end);
            (if following.is_some() { "the next item" } else { "the end of the file" }.to_owned(), end..end)
        }
    };
    let message = match place.expected.split_last() {
        None => format!("unexpected {found}"),
        Some((only, [])) => format!("expected {only}, found {found}"),
        Some((last, others)) => format!("expected {} or {last}, found {found}", others.join(", ")),
    };
    let help = place.advice().map(str::to_owned).or_else(|| place.near_keyword());
    Diagnostic { help, ..Diagnostic::error(file, range, message) }
}

pub(super) fn unclosed(file: &Arc<File>, token: &Token<'_>) -> Diagnostic {
    let (what, help) = match token.text {
        text if text.starts_with("/*") => ("comment", "end it with `*/`"),
        text if text.starts_with(BLOCK_QUOTES) => ("string", r#"end it with `"""`"#),
        _ => ("string", r#"a string of several lines stands between `"""`"#),
    };
    Diagnostic::error(file, token.start..token.start + 1, format!("this {what} is never closed"))
        .with_help(help)
}

/// pest has given up at a limit of its own, which says nothing about the text.
fn stopped(file: &Arc<File>, cause: &str) -> Diagnostic {
    let (cause, help) = match cause {
        "call limit reached" => (
            "the program has set pest's call limit, which this file exceeds",
            "raise the limit of `pest::set_call_limit`, or load the rules before it is set",
        ),
        _ => (cause, "load the rules on a thread with a larger stack"),
    };
    Diagnostic::error(&File::new(&file.path, ""), 0..0, format!("cannot parse `{}`: {cause}", file.path))
        .with_help(help)
}

/// A token in backticks, or by number if it cannot be seen.
fn quoted(token: &str) -> String {
    match token.chars().next() {
        Some(c) if c.escape_debug().len() > 2 => format!("the character U+{:04X}", u32::from(c)),
        _ => format!("`{token}`"),
    }
}

/// Where parsing stopped.
struct Place<'a> {
    file: &'a Arc<File>,
    before: &'a [Token<'a>],
    rest: &'a [Token<'a>],
    /// The start of the next item.
    following: Option<&'a Token<'a>>,
    expected: Vec<String>,
}

impl Place<'_> {
    fn expects(&self, description: &str) -> bool {
        self.expected.iter().any(|expected| expected == description)
    }

    fn line(&self, token: &Token<'_>) -> usize {
        self.file.line_of(token.start)
    }

    /// A missing closer is noticed far from its cause, so the message points back at the opener.
    fn unclosed_bracket(&self) -> Option<Diagnostic> {
        let mut open: Vec<&Token<'_>> = Vec::new();
        for token in self.before {
            match token.kind {
                TokenKind::Open => open.push(token),
                TokenKind::Close => drop(open.pop()),
                _ => {}
            }
        }
        let opener = open.pop()?;
        let closer = ["()", "[]", "{}"].iter().find_map(|pair| pair.strip_prefix(opener.text))?;
        let count = |text: &str| self.before.iter().chain(self.rest).filter(|t| t.text == text).count();
        let may_close = self.rest.is_empty() || self.expects(&format!("`{closer}`"));
        if !may_close || count(opener.text) <= count(closer) {
            return None;
        }
        let help = match self.rest.first().or(self.following) {
            Some(next) if next.kind == TokenKind::String => {
                format!("expected `{closer}` on line {}", self.line(next))
            }
            Some(next) => {
                format!("expected `{closer}` before the `{}` on line {}", next.text, self.line(next))
            }
            None => format!("expected `{closer}` before the end of the file"),
        };
        let message = format!("this `{}` is never closed", opener.text);
        Some(Diagnostic::error(self.file, opener.range(), message).with_help(help))
    }

    fn advice(&self) -> Option<&'static str> {
        let (token, last) = (self.rest.first(), self.before.last());
        let (text, previous) = (token.map_or("", |token| token.text), last.map_or("", |last| last.text));
        let next = self.rest.get(1).map_or("", |next| next.text);
        let spaced = token.zip(last).is_some_and(|(token, last)| last.end() < token.start);
        let new_line = token.zip(last).is_some_and(|(token, last)| self.line(last) < self.line(token));
        let after_word = last.is_some_and(|last| last.kind == TokenKind::Word);
        let after_member = matches!(self.before, [.., dot, _] if dot.text == ".");
        Some(match text {
            ";" => "lines need no semicolon",
            "'" | "“" | "”" | "`" => "a string stands between straight double quotes",
            "#" => "a comment starts with `//`",
            "->" if self.expects("`=>`") => "a result follows `=>`",
            "=" if !self.expects("`->`") => "to compare, write `==`; a result follows `=>`",
            "and" | "AND" => "write `&&`, or a second `if`",
            "or" | "OR" => "write `||`",
            "where" | "when" => "a guard starts with `if`",
            "struct" => "a type with named fields is a `record`",
            "import" | "include" | "mod" => "write `use \"file.rules\"`, or `use` and a pack's Rust path",
            "example" if self.expects(PATTERN) || self.expects(ITEM) || self.expects("`=>`") => {
                "examples stand last within the braces of a rule, a batch or a pipeline, or after a function"
            }
            "(" if after_member && !spaced => "there are no methods; write `len(list)`, not `list.len()`",
            "(" | "[" if spaced && after_word && !new_line && !self.expects(NAME) => {
                "a call or an index has no space before its bracket"
            }
            "if" | "else" | "let" | "for" | "in" | "match" if self.expects(NAME) || self.expects(PATTERN) => {
                "this word is reserved"
            }
            _ if previous == "example" => "an example's input and result are strings, in double quotes",
            _ if previous == "not" => "negation is written `!`",
            _ if previous == "return" => "there is no `return`: the last expression is the value",
            _ if self.expects("`else`") => "an `if` that gives a value needs an `else`",
            _ if self.expects("`->`") => "a function states its result, as in `fn f(x: Int) -> Int = x`",
            "," | ")" if self.expects("`:`") && !self.expects("`,`") => {
                "a field or a parameter has a name and a type, as in `left: Expr`"
            }
            "{" if self.expects("`:`") && self.before.iter().rev().nth(1)?.text == "batch" => {
                "a batch says how it runs, as in `batch simplify: fixpoint { ... }`"
            }
            _ if self.near_keyword().is_some() => return None,
            _ if new_line && self.expects("`,`") && token?.kind != TokenKind::Close && next != "=" => {
                "is a `,` missing at the end of the line before?"
            }
            _ => return None,
        })
    }

    fn near_keyword(&self) -> Option<String> {
        let word = self.rest.first().filter(|token| token.kind == TokenKind::Word && token.text.len() > 2)?;
        let keywords = self.expected.iter().flat_map(|expected| expected.split('`').skip(1).step_by(2));
        let items = ITEM_WORDS.split(' ').filter(|_| self.expects(ITEM));
        let near = nearest(word.text, keywords.chain(items)).filter(|near| *near != word.text)?;
        Some(format!("did you mean `{near}`?"))
    }
}

fn expected(error: &Error<Rule>) -> Vec<String> {
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else { return Vec::new() };
    let mut expected: Vec<String> = positives.iter().filter_map(|rule| describe(*rule)).collect();
    let has = |description: &str| expected.iter().any(|known| known == description);
    let (term, item) = (has(EXPRESSION) || has(PATTERN) || has("a type"), has("`tree`") || has(ITEM));
    if term {
        expected.retain(|known| !matches!(&**known, NAME | "a string" | "a number" | "`if`" | "`for`"));
    }
    // A pattern may be followed by its type, but that is never what is missing.
    if expected.iter().any(|known| known == "`=>`") {
        expected.retain(|known| known != "`:`");
    }
    if item {
        expected.retain(|known| ITEM_WORDS.split(' ').all(|word| known.trim_matches('`') != word));
        expected.retain(|known| known != "`example`");
        expected.push(ITEM.to_owned());
    }
    // Phrases first, then symbols, then words.
    expected.sort_by_cached_key(|known| {
        (known.starts_with('`'), known.contains(char::is_alphabetic), known.clone())
    });
    expected.dedup();
    expected
}

/// What to call a rule that could have come next. What would only have continued an expression has no name.
fn describe(rule: Rule) -> Option<String> {
    let description = match rule {
        Rule::file | Rule::item | Rule::EOI => ITEM,
        Rule::expr | Rule::operand | Rule::chain | Rule::argument | Rule::entry | Rule::prefix => EXPRESSION,
        Rule::pattern | Rule::typed_pattern | Rule::arm | Rule::premises | Rule::field_pattern => PATTERN,
        Rule::binding | Rule::named_pattern => PATTERN,
        Rule::type_expr => "a type",
        Rule::name | Rule::path | Rule::rust_path | Rule::field | Rule::variant => NAME,
        Rule::form => "a Rust pattern",
        Rule::bound_variant | Rule::named_form | Rule::carried | Rule::family_row => NAME,
        Rule::rust_type => "a Rust type",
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
        Rule::open_bracket => "`[`",
        Rule::close_bracket => "`]`",
        Rule::close_angle => "`>`",
        Rule::kw_with
        | Rule::kw_commutative
        | Rule::kw_constant
        | Rule::kw_partition
        | Rule::kw_repeat
        | Rule::kw_carries => {
            return None;
        }
        Rule::kw_unordered | Rule::kw_holds => return None,
        Rule::claim => EXPRESSION,
        _ => return format!("{rule:?}").strip_prefix("kw_").map(|word| format!("`{word}`")),
    };
    Some(description.to_owned())
}
