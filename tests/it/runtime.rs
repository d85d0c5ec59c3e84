//! The executor and the traversals, through the public interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use treewright::{Batch, Budget, Executor, Rule, Run, Stop, Tree};

use crate::allocations;
use crate::packs::arithmetic::{self as rules, Expr, ExprKind, Stmt, Var};

fn num(value: i64) -> Expr {
    Expr::Num(value)
}

fn x() -> Expr {
    Expr::Use(Var(0))
}

/// `1 + 1 + ... + 1`, nested to the left.
fn ones(count: usize) -> Expr {
    (1..count).fold(num(1), |sum, _| Expr::Add(sum, num(1)))
}

fn run<T: Tree>(batch: Batch, tree: &T) -> Run<T> {
    Executor::from(batch).run(tree)
}

fn firings<T>(run: &Run<T>) -> Vec<(&str, u64)> {
    run.firings().collect()
}

#[test]
fn once_top_down_sees_a_parent_before_its_children_change() {
    assert_eq!(run(Batch::once("b", [rules::fold_add()]), &ones(3)).tree, Expr::Add(num(2), num(1)));
}

#[test]
fn once_bottom_up_sees_a_parent_after_its_children_changed() {
    assert_eq!(run(Batch::once("b", [rules::fold_add()]).bottom_up(), &ones(3)).tree, num(3));
}

#[test]
fn once_gives_each_rule_one_try_in_order() {
    let batch =
        Batch::once("b", [rules::add_to_div(), rules::fold_add(), rules::fold_div(), rules::count_down()]);
    assert_eq!(run(batch, &Expr::Add(num(12), num(2))).tree, num(5));
}

#[test]
fn once_gives_a_child_that_replaced_its_parent_its_own_turn() {
    let unwrap = Rule::new("unwrap", |e: &Expr| match e.kind() {
        ExprKind::Neg { operand } => Some(operand.clone()),
        _ => None,
    });
    assert_eq!(run(Batch::once("b", [unwrap]), &Expr::Neg(Expr::Neg(x()))).tree, x());
}

#[test]
fn a_fixpoint_is_reached_in_either_direction() {
    for batch in [rules::simplify(), rules::simplify().bottom_up()] {
        let run = run(batch, &Expr::Neg(Expr::Neg(ones(150))));
        assert_eq!((&run.tree, &run.stop), (&num(150), &Stop::Done));
        assert_eq!(firings(&run), [("fold_add", 149), ("double_negation", 1)]);
    }
}

#[test]
fn the_first_rule_of_a_batch_wins() {
    let tree = Expr::Add(num(6), num(2));
    assert_eq!(run(Batch::fixpoint("b", [rules::fold_add(), rules::add_to_div()]), &tree).tree, num(8));
    let reversed = Batch::fixpoint("b", [rules::add_to_div(), rules::fold_add()]);
    assert_eq!(run(reversed, &tree).tree, Expr::Div(num(6), num(2)));
}

#[test]
fn a_result_equal_to_its_input_is_no_firing() {
    let tree = Expr::Neg(x());
    let run = run(Batch::fixpoint("b", [rules::keep()]), &tree);
    assert!(run.tree.ptr_eq(&tree));
    assert_eq!((firings(&run), &run.stop), (vec![], &Stop::Done));
}

#[test]
fn an_untouched_subtree_comes_back_as_the_same_allocation() {
    let untouched = Expr::Add(x(), num(1));
    let tree = run(rules::simplify(), &Expr::Div(untouched.clone(), ones(2))).tree;
    assert_eq!(tree, Expr::Div(untouched.clone(), num(2)));
    assert!(tree.children::<Expr>()[0].ptr_eq(&untouched));
}

#[test]
fn a_pass_in_which_nothing_matches_allocates_nothing() {
    let near_misses = (0..50).fold(x(), |tree, n| Expr::Add(Expr::Neg(tree), num(n)));
    let tree = Stmt::Seq([Stmt::Print(near_misses)]);
    let executor = Executor::from(rules::simplify()).then(Batch::once("b", [rules::fold_add()]));
    assert!(executor.run(&tree).tree.ptr_eq(&tree));
    assert_eq!(allocations::during(|| drop(executor.run(&tree))), 0);
    assert_ne!(allocations::during(|| drop(executor.run(&ones(2)))), 0);
}

