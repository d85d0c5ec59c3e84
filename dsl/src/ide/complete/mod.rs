//! What may be written at the cursor. The grammar says which sort of thing comes next. Then a marker takes the place
//! of the word, the item is finished, and the checker says what it expects of the marker.

mod undeclared;

use std::collections::HashSet;
use std::ops::Range;

use super::calls::{GATHERERS, builtin_signatures, open_after};
use super::{Kind, Snapshot, code, is_name, text_at};
use crate::builtins::{Builtin, Notation};
use crate::check::{Sight, built_in_types, look};
use crate::program::{FileId, FunctionKind, Local, Program, Span, Symbol, Type};
use crate::syntax::{Next, finish, is_keyword, item_around};
use crate::text::{Token, TokenKind, tokens};

const MARKER: &str = "__cursor";

const STARTS_OF_VALUES: [&str; 6] = ["if", "match", "transform", "collect", "true", "false"];

/// How likely an offer is, as a logarithm. Half the logarithm of how often the pack has it is added.
mod odds {
    pub(super) const VARIABLE: f32 = 6.0;
    pub(super) const KEYWORD: f32 = 4.0;
    pub(super) const FIELD: f32 = 3.0;
    /// It has the type that is expected.
    pub(super) const FITS: f32 = 2.0;
    /// It is declared in this file, or stands in this item already.
    pub(super) const NEAR: f32 = 0.75;
    /// Its first parameter has the type of a variable.
    pub(super) const APPLIES: f32 = 0.75;
}

/// The offers for one place.
#[derive(Debug, Default)]
pub struct Completion {
    /// What an offer replaces: the word at the cursor, up to it.
    pub range: Range<usize>,
    /// Those that go with that word, the most likely first.
    pub offers: Vec<Offer>,
}

/// A word that may be written.
#[derive(Debug)]
pub struct Offer {
    /// The word.
    pub name: String,
    /// Its sort.
    pub kind: Kind,
    /// Its type or its signature.
    pub detail: String,
    /// Its documentation.
    pub doc: String,
    odds: f32,
}

impl Snapshot {
    /// Completes the word before an offset. `text` may be newer than the snapshot's: only the item at the offset is
    /// read from it.
    pub fn complete(&self, file: FileId, text: &str, offset: usize) -> Completion {
        let offset = text.floor_char_boundary(offset);
        let item = item_around(text, offset);
        let (text, offset) = (&text[item.clone()], offset - item.start);
        let touched = tokens(text).into_iter().find(|token| token.start < offset && offset <= token.end());
        let word = match touched {
            Some(word) if is_name(&word) => word.range(),
            Some(Token { kind: TokenKind::Open | TokenKind::Close | TokenKind::Symbol, .. }) | None => {
                offset..offset
            }
            Some(_) => return Completion::default(),
        };
        let before = code(text, 0..word.start);
        let mut offers = Offers {
            snapshot: self,
            file,
            typed: &text[word.start..offset],
            before: &before,
            all: Vec::new(),
        };
        offers.gather(text, word.clone());
        Completion { range: item.start + word.start..item.start + offset, offers: offers.sorted() }
    }

    /// The type of a variable in an item that the checker could not read as it stands.
    pub(super) fn type_in_broken_item(&self, variable: Span) -> Option<Type> {
        let item = self.item_at(variable.file, variable.start)?.extent();
        let word = variable.start - item.start..variable.end - item.start;
        let (_, sight) = self.sight(&self.program[variable.file].text[item], word)?;
        let known = sight.scope.iter().find(|local| local.name == self.program.text(variable));
        known.map(|local| local.ty.clone()).or(sight.expected.filter(|_| sight.is_pattern))
    }

    /// What the checker sees at a word of an item.
    fn sight(&self, item: &str, word: Range<usize>) -> Option<(Program, Sight)> {
        let marked = [&item[..word.start], MARKER, &item[word.end..]].concat();
        let (file, item) = finish(&marked, word.start + MARKER.len())?;
        look(&self.unit, file, &item, word.start)
    }
}

struct Offers<'a> {
    snapshot: &'a Snapshot,
    file: FileId,
    typed: &'a str,
    /// The item's tokens before the word.
    before: &'a [Token<'a>],
    all: Vec<Offer>,
}

