//! What makes the printed SQL quick on Spark, with `--tune` and without, and fit to be read.

use insta::assert_snapshot;
use treewright::sql::{Catalog, Evaluator, Optimizer, Plan, PlanKind, rules};
use treewright::{Stop, Tree};

use crate::cli::treewright;

const TABLES: &str = "
    CREATE TABLE sales (item INT, store INT, day INT, price DECIMAL(7, 2));
    CREATE TABLE items (id INT, brand INT);
    CREATE TABLE days (id INT, weekday INT);
    CREATE TABLE carts (id INT, items ARRAY<STRUCT<a: INT, b: INT, c: INT>>);
    CREATE TABLE tags (id INT, codes MAP<INT, INT>);
    INSERT INTO tags VALUES (1, map(2, 1)), (2, map(3, 2)), (3, map(1, 1)), (4, NULL);
    INSERT INTO sales VALUES
        (1, 1, 1, 1.00), (1, 2, 1, 9.00), (1, 2, 2, 5.00), (2, 1, 2, 2.50), (2, 1, 3, NULL), (NULL, 1, 3, 4.00),
        (NULL, 2, 4, 8.00), (3, NULL, NULL, 7.00), (3, 1, 9, 0.01);
    INSERT INTO items VALUES (1, 1), (1, 1), (2, 1), (3, 2), (NULL, 1);
    INSERT INTO days VALUES (1, 1), (2, 2), (2, 3), (3, 4), (4, NULL);
    INSERT INTO carts VALUES (1, array(struct(1, 2, 3), NULL, struct(4, 5, 6))), (2, array(struct(7, 8, 9)));";

/// The optimized plan, whose printed SQL must give the query's rows, and the rules that fired.
#[track_caller]
fn checked(optimizer: &Optimizer, query: &str) -> (Plan, Vec<String>) {
    let catalog = Catalog::from_sql(TABLES).unwrap();
    let before = catalog.plan(query).unwrap();
    let run = optimizer.optimize(&before);
    assert_eq!(run.stop, Stop::Done, "{query}");
    let rows = |plan: &Plan| {
        let result = Evaluator::new(&catalog).run(plan).unwrap();
        let mut rows: Vec<String> = result.rows().iter().map(|row| format!("{row:?}")).collect();
        rows.sort();
        rows
    };
    assert!(!rows(&before).is_empty(), "{query}");
    assert_eq!(rows(&run.tree), rows(&before), "{query}");
    assert_eq!(rows(&catalog.plan(&run.tree.to_sql()).unwrap()), rows(&before), "{query}");
    (run.tree.clone(), run.firings().map(|(rule, _)| rule.to_owned()).collect())
}

fn standard(query: &str) -> Plan {
    checked(&Optimizer::new(), query).0
}

#[test]
fn each_tuning_rule_keeps_the_rows_and_is_explained() {
    let cases = [
        (
            "fuse_aggregates",
            1,
            "SELECT * FROM (SELECT avg(price) AS a, count(DISTINCT item) AS b FROM sales WHERE store = 1 AND day < 3),
                (SELECT count(*) AS c FROM sales WHERE store = 1 AND day > 1), (SELECT sum(price) AS d FROM sales WHERE day = 7)",
        ),
        (
            "fuse_scalar_subqueries",
            2,
            "SELECT if(brand = 1, (SELECT sum(price) FROM sales WHERE store = 1), (SELECT max(price) FROM sales WHERE store = 2)) AS a
                FROM items",
        ),
        (
            "fuse_union_branches",
            1,
            "SELECT 'first' AS store, sum(price) AS a FROM sales WHERE store = 1 UNION ALL SELECT 'none', sum(price) FROM sales WHERE day = 7",
        ),
        (
            "fuse_grouped_aggregates",
            1,
            "WITH t AS (SELECT item, store, count(price) AS n FROM sales GROUP BY item, store)
                SELECT * FROM t a LEFT JOIN t b ON a.item = b.item AND b.store = 2 WHERE a.store = 1",
        ),
        (
            "fuse_lookups",
            2,
            "SELECT (SELECT count(price) FROM sales WHERE item = id AND day = 3) AS a,
                (SELECT min(price) FROM sales WHERE id = item AND store = 2) AS b FROM items",
        ),
        (
            "self_join_to_min_max",
            2,
            "SELECT id FROM items WHERE id NOT IN (SELECT a.item FROM sales a, sales b WHERE a.item = b.item AND a.store <> b.store)",
        ),
        (
            "aggregate_join_to_window",
            2,
            "SELECT price FROM sales, items WHERE item = id AND brand = 1 AND price <= (SELECT avg(price) FROM sales WHERE item = id)",
        ),
        (
            "aggregate_subquery_to_window",
            1,
            "WITH t AS (SELECT item, sum(price) AS total FROM sales GROUP BY item)
                SELECT * FROM t WHERE item > 1 AND total < (SELECT avg(total) FROM t)",
        ),
        (
            "join_selective_tables_first",
            3,
            "SELECT price FROM sales JOIN days ON day = days.id AND store < weekday JOIN items ON item = items.id WHERE brand = 1",
        ),
        (
            "aggregate_before_rollup",
            1,
            "SELECT item, store, sum(price) AS a, count(price) AS b, avg(day) AS c FROM sales GROUP BY CUBE (item, store)",
        ),
        (
            "aggregate_before_pivot",
            2,
            "SELECT store, sum(if(weekday = 1, price, NULL)) AS a, sum(if(weekday = 2, price, NULL)) AS b,
                sum(if(weekday = 3, price, NULL)) AS c, sum(if(weekday IS NULL, price, NULL)) AS d
                FROM sales JOIN days ON day = id GROUP BY store",
        ),
    ];
    let batches = [rules::fusion(), rules::grouped_fusion(), rules::tuning()];
    let names = batches.iter().flat_map(|batch| batch.rules()).map(|rule| rule.name());
    assert!(names.eq(cases.map(|(rule, ..)| rule)));
    for (rule, scans, query) in cases {
        let (plan, fired) = checked(&Optimizer::tuned(), query);
        assert!(fired.iter().any(|name| name == rule), "{rule}");
        assert_eq!(plan.table_reads().unwrap().len(), scans, "{rule}");
        let notes = |more: &[&str]| {
            let args =
                [&["optimize", "--deny-warnings", "--schema", "tables.sql", "-c", query], more].concat();
            let outcome = treewright(&[("tables.sql", TABLES.as_bytes())], &args, "");
            assert_eq!(outcome.status, Some(0));
            outcome.stderr
        };
        let note = notes(&["--tune"]);
        assert!(note.starts_with("note: <command>:1: ") && note.ends_with(&format!(" [{rule}]\n")), "{note}");
        assert_eq!(notes(&[]), "");
    }
}

