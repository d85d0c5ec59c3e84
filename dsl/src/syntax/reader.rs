//! Steps through pest's pairs, and reads the smallest pieces: names, literals, types and doc comments.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use pest::iterators::Pairs;

use super::Rule;
use super::arms::Members;
use super::ast::{Literal, Name, Path, Type, TypeKind};
use super::nesting::{MAX_DECLARED_NESTING, MAX_NESTING, too_deep};
use crate::text::{Diagnostic, File, Token, TokenKind, integer_value};

pub(super) type Pair<'a> = pest::iterators::Pair<'a, Rule>;
pub(super) type Read<T> = Result<T, Diagnostic>;

pub(super) struct Reader<'a> {
    pub(super) file: &'a Arc<File>,
    /// Where in the file the text that was parsed begins.
    offset: usize,
    /// An upper bound on the depth of what is being read, within the tree of its item.
    depth: Cell<usize>,
    /// The depth within a type, a pipeline or a Rust form.
    declared_depth: Cell<usize>,
    pub(super) members: RefCell<Members>,
}

/// The children of a pair. Asking for one of a rule passes over any before it, such as punctuation.
#[derive(Clone)]
pub(super) struct Parts<'a> {
    pairs: Pairs<'a, Rule>,
    file: &'a Arc<File>,
    range: Range<usize>,
}

impl<'a> Parts<'a> {
    pub(super) fn find(&mut self, rule: Rule) -> Option<Pair<'a>> {
        let mut ahead = self.pairs.clone();
        let found = ahead.find(|pair| pair.as_rule() == rule)?;
        self.pairs = ahead;
        Some(found)
    }

    /// A child that the grammar guarantees.
    pub(super) fn take(&mut self, rule: Rule) -> Read<Pair<'a>> {
        self.find(rule).ok_or_else(|| self.malformed())
    }

    pub(super) fn next(&mut self) -> Read<Pair<'a>> {
        self.pairs.next().ok_or_else(|| self.malformed())
    }

    pub(super) fn has(&self, rule: Rule) -> bool {
        self.pairs.clone().any(|pair| pair.as_rule() == rule)
    }

    pub(super) fn all(&self, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
        self.rest().filter(move |pair| pair.as_rule() == rule)
    }

    pub(super) fn rest(&self) -> Pairs<'a, Rule> {
        self.pairs.clone()
    }

    pub(super) fn malformed(&self) -> Diagnostic {
        Diagnostic::error(self.file, self.range.clone(), "this cannot be read")
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(file: &'a Arc<File>, offset: usize) -> Self {
        Self { file, offset, depth: Cell::new(0), declared_depth: Cell::new(0), members: RefCell::default() }
    }

    pub(super) fn range(&self, pair: &Pair<'_>) -> Range<usize> {
        self.offset + pair.as_span().start()..self.offset + pair.as_span().end()
    }

    pub(super) fn name(&self, pair: &Pair<'_>) -> Name {
        Name { text: pair.as_str().to_owned(), range: self.range(pair) }
    }

    /// Reads something that lies up to `levels` deeper.
    pub(super) fn nested<T>(
        &self,
        pair: &Pair<'a>,
        levels: usize,
        read: impl FnOnce() -> Read<T>,
    ) -> Read<T> {
        self.within((&self.depth, MAX_NESTING), pair, levels, read)
    }

    /// Reads a part of a type, a pipeline or a Rust form. The bound lets later passes, and `Drop`, recurse.
    pub(super) fn nested_declaration<T>(&self, pair: &Pair<'a>, read: impl FnOnce() -> Read<T>) -> Read<T> {
        self.within((&self.declared_depth, MAX_DECLARED_NESTING), pair, 1, read)
    }

    fn within<T>(
        &self,
        (depth, limit): (&Cell<usize>, usize),
        pair: &Pair<'a>,
        levels: usize,
        read: impl FnOnce() -> Read<T>,
    ) -> Read<T> {
        let outer = depth.replace(depth.get() + levels);
        let read = if depth.get() > limit {
            Err(too_deep(self.file, self.range(pair).start, limit))
        } else {
            crate::grow(read)
        };
        depth.set(outer);
        read
    }

    pub(super) fn parts(&self, pair: Pair<'a>) -> Parts<'a> {
        Parts { range: self.range(&pair), pairs: pair.into_inner(), file: self.file }
    }

    pub(super) fn error<T>(&self, range: Range<usize>, message: &str) -> Read<T> {
        Err(Diagnostic::error(self.file, range, message))
    }

    /// The `///` lines directly above a declaration that starts its line.
    pub(super) fn doc(&self, pair: &Pair<'_>) -> String {
        let Some(above) =
            self.file.text[..self.range(pair).start].trim_end_matches([' ', '\t']).strip_suffix('\n')
        else {
            return String::new();
        };
        let lines = above.rsplit('\n').map_while(|line| line.trim().strip_prefix("///"));
        let mut lines: Vec<&str> = lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.reverse();
        lines.join("\n")
    }

    pub(super) fn path(&self, pair: Pair<'a>) -> Read<Path> {
        let mut parts = self.parts(pair);
        let first = self.name(&parts.next()?);
        Ok(match parts.find(Rule::name) {
            Some(second) => Path { qualifier: Some(first), name: self.name(&second) },
            None => self.members.borrow().meaning(&first).unwrap_or(Path { qualifier: None, name: first }),
        })
    }

    pub(super) fn literal(&self, pair: &Pair<'a>) -> Read<Literal> {
        Ok(match pair.as_rule() {
            Rule::integer => Literal::Int(self.integer(pair)?),
            Rule::float => match pair.as_str().replace('_', "").parse::<f64>() {
                Ok(number) if number.is_finite() => Literal::Float(number.to_bits()),
                _ => return self.out_of_range(pair),
            },
            Rule::string => Literal::Str(self.string(pair)?),
            _ => Literal::Bool(pair.as_str() == "true"),
        })
    }

    pub(super) fn integer<N: TryFrom<i64>>(&self, pair: &Pair<'a>) -> Read<N> {
        let number = integer_value(pair.as_str()).and_then(|number| number.try_into().ok());
        number.map_or_else(|| self.out_of_range(pair), Ok)
    }

    fn out_of_range<T>(&self, number: &Pair<'a>) -> Read<T> {
        self.error(self.range(number), "this number is out of range")
    }

    pub(super) fn string(&self, pair: &Pair<'a>) -> Read<String> {
        let token = Token { kind: TokenKind::String, text: pair.as_str(), start: self.range(pair).start };
        token.string_value().or_else(|escape| {
            self.error(escape, r#"unknown escape; a string has `\\`, `\"`, `\n`, `\r` and `\t`"#)
        })
    }

    pub(super) fn ty(&self, pair: Pair<'a>) -> Read<Type> {
        let form = self.parts(pair).next()?;
        let (rule, mut range, mut parts) = (form.as_rule(), self.range(&form), self.parts(form));
        range.end = parts.rest().next_back().map_or(range.end, |last| self.range(&last).end);
        let inner: Read<Vec<Type>> = parts
            .all(Rule::type_expr)
            .map(|inner| self.nested_declaration(&inner, || self.ty(inner.clone())))
            .collect();
        let kind = match rule {
            Rule::list_type => TypeKind::List(Box::new(inner?.pop().ok_or_else(|| parts.malformed())?)),
            Rule::tuple_type => TypeKind::Tuple(inner?),
            _ => TypeKind::Named(self.path(parts.take(Rule::path)?)?, inner?),
        };
        Ok(Type { range, kind })
    }
}
