//! Where the SQL of a command comes from, and the loop over its queries.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use clap::error::ErrorKind;
use rayon::prelude::*;

use crate::cli::{Console, Report, json};
use crate::sql::catalog::{Purpose, TimeZone, UserRules};
use crate::sql::limits::MAX_SCRIPT_BYTES;
use crate::sql::script::Step;
use crate::sql::{Catalog, Query, Script};

/// How many scripts' output is held back at a time.
const SCRIPTS_PER_ROUND: usize = 256;

/// The arguments that name SQL scripts.
#[derive(clap::Args)]
pub(super) struct Inputs {
    /// Spark SQL scripts; `-`, or none, reads standard input
    #[arg(value_name = "FILE.sql", value_hint = ValueHint::FilePath)]
    scripts: Vec<PathBuf>,

    /// A script given as text, in place of files
    #[arg(short, long, value_name = "SQL", conflicts_with = "scripts", allow_hyphen_values = true)]
    command: Option<String>,

    /// Tables, views and functions that every script starts with
    #[arg(long, value_name = "FILE.sql", value_hint = ValueHint::FilePath)]
    schema: Option<PathBuf>,
}

/// How a command goes through its scripts.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    /// Whether a failure is a JSON object on standard output, and not a message on standard error.
    pub(super) json: bool,
    /// Whether several scripts are handled at once.
    pub(super) parallel: bool,
    pub(super) purpose: Purpose,
    pub(super) user_rules: UserRules,
}

/// Why a query has no answer.
pub(super) type Failure = Box<dyn std::error::Error>;

impl Inputs {
    /// Calls `answer` with the name and the text of each script, and prints the reports in order. A failure stops
    /// nothing, except in the schema.
    pub(super) fn for_each_script(
        &self,
        mode: Mode,
        console: &mut Console,
        answer: impl Fn(&str, &str, Script, &mut Report) + Sync,
    ) -> io::Result<()> {
        if mode.purpose == Purpose::Script && self.scripts.len() > 1 {
            let message =
                "--format script takes one script, since each is optimized for a session of its own\n";
            clap::Error::raw(ErrorKind::TooManyValues, message).exit()
        }
        let mut catalog = Catalog::for_purpose(mode.purpose, mode.user_rules);
        if let Some(path) = &self.schema {
            catalog = match declarations(catalog, path, mode) {
                Ok(catalog) => catalog,
                Err(report) => return console.print(report),
            };
        }
        if mode.purpose == Purpose::Script {
            // The schema is not submitted with the script.
            catalog.session_mut().set_zone(TimeZone::Unknown, None);
        }
        let run = |source: &Source| {
            let (name, mut report) = (source.name(), Report::default());
            match source.read() {
                Ok(text) => answer(&name, &text, Script::new(catalog.clone(), &name, &text), &mut report),
                Err(error) => mode.report_failure(&name, error, &mut report),
            }
            report
        };
        let sources = self.sources();
        if !mode.parallel || sources.len() == 1 {
            return sources.iter().try_for_each(|source| console.print(run(source)));
        }
        sources.chunks(SCRIPTS_PER_ROUND).try_for_each(|round| {
            let reports: Vec<Report> = round.par_iter().map(run).collect();
            reports.into_iter().try_for_each(|report| console.print(report))
        })
    }

    fn sources(&self) -> Vec<Source<'_>> {
        match &self.command {
            Some(text) => vec![Source::Text(text)],
            None if !self.scripts.is_empty() => self.scripts.iter().map(|path| Source::at(path)).collect(),
            None if io::stdin().is_terminal() => {
                let message = "no SQL to read: name a file, use -c, or pipe a script in\n";
                clap::Error::raw(ErrorKind::MissingRequiredArgument, message).exit()
            }
            None => vec![Source::Stdin],
        }
    }
}

impl Mode {
    /// Calls `answer` with each query of a script, and `stored` with that of each write that it has carried out.
    /// Reports each statement that fails.
    pub(super) fn for_each_query(
        self,
        source: &str,
        mut script: Script,
        report: &mut Report,
        stored: impl Fn(&Query, &mut Report),
        mut answer: impl FnMut(&Query, &mut Report) -> Result<(), Failure>,
    ) {
        while let Some(step) = script.step() {
            match step {
                Step::Done => {}
                Step::Stored(query) => stored(&query, report),
                Step::Unread(unread) => self.report_failure(source, unread.error, report),
                Step::Query(query) => {
                    answer(&query, report).unwrap_or_else(|error| self.report_failure(source, error, report));
                }
            }
        }
    }

    fn report_failure(self, source: &str, error: impl Display, report: &mut Report) {
        if self.json {
            report.line(json!({ "source": source, "error": error.to_string() }));
            report.fail();
        } else {
            report.error(error);
        }
    }
}

/// The catalog that a schema file declares, or a report of all its errors.
fn declarations(catalog: Catalog, path: &Path, mode: Mode) -> Result<Catalog, Report> {
    let source = Source::at(path);
    let name = source.name();
    let errors = match source.read() {
        Ok(text) => {
            let mut script = Script::schema(catalog, &name, &text);
            let errors: Vec<String> = script.by_ref().filter_map(|x| Some(x.err()?.to_string())).collect();
            if errors.is_empty() {
                return Ok(script.into_catalog());
            }
            errors
        }
        Err(error) => vec![error],
    };
    let mut report = Report::default();
    errors.iter().for_each(|error| mode.report_failure(&name, error, &mut report));
    Err(report)
}

enum Source<'a> {
    File(&'a Path),
    Text(&'a str),
    Stdin,
}

impl<'a> Source<'a> {
    fn at(path: &'a Path) -> Self {
        if path == "-" { Source::Stdin } else { Source::File(path) }
    }

    fn name(&self) -> String {
        match self {
            Source::File(path) => path.display().to_string(),
            Source::Text(_) => "<command>".to_owned(),
            Source::Stdin => "<stdin>".to_owned(),
        }
    }

    fn read(&self) -> Result<String, String> {
        let name = self.name();
        let mut bytes = Vec::new();
        let most = MAX_SCRIPT_BYTES as u64 + 1;
        let read = match self {
            Source::Text(text) => return Ok((*text).to_owned()),
            Source::File(path) => File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)),
            Source::Stdin => io::stdin().take(most).read_to_end(&mut bytes),
        };
        read.map_err(|error| format!("cannot read {name}: {error}"))?;
        if bytes.len() > MAX_SCRIPT_BYTES {
            return Err(format!("{name} is larger than the limit of {MAX_SCRIPT_BYTES} bytes"));
        }
        String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            format!("{name}:{line}: the text is not UTF-8")
        })
    }
}
