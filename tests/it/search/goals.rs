//! Identities of calculus and of the lambda calculus. A goal is a pattern, which must come to match the start's class.

use treewright::{Budget, CompiledPack, Executor, Loader, Tree};

treewright::rules!(pub mod math = "tests/rules/search/math.rules");
treewright::rules!(pub mod lambda = "tests/rules/search/lambda.rules");

/// A term from a short form: `(+ x 1)`. A name that starts with `?` is a variable of the pattern.
fn spelled(short: &str, number: fn(&str) -> String) -> String {
    let spaced = short.replace('(', " ( ").replace(')', " ) ");
    let (mut words, mut text, mut is_name) = (spaced.split_whitespace(), String::new(), false);
    while let Some(word) = words.next() {
        let name = word.strip_prefix('?').map_or(format!("{word:?}"), str::to_owned);
        text += &match word {
            "(" => {
                let head = words.next().unwrap();
                is_name = ["Lambda", "Let", "Fix"].contains(&head);
                let signs =
                    [("+", "Add"), ("-", "Sub"), ("*", "Mul"), ("/", "Div"), ("^", "Pow"), ("=", "Equal")];
                let signs = signs.into_iter().chain([("d", "Derivative"), ("i", "Integral"), ("@", "Apply")]);
                format!("{}(", { signs }.find(|(sign, _)| *sign == head).map_or(head, |(_, name)| name))
            }
            ")" => "), ".into(),
            _ if std::mem::take(&mut is_name) => format!("{name}, "),
            _ if word.parse::<i64>().is_ok() => format!("Num({}), ", number(word)),
            _ => format!("Var({name}), "),
        };
    }
    text.trim_end_matches(", ").replace(", )", ")")
}

fn reaches<T: Tree>(
    pack: &'static CompiledPack,
    batch: &str,
    claim: &str,
    rows: u64,
    read: impl Fn(&str) -> T,
) -> bool {
    let number =
        if std::ptr::eq(pack, &math::PACK) { |text: &str| format!("{text}.0") } else { str::to_owned };
    let (start, goal) = claim.split_once(" => ").unwrap();
    let goal = spelled(goal, number);
    let text = format!(
        "use own\nrule goal {{ Goal({goal}) => Reached }}\nbatch reach: search {{ goal, own::{batch} }}"
    );
    let loaded = Loader::new().pack("own", pack).load_text("goal.rules", &text).unwrap();
    let executor =
        Executor::from(loaded.batch("reach").unwrap()).with_budget(Budget::default().with_rows(rows));
    let run = executor.run(&read(&format!("Goal({})", spelled(start, number))));
    println!("{claim}: {} {:?}", run.stop, run.searches.first().map(ToString::to_string));
    assert_eq!(run.stop, treewright::Stop::Done);
    run.tree.to_term() == "Reached"
}

fn in_math(batch: &str, claim: &str, rows: u64) -> bool {
    reaches(&math::PACK, batch, claim, rows, |text| math::PACK.read::<math::Math>(text).unwrap())
}

fn in_lambda(claim: &str, rows: u64) -> bool {
    reaches(&lambda::PACK, "all", claim, rows, |text| lambda::PACK.read::<lambda::Term>(text).unwrap())
}

const ROWS: u64 = 100_000;

#[test]
fn identities_of_calculus_are_reached() {
    let sum = "(+ 1 (+ 2 (+ 3 (+ 4 (+ 5 (+ 6 7)))))) => (+ 7 (+ 6 (+ 5 (+ 4 (+ 3 (+ 2 1))))))";
    assert!(in_math("sums", sum, ROWS));
    let claims = [
        "(+ x (+ x (+ x x))) => (* 4 x)",
        "(* (^ 2 x) (^ 2 y)) => (^ 2 (+ x y))",
        "(+ 1 (- a (* (- 2 1) a))) => 1",
        "(/ 1 (- (/ (+ 1 (Sqrt five)) 2) (/ (- 1 (Sqrt five)) 2))) => (/ 1 (Sqrt five))",
        "(* (+ x 3) (+ x 1)) => (+ (+ (* x x) (* 4 x)) 3)",
        "(d x x) => 1",
        "(d x y) => 0",
        "(d x (+ 1 (* 2 x))) => 2",
        "(d x (+ 1 (* y x))) => y",
        "(d x (Ln x)) => (/ 1 x)",
        "(d x (^ x 3)) => (* 3 (^ x 2))",
        "(- (d x (- (^ x 3) (* 7 (^ x 2)))) (* x (- (* 3 x) 14))) => 0",
        "(i 1 x) => x",
        "(i (Cos x) x) => (Sin x)",
        "(i (^ x 1) x) => (/ (^ x 2) 2)",
        "(i (* x (Cos x)) x) => (+ (* x (Sin x)) (Cos x))",
        "(i (* (Cos x) x) x) => (+ (* x (Sin x)) (Cos x))",
        "(i (Ln x) x) => (- (* x (Ln x)) x)",
    ];
    assert_eq!(Vec::from_iter(claims.into_iter().filter(|claim| !in_math("all", claim, ROWS))), [""; 0]);
}

#[test]
fn programs_are_reduced() {
    let compose = "Let compose (Lambda f (Lambda g (Lambda x (@ f (@ g x)))))";
    let successor = "Let next (Lambda y (+ y 1))";
    let seven = (0..6).fold("next".to_owned(), |inner, _| format!("(@ (@ compose next) {inner})"));
    let repeat = "(Fix repeat (Lambda h (Lambda n (If (= n 0) (Lambda z z) (@ (@ compose h) (@ (@ repeat h) (+ n -1)))))))";
    let fibonacci =
        "(Fix fib (Lambda n (If (= n 0) 0 (If (= n 1) 1 (+ (@ fib (+ n -1)) (@ fib (+ n -2)))))))";
    let claims = [
        "(Lambda x (+ 4 (@ (Lambda y y) 4))) => (Lambda x 8)".to_owned(),
        "(Let x 0 (Let y 1 (+ x y))) => 1".to_owned(),
        "(If (= 1 1) 7 9) => 7".to_owned(),
        "(Let sign (Lambda x (If (= x 0) 0 1)) (+ (@ sign 0) (@ sign 10))) => 1".to_owned(),
        format!("({compose} ({successor} (@ (@ compose next) next))) => (Lambda ?v (+ ?v 2))"),
        format!("({compose} ({successor} {seven})) => (Lambda ?v (+ ?v 7))"),
        format!(
            "({compose} (Let repeat {repeat} ({successor} (@ (@ repeat next) 2)))) => (Lambda ?v (+ ?v 2))"
        ),
        format!("(Let fib {fibonacci} (@ fib 4)) => 3"),
    ];
    assert_eq!(Vec::from_iter(claims.iter().filter(|claim| !in_lambda(claim, ROWS))), [""; 0]);
}

#[test]
fn what_is_false_is_not_reached() {
    assert!(!in_math("all", "(+ x y) => (/ x y)", ROWS));
    assert!(!in_lambda("(Let x 1 (Lambda x x)) => (Lambda x 1)", ROWS));
    assert!(!in_lambda("(Let y (+ x x) (Lambda x y)) => (Lambda x (+ x x))", ROWS));
    assert!(!in_lambda("(Let five 5 (Let more (Lambda x (+ x five)) (Let five 6 (@ more 1)))) => 7", ROWS));
}
