treewright::rules!(mod algebra = "nowhere.rules");

fn main() {}
