//! Each way to misuse the macro, with what the compiler then prints. `TRYBUILD=overwrite` updates that.
//!
//! The cases are here and not in the main crate because trybuild compiles their dependencies afresh, and here
//! those are only the runtime.

use std::fs;
use std::path::Path;

#[test]
fn misuse_is_reported_readably() {
    // The macro looks for rule files beside the manifest, which is that of the crate that trybuild makes.
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tests/trybuild/treewright-macros");
    fs::create_dir_all(&project).unwrap();
    for path in fs::read_dir("tests/misuse").unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().unwrap() == "rules" {
            fs::copy(&path, project.join(path.file_name().unwrap())).unwrap();
        }
    }
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
