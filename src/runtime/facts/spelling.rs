//! Reading facts back over particular ids.

use smallvec::SmallVec;
use triomphe::Arc;

use super::{Entry, Facts, Known, Member, Swap, Theory, signature_of, substitute};
use crate::runtime::collections::{Builder, Id, IdSet, List};
use crate::runtime::fault::Fault;

#[doc(hidden)]
impl<T: Clone + Eq, I: Id> Facts<T, I> {
    /// What the set says about `ids` alone.
    pub fn restrict(&self, theory: &impl Theory<T, Id = I>, ids: &IdSet<I>) -> Result<Self, Fault> {
        let Some(known) = self.0.as_ref().filter(|known| !known.ids.is_subset(ids)) else {
            return Ok(self.clone());
        };
        let classes = Classes::within(known, ids);
        let mut kept = Known { ids: known.ids.intersection(ids), carried: known.carried, ..Known::default() };
        for entry in classes.candidates(known) {
            if let Some(fact) = classes.respell(theory, known, &entry.fact)? {
                let signature = theory.ids(&fact)?.signature();
                kept.entries.push(Entry { fact, signature });
            }
        }
        for class in classes.each().filter(|class| class.len() > 1) {
            let representative = class[0].id;
            kept.members.extend(class.iter().map(|member| Member { representative, ..(*member).clone() }));
        }
        kept.members.sort_by_key(|member| member.id);
        Ok(Self((!kept.entries.is_empty() || !kept.members.is_empty()).then(|| Arc::new(kept))))
    }

    /// The facts over `ids` that `base` does not entail, equivalences first. A fact about one atom is
    /// spelled for each member of its class; one about several, for one choice of members.
    pub fn spell(
        &self,
        theory: &impl Theory<T, Id = I>,
        ids: &IdSet<I>,
        base: &Self,
    ) -> Result<List<T>, Fault> {
        let Some(known) = &self.0 else { return Ok(List::default()) };
        let nothing = Known::default();
        let base = base.0.as_deref().unwrap_or(&nothing);
        let classes = Classes::within(known, ids);
        let mut spelled = Builder::new();
        // The signature of the classes that differ in `base`. It has the facts about the others spelled already.
        let mut regrouped: u64 = 0;
        for class in classes.each() {
            let first = base.representative(class[0].id);
            let mut joined: SmallVec<[I; 8]> = SmallVec::new();
            for member in &class[1..] {
                let group = base.representative(member.id);
                if group != first && !joined.contains(&group) {
                    joined.push(group);
                    spelled.extend(theory.equivalence(&class[0].atom, &member.atom)?);
                }
            }
            if first != class[0].representative || !joined.is_empty() {
                regrouped |= signature_of(class[0].representative);
            }
        }
        for entry in classes.candidates(known) {
            let inherited =
                base.entries.iter().any(|old| old.signature == entry.signature && old.fact == entry.fact);
            let about = theory.ids(&entry.fact)?;
            if inherited && entry.signature & regrouped == 0 && about.is_subset(ids) {
                continue;
            }
            let Some(from) = about.only().and_then(|id| known.member(id)) else {
                if !(inherited && about.is_subset(ids))
                    && let Some(fact) = classes.respell(theory, known, &entry.fact)?
                    && !base.entails(theory, &fact)?
                {
                    spelled.push(fact);
                }
                continue;
            };
            for to in
                classes.of(from.id).iter().filter(|to| !inherited || base.representative(to.id) != from.id)
            {
                let swapped =
                    if to.id == from.id { None } else { substitute(theory, &entry.fact, &[(from, to)])? };
                let fact = swapped.unwrap_or_else(|| entry.fact.clone());
                if !base.entails(theory, &fact)? {
                    spelled.push(fact);
                }
            }
        }
        Ok(List::build(&mut spelled))
    }
}

/// The members that lie within some ids, class by class. A representative among them leads its class.
struct Classes<'a, T, I> {
    members: SmallVec<[&'a Member<T, I>; 8]>,
    ids: &'a IdSet<I>,
}

impl<'a, T: Clone + Eq, I: Id> Classes<'a, T, I> {
    #[inline]
    fn within(known: &'a Known<T, I>, ids: &'a IdSet<I>) -> Self {
        let mut members: SmallVec<[&Member<T, I>; 8]> = SmallVec::new();
        for member in known.members.iter().filter(|member| ids.contains(member.id)) {
            members.push(member);
        }
        members.sort_unstable_by_key(|member| {
            (member.representative, member.id != member.representative, member.id)
        });
        Self { members, ids }
    }

    fn each(&self) -> impl Iterator<Item = &[&'a Member<T, I>]> {
        self.members.chunk_by(|one, next| one.representative == next.representative)
    }

    fn of(&self, representative: I) -> &[&'a Member<T, I>] {
        let rest =
            &self.members[self.members.partition_point(|member| member.representative < representative)..];
        &rest[..rest.partition_point(|member| member.representative == representative)]
    }

    /// The entries whose signature does not already rule out a spelling.
    fn candidates(&self, known: &'a Known<T, I>) -> impl Iterator<Item = &'a Entry<T>> {
        let reachable = self.members.iter().map(|member| signature_of(member.representative));
        let signature = reachable.fold(self.ids.signature(), |all, bit| all | bit);
        known.entries.iter().filter(move |entry| entry.signature & !signature == 0)
    }

    /// The fact over the leaders of the classes, or `None` if one of its classes has no member here.
    fn respell(
        &self,
        theory: &impl Theory<T, Id = I>,
        known: &Known<T, I>,
        fact: &T,
    ) -> Result<Option<T>, Fault> {
        if theory.ids(fact)?.is_subset(self.ids) {
            return Ok(Some(fact.clone()));
        }
        let mut swaps: SmallVec<[Swap<'_, T, I>; 4]> = SmallVec::new();
        for id in theory.ids(fact)?.iter().filter(|id| !self.ids.contains(*id)) {
            let (Some(from), Some(to)) = (known.member(id), self.of(id).first()) else { return Ok(None) };
            swaps.push((from, to));
        }
        let Some(new) = substitute(theory, fact, &swaps)? else { return Ok(None) };
        // An id can also stand outside its atom, where no swap reaches it.
        let within = theory.ids(&new)?.is_subset(self.ids);
        Ok(within.then_some(new))
    }
}
