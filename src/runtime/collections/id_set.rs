use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use triomphe::Arc;

/// An `id` type of the language: a small number that is nothing but an identity.
pub trait Id: Copy + Ord + Hash + Debug + 'static {
    /// The id with this number.
    fn from_number(number: u32) -> Self;

    /// The id's number.
    fn number(self) -> u32;
}

const INLINE: usize = 4;

/// A window of a bitset, which starts at word `start`. Each set has one form: `Low` if words `0..INLINE`
/// hold it, else the window that starts at its first member, inline if that is short enough.
#[derive(Clone, PartialEq, Eq)]
enum Words {
    Low([u64; INLINE]),
    Inline { start: u32, words: [u64; INLINE] },
    Shared { start: u32, words: Arc<[u64]> },
}

impl Words {
    #[inline]
    fn window(&self) -> (usize, &[u64]) {
        match self {
            Self::Low(words) => (0, words),
            Self::Inline { start, words } => (*start as usize, words),
            Self::Shared { start, words } => (*start as usize, words),
        }
    }

    #[inline]
    fn range(&self) -> Range<usize> {
        let (start, words) = self.window();
        start..start + words.len()
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        let (start, words) = self.window();
        words.get(index.wrapping_sub(start)).copied().unwrap_or(0)
    }

    #[inline(never)]
    fn word_apart(&self, index: usize) -> u64 {
        self.word(index)
    }

    #[inline(never)]
    fn signature_apart(&self) -> u64 {
        self.window().1.iter().fold(0, |all, word| all | word)
    }

    fn from_window(start: usize, window: &[u64]) -> Self {
        let mut words = [0; INLINE];
        let Some(first) = window.iter().position(|word| *word != 0) else {
            return Self::Low(words);
        };
        let last = window.iter().rposition(|word| *word != 0).unwrap_or(first);
        let (start, used) = (start + first, &window[first..=last]);
        if used.len() > INLINE {
            return Self::Shared { start: start as u32, words: Arc::from(used) };
        }
        if let Some(low) = words.get_mut(start..start + used.len()) {
            low.copy_from_slice(used);
            return Self::Low(words);
        }
        words[..used.len()].copy_from_slice(used);
        Self::Inline { start: start as u32, words }
    }
}

/// The language's `Set<T>` for an `id` type: a bitset, which iterates in ascending order.
#[derive(Clone, PartialEq, Eq)]
pub struct IdSet<I>(Words, PhantomData<I>);

impl<I: Id> IdSet<I> {
    /// The set of one id.
    #[inline]
    pub fn single(id: I) -> Self {
        let (index, bit) = (id.number() / 64, 1 << (id.number() % 64));
        if index as usize >= INLINE {
            return Self(Words::Inline { start: index, words: [bit, 0, 0, 0] }, PhantomData);
        }
        Self(Words::Low(std::array::from_fn(|at| if at as u32 == index { bit } else { 0 })), PhantomData)
    }

    /// The words of a set whose ids are all small, as those of most trees are.
    #[inline]
    fn low(&self) -> Option<&[u64; INLINE]> {
        match &self.0 {
            Words::Low(words) => Some(words),
            _ => None,
        }
    }

    #[inline(always)]
    fn combine(&self, other: &Self, op: impl Fn(u64, u64) -> u64, apart: fn(&Self, &Self) -> Self) -> Self {
        let (Some(left), Some(right)) = (self.low(), other.low()) else { return apart(self, other) };
        let words =
            [op(left[0], right[0]), op(left[1], right[1]), op(left[2], right[2]), op(left[3], right[3])];
        Self(Words::Low(words), PhantomData)
    }

    fn combine_windows(&self, other: &Self, range: Range<usize>, op: impl Fn(u64, u64) -> u64) -> Self {
        let mut words: SmallVec<[u64; 32]> = smallvec![0; range.len()];
        for (word, at) in words.iter_mut().zip(range.clone()) {
            *word = op(self.0.word(at), other.0.word(at));
        }
        Self(Words::from_window(range.start, &words), PhantomData)
    }

    #[inline(never)]
    fn union_apart(&self, other: &Self) -> Self {
        match (self.0.range(), other.0.range()) {
            _ if other.is_empty() => self.clone(),
            _ if self.is_empty() => other.clone(),
            (left, right) => self.combine_windows(
                other,
                left.start.min(right.start)..left.end.max(right.end),
                |left, right| left | right,
            ),
        }
    }

