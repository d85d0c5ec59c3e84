//! Where each name is defined and used.

use std::collections::HashMap;

use super::{
    BatchId, ContextId, FileId, FunctionId, InferenceId, LoweringRuleId, PackId, PipelineId, RuleId, Span,
    TypeId,
};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// A pack. It is defined at the start of its first file.
    Pack(PackId),
    /// A declared type. A record's name is this also where it builds or matches a value.
    Type(TypeId),
    /// A variant, by its position.
    Variant(TypeId, usize),
    /// A field, by the position of its variant and its own.
    Field(TypeId, usize, usize),
    /// A function, or one of its [like](super::FunctionKind).
    Function(FunctionId),
    /// A rule.
    Rule(RuleId),
    /// A rule of a lowering.
    LoweringRule(LoweringRuleId),
    /// An inference.
    Inference(InferenceId),
    /// An entry of an inference, by its position.
    Law(InferenceId, usize),
    /// A context.
    Context(ContextId),
    /// A batch.
    Batch(BatchId),
    /// A pipeline.
    Pipeline(PipelineId),
    /// A parameter or a variable, by its [`span`](super::Local::span).
    Local(Span),
}

/// What a name does at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It declares or binds the symbol. Each alternative of a pattern binds its variables.
    Definition,
    /// It refers to the symbol.
    Use,
}

/// A name in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// Its place.
    pub span: Span,
    /// What it stands for.
    pub symbol: Symbol,
    /// What it does there.
    pub role: Role,
}

/// Every name in the files of a program that stands for something declared. Built-in names are not among them,
/// nor are the words in strings.
#[derive(Debug, Default)]
pub struct Names {
    /// In the order of files and positions. Two spans are the same or do not overlap.
    mentions: Vec<Mention>,
    /// Positions in `mentions`.
    by_symbol: HashMap<Symbol, Vec<usize>>,
}

impl Names {
    pub(crate) fn new(mut mentions: Vec<Mention>) -> Self {
        mentions.sort_unstable();
        // A definition is no use of itself, though an implied form reads a field at its declaration.
        mentions.dedup_by_key(|one| (one.span, one.symbol));
        let mut by_symbol: HashMap<Symbol, Vec<usize>> = HashMap::new();
        for (at, mention) in mentions.iter().enumerate() {
            by_symbol.entry(mention.symbol).or_default().push(at);
        }
        Self { mentions, by_symbol }
    }

    /// The name that holds a position of a file or ends at it. One name may stand for several symbols: `.field`
    /// for that field of each variant, and the `x` of `with { x }` for a field and a variable.
    pub fn at(&self, file: FileId, offset: usize) -> &[Mention] {
        let end = self.mentions.partition_point(|one| (one.span.file, one.span.start) <= (file, offset));
        match self.mentions[..end].last().map(|last| last.span) {
            Some(span) if span.file == file && offset <= span.end => {
                &self.mentions[self.mentions.partition_point(|one| one.span < span)..end]
            }
            _ => &[],
        }
    }

    /// The names that start within a span, in order.
    pub fn within(&self, span: Span) -> &[Mention] {
        let before = |offset| {
            self.mentions.partition_point(|one| (one.span.file, one.span.start) < (span.file, offset))
        };
        &self.mentions[before(span.start)..before(span.end.max(span.start))]
    }

    /// Every place where a symbol is named, in order.
    pub fn mentions(&self, symbol: Symbol) -> impl Iterator<Item = &Mention> {
        self.by_symbol.get(&symbol).into_iter().flatten().map(|at| &self.mentions[*at])
    }

    /// Where a symbol is defined. What an `extern tree` declares by itself is defined at the tree's name.
    pub fn definition(&self, symbol: Symbol) -> Option<Span> {
        self.mentions(symbol).find(|one| one.role == Role::Definition).map(|one| one.span)
    }

    /// Where a symbol is used.
    pub fn uses(&self, symbol: Symbol) -> impl Iterator<Item = Span> {
        self.mentions(symbol).filter(|one| one.role == Role::Use).map(|one| one.span)
    }
}
