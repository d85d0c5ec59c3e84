//! Adds loaded packs to an executor that has batches of its own. No pack takes anything from another, and each
//! batch runs the way that it says.

use std::path::{Path, PathBuf};
use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};
use treewright_dsl::program::{Header, Pipeline, PipelineId, Repetition, RuleId, Stage};

use super::load::identity;
use super::schedule::{CONTEXT_RULES, LOOSE_RULES, first_batches};
use super::{CompiledPack, LoadedPack};
use crate::runtime::executor::Restraint;
use crate::{Batch, Executor, Rule, Str};

const WRAPPING_RULES: &str = "(rules that wrap)";

/// How loaded packs join an executor that has batches of its own.
///
/// A loaded batch joins an open one of its name, or follows it if the two do not run the same way. The others run at
/// the end, or a pack's last pipeline does if it has one.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Joining<'a> {
    /// The pipeline that it stands for, with its pack. A loaded pipeline of that name takes its place.
    pipeline: Option<(&'a CompiledPack, &'a str)>,
    /// The batches that a loaded one of the same name joins.
    open: &'a [&'a str],
    /// The batch for the rules that are in none.
    home: &'a str,
    /// Whether those rules also see the tree before any batch does.
    loose_first: bool,
}

/// What the packs bring, by where it goes.
#[derive(Default)]
struct Parts<'p> {
    /// What the pipelines of the next two kinds do before their first batch of the host's. It is meant for the
    /// tree as it comes, so no other pipeline may get ahead of it.
    openings: Vec<Executor>,
    /// Pipelines that run in the executor's place.
    replacing: Vec<Executor>,
    /// Pipelines that run the executor's own, which has this id in their pack.
    surrounding: Vec<(&'p LoadedPack, &'p [Stage], PipelineId)>,
    namesakes: Vec<Batch>,
    last: Vec<Executor>,
    loose: Vec<Rule>,
    /// The packs whose rules get the executor's budget: edited copies of its own.
    copies: Vec<&'p LoadedPack>,
    /// The items that have their place. A file that two packs use brings them once.
    placed: FxHashSet<(PathBuf, &'p str, &'p str)>,
}

