//! The interpreter's values. A node is the compiled node itself, so a rewrite shares what it leaves alone.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use super::reflect::Fields;
use crate::runtime::context::Scope;
use crate::runtime::foreign::pass_origin;
use crate::runtime::memo::memoized;
use crate::{Executor, Facts, Fault, Float, IdSet, List, Map, Run, Set, Str, Tree};

/// A value of the rule language. It does not know its type: the checked program does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A `Bool`.
    Bool(bool),
    /// An `Int`.
    Int(i64),
    /// A `Float`.
    Float(Float),
    /// A `Str`.
    Str(Str),
    /// An id.
    Id(u32),
    /// A node of a tree.
    Node(Node),
    /// A variant of an enum, or a record, with its fields.
    Variant(usize, List<Value>),
    /// An option.
    Option(Option<Rc<Value>>),
    /// A tuple.
    Tuple(List<Value>),
    /// A list.
    List(List<Value>),
    /// A set of anything but ids.
    Set(Set<Value>),
    /// A set of ids.
    Ids(Rc<IdSet<u32>>),
    /// A map.
    Map(Map<Value, Value>),
    /// A set of facts.
    Facts(Facts<Value, u32>),
    /// A value of an extern type.
    Host(Host),
}

/// What a value of another type than the checker promised comes to.
#[cold]
pub(crate) fn mistyped() -> Fault {
    Fault::new("the interpreter met a value of the wrong type, which is a bug in treewright")
}

pub(crate) const NO_RUST: &str = "is `extern`, and this program has no Rust for it";

/// What a call of an `extern fn` comes to in a program that lacks it.
#[cold]
pub(crate) fn no_rust(function: &str) -> Fault {
    Fault::new(format!("`{function}` {NO_RUST}"))
}

/// Whether a fault is that of [`no_rust`].
pub(crate) fn lacks_rust(fault: &Fault) -> bool {
    fault.to_string().ends_with(NO_RUST)
}

macro_rules! accessors {
    ($($name:ident: $variant:ident => $content:ty,)*) => {
        impl Value {
            $(pub(crate) fn $name(&self) -> Result<&$content, Fault> {
                if let Self::$variant(content) = self { Ok(content) } else { Err(mistyped()) }
            })*
        }
    };
}

accessors! {
    bool: Bool => bool,
    int: Int => i64,
    float: Float => Float,
    text: Str => Str,
    node: Node => Node,
    list: List => List<Value>,
    set: Set => Set<Value>,
    map: Map => Map<Value, Value>,
    ids: Ids => IdSet<u32>,
    facts: Facts => Facts<Value, u32>,
}

impl Value {
    pub(crate) fn tree<T: Tree + Fields>(node: T) -> Self {
        Self::Node(Node(Rc::new(node)))
    }

    pub(crate) fn as_tree<T: Tree>(&self) -> Option<&T> {
        let Self::Node(node) = self else { return None };
        (&*node.0 as &dyn Any).downcast_ref()
    }

