//! Puts the goals of a rule or a law to the solver. Each arm, alternative and order of operands has its own.

use rustc_hash::FxHashSet;
use treewright_dsl::core::{Expr, ExprKind, SiteId};
use treewright_dsl::program::{FunctionId, PromiseId};

use super::Prover;
use super::encode::{
    Demand, Encoded, Encoder, Firing, Obligation, Obstacle, Options, Outline, Reliance, Sym,
};
use super::nature::{reached, uses_arithmetic, uses_bits};
use super::smt::{Decision, Effort, Numbers, Question, decide};
use crate::verify::{Target, location, one_line};

/// How often a recursion is followed where its arguments do not shrink, once lists are bounded.
pub(super) const DEEP_UNROLLING: usize = 3;

/// How many of the unknowns of a goal that fails are named.
const MOST_GAPS: usize = 3;

/// How long the text of an arm may be in a note.
const LONGEST_QUOTE: usize = 60;

/// What is the same for all goals of one attempt.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub usable: &'a FxHashSet<PromiseId>,
    pub demand: Demand,
    pub waived: Option<SiteId>,
    pub bound: Option<usize>,
    pub proving: Option<PromiseId>,
    /// Whether to ask for a case of each arm.
    pub needs_case: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub reason: String,
    /// What the solver said, if it came to that.
    pub decision: Option<Decision>,
    /// The shape of the node, or of each premise, for which a goal failed.
    pub outlines: Option<Vec<Outline>>,
    /// Whether it might hold of short lists.
    pub may_be_for_size: bool,
    /// Whether it might hold if numbers were seen the other way.
    may_be_for_numbers: bool,
}

impl Failure {
    pub fn plain(reason: String) -> Box<Self> {
        Box::new(Self {
            reason,
            decision: None,
            outlines: None,
            may_be_for_size: false,
            may_be_for_numbers: false,
        })
    }
}

impl From<Obstacle> for Box<Failure> {
    fn from(obstacle: Obstacle) -> Self {
        Failure::plain(obstacle.0)
    }
}

/// Whether an arm ever fires on a node that has a value. If not, its goals hold for nothing.
pub(super) enum Inhabited {
    /// The solver has a model, and nothing was unknown to it.
    Surely,
    /// It sees no contradiction, for nodes of these shapes.
    Perhaps(Vec<Outline>),
    Never,
}

/// Goals that all hold.
#[derive(Default)]
pub(super) struct Attempt {
    pub reliance: Reliance,
    /// Each arm by its description, if cases were asked for.
    pub parts: Vec<(String, Inhabited)>,
}

