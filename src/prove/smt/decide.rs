//! Decides whether assertions can all be true. What is too hard as a whole is split into cases.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::fmt;

use rustc_hash::FxHashMap;

use super::reply::{Answer, values};
use super::script::Script;
use super::solver::{Effort, Reply, Solver};
use super::terms::{Node, Numbers, Op, Sort, Substitution, Term, Terms};

/// How many cases one question may be split into.
const MOST_CASES: usize = 600;

/// How often one with quantifiers may be, each time within the last.
const QUANTIFIED_SPLITS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::prove) enum Decision {
    Impossible,
    Possible,
    Unknown,
    OutOfTime,
    /// The solver did not work, for this reason.
    Failed(String),
}

/// As it bears on a goal, whose opposite was asserted.
impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Impossible => f.write_str("it holds"),
            Self::Possible => f.write_str("it does not follow from what the solver knows"),
            Self::Unknown => f.write_str("the solver answered `unknown`"),
            Self::OutOfTime => f.write_str("the solver timed out"),
            Self::Failed(reason) => write!(f, "the solver failed: {reason}"),
        }
    }
}

pub(in crate::prove) struct Question<'a> {
    pub solver: &'a Solver,
    /// What a saved goal is called.
    pub label: &'a str,
    pub effort: Effort,
}

/// A constant for each of the `wanted` unknowns, with which the assertion is true.
pub(in crate::prove) fn find_model(
    terms: &mut Terms,
    assertion: Term,
    wanted: &[Term],
    question: &Question<'_>,
) -> (Decision, Option<Substitution>) {
    match propagate(terms, assertion) {
        Term::FALSE => (Decision::Impossible, None),
        simpler => ask(terms, simpler, wanted, question, question.effort),
    }
}

pub(in crate::prove) fn decide(terms: &mut Terms, assertion: Term, question: &Question<'_>) -> Decision {
    let (mut pending, mut cases): (Vec<(Term, usize)>, usize) = (vec![(assertion, 0)], 1);
    while let Some((next, depth)) = pending.pop() {
        let next = propagate(terms, next);
        if next == Term::FALSE {
            continue;
        }
        let is_hard = !terms.is_quantified(next) && has_hard_arithmetic(terms, next);
        let split =
            (question.effort == Effort::Full).then(|| cases_of(terms, next, depth, is_hard)).flatten();
        let split = split.filter(|split| cases + split.len() <= MOST_CASES);
        let effort = if split.is_some() { Effort::Glance } else { question.effort };
        let is_hopeless = split.is_some() && is_hard;
        let decision =
            if is_hopeless { Decision::OutOfTime } else { ask(terms, next, &[], question, effort).0 };
        match (decision, split) {
            (Decision::Impossible, _) => {}
            (Decision::OutOfTime, Some(split)) => {
                cases += split.len();
                pending.extend(split.into_iter().rev().map(|case| (terms.and(&[next, case]), depth + 1)));
            }
            (decision, _) => return decision,
        }
    }
    Decision::Impossible
}

/// Conditions of which one holds, for an assertion that so many splits have led to.
fn cases_of(terms: &mut Terms, assertion: Term, depth: usize, is_hard: bool) -> Option<Vec<Term>> {
    if terms.is_quantified(assertion) {
        return (depth < QUANTIFIED_SPLITS).then(|| by_variant(terms, assertion))?;
    } else if terms.numbers != Numbers::Bits {
        return None;
    }
    let by_value = if is_hard { by_value(terms, assertion) } else { None };
    // The first variant is the width, as a rule, and the others matter little.
    if depth > 0 {
        by_value.or_else(|| by_variant(terms, assertion))
    } else {
        by_variant(terms, assertion).or(by_value)
    }
}

fn ask(
    terms: &mut Terms,
    assertion: Term,
    wanted: &[Term],
    question: &Question<'_>,
    effort: Effort,
) -> (Decision, Option<Substitution>) {
    if assertion == Term::TRUE && wanted.is_empty() {
        return (Decision::Possible, None);
    }
    let assertions = terms.conjuncts(assertion);
    let script = Script::new(terms, &[&assertions, wanted].concat());
    let Some(text) = script.text(&assertions) else {
        return (Decision::Failed("its strings lack a character of the rule".to_owned()), None);
    };
    let names: Vec<String> = wanted.iter().map(|term| script.name(*term)).collect();
    let decision = match question.solver.ask(question.label, &script, &text, &names, effort) {
        Reply::Satisfiable(reply) if !wanted.is_empty() => {
            let answers = values(&reply).filter(|answers| answers.len() == wanted.len()).unwrap_or_default();
            let literal = |answer: &Answer| {
                if let Answer::Number(number) = answer { script.literal(*number) } else { None }
            };
            let literals: Vec<Option<Term>> = answers.iter().map(literal).collect();
            let each = wanted.iter().zip(answers).zip(literals);
            let model: Substitution = each
                .map(|((unknown, answer), literal)| {
                    (*unknown, constant(terms, terms.sort(*unknown), answer, literal))
                })
                .collect();
            return (Decision::Possible, Some(model).filter(|model| !model.is_empty()));
        }
        Reply::Satisfiable(_) => Decision::Possible,
        Reply::Unsatisfiable => Decision::Impossible,
        Reply::Unknown => Decision::Unknown,
        Reply::OutOfTime => Decision::OutOfTime,
        Reply::Failed(reason) => Decision::Failed(reason),
    };
    (decision, None)
}

