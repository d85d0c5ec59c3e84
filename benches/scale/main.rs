//! Large packs and large values, each at two sizes: `cargo bench --bench scale`.

mod heap;
#[path = "../timing.rs"]
mod timing;

use std::error::Error;
use std::time::Duration;

use crowded::Value;
use jobs::{Fact, Named, Plain, Term, Var};
use timing::{Way, compare, timed};
use treewright::{Batch, Executor, List, LoadedPack, Loader, Rule, Stop, Tree};

treewright::rules!(mod crowded = "benches/scale/crowded.rules");
treewright::rules!(mod jobs = "benches/scale/jobs.rules");

#[global_allocator]
static ALLOCATOR: heap::Counting = heap::Counting;

fn alone(rule: Rule) -> Executor {
    Batch::fixpoint("alone", [rule]).bottom_up().into()
}

fn running<T: Tree>(executor: Executor, input: &T) -> impl Fn() -> Duration {
    assert_eq!(executor.run(input).stop, Stop::Done);
    move || timed(|| executor.run(input))
}

fn compare_with_memory(job: &str, ways: &[Way<'_>]) {
    if compare(job, ways) {
        ways.iter().for_each(|(name, way)| println!("    {name:<40} {:>8.1} MB", heap::peak(way)));
    }
}

/// The lowest `Pair`s have the shape of the rules. Some have the constant of one, and the others that of none.
fn near_misses(leaves: i64) -> Value {
    match leaves {
        1 | 2 => Value::Pair(Value::Apply(crowded::Op::Op7, Value::Arg(0)), Value::Const(99 * (leaves - 1))),
        _ => Value::Pair(near_misses(leaves / 2), near_misses(leaves - leaves / 2)),
    }
}

fn many_rules(loaded: &LoadedPack) -> Option<()> {
    let input = near_misses(3_000);
    let compiled = [crowded::few(), crowded::many()];
    for (back_end, batches) in
        [("compiled", compiled), ("interpreted", [loaded.batch("few")?, loaded.batch("many")?])]
    {
        let [few, many] = batches.map(|batch| running(batch.into(), &input));
        compare(&format!("rules on one root variant, {back_end}"), &[("50", &few), ("500", &many)]);
    }
    Some(())
}

fn shared(levels: u32) {
    let chain = |other: fn(&Term) -> Term| {
        let leaf = Term::Add(Term::Num(1), Term::Num(0));
        (0..levels).fold(leaf, |inner, _| Term::Add(inner.clone(), other(&inner)))
    };
    let inputs = [chain(|_| Term::Num(2)), chain(Term::clone)];
    let [once, twice] = inputs.each_ref().map(|input| running(alone(jobs::add_zero()), input));
    compare(&format!("a subtree on 2^{levels} paths"), &[("on one path", &once), ("shared", &twice)]);
}

fn lists(loaded: &LoadedPack, scale: i64) -> Option<()> {
    let signed = |at| if at % 2 == 0 { Term::Num(at) } else { Term::Neg(Term::Num(at)) };
    let terms = |count: i64| Term::Sum((0..count).map(signed).collect::<List<Term>>());
    let input = terms(100 * scale);
    let [compiled, interpreted] =
        [jobs::cancel(), loaded.rule("cancel")?].map(|rule| running(alone(rule), &input));
    compare(
        &format!("cancel, {} terms", 100 * scale),
        &[("compiled", &compiled), ("interpreted", &interpreted)],
    );

    let input = terms(1_000 * scale);
    let rules = [jobs::count_by_loop(), jobs::count_by_recursion(), loaded.rule("count_by_recursion")?];
    let [by_loop, compiled, interpreted] = rules.map(|rule| running(alone(rule), &input));
    compare_with_memory(
        &format!("recursion over {} elements", 1_000 * scale),
        &[("a loop", &by_loop), ("compiled", &compiled), ("interpreted", &interpreted)],
    );

    let redexes = (0..10_000 * scale).map(|at| Term::Add(Term::Num(at), Term::Num(0)));
    let input = Term::Sum(redexes.collect::<List<Term>>());
    let executor = alone(jobs::add_zero());
    let [plain, traced] =
        [executor.clone(), executor.with_trace_within(500_000)].map(|one| running(one, &input));
    compare_with_memory(
        &format!("the command's trace, {} children", 10_000 * scale),
        &[("no trace", &plain), ("traced", &traced)],
    );
    Some(())
}

fn facts(loaded: &LoadedPack, count: u32) -> Option<()> {
    let less = |left, right| Fact::Less(Fact::Value(Var(left)), Fact::Value(Var(right)));
    let asking = |step: u32| {
        Fact::Ask((0..count).map(|at| less(step * at, step * at + 1)).collect::<List<Fact>>(), less(0, count))
    };
    let (apart, chain) = (asking(2), asking(1));
    compare(
        &format!("entails, {count} facts"),
        &[
            ("unrelated", &running(alone(jobs::ask()), &apart)),
            ("a chain, compiled", &running(alone(jobs::ask()), &chain)),
            ("a chain, interpreted", &running(alone(loaded.rule("ask")?), &chain)),
        ],
    );
    Some(())
}

fn eager_sets(depth: usize) {
    let names = || (0..depth).map(|at| format!("v{at}"));
    let plain = || names().fold(Plain::Word(""), |inner, name| Plain::Then(inner, Plain::Word(name)));
    let named = || names().fold(Named::Name(""), |inner, name| Named::Both(inner, Named::Name(name)));
    compare_with_memory(
        &format!("an eager set of names, {depth} deep"),
        &[("no property", &|| timed(plain)), ("the set", &|| timed(named))],
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let crowded = Loader::new().pack("crowded", &crowded::PACK).load("benches/scale/crowded.rules")?;
    let jobs = Loader::new().pack("jobs", &jobs::PACK).load("benches/scale/jobs.rules")?;
    many_rules(&crowded).ok_or("a batch is missing")?;
    for scale in [1, 10] {
        shared(5 * scale);
        lists(&jobs, scale.into()).and(facts(&jobs, 100 * scale)).ok_or("a rule is missing")?;
        eager_sets(1_000 * scale as usize);
    }
    Ok(())
}
