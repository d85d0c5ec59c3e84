//! Reads values that are written in the language's own syntax: `Add(Num(0), Var("x"))`. An id is written `#3`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use treewright_dsl::program::{RuleKind, Shape, Type, TypeId, Variant};
use treewright_dsl::{Token, TokenKind, integer_value, nearest, term_tokens};

use super::LoadedPack;
use crate::interpret::{Concluded, Value};
use crate::runtime::grow;
use crate::{Fault, Float};

/// A mistake in a term.
pub(crate) struct Mistake {
    pub(crate) range: Range<usize>,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

type Read<T> = Result<T, Box<Mistake>>;

/// Reads values of known types, so that no variant needs its type's name.
pub(crate) struct Reader<'a> {
    pack: &'a LoadedPack,
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// How many of them have been consumed.
    consumed: usize,
    places: Option<Places>,
}

/// By its address, where each node stands in the text. The node is kept too, so that no other gets the address.
pub(crate) type Places = FxHashMap<usize, (Range<usize>, Value)>;

impl<'a> Reader<'a> {
    pub(crate) fn new(pack: &'a LoadedPack, text: &'a str) -> Self {
        let mut tokens = term_tokens(text);
        tokens.retain(|token| token.kind != TokenKind::Comment);
        Self { pack, text, tokens, consumed: 0, places: None }
    }

    /// Also notes where the nodes stand, if a lint could ask.
    pub(crate) fn with_places<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<(T, Places)> {
        let has_lints = self.pack.program().rules.iter().any(|rule| rule.kind == RuleKind::Lint);
        self.places = has_lints.then(Places::default);
        Ok((read(self)?, self.places.take().unwrap_or_default()))
    }

    /// The first of these trees that has the variant with which the text starts.
    pub(crate) fn tree_among(&self, trees: &[TypeId]) -> Option<TypeId> {
        let word = self.peek().text;
        trees.iter().copied().find(|tree| {
            let definition = &self.pack.program()[*tree];
            definition.header.name == word || definition.variants.iter().any(|variant| variant.name == word)
        })
    }

    /// The whole text as a node of one of these trees.
    pub(crate) fn only(&mut self, trees: &[TypeId]) -> Read<(TypeId, Value)> {
        let Some(tree) = self.tree_among(trees).or(trees.first().copied()) else {
            return self.mistake("the rule file has no tree".to_owned());
        };
        let node = self.value(&Type::Named(tree))?;
        self.expect("").map(|()| (tree, node))
    }

    /// The whole text as values of these types, with commas between them.
    pub(crate) fn values(&mut self, types: &[&Type]) -> Read<Vec<Value>> {
        let mut values = Vec::new();
        for ty in types {
            if !values.is_empty() {
                self.expect(",")?;
            }
            values.push(self.value(ty)?);
        }
        self.expect("").map(|()| values)
    }

    /// The whole text as nodes with commas between them.
    pub(crate) fn several(&mut self, tree: TypeId) -> Read<Vec<Value>> {
        self.sequence("", |reader, _| reader.value(&Type::Named(tree)))
    }

    /// The whole text as facts, and pairs `a ~ b`, with commas between them.
    pub(crate) fn conclusions(&mut self, tree: TypeId) -> Read<Vec<Concluded>> {
        self.sequence("", |reader, _| {
            let first = reader.value(&Type::Named(tree))?;
            if !reader.eat("~") {
                return Ok(Concluded::Fact(first));
            }
            Ok(Concluded::Equivalence(first, reader.value(&Type::Named(tree))?))
        })
    }

