//! The standard pack on a few kinds of query: `cargo bench --bench optimizer`.

use std::error::Error;
use std::time::{Duration, Instant};

use treewright::sql::{Catalog, Optimizer};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 501;

const SCHEMA: &str = "
    CREATE TABLE trips (id BIGINT, rider BIGINT, station INT, day DATE, minutes INT, fare DECIMAL(8,2), note STRING);
    CREATE TABLE riders (id BIGINT, name STRING, plan STRING, joined DATE);
    CREATE TABLE stations (id INT, name STRING, district INT, docks INT);
    CREATE TABLE districts (id INT, name STRING);";

const QUERIES: [(&str, &str); 4] = [
    ("one table", "SELECT id, fare FROM trips WHERE year(day) = 2024 AND minutes + 1 > 30"),
    (
        "four joins",
        "SELECT d.name, sum(t.fare) FROM trips t, riders r, districts d, stations s
         WHERE t.rider = r.id AND t.station = s.id AND s.district = d.id AND r.plan IN ('day', 'week') AND s.id < 50
         GROUP BY d.name ORDER BY 2 DESC LIMIT 10",
    ),
    (
        "subqueries",
        "SELECT name FROM riders r WHERE id < 1000
         AND EXISTS (SELECT * FROM trips WHERE rider = r.id AND fare > 2 * (SELECT avg(fare) FROM trips))
         AND 3 < (SELECT count(*) FROM trips WHERE rider = r.id)",
    ),
    (
        "a CTE read twice",
        "WITH yearly AS (SELECT station, year(day) AS y, count(*) AS n FROM trips GROUP BY 1, 2)
         SELECT s.name, b.n - a.n FROM yearly a JOIN yearly b USING (station) JOIN stations s ON s.id = station
         WHERE a.y = 2023 AND b.y = 2024",
    ),
];

fn main() -> Result<(), Box<dyn Error>> {
    let (catalog, optimizer) = (Catalog::from_sql(SCHEMA)?, Optimizer::new());
    for (name, query) in QUERIES {
        let mut times: Vec<Duration> = Vec::new();
        for _ in 0..RUNS {
            // A fresh plan each time, since nodes keep the facts that a run has computed.
            let plan = catalog.plan(query)?;
            let start = Instant::now();
            let run = optimizer.optimize(&plan);
            times.push(start.elapsed());
            drop(run);
        }
        times.sort_unstable();
        println!("{name}: median {:.1?} of {RUNS}", times[RUNS / 2]);
    }
    Ok(())
}
