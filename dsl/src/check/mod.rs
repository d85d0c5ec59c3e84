//! Syntax trees to a checked program.
//!
//! Each pack goes through the passes below, after the packs that it imports. No pass stops at an error:
//! what cannot be typed gets [`Type::Unknown`], which agrees with everything, so one slip gives one message.

mod body;
mod builtins;
mod bulk;
mod control;
mod coverage;
mod cursor;
mod declare;
mod define;
mod descent;
mod effects;
mod exprs;
mod foreign;
mod graph;
mod lowerings;
mod meanings;
mod mentions;
mod named_patterns;
mod names;
mod operators;
mod patterns;
mod promises;
mod rebinding;
mod resets;
mod schedules;
mod searches;
mod selectors;
mod twins;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

pub use coverage::covers;
pub(crate) use cursor::{Sight, look};
pub(crate) use names::built_in_types;
use names::{Entity, Namespace};

use crate::core::Lowering;
use crate::program::{FileId, Mention, Names, Pack, PackId, Program, Span, Type};
use crate::syntax::{Losses, Unit};
use crate::text::{Diagnostic, Diagnostics, Edit, File, MAX_ERRORS, nearest};

/// All that can be known of a pack, whether it has errors or not.
#[derive(Debug)]
pub struct Analysis {
    /// Every item that has a name. If there are errors, parts are missing or of unknown type, and it cannot run.
    pub program: Program,
    /// The errors of syntax and of types, in the order of files and lines.
    pub errors: Vec<Diagnostic>,
}

/// The program of a pack and all that it imports, if they have no errors.
pub fn check(unit: &Unit) -> Result<Program, Diagnostics> {
    let Analysis { program, errors } = analyze(unit);
    if errors.is_empty() { Ok(program) } else { Err(Diagnostics(errors)) }
}

/// Resolves and types a pack and all that it imports.
pub fn analyze(unit: &Unit) -> Analysis {
    analyze_with(Checker::default(), unit)
}

/// The errors of syntax and of types in one file. That takes every signature of the pack, and no other file's bodies.
pub fn errors_in(unit: &Unit, file: &Arc<File>) -> Vec<Diagnostic> {
    let mut errors = analyze_with(Checker { only: Some(file.clone()), ..Checker::default() }, unit).errors;
    errors.retain(|error| Arc::ptr_eq(&error.file, file));
    errors
}

fn analyze_with(mut checker: Checker, unit: &Unit) -> Analysis {
    let root = checker.pack(unit);
    // A fix is sure to keep the meaning only if the rest has one. An imported pack is not ours to change.
    let is_typed = checker.errors.is_empty();
    // The members of a family share their text.
    let mut mended = HashSet::new();
    checker.fixable.retain(|(file, error)| mended.insert((*file, error.range.clone(), error.help.clone())));
    for (file, mut error) in checker.fixable.drain(..) {
        if is_typed && !error.fix.is_empty() && checker.program[root].files.contains(&file) {
            error.help =
                error.help.map(|help| help + "\n`treewright check --fix` keeps what the rule does now");
        } else {
            error.fix.clear();
        }
        checker.errors.push((file, error));
    }
    let gave_up = checker.has_given_up();
    checker.errors.sort_by_key(|(file, error)| (*file, error.range.start));
    checker.errors.dedup_by(|(file, error), (same_file, same)| {
        (*file, &error.range, &error.message) == (*same_file, &same.range, &same.message)
    });
    let mut errors: Vec<Diagnostic> =
        checker.errors.into_iter().map(|(_, error)| error).take(MAX_ERRORS).collect();
    if gave_up {
        let message = format!("checking stopped at the limit of {MAX_ERRORS} errors");
        errors.push(Diagnostic::error(&File::new("", ""), 0..0, message));
    }
    checker.program.names = Names::new(checker.mentions);
    Analysis { program: checker.program, errors }
}

#[derive(Default)]
struct Checker {
    program: Program,
    /// By pack.
    namespaces: Vec<Namespace>,
    errors: Vec<(FileId, Diagnostic)>,
    /// The errors that come with a fix. They leave the program well typed.
    fixable: Vec<(FileId, Diagnostic)>,
    /// The constructors of the current pack that leave a field out, by their places.
    openings: HashMap<Span, resets::Opening>,
    mentions: Vec<Mention>,
    losses: Losses,
    /// The items of which a syntax error has left only the name.
    unreadable: HashSet<Entity>,
    /// The file of the item being checked.
    file: FileId,
    /// How many patterns and expressions have been lowered.
    sites: usize,
    /// The one name that an editor asks about. No body is checked then but the one around it.
    cursor: Option<cursor::Cursor>,
    /// The one file whose bodies are to be typed.
    only: Option<Arc<File>>,
}

impl Checker {
    fn pack(&mut self, unit: &Unit) -> PackId {
        if let Some((known, _)) = PackId::all(&self.program).find(|(_, pack)| pack.key == unit.key) {
            return known;
        }
        let imports = unit.imports.iter().map(|(path, import)| (path.clone(), self.pack(import))).collect();
        let files = (self.program.files.len()..).take(unit.source.files.len()).map(FileId).collect();
        self.program.packs.push(Pack {
            key: unit.key.clone(),
            files,
            imports,
            next_kind: 0,
            warnings: Vec::new(),
        });
        self.namespaces.push(Namespace::default());

        self.take_syntax_errors(unit);
        let mut items = self.declare_names(unit);
        self.declare_signatures(&items);
        self.note_bulk();
        if unit.is_interface {
            self.read_effects(&items);
        } else if let Some(only) = &self.only {
            items.retain(|item| Arc::ptr_eq(&self.program[item.file], only));
            self.define(&items);
        } else if self.cursor.is_none() {
            self.define(&items);
            self.define_promises(unit);
            self.check_meanings();
            self.check_schedules();
            self.check_effects();
            self.check_searches();
            self.check_foreign();
            let known = self.fixable.len();
            self.check_twins();
            if self.fixable.len() > known {
                // A variable cannot be renamed for two reasons at once.
                self.fixable[..known].iter_mut().for_each(|(_, error)| error.fix.clear());
            } else if self.errors.is_empty() {
                self.check_resets();
            }
        }
        self.program.root()
    }

    fn lower(&mut self) -> Lowering<'_> {
        Lowering { program: &self.program, sites: &mut self.sites }
    }

    fn take_syntax_errors(&mut self, Unit { source, .. }: &Unit) {
        self.losses.add(&source.losses);
        for error in &source.errors {
            let file = source.files.iter().position(|(file, _)| Arc::ptr_eq(file, &error.file));
            self.errors.push((FileId(self.program.files.len() + file.unwrap_or(0)), error.clone()));
        }
    }

    fn span(&self, range: &Range<usize>) -> Span {
        Span { file: self.file, start: range.start, end: range.end }
    }

    fn report(&mut self, span: Span, message: impl Into<String>, help: Option<String>) {
        if !self.has_given_up() {
            self.errors.push((span.file, Diagnostic { help, ..self.program.error(span, message) }));
        }
    }

    fn report_with_fix(&mut self, span: Span, message: String, help: String, fix: Vec<Edit>) {
        self.fixable
            .push((span.file, Diagnostic { fix, ..self.program.error(span, message).with_help(help) }));
    }

    fn warn(&mut self, span: Span, message: String, help: &str) {
        let warning = Diagnostic { warning: true, ..self.program.error(span, message).with_help(help) };
        let pack = self.program.root();
        self.program[pack].warnings.push((span, warning));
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
