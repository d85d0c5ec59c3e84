//! `treewright rewrite`

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{io, iter, slice};

use clap::error::ErrorKind;
use treewright_dsl::program::{FunctionId, FunctionKind, Type};
use treewright_dsl::{nearest, read_file, signature};

use super::inputs::{Packs, one_root};
use super::picture::dot;
use super::switches::Switches;
use super::{Console, Questions, Report, Tool, json, trace};
use crate::authoring::lowerings::record;
use crate::authoring::placement::Places;
use crate::authoring::trial::{CUT_SHORT, rule_without_rust};
use crate::interpret::Value;
use crate::pack::text::Input;
use crate::pack::told_apart;
use crate::runtime::memo::with_table;
use crate::runtime::param::with_params;
use crate::{Batch, Executor, LintReport, LoadError, LoadedPack, Run, Stop};

const EXAMPLES: &str = r#"Examples:
  treewright rewrite algebra.rules 'Add(Num(0), Var("x"))'
  treewright rewrite algebra.rules 'Add(Num(1), Var("x"))' --why-not add_zero
  treewright rewrite algebra.rules 'Add(Num(0), Var("x"))' --trace
  treewright rewrite compiler.rules --input program.txt --lower code

The file's last pipeline runs. If it has none, its batches run in order, and then its other rules."#;

/// Rewrite a term of any tree that a rule file declares
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The rule file, or the directory of a pack. A crate's own program needs none
    #[arg(value_name = "FILE.rules")]
    first: Option<OsString>,

    /// The tree, written as in an example; `-` reads it from standard input
    term: Option<String>,

    /// Read the tree from this file
    #[arg(long, value_name = "FILE", conflicts_with = "term")]
    input: Option<PathBuf>,

    /// Give the rewritten tree to this lowering, and print what that makes of it
    #[arg(long, value_name = "LOWERING")]
    lower: Option<String>,

    /// Exit with status 1 if there is a warning, such as the report of a lint
    #[arg(long)]
    deny_warnings: bool,

    #[command(flatten)]
    switches: Switches,

    #[command(flatten)]
    questions: Questions,

    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    packs: Packs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// The result, written as the input is
    #[default]
    Text,
    /// One object, with the result, the rules that fired and the reports of lints
    Json,
    /// The tree before and after, or the classes of a search, for Graphviz
    Dot,
    /// A page that draws the tree and steps through the trace
    Html,
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    let missing = |what: &str| -> ! {
        clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("{what}\n")).exit()
    };
    let (file, term) = match (&args.first, &tool.default_file) {
        (Some(file), _) if args.term.is_some() || args.input.is_some() => (file.into(), args.term.clone()),
        (term, Some(root)) => (root.clone(), term.as_ref().map(|term| term.to_string_lossy().into_owned())),
        (Some(_), None) => missing("give a term after the rule file"),
        (None, None) => missing("give a rule file and a term"),
    };
    let (source, text) = match (&args.input, term) {
        (Some(path), _) => (path.to_string_lossy(), read_file(path)),
        (None, Some(term)) if term == "-" => ("standard input".into(), io::read_to_string(io::stdin())),
        (None, Some(term)) => ("<term>".into(), Ok(term)),
        (None, None) => missing("give a term, or `--input` with a file"),
    };
    let mut report = Report::default();
    let failure: Vec<String> = match text
        .map(|text| rewrite(args, tool, &file, (&source, &text), &mut report))
    {
        Ok(Ok(())) => Vec::new(),
        Ok(Err(error)) => {
            error.messages().map(|message| message.replacen("<term>:", &format!("{source}:"), 1)).collect()
        }
        Err(error) => vec![format!("cannot read {source}: {error}")],
    };
    if args.format == Format::Json && !failure.is_empty() {
        report.line(json!({ "source": &*source, "error": failure.join("\n") }));
    }
    failure.iter().for_each(|message| report.error(message));
    if args.deny_warnings {
        report.deny_warnings();
    }
    console.print(report)
}

