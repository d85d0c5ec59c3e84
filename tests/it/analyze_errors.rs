//! What the SQL front end refuses, where it points, and its limits.

use insta::assert_snapshot;
use treewright::sql::{Catalog, Datum, Evaluator, Optimizer, Script, limits};

use crate::analyze::catalog;

/// Each script with its first error, which points at the `▸`.
fn errors(scripts: &[&str]) -> String {
    let report = |script: &&str| {
        let mut queries = Script::new(catalog(), "test.sql", script);
        let error = queries.find_map(|query| query.and_then(|query| query.analyze()).err()).expect(script);
        let (before, after) = script.split_at(error.column() - 1);
        let help = error.help().map(|help| format!(" ({help})")).unwrap_or_default();
        format!("{before}▸{after}\n    {}{help}\n", error.message())
    };
    scripts.iter().map(report).collect()
}

#[test]
fn an_error_shows_its_line() {
    let error = catalog().plan("\u{feff}SELECT 'é',\r\n  'é', nested.arrr\r\nFROM nested").unwrap_err();
    assert_eq!((error.path(), error.line(), error.column()), ("query", 2, 8));
    assert_snapshot!(error);
}

#[test]
fn syntax() {
    assert_snapshot!(errors(&[
        "SELEC a FROM t",
        "SELECT a, FROM t",
        "SELECT a FROM t WHERE",
        "SELECT (a + 1 FROM t",
        "SELECT * FROM (SELECT * FROM (SELECT a FORM t) x) y",
        "SELECT a FROM t WHERE a IN (SELECT a FROM u GROUP a)",
        "SELECT CASE WHEN a > 1 THEN 2 FROM t",
        "SELECT a IS 1 FROM t",
        "SELECT TOP 1 a FROM t",
        "SELECT 'open FROM t",
        "SELECT 1 /* open",
        "SELECT 300Y",
        "SELECT DATE '2020-13-01'",
        "SELECT CAST(a AS STRNG) FROM t",
        "SELECT a ? b FROM t",
        "SELECT a FROM t UNION (SELECT a FROM u) WHERE a > 1",
        "VALUES (1), (2),",
        "CREATE TABLE w (a INT) SELECT 1",
        "CREATE TABLE w (a DECIMAL(40, 2))",
    ]));
}

#[test]
fn names() {
    assert_snapshot!(errors(&[
        "SELECT * FROM neste",
        "SELECT t.a FROM t AS x",
        "SELECT a FROM t, u",
        "SELECT c FROM t SEMI JOIN u ON b = c",
        "SELECT * FROM t JOIN u USING (b)",
        "SELECT st.g.hh FROM nested",
        "SELECT x.* FROM t",
        "SELECT a + 1 AS z FROM t WHERE z > 1",
        "SELECT a FROM t ORDER BY 2",
        "SELECT rank() OVER w FROM t WINDOW w AS w",
        "SELECT rank() OVER by_b FROM t WINDOW by_a AS (ORDER BY a)",
        "WITH w AS (SELECT 1), w AS (SELECT 2) SELECT * FROM w",
        "WITH w (x, y) AS (SELECT 1) SELECT * FROM w",
        "CREATE TABLE T (a INT)",
        "CREATE TABLE w (a INT, A INT)",
        "CREATE VIEW w AS SELECT a, a FROM t",
        "CREATE OR REPLACE VIEW v (i, j) AS SELECT * FROM v; SELECT * FROM v",
        "DROP TABLE t; SELECT * FROM v",
    ]));
}

