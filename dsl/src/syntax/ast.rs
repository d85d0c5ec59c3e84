//! A rule file as written. Nothing is resolved yet, and ranges count the bytes of the file.

use std::ops::Range;

use super::forms::Foreign;
use crate::deep::dropped_level_by_level;

/// A word, or the text of a string, with its place.
#[derive(Clone, Debug)]
pub struct Name {
    /// The text.
    pub text: String,
    /// Its place.
    pub range: Range<usize>,
}

/// A name, perhaps after `Type::` or `pack::`.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub(crate) qualifier: Option<Name>,
    pub(crate) name: Name,
}

/// A declaration at the top of a file.
#[derive(Debug)]
pub struct Item {
    /// Its name, or what a `use` refers to.
    pub name: Name,
    /// Its place, without its doc comment.
    pub range: Range<usize>,
    pub(crate) public: bool,
    pub(crate) doc: String,
    pub(crate) kind: ItemKind,
    pub(crate) foreign: Option<Foreign>,
    pub(crate) examples: Vec<Example>,
    pub(crate) damage: Option<Damage>,
}

/// What a syntax error has cost an item. That part of it is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    /// Nothing that other items depend on.
    Body,
    /// All but its name.
    Signature,
}

impl Item {
    /// Whether the item is a `tree`.
    pub fn is_tree(&self) -> bool {
        matches!(self.kind, ItemKind::Tree(_))
    }

    /// Whether it declares a type with variants or fields.
    pub(crate) fn declares_type(&self) -> bool {
        matches!(self.kind, ItemKind::Tree(_) | ItemKind::Enum(_) | ItemKind::Record(_))
    }

    /// Its place, with the examples that follow a function.
    pub(crate) fn extent(&self) -> Range<usize> {
        self.range.start..self.examples.last().map_or(0, |last| last.range.end).max(self.range.end)
    }
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    UseFile,
    UsePack,
    Id,
    ExternType,
    Tree(Vec<Variant>),
    Enum(Vec<Variant>),
    Record(Variant),
    Function { form: FunctionForm, params: Vec<Field>, result: Type, body: Option<Expr> },
    Pattern { params: Vec<Field>, ty: Type, body: Option<(Pattern, Vec<Clause>)> },
    Rule { kind: RuleKind, arms: Vec<Arm> },
    LoweringRule { lowering: Path, arms: Vec<Arm> },
    Inference { over: Type, by: Option<Path>, holds: Option<Path>, laws: Vec<Law> },
    Ensures(Vec<Claim>),
    Context { ty: Type, root: Option<Expr>, over: Type, arms: Vec<Arm> },
    Batch { repetition: Repetition, direction: Direction, cost: Option<Path>, entries: Vec<Path> },
    Pipeline(Vec<Stage>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FunctionForm {
    Plain,
    Extern,
    Const,
    Property { eager: bool },
    Param,
    Lowering,
    Meaning { unordered: bool },
}

/// An entry of an `ensures`.
#[derive(Debug)]
pub(crate) struct Claim {
    pub(crate) range: Range<usize>,
    /// Each `for name: Type`.
    pub(crate) arbitrary: Vec<(Name, Type)>,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) value: Expr,
    /// What stands after `~`.
    pub(crate) model: Option<Expr>,
}

/// What a rule is meant to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// `rule`: its result means what the node did.
    Plain,
    /// `early rule`: the same, but it may evaluate a part of its input sooner.
    Early,
    /// `altering rule`: its result means something else.
    Altering,
    /// `lint`: its result is a message, and the node stays.
    Lint,
}

impl RuleKind {
    /// Whether such a rule, if it is in no batch, sees the tree as it comes, and only then.
    pub fn runs_first(self) -> bool {
        matches!(self, Self::Altering | Self::Lint)
    }
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub(crate) name: Name,
    pub(crate) doc: String,
    pub(crate) fields: Vec<Field>,
    pub(crate) commutative: bool,
    pub(crate) constant: bool,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) doc: String,
    pub(crate) ty: Type,
    pub(crate) default: Option<Expr>,
    pub(crate) carried: bool,
}

/// An input with what an item should make of it. The texts are terms, or in a host's notation.
#[derive(Clone, Debug)]
pub struct Example {
    /// The input.
    pub input: String,
    /// The outcome.
    pub expected: Expected,
    /// The whole example, in the item's file.
    pub range: Range<usize>,
    /// Where the input's string ends, and the outcome begins.
    pub input_end: usize,
    /// Where the expected text's string begins, if there is one.
    pub expected_start: usize,
}

