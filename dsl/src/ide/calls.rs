//! The call around a place, and the signature of what it calls. Tokens are enough, so the call may be unfinished.

use std::ops::Range;

use super::{Kind, Snapshot, code, is_called, is_name, text_at};
use crate::builtins::{Builtin, Slot};
use crate::program::{FileId, FunctionKind, Symbol, Type};
use crate::syntax::item_around;
use crate::text::{Token, TokenKind};

/// The functions that take a bare comprehension, and so have no row among the built-ins.
pub(super) const GATHERERS: [(&str, &str, &str, &str); 6] = [
    ("any", "test for x in collection", "Bool", "Whether one is true."),
    ("all", "test for x in collection", "Bool", "Whether all are true."),
    ("find", "value for x in collection", "Option<T>", "The first, as an option."),
    ("sum", "n for x in collection", "Int", "The sum of `Int`s."),
    ("union", "set for x in collection", "Set<T>", "The union of sets."),
    ("partition", "x in list: test", "([T], [T])", "The elements that match and pass, and the others."),
];

/// How something is called, built or matched.
#[derive(Debug)]
pub struct Signature {
    /// As in `take(list: [T], count: Int) -> [T]`.
    pub label: String,
    /// Each parameter's name, and its place in the label.
    pub params: Vec<(String, Range<usize>)>,
    /// The documentation.
    pub doc: String,
    /// The parameter that is being written.
    pub active: Option<usize>,
}

impl Signature {
    fn new(name: &str, params: Vec<(String, String)>, result: Option<String>, doc: &str) -> Self {
        let (mut label, mut places) = (format!("{name}("), Vec::new());
        for (name, written) in params {
            label += if places.is_empty() { "" } else { ", " };
            places.push((name, label.len()..label.len() + written.len()));
            label += &written;
        }
        label += &result.map_or(")".to_owned(), |result| format!(") -> {result}"));
        Self { label, params: places, doc: doc.to_owned(), active: None }
    }
}

/// An open bracket.
#[derive(Clone, Copy)]
pub(super) struct Bracket {
    /// Its position among the tokens.
    pub(super) at: usize,
    /// How many entries before the last one it holds so far.
    pub(super) commas: usize,
    /// Where the last one starts.
    pub(super) entry: usize,
}