#[test]
fn types() {
    assert_snapshot!(errors(&[
        "SELECT a FROM t WHERE a",
        "SELECT d = 1 FROM typed",
        "SELECT p + 1 FROM typed",
        "SELECT CASE WHEN p THEN d ELSE 1 END FROM typed",
        "SELECT CAST(arr AS INT) FROM nested",
        "SELECT year(p) FROM typed",
        "SELECT if(p, 1) FROM typed",
        "SELECT arr['x'] FROM nested",
        "SELECT explode(id) FROM nested",
        "SELECT DISTINCT m FROM nested",
        "SELECT a FROM t UNION SELECT d FROM typed",
        "SELECT a FROM t UNION SELECT * FROM u",
        "SELECT (SELECT * FROM u)",
        "SELECT a FROM t LIMIT -1",
        "VALUES (1, 2), (3)",
        "INSERT INTO u VALUES (1)",
        "INSERT INTO u VALUES (1, DATE '2020-01-01')",
        "INSERT INTO typed (code) VALUES ('long')",
        "CREATE TABLE w (a INT NOT NULL) USING delta; INSERT INTO w VALUES (NULL)",
    ]));
}

#[test]
fn aggregates_and_windows() {
    assert_snapshot!(errors(&[
        "SELECT sum(b), b FROM t GROUP BY a",
        "SELECT * FROM t GROUP BY a",
        "SELECT a FROM t GROUP BY a HAVING EXISTS (SELECT 1 FROM u WHERE c = b)",
        "SELECT count(*) FROM t GROUP BY 1",
        "SELECT a FROM t WHERE sum(a) > 1",
        "SELECT sum(max(a)) FROM t",
        "SELECT a FROM t ORDER BY count(*)",
        "SELECT DISTINCT a FROM t ORDER BY b",
        "SELECT grouping(a) FROM t GROUP BY a",
        "SELECT rank() FROM t",
        "SELECT rank() OVER () FROM t",
        "SELECT abs(a) OVER () FROM t",
        "SELECT a FROM t WHERE rank() OVER (ORDER BY a) = 1",
        "SELECT sum(a) OVER (ORDER BY a ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM t",
        "SELECT explode(arr) + 1 FROM nested",
    ]));
}

#[test]
fn unsupported() {
    assert_snapshot!(errors(&[
        "WITH RECURSIVE w AS (SELECT 1) SELECT * FROM w",
        "SELECT * FROM t PIVOT (sum(a) FOR b IN (1, 2))",
        "SELECT * FROM t TABLESAMPLE (10 PERCENT)",
        "SELECT a FROM t WHERE a > ALL (SELECT a FROM u)",
        "SELECT 1 FROM t WHERE EXISTS (SELECT 1 FROM u WHERE EXISTS (SELECT 1 FROM typed WHERE x = b))",
        "UPDATE t SET a = 1",
        "SELECT window(d, '1 day') FROM typed",
        "SET spark.sql.ansi.enabled = false; TABLE t",
        "CALL tidy()",
        "ALTER TABLE t DROP COLUMN a; TABLE t",
        "CREATE TABLE default.w (a INT); TABLE w",
    ]));
}

/// Runs on the 2 MiB stack of a test thread, and drops the plan there too.
fn outcome(script: &str) -> Result<(), String> {
    catalog().plan(script).map(drop).map_err(|error| error.message().to_owned())
}

#[track_caller]
fn assert_past_limit(script: &str, limit: usize) {
    let message = outcome(script).unwrap_err();
    assert!(message.ends_with(&format!("the limit is {limit}")), "{message}");
}

#[test]
fn settings_that_change_no_result_are_accepted() {
    let settings =
        "USE default; use CATALOG spark_catalog; SET spark.sql.shuffle.partitions=8; SET TIME ZONE 'UTC';
        set `spark.sql.ANSI.enabled` = TRUE; SET spark.sql.autoBroadcastJoinThreshold = -1;";
    assert_eq!(catalog().plan(&format!("{settings} TABLE t")).unwrap(), catalog().plan("TABLE t").unwrap());
}

#[test]
fn an_aggregate_that_is_only_known_by_name_still_aggregates() {
    let plan = catalog().plan("SELECT theta_sketch_agg(a) AS s FROM t").unwrap();
    assert!(plan.to_string().contains("Aggregate"), "{plan}");
}

