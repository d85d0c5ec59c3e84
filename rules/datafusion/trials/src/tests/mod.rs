mod authoring;
mod generate;
mod plans;
mod results;

use datafusion::prelude::{SessionConfig, SessionContext};
use treewright_datafusion::Optimizer;

/// A session with the tables `t0`, `t1` and `t2`, which have NULLs, duplicates, zeros of both signs and the
/// extremes of their types.
async fn session(optimizer: Option<&Optimizer>) -> SessionContext {
    let context = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
    optimizer.inspect(|optimizer| optimizer.install(&context));
    let mut random = fastrand::Rng::with_seed(7);
    for table in 0..3 {
        let rows = (0..24).map(|_| generate::row(&mut random)).collect::<Vec<_>>().join(", ");
        let columns = "CAST(column1 AS BIGINT) a, CAST(column2 AS BIGINT) b, CAST(column3 AS INT) i, \
                       CAST(column4 AS VARCHAR) s, CAST(column5 AS DOUBLE) f";
        context
            .sql(&format!("CREATE TABLE t{table} AS SELECT {columns} FROM (VALUES {rows})"))
            .await
            .unwrap();
    }
    context
}
