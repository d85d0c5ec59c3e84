//! `meaning`, `ensures` and `treewright prove`. What needs a real solver is ignored, or is in `.ci/proofs`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::cli::{Outcome, command, treewright};

const COUNTER: &str = r#"
    tree Count { Zero, Named(name: Str), Next(before: Count) }
    meaning count(e: Count, env: Map<Str, Int>) -> Option<Int> = match e {
        Zero => Some(0),
        Named(name) => env[name],
        Next(before) => checked_add(count(before, env) ?? fail("no count"), 1),
    }
"#;

fn on_counter(rules: &str, args: &[&str]) -> Outcome {
    let text = format!("{COUNTER}{rules}");
    treewright(&[("count.rules", text.as_bytes())], &[args, &["--cases", "30", "count.rules"]].concat(), "")
}

fn in_repository(args: &[&str]) -> Vec<Value> {
    let output = command(Path::new("."), &[args, &["--format", "json"]].concat()).output().unwrap();
    let objects: Vec<Value> = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(!objects.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    objects
}

fn with_verdict<'a>(objects: &'a [Value], verdict: &str) -> Vec<&'a str> {
    objects.iter().filter(|one| one["verdict"] == verdict).map(|one| one["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_meaning_lets_verify_test_any_tree_and_its_counterexample_is_an_example() {
    let wrong = "Next(Named(_)) => Next(Zero)";
    let outcome = on_counter(&format!("rule wrong {{ {wrong} }}"), &["verify"]);
    insta::assert_snapshot!(outcome.stdout);
    let example = on_counter(&format!("rule wrong {{ {wrong} }}"), &["verify", "--format", "json"]).objects()
        [0]["example"]
        .clone();
    let pasted = format!("{COUNTER}rule wrong {{ {wrong} {} }}", example.as_str().unwrap());
    let tested = treewright(&[("count.rules", pasted.as_bytes())], &["test", "count.rules"], "");
    assert!(
        tested.status == Some(1) && tested.stdout.contains("Next(Zero)"),
        "{}{}",
        tested.stdout,
        tested.stderr
    );
}

#[test]
fn verify_compares_bags_and_facts_by_their_meanings() {
    let findings = in_repository(&["verify", "--cases", "100", "tests/rules/prove/bags.rules"]);
    for finding in findings {
        let is_wrong = finding["rule"].as_str().unwrap().starts_with("refuted_");
        assert_eq!(finding["verdict"], if is_wrong { "refuted" } else { "tested" }, "{finding}");
    }
}

#[test]
fn verify_checks_what_is_promised_of_an_extern_function() {
    let verdict = |promise: &str| {
        let text = format!(
            "ensures is_null {{ {promise} }} rule r {{ IsNull(Literal(value)) if is_null(value) => TRUE }}"
        );
        treewright(
            &[("r.rules", text.as_bytes())],
            &["verify", "--cases", "20", "--format", "json", "r.rules"],
            "",
        )
        .objects()
        .remove(0)
    };
    assert_eq!(verdict("result == (value == null_of(value_type(value)))")["verdict"], "tested");
    assert_eq!(verdict("!result")["reason"], "a call of `is_null` breaks its `ensures` (r.rules:1)");
}

#[test]
fn without_a_solver_it_says_how_to_get_one() {
    let output =
        command(Path::new("."), &["prove", "tests/rules/prove/bags.rules"]).env("PATH", "").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pip install z3-solver"));
}

#[cfg(unix)]
#[test]
fn nothing_but_a_clean_unsat_is_a_proof() {
    use std::os::unix::fs::PermissionsExt;
    let directory = tempfile::tempdir().unwrap();
    let rules = "tree Word { Lit(n: Int) } meaning word(e: Word) -> Int = e.n / 2 rule even { Lit(n) if n > 0 => Lit(n - n % 2) }";
    fs::write(directory.path().join("word.rules"), rules).unwrap();
    let answers = [
        "echo unknown; echo '(:reason-unknown incomplete)'",
        "echo unknown",
        "echo unsat; kill -KILL $$",
        "echo '(error \"no such sort\")'; echo unsat",
        "true",
        "echo sat; echo '((x 1)'",
    ];
    let notes = answers.iter().enumerate().map(|(at, answer)| {
        let solver = directory.path().join(format!("solver{at}"));
        fs::write(&solver, format!("#!/bin/sh\n[ $1 = --version ] && exec echo Z3 version 1.0\n{answer}\n"))
            .unwrap();
        fs::set_permissions(&solver, fs::Permissions::from_mode(0o755)).unwrap();
        let args = [
            "prove",
            "--cases",
            "20",
            "--format",
            "json",
            "--solver",
            solver.to_str().unwrap(),
            "word.rules",
        ];
        let output = command(directory.path(), &args).output().unwrap();
        let proof: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &proof["verdict"]), (Some(0), &"tested".into()));
        proof["notes"][0].as_str().unwrap().to_owned()
    });
    insta::assert_snapshot!(notes.collect::<Vec<_>>().join("\n"));
}

