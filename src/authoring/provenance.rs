//! Where a fact came from. Sets of facts keep no history, so the rules that use them are interpreted with a
//! ledger observing, and a derivation is pieced together from that afterwards.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use treewright_dsl::core::Expr;
use treewright_dsl::program::{Program, RuleId, Span, Type, TypeId};

use crate::interpret::observer::{Event, Observer, announce, observe};
use crate::interpret::{Concluded, Value};
use crate::pack::{LoadedPack, declared_name};
use crate::runtime::grow;
use crate::{Executor, List, Rule, Step};

/// All that sets of facts were told, and concluded, in one run.
#[derive(Default)]
pub(crate) struct Ledger {
    entries: Vec<(Concluded, Cause)>,
    /// The keys of the rules that write here.
    writers: FxHashSet<u64>,
    /// For each of their firings, how many entries came before its end.
    firings: Vec<usize>,
}

/// Why a fact is known.
pub(crate) enum Cause {
    /// The function or rule of this name put it into a set.
    Given(String),
    /// The law of this name concluded it from these facts.
    Law(String, Vec<Value>),
}

/// One line of a derivation. What it rests on follows it, one level deeper.
pub(crate) struct Line<'l> {
    pub(crate) level: usize,
    pub(crate) claim: Concluded,
    /// `None` if the lines below are the whole reason: a fact, and the equivalences that respell it.
    pub(crate) cause: Option<&'l Cause>,
}

impl Observer for RefCell<Ledger> {
    fn see(&self, event: &Event<'_>) {
        let Ledger { entries, firings, .. } = &mut *self.borrow_mut();
        match *event {
            Event::Gave(program, place, facts) => {
                let giver = item_at(program, place);
                entries.extend(
                    facts.iter().map(|fact| (Concluded::Fact(fact.clone()), Cause::Given(giver.to_owned()))),
                );
            }
            Event::Inferred(law, premises, concluded) => {
                entries.push((concluded.clone(), Cause::Law(law.header.name.clone(), premises.to_vec())));
            }
            Event::Fired => firings.push(entries.len()),
            Event::Passed(_) | Event::Returned | Event::Missed(..) | Event::Arrived | Event::Took(_) => {}
            Event::Answered(..) | Event::Lowering(..) | Event::Lowered(_) => {}
        }
    }
}

impl Ledger {
    /// Calls `run` with an executor like this one, whose rules write to the ledger. `packs` hold their source.
    pub(crate) fn keep<R>(
        executor: &Executor,
        packs: &[LoadedPack],
        run: impl FnOnce(Executor) -> R,
    ) -> (R, Self) {
        let mut writers = FxHashSet::default();
        let executor = executor.clone().edit_rules(|rules| {
            for rule in rules {
                if let Some(twin) = packs.iter().find_map(|pack| pack.recorded_twin(rule)) {
                    writers.insert(twin.info.key);
                    *rule = twin;
                }
            }
        });
        let ledger = Rc::new(RefCell::new(Self { writers, ..Self::default() }));
        let result = observe(ledger.clone(), || run(executor));
        (result, ledger.take())
    }

    /// The position of each step whose rule uses facts, with the number of entries up to its end.
    pub(crate) fn inferring<'s, T>(&'s self, steps: &'s [Step<T>]) -> impl Iterator<Item = (usize, usize)> {
        let positions = (0..steps.len()).filter(|at| self.writers.contains(&steps[*at].rule.info.key));
        positions.zip(self.firings.iter().copied())
    }

    /// Each fact once, in the order in which they became known.
    pub(crate) fn facts(&self) -> List<Value> {
        let facts = self.entries.iter().filter_map(|(claim, _)| match claim {
            Concluded::Fact(fact) => Some(fact.clone()),
            _ => None,
        });
        facts.collect::<List<_>>().distinct()
    }

    /// Whether the law of this name concluded anything.
    pub(crate) fn cites(&self, law: &str) -> bool {
        self.entries.iter().any(|(_, cause)| matches!(cause, Cause::Law(name, _) if name == law))
    }

    /// How a fact of this tree follows from the first `limit` entries. Empty if it does not.
    pub(crate) fn derivation(
        &self,
        pack: &LoadedPack,
        tree: TypeId,
        fact: &Value,
        limit: usize,
    ) -> Vec<Line<'_>> {
        let mut search = Search { ledger: self, pack, tree, lines: Vec::new(), shown: FxHashSet::default() };
        search.fact(fact, limit, 0);
        search.lines
    }
}

/// An entry is explained only by those before it, so no derivation goes round.
struct Search<'l, 'p> {
    ledger: &'l Ledger,
    pack: &'p LoadedPack,
    tree: TypeId,
    lines: Vec<Line<'l>>,
    shown: FxHashSet<usize>,
}