#[test]
fn subtrees_without_the_kinds_of_a_pattern_are_skipped() {
    let without_numbers = (0..100).fold(x(), |tree, _| Expr::Add(tree, x()));
    let executor = Executor::from(Batch::once("b", [rules::fold_add()])).with_stats(true);
    let run = executor.run(&Expr::Div(without_numbers, ones(2)));
    let stats: Vec<_> = run.stats().map(|(name, stats)| (name, stats.attempts, stats.firings)).collect();
    assert_eq!(stats, [("fold_add", 1, 1)]);
}

#[test]
fn a_finished_subtree_is_not_walked_again() {
    let offers = Arc::new(AtomicUsize::new(0));
    let counter = offers.clone();
    let count = Rule::new("count", move |_: &Expr| {
        counter.fetch_add(1, Ordering::Relaxed);
        None
    });
    let batch = Batch::fixpoint("b", [count]);
    let _ = Executor::from(batch.clone()).then(batch).run(&ones(10));
    assert_eq!(offers.load(Ordering::Relaxed), ones(10).size());
}

#[test]
fn a_rule_written_in_rust_stands_beside_compiled_ones() {
    let bind = Rule::new("bind", |e: &Expr| (*e == x()).then(|| num(40)));
    let executor = Executor::from(rules::simplify()).extend_batch("simplify", &[bind]).unwrap();
    let misspelt = executor.clone().extend_batch("simplfy", &[]).unwrap_err();
    assert_eq!(misspelt.to_string(), "there is no batch `simplfy`, only `simplify`");
    let run = executor.run(&Expr::Add(x(), ones(2)));
    assert_eq!((&run.tree, firings(&run)), (&num(42), vec![("fold_add", 2), ("bind", 1)]));
}

#[test]
fn a_rule_can_be_taken_out_of_a_compiled_batch() {
    let tree = Expr::Div(ones(4), num(2));
    let without = Executor::from(rules::simplify()).retain_rules(|rule| rule.name() != "fold_div");
    assert_eq!(without.run(&tree).tree, Expr::Div(num(4), num(2)));
    assert_eq!(run(rules::simplify(), &without.run(&tree).tree).tree, num(2));
}

#[test]
fn a_cycle_is_reported_with_its_rules_alone() {
    let batch = Batch::fixpoint("b", [rules::double_negation(), rules::add_to_div(), rules::div_to_add()]);
    let stop = run(batch, &Expr::Neg(Expr::Neg(Expr::Add(x(), x())))).stop;
    assert_eq!(
        stop.to_string(),
        "rules go round in a cycle: `add_to_div`, `div_to_add`; only a `search` batch can hold such rules"
    );
}

#[test]
fn the_budget_for_firings_stops_a_run_with_a_derived_tree() {
    let executor = Executor::from(Batch::fixpoint("b", [rules::count_up()]));
    let run = executor.with_budget(Budget::default().with_firings(20)).run(&num(0));
    assert_eq!(run.stop.to_string(), "rules reached the limit of 120 firings; still firing: `count_up`");
    assert_eq!(run.tree, num(120));
}

#[test]
fn the_budget_for_growth_stops_a_tree_that_doubles() {
    let stop = run(Batch::fixpoint("b", [rules::duplicate()]), &Expr::Neg(x())).stop;
    assert_eq!(
        stop.to_string(),
        "the tree grew past the limit of 100200 new nodes; still firing: `duplicate`"
    );
}

#[test]
fn a_repeat_ends_when_nothing_changes_or_says_that_it_did_not() {
    let executor = Executor::from(Batch::once("b", [rules::count_down()])).repeat(3);
    let (short, long) = (executor.run(&num(2)), executor.run(&num(9)));
    assert_eq!((short.tree, short.stop, long.tree), (num(0), Stop::Done, num(6)));
    assert_eq!(long.stop.to_string(), "the last of 3 rounds still changed the tree, by `count_down`");
}

#[test]
fn a_fault_names_its_rule_and_keeps_what_was_done() {
    let run = run(rules::simplify(), &Expr::Div(ones(2), num(0)));
    assert_eq!(run.stop.to_string(), "`fold_div` failed: `2 / 0` divides by zero");
    assert_eq!(run.tree, Expr::Div(num(2), num(0)));
}

#[test]
fn overflow_and_runaway_recursion_are_faults() {
    let overflow = run(rules::simplify(), &Expr::Add(num(i64::MAX), num(1))).stop;
    assert_eq!(overflow.to_string(), "`fold_add` failed: `9223372036854775807 + 1` overflows `Int`");
    let runaway = run(Batch::once("b", [rules::never_returns()]), &num(0)).stop;
    assert_eq!(
        runaway.to_string(),
        "`never_returns` failed: `endless` recursed past the limit of 100000 nested calls"
    );
}

