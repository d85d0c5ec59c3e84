//! A tree may reach one node along more paths than could ever be walked. These keep a walk to its distinct nodes.

use std::cell::RefCell;
use std::thread::LocalKey;

use rustc_hash::FxHashSet;

use super::tree::Tree;
use super::walk::Visitor;

/// A tree of more nodes than this, with a shared one counted at each use, is not walked along every path.
pub(crate) const HUGE: usize = 4_000_000;

/// The number of distinct nodes.
pub(crate) fn distinct_nodes(tree: &impl Tree) -> usize {
    Census::of(tree, true)
}

/// The number of nodes that a rule has just made for this one, as far as nothing else holds them.
pub(crate) fn own_nodes(tree: &impl Tree) -> usize {
    Census::of(tree, false)
}

struct Census {
    enters_shared: bool,
    seen: FxHashSet<usize>,
    nodes: usize,
}

impl Census {
    fn of(tree: &impl Tree, enters_shared: bool) -> usize {
        let mut census = Self { enters_shared, seen: FxHashSet::default(), nodes: 1 };
        tree.visit(&mut census);
        census.nodes
    }
}

impl Visitor<'_> for Census {
    fn node<T: Tree>(&mut self, tree: &T) {
        let node = tree.node();
        if (self.enters_shared || node.is_unique())
            && (!node.may_be_shared() || self.seen.insert(node.address()))
        {
            self.nodes += 1;
            node.enter(|| tree.visit(self));
        }
    }
}

/// The addresses that the outermost walk of some kind has been to. It borrows them all, so none is reused.
type Seen = RefCell<Option<FxHashSet<[usize; 2]>>>;

thread_local! {
    static EQUAL: Seen = const { RefCell::new(None) };
    static SHOWN: Seen = const { RefCell::new(None) };
}

/// Empties a table when the walk that opened it ends.
struct Opened(&'static LocalKey<Seen>);

impl Opened {
    fn unless_open(table: &'static LocalKey<Seen>) -> Option<Self> {
        let is_new =
            table.with_borrow_mut(|seen| seen.is_none() && seen.insert(FxHashSet::default()).is_empty());
        is_new.then(|| Self(table))
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.0.take();
    }
}

/// Compares two large nodes, unless the comparison that they are part of has found them equal already.
pub(crate) fn equal_once(pair: [usize; 2], compare: impl FnOnce() -> bool) -> bool {
    if let Some(_outermost) = Opened::unless_open(&EQUAL) {
        return compare();
    }
    EQUAL.with_borrow(|seen| seen.as_ref().is_some_and(|seen| seen.contains(&pair)))
        || (compare() && EQUAL.with_borrow_mut(|seen| seen.as_mut().map(|seen| seen.insert(pair)).is_some()))
}

/// Tells `show` whether this is the first time that a node is shown as part of a huge one.
pub(crate) fn show_once<R>(address: usize, size: usize, show: impl FnOnce(bool) -> R) -> R {
    let _outermost = (size > HUGE).then(|| Opened::unless_open(&SHOWN));
    show(
        size == 1 || SHOWN.with_borrow_mut(|seen| seen.as_mut().is_none_or(|seen| seen.insert([address, 0]))),
    )
}
