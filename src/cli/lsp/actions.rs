//! What can be done at a place. Some editors have no lenses, so each lens is an action too.

use std::ops::Range;

use gen_lsp_types as lsp;
use serde_json::json;
use treewright_dsl::Edit;
use treewright_dsl::ide::{Declaration, Kind, fix};
use treewright_dsl::program::{FileId, RuleKind, Symbol};

use super::answers::Answer;
use super::commands::{EXPAND, PROVE, TRACE, VERIFY};
use super::examples::{Outcome, Verdict, full_name};
use super::runs::Runs;
use super::workspace::{Checked, Workspace};

/// A file with the results of its examples.
struct Subject<'a> {
    checked: &'a Checked,
    file: FileId,
    uri: &'a lsp::Uri,
    runs: &'a Runs,
}

pub(super) fn actions(
    workspace: &Workspace,
    runs: &Runs,
    params: lsp::CodeActionParams,
) -> Answer<Vec<lsp::CodeAction>> {
    let (checked, file) = workspace.file(&params.text_document)?;
    let subject = Subject { checked: &checked, file, uri: &params.text_document.uri, runs };
    let (lines, text) = (workspace.lines(&checked, file), &checked.snapshot.program[file]);
    let chosen = lines.offsets(params.range);
    let on_chosen_lines = |range: &Range<usize>| {
        text.line_of(range.start) <= text.line_of(chosen.end)
            && text.line_of(chosen.start) <= text.line_of(range.end)
    };
    let errors = checked.diagnostics.iter().filter(|one| checked.id_of(&one.file) == Some(file));
    let mut fixes: Vec<(String, Vec<Edit>)> =
        errors.filter(|one| on_chosen_lines(&one.range)).filter_map(fix).collect();
    let mut commands = Vec::new();
    for item in subject.items().iter().filter(|item| on_chosen_lines(&item.span.range())) {
        let examples = subject.outcome(item, true).map_or(&[][..], |outcome| &outcome.examples);
        let acceptable = examples.iter().filter_map(|example| {
            let (range, new) = example.acceptance.clone()?;
            Some((on_chosen_lines(&example.range), Edit { file: text.clone(), range, text: new }))
        });
        let acceptable: Vec<(bool, Edit)> = acceptable.collect();
        let here: Vec<Edit> =
            acceptable.iter().filter(|(is_here, _)| *is_here).map(|(_, edit)| edit.clone()).collect();
        let has_others = here.len() < acceptable.len();
        fixes.extend((!here.is_empty()).then(|| ("Accept this result".to_owned(), here)));
        let all = || {
            (
                format!("Accept the results of `{}`", item.name),
                acceptable.into_iter().map(|(_, edit)| edit).collect(),
            )
        };
        fixes.extend(has_others.then(all));
        let example = subject.examples(item).iter().position(|example| on_chosen_lines(&example.range));
        commands.extend(subject.commands(item, example.unwrap_or(0)));
    }
    let fixes = fixes.into_iter().map(|(title, edits)| lsp::CodeAction {
        title,
        kind: Some(lsp::CodeActionKind::QuickFix),
        edit: Some(workspace.edit(&checked, &edits)),
        ..Default::default()
    });
    let commands = commands.into_iter().map(|(title, command)| lsp::CodeAction {
        title,
        command: Some(command),
        ..Default::default()
    });
    let is_wanted = |action: &lsp::CodeAction| {
        params
            .context
            .only
            .as_ref()
            .is_none_or(|kinds| action.kind.as_ref().is_some_and(|kind| kinds.contains(kind)))
    };
    Ok(fixes.chain(commands).filter(is_wanted).collect())
}

