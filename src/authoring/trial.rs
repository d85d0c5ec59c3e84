//! What came of an example: how to report that, and how to write it down.

use std::ops::Range;

use treewright_dsl::Diagnostic;
use treewright_dsl::program::{Example, Expected, Header};

use crate::interpret::value::lacks_rust;
use crate::runtime::notation::quoted;
use crate::{Fault, LoadedPack, Run, Stop};

/// What to say of a run in which a set of facts reached its limits.
pub(crate) const CUT_SHORT: &str = "inference was cut short: a set of facts reached its limits, so `entails` may be false of what does follow";

/// An example, and what came of it.
pub(crate) struct Trial<'p> {
    pub(crate) header: &'p Header,
    pub(crate) example: &'p Example,
    pub(crate) result: Result<Effect, Obstacle>,
    /// Whether a set of facts ran out of room on the way.
    pub(super) cut_short: bool,
}

/// What an item did with an example's input.
pub(crate) enum Effect {
    Fired {
        result: String,
        /// Whether the example expects this result, however it writes it.
        as_expected: bool,
    },
    /// With the reason, if the example expects otherwise.
    Unchanged(String),
}

/// Why an example has no result.
pub(crate) enum Obstacle {
    Unreadable(String),
    /// It calls an `extern fn` that this program lacks.
    LacksRust(String),
    Failed(String),
}

/// A rule of the run that called an `extern fn` which this program lacks, with its fault.
pub(crate) fn rule_without_rust<T>(run: &Run<T>) -> Option<(&str, &Fault)> {
    let searched = run.searches.iter().flat_map(|search| &search.faults);
    let stopped = match &run.stop {
        Stop::Failed { rule, fault } => Some((&**rule, fault)),
        _ => None,
    };
    searched.map(|(rule, _, fault)| (&**rule, fault)).chain(stopped).find(|(_, fault)| lacks_rust(fault))
}

impl From<Fault> for Obstacle {
    fn from(fault: Fault) -> Self {
        if lacks_rust(&fault) { Self::LacksRust(fault.to_string()) } else { Self::Failed(fault.to_string()) }
    }
}

impl From<crate::LoadError> for Obstacle {
    fn from(error: crate::LoadError) -> Self {
        Self::Unreadable(error.messages().collect())
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Unreadable(reason) | Self::LacksRust(reason) | Self::Failed(reason)) = self;
        f.write_str(reason)
    }
}

impl Effect {
    /// `means_it` says whether another text stands for the same result.
    pub(super) fn fired(example: &Example, result: String, means_it: impl FnOnce(&str) -> bool) -> Self {
        let as_expected = matches!(&example.expected, Expected::Text(expected)
            if without_trailing_blanks(expected) == without_trailing_blanks(&result) || means_it(expected));
        Self::Fired { result, as_expected }
    }
}

