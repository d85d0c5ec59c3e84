//! Proofs go by the pack's `relation`, and tests by the evaluator. The two must agree.

use fastrand::Rng;

use super::{Evaluator, evaluate_constant};
use crate::sql::rules::{Cell, cell_of, relation};
use crate::sql::{Catalog, DataType, Optimizer, Plan, PlanKind, Value};
use crate::{List, Map};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn table(name: &str, rng: &mut Rng) -> String {
    let numbers = ["NULL", "0", "1", "1", "2"];
    let rows = (0..rng.usize(..5))
        .map(|_| format!("INSERT INTO {name} VALUES ({}, {});", pick(rng, &numbers), pick(rng, &numbers)));
    format!("CREATE TABLE {name} (k INT, v INT); {}", rows.collect::<String>())
}

fn condition(columns: &[&str], rng: &mut Rng) -> String {
    let shapes = [
        "X = Y",
        "X <=> Y",
        "X < Y + 1",
        "X IS NULL",
        "NOT (X > 0 AND Y <> 1)",
        "X = 1 OR Y IS NOT NULL",
        "X IN (1, Y)",
        "X NOT IN (2, NULL)",
        "coalesce(X, Y) >= 1",
        "CASE WHEN X = 0 THEN Y ELSE -X END < 1",
    ];
    pick(rng, &shapes).replace('X', pick(rng, columns)).replace('Y', pick(rng, columns))
}

/// A query with the columns `k` and `v`.
fn query(depth: u8, rng: &mut Rng) -> String {
    if depth == 0 {
        return format!("SELECT * FROM {}", pick(rng, &["l", "r"]));
    }
    let (first, second) = (query(depth - 1, rng), query(rng.u8(..depth), rng));
    let on = condition(&["a.k", "a.v", "b.k", "b.v"], rng);
    match rng.u8(..6) {
        0 => format!("SELECT * FROM ({first}) WHERE {}", condition(&["k", "v"], rng)),
        1 => format!("SELECT v * 2 AS k, if(k > 0, v, k) AS v FROM ({first})"),
        2 => format!("SELECT * FROM ({first}) UNION ALL SELECT v, k FROM ({second})"),
        3 => format!("SELECT * FROM ({first}) a {} JOIN ({second}) b ON {on}", pick(rng, &["SEMI", "ANTI"])),
        _ => {
            let kind = pick(rng, &["INNER", "LEFT", "RIGHT", "FULL"]);
            format!("SELECT a.k, b.v FROM ({first}) a {kind} JOIN ({second}) b ON {on}")
        }
    }
}

fn sorted(rows: impl Iterator<Item = Vec<Cell>>) -> Vec<String> {
    let mut rows: Vec<String> = rows.map(|row| format!("{row:?}")).collect();
    rows.sort();
    rows
}

fn by_meaning(plan: &Plan, catalog: &Catalog) -> Option<Vec<String>> {
    let PlanKind::Query { columns, input } = plan.kind() else { panic!("{plan}") };
    let cells = |row: &List<_>| row.iter().map(|e| cell_of(&evaluate_constant(e).unwrap())).collect();
    let tables =
        catalog.tables().map(|table| (table.clone(), catalog.rows(table).iter().map(cells).collect()));
    let own = relation(input, &tables.collect(), &Map::default()).unwrap()?;
    Some(sorted(
        own.rows.iter().map(|row| columns.iter().map(|field| row.get(&field.col).unwrap().clone()).collect()),
    ))
}

#[test]
fn the_meaning_of_a_plan_is_what_the_evaluator_gives() {
    let (mut rng, mut with_rows) = (Rng::with_seed(1), 0);
    for _ in 0..200 {
        let setup = table("l", &mut rng) + &table("r", &mut rng);
        let (catalog, query) = (Catalog::from_sql(&setup).unwrap(), query(rng.u8(1..4), &mut rng));
        let analyzed = catalog.plan(&query).unwrap();
        for plan in [Optimizer::new().optimize(&analyzed).tree, analyzed] {
            let rows = Evaluator::new(&catalog).run(&plan).unwrap();
            let cell = |datum: &_| cell_of(&Value::new(DataType::Int, Clone::clone(datum)));
            let expected = sorted(rows.rows().iter().map(|row| row.iter().map(cell).collect()));
            with_rows += usize::from(!expected.is_empty());
            assert_eq!(by_meaning(&plan, &catalog), Some(expected), "{setup}\n{query}\n{plan}");
        }
    }
    assert!(with_rows > 200, "{with_rows}");
}