#[test]
fn nesting_is_limited_and_never_overflows() {
    let shapes = [
        ("SELECT ", "(", "a", ")", " FROM t"),
        ("SELECT ", "abs(", "a", ")", " AS x FROM t"),
        ("SELECT ", "- ", "a", "", " FROM t"),
        ("SELECT ", "CASE WHEN a > 1 THEN ", "a", " END", " FROM t"),
        ("SELECT a FROM ", "(SELECT a FROM ", "t", ") x", ""),
        ("SELECT a FROM t", " WHERE a IN (SELECT a FROM t", "", ")", ""),
        ("", "(", "SELECT a FROM t", ")", ""),
        ("", "TABLE t UNION ALL (", "TABLE t", ")", ""),
        ("", "WITH c AS (", "TABLE t", ") SELECT a + 1 AS a FROM c", ""),
        ("SELECT ", "nullif(", "a", ", 0)", " AS x FROM t"),
    ];
    for (before, open, core, close, after) in shapes {
        let nested = |depth| format!("{before}{}{core}{}{after}", open.repeat(depth), close.repeat(depth));
        assert_eq!(outcome(&nested(limits::MAX_NESTING)), Ok(()), "{open}");
        assert_past_limit(&nested(limits::MAX_NESTING + 1), limits::MAX_NESTING);
    }
    let deep_type = format!("SELECT CAST(NULL AS {}INT)", "ARRAY<".repeat(10_000));
    assert_past_limit(&deep_type, limits::MAX_TYPE_NESTING);
}

#[test]
fn the_deepest_types_are_optimized_printed_and_run() {
    let depth = limits::MAX_TYPE_NESTING;
    for (open, make) in [("ARRAY<", "array("), ("STRUCT<f: ", "named_struct('f', "), ("MAP<INT, ", "map(1, ")]
    {
        let wide = format!("{}BIGINT{}", open.repeat(depth), ">".repeat(depth));
        let value = format!("{}a{}", make.repeat(depth), ")".repeat(depth));
        let catalog =
            Catalog::from_sql(&format!("CREATE TABLE w (a INT, x {wide}); INSERT INTO w VALUES (7, NULL)"))
                .unwrap();
        let plan = catalog.plan(&format!("SELECT CAST(coalesce(x, {value}) AS STRING) AS s FROM w")).unwrap();
        let plan = Optimizer::new().optimize(&plan).tree;
        assert!(plan.to_sql().contains(&wide) && plan.to_string().contains(&wide));
        let rows = Evaluator::new(&catalog).run(&plan).unwrap();
        assert!(
            matches!(&rows.rows()[0][0], Datum::String(text) if text.contains('7') && text.len() > 2 * depth)
        );
    }
}

#[test]
fn long_chains_are_flat() {
    let disjunction = format!("SELECT a FROM t WHERE a = 0{}", " OR a = 1".repeat(50_000));
    assert_eq!(outcome(&disjunction), Ok(()));
    assert!(outcome(&format!("{disjunction} OR")).unwrap_err().starts_with("syntax error"));
    assert_eq!(outcome(&format!("SELECT 0{}", " UNION SELECT 1".repeat(25_000))), Ok(()));
    assert_past_limit(&"TABLE t UNION ".repeat(limits::MAX_QUERIES + 1), limits::MAX_QUERIES);
    assert_past_limit(&format!("VALUES {}", "a,".repeat(limits::MAX_VALUES + 1)), limits::MAX_VALUES);
}

#[test]
fn depth_is_limited_through_ctes() {
    assert_past_limit(
        &format!("SELECT a{} FROM t", " + 1".repeat(limits::MAX_PLAN_DEPTH)),
        limits::MAX_PLAN_DEPTH,
    );
    let step = |i| format!(", c{} AS (SELECT a{} AS a FROM c{i})", i + 1, " + 1".repeat(1_000));
    let chain = format!("WITH c0 AS (TABLE t){} TABLE c20", (0..20).map(step).collect::<String>());
    assert_eq!(outcome(&chain), Ok(()), "deep expressions stand beside each other, not on the way down");
    let step = |i| format!(", c{} AS (TABLE c{i}{})", i + 1, " EXCEPT TABLE t".repeat(1_000));
    let chain = format!("WITH c0 AS (TABLE t){} TABLE c25", (0..25).map(step).collect::<String>());
    assert_past_limit(&chain, limits::MAX_PLAN_DEPTH);
}

