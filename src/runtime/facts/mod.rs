//! Sets of facts, closed under inference rules and kept modulo equivalence.
//!
//! Atoms that are known to be identical form a class, and each fact is stored once, over the classes'
//! representatives. It is spelled out over other members only on request, so n aliases cost n and not 2^n.
//! Forgetting a fact is always sound, and that is how every limit here is kept.

mod closure;
mod index;
mod spelling;

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;
use triomphe::Arc;

use super::collections::{Id, IdSet};
use super::fault::Fault;

/// Up to so many members, a scan finds one sooner than a binary search.
const SCANNED_MEMBERS: usize = 16;

thread_local!(static CUTS: Cell<u64> = const { Cell::new(0) });

/// How often, on this thread, a set of facts has run out of room.
pub(crate) fn cuts() -> u64 {
    CUTS.get()
}

/// An `inference` item: what facts of type `T` imply.
pub trait Theory<T> {
    /// What facts are about.
    type Id: Id;

    /// Whether facts say what they are about. If so, only those that share an id are combined.
    fn has_ids(&self) -> bool;

    /// The ids that a fact or one of its parts mentions. An atom has exactly one.
    fn ids<'a>(&self, fact: &'a T) -> Result<Cow<'a, IdSet<Self::Id>>, Fault>;

    /// The fact with its direct parts replaced, or `None` if none was.
    fn map_parts(&self, fact: &T, replace: &mut dyn FnMut(&T) -> Option<T>) -> Option<T>;

    /// Applies the `infer` rules, with the new fact in each of their premises in turn.
    fn derive(&self, premises: &Premises<'_, T>, derived: &mut Derived<T>) -> Result<(), Fault>;

    /// Whether a `subsumes` rule says that `strong` makes `weak` redundant.
    fn subsumes(&self, strong: &T, weak: &T) -> Result<bool, Fault>;

    /// The fact which states that two atoms are identical.
    fn equivalence(&self, left: &T, right: &T) -> Result<Option<T>, Fault>;
}

/// The facts that `infer` rules may draw on when one is added.
pub struct Premises<'a, T> {
    /// The fact being added.
    pub new: &'a T,
    /// Those that share an id with it, and last itself: the candidates for the other of two premises.
    pub related: &'a [&'a T],
    known: &'a [Entry<T>],
}

impl<'a, T> Premises<'a, T> {
    /// Every fact: the candidates in a rule with three or more premises, which need not all touch.
    pub fn all(&self) -> Vec<&'a T> {
        self.known.iter().map(|entry| &entry.fact).chain([self.new]).collect()
    }
}

/// Which of `facts`, whose last is the new one, can be the premise `at` while the new one is first used at
/// `place`. So each combination with the new fact comes up once.
#[inline(always)]
pub fn candidates<'a, 'f, T>(facts: &'a [&'f T], at: usize, place: usize) -> &'a [&'f T] {
    let (old, new) = facts.split_at(facts.len().saturating_sub(1));
    match at.cmp(&place) {
        Ordering::Less => old,
        Ordering::Equal => new,
        Ordering::Greater => facts,
    }
}

/// The conclusions of `infer` rules.
pub struct Derived<T> {
    /// Facts.
    pub facts: SmallVec<[T; 8]>,
    /// Pairs of identical atoms.
    pub equivalences: SmallVec<[(T, T); 2]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry<T> {
    fact: T,
    signature: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Member<T, I> {
    id: I,
    representative: I,
    atom: T,
}

#[derive(Clone)]
struct Known<T, I> {
    entries: Vec<Entry<T>>,
    /// The members of every class of two or more, by ascending id.
    members: Vec<Member<T, I>>,
    /// At least the ids of all entries and members.
    ids: IdSet<I>,
    /// The sizes of the sets that this one was made from, one from the other, added up.
    carried: usize,
}

impl<T, I> Known<T, I> {
    fn len(&self) -> usize {
        self.entries.len() + self.members.len()
    }

    fn contents(&self) -> (&[Entry<T>], &[Member<T, I>]) {
        (&self.entries, &self.members)
    }
}

impl<T, I: Id> Default for Known<T, I> {
    fn default() -> Self {
        Self { entries: Vec::new(), members: Vec::new(), ids: IdSet::default(), carried: 0 }
    }
}

/// A value of an `inference` type: facts of type `T` about ids of type `I`.
pub struct Facts<T, I>(Option<Arc<Known<T, I>>>);

impl<T, I> Facts<T, I> {
    /// Each fact once, over the representatives of the classes, in the order in which they were learned.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.iter().flat_map(|known| &known.entries).map(|entry| &entry.fact)
    }
}

#[cfg(feature = "interpret")]
impl<T, I: Id> Facts<T, I> {
    /// The same set in another representation, unless a fact has none there.
    pub(crate) fn convert<U, J: Id>(&self, convert: impl Fn(&T) -> Option<U>) -> Option<Facts<U, J>> {
        let Some(known) = &self.0 else { return Some(Facts(None)) };
        let id = |id: I| J::from_number(id.number());
        let entries = known
            .entries
            .iter()
            .map(|old| Some(Entry { fact: convert(&old.fact)?, signature: old.signature }));
        let members = known.members.iter().map(|old| {
            Some(Member { id: id(old.id), representative: id(old.representative), atom: convert(&old.atom)? })
        });
        let (entries, members) = (entries.collect::<Option<_>>()?, members.collect::<Option<_>>()?);
        Some(Facts(Some(Arc::new(Known { entries, members, ids: known.ids.cast(), carried: known.carried }))))
    }
}

impl<T, I> Clone for Facts<T, I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, I> Default for Facts<T, I> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq, I: PartialEq> PartialEq for Facts<T, I> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_deref().map(Known::contents) == other.0.as_deref().map(Known::contents)
    }
}

