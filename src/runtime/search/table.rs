//! The rows by their keys. A general hash map takes two cache misses for a look-up, and cannot be asked ahead.

use super::graph::{Key, NONE};

#[derive(Clone, Copy)]
struct Bucket {
    key: Key,
    /// [`NONE`] if it is empty.
    row: u32,
}

const EMPTY: Bucket = Bucket { key: Key { head: 0, children: [0; 2] }, row: NONE };

/// Open addressing, in a power of two of buckets.
pub(super) struct Table {
    buckets: Vec<Bucket>,
    len: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self { buckets: vec![EMPTY; 16], len: 0 }
    }
}

impl Table {
    #[inline]
    fn home(&self, Key { head, children: [left, right] }: Key) -> usize {
        let mixed =
            (u64::from(left) << 32 | u64::from(right)) ^ u64::from(head).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        let product = u128::from(mixed) * 0x9E37_79B9_7F4A_7C15;
        ((product >> 64) as u64 ^ product as u64).rotate_left(24) as usize & (self.buckets.len() - 1)
    }

    /// The bucket that has a key, or is to get it.
    #[inline]
    fn place(&self, key: Key) -> usize {
        let mut at = self.home(key);
        while self.buckets[at].key != key && self.buckets[at].row != NONE {
            at = (at + 1) & (self.buckets.len() - 1);
        }
        at
    }

    /// Brings the buckets of some keys into the cache, all at once.
    #[inline]
    pub(super) fn warm(&self, keys: impl Iterator<Item = Key>) {
        std::hint::black_box(keys.fold(0, |all, key| all ^ self.buckets[self.home(key)].row));
    }

    /// The row of a key, which is this one if it had none.
    #[inline]
    pub(super) fn get_or_insert(&mut self, key: Key, row: u32) -> u32 {
        let at = self.place(key);
        if self.buckets[at].row != NONE {
            return self.buckets[at].row;
        }
        self.buckets[at] = Bucket { key, row };
        self.len += 1;
        if self.len > self.buckets.len() / 4 * 3 {
            self.double();
        }
        row
    }

    #[cold]
    fn double(&mut self) {
        let larger = vec![EMPTY; 2 * self.buckets.len()];
        for bucket in std::mem::replace(&mut self.buckets, larger).into_iter().filter(|own| own.row != NONE) {
            let at = self.place(bucket.key);
            self.buckets[at] = bucket;
        }
    }

    /// For a key that it has. Those behind move up, so that no gap hides them.
    pub(super) fn remove(&mut self, key: Key) {
        let (mut gap, mask) = (self.place(key), self.buckets.len() - 1);
        let mut at = (gap + 1) & mask;
        while self.buckets[at].row != NONE {
            if at.wrapping_sub(self.home(self.buckets[at].key)) & mask >= at.wrapping_sub(gap) & mask {
                self.buckets[gap] = self.buckets[at];
                gap = at;
            }
            at = (at + 1) & mask;
        }
        self.buckets[gap] = EMPTY;
        self.len -= 1;
    }
}
