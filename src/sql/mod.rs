//! Spark SQL: text to plan, the standard pack, and plan to text.

mod evaluate;
mod functions;
mod values;

pub use evaluate::{Determinacy, Evaluator, Rows, evaluate_constant};
pub use functions::{
    Frame, FrameBound, FrameUnits, Function, FunctionBuilder, FunctionKind, Signature, Syntax,
};
pub use values::{Argument, Arithmetic, DataType, Datum, EvalError, IntervalUnit, StructField, Value};

pub(crate) mod authoring;
mod optimizer;
mod primitives;
#[cfg(feature = "cli")]
pub(crate) mod provenance;
mod table;

pub use authoring::loader;
pub use optimizer::Optimizer;
use primitives::*;
#[doc(hidden)]
pub use rules::__pack;
pub use rules::{
    Branch, Col, Comparison, Cte, CteId, Expr, ExprKind, Field, Generator, Item, JoinKind, Plan, PlanKind,
    SortKey, TableColumn, When,
};
pub use table::{ColumnDef, Table};

pub mod limits;
pub(crate) mod print;
mod validate;

pub use print::{TableRead, TooManyReads};
pub use validate::validate;

mod domain;

pub use domain::Queries;

mod analyze;
mod catalog;
pub mod dataframe;
mod error;
mod parse;
mod script;

pub use catalog::Catalog;
pub use error::SqlError;
pub use script::{Analysis, Query, Script, plan};

crate::rules! {
    /// The standard pack: its trees, properties, rules and batches. A rule file imports it with
    /// `use treewright::sql`.
    pub mod rules = "rules/sql/pack.rules"
}
