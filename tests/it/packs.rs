//! Packs that the macro compiles, alone and importing one another.

use treewright::{Stop, Tree};

treewright::rules!(pub mod arithmetic = "tests/it/packs/arithmetic.rules");
treewright::rules!(pub mod left = "tests/it/packs/left.rules");
treewright::rules!(pub mod right = "tests/it/packs/right.rules");
treewright::rules!(mod top = "tests/it/packs/top.rules");
treewright::rules!(mod keywords = "tests/it/packs/keywords.rules");

fn r#unsafe(n: i64) -> i64 {
    n * 100
}

#[test]
fn a_pack_reached_along_several_paths_is_one_pack() {
    use arithmetic::Expr;
    let sum = Expr::Add(Expr::Num(-2), Expr::Num(2));
    let value = Expr::Neg(Expr::Div(Expr::Add(Expr::Use(arithmetic::Var(0)), sum), Expr::Num(1)));
    let run = top::run().run(&right::Program::Main(value));
    assert_eq!(run.tree, right::Program::Main(Expr::Num(0)));
    assert_eq!(
        run.firings().collect::<Vec<_>>(),
        [("fold_add", 1), ("add_zero", 1), ("divide_by_one", 1), ("clear", 1)]
    );
}

#[test]
fn rust_keywords_and_other_scripts_are_names() {
    use keywords::{Box, BoxKind};
    let run = keywords::main().run(&Box::Vec(10, "", [Box::String(), Box::葉()]));
    assert_eq!((&run.stop, run.tree.size()), (&Stop::Done, 2));
    let BoxKind::Vec { r#type, self_, größe, .. } = run.tree.kind() else { panic!("{:?}", run.tree) };
    assert_eq!((*r#type, &**self_, *größe), (111, r#"a "quote", a \ and {braces}"#, 7));
}
