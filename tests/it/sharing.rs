//! Trees that reach a node along many paths, and graphs of indexes.

use std::sync::LazyLock;

use treewright::{Arena, Executor, LoadedPack, Loader, Run, Stop, Tree};

use shared::{E, EKind};

treewright::rules!(mod shared = "tests/rules/shared.rules");

static COPY: LazyLock<LoadedPack> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/shared.rules");
    Loader::new().pack("shared", &shared::PACK).load(path).unwrap()
});

/// The compiled batch's run, once the interpreter is seen to agree.
fn run(batch: treewright::Batch, input: &E) -> Run<E> {
    let theirs = Executor::from(COPY.batch(batch.name()).unwrap()).run(input);
    let ours = Executor::from(batch).with_trace(true).run(input);
    assert_eq!(ours.stop, theirs.stop);
    assert_eq!(Vec::from_iter(ours.firings()), Vec::from_iter(theirs.firings()));
    assert_eq!(ours.tree, theirs.tree);
    assert_eq!(ours.steps.last().map_or(input, |last| &last.after), &ours.tree);
    ours
}

fn doubled(levels: usize, leaf: E) -> E {
    (0..levels).fold(leaf, |half, _| E::Mul(half.clone(), half))
}

#[test]
fn a_shared_node_is_rewritten_once_and_stays_shared() {
    let input = doubled(50, E::Add(E::Input(0), E::Num(0)));
    for batch in [shared::simplify(), shared::simplify_upwards(), shared::simplify_once()] {
        let run = run(batch, &input);
        assert_eq!(Vec::from_iter(run.firings()), [("add_zero", 1)]);
        assert_eq!((&run.stop, &run.tree), (&Stop::Done, &doubled(50, E::Input(0))));
        let halves = run.tree.children::<E>();
        assert!(halves[0].ptr_eq(halves[1]));
    }
}

#[test]
fn rules_may_build_more_paths_than_the_budget_has_nodes() {
    let grown = run(shared::growing(), &E::Grow(50));
    assert_eq!((&grown.stop, grown.tree.depth()), (&Stop::Done, 51));
    assert_eq!(run(shared::simplify(), &grown.tree).tree, E::Num(1 << 50));
    let products = (0..200).fold(E::Input(0), |inner, _| E::Mul(inner, E::Num(2)));
    for batch in [shared::simplify(), shared::simplify_upwards()] {
        let sums = (0..200).fold(E::Input(0), |half, _| E::Add(half.clone(), half));
        let run = run(batch, &products);
        assert_eq!((run.stop, run.tree), (Stop::Done, sums));
    }
}

#[test]
fn each_use_has_its_own_fresh_ids_and_its_own_context() {
    let named = run(shared::naming(), &doubled(11, E::Input(0)));
    assert_eq!(named.tree.id_limit(), 1 << 11);
    let part = doubled(11, E::Input(0));
    let counted = run(shared::counting(), &E::Add(part.clone(), E::Neg(part)));
    assert_eq!(counted.tree, E::Add(doubled(11, E::Num(0)), E::Neg(doubled(11, E::Num(1)))));
}

#[test]
fn what_must_take_every_path_is_refused() {
    let input = E::Neg(doubled(50, E::Input(0)));
    let cause =
        "failed: it must visit a shared node at each use, which takes it past the limit of 4105200 nodes";
    assert_eq!(run(shared::counting(), &input).stop.to_string(), format!("`counting` {cause}"));
    assert_eq!(run(shared::collecting(), &input).stop.to_string(), format!("`inputs` {cause}"));
}