#[test]
fn tuning_lets_no_condition_that_can_raise_pass_a_join_that_guarded_it() {
    // Item 2 has a least price of 2.50 and no brand 2, so only the join with `items` keeps it from the division.
    let least = "(SELECT item AS k, min(price) - 2.5 AS least FROM sales GROUP BY item)";
    let queries = [
        format!(
            "SELECT * FROM (SELECT item, max(day) AS top FROM sales GROUP BY item) JOIN items ON id = item AND brand = 2
                JOIN {least} ON k = item AND top / least < 0"
        ),
        format!(
            "SELECT price FROM sales JOIN days ON item = days.id AND weekday IN (3, 4) JOIN items ON items.id = item + 0 AND brand > 1
                JOIN {least} ON k = item AND price / least < 0"
        ),
    ];
    for query in queries {
        checked(&Optimizer::tuned(), &query);
    }
}

#[test]
fn a_subquery_takes_an_entry_from_outside_and_not_its_map() {
    let plan = standard(
        "SELECT id FROM tags WHERE (SELECT count(*) FROM sales WHERE abs(item) = codes[id + 1]) > 2",
    );
    let sql = plan.to_sql();
    assert!(sql.contains("codes[id + 1] AS entry") && sql.contains("= tags.entry"), "{sql}");
}

#[test]
fn spark_can_still_merge_subqueries_and_copy_an_in() {
    let plan = standard("SELECT (SELECT sum(price) FROM sales) AS a, (SELECT max(day) FROM sales) AS b");
    assert!(plan.table_reads().unwrap().iter().all(|read| read.filter().is_none()));
    let query = "SELECT id FROM items WHERE id IN (SELECT id FROM days) AND brand < (SELECT max(day) FROM sales WHERE item = id)";
    let plan = standard(query);
    assert!(plan.to_sql().contains("WHERE id IN ("), "{plan}");
    assert_eq!(Optimizer::new().optimize(&plan).tree.table_reads().unwrap().len(), 3);
}

#[test]
fn a_scan_reads_only_the_fields_that_are_taken_from_an_arrays_elements() {
    let paths = |query: &str| {
        standard(query).to_string().split_once(" paths ").map(|(_, paths)| paths.trim().to_owned())
    };
    assert_eq!(paths("SELECT e.a FROM carts LATERAL VIEW explode(items) AS e").unwrap(), "[items['a']]");
    assert_eq!(
        paths("SELECT element_at(items, 1).b, items.c FROM carts").unwrap(),
        "[items['b'], items['c']]"
    );
    let sql = standard("SELECT e.a FROM carts LATERAL VIEW explode(items) AS e").to_sql();
    assert!(sql.contains("size(items['a']) > 0") && !sql.contains("size(items)"), "{sql}");
    assert_eq!(paths("SELECT e.a, e FROM carts LATERAL VIEW explode(items) AS e"), None);
    assert_eq!(paths("SELECT e.a, items FROM carts LATERAL VIEW explode(items) AS e"), None);
}