    #[inline(never)]
    fn intersection_apart(&self, other: &Self) -> Self {
        let (left, right) = (self.0.range(), other.0.range());
        self.combine_windows(other, left.start.max(right.start)..left.end.min(right.end), |left, right| {
            left & right
        })
    }

    #[inline(never)]
    fn difference_apart(&self, other: &Self) -> Self {
        if self.is_subset(other) {
            return Self::default();
        }
        self.combine_windows(other, self.0.range(), |left, right| left & !right)
    }

    /// Whether `op` gives no bit on any word of this set's window.
    #[inline(always)]
    fn none(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> bool {
        if let (Some(left), Some(right)) = (self.low(), other.low()) {
            return (0..INLINE).fold(0, |any, at| any | op(left[at], right[at])) == 0;
        }
        self.none_apart(other, op)
    }

    #[inline(never)]
    fn none_apart(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> bool {
        let (start, words) = self.0.window();
        words.iter().enumerate().all(|(at, word)| *word == 0 || op(*word, other.0.word(start + at)) == 0)
    }

    /// The ids in either set.
    #[inline(always)]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left | right, Self::union_apart)
    }

    /// The ids in both sets.
    #[inline(always)]
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left & right, Self::intersection_apart)
    }

    /// The ids that are not in `other`.
    #[inline(always)]
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left & !right, Self::difference_apart)
    }

    /// Whether every id is in `other`.
    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        self.none(other, |left, right| left & !right)
    }

    /// Whether no id is in `other`.
    #[inline]
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.none(other, |left, right| left & right)
    }

    /// Whether the id is in the set.
    #[inline]
    pub fn contains(&self, id: I) -> bool {
        let index = id.number() as usize / 64;
        let word = self
            .low()
            .map_or_else(|| self.0.word_apart(index), |words| words.get(index).copied().unwrap_or(0));
        word >> (id.number() % 64) & 1 == 1
    }

    /// The number of ids.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.window().1.iter().filter(|word| **word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there are no ids.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.low().is_some_and(|words| words.iter().fold(0, |any, word| any | word) == 0)
    }

    /// The ids in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = I> + Clone + '_ {
        let (mut next, mut words) = self.0.window();
        let mut word: u64 = 0;
        std::iter::from_fn(move || {
            while word == 0 {
                (word, words) = words.split_first().map(|(first, rest)| (*first, rest))?;
                next += 1;
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(I::from_number((next as u32 - 1) * 64 + bit))
        })
    }

    #[inline]
    pub(crate) fn last(&self) -> Option<I> {
        let (start, words) = self.0.window();
        let at = words.iter().rposition(|word| *word != 0)?;
        Some(I::from_number((start + at) as u32 * 64 + words[at].ilog2()))
    }

    /// The member of a set that has just one.
    #[inline]
    pub(crate) fn only(&self) -> Option<I> {
        let (start, words) = self.0.window();
        let at = words.iter().position(|word| *word != 0)?;
        let alone = words[at].is_power_of_two() && words[at + 1..].iter().all(|word| *word == 0);
        alone.then(|| I::from_number((start + at) as u32 * 64 + words[at].trailing_zeros()))
    }

    /// The set folded into one word. Sets whose signatures are disjoint are disjoint.
    #[inline]
    pub(crate) fn signature(&self) -> u64 {
        self.low()
            .map_or_else(|| self.0.signature_apart(), |words| words.iter().fold(0, |all, word| all | word))
    }

    /// The same numbers, as ids of another type.
    #[cfg(feature = "interpret")]
    pub(crate) fn cast<J>(&self) -> IdSet<J> {
        IdSet(self.0.clone(), PhantomData)
    }
}

/// Gathers the members of an [`IdSet`].
#[derive(Default)]
pub struct IdSetBuilder {
    low: [u64; INLINE],
    /// Words past those, each with its index. One index may come many times.
    high: Vec<(usize, u64)>,
}

impl IdSetBuilder {
    /// Adds a member.
    #[inline]
    pub fn push(&mut self, id: impl Id) {
        let (index, bit) = (id.number() as usize / 64, 1 << (id.number() % 64));
        match self.low.get_mut(index) {
            Some(word) => *word |= bit,
            None => self.push_words(index, &[bit]),
        }
    }

