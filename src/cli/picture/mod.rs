//! Trees and runs as pictures. Everything here works on outlines, so it serves any tree.

pub(crate) mod dot;
pub(crate) mod html;

use std::cell::Cell;

use similar::{Algorithm, ChangeTag, capture_diff_slices};
use treewright_dsl::program::Type;

use crate::interpret::Value;
use crate::interpret::print::Printer;
use crate::{Labels, LoadedPack, Run, Step};

/// How many nodes, summed over the trees of its steps, a trace may draw. It grows as steps times size.
pub(crate) const MAX_DRAWN_NODES: usize = 500_000;

/// A node of an outline, which lists a tree's nodes, parents first.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Row {
    pub(crate) depth: usize,
    pub(crate) label: String,
}

/// The rows of two outlines, merged.
type Changes = Vec<(ChangeTag, Row)>;

/// A function that outlines any of these trees, and calls a thing by one name in all of them.
fn outliner<'p>(packs: &'p [LoadedPack], trees: &[&Value]) -> impl Fn(&Value) -> Vec<Row> + use<'p> {
    let pack = packs.iter().find(|pack| trees.iter().all(|tree| pack.tree_of_node(tree).is_some()));
    let labels = pack.and_then(|pack| pack.labels(trees));
    move |root| {
        let own = labels.as_ref().and_then(|labels| labels.outline(root));
        let rows = own.or_else(|| Some(term_outline(pack?, labels.as_deref(), root))).unwrap_or_default();
        rows.into_iter().map(|(depth, label)| Row { depth, label }).collect()
    }
}

/// Each node as a term, with `_` for the nodes below it.
fn term_outline(pack: &LoadedPack, labels: Option<&dyn Labels<Value>>, root: &Value) -> Vec<(usize, String)> {
    let is_outermost = Cell::new(true);
    let special = |ty: &Type, value: &Value| match value {
        Value::Node(_) => (!is_outermost.replace(false)).then(|| "_".to_owned()),
        _ => pack.label(labels?, ty, value),
    };
    let printer = Printer { program: pack.program(), special: &special };
    let (mut pending, mut rows) = (vec![(0, root.clone())], Vec::new());
    while let Some((depth, node)) = pending.pop() {
        is_outermost.set(true);
        rows.extend(pack.tree_of_node(&node).map(|tree| (depth, printer.show(&Type::Named(tree), &node))));
        pending.extend(node.nodes_below().into_iter().rev().map(|child| (depth + 1, child)));
    }
    rows
}

/// The steps of a run, each with what it changed.
pub(crate) struct Film<'r> {
    /// The outline of the input.
    pub(crate) start: Vec<Row>,
    pub(crate) frames: Vec<(&'r Step<Value>, Changes)>,
    /// What to say if there were too many steps to draw.
    pub(crate) cut: Option<String>,
}

impl<'r> Film<'r> {
    pub(crate) fn of(packs: &[LoadedPack], run: &'r Run<Value>) -> Self {
        let mut nodes = 0;
        let fits = |step: &&Step<Value>| {
            nodes += step.after.node().map_or(0, |node| node.size());
            nodes <= MAX_DRAWN_NODES
        };
        let steps: Vec<&Step<Value>> = run.steps.iter().take_while(fits).collect();
        let input = run.steps.first().map_or(&run.tree, |first| &first.before);
        let outline = outliner(
            packs,
            &[input].into_iter().chain(steps.iter().map(|step| &step.after)).collect::<Vec<_>>(),
        );
        let cut = run.steps_after(steps.len());
        let cut = cut.map(|left| match run.untraced {
            Some(_) => format!("{left} are left out: the trace has reached the limit of its size"),
            None => {
                format!("{left} are left out: the search's chain is too long, or leads into a set of nodes")
            }
        });
        let start = outline(input);
        let mut before = start.clone();
        let frames = steps.into_iter().map(|step| {
            let old = std::mem::replace(&mut before, outline(&step.after));
            (step, changes(&old, &before))
        });
        Self { frames: frames.collect(), start, cut }
    }
}

/// Labels alone are compared where that shows a change, so that a node is not marked for moving up a level.
fn changes(before: &[Row], after: &[Row]) -> Changes {
    fn labels(rows: &[Row]) -> Vec<&str> {
        rows.iter().map(|row| &*row.label).collect()
    }
    let operations = match (labels(before), labels(after)) {
        (old, new) if old != new => capture_diff_slices(Algorithm::Myers, &old, &new),
        _ => capture_diff_slices(Algorithm::Myers, before, after),
    };
    let rows = operations.iter().flat_map(|operation| operation.iter_changes(before, after));
    rows.map(|row| (row.tag(), row.new_index().map_or_else(|| row.value(), |at| after[at].clone()))).collect()
}