fn without_trailing_blanks(text: &str) -> String {
    text.trim_end().lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

impl Trial<'_> {
    /// What is wrong, pointing at the example. `None` if it passes.
    pub(crate) fn complaint(&self, pack: &LoadedPack) -> Option<Diagnostic> {
        let accept = Some("if the result is right, `test --accept` writes it down, as does `INSTA_UPDATE=always cargo test`".to_owned());
        let (problem, help) = match (&self.example.expected, &self.result) {
            (_, Err(_)) => ("cannot run this example", None),
            (Expected::Unchanged, Ok(Effect::Unchanged(_))) => return None,
            (Expected::Unchanged, Ok(Effect::Fired { .. })) => {
                ("fired on an example that it should leave unchanged", None)
            }
            (Expected::Text(_), Ok(Effect::Unchanged(_))) => ("did not fire on this example", None),
            (Expected::Text(_), Ok(Effect::Fired { as_expected: true, .. })) => return None,
            (Expected::Text(_), Ok(Effect::Fired { .. })) => {
                ("gives another result than this example expects", accept)
            }
            (Expected::Pending, _) => ("has an example with no expected result", accept),
        };
        let help = if self.cut_short { Some(CUT_SHORT.to_owned()) } else { help };
        Some(Diagnostic { help, ..self.error(pack, problem) })
    }

    /// Why an example that passes may not show what it seems to.
    #[cfg(feature = "commands")]
    pub(crate) fn doubt(&self, pack: &LoadedPack) -> Option<Diagnostic> {
        self.cut_short.then(|| self.warning(pack, "passes this example without all the facts", CUT_SHORT))
    }

    #[cfg(feature = "commands")]
    pub(crate) fn warning(&self, pack: &LoadedPack, problem: &str, help: &str) -> Diagnostic {
        Diagnostic { warning: true, ..self.error(pack, problem).with_help(help) }
    }

    fn error(&self, pack: &LoadedPack, problem: &str) -> Diagnostic {
        let range = self.example.range.start..self.example.input_end;
        let message = format!("`{}` {problem}", self.header.name);
        Diagnostic::error(&pack.program()[self.header.span.file], range, message)
    }

    /// A complaint as text, with the reason why the rule did not run or did not fire.
    pub(crate) fn explain(&self, complaint: &Diagnostic) -> String {
        match &self.result {
            Err(obstacle) => format!("{}\n{obstacle}", complaint.headline()),
            Ok(Effect::Unchanged(reason)) if !reason.is_empty() => {
                format!("{}\n{reason}", complaint.headline())
            }
            Ok(_) => complaint.headline(),
        }
    }

    /// The lines of the result. `- ` marks those that were only expected, and `+ ` those that were not.
    pub(crate) fn diff(&self) -> Vec<String> {
        let expected = if let Expected::Text(text) = &self.example.expected { text } else { "" };
        match &self.result {
            Ok(Effect::Unchanged(_)) if self.example.expected == Expected::Pending => {
                vec!["+ unchanged".to_owned()]
            }
            Err(_) | Ok(Effect::Unchanged(_)) => Vec::new(),
            Ok(Effect::Fired { result: actual, .. }) => {
                let (expected, actual) = (without_trailing_blanks(expected), without_trailing_blanks(actual));
                let diff = similar::TextDiff::from_lines(&expected, &actual);
                diff.iter_all_changes()
                    .map(|change| format!("{} {}", change.tag(), change.value().trim_end()))
                    .collect()
            }
        }
    }

    /// The edit of `text`, the rule's file, that writes the outcome down. Whether a rule should fire at all
    /// is the author's to say, so there is none where the example disagrees with it on that. Nor is there one
    /// for an outcome that lacked some facts.
    pub(crate) fn acceptance(&self, text: &str) -> Option<(Range<usize>, String)> {
        let (start, end) = (self.example.input_end, self.example.range.end);
        match (&self.example.expected, &self.result) {
            _ if self.cut_short => None,
            (Expected::Pending, Ok(Effect::Unchanged(_))) => Some((start..start, " unchanged".to_owned())),
            (Expected::Pending, Ok(Effect::Fired { result: actual, .. })) => {
                Some((start..start, format!(" => {}", string_at(text, start, actual))))
            }
            (Expected::Text(_), Ok(Effect::Fired { result: actual, .. })) => {
                let start = self.example.expected_start;
                Some((start..end, string_at(text, start, actual)))
            }
            _ => None,
        }
    }
}

/// The most readable string with this content, to stand at a position of a file.
fn string_at(text: &str, position: usize, content: &str) -> String {
    const QUOTES: &str = r#"""""#;
    let plain =
        !content.contains(QUOTES) && !content.contains('\r') && !content.starts_with(char::is_whitespace);
    if plain && content.contains('\n') {
        let line = &text[text[..position].rfind('\n').map_or(0, |newline| newline + 1)..position];
        let indent = &line[..line.len() - line.trim_start().len()];
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let lines: String = content
            .lines()
            .map(|line| format!("{indent}    {line}").trim_end().to_owned() + newline)
            .collect();
        format!("{QUOTES}{newline}{lines}{indent}{QUOTES}")
    } else if plain && content.contains(['"', '\\']) && !content.ends_with('"') {
        format!("{QUOTES}{content}{QUOTES}")
    } else {
        quoted(content)
    }
}
