//! The bridge between compiled packs and the interpreter. The macro fills in these tables and traits.

use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;
use std::rc::Rc;

use super::value::{Value, mistyped};
use crate::runtime::context::{Context, Scope};
use crate::runtime::rule::RuleInfo;
use crate::{Batch, Facts, Fault, Float, Id, IdSet, List, Map, Param, Rule, Set, Str, Tree};

/// A declared type.
pub struct CompiledType {
    /// Its name.
    pub name: &'static str,
    /// Its variants and their fields' types.
    pub layout: &'static str,
    /// What only a tree has.
    pub tree: Option<CompiledTree>,
}

/// An extern function or an eager property.
pub struct CompiledFunction {
    /// Its name.
    pub name: &'static str,
    /// The types that it takes and returns.
    pub signature: &'static str,
    /// Calls it. `None` if an argument is of another type.
    pub call: fn(&[Value]) -> Option<Value>,
}

/// A parameter.
pub struct CompiledParam {
    /// Its name.
    pub name: &'static str,
    /// The value that it has been given.
    pub read: fn() -> Option<Value>,
    /// A setting of it to the only value in the slice.
    pub set: fn(&[Value]) -> Option<Param>,
}

/// A tree that is a Rust type.
pub struct CompiledTree {
    pub(crate) first_kind: u32,
    pub(crate) build: fn(usize, &[Value]) -> Option<Value>,
    pub(crate) adapter: Adapter,
}

impl CompiledTree {
    /// The tree `T`, whose first variant has this kind number.
    pub const fn of<T: Tree + Build>(first_kind: u32) -> Self {
        let build = |variant, fields: &[Value]| T::build(variant, fields).map(Value::tree);
        Self { first_kind, build, adapter: Adapter::of::<T>() }
    }
}

pub(crate) type Rewrite = Box<dyn Fn(&Value, &Scope) -> Result<Option<Value>, Fault> + Send + Sync>;
pub(crate) type Cost = Box<dyn Fn(&Value) -> Result<i64, Fault> + Send + Sync>;
pub(crate) type Root = Box<dyn Fn() -> Result<Value, Fault> + Send + Sync>;
pub(crate) type Below = std::sync::Arc<dyn Fn(&Value, &Value, i64) -> Result<Value, Fault> + Send + Sync>;

/// Gives functions of [`Value`]s the Rust type of their nodes, by which the executor knows them.
#[derive(Clone, Copy)]
pub(crate) struct Adapter {
    pub(crate) rust_type: fn() -> std::any::TypeId,
    pub(crate) rule: fn(RuleInfo, Vec<Context>, Rewrite) -> Rule,
    pub(crate) context: fn(u64, bool, Root, Below) -> Context,
    pub(crate) cost: fn(Batch, Cost) -> Batch,
}

impl Adapter {
    pub(crate) const fn of<T: Tree + Fields>() -> Self {
        Self {
            rust_type: std::any::TypeId::of::<T>,
            rule: |info, contexts, rewrite| {
                Rule::from_parts(info, contexts, move |node: &T, scope| {
                    let new = rewrite(&Value::tree(node.clone()), scope)?;
                    new.map(|new| new.as_tree().cloned().ok_or_else(mistyped)).transpose()
                })
            },
            cost: |batch, cost| batch.by(move |node: &T| cost(&Value::tree(node.clone()))),
            context: |key, by_child, root, below| {
                Context::new(key, by_child, root, move |node: &T, current, position| {
                    below(&Value::tree(node.clone()), current, position)
                })
            },
        }
    }
}

/// Takes a node, an enum or a record apart.
pub trait Fields {
    /// The position of its variant.
    fn variant(&self) -> usize;

    /// The field at a position.
    fn field(&self, at: usize) -> Option<Value>;
}

/// Puts one together.
pub trait Build: Fields + Sized {
    /// The variant with these fields, if they fit it.
    fn build(variant: usize, fields: &[Value]) -> Option<Self>;
}

/// Converts between a Rust type and [`Value`]s.
pub trait Reflect {
    /// The Rust type.
    type Native;

    /// From Rust.
    fn lift(native: &Self::Native) -> Value;

    /// To Rust, unless the value is of another type.
    fn lower(value: &Value) -> Option<Self::Native>;
}

/// Converts the nodes of a tree.
pub struct AsNode<T>(PhantomData<T>);

