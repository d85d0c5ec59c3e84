//! Finds the ways in which an outline fits the classes.

use std::ops::ControlFlow::{self, Break, Continue};

use super::graph::{Graph, NONE};
use super::index::{Index, Member};
use super::outline::{Part, Test};
use crate::runtime::grow;

/// What a part of an outline has matched.
#[derive(Clone, Copy)]
pub(super) struct Slot<'i> {
    pub(super) class: u32,
    /// Its position among the children of its parent's row.
    pub(super) position: usize,
    /// None for a hole.
    pub(super) member: Option<&'i Member>,
    pub(super) swap: Option<[usize; 2]>,
}

/// Is told of matches. It may add to the graph, which leaves the rows of the index as they are.
pub(super) trait Finder<'i> {
    fn graph(&self) -> &Graph;

    fn has_tags(&self, head: u32, tags: &[(Vec<u8>, i64)]) -> bool;

    /// `is_new` says whether one of its rows is.
    fn found(&mut self, slots: &[Slot<'i>], is_new: bool) -> ControlFlow<()>;
}

pub(super) struct Matcher<'i, 'm, F> {
    pub(super) index: &'i Index,
    pub(super) finder: &'m mut F,
    /// Rows of this round and later ones are new.
    pub(super) since: u32,
    /// Whether the finder has any use for matches that are not new.
    pub(super) wants_old: bool,
    /// How many more rows it may try.
    pub(super) tries: &'m mut u64,
    pub(super) slots: Vec<Slot<'i>>,
}

impl<'i, F: Finder<'i>> Matcher<'i, '_, F> {
    /// With `by_class`, a root that is a hole takes each class, and not each row.
    pub(super) fn run(&mut self, parts: &[Part], by_class: bool) -> ControlFlow<()> {
        let index = self.index;
        self.slots.clear();
        self.slots.resize(parts.len(), Slot { class: NONE, position: 0, member: None, swap: None });
        let Test::Variant { variant, swap, .. } = parts[0].test else {
            let is_first = |member: &&Member| index.of_class(member.row.class)[0].id == member.id;
            let mut all = index.members.iter().filter(|member| !by_class || is_first(member));
            return all.try_for_each(|member| self.try_row(parts, 0, member, false));
        };
        let wanted = parts[1..].iter().filter(|part| part.parent == 0 && swap.is_none());
        let wanted = wanted.filter_map(|part| match part.test {
            Test::Variant { variant, .. } => Some((part.place?, variant)),
            Test::Hole | Test::Same(_) => None,
        });
        let wanted: Vec<(usize, u32)> = wanted.collect();
        if wanted.iter().any(|(_, variant)| index.of_variant(*variant).is_empty()) {
            return Continue(());
        }
        for member in index.of_variant(variant).iter().map(|at| &index.members[*at as usize]) {
            let children = self.finder.graph().children(&member.row.key);
            // Most rows fail here, which is quicker than the general way.
            if wanted
                .iter()
                .all(|(at, variant)| children.get(*at).is_some_and(|own| index.has(*own, *variant)))
            {
                self.try_row(parts, 0, member, false)?;
            }
        }
        Continue(())
    }

    #[inline]
    fn try_row(&mut self, parts: &[Part], at: usize, member: &'i Member, is_new: bool) -> ControlFlow<()> {
        let Some(left) = self.tries.checked_sub(1) else { return Break(()) };
        *self.tries = left;
        let is_new = is_new
            || if at == 0 && parts.len() > 1 { member.row.keyed } else { member.row.since } >= self.since;
        let slot = &mut self.slots[at];
        (slot.class, slot.member, slot.swap) = (member.row.class, Some(member), None);
        let Test::Variant { swap, tags, .. } = &parts[at].test else {
            return self.go_on(parts, at + 1, is_new);
        };
        if !tags.is_empty() && !self.finder.has_tags(member.row.key.head, tags) {
            return Continue(());
        }
        self.go_on(parts, at + 1, is_new)?;
        if swap.is_some() {
            self.slots[at].swap = *swap;
            self.go_on(parts, at + 1, is_new)?;
        }
        Continue(())
    }

    fn go_on(&mut self, parts: &[Part], from: usize, is_new: bool) -> ControlFlow<()> {
        for (at, part) in parts.iter().enumerate().skip(from) {
            let Slot { member: Some(parent), swap, .. } = self.slots[part.parent] else {
                return Continue(());
            };
            let children = self.finder.graph().children(&parent.row.key);
            let Some(place) = part.place else { return self.try_anywhere(parts, at, parent, is_new) };
            let position = match swap {
                Some([left, right]) if place == left || place == right => left + right - place,
                _ => place,
            };
            let Some(&class) = children.get(position) else { return Continue(()) };
            self.slots[at] = Slot { class, position, member: None, swap: None };
            match part.test {
                Test::Hole => {}
                Test::Same(earlier) if self.slots[earlier].class == class => {}
                Test::Same(_) => return Continue(()),
                Test::Variant { variant, .. } => return self.try_class(parts, at, variant, is_new),
            }
        }
        if is_new || self.wants_old { self.finder.found(&self.slots, is_new) } else { Continue(()) }
    }

    #[inline]
    fn try_class(&mut self, parts: &[Part], at: usize, variant: u32, is_new: bool) -> ControlFlow<()> {
        let is_last = parts[at + 1..].iter().all(|part| !matches!(part.test, Test::Variant { .. }));
        let since = if is_last && !is_new && !self.wants_old { self.since } else { 0 };
        for member in self.index.of(self.slots[at].class, variant).filter(|member| member.row.since >= since)
        {
            if at < 8 {
                self.try_row(parts, at, member, is_new)?;
            } else {
                grow(|| self.try_row(parts, at, member, is_new))?;
            }
        }
        Continue(())
    }

    /// Tries a part at each position that none of its siblings has.
    fn try_anywhere(&mut self, parts: &[Part], at: usize, parent: &Member, is_new: bool) -> ControlFlow<()> {
        let Test::Variant { variant, .. } = parts[at].test else { return Continue(()) };
        for position in 0..self.finder.graph().children(&parent.row.key).len() {
            let Some(left) = self.tries.checked_sub(1) else { return Break(()) };
            *self.tries = left;
            let is_there = |other: usize| {
                parts[other].parent == parts[at].parent && self.slots[other].position == position
            };
            if !(1..at).any(is_there) {
                let class = self.finder.graph().children(&parent.row.key)[position];
                self.slots[at] = Slot { class, position, member: None, swap: None };
                self.try_class(parts, at, variant, is_new)?;
            }
        }
        Continue(())
    }
}
