//! Rules over an enum that knows nothing of them.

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

    fn identity(node: &Ast) -> Option<impl Eq + Hash> {
        (!matches!(node, Ast::Binary(_))).then_some(node)
    }
}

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

fn rewrite(ast: &Ast) -> Result<Ast, String> {
    let lifted = Lifted::<rules::Term>::new(ast);
    lifted.lower(&Executor::from(rules::all()).run(lifted.tree()).tree).map_err(|error| error.to_string())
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
