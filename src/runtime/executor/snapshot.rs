//! A rewrite as text, for snapshot tests.

use std::fmt::{Display, Write};

use super::{Executor, Stop};
use crate::runtime::tree::Tree;

impl Executor {
    /// Rewrites a tree, and returns it before and after, with the rules that fired in between. It is made
    /// for snapshots: `insta::assert_snapshot!(executor.snapshot(&tree))`.
    pub fn snapshot<T: Tree + Display>(&self, tree: &T) -> String {
        self.snapshot_with(tree, T::to_string)
    }

    /// As [`snapshot`](Self::snapshot), with a function that prints the tree.
    pub fn snapshot_with<T: Tree>(&self, tree: &T, print: impl Fn(&T) -> String) -> String {
        let run = self.run(tree);
        let mut text = format!("== Before ==\n{}\n== Rules fired ==\n", print(tree));
        for (rule, firings) in run.firings() {
            let _ = writeln!(text, "{firings} {rule}");
        }
        if run.stop != Stop::Done {
            let _ = writeln!(text, "stopped: {}", run.stop);
        }
        text + "== After ==\n" + &print(&run.tree)
    }
}