pub(super) fn lenses(
    workspace: &Workspace,
    runs: &Runs,
    params: lsp::CodeLensParams,
) -> Answer<Vec<lsp::CodeLens>> {
    let (checked, file) = workspace.file(&params.text_document)?;
    let subject = Subject { checked: &checked, file, uri: &params.text_document.uri, runs };
    let (lines, mut lenses) = (workspace.lines(&checked, file), Vec::new());
    for item in subject.items() {
        let tally = subject
            .outcome(&item, false)
            .map(|outcome| lsp::Command::new(tally(outcome), None, String::new(), None));
        let commands = subject
            .commands(&item, 0)
            .into_iter()
            .filter(|_| item.kind == Kind::Rule)
            .map(|(_, command)| command);
        let range = lines.range(item.name_span.range());
        lenses.extend(
            tally.into_iter().chain(commands).map(|command| lsp::CodeLens::new(range, Some(command), None)),
        );
    }
    Ok(lenses)
}

fn tally(outcome: &Outcome) -> String {
    let counts = [(Verdict::Passed, "passed"), (Verdict::Failed, "failed"), (Verdict::NotRun, "not run")]
        .map(|(verdict, word)| {
            (outcome.examples.iter().filter(|example| example.verdict == verdict).count(), word)
        });
    let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"));
    parts.collect::<Vec<_>>().join(", ")
}

impl Subject<'_> {
    /// The items and the laws.
    fn items(&self) -> Vec<Declaration<'_>> {
        let snapshot = &self.checked.snapshot;
        let with_laws = snapshot.outline(self.file).into_iter().flat_map(|item| {
            let laws = snapshot.members(item.symbol).into_iter().filter(|member| member.kind == Kind::Rule);
            [item].into_iter().chain(laws)
        });
        with_laws.collect()
    }

    fn name(&self, item: &Declaration<'_>) -> String {
        full_name(&self.checked.snapshot.program, item.name, item.span)
    }

    /// Only a result for the very text that is there now can be accepted.
    fn outcome(&self, item: &Declaration<'_>, must_be_current: bool) -> Option<&Outcome> {
        let run = self.runs.latest.get(&self.checked.root)?;
        let key = (self.checked.paths[self.file.0].clone(), self.name(item));
        run.outcomes.get(&key).filter(|_| !must_be_current || run.is_current(&key))
    }

    /// Those that rewrite a tree.
    fn examples(&self, item: &Declaration<'_>) -> &[treewright_dsl::program::Example] {
        let program = &self.checked.snapshot.program;
        match item.symbol {
            Symbol::Rule(id) if program[id].kind != RuleKind::Lint => &program[id].examples,
            Symbol::Batch(id) => &program[id].examples,
            Symbol::Pipeline(id) => &program[id].examples,
            _ => &[],
        }
    }

    /// Each with its title as an action. `example` is the one to trace.
    fn commands(&self, item: &Declaration<'_>, example: usize) -> Vec<(String, lsp::Command)> {
        let name = self.name(item);
        let makes_claim = match item.symbol {
            Symbol::Rule(id) => self.checked.snapshot.program[id].kind != RuleKind::Lint,
            other => matches!(other, Symbol::Law(..)),
        };
        let program = &self.checked.snapshot.program;
        let has_meaning = match item.symbol {
            Symbol::Rule(id) => program.meanings(&program[id].tree).next().is_some(),
            other => matches!(other, Symbol::Law(id, _) if program[id].holds.is_some()),
        };
        let all = [
            (makes_claim, VERIFY, "Verify", format!("Verify `{name}`")),
            (makes_claim && has_meaning, PROVE, "Prove", format!("Prove `{name}`")),
            (
                !self.examples(item).is_empty(),
                TRACE,
                "Trace",
                format!("Show the trace of example {} of `{name}`", example + 1),
            ),
            (!matches!(item.symbol, Symbol::Law(..)), EXPAND, "Rust", format!("Show the Rust of `{name}`")),
        ];
        let each = all.into_iter().filter(|(applies, ..)| *applies).map(|(_, command, short, title)| {
            let arguments = vec![json!(self.uri), json!(name), json!(example)];
            (title, lsp::Command::new(short.to_owned(), None, command.to_owned(), Some(arguments)))
        });
        each.collect()
    }
}
