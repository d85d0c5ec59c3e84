//! A host's own way to write a tree: the traits that it implements, and their form without types.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use crate::interpret::value::mistyped;
use crate::interpret::{Fields, Value};
use crate::{Lifted, Traverse, Tree};

/// How the tree `T` is written. A function like [`read`](Self::read) is a notation by itself.
pub trait Notation<T: Tree>: Send + Sync + 'static {
    /// The tree that a text stands for, or what is wrong with the text.
    fn read(&self, text: &str) -> Result<Reading<T>, String>;

    /// Whether a text is meant for this notation. One that is not goes to that of a tree which holds `T`.
    fn recognizes(&self, _text: &str) -> bool {
        true
    }

    /// What a message calls the text that was read.
    fn noun(&self) -> &str {
        "input"
    }

    /// Short texts for traces and messages, which call a thing by one name in all of these trees.
    fn labels(&self, _trees: &[&T]) -> Option<Box<dyn Labels<T>>> {
        None
    }

    /// The facts that a tree stands for in the example of a law, such as the operands of a conjunction.
    fn facts(&self, whole: &T) -> Vec<T> {
        vec![whole.clone()]
    }

    /// What stands between two facts.
    fn conjunction(&self) -> &str {
        ", "
    }
}

impl<T: Tree, F: Fn(&str) -> Result<Reading<T>, String> + Send + Sync + 'static> Notation<T> for F {
    fn read(&self, text: &str) -> Result<Reading<T>, String> {
        self(text)
    }
}

/// How traces and messages show the parts of some trees. Whatever gets `None` is shown as a term.
pub trait Labels<T>: Send + Sync {
    /// The lines of a drawing, parents first: each with its depth and its text.
    fn outline(&self, _tree: &T) -> Option<Vec<(usize, String)>> {
        None
    }

    /// A node of any tree, or a value of an extern type, on one line.
    fn brief(&self, _value: &dyn Any) -> Option<String> {
        None
    }

    /// An id of the type that has this name.
    fn id(&self, _type_name: &str, _number: u32) -> Option<String> {
        None
    }
}

/// A tree that was read, with the way to print what rules make of it.
pub struct Reading<T> {
    tree: T,
    print: Print<T>,
    places: Places,
}

/// The bytes of the text that a node of any tree was read from.
pub(crate) type Places = Box<dyn Fn(&dyn Any) -> Option<Range<usize>>>;

pub(crate) type Print<T> = Box<dyn Fn(&T) -> Result<String, String>>;

impl<T: Tree> Reading<T> {
    /// A declared tree.
    pub fn new(tree: T, print: impl Fn(&T) -> String + 'static) -> Self {
        Self { tree, print: Box::new(move |tree| Ok(print(tree))), places: Box::new(|_| None) }
    }

    /// The mirror of a Rust value, which the reading keeps. A result is lowered before it is printed.
    pub fn lifted(foreign: T::Foreign, print: impl Fn(&T::Foreign) -> String + 'static) -> Self
    where
        T: Traverse,
    {
        let owner = Owner::<T>::new(foreign);
        let tree = owner.lifted.tree().clone();
        let print = move |tree: &T| owner.lower(tree).map(|foreign| print(&foreign));
        Self { tree, print: Box::new(print), places: Box::new(|_| None) }
    }

    /// Says which bytes of the text a node of the tree `N` was read from, for the reports of lints. A node without
    /// a place gets that of the nearest one above it.
    #[must_use]
    pub fn with_places<N: Tree>(self, place: impl Fn(&N) -> Option<Range<usize>> + 'static) -> Self {
        let others = self.places;
        Self {
            places: Box::new(move |node| node.downcast_ref().map_or_else(|| others(node), &place)),
            ..self
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Reading<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reading").field(&self.tree).finish()
    }
}

/// A [`Lifted`] with the value that it borrows. Fields are dropped in order.
struct Owner<T: Traverse> {
    lifted: Lifted<'static, T>,
    _foreign: Rc<T::Foreign>,
}

impl<T: Traverse> Owner<T> {
    fn new(foreign: T::Foreign) -> Self {
        let foreign = Rc::new(foreign);
        // SAFETY: the value neither moves nor changes, and outlives `lifted`, which lends no part of it to anyone.
        let lifted = Lifted::new(unsafe { &*Rc::as_ptr(&foreign) });
        Self { lifted, _foreign: foreign }
    }

    fn lower(&self, tree: &T) -> Result<T::Foreign, String> {
        self.lifted.lower(tree).map_err(|error| format!("the result has no Rust value: {error}"))
    }
}

/// A [`Notation`] of any tree.
pub(crate) trait AnyNotation: Send + Sync {
    fn rust_type(&self) -> TypeId;
    fn read(&self, text: &str) -> Result<(Value, Print<Value>, Places), String>;
    fn recognizes(&self, text: &str) -> bool;
    fn noun(&self) -> &str;
    fn labels(&self, trees: &[&Value]) -> Option<Box<dyn Labels<Value>>>;
    fn facts(&self, whole: &Value) -> Vec<Value>;
    fn conjunction(&self) -> &str;
}

pub(super) fn erased<T: Tree + Fields>(notation: impl Notation<T>) -> Box<dyn AnyNotation> {
    Box::new(Typed(notation, PhantomData::<fn(T)>))
}

struct Typed<N, T>(N, PhantomData<fn(T)>);

impl<T: Tree + Fields, N: Notation<T>> AnyNotation for Typed<N, T> {
    fn rust_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn read(&self, text: &str) -> Result<(Value, Print<Value>, Places), String> {
        let Reading { tree, print, places } = self.0.read(text)?;
        let print = move |node: &Value| print(node.as_tree().ok_or_else(|| mistyped().to_string())?);
        Ok((Value::tree(tree), Box::new(print), places))
    }

    fn recognizes(&self, text: &str) -> bool {
        self.0.recognizes(text)
    }

    fn noun(&self) -> &str {
        self.0.noun()
    }

    fn labels(&self, trees: &[&Value]) -> Option<Box<dyn Labels<Value>>> {
        let trees: Vec<&T> = trees.iter().map(|tree| tree.as_tree()).collect::<Option<_>>()?;
        Some(Box::new(TypedLabels(self.0.labels(&trees)?)))
    }

    fn facts(&self, whole: &Value) -> Vec<Value> {
        whole.as_tree().into_iter().flat_map(|whole| self.0.facts(whole)).map(Value::tree).collect()
    }

    fn conjunction(&self) -> &str {
        self.0.conjunction()
    }
}

struct TypedLabels<T>(Box<dyn Labels<T>>);

impl<T: Tree> Labels<Value> for TypedLabels<T> {
    fn outline(&self, tree: &Value) -> Option<Vec<(usize, String)>> {
        self.0.outline(tree.as_tree()?)
    }

    fn brief(&self, value: &dyn Any) -> Option<String> {
        self.0.brief(value)
    }

    fn id(&self, type_name: &str, number: u32) -> Option<String> {
        self.0.id(type_name, number)
    }
}
