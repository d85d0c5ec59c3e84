//! What makes large packs and large values cheap changes no result.

use std::collections::BTreeSet;

use fastrand::Rng;
use treewright::{Executor, Loader, Map, Set};

use crowded::V;

treewright::rules!(mod crowded = "tests/rules/crowded.rules");

const TREE: &str = "enum Op { Plus, Minus, Shift(by: Int) }
    tree V { Num(n: Int), Name(s: Str), Flag(on: Bool), Un(op: Op, x: V), Bin(a: V, b: V), Sym(a: V, b: V) commutative, Many(all: [V]) }
    pattern small(n: Int) -> V = Num(n) if n < 2";

/// A term, or with `is_pattern` a pattern.
fn text(random: &mut Rng, depth: u32, is_pattern: bool) -> String {
    let choice = random.u8(if depth == 0 { 0..4 } else { 0..10 });
    let op = random.choice(["Plus", "Minus", "Shift(0)", "Shift(1)"]).unwrap();
    let (number, flag) = (random.u8(..3), random.bool());
    let mut part = || text(random, depth - 1, is_pattern);
    match choice {
        0 if is_pattern => if flag { "_" } else { "small(_)" }.into(),
        0 | 1 => format!("Num({number})"),
        2 => format!("Name(\"{}\")", ["", "a", "é"][usize::from(number)]),
        3 => format!("Flag({flag})"),
        4 => format!("Un({op}, {})", part()),
        5 | 6 => format!("Bin({}, {})", part(), part()),
        7 if is_pattern => format!("{} | {}", part(), part()),
        7 | 8 => format!("Sym({}, {})", part(), part()),
        _ => format!("Many([{}{}])", if is_pattern { ".., " } else { "" }, part()),
    }
}

/// With stats, each rule is tried in its turn.
fn assert_sifted_alike<T: treewright::Tree>(executor: &Executor, term: &T) -> (T, usize) {
    let [sifted, in_turn] =
        [false, true].map(|stats| executor.clone().with_stats(stats).with_trace(true).run(term));
    let fired = |run: &treewright::Run<T>| {
        Vec::from_iter(run.steps.iter().map(|step| (step.rule.clone(), step.path.clone())))
    };
    assert_eq!((&sifted.tree, fired(&sifted)), (&in_turn.tree, fired(&in_turn)), "{}", term.to_term());
    (sifted.tree, sifted.steps.len())
}

#[test]
fn the_decision_tree_gives_the_answer_of_trying_rules_in_order() {
    let (mut random, mut firings) = (Rng::with_seed(1), 0);
    for kind in ["once", "once, bottom_up", "once", "once, bottom_up"] {
        let rule = |at| {
            format!(
                "rule r{at} {{ Sym({0}, _) | Bin(_, {0}) => Un(Shift({at}), Num(0)) }}\n",
                text(&mut random, 2, true)
            )
        };
        let (rules, names): (String, String) =
            ((0..40).map(rule).collect(), (0..40).map(|at| format!("r{at},")).collect());
        let pack = Loader::new()
            .load_text("t.rules", &format!("{TREE}\n{rules} batch all: {kind} {{ {names} }}"))
            .unwrap();
        let executor =
            Executor::from(pack.batch("all").unwrap()).retain_rules(|rule| !rule.name().ends_with('3'));
        for _ in 0..100 {
            firings += assert_sifted_alike(&executor, &pack.term(&text(&mut random, 4, false)).unwrap()).1;
        }
    }
    assert!(firings > 200, "{firings}");
}

fn value(random: &mut Rng, depth: u32) -> V {
    let (choice, number) = (random.u8(if depth == 0 { 0..2 } else { 0..5 }), random.i64(0..8));
    let mut part = || value(random, depth - 1);
    match choice {
        0 => V::Num(number),
        1 => V::Name(["a", "b", "é"][number as usize % 3]),
        2 => V::Un([crowded::Op::Plus, crowded::Op::Minus][number as usize % 2], part()),
        _ => V::Sym(part(), part()),
    }
}

#[test]
fn a_crowded_batch_is_sifted_alike_in_both_back_ends() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/crowded.rules");
    let copy = Loader::new().pack("crowded", &crowded::PACK).load(path).unwrap();
    let executors = [crowded::all(), copy.batch("all").unwrap()].map(Executor::from);
    let (mut random, mut fired) = (Rng::with_seed(2), BTreeSet::new());
    for _ in 0..500 {
        let term = value(&mut random, 4);
        assert_eq!(assert_sifted_alike(&executors[0], &term), assert_sifted_alike(&executors[1], &term));
        fired.extend(executors[0].run(&term).firings().map(|(name, _)| name.to_owned()));
    }
    assert_eq!(fired.len(), 27);
}

#[test]
fn a_long_run_of_a_list_is_shared() {
    let numbers: treewright::List<i64> = (0..1000).collect();
    let rest = crowded::dropped(&numbers, 300).unwrap();
    assert!(std::ptr::eq(&rest[..], &numbers[300..]));
    assert_eq!(crowded::dropped(&numbers, 990).unwrap()[..], numbers[990..]);
    assert_eq!(crowded::dropped(&numbers, 600).unwrap()[..], numbers[600..]);
}

#[test]
fn maps_and_sets_that_change_little_by_little_keep_their_order() {
    let mut random = Rng::with_seed(3);
    let (mut map, mut set, mut entries, mut items) = (Map::default(), Set::default(), Vec::new(), Vec::new());
    for step in 0..1500 {
        let (key, choice) = (random.u16(..1500), random.u8(..5));
        let (entry, item) = (Map::from_iter([(key, step)]), Set::from_iter([key]));
        let known = entries.iter().position(|(own, _)| *own == key);
        match choice {
            0 | 1 => {
                (map, set) = (map.union(&entry), set.union(&item));
                entries.extend(known.is_none().then_some((key, step)));
                known.into_iter().for_each(|at| entries[at].1 = step);
                items.extend(Some(key).filter(|key| !items.contains(key)));
            }
            2 | 3 => {
                (map, set) = (entry.union(&map), item.union(&set));
                let value = known.map_or(step, |at| entries.remove(at).1);
                entries.insert(0, (key, value));
                items.retain(|own| *own != key);
                items.insert(0, key);
            }
            _ => {
                set = set.difference(&item);
                items.retain(|own| *own != key);
            }
        }
        assert!(
            map.iter().map(|(key, value)| (*key, *value)).eq(entries.iter().copied())
                && map.len() == entries.len()
        );
        assert!(set.iter().eq(&items) && set.len() == items.len() && set.contains(&key) == (choice < 4));
    }
    assert_eq!((map, set), (Map::from_iter(entries), Set::from_iter(items)));
}

#[test]
fn nodes_outlive_their_neighbours_and_the_thread_that_built_them() {
    let build =
        |from: i64| Vec::from_iter((from..from + 5000).map(|n| V::Sym(V::Num(n), V::Name(n.to_string()))));
    let mut kept: Vec<V> = Vec::new();
    for round in 0..6 {
        let mut nodes = std::thread::spawn(move || build(5000 * round)).join().unwrap();
        kept.extend(nodes.iter().step_by(97).cloned());
        Rng::with_seed(4).shuffle(&mut nodes);
        let half = nodes.split_off(2500);
        let other = std::thread::spawn(move || (drop(half), build(-5000)).1);
        drop(nodes);
        assert_eq!(other.join().unwrap(), build(-5000));
    }
    assert_eq!(kept, Vec::from_iter((0..6).flat_map(|round| build(5000 * round).into_iter().step_by(97))));
}
