treewright::rules!(mod numbers = "externs.rules");

fn digits(n: i64) -> Vec<i64> {
    vec![n]
}

fn initial(words: &[treewright::Str], _language: &str) -> Option<treewright::Str> {
    words.first().cloned()
}

fn main() {}
