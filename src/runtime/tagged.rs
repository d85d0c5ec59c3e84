//! What a batch's decision tree can ask of a value.

use super::collections::Str;

/// A value that a pattern tells from others by a number.
pub trait Tagged {
    /// The number of the part that these positions of fields lead to: a variant's position, or a literal's own.
    fn tag_at(&self, path: &[u8]) -> Option<i64>;
}

/// The path and the tag of a test, as the checker writes it: `.1.0=7`.
pub(crate) fn read_test(test: &str) -> Option<(Vec<u8>, i64)> {
    let (path, tag) = test.split_once('=')?;
    Some((path.split('.').skip(1).map(|field| field.parse().ok()).collect::<Option<_>>()?, tag.parse().ok()?))
}

impl Tagged for bool {
    #[inline]
    fn tag_at(&self, _: &[u8]) -> Option<i64> {
        Some((*self).into())
    }
}

impl Tagged for i64 {
    #[inline]
    fn tag_at(&self, _: &[u8]) -> Option<i64> {
        Some(*self)
    }
}

/// The checker hashes a literal alike.
impl Tagged for Str {
    #[inline]
    fn tag_at(&self, _: &[u8]) -> Option<i64> {
        Some(self.bytes().take(64).fold(0, |tag: i64, byte| tag.wrapping_mul(257).wrapping_add(byte.into())))
    }
}
