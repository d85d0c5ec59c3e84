//! The cases worth varying. Each is filed under the rarest branch that it reached, and every file is as
//! likely to be drawn from, so a branch that is hard to reach gets as many cases as an easy one.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Rng;
use super::apply::{Feature, Trace};

const CASES_PER_FILE: usize = 24;

pub(super) struct Corpus<C> {
    firing: Files<C>,
    near_misses: Files<C>,
}

struct Files<C> {
    reached: FxHashMap<Feature, usize>,
    files: IndexMap<Feature, File<C>, FxBuildHasher>,
}

struct File<C> {
    progress: usize,
    cases: Vec<C>,
}

impl<C> Corpus<C> {
    pub fn new() -> Self {
        let empty = || Files { reached: FxHashMap::default(), files: IndexMap::default() };
        Self { firing: empty(), near_misses: empty() }
    }

    pub fn add(&mut self, case: C, trace: &Trace, fired: bool, rng: &mut Rng) {
        let Files { reached, files } = if fired { &mut self.firing } else { &mut self.near_misses };
        trace.features.iter().for_each(|feature| *reached.entry(*feature).or_default() += 1);
        let Some(rarest) = trace.features.iter().min_by_key(|feature| reached[*feature]) else { return };
        let file = files.entry(*rarest).or_insert(File { progress: 0, cases: Vec::new() });
        file.progress = file.progress.max(trace.progress);
        if file.cases.len() < CASES_PER_FILE {
            file.cases.push(case);
        } else {
            file.cases[rng.usize(..CASES_PER_FILE)] = case;
        }
    }

    /// Whether the rule has fired by way of this feature.
    pub fn fired_with(&self, feature: Feature) -> bool {
        self.firing.reached.contains_key(&feature)
    }

    /// Mostly a case that fired, or else the better of two that did not.
    pub fn draw(&self, rng: &mut Rng) -> Option<&C> {
        let file = if !self.firing.files.is_empty() && rng.u8(..8) > 0 {
            self.firing.any(rng)?
        } else {
            std::cmp::max_by_key(self.near_misses.any(rng)?, self.near_misses.any(rng)?, |file| file.progress)
        };
        rng.choice(&file.cases)
    }
}

impl<C> Files<C> {
    fn any(&self, rng: &mut Rng) -> Option<&File<C>> {
        rng.choice(0..self.files.len()).map(|index| &self.files[index])
    }
}
