//! The conversions of single fields, between a mirror and its Rust type.

use std::any::type_name;
use std::error::Error;
use std::fmt::{Display, Write};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Addresses, Lifter, LowerError, Lowered, Lowerer};
use crate::runtime::collections::Str;
use crate::runtime::numbers::Float;

/// As [`lower_each`], but each element comes with the one whose place it has taken, and that one's original.
///
/// In a list that a rule has edited, that is an element with the very same nodes, or else an equal one. Failing
/// that, it is the next that has no partner, if as many of those went as came.
pub fn lower_beside<T: Eq + Hash, O: Copy, C>(
    items: &[T],
    old: &[T],
    originals: impl Iterator<Item = O>,
    edited: bool,
    nodes: impl Fn(&T) -> Addresses,
    mut lower: impl FnMut(&T, Option<(&T, O)>) -> Lowered<C::Item>,
) -> Lowered<C>
where
    C: IntoIterator + FromIterator<C::Item>,
{
    let mut places: Vec<Option<usize>> = vec![None; items.len()];
    if edited {
        pair_off(items, old, &mut places, |item| Some((item, nodes(item).0)));
        pair_off(items, old, &mut places, |item| Some(nodes(item).0).filter(|nodes| !nodes.is_empty()));
        pair_off(items, old, &mut places, Some);
    }
    let mut free = vec![items.len() == old.len(); old.len()];
    places.iter().flatten().for_each(|at| free[*at] = false);
    let (mut others, originals) = ((0..old.len()).filter(|at| free[*at]), Vec::from_iter(originals));
    let beside =
        places.into_iter().map(|at| at.or_else(|| others.next()).map(|at| (&old[at], originals[at])));
    items.iter().zip(beside).map(|(item, beside)| lower(item, beside)).collect()
}

/// Gives each item that has no place the first free one of `old` with its key.
fn pair_off<'t, T, K: Eq + Hash>(
    items: &'t [T],
    old: &'t [T],
    places: &mut [Option<usize>],
    key: impl Fn(&'t T) -> Option<K>,
) {
    let taken: FxHashSet<usize> = places.iter().flatten().copied().collect();
    let mut free: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for (at, key) in
        (0..old.len()).rev().filter(|at| !taken.contains(at)).filter_map(|at| Some((at, key(&old[at])?)))
    {
        free.entry(key).or_default().push(at);
    }
    for (item, place) in items.iter().zip(places).filter(|(_, place)| place.is_none()) {
        *place = key(item).and_then(|key| free.get_mut(&key)?.pop());
    }
}

/// A Rust collection from a list. Its iterator fixes the type of an element, which `FromIterator` leaves open.
pub fn lower_each<T, C>(items: &[T], lower: impl FnMut(&T) -> Lowered<C::Item>) -> Lowered<C>
where
    C: IntoIterator + FromIterator<C::Item>,
{
    items.iter().map(lower).collect()
}

/// What `box` in a form looks into.
pub trait Pointer<T> {
    /// The value, copied first if it is shared.
    fn unshared(&mut self) -> &mut T;
}

impl<T> Pointer<T> for Box<T> {
    fn unshared(&mut self) -> &mut T {
        self
    }
}

impl<T: Clone> Pointer<T> for Arc<T> {
    fn unshared(&mut self) -> &mut T {
        Arc::make_mut(self)
    }
}

impl<T: Clone> Pointer<T> for Rc<T> {
    fn unshared(&mut self) -> &mut T {
        Rc::make_mut(self)
    }
}

/// What a `build` function may return.
#[diagnostic::on_unimplemented(
    message = "a `build` function returns `{Self}`, and not `{T}` or a `Result` of that"
)]
pub trait Built<T> {
    /// The value, or why there is none.
    fn lowered(self) -> Lowered<T>;
}

impl<T> Built<T> for T {
    fn lowered(self) -> Lowered<T> {
        Ok(self)
    }
}

