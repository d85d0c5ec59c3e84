//! Whether a rule does in its place what its examples show it doing alone.

use rustc_hash::FxHashSet;
use treewright_dsl::Diagnostic;
use treewright_dsl::program::{BatchId, RuleId, RuleKind};

use super::examples::{Subject, split_after};
use super::settings::{read_settings, split_settings};
use super::trial::{Effect, Trial};
use crate::interpret::machine::named;
use crate::interpret::value::lacks_rust;
use crate::runtime::param::{is_unset, with_params};
use crate::{Executor, LoadedPack, Stop};

/// The executors in which a pack's rules can run.
pub(crate) struct Places<'p> {
    pack: &'p LoadedPack,
    executors: Vec<Executor>,
}

impl<'p> Places<'p> {
    pub(crate) fn of(pack: &'p LoadedPack) -> Self {
        let program = pack.program();
        let executors = match pack.joining() {
            // The rules of a pack that others join prepare each other's input, so their examples are not retried.
            Some((host, _)) if host == program.root() => Vec::new(),
            Some((_, join)) => vec![join(std::slice::from_ref(pack))],
            // A program may run any pipeline, and any batch that is exported.
            None => {
                let pipelines = program.pipelines.iter().filter(|pipeline| pack.owns(&pipeline.header));
                let batches = BatchId::all(program)
                    .filter(|(_, batch)| pack.owns(&batch.header) && batch.header.public);
                let others = (pipelines.map(|pipeline| pack.stages(&pipeline.stages)))
                    .chain(batches.map(|(id, _)| pack.batch_at(id).into()));
                [pack.executor()].into_iter().chain(others).collect()
            }
        };
        Self { pack, executors }
    }

    /// A warning for each rule that runs nowhere.
    pub(crate) fn left_out(&self) -> Vec<Diagnostic> {
        self.left_out_or(|_| true)
    }

    /// The same, with an error for each that is not `harmless` to leave out.
    pub(crate) fn left_out_or(&self, harmless: fn(RuleKind) -> bool) -> Vec<Diagnostic> {
        let (pack, program) = (self.pack, self.pack.program());
        let rules = self.executors.iter().flat_map(Executor::batches).flat_map(|batch| batch.rules());
        let running: FxHashSet<u64> = rules.map(|rule| rule.info.key).collect();
        let is_left_out =
            |id: &RuleId| !self.executors.is_empty() && !running.contains(&pack.rule_at(*id).info.key);
        let warning = |id: RuleId| {
            let header = &program[id].header;
            let message = format!("`{}` never runs: the file's pipeline leaves it out", header.name);
            let help = "list it in a batch, and that batch in the pipeline";
            Diagnostic {
                warning: harmless(program[id].kind),
                ..program.error(header.name_span, message).with_help(help)
            }
        };
        pack.named_rules().into_iter().filter(is_left_out).map(warning).collect()
    }

    /// A warning if the rule fired on an example, and does not among the other rules.
    pub(crate) fn retry(&self, subject: Subject, trial: &Trial<'_>) -> Option<Diagnostic> {
        let (Subject::Rule(id), Ok(Effect::Fired { .. })) = (subject, &trial.result) else { return None };
        let (settings, text) = split_settings(&trial.example.input);
        let params = read_settings(self.pack, &settings).ok()?;
        with_params(&params, || self.retry_on(id, split_after(text).1, trial))
    }

    fn retry_on(&self, id: RuleId, text: &str, trial: &Trial<'_>) -> Option<Diagnostic> {
        let pack = self.pack;
        let input = pack.input(&[named(&pack.program()[id].tree)], text).ok()?.node;
        let mut warning = None;
        for executor in &self.executors {
            let Some(rule) = pack.find_in(executor, id) else { continue };
            let run = input.node().ok()?.rewrite(executor);
            // The example need not set what only other rules read.
            if matches!(&run.stop, Stop::Failed { fault, .. } if lacks_rust(fault) || is_unset(fault)) {
                return None;
            }
            let (problem, help) = if !matches!(run.stop, Stop::Done | Stop::Rounds { .. }) {
                ("passes this example alone, but among the other rules the run stops", run.stop.to_string())
            } else if run.firings_of(rule.name()) == 0 {
                let earlier: Vec<&str> = run.firings().map(|(fired, _)| fired).take(NAMED_RULES).collect();
                let help = format!(
                    "the input is rewritten first, by `{}`; move the rule ahead of those, or see `--why-not {}`",
                    earlier.join("`, `"),
                    rule.name()
                );
                ("passes this example alone, but does not fire on it among the other rules", help)
            } else {
                return None;
            };
            warning.get_or_insert_with(|| trial.warning(pack, problem, &help));
        }
        warning
    }
}

/// How many of the rules that fired a warning names.
const NAMED_RULES: usize = 5;
