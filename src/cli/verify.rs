//! `treewright verify`: search for the input on which a rule is wrong.

use std::fmt::Display;
use std::io;
use std::num::NonZero;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;

use super::inputs::{Coverage, Packs, load_all};
use super::switches::unknown_rule;
use super::{Console, Json, Report, Tool, json};
use crate::LoadedPack;
use crate::verify::{Counterexample, DEFAULT_CASES, Finding, Guard, NOT_RUN, Verdict, Verifier};

const EXAMPLES: &str = "\
Examples:
  treewright verify my.rules
  treewright verify --rule push_limit --cases 100000 --seed 7 --standard
  treewright verify --drop-guards my.rules

This is testing, not proof. Exit status 1 means that a rule is refuted, or that a part of it could not be tried.";

/// Search for inputs on which rules are wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Drop each guard in turn, and say whether its rule is refuted without it
    #[arg(long)]
    drop_guards: bool,
    #[command(flatten)]
    selection: Selection,
}

/// Which rules to try, and how hard. `prove` takes the same.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Rule files, each with the files that it uses, or directories
    #[arg(value_name = "FILE.rules")]
    files: Vec<PathBuf>,
    /// Take the pack that is built into this program
    #[arg(long)]
    standard: bool,
    /// Take only this rule, inference law or property
    #[arg(long = "rule", value_name = "NAME")]
    rules: Vec<String>,
    /// How many firing cases to try for each rule
    #[arg(long, value_name = "N", default_value_t = NonZero::new(DEFAULT_CASES).unwrap_or(NonZero::<usize>::MIN))]
    cases: NonZero<usize>,
    /// The same seed gives the same output
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(super) format: Format,
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    packs: Packs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// A line for each rule, and each counterexample with both results
    Text,
    /// One object a line
    Json,
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    each_pack(&args.selection, tool, console, |_, verifier| verify(verifier, args))
}

/// Prints what `judge` makes of each selected pack, and of a verifier of its selected rules.
pub(super) fn each_pack(
    args: &Selection,
    tool: &Tool,
    console: &mut Console,
    judge: impl Fn(&LoadedPack, Verifier<'_>) -> Report,
) -> io::Result<()> {
    let mut problems = Report::default();
    let files = if args.standard { args.files.clone() } else { tool.or_default(&args.files) };
    let mut loaded = Vec::from_iter(args.standard.then(|| tool.built_in.load()));
    loaded.extend(load_all(&args.packs.loader(tool), &files, args.coverage.extent()));
    let packs = loaded.iter().filter_map(|pack| pack.as_ref().map_err(|error| problems.errors(error)).ok());
    let packs: Vec<&LoadedPack> = packs.collect();
    let verifiers: Vec<(&LoadedPack, Verifier<'_>)> =
        packs.into_iter().filter_map(|pack| Some((pack, verifier(pack, &mut problems)?))).collect();
    let names: Vec<&str> = verifiers.iter().flat_map(|(_, verifier)| verifier.rules()).collect();
    // A file that did not load may well hold the rule.
    if verifiers.len() == loaded.len()
        && let Some(name) = args.rules.iter().find(|name| !names.contains(&name.as_str()))
    {
        unknown_rule(name, names);
    }
    if names.is_empty() && !verifiers.is_empty() {
        problems.warning("there are no rules to verify");
    }
    console.print(problems)?;
    verifiers.into_iter().try_for_each(|(pack, verifier)| {
        let verifier =
            verifier.retain_rules(|name| args.rules.is_empty() || args.rules.iter().any(|rule| rule == name));
        console.print(judge(pack, verifier.with_cases(args.cases.get()).with_seed(args.seed)))
    })
}

fn verifier<'p>(pack: &'p LoadedPack, problems: &mut Report) -> Option<Verifier<'p>> {
    let verifier = Verifier::by_host(pack);
    if verifier.is_none() {
        problems.error(format_args!(
            "{}: this program does not know what these trees mean. Write a `meaning` for them, or give an \
             evaluation function to the pack's `Host` and run the command in its own crate",
            pack.paths().collect::<Vec<_>>().join(", ")
        ));
    }
    verifier
}

fn verify(verifier: Verifier<'_>, args: &Args) -> Report {
    let searches = if args.drop_guards { verifier.guards().len() } else { verifier.rules().count() };
    let bar = ProgressBar::new(searches as u64);
    bar.tick();
    let advance = || bar.inc(1);
    let (verifier, mut report) = (verifier.with_progress(&advance), Report::default());
    if args.drop_guards {
        report_guards(&verifier.run_without_each_guard(), args.selection.format, &mut report);
    } else {
        report_findings(&verifier.run(), args.selection.format, &mut report);
    }
    bar.finish_and_clear();
    report
}

