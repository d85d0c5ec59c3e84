//! How large SQL may be. Past a limit, a statement is refused with an error that names it.

/// The bytes in one script.
pub const MAX_SCRIPT_BYTES: usize = 32 << 20;

/// The levels of brackets, `CASE` and prefix operators in the text of a statement.
pub const MAX_NESTING: usize = 2_000;

/// The operators in one statement. This bounds a chain of `AND` or `OR`.
pub const MAX_OPERATORS: usize = 2_000_000;

/// The queries in one statement: each `SELECT`, `VALUES` and `TABLE`.
pub const MAX_QUERIES: usize = 250_000;

/// The values in the rows of `VALUES` in one statement. Only `run` reads those of a plain `INSERT`.
pub const MAX_VALUES: usize = 1_000_000;

/// The depth of a plan with its expressions, once views and common table expressions are expanded.
pub const MAX_PLAN_DEPTH: usize = 25_000;

/// The table reads of a query, with views and common table expressions counted at each use.
pub const MAX_TABLE_READS: usize = 100_000;

/// The columns that a query defines: one for each column of each table read, and for each computed one.
pub const MAX_COLUMNS: usize = 10_000_000;

/// The expression nodes of a query, counting each copy that `BETWEEN`, `CASE` or a view makes.
pub const MAX_EXPRESSION_NODES: usize = 10_000_000;

/// The grouping sets of one `GROUP BY`.
pub const MAX_GROUPING_SETS: usize = 4_096;

/// The levels of `ARRAY`, `MAP` and `STRUCT` in a type.
pub const MAX_TYPE_NESTING: usize = 1_000;

/// The columns of one select list once `*` is expanded.
pub const MAX_WIDTH: usize = 200_000;
