//! The integration tests, in one binary so that they are linked once.
#![cfg(feature = "cli")]

mod allocations;
mod analyze;
mod analyze_errors;
mod cli;
mod equivalence;
mod evaluate;
mod functions;
mod generate;
mod packs;
mod print;
mod run;
mod run;
mod runtime;
mod validate;