#[test]
fn a_huge_tree_is_compared_and_printed_by_its_distinct_nodes() {
    let tree = doubled(50, E::Neg(E::Num(1)));
    assert_ne!(tree, doubled(50, E::Neg(E::Num(2))));
    let (term, debug) = (tree.to_term(), format!("{tree:?}"));
    assert!(term.starts_with("Mul(n1 @ Mul(n2 @ Mul(") && term.ends_with("n2), n1)"), "{term:.2000}");
    assert!(term.contains("n50 @ Neg(Num(1)), n50), n49)"), "{term:.2000}");
    assert!(debug.ends_with("b: .. }, b: .. }") && debug.len() < 2000);
    assert_eq!(doubled(1, E::Neg(E::Num(1))).to_term(), "Mul(Neg(Num(1)), Neg(Num(1)))");
}

/// Instructions in one block, each an operator with its operands.
#[derive(Default)]
struct Block {
    values: Vec<(String, Vec<usize>)>,
    order: Vec<usize>,
}

impl Block {
    fn of(lines: &[(&str, &[usize])]) -> Self {
        let values = lines.iter().map(|(operator, operands)| (operator.to_string(), operands.to_vec()));
        Self { values: values.collect(), order: (0..lines.len()).collect() }
    }

    fn after(mut self, batch: treewright::Batch) -> Vec<String> {
        let values = self.order.clone();
        assert_eq!(Executor::from(batch).run_arena(&mut self, values).stop, Stop::Done);
        self.order
            .iter()
            .map(|at| format!("{at} = {} {:?}", self.values[*at].0, self.values[*at].1))
            .collect()
    }

    fn place(&self, value: usize) -> usize {
        self.order.iter().position(|own| *own == value).unwrap()
    }
}

impl Arena for Block {
    type Index = usize;
    type Tree = E;

    fn read(&self, value: usize, operand: &mut dyn FnMut(usize) -> E) -> E {
        match (self.values[value].0.as_str(), &self.values[value].1[..]) {
            ("add", &[a, b]) => E::Add(operand(a), operand(b)),
            ("mul", &[a, b]) => E::Mul(operand(a), operand(b)),
            ("neg", &[x]) => E::Neg(operand(x)),
            (other, _) => other.parse().map_or(E::Input(value as i64), E::Num),
        }
    }

    fn write(&mut self, node: &E, operands: &[usize], at: usize) -> usize {
        let operator = match node.kind() {
            EKind::Num { n } => n.to_string(),
            EKind::Add { .. } => "add".into(),
            EKind::Mul { .. } => "mul".into(),
            EKind::Neg { .. } => "neg".into(),
            other => panic!("{other:?} cannot be written"),
        };
        self.order.insert(self.place(at), self.values.len());
        self.values.push((operator, operands.to_vec()));
        self.values.len() - 1
    }

    fn is_available(&self, value: usize, at: usize) -> bool {
        self.place(value) < self.place(at)
    }

    fn replace(&mut self, old: usize, new: usize) {
        self.order.retain(|own| *own != old);
        self.values
            .iter_mut()
            .flat_map(|(_, operands)| operands)
            .filter(|own| **own == old)
            .for_each(|own| *own = new);
    }
}

#[test]
fn an_arena_gets_only_the_values_that_are_new() {
    let block = Block::of(&[
        ("load", &[]),
        ("0", &[]),
        ("add", &[0, 1]),
        ("neg", &[2]),
        ("2", &[]),
        ("mul", &[3, 4]),
        ("neg", &[0]),
        ("store", &[5, 6]),
    ]);
    let expected =
        ["0 = load []", "1 = 0 []", "3 = neg [0]", "4 = 2 []", "8 = add [3, 3]", "7 = store [8, 3]"];
    assert_eq!(block.after(shared::simplify()), expected);
    assert!(Block::default().after(shared::simplify()).is_empty());
}

#[test]
fn a_leaf_is_never_defined_by_itself() {
    let block = Block::of(&[("load", &[]), ("add", &[0, 0])]);
    assert_eq!(
        block.after(shared::wrapping()),
        ["0 = load []", "2 = neg [0]", "3 = neg [2]", "4 = add [3, 3]"]
    );
}
