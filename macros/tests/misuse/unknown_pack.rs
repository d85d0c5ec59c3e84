treewright::rules!(mod importer = "importer.rules");

fn main() {}
