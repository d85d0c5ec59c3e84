//! Real cases. The solver picks one among small trees, and it counts only once the interpreter has run it.

use rustc_hash::FxHashSet;
use treewright_dsl::core::{Pattern, PatternKind};
use treewright_dsl::program::{FunctionId, FunctionKind, Shape, Type, TypeId};

use super::Prover;
use super::encode::{Demand, Encoded, Encoder, Obligation, Options, Outline, Shapes, Sym};
use super::goals::{DEEP_UNROLLING, Failure, Setting};
use super::nature::reached;
use super::smt::{Decision, Effort, Numbers, Question, Term, find_model};
use crate::authoring::settings::read_settings;
use crate::runtime::param::with_params;
use crate::verify::{Input, Replay, Target, replay};

/// What a case is to show.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wish {
    Flaw,
    Firing,
}

/// The unknown parts of a case.
struct Case {
    subjects: Vec<Sym>,
    params: Vec<(FunctionId, Sym)>,
    /// For each meaning, its further arguments.
    inputs: Vec<(FunctionId, Vec<Sym>)>,
}

impl Prover<'_> {
    /// Looks for a counterexample where a goal has failed.
    pub(super) fn search(&self, target: Target, failure: &Failure) -> Replay {
        match &failure.outlines {
            Some(outlines) if !matches!(failure.decision, Some(Decision::Failed(_))) => {
                self.find(target, outlines, Wish::Flaw)
            }
            _ => Replay::Idle,
        }
    }

    /// Whether a target fires on a tree of this shape that has a value.
    pub(super) fn has_case(&self, target: Target, outlines: &[Outline]) -> bool {
        matches!(self.find(target, outlines, Wish::Firing), Replay::Kept)
    }

    fn find(&self, target: Target, outlines: &[Outline], wish: Wish) -> Replay {
        let program = self.pack.program();
        let is_extern = |ty: &Type| program.holds(ty, |id| program[id].shape == Shape::Extern);
        let mut variants =
            program.definition(target.tree(self.pack)).into_iter().flat_map(|tree| &tree.variants);
        if !variants.any(|variant| !variant.fields.iter().any(|field| is_extern(&field.ty))) {
            return Replay::Idle;
        }
        let (usable, named) = (FxHashSet::default(), self.named_variants(target));
        let setting = Setting {
            usable: &usable,
            demand: Demand::Values,
            waived: None,
            bound: None,
            proving: None,
            needs_case: false,
        };
        let numbers: Numbers = self.number_orders(target.exprs(self.pack), &self.functions(target))[0];
        let options = Options {
            is_explicit: true,
            unrolling: 2 * DEEP_UNROLLING,
            ..self.options(setting, numbers, true)
        };
        for (depth, branches) in [(0, None), (1, Some(&named)), (1, None), (2, Some(&named))] {
            match self.try_shapes(Encoder::new(options), target, outlines, Shapes { depth, branches }, wish) {
                Ok(Some(Replay::Idle)) => {}
                Ok(Some(Replay::Kept)) if wish == Wish::Flaw => {}
                Ok(Some(found)) => return found,
                // Larger trees would only be harder.
                Ok(None) | Err(_) => break,
            }
        }
        Replay::Idle
    }

    /// The variants that a target's patterns name, and those of its functions.
    fn named_variants(&self, target: Target) -> FxHashSet<(TypeId, usize)> {
        let program = self.pack.program();
        let leading: Vec<&Pattern> = match target {
            Target::Rule(id) => program[id].arms.iter().map(|arm| &arm.pattern).collect(),
            Target::Law(id) => self.pack.law(id).premises.iter().collect(),
            Target::Property(_) => Vec::new(),
        };
        let in_clauses = target.clauses(self.pack).into_iter().filter_map(|clause| clause.pattern());
        let in_exprs =
            reached(program, target.exprs(self.pack)).into_iter().flat_map(|expr| expr.own_patterns());
        let all = leading.into_iter().chain(in_clauses).chain(in_exprs).flat_map(Pattern::descendants);
        let variants = all.filter_map(|pattern| match (&pattern.ty, &pattern.kind) {
            (Type::Named(id), PatternKind::Variant(variant, ..)) => Some((*id, *variant)),
            _ => None,
        });
        variants.collect()
    }

    /// `None` if the solver gave up.
    fn try_shapes(
        &self,
        mut encoder: Encoder<'_>,
        target: Target,
        outlines: &[Outline],
        shapes: Shapes<'_>,
        wish: Wish,
    ) -> Encoded<Option<Replay>> {
        let (program, tree) = (self.pack.program(), target.tree(self.pack));
        let Some(case) = self.case(&mut encoder, target, outlines, shapes)? else {
            return Ok(Some(Replay::Idle));
        };
        let arms = if let Target::Rule(id) = target { program[id].arms.len() } else { 1 };
        let mut hits = Vec::new();
        for arm in 0..arms {
            for firing in self.firings(&mut encoder, target, &case.subjects, (arm, true))? {
                for (function, arguments) in case.inputs.iter().filter(|_| firing.guard != Term::FALSE) {
                    let Obligation { given, then } = self.obligation(
                        &mut encoder,
                        (target, &case.subjects),
                        &firing,
                        (*function, arguments),
                    )?;
                    let is_kept = if wish == Wish::Flaw { encoder.terms.and(&then) } else { Term::FALSE };
                    hits.push(encoder.terms.unless(given, is_kept));
                }
            }
        }
        // A model needs something to give a value to, even if the case has no unknown part.
        encoder.explicit(&Type::Bool, &Outline::default(), shapes)?;
        let (assertion, wanted) = (encoder.terms.or(&hits), encoder.wanted.clone());
        let assertion = encoder.with_facts(assertion);
        let label = format!("{} case", target.header(self.pack).name);
        let model = match find_model(
            &mut encoder.terms,
            assertion,
            &wanted,
            &Question { solver: self.solver, label: &label, effort: Effort::Full },
        ) {
            (_, Some(model)) => model,
            (decision, None) => return Ok((decision == Decision::Impossible).then_some(Replay::Idle)),
        };
        let mut typed: Vec<(Sym, &Type)> = case.subjects.iter().map(|node| (*node, tree)).collect();
        typed.extend(case.params.iter().map(|(id, value)| (*value, &program[*id].result)));
        for (function, arguments) in &case.inputs {
            typed.extend(
                arguments.iter().copied().zip(program[*function].params()[1..].iter().map(|param| &param.ty)),
            );
        }
        let Some(values) = encoder.realize(self.pack, &typed, &model) else { return Ok(Some(Replay::Idle)) };
        let mut values = values.into_iter();
        let trees: Vec<_> = values.by_ref().take(case.subjects.len()).collect();
        let settings = case.params.iter().zip(values.by_ref()).map(|((id, _), value)| {
            format!("{} = {}", program[*id].header.name, self.pack.show(&program[*id].result, &value))
        });
        let settings: Vec<String> = settings.collect();
        let inputs = case
            .inputs
            .iter()
            .map(|(id, own)| Input { function: *id, arguments: values.by_ref().take(own.len()).collect() });
        let inputs: Vec<Input> = inputs.collect();
        let Ok(params) = read_settings(self.pack, &settings) else { return Ok(Some(Replay::Idle)) };
        Ok(Some(match with_params(&params, || replay(self.pack, target, &trees, &inputs)) {
            Replay::Broken(example) => Replay::Broken(example.with_settings(&settings).into()),
            other => other,
        }))
    }

    fn case(
        &self,
        encoder: &mut Encoder<'_>,
        target: Target,
        outlines: &[Outline],
        shapes: Shapes<'_>,
    ) -> Encoded<Option<Case>> {
        let (program, functions, any) = (self.pack.program(), self.functions(target), Outline::default());
        // Without an outline, the pattern itself has to find room.
        let roomy = Shapes { depth: shapes.depth + i32::from(outlines.is_empty()), ..shapes };
        let mut case = Case { subjects: Vec::new(), params: Vec::new(), inputs: Vec::new() };
        for at in 0..self.subject_count(target) {
            let Some(node) =
                encoder.explicit(target.tree(self.pack), outlines.get(at).unwrap_or(&any), roomy)?
            else {
                return Ok(None);
            };
            case.subjects.push(node);
        }
        let (leaves, contexts) = (
            Shapes { depth: 0, branches: None },
            if let Target::Rule(id) = target { &program[id].contexts[..] } else { &[] },
        );
        let roots = contexts
            .iter()
            .flat_map(|id| &program[*id].root)
            .chain(functions.iter().flat_map(|id| &program[*id].body));
        let called = reached(program, target.exprs(self.pack).into_iter().chain(roots))
            .into_iter()
            .filter_map(|expr| expr.callee());
        for id in called
            .filter(|id| program[*id].kind == FunctionKind::Param)
            .collect::<std::collections::BTreeSet<_>>()
        {
            let Some(value) = encoder.explicit(&program[id].result, &any, leaves)? else { return Ok(None) };
            encoder.params.insert(id, value);
            case.params.push((id, value));
        }
        for id in contexts {
            let value = encoder.context_root(*id)?;
            encoder.contexts.insert(*id, value);
        }
        for id in functions {
            let arguments =
                program[id].params()[1..].iter().map(|param| encoder.explicit(&param.ty, &any, leaves));
            case.inputs
                .extend(arguments.collect::<Encoded<Option<Vec<Sym>>>>()?.map(|arguments| (id, arguments)));
        }
        Ok(Some(case))
    }
}
