//! All that is wrong with the open packs, as the protocol has it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gen_lsp_types::{
    Diagnostic as Shown, DiagnosticRelatedInformation, DiagnosticSeverity as Severity, Location, Range,
};
use treewright_dsl::ide::errors_in;
use treewright_dsl::program::Span;
use treewright_dsl::{Diagnostic, Unit};

use super::examples::Verdict;
use super::positions::{Encoding, Lines, moved};
use super::runs::{Run, Runs};
use super::workspace::{Checked, Workspace};

/// In bytes. A smaller pack is checked whole within a few milliseconds.
const LARGE_PACK: usize = 50_000;

pub(super) type ByFile = BTreeMap<PathBuf, Vec<Shown>>;

pub(super) fn all(workspace: &Workspace, runs: &Runs) -> ByFile {
    let mut found = ByFile::new();
    for checked in workspace.checked.values().filter(|checked| !workspace.scratch.holds(&checked.root)) {
        let mut pack = Gathering { workspace, checked, found: &mut found };
        checked.diagnostics.iter().for_each(|one| pack.add(one, severity(one), "treewright", &[]));
        if let Some(run) = runs.latest.get(&checked.root).filter(|_| checked.snapshot.errors.is_empty()) {
            pack.add_run(run);
        }
    }
    for (path, reason) in &workspace.unreadable {
        found.entry(path.clone()).or_default().push(shown(
            Range::default(),
            Severity::Error,
            "treewright",
            reason,
        ));
    }
    found
}

/// The errors that a file of a large pack has by itself, if it has any. They are known long before all others.
pub(super) fn first_errors(
    unit: &Unit,
    path: &Path,
    encoding: Encoding,
    has_mark: bool,
) -> Option<Vec<Shown>> {
    let files = || unit.source.files.iter().map(|(file, _)| file);
    let is_large = files().map(|file| file.text.len()).sum::<usize>() > LARGE_PACK;
    // Without an import, each of its names would be an error.
    let has_imports =
        unit.source.imports().iter().all(|path| unit.imports.iter().any(|(own, _)| own == path));
    let file = files().find(|file| is_large && has_imports && Path::new(&file.path) == path)?;
    let (errors, lines) = (errors_in(unit, file), Lines::new(&file.text, encoding, has_mark));
    let each = errors
        .iter()
        .map(|one| shown(lines.range(one.range.clone()), Severity::Error, "treewright", &message(one)));
    Some(each.collect::<Vec<Shown>>()).filter(|all| !all.is_empty())
}

fn message(diagnostic: &Diagnostic) -> String {
    // An action does what `--fix` would.
    let help =
        diagnostic.help.iter().flat_map(|help| help.lines()).filter(|line| !line.contains("check --fix"));
    help.fold(diagnostic.message.clone(), |message, line| format!("{message}\nhelp: {line}"))
}

fn severity(diagnostic: &Diagnostic) -> Severity {
    if diagnostic.warning { Severity::Warning } else { Severity::Error }
}

fn shown(range: Range, severity: Severity, source: &str, message: &str) -> Shown {
    let (severity, source) = (Some(severity), Some(source.to_owned()));
    Shown::new(range, severity, None, None, source, message.to_owned().into(), None, None, None)
}

struct Gathering<'a> {
    workspace: &'a Workspace,
    checked: &'a Checked,
    found: &'a mut ByFile,
}

impl Gathering<'_> {
    fn add_run(&mut self, run: &Run) {
        for example in run.outcomes.values().flat_map(|outcome| &outcome.examples) {
            let Some(remark) = &example.remark else { continue };
            let level = if example.verdict == Verdict::NotRun { Severity::Hint } else { severity(remark) };
            self.add(remark, level, "example", &example.misses);
            let line = self.place(remark).map(|(_, location)| location.range.start.line + 1);
            if let Some((miss, line)) = example.misses.first().zip(line) {
                let message = format!("the example on line {line} stops here: {}", miss.message);
                self.add(&Diagnostic { message, ..miss.clone() }, Severity::Information, "why not", &[]);
            }
        }
        run.remarks.iter().for_each(|one| self.add(one, severity(one), "example", &[]));
        run.refutations.iter().for_each(|one| self.add(one, severity(one), "verify", &[]));
    }

    fn add(&mut self, diagnostic: &Diagnostic, severity: Severity, source: &str, related: &[Diagnostic]) {
        let Some((path, location)) = self.place(diagnostic) else { return };
        let related = related.iter().filter_map(|one| {
            let message = one.message.lines().next()?.to_owned();
            Some(DiagnosticRelatedInformation::new(self.place(one)?.1, message))
        });
        let related_information = Some(related.collect::<Vec<_>>()).filter(|all| !all.is_empty());
        let one =
            Shown { related_information, ..shown(location.range, severity, source, &message(diagnostic)) };
        let of_file = self.found.entry(path).or_default();
        // Two packs may share a file.
        if !of_file.contains(&one) {
            of_file.push(one);
        }
    }

    /// Where a diagnostic lies now. It may be about an earlier text, or about none.
    fn place(&self, diagnostic: &Diagnostic) -> Option<(PathBuf, Location)> {
        let Self { workspace, checked, .. } = self;
        let program = &checked.snapshot.program;
        let file = checked.snapshot.files().filter(|file| program[*file].path == diagnostic.file.path).last();
        let (file, range) = match file {
            Some(file) if !diagnostic.file.text.is_empty() => {
                (file, moved(diagnostic.range.clone(), &diagnostic.file.text, &program[file].text)?)
            }
            _ => (file.or(checked.file(Path::new(&checked.root)))?, 0..0),
        };
        let location =
            workspace.locations(checked, &[Span { file, start: range.start, end: range.end }]).pop()?;
        Some((checked.paths[file.0].clone(), location))
    }
}
