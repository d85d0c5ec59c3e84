//! The commands that take a while, and so run on a thread of their own: verify, trace and expand.

use std::path::PathBuf;
use std::slice;

use treewright_dsl::program::Header;
use treewright_dsl::{Diagnostic, Unit, check};

use super::answers::Answer;
use super::examples::{full_name, load};
use crate::authoring::examples::{Subject, prepared};
use crate::authoring::settings::{read_settings, split_settings};
use crate::cli::{Page, expand};
use crate::runtime::param::with_params;
use crate::verify::{Verdict, Verifier};
use crate::{LoadError, LoadedPack, Loader};

pub(super) const VERIFY: &str = "treewright.verify";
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
        TRACE => trace(&load(unit, loader).map_err(refusal)?, name, example),
        EXPAND => {
            let program = check(unit).map_err(|errors| refusal(errors.into()))?;
            let text = expand::printed(&program)?;
            let starts = [format!("fn __try_{name}("), format!("fn {name}("), format!(" {name}")];
            let is_item = |line: &str| !line.starts_with([' ', '/', '#']);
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

fn verify(pack: &LoadedPack, name: &str) -> Answer<Product> {
    let header = subject(pack, name)?.header(pack);
    let verifier = Verifier::by_host(pack).ok_or(
        "this program does not know what these trees mean: give an evaluation function to the pack's `Host`, and let the \
         crate's own binary be the server",
    )?;
    // The verifier goes by plain names, in the order of the files.
    let namesakes =
        Subject::named(pack).into_iter().filter(|one| matches!(one, Subject::Rule(_) | Subject::Law(_)));
    let earlier =
        namesakes.map(|one| one.header(pack)).filter(|one| one.name == header.name && one.span < header.span);
    let finding = verifier.retain_rules(|rule| rule == header.name).run().into_iter().nth(earlier.count());
    let finding = finding.ok_or_else(|| format!("`{name}` makes no claim that could be verified"))?;
    let notes: String = finding.caveats.iter().map(|caveat| format!("; {caveat}")).collect();
    Ok(match &finding.verdict {
        Verdict::Refuted(example) => {
            let summary = format!("`{name}` is refuted: {}", example.reason);
            let refutation =
                pack.program().error(header.name_span, format!("{summary}\n\n{}", example.evidence()));
            Product::Verdict { summary, refutation: Some(refutation) }
        }
        verdict => Product::Verdict {
            summary: format!("`{name}`: {verdict}, on {} cases{notes}", finding.cases),
            refutation: None,
        },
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