fn rewrite(
    args: &Args,
    tool: &Tool,
    file: &Path,
    (source, text): (&str, &str),
    report: &mut Report,
) -> Result<(), LoadError> {
    let loader = args.packs.loader(tool);
    let pack = loader.load(one_root(&loader, file)?)?;
    let packs = slice::from_ref(&pack);
    let input = pack.input(&pack.trees_own_first(), text).inspect_err(|_| {
        if tool.cargo.lacks_host(&pack) {
            report.warning("the pack has a host, whose notation only its own crate can read");
        }
    })?;
    report.diagnostics(&Places::of(&pack).left_out());
    let inspector = args.questions.inspector(tool, packs);
    let lowering = args.lower.as_ref().map(|name| lowering(&pack, name, &input)).transpose()?;
    let executor =
        args.switches.set_params(args.switches.apply(executor(&pack, &input), tool, report), packs);
    let searches = executor.batches().any(Batch::is_search);
    let is_drawn = args.format == Format::Html || (args.format == Format::Dot && searches);
    let (executor, run) = run_what_can(inspector.prepare(executor, is_drawn), &input.node, report)?;
    let reports = report.lints(&run.reports, (source, text), |one| place(&input, one));
    let valid = match run.stop {
        Stop::Done | Stop::Rounds { .. } => pack
            .check_rewrite(&input.node, &run.tree)
            .map_err(|breach| format!("the rules went wrong: {breach}")),
        _ => Err(run.stop.to_string()),
    };
    let finish = || match lowering {
        Some(id) => with_params(executor.params(), || lower(&pack, id, &run.tree)),
        None => (input.print)(&run.tree),
    };
    let finish = || valid.and_then(|()| finish());
    let (result, calls) = if inspector.follows_lowerings() { record(finish) } else { (finish(), Vec::new()) };
    let title = file.to_string_lossy();
    match (args.format, &result) {
        (Format::Text, Ok(text)) => report.line(text),
        (Format::Json, _) => {
            let mut object = json!({ "source": source });
            let (field, text) =
                result.as_ref().map_or_else(|reason| ("error", reason), |text| ("result", text));
            object[field] = json!(text);
            object["applied"] = run.firings().map(|(rule, firings)| (rule, json!(firings))).collect();
            object["reports"] = reports;
            if searches {
                object["searches"] = trace::searches(&run);
            }
            report.line(object);
        }
        (Format::Dot, Ok(_)) if searches => report.line(dot::classes(&title, &run.searches)),
        (Format::Dot, Ok(_)) => report.line(dot::graph(packs, &title, &input.node, &run.tree)),
        // The page of a run that went wrong shows how it did.
        (Format::Html, _) => {
            let mut page = inspector.page();
            page.add_any(&title, text, &run);
            report.line(page.finish().unwrap_or_default());
        }
        (Format::Text | Format::Dot, Err(_)) => {}
    }
    let among_text = args.format == Format::Text;
    inspector.write_any_trace(&run, among_text, report);
    inspector.write_lowering(&pack, &calls, among_text, report);
    match result {
        Err(reason) => report.error(reason),
        Ok(_) if run.stop != Stop::Done => report.warning(&run.stop),
        Ok(_) => {}
    }
    trace::shortfalls(&run).iter().for_each(|text| report.note(text));
    if run.inference_cut_short {
        report.warning(CUT_SHORT);
    }
    inspector.explain_any(&executor, &input.node, &calls, among_text, report);
    Ok(())
}

/// That of the node, or else of the nearest one above it that has one.
fn place(input: &Input, report: &LintReport<Value>) -> Range<usize> {
    let mut steps = report.path.iter();
    let nodes = iter::successors(Some(report.tree.clone()), |node| {
        node.nodes_below().into_iter().nth(*steps.next()? as usize)
    });
    nodes.filter_map(|node| (input.place)(&node)).last().unwrap_or_default()
}

/// The lowering of this name, which must take the input's tree and nothing else.
fn lowering(pack: &LoadedPack, name: &str, input: &Input) -> Result<FunctionId, LoadError> {
    let program = pack.program();
    let all = || FunctionId::all(program).filter(|(_, function)| function.kind == FunctionKind::Lowering);
    let Some((id, found)) = all().filter(|(_, function)| function.header.name == name).last() else {
        let near = nearest(name, all().map(|(_, function)| &*function.header.name));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(LoadError::refusal(format!("there is no lowering `{name}`{hint}")));
    };
    if !matches!(found.params(), [node] if node.ty == Type::Named(input.tree)) {
        let (tree, declared) = (&program[input.tree].header.name, signature(program, found));
        return Err(LoadError::refusal(format!("`--lower` has only a `{tree}` to give to `{declared}`")));
    }
    Ok(id)
}

/// A host's notation prints only what it has read, so the result is a term.
fn lower(pack: &LoadedPack, id: FunctionId, tree: &Value) -> Result<String, String> {
    let result = with_table(|| pack.call_drawing_ids(id, vec![tree.clone()]));
    Ok(pack.show(&pack.program()[id].result, &result.map_err(|fault| fault.to_string())?))
}

/// The pack's own, unless the input is of an imported tree whose host says how rule files join.
fn executor(pack: &LoadedPack, input: &Input) -> Executor {
    let packs = slice::from_ref(pack);
    match pack.joining() {
        Some((host, join))
            if host != pack.program().root() && !pack.owns(&pack.program()[input.tree].header) =>
        {
            join(packs)
        }
        _ => told_apart(pack.executor(), packs),
    }
}

/// Leaves out each rule that turns out to call an `extern fn` which this program lacks, unless it is `altering`.
fn run_what_can(
    mut executor: Executor,
    input: &Value,
    report: &mut Report,
) -> Result<(Executor, Run<Value>), LoadError> {
    let node = input.node().map_err(|fault| LoadError::refusal(fault.to_string()))?;
    loop {
        let run = node.rewrite(&executor);
        let Some((name, fault)) = rule_without_rust(&run) else { return Ok((executor, run)) };
        if executor
            .batches()
            .flat_map(|batch| batch.rules())
            .all(|rule| rule.name() != name || rule.is_altering())
        {
            return Ok((executor, run));
        }
        report.warning(format_args!("not run: `{name}`, since {fault}"));
        executor = executor.retain_rules(|rule| rule.name() != name);
    }
}
