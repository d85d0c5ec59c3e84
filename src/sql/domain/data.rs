//! The rows of a case's tables.

use super::samples::{chance, combined, pick, plainer, related, sample};
use crate::sql::{Catalog, ColumnDef, DataType, Datum, Evaluator, Table, Value};
use crate::verify::Rng;

/// Rows for some tables, and the seed of `rand()`.
#[derive(Clone, Debug)]
pub struct Database {
    pub(super) tables: Vec<(Table, Vec<Vec<Datum>>)>,
    seed: u64,
}

impl Database {
    /// Up to `most_rows` rows a table. They are drawn from a few values a type, so that keys match and rows
    /// repeat, and many of those values lie at or next to `constants`.
    pub(super) fn random(tables: &[Table], constants: &[Value], most_rows: usize, rng: &mut Rng) -> Self {
        let variety = pick(&[1, 2, 2, 3, 3, 4], rng) + most_rows / 4;
        let mut pools = Pools {
            sources: constants.to_vec(),
            by_type: Vec::new(),
            variety,
            nulls: pick(&[0, 10, 20, 40], rng),
        };
        let mut fill = |table: &Table| {
            let count = if most_rows > 1 && chance(10, rng) {
                0
            } else {
                rng.usize(most_rows.div_ceil(3)..=most_rows)
            };
            let mut rows: Vec<Vec<Datum>> = Vec::with_capacity(count);
            for _ in 0..count {
                let repeat = rng.choice(&rows).filter(|_| chance(12, rng)).cloned();
                rows.push(repeat.unwrap_or_else(|| {
                    table.columns().iter().map(|column| pools.cell(column, rng)).collect()
                }));
            }
            (table.clone(), rows)
        };
        Self { tables: tables.iter().map(&mut fill).collect(), seed: rng.u64(..) }
    }

    pub(super) fn evaluator(&self) -> Evaluator {
        const BUDGET: u64 = 50_000;
        thread_local!(static BASE: Evaluator = Evaluator::new(&Catalog::new()).fixed_draws(true).budget(BUDGET));
        let base = BASE.with(Evaluator::clone).seed(self.seed);
        self.tables
            .iter()
            .fold(base, |evaluator, (table, rows)| evaluator.with_rows(table, rows.iter().cloned()))
    }

    /// Each without one row, and then each with one plainer value.
    pub(super) fn simpler(&self) -> Vec<Self> {
        let edited = |table: usize, edit: &dyn Fn(&mut Vec<Vec<Datum>>)| {
            let mut copy = self.clone();
            edit(&mut copy.tables[table].1);
            copy
        };
        let (mut shorter, mut plain) = (Vec::new(), Vec::new());
        for (at, (table, rows)) in self.tables.iter().enumerate() {
            for (row, cells) in rows.iter().enumerate() {
                shorter.push(edited(at, &|rows| drop(rows.remove(row))));
                for (position, (cell, column)) in cells.iter().zip(table.columns()).enumerate() {
                    let values = plainer(&Value::new(column.data_type.clone(), cell.clone()));
                    plain.extend(
                        values
                            .iter()
                            .map(|value| edited(at, &|rows| rows[row][position] = value.datum().clone())),
                    );
                }
            }
        }
        shorter.into_iter().chain(plain).collect()
    }
}

struct Pools {
    sources: Vec<Value>,
    by_type: Vec<(DataType, Vec<Datum>)>,
    variety: usize,
    /// The share of NULLs, in percent.
    nulls: u8,
}

impl Pools {
    fn cell(&mut self, column: &ColumnDef, rng: &mut Rng) -> Datum {
        if !column.not_null && chance(self.nulls, rng) {
            return Datum::Null;
        }
        if let Some((_, pool)) = self.by_type.iter().find(|(data_type, _)| *data_type == column.data_type) {
            return pick(pool, rng);
        }
        let mut pool: Vec<Datum> = (0..self.variety).map(|_| self.value(&column.data_type, rng)).collect();
        let asks_for_sign =
            || self.sources.iter().any(|source| matches!(source.as_str(), Some("0.0" | "-0.0")));
        if column.data_type.is_floating() && chance(if asks_for_sign() { 75 } else { 25 }, rng) {
            pool.splice(..pool.len().min(2), [0.0, -0.0].map(Datum::Float));
        }
        self.by_type.push((column.data_type.clone(), pool));
        self.cell(column, rng)
    }

    fn value(&mut self, data_type: &DataType, rng: &mut Rng) -> Datum {
        let source = match (rng.u8(..10), rng.choice(&self.sources), rng.choice(&self.sources)) {
            (0..=4, Some(one), _) => Some(one.clone()),
            (5, Some(one), Some(other)) => combined(one, other, rng),
            _ => None,
        };
        let value = source
            .and_then(|source| related(&source, data_type, rng))
            .unwrap_or_else(|| sample(data_type, rng));
        self.sources.push(value.clone());
        value.into_datum()
    }
}
