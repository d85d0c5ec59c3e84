//! The rules of `calculus.rules`, in egg.

use std::time::{Duration, Instant};

use egg::{AstSize, Extractor, Id, RecExpr, Rewrite, Runner, SimpleScheduler, Symbol, define_language};

use crate::{Measure, Workload};

define_language! {
    pub enum Math {
        "+" = Add([Id; 2]),
        "-" = Sub([Id; 2]),
        "*" = Mul([Id; 2]),
        "/" = Div([Id; 2]),
        "pow" = Pow([Id; 2]),
        "ln" = Ln(Id),
        "sqrt" = Sqrt(Id),
        "sin" = Sin(Id),
        "cos" = Cos(Id),
        "d" = Derivative([Id; 2]),
        "i" = Integral([Id; 2]),
        Num(i64),
        Var(Symbol),
    }
}

/// The first two are those of the batch `sums`.
const RULES: [&str; 24] = [
    "(+ ?a ?b) => (+ ?b ?a)",
    "(+ ?a (+ ?b ?c)) => (+ (+ ?a ?b) ?c)",
    "(* ?a ?b) => (* ?b ?a)",
    "(* ?a (* ?b ?c)) => (* (* ?a ?b) ?c)",
    "(- ?a ?b) => (+ ?a (* -1 ?b))",
    "(+ ?a 0) => ?a",
    "(* ?a 0) => 0",
    "(* ?a 1) => ?a",
    "(- ?a ?a) => 0",
    "(* ?a (+ ?b ?c)) => (+ (* ?a ?b) (* ?a ?c))",
    "(+ (* ?a ?b) (* ?a ?c)) => (* ?a (+ ?b ?c))",
    "(* (pow ?a ?b) (pow ?a ?c)) => (pow ?a (+ ?b ?c))",
    "(pow ?a 1) => ?a",
    "(pow ?a 2) => (* ?a ?a)",
    "(d ?x (+ ?a ?b)) => (+ (d ?x ?a) (d ?x ?b))",
    "(d ?x (* ?a ?b)) => (+ (* ?a (d ?x ?b)) (* ?b (d ?x ?a)))",
    "(d ?x (sin ?x)) => (cos ?x)",
    "(d ?x (cos ?x)) => (* -1 (sin ?x))",
    "(i 1 ?x) => ?x",
    "(i (cos ?x) ?x) => (sin ?x)",
    "(i (sin ?x) ?x) => (* -1 (cos ?x))",
    "(i (+ ?f ?g) ?x) => (+ (i ?f ?x) (i ?g ?x))",
    "(i (- ?f ?g) ?x) => (- (i ?f ?x) (i ?g ?x))",
    "(i (* ?a ?b) ?x) => (- (* ?a (i ?b ?x)) (i (* (d ?x ?a) (i ?b ?x)) ?x))",
];

fn rule(text: &str) -> Rewrite<Math, ()> {
    let (left, right) = text.split_once(" => ").expect("a rule has an arrow");
    let [left, right] = [left, right].map(|side| side.parse::<egg::Pattern<Math>>().expect("a pattern"));
    Rewrite::new(text, left, right).expect("each variable is bound")
}

pub fn run(workload: &Workload, term: &RecExpr<Math>) -> Measure {
    let rules: Vec<Rewrite<Math, ()>> =
        RULES[..if workload.only_sums { 2 } else { 24 }].iter().map(|text| rule(text)).collect();
    let started = Instant::now();
    let runner: Runner<Math, ()> = Runner::default()
        .with_iter_limit(workload.rounds as usize)
        .with_node_limit(usize::MAX)
        .with_time_limit(Duration::MAX)
        .with_expr(term);
    let runner = if workload.backs_off { runner } else { runner.with_scheduler(SimpleScheduler) }.run(&rules);
    let (saturation, started) = (started.elapsed(), Instant::now());
    let (cost, _) = Extractor::new(&runner.egraph, AstSize).find_best(runner.roots[0]);
    Measure {
        extraction: started.elapsed(),
        saturation,
        counts: [runner.egraph.total_number_of_nodes(), runner.egraph.number_of_classes(), cost],
    }
}
