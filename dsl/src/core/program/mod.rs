//! The checked program: every name resolved, every value typed. Both back ends start from here.
//!
//! Entities live in tables of the [`Program`] and are named by small ids, which index it. Their bodies are in
//! the [core form](crate::core).

mod names;
mod types;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

pub use names::{Mention, Names, Role, Symbol};
pub use types::{Bulk, Field, Shape, Type, TypeDef, Variant};

use crate::core::{Arm, Clause, Expr, ExprKind, Pattern};
pub use crate::syntax::ast::{Direction, Example, Expected, Repetition, RuleKind};
pub use crate::syntax::forms::{Binding, Foreign, Form, FormKind, RustType};
use crate::text::{Diagnostic, File};
pub use crate::text::{FileId, Span};

macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident: $id:ident => $entity:ty,)*) => {
        /// A pack and all that it imports.
        #[derive(Debug, Default)]
        pub struct Program {
            /// The files of all packs.
            pub files: Vec<Arc<File>>,
            /// Where each name in them is defined and used.
            pub names: Names,
            $($(#[$doc])* pub $table: Vec<$entity>,)*
        }
        $(
            #[doc = concat!("A position in [`Program::", stringify!($table), "`].")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(pub usize);

            impl Index<$id> for Program {
                type Output = $entity;

                fn index(&self, id: $id) -> &$entity {
                    &self.$table[id.0]
                }
            }

            impl IndexMut<$id> for Program {
                fn index_mut(&mut self, id: $id) -> &mut $entity {
                    &mut self.$table[id.0]
                }
            }

            impl $id {
                /// Every entry of the table, with its id.
                pub fn all(program: &Program) -> impl Iterator<Item = (Self, &$entity)> {
                    program.$table.iter().enumerate().map(|(index, entity)| (Self(index), entity))
                }
            }
        )*
    };
}

tables! {
    /// Each pack after those that it imports.
    packs: PackId => Pack,
    /// Trees, enums, records, ids and extern types.
    types: TypeId => TypeDef,
    /// Functions, constants, properties, parameters, named patterns and lowerings.
    functions: FunctionId => Function,
    /// Rewrite rules and lints.
    rules: RuleId => Rule,
    /// The rules of lowerings.
    lowering_rules: LoweringRuleId => LoweringRule,
    /// Inferences, with their rules.
    inferences: InferenceId => Inference,
    /// The entries of each `ensures`.
    promises: PromiseId => Promise,
    /// Contexts.
    contexts: ContextId => Context,
    /// Batches.
    batches: BatchId => Batch,
    /// Pipelines.
    pipelines: PipelineId => Pipeline,
}

impl Index<FileId> for Program {
    type Output = Arc<File>;

    fn index(&self, id: FileId) -> &Arc<File> {
        &self.files[id.0]
    }
}

impl Program {
    /// The pack that was checked, as opposed to those that it imports.
    pub fn root(&self) -> PackId {
        PackId(self.packs.len().saturating_sub(1))
    }

    /// The source text of a span.
    pub fn text(&self, span: Span) -> &str {
        &self[span.file].text[span.range()]
    }

    /// An error at a span.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&self[span.file], span.range(), message)
    }

    /// Each item that may have examples, with those that it has.
    pub fn examples(&self) -> impl Iterator<Item = (&Header, &[Example])> {
        let laws = self.inferences.iter().flat_map(|inference| &inference.laws);
        (self.rules.iter().map(|rule| (&rule.header, &rule.examples[..])))
            .chain(self.lowering_rules.iter().map(|rule| (&rule.header, &rule.examples[..])))
            .chain(laws.map(|law| (&law.header, &law.examples[..])))
            .chain(self.batches.iter().map(|batch| (&batch.header, &batch.examples[..])))
            .chain(self.pipelines.iter().map(|pipeline| (&pipeline.header, &pipeline.examples[..])))
            .chain(self.functions.iter().map(|function| (&function.header, &function.examples[..])))
    }

    /// The meanings of a tree, in the order of their declaration.
    pub fn meanings<'p>(&'p self, tree: &'p Type) -> impl Iterator<Item = FunctionId> + 'p {
        let is_of = move |one: &Function| {
            one.is_meaning() && one.params().first().is_some_and(|node| node.ty == *tree)
        };
        FunctionId::all(self).filter(move |(_, function)| is_of(function)).map(|(id, _)| id)
    }

    /// What is promised of a function.
    pub fn promises_of(&self, function: FunctionId) -> impl Iterator<Item = PromiseId> {
        PromiseId::all(self).filter(move |(_, promise)| promise.subject == function).map(|(id, _)| id)
    }

    /// What a run knows a parameter by, in compiled and in interpreted code.
    pub fn param_key(&self, param: FunctionId) -> u64 {
        let Function { header, result, .. } = &self[param];
        let identity = (&self[header.pack].key, &header.name, self.type_name(result));
        BuildHasherDefault::<DefaultHasher>::default().hash_one(identity)
    }

    /// The rules of a batch in order, those of the batches in it included.
    pub fn rules_of(&self, batch: BatchId) -> Vec<RuleId> {
        let entries = self[batch].entries.iter().flat_map(|entry| match entry {
            BatchEntry::Rule(rule) => vec![*rule],
            BatchEntry::Batch(inner) => crate::grow(|| self.rules_of(*inner)),
        });
        entries.collect()
    }
}

