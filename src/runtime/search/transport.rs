//! Gives a result what its own part of the input carried.
//!
//! Equal nodes are one in the graph, so a cheapest term has the spans and the hidden parts of whichever came first.
//! The firings that lead to it are therefore done again, on the input's own nodes.

use super::heads::{children, with_children};
use super::proof::{Edge, Routes};
use super::terms::Nodes;
use crate::runtime::grow;
use crate::runtime::node::kind_of;
use crate::runtime::tree::Tree;

/// After so many steps, the rest is taken as the graph has it.
const STEPS: usize = 1 << 20;

/// How far below a node a pattern is taken to reach, and how many nodes it shows.
const LEVELS: usize = 4;
const NODES: usize = 64;

pub(super) struct Transport<'p, T, F> {
    routes: Routes<'p, T>,
    /// What the rule at a position makes of a node.
    fire: F,
    steps: usize,
}

impl<'p, T: Tree, F: Fn(usize, &T) -> Option<T>> Transport<'p, T, F> {
    pub(super) fn new(routes: Routes<'p, T>, fire: F) -> Self {
        Self { routes, fire, steps: STEPS }
    }

    /// A node that equals `to`, and is made from `from`.
    pub(super) fn carry(&mut self, from: &T, to: &T) -> T {
        let route = (self.steps > 0 && from != to).then(|| self.routes.between(from, to)).flatten();
        let Some(route) = route else { return like(to, from) };
        self.steps = self.steps.saturating_sub(route.len());
        route.into_iter().fold(from.clone(), |current, Edge { to, firing }| {
            let next = self.routes.term(to);
            let own = match firing {
                Some((rule, false)) => (self.fire)(rule, &current),
                Some((_, true)) => None,
                None => {
                    let pairs = children(&current).into_iter().zip(children(next));
                    let below: Nodes<T> = pairs.map(|(old, new)| grow(|| self.carry(old, new))).collect();
                    Some(with_children(&current, &below))
                }
            };
            own.filter(|own| own == next).unwrap_or_else(|| like(next, &current))
        })
    }
}

/// A node that equals `wanted`, with as much of the upper nodes of `model` as fits.
fn like<T: Tree>(wanted: &T, model: &T) -> T {
    fn from<T: Tree>(wanted: &T, upper: &[&T], levels: usize) -> T {
        if let Some(same) = upper.iter().find(|own| **own == wanted) {
            return (*same).clone();
        }
        let below = children(wanted);
        if levels == 0 || below.len() > NODES {
            return wanted.clone();
        }
        let below: Nodes<T> = below.into_iter().map(|child| from(child, upper, levels - 1)).collect();
        let alike = upper.iter().filter(|own| kind_of(**own) == kind_of(wanted));
        alike
            .map(|own| with_children(*own, &below))
            .find(|own| own == wanted)
            .unwrap_or_else(|| with_children(wanted, &below))
    }
    if wanted == model {
        return model.clone();
    }
    let mut upper = vec![model];
    for at in 0..NODES {
        let Some(node) = upper.get(at).filter(|_| upper.len() < NODES) else { break };
        upper.extend(children(*node).into_iter().take(NODES));
    }
    from(wanted, &upper, LEVELS)
}
