//! The table of built-ins, against the language reference.

use treewright_dsl::builtins::{Builtin, Notation};

const REFERENCE: &str = include_str!("../../../docs/language.md");

#[test]
fn the_reference_lists_the_built_in_functions_as_the_table_does() {
    let functions = Builtin::ALL.iter().filter(|one| matches!(one.row().notation, Notation::Function(_)));
    let rows: Vec<String> =
        functions.map(|one| format!("| `{}` | {} |", one.usage(), one.row().doc)).collect();
    let section = REFERENCE.lines().skip_while(|line| *line != "## Built-in functions");
    let table = section.skip_while(|line| !line.starts_with("| `")).take_while(|line| line.starts_with('|'));
    assert!(table.eq(&rows), "the table in docs/language.md should read:\n{}", rows.join("\n"));
}

#[test]
fn the_reference_ranks_each_operator() {
    let section = REFERENCE.lines().skip_while(|line| !line.starts_with("| Operators"));
    let ranks: Vec<&str> =
        section.map_while(|line| line.split(" | ").next().filter(|_| !line.is_empty())).collect();
    for builtin in Builtin::ALL {
        if let Notation::Operator(symbol) = builtin.row().notation {
            let written = if symbol == "[]" {
                "`list[i]`".to_owned()
            } else {
                format!("`{}`", symbol.replace('|', "\\|"))
            };
            assert!(ranks.iter().any(|rank| rank.contains(&written)), "docs/language.md lacks {written}");
        }
    }
}
