//! Plans and expressions as text: a tree for people, a query for Spark, and a list of table reads.

mod explain;
mod expr;
mod identifier;
mod keywords;
mod labels;
mod query;
mod reads;
mod written;

pub(crate) use expr::direction;
pub(crate) use identifier::quoted;
pub(crate) use labels::Labels;
pub(crate) use query::{GROUPING_MARK, RelationName, Wording, is_join_hint, table_mark};
pub use reads::{TableRead, TooManyReads};
pub(crate) use written::outermost_form;

use crate::sql::rules::has_subquery;
use crate::sql::{Expr, Generator, Plan, Table, TableColumn};
use crate::{Str, Tree};

/// Visits the subqueries in an operator's own expressions.
fn for_each_subquery<'a>(operator: &'a Plan, visit: &mut impl FnMut(&'a Plan)) {
    let mut pending: Vec<&Expr> = operator.children().into_iter().rev().collect();
    while let Some(expr) = pending.pop() {
        if *has_subquery(expr) {
            expr.children().into_iter().for_each(&mut *visit);
            pending.extend(expr.children::<Expr>().into_iter().rev());
        }
    }
}

fn table_name(table: &Table) -> String {
    if table.range_arguments().is_some() {
        return table.to_string();
    }
    table.name_parts().iter().map(|part| identifier::quoted(part)).collect::<Vec<_>>().join(".")
}

/// The declared name of a column. A plan that is not valid is still printed, to show what is wrong with it.
fn column_name(table: &Table, column: &TableColumn) -> Str {
    let declared = usize::try_from(column.index).ok().and_then(|index| table.columns().get(index));
    declared.map_or_else(|| "undefined".into(), |declared| declared.name.clone())
}

fn generator_name(generator: Generator) -> &'static str {
    match generator {
        Generator::Explode => "explode",
        Generator::PosExplode => "posexplode",
        Generator::Inline => "inline",
        // Its argument is the whole call.
        Generator::Function => "",
    }
}
