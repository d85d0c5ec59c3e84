//! The modules at the top of each crate import one another in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For each module at the top of a crate, the others that it names, each with a file that does.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

fn trees(code: TokenStream) -> Vec<TokenTree> {
    code.into_iter().collect()
}

fn is(tree: &TokenTree, text: &str) -> bool {
    !matches!(tree, TokenTree::Group(_)) && tree.to_string() == text
}

/// Gathers the name after the root in each path that reaches it, from code that is `depth` modules down.
fn root_names(code: &[TokenTree], depth: usize, found: &mut BTreeSet<String>) {
    for (at, tree) in code.iter().enumerate() {
        match tree {
            TokenTree::Group(group) => {
                let is_module = at >= 2 && is(&code[at - 2], "mod");
                root_names(&trees(group.stream()), depth + usize::from(is_module), found);
            }
            _ if is(tree, "crate") => follow(&code[at + 1..], 0, found),
            _ if is(tree, "super") && depth > 0 => follow(&code[at + 1..], depth - 1, found),
            _ => {}
        }
    }
}

/// Follows the rest of a path from its next `::`.
fn follow(path: &[TokenTree], depth: usize, found: &mut BTreeSet<String>) {
    if let [first, second, rest @ ..] = path
        && is(first, ":")
        && is(second, ":")
    {
        enter(rest, depth, found);
    }
}

fn enter(path: &[TokenTree], depth: usize, found: &mut BTreeSet<String>) {
    match path {
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            trees(group.stream()).split(|tree| is(tree, ",")).for_each(|path| enter(path, depth, found));
        }
        [up, rest @ ..] if is(up, "super") && depth > 0 => follow(rest, depth - 1, found),
        [name, ..] if depth == 0 => drop(found.insert(name.to_string())),
        _ => {}
    }
}

fn words(code: &[TokenTree]) -> Vec<String> {
    let words = code.iter().flat_map(|tree| match tree {
        TokenTree::Group(group) => words(&trees(group.stream())),
        TokenTree::Ident(word) => vec![word.to_string()],
        _ => Vec::new(),
    });
    words.collect()
}

/// The imports of a crate, from its files' paths and texts. A name that the root exports counts as its module.
fn imports(files: &BTreeMap<String, String>) -> Imports {
    let segments = |path: &str| -> Vec<String> {
        path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(str::to_owned).collect()
    };
    let modules = files.iter().filter(|(path, _)| !["lib.rs", "main.rs"].contains(&path.as_str()));
    let mut imports: Imports =
        modules.clone().map(|(path, _)| (segments(path).remove(0), BTreeMap::new())).collect();
    let mut homes: BTreeMap<String, String> =
        imports.keys().map(|name| (name.clone(), name.clone())).collect();
    for statement in trees(files["lib.rs"].parse().unwrap()).split(|tree| is(tree, ";")) {
        let Some(keyword) = statement.iter().position(|tree| is(tree, "use")) else { continue };
        let mut path =
            words(&statement[keyword + 1..]).into_iter().skip_while(|word| word == "crate" || word == "self");
        let Some(home) = path.next().filter(|home| imports.contains_key(home)) else { continue };
        for name in path {
            homes.entry(name).or_insert(home.clone());
        }
    }
    for (path, text) in modules {
        let (module, mut names) = (segments(path), BTreeSet::new());
        root_names(&trees(text.parse().unwrap()), module.len(), &mut names);
        // A glob of the root brings in every module.
        let used = homes.iter().filter(|(name, _)| names.contains(*name) || names.contains("*"));
        let used = used.filter(|(_, home)| **home != module[0]).map(|(_, home)| (home.clone(), path.clone()));
        imports.get_mut(&module[0]).unwrap().extend(used);
    }
    imports
}

fn imports_of(folder: &str) -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let (mut pending, mut files) = (vec![root.clone()], BTreeMap::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    imports(&files)
}

/// The imports that do not lead down, given the layers from the lowest up.
fn upward(imports: &Imports, layers: &[&[&str]]) -> Vec<String> {
    let layer = |module: &str| {
        layers
            .iter()
            .position(|layer| layer.contains(&module))
            .unwrap_or_else(|| panic!("`{module}` has no layer"))
    };
    let all = imports.iter().flat_map(|(module, used)| used.iter().map(move |used| (module, used)));
    let wrong = all.filter(|(module, (used, _))| layer(used) >= layer(module));
    wrong.map(|(_, (used, file))| format!("{file} imports {used}")).collect()
}

/// The modules that lie on a circle of imports, or import one that does.
fn in_circles(mut imports: Imports) -> Vec<String> {
    while let Some(lowest) =
        imports.keys().find(|module| imports[*module].keys().all(|used| !imports.contains_key(used))).cloned()
    {
        imports.remove(&lowest);
    }
    imports.into_keys().collect()
}

#[test]
fn every_way_to_name_a_module_counts() {
    let with_low = |text: &str| {
        let files = [
            ("lib.rs", "mod low; mod high; pub use high::{a::Top};"),
            ("high.rs", "use crate::low;"),
            ("low/a.rs", text),
        ];
        imports(&files.map(|(path, text)| (path.to_owned(), text.to_owned())).into())
    };
    for text in [
        "use crate::high::Top;",
        "use crate::{\n    low::{a, b},\n    high,\n};",
        "fn f(_: crate::low::A, _: crate::Top) {}",
        "use super::super::high;",
        "use super::{b, super::high};",
        "mod tests { use super::super::super::*; }",
        "const QUOTE: char = '\"'; macro_rules! m { () => { $crate::high::f() } }",
    ] {
        assert_eq!(upward(&with_low(text), &[&["low"], &["high"]]), ["low/a.rs imports high"], "{text}");
        assert_eq!(in_circles(with_low(text)), ["high", "low"]);
    }
    for text in [
        "/// [`crate::high`]\npub(crate) const A: &str = \"crate::high\";",
        "use super::high; use crate::low::{high};",
        "mod tests { use super::super::high; }",
    ] {
        assert_eq!(in_circles(with_low(text)), [""; 0], "{text}");
    }
}

#[test]
fn no_imports_of_the_front_end_run_in_a_circle() {
    let imports = imports_of("dsl/src");
    assert_eq!(imports["text"], BTreeMap::new());
    assert!(imports["check"].contains_key("syntax"));
    assert_eq!(in_circles(imports), [""; 0]);
}

#[test]
fn the_imports_of_the_macro_lead_down() {
    assert_eq!(upward(&imports_of("macros/src"), &[&["invocation", "locate"], &["expand"]]), [""; 0]);
}

#[test]
fn the_imports_of_the_library_lead_down() {
    let layers: [&[&str]; 9] = [
        &["runtime"],
        &["interpret"],
        &["pack"],
        &["authoring"],
        &["verify"],
        &["prove"],
        &["cli"],
        &["sql"],
        &["support"],
    ];
    assert_eq!(upward(&imports_of("src"), &layers), [""; 0]);
}
