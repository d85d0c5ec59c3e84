//! TPC-H tables as Parquet files in a temporary directory. Each is sorted by its first key.

use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int32Array, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::arrow::error::ArrowError;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::prelude::{ParquetReadOptions, SessionContext};
use tempfile::TempDir;
use tpchgen::generators::*;
use tpchgen_arrow::*;

use crate::Result;

type Batch = std::result::Result<RecordBatch, ArrowError>;

pub struct Tables {
    directory: TempDir,
    names: Vec<&'static str>,
    rows_per_group: usize,
}

impl Tables {
    fn new(scale: f64) -> Result<Self> {
        if !(0.001..=300.0).contains(&scale) {
            return Err("the scale factor is between 0.001 and 300".into());
        }
        // About 200 row groups in `lineitem`, at any scale.
        Ok(Self {
            directory: TempDir::new()?,
            names: Vec::new(),
            rows_per_group: (30_000.0 * scale) as usize,
        })
    }

    /// The eight tables of TPC-H.
    pub fn tpch(scale: f64) -> Result<Self> {
        let mut tables = Self { rows_per_group: 8192, ..Self::new(scale)? };
        tables.write("nation", NationArrow::new(NationGenerator::new(scale, 1, 1)))?;
        tables.write("region", RegionArrow::new(RegionGenerator::new(scale, 1, 1)))?;
        tables.write("part", PartArrow::new(PartGenerator::new(scale, 1, 1)))?;
        tables.write("supplier", SupplierArrow::new(SupplierGenerator::new(scale, 1, 1)))?;
        tables.write("partsupp", PartSuppArrow::new(PartSuppGenerator::new(scale, 1, 1)))?;
        tables.write("customer", CustomerArrow::new(CustomerGenerator::new(scale, 1, 1)))?;
        tables.write("orders", OrderArrow::new(OrderGenerator::new(scale, 1, 1)))?;
        tables.write("lineitem", LineItemArrow::new(LineItemGenerator::new(scale, 1, 1)))?;
        Ok(tables)
    }

    /// The columns of `orders` and `lineitem` that the missed rewrites read. Beside those of an order's lines,
    /// `lineitem` has the order's key as an `INT`, and a copy of it that is NULL in all but the first tenth.
    pub fn narrow(scale: f64) -> Result<Self> {
        let mut tables = Self::new(scale)?;
        let orders = OrderArrow::new(OrderGenerator::new(scale, 1, 1));
        tables.write("orders", orders.map(|batch| batch?.project(&[0, 1, 3])))?;
        let lines = LineItemArrow::new(LineItemGenerator::new(scale, 1, 1));
        tables.write("lineitem", lines.map(|batch| with_keys(&batch?, last_key(scale) / 10)))?;
        Ok(tables)
    }

    fn write(&mut self, name: &'static str, batches: impl Iterator<Item = Batch>) -> Result<()> {
        let mut batches = batches.peekable();
        let schema =
            batches.peek().and_then(|first| first.as_ref().ok()).ok_or("a table has no rows")?.schema();
        let properties = WriterProperties::builder().set_max_row_group_row_count(Some(self.rows_per_group));
        let mut writer =
            ArrowWriter::try_new(File::create(self.path(name))?, schema, Some(properties.build()))?;
        for batch in batches {
            writer.write(&batch?)?;
        }
        writer.close()?;
        self.names.push(name);
        Ok(())
    }

    fn path(&self, name: &str) -> String {
        self.directory.path().join(format!("{name}.parquet")).to_string_lossy().into_owned()
    }

    pub async fn register(&self, context: &SessionContext) -> Result<()> {
        for name in &self.names {
            context.register_parquet(*name, self.path(name), ParquetReadOptions::default()).await?;
        }
        Ok(())
    }
}

/// The greatest key of an order.
pub fn last_key(scale: f64) -> i64 {
    (6_000_000.0 * scale) as i64
}

fn with_keys(lines: &RecordBatch, sparse_below: i64) -> Batch {
    let keys = lines.column(0).as_primitive::<Int64Type>();
    let int_keys: Int32Array = keys.unary(|key| key as i32);
    let sparse_keys: Int64Array = keys.unary_opt(|key| (key < sparse_below).then_some(key));
    RecordBatch::try_from_iter_with_nullable([
        ("l_orderkey", lines.column(0).clone(), false),
        ("l_partkey", lines.column(1).clone(), false),
        ("l_linenumber", lines.column(3).clone(), false),
        ("l_extendedprice", lines.column(5).clone(), false),
        ("l_int_key", Arc::new(int_keys), false),
        ("l_sparse_key", Arc::new(sparse_keys), true),
    ])
}
