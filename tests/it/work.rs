//! Rules that would run without end or fill the memory stop with a fault, alike in both back ends.

use std::sync::LazyLock;

use treewright::{Budget, Executor, LoadedPack, Loader, Map, Set, Stop};

use runaway::E;

treewright::rules!(mod runaway = "tests/rules/runaway.rules");

static COPY: LazyLock<LoadedPack> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/runaway.rules");
    Loader::new().pack("runaway", &runaway::PACK).load(path).unwrap()
});

/// Why both back ends stop, once they are seen to agree on that, on the firings and on the tree.
fn stop(budget: Budget, input: impl Fn() -> E) -> String {
    let interpreted = ["flowing", "all"].map(|name| COPY.batch(name).unwrap());
    let [ours, theirs] = [[runaway::flowing(), runaway::all()], interpreted]
        .map(|[first, second]| Executor::from(first).then(second).with_budget(budget).run(&input()));
    assert_eq!(ours.stop, theirs.stop);
    assert_eq!(Vec::from_iter(ours.firings()), Vec::from_iter(theirs.firings()), "{}", ours.stop);
    assert!(ours.tree == theirs.tree, "{}", ours.stop);
    ours.stop.to_string()
}

fn small() -> Budget {
    Budget::default().with_work(200_000)
}

fn spent(rule: &str) -> String {
    format!("`{rule}` failed: the work went past the limit of 200004 steps")
}

#[test]
fn work_within_a_firing_is_charged() {
    let cases = [
        ("calls", 60),
        ("chain", 0),
        ("string", 40),
        ("ranges", 5000),
        ("arguments", 0),
        ("runs", 15),
        ("loops", 100),
        ("search", 200),
        ("walk", 20),
        ("values", 60),
        ("eagerly", 60),
        ("lazily", 60),
        ("law", 60),
        ("premises", 200),
        ("counting", 0),
        ("copies", 12),
        ("trees", 14),
        ("options", 10),
        ("repeats", 10),
        ("hashes", 14),
        ("parts", 10),
        ("nodes", 12),
        ("optional", 60),
    ];
    for (rule, n) in cases {
        assert_eq!(stop(small(), || E::Go(rule, n)), spent(rule));
    }
    let in_context = stop(small(), || E::Echo(E::Go("context", 60)));
    assert_eq!(in_context, "`flowing` failed: the work went past the limit of 200016 steps");
}

#[test]
fn an_or_pattern_without_variables_pays_only_for_its_first_way() {
    assert_eq!(stop(small(), || E::Go("commits", 300)), "done");
}

#[test]
fn values_that_double_from_firing_to_firing_are_charged() {
    assert_eq!(stop(small(), || E::Text("x")), spent("text"));
    assert_eq!(stop(small(), || E::Path([1])), spent("list"));
    assert_eq!(stop(small(), || E::Bag(Set::from_iter([0]))), spent("set"));
    assert_eq!(stop(small(), || E::Table(Map::from_iter([(0, 0)]))), spent("map"));
}

#[test]
fn sizes_have_limits_however_much_work_is_allowed() {
    let stop = |rule, n| stop(Budget::default().with_work(u64::MAX), || E::Go(rule, n));
    assert_eq!(stop("string", 40), "`string` failed: a string grew past the limit of 32800800 bytes");
    assert_eq!(stop("runs", 40), "`runs` failed: a collection grew past the limit of 4100100 elements");
    assert_eq!(stop("sharing", 60), "done");
    assert_eq!(
        stop("walk", 60),
        "`walk` failed: it must visit a shared node at each use, which takes it past the limit of 4100100 nodes"
    );
    assert_eq!(
        stop("arguments", 0),
        "`arguments` failed: `longer` recursed on ever larger arguments, past the limit of 16400400 elements"
    );
}

#[test]
fn a_large_input_earns_work_but_no_endless_recursion() {
    let beside = |go: E| (0..500).fold(go, |tree, n| E::Pair(tree, E::Num(n)));
    assert_eq!(stop(small(), || beside(E::Go("ranges", 2000))), Stop::Done.to_string());
    let wide = |go: E| E::Pair(go, (0..11).fold(E::Num(0), |half, _| E::Pair(half.clone(), half)));
    let run = Executor::from(runaway::all()).with_budget(small()).run(&wide(E::Go("calls", 60)));
    assert_eq!(run.stop.to_string(), "`calls` failed: `fib` recursed past the limit of 4117000 calls in all");
}

#[test]
fn each_run_and_each_call_from_rust_has_a_budget_of_its_own() {
    assert_eq!(runaway::fib(60).unwrap_err().to_string(), "the work went past the limit of 100000000 steps");
    assert_eq!(runaway::fib(20), Ok(6765));
    assert!(runaway::doubled(40).is_err());
    assert_eq!(runaway::slow(&E::Go("", 10)), Ok(&55));
    assert_eq!(stop(small(), || E::Go("calls", 15)), "done");
}

#[test]
fn an_example_that_runs_away_fails() {
    let text =
        r#"tree T { Text(s: Str) } rule twice { Text(s) => Text(s + s) example "Text(\"x\")" unchanged }"#;
    let failures = Loader::new().load_text("t.rules", text).unwrap().failing_examples();
    assert!(
        failures.len() == 1 && failures[0].contains("a string grew past the limit"),
        "{:.300}",
        failures[0]
    );
}
