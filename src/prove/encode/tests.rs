//! The encoder against the interpreter, on seeded values, for every operation of the core form.

use std::mem::discriminant;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Expr, ExprKind, Pattern};
use treewright_dsl::program::{FunctionId, Local, Type};

use super::values::Renaming;
use super::{Demand, Encoder, Options, Outline, Shapes, Sym};
use crate::interpret::Value;
use crate::prove::nature::Nature;
use crate::prove::smt::{Decision, Effort, Numbers, Question, Solver, Sort, Substitution, Term, decide};
use crate::{Fault, LoadedPack, Loader};

fn pack() -> LoadedPack {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/prove/operations.rules");
    Loader::new().load(path).unwrap_or_else(|error| panic!("{error}"))
}

/// One call of a function whose name starts with `exact_` or `loose_`. Only the first promises a definite value.
struct Trial<'p> {
    encoder: Encoder<'p>,
    function: FunctionId,
    is_exact: bool,
    /// The arguments with unknown leaves, a value for each of those, and the arguments with those values.
    spelled: Vec<Sym>,
    model: Substitution,
    constants: Vec<Sym>,
    expected: Result<Value, Fault>,
    label: String,
}

fn draw(encoder: &mut Encoder<'_>, sort: Sort, rng: &mut Rng) -> Term {
    const NUMBERS: [i64; 10] = [i64::MIN, i64::MAX, -7, 63, 64, 1 << 32, -(1 << 31), 12, 3, 0x5555_0000_0f00];
    const FLOATS: [f64; 9] =
        [0.0, -0.0, 1.5, -2.75, f64::NAN, f64::INFINITY, 5e-324, 9.3e18, i64::MIN as f64];
    const TEXTS: [&str; 7] = ["", "a", "ab", "b", "-12", "é\"\\u{41})", "+7"];
    match sort {
        Sort::Bool => Term::of(rng.u8(..4) > 0),
        Sort::Number => encoder.terms.number(if rng.bool() {
            rng.i64(-1..3)
        } else {
            NUMBERS[rng.usize(..NUMBERS.len())]
        }),
        Sort::Float => encoder.terms.float(FLOATS[rng.usize(..FLOATS.len())]),
        Sort::Text => encoder.terms.text(TEXTS[rng.usize(..TEXTS.len())]),
        _ => encoder.terms.constant(sort, rng.i128(0..4)),
    }
}

fn trials(rounds: usize, mut check: impl FnMut(&LoadedPack, Trial<'_>)) {
    let (pack, usable, mut rng) = (pack(), FxHashSet::default(), Rng::with_seed(17));
    let (program, nature) = (pack.program(), &Nature::of(pack.program()));
    for (id, function) in FunctionId::all(program) {
        let name = &function.header.name;
        for round in (0..rounds).filter(|_| name.starts_with("exact_") || name.starts_with("loose_")) {
            let uses_bits =
                function.body.iter().flat_map(Expr::descendants).any(crate::prove::nature::uses_bits);
            let is_about_text = name.contains("text");
            let numbers = if uses_bits || (round % 2 == 0 && !is_about_text) {
                Numbers::Bits
            } else {
                Numbers::Integers
            };
            let mut encoder = Encoder::new(Options {
                program,
                nature,
                usable: &usable,
                numbers,
                demand: Demand::Values,
                waived: None,
                bound: None,
                unrolling: 1,
                is_explicit: false,
                proving: None,
            });
            let shapes = Shapes { depth: 1, branches: None };
            let spell =
                |param: &Local| encoder.explicit(&param.ty, &Outline::default(), shapes).unwrap().unwrap();
            let spelled: Vec<Sym> = function.params().iter().map(spell).collect();
            let wanted =
                encoder.wanted.clone().into_iter().map(|unknown| (unknown, encoder.terms.sort(unknown)));
            let wanted: Vec<(Term, Sort)> = wanted.collect();
            let model: Substitution = wanted
                .into_iter()
                .map(|(unknown, sort)| (unknown, draw(&mut encoder, sort, &mut rng)))
                .collect();
            let mut renaming = Renaming::from(model.clone());
            let constants: Vec<Sym> =
                spelled.iter().map(|value| encoder.rename(*value, &mut renaming)).collect();
            let typed = constants.iter().zip(function.params());
            let values: Vec<Value> = typed
                .map(|(value, param)| {
                    encoder.constant_value(&pack, *value, &param.ty, &|id| id as u32).unwrap()
                })
                .collect();
            let label = format!("{name}{values:?} as {numbers:?}");
            let (expected, is_exact) = (pack.call_drawing_ids(id, values), name.starts_with("exact_"));
            check(
                &pack,
                Trial { encoder, function: id, is_exact, spelled, model, constants, expected, label },
            );
        }
    }
}

fn embed(encoder: &mut Encoder<'_>, value: &Value, ty: &Type) -> Sym {
    let term = match value {
        Value::Bool(truth) => Term::of(*truth),
        Value::Int(number) => encoder.terms.number(*number),
        Value::Float(number) => encoder.terms.float(number.0),
        Value::Str(text) => encoder.terms.text(text),
        Value::Id(id) => encoder.terms.constant(Sort::Id, (*id).into()),
        Value::List(_) | Value::Set(_) | Value::Ids(_) | Value::Map(_) => {
            let element = ty.element(encoder.program).unwrap();
            let items = value
                .parts()
                .into_iter()
                .chain(value.ids().into_iter().flat_map(|ids| ids.iter().map(Value::Id)));
            let items = items.map(|item| (Term::TRUE, embed(encoder, &item, &element))).collect();
            return encoder.of_items(items);
        }
        _ => {
            let variant = value.variant().unwrap_or(usize::from(matches!(value, Value::Option(Some(_)))));
            let typed = value.parts().into_iter().zip(encoder.field_types(ty, variant));
            let fields = typed.map(|(field, ty)| embed(encoder, &field, &ty)).collect();
            return encoder.built(variant, fields);
        }
    };
    encoder.atom(term)
}

impl Trial<'_> {
    /// That a call with these arguments ends as it does in the interpreter.
    fn agreement(&mut self, arguments: &[Sym]) -> Term {
        let program = self.encoder.program;
        let (encoder, ty) = (&mut self.encoder, &program[self.function].result);
        let outcome = encoder
            .call(self.function, arguments)
            .unwrap_or_else(|obstacle| panic!("{}: {obstacle:?}", self.label));
        let Ok(expected) = &self.expected else { return outcome.fault };
        let expected = embed(encoder, expected, ty);
        let same = encoder.equal(outcome.value, expected, ty).unwrap();
        encoder.terms.unless(same, outcome.fault)
    }

    fn decide(&mut self, solver: &Solver, assertion: Term) -> Decision {
        let assertion = self.encoder.with_facts(assertion);
        decide(
            &mut self.encoder.terms,
            assertion,
            &Question { solver, label: "agreement", effort: Effort::Glance },
        )
    }
}

