//! The commands that work on rule files alone: `check`, `fmt`, `doc` and `expand`.

use std::fs;

use crate::cli::{Outcome, command, treewright};

const ALGEBRA: &str = include_str!("../../examples/add_to_subtract/algebra.rules");

fn on(text: &str, args: &[&str]) -> Outcome {
    treewright(&[("my.rules", text.as_bytes())], &[args, &["my.rules"]].concat(), "")
}

#[test]
fn check_is_silent_about_a_clean_file() {
    let outcome = on(ALGEBRA, &["check", "--deny-warnings"]);
    assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));
}

#[test]
fn a_warning_fails_only_when_denied() {
    let text = format!("{ALGEBRA}fn idle() -> Int = 1");
    let (allowed, denied) = (on(&text, &["check"]), on(&text, &["check", "--deny-warnings"]));
    assert_eq!((allowed.status, denied.status), (Some(0), Some(1)));
    assert!(allowed.stderr.starts_with("warning: the function `idle` is never used\n  --> my.rules:15:4"));
}

#[test]
fn warnings_concern_the_files_named() {
    let files = [
        ("pack.rules", &br#"use "a.rules" use "b.rules" tree T { A, B, C }"#[..]),
        ("a.rules", br#"use "pack.rules" rule a { A => C }"#),
        ("b.rules", br#"use "pack.rules" rule b { B => C }"#),
    ];
    let warnings = |file| treewright(&files, &["check", file], "").stderr.matches("has no example").count();
    assert_eq!((warnings("a.rules"), warnings("pack.rules")), (1, 2));
}

#[test]
fn every_command_reports_a_file_that_it_cannot_use() {
    for name in ["check", "fmt", "doc", "expand"] {
        for (bytes, cause) in [(&b"rule {"[..], "my.rules:1:6"), (b"\n\xff", "line 2 is not UTF-8")] {
            let outcome = treewright(&[("my.rules", bytes)], &[name, "my.rules"], "");
            assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
            assert!(outcome.stderr.contains(cause), "{name}: {}", outcome.stderr);
        }
        assert!(treewright(&[], &[name, "gone.rules"], "").stderr.contains("`gone.rules`"));
    }
}

#[test]
fn fmt_rewrites_the_files_of_a_directory_unless_it_only_checks() {
    let directory = tempfile::tempdir().unwrap();
    let (file, untidy) = (directory.path().join("my.rules"), ALGEBRA.replace("    ", ""));
    fs::write(&file, &untidy).unwrap();
    fs::write(directory.path().join("notes.txt"), "not a rule file").unwrap();
    let run = |args: &[&str]| command(directory.path(), args).output().unwrap();

    let checked = run(&["fmt", "--check", "."]);
    assert!(String::from_utf8(checked.stdout).unwrap().contains("\n+    Num(value: Int),\n"));
    assert_eq!((checked.status.code(), fs::read_to_string(&file).unwrap()), (Some(1), untidy));

    assert!(run(&["fmt", "."]).status.success());
    assert_eq!(fs::read_to_string(&file).unwrap(), ALGEBRA);
    assert!(run(&["fmt", "--check", "my.rules"]).status.success());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}

/// A file that `fmt` and `test --accept` each have a reason to rewrite, with their arguments.
const UNFINISHED: &str = "tree T { A, B }\nrule r {  A => B example \"A\" }\n";
const WRITERS: [&[&str]; 2] = [&["fmt"], &["test", "--accept"]];

#[test]
fn a_read_only_file_is_not_rewritten() {
    for args in WRITERS {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("my.rules");
        fs::write(&file, UNFINISHED).unwrap();
        let mut permissions = file.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&file, permissions).unwrap();
        let output = command(directory.path(), &[args, &["my.rules"]].concat()).output().unwrap();
        assert!(String::from_utf8(output.stderr).unwrap().contains("`my.rules`: it is read-only"));
        assert_eq!((output.status.code(), &*fs::read_to_string(&file).unwrap()), (Some(1), UNFINISHED));
    }
}

#[cfg(unix)]
#[test]
fn a_rewritten_file_keeps_its_owner_mode_and_links() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    for (args, linked) in WRITERS.into_iter().flat_map(|args| [(args, false), (args, true)]) {
        let directory = tempfile::tempdir().unwrap();
        let [file, soft, hard] =
            ["my.rules", "soft.rules", "hard.rules"].map(|name| directory.path().join(name));
        fs::write(&file, UNFINISHED).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        // Only root can give a file away.
        let _ = chown(&file, Some(4321), Some(4322));
        symlink("my.rules", &soft).unwrap();
        if linked {
            fs::hard_link(&file, &hard).unwrap();
        }
        let identity = || file.metadata().map(|it| (it.uid(), it.gid(), it.mode(), it.nlink())).unwrap();
        let before = identity();
        assert!(
            command(directory.path(), &[args, &["soft.rules"]].concat()).output().unwrap().status.success()
        );
        let text = fs::read_to_string(&file).unwrap();
        assert!(
            text.ends_with("r { A => B example \"A\" }\n") || text.ends_with("\"A\" => \"B\" }\n"),
            "{text}"
        );
        assert_eq!((identity(), soft.is_symlink()), (before, true));
        assert_eq!(fs::read_to_string(&hard).ok(), linked.then_some(text));
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2 + usize::from(linked));
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_file_whole() {
    for linked in [false, true] {
        let directory = tempfile::tempdir().unwrap();
        let (file, text) =
            (directory.path().join("my.rules"), UNFINISHED.to_owned() + &"// more\n".repeat(999));
        fs::write(&file, &text).unwrap();
        if linked {
            fs::hard_link(&file, directory.path().join("hard.rules")).unwrap();
        }
        let script = r#"trap "" XFSZ; ulimit -f 1; exec "$0" fmt "$1""#;
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", script, env!("CARGO_BIN_EXE_treewright")]).arg(&file).output().unwrap();
        assert_eq!((output.status.code(), fs::read_to_string(&file).unwrap()), (Some(1), text));
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1 + usize::from(linked));
    }
}

/// The pack's second file is a pipe, so the command waits there, after it has read the first.
#[cfg(unix)]
#[test]
fn an_edit_saved_while_a_command_runs_is_kept() {
    use std::io::Write;
    let directory = tempfile::tempdir().unwrap();
    let [file, pipe] = ["my.rules", "pipe.rules"].map(|name| directory.path().join(name));
    fs::write(&file, format!("use \"pipe.rules\" {UNFINISHED}")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let output = std::thread::scope(|scope| {
        let running =
            scope.spawn(|| command(directory.path(), &["test", "--accept", "my.rules"]).output().unwrap());
        let mut pipe = fs::File::create(&pipe).unwrap();
        fs::write(&file, "// saved").unwrap();
        pipe.write_all(b"id Late").unwrap();
        drop(pipe);
        running.join().unwrap()
    });
    assert!(String::from_utf8(output.stderr).unwrap().contains("it has changed since it was read"));
    assert_eq!((output.status.code(), &*fs::read_to_string(&file).unwrap()), (Some(1), "// saved"));
}

#[test]
fn doc_lists_items_with_their_comments_and_examples() {
    let text = format!(
        "// A little algebra.\n\n{ALGEBRA}pub const FENCE: Str = \"\"\nrule ticks {{ Num(1) => Num(2) example \"```\" }}"
    );
    insta::assert_snapshot!(on(&text, &["doc"]).stdout);
}

#[test]
fn expand_prints_plain_rust() {
    let code = on(ALGEBRA, &["expand"]).stdout;
    let rule = &code[code.find("    pub(super) fn __try_").unwrap()..];
    insta::assert_snapshot!(rule.split_inclusive("\n    }").next().unwrap());
}

#[test]
fn expand_prints_a_pattern_a_thousand_deep() {
    let text =
        format!("tree T {{ L, N(t: T) }} rule r {{ {}L{} => L }}", "N(".repeat(1000), ")".repeat(1000));
    let outcome = on(&text, &["expand"]);
    assert_eq!((outcome.status, outcome.stdout.matches("let TKind::N").count()), (Some(0), 1000));
}

#[test]
fn choices_too_deep_for_rustc_are_interpreted_and_named_in_the_generated_code() {
    let text = format!("tree T {{ L, K(v: Int) }} rule r {{ K(x) {} => L }}", "for _ in [x] ".repeat(500));
    assert_eq!(
        treewright(&[("my.rules", text.as_bytes())], &["rewrite", "my.rules", "K(1)"], "").stdout,
        "L\n"
    );
    let code = on(&text, &["expand"]).stdout;
    assert!(code.contains("compile_error!") && code.contains("the limit of 200 levels"));
}

#[test]
fn a_rule_that_makes_a_plan_invalid_is_named() {
    let text = r#"rule mistyped { IsNull(x) => x example "a IS NULL" => "a" }"#;
    let query = "SELECT b FROM t WHERE a IS NULL";
    for name in ["optimize", "run"] {
        let outcome = on(text, &[name, "--schema", "schema.sql", "-c", query, "--rules"]);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
        assert!(
            outcome.stderr.contains("`mistyped`") && outcome.stderr.contains("invalid"),
            "{}",
            outcome.stderr
        );
    }
    let tested = on(text, &["test"]);
    assert!(tested.status == Some(1) && tested.stderr.contains("from BOOLEAN to INT"), "{}", tested.stderr);
}
