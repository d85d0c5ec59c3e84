//! What a rule can see besides its node: the values that flow down from above, and the supply of new ids.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

use smallvec::SmallVec;

use super::collections::{Id, Str};
use super::fault::Fault;
use super::tree::Tree;

/// The state of a run, as a rule sees it.
pub struct Scope {
    next_id: Cell<u32>,
    flows: SmallVec<[Flowing; 2]>,
    /// How many nodes have been entered and not left.
    depth: usize,
    /// What the lint under way has said.
    message: Cell<Option<Str>>,
}

/// A context's key, the tree that changes it, and its values.
type Flowing = (u64, TypeId, Box<dyn Flow>);

impl Scope {
    /// A scope for rewriting this tree, with no contexts.
    pub fn over(tree: &impl Tree) -> Self {
        Self::above(tree.node().id_limit())
    }

    /// A scope whose first new id has this number.
    pub fn above(id_limit: u32) -> Self {
        Self { next_id: Cell::new(id_limit), flows: SmallVec::new(), depth: 0, message: Cell::new(None) }
    }

    /// Takes the result of a lint.
    pub fn report(&self, message: Str) {
        self.message.set(Some(message));
    }

    pub(crate) fn take_report(&self) -> Option<Str> {
        self.message.take()
    }

    /// An id that the tree does not hold yet.
    #[inline]
    pub fn fresh<I: Id>(&self) -> Result<I, Fault> {
        let number = self.next_id.get();
        self.next_id.set(number.checked_add(1).ok_or_else(|| Fault::new("`fresh` has run out of ids"))?);
        Ok(I::from_number(number))
    }

    /// Tells whether an id has been drawn since it was last asked.
    pub(crate) fn next_id(&self) -> u32 {
        self.next_id.get()
    }

    /// A context's value at the current node.
    #[inline]
    pub fn context<V: 'static>(&self, key: u64) -> Result<&V, Fault> {
        let flow = self.flows.iter().find(|(own, ..)| *own == key);
        flow.and_then(|(.., flow)| flow.current()?.downcast_ref())
            .ok_or_else(|| Fault::new("it reads a context, so its batch must run once, top-down"))
    }

    /// Keeps `fresh` clear of the ids in a tree that Rust code built.
    #[inline]
    pub(crate) fn reserve_ids_of(&self, tree: &impl Tree) {
        self.next_id.set(self.next_id.get().max(tree.node().id_limit()));
    }

    /// Starts these contexts at the root, in place of any others.
    pub(crate) fn start(&mut self, contexts: &[Context]) -> Result<(), Fault> {
        self.retire_flows();
        for context in contexts {
            self.flows.push((context.key, context.tree, (context.start)()?));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn enter<T: Tree>(&mut self, node: &T) -> Result<(), Fault> {
        self.depth += 1;
        let depth = self.depth;
        self.flows_over::<T>().try_for_each(|flow| flow.enter(node, depth))
    }

    /// Turns to the child at this position of the node that was entered last.
    pub(crate) fn select(&mut self, position: u32) -> Result<(), Fault> {
        self.flows.iter_mut().try_for_each(|(.., flow)| flow.select(position, self.depth))
    }

    #[inline]
    pub(crate) fn leave<T: Tree>(&mut self) {
        self.depth -= 1;
        self.flows_over::<T>().for_each(|flow| flow.leave());
    }

    #[inline]
    fn flows_over<T: Tree>(&mut self) -> impl Iterator<Item = &mut Box<dyn Flow>> {
        self.flows.iter_mut().filter(|(_, tree, _)| *tree == TypeId::of::<T>()).map(|(.., flow)| flow)
    }

    fn retire_flows(&mut self) {
        while let Some((.., flow)) = self.flows.pop() {
            flow.retire();
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.retire_flows();
    }
}

type Start = dyn Fn() -> Result<Box<dyn Flow>, Fault> + Send + Sync;

/// A value that flows down a tree.
#[derive(Clone)]
pub struct Context {
    pub(crate) key: u64,
    /// Whether the value may differ among the children of one node.
    pub(crate) by_child: bool,
    tree: TypeId,
    start: Arc<Start>,
}

impl Context {
    /// `root` gives the value at the root, and `below` the value for the children of a node of type `T`. If that
    /// is `by_child`, it is asked for each with its position.
    pub fn new<T: Tree, V: 'static>(
        key: u64,
        by_child: bool,
        root: impl Fn() -> Result<V, Fault> + Send + Sync + 'static,
        below: impl Fn(&T, &V, i64) -> Result<V, Fault> + Clone + Send + Sync + 'static,
    ) -> Self {
        let start = move || -> Result<Box<dyn Flow>, Fault> {
            let value = root()?;
            let mut stack: Box<Stack<T, V, _>> = Stack::empty(below.clone());
            stack.values.push(value);
            stack.by_child = by_child;
            Ok(stack)
        };
        Self { key, by_child, tree: TypeId::of::<T>(), start: Arc::new(start) }
    }
}

trait Flow {
    fn current(&self) -> Option<&dyn Any>;
    fn enter(&mut self, node: &dyn Any, depth: usize) -> Result<(), Fault>;
    fn select(&mut self, position: u32, depth: usize) -> Result<(), Fault>;
    fn leave(&mut self);
    fn retire(self: Box<Self>);
}

thread_local! {
    /// The emptied stacks of earlier passes, so that a pass in which nothing matches allocates nothing.
    static SPARE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// A context's values from the root down to the current node.
struct Stack<T, V, F> {
    values: Vec<V>,
    below: F,
    by_child: bool,
    /// If so, the nodes that have been entered, each with its depth and the number of values down to its own.
    parents: Vec<(T, usize, usize)>,
}

impl<T: Tree, V: 'static, F: 'static> Stack<T, V, F> {
    fn empty(below: F) -> Box<Self> {
        let spare = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let at = spare.iter().position(|stack| stack.is::<Self>())?;
            spare.swap_remove(at).downcast::<Self>().ok()
        });
        match spare {
            Ok(Some(mut stack)) => {
                stack.below = below;
                stack
            }
            _ => Box::new(Self { values: Vec::new(), below, by_child: false, parents: Vec::new() }),
        }
    }
}

impl<T: Tree, V: 'static, F: Fn(&T, &V, i64) -> Result<V, Fault> + 'static> Flow for Stack<T, V, F> {
    fn current(&self) -> Option<&dyn Any> {
        Some(self.values.last()?)
    }

    fn enter(&mut self, node: &dyn Any, depth: usize) -> Result<(), Fault> {
        match (node.downcast_ref::<T>(), self.values.last()) {
            (Some(node), _) if self.by_child => self.parents.push((node.clone(), depth, self.values.len())),
            (Some(node), Some(current)) => {
                let inner = (self.below)(node, current, 0)?;
                self.values.push(inner);
            }
            _ => {}
        }
        Ok(())
    }

    fn select(&mut self, position: u32, depth: usize) -> Result<(), Fault> {
        if let Some((parent, _, own)) = self.parents.last().filter(|(_, at, _)| *at == depth) {
            self.values.truncate(*own);
            let inner = (self.below)(parent, &self.values[*own - 1], position.into())?;
            self.values.push(inner);
        }
        Ok(())
    }

    fn leave(&mut self) {
        let kept = self.parents.pop().map_or(self.values.len().saturating_sub(1), |(.., own)| own);
        self.values.truncate(kept);
    }

    fn retire(mut self: Box<Self>) {
        self.values.clear();
        self.parents.clear();
        // On a thread that is ending, the stack is simply dropped.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(self));
    }
}
