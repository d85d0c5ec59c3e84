//! Whole scripts: what is optimized in place, what is copied, and what is forgotten.

use serde_json::json;

use crate::cli::{Outcome, treewright};

const SCHEMA: &str = "
    CREATE TABLE t (a INT, b STRING);
    CREATE TABLE report (a INT, day STRING) USING parquet PARTITIONED BY (day);
    CREATE TABLE coded (a INT, code CHAR(3), name VARCHAR(9));
    CREATE VIEW stored AS SELECT a, CAST(b AS INT) AS n FROM t WHERE b <> '';
    CREATE VIEW drawn AS SELECT a FROM t WHERE rand() < 0.5;
    CREATE VIEW turned AS SELECT * FROM t PIVOT (count(*) FOR b IN ('x'));
    CREATE FUNCTION lookup(x INT) RETURNS INT RETURN (SELECT max(a) FROM t);
    CREATE FUNCTION indirect(x INT) RETURNS INT RETURN lookup(x);
    CREATE AGGREGATE FUNCTION total(x INT) RETURNS BIGINT;";

/// A query that is read if it comes out with `a > 1`.
const PROBE: &str = "SELECT a FROM t WHERE a + 1 > 2";

const RULES: &str = "rule no_offset { Offset(0, input) => input }";

fn command(args: &[&str], script: &str) -> Outcome {
    let files =
        [("schema.sql", SCHEMA.as_bytes()), ("my.rules", RULES.as_bytes()), ("job.sql", script.as_bytes())];
    treewright(&files, &[args, &["--schema", "schema.sql", "job.sql"]].concat(), "")
}

fn formatted(format: &str, script: &str) -> Outcome {
    command(&["optimize", "--format", format], script)
}

/// The text on one line, without the null test that the probe gains.
fn gist(sql: &str) -> String {
    sql.split_whitespace().collect::<Vec<_>>().join(" ").replace(" AND a IS NOT NULL", "")
}

/// The printed script on one line, which must have come without a warning.
#[track_caller]
fn optimized(script: &str) -> String {
    let outcome = command(&["optimize", "--format", "script", "--deny-warnings"], script);
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""), "{script}");
    gist(&outcome.stdout)
}

/// The last statement of the printed script, on one line.
#[track_caller]
fn last(script: &str) -> String {
    let outcome = formatted("script", script);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    gist(outcome.stdout.rsplit(';').next().unwrap())
}

#[track_caller]
fn assert_read_after(statements: &[&str], is_read: bool) {
    for before in statements {
        let wanted = if is_read { "SELECT a FROM t WHERE a > 1" } else { PROBE };
        assert_eq!(last(&format!("{before};\n{PROBE}")), wanted, "after {before}");
    }
}

/// The rows of the last query, or its error.
fn rows(script: &str) -> String {
    let answer = command(&["run", "--format", "json"], script).objects().pop().unwrap();
    answer.get("rows").unwrap_or(&answer["error"]).to_string()
}

#[test]
fn all_but_the_queries_is_copied_byte_for_byte() {
    let around = [
        "\u{feff}-- é; job\r\nanalyze  table t /* ; */ compute statistics ;;\r\nINSERT INTO t VALUES (1 + 1, ';');\r\n",
        " -- done",
    ];
    let outcome = formatted("script", &around.join(PROBE));
    assert_eq!((outcome.stdout, &*outcome.stderr), (around.join("SELECT a\nFROM t\nWHERE a > 1"), ""));
    for text in
        ["", "-- nothing\n", "SELECT 'open; SELECT 1", "SELECT ? FROM t; /* open", "SELECT a FROM ${table}"]
    {
        let outcome = formatted("script", text);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(0), text));
    }
}