    /// Past the last token stand empty ones.
    fn token(&self, at: usize) -> Token<'a> {
        self.tokens.get(at).copied().unwrap_or(Token {
            kind: TokenKind::Close,
            text: "",
            start: self.text.len(),
        })
    }

    fn peek(&self) -> Token<'a> {
        self.token(self.consumed)
    }

    /// The token that a mistake points at.
    fn last(&self) -> Token<'a> {
        self.token(self.consumed.saturating_sub(1))
    }

    fn next(&mut self) -> &'a str {
        self.consumed += 1;
        self.last().text
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek().text == token && self.next() == token
    }

    /// The next word, if `separator` follows it. Both are consumed.
    fn word_before(&mut self, separator: &str) -> Option<&'a str> {
        let before = self.consumed;
        let word = self.next();
        if word.starts_with(|c: char| c.is_alphabetic() || c == '_') && self.eat(separator) {
            return Some(word);
        }
        self.consumed = before;
        None
    }

    fn expect(&mut self, token: &str) -> Read<()> {
        if self.next() == token { Ok(()) } else { self.expected(&describe(token)) }
    }

    fn mistake<T>(&self, message: String) -> Read<T> {
        Err(Box::new(Mistake { range: self.last().range(), message, help: None }))
    }

    fn expected<T>(&self, wanted: &str) -> Read<T> {
        self.mistake(format!("expected {wanted}, found {}", describe(self.last().text)))
    }

    fn built(&self, value: Result<Value, Fault>) -> Read<Value> {
        value.or_else(|fault| self.mistake(fault.to_string()))
    }

    fn sequence<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self, usize) -> Read<T>,
    ) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(grow(|| item(self, items.len()))?);
            if self.peek().text != close && self.next() != "," {
                return self.expected(&format!("`,` or {}", describe(close)));
            }
        }
        Ok(items)
    }

    fn value(&mut self, ty: &Type) -> Read<Value> {
        let program = self.pack.program();
        let value = match (ty, program.shape(ty)) {
            (Type::Named(id), Some(Shape::Tree | Shape::Enum | Shape::Record)) => return self.variant(*id),
            (Type::List(_) | Type::Set(_) | Type::Map(..), _) => return self.collection(ty),
            (Type::Tuple(types), _) => return self.tuple(types),
            (Type::Bool, _) => self.next().parse().ok().map(Value::Bool),
            (Type::Int, _) => integer_value(&self.signed()).map(Value::Int),
            (Type::Float, _) => {
                self.signed().replace('_', "").parse().ok().map(|number| Value::Float(Float(number)))
            }
            (Type::Str, _) => self.string()?,
            (_, Some(Shape::Extern)) => return self.opaque(&program.type_name(ty)),
            (_, Some(Shape::Id)) => {
                self.next().strip_prefix('#').and_then(|id| id.parse().ok()).map(Value::Id)
            }
            (Type::Option(inner), _) => match self.next() {
                "None" => Some(Value::Option(None)),
                "Some" => Some(Value::option(self.tuple(std::slice::from_ref(inner))?.field(0))),
                _ => None,
            },
            _ => {
                self.next();
                return self.mistake(format!("a `{}` cannot be written in a term", program.type_name(ty)));
            }
        };
        let hint = if program.shape(ty) == Some(Shape::Id) { ", such as `#0`" } else { "" };
        value.map_or_else(|| self.expected(&format!("a value of type `{}`{hint}", program.type_name(ty))), Ok)
    }

    fn signed(&mut self) -> String {
        let sign = if self.eat("-") { "-" } else { "" };
        [sign, self.next()].concat()
    }

    fn string(&mut self) -> Read<Option<Value>> {
        if !self.next().starts_with('"') {
            return Ok(None);
        }
        match (self.last().kind, self.last().string_value()) {
            (TokenKind::Unclosed, _) => self.mistake("this string has no end".to_owned()),
            (_, Err(_)) => self.mistake("this string holds an unknown escape".to_owned()),
            (_, Ok(content)) => Ok(Some(Value::Str(content.into()))),
        }
    }

    /// A value of an extern type, which reaches to the next separator outside its own brackets.
    fn opaque(&mut self, type_name: &str) -> Read<Value> {
        let (start, mut depth) = (self.peek().start, 0);
        loop {
            let Token { kind, text, .. } = self.peek();
            match kind {
                _ if text.is_empty() => break,
                _ if depth == 0 && (kind == TokenKind::Close || matches!(text, "," | ":")) => break,
                TokenKind::Open => depth += 1,
                TokenKind::Close => depth -= 1,
                _ => {}
            }
            self.next();
        }
        let range = start..self.last().end().max(start);
        self.pack
            .extern_value(type_name, &self.text[range.clone()])
            .map_err(|(message, help)| Box::new(Mistake { range, message, help }))
    }

    fn tuple(&mut self, types: &[Type]) -> Read<Value> {
        let mut parts = Vec::new();
        for ty in types {
            self.expect(if parts.is_empty() { "(" } else { "," })?;
            parts.push(self.value(ty)?);
        }
        self.eat(",");
        self.expect(")").map(|()| Value::Tuple(parts.into()))
    }

    fn collection(&mut self, ty: &Type) -> Read<Value> {
        let (open, close) = if matches!(ty, Type::List(_)) { ("[", "]") } else { ("{", "}") };
        self.expect(open)?;
        let types = ty.parts();
        let items = self.sequence(close, |reader, _| {
            let first = reader.value(types[0])?;
            let Some(second) = types.get(1) else { return Ok(first) };
            reader.expect(":")?;
            Ok(Value::pair(first, reader.value(second)?))
        })?;
        self.built(self.pack.machine.collection(ty, items))
    }

    fn variant(&mut self, id: TypeId) -> Read<Value> {
        let (definition, start) = (&self.pack.program()[id], self.peek().start);
        self.word_before("::");
        let name = self.next();
        let Some(variant) = definition.variants.iter().position(|variant| variant.name == name) else {
            let near = nearest(name, definition.variants.iter().map(|variant| &*variant.name));
            return self.expected(&format!("a variant of `{}`", definition.header.name)).map_err(
                |mut mistake| {
                    mistake.help = near.map(|near| format!("did you mean `{near}`?"));
                    mistake
                },
            );
        };
        let fields = self.fields(&definition.variants[variant])?;
        let (value, end) = (self.built(self.pack.machine.construct(id, variant, fields))?, self.last().end());
        if let (Some(places), Value::Node(node)) = (&mut self.places, &value) {
            places.insert(node.address(), (start..end, value.clone()));
        }
        Ok(value)
    }

    fn fields(&mut self, variant: &Variant) -> Read<Vec<Value>> {
        let mut given = vec![None; variant.fields.len()];
        if self.eat("(") {
            self.sequence(")", |reader, position| {
                let at = reader
                    .word_before(":")
                    .map_or(Some(position).filter(|at| *at < variant.compared().len()), |label| {
                        variant.field(label)
                    });
                match at.filter(|at| given.get(*at) == Some(&None)) {
                    Some(at) => reader.value(&variant.fields[at].ty).map(|value| given[at] = Some(value)),
                    None => {
                        let names: Vec<&str> = variant.compared().iter().map(|field| &*field.name).collect();
                        reader.mistake(format!(
                            "expected the fields `{}({})`",
                            variant.name,
                            names.join(", ")
                        ))
                    }
                }
            })?;
        }
        let fields =
            given.into_iter().zip(&variant.fields).map(|(value, field)| match (value, &field.default) {
                (Some(value), _) => Ok(value),
                (None, Some(default)) => self.built(self.pack.machine.constant(default)),
                (None, None) => self.mistake(format!("`{}` lacks its field `{}`", variant.name, field.name)),
            });
        fields.collect()
    }
}

fn describe(token: &str) -> String {
    if token.is_empty() { "the end".to_owned() } else { format!("`{token}`") }
}
