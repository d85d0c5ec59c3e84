//! The search for a counterexample to a rule. It is testing, not proof.
//!
//! A [`Verifier`] builds trees from a rule's own pattern, applies the rule, and has a [`Domain`] compare the
//! two trees on hostile inputs. What it finds, it shrinks. `sql::Queries` is the
//! domain of SQL plans. A tree with a `meaning` needs none, and for another [`Evaluation`] makes one from a function.

mod apply;
mod comparison;
mod corpus;
mod counterexample;
mod domain;
mod evaluation;
mod examples;
mod gaps;
mod goal;
mod guards;
mod meanings;
mod pool;
mod results;
mod search;
mod searches;
mod settings;
mod sketch;
mod space;
mod target;
mod terms;
mod trust;

use std::fmt::{self, Debug, Display};

pub use counterexample::Counterexample;
pub use domain::{Case, Check, Claim, Domain, Example, Flaw, Statement, Trial, Visibility};
pub use evaluation::{Evaluation, Inputs};
pub use fastrand::Rng;
pub use goal::{Clues, Goal, Purpose};
pub use guards::Guard;
use rayon::prelude::*;
#[cfg(feature = "commands")]
pub(crate) use search::NOT_RUN;
pub use sketch::Sketch;
use space::Hosted;
pub(crate) use target::Target;
#[cfg(feature = "commands")]
pub(crate) use {
    comparison::{Input, meanings_beside},
    guards::{location, one_line},
    meanings::{Replay, holders, replay},
    searches::searches_with,
};

use treewright_dsl::program::PackId;

use crate::interpret::Fields;
use crate::{Host, LoadedPack, Tree};

/// The search in one domain: for a target of a pack, with so many cases, and a seed.
type Search<'a> = Box<dyn Fn(&LoadedPack, Target, usize, u64) -> Finding + Sync + 'a>;

/// What a [`Host`] keeps of its domain.
type MakeSearch = Box<dyn Fn(&LoadedPack) -> Search<'static> + Send + Sync>;

impl Host {
    /// Lets `verify` search the domain that `make` gives for the pack, or for one that imports it.
    pub fn with_domain<D: Domain + 'static>(
        mut self,
        make: impl Fn(&LoadedPack) -> D + Send + Sync + 'static,
    ) -> Self {
        let make: MakeSearch = Box::new(move |pack| {
            let domain = make(pack);
            Box::new(move |pack, target, cases, seed| {
                searches::run(pack, &Hosted::new(pack, &domain, target), target, cases, seed)
            })
        });
        self.domain = Some(Box::new(make));
        self
    }

    /// The same for the [`Evaluation`] of a function.
    pub fn with_evaluation<T, V, E>(self, evaluate: fn(&T, &Inputs) -> Result<V, E>) -> Self
    where
        T: Tree + Fields,
        V: PartialEq + Debug + 'static,
        E: Display + 'static,
    {
        self.with_domain(move |pack| Evaluation::new(pack, evaluate))
    }
}

/// What a search concluded. It displays as its name in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The rule fired by each of its arms, and was right every time.
    Tested,
    /// The rule is wrong.
    Refuted(Counterexample),
    /// The search could not make the rule, or one of its arms, fire on anything that runs without an error.
    Unexercised,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tested => "tested",
            Self::Refuted(_) => "refuted",
            Self::Unexercised => "unexercised",
        })
    }
}

/// The result of the search for one rule, inference law or property.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its name.
    pub rule: String,
    /// What the search concluded.
    pub verdict: Verdict,
    /// On how many cases it fired and the results could be compared.
    pub cases: usize,
    /// What a `Tested` or `Unexercised` verdict leaves open, such as an arm that never fired.
    pub caveats: Vec<String>,
}

/// Searches for counterexamples to the rules, inference laws and fact properties of a rule file.
///
/// A finding depends on the seed, the number of cases and its rule, but not on the other rules or on the
/// number of threads.
#[must_use]
pub struct Verifier<'a> {
    pack: &'a LoadedPack,
    search: Search<'a>,
    pub(crate) targets: Vec<Target>,
    cases: usize,
    seed: u64,
    progress: Option<&'a (dyn Fn() + Sync)>,
}

/// How many firing cases a rule gets unless [`Verifier::cases`] says otherwise.
pub const DEFAULT_CASES: usize = 5000;

impl<'a> Verifier<'a> {
    /// A verifier of all that the loaded file defines.
    pub fn new(pack: &'a LoadedPack, domain: &'a impl Domain) -> Self {
        Self::of(
            pack,
            Box::new(move |pack, target, cases, seed| {
                searches::run(pack, &Hosted::new(pack, domain, target), target, cases, seed)
            }),
        )
    }