#[test]
fn a_query_is_optimized_under_every_kind_of_head() {
    for head in [
        "INSERT INTO elsewhere",
        "insert overwrite table report partition (day = '${day}') if not exists",
        "INSERT INTO ${db}.report_${n} PARTITION (day = ${day}, hour) (a)",
        "INSERT INTO report BY NAME /* why */",
        "INSERT INTO report REPLACE WHERE day IS DISTINCT FROM :day AND a IN (1, 2)",
        "INSERT OVERWRITE LOCAL DIRECTORY '/out' USING csv OPTIONS (sep = ';')",
        "INSERT OVERWRITE DIRECTORY '/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
        "CREATE OR REPLACE TABLE c USING delta LOCATION '${root}/c' AS",
        "CREATE TABLE IF NOT EXISTS IDENTIFIER(:name) STORED AS orc",
        "CACHE LAZY TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') AS",
    ] {
        assert_eq!(optimized(&format!("{head} {PROBE};")), format!("{head} SELECT a FROM t WHERE a > 1;"));
    }
    for written in [
        "WITH w AS (SELECT a + 1 AS n, a FROM t) INSERT INTO u SELECT a FROM w WHERE n > 2",
        "FROM t INSERT INTO u SELECT a WHERE a + 1 > 2",
        "INSERT INTO u(SELECT a FROM t WHERE a + 1 > 2)",
    ] {
        assert_eq!(optimized(written), "INSERT INTO u SELECT a FROM t WHERE a > 1");
    }
}

#[test]
fn no_format_drops_a_write() {
    let script = format!("INSERT INTO t VALUES (1, 2, 3); INSERT INTO sales.u {PROBE}");
    let [write] = &formatted("json", &script).objects()[..] else { panic!() };
    assert_eq!(
        (&write["writes"], &write["sql"]),
        (&json!("sales.u"), &json!("SELECT a\nFROM t\nWHERE a > 1 AND a IS NOT NULL"))
    );
    assert_eq!(formatted("sql", &script).stdout, format!("{};\n", write["statement"].as_str().unwrap()));
    assert!(formatted("text", &script).stdout.contains("job.sql, written to sales.u"));
    for unread in [
        "MERGE INTO t USING report r ON t.a = r.a WHEN NOT MATCHED THEN INSERT *",
        "WITH w AS (SELECT 1) UPDATE t SET a = 1",
        "DELETE FROM t",
        "FROM t INSERT INTO u SELECT a INSERT INTO v SELECT a",
        "INSERT INTO t VALUES ((SELECT max(a) FROM report), '')",
        "INSERT INTO t REPLACE WHERE a IN (SELECT 1) SELECT 1, ''",
        "CREATE TABLE c AS SELECT nope FROM t",
    ] {
        assert_eq!(formatted("sql", unread).status, Some(1), "{unread}");
        let copied = formatted("script", unread);
        assert_eq!((copied.status, &*copied.stdout), (Some(0), unread));
        assert!(copied.stderr.starts_with("warning: copied as it is: "), "{}", copied.stderr);
        assert_eq!(command(&["optimize", "--format", "script", "--deny-warnings"], unread).status, Some(1));
    }
}

#[test]
fn a_new_table_has_the_columns_of_its_query() {
    let made = |head: &str, query: &str| last(&format!("{head} AS SELECT a, code, name FROM coded; {query}"));
    assert_eq!(
        made("CREATE TABLE c PARTITIONED BY (a)", "SELECT * FROM c WHERE 1 + 1 = 2"),
        "SELECT code, name, a FROM c"
    );
    assert_eq!(
        made("CREATE TABLE c USING delta PARTITIONED BY (a)", "SELECT * FROM c WHERE 1 = 1"),
        "SELECT a, code, name FROM c"
    );
    assert_eq!(
        made("CREATE TABLE c USING other PARTITIONED BY (a)", "SELECT * FROM c WHERE 1 = 1"),
        "SELECT * FROM c WHERE 1 = 1"
    );
    for head in ["CREATE TABLE c", "CACHE TABLE c"] {
        let printed = made(head, "SELECT a FROM c WHERE code = 'x'");
        assert!(printed.contains("FROM c WHERE") && printed.contains("= 'x '"), "{printed}");
    }
    assert_eq!(
        made("CREATE TABLE IF NOT EXISTS c", "SELECT * FROM c WHERE 1 = 1"),
        "SELECT * FROM c WHERE 1 = 1"
    );
    assert!(
        !optimized("CREATE TABLE c AS WITH w AS (TABLE coded) SELECT name FROM w WHERE 1 = 1 GROUP BY name")
            .contains("1 = 1")
    );
    for changes_type in [
        "CREATE TABLE c AS SELECT if(true, code, '') AS c FROM coded",
        "CREATE TABLE c AS SELECT code FROM coded WHERE false",
    ] {
        assert_eq!(last(changes_type), changes_type);
    }
}

