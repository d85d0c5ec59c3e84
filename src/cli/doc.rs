//! `treewright doc`

use std::collections::HashMap;
use std::io;
use std::path::Path;

use treewright_dsl::program::{
    BatchEntry, BatchId, Direction, Example, Expected, FileId, Header, Program, Repetition, RuleId, RuleKind,
    Span, Stage,
};
use treewright_dsl::signature;

use super::inputs::RuleFile;
use super::prove::summary;
use super::{Console, Tool};
use crate::Loader;
use crate::pack::Checked;
use crate::prove::{Prover, Solver};
use crate::verify::Verifier;

const EXAMPLES: &str = "\
Example:
  treewright doc rules/sql/pack.rules > docs/rules.md";

/// Print a pack's reference in Markdown, from its doc comments and examples
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: RuleFile,
    /// Run `prove`, and give the verdict of each rule and law. It needs a solver
    #[arg(long)]
    prove: bool,
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    args.file.print(tool, console, |checked| {
        let verdicts = if args.prove { verdicts(checked, &args.file.loader(tool))? } else { HashMap::new() };
        Ok(reference(checked, &verdicts))
    })
}

/// A sentence for each rule and law of the named files, by the place of its name.
fn verdicts(
    Checked { program, named, .. }: &Checked,
    loader: &Loader,
) -> Result<HashMap<Span, String>, String> {
    let solver = Solver::find(None)?;
    let root = &program[program[program.root()].files[0]].path;
    let pack = loader.load(root).map_err(|error| error.to_string())?;
    let mut verifier =
        Verifier::by_host(&pack).ok_or("there is nothing to prove: no tree has a `meaning`")?;
    verifier.targets.retain(|target| named.contains(&target.header(&pack).span.file));
    let proofs = Prover::new(&pack, verifier, &solver).run(&|| {}).0.into_iter().map(|proof| {
        let scope = proof.scope.as_ref().map(|scope| format!(" ({scope})")).unwrap_or_default();
        (proof.span, format!("Verdict: **{}**, {}{scope}.", proof.verdict, summary(&proof)))
    });
    Ok(proofs.collect())
}

