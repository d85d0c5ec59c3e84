//! The inputs of the rules' examples, near misses included. Generated functions vary these.

use std::fs;

/// A term such as `Add(Leaf(I8, #0), Const(I8, 1))`, or a word within one.
#[derive(Debug)]
pub struct Shape {
    pub word: String,
    pub parts: Vec<Shape>,
}

/// Those of the files that have a batch, in a fixed order.
pub fn of_examples() -> Vec<Shape> {
    let mut paths: Vec<_> =
        fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    let texts =
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).filter(|text| text.contains("\nbatch "));
    let mut shapes = Vec::new();
    for text in texts {
        for example in text.split("    example \"").skip(1) {
            // Nothing before the term has a capital.
            shapes.push(parse(&mut example.trim_start_matches(|c: char| !c.is_uppercase())));
        }
    }
    shapes
}

fn parse(rest: &mut &str) -> Shape {
    let (word, after) = rest.split_at(rest.find(['(', ')', ',']).unwrap());
    *rest = after;
    let mut parts = Vec::new();
    if rest.starts_with('(') {
        while !rest.starts_with(')') {
            *rest = rest[1..].trim_start();
            parts.push(parse(rest));
        }
        *rest = &rest[1..];
    }
    Shape { word: word.to_owned(), parts }
}
