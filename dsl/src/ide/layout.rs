//! Formats a file that may not parse.

use crate::syntax::{format, item_starts};

/// The text laid out. An item with a syntax error stays as it is.
pub fn lay_out(text: &str) -> String {
    if let Ok(whole) = format("", text) {
        return whole;
    }
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let cuts: Vec<usize> =
        [0].into_iter().chain(item_starts(text).into_iter().map(line_start)).chain([text.len()]).collect();
    let pieces = cuts.windows(2).map(|cut| {
        let piece = &text[cut[0]..cut[1]];
        match format("", piece) {
            // The blank lines before the next piece belong to this one.
            Ok(laid_out) if !piece.trim().is_empty() => {
                laid_out.trim_end().to_owned()
                    + piece[piece.trim_end().len()..].trim_start_matches([' ', '\t'])
            }
            _ => piece.to_owned(),
        }
    });
    pieces.collect()
}
