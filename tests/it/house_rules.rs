//! The rules of `examples/house_rules`, from the stock command line.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::cli::{Outcome, treewright};

const TENANT: &str = include_str!("../../examples/house_rules/tenant.rules");
const FUNCTIONS: &str = include_str!("../../examples/house_rules/functions.rules");
const CROSS_JOINS: &str = include_str!("../../examples/house_rules/cross_joins.rules");

const SCHEMA: &str = "
    CREATE TABLE sales.orders (id INT, Tenant_Id INT, customer INT, note STRING);
    CREATE TABLE sales.customers (id INT, name STRING);
    CREATE TABLE sales.report (id INT);
    CREATE TABLE archive.orders (id INT);
    USE sales;
    CREATE VIEW recent AS SELECT id, customer FROM orders WHERE id > 1;
    CREATE VIEW pairs AS SELECT c.name FROM customers c, report r;
    CREATE FUNCTION shout(text STRING) RETURNS STRING;
    CREATE FUNCTION newest() RETURNS INT RETURN (SELECT max(id) FROM orders);";

const OWN_ROWS: &str = "
    INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy');
    INSERT INTO archive.orders VALUES (50);
    INSERT INTO orders VALUES (1, 7, 1, '1'), (2, 7, 1, '2'), (3, 7, 2, NULL);";

const OTHER_ROWS: &str =
    "INSERT INTO orders VALUES (4, 8, 2, 'secret'), (5, 8, 3, 'secret'), (6, NULL, 3, 'secret');";

fn command(rules: &str, args: &[&str], script: &str) -> Outcome {
    let files = [("schema.sql", SCHEMA), ("house.rules", rules), ("job.sql", script)];
    let args = [args, &["--schema", "schema.sql", "--rules", "house.rules", "job.sql"]].concat();
    treewright(&files.map(|(name, text)| (name, text.as_bytes())), &args, "")
}

fn for_tenant(format: &str, script: &str) -> Outcome {
    command(TENANT, &["optimize", "--param", "tenant=7", "--format", format], script)
}

fn a_line_each(statements: &str) -> String {
    statements.split_whitespace().collect::<Vec<_>>().join(" ").replace("; ", ";\n")
}

/// The rows of each query, in some fixed order.
#[track_caller]
fn rows(outcome: &Outcome) -> Vec<Vec<String>> {
    assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    let sorted = |object: &Value| {
        let mut rows: Vec<String> = object["rows"].as_array().unwrap().iter().map(Value::to_string).collect();
        rows.sort();
        rows
    };
    outcome.objects().iter().map(sorted).collect()
}

