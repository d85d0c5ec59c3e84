use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};

use smallvec::SmallVec;
use triomphe::ThinArc;

use crate::runtime::work::spend_on;

/// Gathers the elements of a list, so that a short one costs a single allocation.
pub type Builder<T> = SmallVec<[T; 8]>;

/// The language's `[T]`: a shared, immutable slice. An empty one allocates nothing.
pub struct List<T>(Option<ThinArc<View<T>, T>>);

/// Set in a list that has no elements of its own, but shows a range of another's.
type View<T> = Option<Box<(List<T>, Range<usize>)>>;

/// A part this short is copied.
const COPIED: usize = 16;

/// A run of a list, which a pattern has bound.
pub struct Part<'a, T> {
    whole: &'a List<T>,
    items: &'a [T],
}

impl<T> Deref for Part<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.items
    }
}

impl<T: Clone> From<&Part<'_, T>> for List<T> {
    #[inline]
    fn from(Part { whole, items }: &Part<'_, T>) -> Self {
        let start = (items.as_ptr().addr() - whole.as_ptr().addr()) / size_of::<T>().max(1);
        whole.range(start..start + items.len())
    }
}

impl<T> List<T> {
    #[doc(hidden)]
    #[inline]
    pub fn from_exact(items: impl ExactSizeIterator<Item = T>) -> Self {
        Self((items.len() > 0).then(|| ThinArc::from_header_and_iter(None, items)))
    }

    /// `items` lie in this list.
    #[doc(hidden)]
    #[inline]
    pub fn part<'a>(&'a self, items: &'a [T]) -> Part<'a, T> {
        Part { whole: self, items }
    }

    #[cold]
    fn viewed(view: &View<T>) -> &[T] {
        view.as_ref().map_or(&[], |view| &view.0[view.1.clone()])
    }

    #[doc(hidden)]
    #[inline]
    pub fn build(items: &mut Builder<T>) -> Self {
        if items.is_empty() { Self(None) } else { Self::from_exact(items.drain(..)) }
    }
}

#[doc(hidden)]
impl<T: Clone> List<T> {
    /// Some of the elements. They are shared, unless that would keep more than as many others alive.
    #[inline]
    pub(crate) fn range(&self, range: Range<usize>) -> Self {
        if range.len() == self.len() {
            return self.clone();
        }
        let (owner, start) = match self.0.as_ref().and_then(|shared| shared.header.header.as_deref()) {
            Some((owner, shown)) => (owner, shown.start + range.start),
            None => (self, range.start),
        };
        if range.len() <= COPIED.max(owner.len() / 2) {
            return self[range].into();
        }
        let view = Box::new((owner.clone(), start..start + range.len()));
        Self(Some(ThinArc::from_header_and_iter(Some(view), std::iter::empty())))
    }

    /// The list with the replacements made, or `None` if there were none.
    #[inline]
    pub fn map_items(&self, mut replace: impl FnMut(&T) -> Option<T>) -> Option<Self> {
        let (at, first) = self.iter().enumerate().find_map(|(at, item)| Some((at, replace(item)?)))?;
        let mut first = Some(first);
        Some(Self::from_exact(self.iter().enumerate().map(|(index, item)| {
            let new = if index == at { first.take() } else { (index > at).then(|| replace(item)).flatten() };
            new.unwrap_or_else(|| item.clone())
        })))
    }

    pub fn concat(&self, other: &Self) -> Self {
        match (self.len(), other.len()) {
            (_, 0) => self.clone(),
            (0, _) => other.clone(),
            (left, right) => Self::from_exact(
                (0..left + right).map(|at| if at < left { &self[at] } else { &other[at - left] }.clone()),
            ),
        }
    }

    /// The elements whose flag is set, and the others. Putting all on one side allocates nothing.
    #[inline]
    pub fn split(&self, flags: &[bool]) -> (Self, Self) {
        match flags.iter().filter(|flag| **flag).count() {
            0 => (Self(None), self.clone()),
            chosen if chosen == self.len() => (self.clone(), Self(None)),
            chosen => (self.select(flags, true, chosen), self.select(flags, false, self.len() - chosen)),
        }
    }

    /// The `count` elements whose flag is `wanted`.
    fn select(&self, flags: &[bool], wanted: bool, count: usize) -> Self {
        let mut next = 0;
        Self::from_exact((0..count).map(|_| {
            while flags[next] != wanted {
                next += 1;
            }
            next += 1;
            self[next - 1].clone()
        }))
    }
}

#[doc(hidden)]
impl<T: Clone + Eq + Hash> List<T> {
    /// The first occurrence of each element.
    #[inline]
    pub fn distinct(&self) -> Self {
        if self.len() <= 16 && (1..self.len()).all(|at| !self[..at].contains(&self[at])) {
            return self.clone();
        }
        self.without_repeats()
    }

    fn without_repeats(&self) -> Self {
        let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(self.len(), rustc_hash::FxBuildHasher);
        let first: Vec<bool> = self.iter().map(|item| seen.insert(item)).collect();
        if seen.len() == self.len() { self.clone() } else { self.select(&first, true, seen.len()) }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            None => &[],
            Some(shared) if shared.slice.is_empty() => Self::viewed(&shared.header.header),
            Some(shared) => &shared.slice,
        }
    }
}

impl<T> Clone for List<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for List<T> {
    #[inline]
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        if std::ptr::eq::<[T]>(&**self, &**other) || self.len() != other.len() {
            return self.len() == other.len();
        }
        spend_on(self.len());
        **self == **other
    }
}

impl<T: Eq> Eq for List<T> {}

impl<T: Hash> Hash for List<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        spend_on(self.len());
        (**self).hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self::from_exact(items.into_iter())
    }
}

impl<T, const N: usize> From<[T; N]> for List<T> {
    #[inline]
    fn from(items: [T; N]) -> Self {
        Self::from_exact(items.into_iter())
    }
}

impl<T: Clone> From<&[T]> for List<T> {
    fn from(items: &[T]) -> Self {
        Self::from_exact(items.iter().cloned())
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::build(&mut items.into_iter().collect())
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The element at an index that counts from 0.
#[inline]
pub fn element<T>(items: &[T], index: i64) -> Option<&T> {
    items.get(usize::try_from(index).ok()?)
}
