//! A rule as the executor sees it, whether compiled, interpreted or written by hand.

use std::any::{Any, TypeId};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::collections::Str;
use super::context::{Context, Scope};
use super::executor::Restraint;
use super::fault::Fault;
use super::tree::Tree;

pub(crate) type Body<T> = Box<dyn Fn(&T, &Scope) -> Result<Option<T>, Fault> + Send + Sync>;

/// Up to 128 compiled rules as one `match`. It tries those whose bit is set, in order, and returns the
/// position of the first that changes the node, with its result.
pub type Fused<T> = fn(&T, u128, &Scope) -> Option<(u32, Result<T, Fault>)>;

/// What a rule is meant to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// To keep the meaning.
    Plain,
    /// The same, but it may evaluate a part of its input sooner.
    Early,
    /// To change the meaning.
    Altering,
    /// To [report](Scope::report), and leave the node as it is.
    Lint,
}

/// What is known about a rule without running it.
#[derive(Clone, Debug)]
pub struct RuleInfo {
    /// Tells the rule from every other, of the same name or not.
    pub key: u64,
    /// Its name.
    pub name: Str,
    /// The file that defines it.
    pub file: Str,
    /// The line of that file, counted from 1.
    pub line: u32,
    /// What it is meant to do.
    pub kind: RuleKind,
    /// The kind bits of the nodes that it can match.
    pub roots: u64,
    /// The kind bits that every match holds.
    pub needs: u64,
    /// The tests that a match passes, as the checker's `rule_shapes` writes them. Empty if there are none.
    pub shapes: Str,
    /// Its patterns for a search, as the checker's `rule_outline` writes them. Empty to take any row.
    pub outline: Str,
    /// If it is interpreted, which of the interpreter's trees it is over.
    pub tree: Option<u32>,
}

impl RuleInfo {
    /// For a copy of the rule that is to be shown every node.
    #[cfg(feature = "interpret")]
    pub(crate) fn for_all_nodes(self) -> Self {
        let outline = format!("{}|0,*,_", self.outline.split('>').next().unwrap_or_default()).into();
        Self { key: unique_key(), roots: !0, needs: 0, shapes: Str::default(), outline, ..self }
    }
}

/// The same for a compiled rule, as constants, which cost rustc least.
#[allow(missing_docs, reason = "the fields are those of `RuleInfo`")]
pub struct Compiled {
    pub key: u64,
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub kind: RuleKind,
    pub roots: u64,
    pub needs: u64,
    pub shapes: &'static str,
    pub outline: &'static str,
    pub contexts: &'static [fn() -> Context],
}

impl Compiled {
    /// The rule with this body.
    pub fn rule<T: Tree>(self, body: fn(&T, &Scope) -> Result<Option<T>, Fault>) -> Rule {
        let Self { key, name, file, line, kind, roots, needs, shapes, outline, contexts } = self;
        let info = RuleInfo {
            key,
            name: name.into(),
            file: file.into(),
            line,
            kind,
            roots,
            needs,
            shapes: shapes.into(),
            outline: outline.into(),
            tree: None,
        };
        Rule::from_parts(info, contexts.iter().map(|context| context()).collect(), body)
    }
}

/// A compiled rule's place in a fused function.
#[derive(Clone)]
pub(crate) struct Fusion {
    pub(crate) key: u64,
    pub(crate) position: u32,
    pub(crate) function: AnyFused,
}

/// A [`Fused`] over any tree. `dyn Any` would cost a second indirect call at each node.
#[derive(Clone, Copy)]
pub(crate) struct AnyFused {
    tree: TypeId,
    function: fn(),
}

impl AnyFused {
    fn new<T: Tree>(function: Fused<T>) -> Self {
        // SAFETY: both are function pointers, and this one is called only after `get` has turned it back.
        Self { tree: TypeId::of::<T>(), function: unsafe { transmute::<Fused<T>, fn()>(function) } }
    }