fn report_findings(findings: &[Finding], format: Format, report: &mut Report) {
    for finding in findings {
        if finding.verdict != Verdict::Tested {
            report.fail();
        }
        if format == Format::Json {
            report.line(to_json(finding));
            continue;
        }
        let Finding { rule, verdict, cases, caveats } = finding;
        if let Some(reason) = why_not_run(finding) {
            report.styled(colour(AnsiColor::Yellow), format_args!("{verdict:12}{rule}: {reason}"));
            continue;
        }
        match verdict {
            Verdict::Tested => report.line(format_args!("{verdict:12}{rule} ({cases} cases)")),
            Verdict::Refuted(example) => {
                report.styled(colour(AnsiColor::Red), format_args!("{verdict:12}{rule}: {}", example.reason))
            }
            Verdict::Unexercised => report.styled(
                colour(AnsiColor::Yellow),
                format_args!(
                    "{verdict:12}{rule}: {}",
                    if *cases == 0 {
                        "it never fired on a case that runs; an example that fires would help"
                    } else {
                        "a part of it was never compared"
                    }
                ),
            ),
        }
        caveats.iter().for_each(|caveat| report.line(format_args!("{:12}note: {caveat}", "")));
        if let Verdict::Refuted(example) = verdict {
            show_counterexample(example, report);
        }
    }
    if format == Format::Text && findings.len() > 1 {
        let count =
            |verdict: &str| findings.iter().filter(|finding| finding.verdict.to_string() == verdict).count();
        let counts =
            ["tested", "refuted", "unexercised"].map(|verdict| format!("{} {verdict}", count(verdict)));
        report.heading(counts.join(", "));
    }
}

fn why_not_run(finding: &Finding) -> Option<&String> {
    finding.caveats.iter().find(|caveat| caveat.starts_with(NOT_RUN))
}

pub(super) fn is_refuted(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::Refuted(_))
}

fn report_guards(outcomes: &[(Guard, Finding)], format: Format, report: &mut Report) {
    list_guards(outcomes, format, report);
    if format == Format::Text {
        let refuted = outcomes.iter().filter(|(_, finding)| is_refuted(finding)).count();
        report.heading(format_args!("{refuted} of {} guards are shown to be needed", outcomes.len()));
    }
}

pub(super) fn list_guards(outcomes: &[(Guard, Finding)], format: Format, report: &mut Report) {
    for (guard, finding) in outcomes {
        if why_not_run(finding).is_some() {
            report.fail();
        }
        if format == Format::Json {
            let mut object = to_json(finding);
            (object["guard"], object["location"]) = (json!(guard.text), json!(guard.location));
            report.line(object);
        } else {
            let (style, word) = if is_refuted(finding) {
                (Style::new(), "refuted")
            } else if why_not_run(finding).is_some() {
                (colour(AnsiColor::Yellow), "not run")
            } else {
                (colour(AnsiColor::Yellow), "survived")
            };
            report.styled(
                style,
                format_args!("{word:12}{} without `{}` ({})", finding.rule, guard.text, guard.location),
            );
        }
    }
}

fn to_json(finding: &Finding) -> Json {
    let example = if let Verdict::Refuted(example) = &finding.verdict { Some(example) } else { None };
    verdict_json(&finding.rule, &finding.verdict, finding.cases, example, &finding.caveats)
}

pub(super) fn verdict_json(
    rule: &str,
    verdict: &dyn Display,
    cases: usize,
    example: Option<&Counterexample>,
    notes: &[String],
) -> Json {
    let mut object = json!({ "rule": rule, "verdict": verdict.to_string(), "cases": cases });
    if let Some(example) = example {
        object["counterexample"] = json!(example.input);
        object["reason"] = json!(example.reason);
        object["rewritten"] = json!(example.rewritten);
        object["before"] = json!(example.expected);
        object["after"] = json!(example.actual);
        example.example().into_iter().for_each(|text| object["example"] = json!(text));
    }
    if !notes.is_empty() {
        object["notes"] = json!(notes.to_vec());
    }
    object
}

/// A counterexample with both results, and as an `example` if it can be one.
pub(super) fn show_counterexample(example: &Counterexample, report: &mut Report) {
    report.line(format_args!("\n{}\n", example.evidence()));
    if let Some(text) = example.example() {
        report.line(format_args!("  Paste this into the rule:\n    {}\n", text.replace('\n', "\n    ")));
    }
}

pub(super) fn colour(colour: AnsiColor) -> Style {
    colour.on_default().bold()
}
