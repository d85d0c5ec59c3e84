//! The answers about a pack in which one file has lost a token, or is being typed.

use std::ops::Range;
use std::path::Path;

use treewright_dsl::ide::{Kind, Snapshot};
use treewright_dsl::program::{FileId, Role};
use treewright_dsl::{TokenKind, tokens};

use crate::{share, snapshot};

const DELETIONS: usize = 10_000;

/// The pack with a new text for a file, and that file in it.
fn with_text(pack: &Snapshot, file: FileId, text: &str) -> (Snapshot, FileId) {
    let files = &pack.program.files;
    let edited = snapshot(pack.unit.source.reload(&mut |path| {
        let at =
            files.iter().position(|one| Path::new(&one.path) == path).ok_or(std::io::ErrorKind::NotFound)?;
        Ok(if at == file.0 { text } else { &files[at].text }.to_owned())
    }));
    let file = edited.files().find(|one| edited.program[*one].path == files[file.0].path).unwrap();
    (edited, file)
}

/// Each token, with the stretch from the start of its item to that of the next.
fn tokens_in_items(pack: &Snapshot) -> Vec<(FileId, Range<usize>, Range<usize>)> {
    let mut found = Vec::new();
    for (at, (file, items)) in pack.unit.source.files.iter().enumerate() {
        for token in tokens(&file.text).iter().filter(|token| token.kind != TokenKind::Comment) {
            let next = items.partition_point(|item| item.range.start <= token.start);
            let end = items.get(next).map_or(file.text.len(), |next| next.range.start);
            found.push((FileId(at), token.range(), items[next - 1].range.start..end));
        }
    }
    found
}

pub fn deletions(pack: &Snapshot, every: usize) {
    let mut all = tokens_in_items(pack);
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    all.truncate(DELETIONS / every);
    let (mut contained, mut hovering, mut both) = (0, 0, 0);
    for (original, token, item) in &all {
        let mut text = pack.program[*original].text.clone();
        text.replace_range(token.clone(), "");
        let (edited, file) = with_text(pack, *original, &text);
        let within = item.start..=item.end - token.len();
        let is_contained = edited
            .errors
            .iter()
            .all(|one| one.file == edited.program[file] && within.contains(&one.range.start));
        // The name of each other item of the file, and the first that is used in it.
        let others = pack.outline(*original).into_iter().filter(|other| !item.contains(&other.span.start));
        let places = others.flat_map(|other| {
            let used = pack.program.names.within(other.span).iter().find(|one| one.role == Role::Use);
            let used = used.filter(|one| {
                pack.definition(one.symbol)
                    .is_some_and(|at| at.file != *original || !item.contains(&at.start))
            });
            used.map(|one| one.span.start).into_iter().chain([other.name_span.start])
        });
        let mut places = places.map(|place| if place < token.start { place } else { place - token.len() });
        let hovers = places.all(|place| edited.hover(file, place).is_some());
        ask_all(&edited, file, token.start);
        (contained, hovering) = (contained + usize::from(is_contained), hovering + usize::from(hovers));
        both += usize::from(is_contained && hovers);
    }
    println!("deletions with no error outside their item: {}", share(contained, all.len()));
    println!("deletions after which hover works in the file's other items: {}", share(hovering, all.len()));
    println!("deletions with both: {}", share(both, all.len()));
}

/// For the sake of a crash.
fn ask_all(pack: &Snapshot, file: FileId, offset: usize) {
    let text = &pack.program[file].text;
    std::hint::black_box((pack.diagnostics(), pack.hover(file, offset), pack.definitions(file, offset)));
    std::hint::black_box((pack.complete(file, text, offset), pack.signatures(file, text, offset)));
    std::hint::black_box((pack.colours(file), pack.hints(file), pack.outline(file)));
}

/// `KEYS=all` checks the pack after every key, which takes hours. Otherwise that is done after the first letter
/// of each name that is used. `MISSES=1` lists those that were not offered.
pub fn typing(pack: &Snapshot, every: usize) {
    let has_all_keys = std::env::var_os("KEYS").is_some();
    // Of all uses of names, and of those whose name has been declared by then.
    let (mut keys, mut uses, mut declared, mut offered) = (0, 0, 0, 0);
    for original in pack.files() {
        let whole = &pack.program[original].text;
        let mut used = pack
            .program
            .names
            .within(treewright_dsl::program::Span { file: original, start: 0, end: whole.len() })
            .to_vec();
        used.retain(|one| {
            one.role == Role::Use && pack.declaration(one.symbol).is_some_and(|one| one.kind != Kind::Pack)
        });
        let use_at = |start: usize| {
            used.get(used.partition_point(|one| one.span.start < start)).filter(|one| one.span.start == start)
        };
        let chosen = whole.char_indices().filter(|(start, _)| has_all_keys || use_at(*start).is_some());
        for (start, key) in chosen.step_by(every) {
            let text = &whole[..start + key.len_utf8()];
            let (edited, file) = with_text(pack, original, text);
            ask_all(&edited, file, text.len());
            keys += 1;
            let Some(one) = use_at(start) else { continue };
            let offers = edited.complete(file, text, text.len()).offers;
            let is_offered = offers.iter().take(5).any(|offer| offer.name == pack.program.text(one.span));
            let is_declared =
                pack.definition(one.symbol).is_some_and(|at| at.file != original || at.start < start);
            if std::env::var_os("MISSES").is_some() && is_declared && !is_offered {
                let first: Vec<&str> = offers.iter().take(5).map(|offer| &*offer.name).collect();
                println!(
                    "{}: {} {first:?}",
                    pack.program.text(one.span),
                    text.lines().last().unwrap_or_default().trim()
                );
            }
            (uses, declared) = (uses + 1, declared + usize::from(is_declared));
            offered += usize::from(is_offered);
        }
    }
    println!("keys after which the pack was checked and asked: {keys}");
    println!("names in the first five offers after one letter: {}", share(offered, uses));
    println!("names that were declared by then: {}", share(declared, uses));
}