#[test]
fn a_tenant_sees_what_it_would_if_no_other_had_rows() {
    let queries = [
        "SELECT * FROM orders",
        "TABLE orders",
        "SELECT count(*) FROM `SALES`.`ORDERS`",
        "SELECT id FROM spark_catalog.Sales.Orders",
        "SELECT id FROM archive.orders",
        "SELECT id FROM orders WHERE tenant_id = 8",
        "SELECT id FROM orders WHERE tenant_id = 8 OR tenant_id IS NULL OR true",
        "SELECT id FROM (SELECT id, 7 AS tenant_id FROM orders) WHERE tenant_id = 7",
        "SELECT a.id, b.id FROM orders a JOIN orders b ON a.customer = b.customer",
        "SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON c.id = o.customer",
        "SELECT c.id, o.id FROM customers c RIGHT JOIN orders o ON c.id = o.customer",
        "SELECT c.id, o.id FROM customers c FULL JOIN orders o ON c.id = o.customer",
        "SELECT id FROM customers c ANTI JOIN orders o ON c.id = o.customer",
        "SELECT id FROM customers WHERE id IN (SELECT customer FROM orders)",
        "SELECT id FROM customers WHERE id NOT IN (SELECT customer FROM orders)",
        "SELECT id FROM customers c WHERE id < 0 OR EXISTS (SELECT 1 FROM orders WHERE customer = c.id)",
        "SELECT id, (SELECT count(*) FROM orders WHERE customer = c.id) AS n FROM customers c",
        "SELECT id, (SELECT max(id) FROM orders WHERE customer <= c.id) AS n FROM customers c",
        "SELECT max(id + (SELECT count(*) FROM orders)) AS n FROM customers HAVING 3 = (SELECT max(id) FROM orders)",
        "SELECT c.id FROM customers c JOIN customers d ON c.id = (SELECT max(id) FROM orders)",
        "SELECT id FROM customers ORDER BY abs(id - (SELECT min(customer) FROM orders WHERE id > 2)) LIMIT 1",
        "SELECT explode(array((SELECT max(id) FROM orders))) AS n",
        "SELECT c.id, n FROM customers c, LATERAL (SELECT count(*) AS n FROM orders WHERE customer = c.id)",
        "WITH all AS (SELECT * FROM orders) SELECT count(*) FROM all a, all b",
        "WITH orders AS (SELECT id FROM orders) SELECT * FROM orders",
        "WITH drawn AS (SELECT id, rand() AS x FROM orders) SELECT a.id FROM drawn a JOIN drawn b USING (id, x)",
        "SELECT * FROM recent",
        "CREATE TEMP VIEW mine AS SELECT * FROM recent; SELECT * FROM mine",
        "SELECT id FROM orders UNION ALL SELECT id FROM orders",
        "SELECT id FROM customers EXCEPT SELECT customer FROM orders",
        "SELECT id FROM customers INTERSECT ALL SELECT customer FROM orders",
        "SELECT id FROM (SELECT id FROM orders ORDER BY id DESC LIMIT 1)",
        "SELECT id, count(*) OVER () AS n FROM orders",
        "SELECT customer, count(*) AS n FROM orders GROUP BY ROLLUP (customer)",
        // No error may tell of another tenant's row either.
        "SELECT id FROM orders WHERE CAST(note AS INT) > 0 AND tenant_id = 7",
        "SELECT id FROM orders WHERE CAST(note AS INT) > 0 AND tenant_id BETWEEN 7 AND 8",
        "SELECT o.id FROM orders o JOIN customers c ON CAST(note AS INT) = c.id AND o.tenant_id = c.id + 6",
        "INSERT INTO report SELECT id FROM orders; TABLE report",
        "FROM orders INSERT INTO report SELECT id; TABLE report",
        "CREATE TABLE copy AS SELECT id FROM orders; TABLE copy",
        "CACHE TABLE kept AS SELECT id FROM orders; TABLE kept",
    ];
    let script = queries.join(";\n");
    let run = |rules: &str, more: &[&str], data: &[&str], script: &str| {
        let args = [&["run", "--format", "json"], more].concat();
        rows(&command(rules, &args, &(data.concat() + script)))
    };
    let all_rows = [OWN_ROWS, OTHER_ROWS];
    let expected = run("", &["--no-optimize"], &[OWN_ROWS], &script);
    let printed = for_tenant("script", &script);
    assert_eq!(printed.status, Some(0), "{}", printed.stderr);
    for actual in [
        run(TENANT, &["--param", "tenant=7"], &all_rows, &script),
        run(TENANT, &["--param", "tenant=7", "--tune"], &all_rows, &script),
        run(TENANT, &["--param", "tenant=7", "--no-optimize"], &all_rows, &script),
        run("", &["--no-optimize"], &all_rows, &printed.stdout),
    ] {
        assert_eq!(actual.len(), queries.len());
        for ((query, actual), expected) in queries.iter().zip(actual).zip(&expected) {
            assert_eq!(actual, *expected, "{query}");
        }
    }
}

