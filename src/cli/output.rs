//! What a command prints, and the exit status that follows from it.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use treewright_dsl::Diagnostic;

use crate::LoadError;

const HEADING: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The output of one piece of work, held back so that work done in parallel is printed in order.
#[derive(Default)]
pub struct Report {
    pieces: Vec<Piece>,
    failed: bool,
}

enum Piece {
    Line(Style, String),
    Verbatim(String),
    Gap,
    Diagnostic(Style, &'static str, String),
}

impl Report {
    /// Adds text and a line break to standard output.
    pub fn line(&mut self, text: impl Display) {
        self.styled(Style::new(), text);
    }

    /// As [`line`](Self::line), but in a style where colour is on.
    pub(crate) fn styled(&mut self, style: Style, text: impl Display) {
        self.pieces.push(Piece::Line(style, text.to_string()));
    }

    /// Adds text to standard output, with no line break after it.
    pub fn verbatim(&mut self, text: String) {
        self.pieces.push(Piece::Verbatim(text));
    }

    /// Adds a line of a diff, in the colour of its sign.
    pub(crate) fn diff_line(&mut self, line: &str) {
        let colour = match line.get(..2) {
            Some("- ") => Some(AnsiColor::Red.into()),
            Some("+ ") => Some(AnsiColor::Green.into()),
            _ => None,
        };
        self.styled(Style::new().fg_color(colour), line);
    }

    /// Adds errors and warnings about rule files to standard error.
    pub(crate) fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let message = diagnostic.headline();
            if diagnostic.warning { self.warning(message) } else { self.error(message) }
        }
    }

    pub(crate) fn errors(&mut self, error: &LoadError) {
        error.messages().for_each(|message| self.error(message));
    }

    /// Adds a heading, set off from whatever was printed before it.
    pub fn heading(&mut self, text: impl Display) {
        self.pieces.push(Piece::Gap);
        self.styled(HEADING, text);
    }

    /// Adds an explanation: under a heading among text, or on standard error beside output that a program reads.
    pub(crate) fn section(&mut self, among_text: bool, heading: &str, text: impl Display) {
        if among_text {
            self.heading(heading);
            self.line(text);
        } else {
            self.note(text);
        }
    }

    /// Adds a note to standard error. It is no warning.
    pub fn note(&mut self, message: impl Display) {
        self.pieces.push(Piece::Diagnostic(HEADING, "note", message.to_string()));
    }

    /// Adds a warning to standard error.
    pub fn warning(&mut self, message: impl Display) {
        self.pieces.push(Piece::Diagnostic(WARNING, "warning", message.to_string()));
    }

    /// Adds an error to standard error, and makes the command fail.
    pub fn error(&mut self, message: impl Display) {
        self.pieces.push(Piece::Diagnostic(ERROR, "error", message.to_string()));
        self.fail();
    }

    /// Makes the command fail if there is a warning.
    pub fn deny_warnings(&mut self) {
        self.failed |= self.pieces.iter().any(|piece| matches!(piece, Piece::Diagnostic(_, "warning", _)));
    }

    /// Makes the command exit with status 1.
    pub fn fail(&mut self) {
        self.failed = true;
    }
}

/// Standard output and standard error.
#[derive(Default)]
pub struct Console {
    printed: bool,
    failed: bool,
}

impl Console {
    /// Prints a report. The error is that of standard output: there is nobody to tell about the other.
    pub fn print(&mut self, report: Report) -> io::Result<()> {
        self.failed |= report.failed;
        let mut stdout = io::stdout().lock();
        let (on_stdout, on_stderr) = (AutoStream::choice(&stdout), AutoStream::choice(&io::stderr()));
        for piece in report.pieces {
            match piece {
                Piece::Line(style, text) => {
                    let style = allowed(style, on_stdout);
                    writeln!(stdout, "{style}{text}{style:#}")?;
                    self.printed = true;
                }
                Piece::Verbatim(text) => stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())?,
                Piece::Gap if self.printed => writeln!(stdout)?,
                Piece::Gap => {}
                Piece::Diagnostic(style, level, message) => {
                    let style = allowed(style, on_stderr);
                    let _ = writeln!(io::stderr(), "{style}{level}:{style:#} {}", message.trim_end());
                }
            }
        }
        Ok(())
    }

    /// The exit status. A reader that has seen enough and closed the pipe is no failure.
    pub(crate) fn finish(mut self, written: io::Result<()>) -> ExitCode {
        if let Err(error) = written
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            let mut report = Report::default();
            report.error(format_args!("cannot write the output: {error}"));
            let _ = self.print(report);
        }
        if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// Styles are left out, not stripped afterwards: stripping would also alter the strings in a query.
fn allowed(style: Style, choice: ColorChoice) -> Style {
    if choice == ColorChoice::Never { Style::new() } else { style }
}
