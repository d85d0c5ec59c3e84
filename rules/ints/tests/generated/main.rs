//! Cranelift's own verifier and interpreter judge what the pack does to generated functions.

mod functions;
mod shapes;

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use cranelift_codegen::{settings, verify_function};
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap};
use fastrand::Rng;
use treewright::{Executor, Stop};
use treewright_ints::{optimize, read_functions, remove_dead_code, rules};

const ARGUMENT_SETS: usize = 8;

#[test]
fn a_thousand_functions_keep_their_results() {
    check(0..1_000);
}

#[test]
#[ignore = "takes minutes in a debug build"]
fn ten_thousand_functions_keep_their_results() {
    check(0..10_000);
}

fn check(seeds: Range<u64>) {
    let shapes = shapes::of_examples();
    let flags = settings::Flags::new(settings::builder());
    let plain_target =
        rules::simplify().with_param(rules::has_rotate(false)).with_param(rules::has_fast_multiply(false));
    let usual_target = rules::simplify();
    let mut firings = BTreeMap::<String, u64>::new();
    let (mut drawn, mut live, mut merged, mut optimized, mut runs, mut traps) = (0, 0, 0, 0, 0, 0);

    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let text = functions::draw(rng, &shapes);
        let before = read_functions(&text).unwrap_or_else(|error| panic!("{error:?}\n{text}")).remove(0);
        let mut after = before.clone();
        let run = optimize(&mut after, if seed % 4 == 0 { &plain_target } else { &usual_target });
        let case = || format!("seed {seed}\n{before}\nbecame\n{after}");

        assert_eq!(run.stop, Stop::Done, "{}", case());
        verify_function(&after, &flags).unwrap_or_else(|errors| panic!("{errors}\n{}", case()));
        for _ in 0..ARGUMENT_SETS {
            let arguments = hostile_arguments(rng, &before);
            let expected = interpret(&before, &arguments);
            assert_eq!(interpret(&after, &arguments), expected, "on {arguments:?}, {}", case());
            runs += 1;
            traps += usize::from(expected.is_err());
        }

        for (rule, stats) in run.stats() {
            *firings.entry(rule.to_owned()).or_default() += stats.firings;
        }
        drawn += instruction_count(&before);
        optimized += instruction_count(&after);
        let mut without_rules = before;
        remove_dead_code(&mut without_rules);
        live += instruction_count(&without_rules);
        let _ = optimize(&mut without_rules, &Executor::new());
        merged += instruction_count(&without_rules);
    }

    println!(
        "instructions: {drawn} drawn, {live} not dead, {merged} with equal values merged, {optimized} with rules"
    );
    println!("{traps} of {runs} runs trap");
    let (rarest, least) = firings.iter().min_by_key(|(_, count)| **count).unwrap();
    println!(
        "{} rules fired {} times, and `{rarest}` least: {least}",
        firings.len(),
        firings.values().sum::<u64>()
    );
    assert!(*least > 0, "`{rarest}` never fired");
    assert!(optimized < merged);
    assert!(traps > 0 && traps < runs / 2, "both values and traps are to be compared");
}

fn hostile_arguments(rng: &mut Rng, function: &Function) -> Vec<DataValue> {
    let types = function.signature.params.iter().map(|parameter| parameter.value_type);
    types.map(|ty| DataValue::from_integer(functions::hostile(rng, ty.bits()).into(), ty).unwrap()).collect()
}

fn interpret(function: &Function, arguments: &[DataValue]) -> Result<Vec<DataValue>, CraneliftTrap> {
    let state = InterpreterState::default().with_function_store(FunctionStore::from(function));
    match Interpreter::new(state).with_fuel(Some(100_000)).call_by_name("%drawn", arguments) {
        Ok(ControlFlow::Return(values)) => Ok(values.to_vec()),
        Ok(ControlFlow::Trap(trap)) => Err(trap),
        other => panic!("{other:?} on {arguments:?}\n{function}"),
    }
}

fn instruction_count(function: &Function) -> usize {
    function.layout.blocks().map(|block| function.layout.block_insts(block).count()).sum()
}