#[test]
fn the_functions_have_every_operation() {
    let pack = pack();
    let exprs: Vec<&Expr> =
        pack.program().functions.iter().flat_map(|one| &one.body).flat_map(Expr::descendants).collect();
    let is_used = |builtin: &&Builtin| {
        exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Builtin(own, _) if own == **builtin))
    };
    let unused: Vec<&str> =
        Builtin::ALL.iter().filter(|builtin| !is_used(builtin)).map(|builtin| builtin.name()).collect();
    // Those on facts are refused, and only a context can locate a child.
    assert_eq!(unused, ["+", "+", "entails", "restrict", "spell", "spell", "locate"]);
    let patterns = exprs.iter().flat_map(|expr| expr.own_patterns()).flat_map(Pattern::descendants);
    assert_eq!(patterns.map(|pattern| discriminant(&pattern.kind)).collect::<FxHashSet<_>>().len(), 11);
    // Nor can a function read a context.
    assert_eq!(exprs.iter().map(|expr| discriminant(&expr.kind)).collect::<FxHashSet<_>>().len(), 23);
}

#[test]
fn on_constants_it_computes_what_the_interpreter_does() {
    trials(40, |_, mut trial| {
        let agreement = trial.agreement(&trial.constants.clone());
        assert!(
            agreement == Term::TRUE || (!trial.is_exact && agreement != Term::FALSE),
            "{} is {:?}",
            trial.label,
            trial.expected
        );
    });
}

#[test]
#[ignore = "needs a solver"]
fn a_solver_finds_what_the_interpreter_does() {
    let mut solver = Solver::find(None).unwrap();
    solver.limit *= 10;
    trials(4, |pack, mut trial| {
        // Behind a choice, so that the solver does the arithmetic.
        let terms = &mut trial.encoder.terms;
        let pins: Vec<Term> =
            trial.model.iter().map(|(unknown, value)| terms.equal(*unknown, *value)).collect();
        let (pins, choices) =
            (terms.and(&pins), ["one", "other"].map(|hint| terms.unknown(hint, Sort::Bool, &[])));
        let either = choices.map(|choice| terms.and(&[choice, pins]));
        let pins = terms.or(&either);
        let agreement = trial.agreement(&trial.spelled.clone());
        let (assertion, wanted) = match trial.is_exact {
            true => (trial.encoder.terms.unless(pins, agreement), Decision::Impossible),
            false => (trial.encoder.terms.and(&[pins, agreement]), Decision::Possible),
        };
        let found = trial.decide(&solver, assertion);
        assert!(
            found == wanted || (!trial.is_exact && found == Decision::Unknown),
            "{}: {found:?}",
            trial.label
        );

        // Of lists and nodes that it cannot see into it may know less, but nothing false.
        let (mut unknowns, mut pins) = (Vec::new(), Vec::new());
        for (param, constant) in pack.program()[trial.function].params().iter().zip(trial.constants.clone()) {
            unknowns.push(trial.encoder.unknown(&param.name, &param.ty).unwrap());
            pins.push(trial.encoder.equal(unknowns[unknowns.len() - 1], constant, &param.ty).unwrap());
        }
        pins.push(trial.agreement(&unknowns));
        let assertion = trial.encoder.terms.and(&pins);
        let found = trial.decide(&solver, assertion);
        assert!(
            !matches!(found, Decision::Impossible | Decision::Failed(_)),
            "{} on unknowns: {found:?}",
            trial.label
        );
    });
}