#[test]
fn what_a_statement_may_have_changed_is_forgotten() {
    assert_read_after(
        &[
            "ANALYZE TABLE t COMPUTE STATISTICS; SHOW TABLES; DESCRIBE t; REFRESH TABLE t; CACHE TABLE t",
            "TRUNCATE TABLE t; LOAD DATA INPATH '/in' INTO TABLE t; DELETE FROM t; ALTER TABLE t ADD PARTITION (b = '')",
            "ALTER TABLE report ADD COLUMNS (c INT); DROP TABLE never_declared; DROP TABLE ${x}_old",
            "DECLARE x = 1; SET VAR x = (SELECT 2); CREATE TABLE t_${x} (a INT); DROP DATABASE old",
            "SELECT FROM WHERE; CREATE TABLE u (a NOPE)",
            "CREATE TEMP VIEW t AS SELECT 1; DROP VIEW t",
        ],
        true,
    );
    assert_read_after(
        &[
            "ALTER TABLE t ADD COLUMNS (c INT)",
            "ALTER TABLE sales.t DROP COLUMN b",
            "ALTER TABLE u RENAME TO t",
            "DROP TABLE default.t",
            "DROP TABLE ${x}",
            "CREATE OR REPLACE TABLE ${db}.t (a STRING)",
            "DROP DATABASE sales CASCADE",
            "MERGE WITH SCHEMA EVOLUTION INTO t USING u ON true WHEN MATCHED THEN UPDATE SET *",
            "CREATE TEMPORARY VIEW t USING csv OPTIONS (path '/in')",
            "CREATE TEMP VIEW t AS SELECT * FROM unknown",
            "CACHE TABLE t AS SELECT * FROM unknown",
            "CREATE TEMP VIEW ${name} AS SELECT 1",
            "EXECUTE IMMEDIATE 'SELECT 1'",
            "CALL tidy()",
            "BEGIN SELECT 1; END",
            "${statement}",
            "RESTORE t TO VERSION AS OF 1",
            "USE sales",
            "SET CATALOG other",
        ],
        false,
    );
    let query = "SELECT a FROM stored WHERE a + 1 > 2";
    assert_eq!(last(&format!("ALTER TABLE t ALTER COLUMN a TYPE BIGINT; {query}")), query);
}

#[test]
fn only_settings_that_cannot_change_a_result_leave_queries_optimized() {
    assert_read_after(
        &[
            "SET spark.sql.shuffle.partitions = 8; SET hive.exec.dynamic.partition.mode=nonstrict; SET; SET -v",
            "SET day = 2024-03-01; SET hivevar:url = s3://bucket/path; SET spark.sql.ansi.enabled",
            "SET spark.sql.ansi.enabled = false; SET `spark.sql.ansi.enabled` = TRUE",
            "SET spark.sql.legacy.sizeOfNull = true; RESET spark.sql.legacy.sizeOfNull",
            "SET TIME ZONE 'Asia/Tokyo'; USE default",
            "SET spark.my_job.day = 2024-03-01; SET spark.executor.memory = 4g",
        ],
        true,
    );
    assert_read_after(
        &[
            "SET spark.sql.ansi.enabled = false",
            "SET hiveconf:spark.sql.ansi.enabled = ${strict}",
            "SET spark.sql.ansi.enabled = false; SET spark.sql.ANSI.enabled = true",
            "SET spark.sql.something.new = 1",
            "SET spark.sql.ansi.enabled = false; SET hiveconf:spark.sql.ansi.enabled = true",
            "SET spark.sql.optimizer.excludedRules = org.apache.spark.sql.catalyst.optimizer.PushDownPredicates",
            "SET ${key} = 1",
            "SET COLLATION UTF8_LCASE",
        ],
        false,
    );
    assert_eq!(formatted("sql", &format!("SET spark.sql.caseSensitive = true; {PROBE}")).status, Some(1));
}

