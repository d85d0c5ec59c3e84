// What uses the module, in Rust or as a pack, adds no errors of its own.

treewright::rules!(mod algebra = "mistakes.rules");
treewright::rules!(mod importer = "importer.rules");

use algebra::{Expr, ExprKind};

fn main() {
    let two: Expr = algebra::Expr::Num(2);
    let _ = matches!(two.kind(), ExprKind::Num { .. });
    let _ = algebra::negate();
}
