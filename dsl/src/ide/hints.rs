//! What is worth showing within the text: the types of variables that no declaration gives away, and the names of
//! arguments that do not speak for themselves.

use std::collections::HashMap;

use super::calls::follow;
use super::{Snapshot, is_name, text_at};
use crate::program::{FileId, Role, Type};
use crate::text::{Token, TokenKind};

/// Text to show at an offset.
#[derive(Debug)]
pub enum Hint {
    /// The type of the variable that ends there.
    Type(usize, String),
    /// The name of the argument that starts there.
    Argument(usize, String),
}

impl Snapshot {
    /// The hints of a file, in order.
    pub fn hints(&self, file: FileId) -> Vec<Hint> {
        let own = self.locals().filter(|local| local.span.file == file);
        let types: HashMap<usize, &Type> = own.map(|local| (local.span.start, &local.ty)).collect();
        let mut hints = Vec::new();
        for item in self.items(file) {
            let (tokens, mut open) = (self.code(file, item.extent()), Vec::new());
            // The depth of the `let` or the `for` whose pattern is being read.
            let mut binder = None;
            for (at, token) in tokens.iter().enumerate() {
                match token.text {
                    "let" | "for" => binder = Some(open.len()),
                    "=" | "in" | "{" => binder = None,
                    _ => {}
                }
                let is_plain = |depth: usize| {
                    let mut around =
                        open.iter().skip(depth).filter_map(|one: &super::calls::Bracket| one.callee(&tokens));
                    around.all(|name| tokens[name].text == "Some")
                        && !matches!(text_at(&tokens, at, 1), ":" | "@")
                };
                if let Some(ty) =
                    types.get(&token.start).filter(|ty| ty.is_known() && binder.is_some_and(is_plain))
                {
                    hints.push(Hint::Type(token.end(), self.program.type_name(ty)));
                }
                let call = open.last().filter(|bracket| bracket.entry == at && is_mute(&tokens, at));
                let name = call.and_then(|bracket| {
                    let callee = self.mentions_at(file, tokens[bracket.callee(&tokens)?].start).first()?;
                    let params =
                        self.signature_of(callee.symbol).filter(|_| callee.role == Role::Use)?.params;
                    Some(params.get(bracket.commas).filter(|_| params.len() > 2)?.0.clone())
                });
                hints.extend(name.map(|name| Hint::Argument(token.start, name)));
                follow(&mut open, at, token);
            }
        }
        hints
    }
}

/// Whether the argument at a position is a literal or is empty.
fn is_mute(tokens: &[Token<'_>], at: usize) -> bool {
    let token = &tokens[at];
    let length = match (token.text, text_at(tokens, at, 1)) {
        ("[", "]") | ("{", "}") => 2,
        ("true" | "false" | "None", _) => 1,
        _ if token.kind == TokenKind::String || (token.kind == TokenKind::Word && !is_name(token)) => 1,
        _ => return false,
    };
    matches!(text_at(tokens, at, length), "," | ")")
}