#[test]
fn the_settings_that_a_statement_relies_on_are_printed() {
    let script = "USE default; SET TIME ZONE 'UTC'; SET key = secret; SET spark.sql.sources.partitionOverwriteMode = dynamic;
        SELECT a FROM t; SELECT a + hour(TIMESTAMP '2020-01-01 05:00:00') AS n FROM t; INSERT OVERWRITE u SELECT a FROM t";
    let [zone, mode] = ["SET TIME ZONE 'UTC'", "SET spark.sql.sources.partitionOverwriteMode = dynamic"];
    let settings: Vec<_> =
        formatted("json", script).objects().iter().map(|object| object["settings"].clone()).collect();
    assert_eq!(
        settings,
        [json!(["USE default"]), json!(["USE default", zone]), json!(["USE default", zone, mode])]
    );
    let printed = format!(
        "USE default; SELECT a FROM t; {zone}; SELECT a + 5 AS n FROM t; {mode}; INSERT OVERWRITE u SELECT a FROM t;"
    );
    assert_eq!(gist(&formatted("sql", script).stdout), printed);
}

#[test]
fn a_use_is_printed_again_to_undo_a_later_one() {
    let script = "USE spark_catalog.default; USE other; SELECT 1 AS n; USE spark_catalog.default; INSERT INTO t TABLE t";
    assert!(gist(&formatted("sql", script).stdout).contains("(n); USE spark_catalog.default; INSERT"));
}

#[test]
fn the_default_format_decides_where_partition_columns_go() {
    let table = "CREATE TABLE p (day INT, a INT) PARTITIONED BY (day); SELECT * FROM p WHERE true";
    assert_eq!(last(table), "SELECT a, `day` FROM p");
    assert_eq!(last(&format!("SET spark.sql.sources.default = delta; {table}")), "SELECT `day`, a FROM p");
}

#[test]
fn a_star_is_not_written_out_if_the_table_may_have_more_columns() {
    for table in [
        "CREATE TABLE IF NOT EXISTS o (a INT)",
        "CREATE TABLE o (a INT) USING parquet LOCATION '/data'",
        "CREATE TEMP VIEW o (a INT) USING parquet OPTIONS (path '/data')",
    ] {
        for query in [
            "SELECT * FROM (TABLE o) WHERE a + 1 > 2",
            "SELECT count(*) AS n FROM (SELECT DISTINCT * FROM o)",
            "SELECT a FROM (TABLE o EXCEPT TABLE o)",
            "SELECT struct(*) AS s FROM o",
            "SELECT b FROM o NATURAL JOIN t",
        ] {
            assert_eq!(last(&format!("{table}; {query}")), query);
        }
        let named = format!("{table}; SELECT a FROM (SELECT * FROM o) WHERE a + 1 > 2");
        assert_eq!(last(&named), "SELECT a FROM o WHERE a > 1");
    }
    assert_eq!(
        last("DROP TABLE IF EXISTS o; CREATE TABLE IF NOT EXISTS o (a INT); SELECT * FROM o WHERE true"),
        "SELECT a FROM o"
    );
}

#[test]
fn a_new_table_keeps_its_comments_and_defaults() {
    let after = |query: &str| {
        last(&format!("CREATE TABLE p (a INT COMMENT 'why', b INT DEFAULT 7); CREATE TABLE q AS {query}"))
    };
    for query in
        ["SELECT a FROM p WHERE 1 = 0", "SELECT b FROM p LIMIT 0", "SELECT coalesce(b, NULL) AS b FROM p"]
    {
        assert!(after(query).ends_with(query), "{query}");
    }
    assert_eq!(after("SELECT * FROM p WHERE a + 1 > 2"), "CREATE TABLE q AS SELECT a, b FROM p WHERE a > 1");
}

