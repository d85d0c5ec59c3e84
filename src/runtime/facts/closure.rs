//! Adding facts. A set is always closed, so only what is new is run through the rules.

use smallvec::SmallVec;
use triomphe::Arc;

use super::index::Index;
use super::{CUTS, Derived, Entry, Facts, Known, Member, Premises, Theory, covered, signature_of};
use crate::runtime::collections::Id;
use crate::runtime::fault::Fault;
use crate::runtime::work::scanned;

/// How many facts about one id a set holds. Each new one is compared with all of them.
const FACTS_PER_ID: usize = 64;

/// How many facts a set holds if they do not say what they are about.
const FACTS_WITHOUT_IDS: usize = 1000;

/// How many facts may be derived from one that is added, beside a few for each of its ids.
const CONSEQUENCES: usize = 1000;

/// How many facts a set may carry through the additions that lead to it, each counted at each. Every step
/// copies the set, so a chain of thousands of joins would take quadratic time and memory.
const CARRIED: usize = 4_000_000;

#[doc(hidden)]
impl<T: Clone + Eq, I: Id> Facts<T, I> {
    /// The set with these facts and all that follows from them.
    pub fn add(self, theory: &impl Theory<T, Id = I>, facts: &[T]) -> Result<Self, Fault> {
        if facts.is_empty() {
            return Ok(self);
        }
        let mut known = self.within_budget().unshared(2 * facts.len());
        let own = Arc::make_mut(&mut known);
        own.carried += own.len();
        let (mut pending, mut index) = (Pending::new(), Index::default());
        for fact in facts {
            pending.push(fact.clone());
            own.close(theory, &mut pending, &mut index)?;
        }
        Ok(Self(Some(known)))
    }

    /// The facts of both sets, and all that follows from them.
    pub fn union(self, theory: &impl Theory<T, Id = I>, other: &Self) -> Result<Self, Fault> {
        let (ours, other) = (self.within_budget(), other.clone().within_budget());
        let Some(theirs) = &other.0 else { return Ok(ours) };
        if ours.0.is_none() {
            return Ok(other);
        }
        let mut known = ours.unshared(theirs.entries.len() + 4);
        let own = Arc::make_mut(&mut known);
        own.carried = own.carried.max(theirs.carried) + own.len() + theirs.len();
        if theory.has_ids() && own.ids.is_disjoint(&theirs.ids) {
            own.entries.extend_from_slice(&theirs.entries);
            if !theirs.members.is_empty() {
                own.members.extend_from_slice(&theirs.members);
                own.members.sort_by_key(|member| member.id);
            }
            own.ids = own.ids.union(&theirs.ids);
            return Ok(Self(Some(known)));
        }
        let mut pending: Pending<T> = theirs.entries.iter().rev().map(|entry| entry.fact.clone()).collect();
        for member in &theirs.members {
            if let Some(representative) = theirs.member(member.representative) {
                own.merge(theory, &representative.atom, &member.atom, &mut pending)?;
            }
        }
        own.close(theory, &mut pending, &mut Index::default())?;
        Ok(Self(Some(known)))
    }

    /// Whether the fact is in the set, or one in the set subsumes it, up to equivalence.
    pub fn entails(&self, theory: &impl Theory<T, Id = I>, fact: &T) -> Result<bool, Fault> {
        self.0.as_ref().map_or(Ok(false), |known| known.entails(theory, fact))
    }

    /// The set, or an empty one if it has been carried too far.
    #[inline]
    fn within_budget(self) -> Self {
        if self.0.as_ref().is_none_or(|known| known.carried <= CARRIED) {
            return self;
        }
        CUTS.set(CUTS.get() + 1);
        Self(None)
    }

    /// The contents to change, copied with room for more if someone else holds them too.
    fn unshared(self, room: usize) -> Arc<Known<T, I>> {
        fn copy<E: Clone>(items: &[E], room: usize) -> Vec<E> {
            let mut copy = Vec::with_capacity(items.len() + room);
            copy.extend_from_slice(items);
            copy
        }
        match self.0 {
            Some(known) if known.is_unique() => known,
            Some(known) => Arc::new(Known {
                entries: copy(&known.entries, room),
                members: copy(&known.members, if known.members.is_empty() { 0 } else { 4 }),
                ids: known.ids.clone(),
                carried: known.carried,
            }),
            None => Arc::new(Known { entries: Vec::with_capacity(room), ..Known::default() }),
        }
    }
}

