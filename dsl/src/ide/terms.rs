//! The names within examples: the variants and fields of a term, and those of the lines `-- after:` and `-- with:`.

use super::mentions::span_of;
use super::{Kind, Snapshot, is_called, is_name, text_at};
use crate::program::{FileId, Mention, Role, Span, Symbol, Type, TypeId};
use crate::syntax::ast::Item;
use crate::text::{BLOCK_QUOTES, Token, TokenKind, term_tokens};

/// A variant whose fields are being read.
struct Open {
    variant: Option<(TypeId, usize)>,
    field: usize,
}

impl Snapshot {
    pub(super) fn in_examples(&self, file: FileId, item: &Item, tokens: &[Token<'_>]) -> Vec<Mention> {
        let mut found = Vec::new();
        for (at, string) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::String) {
            let is_input = text_at(tokens, at, -1) == "example";
            if !is_input && (text_at(tokens, at, -3), text_at(tokens, at, -1)) != ("example", "=>") {
                continue;
            }
            let content = content(string.text);
            let tokens = term_tokens(&content).into_iter();
            let tokens: Vec<Token<'_>> =
                tokens.map(|token| Token { start: token.start + string.start, ..token }).collect();
            let mut rest = &tokens[..];
            while let [first, second, word, _colon, ..] = rest
                && (first.text, second.text) == ("-", "-")
                && matches!(word.text, "after" | "with")
            {
                let within = first.start - string.start;
                let end = first.start + content[within..].find('\n').unwrap_or(content.len());
                let line;
                (line, rest) = rest.split_at(rest.partition_point(|token| token.start < end));
                found.extend(self.in_directive(file, word.text, line.get(4..).unwrap_or_default()));
            }
            found.extend(
                self.in_term(file, &self.types_at_top(file, item, is_input), rest).unwrap_or_default(),
            );
        }
        found
    }

    fn in_directive(&self, file: FileId, directive: &str, tokens: &[Token<'_>]) -> Vec<Mention> {
        let item = |name: &Token<'_>, kinds: &[Kind]| {
            let symbol = self.named(file, name.text).iter().find(|one| kinds.contains(&self.kind(**one)))?;
            Some(used(span_of(file, name), *symbol))
        };
        match (directive, tokens) {
            ("with", [name, _equals, value @ ..]) => {
                let param = item(name, &[Kind::Constant]);
                let ty = param.and_then(|param| self.type_of(param.symbol));
                param
                    .into_iter()
                    .chain(self.in_term(file, ty.as_slice(), value).unwrap_or_default())
                    .collect()
            }
            _ => tokens.iter().filter_map(|name| item(name, &[Kind::Rule, Kind::Schedule])).collect(),
        }
    }

    /// What an example of an item is made of.
    fn types_at_top(&self, file: FileId, item: &Item, is_input: bool) -> Vec<Type> {
        let program = &self.program;
        let symbol = program.names.at(file, item.name.range.start).first().map(|one| match one.symbol {
            Symbol::LoweringRule(id) => Symbol::Function(program[id].lowering),
            other => other,
        });
        match symbol {
            // A rule for an unknown lowering.
            Some(Symbol::Function(id)) if id.0 >= program.functions.len() => Vec::new(),
            Some(Symbol::Function(id)) if is_input => {
                program[id].params().iter().map(|param| param.ty.clone()).collect()
            }
            Some(Symbol::Function(id)) => vec![program[id].result.clone()],
            Some(Symbol::Rule(id)) => vec![program[id].tree.clone()],
            Some(Symbol::Inference(id)) => vec![program[id].fact.clone()],
            _ => program.rules.iter().map(|rule| rule.tree.clone()).collect(),
        }
    }

    /// `None` if a word has no place in a term. The text is then in a host's notation.
    fn in_term(&self, file: FileId, at_top: &[Type], tokens: &[Token<'_>]) -> Option<Vec<Mention>> {
        let program = &self.program;
        let (mut open, mut found, mut last) = (Vec::<Open>::new(), Vec::new(), None);
        for (at, token) in tokens.iter().enumerate() {
            let (span, next) = (span_of(file, token), text_at(tokens, at, 1));
            let around = open.last().and_then(|open| open.variant);
            match token.kind {
                TokenKind::Open => open.push(Open { variant: last.take(), field: 0 }),
                TokenKind::Close => drop(open.pop()),
                _ if token.text == "," => open.last_mut().into_iter().for_each(|open| open.field += 1),
                _ if !is_name(token) => {}
                _ if matches!(token.text, "Some" | "None" | "true" | "false" | "NaN" | "inf") => {}
                _ if next == "::" => {
                    let is_type = |one: &&Symbol| matches!(one, Symbol::Type(_));
                    found.push(used(span, *self.named(file, token.text).iter().find(is_type)?));
                }
                _ if let (":", Some((id, variant))) = (next, around) => {
                    let field = program[id].variants[variant].field(token.text)?;
                    open.last_mut()?.field = field;
                    found.push(used(span, Symbol::Field(id, variant, field)));
                }
                _ => {
                    let field = open.iter().rev().find_map(|open| {
                        open.variant
                            .and_then(|(id, variant)| program[id].variants[variant].fields.get(open.field))
                    });
                    let expected = field.map_or(at_top, |field| std::slice::from_ref(&field.ty));
                    let is_meant = |id: TypeId| match text_at(tokens, at, -1) {
                        "::" => program[id].header.name == text_at(tokens, at, -2),
                        _ => expected.iter().any(|ty| is_built_from(ty, id)),
                    };
                    let symbol = (self.named(file, token.text).iter().copied())
                        .filter(|one| self.variant_of(*one).is_some() || matches!(one, Symbol::Inference(_)))
                        .min_by_key(|one| !self.variant_of(*one).is_some_and(|(id, _)| is_meant(id)))?;
                    last = self.variant_of(symbol).filter(|_| is_called(tokens, at));
                    let lacks_fields = |(id, variant): (TypeId, usize)| {
                        program[id].variants[variant].fields.iter().any(|field| field.default.is_none())
                    };
                    if last.is_none() && self.variant_of(symbol).is_some_and(lacks_fields) {
                        return None;
                    }
                    found.push(used(span, symbol));
                }
            }
        }
        Some(found)
    }
}

fn used(span: Span, symbol: Symbol) -> Mention {
    Mention { span, symbol, role: Role::Use }
}

fn is_built_from(ty: &Type, id: TypeId) -> bool {
    *ty == Type::Named(id) || ty.parts().into_iter().any(|part| is_built_from(part, id))
}

/// What a string stands for, padded so that each word keeps its position.
fn content(string: &str) -> String {
    if let Some(block) = string.strip_prefix(BLOCK_QUOTES) {
        return format!("   {}", block.strip_suffix(BLOCK_QUOTES).unwrap_or(block));
    }
    let (mut content, mut chars) = (String::from(' '), string[1..string.len() - 1].chars());
    while let Some(c) = chars.next() {
        match if c == '\\' { chars.next() } else { None } {
            None => content.push(c),
            Some('n') => content += " \n",
            // The padding must not part a backslash of the term from the quote that it escapes.
            Some('"') if content.ends_with('\\') => content += "\" ",
            Some(escaped) => content.extend([' ', escaped]),
        }
    }
    content
}