impl Bracket {
    /// The position of the name whose arguments it holds.
    pub(super) fn callee(self, tokens: &[Token<'_>]) -> Option<usize> {
        self.at.checked_sub(1).filter(|name| is_name(&tokens[*name]) && is_called(tokens, *name))
    }
}

/// Brings the open brackets up to date with the token at a position.
pub(super) fn follow(open: &mut Vec<Bracket>, at: usize, token: &Token<'_>) {
    match (token.kind, open.last_mut()) {
        (TokenKind::Open, _) => open.push(Bracket { at, commas: 0, entry: at + 1 }),
        (TokenKind::Close, _) => drop(open.pop()),
        (_, Some(last)) if token.text == "," => (last.commas, last.entry) = (last.commas + 1, at + 1),
        _ => {}
    }
}

/// The brackets that are open after these tokens, the innermost last.
pub(super) fn open_after(tokens: &[Token<'_>]) -> Vec<Bracket> {
    let mut open = Vec::new();
    tokens.iter().enumerate().for_each(|(at, token)| follow(&mut open, at, token));
    open
}

impl Snapshot {
    /// The ways to go on with the innermost call around an offset. `text` may be newer than the snapshot's.
    pub fn signatures(&self, file: FileId, text: &str, offset: usize) -> Vec<Signature> {
        let offset = text.floor_char_boundary(offset);
        let tokens = code(text, item_around(text, offset).start..offset);
        let calls = open_after(&tokens).into_iter().rev();
        let mut each = calls.filter_map(|bracket| {
            let name = bracket.callee(&tokens)?;
            let declared =
                self.callee(file, text, &tokens, name).and_then(|symbol| self.signature_of(symbol));
            let mut signatures =
                declared.map_or_else(|| builtin_signatures(tokens[name].text), |one| vec![one]);
            let label = (text_at(&tokens, bracket.entry, 1) == ":").then(|| tokens[bracket.entry].text);
            for signature in &mut signatures {
                let labelled = signature.params.iter().position(|(name, _)| Some(&**name) == label);
                signature.active =
                    labelled.or(Some(bracket.commas)).filter(|at| *at < signature.params.len());
            }
            signatures.sort_by_key(|signature| signature.active.is_none());
            Some(signatures).filter(|signatures| !signatures.is_empty())
        });
        each.next().unwrap_or_default()
    }

    /// What the name at a position calls. The checker knows best, if it has seen the text up to there.
    pub(super) fn callee(&self, file: FileId, text: &str, tokens: &[Token<'_>], at: usize) -> Option<Symbol> {
        let end = tokens[at].end();
        let is_seen = self.program[file].text.get(..end) == Some(&text[..end]);
        let known = self.program.names.at(file, tokens[at].start).first().filter(|_| is_seen);
        known.map(|one| one.symbol).or_else(|| self.by_spelling(file, tokens, at, false))
    }

    pub(super) fn signature_of(&self, symbol: Symbol) -> Option<Signature> {
        let (program, declaration) = (&self.program, self.declaration(symbol)?);
        let param = |name: &str, ty: &Type| (name.to_owned(), format!("{name}: {}", program.type_name(ty)));
        let (params, result) = match (symbol, self.variant_of(symbol)) {
            (_, Some((id, at))) => {
                let fields = program[id].variants[at].fields.iter().map(|field| {
                    let (name, written) = param(&field.name, &field.ty);
                    let default = field
                        .default
                        .as_ref()
                        .filter(|_| !field.carried)
                        .map(|value| format!(" = {}", program.text(value.span)));
                    (name, written + &default.unwrap_or_default())
                });
                (fields.collect(), None)
            }
            (Symbol::Function(id), _) if declaration.kind == Kind::Function => {
                let function = &program[id];
                let params =
                    if function.kind == FunctionKind::Pattern { &function.fields } else { function.params() };
                let params = params.iter().map(|one| param(&one.name, &one.ty));
                (params.collect(), Some(program.type_name(&self.type_of(symbol)?)))
            }
            (Symbol::Inference(id), _) => {
                (vec![param("facts", &Type::List(program[id].fact.clone().into()))], None)
            }
            _ => return None,
        };
        Some(Signature::new(declaration.name, params, result, declaration.doc))
    }
}

pub(super) fn builtin_signatures(name: &str) -> Vec<Signature> {
    let rows = Builtin::functions(name).map(Builtin::row).map(|row| {
        let params = row.params.iter().map(|&(name, slot)| match slot {
            Slot::TreeName | Slot::IdName => (name.to_owned(), name.to_owned()),
            _ => (name.to_owned(), format!("{name}: {}", slot_name(slot))),
        });
        Signature::new(name, params.collect(), Some(slot_name(row.result)), row.doc)
    });
    let gatherers = GATHERERS.iter().filter(|(own, ..)| *own == name).map(|&(_, param, result, doc)| {
        Signature::new(name, vec![(String::new(), param.to_owned())], Some(result.to_owned()), doc)
    });
    rows.chain(gatherers).collect()
}

fn slot_name(slot: Slot) -> String {
    match slot {
        Slot::Ordered | Slot::Node => "T".to_owned(),
        Slot::TreeName | Slot::IdName => "U".to_owned(),
        Slot::FactIds => "Set<Id>".to_owned(),
        Slot::List(inner) => format!("[{}]", slot_name(*inner)),
        Slot::Set(inner) => format!("Set<{}>", slot_name(*inner)),
        Slot::Optional(inner) => format!("Option<{}>", slot_name(*inner)),
        Slot::Map(key, value) => format!("Map<{}, {}>", slot_name(*key), slot_name(*value)),
        Slot::Pair(first, second) => format!("({}, {})", slot_name(*first), slot_name(*second)),
        plain => format!("{plain:?}"),
    }
}