fn constant(terms: &mut Terms, sort: Sort, answer: Answer, literal: Option<Term>) -> Term {
    match answer {
        Answer::Bool(truth) => Term::of(truth),
        Answer::Float(number) => terms.float(number),
        Answer::Text(text) => terms.text(&text),
        Answer::Number(number) if sort == Sort::Text => {
            literal.unwrap_or_else(|| terms.text(&format!("x{number}")))
        }
        Answer::Number(number) => terms.constant(sort, number),
    }
}

/// The same assertion, with what each conjunct states put into the others.
fn propagate(terms: &mut Terms, mut assertion: Term) -> Term {
    for _ in 0..24 {
        let conjuncts = terms.conjuncts(assertion);
        let (mut stated, mut sources) = (Substitution::default(), FxHashMap::default());
        for &conjunct in conjuncts.iter().filter(|conjunct| !terms.is_constant(**conjunct)) {
            // The later of two terms cannot be a part of the earlier.
            let (key, value) = match (terms.equation(conjunct), terms.node(conjunct)) {
                (Some(equation), _) => equation,
                (_, Node::Op(Op::Equal, sides)) if terms.symbol_of(sides[1]).is_some() => {
                    (sides[1], sides[0])
                }
                (_, Node::Op(Op::Not, inner)) => (inner[0], Term::FALSE),
                _ => (conjunct, Term::TRUE),
            };
            if let Entry::Vacant(entry) = stated.entry(key) {
                entry.insert(value);
                sources.insert(conjunct, (key, value));
            }
        }
        for (key, value) in sources.values().copied() {
            // The low bits of a number are all that is left of it once they are shifted to the top.
            if let (Some(&[number, mask]), true) = (terms.operands(Op::BitAnd, key), terms.is_constant(value))
                && let Some(count) = terms.low_mask(mask)
                && terms.symbol_of(number).is_some()
            {
                let [raised, known] =
                    [number, value].map(|term| terms.with_constant(Op::ShiftLeft, term, (64 - count).into()));
                stated.entry(raised).or_insert(known);
            }
        }
        let simpler = conjuncts.iter().map(|conjunct| match sources.get(conjunct) {
            Some(&(key, value)) => {
                let (key, value) =
                    (terms.substitute_within(key, &mut stated), terms.substitute(value, &mut stated));
                let restated = terms.equal(key, value);
                pushed_in(terms, restated)
            }
            None => terms.substitute(*conjunct, &mut stated),
        });
        let simpler: Vec<Term> = simpler.collect();
        let simpler = terms.and(&simpler);
        if std::mem::replace(&mut assertion, simpler) == simpler {
            break;
        }
    }
    assertion
}

/// `!(a || b)` as `!a && !b`.
fn pushed_in(terms: &mut Terms, term: Term) -> Term {
    let Some(parts) = terms.operands(Op::Not, term).and_then(|inner| terms.operands(Op::Or, inner[0])) else {
        return term;
    };
    let mut opposites = parts.to_vec();
    opposites.iter_mut().for_each(|part| *part = terms.not(*part));
    terms.and(&opposites)
}

/// A case for each variant of the enum that the assertion tests most.
fn by_variant(terms: &mut Terms, assertion: Term) -> Option<Vec<Term>> {
    let (within, conjuncts) = (terms.within(&[assertion]), terms.conjuncts(assertion));
    let tag_in = |test: Term| {
        terms
            .equation(test)
            .map(|(tag, _)| tag)
            .filter(|tag| terms.sort(*tag) == Sort::Tag && terms.is_ground(*tag))
    };
    // A test that stands alone, or alone under a `!`, has been decided.
    let is_user = |term: &&Term| {
        **term != assertion
            && (conjuncts.binary_search(term).is_err() || terms.operands(Op::Not, **term).is_none())
    };
    let mut uses = BTreeMap::<Term, usize>::new();
    let parts = within.iter().filter(is_user).flat_map(|user| terms.parts(*user));
    parts.filter_map(|part| tag_in(*part)).for_each(|tag| *uses.entry(tag).or_default() += 1);
    let (tag, _) = uses.into_iter().max_by_key(|(_, count)| *count)?;
    let mut cases: Vec<Term> = within.iter().copied().filter(|test| tag_in(*test) == Some(tag)).collect();
    let any = terms.or(&cases);
    cases.push(terms.not(any));
    Some(cases)
}

/// A case for each value of a number that is one of a few constants, or else of the count of a shift.
fn by_value(terms: &mut Terms, assertion: Term) -> Option<Vec<Term>> {
    let listed = terms.conjuncts(assertion).into_iter().find_map(|conjunct| {
        let cases = terms.operands(Op::Or, conjunct)?;
        cases.iter().all(|case| terms.equation(*case).is_some()).then(|| cases.to_vec())
    });
    listed.or_else(|| {
        let (count, bits) = terms.within(&[assertion]).into_iter().find_map(|term| {
            let count = terms.operands(Op::ShiftLeft, term)?[1];
            Some((count, terms.low_mask(terms.operands(Op::BitAnd, count)?[1]).filter(|bits| *bits <= 6)?))
        })?;
        let values: Vec<Term> = (0..1 << bits).map(|value| terms.number(value)).collect();
        Some(values.into_iter().map(|value| terms.equal(count, value)).collect())
    })
}

/// Whether two unknown numbers are multiplied or divided, or bits are counted. Just to set that up takes a solver long.
fn has_hard_arithmetic(terms: &Terms, assertion: Term) -> bool {
    let is_hard = |term: &Term| match terms.node(*term) {
        Node::Op(Op::Multiply | Op::Divide | Op::Remainder | Op::UnsignedDiv | Op::UnsignedRem, operands) => {
            !terms.is_constant(operands[1])
        }
        node => matches!(node, Node::Op(Op::CountOnes, _)),
    };
    terms.within(&[assertion]).iter().any(is_hard)
}
