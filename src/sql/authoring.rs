//! Rule files over SQL plans: loading them, and reading their examples.

use super::rules;
use crate::Loader;

/// A loader for rule files that `use treewright::sql`. A file with no tree and no import need not say so.
pub fn loader() -> Loader {
    const PATH: &str = "treewright::sql";
    Loader::new().pack(PATH, &rules::PACK).import_by_default(PATH)
}
