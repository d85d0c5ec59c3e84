//! Search batches against egg, on the same rules and terms: `cargo run --release`, on Linux.
//!
//! Each try is a process of its own, so that its peak memory can be read. The two take turns.

mod baseline;

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use calculus::Math;
use egg::{Language, RecExpr};
use treewright::{Budget, Executor};

treewright::rules!(mod calculus = "calculus.rules");

pub struct Workload {
    name: &'static str,
    only_sums: bool,
    rounds: u32,
    backs_off: bool,
}

const WORKLOADS: [Workload; 3] = [
    Workload { name: "11 rounds of all matches", only_sums: false, rounds: 11, backs_off: false },
    Workload { name: "100 rounds with back-off", only_sums: false, rounds: 100, backs_off: true },
    Workload { name: "all orders of a sum of 10", only_sums: true, rounds: 100, backs_off: false },
];

const TERMS: [&str; 7] = [
    "(i (ln x) x)",
    "(i (+ x (cos x)) x)",
    "(i (* (cos x) x) x)",
    "(d x (+ 1 (* 2 x)))",
    "(d x (- (pow x 3) (* 7 (pow x 2))))",
    "(+ (* y (+ x y)) (- (+ x 2) (+ x x)))",
    "(/ 1 (- (/ (+ 1 (sqrt five)) 2) (/ (- 1 (sqrt five)) 2)))",
];

pub struct Measure {
    saturation: Duration,
    extraction: Duration,
    /// The nodes, the classes, and the size of the cheapest term.
    counts: [usize; 3],
}

/// No rule matches a quotient, so those hold the terms together and add nothing.
fn term(workload: &Workload) -> String {
    if workload.only_sums {
        (1..10).fold("x0".to_owned(), |sum, at| format!("(+ x{at} {sum})"))
    } else {
        TERMS[1..].iter().fold(TERMS[0].to_owned(), |all, term| format!("(/ {all} {term})"))
    }
}

fn node(term: &RecExpr<baseline::Math>, id: egg::Id) -> Math {
    use baseline::Math as Theirs;
    let child = |at: usize| node(term, term[id].children()[at]);
    match &term[id] {
        Theirs::Num(value) => Math::Num(*value),
        Theirs::Var(name) => Math::Var(name.as_str()),
        Theirs::Add(_) => Math::Add(child(0), child(1)),
        Theirs::Sub(_) => Math::Sub(child(0), child(1)),
        Theirs::Mul(_) => Math::Mul(child(0), child(1)),
        Theirs::Div(_) => Math::Div(child(0), child(1)),
        Theirs::Pow(_) => Math::Pow(child(0), child(1)),
        Theirs::Ln(_) => Math::Ln(child(0)),
        Theirs::Sqrt(_) => Math::Sqrt(child(0)),
        Theirs::Sin(_) => Math::Sin(child(0)),
        Theirs::Cos(_) => Math::Cos(child(0)),
        Theirs::Derivative(_) => Math::Derivative(child(0), child(1)),
        Theirs::Integral(_) => Math::Integral(child(0), child(1)),
    }
}

fn search(workload: &Workload, term: &RecExpr<baseline::Math>) -> Measure {
    let budget = Budget::default()
        .with_rows(u64::MAX)
        .with_matches(u64::MAX)
        .with_work(u64::MAX)
        .with_rounds(workload.rounds);
    let batch = if workload.only_sums { calculus::sums() } else { calculus::calculus() };
    let executor = Executor::from(batch).with_budget(if workload.backs_off {
        budget
    } else {
        budget.without_back_off()
    });
    let (input, started) = (node(term, term.root()), Instant::now());
    let search = executor.run(&input).searches.remove(0);
    Measure {
        saturation: started.elapsed() - search.pricing,
        extraction: search.pricing,
        counts: [search.rows, search.classes, search.costs[1] as usize],
    }
}

/// Prints the seconds of saturation and of extraction, the peak MiB, and the counts.
fn try_once(workload: &Workload, system: &str) -> Result<(), Box<dyn Error>> {
    let run = if system == "egg" { baseline::run } else { search };
    let Measure { saturation, extraction, counts: [nodes, classes, cost] } =
        run(workload, &term(workload).parse()?);
    let status = fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).ok_or("no peak")?;
    let peak = peak.trim().parse::<f64>()? / 1024.0;
    println!("{} {} {peak} {nodes} {classes} {cost}", saturation.as_secs_f64(), extraction.as_secs_f64());
    Ok(())
}

fn compare(number: usize, workload: &Workload) -> Result<(), Box<dyn Error>> {
    let (started, mut least) = (Instant::now(), [[f64::MAX; 6]; 2]);
    for _ in (0..5).take_while(|_| started.elapsed().as_secs() < 20) {
        for (system, least) in ["egg", "treewright"].into_iter().zip(&mut least) {
            let output = Command::new(env::current_exe()?).args([&number.to_string(), system]).output()?;
            for (figure, least) in String::from_utf8(output.stdout)?.split_whitespace().zip(least) {
                *least = least.min(figure.parse()?);
            }
        }
    }
    let [egg, ours] = least;
    if egg[3..] != ours[3..] || egg[3] == f64::MAX {
        return Err(format!(
            "{}: egg's counts are {:?}, and ours {:?}",
            workload.name,
            &egg[3..],
            &ours[3..]
        )
        .into());
    }
    println!("{}: {} nodes in {} classes", workload.name, egg[3], egg[4]);
    for (at, what) in ["saturation, s", "extraction, s", "peak MiB"].into_iter().enumerate() {
        println!(
            "    {what:<14} egg {:>8.3}  treewright {:>8.3}  {:>6.1}×",
            egg[at],
            ours[at],
            egg[at] / ours[at]
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    match &env::args().collect::<Vec<String>>()[1..] {
        [number, system] => {
            try_once(WORKLOADS.get(number.parse::<usize>()?).ok_or("no such workload")?, system)
        }
        _ => WORKLOADS.iter().enumerate().try_for_each(|(number, workload)| compare(number, workload)),
    }
}
