//! The verifier searches each rule for a value on which it changes what `meaning.rules` says.

use treewright::verify::{Verdict, Verifier};
use treewright_ints::rules;

#[test]
fn no_rule_is_refuted_or_unexercised() {
    let pack = rules::PACK.load().unwrap();
    let mut findings = Verifier::by_host(&pack).unwrap().with_cases(100).run();
    assert!(findings.len() >= 100);
    findings.retain(|finding| finding.verdict != Verdict::Tested);
    assert!(findings.is_empty(), "{findings:#?}");
}
