//! The reference evaluator: operators, and what it tells a checker.

use treewright::sql::{
    Catalog, Col, DataType, Datum, Determinacy, EvalError, Evaluator, Expr, Function, Plan,
};
use treewright::sql::{Rows, TableColumn, Value, evaluate_constant};

const SCHEMA: &str = "
    CREATE TABLE l (k INT, v INT);
    INSERT INTO l VALUES (1, 10), (1, 11), (2, 20), (NULL, 0);
    CREATE TABLE r (k INT);
    INSERT INTO r VALUES (1), (3), (NULL);
    CREATE TABLE n (s STRUCT<a: INT, b: ARRAY<INT>>, m MAP<STRING, INT>);
    INSERT INTO n VALUES (named_struct('a', 1, 'b', array(2, 3)), map('x', 4, 'y', 5));";

fn catalog() -> Catalog {
    Catalog::from_sql(SCHEMA).unwrap()
}

fn run_with(configure: impl Fn(Evaluator) -> Evaluator, query: &str) -> Result<Rows, EvalError> {
    let catalog = catalog();
    let plan = catalog.plan(query).unwrap_or_else(|error| panic!("{error}"));
    configure(Evaluator::new(&catalog)).run(&plan)
}

fn run(query: &str) -> Rows {
    run_with(|evaluator| evaluator, query).unwrap()
}

