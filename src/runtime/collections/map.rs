use std::fmt::{self, Debug};
use std::hash::{BuildHasher, Hash, Hasher};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use triomphe::Arc;

use crate::runtime::work::spend_on;

/// The language's `Map<K, V>`. It iterates in the order in which keys were first added, and that order is
/// no part of its equality.
pub struct Map<K, V>(Option<Arc<Entries<K, V>>>);

type Table<K, V> = IndexMap<K, V, FxBuildHasher>;

enum Entries<K, V> {
    Flat(Table<K, V>),
    /// Flat maps with no key in common, and the sum of their lengths. A large map shares them with those that differ
    /// from it by a little, as the sets of a property do from node to node. They halve towards both ends.
    Layers(Vec<Map<K, V>>, usize),
}

/// A map is copied whole for a change, unless it is so many times as large as that.
const SHARED_FROM: usize = 32;

impl<K, V> Map<K, V> {
    /// The entries, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> + Clone {
        self.layers().iter().filter_map(Self::table).flatten()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        match self.0.as_deref() {
            None => 0,
            Some(Entries::Flat(table)) => table.len(),
            Some(Entries::Layers(_, length)) => *length,
        }
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn layers(&self) -> &[Self] {
        match self.0.as_deref() {
            Some(Entries::Layers(layers, _)) => layers,
            _ => std::slice::from_ref(self),
        }
    }

    fn table(&self) -> Option<&Table<K, V>> {
        if let Some(Entries::Flat(table)) = self.0.as_deref() { Some(table) } else { None }
    }

    pub(super) fn dwarfs<W>(&self, other: &Map<K, W>) -> bool {
        self.len() / SHARED_FROM >= other.len()
    }
}

impl<K: Eq + Hash, V> Map<K, V> {
    /// The value for a key.
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.layers().iter().find_map(|layer| layer.table()?.get(key))
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Map<K, V> {
    /// The entries of both maps. For a key in both, `other` has the value.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self }.clone();
        }
        let updated = |map: &Self| -> Self {
            map.iter().map(|(key, value)| (key.clone(), other.get(key).unwrap_or(value).clone())).collect()
        };
        if self.dwarfs(other) {
            // A set has no values to update.
            let is_stale = |layer: &Self| size_of::<V>() > 0 && layer.has_any(other);
            let old = self
                .layers()
                .iter()
                .map(|layer| if is_stale(layer) { updated(layer) } else { layer.clone() });
            Self::layered(old.chain([other.except(self)]))
        } else if other.dwarfs(self) {
            Self::layered([updated(self)].into_iter().chain(other.without(self).layers().iter().cloned()))
        } else {
            self.joined(other)
        }
    }

    /// The entries whose keys `few` does not have.
    pub(super) fn without(&self, few: &Self) -> Self {
        let kept = |layer: &Self| if layer.has_any(few) { layer.except(few) } else { layer.clone() };
        Self::layered(self.layers().iter().map(kept))
    }

    fn has_any(&self, few: &Self) -> bool {
        few.iter().any(|(key, _)| self.get(key).is_some())
    }

    /// The same as `without`, as a flat copy.
    fn except(&self, other: &Self) -> Self {
        let kept = self.iter().filter(|(key, _)| other.get(key).is_none());
        kept.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn joined(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// Joins neighbours of like lengths, and each that is shorter than both of its own, which keeps the layers few.
    fn layered(all: impl Iterator<Item = Self>) -> Self {
        let mut layers: Vec<Self> = all.filter(|layer| !layer.is_empty()).collect();
        let needless = |layers: &[Self]| {
            (1..layers.len()).find(|at| {
                let (before, own) = (layers[at - 1].len(), layers[*at].len());
                let is_dip = own < before && layers.get(at + 1).is_some_and(|after| own < after.len());
                before.max(own) < 2 * before.min(own) || is_dip
            })
        };
        while let Some(at) = needless(&layers) {
            let own = layers.remove(at);
            layers[at - 1] = layers[at - 1].joined(&own);
        }
        if layers.len() < 2 {
            return layers.pop().unwrap_or_default();
        }
        let length = layers.iter().map(Self::len).sum();
        Self(Some(Arc::new(Entries::Layers(layers, length))))
    }
}

impl<K, V> Clone for Map<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: Eq + Hash, V: PartialEq> PartialEq for Map<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && {
            spend_on(self.len());
            self.iter().all(|(key, value)| other.get(key) == Some(value))
        }
    }
}

impl<K: Eq + Hash, V: Eq> Eq for Map<K, V> {}

impl<K: Hash, V: Hash> Hash for Map<K, V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        spend_on(self.len());
        state.write_u64(self.iter().map(|entry| FxBuildHasher.hash_one(entry)).fold(0, u64::wrapping_add));
    }
}

/// Of two entries with one key, the later has the value.
impl<K: Eq + Hash, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let table: Table<K, V> = entries.into_iter().collect();
        Self((!table.is_empty()).then(|| Arc::new(Entries::Flat(table))))
    }
}

impl<K: Debug, V: Debug> Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
