//! Properties of nodes that have no slot for them, because another pack declared the tree. They are kept
//! beside the nodes, until the run ends.

use std::any::Any;
use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::fault::Fault;
use super::tree::Tree;

/// By property and node address, the value with its node, which keeps the address from being reused.
type Table = FxHashMap<(u64, usize), Box<dyn Any>>;

thread_local!(static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) });

/// Runs `work` with a table, unless one is open already.
pub fn with_table<R>(work: impl FnOnce() -> R) -> R {
    struct Close;
    impl Drop for Close {
        fn drop(&mut self) {
            TABLE.take();
        }
    }
    let opened = TABLE.with_borrow_mut(|table| table.is_none() && table.insert(Table::default()).is_empty());
    let _close = opened.then(|| Close);
    work()
}

/// The value of the property `key` at a node, computed once.
pub fn memoized<T: Tree, V: Clone + 'static>(
    key: u64,
    node: &T,
    compute: impl FnOnce() -> Result<V, Fault>,
) -> Result<V, Fault> {
    let slot = (key, node.node().address());
    let known =
        TABLE.with_borrow(|table| Some(table.as_ref()?.get(&slot)?.downcast_ref::<(T, V)>()?.1.clone()));
    if let Some(value) = known {
        return Ok(value);
    }
    let value = with_table(compute)?;
    TABLE.with_borrow_mut(|table| {
        table.as_mut().map(|table| table.insert(slot, Box::new((node.clone(), value.clone()))))
    });
    Ok(value)
}
