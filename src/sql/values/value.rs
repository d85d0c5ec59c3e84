//! Constants with their types.

use std::cmp::Ordering;

use super::{Arithmetic, DataType, Datum, EvalError, OnFailure, arithmetic, arithmetic_type, cast};

/// A constant with its type. As for [`Datum`], `==` is identity; [`Value::compare`] is SQL's comparison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    data_type: DataType,
    datum: Datum,
}

impl Value {
    /// Pairs a datum with its type, which it must fit.
    pub fn new(data_type: DataType, datum: Datum) -> Self {
        Self { data_type, datum }
    }

    /// The NULL of a type.
    pub fn null(data_type: DataType) -> Self {
        Self::new(data_type, Datum::Null)
    }

    /// The value's type.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The value without its type.
    pub fn datum(&self) -> &Datum {
        &self.datum
    }

    /// Drops the type.
    pub(crate) fn into_datum(self) -> Datum {
        self.datum
    }

    /// Whether this is NULL.
    pub fn is_null(&self) -> bool {
        self.datum.is_null()
    }

    /// The value of a boolean that is not NULL.
    pub fn as_bool(&self) -> Option<bool> {
        if let Datum::Boolean(truth) = self.datum { Some(truth) } else { None }
    }

    /// The value of an integer that is not NULL.
    pub fn as_i64(&self) -> Option<i64> {
        match self.datum {
            Datum::Int(number) if self.data_type.is_integral() => Some(number),
            _ => None,
        }
    }

    /// The text of a string that is not NULL.
    pub fn as_str(&self) -> Option<&str> {
        if let Datum::String(text) = &self.datum { Some(text) } else { None }
    }

    /// SQL's comparison, or `None` if either value is NULL or their types differ.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        let comparable = !self.is_null() && !other.is_null() && self.data_type == other.data_type;
        comparable.then(|| self.datum.compare(&other.datum))
    }

    /// `CAST(self AS to)`
    pub fn cast(&self, to: &DataType) -> Result<Value, EvalError> {
        Ok(Self::new(to.clone(), cast(&self.datum, &self.data_type, to, OnFailure::Raise)?))
    }

    /// `try_cast(self AS to)`. Its only errors are [inconclusive](EvalError::is_inconclusive).
    pub fn try_cast(&self, to: &DataType) -> Result<Value, EvalError> {
        Ok(Self::new(to.clone(), cast(&self.datum, &self.data_type, to, OnFailure::Null)?))
    }

    /// Applies an operator to two numbers: both of one type, or any two decimals.
    pub(crate) fn arithmetic(&self, op: Arithmetic, right: &Value) -> Result<Value, EvalError> {
        let result = arithmetic_type(op, &self.data_type, &right.data_type);
        let datum = arithmetic::apply(op, self, right, &result)?;
        Ok(Self::new(result, datum))
    }

    /// The negation of a number or an interval.
    pub(crate) fn negate(&self) -> Result<Value, EvalError> {
        Ok(Self::new(self.data_type.clone(), arithmetic::negate(self)?))
    }
}

macro_rules! value_from {
    ($($rust:ty => $data_type:ident as $datum:ident,)*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::new(DataType::$data_type, Datum::$datum(value.into()))
            }
        }
    )*};
}

value_from! {
    bool => Boolean as Boolean,
    i8 => TinyInt as Int,
    i16 => SmallInt as Int,
    i32 => Int as Int,
    i64 => BigInt as Int,
    f32 => Float as Float,
    f64 => Double as Float,
    &str => String as String,
    String => String as String,
}
