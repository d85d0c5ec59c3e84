//! Runs the examples in the rules' comments.

use treewright_datafusion::{Optimizer, rules};

use super::results::answer;
use super::session;

const FILES: [&str; 4] = [
    include_str!("../../../arithmetic.rules"),
    include_str!("../../../inference.rules"),
    include_str!("../../../nulls.rules"),
    include_str!("../../../shield.rules"),
];

/// The lines of the code block in the comment above a rule.
fn examples(rule: &str) -> impl Iterator<Item = &'static str> {
    let (above, _) =
        FILES.iter().find_map(|file| file.split_once(&format!("/// ```\npub rule {rule} "))).unwrap();
    above.rsplit_once("/// ```text\n").unwrap().1.lines().map(|line| line.trim_start_matches("/// "))
}

#[tokio::test]
async fn each_rule_does_what_its_examples_say() {
    let (stock, null_tests) = (session(None).await, Optimizer::new().with(rules::filter_null_keys()));
    for optimizer in [Optimizer::inference(), null_tests] {
        let ours = session(Some(&optimizer)).await;
        for (rule, example) in
            optimizer.rule_names().flat_map(|rule| examples(rule).map(move |line| (rule, line)))
        {
            let (from, expected) = match example.split_once(" => ") {
                Some((from, expected)) => (from, Some(expected)),
                None => (example.strip_suffix(" unchanged").unwrap(), None),
            };
            let sql = format!("SELECT 1 FROM {from}");
            let query = ours.sql(&sql).await.unwrap();
            let fired = optimizer.trace(&query).unwrap().iter().any(|firing| firing.rule == rule);
            let plan = query.into_optimized_plan().unwrap().to_string();
            assert_eq!(fired, expected.is_some(), "{rule}: {example}\n{plan}");
            assert!(expected.is_none_or(|part| plan.contains(part)), "{rule}: {example}\n{plan}");
            assert_eq!(answer(&ours, &sql).await.unwrap(), answer(&stock, &sql).await.unwrap(), "{sql}");
        }
    }
}