#[test]
fn no_message_repeats_a_secret() {
    for script in [
        "SET fs.key = hunter2; SELECT nope FROM t",
        "SELECT nope FROM t; SET spark.sql.odd = hunter2; SELECT 1",
        "SET `a key` = `hunter2`; SELECT nope",
        "SET key = hunter2'é; SELECT 1",
        "SET ${key} = hunter2",
        "SELECT 1 FROM t\nSET key = hunter2",
        "SELECT 'open; SET key = hunter2",
        "SET url = jdbc:db://host;user=me;password=hunter2; SELECT 1",
        "SET key = a;hunter2; SELECT nope",
        "/* SET key = hunter2; */ SELECT nope",
        "ALTER TABLE t ADD COLUMN x INT\nSET key = hunter2; SELECT nope",
        "UPDATE t SET a = 1\nSET key = hunter2; SELECT nope",
        "BEGIN SET key = hunter2; END",
        "EXECUTE IMMEDIATE 'SET key = hunter2'",
        "CREATE TABLE j USING jdbc OPTIONS (password 'hunter2') AS SELECT nope FROM t",
        "SELECT * FROM t WITH ('password' = 'hunter2')",
        "COPY INTO t FROM '/in' CREDENTIALS ('key' = 'hunter2')",
    ] {
        let (json, copied) = (formatted("json", script), formatted("script", script));
        let messages = json.stdout + &json.stderr + &copied.stderr;
        assert!(messages.contains("job.sql:") && !messages.contains("hunter2"), "{messages}");
    }
}

#[test]
fn a_table_keeps_the_name_that_the_query_gave_it() {
    let filtered = |before: &str, table: &str| {
        last(&format!("{before}; SELECT a FROM {table} WHERE a + 1 > 2")).replace(" AS u", "")
    };
    let read = |table: &str| format!("SELECT a FROM {table} WHERE a > 1");
    assert_eq!(filtered("USE shop; CREATE TABLE u (a INT)", "shop.u"), read("shop.u"));
    assert_eq!(filtered("CREATE TABLE spark_catalog.shop.u (a INT); USE shop", "u"), read("u"));
    assert_eq!(filtered("USE ${db}; CREATE TABLE u (a INT)", "u"), read("u"));
    assert!(filtered("CREATE TABLE u (a INT)", "default.u").contains("a + 1"));
    assert!(filtered("CREATE TABLE default.u (a INT)", "u").contains("a + 1"));
    assert!(
        filtered("CREATE TEMP VIEW t AS SELECT 1 AS a", "default.t")
            .ends_with("FROM `default`.t AS t WHERE a > 1")
    );
    assert!(
        filtered("CREATE TABLE shop.u (a INT); USE shop; CREATE VIEW v AS TABLE u; USE other", "shop.v")
            .contains("FROM shop.u")
    );
}

#[test]
fn a_view_stays_a_name_unless_it_is_sure_to_mean_the_same() {
    let filtered = |before: &str| last(&format!("{before}; SELECT a FROM v WHERE a + 1 > 2"));
    assert_eq!(filtered("CREATE TEMP VIEW v AS SELECT a FROM t"), "SELECT a FROM t WHERE a > 1");
    for before in [
        "CREATE TEMP VIEW v AS SELECT a FROM t; CACHE TABLE v",
        "CREATE TEMP VIEW v AS SELECT a FROM t; USE other",
        "CREATE VIEW v AS SELECT a FROM t; CREATE TEMP VIEW t AS SELECT 1",
        "CREATE VIEW v AS SELECT a FROM t WHERE b = '${x}'; SET x = 2",
        "CREATE VIEW v AS SELECT a FROM t WHERE hour(timestamp_seconds(a)) = 1; SET TIME ZONE 'UTC'",
        "CREATE VIEW v AS SELECT a FROM t WHERE mine(a); CREATE TEMP FUNCTION mine(x INT) RETURN true",
    ] {
        assert_eq!(filtered(before), "SELECT a FROM v WHERE a > 1", "{before}");
    }
    assert_eq!(
        optimized("SELECT a, n FROM stored WHERE a + 1 > 2"),
        "SELECT a, n AS n FROM `stored` WHERE a > 1"
    );
    assert!(formatted("sql", "SELECT a FROM stored").stdout.contains("FROM t"));
    assert!(
        command(&["optimize", "--format", "script", "--rules", "my.rules"], "SELECT a FROM stored")
            .stdout
            .contains("FROM t")
    );
}

