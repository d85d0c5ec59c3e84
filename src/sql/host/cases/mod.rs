//! SQL for the verifier: queries built around a rule's pattern, hostile rows, and the contract of a rewrite.

mod build;
mod chars;
mod choice;
mod contract;
mod data;
mod early;
mod examples;
mod samples;
mod script;
mod shape;
mod signatures;
mod simplify;
mod undeclared;
mod vary;
mod volatile;

use self::build::Builder;
use self::contract::{Evidence, Judgement, Pair};
use self::data::{Database, LARGE_TABLE, SMALL_TABLE};
use self::shape::{counts, is_well_formed, items};
use crate::Tree;
use crate::sql::rules::can_raise;
use crate::sql::{Evaluator, Expr, ExprKind, Plan, PlanKind, Table, Value};
use crate::verify::{
    Case, Check, Claim, Counterexample, Domain, Example, Flaw, Goal, Rng, Trial, Visibility, nodes,
};

/// The largest limit or offset that a query is made to exceed, by generating its own rows.
const MOST_GENERATED_ROWS: i64 = 1_000_000;

/// The [`Domain`] of SQL plans.
///
/// A rule is correct if it keeps the bag of rows, their order where the query asks for one, and the names and
/// types of the result; adds no error, but for the allowance of an `early` rule; and neither moves nor copies
/// a nondeterministic call.
///
/// ```
/// use treewright::sql::{self, Queries};
/// use treewright::verify::{Verdict, Verifier};
///
/// let rule = "rule swap { Filter(conds, Limit(count, input)) => Limit(count, Filter(conds, input)) }";
/// let pack = sql::loader().load_text("swap.rules", rule)?;
/// let findings = Verifier::new(&pack, &Queries::new()).run();
/// assert!(matches!(findings[0].verdict, Verdict::Refuted(_)));
/// # Ok::<(), treewright::LoadError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Queries;

impl Queries {
    /// Queries over made-up tables, with the built-in functions.
    pub fn new() -> Self {
        Self
    }

    /// Whether an `early` rule that made `after` of `before` may add the error that `after` raises.
    #[doc(hidden)]
    pub fn excuses_error(&self, before: &Plan, after: &Plan, evaluator: &Evaluator) -> bool {
        let Err((_, trace)) = evaluator.run_traced(after) else { return true };
        let allowance = early::Allowance::new(before, after);
        allowance.covers(&trace) && !allowance.lacks_guard(evaluator)
    }
}

/// A query. For a law, one that projects the premises from a table.
impl Case for Plan {
    type Root = Self;
    type Fact = Expr;

    fn root(&self) -> &Self {
        self
    }

    fn with_root(&self, root: Self) -> Option<Self> {
        Some(root)
    }

    fn subject(&self) -> &Self {
        self.children().pop().unwrap_or(self)
    }

    fn premises(&self) -> Vec<Expr> {
        items(self.subject()).map(|item| item.expr.clone()).collect()
    }
}

impl Domain for Queries {
    type Case = Plan;
    type Trial<'d> = Pair;

    const SKIPS_OPERANDS: bool = true;

    fn generate(&self, goal: &Goal<'_>, rng: &mut Rng) -> Option<Plan> {
        let query = Builder::new(goal, rng).query(goal)?;
        Some(chars::now_and_then(query, rng)).filter(is_well_formed)
    }

    fn example(&self, example: &Example<'_>) -> Option<Plan> {
        examples::query(example).filter(|query| crate::sql::validate(query).is_ok())
    }

    fn vary(&self, query: &Plan, goal: &Goal<'_>, rng: &mut Rng) -> Option<Plan> {
        vary::vary(query, goal, rng).filter(is_well_formed)
    }

    fn simpler(&self, query: &Plan) -> impl Iterator<Item = Plan> {
        simplify::queries(query).filter(is_well_formed)
    }

    fn trial(&self, query: &Plan, claim: Claim<Plan>) -> Option<Pair> {
        Pair::new(query, claim)
    }
}

impl Trial for Pair {
    type Data = Database;

