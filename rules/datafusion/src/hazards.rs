//! The plans that DataFusion 55 gets wrong once a correct filter is added to them, in whatever form.

use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan, WriteOp};

/// Whether the plan, or one of its subqueries, is such a plan.
pub(crate) fn has_hazard(plan: &LogicalPlan) -> Result<bool> {
    let end = plan.apply_with_subqueries(|node| match node {
        // A filter that turns out never to pass is dropped with its input, and then all rows are written.
        LogicalPlan::Dml(statement) if matches!(statement.op, WriteOp::Delete | WriteOp::Update) => {
            Ok(TreeNodeRecursion::Stop)
        }
        _ => node.apply_expressions(|expr| {
            expr.apply(|part| {
                Ok(if is_hazard(part) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
            })
        }),
    })?;
    Ok(end == TreeNodeRecursion::Stop)
}

fn is_hazard(expr: &Expr) -> bool {
    match expr {
        // It is taken to contradict the same value without metadata.
        Expr::Literal(_, metadata) => metadata.is_some(),
        // Pushdown takes `CAST(x AS ..)` for `x`, and so filters within the partitions.
        Expr::WindowFunction(call) => {
            call.params.partition_by.iter().any(|key| matches!(key, Expr::Cast(_) | Expr::TryCast(_)))
        }
        _ => false,
    }
}
