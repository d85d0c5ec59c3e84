//! What is known of an operand before the query runs.

use super::{DataType, Value};

/// An operand or argument as type resolution sees it: its type and, if it is a constant, its value.
#[derive(Clone, Debug)]
pub(crate) struct Argument(Known);

#[derive(Clone, Debug)]
enum Known {
    Type(DataType),
    Constant(Value),
    Literal(Value),
}

impl Argument {
    /// An argument that may have any value of this type.
    pub fn of_type(data_type: DataType) -> Self {
        Self(Known::Type(data_type))
    }

    /// A constant expression with this value.
    pub fn constant(value: Value) -> Self {
        Self(Known::Constant(value))
    }

    /// A constant written as a literal. Beside a decimal, an integer literal counts only its own digits.
    pub fn literal(value: Value) -> Self {
        Self(Known::Literal(value))
    }

    /// The argument's type.
    pub fn data_type(&self) -> &DataType {
        match &self.0 {
            Known::Type(data_type) => data_type,
            Known::Constant(value) | Known::Literal(value) => value.data_type(),
        }
    }

    /// Its value, if it is a constant.
    pub fn value(&self) -> Option<&Value> {
        match &self.0 {
            Known::Type(_) => None,
            Known::Constant(value) | Known::Literal(value) => Some(value),
        }
    }

    pub(super) fn is_literal(&self) -> bool {
        matches!(self.0, Known::Literal(_))
    }
}
