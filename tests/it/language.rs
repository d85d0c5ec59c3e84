//! The language through both back ends. The compiled rules' examples are tests that the macro writes.

use std::fs;
use std::path::{Path, PathBuf};

use treewright::{Budget, IdSet, List, Loader, Map, Set, Stop, Str};

use every_feature::{Binding, Colour, Expr, Order, Var};

treewright::rules!(pub mod every_feature = "tests/rules/language/pack.rules");
treewright::rules!(mod importer = "tests/rules/importer.rules");
treewright::rules!(mod deep = "tests/rules/deep.rules");

type Ratio = (i64, i64);

fn ratio(numerator: i64, denominator: i64) -> Option<Ratio> {
    (denominator != 0).then_some((numerator, denominator))
}

fn whole_part(ratio: &Ratio) -> i64 {
    ratio.0 / ratio.1
}

fn tally(binding: &Binding, colours: &Set<Colour>, vars: &IdSet<Var>) -> Map<Str, (i64, List<Expr>)> {
    let count = (colours.len() + vars.len()) as i64;
    Map::from_iter([(binding.note.clone(), (count, [binding.value.clone()].into()))])
}

fn round_trip(known: &Order) -> Order {
    known.clone()
}

fn halved(number: f64) -> f64 {
    number / 2.0
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules").join(name)
}

fn compiled() -> Loader {
    Loader::new()
        .pack("crate::language::every_feature", &every_feature::PACK)
        .pack("importer", &importer::PACK)
}

