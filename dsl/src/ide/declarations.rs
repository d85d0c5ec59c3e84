//! Every sort of symbol in one form, and the outline of a file.

use std::collections::HashMap;

use super::Snapshot;
use crate::program::{
    BatchId, ContextId, FileId, FunctionId, FunctionKind, Header, InferenceId, Local, LoweringRuleId, PackId,
    PipelineId, RuleId, Shape, Span, Symbol, Type, TypeId,
};

/// What a name is, as far as an editor tells names apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An imported pack.
    Pack,
    /// A tree or an enum.
    Enum,
    /// Any other type.
    Type,
    /// A variant.
    Variant,
    /// A field.
    Field,
    /// Whatever is called.
    Function,
    /// A value that has a name throughout the pack.
    Constant,
    /// A rule, or a law of an inference.
    Rule,
    /// A batch or a pipeline.
    Schedule,
    /// A parameter or a variable.
    Variable,
    /// A word of the language.
    Keyword,
}

/// Something that is declared.
#[derive(Clone, Debug)]
pub struct Declaration<'p> {
    /// What it is.
    pub symbol: Symbol,
    /// Its sort.
    pub kind: Kind,
    /// Its name.
    pub name: &'p str,
    /// Its doc comment.
    pub doc: &'p str,
    /// The name's place.
    pub name_span: Span,
    /// The place of all of it, if it is an item or a law. Else that of its name.
    pub span: Span,
}

