treewright::rules!(mod numbers = "externs.rules");

fn is_prime(n: u8) -> bool {
    n == 2
}

fn digits(n: i64) -> String {
    n.to_string()
}

fn initial(words: &[treewright::Str]) -> Option<treewright::Str> {
    words.first().cloned()
}

fn main() {}
