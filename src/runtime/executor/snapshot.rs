//! A rewrite as text, for snapshot tests.

use std::fmt::Write;

use super::{Executor, Run, Stop};
use crate::runtime::tree::Tree;

impl Executor {
    /// Rewrites a tree, and returns it before and after, with the rules that fired in between. It is made
    /// for snapshots: `insta::assert_snapshot!(executor.snapshot(&tree))`.
    ///
    /// The tree is printed by its `Display` if it has one, and else as a [term](Tree::to_term).
    pub fn snapshot<T: Tree>(&self, tree: &T) -> String {
        self.snapshot_with(tree, shown)
    }

    /// As [`snapshot`](Self::snapshot), with a function that prints the tree.
    pub fn snapshot_with<T: Tree>(&self, tree: &T, print: impl Fn(&T) -> String) -> String {
        self.run(tree).summary(tree, print)
    }

    /// As [`snapshot`](Self::snapshot), but with the tree after each firing, in the order of the firings.
    pub fn snapshot_steps<T: Tree>(&self, tree: &T) -> String {
        self.clone().with_trace(true).run(tree).step_by_step(tree, shown)
    }
}

fn shown<T: Tree>(tree: &T) -> String {
    tree.displayed().unwrap_or_else(|| tree.to_term())
}

impl<T> Run<T> {
    pub(crate) fn summary(&self, input: &T, print: impl Fn(&T) -> String) -> String {
        let mut text = format!("== Before ==\n{}\n== Rules fired ==\n", print(input));
        for (rule, firings) in self.firings() {
            let _ = writeln!(text, "{firings} {rule}");
        }
        for report in &self.reports {
            let _ = writeln!(text, "{} reports: {}", report.rule.name(), report.message);
        }
        if self.stop != Stop::Done {
            let _ = writeln!(text, "stopped: {}", self.stop);
        }
        text + "== After ==\n" + &print(&self.tree)
    }

    /// For a run that was traced. It names no file or line, which would change with every edit.
    pub(crate) fn step_by_step(&self, input: &T, print: impl Fn(&T) -> String) -> String {
        let mut text = format!("== Before ==\n{}", print(input));
        let mut shown = 0;
        for step in &self.steps {
            if text.len() > MAX_STEPS_TEXT {
                break;
            }
            shown += 1;
            let _ = write!(text, "\n== {shown}. {} ==\n{}", step.name(), print(&step.after));
        }
        if let Some(left_out) = self.steps_after(shown) {
            let _ = write!(text, "\n== After {left_out} ==\n{}", print(&self.tree));
        }
        for report in &self.reports {
            let _ = write!(text, "\n{} reports: {}", report.rule.name(), report.message);
        }
        if self.stop != Stop::Done {
            let _ = write!(text, "\nstopped: {}", self.stop);
        }
        text
    }
}

/// The text grows as the steps times the size of the tree.
const MAX_STEPS_TEXT: usize = 16 << 20;
