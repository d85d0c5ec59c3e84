//! Search batches.

mod commands;
mod goals;

use fastrand::Rng;
use treewright::{Batch, Budget, Executor, LoadedPack, Loader, Rule, Run, SearchEnd, Stop, Tree};

use forms::{E, EKind, PACK, Placed, Statement};

treewright::rules!(pub mod forms = "tests/rules/search/forms.rules");

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/search/forms.rules");

fn e(text: &str) -> E {
    PACK.read(text).unwrap()
}

fn smallest(text: &str) -> String {
    Executor::from(forms::smallest()).run(&e(text)).tree.to_term()
}

fn value(term: &E, inputs: [i64; 3]) -> i64 {
    let of = |part| value(part, inputs);
    match term.kind() {
        EKind::Num { value, .. } => *value,
        EKind::Var { name, .. } => inputs[usize::from(name.as_bytes()[0] - b'x')],
        EKind::Neg { operand, .. } => of(operand).wrapping_neg(),
        EKind::Add { left, right, .. } => of(left).wrapping_add(of(right)),
        EKind::Mul { left, right, .. } => of(left).wrapping_mul(of(right)),
        EKind::Max { left, right, .. } => of(left).max(of(right)),
        EKind::Sum { terms, .. } => terms.iter().map(of).fold(0, i64::wrapping_add),
        EKind::Choose { test, then, otherwise, .. } => of(if of(test) > 0 { then } else { otherwise }),
        other => panic!("{other:?}"),
    }
}

fn random_term(random: &mut Rng, depth: u32) -> E {
    let (choice, small) = (random.u8(if depth == 0 { 0..2 } else { 1..11 }), random.usize(..3));
    let mut part = || random_term(random, depth - 1);
    match choice {
        0 => E::Num(small as i64),
        1 => E::Var(["x", "y", "z"][small]),
        2 => E::Neg(part()),
        3..=5 => E::Add(part(), part()),
        6 | 7 => E::Mul(part(), part()),
        8 => E::Max(part(), part()),
        9 => E::Sum([part(), E::Neg(part()), part()]),
        _ => E::Choose(part(), part(), part()),
    }
}

fn small(batch: Batch) -> Executor {
    Executor::from(batch).with_budget(Budget::default().with_rows(150))
}

fn counts<T>(run: &Run<T>) -> (usize, usize, u32, [i64; 2]) {
    let search = &run.searches[0];
    (search.rows, search.classes, search.rounds, search.costs)
}

#[test]
fn each_result_has_the_value_of_its_input_and_costs_no_more() {
    let (mut random, mut cheaper) = (Rng::with_seed(1), 0);
    let executors = [forms::smallest(), forms::lightest()].map(small);
    for round in 0..10_000 {
        let input = random_term(&mut random, 2 + u32::from(round % 8 < 2));
        let run = executors[round % 2].run(&input);
        let cost = |term: &E| if round % 2 == 0 { term.size() as i64 } else { *forms::weight(term).unwrap() };
        assert_eq!((&run.stop, run.searches[0].costs), (&Stop::Done, [cost(&input), cost(&run.tree)]));
        assert!(cost(&run.tree) < cost(&input) || run.tree.ptr_eq(&input), "{input:?}");
        for inputs in [[0, 1, -1], [random.i64(..), random.i64(-3..3), random.i64(..)]] {
            assert_eq!(value(&run.tree, inputs), value(&input, inputs), "{}", input.to_term());
        }
        cheaper += usize::from(run.tree != input);
    }
    assert!(cheaper > 3000, "{cheaper}");
}

#[test]
fn compiled_and_interpreted_rules_build_the_same_graph() {
    let (own_tree, mut random) = (Loader::new().load(PATH).unwrap(), Rng::with_seed(2));
    let compiled_tree = Loader::new().pack("forms", &PACK).load(PATH).unwrap();
    for (name, batch) in [("smallest", forms::smallest()), ("lightest", forms::lightest())] {
        let loaded = |pack: &LoadedPack| small(pack.batch(name).unwrap());
        let (compiled, mixed, interpreted) = (small(batch), loaded(&compiled_tree), loaded(&own_tree));
        for _ in 0..100 {
            let input = random_term(&mut random, 3);
            let (run, other) = (compiled.run(&input), mixed.run(&input));
            let term = interpreted.run(&own_tree.term(&input.to_term()).unwrap());
            assert_eq!((counts(&run), &run.tree), (counts(&other), &other.tree));
            assert_eq!((counts(&run), run.tree.to_term()), (counts(&term), term.tree.to_term()));
        }
    }
}

