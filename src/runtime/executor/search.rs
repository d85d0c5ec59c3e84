//! A search batch's walk: down to each outermost subtree of its tree, which gets a graph of its own.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::schedule::{Entry, Prepared};
use super::state::State;
use crate::runtime::fault::Fault;
use crate::runtime::node::Kind;
use crate::runtime::rule::Rule;
use crate::runtime::search::{Contender, Found, Outline, Searcher};
use crate::runtime::sharing::{HUGE, distinct_nodes};
use crate::runtime::tree::Tree;
use crate::runtime::walk::{Mapper, map_fields};

/// What the batch makes of a tree. After a failure that is the tree itself.
#[cold]
pub(super) fn run<'s, T: Tree>(state: &mut State<'s>, prepared: &'s Prepared, tree: &T) -> Option<T> {
    let unfit =
        prepared.outlines.iter().map(|(entry, _)| &prepared.batch.rules[entry.index]).find_map(|rule| {
            let reason = if rule.is_altering() {
                "is `altering`"
            } else {
                rule.contexts.first().map(|_| "reads a context")?
            };
            Some((rule.name(), Fault::new(format!("it {reason}, so it cannot stand in a search"))))
        });
    if let Some((rule, fault)) = unfit {
        state.fail(rule, fault);
    }
    let notes = state.trace.as_ref().map(|trace| trace.len());
    let mut walk = Outermost { state, prepared, seen: 0, results: FxHashMap::default() };
    let new = walk.walk(tree);
    if let (Some(trace), Some(notes), true) = (&mut state.trace, notes, state.halted) {
        trace.truncate(notes);
    }
    state.fired += u64::from(new.is_some());
    new.filter(|_| !state.halted)
}

struct Outermost<'w, 's> {
    state: &'w mut State<'s>,
    prepared: &'s Prepared,
    seen: u32,
    /// By address, what became of each node that is shared. The input keeps those alive.
    results: FxHashMap<usize, Box<dyn std::any::Any>>,
}

impl Mapper for Outermost<'_, '_> {
    fn node<T: Tree>(&mut self, node: &T) -> Option<T> {
        let position = std::mem::take(&mut self.seen);
        self.state.trace.iter_mut().for_each(|trace| trace.path.push(position));
        let new = self.walk(node);
        self.state.trace.iter_mut().for_each(|trace| _ = trace.path.pop());
        self.seen = position + 1;
        new
    }
}

impl Outermost<'_, '_> {
    fn walk<T: Tree>(&mut self, node: &T) -> Option<T> {
        let address = node.node().address();
        if self.state.halted {
            return None;
        } else if let Some(known) =
            self.results.get(&address).and_then(|known| known.downcast_ref::<Option<T>>())
        {
            return known.clone().inspect(|known| self.state.note_reuse(known));
        }
        let Prepared { batch, outlines, .. } = self.prepared;
        let is_over = |rule: &Rule| {
            rule.tree == TypeId::of::<T>()
                && (!T::Kind::MANY_TREES
                    || rule.info.tree.is_none_or(|tree| tree as usize == node.node().kind().tree()))
        };
        let own: Vec<_> = outlines.iter().filter(|(entry, _)| is_over(&batch.rules[entry.index])).collect();
        let new = if own.is_empty() { map_fields(node, self) } else { self.search(node, &own) };
        if node.node().may_be_shared() {
            self.results.insert(address, Box::new(new.clone()));
        }
        new
    }

    fn search<T: Tree>(&mut self, node: &T, rules: &[&(Entry, Outline)]) -> Option<T> {
        let (prepared, state) = (self.prepared, &mut *self.state);
        let contenders = rules.iter().filter_map(|(entry, outline)| {
            let rule = &prepared.batch.rules[entry.index];
            Some(Contender { name: &rule.info.name, body: rule.body.downcast_ref()?, outline })
        });
        let cost = prepared.batch.cost.as_ref().map(|cost| cost.downcast_ref());
        if let Some(None) = cost {
            state.fail(&prepared.batch.name, Fault::new("its cost is over another tree than its rules"));
            return None;
        }
        let searcher = Searcher {
            batch: &prepared.batch.name,
            rules: contenders.collect(),
            cost: cost.flatten(),
            limits: state.search_budget.search,
            scope: &state.scope,
        };
        // A meter of its own, since to run out is normal here and must not fail the batches that follow.
        let nodes = if node.size() > HUGE { distinct_nodes(node) } else { node.size() };
        let found = state.search_budget.meter(nodes).during(|| searcher.run(node, state.trace.is_some()));
        let Found { result, search, tallies, chain } =
            found.map_err(|(name, fault)| state.fail(&name, fault)).ok()?;
        for ((entry, _), tally) in rules.iter().zip(tallies) {
            state.count(entry.counter, tally.firings, (tally.attempts, tally.time));
        }
        if let Some((links, is_whole)) = chain {
            links.into_iter().for_each(|link| state.note_link(prepared, rules[link.rule].0.index, link));
            if !is_whole {
                state.trace.iter_mut().for_each(|trace| trace.end());
            }
        }
        state.searches.push(search);
        (!result.ptr_eq(node)).then_some(result)
    }
}