/// Converts an enum or a record.
pub struct AsVariant<T>(PhantomData<T>);

/// Converts ids.
pub struct AsId<T>(PhantomData<T>);

/// Converts an extern type.
pub struct AsHost<T>(PhantomData<T>);

macro_rules! reflect {
    ($(
        [$($generics:tt)*] $converter:ty => $native_type:ty {
            $native:pat => $lifted:expr, $value:pat => $lowered:expr $(,)?
        }
    )*) => {$(
        impl<$($generics)*> Reflect for $converter {
            type Native = $native_type;

            fn lift($native: &Self::Native) -> Value {
                $lifted
            }

            fn lower(value: &Value) -> Option<Self::Native> {
                match value {
                    $value => $lowered,
                    _ => None,
                }
            }
        }
    )*};
}

reflect! {
    [] bool => bool { flag => Value::Bool(*flag), Value::Bool(flag) => Some(*flag) }
    [] i64 => i64 { number => Value::Int(*number), Value::Int(number) => Some(*number) }
    [] Float => Float { number => Value::Float(*number), Value::Float(number) => Some(*number) }
    [] Str => Str { text => Value::Str(text.clone()), Value::Str(text) => Some(text.clone()) }
    [I: Id] AsId<I> => I { id => Value::Id(id.number()), Value::Id(number) => Some(I::from_number(*number)) }
    [I: Id] IdSet<I> => Self { ids => Value::Ids(Rc::new(ids.cast())), Value::Ids(ids) => Some(ids.cast()) }
    [T: Tree + Fields] AsNode<T> => T {
        node => Value::tree(node.clone()),
        node @ Value::Node(_) => node.as_tree().cloned(),
    }
    [T: Build] AsVariant<T> => T {
        whole => Value::Variant(whole.variant(), (0..).map_while(|at| whole.field(at)).collect()),
        Value::Variant(variant, fields) => T::build(*variant, fields),
    }
    [T: Clone + Eq + Hash + Debug + 'static] AsHost<T> => T {
        host => Value::host(host.clone()),
        host @ Value::Host(_) => host.as_host().cloned(),
    }
    [T: Reflect] Option<T> => Option<T::Native> {
        option => Value::option(option.as_ref().map(T::lift)),
        Value::Option(option) => option.as_deref().map_or(Some(None), |inner| T::lower(inner).map(Some)),
    }
    [T: Reflect] List<T> => List<T::Native> {
        items => Value::List(List::from_exact(items.iter().map(T::lift))),
        Value::List(items) => items.iter().map(T::lower).collect(),
    }
    [T: Reflect<Native: Eq + Hash>] Set<T> => Set<T::Native> {
        items => Value::Set(items.iter().map(T::lift).collect()),
        Value::Set(items) => items.iter().map(T::lower).collect(),
    }
    [K: Reflect<Native: Eq + Hash>, V: Reflect] Map<K, V> => Map<K::Native, V::Native> {
        entries => Value::Map(entries.iter().map(|(key, value)| (K::lift(key), V::lift(value))).collect()),
        Value::Map(entries) => entries.iter().map(|(key, value)| K::lower(key).zip(V::lower(value))).collect(),
    }
    [T: Tree + Fields, I: Id] Facts<T, I> => Self {
        facts => Value::Facts(facts.convert(|fact| Some(Value::tree(fact.clone()))).unwrap_or_default()),
        Value::Facts(facts) => facts.convert(|fact| fact.as_tree().cloned()),
    }
}

/// Tuples of these parts, and of each shorter tail of them.
macro_rules! reflect_tuples {
    ($first:ident $first_part:ident $($ty:ident $part:ident)+) => {
        reflect! {
            [$first: Reflect, $($ty: Reflect),+] ($first, $($ty),+) => ($first::Native, $($ty::Native),+) {
                ($first_part, $($part),+) => Value::Tuple([$first::lift($first_part), $($ty::lift($part)),+].into()),
                Value::Tuple(parts) => {
                    let [$first_part, $($part),+] = &**parts else { return None };
                    Some(($first::lower($first_part)?, $($ty::lower($part)?),+))
                },
            }
        }
        reflect_tuples!($($ty $part)+);
    };
    ($last:ident $part:ident) => {};
}

reflect_tuples!(A a B b C c D d E e F f G g H h I i J j K k L l);