impl Snapshot {
    /// The items of a file, in order.
    pub fn outline(&self, file: FileId) -> Vec<Declaration<'_>> {
        let own = self.all_items().filter(|item| self.header(*item).is_some_and(|own| own.span.file == file));
        let mut items: Vec<Declaration<'_>> = own.filter_map(|item| self.declaration(item)).collect();
        items.sort_by_key(|item| item.span);
        items
    }

    /// The variants of a type, the fields of a record or a variant, or the laws of an inference, as far as they
    /// are written down.
    pub fn members(&self, symbol: Symbol) -> Vec<Declaration<'_>> {
        let members = self.member_symbols(symbol).into_iter().filter_map(|member| self.declaration(member));
        members.filter(|member| self.program.text(member.name_span) == member.name).collect()
    }

    pub(super) fn member_symbols(&self, symbol: Symbol) -> Vec<Symbol> {
        let program = &self.program;
        match (symbol, self.variant_of(symbol)) {
            (_, Some((id, at))) => {
                (0..program[id].variants[at].fields.len()).map(|field| Symbol::Field(id, at, field)).collect()
            }
            (Symbol::Type(id), _) => {
                (0..program[id].variants.len()).map(|at| Symbol::Variant(id, at)).collect()
            }
            (Symbol::Inference(id), _) => (0..program[id].laws.len()).map(|at| Symbol::Law(id, at)).collect(),
            _ => Vec::new(),
        }
    }

    /// The variant that a name builds or matches. A record has one.
    pub(super) fn variant_of(&self, symbol: Symbol) -> Option<(TypeId, usize)> {
        match symbol {
            Symbol::Variant(id, at) => Some((id, at)),
            Symbol::Type(id) if self.program[id].shape == Shape::Record => Some((id, 0)),
            _ => None,
        }
    }

    /// What a symbol declares.
    pub fn declaration(&self, symbol: Symbol) -> Option<Declaration<'_>> {
        let (program, kind) = (&self.program, self.kind(symbol));
        if let Some(Header { name, doc, span, name_span, .. }) = self.header(symbol) {
            return Some(Declaration { symbol, kind, name, doc, name_span: *name_span, span: *span });
        }
        let span = self.definition(symbol)?;
        let (name, doc) = match symbol {
            Symbol::Variant(id, at) => (&*program[id].variants[at].name, &*program[id].variants[at].doc),
            Symbol::Field(id, at, field) => {
                let field = &program[id].variants[at].fields[field];
                (&*field.name, &*field.doc)
            }
            _ => (program.text(span), ""),
        };
        Some(Declaration { symbol, kind, name, doc, name_span: span, span })
    }

    pub(super) fn header(&self, symbol: Symbol) -> Option<&Header> {
        let program = &self.program;
        Some(match symbol {
            Symbol::Type(id) => &program[id].header,
            Symbol::Function(id) => &program[id].header,
            Symbol::Rule(id) => &program[id].header,
            Symbol::LoweringRule(id) => &program[id].header,
            Symbol::Inference(id) => &program[id].header,
            Symbol::Law(id, at) => &program[id].laws.get(at)?.header,
            Symbol::Context(id) => &program[id].header,
            Symbol::Batch(id) => &program[id].header,
            Symbol::Pipeline(id) => &program[id].header,
            Symbol::Pack(_) | Symbol::Variant(..) | Symbol::Field(..) | Symbol::Local(_) => return None,
        })
    }

    pub(super) fn kind(&self, symbol: Symbol) -> Kind {
        match symbol {
            Symbol::Pack(_) => Kind::Pack,
            Symbol::Type(id) if matches!(self.program[id].shape, Shape::Tree | Shape::Enum) => Kind::Enum,
            Symbol::Type(_) | Symbol::Inference(_) => Kind::Type,
            Symbol::Variant(..) => Kind::Variant,
            Symbol::Field(..) => Kind::Field,
            Symbol::Function(id)
                if matches!(self.program[id].kind, FunctionKind::Const | FunctionKind::Param) =>
            {
                Kind::Constant
            }
            Symbol::Function(_) => Kind::Function,
            Symbol::Context(_) => Kind::Constant,
            Symbol::Rule(_) | Symbol::LoweringRule(_) | Symbol::Law(..) => Kind::Rule,
            Symbol::Batch(_) | Symbol::Pipeline(_) => Kind::Schedule,
            Symbol::Local(_) => Kind::Variable,
        }
    }

    /// The type of the value that a name gives, or matches.
    pub(super) fn type_of(&self, symbol: Symbol) -> Option<Type> {
        let program = &self.program;
        match symbol {
            Symbol::Variant(..) | Symbol::Type(_) => self.variant_of(symbol).map(|(id, _)| Type::Named(id)),
            Symbol::Field(id, at, field) => Some(program[id].variants[at].fields[field].ty.clone()),
            Symbol::Function(id) if program[id].kind == FunctionKind::Pattern => {
                Some(program[id].params().first()?.ty.clone())
            }
            Symbol::Function(id) => Some(program[id].result.clone()),
            Symbol::Inference(id) => Some(Type::Facts(id)),
            Symbol::Context(id) => Some(program[id].ty.clone()),
            Symbol::Local(span) => {
                self.locals().find(|local| local.span == span).map(|local| local.ty.clone())
            }
            Symbol::Pack(_) | Symbol::Rule(_) | Symbol::LoweringRule(_) | Symbol::Law(..) => None,
            Symbol::Batch(_) | Symbol::Pipeline(_) => None,
        }
    }

    pub(super) fn locals(&self) -> impl Iterator<Item = &Local> {
        let program = &self.program;
        let laws = program.inferences.iter().flat_map(|inference| &inference.laws);
        (program.functions.iter().flat_map(|function| &function.locals))
            .chain(program.promises.iter().flat_map(|promise| &promise.locals))
            .chain(program.rules.iter().flat_map(|rule| &rule.locals))
            .chain(program.contexts.iter().flat_map(|context| &context.locals))
            .chain(laws.flat_map(|law| &law.locals))
            .filter(|local| !local.name.starts_with("__"))
    }

    fn all_items(&self) -> impl Iterator<Item = Symbol> {
        let program = &self.program;
        (TypeId::all(program).map(|(id, _)| Symbol::Type(id)))
            .chain(FunctionId::all(program).map(|(id, _)| Symbol::Function(id)))
            .chain(RuleId::all(program).map(|(id, _)| Symbol::Rule(id)))
            .chain(LoweringRuleId::all(program).map(|(id, _)| Symbol::LoweringRule(id)))
            .chain(InferenceId::all(program).map(|(id, _)| Symbol::Inference(id)))
            .chain(ContextId::all(program).map(|(id, _)| Symbol::Context(id)))
            .chain(BatchId::all(program).map(|(id, _)| Symbol::Batch(id)))
            .chain(PipelineId::all(program).map(|(id, _)| Symbol::Pipeline(id)))
    }

    /// The pack that a file belongs to.
    pub fn pack_of(&self, file: FileId) -> PackId {
        let found = PackId::all(&self.program).find(|(_, pack)| pack.files.contains(&file));
        found.map_or(self.program.root(), |(id, _)| id)
    }

    /// The items and variants that a file can name, by their names. A pack's own come first.
    pub(super) fn visible(&self, file: FileId) -> &HashMap<String, Vec<Symbol>> {
        let pack = self.pack_of(file);
        self.visible[pack.0].get_or_init(|| {
            let is_imported =
                |from: PackId| self.program[pack].imports.iter().any(|(_, known)| *known == from);
            let is_visible =
                |header: &Header| header.pack == pack || (header.public && is_imported(header.pack));
            let mut items: Vec<Symbol> =
                self.all_items().filter(|item| self.header(*item).is_some_and(is_visible)).collect();
            items.sort_by_key(|item| self.header(*item).map(|header| header.pack != pack));
            let mut visible = HashMap::<String, Vec<Symbol>>::new();
            for item in items {
                let variants = self.member_symbols(item).into_iter();
                let all = variants.filter(|member| matches!(member, Symbol::Variant(..))).chain([item]);
                for one in all.filter_map(|symbol| self.declaration(symbol)) {
                    visible.entry(one.name.to_owned()).or_default().push(one.symbol);
                }
            }
            visible
        })
    }

    pub(super) fn named(&self, file: FileId, name: &str) -> &[Symbol] {
        self.visible(file).get(name).map_or(&[], Vec::as_slice)
    }
}
