//! Spark SQL: text to plan, the standard pack, and plan to text.

mod functions;
mod values;

pub use functions::{
    Frame, FrameBound, FrameUnits, Function, FunctionBuilder, FunctionKind, Signature, Syntax,
};
pub use values::{Argument, Arithmetic, DataType, Datum, EvalError, IntervalUnit, StructField, Value};