impl<'a> Offers<'a> {
    fn gather(&mut self, item: &str, word: Range<usize>) {
        let previous = text_at(self.before, self.before.len(), -1);
        if previous == "::" {
            return self.qualified(text_at(self.before, self.before.len(), -2));
        }
        // These two are keywords only once a value follows.
        let known =
            if matches!(previous, "transform" | "collect") { "const C: T =" } else { &item[..word.start] };
        let Some(next) = Next::after(known) else { return self.after_a_mistake() };
        let keywords =
            next.keywords.iter().filter(|word| !(next.is_value && STARTS_OF_VALUES.contains(&word.as_str())));
        keywords.for_each(|keyword| self.word(keyword, Kind::Keyword, odds::KEYWORD));
        if next.is_type {
            self.types();
        } else if next.is_value || next.is_pattern || previous == "." {
            let (program, sight) = self.snapshot.sight(item, word).unwrap_or_default();
            match &sight.fields {
                Some(fields) => fields.iter().for_each(|field| self.symbol(*field, odds::FIELD + odds::FITS)),
                None if previous == "." => {
                    self.fields_of_any_record(text_at(self.before, self.before.len(), -2))
                }
                None => self
                    .updated_variable()
                    .into_iter()
                    .for_each(|variable| self.fields_of_any_record(variable)),
            }
            if previous != "." {
                self.variables(&program, &sight);
                self.labels(next.is_pattern);
                let expected = sight.expected.as_ref().filter(|ty| ty.is_known()).map(|ty| match ty {
                    // The bracket was closed at once, but it starts the tuple.
                    Type::Tuple(parts) if self.opens_group() => &parts[0],
                    other => other,
                });
                if next.is_pattern { self.patterns(expected) } else { self.values(expected, &sight.scope) }
            }
        } else if next.is_path {
            self.paths(previous);
        }
    }

    /// The item has an error before the cursor, so all that can be said is which names exist.
    fn after_a_mistake(&mut self) {
        let names = self.before.iter().filter(|word| is_name(word) && !is_keyword(word.text));
        let (snapshot, file) = (self.snapshot, self.file);
        for word in names.filter(|word| snapshot.named(file, word.text).is_empty()) {
            self.word(word.text, Kind::Variable, odds::VARIABLE);
        }
        self.values(None, &[]);
        self.types();
        self.declared(|_, _| Some(0.0));
    }