impl<T: Eq, I: Eq> Eq for Facts<T, I> {}

impl<T: Hash, I: Hash> Hash for Facts<T, I> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_deref().map(Known::contents).hash(state);
    }
}

impl<T: Debug, I> Debug for Facts<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl<T: Clone + Eq, I: Id> Known<T, I> {
    #[inline]
    fn member(&self, id: I) -> Option<&Member<T, I>> {
        if self.members.len() <= SCANNED_MEMBERS {
            return self.members.iter().find(|member| member.id == id);
        }
        self.members.binary_search_by_key(&id, |member| member.id).ok().map(|at| &self.members[at])
    }

    #[inline]
    fn representative(&self, id: I) -> I {
        self.member(id).map_or(id, |member| member.representative)
    }

    /// The fact over representatives, or `None` if it is so already.
    #[inline]
    fn canonical(&self, theory: &impl Theory<T, Id = I>, fact: &T) -> Result<Option<T>, Fault> {
        if self.members.is_empty() {
            return Ok(None);
        }
        let mut swaps: SmallVec<[Swap<'_, T, I>; 4]> = SmallVec::new();
        for member in theory.ids(fact)?.iter().filter_map(|id| self.member(id)) {
            if member.representative != member.id
                && let Some(to) = self.member(member.representative)
            {
                swaps.push((member, to));
            }
        }
        if swaps.is_empty() { Ok(None) } else { substitute(theory, fact, &swaps) }
    }

    /// The entries that share an id with a fact, and those that have none.
    #[inline]
    fn related<'a>(
        &'a self,
        theory: &impl Theory<T, Id = I>,
        ids: &IdSet<I>,
        found: &mut SmallVec<[&'a T; 16]>,
    ) -> Result<(), Fault> {
        let signature = ids.signature();
        for entry in &self.entries {
            if entry.signature == 0
                || (entry.signature & signature != 0 && !theory.ids(&entry.fact)?.is_disjoint(ids))
            {
                found.push(&entry.fact);
            }
        }
        Ok(())
    }

    fn entails(&self, theory: &impl Theory<T, Id = I>, fact: &T) -> Result<bool, Fault> {
        let canonical = self.canonical(theory, fact)?;
        let fact = canonical.as_ref().unwrap_or(fact);
        let mut related = SmallVec::new();
        self.related(theory, &*theory.ids(fact)?, &mut related)?;
        covered(theory, &related, fact)
    }
}

/// The signature of the set that holds just this id.
#[inline]
fn signature_of(id: impl Id) -> u64 {
    1 << (id.number() % u64::BITS)
}

#[inline]
fn covered<T: Eq>(theory: &impl Theory<T>, known: &[&T], fact: &T) -> Result<bool, Fault> {
    if known.contains(&fact) {
        return Ok(true);
    }
    for strong in known {
        if theory.subsumes(strong, fact)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An atom, and the one to put in its place.
type Swap<'a, T, I> = (&'a Member<T, I>, &'a Member<T, I>);

fn substitute<T: Clone + Eq, I: Id>(
    theory: &impl Theory<T, Id = I>,
    part: &T,
    swaps: &[Swap<'_, T, I>],
) -> Result<Option<T>, Fault> {
    if swaps.is_empty() {
        return Ok(None);
    }
    if let Some((_, to)) = swaps.iter().find(|(from, _)| from.atom == *part) {
        return Ok(Some(to.atom.clone()));
    }
    let ids = theory.ids(part)?;
    if !swaps.iter().any(|(from, _)| ids.contains(from.id)) {
        return Ok(None);
    }
    let mut outcome = Ok(());
    let new = theory.map_parts(part, &mut |inner| {
        substitute(theory, inner, swaps).map_err(|fault| outcome = Err(fault)).ok().flatten()
    });
    outcome.map(|()| new)
}
