//! One decision tree for the rules of a batch. It only rules out: the rules that are left are tried in their order.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::runtime::rule::Rule;
use crate::runtime::tagged::{Tagged, read_test};

/// The rules that need no further test, and the tests that the others go on with.
#[derive(Default)]
pub(super) struct Sieve {
    rules: Vec<u32>,
    tests: Vec<Test>,
}

struct Test {
    path: Vec<u8>,
    outcomes: FxHashMap<i64, Sieve>,
}

/// Positions among the rules of a sieve.
pub(super) type Candidates = SmallVec<[u32; 16]>;

impl Sieve {
    pub(super) fn new<'r>(rules: impl Iterator<Item = &'r Rule>) -> Self {
        let mut root = Self::default();
        for (position, rule) in (0..).zip(rules) {
            for way in rule.info.shapes.split('|') {
                let mut tests: Vec<(Vec<u8>, i64)> = way.split(' ').filter_map(read_test).collect();
                // In one order for all rules, so that they share what they can. A node comes before its fields.
                tests.sort();
                let end = tests.into_iter().fold(&mut root, |sieve, (path, tag)| sieve.branch(path, tag));
                end.rules.push(position);
            }
        }
        root
    }

    fn branch(&mut self, path: Vec<u8>, tag: i64) -> &mut Self {
        let at = self.tests.iter().position(|test| test.path == path).unwrap_or_else(|| {
            self.tests.push(Test { path, outcomes: FxHashMap::default() });
            self.tests.len() - 1
        });
        self.tests[at].outcomes.entry(tag).or_default()
    }

    /// The rules that may match a node, in order.
    #[inline]
    pub(super) fn candidates(&self, node: &impl Tagged) -> Candidates {
        let mut found = Candidates::new();
        self.sift(node, &mut found);
        if found.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    fn sift(&self, node: &impl Tagged, found: &mut Candidates) {
        found.extend(self.rules.iter().copied());
        for Test { path, outcomes } in &self.tests {
            if let Some(next) = node.tag_at(path).and_then(|tag| outcomes.get(&tag)) {
                next.sift(node, found);
            }
        }
    }
}
