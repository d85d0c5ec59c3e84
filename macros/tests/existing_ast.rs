//! An AST with a lifetime, a type argument, spans around its enum, and statements that no rule file declares.

use ast::{Kind, Node, Stmt};
use treewright::{Executor, Lifted, LowerError, Traverse};

treewright::rules!(mod rules = "tests/existing_ast.rules");

/// It has no `Default`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Span(u32, u32);

mod ast {
    use std::borrow::Cow;

    use super::Span;

    #[derive(Clone, Debug, PartialEq)]
    pub(crate) struct Node<'a, N> {
        pub kind: Kind<'a, N>,
        pub span: Span,
    }

    #[derive(Clone, Debug, PartialEq)]
    pub(crate) enum Kind<'a, N> {
        Num(N),
        Real(f32),
        Name(&'a str),
        Sub(Box<Node<'a, N>>, Box<Node<'a, N>>),
        Block(Vec<Stmt<'a, N>>, Box<Node<'a, N>>),
    }

    #[derive(Clone, Debug, PartialEq)]
    pub(crate) enum Stmt<'a, N> {
        Print(Node<'a, N>, Span),
        Note { text: Cow<'a, str> },
        While(Node<'a, N>, Vec<Stmt<'a, N>>),
    }
}

type Expr<'a> = Node<'a, u32>;
type Statement<'a> = Stmt<'a, u32>;

/// `$field` matches the place of the children, which `$list` lists and `$set` replaces with `$new`.
macro_rules! traverse {
    ($tree:ty: $parent:ident, $child:ident, $node:ident => $place:expr, $field:pat => $list:expr, $new:ident => $set:expr) => {
        impl<'a> Traverse<$parent<'a>, $child<'a>> for $tree {
            fn children<'n>($node: &'n $parent<'a>) -> Vec<&'n $child<'a>> {
                if let $field = &$place { $list } else { Vec::new() }
            }

            fn with_children($node: $parent<'a>, $new: Vec<$child<'a>>) -> Result<$parent<'a>, LowerError> {
                let mut $node = Box::new($node);
                if let $field = &mut $place {
                    $set;
                }
                Ok(*$node)
            }
        }
    };
}

traverse!(rules::Expr: Expr, Expr, node => node.kind, Kind::Block(_, last) => vec![last], new => **last = new[0].clone());
traverse!(rules::Expr: Expr, Statement, node => node.kind, Kind::Block(all, _) => all.iter().collect(), new => *all = new);
traverse!(rules::Stmt: Statement, Statement, node => *node, Stmt::While(_, all) => all.iter().collect(), new => *all = new);
traverse!(rules::Stmt: Statement, Expr, node => *node, Stmt::While(test, _) => vec![test], new => *test = new[0].clone());

fn at(start: u32, end: u32, kind: Kind<'_, u32>) -> Expr<'_> {
    Node { kind, span: Span(start, end) }
}

fn sub<'a>(start: u32, left: Kind<'a, u32>, right: Kind<'a, u32>) -> Expr<'a> {
    at(start, start + 5, Kind::Sub(at(start, start + 1, left).into(), at(start + 4, start + 5, right).into()))
}

fn simplified<'a>(expr: &Expr<'a>) -> Result<Expr<'a>, String> {
    let lifted = Lifted::<rules::Expr, _>::new(expr);
    let executor = Executor::from(rules::simplify());
    let result = lifted.lower(&executor.run(lifted.tree()).tree).map_err(|error| error.to_string());
    let moved = Lifted::<rules::Expr, _>::rewrite(expr.clone(), &executor);
    assert_eq!(moved.map(|(expr, _)| expr).map_err(|error| error.to_string()), result);
    result
}

#[test]
fn a_new_node_has_the_span_of_the_one_matched() {
    assert_eq!(simplified(&sub(10, Kind::Num(3), Kind::Num(1))), Ok(at(10, 15, Kind::Num(2))));
    assert_eq!(simplified(&sub(10, Kind::Name("x"), Kind::Name("x"))), Ok(at(10, 15, Kind::Num(0))));
    assert_eq!(simplified(&sub(0, Kind::Real(1.5), Kind::Real(0.25))), Ok(at(0, 5, Kind::Real(1.25))));
}

#[test]
fn a_search_keeps_the_spans_and_what_is_undeclared() {
    let minus = |left, right: Expr<'static>| at(10, 19, Kind::Sub(Box::new(left), right.into()));
    let block =
        |last: Expr<'static>| at(0, 99, Kind::Block(vec![Stmt::Note { text: "kept".into() }], last.into()));
    let input = block(minus(sub(10, Kind::Num(9), Kind::Name("x")), at(18, 19, Kind::Num(4))));
    let (result, _) = Lifted::<rules::Expr, _>::rewrite(input, &rules::shortest().into()).unwrap();
    assert_eq!(result, block(minus(at(10, 19, Kind::Num(5)), at(14, 15, Kind::Name("x")))));
}

#[test]
fn with_can_change_a_span() {
    let expected =
        at(4, 5, Kind::Sub(at(0, 5, Kind::Name("zero")).into(), at(4, 5, Kind::Name("zero")).into()));
    let mut input = sub(0, Kind::Num(0), Kind::Name("zero"));
    // That result would go on to `x - x`.
    let once = Executor::from(treewright::Batch::once("once", [rules::fold()]));
    let lifted = Lifted::<rules::Expr, _>::new(&input);
    input = lifted.lower(&once.run(lifted.tree()).tree).unwrap();
    assert_eq!(input, expected);
}

#[test]
fn a_new_node_borrows_from_the_source_and_outlives_the_input() {
    let source = String::from("x");
    let result = simplified(&sub(0, Kind::Name(&source), Kind::Num(0))).unwrap();
    assert!(matches!(result.kind, Kind::Name(text) if std::ptr::eq(text, &*source)));
}

#[test]
fn what_the_rust_type_cannot_hold_is_an_error() {
    let error = |expr| simplified(&expr).unwrap_err();
    let borrowed = r#"the input has no "x_less" to borrow; a `Cow<str>` could hold it"#;
    assert_eq!(error(sub(0, Kind::Name("x"), Kind::Num(1))), borrowed);
    assert_eq!(error(sub(0, Kind::Real(1.0), Kind::Real(1e-10))), "0.9999999999 does not fit in `f32`");
    let note = Stmt::Note { text: "loud".into() };
    let lifted = Lifted::<rules::Stmt, _>::new(&note);
    let lowered = lifted.lower(&Executor::from(rules::simplify()).run(lifted.tree()).tree);
    assert_eq!(lowered.unwrap_err().to_string(), "a new node has inherited no `span`");
}

#[test]
fn rules_reach_through_undeclared_nodes_of_both_trees() {
    let program = |test, printed, last: Expr<'static>| {
        at(0, 99, Kind::Block(vec![Stmt::While(test, vec![printed])], last.into()))
    };
    let hi = Stmt::Print(at(30, 32, Kind::Name("hi")), Span(24, 33));
    let before = program(sub(10, Kind::Num(3), Kind::Num(1)), hi, sub(50, Kind::Num(9), Kind::Num(9)));
    let after =
        program(at(10, 15, Kind::Num(2)), Stmt::Note { text: "said hi".into() }, at(50, 55, Kind::Num(0)));
    assert_eq!(simplified(&before), Ok(after));
}
