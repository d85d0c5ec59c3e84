//! Runs a rule of its own alone, and then beside the standard constant folding.

use treewright::sql::{self, SqlError};
use treewright::{Batch, Executor};

treewright::rules!(mod mine = "move_constant.rules");

fn rewritten(batch: Batch) -> Result<String, SqlError> {
    let plan = sql::plan("CREATE TABLE t (a INT)", "SELECT a FROM t WHERE a + 1 > 2")?;
    Ok(Executor::from(batch).run(&plan).tree.to_string())
}

fn main() -> Result<(), SqlError> {
    println!("{}", rewritten(Batch::once("alone", [mine::move_constant()]))?);
    println!("{}", rewritten(mine::move_and_fold())?);
    Ok(())
}

#[test]
fn the_constant_moves_and_then_folds() -> Result<(), SqlError> {
    assert!(rewritten(Batch::once("alone", [mine::move_constant()]))?.contains("Filter [a > 2 - 1]"));
    assert!(rewritten(mine::move_and_fold())?.contains("Filter [a > 1]"));

    let assembled = Batch::fixpoint("assembled", [mine::move_constant(), sql::rules::fold_constants()]);
    assert_eq!(rewritten(assembled)?, rewritten(mine::move_and_fold())?);
    Ok(())
}
