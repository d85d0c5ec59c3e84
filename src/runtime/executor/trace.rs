//! The steps of a run. While a pass is under way no whole tree exists, so it notes each replacement with
//! its path, and the trees are rebuilt from those afterwards.

use std::any::Any;
use std::cell::Cell;

use crate::runtime::collections::Str;
use crate::runtime::rule::Rule;
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Mapper, Visitor, cast_ref, map_fields};

/// Each step has its own copy of the nodes above the one replaced. Past so many children of those, the trace ends.
const COPIED_CHILDREN: usize = 1 << 24;

/// One firing of a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<T> {
    /// The name of the batch.
    pub batch: Str,
    /// How many times that batch had started in the run, this time included.
    pub iteration: u32,
    /// The rule that fired.
    pub rule: Rule,
    /// The way from the root to the replaced node. Each number counts a node's children of all tree types,
    /// in field order, from 0.
    pub path: Vec<u32>,
    /// The whole tree before the firing.
    pub before: T,
    /// The whole tree after it. Up to the next firing, further uses of shared nodes have their results too.
    pub after: T,
}

impl<T: Tree> Step<T> {
    /// The replaced node and its replacement, if they are of type `N`.
    pub fn nodes<N: Tree>(&self) -> Option<(&N, &N)> {
        Some((node_at(&self.before, &self.path)?, node_at(&self.after, &self.path)?))
    }
}

pub(super) struct Note {
    /// The batch, its iteration and the rule. None where a shared node takes the result that it had elsewhere.
    pub(super) firing: Option<(Str, u32, Rule)>,
    pub(super) path: Vec<u32>,
    pub(super) replacement: Box<dyn Any>,
}

pub(super) fn replay<T: Tree>(root: &T, notes: Vec<Note>, mut nodes: usize) -> Vec<Step<T>> {
    let (mut steps, copied): (Vec<Step<T>>, _) = (Vec::new(), Cell::new(0));
    for Note { firing, path, replacement } in notes {
        if let (Some(last), Some(_)) = (steps.last(), &firing) {
            let Some(left) = nodes.checked_sub(last.after.size()) else { break };
            nodes = left;
        }
        let before = steps.last().map_or(root, |last| &last.after).clone();
        let mut replace =
            Replace { wanted: 0, seen: 0, rest: &path, replacement: &*replacement, copied: &copied };
        let after = replace.node(&before).unwrap_or_else(|| before.clone());
        if copied.get() > COPIED_CHILDREN {
            break;
        }
        match (firing, steps.last_mut()) {
            (Some((batch, iteration, rule)), _) => {
                steps.push(Step { batch, iteration, rule, path, before, after })
            }
            (None, Some(last)) => last.after = after,
            (None, None) => {}
        }
    }
    steps
}

struct Replace<'a> {
    wanted: u32,
    seen: u32,
    rest: &'a [u32],
    replacement: &'a dyn Any,
    copied: &'a Cell<usize>,
}

impl Mapper for Replace<'_> {
    fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
        self.seen += 1;
        self.copied.set(self.copied.get() + 1);
        if self.seen != self.wanted + 1 {
            return None;
        }
        match self.rest.split_first() {
            None => self.replacement.downcast_ref().cloned(),
            Some((&wanted, rest)) => map_fields(node, &mut Replace { wanted, seen: 0, rest, ..*self }),
        }
    }
}

pub(super) fn node_at<'a, T: Tree, N: Tree>(root: &'a T, path: &[u32]) -> Option<&'a N> {
    struct Find<'a, 'p, N> {
        wanted: u32,
        seen: u32,
        rest: &'p [u32],
        found: Option<&'a N>,
    }
    impl<'a, N: Tree> Visitor<'a> for Find<'a, '_, N> {
        fn node<T: Tree>(&mut self, node: &'a T) {
            self.seen += 1;
            if self.seen == self.wanted + 1 {
                self.found = node_at(node, self.rest);
            }
        }
    }
    let Some((&wanted, rest)) = path.split_first() else { return cast_ref(root) };
    let mut find = Find { wanted, seen: 0, rest, found: None };
    root.node().enter(|| root.visit(&mut find));
    find.found
}
