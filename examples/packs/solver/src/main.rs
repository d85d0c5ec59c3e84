//! Imports the pack of the crate `logic`, and runs a rule of its own in one batch with that pack's rules.

use logic::rules::Formula;
use treewright::Executor;

treewright::rules!(mod solver = "solver.rules");

/// `a` and not both `a` and `b`.
fn formula() -> Formula {
    let (a, b) = (Formula::Var("a"), Formula::Var("b"));
    Formula::And(a.clone(), Formula::Not(Formula::And(a, b)))
}

fn main() {
    println!("{:?}", Executor::from(solver::solve()).run(&formula()).tree);
}

#[test]
fn rules_of_both_crates_fire_in_one_batch() {
    let run = Executor::from(solver::solve()).run(&formula());
    assert_eq!(run.tree, Formula::And(Formula::Var("a"), Formula::Not(Formula::Var("b"))));
    assert_eq!(run.firings().collect::<Vec<_>>(), [("propagate", 1), ("fold_and", 1)]);
}
