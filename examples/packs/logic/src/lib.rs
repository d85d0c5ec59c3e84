//! Exports a pack. A public module is all that takes.

treewright::rules!(pub mod rules = "logic.rules");

#[test]
fn constants_fold() {
    use rules::Formula;

    let formula = Formula::And(Formula::Var("a"), Formula::Not(Formula::Const(false)));
    assert_eq!(treewright::Executor::from(rules::fold()).run(&formula).tree, Formula::Var("a"));
}