#[test]
fn a_view_that_stays_a_name_may_raise_and_vary() {
    let guarded = optimized(
        "SELECT r.a FROM report r JOIN stored s ON r.a = s.a WHERE r.day = 'x' AND (s.a > 0 OR r.a > 5) AND s.n > 1 + 1",
    );
    assert!(guarded.contains("n > 2"), "{guarded}");
    let twice = optimized("WITH w AS (TABLE drawn) SELECT count(*) + 0 * 1 AS n FROM w x, w y");
    assert_eq!(twice.matches("drawn").count(), 1, "{twice}");
}

#[test]
fn a_view_finds_its_columns_by_name() {
    let script = "CREATE TABLE u (a INT, b INT); CREATE VIEW v AS SELECT * FROM u; DROP TABLE u;
        CREATE TABLE u (c INT, b INT, a INT); INSERT INTO u VALUES (3, 2, 1); TABLE v";
    assert_eq!(rows(script), "[[1,2]]");
}

#[test]
fn no_statement_reads_a_table_behind_the_rules() {
    let with_rules = |script| command(&["optimize", "--format", "script", "--rules", "my.rules"], script);
    for script in [
        "SELECT 1; SELECT * FROM turned",
        "SELECT lookup(1)",
        "INSERT INTO t VALUES (indirect(1), '')",
        "INSERT INTO t VALUES ((SELECT max(a) FROM t), '')",
        "UPDATE t SET a = 1",
        "CREATE TABLE u DEEP CLONE t",
        "SET VAR x = (SELECT max(a) FROM t)",
        "CREATE VIEW v AS SELECT * FROM unknown",
        "CREATE TEMP VIEW v AS TABLE t; USE other; TABLE v",
        "SET spark.sql.ansi.enabled = false; TABLE t",
        "SET owner = O'Neill; TABLE t; SET x = O'Hara",
        "EXECUTE IMMEDIATE query",
        "INSERT INTO t VALUES (1) |> CROSS JOIN t",
        "INSERT INTO t VALUES (${subquery}, '')",
        "SET VAR x = IDENTIFIER('lookup')(1)",
        "CREATE FUNCTION ${db}.f() RETURNS INT RETURN (SELECT max(a) FROM t)",
        "CREATE FUNCTION f() RETURNS INT RETURN ${subquery}; SELECT f() AS n",
    ] {
        let outcome = with_rules(script);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{script}");
    }
    let harmless = "CACHE TABLE t; ALTER TABLE report ADD COLUMNS (c INT); INSERT INTO t VALUES (?, '${x}'); SET VAR x = 1";
    assert_eq!(with_rules(harmless).stdout, harmless);
}

#[test]
fn not_null_holds_only_where_it_is_enforced() {
    let table = |clauses: &str| format!("CREATE TABLE u (a INT NOT NULL) {clauses}");
    for enforced in
        ["USING delta", "USING ICEBERG", "TBLPROPERTIES ('x' = 'y', 'treewright.notNull' = 'enforced')"]
    {
        assert_eq!(
            last(&format!("{}; SELECT a FROM u WHERE a IS NOT NULL", table(enforced))),
            "SELECT a FROM u"
        );
    }
    for ignored in ["", "USING parquet", "USING ${format}", "TBLPROPERTIES ('treewright.notNull' = 'no')"] {
        assert!(
            last(&format!("{}; SELECT a FROM u WHERE a IS NOT NULL", table(ignored))).ends_with("NOT NULL")
        );
    }
    assert_eq!(
        rows(&format!("{}; INSERT INTO u VALUES (NULL); SELECT count(*) FROM u WHERE a IS NULL", table(""))),
        "[[1]]"
    );
}