impl<'a> Joining<'a> {
    /// Loaded batches may join those that are named in `open`. The rules that are in no batch join `home`.
    pub const fn new(open: &'a [&'a str], home: &'a str) -> Self {
        Self { pipeline: None, open, home, loose_first: false }
    }

    /// Says which pipeline the executor is. A loaded one of that name takes its place, and may list it.
    pub const fn with_pipeline(self, pack: &'a CompiledPack, name: &'a str) -> Self {
        Self { pipeline: Some((pack, name)), ..self }
    }

    /// Lets the rules that are in no batch also see the tree before any batch does.
    pub const fn with_first_pass(self) -> Self {
        Self { loose_first: true, ..self }
    }

    /// The executor with the rules of these packs. None of them displaces another's.
    pub fn join(&self, executor: Executor, packs: &[LoadedPack]) -> Executor {
        let mut parts = Parts::default();
        packs.iter().for_each(|pack| self.sort(pack, &mut parts));
        let Parts { openings, replacing, surrounding, namesakes, last, loose, copies, .. } = parts;
        let (foremost, loose) = first_batches(loose);
        let (plain, contextual): (Vec<Rule>, Vec<Rule>) =
            loose.into_iter().partition(|rule| rule.contexts.is_empty());

        let core = replacing.into_iter().reduce(Executor::then).unwrap_or_else(|| executor.clone());
        let runs = |name: &str| core.batches().any(|batch| batch.name() == name);
        let (namesakes, strays): (Vec<Batch>, Vec<Batch>) =
            namesakes.into_iter().partition(|batch| runs(batch.name()));
        let homeless = Batch::fixpoint(self.home, plain.iter().filter(|_| !runs(self.home)).cloned());
        let core = core.replace_batches(|batch| with_namesakes(batch, &namesakes));
        let core = surrounding
            .into_iter()
            .fold(core.extend_if_present(self.home, &plain), |inner, (pack, stages, id)| {
                pack.stages_around(stages, Some((id, &inner)))
            });

        let contextual = Batch::once(CONTEXT_RULES, restrained(&contextual, Restraint::UntilFired));
        let first = [
            Batch::fixpoint(LOOSE_RULES, restrained(&plain, Restraint::UnlessWrapping)),
            Batch::once(WRAPPING_RULES, restrained(&plain, Restraint::OnlyWrapping)).bottom_up(),
            contextual.clone(),
        ];
        let whole = sequence(foremost)
            .then(sequence(first.into_iter().filter(|_| self.loose_first)))
            .then(in_turn(openings))
            .then(core)
            .then(sequence(strays))
            .then(in_turn(last))
            .then(sequence([homeless, contextual]));
        let whole = executor.with_stages_of(whole).edit_rules(|rules| {
            for rule in rules {
                rule.on_trial |=
                    packs.iter().any(|pack| pack.made(rule)) && !copies.iter().any(|pack| pack.made(rule));
            }
        });
        told_apart(whole, packs)
    }

    fn sort<'p>(&self, pack: &'p LoadedPack, parts: &mut Parts<'p>) {
        let program = pack.program();
        let replacing = self.pipeline.and_then(|(_, name)| pack.own_pipeline(name));
        let pipelines = pack.leading_pipelines(replacing.or(pack.last_pipeline()));
        // A pipeline chooses among the items of its own file, and of those that are merely used.
        let is_chosen_by = |pipeline: &Pipeline, header: &Header| {
            header.span.file == pipeline.header.span.file || !pack.origin.given.contains(&header.span.file)
        };
        let is_replaced = |header: &Header| replacing.is_some_and(|pipeline| is_chosen_by(pipeline, header));
        for id in pack.outer_batches() {
            let batch = &program[id];
            let is_listed = pipelines.iter().any(|pipeline| pack.runs(&pipeline.stages, &|own| own == id));
            let is_chosen =
                is_listed || pipelines.iter().any(|pipeline| is_chosen_by(pipeline, &batch.header));
            if self.open.contains(&&*batch.header.name) {
                let has_run = is_listed && (replacing.is_some() || batch.repetition == Repetition::Once);
                if !has_run && !is_replaced(&batch.header) && parts.is_new(pack, &batch.header) {
                    parts.namesakes.push(pack.batch_at(id));
                }
            } else if !is_chosen && parts.is_new(pack, &batch.header) {
                parts.last.push(pack.batch_at(id).into());
            }
        }
        for (at, pipeline) in pipelines.into_iter().enumerate() {
            match self.pipeline.filter(|_| at == 0 && replacing.is_some()) {
                Some((host, _)) => parts.replace(host, pack, pipeline),
                None if parts.is_new(pack, &pipeline.header) => {
                    parts.last.push(pack.stages(&pipeline.stages))
                }
                None => {}
            }
        }
        for id in pack.loose_rules() {
            if !is_replaced(&program[id].header) && parts.is_new(pack, &program[id].header) {
                parts.loose.push(pack.rule_at(id));
            }
        }
    }
}

impl<'p> Parts<'p> {
    /// Notes that an item gets its place. False if it has one.
    fn is_new(&mut self, pack: &'p LoadedPack, header: &'p Header) -> bool {
        let file = &pack.program()[header.span.file];
        self.placed.insert((identity(&file.path), &file.text, &header.name))
    }

    /// Takes in a pipeline that has the name of the host's.
    fn replace(&mut self, host: &CompiledPack, pack: &'p LoadedPack, pipeline: &'p Pipeline) {
        let program = pack.program();
        let is_hosts = |header: &Header| program[header.pack].key == host.reflection.key;
        let original = PipelineId::all(program)
            .find(|(_, known)| known.header.name == pipeline.header.name && is_hosts(&known.header));
        self.copies.extend(original.is_none().then_some(pack));
        if !self.is_new(pack, &pipeline.header) {
            return;
        }
        let Some((id, _)) = original else { return self.replacing.push(pack.stages(&pipeline.stages)) };
        let is_own =
            |stage: &&Stage| !pack.runs(slice::from_ref(*stage), &|batch| is_hosts(&program[batch].header));
        let (opening, rest) = pipeline.stages.split_at(pipeline.stages.iter().take_while(is_own).count());
        self.openings.push(pack.stages(opening));
        if pack.reaches(rest, id) {
            self.surrounding.push((pack, rest, id));
        } else {
            self.replacing.push(pack.stages(rest));
        }
    }
}

fn in_turn(executors: Vec<Executor>) -> Executor {
    executors.into_iter().fold(Executor::new(), Executor::then)
}

fn sequence(batches: impl IntoIterator<Item = Batch>) -> Executor {
    batches.into_iter().filter(|batch| !batch.rules().is_empty()).fold(Executor::new(), Executor::then)
}