#[test]
fn a_trace_has_each_firing_with_the_whole_tree() {
    let executor = Executor::from(Batch::once("down", [rules::count_down()])).repeat(5).with_trace(true);
    let print = |value| Stmt::Seq([Stmt::Print(x()), Stmt::Print(Expr::Neg(num(value)))]);
    let steps = executor.run(&print(2)).steps;
    let seen: Vec<_> = steps.iter().map(|step| (&*step.batch, step.iteration, step.rule.name())).collect();
    assert_eq!(seen, [("down", 1, "count_down"), ("down", 2, "count_down")]);
    assert_eq!((&steps[1].before, &steps[1].after), (&print(1), &print(0)));
    assert_eq!((&steps[1].path[..], steps[1].nodes()), (&[1, 0, 0][..], Some((&num(1), &num(0)))));
    assert_eq!(steps[1].rule.location(), ("tests/it/packs/arithmetic.rules", 19));
}

#[test]
fn a_context_flows_down_and_through_other_trees() {
    let tree = |a, b| Expr::Add(Expr::Neg(Expr::Run(Stmt::Print(Expr::Neg(num(a))))), num(b));
    assert_eq!(run(Batch::once("b", [rules::count_negations()]), &tree(9, 9)).tree, tree(2, 0));
    let stop = run(Batch::fixpoint("b", [rules::count_negations()]), &tree(9, 9)).stop;
    assert_eq!(
        stop.to_string(),
        "`count_negations` failed: it reads a context, so its batch must run once, top-down"
    );
}

#[test]
fn fresh_ids_start_above_those_of_the_input() {
    let used = Stmt::Print(Expr::Use(Var(6)));
    let named = Stmt::Seq([Stmt::Let(Var(7), num(1)), Stmt::Print(Expr::Use(Var(7)))]);
    let run =
        run(Batch::fixpoint("b", [rules::name_value()]), &Stmt::Seq([Stmt::Print(num(1)), used.clone()]));
    assert_eq!(run.tree, Stmt::Seq([named, used]));
}

#[test]
fn closures_reach_nodes_across_tree_types() {
    let tree = |a, b| Stmt::Print(Expr::Add(num(a), Expr::Run(Stmt::Print(num(b)))));
    let double =
        |e: &Expr| if let ExprKind::Num { value, .. } = e.kind() { Some(num(2 * value)) } else { None };
    assert_eq!(tree(1, 2).transform_down(double), tree(2, 4));
    assert_eq!(tree(1, 2).transform_up(double), tree(2, 4));
    let mut sizes = Vec::new();
    tree(1, 2).for_each(|e: &Expr| sizes.push(e.size()));
    assert_eq!(sizes, [5, 1, 3, 1]);
}

#[test]
fn a_tree_100_000_deep_needs_no_large_stack() {
    let work = || {
        let tree = ones(100_000);
        assert!(tree == ones(100_000));
        assert_eq!((tree.depth(), rules::leaves(&tree)), (100_000, Ok(&100_000)));
        assert!(format!("{tree:?}").len() > 100_000);
        assert!(tree.transform_up(|_: &Expr| None).ptr_eq(&tree));
        assert!(tree.transform_down(|e: &Expr| (*e == num(1)).then(x)) != tree);
        for batch in [rules::simplify(), rules::simplify().bottom_up()] {
            assert_eq!(run(batch, &tree).tree, num(100_000));
        }
    };
    thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn rewriting_that_builds_downwards_needs_no_large_stack() {
    let unfold = |e: &Expr| match e.kind() {
        ExprKind::Num { value: left @ 1.., .. } => Some(Expr::Neg(num(left - 1))),
        _ => None,
    };
    let work = move || {
        assert_eq!(num(50_000).transform_down(unfold).depth(), 50_001);
        let rule = || [Rule::new("unfold", unfold)];
        for batch in
            [Batch::once("b", rule()), Batch::fixpoint("b", rule()), Batch::fixpoint("b", rule()).bottom_up()]
        {
            assert_eq!(run(batch, &num(50_000)).tree.depth(), 50_001);
        }
    };
    thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn one_executor_and_one_tree_serve_many_threads() {
    let (executor, tree) = (Executor::from(rules::simplify()), Expr::Add(x(), ones(500)));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(executor.run(&tree).tree, Expr::Add(x(), num(500))));
        }
    });
}
