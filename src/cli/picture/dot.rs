//! A tree before and after, or the classes of a search, for Graphviz.

use super::{Row, outliner};
use crate::interpret::Value;
use crate::runtime::search::DrawnRow;
use crate::{LoadedPack, Search};

/// A label is broken at the first space after this many characters.
const LINE_LENGTH: usize = 40;

/// Graphviz refuses a string of more than 16 KiB.
const MAX_LABEL: usize = 2000;

/// One graph, with the two trees side by side.
pub(crate) fn graph(packs: &[LoadedPack], title: &str, before: &Value, after: &Value) -> String {
    let mut lines = vec![
        "digraph {".to_owned(),
        format!("    graph [label={}, labelloc=t, ordering=out, fontname=Helvetica]", quoted(title)),
        "    node [shape=box, style=rounded, fontname=Helvetica]".to_owned(),
        "    edge [dir=none]".to_owned(),
    ];
    for (name, tree) in [("before", before), ("after", after)] {
        lines.extend([format!("    subgraph cluster_{name} {{"), format!("        label={name}")]);
        let mut ancestors: Vec<usize> = Vec::new();
        for (at, Row { depth, label }) in outliner(packs, &[tree])(tree).into_iter().enumerate() {
            lines.push(format!("        {name}{at} [label={}]", quoted(&label)));
            ancestors.truncate(depth);
            lines.extend(ancestors.last().map(|parent| format!("        {name}{parent} -> {name}{at}")));
            ancestors.push(at);
        }
        lines.push("    }".to_owned());
    }
    lines.join("\n") + "\n}"
}

/// The classes of some searches, each a box around its rows. The cheapest row of each is bold.
pub(crate) fn classes(title: &str, searches: &[Search]) -> String {
    let mut lines = vec![
        "digraph {".to_owned(),
        format!("    graph [label={}, labelloc=t, compound=true, fontname=Helvetica]", quoted(title)),
        "    node [shape=box, style=rounded, fontname=Helvetica]".to_owned(),
    ];
    for (number, Search { picture, .. }) in searches.iter().enumerate() {
        let mut edges = Vec::new();
        for (class, rows) in picture.iter().enumerate() {
            lines.push(format!(
                "    subgraph cluster_{number}_{class} {{\n        graph [label=\"\", style=dashed]"
            ));
            for (at, DrawnRow { label, children, is_cheapest }) in rows.iter().enumerate() {
                let (name, bold) =
                    (format!("row_{number}_{class}_{at}"), if *is_cheapest { ", penwidth=3" } else { "" });
                lines.push(format!("        {name} [label={}{bold}]", quoted(label)));
                for (position, child) in (1..).zip(children).filter(|(_, child)| **child < picture.len()) {
                    // Graphviz cannot end an edge at the box that it starts in.
                    let head = if *child == class {
                        String::new()
                    } else {
                        format!(", lhead=cluster_{number}_{child}")
                    };
                    edges.push(format!("    {name} -> row_{number}_{child}_0 [taillabel={position}{head}]"));
                }
            }
            lines.push("    }".to_owned());
        }
        lines.extend(edges);
    }
    lines.join("\n") + "\n}"
}

/// Text as a DOT string in which nothing is an escape or an entity.
fn quoted(text: &str) -> String {
    let (mut quoted, mut column) = (String::from('"'), 0);
    for c in text.chars().take(MAX_LABEL) {
        column += 1;
        match c {
            ' ' if column > LINE_LENGTH => {
                quoted += r"\n";
                column = 0;
            }
            '"' | '\\' => quoted.extend(['\\', c]),
            '&' => quoted += "&amp;",
            _ if c.is_control() => quoted.push(' '),
            _ => quoted.push(c),
        }
    }
    quoted + if text.chars().nth(MAX_LABEL).is_some() { "…\"" } else { "\"" }
}