impl Prover<'_> {
    pub(super) fn options<'o>(
        &'o self,
        setting: Setting<'o>,
        numbers: Numbers,
        is_thorough: bool,
    ) -> Options<'o> {
        let Setting { usable, demand, waived, bound, proving, .. } = setting;
        let unrolling = if bound.is_some() { DEEP_UNROLLING } else { usize::from(is_thorough) };
        let (program, nature) = (self.pack.program(), &self.nature);
        Options {
            program,
            nature,
            usable,
            numbers,
            demand,
            waived,
            bound,
            unrolling,
            is_explicit: false,
            proving,
        }
    }

    /// The ways to see numbers that are worth a try for this code, the better first.
    pub(super) fn number_orders<'e>(
        &'e self,
        exprs: Vec<&'e Expr>,
        functions: &[FunctionId],
    ) -> &'static [Numbers] {
        let program = self.pack.program();
        let all =
            reached(program, exprs.into_iter().chain(functions.iter().flat_map(|id| &program[*id].body)));
        if all.iter().any(|expr| uses_bits(expr)) {
            &[Numbers::Bits, Numbers::Integers]
        } else if all
            .iter()
            .any(|expr| matches!(expr.kind, ExprKind::Builtin(builtin, _) if uses_arithmetic(builtin)))
        {
            &[Numbers::Integers, Numbers::Bits]
        } else {
            &[Numbers::Integers]
        }
    }

    /// Tries `goals` with little detail, then with more, and then with the other numbers.
    pub(super) fn in_turn<T>(
        &self,
        setting: Setting<'_>,
        orders: &[Numbers],
        goals: impl Fn(Encoder<'_>, bool) -> Result<T, Box<Failure>>,
    ) -> Result<T, Box<Failure>> {
        let attempt = |numbers, is_thorough| {
            goals(Encoder::new(self.options(setting, numbers, is_thorough)), is_thorough)
        };
        let both = |numbers| {
            attempt(numbers, setting.bound.is_some()).or_else(|failure| match failure.decision {
                Some(Decision::Possible | Decision::Unknown) if setting.bound.is_none() => {
                    attempt(numbers, true)
                        .map_err(|later| if later.decision.is_some() { later } else { failure })
                }
                _ => Err(failure),
            })
        };
        both(orders[0]).or_else(|failure| match orders.get(1) {
            Some(other) if failure.may_be_for_numbers => both(*other).map_err(|_| failure),
            _ => Err(failure),
        })
    }

    pub(super) fn attempt(&self, target: Target, setting: Setting<'_>) -> Result<Attempt, Box<Failure>> {
        let (program, mut attempt) = (self.pack.program(), Attempt::default());
        let parts: Vec<(String, bool)> = match target {
            Target::Rule(id) => {
                let arms = program[id].arms.iter().map(|arm| {
                    let mut text = one_line(self.pack, arm.pattern.span);
                    if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
                        text.replace_range(end.., "…");
                    }
                    // An arm that gives the node back is there to keep later ones from it.
                    (
                        format!("`{text}` ({})", location(self.pack, arm.pattern.span)),
                        !program.keeps_its_node(arm),
                    )
                });
                arms.collect()
            }
            Target::Law(_) | Target::Property(_) => vec![("the law".to_owned(), true)],
        };
        let orders = self.number_orders(target.exprs(self.pack), &self.functions(target));
        for (arm, (part, must_fire)) in parts.into_iter().enumerate() {
            let setting = Setting { needs_case: setting.needs_case && must_fire, ..setting };
            let goals = |encoder: Encoder<'_>, is_first| {
                self.arm(encoder, target, (arm, is_first), setting.needs_case)
            };
            let (reliance, inhabited) = self.in_turn(setting, orders, goals).map_err(|mut failure| {
                failure.reason = format!("for {part}, {}", failure.reason);
                failure.outlines.get_or_insert_default();
                failure
            })?;
            attempt.reliance.add(&reliance);
            attempt.parts.extend(setting.needs_case.then_some((part, inhabited)));
        }
        Ok(attempt)
    }

    /// How many nodes a target starts from.
    pub(super) fn subject_count(&self, target: Target) -> usize {
        if let Target::Law(id) = target { self.pack.law(id).premises.len() } else { 1 }
    }

    pub(super) fn firings(
        &self,
        encoder: &mut Encoder<'_>,
        target: Target,
        subjects: &[Sym],
        (arm, is_first): (usize, bool),
    ) -> Encoded<Vec<Firing>> {
        match target {
            Target::Rule(id) => encoder.arm_firings(&self.pack.program()[id], arm, subjects[0], is_first),
            Target::Law(id) => encoder.law_firings(self.pack.law(id), subjects),
            Target::Property(_) => Ok(Vec::new()),
        }
    }

    /// What a firing owes to one of the target's [functions](Self::functions), for these further arguments of that.
    pub(super) fn obligation(
        &self,
        encoder: &mut Encoder<'_>,
        (target, subjects): (Target, &[Sym]),
        firing: &Firing,
        (function, arguments): (FunctionId, &[Sym]),
    ) -> Encoded<Obligation> {
        let Obligation { given, then } = match target {
            Target::Law(id) => {
                encoder.follows(self.pack.law(id), function, subjects, &firing.results, arguments)?
            }
            Target::Rule(_) | Target::Property(_) => {
                encoder.firing_keeps(function, [subjects[0], firing.results[0]], arguments)?
            }
        };
        Ok(Obligation { given: encoder.terms.and(&[firing.guard, given]), then })
    }

    fn arm(
        &self,
        mut encoder: Encoder<'_>,
        target: Target,
        arm: (usize, bool),
        needs_case: bool,
    ) -> Result<(Reliance, Inhabited), Box<Failure>> {
        let (program, tree, name) =
            (self.pack.program(), target.tree(self.pack), &target.header(self.pack).name);
        let subjects: Vec<Sym> =
            (0..self.subject_count(target)).map(|_| encoder.unknown("node", tree)).collect::<Encoded<_>>()?;
        if let Target::Rule(id) = target {
            for context in &program[id].contexts {
                let value = encoder.unmodelled(
                    &format!("the context `{}`", program[*context].header.name),
                    &program[*context].ty,
                )?;
                encoder.contexts.insert(*context, value);
            }
        }
        let (mut reliance, mut inhabited) = (Reliance::default(), Inhabited::Never);
        for firing in self.firings(&mut encoder, target, &subjects, arm)? {
            for guard in encoder.alternatives(firing.guard) {
                let mut encoder = encoder.clone();
                let firing = encoder.focus(Firing { guard, ..firing.clone() });
                let outlines: Vec<Outline> =
                    subjects.iter().map(|node| encoder.outline(*node, tree)).collect::<Encoded<_>>()?;
                let with_outlines = |mut failure: Box<Failure>| {
                    failure.outlines = Some(outlines.clone());
                    failure
                };
                for function in self.functions(target) {
                    let arguments = encoder.unknown_arguments(function)?;
                    let owed = |encoder: &mut Encoder<'_>, guard| {
                        let firing = Firing { guard, ..firing.clone() };
                        self.obligation(encoder, (target, &subjects), &firing, (function, &arguments))
                    };
                    let obligation = owed(&mut encoder, firing.guard)
                        .map_err(|obstacle| with_outlines(obstacle.into()))?;
                    let light = Some(encoder.lightened(firing.guard)).filter(|light| *light != firing.guard);
                    let lighter = light.map(|guard| owed(&mut encoder, guard)).transpose()?;
                    self.discharge_either(&mut encoder, &obligation, lighter.as_ref(), name)
                        .map_err(with_outlines)?;
                    if needs_case && matches!(inhabited, Inhabited::Never) {
                        // A law may well conclude that its premises are never true.
                        let is_law = matches!(target, Target::Law(_));
                        let assertion =
                            encoder.with_facts(if is_law { firing.guard } else { obligation.given });
                        let question = Question {
                            solver: self.solver,
                            label: &format!("{name} fires"),
                            effort: Effort::Glance,
                        };
                        inhabited = match decide(&mut encoder.terms, assertion, &question) {
                            Decision::Impossible => Inhabited::Never,
                            Decision::Possible
                                if encoder.reliance.gaps.is_empty()
                                    && encoder.reliance.promises.is_empty() =>
                            {
                                Inhabited::Surely
                            }
                            Decision::Failed(reason) => {
                                return Err(Failure::plain(Decision::Failed(reason).to_string()));
                            }
                            Decision::Possible | Decision::Unknown | Decision::OutOfTime => {
                                Inhabited::Perhaps(outlines.clone())
                            }
                        };
                    }
                }
                reliance.add(&encoder.reliance);
            }
        }
        reliance.add(&encoder.reliance);
        Ok((reliance, inhabited))
    }

    /// A guard that only saves time may be all that keeps the solver busy, so `lighter` goes without some.
    fn discharge_either(
        &self,
        encoder: &mut Encoder<'_>,
        obligation: &Obligation,
        lighter: Option<&Obligation>,
        label: &str,
    ) -> Result<(), Box<Failure>> {
        let Some(lighter) = lighter else { return self.discharge(encoder, obligation, label) };
        match self.discharge_with(encoder, obligation, label, Effort::Glance) {
            Err(failure) if failure.decision == Some(Decision::OutOfTime) => self
                .discharge(encoder, lighter, label)
                .or_else(|_| self.discharge(encoder, obligation, label)),
            outcome => outcome,
        }
    }

    pub(super) fn discharge(
        &self,
        encoder: &mut Encoder<'_>,
        obligation: &Obligation,
        label: &str,
    ) -> Result<(), Box<Failure>> {
        self.discharge_with(encoder, obligation, label, Effort::Full)
    }

    fn discharge_with(
        &self,
        encoder: &mut Encoder<'_>,
        obligation: &Obligation,
        label: &str,
        effort: Effort,
    ) -> Result<(), Box<Failure>> {
        for then in &obligation.then {
            let exception = encoder.terms.unless(obligation.given, *then);
            let assertion = encoder.with_facts(exception);
            let decision =
                decide(&mut encoder.terms, assertion, &Question { solver: self.solver, label, effort });
            if decision == Decision::Impossible {
                continue;
            }
            let Reliance { gaps, has_forgotten, has_lists, lacks_operation, .. } = &encoder.reliance;
            let named: Vec<&str> = gaps.iter().take(MOST_GAPS).map(String::as_str).collect();
            let is_sure = matches!(decision, Decision::Failed(_)) || named.is_empty();
            let unknowns =
                if is_sure { String::new() } else { format!(". Unknown to it: {}", named.join("; ")) };
            return Err(Box::new(Failure {
                reason: format!("{decision}{unknowns}"),
                outlines: None,
                may_be_for_size: *has_lists && !has_forgotten && !matches!(decision, Decision::Failed(_)),
                may_be_for_numbers: decision == Decision::OutOfTime || *lacks_operation,
                decision: Some(decision),
            }));
        }
        Ok(())
    }
}
