//! Packs of rule files: loading them, and tying them to what is compiled.

pub(crate) mod bind;
mod compiled;
pub(crate) mod host;
mod inspect;
mod join;
mod load;
pub(crate) mod notation;
pub(crate) mod params;
pub(crate) mod schedule;
mod terms;
pub(crate) mod text;

use std::fmt;
use std::sync::Arc;

pub use compiled::{CompiledPack, Reflection};
pub use host::Host;
pub use join::Joining;
pub(crate) use join::declared_name;
#[cfg(feature = "commands")]
pub(crate) use join::{qualified, told_apart};
#[cfg(feature = "commands")]
pub(crate) use load::{Checked, Extent, Finder, Import, identities, identity};
pub use load::{LoadError, Loader};
pub use notation::{Labels, Notation, Reading};
use treewright_dsl::program::{BatchId, FileId, Header, PackId, RuleId, Shape, TypeId};

use crate::interpret::machine::Machine;
use crate::interpret::{Term, Value, value};
use crate::{Batch, Executor, Rule};

/// Rule files that were loaded at run time, by a [`Loader`]. Cloning it is cheap.
///
/// Its rules can stand in any batch, beside compiled ones.
///
/// ```
/// let pack = treewright::Loader::new().load_text(
///     "algebra.rules",
///     "tree Expr { Num(value: Int), Var(name: Str), Add(left: Expr, right: Expr) commutative }
///      rule add_zero { Add(x, Num(0)) => x }",
/// )?;
/// let run = pack.executor().run(&pack.term(r#"Add(Num(0), Var("x"))"#)?);
/// assert_eq!(run.tree.to_string(), r#"Var("x")"#);
/// # Ok::<(), treewright::LoadError>(())
/// ```
#[derive(Clone)]
pub struct LoadedPack {
    pub(crate) machine: Arc<Machine>,
    origin: Arc<Origin>,
}

/// Where the parts of a loaded pack come from.
#[derive(Clone)]
struct Origin {
    /// By pack, the compiled one that it is.
    compiled: Vec<Option<&'static CompiledPack>>,
    /// The compiled pack of which the root is a copy, perhaps an edited one.
    original: Option<&'static CompiledPack>,
    /// Whether even the rules of compiled packs are interpreted.
    interprets_all: bool,
    /// The files that a command acts on.
    named: Vec<FileId>,
    /// Those that were asked for by their paths. No other file's pipeline can leave them out.
    given: Vec<FileId>,
}

impl LoadedPack {
    /// The rule of this name that the files declare.
    pub fn rule(&self, name: &str) -> Option<Rule> {
        RuleId::all(self.program())
            .find(|(_, rule)| self.declares(&rule.header, name))
            .map(|(id, _)| self.rule_at(id))
    }

    /// The batch of this name that the files declare.
    pub fn batch(&self, name: &str) -> Option<Batch> {
        let found = BatchId::all(self.program()).find(|(_, batch)| self.declares(&batch.header, name));
        found.map(|(id, _)| self.batch_at(id))
    }

    /// The pipeline of this name that the files declare.
    pub fn pipeline(&self, name: &str) -> Option<Executor> {
        self.own_pipeline(name).map(|pipeline| self.stages(&pipeline.stages))
    }

    /// Reads a node of a tree that has no Rust type. It is written as in a rule: `Add(Num(0), Var("x"))`.
    pub fn term(&self, text: &str) -> Result<Term, LoadError> {
        let (_, node) = self.read(text, |reader| reader.only(&self.loaded_trees()))?;
        node.as_tree()
            .cloned()
            .ok_or_else(|| text::term_error(text, 0..0, value::mistyped().to_string(), None))
    }

    /// The trees that have no Rust type, the pack's own first.
    fn loaded_trees(&self) -> Vec<TypeId> {
        self.trees_own_first()
            .into_iter()
            .filter(|tree| self.machine.bindings.trees[tree.0].is_none())
            .collect()
    }

    /// The tree of a node.
    pub(crate) fn tree_of_node(&self, node: &Value) -> Option<TypeId> {
        let rust_type = node.as_any()?.type_id();
        let is_it = |tree: &TypeId| (self.machine.adapter(*tree).rust_type)() == rust_type;
        node.as_tree().map(Term::tree).or_else(|| self.trees().find(is_it))
    }

    /// The hosts of the pack and of all that it imports, the nearest first.
    pub(crate) fn hosts(&self) -> impl Iterator<Item = (PackId, &'static Host)> {
        let Origin { compiled, original, .. } = &*self.origin;
        let packs = compiled.iter().enumerate().rev().map(|(at, pack)| (PackId(at), *pack));
        [(self.program().root(), *original)]
            .into_iter()
            .chain(packs)
            .filter_map(|(id, pack)| Some((id, pack?.host()?)))
    }

    /// The nearest pack that others join, and how they do.
    #[cfg(feature = "commands")]
    pub(crate) fn joining(&self) -> Option<(PackId, &'static host::Join)> {
        self.hosts().find_map(|(pack, host)| Some((pack, host.joining.as_deref()?)))
    }

    /// What the host of a tree says that proofs about it cover.
    #[cfg(feature = "commands")]
    pub(crate) fn proof_scope(&self, tree: &treewright_dsl::program::Type) -> Option<&'static str> {
        let header = &self.program().definition(tree)?.header;
        let mut scopes =
            self.hosts().filter(|(pack, _)| *pack == header.pack).flat_map(|(_, host)| &host.proof_scopes);
        scopes.find(|(name, _)| *name == header.name).map(|(_, scope)| &**scope)
    }

    /// Why a rewrite is not a proper one, for trees that promise more than their declarations say.
    pub(crate) fn check_rewrite(&self, before: &Value, after: &Value) -> Result<(), String> {
        self.hosts().flat_map(|(_, host)| &host.checks).try_for_each(|check| check(before, after))
    }

    /// All trees, the pack's own first.
    pub(crate) fn trees_own_first(&self) -> Vec<TypeId> {
        let mut trees: Vec<TypeId> = self.trees().collect();
        trees.sort_by_key(|tree| !self.owns(&self.program()[*tree].header));
        trees
    }

    fn trees(&self) -> impl Iterator<Item = TypeId> {
        TypeId::all(self.program()).filter(|(_, ty)| ty.shape == Shape::Tree).map(|(id, _)| id)
    }

    /// The path of the root file.
    #[cfg(feature = "commands")]
    pub(crate) fn path(&self) -> &str {
        let program = self.program();
        program[program.root()].files.first().map_or("", |file| &program[*file].path)
    }

    /// Whether an item is the pack's own, and not imported.
    pub(crate) fn owns(&self, header: &Header) -> bool {
        header.pack == self.program().root()
    }

    /// Whether an item is part of a compiled pack.
    #[cfg(feature = "commands")]
    pub(crate) fn is_compiled(&self, header: &Header) -> bool {
        self.origin.compiled[header.pack.0].is_some()
    }

    /// Whether an item is in the files that a command acts on.
    pub(crate) fn is_named(&self, header: &Header) -> bool {
        self.origin.named.contains(&header.span.file)
    }

    fn declares(&self, header: &Header, name: &str) -> bool {
        self.owns(header) && header.name == name
    }

    /// The files that it was asked for, without those that they use.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.origin.named.iter().map(|file| &*self.program()[*file].path)
    }
}

impl fmt::Debug for LoadedPack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.paths()).finish()
    }
}
