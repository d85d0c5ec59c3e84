//! What each name in a file stands for. The checker knows most. It never sees the body of a broken item, the terms
//! in examples or the name of a family, so those are worked out from their tokens.

use std::collections::HashMap;

use super::{Kind, Snapshot, is_called, is_name, text_at};
use crate::program::{Conclusion, FileId, Mention, Role, Span, Symbol};
use crate::syntax::ast::{Item, ItemKind};
use crate::syntax::is_keyword;
use crate::text::Token;

impl Snapshot {
    /// The names of a file, in order.
    pub fn mentions(&self, file: FileId) -> &[Mention] {
        self.mentions[file.0].get_or_init(|| {
            let mut all = self.program.names.within(Span { file, start: 0, end: usize::MAX }).to_vec();
            // What an `extern tree` declares by itself is defined at the tree's name, which does not stand for it.
            all.retain(|one| match one.symbol {
                Symbol::Variant(..) | Symbol::Field(..) if one.role == Role::Definition => {
                    self.declaration(one.symbol).is_some_and(|own| own.name == self.program.text(one.span))
                }
                Symbol::Pack(_) => one.role == Role::Use,
                // It has no name but its keyword.
                Symbol::Law(id, at) => {
                    !matches!(self.program[id].laws[at].conclusion, Conclusion::Spelling(_))
                }
                _ => true,
            });
            for item in self.items(file) {
                let tokens = self.code(file, item.extent());
                all.extend(self.families(file, &tokens));
                all.extend(self.in_examples(file, item, &tokens));
                if item.damage.is_some() {
                    all.extend(self.in_broken(file, item, &tokens));
                }
            }
            all.sort_unstable();
            all.dedup_by_key(|one| (one.span, one.symbol));
            all
        })
    }

    /// The name that holds an offset or ends at it, once for each symbol that it stands for.
    pub fn mentions_at(&self, file: FileId, offset: usize) -> &[Mention] {
        let all = self.mentions(file);
        let end = all.partition_point(|one| one.span.start <= offset);
        match all[..end].last().map(|last| last.span).filter(|span| offset <= span.end) {
            Some(span) => &all[all.partition_point(|one| one.span < span)..end],
            None => &[],
        }
    }

    fn is_resolved(&self, file: FileId, word: &Token<'_>) -> bool {
        self.program.names.at(file, word.start).iter().any(|one| one.span.end > word.start)
    }

    /// The `Op` of `for Op in [A, B]` counts as a variable.
    fn families(&self, file: FileId, tokens: &[Token<'_>]) -> Vec<Mention> {
        let (mut declared, mut found) = (HashMap::<&str, Span>::new(), Vec::new());
        let mut is_heading = false;
        for (at, word) in tokens.iter().enumerate() {
            match word.text {
                "for" => is_heading = matches!(text_at(tokens, at, -1), "{" | ","),
                "in" | ":" => is_heading = false,
                _ if is_name(word) && !self.is_resolved(file, word) => {
                    let span = span_of(file, word);
                    let role = if is_heading { Role::Definition } else { Role::Use };
                    declared.extend(is_heading.then_some((word.text, span)));
                    let symbol = declared.get(word.text).map(|first| Symbol::Local(*first));
                    found.extend(symbol.map(|symbol| Mention { span, symbol, role }));
                }
                _ => {}
            }
        }
        found
    }

    /// Names by their spelling. All variables of one spelling count as one.
    fn in_broken(&self, file: FileId, item: &Item, tokens: &[Token<'_>]) -> Vec<Mention> {
        let lists_items = matches!(item.kind, ItemKind::Batch { .. } | ItemKind::Pipeline(_));
        let has_variables = !(lists_items || item.declares_type());
        let signature =
            self.program.names.within(Span { file, start: item.range.start, end: item.range.end });
        let parameters = signature.iter().filter(|one| matches!(one.symbol, Symbol::Local(_)));
        let mut variables: HashMap<&str, Span> =
            parameters.map(|one| (self.program.text(one.span), one.span)).collect();
        let mut found = self.families(file, tokens);
        let family_names = found.len();
        for (at, word) in tokens.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let (span, is_label) = (span_of(file, word), text_at(tokens, at, 1) == ":");
            let is_known =
                self.is_resolved(file, word) || found[..family_names].iter().any(|one| one.span == span);
            if is_known || is_label || text_at(tokens, at, -1) == "." || word.text == "_" {
                continue;
            }
            let is_variable = !is_called(tokens, at) && variables.contains_key(word.text);
            let named = self.by_spelling(file, tokens, at, lists_items).filter(|_| !is_variable);
            let may_be_new = has_variables
                && !is_called(tokens, at)
                && !word.text.starts_with(char::is_uppercase)
                && !is_keyword(word.text);
            let variable = || Symbol::Local(*variables.entry(word.text).or_insert(span));
            if let Some(symbol) = named.or_else(|| (is_variable || may_be_new).then(variable)) {
                let role = if symbol == Symbol::Local(span) { Role::Definition } else { Role::Use };
                found.push(Mention { span, symbol, role });
            }
        }
        found
    }

    /// The item or the variant that a word is likely to name, from the tokens beside it.
    pub(super) fn by_spelling(
        &self,
        file: FileId,
        tokens: &[Token<'_>],
        at: usize,
        lists_items: bool,
    ) -> Option<Symbol> {
        let (is_called, previous) = (is_called(tokens, at), text_at(tokens, at, -1));
        let wants_type =
            !is_called && (matches!(previous, ":" | "->" | "<" | "over") || text_at(tokens, at, 1) == "::");
        let fitting = self.named(file, tokens[at].text).iter().copied().filter(|one| match self.kind(*one) {
            Kind::Rule | Kind::Schedule => lists_items,
            Kind::Function => is_called || matches!(previous, "by" | "for"),
            _ => true,
        });
        fitting.min_by_key(|one| matches!(self.kind(*one), Kind::Enum | Kind::Type) != wants_type)
    }
}

pub(super) fn span_of(file: FileId, token: &Token<'_>) -> Span {
    Span { file, start: token.start, end: token.end() }
}
