//! `LIKE` patterns.

use super::{EvalError, quote_string};

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Char(char),
    AnyChar,
    AnyText,
}

/// The escape character may precede only a wildcard or itself.
fn tokens(pattern: &str, escape: char) -> Option<Vec<Token>> {
    let mut chars = pattern.chars();
    let mut tokens = Vec::new();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            _ if c == escape => Token::Char(chars.next().filter(|next| ['_', '%', escape].contains(next))?),
            '_' => Token::AnyChar,
            '%' => Token::AnyText,
            _ => Token::Char(c),
        });
    }
    Some(tokens)
}

/// Whether matching against this pattern never raises.
pub(crate) fn like_pattern_is_valid(pattern: &str, escape: char) -> bool {
    !pattern.contains(escape) || tokens(pattern, escape).is_some()
}

/// `text LIKE pattern ESCAPE escape`
pub(crate) fn like(text: &str, pattern: &str, escape: char) -> Result<bool, EvalError> {
    let tokens = tokens(pattern, escape).ok_or_else(|| {
        let message = format!("the pattern {} misplaces its escape character", quote_string(pattern));
        EvalError::new("INVALID_FORMAT", message)
    })?;
    let (mut tokens, mut text) = (tokens.as_slice(), text.chars());
    // After a mismatch only the last `%` needs to take more text.
    let mut retry = None;
    loop {
        if let [Token::AnyText, rest @ ..] = tokens {
            tokens = rest;
            retry = Some((rest, text.clone()));
            continue;
        }
        match (tokens, text.next()) {
            ([], None) => return Ok(true),
            (_, None) => return Ok(false),
            ([token, rest @ ..], Some(c)) if [Token::AnyChar, Token::Char(c)].contains(token) => {
                tokens = rest
            }
            _ => {
                let Some((after_wildcard, remaining)) = &mut retry else { return Ok(false) };
                remaining.next();
                (tokens, text) = (*after_wildcard, remaining.clone());
            }
        }
    }
}
