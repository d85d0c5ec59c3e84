//! Scalar operations and functions: their answers against Spark's.

use treewright::sql::{Catalog, Datum, Evaluator, Optimizer, Plan};

/// Lines of `expression => answer`, as Spark 4.3 answered in ANSI mode.
fn spark_answers() -> impl Iterator<Item = (String, &'static str)> {
    let cases = include_str!("spark_answers.txt").lines().filter_map(|line| line.split_once(" => "));
    cases.map(|(sql, answer)| {
        (if sql.starts_with("SELECT") { sql.to_owned() } else { format!("SELECT {sql}") }, answer)
    })
}

fn answer(query: &str, prepare: impl Fn(Plan) -> Plan) -> String {
    let catalog = Catalog::new();
    let Ok(plan) = catalog.plan(&format!("SELECT typeof(x), CAST(x AS STRING) FROM ({query}) q(x)")) else {
        return "rejected".to_owned();
    };
    let text =
        |datum: &Datum| if let Datum::String(text) = datum { text.to_string() } else { "NULL".to_owned() };
    match Evaluator::new(&catalog).run(&prepare(plan)) {
        Ok(result) => {
            let values: Vec<_> = result.rows().iter().map(|row| text(&row[1])).collect();
            format!("{}: {}", text(&result.rows()[0][0]), values.join(" | "))
        }
        Err(error) => format!("raises {}", error.class()),
    }
}

fn assert_none(problems: impl IntoIterator<Item = String>) {
    let problems: Vec<String> = problems.into_iter().collect();
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
}

#[test]
fn answers_are_sparks() {
    assert_none(spark_answers().filter_map(|(query, expected)| {
        let actual = answer(&query, |plan| plan);
        // Spark gives some errors no class.
        let both_raise =
            expected == "raises" && actual.starts_with("raises") && !actual.ends_with("NOT_EVALUATED");
        (actual.trim_end() != expected.trim_end() && !both_raise)
            .then(|| format!("{query}: {actual}, not {expected}"))
    }));
}

#[test]
fn answers_survive_folding_and_being_written_as_sql() {
    let optimizer = Optimizer::new();
    let with_values = spark_answers().filter(|(_, answer)| answer.contains(':'));
    assert_none(with_values.flat_map(|(query, expected)| {
        let Ok(plan) = Catalog::new().plan(&query) else { return Vec::new() };
        let written = [plan.to_sql(), optimizer.optimize(&plan).tree.to_sql()];
        let wrong =
            written.into_iter().filter(|sql| answer(sql, |plan| plan).trim_end() != expected.trim_end());
        wrong.map(|sql| format!("{query} became {sql}")).collect()
    }));
}
