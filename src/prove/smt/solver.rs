//! The solver, as a process for each goal. Only a clean `unsat` is a proof.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use super::script::Script;

/// How much of an answer is read.
const LONGEST_ANSWER: u64 = 1 << 22;

/// About how many of its own units of work a solver does in a second.
const Z3_WORK_PER_SECOND: f64 = 2e6;
const CVC5_WORK_PER_SECOND: f64 = 2e5;

/// The limit on work gives the same verdicts on every machine. The clock is for a solver that ignores it.
const DEADLINE_PER_SECOND_OF_WORK: u32 = 12;

/// An SMT solver on this machine.
#[derive(Debug)]
pub(crate) struct Solver {
    program: OsString,
    is_cvc5: bool,
    /// Its name and version.
    version: String,
    /// The most work for one goal.
    pub limit: Duration,
    /// Where to save each goal.
    pub emit: Option<PathBuf>,
    emitted: AtomicUsize,
}

/// How much of the limit a goal gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::prove) enum Effort {
    Glance,
    Full,
}

pub(super) enum Reply {
    Unsatisfiable,
    /// With the values that were asked for.
    Satisfiable(String),
    /// It says `unknown` before it has used up its limit.
    Unknown,
    OutOfTime,
    Failed(String),
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.version)
    }
}

impl Solver {
    /// The given program, or else `z3` or `cvc5` on the path.
    pub fn find(given: Option<&OsStr>) -> Result<Self, String> {
        match given {
            Some(program) => Self::at(program)
                .map_err(|error| format!("cannot run the solver `{}`: {error}", program.to_string_lossy())),
            None => Self::at("z3".as_ref()).or_else(|_| Self::at("cvc5".as_ref())).map_err(|_| {
                "there is no solver: neither `z3` nor `cvc5` is on the path. `pip install z3-solver` installs one, and \
                 `--solver` names one elsewhere. `verify` needs none"
                    .to_owned()
            }),
        }
    }

    fn at(program: &OsStr) -> io::Result<Self> {
        let answer = run(Command::new(program).arg("--version"), "", Duration::from_secs(30))?;
        let (_, text) = answer.ok_or(io::ErrorKind::TimedOut)?;
        let line = text.lines().next().unwrap_or_default().to_lowercase();
        let name = ["z3", "cvc5"].into_iter().find(|name| line.contains(name));
        let name = name.ok_or_else(|| io::Error::other("its `--version` names neither z3 nor cvc5"))?;
        let number = line.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        Ok(Self {
            program: program.to_owned(),
            is_cvc5: name == "cvc5",
            version: format!("{name} {}", number.unwrap_or("of an unknown version")),
            limit: Duration::from_secs(5),
            emit: None,
            emitted: AtomicUsize::new(0),
        })
    }

    /// `wanted` are the names whose values a model is to give.
    pub(super) fn ask(
        &self,
        label: &str,
        script: &Script<'_>,
        body: &str,
        wanted: &[String],
        effort: Effort,
    ) -> Reply {
        let limit = if effort == Effort::Glance { self.limit / 20 } else { self.limit };
        let logic = if script.is_all_bits && !script.has_floats() { "QF_UFBV" } else { "ALL" };
        let values =
            if wanted.is_empty() { String::new() } else { format!("(get-value ({}))\n", wanted.join(" ")) };
        let label: String =
            label.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).take(50).collect();
        let text = format!(
            "; {label}\n(set-option :produce-models true)\n(set-logic {logic})\n{body}(check-sat)\n{values}"
        );
        if let Err(error) = self.save(&label, &text) {
            return Reply::Failed(error.to_string());
        }
        let text = text + if wanted.is_empty() { "(get-info :reason-unknown)\n" } else { "" };
        if self.is_cvc5 || !script.has_quantifiers {
            return self.once(&text, limit, &[]);
        }
        // Instances of the terms at hand settle most goals at once. Looking for a model finds the others.
        match self.once(&text, limit / 2, &["auto_config=false", "smt.mbqi=false", "smt.case_split=3"]) {
            Reply::Unknown | Reply::OutOfTime => {
                self.once(&text, limit / 2, &["auto_config=false", "smt.case_split=3"])
            }
            reply => reply,
        }
    }

    fn once(&self, text: &str, limit: Duration, z3_options: &[&str]) -> Reply {
        let mut command = Command::new(&self.program);
        let work = |rate: f64| (limit.as_secs_f64() * rate).clamp(1.0, f64::from(u32::MAX)) as u32;
        if self.is_cvc5 {
            command.args([
                "--lang=smt2",
                "--strings-exp",
                &format!("--rlimit-per={}", work(CVC5_WORK_PER_SECOND)),
            ]);
        } else {
            command
                .args(["-in", "-smt2", "-memory:4096", &format!("rlimit={}", work(Z3_WORK_PER_SECOND))])
                .args(z3_options);
        }
        match run(&mut command, text, self.limit.saturating_mul(DEADLINE_PER_SECOND_OF_WORK)) {
            Ok(Some((has_exited, answer))) => read(has_exited, &answer),
            Ok(None) => Reply::OutOfTime,
            Err(error) => Reply::Failed(error.to_string()),
        }
    }

    fn save(&self, label: &str, text: &str) -> io::Result<()> {
        let Some(directory) = &self.emit else { return Ok(()) };
        let path = directory.join(format!("{label}-{}.smt2", self.emitted.fetch_add(1, Ordering::Relaxed)));
        fs::write(&path, text)
            .map_err(|error| io::Error::other(format!("cannot write `{}`: {error}", path.display())))
    }
}

/// An error before the verdict may have cost an assertion, so the verdict must come first. One after it only says
/// that there is no model, or no reason to give up.
fn read(has_exited: bool, answer: &str) -> Reply {
    let (verdict, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    match verdict.trim() {
        _ if !has_exited => Reply::Failed("it crashed".to_owned()),
        "unsat" => Reply::Unsatisfiable,
        "sat" => Reply::Satisfiable(rest.to_owned()),
        "unknown" if rest.contains("incomplete") => Reply::Unknown,
        "unknown" | "timeout" => Reply::OutOfTime,
        "" => Reply::Failed("it gave no answer".to_owned()),
        other if other.contains("resource limit") || other.contains("canceled") => Reply::OutOfTime,
        other => {
            Reply::Failed(format!("it said `{}`", other.chars().take(200).collect::<String>().escape_debug()))
        }
    }
}

/// Whether a program ended by itself, and what it wrote. `None` if it was stopped at the deadline.
fn run(command: &mut Command, input: &str, deadline: Duration) -> io::Result<Option<(bool, String)>> {
    // Through files, since a pipe would make either side wait for the other.
    let (mut question, mut answer) = (tempfile::tempfile()?, tempfile::tempfile()?);
    question.write_all(input.as_bytes())?;
    question.rewind()?;
    let mut child = command.stdin(question).stdout(answer.try_clone()?).stderr(Stdio::null()).spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        } else if start.elapsed() > deadline {
            child.kill()?;
            return child.wait().map(|_| None);
        }
        thread::sleep((start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    };
    let mut bytes = Vec::new();
    answer.rewind()?;
    answer.take(LONGEST_ANSWER).read_to_end(&mut bytes)?;
    // Both solvers exit with 1 after an error that they have reported.
    Ok(Some((matches!(status.code(), Some(0 | 1)), String::from_utf8_lossy(&bytes).into_owned())))
}