fn assert_examples_pass(loader: &Loader, name: &str) {
    let failures = loader.load(path(name)).unwrap_or_else(|error| panic!("{error}")).failing_examples();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn deep_rules_are_interpreted_too() {
    assert_examples_pass(&Loader::new(), "deep.rules");
}

#[test]
fn interpreted_on_the_compiled_nodes() {
    assert_examples_pass(&compiled(), "language/pack.rules");
    let copy = compiled().load(path("language/pack.rules")).unwrap();
    assert_eq!(copy.pipeline("four_halvings").unwrap().run(&Expr::Num(64)).tree, Expr::Num(4));
}

#[test]
fn interpreted_without_rust() {
    assert_examples_pass(&Loader::new(), "language/pack.rules");
}

#[test]
fn interpreted_with_compiled_externs_and_imports() {
    assert_examples_pass(&compiled(), "importer.rules");
}

#[test]
fn a_chain_of_cached_nodes_is_dropped_without_overflow() {
    let first = Expr::Num(0);
    let last = (0..100_000).fold(&first, |node, _| every_feature::successor(node).unwrap());
    assert_eq!(*last, Expr::Num(100_000));
}

fn stop(rules: &str, term: &str) -> String {
    let text = format!("tree T {{ Num(n: Int), Wrap(inner: T) }}\n{rules}");
    let pack = Loader::new().load_text("t.rules", &text).unwrap_or_else(|error| panic!("{error}"));
    pack.executor()
        .with_budget(Budget::default().with_firings(10_000))
        .run(&pack.term(term).unwrap())
        .stop
        .to_string()
}

#[test]
fn a_runaway_recursion_names_its_function() {
    assert_eq!(
        stop("fn up(n: Int) -> Int = up(n + 1)  rule r { Num(n) => Num(up(n)) }", "Num(0)"),
        "`r` failed: `up` recursed past the limit of 100000 nested calls"
    );
}

#[test]
fn arithmetic_faults_and_loops_name_their_rules() {
    assert_eq!(stop("rule r { Num(n) => Num(1 / n) }", "Num(0)"), "`r` failed: `1 / 0` divides by zero");
    assert_eq!(
        stop("rule r { Num(n) => Num(n * n) }", "Num(65536)"),
        "`r` failed: `4294967296 * 4294967296` overflows `Int`"
    );
    assert_eq!(
        stop("rule on { Num(0) => Num(1) }  rule off { Num(1) => Num(0) }", "Wrap(Num(0))"),
        "rules go round in a cycle: `on`, `off`; only a `search` batch can hold such rules"
    );
}

#[test]
fn a_rule_that_nests_without_end_does_not_overflow_the_stack() {
    for batch in ["fixpoint", "fixpoint, bottom_up", "once"] {
        assert_eq!(
            stop(&format!("rule r {{ Num(n) => Wrap(Num(n)) }}  batch b: {batch} {{ r }}"), "Num(0)"),
            "rules reached the limit of 10100 firings; still firing: `r`"
        );
    }
}

#[test]
fn a_deep_term_is_read_rewritten_and_printed() {
    let text = "tree T { Num(n: Int), Wrap(inner: T) }  rule r { Num(0) => Num(1) }";
    let pack = Loader::new().load_text("t.rules", text).unwrap();
    let nested = |leaf: &str| format!("{}{leaf}{}", "Wrap(".repeat(10_000), ")".repeat(10_000));
    let run = pack.executor().run(&pack.term(&nested("Num(0)")).unwrap());
    assert_eq!((run.stop, run.tree.to_string()), (Stop::Done, nested("Num(1)")));
}

#[test]
fn a_wrong_term_is_an_error_at_its_place() {
    let pack = Loader::new().load(path("language/pack.rules")).unwrap();
    let terms = [
        "Neg(Nmu(1))",
        "Num(1, 2)",
        "Add(Num(1))",
        "Num(1) x",
        "Ref(3)",
        "Text(\"é",
        "Num(99999999999999999999)",
        "Many([Num(1) Num(2)])",
        "",
    ];
    let errors = terms.map(|term| pack.term(term).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn what_needs_rust_is_refused() {
    let refusal = |text: &str| compiled().load_text("t.rules", text).unwrap_err().to_string();
    let trees = fs::read_to_string(path("language/trees.rules")).unwrap();
    let errors = [
        refusal("tree T { Leaf }\nextern fn lucky() -> Int"),
        refusal("use crate::language::every_feature\ntree Holder { Hold(e: Expr) }"),
        refusal(&(trees.replace("Goto(label: Label)", "Goto") + "extern fn lucky() -> Int")),
    ];
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn an_edited_eager_property_is_interpreted() {
    let trees =
        fs::read_to_string(path("language/trees.rules")).unwrap().replace("vars(e) == {}", "vars(e) != {}");
    let pack = compiled().load_text("t.rules", &(trees + "rule r { Neg(e) => Flag(is_closed(e)) }")).unwrap();
    assert_eq!(pack.executor().run(&Expr::Neg(Expr::Num(1))).tree, Expr::Flag(false));
}

/// Words, numbers, and runs of like punctuation, with the space between them.
fn tokens(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|next| class(next) != class(first) || class(first) == 4).filter(|end| *end > 0);
        let (piece, tail) =
            rest.split_at(end.unwrap_or(if class(first) == 4 { first.len_utf8() } else { rest.len() }));
        pieces.push(piece);
        rest = tail;
    }
    pieces
}

fn class(character: char) -> u8 {
    match character {
        _ if character.is_whitespace() => 0,
        _ if character.is_alphanumeric() || character == '_' => 1,
        '+' | '-' | '*' | '/' | '%' | '&' | '|' | '<' | '>' | '=' | '!' | '?' => 2,
        '.' => 3,
        _ => 4,
    }
}

/// Mostly a token gives way to a like one from nearby, which often leaves the file well formed.
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let mut pieces = tokens(text);
    let mut in_string = false;
    let code: Vec<usize> = (0..pieces.len())
        .filter(|at| {
            in_string ^= pieces[*at] == "\"";
            !in_string && !pieces[*at].trim().is_empty()
        })
        .collect();
    let look = |piece: &str| {
        piece.chars().next().map(|first| (class(first), first.is_uppercase(), first.is_numeric()))
    };
    let place = random.usize(..code.len());
    let nearby = &code[place.saturating_sub(40)..code.len().min(place + 40)];
    let alike = nearby
        .iter()
        .filter(|at| look(pieces[**at]) == look(pieces[code[place]]) && pieces[**at] != pieces[code[place]]);
    pieces[code[place]] = match random.u8(..10) {
        0 => "",
        1 => pieces[code[random.usize(..code.len())]],
        _ => random.choice(alike.collect::<Vec<_>>()).map_or("_", |at| pieces[*at]),
    };
    pieces.concat()
}

#[test]
fn a_mutated_file_is_refused_or_well_typed() {
    let rounds = std::env::var("TREEWRIGHT_MUTANTS").map_or(64, |rounds| rounds.parse().unwrap());
    let read = |name: &str| fs::read_to_string(path(&format!("language/{name}.rules"))).unwrap();
    let (trees, mut random, mut accepted) = (read("trees"), fastrand::Rng::with_seed(4), [0, 0]);
    for topic in ["patterns", "expressions", "collections", "walks", "facts", "schedules"] {
        let rules = read(topic).replace("use \"trees.rules\"", "");
        for round in 0..rounds {
            let text = match round % 8 {
                0 => mutate(&trees, &mut random) + &rules,
                _ => trees.clone() + &mutate(&rules, &mut random),
            };
            let loader = if round % 2 == 0 { Loader::new() } else { compiled() };
            match loader.load_text("mutant.rules", &text) {
                Ok(pack) => {
                    accepted[round % 2] += 1;
                    let failures = pack.failing_examples().join("\n");
                    assert!(!failures.contains("wrong type"), "{failures}\n{text}");
                }
                Err(error) => assert!(error.to_string().contains("mutant.rules:"), "{error}"),
            }
        }
    }
    assert!(accepted.iter().all(|count| *count >= rounds / 8), "only {accepted:?} mutants were well typed");
}
