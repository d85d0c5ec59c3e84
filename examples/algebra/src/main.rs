//! Prints the cheapest form of each argument: `cargo run -p algebra -- 'Add(Mul(Var("x"), Num(2)), Var("x"))'`.

use treewright::{Executor, Tree};

treewright::rules!(mod algebra = "algebra.rules");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let executor = Executor::from(algebra::cheapest());
    for text in std::env::args().skip(1) {
        let run = executor.run(&algebra::PACK.read::<algebra::Math>(&text)?);
        println!("{}", run.tree.to_term());
        run.searches.iter().for_each(|search| eprintln!("{search}"));
    }
    Ok(())
}
