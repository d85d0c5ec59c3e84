//! Compiled rules against a hand-written `match` and the interpreter: `cargo bench --bench algebra`.

mod by_hand;

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use algebra::Term;
use treewright::{Batch, Executor, Loader, Rule, Tree};

treewright::rules!(mod algebra = "benches/algebra/algebra.rules");

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TURNS: usize = 10;

/// The first rounds of a turn find the caches and the heap as another way left them.
const ROUNDS: usize = 10;

type Simplify<'a> = &'a dyn Fn(&Term) -> Term;

fn random_term(random: &mut fastrand::Rng, depth: u32) -> Term {
    let choice = if depth == 0 { random.u8(..3) } else { random.u8(2..16) };
    let mut operand = || random_term(random, depth - 1);
    match choice {
        0 => Term::Num(random.i64(0..4)),
        1 | 2 => Term::Var(random.i64(0..6)),
        3..=7 => Term::Add(operand(), operand()),
        8..=10 => Term::Sub(operand(), operand()),
        11..=13 => Term::Mul(operand(), operand()),
        _ => Term::Neg(operand()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut random = fastrand::Rng::with_seed(7);
    let terms: Vec<Term> = (0..200).map(|_| random_term(&mut random, 9)).collect();
    let nodes: usize = terms.iter().map(Tree::size).sum();

    let compiled = Executor::from(algebra::simplify());
    let by_hand = Executor::from(Batch::fixpoint("by_hand", [Rule::new("step", by_hand::step)]).bottom_up());
    let loaded = Loader::new().pack("algebra", &algebra::PACK).load("benches/algebra/algebra.rules")?;
    let interpreted = Executor::from(loaded.batch("simplify").ok_or("no batch `simplify`")?);
    let ways: [(&str, Simplify<'_>); 4] = [
        ("compiled rules", &|term| compiled.run(term).tree),
        ("hand-written match, same executor", &|term| by_hand.run(term).tree),
        ("hand-written match and traversal", &|term| by_hand::simplify(term).unwrap_or_else(|| term.clone())),
        ("interpreted rules", &|term| interpreted.run(term).tree),
    ];
    for (name, simplify) in ways {
        assert!(
            terms.iter().all(|term| simplify(term) == compiled.run(term).tree),
            "{name} gives other results"
        );
    }

    // The ways take turns, so that a slow spell of the machine hits them all.
    let mut best = [Duration::MAX; 4];
    for _ in 0..TURNS {
        for ((_, simplify), best) in ways.iter().zip(&mut best) {
            for _ in 0..ROUNDS {
                let start = Instant::now();
                terms.iter().for_each(|term| drop(black_box(simplify(term))));
                *best = start.elapsed().min(*best);
            }
        }
    }
    for ((name, _), best) in ways.iter().zip(best) {
        println!(
            "{name}: {:.1} ns a node, best of {}",
            best.as_nanos() as f64 / nodes as f64,
            TURNS * ROUNDS
        );
    }
    Ok(())
}
