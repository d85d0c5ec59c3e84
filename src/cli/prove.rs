//! `treewright prove`: ask a solver whether a rule can change what a tree means.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;

use super::verify::{
    Format, Selection, colour, each_pack, is_refuted, list_guards, show_counterexample, verdict_json,
};
use super::{Console, Json, Report, Tool, json};
use crate::prove::{BOUND, Proof, Prover, Solver, Verdict};

const EXAMPLES: &str = "\
Examples:
  treewright prove my.rules
  treewright prove --standard --rule push_not --emit goals

It needs z3 or cvc5. Exit status 1 means that a rule is refuted, or that a part of it could not be tried.";

/// Prove that rules keep the meanings of their trees
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The solver to run, in place of z3 or cvc5 on the path
    #[arg(long, value_name = "PROGRAM")]
    solver: Option<OsString>,
    /// About how much work one goal may take
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=2000))]
    timeout: u16,
    /// Save each goal in this directory, as SMT-LIB
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// Test nothing. A rule that is neither proved nor refuted is then `unproved`
    #[arg(long)]
    solver_only: bool,
    /// List the guards that a proof does not need, and say whether testing refutes the rule without each
    #[arg(long, conflicts_with = "solver_only")]
    drop_guards: bool,
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    let solver = match solver(args) {
        Ok(solver) => solver,
        Err(message) => {
            let mut report = Report::default();
            report.error(message);
            return console.print(report);
        }
    };
    each_pack(&args.selection, tool, console, |pack, verifier| {
        let (bar, mut report) = (ProgressBar::new(verifier.rules().count() as u64), Report::default());
        bar.tick();
        let mut prover = Prover::new(pack, verifier, &solver);
        prover.is_testing = !args.solver_only;
        if args.drop_guards {
            let outcomes = prover.needless_guards(&|| bar.inc(1));
            list_guards(&outcomes, args.selection.format, &mut report);
            if args.selection.format == Format::Text {
                let refuted = outcomes.iter().filter(|(_, finding)| is_refuted(finding)).count();
                report.heading(format_args!(
                    "proofs do without {} guards, of which testing needs {refuted}",
                    outcomes.len()
                ));
            }
        } else {
            let (proofs, unproved) = prover.run(&|| bar.inc(1));
            unproved.iter().for_each(|promise| report.warning(promise));
            report_proofs(&proofs, &solver, args.selection.format, &mut report);
        }
        bar.finish_and_clear();
        report
    })
}

fn solver(args: &Args) -> Result<Solver, String> {
    let mut solver = Solver::find(args.solver.as_deref())?;
    if let Some(directory) = &args.emit {
        fs::create_dir_all(directory)
            .map_err(|error| format!("cannot create `{}`: {error}", directory.display()))?;
    }
    (solver.limit, solver.emit) = (Duration::from_secs(args.timeout.into()), args.emit.clone());
    Ok(solver)
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// What there is to say after the verdict and the name.
pub(super) fn summary(proof: &Proof) -> String {
    let trusts =
        if proof.trusts.is_empty() { String::new() } else { format!(", trusting {}", quoted(&proof.trusts)) };
    match &proof.verdict {
        Verdict::Proved => format!("keeps {}{trusts}", quoted(&proof.keeps)),
        Verdict::Bounded => format!("keeps {} for lists of up to {BOUND}{trusts}", quoted(&proof.keeps)),
        Verdict::Tested => format!("right on {} cases", proof.cases),
        Verdict::Unproved => "not tested".to_owned(),
        Verdict::Refuted(example) => example.reason.clone(),
        Verdict::Unexercised if proof.cases == 0 => "it never fired on a case that runs".to_owned(),
        Verdict::Unexercised => "a part of it was never compared".to_owned(),
    }
}

fn report_proofs(proofs: &[Proof], solver: &Solver, format: Format, report: &mut Report) {
    for proof in proofs {
        let style = match proof.verdict {
            Verdict::Refuted(_) => colour(AnsiColor::Red),
            Verdict::Unexercised => colour(AnsiColor::Yellow),
            Verdict::Proved | Verdict::Bounded | Verdict::Tested | Verdict::Unproved => Style::new(),
        };
        if matches!(proof.verdict, Verdict::Refuted(_) | Verdict::Unexercised) {
            report.fail();
        }
        if format == Format::Json {
            report.line(to_json(proof, solver));
            continue;
        }
        report.styled(style, format_args!("{:12}{}: {}", proof.verdict, proof.rule, summary(proof)));
        proof.scope.iter().for_each(|scope| report.line(format_args!("{:12}{scope}", "")));
        proof.notes.iter().for_each(|note| report.line(format_args!("{:12}note: {note}", "")));
        if let Verdict::Refuted(example) = &proof.verdict {
            show_counterexample(example, report);
        }
    }
    if format == Format::Text {
        let counts = ["proved", "bounded", "tested", "unproved", "refuted", "unexercised"]
            .into_iter()
            .filter_map(|verdict| {
                let count = proofs.iter().filter(|proof| proof.verdict.to_string() == verdict).count();
                (count > 0 || verdict == "proved").then(|| format!("{count} {verdict}"))
            });
        report.heading(format_args!("{}, with {solver}", counts.collect::<Vec<_>>().join(", ")));
    }
}

fn to_json(proof: &Proof, solver: &Solver) -> Json {
    let example = if let Verdict::Refuted(example) = &proof.verdict { Some(&**example) } else { None };
    let mut object = verdict_json(&proof.rule, &proof.verdict, proof.cases, example, &proof.notes);
    if matches!(proof.verdict, Verdict::Proved | Verdict::Bounded) {
        (object["keeps"], object["trusts"], object["solver"]) =
            (json!(proof.keeps), json!(proof.trusts), json!(solver.to_string()));
        proof.scope.iter().for_each(|scope| object["scope"] = json!(scope));
    }
    if proof.verdict == Verdict::Bounded {
        object["bound"] = json!(BOUND);
    }
    object
}
