//! A batch's lints. They see the tree as it is when the batch first starts, in a walk of their own, parents first.

use std::any::Any;

use rustc_hash::FxHashSet;

use super::schedule::Prepared;
use super::state::State;
use super::trace::node_at;
use crate::runtime::collections::Str;
use crate::runtime::fault::Fault;
use crate::runtime::node::kind_of;
use crate::runtime::rule::{Body, Rule};
use crate::runtime::tree::Tree;
use crate::runtime::walk::Visitor;
use crate::runtime::work::walkable;

/// Each report has its own path. This many steps of those, in all, end a run.
const MAX_LEVELS: usize = 1 << 24;

/// What a `lint` says about one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LintReport<T> {
    /// The lint.
    pub rule: Rule,
    /// What it says.
    pub message: Str,
    /// The whole tree that it saw.
    pub tree: T,
    /// The way from there to the node, as in a [`Step`](super::Step).
    pub path: Vec<u32>,
}

impl<T: Tree> LintReport<T> {
    /// The node, if it is of type `N`.
    pub fn node<N: Tree>(&self) -> Option<&N> {
        node_at(&self.tree, &self.path)
    }

    /// What `place` says of the node, or else of the nearest one above it. It is shown nodes of all trees.
    pub fn place<P>(&self, place: impl Fn(&dyn Any) -> Option<P>) -> Option<P> {
        struct Descent<'d, P> {
            path: &'d [u32],
            seen: u32,
            place: &'d dyn Fn(&dyn Any) -> Option<P>,
            found: Option<P>,
        }
        impl<P> Visitor<'_> for Descent<'_, P> {
            fn node<N: Tree>(&mut self, node: &N) {
                self.seen += 1;
                if let Some((_, path)) =
                    self.path.split_first().filter(|(wanted, _)| **wanted + 1 == self.seen)
                {
                    let mut below = Descent { path, seen: 0, place: self.place, found: None };
                    node.node().enter(|| node.visit(&mut below));
                    self.found = below.found.or_else(|| (self.place)(node));
                }
            }
        }
        let mut descent = Descent { path: &self.path, seen: 0, place: &place, found: None };
        self.tree.visit(&mut descent);
        descent.found.or_else(|| place(&self.tree))
    }
}

impl<T> LintReport<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Option<LintReport<U>> {
        let Self { rule, message, tree, path } = self;
        Some(LintReport { rule, message, tree: convert(tree)?, path })
    }
}

#[cold]
pub(super) fn run<T: Tree>(state: &mut State<'_>, prepared: &Prepared, tree: &T) {
    let mut walk = LintWalk {
        state,
        prepared,
        root: &|| Box::new(tree.clone()),
        roots: prepared.lints.iter().fold(0, |roots, lint| roots | lint.info.roots),
        path: Vec::new(),
        next_child: 0,
        levels: 0,
        seen: FxHashSet::default(),
    };
    let started = walk.state.scope.start(&prepared.lint_contexts);
    walk.check_context(started);
    walk.visit(tree);
}

struct LintWalk<'w, 's> {
    state: &'w mut State<'s>,
    prepared: &'w Prepared,
    root: &'w dyn Fn() -> Box<dyn Any>,
    /// The kinds at which some lint can match.
    roots: u64,
    path: Vec<u32>,
    next_child: u32,
    levels: usize,
    /// The addresses of shared nodes. One is seen once, unless a context may tell its uses apart.
    seen: FxHashSet<usize>,
}

impl LintWalk<'_, '_> {
    fn visit<T: Tree>(&mut self, node: &T) {
        let is_plain = self.prepared.lint_contexts.is_empty();
        if self.state.halted
            || node.node().kinds() & self.roots == 0
            || (is_plain && node.node().may_be_shared() && !self.seen.insert(node.node().address()))
        {
            return;
        }
        for lint in self.prepared.lints.iter().filter(|lint| lint.info.roots & kind_of(node) != 0) {
            if let Err(fault) = self.ask(lint, node) {
                return self.state.fail(lint.name(), fault);
            }
        }
        let entered = self.state.scope.enter(node);
        let entered = entered.and_then(|()| if is_plain { Ok(()) } else { walkable(node.size()) });
        self.check_context(entered);
        self.next_child = 0;
        node.node().enter(|| node.visit(self));
        self.state.scope.leave::<T>();
    }

    fn ask<T: Tree>(&mut self, lint: &Rule, node: &T) -> Result<(), Fault> {
        let Some(body) = lint.body.downcast_ref::<Body<T>>() else { return Ok(()) };
        let attempt = || body(node, &self.state.scope);
        if lint.on_trial { self.state.trial_meter.during(attempt) } else { attempt() }?;
        let Some(message) = self.state.scope.take_report() else { return Ok(()) };
        self.levels += self.path.len() + 1;
        if self.levels > MAX_LEVELS {
            return Err(Fault::new(format!(
                "the depths of its reports add up to more than the limit of {MAX_LEVELS}"
            )));
        }
        self.state.reports.push(LintReport {
            rule: lint.clone(),
            message,
            tree: (self.root)(),
            path: self.path.clone(),
        });
        Ok(())
    }

    fn check_context(&mut self, outcome: Result<(), Fault>) {
        if let Err(fault) = outcome {
            self.state.fail(self.prepared.batch.name(), fault);
        }
    }
}

impl Visitor<'_> for LintWalk<'_, '_> {
    fn node<T: Tree>(&mut self, node: &T) {
        let position = self.next_child;
        if !self.state.halted {
            let selected = self.state.scope.select(position);
            self.check_context(selected);
        }
        self.path.push(position);
        self.visit(node);
        self.path.pop();
        self.next_child = position + 1;
    }
}
