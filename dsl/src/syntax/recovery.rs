//! Parses a file so that a syntax error costs one item.
//!
//! pest stops at the first error. So a file that fails as a whole is cut before each line that starts an item,
//! and the pieces are parsed one by one. A broken item keeps its name, and its signature if that is whole. Each
//! token is parsed a fixed number of times at most.

use std::collections::HashSet;
use std::sync::Arc;

use super::Rule;
use super::ast::{Damage, Item};
use super::errors::ITEM_WORDS;
use super::piece::{Piece, code};
use super::reader::{Pair, Read};
use crate::text::{BLOCK_QUOTES, Diagnostic, File, MAX_ERRORS, Token, TokenKind};

/// What the text that could not be read may have declared. To miss one of these is no further error.
#[derive(Clone, Debug, Default)]
pub(crate) struct Losses {
    /// The words of the items that are left out altogether.
    words: HashSet<String>,
    /// The words of the broken types, among which their variants are.
    pub(crate) variants: HashSet<String>,
    /// The names of the broken signatures. Without its `(`, a name runs into the next word.
    names: Vec<String>,
    /// Whether any name at all may be missing, as when a file is.
    pub(crate) any_name: bool,
}

impl Losses {
    pub(crate) fn may_hold(&self, name: &str) -> bool {
        self.any_name || self.words.contains(name) || self.names.iter().any(|own| own.starts_with(name))
    }

    /// If not, a syntax error may be the reason that nothing shows a type.
    pub(crate) fn is_empty(&self) -> bool {
        !self.any_name && self.words.is_empty() && self.names.is_empty()
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.words.extend(other.words.iter().cloned());
        self.variants.extend(other.variants.iter().cloned());
        self.names.extend(other.names.iter().cloned());
        self.any_name |= other.any_name;
    }
}

/// The items of a file, broken ones included.
pub(super) fn parse(file: &Arc<File>, errors: &mut Vec<Diagnostic>, losses: &mut Losses) -> Vec<Item> {
    let tokens = code(file);
    let whole = Piece::whole(file, &tokens);
    let mut recovery = Recovery { items: Vec::new(), errors, losses };
    match items(whole, Rule::file) {
        Ok(items) => recovery.read(whole, items),
        // pest gave up at a limit of its own, so this says nothing about the text.
        Err(error) if !Arc::ptr_eq(&error.file, file) => {
            recovery.errors.push(error);
            recovery.losses.any_name = true;
        }
        Err(error) => {
            let known = recovery.errors.len();
            recovery.piece_by_piece(whole);
            // Whatever the pieces say, the file is not valid.
            if recovery.errors.len() == known {
                recovery.errors.push(error);
            }
        }
    }
    recovery.items
}

fn items<'f>(piece: Piece<'f, '_>, rule: Rule) -> Read<Vec<Pair<'f>>> {
    Ok(piece.parse(rule)?.flat_map(Pair::into_inner).filter(|pair| pair.as_rule() == Rule::item).collect())
}

struct Recovery<'a> {
    items: Vec<Item>,
    errors: &'a mut Vec<Diagnostic>,
    losses: &'a mut Losses,
}