impl<T, E: Into<Box<dyn Error + Send + Sync>>> Built<T> for Result<T, E> {
    fn lowered(self) -> Lowered<T> {
        self.map_err(LowerError::from_source)
    }
}

/// An `Int` as a Rust integer.
pub fn narrow<N: TryFrom<i64>>(number: i64) -> Lowered<N> {
    let overflow = |_| LowerError::from_source(format!("{number} does not fit in `{}`", type_name::<N>()));
    N::try_from(number).map_err(overflow)
}

/// A Rust type for a `Float`.
pub trait FromFloat: Sized {
    /// The same number, if the type has it.
    fn from_float(number: Float) -> Lowered<Self>;
}

impl FromFloat for f64 {
    fn from_float(number: Float) -> Lowered<Self> {
        Ok(number.0)
    }
}

impl FromFloat for f32 {
    fn from_float(number: Float) -> Lowered<Self> {
        let nearest = Some(number.0 as f32).filter(|nearest| Float((*nearest).into()) == number);
        nearest.ok_or_else(|| LowerError::from_source(format!("{number} does not fit in `f32`")))
    }
}

/// The value of a carried field, for a Rust type that cannot do without.
pub fn present<'v, V>(value: &'v Option<V>, field: &str) -> Lowered<&'v V> {
    value.as_ref().ok_or_else(|| LowerError::from_source(format!("a new node has inherited no `{field}`")))
}

/// A Rust type for a `Str`, within a type that has a lifetime. `How` only keeps the ways apart.
pub trait Text<'s, How>: Sized {
    /// The value for this text.
    fn lower(text: &str, lowerer: &Lowerer<'_, &'s str>) -> Lowered<Self>;
}

impl<'s, T: From<String>> Text<'s, String> for T {
    fn lower(text: &str, _: &Lowerer<'_, &'s str>) -> Lowered<Self> {
        Ok(text.to_owned().into())
    }
}

impl<'s> Text<'s, ()> for &'s str {
    fn lower(text: &str, lowerer: &Lowerer<'_, &'s str>) -> Lowered<Self> {
        let reason = || format!("the input has no {text:?} to borrow; a `Cow<str>` could hold it");
        lowerer.lifter.texts.get(text).copied().ok_or_else(|| LowerError::from_source(reason()))
    }
}

/// A Rust value that is lifted as a `Str`. For `(&Borrowing(value)).note(lifter)`, rustc prefers [`IsBorrowed`],
/// and for `lift` it prefers [`IsString`].
pub struct Borrowing<'v, V>(pub &'v V);

/// See [`Borrowing`].
pub trait IsBorrowed<'s> {
    /// Keeps the text, so that a new node can borrow it too.
    fn note(&self, lifter: &mut Lifter<'_, &'s str>);
}

impl<'s> IsBorrowed<'s> for Borrowing<'_, &'s str> {
    fn note(&self, lifter: &mut Lifter<'_, &'s str>) {
        lifter.texts.insert(*self.0);
    }
}

/// See [`Borrowing`].
pub trait IsOwned {
    /// Does nothing.
    fn note<S>(&self, _: &mut Lifter<'_, S>) {}
}

impl<V> IsOwned for &Borrowing<'_, V> {}

/// See [`Borrowing`].
pub trait IsString {
    /// The text.
    fn lift<S>(&self, lifter: &mut Lifter<'_, S>) -> Str;
}

impl IsString for Borrowing<'_, String> {
    #[inline]
    fn lift<S>(&self, _: &mut Lifter<'_, S>) -> Str {
        self.0.as_str().into()
    }
}

/// See [`Borrowing`].
pub trait IsOtherText {
    /// What the value displays.
    fn lift<S>(&self, lifter: &mut Lifter<'_, S>) -> Str;
}

impl<V: Display> IsOtherText for &Borrowing<'_, V> {
    fn lift<S>(&self, lifter: &mut Lifter<'_, S>) -> Str {
        lifter.buffer.clear();
        let _ = write!(lifter.buffer, "{}", self.0);
        lifter.buffer.as_str().into()
    }
}