#[test]
#[ignore = "needs a solver"]
fn it_refutes_what_verify_passes() {
    let [tested, proved] =
        ["verify", "prove"].map(|tool| in_repository(&[tool, "tests/rules/prove/needles.rules"]));
    assert_eq!(with_verdict(&proved, "refuted").len(), 10, "{proved:#?}");
    assert_eq!(with_verdict(&tested, "tested"), with_verdict(&proved, "refuted"));
}

#[test]
#[ignore = "needs a solver"]
fn the_reference_shows_verdicts() {
    let text = format!("{COUNTER}rule same {{ Next(Zero) => Next(Named(\"zero\")) }}");
    let page = treewright(&[("count.rules", text.as_bytes())], &["doc", "--prove", "count.rules"], "").stdout;
    assert!(page.contains("### `same`\n\nVerdict: **refuted**"), "{page}");
}

/// Words of which a mutant has another in the place of one.
const LOOKALIKES: [&str; 8] = [
    "Add Sub Mul And Or Xor UMin SMax UDiv SRem",
    "Shl UShr SShr Rotl Rotr",
    "Eq Ne ULt ULe SLt SLe",
    "Neg Not Abs",
    "zero one all_ones signed_min signed_max",
    "0 1 2",
    "== !=",
    "< > <= >=",
];

/// Each rule of the integer pack, without its name and its examples, on one line.
fn integer_rules() -> Vec<String> {
    let files = ["sums", "bits", "shifts", "casts", "comparisons", "choices", "constants"];
    let texts = files.map(|name| fs::read_to_string(format!("rules/ints/{name}.rules")).unwrap());
    let bodies = texts.iter().flat_map(|text| text.split("\nrule ").skip(1)).filter_map(|rule| {
        let arms = rule.split_once('{')?.1.split_once("\n    example")?.0.lines();
        Some(
            arms.filter(|line| !line.trim_start().starts_with("//"))
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" "),
        )
    });
    bodies.collect()
}

/// A rule with one operator, constant or comparison changed, or with a guard that is always true.
fn mutant(rule: &str, rng: &mut fastrand::Rng) -> Option<String> {
    if rng.u8(..20) == 0 {
        let guards = rule.match_indices(" if ").map(|(at, word)| at + word.len());
        let is_plain = |at: &usize| {
            let guard = rule[*at..].split(" => ").next().unwrap();
            !guard.contains("let ") && !guard.contains(['{', ']']) && guard.len() < rule[*at..].len()
        };
        let at = rng.choice(guards.filter(is_plain).collect::<Vec<_>>())?;
        return Some([&rule[..at], "true || ", &rule[at..]].concat());
    }
    let family: Vec<&str> = LOOKALIKES[rng.usize(..LOOKALIKES.len())].split(' ').collect();
    let (old, new) = (rng.choice(&family)?, rng.choice(&family)?);
    let is_boundary = |c: Option<char>| c.is_none_or(|c| " ()[],-".contains(c));
    let stands_alone = |at: &usize| {
        is_boundary(rule[..*at].chars().last()) && is_boundary(rule[at + old.len()..].chars().next())
    };
    let at =
        rng.choice(rule.match_indices(old).map(|(at, _)| at).filter(stands_alone).collect::<Vec<_>>())?;
    (old != new).then(|| [&rule[..at], new, &rule[at + old.len()..]].concat())
}

#[test]
#[ignore = "needs a solver, and takes minutes"]
fn no_mutant_that_changes_the_meaning_is_proved() {
    let (rules, mut rng, mut mutants) = (integer_rules(), fastrand::Rng::with_seed(1), Vec::new());
    while mutants.len() < 750 {
        let new = mutant(&rules[rng.usize(..rules.len())], &mut rng);
        mutants.extend(new.filter(|new| !mutants.contains(new)));
    }
    let directory = tempfile::tempdir().unwrap();
    let (file, pack) =
        (directory.path().join("mutants.rules"), fs::canonicalize("rules/ints/pack.rules").unwrap());
    let text: String =
        mutants.iter().enumerate().map(|(at, arms)| format!("rule mutant{at} {{ {arms} }}\n")).collect();
    fs::write(&file, format!("{text}use {pack:?}")).unwrap();
    let file = file.to_str().unwrap();
    let findings = in_repository(&["verify", "--shallow", "--cases", "100", file]);
    let wrong = with_verdict(&findings, "refuted");
    let only_wrong: Vec<&str> = wrong[..500].iter().flat_map(|rule| ["--rule", rule]).collect();
    let proofs = in_repository(
        &[&["prove", "--solver-only", "--shallow", "--timeout", "2", file], &only_wrong[..]].concat(),
    );
    println!("the solver refutes {} of {}", with_verdict(&proofs, "refuted").len(), proofs.len());
    assert_eq!(proofs.len(), 500);
    assert_eq!([with_verdict(&proofs, "proved"), with_verdict(&proofs, "bounded")].concat(), [""; 0]);
}
