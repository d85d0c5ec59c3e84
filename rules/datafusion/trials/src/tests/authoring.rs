//! A user's rules beside the pack's.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType::{Int64, Utf8};
use datafusion::common::{DFSchemaRef, Result, not_impl_err};
use datafusion::functions::math::abs;
use datafusion::logical_expr::{
    Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore, Volatility, create_udf,
};
use datafusion::optimizer::{OptimizerContext, OptimizerRule};
use treewright_datafusion::Optimizer;

use super::results::answer;
use super::session;
use crate::rows;

treewright::rules!(mod rules = "src/tests/authoring.rules");

#[tokio::test]
async fn rewritten_expressions_keep_their_names() {
    assert_names_are_kept(&Optimizer::new().with(rules::mixed())).await;
    assert_names_are_kept(&Optimizer::new().with(rules::whole_operators()).with(rules::mixed())).await;
}

async fn assert_names_are_kept(optimizer: &Optimizer) {
    let (stock, ours) = (session(None).await, session(Some(optimizer)).await);
    let (sum, from) = ("a + (b - b)", "FROM t0 WHERE b IS NOT NULL");
    for sql in [
        format!("SELECT {sum}, nullif({sum}, 1) x {from} ORDER BY {sum}"),
        format!("SELECT {sum}, max(i + ({sum})) {from} GROUP BY 1"),
        format!("SELECT i, max({sum}) {from} GROUP BY ROLLUP (i)"),
        format!("SELECT max({sum}) OVER (PARTITION BY i) {from}"),
        format!("SELECT i FROM t1 WHERE a < (SELECT max({sum}) {from})"),
    ] {
        let (before, after) = (stock.sql(&sql).await.unwrap(), ours.sql(&sql).await.unwrap());
        let plan = after.clone().into_optimized_plan().unwrap();
        assert!(plan.to_string().contains(" AS "), "{plan}");
        assert_eq!(plan.schema().columns(), before.schema().columns());
        assert_eq!(
            rows(&after.collect().await.unwrap()).unwrap(),
            rows(&before.collect().await.unwrap()).unwrap()
        );
    }
}

#[tokio::test]
async fn rules_read_literals_and_build_calls() {
    let optimizer = Optimizer::new().with(rules::functions());
    let context = session(Some(&optimizer)).await;
    let body = Arc::new(|_: &[_]| not_impl_err!("the rules should have replaced this call"));
    let distance =
        |first| create_udf("distance", vec![first, Int64], Int64, Volatility::Volatile, body.clone());

    context.register_udf(distance(Int64));
    let sql = "SELECT max(DISTINCT distance(a, 0)) FROM t1";
    let firings = optimizer.trace(&context.sql(sql).await.unwrap()).unwrap();
    assert_eq!(
        firings.iter().map(|firing| &firing.rule).collect::<Vec<_>>(),
        ["distance_from_zero", "max_of_distinct"]
    );
    assert_eq!(answer(&context, sql).await.unwrap(), ["4"]);
    assert_eq!(
        answer(&context, "SELECT DISTINCT a > b OR distance(1, 2) >= 0 FROM t1").await.unwrap(),
        ["true"]
    );

    context.register_udf(distance(Utf8));
    assert_eq!(answer(&context, "SELECT distance('km', 2)").await.unwrap(), ["2000"]);
    let query = context.sql("SELECT distance('mi', 2)").await.unwrap();
    let reports = optimizer.why_not(&rules::PACK, "unit_as_number", &query).unwrap();
    assert!(reports[0].contains(r#"as_text(unit) == Some("km")"#), "{}", reports[0]);
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
struct Marker(&'static str, LogicalPlan);

impl UserDefinedLogicalNodeCore for Marker {
    fn name(&self) -> &str {
        self.0
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.1]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.1.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self(self.0, inputs.remove(0)))
    }
}

#[tokio::test]
async fn an_extension_is_matched_by_name_or_kept_with_its_input_optimized() {
    let query = session(None).await.sql("SELECT a FROM t0 WHERE a = b AND b < 5").await.unwrap();
    let marked = |name, input| LogicalPlan::Extension(Extension { node: Arc::new(Marker(name, input)) });
    let plan = marked("Keep", marked("Drop", query.into_unoptimized_plan()));
    let plan = Optimizer::new().with(rules::mixed()).rewrite(plan, &OptimizerContext::new()).unwrap().data;
    insta::assert_snapshot!(plan, @r"
    Keep
      Projection: t0.a
        Filter: t0.a = t0.b AND t0.b < Int64(5) AND t0.a < Int64(5)
          TableScan: t0
    ");
}

#[tokio::test]
async fn rules_that_do_not_settle_fail_the_query_by_name() {
    let context = session(Some(&Optimizer::new().with(rules::endless()))).await;
    let error = context.sql("SELECT * FROM t0 WHERE a < b").await.unwrap().into_optimized_plan().unwrap_err();
    assert!(error.to_string().contains("rules go round in a cycle: `go_round`"), "{error}");
}

#[tokio::test]
async fn a_cycle_can_be_traced() {
    let query = session(None).await.sql("SELECT 1 FROM t0 WHERE a < b").await.unwrap();
    let firings = Optimizer::new().with(rules::endless()).trace(&query).unwrap();
    assert!(firings.len() > 2 && firings.iter().all(|firing| firing.rule == "go_round"));
}