/// For each atom, those that are known to be identical to it, with the entry that says so.
type Links<'l> = FxHashMap<&'l Value, Vec<(&'l Value, usize)>>;

impl<'l> Search<'l, '_> {
    fn fact(&mut self, fact: &Value, limit: usize, level: usize) {
        // The earliest entry is the closest to what was given.
        let facts = || {
            let entries = self.ledger.entries[..limit].iter().enumerate();
            entries.filter_map(
                |(at, entry)| if let Concluded::Fact(known) = &entry.0 { Some((at, known)) } else { None },
            )
        };
        if let Some((at, _)) = facts().find(|(_, known)| *known == fact) {
            return self.entry(at, level);
        }
        let links = self.links(limit);
        let respelled =
            facts().filter_map(|(at, known)| Some([vec![at], self.swaps(known, fact, &links)?].concat()));
        let equivalence = || match &self.parts(fact)[..] {
            [left, right] => path(left, right, &links),
            _ => None,
        };
        if let Some(entries) = respelled.min_by_key(Vec::len).or_else(equivalence) {
            self.lines.push(Line { level, claim: Concluded::Fact(fact.clone()), cause: None });
            entries.into_iter().for_each(|at| self.entry(at, level + 1));
        }
    }

    fn entry(&mut self, at: usize, level: usize) {
        let (claim, cause) = &self.ledger.entries[at];
        self.lines.push(Line { level, claim: claim.clone(), cause: Some(cause) });
        if let Cause::Law(_, premises) = cause
            && self.shown.insert(at)
        {
            premises.iter().for_each(|premise| grow(|| self.fact(premise, at, level + 1)));
        }
    }

    fn links(&self, limit: usize) -> Links<'l> {
        let mut links = Links::default();
        for (at, (claim, _)) in self.ledger.entries[..limit].iter().enumerate() {
            if let Concluded::Equivalence(left, right) = claim {
                links.entry(left).or_default().push((right, at));
                links.entry(right).or_default().push((left, at));
            }
        }
        links
    }

    fn parts(&self, fact: &Value) -> Vec<Value> {
        self.pack.machine.children(self.tree, fact, self.tree).unwrap_or_default()
    }

    /// The equivalences that turn one fact into another, if any do.
    fn swaps(&self, from: &Value, to: &Value, links: &Links<'_>) -> Option<Vec<usize>> {
        if from == to || links.contains_key(from) {
            return path(from, to, links);
        }
        let theirs = self.parts(to);
        let mut entries = Vec::new();
        let mut theirs = theirs.into_iter();
        let swapped = self.pack.machine.map_fields(self.tree, from, self.tree, &mut |tree, ours| {
            let part = if tree == self.tree { theirs.next() } else { None };
            let swaps = part.as_ref().and_then(|part| grow(|| self.swaps(ours, part, links)));
            Ok(swaps.and_then(|swaps| {
                entries.extend(swaps);
                part
            }))
        });
        let mut seen = FxHashSet::default();
        entries.retain(|entry| seen.insert(*entry));
        (swapped.ok()?.as_ref() == Some(to)).then_some(entries)
    }
}

/// The entries along the shortest way between two atoms.
fn path(from: &Value, to: &Value, links: &Links<'_>) -> Option<Vec<usize>> {
    let mut pending = VecDeque::from([(from, Vec::new())]);
    let mut seen = FxHashSet::from_iter([from]);
    while let Some((atom, way)) = pending.pop_front() {
        if atom == to {
            return Some(way);
        }
        let next = links.get(atom).into_iter().flatten().filter(|(next, _)| seen.insert(next));
        pending.extend(next.map(|(next, entry)| (*next, [&way[..], &[*entry]].concat())));
    }
    None
}

impl LoadedPack {
    /// The rule, if it uses a set of facts, in a form that a [`Ledger`] can observe.
    fn recorded_twin(&self, rule: &Rule) -> Option<Rule> {
        let program = self.program();
        let (id, _) = RuleId::all(program).find(|(_, own)| {
            own.header.name == declared_name(rule) && program[own.header.span.file].path == rule.location().0
        })?;
        let mut pending: Vec<&Expr> = program[id].arms.iter().flat_map(|arm| arm.exprs()).collect();
        let mut entered = FxHashSet::default();
        while !matches!(pending.last()?.ty, Type::Facts(_)) {
            let expr = pending.pop()?;
            pending.extend(expr.children());
            if let Some(callee) = expr.callee()
                && entered.insert(callee)
            {
                pending.extend(&program[callee].body);
            }
        }
        let mut twin = self.observed_rule(id, |node, attempt| {
            if matches!(&attempt.result, Ok(Some(new)) if new != node) {
                announce(&Event::Fired);
            }
        });
        twin.info.name = rule.info.name.clone();
        Some(Rule { restraint: rule.restraint, on_trial: rule.on_trial, ..twin })
    }
}

/// The name of the function or the rule around a place.
fn item_at(program: &Program, place: Span) -> &str {
    let mut headers = program
        .functions
        .iter()
        .map(|item| &item.header)
        .chain(program.rules.iter().map(|item| &item.header));
    let around =
        headers.find(|header| header.span.file == place.file && header.span.range().contains(&place.start));
    around.map_or("", |header| &header.name)
}
