//! Why a rule did not fire. It is interpreted beside the real one, on the nodes that its batch sees, and
//! the attempts that came furthest are kept.

use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use treewright_dsl::program::{Conclusion, Local, LoweringRuleId, RuleId, Span, Type};

use super::lowerings::Call;
use super::provenance::Ledger;
use crate::interpret::print::Printer;
use crate::interpret::{Attempt, LawId, Reach, Value};
use crate::pack::LoadedPack;
use crate::pack::text::Abridge;
use crate::runtime::notation::TermWriter;
use crate::runtime::rule::RuleInfo;
use crate::{Executor, Stop};

/// How many misses a report shows.
const MISSES: usize = 3;

/// How many choices of premises a law is tried on.
const ARRANGEMENTS: usize = 200_000;

/// How many characters of a value it shows.
const WIDTH: usize = 160;

#[derive(Default)]
struct Findings {
    /// The furthest first.
    misses: Vec<((bool, bool, usize, usize), String)>,
    /// The first node that the rule would have changed.
    matched: Option<String>,
}

impl Findings {
    fn has_room_for(&self, reach: &Reach) -> bool {
        self.misses.get(MISSES - 1).is_none_or(|(last, _)| *last < reach.progress())
    }

    /// A node that fails at one place again and again, as those below it change, counts once.
    fn add(&mut self, reach: &Reach, miss: Option<String>) {
        let is_new = |miss: &String| {
            self.misses.iter().all(|(_, known)| !known.lines().take(2).eq(miss.lines().take(2)))
        };
        if let Some(miss) = miss.filter(is_new) {
            self.misses.push((reach.progress(), miss));
            self.misses.sort_by_key(|(progress, _)| Reverse(*progress));
            self.misses.truncate(MISSES);
        }
    }

    /// A miss at the very first test is worth a word only if there is nothing else to say.
    fn write(&self, must_explain: bool, report: &mut String) {
        let near = self.misses.iter().filter(|(progress, _)| *progress > Default::default()).count();
        for (_, miss) in self.misses.iter().take(near.max(must_explain.into())) {
            let _ = write!(report, "\n\n{miss}");
        }
    }
}

/// Every sequence of so many different facts.
fn arrangements(facts: &[Value], length: usize) -> impl Iterator<Item = Vec<Value>> {
    let mut pending = vec![Vec::new()];
    std::iter::from_fn(move || {
        loop {
            let chosen: Vec<Value> = pending.pop().filter(|_| length <= facts.len())?;
            if chosen.len() == length {
                return Some(chosen);
            }
            let others = facts.iter().rev().filter(|fact| !chosen.contains(fact));
            pending.extend(others.map(|fact| chosen.iter().chain([fact]).cloned().collect()));
        }
    })
}

impl LoadedPack {
    /// A report on the nearest misses of a rule, when the executor rewrites this node.
    pub(crate) fn near_misses(
        &self,
        id: RuleId,
        executor: &Executor,
        root: &Value,
        abridge: Abridge,
    ) -> String {
        let Some(RuleInfo { key, name, .. }) = self.find_in(executor, id).map(|rule| &rule.info) else {
            return format!("`{}` is in no batch that runs", self.program()[id].header.name);
        };
        let findings = Arc::new(Mutex::new(Findings::default()));
        let shared = findings.clone();
        let info = RuleInfo { name: name.clone(), ..self.info(id).for_all_nodes() };
        let spy = self.adapt(id, info, move |pack, node, contexts, _| {
            // With a supply of ids of its own, so that the run is the one that it would be without.
            let attempt = pack.attempt(id, node, contexts, &node.node()?.scope());
            pack.note(
                id,
                node,
                &attempt,
                &abridge,
                &mut shared.lock().unwrap_or_else(PoisonError::into_inner),
            );
            Ok(None)
        });
        let watched = executor.clone().edit_rules(|rules| {
            if let Some(at) = rules.iter().position(|rule| rule.info.key == *key) {
                rules.insert(at, spy.clone());
                // At the head too, to see the nodes that an earlier rule takes away.
                rules.splice(..0, (at > 0).then(|| spy.clone()));
            }
        });
        let Ok(run) = root.node().map(|root| root.rewrite(&watched)) else { return String::new() };

        let findings = findings.lock().unwrap_or_else(PoisonError::into_inner);
        let firings = run.firings_of(name);
        let mut report = match (firings, &findings.matched) {
            (0, Some(node))
                if watched.batches().any(|batch| batch.is_search() && batch.rules().contains(&spy)) =>
            {
                format!(
                    "`{name}` matches {node}, but its result was in that class already, or the search ended first"
                )
            }
            (0, Some(node)) => {
                format!("`{name}` matches {node}, but an earlier rule of its batch rewrote that first")
            }
            (0, None) if run.stop != Stop::Done => {
                format!("`{name}` had not fired when the run stopped: {}", run.stop)
            }
            (0, None) if findings.misses.is_empty() => {
                format!("`{name}` met no `{}`", self.program().type_name(&self.program()[id].tree))
            }
            (0, None) => format!("`{name}` did not fire"),
            (1, _) => format!("`{name}` fired once"),
            (firings, _) => format!("`{name}` fired {firings} times"),
        };
        findings.write(firings == 0 && findings.matched.is_none(), &mut report);
        report
    }

