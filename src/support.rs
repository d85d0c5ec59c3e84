//! What generated code calls. None of it is public interface.

pub use std::borrow::Cow;
pub use std::cmp::Ordering;
pub use std::string::String;
pub use std::sync::OnceLock;

pub use smallvec::SmallVec;
pub use treewright_macros::{located, rules};

pub use crate::runtime::carried::{inherited, lend};
pub use crate::runtime::collections::{Builder, Id, IdSet, IdSetBuilder, List, Map, Part, Set, Str, element};
pub use crate::runtime::context::{Context, Scope};
pub use crate::runtime::executor::{Batch, Executor};
pub use crate::runtime::facts::{Derived, Facts, Premises, Theory, candidates};
pub use crate::runtime::fault::{Fault, descend, fail, unlowered};
pub use crate::runtime::foreign::{
    Addresses, Built, ExternTree, Lifter, LowerError, Lowered, Lowerer, Mirror, Mirrors, Origin, Pointer,
    Traverse, adopt, edited,
    fields::{Borrowing, FromFloat, IsBorrowed, IsOtherText, IsOwned, IsString, Text, narrow, present},
    lower_beside, lower_each,
    moving::Heft,
    places::{Field, NotOwning, Owning, Places},
    same_number, unbuildable,
};
pub use crate::runtime::memo::{memoized, with_table};
pub use crate::runtime::node::{Hashing, Header, Kind, Node, Role, kind_of};
pub use crate::runtime::notation::{ByDisplay, Notate, Shown, TermWriter, WithoutDisplay};
pub use crate::runtime::numbers::{
    Float, arithmetic, shift_left, shift_right, unsigned_div, unsigned_less, unsigned_rem, unsigned_shr,
};
pub use crate::runtime::order::{Sortable, order_floats, order_opaque, order_sequences, order_sets, sorted};
pub use crate::runtime::param::{Param, param, unset};
pub use crate::runtime::rule::{Compiled, Rule, RuleKind, firing};
pub use crate::runtime::slabs::Spares;
pub use crate::runtime::stack::grow;
pub use crate::runtime::tagged::Tagged;
pub use crate::runtime::tree::Tree;
pub use crate::runtime::walk::{
    Collect, Count, Mapper, Transform, Visitor, Walk, children, locate, map_children, map_fields,
};
pub use crate::runtime::work::{
    Length, bounded, budget, built, fits, grown, hold, recurse, scanned, turn, turns,
};

#[cfg(feature = "interpret")]
pub use crate::authoring::testing::assert_examples;
#[cfg(feature = "interpret")]
pub use crate::interpret::reflect::{
    AsHost, AsId, AsNode, AsVariant, Build, CompiledFunction, CompiledParam, CompiledTree, CompiledType,
    Fields, Reflect,
};
#[cfg(feature = "interpret")]
pub use crate::pack::Reflection;
#[cfg(feature = "interpret")]
pub use crate::{CompiledPack, Host, interpret::Value};

pub use crate::{__if_interpreting as if_interpreting, __test_examples as test_examples};

/// What generated code takes for granted. Its crate may have another edition's prelude, or none.
pub mod prelude {
    pub use std::clone::Clone as _;
    pub use std::convert::{From as _, Into as _, TryFrom as _};
    pub use std::default::Default as _;
    pub use std::iter::{FromIterator as _, IntoIterator as _, Iterator as _};
    pub use std::option::Option::{self, None, Some};
    pub use std::result::Result::{Err, Ok};
}

/// Keeps items only if treewright has its `interpret` feature, which the macro's own crate cannot know.
#[cfg(feature = "interpret")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_interpreting {
    ($($items:tt)*) => { $($items)* };
}

#[cfg(not(feature = "interpret"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_interpreting {
    ($($items:tt)*) => {};
}

/// The body of the test for the examples of an item.
#[cfg(feature = "interpret")]
#[doc(hidden)]
#[macro_export]
macro_rules! __test_examples {
    ($pack:expr, $name:expr) => {
        $crate::support::assert_examples($pack, $name)
    };
}

#[cfg(not(feature = "interpret"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __test_examples {
    ($pack:expr, $name:expr) => {
        ::core::panic!(
            "the examples of `{}` did not run: name treewright under `[dev-dependencies]` too, with `features = [\"interpret\"]`",
            $name
        )
    };
}

/// What rule code that can fail returns.
pub type Outcome<T> = Result<T, Fault>;

/// `Ok`, for a value that may end in `?`. Clippy would call that needless.
#[inline(always)]
pub fn done<T, E>(value: T) -> Result<T, E> {
    Ok(value)
}

/// What the name of a missing `extern fn` finds.
pub struct NoFunction;

/// A value that an `extern fn` can take as a `To`. `How` only keeps the ways apart.
pub trait Passes<To, How> {
    /// The argument.
    fn pass(self) -> To;
}

/// A `Float` passes as an `f64`.
pub enum Converted {}

/// A value passes as its own type.
pub enum AsItIs {}

/// A reference passes as its target, such as a `&Str` as a `&str`.
pub enum Dereferenced {}

/// A reference passes as a clone, so that a function which takes an enum by value still fits once that has fields.
pub enum Cloned {}

impl<T> Passes<T, AsItIs> for T {
    #[inline(always)]
    fn pass(self) -> T {
        self
    }
}

impl<'a, T: std::ops::Deref> Passes<&'a T::Target, Dereferenced> for &'a T {
    #[inline(always)]
    fn pass(self) -> &'a T::Target {
        self
    }
}

impl<T: Clone> Passes<T, Cloned> for &T {
    #[inline(always)]
    fn pass(self) -> T {
        self.clone()
    }
}

impl Passes<f64, Converted> for Float {
    #[inline(always)]
    fn pass(self) -> f64 {
        self.0
    }
}

/// Stands where the rule checker has proved that control never comes.
#[cold]
pub fn checked_elsewhere<T>() -> T {
    unreachable!("the rule checker accepted a match that misses a value")
}

/// Guards each way out of a match. rustc would else warn of the code after one that is always taken.
pub const TAKEN: bool = true;

/// A property's value, computed if its slot is still empty.
#[inline]
pub fn cached<V>(slot: &OnceLock<V>, compute: impl FnOnce() -> Result<V, Fault>) -> Result<&V, Fault> {
    match slot.get() {
        Some(value) => Ok(value),
        // Computed outside the lock: a property that asks for itself must fail, not wait.
        None => compute().map(|value| slot.get_or_init(|| value)),
    }
}
