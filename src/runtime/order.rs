//! The order in which `sorted` puts values.

use std::cmp::Ordering;
use std::fmt::Debug;

use super::collections::List;
use super::numbers::Float;

/// A declared type, which the macro has taught to compare.
pub trait Sortable {
    /// By the position of the variant, and then by the fields.
    fn order(&self, other: &Self) -> Ordering;
}

/// The built-in of this name. Elements that `order` finds equal keep their places.
pub fn sorted<T: Clone>(items: &[T], order: impl Fn(&T, &T) -> Ordering) -> List<T> {
    let mut items = items.to_vec();
    items.sort_by(order);
    items.into()
}

/// By the first elements that differ, and else the shorter first.
pub fn order_sequences<T>(left: &[T], right: &[T], order: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let mut orders = left.iter().zip(right).map(|(left, right)| order(left, right));
    orders.find(|order| order.is_ne()).unwrap_or(left.len().cmp(&right.len()))
}

/// The same for the elements of sets and maps, once those are sorted.
pub fn order_sets<T: Clone>(left: &List<T>, right: &List<T>, order: impl Fn(&T, &T) -> Ordering) -> Ordering {
    order_sequences(&sorted(left, &order), &sorted(right, &order), &order)
}

/// `-0.0` before `0.0`, and NaN last.
pub fn order_floats(left: &Float, right: &Float) -> Ordering {
    left.rank().cmp(&right.rank())
}

/// Values of an extern type, by what their `Debug` writes.
pub fn order_opaque(left: &dyn Debug, right: &dyn Debug) -> Ordering {
    format!("{left:?}").cmp(&format!("{right:?}"))
}
