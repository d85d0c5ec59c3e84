//! A rule that reads parameters must be right for all their values. It is searched once for each of a few settings.

use indexmap::IndexSet;
use treewright_dsl::core::Arm;
use treewright_dsl::program::FunctionId;

use super::goal::Goals;
use super::results::called;
use super::target::Target;
use super::terms::{Externs, Terms, host_samples};
use super::{Finding, Rng, Sketch, Verdict};
use crate::LoadedPack;
use crate::authoring::settings::{read_settings, split_settings};
use crate::runtime::param::with_params;

/// How many settings are drawn, beside the defaults and those of the examples.
const DRAWN: usize = 12;

/// The finding of `search`, which takes a number of cases, over all settings.
pub(super) fn search_each(
    pack: &LoadedPack,
    target: Target,
    (cases, seed): (usize, u64),
    search: impl Fn(usize) -> Finding,
) -> Finding {
    let settings = settings(pack, target, seed);
    let mut findings: Vec<Finding> = Vec::new();
    for setting in &settings {
        let Ok(params) = read_settings(pack, setting) else { continue };
        let finding = with_params(&params, || search(cases.div_ceil(settings.len())));
        if let Verdict::Refuted(counterexample) = finding.verdict {
            return Finding { verdict: Verdict::Refuted(counterexample.with_settings(setting)), ..finding };
        }
        findings.push(finding);
    }
    let compared: usize = findings.iter().map(|finding| finding.cases).sum();
    findings.retain(|finding| finding.cases > 0 || compared == 0);
    let Some(mut merged) = findings.pop() else { return search(cases) };
    // What one setting left untried, another may have reached.
    merged.caveats.retain(|caveat| findings.iter().all(|other| other.caveats.contains(caveat)));
    if compared > 0
        && (merged.caveats.is_empty() || findings.iter().any(|other| other.verdict == Verdict::Tested))
    {
        merged.verdict = Verdict::Tested;
    }
    Finding { cases: compared, ..merged }
}

/// Each is a list of `name = value`. The empty one leaves the defaults.
fn settings(pack: &LoadedPack, target: Target, seed: u64) -> IndexSet<Vec<String>> {
    let (program, mut exprs) = (pack.program(), target.exprs(pack));
    if let Target::Rule(id) = target {
        let contexts = program[id].contexts.iter().map(|context| &program[*context]);
        exprs.extend(
            contexts.flat_map(|context| context.arms.iter().flat_map(Arm::exprs).chain(&context.root)),
        );
    }
    let meanings = program.functions.iter().filter(|function| function.is_meaning());
    exprs.extend(meanings.flat_map(|meaning| &meaning.body));
    let reached = called(program, exprs.into_iter());
    let read: Vec<FunctionId> = pack.params().filter(|param| reached.contains(param)).collect();
    let mut settings = IndexSet::new();
    settings.extend(read.iter().all(|param| program[*param].body.is_some()).then(Vec::new));
    if read.is_empty() {
        return settings;
    }
    let given = target.examples(pack).iter().map(|example| split_settings(&example.input).0);
    settings
        .extend(given.filter(|one| !one.is_empty()).map(|one| one.into_iter().map(str::to_owned).collect()));
    let (mut rng, enough) = (Rng::with_seed(seed), settings.len() + DRAWN);
    let (goals, externs): (Goals, Externs) = (Goals::of(pack, target, &mut rng), host_samples(pack));
    for _ in 0..10 * DRAWN {
        let mut terms = Terms::new(pack, &externs, goals.clues(), &mut rng);
        let drawn = read.iter().map(|param| {
            let param = &program[*param];
            let value = terms.value(&param.result, &Sketch::Any)?;
            Some(format!("{} = {}", param.header.name, pack.show(&param.result, &value)))
        });
        settings.extend(drawn.collect::<Option<Vec<String>>>().filter(|_| settings.len() < enough));
    }
    settings
}