#[test]
fn what_doubles_is_refused() {
    let doubled = |i| format!("SELECT x.a FROM c{i} x, c{i} y");
    let ctes: String = (0..100).map(|i| format!(", c{} AS ({})", i + 1, doubled(i))).collect();
    assert_past_limit(&format!("WITH c0 AS (TABLE t){ctes} TABLE c100"), limits::MAX_TABLE_READS);
    let views: String = (0..100).map(|i| format!("CREATE VIEW c{} AS {};", i + 1, doubled(i))).collect();
    assert_past_limit(&format!("CREATE VIEW c0 AS TABLE t; {views} TABLE c100"), limits::MAX_TABLE_READS);
    let arrays = format!("SELECT {}1{}", "array(".repeat(1_001), ")".repeat(1_001));

    let pairs = format!("{}t{}", "SELECT (a, a) AS a FROM (".repeat(50), ")".repeat(50));
    for types in [arrays, pairs] {
        assert!(outcome(&types).unwrap_err().contains("past the limit of 1000 levels or 100000 parts"));
    }
    let stars = format!("{}t{}", "SELECT *, * FROM (".repeat(50), ")".repeat(50));
    assert_past_limit(&stars, limits::MAX_WIDTH);
    let copies = format!(
        "SELECT {}a{} AS x FROM t",
        "CASE ".repeat(100),
        " WHEN 1 THEN 2 WHEN 2 THEN 1 END".repeat(100)
    );
    assert_eq!(outcome(&copies), Ok(()), "an operand that is too large to copy stays as typed");
    let operand = format!("coalesce(a{})", ", b".repeat(900));
    let tests = format!("SELECT CASE {operand}{} END AS x FROM t", " WHEN 1 THEN 2".repeat(12_000));
    assert_past_limit(&tests, limits::MAX_EXPRESSION_NODES);
    assert_past_limit(
        &format!("SELECT 1 FROM t GROUP BY CUBE (a{})", ", b".repeat(60)),
        limits::MAX_GROUPING_SETS,
    );
}

#[test]
fn a_script_is_limited_in_size() {
    let error = Catalog::from_sql(&" ".repeat(limits::MAX_SCRIPT_BYTES + 1)).unwrap_err();
    assert_eq!(error.to_string(), "too many bytes in schema: the limit is 33554432");
}

#[test]
fn damaged_text_never_panics() {
    let script = "CREATE TABLE w (a MAP<INT, ARRAY<CHAR(2)>> COMMENT 'é') PARTITIONED BY (k INT); INSERT INTO u VALUES (1, 2); \
        WITH c AS (VALUES 1, -2 AS z(a)) SELECT DISTINCT st.*, CAST(a AS INT), trim(BOTH 'x' FROM s), INTERVAL 1 DAY, \
        sum(b) OVER (ORDER BY a ROWS 1 PRECEDING) FROM t JOIN c USING (a), nested LATERAL VIEW explode(arr) e \
        WHERE s LIKE ANY ('\\u0041') AND (a, b) IN (SELECT 1, 2) GROUP BY ROLLUP (a, s), st, b ORDER BY 1 LIMIT 1";
    let words: Vec<&str> = script.split_inclusive([' ', '(', ')', ',']).collect();
    let catalog = catalog();
    let accepted = |text: &str| {
        let mut queries = Script::new(catalog.clone(), "test.sql", text);
        queries.try_for_each(|query| query?.analyze().map(drop)).map_err(|error| error.to_string())
    };
    assert_eq!(accepted(script), Ok(()));
    for cut in 0..words.len() {
        for text in [words[..cut].concat(), [&words[..cut], &words[cut + 1..]].concat().concat()] {
            if let Err(report) = accepted(&text) {
                assert!(report.contains("test.sql:1:"), "{report}");
            }
        }
    }
}