    /// The same, in the domain of the pack's [`Host`] or of the nearest that it imports, and else by the `meaning`s
    /// of its trees. `None` if there is neither.
    pub fn by_host(pack: &'a LoadedPack) -> Option<Self> {
        let hosted = nearest_domain(pack).map(|(_, make)| make(pack));
        let program = pack.program();
        let is_described = program.functions.iter().any(|function| function.is_meaning())
            || program.inferences.iter().any(|inference| inference.holds.is_some());
        (hosted.is_some() || is_described).then_some(())?;
        let search = move |pack: &LoadedPack, target, cases, seed| match &hosted {
            Some(search) if is_hosted(pack, target) => search(pack, target, cases, seed),
            _ => by_meanings(pack, target, cases, seed),
        };
        Some(Self::of(pack, Box::new(search)))
    }

    fn of(pack: &'a LoadedPack, search: Search<'a>) -> Self {
        Self { pack, search, targets: Target::all(pack), cases: DEFAULT_CASES, seed: 0, progress: None }
    }

    /// Sets how many firing cases to try for each rule.
    pub fn with_cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Sets the seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps only the rules whose name passes `keep`.
    pub fn retain_rules(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.targets.retain(|target| keep(&target.header(self.pack).name));
        self
    }

    /// Calls `progress` whenever a search ends, on the thread that ran it.
    pub fn with_progress(self, progress: &'a (dyn Fn() + Sync)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// The names of what it verifies, in the order of the findings.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|target| target.header(self.pack).name.as_str())
    }

    /// Verifies each rule, on all cores.
    #[must_use]
    pub fn run(&self) -> Vec<Finding> {
        self.targets.par_iter().with_max_len(1).map(|target| self.search(self.pack, *target)).collect()
    }

    /// The conditions that the rules test.
    #[must_use]
    pub fn guards(&self) -> Vec<Guard> {
        self.targets.iter().flat_map(|target| guards::of(self.pack, *target)).collect()
    }

    /// Drops each guard in turn, and verifies its rule without it. A guard that correctness needs should
    /// then be refuted, so this measures the search.
    #[must_use]
    pub fn run_without_each_guard(&self) -> Vec<(Guard, Finding)> {
        let without = |guard: Guard| {
            let finding = self.pack.without_guard(guard.id, |pack| self.search(pack, guard.target));
            (guard, finding)
        };
        self.guards().into_par_iter().with_max_len(1).map(without).collect()
    }

    pub(crate) fn search(&self, pack: &LoadedPack, target: Target) -> Finding {
        let search = |cases: usize| (self.search)(pack, target, cases, self.seed);
        let each = || settings::search_each(pack, target, (self.cases, self.seed), search);
        let finding = trust::checking_promises(pack, self.seed, each);
        self.progress.inspect(|progress| progress());
        finding
    }
}

fn nearest_domain(pack: &LoadedPack) -> Option<(PackId, &'static MakeSearch)> {
    pack.hosts().find_map(|(id, host)| Some((id, host.domain.as_ref()?.downcast_ref()?)))
}

/// Whether a host's domain tests a target. It cannot know a tree that is newer than its own pack.
pub(crate) fn is_hosted(pack: &LoadedPack, target: Target) -> bool {
    let own = pack.program().definition(target.tree(pack)).map(|tree| tree.header.pack);
    nearest_domain(pack).is_some_and(|(host, _)| own <= Some(host))
}

fn by_meanings(pack: &LoadedPack, target: Target, cases: usize, seed: u64) -> Finding {
    if meanings::roots(pack, target).is_empty() {
        let caveat = match target {
            Target::Rule(_) => format!("`{}` has no `meaning`", pack.program().type_name(target.tree(pack))),
            Target::Law(_) | Target::Property(_) => {
                "its inference names no function after `holds`".to_owned()
            }
        };
        let (rule, caveats) =
            (target.header(pack).name.clone(), vec![format!("{}{caveat}", search::NOT_RUN)]);
        return Finding { rule, verdict: Verdict::Unexercised, cases: 0, caveats };
    }
    let externs = terms::host_samples(pack);
    searches::run(pack, &meanings::Meanings::new(pack, &externs, target), target, cases, seed)
}

/// The tree with its node number `index` of type `N` replaced, counting parents first.
pub fn replace_nth<T: Tree, N: Tree>(tree: &T, index: usize, new: &N) -> T {
    let mut seen = 0;
    tree.transform_down(|_: &N| {
        seen += 1;
        (seen == index + 1).then(|| new.clone())
    })
}

/// The nodes of type `N`, parents first.
pub fn nodes<N: Tree>(tree: &impl Tree) -> Vec<&N> {
    let mut all = Vec::new();
    tree.for_each(|node| all.push(node));
    all
}
