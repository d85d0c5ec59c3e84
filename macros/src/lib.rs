//! The macro that compiles rule files.