    /// The same for a rule of a lowering, on the nodes of these calls.
    pub(crate) fn near_misses_of_lowering(
        &self,
        id: LoweringRuleId,
        calls: &[Call],
        abridge: &Abridge,
    ) -> String {
        let (program, rule) = (self.program(), &self.program()[id]);
        let (name, lowering) = (&rule.header.name, &program[rule.lowering]);
        let (mut findings, mut firings) = (Findings::default(), 0);
        let calls: Vec<&Call> = calls.iter().filter(|call| call.lowering == rule.lowering).collect();
        for call in &calls {
            let place = || format!("`{}`", self.briefly(&lowering.locals[0].ty, &call.arguments[0], abridge));
            let Attempt { reach, result, .. } = self.attempt_lowering(id, &call.arguments);
            match self.taker(call) {
                Some(taker) if taker == id => firings += 1,
                Some(taker) if result == Ok(true) => {
                    let earlier = &program[taker].header.name;
                    findings
                        .matched
                        .get_or_insert_with(|| format!("{}, but `{earlier}` comes earlier", place()));
                }
                None if result == Ok(true) => {
                    findings.matched.get_or_insert_with(|| format!("{}, but ended in a fault", place()));
                }
                _ if findings.has_room_for(&reach) => {
                    findings.add(&reach, self.describe_miss(&lowering.locals, &reach, &place(), abridge));
                }
                _ => {}
            }
        }
        let mut report = match (firings, &findings.matched) {
            (0, Some(taken)) => format!("`{name}` matches {taken}"),
            (0, None) if calls.is_empty() => {
                format!("`{name}` had no turn: nothing called `{}`", lowering.header.name)
            }
            (0, None) => format!("`{name}` did not fire"),
            (1, _) => format!("`{name}` fired once"),
            (firings, _) => format!("`{name}` fired {firings} times"),
        };
        findings.write(firings == 0 && findings.matched.is_none(), &mut report);
        report
    }

    /// The same for a law, which is tried on all facts that become known in the run. `packs` hold the source
    /// of the executor's rules.
    pub(crate) fn near_misses_of_law(
        &self,
        id: LawId,
        executor: &Executor,
        packs: &[Self],
        root: &Value,
        abridge: &Abridge,
    ) -> String {
        let law = self.law(id);
        let fact = &self.program()[id.inference].fact;
        let (_, ledger) =
            Ledger::keep(executor, packs, |executor| root.node().map(|root| root.rewrite(&executor)));
        let name = &law.header.name;
        let facts = ledger.facts();
        let mut findings = Findings::default();
        for chosen in arrangements(&facts, law.premises.len()).take(ARRANGEMENTS) {
            let Attempt { reach, result, .. } = self.apply_law(id, &chosen);
            let place = || {
                let facts = chosen.iter().map(|one| format!("`{}`", self.briefly(fact, one, abridge)));
                facts.collect::<Vec<_>>().join(" and ")
            };
            if result.is_ok_and(|concluded| !concluded.is_empty()) {
                findings.matched.get_or_insert_with(place);
            } else if findings.has_room_for(&reach) {
                findings.add(&reach, self.describe_miss(&law.locals, &reach, &place(), abridge));
            }
        }
        let mut report = match &findings.matched {
            Some(facts) if ledger.cites(name) || matches!(law.conclusion, Conclusion::Subsumes) => {
                format!("`{name}` applies to {facts}")
            }
            Some(facts) => format!("`{name}` matches {facts}, but no set of facts held them in that form"),
            None if facts.len() < law.premises.len() => format!("`{name}` met too few facts"),
            None => format!("`{name}` did not fire"),
        };
        findings.write(findings.matched.is_none(), &mut report);
        report
    }

    fn note(
        &self,
        id: RuleId,
        node: &Value,
        attempt: &Attempt<Option<Value>>,
        abridge: &Abridge,
        findings: &mut Findings,
    ) {
        let rule = &self.program()[id];
        let reach = &attempt.reach;
        let place = || format!("`{}`", self.briefly(&rule.tree, node, abridge));
        let is_near = findings.has_room_for(reach);
        let miss = match &attempt.result {
            Ok(Some(new)) if new != node => {
                findings.matched.get_or_insert_with(place);
                None
            }
            Ok(Some(_)) if is_near => {
                let message = format!("at {}, the result is the node itself", place());
                Some(self.annotate(rule.arms[reach.arm].value.span, &message, &rule.locals, reach, abridge))
            }
            Ok(None) if is_near && reach.progress() == Default::default() => {
                let message = "no node is of a kind that this pattern matches";
                Some(self.annotate(rule.arms[0].pattern.span, message, &[], &Reach::default(), abridge))
            }
            Ok(None) if is_near => self.describe_miss(&rule.locals, reach, &place(), abridge),
            _ => None,
        };
        findings.add(reach, miss);
    }

    /// The pattern or guard at which an attempt ended, underlined, and the values bound so far.
    pub(crate) fn describe_miss(
        &self,
        locals: &[Local],
        reach: &Reach,
        place: &str,
        abridge: &Abridge,
    ) -> Option<String> {
        let miss = reach.miss.as_ref()?;
        let cause = match &miss.found {
            Some((ty, value)) => format!("this does not match `{}`", self.briefly(ty, value, abridge)),
            None => "this is false".to_owned(),
        };
        Some(self.annotate(miss.span, &format!("at {place}, {cause}"), locals, reach, abridge))
    }

    fn annotate(
        &self,
        span: Span,
        message: &str,
        locals: &[Local],
        reach: &Reach,
        abridge: &Abridge,
    ) -> String {
        let mut text = self.program().error(span, message).headline();
        for (local, value) in &reach.bindings {
            let Local { name, ty, .. } = &locals[local.0];
            let _ = write!(text, "\n  {name} = {}", self.briefly(ty, value, abridge));
        }
        text
    }

    pub(crate) fn briefly(&self, ty: &Type, value: &Value, abridge: &Abridge) -> String {
        let printer = Printer { program: self.program(), special: abridge };
        let text = TermWriter::start_of(4 * WIDTH, |writer| printer.write(ty, value, writer));
        match text.char_indices().nth(WIDTH) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }
}
