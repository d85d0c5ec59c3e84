//! The commands that take a while, and so run on a thread of their own: verify, prove, trace and expand.

use std::path::PathBuf;
use std::slice;

use treewright_dsl::program::Header;
use treewright_dsl::{Diagnostic, Unit, check};

use super::answers::Answer;
use super::examples::{full_name, load};
use crate::authoring::examples::{Subject, prepared};
use crate::authoring::settings::{read_settings, split_settings};
use crate::cli::prove::summary;
use crate::cli::{Page, expand};
use crate::prove::{self, Prover, Solver};
use crate::runtime::param::with_params;
use crate::verify::{Counterexample, Verdict, Verifier};
use crate::{LoadError, LoadedPack, Loader};

pub(super) const VERIFY: &str = "treewright.verify";
pub(super) const PROVE: &str = "treewright.prove";
pub(super) const TRACE: &str = "treewright.trace";
pub(super) const EXPAND: &str = "treewright.expand";

/// What a command has for the user.
pub(super) enum Product {
    Verdict {
        summary: String,
        refutation: Option<Diagnostic>,
    },
    /// For the browser.
    Page {
        name: PathBuf,
        text: String,
    },
    /// For the editor, at this line.
    Source {
        name: PathBuf,
        text: String,
        line: u32,
    },
}

/// Runs a command on the item of this name, or on its example at a position.
pub(super) fn run(
    command: &str,
    unit: &Unit,
    loader: &Loader,
    name: &str,
    example: usize,
) -> Answer<Product> {
    let refusal = |error: LoadError| {
        let first = error.mistakes.first().map_or_else(|| error.to_string(), |first| first.message.clone());
        format!("the pack cannot run: {first}")
    };
    match command {
        VERIFY => verify(&load(unit, loader).map_err(refusal)?, name),
        PROVE => prove(&load(unit, loader).map_err(refusal)?, name),
        TRACE => trace(&load(unit, loader).map_err(refusal)?, name, example),
        EXPAND => {
            let program = check(unit).map_err(|errors| refusal(errors.into()))?;
            let text = expand::printed(&program)?;
            let starts = [format!("fn __try_{name}("), format!("fn {name}("), format!(" {name}")];
            let is_item =
                |line: &str| !line.starts_with([' ', '/', '#']) || line.starts_with("    pub(super) fn ");
            let line = starts
                .iter()
                .find_map(|start| text.lines().position(|line| is_item(line) && line.contains(start)));
            let root = PathBuf::from(unit.source.files.first().map_or("", |(file, _)| &file.path));
            Ok(Product::Source { name: root.with_extension("rs"), line: line.unwrap_or(0) as u32, text })
        }
        _ => Err(format!("there is no command `{command}`")),
    }
}

fn subject(pack: &LoadedPack, name: &str) -> Answer<Subject> {
    let is_it = |header: &Header| full_name(pack.program(), &header.name, header.span) == name;
    let found = Subject::named(pack).into_iter().find(|subject| is_it(subject.header(pack)));
    found.ok_or_else(|| format!("the pack has no `{name}`"))
}

/// The rule or law of this name, and a verifier of it alone.
fn verifier<'p>(pack: &'p LoadedPack, name: &str) -> Answer<(&'p Header, Verifier<'p>)> {
    let header = subject(pack, name)?.header(pack);
    let mut verifier = Verifier::by_host(pack).ok_or(
        "this program does not know what these trees mean: write a `meaning`, or give an evaluation function to the pack's `Host` and let the \
         crate's own binary be the server",
    )?;
    verifier.targets.retain(|target| target.header(pack).span == header.span);
    Ok((header, verifier))
}

fn no_claim(name: &str) -> String {
    format!("`{name}` makes no claim that could be verified")
}

fn refuted(pack: &LoadedPack, header: &Header, name: &str, example: &Counterexample) -> Product {
    let summary = format!("`{name}` is refuted: {}", example.reason);
    let refutation = pack.program().error(header.name_span, format!("{summary}\n\n{}", example.evidence()));
    Product::Verdict { summary, refutation: Some(refutation) }
}

fn with_notes<'n>(verdict: String, notes: impl IntoIterator<Item = &'n String>) -> Product {
    Product::Verdict {
        summary: notes.into_iter().fold(verdict, |all, note| format!("{all}; {note}")),
        refutation: None,
    }
}

fn verify(pack: &LoadedPack, name: &str) -> Answer<Product> {
    let (header, verifier) = verifier(pack, name)?;
    let finding = verifier.run().pop().ok_or_else(|| no_claim(name))?;
    Ok(match &finding.verdict {
        Verdict::Refuted(example) => refuted(pack, header, name, example),
        verdict => with_notes(format!("`{name}`: {verdict}, on {} cases", finding.cases), &finding.caveats),
    })
}

fn prove(pack: &LoadedPack, name: &str) -> Answer<Product> {
    let ((header, verifier), solver) = (verifier(pack, name)?, Solver::find(None)?);
    let proof = Prover::new(pack, verifier, &solver).run(&|| {}).0.pop().ok_or_else(|| no_claim(name))?;
    Ok(match &proof.verdict {
        prove::Verdict::Refuted(example) => refuted(pack, header, name, example),
        verdict => with_notes(
            format!("`{name}`: {verdict}, {}", summary(&proof)),
            proof.scope.iter().chain(&proof.notes),
        ),
    })
}

fn trace(pack: &LoadedPack, name: &str, position: usize) -> Answer<Product> {
    let subject = subject(pack, name)?;
    let example =
        subject.declaration(pack).1.get(position).ok_or_else(|| format!("`{name}` has no such example"))?;
    let executor = subject.executor(pack).ok_or_else(|| format!("`{name}` rewrites no tree"))?;
    let (settings, text) = split_settings(&example.input);
    let run = read_settings(pack, &settings).and_then(|params| {
        with_params(&params, || {
            Ok(prepared(pack, &subject.trees(pack), text)?.node.node()?.rewrite(&executor.with_trace(true)))
        })
    });
    let run = run.map_err(|obstacle| obstacle.to_string())?;
    let mut page = Page::new(slice::from_ref(pack));
    page.add_any(name, &example.input, &run);
    Ok(Product::Page { name: format!("trace-{name}.html").into(), text: page.finish().unwrap_or_default() })
}