    fn data(&self, rng: &mut Rng) -> Vec<Database> {
        let (mut tables, mut constants, mut scans) = (Vec::<Table>::new(), Vec::<Value>::new(), 0);
        self.before.for_each(|operator: &Plan| {
            if let PlanKind::Scan { table, .. } = operator.kind() {
                scans += 1;
                tables.extend(Some(table.clone()).filter(|table| !tables.contains(table)));
            }
        });
        let exprs: Vec<&Expr> = nodes(&self.before);
        let raises = exprs.iter().any(|expr| *can_raise(expr));
        for expr in exprs.into_iter().chain(nodes(&self.after)) {
            if let ExprKind::Literal { value } = expr.kind() {
                constants.extend(
                    Some(value.clone()).filter(|value| !value.is_null() && !constants.contains(value)),
                );
            }
        }
        // One row on which the original raises hides all the others, so such a query gets many small tables.
        let sizes: &[usize] = match (scans, raises) {
            (0, _) => &[0],
            (1, false) => &[2, 3, 5, SMALL_TABLE],
            (1, true) => &[1, 1, 1, 1, 1, 2, 3, 4, 8],
            (2, _) => &[1, 2, 2, 3, 3, 5],
            _ => &[1, 2, 2, 2, 3],
        };
        let largest =
            counts(&self.before).filter(|count| *count <= MOST_GENERATED_ROWS).max().unwrap_or(0) as usize;
        let past_count =
            (scans == 1 && (SMALL_TABLE..=LARGE_TABLE).contains(&largest) && rng.usize(..largest) < 64)
                .then(|| largest + 2..=largest + 2);
        let lengths = sizes.iter().map(|size| size.div_ceil(3)..=*size).chain(past_count);
        lengths
            .map(|length| Database::random(&tables, &constants, length, rng).with_room_for(largest))
            .collect()
    }

    fn simpler_data(&self, database: &Database) -> Vec<Database> {
        database.simpler()
    }

    fn check(&self, database: &Database) -> Check {
        match self.judge(database) {
            // Where no row reaches such a call, as in an empty table, the two are the same for no good reason.
            Judgement::Same if unevaluated_calls(self).iter().any(|calls| !calls.is_empty()) => {
                Check::Inconclusive
            }
            Judgement::Same => Check::Holds,
            Judgement::Inconclusive => Check::Inconclusive,
            Judgement::Differs { reason, evidence } => {
                let at_best = match evidence {
                    Evidence::Choice(_) | Evidence::Promise => Visibility::Latent,
                    _ if database.tables.iter().any(|(_, rows)| rows.len() > SMALL_TABLE) => {
                        Visibility::Lengthy
                    }
                    Evidence::Results | Evidence::EveryOperand | Evidence::PastNull => Visibility::Plain,
                };
                Check::Fails(Flaw { reason, visibility: script::visibility(self, database).min(at_best) })
            }
        }
    }

    fn blind_spots(&self) -> Vec<String> {
        let [before, after] = unevaluated_calls(self);
        let count = |names: &[&str], name: &str| names.iter().filter(|own| **own == name).count();
        let touched = before.iter().chain(&after).filter(|name| count(&before, name) != count(&after, name));
        touched.map(|name| (*name).to_owned()).collect()
    }

    fn explain(&self, database: &Database, flaw: &Flaw) -> Counterexample {
        script::counterexample(self, database, flaw)
    }
}

/// For each of the two queries, the names of its calls that the evaluator cannot make.
fn unevaluated_calls(pair: &Pair) -> [Vec<&str>; 2] {
    [&pair.before, &pair.after].map(|query| {
        let names = nodes::<Expr>(query).into_iter().filter_map(|expr| match expr.kind() {
            ExprKind::Call { function, .. }
            | ExprKind::Volatile { function, .. }
            | ExprKind::AggregateCall { function, .. }
            | ExprKind::WindowCall { function, .. } => function.is_never_evaluated().then(|| function.name()),
            _ => None,
        });
        names.collect()
    })
}