fn restrained(rules: &[Rule], restraint: Restraint) -> Vec<Rule> {
    let each = |rule: &Rule| Rule { restraint: rule.loaded.then_some(restraint), ..rule.clone() };
    rules.iter().map(each).collect()
}

/// A batch with the rules of the namesakes that run the way it does, and then the other namesakes.
///
/// The executor may run it again and again, and that must not make a fixed point of `once`.
fn with_namesakes(batch: &Batch, namesakes: &[Batch]) -> Vec<Batch> {
    let (mut rules, mut others) = (batch.rules().to_vec(), Vec::new());
    for namesake in namesakes.iter().filter(|namesake| namesake.name() == batch.name()) {
        let alike = namesake.runs_like(batch);
        let own = match (namesake.is_once(), alike) {
            (false, _) => namesake.rules().to_vec(),
            (true, true) => restrained(namesake.rules(), Restraint::WhileIdempotent),
            (true, false) => restrained(namesake.rules(), Restraint::UntilFired),
        };
        if alike {
            let known: FxHashSet<u64> = rules.iter().map(|rule| rule.info.key).collect();
            rules.extend(own.into_iter().filter(|rule| !known.contains(&rule.info.key)));
        } else {
            others.push(namesake.with_rules(own));
        }
    }
    [batch.with_rules(rules)].into_iter().chain(others).collect()
}

/// Renames each rule of these packs that has the name of another to `file::name`, so that counts, traces and
/// messages keep the two apart.
pub(crate) fn told_apart(executor: Executor, packs: &[LoadedPack]) -> Executor {
    let maker = |rule: &Rule| packs.iter().position(|pack| pack.made(rule));
    let mut rules: Vec<&Rule> = executor.batches().flat_map(Batch::rules).collect();
    rules.sort_by_cached_key(|rule| maker(rule));
    let (mut holders, mut renamed) = (FxHashMap::default(), FxHashMap::default());
    for rule in rules {
        let (name, (file, line)) = (rule.name(), rule.location());
        let choices = [name.to_owned(), qualified(file, name), format!("{file}::{name}")];
        let free = choices
            .into_iter()
            .find(|name| *holders.entry(name.clone()).or_insert((file, line)) == (file, line));
        if let Some(free) = free.filter(|free| free != name && maker(rule).is_some()) {
            renamed.insert(rule.info.key, Str::from(free));
        }
    }
    executor.edit_rules(|rules| {
        for rule in rules {
            rule.info.name = renamed.get(&rule.info.key).unwrap_or(&rule.info.name).clone();
        }
    })
}

/// `mine::name`, for a rule in `rules/mine.rules`.
pub(crate) fn qualified(file: &str, name: &str) -> String {
    format!("{}::{name}", Path::new(file).file_stem().unwrap_or_default().to_string_lossy())
}

/// A rule's name as it was declared.
pub(crate) fn declared_name(rule: &Rule) -> &str {
    rule.name().rsplit("::").next().unwrap_or_default()
}

impl LoadedPack {
    /// Adds the pack to an executor.
    ///
    /// A batch joins the executor's of the same name, or follows it if the two do not run the same way. The others
    /// run at the end, or the pack's last pipeline does if it has one. The rules that are in no batch join the batch
    /// named `home`, but those that read a context get a pass of their own.
    ///
    /// The pack's own rules keep to the default firings and growth of a [`Budget`](crate::Budget) even if the
    /// executor's is larger, so that one which never ends is stopped early.
    pub fn extend(&self, executor: Executor, home: &str) -> Executor {
        let open: Vec<&str> = executor.batches().map(Batch::name).collect();
        Joining::new(&open, home).join(executor.clone(), slice::from_ref(self))
    }

    /// What a rule is in an executor: itself, or else the same text as it was compiled, or loaded another time.
    pub(crate) fn find_in<'e>(&self, executor: &'e Executor, id: RuleId) -> Option<&'e Rule> {
        let (own, rules) = (self.rule_at(id), || executor.batches().flat_map(Batch::rules));
        let origin = |rule: &Rule| {
            let (file, line) = rule.location();
            (Path::new(file).file_name().map(ToOwned::to_owned), line)
        };
        let is_twin = |rule: &&Rule| declared_name(rule) == own.name() && origin(rule) == origin(&own);
        rules().find(|rule| rule.info.key == own.info.key).or_else(|| rules().find(is_twin))
    }

    fn made(&self, rule: &Rule) -> bool {
        self.machine.rule_keys.binary_search(&rule.info.key).is_ok()
    }
}