    /// The word before the `with` whose next field starts here.
    fn updated_variable(&self) -> Option<&'a str> {
        let open = open_after(self.before).pop().filter(|open| open.entry == self.before.len())?;
        (text_at(self.before, open.at, -1) == "with").then(|| text_at(self.before, open.at, -2))
    }

    fn opens_group(&self) -> bool {
        let last = open_after(self.before).pop().filter(|open| open.at + 1 == self.before.len());
        last.is_some_and(|open| self.before[open.at].text == "(" && open.callee(self.before).is_none())
    }

    fn qualified(&mut self, qualifier: &str) {
        let (snapshot, file) = (self.snapshot, self.file);
        let imports = &snapshot.program[snapshot.pack_of(file)].imports;
        let pack = imports.iter().find(|(path, _)| path.rsplit("::").next() == Some(qualifier));
        self.declared(|symbol, _| {
            let owner = snapshot.variant_of(symbol).map_or(symbol, |(id, _)| Symbol::Type(id));
            let header = snapshot.header(owner)?;
            let is_within = owner != symbol && header.name == qualifier;
            (is_within || pack.is_some_and(|(_, pack)| header.pack == *pack)).then_some(0.0)
        });
    }

    fn types(&mut self) {
        built_in_types().for_each(|name| self.word(name, Kind::Type, odds::KEYWORD));
        self.declared(|_, kind| matches!(kind, Kind::Enum | Kind::Type).then_some(0.0));
    }

    /// Where nothing but the name of an item or a variant can stand.
    fn paths(&mut self, previous: &str) {
        let mut words = self.before.iter().map(|token| token.text).filter(|word| *word != "pub");
        let (item, own_name, program) = (words.next(), words.next(), &self.snapshot.program);
        let is_itself = |name: &str| Some(name) == own_name;
        if (item, previous) == (Some("batch"), "by") {
            self.word("size", Kind::Function, 0.0);
        }
        self.declared(|symbol, kind| {
            let fits = match (item, previous, symbol) {
                (Some("batch"), "by", Symbol::Function(id)) => {
                    matches!(program[id].kind, FunctionKind::Property | FunctionKind::EagerProperty)
                        && program[id].result == Type::Int
                }
                (Some("batch"), "by", _) => false,
                (Some("batch"), _, Symbol::Rule(_)) => true,
                (Some("batch" | "pipeline"), _, Symbol::Batch(id)) => !is_itself(&program[id].header.name),
                (Some("pipeline"), _, Symbol::Pipeline(id)) => !is_itself(&program[id].header.name),
                (Some("batch" | "pipeline"), ..) => false,
                (_, "by" | "for" | "holds", _) => kind == Kind::Function,
                _ => matches!(kind, Kind::Variant | Kind::Function),
            };
            // Few rules are listed twice.
            let is_left_out = kind != Kind::Variant && program.names.uses(symbol).next().is_none();
            fits.then_some(if is_left_out { 2.0 * odds::FITS } else { 0.0 })
        });
    }

    fn variables(&mut self, program: &Program, sight: &Sight) {
        for (age, local) in
            sight.scope.iter().enumerate().filter(|(_, local)| goes_with(&local.name, self.typed))
        {
            let fits = if sight.expected.as_ref() == Some(&local.ty) { odds::FITS } else { 0.0 };
            let (name, detail) = (local.name.clone(), program.type_name(&local.ty));
            let odds = odds::VARIABLE + fits + 1.0 / (1.0 + age as f32);
            self.all.push(Offer { name, kind: Kind::Variable, detail, doc: String::new(), odds });
        }
    }

    /// The fields of the variant whose next argument starts here. In a pattern they make good names for variables too.
    fn labels(&mut self, is_pattern: bool) {
        let (snapshot, before) = (self.snapshot, self.before);
        let Some(open) = open_after(before).pop().filter(|open| open.entry == before.len()) else { return };
        let callee =
            open.callee(before).and_then(|name| snapshot.by_spelling(self.file, before, name, false));
        for (at, field) in callee.into_iter().flat_map(|one| snapshot.member_symbols(one)).enumerate() {
            if at >= open.commas && matches!(field, Symbol::Field(..)) {
                self.symbol(
                    field,
                    if is_pattern && at == open.commas { odds::FIELD + odds::FITS } else { 0.0 },
                );
            }
        }
    }

    fn patterns(&mut self, expected: Option<&Type>) {
        let snapshot = self.snapshot;
        self.declared(|symbol, _| {
            let is_named =
                matches!(symbol, Symbol::Function(id) if snapshot.program[id].kind == FunctionKind::Pattern);
            let fits = expected.is_none() || snapshot.type_of(symbol).as_ref() == expected;
            (fits && (is_named || snapshot.variant_of(symbol).is_some())).then_some(odds::FITS)
        });
        if matches!(expected, None | Some(Type::Option(_))) {
            ["Some", "None"].into_iter().for_each(|name| self.word(name, Kind::Variant, 2.0 * odds::KEYWORD));
        }
        if matches!(expected, None | Some(Type::Bool)) {
            ["true", "false"].into_iter().for_each(|name| self.word(name, Kind::Keyword, odds::KEYWORD));
        }
    }

    fn values(&mut self, expected: Option<&Type>, scope: &[Local]) {
        let snapshot = self.snapshot;
        self.declared(|symbol, _| match symbol {
            Symbol::Function(id) if snapshot.program[id].kind == FunctionKind::Pattern => None,
            _ => {
                let first = if let Symbol::Function(id) = symbol {
                    snapshot.program[id].params().first()
                } else {
                    None
                };
                let applies = first.is_some_and(|first| scope.iter().any(|local| local.ty == first.ty));
                let fits = Some(&snapshot.type_of(symbol)?) == expected;
                Some(if fits { odds::FITS } else { 0.0 } + if applies { odds::APPLIES } else { 0.0 })
            }
        });
        self.variables_to_come();
        self.functions_to_come();
        let wants_option = if matches!(expected, Some(Type::Option(_))) { 2.0 * odds::FITS } else { 0.0 };
        ["Some", "None"].into_iter().for_each(|name| self.common_word(name, Kind::Variant, wants_option));
        let is_test = matches!(text_at(self.before, self.before.len(), -1), "if" | "!" | "&&" | "||");
        for name in STARTS_OF_VALUES {
            self.common_word(name, Kind::Keyword, if is_test { -odds::FITS } else { 0.0 });
        }
        let rows = Builtin::ALL.iter().filter(|one| matches!(one.row().notation, Notation::Function(_)));
        let names = rows.map(|one| one.name()).chain(GATHERERS.map(|(name, ..)| name));
        for name in names.filter(|name| goes_with(name, self.typed)) {
            let Some(signature) = builtin_signatures(name).into_iter().next() else { continue };
            let result = expected.map(|ty| format!("-> {}", snapshot.program.type_name(ty)));
            let fits =
                if result.is_some_and(|end| signature.label.ends_with(&end)) { odds::FITS } else { 0.0 };
            let (name, detail, odds) = (name.to_owned(), signature.label, self.popularity(name) + fits);
            self.all.push(Offer { name, kind: Kind::Function, detail, doc: signature.doc, odds });
        }
        // `fresh` and `children` take the name of a type.
        let callee = open_after(self.before).pop().and_then(|open| open.callee(self.before));
        if callee.is_some_and(|name| matches!(self.before[name].text, "fresh" | "children")) {
            self.declared(|symbol, _| matches!(symbol, Symbol::Type(_)).then_some(2.0 * odds::FITS));
        }
    }

    /// Offers the visible items and variants that `odds` gives any.
    fn declared(&mut self, odds: impl Fn(Symbol, Kind) -> Option<f32>) {
        let (snapshot, typed) = (self.snapshot, self.typed);
        let named = snapshot.visible(self.file).iter().filter(|(name, _)| goes_with(name, typed));
        for &symbol in named.flat_map(|(_, symbols)| symbols) {
            if let Some(odds) = odds(symbol, snapshot.kind(symbol)) {
                self.symbol(symbol, odds);
            }
        }
    }

    fn symbol(&mut self, symbol: Symbol, odds: f32) {
        let snapshot = self.snapshot;
        let Some(one) = snapshot.declaration(symbol).filter(|one| goes_with(one.name, self.typed)) else {
            return;
        };
        let uses =
            snapshot.program.names.uses(symbol).map(|span| if span.file == self.file { 4.0 } else { 1.0 });
        let is_near = one.span.file == self.file || self.before.iter().any(|token| token.text == one.name);
        let odds = odds + uses.sum::<f32>().ln_1p() / 2.0 + if is_near { odds::NEAR } else { 0.0 };
        let detail = snapshot.describe(symbol);
        let detail =
            detail.split(['{', '\n']).next().unwrap_or_default().trim_start_matches("pub ").trim_end();
        self.all.push(Offer {
            name: one.name.into(),
            kind: one.kind,
            detail: detail.into(),
            doc: one.doc.into(),
            odds,
        });
    }

    /// A word that nothing declares, and so nothing has counted.
    fn common_word(&mut self, name: &str, kind: Kind, odds: f32) {
        if goes_with(name, self.typed) {
            self.word(name, kind, odds + self.popularity(name));
        }
    }

    fn popularity(&self, word: &str) -> f32 {
        // Searching every file for every word would take too long.
        if self.typed.is_empty() {
            return 0.0;
        }
        let program = &self.snapshot.program;
        let counts = self.snapshot.files().map(|file| {
            let text = &program[file].text;
            let is_whole = |(at, _): &(usize, &str)| {
                text[..*at].ends_with([' ', '(', '!'])
                    && text[at + word.len()..].starts_with(if is_keyword(word) { ' ' } else { '(' })
            };
            text.match_indices(word).filter(is_whole).count() * if file == self.file { 4 } else { 1 }
        });
        (counts.sum::<usize>() as f32).ln_1p() / 2.0
    }

    fn word(&mut self, name: &str, kind: Kind, odds: f32) {
        if goes_with(name, self.typed) {
            self.all.push(Offer {
                name: name.to_owned(),
                kind,
                detail: String::new(),
                doc: String::new(),
                odds,
            });
        }
    }

    /// Those that start with what was typed come first. Each name comes once.
    fn sorted(mut self) -> Vec<Offer> {
        let is_loose = |offer: &Offer| !offer.name.starts_with(self.typed);
        self.all.sort_by(|one, other| {
            let by_start = is_loose(one).cmp(&is_loose(other));
            by_start.then(other.odds.total_cmp(&one.odds)).then_with(|| one.name.cmp(&other.name))
        });
        let mut seen = HashSet::new();
        self.all.retain(|offer| seen.insert(offer.name.clone()));
        self.all
    }
}

/// Whether a name has the typed letters in their order, from the start of one of its words on, whatever their case.
fn goes_with(name: &str, typed: &str) -> bool {
    let same = |one: char, other: char| one.to_lowercase().eq(other.to_lowercase());
    let Some(first) = typed.chars().next() else { return true };
    let starts_word = |at: usize, c: char| at == 0 || c.is_uppercase() || name[..at].ends_with('_');
    let start = name.char_indices().find(|(at, c)| same(*c, first) && starts_word(*at, *c));
    start.is_some_and(|(at, _)| {
        let mut rest = name[at..].chars();
        typed.chars().all(|wanted| rest.any(|c| same(c, wanted)))
    })
}
