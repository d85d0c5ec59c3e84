//! Questions about a run: why a rule or a law did not fire, and where a condition came from.

use super::conditions::provenance;
use super::examples::Subject;
use super::lowerings::{Call, record};
use crate::interpret::{Fields, Value};
use crate::runtime::param::with_params;
use crate::{Executor, LoadedPack, Tree};

/// What can be asked about: a rule or a law, in the pack that has it.
#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) pack: LoadedPack,
    pub(crate) subject: Subject,
}

impl Question {
    /// One for each rule and law of a pack, and of all that it imports.
    pub(crate) fn all(pack: &LoadedPack) -> impl Iterator<Item = Self> {
        let subjects = Subject::all(pack).filter(|subject| {
            matches!(subject, Subject::Rule(_) | Subject::Law(_) | Subject::LoweringRule(_))
        });
        subjects.map(|subject| Self { pack: pack.clone(), subject })
    }

    /// `packs` hold the source of the executor's rules. `lowered` are the calls of lowerings that followed its run.
    pub(crate) fn answer(
        &self,
        executor: &Executor,
        packs: &[LoadedPack],
        input: &Value,
        lowered: &[Call],
    ) -> String {
        let abridge = self.pack.abridge(input);
        match self.subject {
            Subject::Rule(id) => self.pack.near_misses(id, executor, input, abridge),
            Subject::Law(id) => self.pack.near_misses_of_law(id, executor, packs, input, &abridge),
            Subject::LoweringRule(id) => with_params(executor.params(), || {
                let (_, within) = record(|| input.node().map(|root| root.rewrite(executor)));
                let calls = if lowered.is_empty() { &within } else { lowered };
                self.pack.near_misses_of_lowering(id, calls, &abridge)
            }),
            Subject::Batch(_) | Subject::Pipeline(_) | Subject::Function(_) => String::new(),
        }
    }
}

impl LoadedPack {
    /// Why a rule or a law does not fire when the executor rewrites this tree, or how often it does, in the words of
    /// `--why-not`. It is the pack's own or an imported one. `None` if there is none of that name.
    pub fn why_not<T: Tree + Fields>(&self, rule: &str, executor: &Executor, tree: &T) -> Option<String> {
        let namesakes = Question::all(self).filter(|question| question.subject.header(self).name == rule);
        let question =
            namesakes.min_by_key(|question| std::cmp::Reverse(question.subject.header(self).pack))?;
        Some(question.answer(executor, std::slice::from_ref(self), &Value::tree(tree.clone()), &[]))
    }

    /// Where each condition came from that the executor's rules infer in this tree, in the words of `--provenance`.
    pub fn provenance<T: Tree + Fields>(&self, executor: &Executor, tree: &T) -> String {
        provenance(executor, std::slice::from_ref(self), &Value::tree(tree.clone()))
    }
}