    pub(crate) fn host<T: Eq + Hash + Debug + 'static>(value: T) -> Self {
        Self::Host(Host(Rc::new(value)))
    }

    pub(crate) fn as_host<T: 'static>(&self) -> Option<&T> {
        let Self::Host(host) = self else { return None };
        (&*host.0 as &dyn Any).downcast_ref()
    }

    /// The Rust value of a node, or of an extern type.
    pub(crate) fn as_any(&self) -> Option<&dyn Any> {
        match self {
            Self::Node(node) => Some(&*node.0),
            Self::Host(host) => Some(&*host.0),
            _ => None,
        }
    }

    /// The nearest nodes of any tree within its fields or elements, in order.
    pub(crate) fn nodes_below(&self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), self.parts());
        pending.reverse();
        while let Some(part) = pending.pop() {
            match part {
                Self::Node(_) => found.push(part),
                _ => pending.extend(part.parts().into_iter().rev()),
            }
        }
        found
    }

    /// A number above that of every id in it.
    pub(crate) fn id_limit(&self) -> u32 {
        match self {
            Self::Id(number) => number.saturating_add(1),
            Self::Ids(ids) => ids.iter().last().map_or(0, |last| last.saturating_add(1)),
            Self::Node(node) => node.id_limit(),
            _ => crate::runtime::grow(|| self.parts().iter().map(Self::id_limit).max().unwrap_or(0)),
        }
    }

    /// Its fields or its elements.
    pub(crate) fn parts(&self) -> Vec<Self> {
        match self {
            Self::Node(_) | Self::Variant(..) | Self::Tuple(_) => self.fields(),
            Self::Option(_) | Self::List(_) | Self::Set(_) | Self::Map(_) => {
                self.elements().unwrap_or_default().to_vec()
            }
            Self::Bool(_)
            | Self::Int(_)
            | Self::Float(_)
            | Self::Str(_)
            | Self::Id(_)
            | Self::Ids(_)
            | Self::Facts(_)
            | Self::Host(_) => Vec::new(),
        }
    }

    pub(crate) fn option(value: Option<Self>) -> Self {
        Self::Option(value.map(Rc::new))
    }

    pub(crate) fn pair(first: Self, second: Self) -> Self {
        Self::Tuple([first, second].into())
    }

    /// The variant of a node, an enum or a record.
    pub(crate) fn variant(&self) -> Option<usize> {
        match self {
            Self::Node(node) => Some(node.variant()),
            Self::Variant(variant, _) => Some(*variant),
            _ => None,
        }
    }

    /// A field of a variant, or a part of a tuple.
    pub(crate) fn field(&self, at: usize) -> Option<Self> {
        match self {
            Self::Node(node) => node.field(at),
            Self::Variant(_, fields) | Self::Tuple(fields) => fields.get(at).cloned(),
            _ => None,
        }
    }

    pub(crate) fn fields(&self) -> Vec<Self> {
        (0..).map_while(|at| self.field(at)).collect()
    }

    /// What `for` yields.
    pub(crate) fn elements(&self) -> Result<List<Self>, Fault> {
        Ok(match self {
            Self::List(items) => items.clone(),
            Self::Option(inner) => inner.as_deref().cloned().into_iter().collect(),
            Self::Set(items) => items.iter().cloned().collect(),
            Self::Ids(ids) => ids.iter().map(Self::Id).collect(),
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| Self::pair(key.clone(), value.clone())).collect()
            }
            Self::Facts(facts) => facts.iter().cloned().collect(),
            _ => return Err(mistyped()),
        })
    }
}

/// Equality, hashing and printing of a value whose type is not known.
pub trait Erased: Any + Debug {
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, state: &mut dyn Hasher);
}

impl<T: Eq + Hash + Debug + 'static> Erased for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

/// What the runtime offers for a node of any tree.
pub trait AnyNode: Erased + Fields {
    fn size(&self) -> usize;
    fn depth(&self) -> usize;
    fn kinds(&self) -> u64;
    fn address(&self) -> usize;
    fn id_limit(&self) -> u32;
    fn scope(&self) -> Scope;
    fn take_origin(&self, old: &Value, edited: bool);
    fn memoized(&self, key: u64, compute: &dyn Fn() -> Result<Value, Fault>) -> Result<Value, Fault>;
    fn rewrite(&self, executor: &Executor) -> Run<Value>;
}

impl<T: Tree + Fields> AnyNode for T {
    fn size(&self) -> usize {
        Tree::size(self)
    }

    fn depth(&self) -> usize {
        Tree::depth(self)
    }

    fn kinds(&self) -> u64 {
        self.node().kinds()
    }

    fn address(&self) -> usize {
        self.node().address()
    }

    fn id_limit(&self) -> u32 {
        Tree::id_limit(self)
    }

    fn scope(&self) -> Scope {
        Scope::over(self)
    }

    fn take_origin(&self, old: &Value, edited: bool) {
        old.as_tree().into_iter().for_each(|old| pass_origin(self, old, edited));
    }

    fn memoized(&self, key: u64, compute: &dyn Fn() -> Result<Value, Fault>) -> Result<Value, Fault> {
        memoized(key, self, compute)
    }

    fn rewrite(&self, executor: &Executor) -> Run<Value> {
        executor.run(self).map(Value::tree)
    }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident: $content:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name(Rc<dyn $content>);

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                (*self.0).equals(&*other.0)
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                (*self.0).feed(state);
            }
        }

        impl Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

handle! {
    /// A node of any tree.
    Node: AnyNode
}

handle! {
    /// A value of any extern type.
    Host: Erased
}

impl Deref for Node {
    type Target = dyn AnyNode;

    fn deref(&self) -> &dyn AnyNode {
        &*self.0
    }
}