/// The outcome of an [`Example`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// This is the result. A rule must fire to give it.
    Text(String),
    /// No rule fires.
    Unchanged,
    /// Not written down yet.
    Pending,
}

/// How long a batch goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    /// Each rule has one try at each node.
    Once,
    /// Until no rule applies.
    Fixpoint,
    /// Until no rule has a new form to add to those that are kept.
    Search,
}

/// Which way a batch walks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Parents first.
    TopDown,
    /// Children first.
    BottomUp,
}

#[derive(Debug)]
pub(crate) enum Stage {
    Named(Path),
    Repeat(u32, Vec<Stage>),
}

/// An `infer`, `subsumes` or `spell` entry of an inference.
#[derive(Debug)]
pub(crate) struct Law {
    pub(crate) name: Name,
    pub(crate) range: Range<usize>,
    pub(crate) doc: String,
    pub(crate) premises: Vec<Pattern>,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) conclusion: Conclusion,
    pub(crate) examples: Vec<Example>,
}

#[derive(Debug)]
pub(crate) enum Conclusion {
    Fact(Expr),
    Equivalence(Expr, Expr),
    Subsumes,
    Spelling(Expr),
}

#[derive(Debug)]
pub(crate) struct Type {
    pub(crate) range: Range<usize>,
    pub(crate) kind: TypeKind,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Named(Path, Vec<Type>),
    List(Box<Type>),
    Tuple(Vec<Type>),
    /// Lost to a syntax error.
    Unread,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub(crate) pattern: Pattern,
    /// The way from the node to the children that a context's arm is for.
    pub(crate) selector: Vec<Selection>,
    pub(crate) clauses: Vec<Clause>,
    pub(crate) value: Expr,
}

#[derive(Debug)]
pub(crate) enum Selection {
    Field(Name),
    /// Any element of a list, with the name for its position.
    Element(Name),
}

#[derive(Debug)]
pub(crate) struct Clause {
    pub(crate) range: Range<usize>,
    pub(crate) kind: ClauseKind,
    pub(crate) value: Expr,
}

#[derive(Debug)]
pub(crate) enum ClauseKind {
    If,
    IfLet(Pattern),
    Let(Pattern),
    For(Pattern),
}

/// A value that is written as itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// The bits of a `Float`, which is finite.
    Float(u64),
    /// A string.
    Str(String),
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) range: Range<usize>,
    pub(crate) kind: PatternKind,
}

#[derive(Debug)]
pub(crate) enum PatternKind {
    /// `_`, a variable or a variant, with or without fields.
    Named(Path, Option<Vec<(Option<Name>, Pattern)>>),
    Binding(Name, Box<Pattern>),
    Typed(Box<Pattern>, Type),
    Literal(Literal),
    Range {
        low: Option<Box<Expr>>,
        high: Option<Box<Expr>>,
        inclusive: bool,
    },
    Tuple(Vec<Pattern>),
    List(Vec<Pattern>),
    Rest(Option<Name>),
    Or(Vec<Pattern>),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) range: Range<usize>,
    pub(crate) kind: ExprKind,
}

impl Expr {
    /// The operator of an expression that is one, and does not stand in brackets.
    pub(crate) fn bare_operator(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Binary(operator, left, _) if left.range.start == self.range.start => Some(operator),
            _ => None,
        }
    }
}

/// An argument, with its label if it has one.
pub(crate) type Argument = (Option<Name>, Expr);

#[derive(Debug)]
pub(crate) enum ExprKind {
    Literal(Literal),
    Name(Path),
    Call(Path, Vec<Argument>),
    /// `any(value for ..)` and its like.
    Reduce(Path, Box<Expr>, Vec<Clause>),
    Prefix(char, Box<Expr>),
    Binary(Name, Box<Expr>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member(Box<Expr>, Name),
    With(Box<Expr>, Vec<Argument>),
    Tuple(Vec<Expr>),
    /// A literal or, with clauses, a comprehension of its only element. A map's elements are pairs.
    Collection(Brackets, Vec<Expr>, Vec<Clause>),
    Block(Vec<Clause>, Box<Expr>),
    If(Vec<(Vec<Clause>, Expr)>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Transform(Box<Expr>, Vec<Arm>),
    Collect(Box<Expr>, Vec<Arm>),
    Partition(Box<Pattern>, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Brackets {
    List,
    Set,
    Map,
}

dropped_level_by_level! {
    Expr: ExprKind = ExprKind::Tuple(Vec::new());
    Pattern: PatternKind = PatternKind::Rest(None);
}