/// Files that share a namespace and are compiled together.
#[derive(Debug)]
pub struct Pack {
    /// The key of its [`Unit`](crate::Unit).
    pub key: String,
    /// Its files.
    pub files: Vec<FileId>,
    /// The packs that it imports, each under its Rust path.
    pub imports: Vec<(String, PackId)>,
    /// The first kind number that neither its `pub` trees nor those of its imports use.
    pub next_kind: u32,
    /// What the checker came across that is likely a mistake. [`lint`](crate::lint) reports it.
    pub warnings: Vec<(Span, Diagnostic)>,
}

/// What every declaration has.
#[derive(Clone, Debug)]
pub struct Header {
    /// The name.
    pub name: String,
    /// The doc comment, without its slashes.
    pub doc: String,
    /// Whether it leaves its pack.
    pub public: bool,
    /// Its pack.
    pub pack: PackId,
    /// The whole declaration, without the doc comment.
    pub span: Span,
    /// The name in it.
    pub name_span: Span,
}

/// A position in the `locals` of the declaration around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub usize);

/// A variable.
#[derive(Clone, Debug)]
pub struct Local {
    /// The name.
    pub name: String,
    /// The type.
    pub ty: Type,
    /// Where it is first bound.
    pub span: Span,
    /// Whether a list pattern binds it to a run, as in `..rest`.
    pub is_run: bool,
}

/// A function, or one of its [like](FunctionKind).
#[derive(Debug)]
pub struct Function {
    /// Its name and place.
    pub header: Header,
    /// Which of them it is.
    pub kind: FunctionKind,
    /// Its variables. The first `arity` are the parameters.
    pub locals: Vec<Local>,
    /// The number of parameters.
    pub arity: usize,
    /// The fields of a named pattern.
    pub fields: Vec<Local>,
    /// What it returns.
    pub result: Type,
    /// Its value. Externs, the functions of an interface and those with a syntax error have none.
    pub body: Option<Expr>,
    /// What a call may do besides returning a value.
    pub effects: Effects,
    /// Its examples. An input is a call's arguments, and none is [`Expected::Unchanged`].
    pub examples: Vec<Example>,
}

impl Function {
    /// The parameters.
    pub fn params(&self) -> &[Local] {
        &self.locals[..self.arity]
    }

    /// Whether it is a `meaning`.
    pub fn is_meaning(&self) -> bool {
        matches!(self.kind, FunctionKind::Meaning { .. })
    }

    /// The arms of a body that is a `match`, as that of a lowering is.
    pub fn arms(&self) -> &[Arm] {
        if let Some(Expr { kind: ExprKind::Match(_, arms), .. }) = &self.body { arms } else { &[] }
    }
}

/// The forms of [`Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// `fn`
    Plain,
    /// `extern fn`: the host supplies it.
    Extern,
    /// `const`: a function of no parameters, used without brackets.
    Const,
    /// `property`: a function of one node, computed when first asked for and then kept.
    Property,
    /// `eager property`: computed when the node is built, in the order of declaration. It cannot fail.
    EagerProperty,
    /// `param`: a constant that a run may set. Its body is the default, if it has one.
    Param,
    /// `pattern`: a function of the value that is matched. It gives a list with the fields of each way to match,
    /// as a tuple if there are several. Without fields, it gives whether there is a way.
    Pattern,
    /// `lowering`: a `match` on its first parameter, with the arms of its rules.
    Lowering,
    /// `meaning`: a function of a node, which rules keep wherever it is neither `None` nor a fault.
    Meaning {
        /// Whether the lists in its result are compared as bags.
        unordered: bool,
    },
}

/// An entry of an `ensures`. It holds of each call that returns, unless it faults itself.
#[derive(Debug)]
pub struct Promise {
    /// The pack that states it.
    pub pack: PackId,
    /// Its place.
    pub span: Span,
    /// The function that it is about.
    pub subject: FunctionId,
    /// Its variables: the subject's parameters, `result`, the arbitrary ones, and then all others.
    pub locals: Vec<Local>,
    /// Those that a `for name: Type` gives every value of their types.
    pub arbitrary: Range<usize>,
    /// A `Bool`, which is true. Or, for `a ~ b`, a list of pairs of nodes, of which the first keeps the meanings
    /// of the second.
    pub claim: Expr,
}

/// A rule of a lowering.
#[derive(Debug)]
pub struct LoweringRule {
    /// Its name and place.
    pub header: Header,
    /// Its lowering.
    pub lowering: FunctionId,
    /// Which of the lowering's [arms](Function::arms) are its own.
    pub arms: Range<usize>,
    /// Its examples. An input is the lowering's arguments.
    pub examples: Vec<Example>,
}