#[test]
fn a_trace_is_a_chain_of_real_firings_from_the_input_to_the_result() {
    let (mut random, mut reversed) = (Rng::with_seed(3), 0);
    for round in 0..600 {
        let executor = small(if round % 2 == 0 { forms::smallest() } else { forms::lightest() });
        let input = random_term(&mut random, 3);
        let (plain, run) = (executor.run(&input), executor.with_trace(true).run(&input));
        assert_eq!((counts(&plain), &plain.tree), (counts(&run), &run.tree));
        assert_eq!(run.steps.last().map_or(&input, |last| &last.after), &run.tree, "{}", input.to_term());
        for step in &run.steps {
            let (old, new) = step.nodes::<E>().unwrap();
            let (matched, result) = if step.is_reversed { (new, old) } else { (old, new) };
            let once = Executor::from(Batch::once("once", [step.rule.clone()])).with_trace(true).run(matched);
            // On its own, a rule takes only its first way through a commutative variant.
            assert!(once.steps[0].after == *result || step.rule.name() == "absorb", "{step:?}");
            reversed += usize::from(step.is_reversed);
        }
    }
    assert!(reversed > 0);
}

#[test]
fn patterns_see_all_of_a_class() {
    assert_eq!(
        smallest(r#"Add(Mul(Var("y"), Var("x")), Mul(Var("x"), Var("z")))"#),
        r#"Mul(Var("x"), Add(Var("y"), Var("z")))"#
    );
    assert_eq!(smallest(r#"Max(Max(Var("y"), Var("x")), Var("x"))"#), r#"Max(Var("x"), Var("y"))"#);
    assert_eq!(smallest(r#"Choose(Var("z"), Add(Num(0), Var("x")), Var("x"))"#), r#"Var("x")"#);
    assert_eq!(
        smallest(r#"Sum([Var("y"), Mul(Num(-1), Var("x")), Add(Var("x"), Num(0))])"#),
        r#"Sum([Var("y")])"#
    );
}

#[test]
fn the_cost_decides_and_the_input_wins_a_tie() {
    let input = e(r#"Add(Mul(Var("x"), Num(2)), Add(Var("z"), Var("y")))"#);
    assert!(Executor::from(forms::smallest()).run(&input).tree.ptr_eq(&input));
    let lightest = Executor::from(forms::lightest()).run(&input).tree;
    assert_eq!(lightest, e(r#"Add(Add(Var("x"), Var("x")), Add(Var("z"), Var("y")))"#));
}

#[test]
fn maps_of_another_order_are_not_taken_for_equal() {
    let both =
        r#"Choose(Var("z"), Named({"a": Var("x"), "b": Var("y")}), Named({"b": Var("x"), "a": Var("y")}))"#;
    assert_eq!(smallest(both), both);
}

#[test]
fn each_outermost_subtree_has_a_graph_of_its_own() {
    let read = |text| PACK.read::<Statement>(text).unwrap();
    let input = read(r#"Block([Print(Var("y")), Block([Print(Add(Num(0), Var("x")))])])"#);
    let run = Executor::from(forms::smallest()).with_trace(true).run(&input);
    assert_eq!(run.tree, read(r#"Block([Print(Var("y")), Block([Print(Var("x"))])])"#));
    assert_eq!((run.searches.len(), &run.steps.last().unwrap().after), (2, &run.tree));
}

#[test]
fn what_is_carried_is_no_part_of_a_key_and_stays_in_its_place() {
    let leaf = |line| Placed::Leaf("x").with_line(line);
    let twice = |inner, line| Placed::Twice(inner).with_line(line);
    let input =
        Placed::Pair(Placed::Pair(leaf(1), leaf(2)), twice(twice(Placed::Leaf("y"), 4), 3)).with_line(9);
    let run = Executor::from(forms::placed()).run(&input);
    let expected = r#"Pair(Pair(Leaf("x", line: Some(1)), Leaf("x", line: Some(2))), Twice(Leaf("y"), line: Some(3)), line: Some(9))"#;
    assert_eq!((run.searches[0].rows, &*run.tree.to_term()), (6, expected));
}

#[test]
fn equal_subtrees_each_come_out_as_a_greedy_batch_has_them() {
    let at = |line| {
        Placed::Twice(Placed::Twice(Placed::Leaf("x").with_line(line)).with_line(line + 1))
            .with_line(line + 2)
    };
    let input = Placed::Pair(Placed::Twice(Placed::Leaf("x").with_line(1)), Placed::Pair(at(10), at(20)));
    let batches = [forms::placed(), Batch::fixpoint("greedy", [forms::untwice()])];
    let [searched, greedy] = batches.map(|batch| Executor::from(batch).run(&input).tree.to_term());
    assert_eq!(searched, greedy);
}

#[test]
fn a_rule_in_rust_sees_every_row() {
    let drop_negations = Rule::new("drop_negations", |term: &E| match term.kind() {
        EKind::Neg { operand, .. } if let EKind::Neg { operand, .. } = operand.kind() => {
            Some(operand.clone())
        }
        _ => None,
    });
    let executor = Executor::from(Batch::search("mixed", [forms::hide_negation(), drop_negations]));
    assert_eq!(executor.run(&e(r#"Mul(Mul(Var("x"), Num(-1)), Num(-1))"#)).tree, E::Var("x"));
}

#[test]
fn two_constants_in_one_class_stop_the_run() {
    let input = e(r#"Neg(Add(Mul(Var("x"), Num(0)), Num(0)))"#);
    let run = Executor::from(forms::unsound()).run(&input);
    assert!(run.tree.ptr_eq(&input));
    let reason = "the constants Num(1) and Num(0) were made equal, so one of these rules is wrong: `careless`, `times_zero`";
    assert_eq!(run.stop.to_string(), format!("`unsound` failed: {reason}"));
}

#[test]
fn a_fault_of_a_rule_is_counted_and_one_of_the_cost_fails() {
    let run = Executor::from(forms::faulting()).run(&E::Max(E::Neg(E::Num(i64::MIN)), E::Neg(E::Num(1))));
    assert_eq!((&run.stop, &run.tree), (&Stop::Done, &E::Max(E::Neg(E::Num(i64::MIN)), E::Num(-1))));
    let end = "; faults of `overflow`: 1 (`0 - -9223372036854775808` overflows `Int`)";
    assert!(run.searches[0].to_string().ends_with(end), "{}", run.searches[0]);
    let run = Executor::from(forms::indebted()).run(&e("Add(Num(1), Num(-3))"));
    assert_eq!(run.stop.to_string(), "`indebted` failed: a cost cannot be negative, and one was -3");
    let run = Executor::from(Batch::search("naming", [forms::name()])).run(&E::Var("x"));
    assert_eq!(run.stop.to_string(), "`name` failed: it draws a `fresh` id, so a search would never settle");
}

#[test]
fn each_limit_ends_a_search_with_the_cheapest_term_so_far() {
    let input = (0..40).fold(E::Num(0), |sum, at| E::Add(E::Var(format!("v{at}")), sum));
    let limits = [
        (Budget::default().with_rows(1000), SearchEnd::Rows(1000)),
        (Budget::default().with_matches(5000), SearchEnd::Matches(5000)),
        (Budget::default().with_rounds(3), SearchEnd::Rounds(3)),
        (Budget::default().with_work(1000), SearchEnd::Work),
    ];
    for (budget, end) in limits {
        let run = Executor::from(forms::smallest()).with_budget(budget).run(&input);
        assert_eq!((&run.stop, run.searches[0].end, run.tree.size()), (&Stop::Done, end, input.size() - 2));
        let priced = Executor::from(forms::lightest()).with_budget(budget).run(&input);
        assert_eq!((&priced.stop, priced.searches[0].end), (&Stop::Done, end));
        assert!(end != SearchEnd::Rows(1000) || run.searches[0].rows <= input.size() + 1002);
    }
}

#[test]
fn deep_and_shared_terms_are_searched() {
    let start = E::Add(E::Var("x"), E::Num(0));
    let executor = Executor::from(Batch::search("zeros", [forms::plus_zero()])).with_trace(true);
    let deep = |inner| (0..20_000).fold(inner, |inner, _| E::Neg(inner));
    assert!(executor.run(&deep(start.clone())).tree == deep(E::Var("x")));
    let shared = |inner| (0..25).fold(inner, |inner: E, _| E::Max(inner.clone(), inner));
    assert!(executor.run(&shared(start)).tree == shared(E::Var("x")));
}

#[test]
fn a_term_too_large_to_have_a_size_is_searched() {
    let huge = (0..40).fold(E::Var("x"), |inner: E, _| E::Max(inner.clone(), inner));
    let input = E::Mul(E::Neg(E::Neg(huge.clone())), E::Num(0));
    let executor = Executor::from(Batch::search("all", [forms::untwist(), forms::commute()]));
    assert_eq!(executor.run(&input).stop, Stop::Done);
    let executor = Executor::from(Batch::search("all", [forms::untwist(), forms::times_zero()]));
    assert!(executor.run(&input).tree == E::Num(0));
}

#[test]
fn a_cost_that_falls_without_end_ends() {
    let run = Executor::from(forms::largest()).run(&e(r#"Neg(Neg(Var("x")))"#));
    assert!(run.stop == Stop::Done && (3..100).contains(&run.tree.size()), "{run:?}");
}

#[test]
fn a_long_chain_of_twins_takes_few_passes() {
    let chain = |leaf| (0..35_000).fold(leaf, |inner, _| E::Neg(inner));
    let input = E::Choose(E::Num(1), chain(E::Var("x")), chain(E::Add(E::Var("x"), E::Num(0))));
    let rules = [forms::plus_zero(), forms::same_branches()];
    let run = Executor::from(Batch::search("all", rules)).run(&input);
    assert!(run.tree == chain(E::Var("x")));
}
