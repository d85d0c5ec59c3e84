//! The parameters of a run. Any function may read one, so their values wait on the thread.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::fault::Fault;

thread_local! {
    /// By their keys, the innermost last.
    static IN_FORCE: RefCell<Vec<(u64, Box<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

/// A value for a `param`, to give to [`Executor::with_param`](crate::Executor::with_param).
///
/// A compiled pack has a function of the parameter's name that makes one.
#[derive(Clone)]
pub struct Param {
    key: u64,
    /// The interpreter's values cannot leave their thread, so each run makes its own.
    make: Arc<dyn Fn() -> Box<dyn Any> + Send + Sync>,
}

impl Param {
    #[doc(hidden)]
    pub fn new<V: 'static>(key: u64, make: impl Fn() -> V + Send + Sync + 'static) -> Self {
        Self { key, make: Arc::new(move || Box::new(make())) }
    }

    /// Gives the parameter this value in all that `work` runs on this thread, such as a lowering.
    pub fn during<R>(&self, work: impl FnOnce() -> R) -> R {
        with_params(std::slice::from_ref(self), work)
    }
}

impl fmt::Debug for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Param").finish_non_exhaustive()
    }
}

/// Of two values for one parameter, the later holds.
#[inline]
pub(crate) fn with_params<R>(params: &[Param], work: impl FnOnce() -> R) -> R {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            IN_FORCE.with_borrow_mut(|all| all.truncate(self.0));
        }
    }
    let _restore = (!params.is_empty()).then(|| {
        let values: Vec<(u64, Box<dyn Any>)> =
            params.iter().map(|param| (param.key, (param.make)())).collect();
        IN_FORCE.with_borrow_mut(|all| {
            all.extend(values);
            Restore(all.len() - params.len())
        })
    });
    work()
}

/// The value that a parameter has been given.
#[inline]
pub fn param<V: Clone + 'static>(key: u64) -> Option<V> {
    IN_FORCE.with_borrow(|all| all.iter().rfind(|(own, _)| *own == key)?.1.downcast_ref().cloned())
}

/// What reading a parameter comes to that has neither a value nor a default.
#[cold]
pub fn unset<T>(name: &str) -> Result<T, Fault> {
    Err(Fault::new(format!("the parameter `{name}` {UNSET}")))
}

const UNSET: &str = "has no default, and is not set";

/// Whether a fault is that of [`unset`].
#[cfg(feature = "commands")]
pub(crate) fn is_unset(fault: &Fault) -> bool {
    fault.to_string().ends_with(UNSET)
}