#[test]
fn no_script_that_gets_around_an_altering_rule_is_printed() {
    for script in [
        "SELECT * FROM orders TABLESAMPLE (50 PERCENT)",
        "SELECT * FROM IDENTIFIER('orders')",
        "SELECT * FROM parquet.`/warehouse/orders`",
        "SELECT newest() AS n",
        "MERGE INTO report USING orders ON true WHEN NOT MATCHED THEN INSERT *",
        "FROM orders INSERT INTO report SELECT id INSERT INTO report SELECT customer",
        "SELECT id FROM customers WHERE name = '${name}'",
        "/* ${comment} */ SELECT 1",
        "SELECT 1; /* ${comment} */",
        "ALTER VIEW recent AS SELECT * FROM orders",
        "CREATE FUNCTION oldest() RETURNS INT RETURN (SELECT min(id) FROM orders)",
        "ALTER TABLE orders RENAME TO report",
        "CREATE TABLE twin (id INT) USING parquet TBLPROPERTIES ('a' = 'b', 'PATH' = '/warehouse/orders')",
        "ALTER TABLE report SET TBLPROPERTIES (location = '/warehouse/orders')",
        "INSERT OVERWRITE orders SELECT * FROM orders WHERE id > 1",
        "CREATE TABLE kept AS SELECT * FROM orders; INSERT OVERWRITE TABLE sales.`Orders` SELECT * FROM kept",
        "INSERT INTO orders REPLACE WHERE id > 1 SELECT * FROM orders",
        "CREATE OR REPLACE TABLE orders AS SELECT * FROM orders",
        "ALTER TABLE report SET LOCATION '/warehouse/orders'",
        "LOAD DATA INPATH '/warehouse/orders' INTO TABLE report",
        "CREATE TABLE twin (id INT) USING parquet LOCATION '/warehouse/orders'",
        "CREATE TEMP VIEW twin (id INT) USING parquet OPTIONS (path '/warehouse/orders')",
        "CREATE TABLE IF NOT EXISTS some_view (id INT); SELECT id FROM some_view",
        "ALTER TABLE orders RENAME COLUMN customer TO tenant_id; SELECT id FROM orders",
        "CREATE OR REPLACE TABLE orders (id INT); SELECT id FROM orders",
        "CREATE OR REPLACE TABLE orders (id INT, tenant_id ARRAY<INT>); SELECT id FROM orders",
    ] {
        let outcome = for_tenant("script", script);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{script}");
    }
    let outcome = for_tenant("sql", "SELECT id FROM customers WHERE name = '${name}'");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
    let harmless =
        "CREATE TABLE places (location STRING, path STRING); CREATE VIEW names AS select name from customers";
    assert_eq!(for_tenant("script", harmless).stdout, harmless);
}

#[test]
fn the_filter_is_not_left_out_unless_it_is_disabled_by_name() {
    let run = |rules: &str, switches: &[&str]| {
        let args = [&["optimize", "--param", "tenant=7", "--format", "script"], switches].concat();
        command(rules, &args, "INSERT OVERWRITE report SELECT id FROM orders")
    };
    assert!(run(TENANT, &["--only", "prune_scan"]).stdout.contains("= 7"));
    let outcome = run(&format!("{TENANT}\npipeline optimize {{ sql::optimize }}"), &[]);
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
    assert!(outcome.stderr.contains("never runs"), "{}", outcome.stderr);
}

