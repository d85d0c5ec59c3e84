//! The operations on numbers that both back ends call.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::fault::Fault;

/// The language's `Float`. Two are equal if nothing tells them apart: all NaNs are one value, and `-0.0` is not `0.0`.
#[derive(Clone, Copy, Default)]
pub struct Float(pub f64);

impl Float {
    /// A number that sorts as the floats do, with NaN last.
    pub(crate) fn rank(self) -> i64 {
        let bits = self.0.to_bits().cast_signed();
        if self.0.is_nan() { i64::MAX } else { bits ^ (bits >> 63 & i64::MAX) }
    }

    #[doc(hidden)]
    pub fn to_int(self) -> Option<i64> {
        let bound = -(i64::MIN as f64);
        (-bound..bound).contains(&self.0).then_some(self.0 as i64)
    }
}

impl PartialEq for Float {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for Float {}

impl Hash for Float {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.rank().hash(state);
    }
}

impl From<f64> for Float {
    fn from(number: f64) -> Self {
        Self(number)
    }
}

impl From<Float> for f64 {
    fn from(number: Float) -> Self {
        number.0
    }
}

/// As in a term: `1.0`, `1e300`, `-inf`, `NaN`.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `left operator right` on `Int`s, by a function that gives `None` for a fault.
#[inline]
pub fn arithmetic(
    checked: impl Fn(i64, i64) -> Option<i64>,
    left: i64,
    operator: &str,
    right: i64,
) -> Result<i64, Fault> {
    checked(left, right).ok_or_else(|| no_result(left, operator, right))
}

#[cold]
fn no_result(left: i64, operator: &str, right: i64) -> Fault {
    let cause = match operator {
        "<<" | ">>" | "unsigned_shr" => "shifts by a count outside 0 to 63",
        _ if right == 0 => "divides by zero",
        _ => "overflows `Int`",
    };
    Fault::new(if operator.starts_with(char::is_alphabetic) {
        format!("`{operator}({left}, {right})` {cause}")
    } else {
        format!("`{left} {operator} {right}` {cause}")
    })
}

/// `<<`
#[inline]
pub fn shift_left(bits: i64, count: i64) -> Option<i64> {
    bits.checked_shl(count.try_into().ok()?)
}

/// `>>`
#[inline]
pub fn shift_right(bits: i64, count: i64) -> Option<i64> {
    bits.checked_shr(count.try_into().ok()?)
}

/// The built-in of this name.
#[inline]
pub fn unsigned_shr(bits: i64, count: i64) -> Option<i64> {
    bits.cast_unsigned().checked_shr(count.try_into().ok()?).map(u64::cast_signed)
}

/// The built-in of this name.
#[inline]
pub fn unsigned_div(left: i64, right: i64) -> Option<i64> {
    left.cast_unsigned().checked_div(right.cast_unsigned()).map(u64::cast_signed)
}

/// The built-in of this name.
#[inline]
pub fn unsigned_rem(left: i64, right: i64) -> Option<i64> {
    left.cast_unsigned().checked_rem(right.cast_unsigned()).map(u64::cast_signed)
}

/// The built-in of this name.
#[inline]
pub fn unsigned_less(left: i64, right: i64) -> bool {
    left.cast_unsigned() < right.cast_unsigned()
}
