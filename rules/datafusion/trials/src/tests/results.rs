//! The pack changes no result, and has nothing to add to a plan that it has seen.

use std::collections::BTreeMap;

use datafusion::optimizer::{OptimizerContext, OptimizerRule};
use datafusion::prelude::SessionContext;
use treewright_datafusion::Optimizer;

use super::{generate, session};
use crate::benchmark::{measure, sessions};
use crate::data::Tables;
use crate::{queries, rows};

async fn assert_settled(context: &SessionContext, sql: &str) {
    let plan = context.sql(sql).await.unwrap().into_optimized_plan().unwrap();
    let again = Optimizer::inference().rewrite(plan.clone(), &OptimizerContext::new()).unwrap();
    assert!(!again.transformed && again.data == plan, "{sql}\n{plan}\nbecomes\n{}", again.data);
}

#[tokio::test]
async fn tpch_queries_keep_their_rows() {
    let tables = Tables::tpch(0.01).unwrap();
    let [stock, ours] = sessions(&tables, true).await.unwrap();
    let mut answered = 0;
    for sql in queries::tpch() {
        let expected = measure(&stock, &sql).await.unwrap().rows;
        assert_eq!(measure(&ours, &sql).await.unwrap().rows, expected, "{sql}");
        assert_settled(&ours, &sql).await;
        answered += usize::from(!expected.is_empty());
    }
    assert_eq!(answered, 22);
}

#[tokio::test]
async fn missed_rewrites_keep_their_rows_and_scan_a_fifth_at_most() {
    let tables = Tables::narrow(0.01).unwrap();
    let [stock, ours] = sessions(&tables, false).await.unwrap();
    for (name, sql) in queries::missed(0.01) {
        let (before, after) = (measure(&stock, &sql).await.unwrap(), measure(&ours, &sql).await.unwrap());
        assert_eq!(after.rows, before.rows, "{name}");
        // That one is left to DataFusion's own `filter_null_join_keys`.
        assert!(
            name == "mostly NULL key" || after.scanned * 5 <= before.scanned,
            "{name}: {}",
            after.scanned
        );
        assert_settled(&ours, &sql).await;
    }
}

async fn answer(context: &SessionContext, sql: &str) -> crate::Result<Vec<String>> {
    rows(&context.sql(sql).await?.collect().await?)
}

/// `TREEWRIGHT_CASES` and `TREEWRIGHT_SEED` choose other queries.
#[tokio::test]
async fn generated_queries_keep_their_rows() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (cases, first_seed) = (setting("TREEWRIGHT_CASES", 300), setting("TREEWRIGHT_SEED", 0));
    let optimizer = Optimizer::inference();
    let (stock, ours) = (session(None).await, session(Some(&optimizer)).await);
    // DataFusion stops after three passes, whether its own rules have settled or not.
    let patient = session(Some(&optimizer)).await;
    patient.sql("SET datafusion.optimizer.max_passes = 20").await.unwrap();

    let mut cases_by_rule: BTreeMap<&str, u64> = BTreeMap::new();
    for seed in first_seed..first_seed + cases {
        let sql = generate::query(&mut fastrand::Rng::with_seed(seed), 1 + (seed % 3) as u32);
        let Ok(expected) = answer(&stock, &sql).await else { continue };
        let found = answer(&ours, &sql).await.map_err(|error| error.to_string());
        assert_eq!(found.as_ref(), Ok(&expected), "seed {seed}: {sql}");
        assert_settled(&patient, &sql).await;

        let firings = optimizer.trace(&ours.sql(&sql).await.unwrap()).unwrap();
        for rule in optimizer.rule_names().filter(|rule| firings.iter().any(|firing| firing.rule == *rule)) {
            *cases_by_rule.entry(rule).or_default() += u64::from(!expected.is_empty());
        }
    }
    println!("of {cases} queries, those with rows on which each rule fired: {cases_by_rule:?}");
    assert!(optimizer.rule_names().all(|rule| cases_by_rule.get(rule) > Some(&(cases / 100))));
}

#[tokio::test]
async fn a_moved_constant_wraps_as_the_sum_does() {
    let (stock, ours) = (session(None).await, session(Some(&Optimizer::inference())).await);
    let numbers = ["1", "-2", "9223372036854775807", "-9223372036854775808"];
    for op in ["=", "<>", "<", "<=", ">", ">="] {
        for (sum, constant) in
            ["a +", "i -"].into_iter().flat_map(|sum| numbers.map(|constant| (sum, constant)))
        {
            for value in numbers {
                let sql = format!("SELECT a, i FROM t0 WHERE {sum} ({constant}) {op} {value}");
                assert_eq!(answer(&ours, &sql).await.unwrap(), answer(&stock, &sql).await.unwrap(), "{sql}");
            }
        }
    }
}

#[tokio::test]
async fn a_padded_column_is_still_sorted() {
    let (stock, ours) = (session(None).await, session(Some(&Optimizer::inference())).await);
    let sql = |filter| {
        let from = format!("t0 l LEFT JOIN (SELECT * FROM t2 WHERE {filter}) r ON l.a >= r.a");
        format!("SELECT r.a, l.b FROM {from} ORDER BY 1, 2 LIMIT 5")
    };
    let expected = answer(&stock, &sql("a - 1 = 1")).await.unwrap();
    assert_eq!(answer(&ours, &sql("a - 1 = 1")).await.unwrap(), expected);
    assert_eq!(
        answer(&ours, &sql("a = b AND b - 1 = 1")).await.ok(),
        answer(&stock, &sql("a = b AND b - 1 = 1")).await.ok()
    );
    // Once DataFusion gets this right, the pack can write equalities.
    assert_ne!(answer(&stock, &sql("a = 2")).await.unwrap(), expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn ballista_runs_the_inferred_filter() {
    crate::cluster::demonstrate().await.unwrap();
}