#[test]
fn a_view_and_a_cache_do_not_outlast_the_filter() {
    let script = "
        CREATE VIEW everything (n) AS SELECT id FROM orders;
        CACHE TABLE orders AS SELECT id FROM customers;
        SELECT id FROM orders";
    assert_snapshot!(a_line_each(&for_tenant("script", script).stdout), @r"
    CREATE VIEW everything (n) AS SELECT id FROM orders WHERE Tenant_Id = 7;
    CACHE TABLE orders AS SELECT id FROM customers;
    SELECT id FROM customers
    ");
}

#[test]
fn nothing_is_printed_without_the_tenant() {
    for format in ["text", "script", "sql", "dot", "html"] {
        let outcome = command(TENANT, &["optimize", "--format", format], "SELECT id FROM orders");
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{format}");
        assert!(outcome.stderr.contains("`tenant` has no default, and is not set"), "{}", outcome.stderr);
    }
    let outcome = command(TENANT, &["run"], "INSERT INTO report SELECT id FROM orders; TABLE report");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
}

#[test]
fn a_table_is_another_only_if_it_is_known_to_be() {
    let filtered = |schema: &str| {
        let script = format!("{schema} (id INT, tenant_id INT); SELECT id FROM orders");
        let args =
            ["optimize", "--rules", "my.rules", "--param", "tenant=7", "--format", "sql", "-c", &script];
        treewright(&[("my.rules", TENANT.as_bytes())], &args, "").stdout.contains("tenant_id = 7")
    };
    assert!(filtered("CREATE TABLE ORDERS") && filtered("USE Sales; CREATE TABLE orders"));
    assert!(!filtered("USE archive; CREATE TABLE orders"));
}

#[test]
fn a_value_stays_a_value_of_the_columns_type() {
    let test = |column: &str, parameter: &str, value: &str, given: &str| {
        let rules = format!(
            "param who: {parameter}
             altering rule own {{ scan @ Scan(..) => where_column(scan, \"WHO\", Eq, {value}(who)) }}"
        );
        let (script, given) =
            (format!("CREATE TABLE u (id INT, who {column}); SELECT id FROM u"), format!("who={given}"));
        let printed = command(&rules, &["optimize", "--format", "script", "--param", &given], &script).stdout;
        a_line_each(printed.split_once("WHERE").unwrap().1)
    };
    assert_snapshot!(test("STRING", "Str", "text", r"x' OR '${a}' = '\"), @r"who = 'x\' OR \'\u0024{a}\' = \'\\'");
    assert_snapshot!(test("CHAR(4)", "Str", "text", "abc"), @"CAST(who AS STRING) = 'abc '");
    assert_snapshot!(test("STRING", "Int", "number", "7"), @"who = '7'");
    assert_snapshot!(test("BIGINT", "Int", "number", "5000000000"), @"who = 5000000000L");
    assert_snapshot!(test("DATE", "Str", "text", "2001-02-03"), @"who = DATE '2001-02-03'");
}

#[test]
fn a_column_that_was_pruned_is_read_again() {
    let rules = format!("{TENANT} batch late: once {{ own_orders }}");
    let args = ["optimize", "--format", "json", "--param", "tenant=7"];
    let scans = &command(&rules, &args, "SELECT id FROM orders").objects()[0]["scans"];
    assert_eq!(
        *scans,
        json!([{ "table": "orders", "columns": ["id", "Tenant_Id"], "filter": "Tenant_Id = 7" }])
    );
}

#[test]
fn a_users_function_is_replaced_whether_declared_or_not() {
    let script = "
        SELECT sales.SHOUT(shout(name)) AS a, whisper(name) AS b FROM customers WHERE shout(name) = 'BO';
        SELECT other.shout(id) AS a FROM customers WHERE other.shout(name) LIKE 'B%';
        INSERT INTO report SELECT length(shout(name)) FROM customers";
    let outcome = command(FUNCTIONS, &["optimize", "--format", "script"], script);
    assert_snapshot!(a_line_each(&outcome.stdout), @r"
    SELECT upper(upper(name)) AS a, whisper(name) AS b FROM customers WHERE upper(name) = 'BO';
    SELECT upper(CAST(id AS STRING)) AS a FROM customers WHERE upper(name) LIKE 'B%';
    INSERT INTO report SELECT length(upper(name)) AS `length(shout(name))` FROM customers
    ");
    let script = format!("{OWN_ROWS} SELECT shout(name) AS a FROM customers WHERE id = 1");
    assert_eq!(rows(&command(FUNCTIONS, &["run", "--format", "json"], &script)), [[r#"["ANN"]"#]]);
}

#[test]
fn only_an_altering_rule_may_cost_a_column_its_name() {
    let optimized = |rules: &str| {
        let outcome =
            command(rules, &["optimize", "--format", "script"], "SELECT shout(name) FROM customers");
        let warning = outcome.stderr.lines().find(|line| line.contains("column")).unwrap_or_default();
        format!("{}\n{warning}", a_line_each(&outcome.stdout))
    };
    assert_snapshot!(optimized(FUNCTIONS), @r"
    SELECT upper(name) AS `shout(name)` FROM customers
    warning: this column is now called `shout(name)`, which may not be Spark's name for it
    ");
    assert_snapshot!(optimized(&FUNCTIONS.replace("altering rule", "rule")), @r"
    SELECT shout(name) FROM customers
    warning: `shout_to_upper` is not applied inside a column whose name only Spark knows
    ");
}

#[test]
fn a_built_in_call_gets_the_casts_of_a_query() {
    let built = |name: &str, args: &str| {
        let rules = format!(
            "altering rule swap {{ old @ user_call(\"f\", args) for new in builtin_call(\"{name}\", args) => in_place_of(old, new) }}"
        );
        let script = format!("SELECT f({args}) AS x FROM customers");
        let printed = command(&rules, &["optimize", "--format", "script"], &script).stdout;
        printed.lines().next().unwrap().to_owned()
    };
    assert_snapshot!(built("NVL", "id, 1.5"), @"SELECT coalesce(CAST(id AS DECIMAL(11,1)), CAST(1.5 AS DECIMAL(11,1))) AS x");
    assert_snapshot!(built("round", "id / 3, 1"), @"SELECT round(CAST(id AS DOUBLE) / 3.0D, 1) AS x");
    assert_snapshot!(built("hour", "'2001-02-03 04:00:00Z'"), @"SELECT hour(TIMESTAMP '2001-02-03 04:00:00Z') AS x");
    for (name, args) in
        [("upper", "id, id"), ("sum", "id"), ("rand", ""), ("nullif", "rand(), 1"), ("nothing", "id")]
    {
        assert!(built(name, args).starts_with("SELECT f("), "{name}");
    }
}

#[test]
fn a_report_is_a_warning_in_every_format() {
    let script = "\u{feff}SELECT 'é' AS e FROM customers c, report r WHERE c.id = r.id;\r\n\
        INSERT INTO report SELECT 1 /* é */ FROM customers CROSS JOIN report;\r\n\
        SELECT * FROM pairs UNION ALL SELECT * FROM pairs";
    let expected = command(CROSS_JOINS, &["optimize"], script).stderr;
    assert_snapshot!(expected, @r"
    warning: this joins every row with every other [cross_join]
     --> job.sql:2:52
      |
    2 | INSERT INTO report SELECT 1 /* é */ FROM customers CROSS JOIN report;
      |                                                    ^^^^^^^^^^^^^^^^^
    warning: this joins every row with every other [cross_join]
     --> schema.sql:8:58
      |
    8 |     CREATE VIEW pairs AS SELECT c.name FROM customers c, report r;
      |                                                          ^^^^^^^^
      |
      = help: this is in the view `pairs`, which job.sql:3 reads
    ");
    let formats = ["script", "sql", "json", "dot", "html"].map(|format| ["optimize", "--format", format]);
    for args in formats.into_iter().chain([["run", "--format", "text"], ["run", "--format", "json"]]) {
        let outcome = command(CROSS_JOINS, &args, script);
        assert_eq!((outcome.status, &outcome.stderr), (Some(0), &expected), "{args:?}");
    }
    for name in ["optimize", "run"] {
        assert_eq!(command(CROSS_JOINS, &[name, "--deny-warnings"], script).status, Some(1));
    }
    let objects = command(CROSS_JOINS, &["optimize", "--format", "json"], script).objects();
    let report = json!({
        "rule": "cross_join", "message": "this joins every row with every other", "source": "job.sql",
        "line": 2, "column": 52, "end_line": 2, "end_column": 69,
    });
    assert_eq!([&objects[0]["reports"], &objects[1]["reports"]], [&json!([]), &json!([report])]);
}

#[test]
fn a_report_underlines_its_node() {
    let underlined = |pattern: &str, rest: &str, query: &str| -> Vec<String> {
        let rules = format!("lint found {{ {pattern} => \"here\" }} {rest}");
        let objects = command(&rules, &["optimize", "--format", "json"], query).objects();
        let offset = |report: &Value, field: &str| report[field].as_u64().unwrap() as usize - 1;
        let reports = objects[0]["reports"].as_array().unwrap().iter();
        reports
            .map(|report| query[offset(report, "column")..offset(report, "end_column")].to_owned())
            .collect()
    };
    let query = "SELECT id + 1 AS a, hour(now()) AS h, abs(id + 1) * count(*) AS b, shout(name) FROM customers c \
        WHERE id > 1 AND (id > 1 OR id IN (SELECT id FROM sales.orders)) GROUP BY id + 1, name \
        HAVING max(id) < 9 ORDER BY a, b LIMIT 3";
    for (pattern, expected) in [
        ("Scan(..)", &["customers", "sales.orders"][..]),
        ("Compare(..)", &["id > 1", "id > 1", "max(id) < 9"]),
        ("Filter([_], _)", &["max(id) < 9"]),
        ("Call(f, ..) if is_builtin(f, \"abs\")", &["abs(id + 1)"]),
        ("AggregateCall(..)", &["count(*)", "max(id)"]),
        ("user_call(_, _)", &["shout(name)"]),
        ("Sort(..)", &["a, b"]),
        ("Limit(..)", &["3"]),
        ("Aggregate(..)", &["SELECT"]),
    ] {
        assert_eq!(underlined(pattern, "", query), expected, "{pattern}");
    }
    let late = underlined(
        "Join(..)",
        "batch late: once { found }",
        "SELECT 1 FROM customers, report WHERE name = ''",
    );
    assert_eq!(late, ["report"]);
}

#[test]
fn the_manual_shows_what_the_three_rules_do() {
    let args = "optimize --schema schema.sql --rules . --param tenant=7 --format script report.sql";
    let directory = Path::new("examples/house_rules");
    let output = crate::cli::command(directory, &args.split(' ').collect::<Vec<_>>()).output().unwrap();
    let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(
        include_str!("../../docs/house-rules.md").contains(&format!("$ treewright {args}\n{printed}```"))
    );
}
