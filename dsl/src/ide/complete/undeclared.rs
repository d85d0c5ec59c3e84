//! Offers for what is written before it is declared, and so is unknown to the checker.

use std::collections::HashMap;

use super::{Offers, goes_with, odds};
use crate::ide::calls::{Bracket, GATHERERS, open_after};
use crate::ide::{Kind, text_at};
use crate::program::Symbol;

impl Offers<'_> {
    /// A comprehension reads its variable before it binds it. That is often named after its type.
    pub(super) fn fields_of_any_record(&mut self, variable: &str) {
        let snapshot = self.snapshot;
        for (name, symbols) in snapshot.visible(self.file) {
            let odds = if name.to_lowercase().ends_with(variable) { odds::FIELD + odds::FITS } else { 0.0 };
            let members = symbols.iter().filter(|one| matches!(one, Symbol::Type(_)));
            let members = members.flat_map(|record| snapshot.member_symbols(*record));
            members.filter(|one| matches!(one, Symbol::Field(..))).for_each(|field| self.symbol(field, odds));
        }
    }

    /// The names that the pack's `for`s give their variables, where one is yet to come.
    pub(super) fn variables_to_come(&mut self) {
        let before = self.before;
        let awaits_for = |open: &Bracket| {
            let gathers = |name: usize| GATHERERS.iter().any(|(own, ..)| *own == before[name].text);
            let is_body = matches!(text_at(before, open.at, -2), "rule" | "lint" | "infer" | "subsumes");
            let may_gather = open.callee(before).map_or(before[open.at].text != "(" && !is_body, gathers);
            may_gather
                && open.commas == 0
                && before[open.at..].iter().all(|token| !matches!(token.text, "for" | "let" | "=>"))
        };
        if !open_after(before).iter().any(awaits_for) {
            return;
        }
        let (program, mut counts) = (&self.snapshot.program, HashMap::<&str, f32>::new());
        for local in self.snapshot.locals().filter(|local| goes_with(&local.name, self.typed)) {
            let line = program[local.span.file].text[..local.span.start]
                .rsplit(['\n', '='])
                .next()
                .unwrap_or_default();
            if line.rsplit_once("for ").is_some_and(|(_, pattern)| !pattern.contains(" in ")) {
                *counts.entry(&local.name).or_default() +=
                    if local.span.file == self.file { 4.0 } else { 1.0 };
            }
        }
        for (name, count) in counts {
            let is_near =
                before.iter().any(|token| token.text.strip_suffix('s').unwrap_or(token.text) == name);
            self.word(
                name,
                Kind::Variable,
                1.0 + count.ln_1p() / 2.0 + if is_near { odds::FIELD } else { 0.0 },
            );
        }
    }

    /// The functions that the pack calls already, and has yet to declare.
    pub(super) fn functions_to_come(&mut self) {
        let errors =
            self.snapshot.errors.iter().filter(|error| error.message.starts_with("unknown function"));
        for name in errors.filter_map(|error| error.file.text.get(error.range.clone())) {
            if name != self.typed {
                self.common_word(name, Kind::Function, odds::FITS);
            }
        }
    }
}
