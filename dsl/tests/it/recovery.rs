//! What a syntax error leaves of a pack of several files.

use std::ops::Range;
use std::path::Path;
use std::{env, mem};

use treewright_dsl::{Diagnostic, Diagnostics, Source, TokenKind, Unit, analyze, tokens};

use crate::{pack, standard_pack, unit};

fn places(unit: &Unit) -> String {
    let line = |error: &Diagnostic| {
        format!("{}:{}: {}", error.file.path, error.file.line_of(error.range.start), error.message)
    };
    analyze(unit).errors.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_broken_file_still_uses_its_files() {
    let files = [
        ("pack.rules", "fn one( -> Int = 1\nuse \"a.rules\";\nuse \"b.rules\"\nconst C: Str = A"),
        ("a.rules", "const A: Int = true\nconst B: Int = ("),
        ("b.rules", "const D: Int = one() + B + E"),
    ];
    insta::assert_snapshot!(places(&pack(&files)), @r"
    pack.rules:1: this `(` is never closed
    pack.rules:2: expected an item such as `rule`, `fn` or `tree`, found `;`
    pack.rules:4: expected `Str`, found `Int`
    a.rules:1: expected `Int`, found `Bool`
    a.rules:2: this `(` is never closed
    b.rules:1: unknown variant `E`
    ");
}

#[test]
fn the_names_of_a_missing_file_are_not_missed() {
    let files = [("pack.rules", "use \"gone.rules\"\nfn f(e: Expr) -> Int = cost(e) + true")];
    insta::assert_snapshot!(places(&pack(&files)), @"pack.rules:1: cannot read `gone.rules`: entity not found");
}

/// The errors of a pack after one of its files has got a new text.
fn errors_after_edit(clean: &mut Source, edited: usize, text: &str) -> Vec<Diagnostic> {
    let paths = [edited, 0].map(|at| clean.files[at].0.path.clone());
    let texts = [text, &clean.files[0].0.text];
    // The other files are parsed once, and lent to each edited pack.
    let mut read = |wanted: &Path| match paths.iter().position(|path| Path::new(path) == wanted) {
        Some(at) => Ok(texts[at].to_owned()),
        None => {
            let file = clean.files.iter().find(|(file, _)| Path::new(&file.path) == wanted);
            let lines = file.into_iter().flat_map(|(file, _)| file.text.split_inclusive('\n'));
            Ok(lines.filter(|line| line.starts_with("use \"")).collect())
        }
    };
    let mut unit = unit(Source::load(Path::new(&paths[1]), &mut read).unwrap());
    let mut lend = |source: &mut Source| {
        for file in source.files.iter_mut().filter(|(file, _)| !paths.contains(&file.path)) {
            mem::swap(clean.files.iter_mut().find(|(own, _)| own.path == file.0.path).unwrap(), file);
        }
    };
    lend(&mut unit.source);
    let errors = analyze(&unit).errors;
    lend(&mut unit.source);
    errors
}

/// Each token of a pack, with its file and the item that it belongs to.
fn tokens_in_items(source: &Source) -> Vec<(usize, Range<usize>, Range<usize>)> {
    let mut found = Vec::new();
    for (at, (file, items)) in source.files.iter().enumerate() {
        for token in tokens(&file.text).iter().filter(|token| token.kind != TokenKind::Comment) {
            let next = items.partition_point(|item| item.range.start <= token.start);
            let end = items.get(next).map_or(file.text.len(), |next| next.range.start);
            found.push((at, token.range(), items[next - 1].range.start..end));
        }
    }
    found
}

/// `DELETIONS=5000` tries more. Some errors elsewhere are true ones, as when a type loses its `pub`.
#[test]
fn the_errors_after_deleting_a_token_stay_in_its_item() {
    let count = env::var("DELETIONS").map_or(50, |count| count.parse().unwrap());
    let mut clean = standard_pack().source;
    let mut all = tokens_in_items(&clean);
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    all.truncate(count);
    let (mut refused, mut strays) = (0, Vec::new());
    for (at, token, item) in all.iter().cloned() {
        let file = clean.files[at].0.clone();
        let mut text = file.text.clone();
        text.replace_range(token.clone(), "");
        let mut errors = errors_after_edit(&mut clean, at, &text);
        refused += usize::from(!errors.is_empty());
        let item = item.start..item.end - token.len();
        errors.retain(|error| error.file.path != file.path || !item.contains(&error.range.start));
        errors.truncate(1);
        if !errors.is_empty() {
            let (line, token) = (file.line_of(token.start), &file.text[token]);
            strays.push(format!("without `{token}` at {}:{line}: {}", file.path, Diagnostics(errors)));
        }
    }
    println!(
        "{}\n{} deletions, {refused} refused, {} with errors elsewhere",
        strays.join("\n"),
        all.len(),
        strays.len()
    );
    assert!(refused > all.len() * 3 / 4);
    assert!(strays.len() <= 1 + all.len() / 100);
}