    /// Adds the members of a set, in time that does not depend on those so far.
    #[inline]
    pub fn extend<I: Id>(&mut self, ids: &IdSet<I>) {
        match &ids.0 {
            Words::Low(words) => self.low.iter_mut().zip(words).for_each(|(own, word)| *own |= word),
            other => self.push_words(other.window().0, other.window().1),
        }
    }

    #[inline(never)]
    fn push_words(&mut self, start: usize, words: &[u64]) {
        for (index, word) in (start..).zip(words).filter(|(_, word)| **word != 0) {
            match self.low.get_mut(index) {
                Some(own) => *own |= word,
                None => self.high.push((index, *word)),
            }
        }
    }

    #[inline(never)]
    fn window(self) -> Words {
        let indexes = self.high.iter().map(|(index, _)| *index);
        let end = indexes.clone().max().map_or(INLINE, |last| last + 1);
        let start = indexes.min().filter(|_| self.low == [0; INLINE]).unwrap_or(0);
        let mut words: SmallVec<[u64; 32]> = smallvec![0; end - start];
        if start == 0 {
            words[..INLINE].copy_from_slice(&self.low);
        }
        self.high.iter().for_each(|(index, word)| words[index - start] |= word);
        Words::from_window(start, &words)
    }
}

#[doc(hidden)]
impl<I> From<IdSetBuilder> for IdSet<I> {
    #[inline]
    fn from(builder: IdSetBuilder) -> Self {
        Self(
            if builder.high.capacity() == 0 { Words::Low(builder.low) } else { builder.window() },
            PhantomData,
        )
    }
}

impl<I> Default for IdSet<I> {
    #[inline]
    fn default() -> Self {
        Self(Words::Low([0; INLINE]), PhantomData)
    }
}

impl<I> Hash for IdSet<I> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (start, words) = self.0.window();
        state.write_usize(start);
        words.iter().for_each(|word| state.write_u64(*word));
    }
}

impl<I: Id> FromIterator<I> for IdSet<I> {
    fn from_iter<T: IntoIterator<Item = I>>(ids: T) -> Self {
        let mut builder = IdSetBuilder::default();
        ids.into_iter().for_each(|id| builder.push(id));
        builder.into()
    }
}

impl<I: Id> Debug for IdSet<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl Id for u32 {
    fn from_number(number: u32) -> Self {
        number
    }

    fn number(self) -> u32 {
        self
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{IdSet, IdSetBuilder};

    #[test]
    fn agrees_with_a_btree_set_in_every_form() {
        let samples: Vec<BTreeSet<u32>> = [
            &[][..],
            &[0],
            &[3, 64, 255],
            &[255, 256],
            &[256],
            &[300, 500],
            &[3, 300, 500, 9000],
            &[9000],
            &[64, 9000, 9001],
        ]
        .map(|ids| ids.iter().copied().collect())
        .into();
        let bits = |ids: &BTreeSet<u32>| ids.iter().copied().collect::<IdSet<u32>>();
        for a in &samples {
            assert!(bits(a).iter().eq(a.iter().copied()));
            assert_eq!((bits(a).len(), bits(a).is_empty()), (a.len(), a.is_empty()));
            assert_eq!(bits(a).only(), a.first().copied().filter(|_| a.len() == 1));
            assert_eq!(bits(a).last(), a.last().copied());
            assert_eq!(a.iter().fold(IdSet::default(), |all, id| all.union(&IdSet::single(*id))), bits(a));
            for b in &samples {
                assert_eq!(bits(a).union(&bits(b)), bits(&(a | b)));
                let mut builder = IdSetBuilder::default();
                [a, b].into_iter().for_each(|ids| builder.extend(&bits(ids)));
                assert_eq!(IdSet::from(builder), bits(&(a | b)));
                assert_eq!(bits(a).intersection(&bits(b)), bits(&(a & b)));
                assert_eq!(bits(a).difference(&bits(b)), bits(&(a - b)));
                assert_eq!(bits(a).is_subset(&bits(b)), a.is_subset(b));
                assert_eq!(bits(a).is_disjoint(&bits(b)), a.is_disjoint(b));
                assert!(b.iter().all(|id| bits(a).contains(*id) == a.contains(id)));
            }
        }
    }
}