impl Recovery<'_> {
    fn piece_by_piece(&mut self, mut rest: Piece<'_, '_>) {
        while !rest.tokens.is_empty() && !self.gives_up() {
            let cut = (1..rest.tokens.len()).find(|at| is_cut(rest, *at));
            let piece;
            (piece, rest) = rest.split(cut.map_or(rest.end(), |at| rest.tokens[at].start));
            match items(piece, Rule::file) {
                Ok(items) => self.read(piece, items),
                Err(error) => {
                    self.errors.push(error);
                    self.salvage(piece);
                }
            }
        }
    }

    fn gives_up(&mut self) -> bool {
        let is_full = self.errors.len() >= MAX_ERRORS;
        self.losses.any_name |= is_full;
        is_full
    }

    /// Reads items that the grammar accepts. They may still hold an error, such as a number out of range.
    fn read<'f>(&mut self, piece: Piece<'f, '_>, items: Vec<Pair<'f>>) {
        let reader = piece.reader();
        for pair in items {
            let range = reader.range(&pair);
            match reader.item(pair) {
                Ok(item) => self.items.push(item),
                Err(_) if self.gives_up() => return,
                Err(error) => {
                    self.errors.push(error);
                    self.keep_head(piece.split(range.start).1.split(range.end).0);
                }
            }
        }
    }

    fn salvage(&mut self, piece: Piece<'_, '_>) {
        let mut leading = items(piece.sound_start(), Rule::leading_items).unwrap_or_default();
        let range = leading.last().map_or(piece.start..piece.start, |last| piece.reader().range(last));
        let mut broken = piece.split(range.end).1;
        // What follows the last item is the rest of it, unless it is worded or laid out like an item itself.
        let gap = &piece.file.text[piece.split(range.end).0.end()..broken.start];
        let breaks = gap.matches('\n').count();
        if !(starts_item(broken.tokens) || gap.ends_with('\n') || breaks > 1) && leading.pop().is_some() {
            if breaks > 0 {
                self.lose(broken.tokens);
            }
            broken = piece.split(range.start).1;
        }
        self.read(piece, leading);
        self.keep_head(broken);
    }

    /// Keeps what can be read of a broken item, and notes what may be lost with the rest.
    fn keep_head(&mut self, broken: Piece<'_, '_>) {
        let head = broken.sound_start().parse(Rule::head).ok().and_then(|mut pairs| pairs.next());
        let Some(item) = head.and_then(|head| broken.reader().head(head, broken.end()).ok()) else {
            return self.lose(broken.tokens);
        };
        let is_type = item.declares_type();
        if item.damage == Some(Damage::Signature) {
            self.losses.names.push(item.name.text.clone());
            self.losses.variants.extend(words(broken.tokens).filter(|_| is_type));
        }
        let rest = broken.split(item.name.range.end).1.tokens;
        let hidden = (0..rest.len()).find(|at| starts_item(&rest[*at..]) || swallows_items(&rest[*at]));
        self.lose(&rest[hidden.unwrap_or(rest.len())..]);
        self.items.push(item);
    }

    fn lose(&mut self, tokens: &[Token<'_>]) {
        self.losses.words.extend(words(tokens));
        let lacks_name = match after_modifiers(tokens) {
            // A string is what a `use` leaves behind.
            [first, ..] if first.text == "use" || first.kind == TokenKind::String => true,
            [first, ..] => is_keyword(first) && !starts_item(tokens),
            [] => false,
        };
        self.losses.any_name |= lacks_name || tokens.iter().any(swallows_items);
    }
}

fn words<'t>(tokens: &'t [Token<'_>]) -> impl Iterator<Item = String> + 't {
    tokens.iter().filter(|token| token.kind == TokenKind::Word).map(|word| word.text.to_owned())
}

/// Whether this is the odd one among the quotes of long strings, so that the others may enclose items.
fn swallows_items(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Unclosed && token.text.starts_with(BLOCK_QUOTES)
}

/// Whether this token starts both a line and an item.
pub(super) fn is_cut(piece: Piece<'_, '_>, at: usize) -> bool {
    let (previous, rest) = (&piece.tokens[at - 1], &piece.tokens[at..]);
    let on_one_line =
        |left: &Token<'_>, right: &Token<'_>| !piece.file.text[left.end()..right.start].contains('\n');
    !on_one_line(previous, &rest[0])
        && !is_modifier(previous)
        && starts_item(rest)
        && on_one_line(&rest[0], &rest[1])
}

/// A keyword alone could be a variable or a field, so a name has to follow it.
fn starts_item(tokens: &[Token<'_>]) -> bool {
    let [keyword, name, ..] = after_modifiers(tokens) else { return false };
    let follows_value =
        matches!(name.text, "if" | "in" | "not" | "with" | "for" | "let" | "over" | "example");
    match name.kind {
        TokenKind::Word => is_keyword(keyword) && !follows_value,
        _ => keyword.text == "use" && name.kind == TokenKind::String,
    }
}

fn after_modifiers<'t, 'f>(tokens: &'t [Token<'f>]) -> &'t [Token<'f>] {
    &tokens[tokens.iter().take(2).take_while(|token| is_modifier(token)).count()..]
}

fn is_modifier(token: &Token<'_>) -> bool {
    matches!(token.text, "pub" | "extern" | "eager" | "early" | "altering")
}

fn is_keyword(token: &Token<'_>) -> bool {
    token.text == "type" || ITEM_WORDS.split(' ').any(|word| word == token.text)
}
