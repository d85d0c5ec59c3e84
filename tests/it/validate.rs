//! Each kind of malformed plan is refused, with its place.

use insta::assert_snapshot;
use treewright::sql::{
    Branch, Col, Comparison, CteId, DataType, Expr, Field, Function, Item, JoinKind, Plan, Value, validate,
};

fn field(col: u32, name: &str) -> Field {
    Field::new(Col(col), DataType::Int, name)
}

fn relation(col: u32, name: &str) -> Plan {
    Plan::Empty([field(col, name)])
}

fn column(col: u32) -> Expr {
    Expr::Column(Col(col), DataType::Int)
}

fn call(name: &str) -> Function {
    Function::builtin(name).unwrap()
}

fn project(expr: Expr, input: Plan) -> Plan {
    Plan::Project(Default::default(), [Item::new(Col(9), expr, "x")], input)
}

#[test]
fn a_subquery_sees_the_columns_around_it() {
    let correlated = Plan::Filter([Expr::Compare(Comparison::Eq, column(0), column(1))], relation(1, "b"));
    assert_eq!(validate(&Plan::Filter([Expr::Exists(correlated)], relation(0, "a"))), Ok(()));
}

#[test]
fn breaches() {
    let (a, b) = (|| relation(0, "a"), || relation(1, "b"));
    let long = || Expr::Literal(Value::from(1_i64));
    let random = || Expr::Volatile(call("rand"), [], DataType::Double, 0);
    let plans = [
        Plan::Filter([Expr::IsNull(column(1))], Plan::Join(JoinKind::LeftSemi, a(), b(), [])),
        Plan::Join(JoinKind::Inner, a(), Plan::Filter([Expr::IsNull(column(0))], b()), []),
        Plan::Join(JoinKind::Inner, a(), a(), []),
        Plan::Query([field(0, "a")], project(column(0), a())),
        Plan::Project([Col(1)].into_iter().collect(), [], a()),
        project(Expr::Column(Col(0), DataType::String), a()),
        Plan::Filter([column(0)], a()),
        project(Expr::Compare(Comparison::Lt, column(0), long()), a()),
        project(Expr::Divide(column(0), column(0)), a()),
        project(Expr::Add(random(), random()), a()),
        project(Expr::AggregateCall(call("count"), [], DataType::BigInt, false, None), a()),
        Plan::Aggregate([], [Item::new(Col(9), column(0), "x")], a()),
        Plan::Values([field(0, "a")], [[long()].into()]),
        Plan::Union([field(2, "c")], [Branch::new([], a())]),
        Plan::CteRef(CteId(0), []),
        Plan::Limit(-1, a()),
        Plan::Limit(1, Plan::Query([], a())),
    ];
    assert_snapshot!(plans.map(|plan| validate(&plan).unwrap_err().to_string()).join("\n"));
}
