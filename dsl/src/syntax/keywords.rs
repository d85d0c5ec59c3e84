//! Which words of a file are keywords. Most are so only in their place.

use std::sync::Arc;

use super::Rule;
use super::errors::ITEM_WORDS;
use super::piece::{Piece, code};
use super::unfinished::item_starts;
use crate::text::{File, TokenKind};

const OTHER_WORDS: &str = "bottom_up box build by carries collect commutative constant else example false fixpoint for \
    holds if in infer let match not once over partition repeat search spell subsumes top_down transform true type \
    unchanged unordered with";

/// Whether a word is a keyword in some place.
pub(crate) fn is_keyword(word: &str) -> bool {
    ITEM_WORDS.split(' ').chain(OTHER_WORDS.split(' ')).any(|keyword| keyword == word)
}

/// Where the keywords start. In an item that does not parse, each word counts that could be one.
pub(crate) fn keywords(file: &Arc<File>) -> Vec<usize> {
    let tokens = code(file);
    let (mut rest, mut found) = (Piece::whole(file, &tokens), Vec::new());
    for cut in item_starts(&file.text).into_iter().chain([file.text.len()]) {
        let piece;
        (piece, rest) = rest.split(cut);
        let words = piece.tokens.iter().filter(|token| token.kind == TokenKind::Word);
        let Ok(pairs) = piece.parse(Rule::file) else {
            found.extend(words.filter(|word| is_keyword(word.text)).map(|word| word.start));
            continue;
        };
        // Each other word is a name or a number, or a part of one.
        let others = [Rule::name, Rule::rust_path, Rule::lifetime, Rule::integer, Rule::float];
        let others = pairs.flatten().filter(|pair| others.contains(&pair.as_rule()));
        let others: Vec<_> = others.map(|pair| piece.reader().range(&pair)).collect();
        let is_other = |start: &usize| {
            others[..others.partition_point(|other| other.start <= *start)]
                .last()
                .is_some_and(|last| *start < last.end)
        };
        found.extend(words.map(|word| word.start).filter(|start| !is_other(start)));
    }
    found
}
