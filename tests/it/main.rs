//! The integration tests, in one binary so that they are linked once.

mod analyze;
mod analyze_errors;
mod evaluate;
mod functions;
mod run;
