//! Random schemas, rows and queries, as scripts that Spark accepts too.
//!
//! Every query has exactly one right answer, up to the order of rows and the sign of a zero: a limit has a
//! total order or is only counted, floating-point values are not summed, and so on. Columns and literals come
//! from small pools, so that rows match and rules fire.

mod choices;
mod database;
mod expr;
mod query;

use choices::Choices;
use database::Database;

/// Consecutive cases share their tables, which Spark is slow to create.
const CASES_PER_DATABASE: u64 = 10;

/// A query with its tables.
pub struct Case {
    /// `CREATE TABLE` and `INSERT` statements.
    pub setup: String,
    pub query: String,
    /// Whether some conjunct, subquery or column of the query can raise on some row. If not, every operation
    /// that could raise is guarded by a `CASE`.
    pub can_raise: bool,
    /// The choices that made the tables, and those that made the query.
    choices: [Vec<u32>; 2],
}

impl Case {
    /// Case number `index` of the series that `seed` names.
    pub fn new(seed: u64, index: u64) -> Case {
        let series = fastrand::Rng::with_seed(seed).u64(..);
        let choices = |number: u64| Choices::random(series.wrapping_add(number));
        Case::build(choices(2 * (index / CASES_PER_DATABASE)), choices(2 * index + 1))
    }

    fn build(mut for_tables: Choices, for_query: Choices) -> Case {
        let database = Database::new(&mut for_tables);
        let mut generator = query::Generator::new(&database, for_query);
        let query = generator.statement();
        let (can_raise, choices) = (generator.can_raise, [for_tables.made(), generator.choices.made()]);
        Case { setup: database.script, query, can_raise, choices }
    }

    pub fn script(&self) -> String {
        format!("{}{};\n", self.setup, self.query)
    }

    /// A case as short as can be found that still `fails`.
    pub fn shrink(mut self, fails: impl Fn(&Case) -> bool) -> Case {
        let size = |case: &Case| case.setup.len() + case.query.len();
        loop {
            let size_before = size(&self);
            for (part, width) in
                [1, 0].into_iter().flat_map(|part| [24, 12, 8, 6, 4, 3, 2, 1].map(|w| (part, w)))
            {
                let mut start = 0;
                while start < self.choices[part].len() {
                    let mut candidates = choices::simpler(&self.choices[part], start, width).map(|simpler| {
                        let mut choices = self.choices.clone();
                        choices[part] = simpler;
                        let [for_tables, for_query] = choices.map(Choices::replay);
                        Case::build(for_tables, for_query)
                    });
                    match candidates.find(|case| size(case) < size(&self) && fails(case)) {
                        Some(smaller) => self = smaller,
                        None => start += 1,
                    }
                }
            }
            if size(&self) == size_before {
                return self;
            }
        }
    }
}
