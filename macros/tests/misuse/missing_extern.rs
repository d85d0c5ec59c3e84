treewright::rules!(mod numbers = "externs.rules");

fn digits(n: i64) -> Vec<i64> {
    vec![n]
}

fn main() {}
