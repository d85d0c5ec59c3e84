//! Rules over an enum that knows nothing of them.

use std::cell::Cell;
use std::hash::Hash;
use std::sync::Arc;

use Ast::{Negate, Number, Pair, Zero};
use treewright::{Executor, Lifted, LowerError, Traverse, Tree};

treewright::rules!(mod rules = "tests/extern_tree.rules");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
enum Ast {
    Zero,
    Number(u8),
    Negate(Box<Ast>),
    Name { text: String, quoted: bool, line: u32 },
    Binary(Operation),
    Case(Box<Case>),
    Guarded(Arc<Guarded>),
    Sort(Vec<SortKey>),
    Measure(Box<Ast>, Unit),
    Plugin { name: String, inputs: Vec<Ast> },
    Pair(Vec<Ast>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Operation {
    op: Operator,
    left: Arc<Ast>,
    right: Arc<Ast>,
    line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operator {
    Add,
    Minus,
    Times,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Case {
    branches: Vec<(Box<Ast>, Ast)>,
    otherwise: Option<Box<Ast>>,
    line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Guarded {
    guard: Option<Ast>,
    body: Ast,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SortKey {
    term: Ast,
    descending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Unit(char);

fn sort(keys: Vec<SortKey>) -> Result<Ast, &'static str> {
    if keys.is_empty() { Err("a sort needs a key") } else { Ok(Ast::Sort(keys)) }
}

fn plugin(name: String, inputs: Vec<Ast>) -> Ast {
    Ast::Plugin { name, inputs }
}

impl Traverse for rules::Term {
    fn children(node: &Ast) -> Vec<&Ast> {
        match node {
            Pair(inputs) | Ast::Plugin { inputs, .. } => inputs.iter().collect(),
            Ast::Binary(operation) => vec![&operation.left, &operation.right],
            _ => Vec::new(),
        }
    }

    fn with_children(node: Ast, children: Vec<Ast>) -> Result<Ast, LowerError> {
        Ok(match node {
            Pair(_) => Pair(children),
            Ast::Plugin { name, .. } => Ast::Plugin { name, inputs: children },
            Ast::Binary(Operation { op, .. }) => binary(children[0].clone(), op, children[1].clone()),
            leaf => leaf,
        })
    }

    fn children_mut(node: &mut Ast) -> Option<Vec<&mut Ast>> {
        Some(match node {
            Pair(inputs) | Ast::Plugin { inputs, .. } => inputs.iter_mut().collect(),
            Ast::Binary(Operation { left, right, .. }) => vec![Arc::make_mut(left), Arc::make_mut(right)],
            _ => Vec::new(),
        })
    }

    fn identity(node: &Ast) -> Option<impl Eq + Hash> {
        (!matches!(node, Ast::Binary(_))).then_some(node)
    }

    fn finish(node: Ast, _: Option<&Ast>) -> Result<Ast, LowerError> {
        FINISHED.set(FINISHED.get() + 1);
        Ok(node)
    }
}

thread_local!(static FINISHED: Cell<usize> = const { Cell::new(0) });

fn binary(left: Ast, op: Operator, right: Ast) -> Ast {
    Ast::Binary(Operation { op, left: left.into(), right: right.into(), line: 7 })
}

fn name(text: &str, quoted: bool, line: u32) -> Ast {
    Ast::Name { text: text.to_owned(), quoted, line }
}

fn twice_negated(ast: Ast) -> Ast {
    Negate(Negate(ast.into()).into())
}

fn key(term: Ast) -> SortKey {
    SortKey { term, descending: true }
}

/// By reference, which must give the same as by value.
fn rewrite(ast: &Ast) -> Result<Ast, String> {
    rewrite_by(ast, &rules::all().into())
}

fn rewrite_by(ast: &Ast, executor: &Executor) -> Result<Ast, String> {
    let lifted = Lifted::<rules::Term>::new(ast);
    FINISHED.take();
    let result = lifted.lower(&executor.run(lifted.tree()).tree).map_err(|error| error.to_string());
    let finished = FINISHED.take();
    if lifted.tree().depth() < 100 {
        let moved = Lifted::<rules::Term>::rewrite(ast.clone(), executor);
        assert_eq!(moved.map(|(ast, _)| ast).map_err(|error| error.to_string()), result);
        assert!(result.is_err() || FINISHED.take() == finished, "{ast:?}");
    }
    result
}

#[test]
fn what_is_unchanged_is_moved() {
    let address =
        |ast: &Ast| if let Ast::Name { text, .. } = ast { text.as_ptr() } else { panic!("{ast:?}") };
    let (kept, beside) = (name("kept", false, 1), name("beside", true, 2));
    let addresses = [address(&kept), address(&beside)];
    let input = Pair(vec![Zero, Negate(Pair(vec![twice_negated(kept), beside]).into())]);
    let (result, run) = Lifted::<rules::Term>::rewrite(input, &rules::all().into()).unwrap();
    let Pair(outer) = &result else { panic!("{result:?}") };
    let [Zero, Negate(inner)] = &outer[..] else { panic!("{result:?}") };
    let Pair(inner) = &**inner else { panic!("{result:?}") };
    assert_eq!(Vec::from_iter(inner.iter().map(address)), addresses);
    assert_eq!(Vec::from_iter(run.firings()), [("double_negation", 1)]);
}

#[test]
fn moving_gives_what_copying_gives() {
    fn ast(seed: &mut u32, depth: u32) -> Ast {
        *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let choice = (*seed >> 16) % if depth == 0 { 4 } else { 14 };
        let mut part = || ast(seed, depth - 1);
        match choice {
            0 => Zero,
            1 => Number(1),
            2 => name("m", false, depth),
            3 => name("last", false, depth),
            4..=6 => Negate(part().into()),
            7 => binary(part(), Operator::Minus, part()),
            8 => binary(part(), Operator::Times, part()),
            9 => Ast::Guarded(Guarded { guard: Some(part()), body: part() }.into()),
            10 => Ast::Sort(vec![key(part()), key(Number(2))]),
            11 => Ast::Measure(part().into(), Unit('x')),
            12 => Ast::Plugin { name: "old".into(), inputs: vec![part()] },
            _ => Pair(vec![part(), part()]),
        }
    }
    let mut seed = 1;
    let inputs: Vec<Ast> = (0..2000).map(|_| ast(&mut seed, 6)).collect();
    for executor in [rules::all(), rules::copying()].map(Executor::from) {
        let changes = |input: &&Ast| rewrite_by(input, &executor).is_ok_and(|result| result != **input);
        assert!(inputs.iter().filter(changes).count() > 800);
    }
}

#[test]
fn a_shared_value_that_changes_stays_shared() {
    let double = |inner: Ast, _| {
        let shared = Arc::new(inner);
        Ast::Binary(Operation { op: Operator::Add, left: shared.clone(), right: shared, line: 0 })
    };
    let input = (0..50).fold(name("m", false, 0), double);
    let (result, _) = Lifted::<rules::Term>::rewrite(input, &rules::all().into()).unwrap();
    let lifted = Lifted::<rules::Term>::new(&result);
    assert_eq!(
        lifted.tree(),
        Lifted::<rules::Term>::new(&(0..50).fold(name("metres", false, 0), double)).tree()
    );
}

#[test]
fn a_node_keeps_all_but_its_changed_children() {
    let around = |inner: Ast| {
        let case = Case {
            branches: vec![(inner.clone().into(), inner.clone())],
            otherwise: Some(inner.clone().into()),
            line: 3,
        };
        Pair(vec![
            binary(inner.clone(), Operator::Add, name("x", false, 9)),
            binary(inner.clone(), Operator::Times, name("m", true, 9)),
            Ast::Case(case.into()),
            Ast::Guarded(Guarded { guard: None, body: inner.clone() }.into()),
            Ast::Sort(vec![key(inner.clone())]),
            Ast::Measure(inner.clone().into(), Unit('g')),
            Ast::Plugin { name: "kept".into(), inputs: vec![inner] },
        ])
    };
    assert_eq!(rewrite(&around(twice_negated(name("y", false, 4)))), Ok(around(name("y", false, 4))));
}

#[test]
fn a_node_that_a_rule_builds_has_defaults_or_comes_from_its_constructor() {
    assert_eq!(rewrite(&name("m", false, 5)), Ok(name("metres", false, 0)));
    assert_eq!(rewrite(&Ast::Sort(vec![key(Zero), key(Number(1))])), Ok(Ast::Sort(vec![key(Number(1))])));
    let plugin = |name: &str| Ast::Plugin { name: name.into(), inputs: vec![Zero] };
    assert_eq!(rewrite(&plugin("old")), Ok(plugin("new")));
    assert_eq!(
        rewrite(&Pair(vec![name("last", false, 1), Zero])),
        Ok(Pair(vec![Zero, name("last", false, 1)]))
    );
    let guarded = |guard| Ast::Guarded(Guarded { guard, body: Zero }.into());
    assert_eq!(rewrite(&guarded(Some(Number(1)))), Ok(guarded(None)));
    let case = Case { branches: Vec::new(), otherwise: Some(Number(2).into()), line: 1 };
    assert_eq!(rewrite(&Ast::Case(case.into())), Ok(Number(2)));
}

#[test]
fn undeclared_nodes_are_equal_only_by_their_identity() {
    let minus = |left: &Ast, right: &Ast| binary(left.clone(), Operator::Minus, right.clone());
    let (a, b, product) = (name("a", true, 1), name("b", true, 1), binary(Zero, Operator::Times, Zero));
    assert_eq!(rewrite(&minus(&Pair(vec![a.clone()]), &Pair(vec![a.clone()]))), Ok(Zero));
    assert_eq!(rewrite(&minus(&a, &b)), Ok(minus(&a, &b)));
    assert_eq!(rewrite(&minus(&product, &product)), Ok(minus(&product, &product)));
}

#[test]
fn what_has_no_rust_value_is_an_error() {
    let error = |ast| rewrite(&ast).unwrap_err();
    assert_eq!(error(binary(Number(200), Operator::Add, Number(100))), "300 does not fit in `u8`");
    assert_eq!(error(Ast::Sort(vec![key(Zero)])), "a sort needs a key");
    assert_eq!(
        error(Pair(vec![name("lost", false, 1), Zero])),
        "a rule changed the number of a node's children from 2 to 1"
    );
}

#[test]
fn a_node_of_another_lift_is_not_mistaken_for_an_original() {
    let (one, other) = (Number(1), Number(2));
    let (one, other) = (Lifted::<rules::Term>::new(&one), Lifted::<rules::Term>::new(&other));
    assert_eq!(one.lower(other.tree()).unwrap(), Number(2));
}

#[test]
fn a_shared_value_is_lifted_once() {
    let double = |inner: Ast, _| {
        let shared = Arc::new(inner);
        Ast::Binary(Operation { op: Operator::Times, left: shared.clone(), right: shared, line: 0 })
    };
    assert_eq!(Lifted::<rules::Term>::new(&(0..100).fold(Zero, double)).tree().depth(), 101);
}

#[test]
fn a_deep_value_is_lifted_and_lowered() {
    let chain = (0..20_000).fold(twice_negated(Zero), |inner, _| binary(inner, Operator::Add, Number(1)));
    let rewritten = rewrite(&chain).unwrap();
    let mut innermost = &rewritten;
    while let Ast::Binary(operation) = innermost {
        innermost = &operation.left;
    }
    assert_eq!(*innermost, Zero);
    // The enum's own `Drop` would overflow the stack.
    std::mem::forget((chain, rewritten));
}
