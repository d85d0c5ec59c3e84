//! Adds the results of a rule that has a recipe, without building nodes.
//!
//! Most of the time goes to cache misses in the table of rows. So matches wait until there are some dozens, and each
//! node of the result is then looked up for all of them, which lets those misses overlap.

use super::apply::{Applier, Filling};
use super::graph::Classes;
use super::heads::{children, with_children};
use super::matcher::Slot;
use super::outline::Ingredient;
use crate::runtime::tree::Tree;
use crate::runtime::work::aside;

pub(super) const WAITING: usize = 64;

/// A number for each match that waits.
type Column = [u32; WAITING];

#[derive(Default)]
pub(super) struct Waiting<'i> {
    count: usize,
    /// For each ingredient, its class. The last is that of what was matched.
    classes: Vec<Column>,
    /// For each ingredient, its row.
    rows: Vec<Column>,
    /// The matches themselves, if there is to be a proof.
    slots: Vec<Slot<'i>>,
}

impl<'i, T: Tree> Applier<'i, '_, '_, T> {
    /// Takes in a match. True if it has been applied, with all that waited.
    #[inline]
    pub(super) fn queue(&mut self, recipe: &[Ingredient], slots: &[Slot<'i>]) -> bool {
        if self.waiting.classes.is_empty() {
            self.prepare(recipe, slots);
        }
        let Waiting { count, classes, .. } = &mut self.waiting;
        for (ingredient, column) in recipe.iter().zip(&mut *classes) {
            if let Ingredient::Part(part) = ingredient {
                column[*count % WAITING] = slots[*part].class;
            }
        }
        classes[recipe.len()][*count % WAITING] = slots[0].class;
        *count += 1;
        let is_due = *count == WAITING || self.terms.graph.weight() + *count * recipe.len() >= self.room;
        if self.terms.proofs.is_some() {
            self.waiting.slots.extend_from_slice(slots);
        }
        if is_due {
            self.flush();
        }
        is_due
    }

    /// Runs the body once, to see the heads of the nodes that it builds.
    #[cold]
    fn prepare(&mut self, recipe: &[Ingredient], slots: &[Slot<'_>]) {
        self.waiting.classes.resize(recipe.len() + 1, [0; WAITING]);
        self.waiting.rows.resize(recipe.len(), [0; WAITING]);
        if !self.tally.heads.is_empty() {
            return;
        }
        let (instance, _) = self.whole_instance(slots, Filling::Leaves);
        let Ok(Some(result)) = aside(|| (self.rule.body)(&instance, self.scope)) else { return };
        let (mut pending, mut heads) = (vec![&result], vec![0; recipe.len()]);
        for (ingredient, head) in recipe.iter().zip(&mut heads).rev() {
            if let (Some(node), Ingredient::Node(_)) = (pending.pop(), ingredient) {
                let below = children(node);
                *head = self.terms.heads.of(node, &below);
                pending.extend(below);
            }
        }
        self.tally.heads = heads;
    }

    /// Applies the rule to the matches that wait.
    #[inline(never)]
    pub(super) fn flush(&mut self) {
        let (count, known) = (std::mem::take(&mut self.waiting.count), self.terms.graph.rows.len());
        let recipe = self.rule.outline.recipe.as_deref().unwrap_or_default();
        if count == 0 || self.tally.heads.len() < recipe.len() {
            return;
        }
        let Waiting { classes, rows, .. } = &mut self.waiting;
        for (at, (ingredient, head)) in recipe.iter().zip(&self.tally.heads).enumerate() {
            let Ingredient::Node(below) = ingredient else {
                rows[at] = classes[at];
                continue;
            };
            let own = &mut rows[at][..count];
            if let [left, right] = below[..] {
                self.terms.graph.pairs(
                    *head,
                    [&classes[left], &classes[right]].map(|all| &all[..count]),
                    own,
                );
            } else {
                for (which, row) in own.iter_mut().enumerate() {
                    *row = self
                        .terms
                        .row(*head, &Classes::from_iter(below.iter().map(|own| classes[*own][which])));
                }
            }
            classes[at].iter_mut().zip(own).for_each(|(class, row)| *class = self.terms.graph.class(*row));
        }
        let (last, slots) = (recipe.len() - 1, std::mem::take(&mut self.waiting.slots));
        for which in 0..count {
            let (row, matched) = (self.waiting.rows[last][which], self.waiting.classes[last + 1][which]);
            let has_fired =
                self.waiting.classes[last][which] != matched && self.terms.graph.join(row, matched);
            self.tally.firings += u64::from(has_fired);
            if let Some(slots) = slots.get(which * self.parts.len()..(which + 1) * self.parts.len()) {
                let rows: Vec<u32> = self.waiting.rows.iter().map(|column| column[which]).collect();
                if has_fired || rows.iter().any(|row| *row as usize >= known) {
                    self.prove(|this| this.spell_out(recipe, slots, &rows));
                }
            }
        }
        self.tally.attempts += count as u64;
        self.tally.rows += (self.terms.graph.rows.len() - known) as u64;
    }

    /// The two sides of a firing, as real terms. `rows` has the row of each ingredient.
    #[cold]
    fn spell_out(&mut self, recipe: &[Ingredient], slots: &[Slot<'_>], rows: &[u32]) -> (T, T) {
        let (before, built) = self.whole_instance(slots, Filling::Witnesses);
        let mut nodes: Vec<T> = Vec::new();
        for (ingredient, row) in recipe.iter().zip(rows) {
            nodes.push(match ingredient {
                Ingredient::Part(part) => built[*part].clone().unwrap_or_else(|| before.clone()),
                Ingredient::Node(below) => {
                    let node = with_children(self.terms.template(*row), below.iter().map(|own| &nodes[*own]));
                    self.terms.proofs.iter_mut().for_each(|proofs| proofs.propose(node.clone(), *row));
                    node
                }
            });
        }
        let after = nodes.pop().unwrap_or_else(|| before.clone());
        (before, after)
    }
}
