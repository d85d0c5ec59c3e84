//! Lays out a file. The author chooses where lines break; this settles indentation, spaces and blank lines.
//!
//! Only the space between tokens changes, and the result is parsed again to see that it reads the same.

use std::collections::HashMap;
use std::sync::Arc;

use pest::iterators::Pairs;

use super::Rule;
use super::piece::{Piece, code};
use super::roles::Roles;
use crate::text::{BLOCK_QUOTES, Diagnostic, File, Token, TokenKind, dedent, tokens};

const INDENT: &str = "    ";

/// The text of a rule file, laid out. It keeps its byte-order mark and the line ending of its first line.
pub fn format(path: &str, text: &str) -> Result<String, Diagnostic> {
    let file = File::new(path, text);
    let parsed = pairs(&file)?;
    let mut layout = Layout { roles: Roles::of(parsed.clone()), ..Layout::default() };
    layout.write(&file, &tokens(&file.text));

    let result = File::new(path, &layout.text);
    let shape = |pairs: Pairs<'_, _>| pairs.flatten().map(|pair| pair.as_rule()).collect::<Vec<_>>();
    if pairs(&result).map(shape).ok() != Some(shape(parsed)) {
        return Err(Diagnostic::error(
            &file,
            0..0,
            "this file cannot be laid out without changing its meaning",
        ));
    }
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(mark.to_owned() + &if crlf { layout.text.replace('\n', "\r\n") } else { layout.text })
}

fn pairs(file: &Arc<File>) -> Result<Pairs<'_, Rule>, Diagnostic> {
    Piece::whole(file, &code(file)).parse(Rule::file)
}

#[derive(Default)]
struct Layout {
    roles: Roles,
    text: String,
    /// For each open bracket, the indentation of its closer.
    open: Vec<usize>,
    /// The indentation that a bracket opened here would have.
    indent: usize,
    /// For each `if`, the indentation of the lines that continue it.
    conditionals: HashMap<usize, usize>,
}

impl Layout {
    fn write(&mut self, file: &Arc<File>, tokens: &[Token<'_>]) {
        let mut code = tokens.iter().filter(|token| token.kind != TokenKind::Comment).peekable();
        let (mut previous, mut last_code): (Option<&Token<'_>>, Option<&Token<'_>>) = (None, None);
        for token in tokens {
            let gap = &file.text[previous.map_or(token.start, Token::end)..token.start];
            let breaks = gap.matches('\n').count();
            match previous {
                Some(previous) if breaks > 0 => {
                    let blank =
                        breaks > 1 && previous.kind != TokenKind::Open && token.kind != TokenKind::Close;
                    // A comment is indented like the code that it is about, which follows it.
                    self.indent =
                        self.indentation(last_code, code.peek().copied(), token.kind == TokenKind::Comment);
                    self.text += if blank { "\n\n" } else { "\n" };
                    self.text += &INDENT.repeat(self.indent);
                }
                Some(previous) if self.spaced(previous, token) => self.text.push(' '),
                _ => {}
            }
            self.push(token, breaks > 0);
            previous = Some(token);
            if token.kind != TokenKind::Comment {
                last_code = code.next();
            }
        }
        if !tokens.is_empty() {
            self.text.push('\n');
        }
    }

    fn push(&mut self, token: &Token<'_>, starts_line: bool) {
        match token.kind {
            TokenKind::Open => self.open.push(self.indent),
            TokenKind::Close => self.indent = self.indent.min(self.open.pop().unwrap_or(0)),
            TokenKind::Word if token.text == "if" => {
                self.conditionals.insert(token.start, self.indent + usize::from(!starts_line));
            }
            _ => {}
        }
        let block = token.text.strip_prefix(BLOCK_QUOTES).and_then(|rest| rest.strip_suffix(BLOCK_QUOTES));
        match block.filter(|block| block.starts_with(['\n', '\r'])) {
            Some(block) => self.push_block(&dedent(block)),
            None => self.text += &token.text.replace("\r\n", "\n"),
        }
    }

    fn push_block(&mut self, content: &str) {
        self.text += BLOCK_QUOTES;
        for line in content.lines() {
            self.text.push('\n');
            self.text += &INDENT.repeat(if line.is_empty() { 0 } else { self.indent + 1 });
            self.text += line;
        }
        self.text += &format!("\n{}{BLOCK_QUOTES}", INDENT.repeat(self.indent));
    }

    /// The indentation of a line that starts with `next`, or with a comment before it.
    fn indentation(&self, last: Option<&Token<'_>>, next: Option<&Token<'_>>, comment: bool) -> usize {
        let inside = self.open.last().map_or(0, |closer| closer + 1);
        let (Some(last), Some(next)) = (last, next) else { return inside };
        if next.kind == TokenKind::Close {
            return inside.saturating_sub(usize::from(!comment));
        }
        if let Some(indent) =
            self.roles.anchors.get(&next.start).and_then(|first| self.conditionals.get(first))
        {
            return *indent;
        }
        let starts =
            last.kind == TokenKind::Open || last.text == "," || self.roles.starts.contains(&next.start);
        inside + usize::from(!starts && next.text != "|" && last.text != "|")
    }

    /// Whether a space stands between two tokens of one line.
    fn spaced(&self, left: &Token<'_>, right: &Token<'_>) -> bool {
        let Roles { operators, attached, tight, .. } = &self.roles;
        match (left.text, right.text) {
            _ if left.kind == TokenKind::Comment || right.kind == TokenKind::Comment => true,
            _ if operators.contains(&left.start) || operators.contains(&right.start) => true,
            // Without the space, `- 1` would be a literal.
            ("-", number) if number.starts_with(|c: char| c.is_ascii_digit()) => left.end() < right.start,
            ("{", "}") => false,
            ("{", _) => !tight.contains(&left.start),
            (_, "}") => !tight.contains(&right.start),
            // A range without an end stays apart from what follows it.
            ("..", "if" | "let" | "for" | "in" | "|" | "=" | "=>") => true,
            ("(" | "[" | "." | ".." | "..=" | "::" | "!" | "-" | "<" | "'" | "&", _) => false,
            (_, ")" | "]" | "." | "::" | "," | ":" | "<" | ">" | ">>" | ">=") => false,
            _ => !attached.contains(&right.start),
        }
    }
}
