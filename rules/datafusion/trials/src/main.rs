//! Measures the pack on Parquet, and runs it on Ballista. The pack's tests are here too.

mod benchmark;
mod cluster;
mod data;
mod queries;
#[cfg(test)]
mod tests;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::array_value_to_string;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: trials missed SCALE | trials tpch SCALE | trials ballista";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["missed", scale] => benchmark::missed(scale.parse()?).await,
        ["tpch", scale] => benchmark::tpch(scale.parse()?).await,
        ["ballista"] => cluster::demonstrate().await,
        _ => Err(USAGE.into()),
    }
}

/// A result as sorted lines of text.
fn rows(batches: &[RecordBatch]) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for batch in batches {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|column| {
                if column.is_null(row) { Ok("NULL".to_owned()) } else { array_value_to_string(column, row) }
            });
            rows.push(cells.collect::<std::result::Result<Vec<_>, _>>()?.join(" | "));
        }
    }
    rows.sort();
    Ok(rows)
}
