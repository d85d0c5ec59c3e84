mod authoring;
mod examples;
mod generate;
mod plans;
mod results;
mod tables;

use tables::session;
