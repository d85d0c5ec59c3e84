treewright::rules!("mistakes.rules");

fn main() {}