/// Facts still to be added, the next one last.
type Pending<T> = SmallVec<[T; 8]>;

impl<T: Clone + Eq, I: Id> Known<T, I> {
    fn close(
        &mut self,
        theory: &impl Theory<T, Id = I>,
        pending: &mut Pending<T>,
        index: &mut Index,
    ) -> Result<(), Fault> {
        let mut allowance = CONSEQUENCES * pending.len();
        let mut derived = Derived { facts: SmallVec::new(), equivalences: SmallVec::new() };
        while let Some(fact) = pending.pop() {
            let fact = self.canonical(theory, &fact)?.unwrap_or(fact);
            let ids = theory.ids(&fact)?;
            let mut related = SmallVec::new();
            index.related(self, theory, &ids, &mut related)?;
            scanned(&related[..])?;
            let per_id = if theory.has_ids() { FACTS_PER_ID } else { FACTS_WITHOUT_IDS };
            if related.len() >= per_id && related.len() >= per_id + 4 * ids.len() {
                // One loss tells as much as many, so the others are not looked into.
                if !index.has_lost && !covered(theory, &related, &fact)? {
                    index.has_lost = true;
                    CUTS.set(CUTS.get() + 1);
                }
                continue;
            }
            if covered(theory, &related, &fact)? {
                continue;
            }
            let mut weaker: Pending<T> = SmallVec::new();
            for known in &related {
                if theory.subsumes(&fact, known)? {
                    weaker.push((*known).clone());
                }
            }
            related.push(&fact);
            theory.derive(&Premises { new: &fact, related: &related, known: &self.entries }, &mut derived)?;
            drop(related);

            if !derived.facts.is_empty() {
                match allowance.checked_sub(derived.facts.len().saturating_sub(ids.len()).max(1)) {
                    Some(left) => allowance = left,
                    None => {
                        CUTS.set(CUTS.get() + 1);
                        derived.facts.clear();
                    }
                }
                while let Some(consequence) = derived.facts.pop() {
                    pending.push(consequence);
                }
            }
            // Over one representative, a fact that made two atoms identical would only say `a = a`.
            let mut absorbed = false;
            while let Some((left, right)) = derived.equivalences.pop() {
                absorbed |= self.merge(theory, &left, &right, pending)?;
                index.forget();
            }
            if !absorbed {
                if !weaker.is_empty() {
                    self.entries.retain(|entry| !weaker.contains(&entry.fact));
                    index.forget();
                }
                self.ids = self.ids.union(&ids);
                let signature = ids.signature();
                drop(ids);
                self.entries.push(Entry { fact, signature });
            }
        }
        Ok(())
    }

    /// Joins the classes of two atoms, and takes out the facts about the representative that steps down,
    /// to be added again. False if one of the two is no atom.
    fn merge(
        &mut self,
        theory: &impl Theory<T, Id = I>,
        left: &T,
        right: &T,
        pending: &mut Pending<T>,
    ) -> Result<bool, Fault> {
        let (Some(left_id), Some(right_id)) = (theory.ids(left)?.only(), theory.ids(right)?.only()) else {
            return Ok(false);
        };
        if left_id == right_id {
            return Ok(left == right);
        }
        let conflicts = |id: I, atom: &T| self.member(id).is_some_and(|member| member.atom != *atom);
        if conflicts(left_id, left) || conflicts(right_id, right) {
            return Ok(false);
        }
        let (one, other) = (self.representative(left_id), self.representative(right_id));
        if one == other {
            return Ok(true);
        }
        // An existing class keeps its representative, so that few facts have to be rewritten.
        let rank = |id: I| (self.member(id).is_none(), id);
        let (winner, loser) = if rank(one) < rank(other) { (one, other) } else { (other, one) };
        for (id, atom) in [(left_id, left), (right_id, right)] {
            if let Err(at) = self.members.binary_search_by_key(&id, |member| member.id) {
                self.members.insert(at, Member { id, representative: id, atom: atom.clone() });
            }
        }
        self.ids = self.ids.union(&*theory.ids(left)?).union(&*theory.ids(right)?);
        for member in self.members.iter_mut().filter(|member| member.representative == loser) {
            member.representative = winner;
        }
        let signature = signature_of(loser);
        for at in (0..self.entries.len()).rev() {
            let entry = &self.entries[at];
            if entry.signature & signature != 0 && theory.ids(&entry.fact)?.contains(loser) {
                pending.push(self.entries.remove(at).fact);
            }
        }
        Ok(true)
    }
}