/// What a call of a function may do, directly or through those that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Draw a `fresh` id.
    pub fresh: bool,
    /// End in a fault.
    pub fallible: bool,
    /// Build a node.
    pub builds: bool,
    /// Read a parameter of the run.
    pub reads_param: bool,
    /// Call the function itself again.
    pub recursive: bool,
    /// Pay for work. That is a fault once the budget is spent, unless it is done for an eager property.
    pub charges: bool,
    /// How many calls within it are paid for when it starts. Most functions have too few to count.
    pub calls: usize,
}

/// A rewrite rule or a lint.
#[derive(Debug)]
pub struct Rule {
    /// Its name and place.
    pub header: Header,
    /// What it is meant to do. The arms of a lint give a `Str`.
    pub kind: RuleKind,
    /// The tree that it rewrites. Unknown for a rule of an interface.
    pub tree: Type,
    /// Its variables.
    pub locals: Vec<Local>,
    /// The first that matches gives the result. If that equals the input, the rule has not fired.
    pub arms: Vec<Arm>,
    /// The contexts that it reads, and those that they read.
    pub contexts: Vec<ContextId>,
    /// Its examples.
    pub examples: Vec<Example>,
}

/// A type of sets of facts, and the rules that close them.
#[derive(Debug)]
pub struct Inference {
    /// Its name and place.
    pub header: Header,
    /// The type of a fact: a tree.
    pub fact: Type,
    /// The eager property that gives the ids which a fact mentions.
    pub by: Option<FunctionId>,
    /// The function that says whether a fact is true.
    pub holds: Option<FunctionId>,
    /// Its `infer`, `subsumes` and `spell` entries.
    pub laws: Vec<Law>,
}

/// An entry of an [`Inference`].
#[derive(Debug)]
pub struct Law {
    /// Its name and place.
    pub header: Header,
    /// Its variables.
    pub locals: Vec<Local>,
    /// A pattern for each fact that it draws on. They share their variables.
    pub premises: Vec<Pattern>,
    /// Guards and bindings.
    pub clauses: Vec<Clause>,
    /// What holds for each way to pass them.
    pub conclusion: Conclusion,
    /// Its examples.
    pub examples: Vec<Example>,
}

impl Law {
    /// The outermost expressions of the clauses, the conclusion and the premises.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let calls = self.premises.iter().chain(self.clauses.iter().filter_map(Clause::pattern));
        let values = self.clauses.iter().map(|clause| &clause.value);
        values.chain(self.concluded()).chain(calls.flat_map(Pattern::calls))
    }

    /// The expressions of the conclusion.
    pub fn concluded(&self) -> Vec<&Expr> {
        match &self.conclusion {
            Conclusion::Fact(fact) | Conclusion::Spelling(fact) => vec![fact],
            Conclusion::Equivalence(left, right) => vec![left, right],
            Conclusion::Subsumes => Vec::new(),
        }
    }
}

/// What a [`Law`] concludes.
#[derive(Debug)]
pub enum Conclusion {
    /// `infer .. => fact`
    Fact(Expr),
    /// `infer .. => a ~ b`
    Equivalence(Expr, Expr),
    /// `subsumes`: the first of two premises implies the second.
    Subsumes,
    /// `spell a ~ b => fact`: the two premises are identical atoms, and this fact says so.
    Spelling(Expr),
}

/// A value that flows down a tree.
#[derive(Debug)]
pub struct Context {
    /// Its name and place.
    pub header: Header,
    /// The type of the value.
    pub ty: Type,
    /// The tree whose nodes change it. Nodes of other trees pass it on.
    pub tree: Type,
    /// The variables of `root` and `arms`.
    pub locals: Vec<Local>,
    /// If the value differs by child, the variable for the child's position among the node's, of all trees.
    pub position: Option<LocalId>,
    /// The value at the root. A context of an interface has none.
    pub root: Option<Expr>,
    /// The value for a node's children. They cover every node, and may read the context at the node.
    pub arms: Vec<Arm>,
}

/// Rules that are applied in one walk.
#[derive(Debug)]
pub struct Batch {
    /// Its name and place.
    pub header: Header,
    /// How long it goes on.
    pub repetition: Repetition,
    /// Which way it walks.
    pub direction: Direction,
    /// The property that a search goes by, unless that is the size.
    pub cost: Option<FunctionId>,
    /// Its rules, in order. No batch is within itself.
    pub entries: Vec<BatchEntry>,
    /// Its examples.
    pub examples: Vec<Example>,
}

/// What a batch lists.
#[derive(Clone, Copy, Debug)]
pub enum BatchEntry {
    /// A rule.
    Rule(RuleId),
    /// All the rules of another batch.
    Batch(BatchId),
}

/// Batches in sequence.
#[derive(Debug)]
pub struct Pipeline {
    /// Its name and place.
    pub header: Header,
    /// What it runs. No pipeline is within itself.
    pub stages: Vec<Stage>,
    /// Its examples.
    pub examples: Vec<Example>,
}

/// A step of a pipeline.
#[derive(Debug)]
pub enum Stage {
    /// A batch.
    Batch(BatchId),
    /// Another pipeline.
    Pipeline(PipelineId),
    /// These stages until they change nothing, at most so many times.
    Repeat(u32, Vec<Stage>),
}
