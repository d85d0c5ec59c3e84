//! Follows each name to its definition, and renames each symbol through the server.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::json;
use treewright_dsl::ide::{Colour, Kind, Snapshot};
use treewright_dsl::program::Role;
use treewright_dsl::{TokenKind, tokens};

use crate::client::{Editor, edited, position};
use crate::{PACK, PROGRAM, copy, name, share};

/// So many renamings of variables share one run of `test`. Each other has its own.
const VARIABLES_AT_ONCE: usize = 100;

pub fn run(pack: &Snapshot, every: usize) {
    definitions(pack);
    let (program, folder) = (&pack.program, copy(pack));
    let mut editor = Editor::start(PROGRAM, PACK.as_ref(), json!({}));
    program.files.iter().for_each(|file| editor.open(name(&file.path), &file.text));
    let mentions = pack.files().flat_map(|file| pack.mentions(file));
    let defined =
        mentions.filter(|one| one.role == Role::Definition && pack.definition(one.symbol) == Some(one.span));
    let (mut refusals, mut variables, mut others) =
        (BTreeMap::<String, usize>::new(), Vec::new(), Vec::new());
    for (number, one) in defined.filter(|one| one.span.start < one.span.end).enumerate().step_by(every) {
        let (file, new) = (&program[one.span.file], format!("{}{number}x", program.text(one.span)));
        match editor.ask(
            "rename",
            name(&file.path),
            position(&file.text, one.span.start),
            json!({ "newName": new }),
        ) {
            Ok(edit) if pack.declaration(one.symbol).unwrap().kind == Kind::Variable => {
                variables.push((new, edit))
            }
            Ok(edit) => others.push((new, edit)),
            Err(reason) => {
                *refusals.entry(reason.split('`').step_by(2).collect::<Vec<_>>().join("_")).or_default() += 1
            }
        }
    }
    let mut passed = 0;
    for group in others.chunks(1).chain(variables.chunks(VARIABLES_AT_ONCE)) {
        for file in &program.files {
            let uri = editor.uri(name(&file.path));
            let edits =
                group.iter().flat_map(|(_, edit)| edit["changes"][&uri].as_array().into_iter().flatten());
            let mut edits: Vec<_> = edits.collect();
            edits.sort_by_key(|edit| ["line", "character"].map(|part| edit["range"]["start"][part].as_u64()));
            fs::write(folder.path().join(name(&file.path)), edited(&file.text, &json!(edits))).unwrap();
        }
        let output = Command::new(PROGRAM)
            .args(["test", "--deny-warnings"])
            .arg(folder.path().join("pack.rules"))
            .output()
            .unwrap();
        if output.status.success() {
            passed += group.len();
        } else {
            println!("fails with `{}`:\n{:.600}", group[0].0, String::from_utf8_lossy(&output.stderr));
        }
    }
    println!(
        "renamings that pass `test`: {}, of which {} are of variables",
        share(passed, others.len() + variables.len()),
        variables.len()
    );
    refusals.iter().for_each(|(reason, count)| println!("refused {count} times: {reason}"));
}

fn definitions(pack: &Snapshot) {
    let (mut names, mut followed) = (0, 0);
    for file in pack.files() {
        let colours: BTreeMap<usize, Colour> =
            pack.colours(file).into_iter().map(|(range, colour)| (range.start, colour)).collect();
        for word in tokens(&pack.program[file].text)
            .iter()
            .filter(|token| token.kind == TokenKind::Word && token.text != "_")
        {
            if matches!(
                colours.get(&word.start),
                Some(Colour::Word(Kind::Keyword, _) | Colour::BuiltIn(_) | Colour::Number)
            ) {
                continue;
            }
            let found = pack.definitions(file, word.start);
            names += 1;
            followed += usize::from(
                !found.is_empty() && found.iter().all(|span| pack.program.text(*span) == word.text),
            );
        }
    }
    println!("names that lead to their definition: {}", share(followed, names));
}
