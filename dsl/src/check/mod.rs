//! Syntax trees to a checked program.
//!
//! Each pack goes through the passes below, after the packs that it imports. No pass stops at an error:
//! what cannot be typed gets [`Type::Unknown`], which agrees with everything, so one slip gives one message.

mod body;
mod builtins;
mod control;
mod coverage;
mod declare;
mod define;
mod effects;
mod exprs;
mod foreign;
mod graph;
mod names;
mod operators;
mod patterns;
mod schedules;

use std::ops::Range;

pub use coverage::covers;
pub use effects::effects;
use names::Namespace;

use crate::diagnostic::{Diagnostic, Diagnostics, nearest};
use crate::program::{FileId, Pack, PackId, Program, Span, Type};
use crate::source::{File, Unit};

/// Checking stops at this many errors, since each costs a search for a similar name.
const MAX_ERRORS: usize = 200;

/// Resolves and types a pack and all that it imports.
pub fn check(unit: &Unit) -> Result<Program, Diagnostics> {
    let mut checker =
        Checker { program: Program::default(), namespaces: Vec::new(), errors: Vec::new(), file: FileId(0) };
    checker.pack(unit);
    if checker.errors.is_empty() {
        return Ok(checker.program);
    }
    let gave_up = checker.has_given_up();
    checker.errors.sort_by_key(|(file, error)| (*file, error.range.start));
    checker.errors.dedup_by(|(file, error), (same_file, same)| {
        (*file, &error.range, &error.message) == (*same_file, &same.range, &same.message)
    });
    let mut errors: Vec<Diagnostic> = checker.errors.into_iter().map(|(_, error)| error).collect();
    if gave_up {
        let message = format!("checking stopped at the limit of {MAX_ERRORS} errors");
        errors.push(Diagnostic::error(&File::new("", ""), 0..0, message));
    }
    Err(Diagnostics(errors))
}

struct Checker {
    program: Program,
    /// By pack.
    namespaces: Vec<Namespace>,
    errors: Vec<(FileId, Diagnostic)>,
    /// The file of the item being checked.
    file: FileId,
}

impl Checker {
    fn pack(&mut self, unit: &Unit) -> PackId {
        if let Some((known, _)) = PackId::all(&self.program).find(|(_, pack)| pack.key == unit.key) {
            return known;
        }
        let imports = unit.imports.iter().map(|(path, import)| (path.clone(), self.pack(import))).collect();
        let files = (self.program.files.len()..).take(unit.source.files.len()).map(FileId).collect();
        self.program.packs.push(Pack { key: unit.key.clone(), files, imports, next_kind: 0 });
        self.namespaces.push(Namespace::default());

        let items = self.declare_names(unit);
        self.declare_signatures(&items);
        if unit.is_interface {
            self.read_effects(&items);
        } else {
            self.define(&items);
            self.check_schedules();
            self.check_effects();
            self.check_foreign();
        }
        self.program.root()
    }

    fn span(&self, range: &Range<usize>) -> Span {
        Span { file: self.file, start: range.start, end: range.end }
    }

    fn report(&mut self, span: Span, message: impl Into<String>, help: Option<String>) {
        if !self.has_given_up() {
            self.errors.push((span.file, Diagnostic { help, ..self.program.error(span, message) }));
        }
    }

    fn has_given_up(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    fn error(&mut self, range: &Range<usize>, message: impl Into<String>) {
        self.report(self.span(range), message, None);
    }

    fn error_with_help(&mut self, range: &Range<usize>, message: impl Into<String>, help: impl Into<String>) {
        self.report(self.span(range), message, Some(help.into()));
    }

    /// A type in backticks.
    fn show(&self, ty: &Type) -> String {
        format!("`{}`", self.program.type_name(ty))
    }
}

fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, candidates).map(|near| format!("did you mean `{near}`?"))
}

/// Whether two types are the same, as far as they are known.
fn agree(one: &Type, other: &Type) -> bool {
    if one == other || *one == Type::Unknown || *other == Type::Unknown {
        return true;
    }
    let (ours, theirs) = (one.parts(), other.parts());
    std::mem::discriminant(one) == std::mem::discriminant(other)
        && !ours.is_empty()
        && ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(ours, theirs)| agree(ours, theirs))
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
