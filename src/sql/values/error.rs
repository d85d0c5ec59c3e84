//! Errors raised while a query runs.

use std::fmt;

use super::Datum;

/// An error raised by evaluation, under the name that Spark gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvalError {
    class: &'static str,
    message: String,
}

impl EvalError {
    const UNSUPPORTED: &str = "NOT_EVALUATED";
    const OVER_BUDGET: &str = "EVALUATION_LIMIT";

    /// An error of a Spark error class, such as `DIVIDE_BY_ZERO`.
    pub fn new(class: &'static str, message: impl Into<String>) -> Self {
        Self { class, message: message.into() }
    }

    /// The error class.
    pub fn class(&self) -> &str {
        self.class
    }

    /// What went wrong, without the class.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether the evaluator gave up, so that nothing is known of what Spark would do.
    pub fn is_inconclusive(&self) -> bool {
        matches!(self.class, Self::UNSUPPORTED | Self::OVER_BUDGET)
    }

    /// What `try_cast` and the other `try_` functions make of an error.
    pub(crate) fn into_null(self) -> Result<Datum, Self> {
        if self.is_inconclusive() { Err(self) } else { Ok(Datum::Null) }
    }

    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(Self::UNSUPPORTED, format!("treewright cannot evaluate {what}"))
    }

    pub(crate) fn over_limit(limit: impl fmt::Display, unit: &str) -> Self {
        Self::new(Self::OVER_BUDGET, format!("evaluation passed the limit of {limit} {unit}"))
    }

    pub(crate) fn overflow(what: impl fmt::Display) -> Self {
        Self::new("ARITHMETIC_OVERFLOW", format!("{what} overflow"))
    }

    pub(crate) fn divide_by_zero() -> Self {
        Self::new("DIVIDE_BY_ZERO", "division by zero")
    }

    /// Only a plan built by hand can give an operation a value of the wrong type.
    pub(crate) fn ill_typed() -> Self {
        Self::unsupported("an operation on a value of the wrong type")
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.class, self.message)
    }
}

impl std::error::Error for EvalError {}