#[test]
fn a_column_that_is_not_modelled_leaves_the_others_known() {
    for table in [
        "CREATE TABLE u (s STRING COLLATE UTF8_LCASE NOT NULL, v MAP<INT, VARIANT>, a INT)",
        "CREATE TABLE u (s STRING, a INT) DEFAULT COLLATION UTF8_LCASE",
        "CREATE SCHEMA d DEFAULT COLLATION UTF8_LCASE; USE d; CREATE TABLE u (s STRING, a INT)",
    ] {
        let printed = last(&format!("{table}; SELECT a FROM u WHERE a + 1 > 2 AND s = 'x' AND s = 'X'"));
        assert!(["a > 1", "'x'", "'X'"].iter().all(|part| printed.contains(part)), "{printed}");
    }
}

#[test]
fn a_function_is_what_spark_would_call() {
    let counted = |declaration: &str, call: &str| {
        last(&format!("{declaration}; SELECT count(*) AS n FROM (SELECT {call} AS x FROM t)"))
    };
    let pruned = "SELECT count(*) AS n FROM t";
    assert_eq!(
        counted("CREATE FUNCTION shop.f(x INT DEFAULT 1) DETERMINISTIC RETURN x", "shop.f(a)"),
        pruned
    );
    assert_ne!(counted("CREATE FUNCTION median(x INT) RETURNS INT RETURN x", "median(a)"), pruned);
    assert!(
        counted("CREATE TEMPORARY FUNCTION f AS 'some.Class' USING JAR '/f.jar'", "f(a)").contains("f(a)")
    );
    assert!(counted("CREATE TEMPORARY FUNCTION abs(x INT) RETURN 1", "abs(a)").contains("abs(a)"));
    let unrolled = "SELECT count(*) AS n FROM t GROUP BY ROLLUP (a)";
    assert_eq!(last(&format!("CREATE TEMPORARY FUNCTION explode AS 'some.Class'; {unrolled}")), unrolled);
    let described = optimized(
        "CREATE TEMPORARY FUNCTION total AS 'some.Sum'; SELECT total(a) AS x FROM t GROUP BY b HAVING b = 'x'",
    );
    assert!(described.contains("WHERE b = 'x'"), "{described}");
}

#[test]
fn run_follows_writes_or_says_that_it_cannot() {
    let filled = "INSERT INTO report VALUES (1, 'x'), (2, 'y')";
    let after = |write: &str| rows(&format!("{filled}; {write}; SELECT * FROM report ORDER BY a"));
    assert_eq!(after("INSERT OVERWRITE report PARTITION (day = 'x') SELECT 3"), r#"[[2,"y"],[3,"x"]]"#);
    assert_eq!(after("INSERT INTO report BY NAME SELECT 'z' AS day, 3 AS a"), r#"[[1,"x"],[2,"y"],[3,"z"]]"#);
    assert_eq!(
        rows(&format!("{filled}; CREATE TABLE c PARTITIONED BY (a) AS TABLE report; TABLE c")),
        r#"[["x",1],["y",2]]"#
    );
    for unknown in [
        "DELETE FROM report",
        "INSERT OVERWRITE report VALUES (3, 'x')",
        "INSERT INTO ${t} VALUES (1)",
        "INSERT INTO report SELECT mine(1), 'x'",
    ] {
        assert!(after(unknown).contains("cannot evaluate"), "{unknown}: {}", after(unknown));
    }
    let nested = "CREATE TABLE u (s STRUCT<c: CHAR(3)>, m MAP<CHAR(2), ARRAY<VARCHAR(1)>>);
        INSERT INTO u VALUES (named_struct('c', 'a'), map('k', array('v '))); TABLE u";
    assert_eq!(rows(nested), r#"[[["a  "],[["k ",["v"]]]]]"#);
    assert_eq!(rows("SET TIME ZONE 'Asia/Tokyo'; SELECT 1"), "[[1]]");
    assert!(
        rows("SET TIME ZONE 'Asia/Tokyo'; SELECT hour(timestamp_seconds(0))").contains("cannot evaluate")
    );
}
