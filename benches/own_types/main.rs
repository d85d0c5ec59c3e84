//! Rules over an enum of boxes against hand-written code: `cargo bench --bench own_types`. Lifting and lowering are
//! timed, and so is dropping all but the input and the result. The allocator is the system's.

mod by_hand;
#[path = "../timing.rs"]
mod timing;

use std::time::Duration;

use by_hand::Expr::{Add, Mul, Neg, Num, Paren, Var};
use by_hand::{Expr, Ir, Operation};
use timing::{compare, timed};
use treewright::{Executor, Lifted, LowerError, Traverse};

treewright::rules!(mod rules = "benches/own_types/simplify.rules");

impl Traverse for rules::Term {
    fn children(node: &Expr) -> Vec<&Expr> {
        if let Paren(inner) = node { vec![inner] } else { Vec::new() }
    }

    fn children_mut(node: &mut Expr) -> Option<Vec<&mut Expr>> {
        Some(if let Paren(inner) = node { vec![inner] } else { Vec::new() })
    }

    fn with_children(node: Expr, mut children: Vec<Expr>) -> Result<Expr, LowerError> {
        Ok(children.pop().map_or(node, |inner| Paren(inner.into())))
    }
}

impl Traverse for rules::Code {
    fn children(_: &Ir) -> Vec<&Ir> {
        Vec::new()
    }

    fn with_children(node: Ir, _: Vec<Ir>) -> Result<Ir, LowerError> {
        Ok(node)
    }
}

/// One leaf in `rarity` is a number, which rules may fire on.
fn random_expr(random: &mut fastrand::Rng, nodes: usize, rarity: u32) -> Expr {
    let left = random.usize(nodes / 4..=nodes * 3 / 4).max(1);
    match (nodes, random.u8(..8)) {
        (0 | 1, _) if random.u32(..rarity) == 0 => Num(random.i64(0..4)),
        (0 | 1, name) => Var(format!("x{name}")),
        (2, _) | (_, 0) => Neg(random_expr(random, nodes - 1, rarity).into()),
        (_, choice) => {
            let [left, right] =
                [left, nodes - 1 - left].map(|nodes| random_expr(random, nodes, rarity).into());
            if choice < 5 { Add(left, right) } else { Mul(left, right) }
        }
    }
}

fn by_value(input: &Expr, simplify: impl Fn(Expr) -> Expr) -> Duration {
    let input = input.clone();
    timed(|| simplify(input))
}

fn simplifier(job: &str, input: &Expr, executor: &Executor) {
    let borrowing = || {
        let lifted = Lifted::<rules::Term>::new(input);
        lifted.lower(&executor.run(lifted.tree()).tree).expect("each node has a value")
    };
    let moving = |input| Lifted::<rules::Term>::rewrite(input, executor).expect("each node has a value").0;
    assert!([borrowing(), moving(input.clone())].iter().all(|result| *result == by_hand::simplified(input)));
    compare(
        &format!("{job}, by reference"),
        &[("by hand", &|| timed(|| by_hand::simplified(input))), ("rules", &|| timed(borrowing))],
    );
    compare(
        &format!("{job}, by value"),
        &[("by hand", &|| by_value(input, by_hand::simplify)), ("rules", &|| by_value(input, moving))],
    );
}

fn main() {
    let (executor, mut random) = (Executor::from(rules::simplify()), fastrand::Rng::with_seed(7));
    for nodes in [2_000, 20_000] {
        for (firings, rarity) in [("few", 50), ("many", 2)] {
            let input = random_expr(&mut random, nodes, rarity);
            simplifier(&format!("simplifier, {nodes} nodes, {firings} firings"), &input, &executor);
        }
        let input = random_expr(&mut random, nodes, 2);
        let lowered = || {
            let code = rules::code(Lifted::<rules::Term>::new(&input).tree()).expect("each node has a rule");
            Lifted::<rules::Code>::build(&code).expect("each node has a value")
        };
        assert!(lowered() == by_hand::code(&input));
        let lifted = Lifted::<rules::Term>::new(&input);
        compare(
            &format!("AST to IR, {nodes} nodes"),
            &[
                ("by hand", &|| timed(|| by_hand::code(&input))),
                ("rules", &|| timed(lowered)),
                ("the rules alone, as on declared trees", &|| timed(|| rules::code(lifted.tree()))),
            ],
        );
    }
    for parents in [200, 2_000] {
        let below = |parent: fn(Expr) -> Expr| {
            (0..parents).fold(Add(Var("x".into()).into(), Num(0).into()), |inner, _| parent(inner))
        };
        let declared = below(|inner| Add(inner.into(), Num(2).into()));
        simplifier(&format!("one rewrite below {parents} parents"), &declared, &executor);
        let undeclared = below(|inner| Paren(inner.into()));
        simplifier(&format!("one rewrite below {parents} undeclared parents"), &undeclared, &executor);
    }
}