#[test]
fn a_truncated_timestamp_is_bounded_in_any_zone() {
    let query =
        "CREATE TABLE e (at TIMESTAMP); SELECT at FROM e WHERE DATE '2009-11-01' = date_trunc('month', at)";
    let plan = Optimizer::new().optimize(&Catalog::new().plan(query).unwrap()).tree;
    let range =
        "`at` >= CAST(DATE '2009-11-01' AS TIMESTAMP) AND `at` < TIMESTAMP '2009-12-05 00:00:00Z' AND ";
    let filter = plan.table_reads().unwrap()[0].filter().unwrap().to_owned();
    assert!(filter.starts_with(range) && filter.contains("date_trunc"), "{filter}");
}

#[test]
fn what_its_readers_want_enters_a_cte_that_stays() {
    let query = "WITH c AS (SELECT item, store, price, x FROM sales, (SELECT rand() AS x))
        SELECT a.price FROM c a, c b WHERE a.x = b.x AND a.store = 1 AND b.store = 3";
    let plan = Optimizer::new().optimize(&Catalog::from_sql(TABLES).unwrap().plan(query).unwrap()).tree;
    let reads = plan.table_reads().unwrap();
    assert_eq!(reads[0].columns().collect::<Vec<_>>(), ["store", "price"]);
    assert_eq!(reads[0].filter(), Some("store IN (1, 3) AND store IS NOT NULL"));
}

#[test]
fn a_long_chain_of_unions_is_not_copied_at_each_link() {
    let links = (0..1000).map(|at| format!(" UNION {}SELECT {at} FROM days", ["", "ALL "][at % 2]));
    let query = format!("SELECT id FROM days{}", links.collect::<String>());
    let plan = Optimizer::new().optimize(&Catalog::from_sql(TABLES).unwrap().plan(&query).unwrap()).tree;
    let mut widths = Vec::new();
    plan.for_each(|node: &Plan| {
        if let PlanKind::Union { branches, .. } = node.kind() {
            widths.push(branches.len());
        }
    });
    assert!(widths.len() < 20 && widths.iter().all(|width| *width < 400), "{widths:?}");
}

#[test]
fn conditions_stay_above_a_long_chain_that_has_merged() {
    let steps = (1..900)
        .map(|at| format!(", c{at} AS (SELECT id + {at} AS id FROM c{} WHERE id + {at} > 0)", at - 1));
    let query = format!("WITH c0 AS (TABLE days){} TABLE c899", steps.collect::<String>());
    let run = Optimizer::new().optimize(&Catalog::from_sql(TABLES).unwrap().plan(&query).unwrap());
    assert!(run.firings().map(|(_, count)| count).sum::<u64>() < 900 * 150);
}

fn script(query: &str) -> String {
    let args = ["optimize", "--format", "script", "--schema", "tables.sql", "-c", query.trim()];
    treewright(&[("tables.sql", TABLES.as_bytes())], &args, "").stdout
}

#[test]
fn a_script_defines_a_cte_once_for_the_readers_that_leave_it_alike() {
    let query = "
        WITH takings AS (SELECT item, store, sum(price) AS total FROM sales WHERE day > 1 GROUP BY item, store)
        SELECT a.item FROM takings a JOIN takings b ON a.item = b.item AND a.store < b.store AND a.total < b.total";
    assert_snapshot!(script(query), @r"
    WITH takings AS (
      SELECT item, store, sum(price) AS total
      FROM sales
      WHERE `day` > 1
      GROUP BY item, store
    )
    SELECT a.item
    FROM takings AS a
    JOIN takings AS b ON a.item = b.item AND a.store < b.store AND a.total < b.total
    ");
}

#[test]
fn a_script_breaks_an_expression_that_does_not_fit_a_line() {
    let branches: String =
        (1..30).map(|day| format!(" WHEN day = {day} OR store > {day} THEN price * {day}")).collect();
    let items: Vec<String> = (1..90).map(|item| (item * 3).to_string()).collect();
    let query = format!("SELECT CASE{branches} END AS a FROM sales WHERE item IN ({})", items.join(", "));
    let printed = script(&query);
    assert!(printed.lines().all(|line| line.len() <= 100), "{printed}");
    assert_eq!(standard(&printed).to_sql(), standard(&query).to_sql());
}

#[test]
fn a_script_keeps_the_querys_names_and_has_short_lines() {
    let query = "
        WITH takings AS (SELECT s.item, sum(s.price) AS total FROM sales s JOIN days d ON s.day = d.id GROUP BY s.item)
        SELECT t.item AS the_item_that_was_sold, t.total AS what_it_brought_in_all, known.brand AS the_brand_of_it
        FROM takings t JOIN (SELECT DISTINCT id, brand FROM items i) known ON t.item = known.id";
    assert_snapshot!(script(query), @r"
    WITH takings AS (
      SELECT s.item, sum(s.price) AS total
      FROM sales AS s
      JOIN `days` AS d ON s.`day` = d.id
      GROUP BY s.item
    )
    SELECT t.item AS the_item_that_was_sold, t.total AS what_it_brought_in_all,
      known.brand AS the_brand_of_it
    FROM takings AS t
    JOIN (
      SELECT id, brand
      FROM items AS i
      GROUP BY id, brand
    ) AS known ON t.item = known.id
    ");
}
