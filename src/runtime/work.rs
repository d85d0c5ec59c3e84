//! Counts the work of rule code, so that none runs without end or takes all the memory.
//!
//! Both back ends call these functions at the places that the checker's `program::work` describes. What is
//! too small to multiply is free, which keeps the count off the common paths.

use std::cell::Cell;

use smallvec::SmallVec;

use super::collections::{List, Map, Part, Set, Str};
use super::facts::Facts;
use super::fault::{Fault, descend};
use super::sharing::HUGE;
use super::tree::Tree;

// The steps that each thing costs. An element that is copied or scanned costs one.
const CALL: u64 = 10;
const TURN: u64 = 5;
const NODE: u64 = 16;
const HASHED_ELEMENT: u64 = 4;
const BYTES_PER_STEP: usize = 8;

/// Up to so many elements are copied or scanned for nothing.
const FREE: usize = 16;

/// Recursive calls are paid for in bundles of so many.
const BUNDLE: u32 = 256;

/// No limit on the size of a value is below this.
const LARGE: usize = HUGE;

/// The default allowance of steps.
pub(crate) const STEPS: u64 = 100_000_000;

/// What is left of a budget for work.
#[derive(Clone, Copy)]
pub(crate) struct Meter {
    left: i64,
    /// The calls until the next bundle is paid for.
    bundle: u32,
    limits: Limits,
}

#[derive(Clone, Copy)]
struct Limits {
    steps: u64,
    /// Of the calls within one outermost call.
    calls: u64,
    /// Of the elements of a collection, and the nodes of a tree.
    size: u64,
    /// Whether that holds for a tree that is built, and not only for one that is walked along every path.
    counts_each_use: bool,
}

// The parts of the meter in use. They are apart so that each common path touches one word.
thread_local! {
    static LEFT: Cell<i64> = const { Cell::new(Meter::NONE.left) };
    static BUNDLE_LEFT: Cell<u32> = const { Cell::new(Meter::NONE.bundle) };
    static LIMITS: Cell<Limits> = const { Cell::new(Meter::NONE.limits) };
    /// The calls within the outermost one that is under way.
    static CALLS: Cell<u64> = const { Cell::new(0) };
    /// The largest arguments of the recursive calls under way, and the sum of those that outgrew all before.
    static ARGUMENTS: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

impl Meter {
    /// What stands there while no rule code runs.
    const NONE: Self =
        Self::full(Limits { steps: u64::MAX, calls: u64::MAX, size: u64::MAX, counts_each_use: false });

    /// For an input of so many nodes, which may gain `growth` more. Work that is quadratic in the input fits.
    pub(crate) fn new(steps: u64, growth: u64, nodes: usize) -> Self {
        let nodes = nodes as u64;
        Self::full(Limits {
            steps: steps.saturating_add(nodes.saturating_mul(4 * nodes)).min(u64::MAX / 4),
            calls: steps / CALL + 1000 * nodes,
            size: growth.saturating_add(LARGE as u64 + 100 * nodes),
            counts_each_use: false,
        })
    }

    pub(crate) fn counting_each_use(self, counts_each_use: bool) -> Self {
        Self { limits: Limits { counts_each_use, ..self.limits }, ..self }
    }

    const fn full(limits: Limits) -> Self {
        Self { left: (limits.steps & u64::MAX >> 2) as i64, bundle: BUNDLE, limits }
    }

    /// Charges the work of `code` to this meter.
    pub(crate) fn during<R>(&mut self, code: impl FnOnce() -> R) -> R {
        struct Swapped<'m>(&'m mut Meter);
        impl Drop for Swapped<'_> {
            fn drop(&mut self) {
                *self.0 = self.0.install();
            }
        }
        *self = self.install();
        let _swapped = Swapped(self);
        code()
    }

    /// Puts this meter in use, and returns the one that was.
    fn install(self) -> Self {
        let (left, bundle) = (LEFT.replace(self.left), BUNDLE_LEFT.replace(self.bundle));
        Self { left, bundle, limits: LIMITS.replace(self.limits) }
    }
}

