//! How a new node inherits what a matched one carries. The constructor may stand in any function that the rule
//! calls, even in another crate, so the value waits on the thread.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

thread_local! {
    /// By the key of its field, what each arm under way has lent, the innermost last.
    static LENT: RefCell<Vec<(u64, *const dyn Any)>> = const { RefCell::new(Vec::new()) };
}

/// Keeps a value on loan. It must be dropped, and not forgotten.
#[must_use]
pub struct Loan<'a>(PhantomData<(&'a (), *const ())>);

/// Lends a node's field, if it has a value.
#[inline]
pub fn lend<V: 'static>(key: u64, value: Option<&V>) -> Option<Loan<'_>> {
    let value: &dyn Any = value?;
    LENT.with_borrow_mut(|lent| lent.push((key, value)));
    Some(Loan(PhantomData))
}

impl Drop for Loan<'_> {
    #[inline]
    fn drop(&mut self) {
        LENT.with_borrow_mut(Vec::pop);
    }
}

/// The innermost value on loan that has this key and type.
#[inline]
pub fn inherited<V: Clone + 'static>(key: u64) -> Option<V> {
    LENT.with_borrow(|lent| {
        let mut namesakes = lent.iter().rev().filter(|(own, _)| *own == key);
        // SAFETY: an entry goes with its `Loan`, which borrows the value. Both back ends drop them in reverse order.
        namesakes.find_map(|(_, value)| unsafe { &**value }.downcast_ref().cloned())
    })
}
