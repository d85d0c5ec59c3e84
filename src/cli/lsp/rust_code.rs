//! Whether the Rust code of a pack's crate uses one of its names. Only rustc could be sure, so this goes by the words.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use treewright_dsl::program::{FunctionKind, Program, Symbol};

use crate::cli::cargo::Cargo;
use crate::cli::inputs::files_within;
use crate::grow;

/// A file that names a symbol of the pack with this root, if a `rules!` compiles that.
pub(super) fn mention(
    cargo: &Cargo,
    root: &Path,
    program: &Program,
    symbol: Symbol,
    name: &str,
) -> Option<String> {
    if cargo.roots_in_package_of(root).iter().all(|compiled| compiled != root) {
        return None;
    }
    // What Rust cannot see, a host may still ask for by a string.
    let (is_visible, owner) = match symbol {
        Symbol::Function(id) => (
            !matches!(program[id].kind, FunctionKind::Plain | FunctionKind::Const | FunctionKind::Pattern),
            "",
        ),
        Symbol::Context(_) | Symbol::Law(..) | Symbol::LoweringRule(_) => (false, ""),
        Symbol::Variant(id, _) => (true, &*program[id].header.name),
        Symbol::Field(id, at, _) => (true, &*program[id].variants[at].name),
        _ => (true, ""),
    };
    let mut spellings = vec![format!("{name:?}")];
    if is_visible {
        spellings.extend([name.to_owned(), format!("r#{name}")]);
        spellings.extend(matches!(symbol, Symbol::Type(_)).then(|| format!("{name}Kind")));
    }
    let package = root.ancestors().find(|directory| directory.join("Cargo.toml").is_file())?;
    let is_own =
        |file: &Path| file.ancestors().find(|above| above.join("Cargo.toml").is_file()) == Some(package);
    let found = files_within(package, "rs").flatten().find(|file| {
        let text = fs::read_to_string(file).ok().filter(|text| text.contains(name) && text.contains(owner));
        text.and_then(|text| text.parse().ok()).is_some_and(|tokens| holds(tokens, &spellings))
            && is_own(file)
    })?;
    Some(found.strip_prefix(package).unwrap_or(&found).display().to_string())
}

fn holds(tokens: TokenStream, spellings: &[String]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => grow(|| holds(group.stream(), spellings)),
        TokenTree::Ident(_) | TokenTree::Literal(_) => spellings.contains(&token.to_string()),
        TokenTree::Punct(_) => false,
    })
}
