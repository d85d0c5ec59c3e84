//! The steps of a run. While a pass is under way no whole tree exists, so it notes each replacement with
//! its path, and the trees are rebuilt from those afterwards.

use std::any::Any;

use crate::runtime::collections::Str;
use crate::runtime::rule::Rule;
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Visitor, cast_ref, replace_at};

/// Each step has its own copy of the nodes above the one replaced. Past so many of those, or of their children, the
/// trace ends.
const LEVELS: usize = 1 << 18;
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
    /// Whether a search has gone from the rule's result to what it matched.
    pub is_reversed: bool,
    /// The way from the root to the replaced node. Each number counts a node's children of all tree types,
    /// in field order, from 0.
    pub path: Vec<u32>,
    /// The whole tree before the firing.
    pub before: T,
    /// The whole tree after it. Up to the next firing, further uses of shared nodes have their results too.
    pub after: T,
}

impl<T> Step<T> {
    /// The rule's name, with the direction.
    pub(crate) fn name(&self) -> String {
        format!("{}{}", self.rule.name(), if self.is_reversed { ", reversed" } else { "" })
    }
}

impl<T: Tree> Step<T> {
    /// The replaced node and its replacement, if they are of type `N`.
    pub fn nodes<N: Tree>(&self) -> Option<(&N, &N)> {
        Some((node_at(&self.before, &self.path)?, node_at(&self.after, &self.path)?))
    }
}

pub(super) struct Firing {
    pub(super) batch: Str,
    pub(super) iteration: u32,
    pub(super) rule: Rule,
    pub(super) is_reversed: bool,
}

struct Note {
    /// None where a shared node takes the result that it had elsewhere.
    firing: Option<Firing>,
    path: Vec<u32>,
    replacement: Box<dyn Any>,
}

pub(super) struct Trace {
    notes: Vec<Note>,
    pub(super) path: Vec<u32>,
    /// The depths of all firings, added up.
    levels: usize,
    /// How many firings found no room. None if they were not counted.
    lost: Option<u64>,
    /// How many nodes the trees of the steps may add up to.
    nodes: usize,
    /// How often each batch has started.
    pub(super) starts: Vec<u32>,
}

impl Trace {
    pub(super) fn new(batches: usize, nodes: usize) -> Self {
        Self {
            notes: Vec::new(),
            path: Vec::new(),
            levels: 0,
            lost: Some(0),
            nodes,
            starts: vec![0; batches],
        }
    }

    /// Notes a replacement at the end of a path from the current node.
    pub(super) fn note(&mut self, firing: Option<Firing>, below: &[u32], replacement: &impl Tree) {
        self.levels += self.path.len() + below.len() + 1;
        if self.levels <= LEVELS {
            let path = [&self.path, below].concat();
            self.notes.push(Note { firing, path, replacement: Box::new(replacement.clone()) });
        } else {
            self.lost = self.lost.map(|lost| lost + u64::from(firing.is_some()));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.notes.len()
    }

    pub(super) fn truncate(&mut self, notes: usize) {
        self.notes.truncate(notes);
    }

    /// Steps are missing here.
    pub(super) fn end(&mut self) {
        (self.levels, self.lost) = (LEVELS, None);
    }

    /// The steps, and how many more there were.
    pub(super) fn replay<T: Tree>(mut self, root: &T) -> (Vec<Step<T>>, Option<u64>) {
        let firings = self.notes.iter().filter(|note| note.firing.is_some()).count();
        let (mut steps, mut copied): (Vec<Step<T>>, usize) = (Vec::new(), 0);
        for Note { firing, path, replacement } in self.notes {
            if let (Some(last), Some(_)) = (steps.last(), &firing) {
                let Some(left) = self.nodes.checked_sub(last.after.size()) else { break };
                self.nodes = left;
            }
            let before = steps.last().map_or(root, |last| &last.after).clone();
            let (after, children) = replace_at(&before, &path, &*replacement);
            let after = after.unwrap_or_else(|| before.clone());
            copied += children;
            match (firing, steps.last_mut()) {
                _ if copied > COPIED_CHILDREN => break,
                (Some(Firing { batch, iteration, rule, is_reversed }), _) => {
                    steps.push(Step { batch, iteration, rule, is_reversed, path, before, after })
                }
                (None, Some(last)) => last.after = after,
                (None, None) => {}
            }
        }
        let untraced = self.lost.map(|lost| lost + (firings - steps.len()) as u64);
        (steps, untraced)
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
