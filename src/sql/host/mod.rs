//! The standard pack's [`Host`]: examples in SQL, valid plans, and how rule files join the optimizer.

mod cases;
mod names;

use std::any::Any;
use std::rc::Rc;
use std::sync::LazyLock;

pub use cases::Queries;

use crate::sql::analyze::{Node, Places, Requests};
use crate::sql::optimizer::check_rewrite;
use crate::sql::print::Labels;
use crate::sql::{
    Catalog, Col, DataType, Expr, ExprKind, Frame, Function, Optimizer, Plan, PlanKind, Table, TableColumn,
    Value, rules,
};
use crate::{Host, Loader, Notation, Reading};

/// What a rule file imports the standard pack by.
pub(super) const PATH: &str = "treewright::sql";

pub(super) fn host() -> Host {
    Host::new()
        .with_notation::<Plan>(Sql)
        .with_notation::<Expr>(Sql)
        .with_check(check_rewrite)
        .with_check(check_expression)
        .with_joining(|packs| packs.iter().fold(Optimizer::new(), Optimizer::with_rules).executor().clone())
        .with_conditions(conditions)
        .with_argument_check("is_builtin", 1, names::never_builtin)
        .with_argument_check("call", 0, names::never_called)
        .with_argument_check("builtin_call", 0, names::never_built)
        .with_domain(|_| Queries::new())
        .with_proof_scope("Expr", "values proved; types, nondeterminism and errors behind a NULL tested")
        .with_proof_scope("Plan", "rows proved; errors, order, valid columns and nondeterminism tested")
}

/// A loader for rule files that `use treewright::sql`. A file with no tree and no import need not say so.
pub fn loader() -> Loader {
    Loader::new().pack(PATH, &rules::PACK).import_by_default(PATH)
}

/// The tables that an example may use without declaring them. An expression is over the first.
const EXAMPLE_SCHEMA: &str = "
    CREATE TABLE t (
        a INT, b INT, c INT, n BIGINT, x DOUBLE, y DOUBLE, m DECIMAL(7, 2), s STRING, p BOOLEAN, q BOOLEAN,
        d DATE, ts TIMESTAMP, tags ARRAY<STRING>, address STRUCT<city: STRING, zip: INT>
    );
    CREATE TABLE l (k INT, v INT);
    CREATE TABLE r (k INT, w INT);
    CREATE TABLE u (k INT NOT NULL, z INT);
    CREATE TABLE f (x DOUBLE, k INT);";

pub(crate) fn example_catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> =
        LazyLock::new(|| Catalog::for_examples().with_schema(EXAMPLE_SCHEMA).unwrap_or_default());
    &CATALOG
}

/// The labels of an example's expression.
fn example_labels() -> Labels {
    let columns = example_catalog().tables().take(1).flat_map(Table::columns);
    (0..).map(Col).zip(columns.map(|column| &column.name)).collect()
}

fn is_query(text: &str) -> bool {
    let code = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("--"));
    let first =
        code.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    ["SELECT", "WITH", "VALUES", "CREATE"].iter().any(|keyword| first.eq_ignore_ascii_case(keyword))
}

/// An expression must keep its type, and be valid in a plan that evaluates it.
fn check_expression(before: &Expr, after: &Expr) -> Result<(), String> {
    let (old, new) = (rules::type_of(before), rules::type_of(after));
    if old != new {
        return Err(format!("it changed the expression's type from {old} to {new}"));
    }
    let Some(table) = example_catalog().tables().next() else { return Ok(()) };
    let columns =
        (0..table.columns().len() as u32).map(|index| TableColumn { col: Col(index), index: index.into() });
    let scan = Plan::Scan(table.clone(), columns.collect::<Vec<_>>(), [], []);
    let [before, after] =
        [before, after].map(|expr| Plan::Filter([Expr::IsNull(expr.clone())], scan.clone()));
    check_rewrite(&before, &after)
}

fn conditions(node: &Plan) -> Vec<Expr> {
    match node.kind() {
        PlanKind::Filter { conds, .. } | PlanKind::Scan { conds, .. } | PlanKind::Join { conds, .. } => {
            conds.to_vec()
        }
        _ => Vec::new(),
    }
}

/// A plan is written as a query, and an expression as one over the first table of [`example_catalog`].
struct Sql;

impl Notation<Plan> for Sql {
    fn read(&self, text: &str) -> Result<Reading<Plan>, String> {
        let requests = Requests { places: true, ..Requests::default() };
        let analysis = example_catalog().analysis(text, requests).map_err(|error| error.to_string())?;
        let places = Rc::new(analysis.findings.places.unwrap_or_default());
        let (place, for_exprs) =
            (|places: &Places, node| Some(places.of(&node)?.in_query().range()), Rc::clone(&places));
        Ok(Reading::new(analysis.plan, Plan::to_string)
            .with_places(move |plan: &Plan| place(&places, Node::Plan(plan.clone())))
            .with_places(move |expr: &Expr| place(&for_exprs, Node::Expr(expr.clone()))))
    }

    fn noun(&self) -> &str {
        "query"
    }

    fn labels(&self, plans: &[&Plan]) -> Option<Box<dyn crate::Labels<Plan>>> {
        Some(Box::new(Labels::of_all(plans)))
    }
}

impl Notation<Expr> for Sql {
    fn read(&self, text: &str) -> Result<Reading<Expr>, String> {
        let table = example_catalog().tables().next().ok_or("examples have no table")?;
        let expr = example_catalog().expression(table, text).map_err(|error| error.to_string())?;
        Ok(Reading::new(expr, |expr| example_labels().expr(expr)))
    }

    fn recognizes(&self, text: &str) -> bool {
        !is_query(text)
    }

    fn labels(&self, _: &[&Expr]) -> Option<Box<dyn crate::Labels<Expr>>> {
        Some(Box::new(example_labels()))
    }

    fn facts(&self, whole: &Expr) -> Vec<Expr> {
        if let ExprKind::And { operands } = whole.kind() { operands.to_vec() } else { vec![whole.clone()] }
    }

    fn conjunction(&self) -> &str {
        " AND "
    }
}

impl<T: Any> crate::Labels<T> for Labels {
    fn outline(&self, tree: &T) -> Option<Vec<(usize, String)>> {
        let tree: &dyn Any = tree;
        let plan = tree
            .downcast_ref()
            .map(|plan| self.outline(plan).map(|(depth, _, label)| (depth, label)).collect());
        plan.or_else(|| Some(vec![(0, self.expr(tree.downcast_ref()?))]))
    }

    fn brief(&self, value: &dyn Any) -> Option<String> {
        fn shown<T: ToString + 'static>(value: &dyn Any) -> Option<String> {
            value.downcast_ref().map(T::to_string)
        }
        let node = value
            .downcast_ref()
            .map(|plan| self.node(plan))
            .or_else(|| Some(self.expr(value.downcast_ref()?)));
        let extern_types =
            [shown::<Value>, shown::<DataType>, shown::<Function>, shown::<Table>, shown::<Frame>];
        node.or_else(|| extern_types.iter().find_map(|shown| shown(value)))
    }

    fn id(&self, type_name: &str, number: u32) -> Option<String> {
        (type_name == "Col").then(|| self.column(Col(number)))
    }
}
