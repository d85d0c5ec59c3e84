//! Turns `Add` into `Subtract` with a rule, and again with a closure.

use algebra::{Expr, ExprKind};
use treewright::{Executor, Tree};

treewright::rules!(mod algebra = "examples/add_to_subtract/algebra.rules");

fn main() {
    let sum = Expr::Add(Expr::Add(Expr::Num(1), Expr::Num(2)), Expr::Num(3));
    let difference = Expr::Subtract(Expr::Subtract(Expr::Num(1), Expr::Num(2)), Expr::Num(3));

    let run = Executor::from(algebra::rewrite()).run(&sum);
    assert_eq!(run.tree, difference);
    assert_eq!(run.firings().collect::<Vec<_>>(), [("add_to_subtract", 2)]);

    let by_closure = sum.transform_down(|expr: &Expr| match expr.kind() {
        ExprKind::Add { left, right, .. } => Some(Expr::Subtract(left.clone(), right.clone())),
        _ => None,
    });
    assert_eq!(by_closure, difference);
    println!("{by_closure:?}");
}