/// Rows of integers, with `-` for NULL.
fn show(rows: &[Vec<Datum>]) -> String {
    let cell = |datum: &Datum| match datum {
        Datum::Null => "-".to_owned(),
        Datum::Int(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join(", ")
}

#[test]
fn operators() {
    let cases = [
        ("SELECT v, r.k FROM l FULL JOIN r ON l.k = r.k", "10 1, 11 1, 20 -, 0 -, - 3, - -"),
        ("SELECT v FROM l LEFT SEMI JOIN r ON l.k <=> r.k", "10, 11, 0"),
        ("SELECT v FROM l LEFT ANTI JOIN r ON l.k = r.k", "20, 0"),
        ("SELECT k, sum(v) FROM l GROUP BY ROLLUP (k) ORDER BY 2", "- 0, 2 20, 1 21, - 41"),
        ("SELECT count(*), sum(v) FROM l WHERE false", "0 -"),
        ("SELECT k FROM l INTERSECT SELECT k FROM r", "1, -"),
        ("SELECT k FROM l EXCEPT SELECT k FROM r", "2"),
        ("SELECT k FROM l EXCEPT ALL SELECT k FROM r", "1, 2"),
        ("SELECT k FROM l ORDER BY k DESC NULLS FIRST LIMIT 2 OFFSET 1", "2, 1"),
        ("SELECT p, e FROM n LATERAL VIEW posexplode(s.b) t AS p, e", "0 2, 1 3"),
        ("SELECT s.a, e FROM n LATERAL VIEW OUTER explode(slice(s.b, 1, 0)) t AS e", "1 -"),
        ("SELECT explode(array(s, NULL).A) FROM n", "1, -"),
        ("SELECT explode(array(s)['a']) FROM n", "1"),
        ("SELECT (SELECT count(*) FROM l WHERE l.k = r.k) FROM r", "2, 0, 0"),
        ("SELECT v FROM l WHERE k NOT IN (SELECT k FROM r)", ""),
        ("SELECT v FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 5)", "10, 11, 20, 0"),
        (
            "WITH unread AS (SELECT 1 / 0), c AS (SELECT k + 1 j FROM r) SELECT * FROM c a JOIN c b USING (j)",
            "2, 4",
        ),
        (
            "SELECT (WITH c AS (SELECT v FROM l WHERE l.k = r.k) SELECT (SELECT max(v) FROM c)) FROM r",
            "11, -, -",
        ),
    ];
    for (query, expected) in cases {
        assert_eq!(show(run(query).rows()), expected, "{query}");
    }
}

#[test]
fn only_conditionals_guard_when_every_operand_is_evaluated() {
    let raises = |every, query| run_with(|evaluator| evaluator.with_every_operand(every), query).is_err();
    let conjunction = "SELECT k FROM l WHERE v <> 0 AND 1 / v > 0";
    assert!(!raises(false, conjunction));
    assert!(raises(true, conjunction));
    assert!(!raises(true, "SELECT if(v <> 0, 1 / v, 0), coalesce(v, 1 / 0) FROM l"));
}

#[test]
fn says_when_other_rows_would_be_right_too() {
    let cases = [
        ("SELECT v FROM l LIMIT 1", Determinacy::Ambiguous),
        ("SELECT v FROM l LIMIT 4", Determinacy::Exact),
        ("SELECT v FROM l ORDER BY k LIMIT 2", Determinacy::Ambiguous),
        ("SELECT v FROM l ORDER BY k LIMIT 3", Determinacy::Exact),
        ("SELECT v, rank() OVER (ORDER BY k) FROM l", Determinacy::Exact),
        ("SELECT v, row_number() OVER (ORDER BY k) FROM l", Determinacy::Ambiguous),
        ("SELECT v, lag(k) OVER (ORDER BY v) FROM l", Determinacy::Exact),
        ("SELECT first(v) FROM l GROUP BY k", Determinacy::Ambiguous),
        ("SELECT sum(v * 0.5D) FROM l", Determinacy::Rounded),
        ("SELECT sum(x) FROM VALUES (1e20), (-1e20), (1D) t(x)", Determinacy::Ambiguous),
        ("SELECT min(x) FROM VALUES (0D), (-0D) t(x)", Determinacy::Ambiguous),
        ("SELECT rand() FROM l", Determinacy::Ambiguous),
    ];
    for (query, expected) in cases {
        assert_eq!(run(query).determinacy(), expected, "{query}");
    }
}

#[test]
fn a_result_admits_any_order_among_ties() {
    let sorted = run("SELECT v FROM l ORDER BY k");
    assert_eq!(sorted.ties().map(show).collect::<Vec<_>>(), ["0", "10, 11", "20"]);
    assert_eq!(sorted.admits(&run("SELECT v FROM l ORDER BY k, v DESC")), Some(true));
    assert_eq!(sorted.admits(&run("SELECT v FROM l")), Some(false));
    assert_eq!(run("SELECT k FROM l").admits(&run("SELECT DISTINCT k FROM l")), Some(false));
    assert_eq!(run("SELECT v FROM l LIMIT 1").admits(&run("SELECT 20")), None);
}

#[test]
fn each_random_call_has_its_own_seeded_sequence() {
    let draw = |seed, fixed| {
        let result = run_with(
            |evaluator| evaluator.with_seed(seed).with_fixed_draws(fixed),
            "SELECT rand(), rand() FROM r",
        );
        result.unwrap().rows().to_vec()
    };
    let (rows, fixed) = (draw(1, false), draw(1, true));
    assert_eq!(rows, draw(1, false));
    assert_ne!(rows, draw(2, false));
    assert!(rows[0][0] != rows[0][1] && rows[0] != rows[1]);
    assert!(fixed[0][0] != fixed[0][1] && fixed[0] == fixed[1]);
}

#[test]
fn a_scan_hides_what_its_paths_leave_out() {
    let catalog = catalog();
    let table = catalog.table("n").unwrap();
    let paths = ["s.b[1]", "m['y']"].map(|path| catalog.expression(table, path).unwrap());
    let columns = [0, 1].map(|index| TableColumn::new(Col(index), index.into()));
    let scanned = Evaluator::new(&catalog).run(&Plan::Scan(table.clone(), columns, [], paths)).unwrap();
    let expected = run("SELECT named_struct('a', NULL, 'b', array(NULL, 3)), map('x', NULL, 'y', 5)");
    assert_eq!(scanned.rows(), expected.rows());
}

#[test]
fn the_budget_stops_a_large_query() {
    let error = run_with(|evaluator| evaluator.with_budget(1000), "SELECT 1 FROM l, l, l, l, l").unwrap_err();
    assert!(error.is_inconclusive());
    assert_eq!(error.to_string(), "[EVALUATION_LIMIT] evaluation passed the limit of 1000 steps");
}

#[test]
fn a_constant_reads_no_column_table_or_clock() {
    let catalog = catalog();
    let constant = |sql| evaluate_constant(&catalog.expression(catalog.table("l").unwrap(), sql).unwrap());
    assert_eq!(constant("length('ab') + 1L"), Ok(Value::from(3i64)));
    assert_eq!(constant("1 / 0").unwrap_err().class(), "DIVIDE_BY_ZERO");
    for sql in [
        "k",
        "rand()",
        "current_date()",
        "(SELECT max(k) FROM r)",
        "md5('a')",
        "string(2e23)",
        "CAST(map(1.1, 1, 1.2, 2) AS MAP<INT, INT>)",
    ] {
        assert!(constant(sql).unwrap_err().is_inconclusive(), "{sql}");
    }
}

#[test]
fn a_deep_expression_does_not_overflow_the_stack() {
    let deep = (0..20_000).fold(Expr::Literal(true.into()), |operand, _| Expr::Not(operand));
    assert_eq!(evaluate_constant(&deep), Ok(true.into()));
}

#[test]
fn a_declared_function_runs_on_given_rows() {
    let mut catalog = catalog();
    let twice = Function::declare("twice", [DataType::BigInt], DataType::BigInt)
        .deterministic()
        .propagates_null()
        .implementation(|args| Ok((2 * args[0].as_i64().unwrap()).into()));
    catalog.add_function(twice.build());
    let evaluator = Evaluator::new(&catalog)
        .with_rows(catalog.table("r").unwrap(), [vec![Datum::Int(21)], vec![Datum::Null]]);
    let result = evaluator.run(&catalog.plan("SELECT TWICE(k) FROM r").unwrap()).unwrap();
    assert_eq!(show(result.rows()), "42, -");
}
