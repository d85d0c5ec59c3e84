//! What is promised of an `extern fn` cannot be proved, so it is checked on the calls that a search makes.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use treewright_dsl::program::{FunctionId, FunctionKind, LocalId, Program, Promise, Type};

use super::comparison::meant;
use super::guards::{location, one_line};
use super::pool::Pool;
use super::terms::host_samples;
use super::{Counterexample, Finding, Flaw, Rng, Verdict, Visibility};
use crate::LoadedPack;
use crate::interpret::Value;
use crate::interpret::eval::{Env, Frame};
use crate::interpret::observer::{Event, Observer, observe};

/// How many different calls of one function are checked in one search.
const MOST_CALLS: usize = 1000;

/// How many values of its arbitrary variables a promise is tried on, for each call.
const DRAWS: usize = 4;

/// For each function with a promise, the arguments of each call and then its result.
struct Calls {
    program: Arc<Program>,
    seen: RefCell<IndexMap<FunctionId, IndexSet<Vec<Value>>>>,
}

impl Observer for Calls {
    fn see(&self, event: &Event<'_>) {
        if let Event::Answered(program, function, arguments, result) = event
            && std::ptr::eq(*program, &*self.program)
            && let Some(calls) =
                self.seen.borrow_mut().get_mut(function).filter(|calls| calls.len() < MOST_CALLS)
        {
            calls.insert([*arguments, std::slice::from_ref(*result)].concat());
        }
    }
}

/// The finding of `search`, or a refutation if one of its calls broke a promise.
pub(super) fn checking_promises(pack: &LoadedPack, seed: u64, search: impl FnOnce() -> Finding) -> Finding {
    let program = pack.program();
    let trusted =
        program.promises.iter().filter(|promise| program[promise.subject].kind == FunctionKind::Extern);
    let seen: IndexMap<_, _> = trusted.clone().map(|promise| (promise.subject, IndexSet::new())).collect();
    if seen.is_empty() {
        return search();
    }
    let calls = Rc::new(Calls { program: pack.machine.program.clone(), seen: RefCell::new(seen) });
    let finding = observe(calls.clone(), search);
    if matches!(finding.verdict, Verdict::Refuted(_)) {
        return finding;
    }
    let (seen, externs, mut rng) = (calls.seen.take(), host_samples(pack), Rng::with_seed(seed));
    let mut pool = Pool::new(pack, &externs);
    for (id, calls) in &seen {
        let types = program[*id].params().iter().map(|param| &param.ty).chain([&program[*id].result]);
        calls.iter().for_each(|call| types.clone().zip(call).for_each(|(ty, value)| pool.add(ty, value)));
    }
    for promise in trusted {
        let arbitrary = promise.locals[promise.arbitrary.clone()].iter().map(|local| &local.ty);
        let draws = if promise.arbitrary.is_empty() && promise.claim.ty == Type::Bool { 1 } else { DRAWS };
        for call in seen[&promise.subject].iter().flat_map(|call| std::iter::repeat_n(call, draws)) {
            let Some(drawn) = pool.draw_each(arbitrary.clone(), &mut rng) else { continue };
            let values = [&call[..], &drawn].concat();
            if is_broken(pack, promise, &values, &pool, &mut rng) {
                let verdict = Verdict::Refuted(explain(pack, promise, &values));
                return Finding { verdict, caveats: Vec::new(), ..finding };
            }
        }
    }
    finding
}

fn is_broken(pack: &LoadedPack, promise: &Promise, values: &[Value], pool: &Pool<'_>, rng: &mut Rng) -> bool {
    let mut frame = Frame::new(Env::new(&pack.machine), &promise.locals);
    for (at, value) in values.iter().enumerate() {
        frame.set(LocalId(at), value.clone());
    }
    let program = pack.program();
    let mut differs = |pair: &Value| {
        let (node, model) = (pair.field(0)?, pair.field(1)?);
        let tree = Type::Named(pack.tree_of_node(&node)?);
        let mut meanings = program.meanings(&tree);
        Some(meanings.any(|meaning| {
            let types = program[meaning].params()[1..].iter().map(|param| &param.ty);
            pool.draw_each(types, rng).is_some_and(|arguments| {
                let expected = meant(pack, meaning, &model, &arguments);
                expected.is_some() && expected != meant(pack, meaning, &node, &arguments)
            })
        }))
    };
    match frame.eval(&promise.claim) {
        Ok(Value::List(pairs)) => pairs.iter().any(|pair| differs(pair) == Some(true)),
        outcome => outcome == Ok(Value::Bool(false)),
    }
}

fn explain(pack: &LoadedPack, promise: &Promise, values: &[Value]) -> Counterexample {
    let function = &pack.program()[promise.subject];
    let shown: Vec<String> =
        promise.locals.iter().zip(values).map(|(local, value)| pack.show(&local.ty, value)).collect();
    let bindings =
        promise.arbitrary.clone().map(|at| format!("\nwhere {} = {}", promise.locals[at].name, shown[at]));
    let (name, arguments) = (&function.header.name, shown[..function.arity].join(", "));
    let reason = format!("a call of `{name}` breaks its `ensures` ({})", location(pack, promise.span));
    Counterexample::new(
        &Flaw { reason, visibility: Visibility::Plain },
        [format!("{name}({arguments}){}", bindings.collect::<String>()), shown[function.arity].clone()],
        [one_line(pack, promise.span), "false".to_owned()],
    )
}
