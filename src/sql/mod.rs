//! Spark SQL: text to plan, the standard pack, and plan to text.
