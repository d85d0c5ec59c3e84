//! The order in which `sorted` puts the interpreter's values.

use std::cmp::Ordering;

use super::Value;
use crate::runtime::grow;
use crate::runtime::order::{order_floats, order_opaque, order_sequences, order_sets};

/// Of two values of one type.
pub(super) fn order(left: &Value, right: &Value) -> Ordering {
    let [ours, theirs] = [left, right].map(|value| move || value.elements().unwrap_or_default());
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        (Value::Float(left), Value::Float(right)) => order_floats(left, right),
        (Value::Str(left), Value::Str(right)) => left.cmp(right),
        (Value::Id(left), Value::Id(right)) => left.cmp(right),
        (Value::Host(left), Value::Host(right)) => order_opaque(left, right),
        (Value::Node(_) | Value::Variant(..), _) if left == right => Ordering::Equal,
        (Value::Node(_) | Value::Variant(..) | Value::Tuple(_), _) => (left.variant().cmp(&right.variant()))
            .then_with(|| grow(|| order_sequences(&left.fields(), &right.fields(), order))),
        (Value::Option(_) | Value::List(_), _) => order_sequences(&ours(), &theirs(), order),
        (Value::Set(_) | Value::Ids(_) | Value::Map(_) | Value::Facts(_), _) => {
            order_sets(&ours(), &theirs(), order)
        }
        (
            Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_) | Value::Id(_) | Value::Host(_),
            _,
        ) => Ordering::Equal,
    }
}
