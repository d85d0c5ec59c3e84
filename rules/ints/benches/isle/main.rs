//! Times the pack beside the same rules through `cranelift-isle`, on the same terms and with the same results.

mod baseline;
#[path = "../../tests/generated/functions.rs"]
mod functions;
#[path = "../../tests/generated/shapes.rs"]
mod shapes;
mod terms;

use std::collections::HashSet;
use std::hint::black_box;
use std::time::{Duration, Instant};

use fastrand::Rng;
use terms::{Id, Node, Terms};
use treewright::{Arena, Executor, Stop, Tree};
use treewright_ints::rules::{self, Value, Width, width};
use treewright_ints::{optimize, read_functions};

const ROUNDS: usize = 101;

fn main() {
    let executor = rules::simplify();
    let is_timed = std::env::args().any(|argument| argument == "--bench");
    println!(
        "{:>7} {:>9} {:>8}  {:<22} {:>9} {:>8}",
        "nodes", "distinct", "firings", "rules", "µs", "to ISLE"
    );
    for functions in [100, 1_000] {
        let tree = term_of(functions);
        let mut table = Terms::default();
        table.add_tree(&tree);
        let fresh_arena = || Table { terms: table.clone(), replaced: vec![None; table.ids().len()] };

        let (output, root) = baseline::simplify(&table);
        let run = executor.run(&tree);
        assert_eq!(run.stop, Stop::Done);
        assert!(run.tree == output.tree(root), "the two sets of rules differ");
        let mut arena = fresh_arena();
        assert_eq!(executor.run_arena(&mut arena, table.ids()).stop, Stop::Done);
        assert!(run.tree == arena.result(table.ids().last().unwrap()), "the arena differs from the tree");

        if !is_timed {
            continue;
        }

        // In turns, so that a busy machine slows all alike. Each pays for dropping its result.
        let mut times = [(); 3].map(|()| Vec::new());
        for _ in 0..ROUNDS {
            let mut arena = fresh_arena();
            times[0].push(time(|| baseline::simplify(black_box(&table))));
            times[1].push(time(|| executor.run(black_box(&tree))));
            times[2].push(time(|| executor.run_arena(&mut arena, table.ids())));
        }
        let best = times.map(|times| times.iter().min().unwrap().as_secs_f64() * 1e6);
        let firings: u64 = run.firings().map(|(_, count)| count).sum();
        for (name, micros) in
            ["ISLE, on the table", "ours, on our tree", "ours, on the table"].iter().zip(best)
        {
            let (nodes, distinct, ratio) = (tree.size(), table.ids().len(), micros / best[0]);
            println!("{nodes:>7} {distinct:>9} {firings:>8}  {name:<22} {micros:>9.0} {ratio:>7.1}×");
        }
    }
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    drop(black_box(work()));
    start.elapsed()
}

/// One term that has all that so many generated functions compute, each with leaves of its own.
fn term_of(functions: u32) -> Value {
    let shapes = shapes::of_examples();
    let mut terms = Vec::new();
    for seed in 0..functions {
        let text = functions::draw(&mut Rng::with_seed(seed.into()), &shapes);
        let values = optimize(&mut read_functions(&text).unwrap()[0], &Executor::new()).tree;
        let operands: HashSet<&Value> = values.iter().flat_map(Tree::children).collect();
        for root in values.iter().filter(|value| !operands.contains(value)) {
            let root = root.map_ids(|rules::Origin(origin)| Some(rules::Origin(seed * 1_000 + origin)));
            terms.push(if *width(&root) == Width::I64 { root } else { Value::SExtend(Width::I64, root) });
        }
    }
    while terms.len() > 1 {
        terms = terms.chunks(2).map(|pair| pair.iter().cloned().reduce(Value::Sub).unwrap()).collect();
    }
    terms.remove(0)
}

/// The baseline's table as an arena, in which every value is available everywhere.
struct Table {
    terms: Terms,
    replaced: Vec<Option<Id>>,
}

impl Table {
    fn result(&self, id: Id) -> Value {
        let id = self.replaced.get(id.index()).copied().flatten().unwrap_or(id);
        self.read(id, &mut |operand| self.result(operand))
    }
}

impl Arena for Table {
    type Index = Id;
    type Tree = Value;

    fn read(&self, value: Id, operand: &mut dyn FnMut(Id) -> Value) -> Value {
        self.terms.node(value).to_tree(operand)
    }

    fn write(&mut self, node: &Value, operands: &[Id], _: Id) -> Id {
        self.terms.add_node(Node::of(node, operands))
    }

    fn is_available(&self, _: Id, _: Id) -> bool {
        true
    }

    fn replace(&mut self, old: Id, new: Id) {
        self.replaced[old.index()] = Some(new);
    }
}