    #[inline(always)]
    pub(crate) fn get<T: Tree>(&self) -> Option<Fused<T>> {
        // SAFETY: `new` was given a function of just this type.
        (self.tree == TypeId::of::<T>()).then(|| unsafe { transmute::<fn(), Fused<T>>(self.function) })
    }
}

/// A rewrite of the nodes of one tree type.
///
/// A compiled pack has a function that returns each of its `pub` rules. [`Rule::new`] makes one from a closure.
#[derive(Clone)]
pub struct Rule {
    pub(crate) info: RuleInfo,
    pub(crate) tree: TypeId,
    /// A [`Body`].
    pub(crate) body: Arc<dyn Any + Send + Sync>,
    pub(crate) contexts: Vec<Context>,
    pub(crate) fusion: Option<Fusion>,
    /// Whether its firings also count against the default budget, however large the executor's is.
    pub(crate) on_trial: bool,
    /// Whether it comes from a file that was loaded at run time.
    pub(crate) loaded: bool,
    /// What holds it back in this place of a schedule. Only a rule that is not fused has one.
    pub(crate) restraint: Option<Restraint>,
}

impl Rule {
    /// A rule written in Rust. `rewrite` returns a node's replacement, or `None` to keep it.
    ///
    /// Within one run it should give the same answer for the same node: a subtree that a batch has
    /// finished is not offered again.
    #[track_caller]
    pub fn new<T: Tree>(name: &str, rewrite: impl Fn(&T) -> Option<T> + Send + Sync + 'static) -> Self {
        let caller = std::panic::Location::caller();
        let (file, line) = (caller.file().into(), caller.line());
        let info = RuleInfo {
            key: unique_key(),
            name: name.into(),
            file,
            line,
            kind: RuleKind::Plain,
            roots: !0,
            needs: 0,
            shapes: Str::default(),
            outline: Str::default(),
            tree: None,
        };
        Self::from_parts(info, Vec::new(), move |node, _| Ok(rewrite(node)))
    }

    pub(crate) fn from_parts<T: Tree>(
        info: RuleInfo,
        contexts: Vec<Context>,
        body: impl Fn(&T, &Scope) -> Result<Option<T>, Fault> + Send + Sync + 'static,
    ) -> Self {
        let body: Body<T> = Box::new(body);
        Self {
            info,
            tree: TypeId::of::<T>(),
            body: Arc::new(body),
            contexts,
            fusion: None,
            on_trial: false,
            loaded: false,
            restraint: None,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn fused<T: Tree>(self, key: u64, position: u32, function: Fused<T>) -> Self {
        Self { fusion: Some(Fusion { key, position, function: AnyFused::new(function) }), ..self }
    }

    /// The rule's name.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// The file and line that define the rule.
    pub fn location(&self) -> (&str, u32) {
        (&self.info.file, self.info.line)
    }

    /// Whether the rule is marked `early`: it may evaluate part of its input on more rows than before.
    pub fn is_early(&self) -> bool {
        self.info.kind == RuleKind::Early
    }

    /// Whether the rule is marked `altering`: it is meant to change the result.
    pub fn is_altering(&self) -> bool {
        self.info.kind == RuleKind::Altering
    }

    /// Whether it is a `lint`, which reports and does not rewrite.
    pub fn is_lint(&self) -> bool {
        self.info.kind == RuleKind::Lint
    }

    /// Whether it comes from a file that was loaded at run time.
    pub fn is_loaded(&self) -> bool {
        self.loaded
    }
}

/// A rule equals its clones, and a compiled one all that its function returns. A namesake is another rule.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.info.key == other.info.key
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.info.key.hash(state);
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.info.name).finish()
    }
}

/// A key for a rule or context made at run time. Compiled ones have hashes, with the top bit set.
pub(crate) fn unique_key() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What a fused function makes of one rule's answer: `None` to go on to the next rule.
#[inline(always)]
pub fn firing<T: Tree>(node: &T, answer: Result<Option<T>, Fault>) -> Option<Result<T, Fault>> {
    match answer {
        Ok(None) => None,
        Ok(Some(new)) => (new != *node).then_some(Ok(new)),
        Err(fault) => Some(Err(fault)),
    }
}
