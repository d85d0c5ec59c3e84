//! Where the nodes of an analyzed plan stand in the text. It is kept beside the plan, and only on request.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Analyzer;
use crate::sql::catalog::View;
use crate::sql::error::Span;
use crate::sql::{Expr, Plan, PlanKind};
use crate::{Tree, grow};

/// A node of either tree.
#[derive(Clone)]
pub(crate) enum Node {
    Plan(Plan),
    Expr(Expr),
}

impl Node {
    #[cfg(feature = "cli")]
    pub(crate) fn of(node: &dyn std::any::Any) -> Option<Node> {
        let plan = node.downcast_ref().cloned().map(Node::Plan);
        plan.or_else(|| node.downcast_ref().cloned().map(Node::Expr))
    }

    fn address(&self) -> usize {
        match self {
            Node::Plan(plan) => plan.node().address(),
            Node::Expr(expr) => expr.node().address(),
        }
    }

    /// Its inputs, and then its expressions.
    fn children(&self) -> Vec<Node> {
        fn of(node: &impl Tree) -> Vec<Node> {
            let plans = node.children().into_iter().cloned().map(Node::Plan);
            plans.chain(node.children().into_iter().cloned().map(Node::Expr)).collect()
        }
        match self {
            Node::Plan(plan) => of(plan),
            Node::Expr(expr) => of(expr),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) span: Span,
    /// The view in whose script `span` lies, and the name by which the query's own text leads there.
    pub(crate) view: Option<(Arc<View>, Span)>,
}

impl Place {
    /// What stands for it in the query's own text.
    pub(crate) fn in_query(&self) -> Span {
        self.view.as_ref().map_or(self.span, |(_, read_at)| *read_at)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Places {
    /// By address, since equal nodes may stand in several places. The node is held so that no other gets it.
    nodes: FxHashMap<usize, (Node, Place)>,
    /// By the mark of each mention of a table, which outlasts the rewriting of its scan.
    scans: FxHashMap<u64, Place>,
}

impl Places {
    /// The place of a node of the analyzed plan, or of a scan that the rules have made of one.
    pub(crate) fn of(&self, node: &Node) -> Option<&Place> {
        self.nodes.get(&node.address()).map(|(_, place)| place).or_else(|| match node {
            Node::Plan(plan) if let PlanKind::Scan { table, .. } = plan.kind() => {
                self.scans.get(&table.mention()?.mark)
            }
            _ => None,
        })
    }

    /// The place of a node or, if the rules have made it, of something in it: a join is at its right side.
    #[cfg(feature = "cli")]
    pub(crate) fn within(&self, node: Node) -> Option<&Place> {
        let inner = |node: &Node| match node {
            Node::Plan(plan) => plan.children().pop().cloned().map(Node::Plan),
            Node::Expr(_) => node.children().into_iter().next(),
        };
        std::iter::successors(Some(node), inner).find_map(|node| self.of(&node))
    }

    /// Places the nodes of a tree that have none yet.
    fn note(&mut self, root: Node, place: &Place) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if self.nodes.contains_key(&node.address()) {
                continue;
            }
            let children = node.children();
            let mut own = place.clone();
            if let Node::Plan(plan) = &node {
                match plan.kind() {
                    PlanKind::Scan { table, .. } => {
                        self.scans.extend(table.mention().map(|mention| (mention.mark, place.clone())));
                    }
                    PlanKind::Filter { .. } => {
                        let spans = children[1..].iter().filter_map(|expr| Some(self.of(expr)?.span));
                        own.span = spans.reduce(Span::to).unwrap_or(own.span);
                    }
                    _ => {}
                }
            }
            pending.extend(children);
            self.nodes.insert(node.address(), (node, own));
        }
    }

    /// Hands the places in `old` on to the nodes that were rebuilt from them.
    fn carry(&mut self, old: &Node, new: Node) {
        if self.nodes.contains_key(&new.address()) {
            return;
        }
        let Some(place) = self.of(old).cloned() else { return };
        let (before, after) = (old.children(), new.children());
        if before.len() == after.len() {
            before.iter().zip(after).for_each(|(old, new)| grow(|| self.carry(old, new)));
        }
        self.nodes.insert(new.address(), (new, place));
    }
}

impl std::fmt::Debug for Places {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Places").finish_non_exhaustive()
    }
}

impl Analyzer<'_> {
    /// Says that the nodes of `plan` which have no place yet come from `span`.
    pub(super) fn place_plan(&mut self, plan: &Plan, span: Span) {
        self.place(|| Node::Plan(plan.clone()), span);
    }

    pub(super) fn place_expr(&mut self, expr: &Expr, span: Span) {
        self.place(|| Node::Expr(expr.clone()), span);
    }

    fn place(&mut self, node: impl FnOnce() -> Node, span: Span) {
        if let Some(places) = self.places.as_mut().filter(|_| span != Span::default()) {
            places.note(node(), &Place { span, view: self.views.place() });
        }
    }

    pub(super) fn carry_places(&mut self, old: Node, new: Node) {
        self.places.iter_mut().for_each(|places| places.carry(&old, new.clone()));
    }
}
