//! Simplifies a template, with a tree and rules of its own and two functions in Rust.

use template::Template;
use treewright::Executor;

treewright::rules!(mod template = "template.rules");

// The pack's `extern fn`s are found by name, in the module where the macro stands.
fn uppercase(text: &str) -> String {
    text.to_uppercase()
}

fn is_empty(text: &str) -> bool {
    text.is_empty()
}

fn greeting() -> Template {
    let hello = Template::Upper(Template::Text("grüß dich"));
    Template::Join([hello, Template::Text(", "), Template::Hole("name"), Template::Text("")])
}

fn main() {
    let run = Executor::from(template::simplify()).run(&greeting());
    println!("{:?}", run.tree);
    for (rule, firings) in run.firings() {
        println!("{rule}: {firings}");
    }
}

#[test]
fn texts_are_folded_and_holes_are_kept() {
    let simplify = Executor::from(template::simplify());
    let folded = Template::Join([Template::Text("GRÜSS DICH, "), Template::Hole("name")]);
    assert_eq!(simplify.run(&greeting()).tree, folded);

    let unknown = Template::Upper(Template::Hole("name"));
    assert_eq!(simplify.run(&unknown).tree, unknown);
}