/// Gives code the limits in force, and charges its work to nobody.
pub(crate) fn aside<R>(code: impl FnOnce() -> R) -> R {
    Meter::full(LIMITS.get()).during(code)
}

/// Keeps a meter in use for rule code that was called outside a run.
#[must_use]
pub struct OwnBudget(());

/// A default budget for code that works on so many nodes, unless it runs within another.
#[inline]
pub fn budget(nodes: usize) -> Option<OwnBudget> {
    #[cold]
    fn open(nodes: usize) -> OwnBudget {
        Meter::new(STEPS, 0, nodes).install();
        OwnBudget(())
    }
    (LIMITS.get().steps == Meter::NONE.limits.steps).then(|| open(nodes))
}

impl Drop for OwnBudget {
    #[cold]
    fn drop(&mut self) {
        Meter::NONE.install();
    }
}

/// Takes steps from the budget where no fault can be returned. The next charge finds what is missing.
#[inline(always)]
pub(crate) fn spend(steps: u64) -> i64 {
    let left = LEFT.get().wrapping_sub(steps as i64);
    LEFT.set(left);
    left
}

#[inline(always)]
fn charge(steps: u64) -> Result<(), Fault> {
    if spend(steps) < 0 { Err(spent()) } else { Ok(()) }
}

#[cold]
fn spent() -> Fault {
    Fault::new(format!("the work went past the limit of {} steps", LIMITS.get().steps))
}

/// Pays for comparing or hashing so many elements.
#[inline(always)]
pub(crate) fn spend_on(elements: usize) {
    if elements > FREE {
        spend(elements as u64);
    }
}

/// Pays for a new node.
#[inline(always)]
pub fn built<T>(node: T) -> T {
    spend(NODE);
    node
}

/// Pays for one turn of a loop, and finds out if the turn before has spent the budget.
#[inline(always)]
pub fn turn() -> Result<(), Fault> {
    charge(TURN)
}

/// Pays beforehand for turns that do no further work.
#[inline(always)]
pub fn turns(count: usize) -> Result<(), Fault> {
    if count > 1 { charge(TURN * count as u64) } else { Ok(()) }
}

/// Runs the body of a recursive rule function.
#[inline]
pub fn recurse<R>(function: &str, body: impl FnOnce() -> Result<R, Fault>) -> Result<R, Fault> {
    descend(function, || {
        count_call(function)?;
        body()
    })
}

#[inline(always)]
pub(super) fn start_recursion() {
    CALLS.set(0);
}

#[inline(always)]
fn count_call(function: &str) -> Result<(), Fault> {
    #[cold]
    fn pay(function: &str) -> Result<(), Fault> {
        BUNDLE_LEFT.set(BUNDLE);
        CALLS.set(CALLS.get() + u64::from(BUNDLE));
        charge(CALL * u64::from(BUNDLE))?;
        match LIMITS.get().calls {
            limit if CALLS.get() > limit => {
                Err(Fault::new(format!("`{function}` recursed past the limit of {limit} calls in all")))
            }
            _ => Ok(()),
        }
    }
    let left = BUNDLE_LEFT.get() - 1;
    BUNDLE_LEFT.set(left);
    if left == 0 { pay(function) } else { Ok(()) }
}

/// Counts the arguments of a recursive call for as long as that lasts.
#[must_use]
pub struct Held((u64, u64));

/// Stops a recursion on ever larger arguments, whose frames would fill the memory.
#[inline(always)]
pub fn hold(function: &str, elements: usize) -> Result<Option<Held>, Fault> {
    #[cold]
    fn count(function: &str, elements: u64) -> Result<Option<Held>, Fault> {
        let ((largest, sum), limit) = (ARGUMENTS.get(), LIMITS.get().size.saturating_mul(4));
        let sum = if elements > largest && largest > 0 { sum + elements } else { sum };
        if sum > limit {
            let cause = format!("recursed on ever larger arguments, past the limit of {limit} elements");
            return Err(Fault::new(format!("`{function}` {cause}")));
        }
        Ok(Some(Held(ARGUMENTS.replace((largest.max(elements), sum)))))
    }
    if elements > FREE { count(function, elements as u64) } else { Ok(None) }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        ARGUMENTS.set(self.0);
    }
}