/// A chapter for each file, with its rules, schedules and `pub` items in the order of the file.
fn reference(Checked { program, named, .. }: &Checked, verdicts: &HashMap<Span, String>) -> String {
    let mut entries = entries(program);
    entries.sort_by_key(|(header, _)| header.span.start);
    let mut blocks = vec![
        "# Rule reference".to_owned(),
        "Written by `treewright doc` from the rule files. Edit those, not this page.".to_owned(),
    ];
    if named.len() > 1 {
        let links =
            named.iter().map(|file| file_name(program, *file)).map(|name| format!("- {}", link(&name)));
        blocks.push(links.collect::<Vec<_>>().join("\n"));
    }
    for file in named {
        blocks.extend([
            format!("## {}", code(&file_name(program, *file))),
            opening_comment(&program[*file].text),
        ]);
        for (header, details) in entries.iter().filter(|(header, _)| header.span.file == *file) {
            blocks.extend([format!("### {}", code(&header.name)), header.doc.clone()]);
            blocks.extend(verdicts.get(&header.name_span).into_iter().chain(details).cloned());
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// Each documented item, with the blocks that follow its doc comment.
fn entries(program: &Program) -> Vec<(&Header, Vec<String>)> {
    let mut homes: HashMap<RuleId, Vec<String>> = HashMap::new();
    for (id, batch) in BatchId::all(program) {
        for rule in program.rules_of(id) {
            homes.entry(rule).or_default().push(link(&batch.header.name));
        }
    }
    let rules = RuleId::all(program).map(|(id, rule)| {
        let form = match rule.kind {
            RuleKind::Plain => "A rule",
            RuleKind::Early => "An `early` rule",
            RuleKind::Altering => "An `altering` rule",
            RuleKind::Lint => "A lint",
        };
        let tree = program.type_name(&rule.tree);
        let homes = homes.get(&id).map(|homes| format!(", in {}", homes.join(" and "))).unwrap_or_default();
        (&rule.header, vec![format!("{form} over `{tree}`{homes}."), examples(&rule.examples)])
    });
    let lowering_rules = program.lowering_rules.iter().map(|rule| {
        let lowering = code(&program[rule.lowering].header.name);
        (&rule.header, vec![format!("A rule for {lowering}."), examples(&rule.examples)])
    });
    let inferences = program.inferences.iter().flat_map(|inference| {
        let laws = inference.laws.iter().map(|law| {
            (&law.header, vec![format!("Part of {}.", link(&inference.header.name)), examples(&law.examples)])
        });
        let fact = program.type_name(&inference.fact);
        laws.chain([(&inference.header, vec![format!("An inference over `{fact}`.")])])
    });
    let batches = program.batches.iter().map(|batch| {
        let direction = if batch.direction == Direction::TopDown { "top-down" } else { "bottom-up" };
        let way = match (batch.repetition, batch.cost) {
            (Repetition::Once, _) => format!("once, {direction}"),
            (Repetition::Fixpoint, _) => format!("to a fixed point, {direction}"),
            (Repetition::Search, None) => "as a search for the smallest term".to_owned(),
            (Repetition::Search, Some(cost)) => format!("as a search by `{}`", program[cost].header.name),
        };
        let members = batch.entries.iter().map(|entry| match *entry {
            BatchEntry::Rule(rule) => mention(program, &program[rule].header),
            BatchEntry::Batch(inner) => mention(program, &program[inner].header),
        });
        let members = members.collect::<Vec<_>>().join(", ");
        (&batch.header, vec![format!("A batch that runs {way}: {members}."), examples(&batch.examples)])
    });
    let pipelines = (program.pipelines.iter()).map(|pipeline| {
        (
            &pipeline.header,
            vec![format!("A pipeline: {}.", stages(program, &pipeline.stages)), examples(&pipeline.examples)],
        )
    });

    let types =
        program.types.iter().map(|ty| (&ty.header, vec![fenced(program.text(ty.header.span).trim_end())]));
    let functions = program.functions.iter().map(|function| {
        (&function.header, vec![fenced(&signature(program, function)), examples(&function.examples)])
    });
    let contexts = program.contexts.iter().map(|context| {
        let (ty, tree) = (program.type_name(&context.ty), program.type_name(&context.tree));
        (&context.header, vec![fenced(&format!("pub context {}: {ty} over {tree}", context.header.name))])
    });
    let declarations = types.chain(functions).chain(contexts).filter(|(header, _)| header.public);
    rules
        .chain(lowering_rules)
        .chain(inferences)
        .chain(batches)
        .chain(pipelines)
        .chain(declarations)
        .collect()
}

fn stages(program: &Program, list: &[Stage]) -> String {
    let list = list.iter().map(|stage| match stage {
        Stage::Batch(batch) => mention(program, &program[*batch].header),
        Stage::Pipeline(pipeline) => mention(program, &program[*pipeline].header),
        Stage::Repeat(rounds, inner) => {
            format!("up to {rounds} rounds of ({})", crate::runtime::grow(|| stages(program, inner)))
        }
    });
    list.collect::<Vec<_>>().join(", ")
}

fn examples(examples: &[Example]) -> String {
    let texts = examples.iter().map(|Example { input, expected, .. }| match expected {
        Expected::Text(result) => format!("{input}\n=> {}", result.replace('\n', "\n   ")),
        Expected::Unchanged => format!("{input}\n(unchanged)"),
        Expected::Pending => input.clone(),
    });
    if examples.is_empty() { String::new() } else { fenced(&texts.collect::<Vec<_>>().join("\n\n")) }
}

/// The `//` lines with which a file starts.
fn opening_comment(text: &str) -> String {
    let lines = text.lines().map_while(|line| line.strip_prefix("//").filter(|line| !line.starts_with('/')));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// Relative to the pack's root, so that the page does not depend on where the command ran.
fn file_name(program: &Program, file: FileId) -> String {
    let (root, path) = (&program[program[program.root()].files[0]].path, Path::new(&program[file].path));
    let relative = Path::new(root).parent().and_then(|directory| path.strip_prefix(directory).ok());
    relative.unwrap_or(path).to_string_lossy().replace('\\', "/")
}

fn mention(program: &Program, header: &Header) -> String {
    if header.pack == program.root() { link(&header.name) } else { code(&header.name) }
}

/// A link to the heading of this name.
fn link(name: &str) -> String {
    let anchor = name.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"_-".contains(c), "");
    format!("[{}](#{})", code(name), anchor.to_lowercase())
}

/// More backticks than the text has in a row.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let (ticks, space) = (ticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn fenced(text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}text\n{}\n{fence}", text.replace("\r\n", "\n"))
}
