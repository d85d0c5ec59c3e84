//! The integration tests, in one binary so that they are linked once.
#![cfg(feature = "cli")]

mod allocations;
mod analyze;
mod analyze_errors;
mod authoring;
mod back_ends;
mod cli;
mod constructs;
mod docs;
mod equivalence;
mod evaluate;
mod functions;
mod generate;
mod hidden;
mod house_rules;
mod language;
mod lsp;
mod migration;
mod optimizer;
mod packs;
mod parse;
mod print;
mod prove;
mod rule_files;
mod run;
mod runtime;
mod scale;
mod scripts;
mod sharing;
mod snapshots;
mod trace;
mod tuning;
mod unmodelled;
mod validate;
mod verify;
mod work;