/// A string or a collection.
pub trait Length {
    /// How many elements it counts as.
    fn length(&self) -> usize;

    /// Whether those are pieces of text.
    fn is_text(&self) -> bool {
        false
    }

    /// Whether they are kept in a hash table, which takes more room.
    fn is_hashed(&self) -> bool {
        false
    }
}

impl Length for Str {
    #[inline(always)]
    fn length(&self) -> usize {
        self.len() / BYTES_PER_STEP
    }

    fn is_text(&self) -> bool {
        true
    }
}

macro_rules! lengths {
    ($([$($generics:tt)*] $collection:ty = $is_hashed:literal,)*) => {$(
        impl<$($generics)*> Length for $collection {
            #[inline(always)]
            fn length(&self) -> usize {
                self.len()
            }

            fn is_hashed(&self) -> bool {
                $is_hashed
            }
        }
    )*};
}

lengths! {
    [T] [T] = false,
    [T, const N: usize] [T; N] = false,
    [A: smallvec::Array] SmallVec<A> = false,
    [T] List<T> = false,
    [T] Part<'_, T> = false,
    [T] Set<T> = true,
    [K, V] Map<K, V> = true,
}

impl<T, I> Length for Facts<T, I> {
    #[inline]
    fn length(&self) -> usize {
        self.iter().count()
    }
}

/// Pays for going through a value.
#[inline(always)]
pub fn scanned<T: Length + ?Sized>(value: &T) -> Result<&T, Fault> {
    if value.length() > FREE {
        charge(value.length() as u64)?;
    }
    Ok(value)
}

/// Pays for a value that has just been put together.
#[inline(always)]
pub fn grown<T: Length>(value: T) -> Result<T, Fault> {
    #[cold]
    fn pay(elements: usize, is_text: bool, is_hashed: bool) -> Result<(), Fault> {
        let limit = LIMITS.get().size;
        if is_text && elements as u64 > limit {
            let bytes = limit * BYTES_PER_STEP as u64;
            return Err(Fault::new(format!("a string grew past the limit of {bytes} bytes")));
        }
        fits(elements).and_then(|()| charge(elements as u64 * if is_hashed { HASHED_ELEMENT } else { 1 }))
    }
    if value.length() > FREE {
        pay(value.length(), value.is_text(), value.is_hashed())?;
    }
    Ok(value)
}

/// Looks at the length of a collection that is being filled.
#[inline(always)]
pub fn fits(elements: usize) -> Result<(), Fault> {
    if elements > LARGE { within(elements, "a collection", "elements") } else { Ok(()) }
}

/// Pays for a new node, and looks at its size, for a host that walks every path of the result.
#[inline(always)]
pub fn bounded<T: Tree>(node: T) -> Result<T, Fault> {
    bound(node.size()).map(|()| built(node))
}

#[inline(always)]
pub(crate) fn bound(nodes: usize) -> Result<(), Fault> {
    if nodes > LARGE && LIMITS.get().counts_each_use { within(nodes, "a tree", "nodes") } else { Ok(()) }
}

/// Looks at the size of a tree that is about to be walked along every path.
#[inline(always)]
pub(crate) fn walkable(nodes: usize) -> Result<(), Fault> {
    #[cold]
    fn check(nodes: usize) -> Result<(), Fault> {
        match LIMITS.get().size.min(u64::from(u32::MAX - 1)) {
            limit if nodes as u64 > limit => Err(Fault::new(format!(
                "it must visit a shared node at each use, which takes it past the limit of {limit} nodes"
            ))),
            _ => Ok(()),
        }
    }
    if nodes > LARGE { check(nodes) } else { Ok(()) }
}

#[cold]
fn within(size: usize, what: &str, unit: &str) -> Result<(), Fault> {
    match LIMITS.get().size {
        limit if size as u64 > limit => {
            Err(Fault::new(format!("{what} grew past the limit of {limit} {unit}")))
        }
        _ => Ok(()),
    }
}
