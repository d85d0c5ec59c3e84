//! The queries of the tests and the benchmark.

use treewright_datafusion::{Optimizer, rules};

use crate::data::last_key;

const NULL_KEY: &str = "mostly NULL key";

/// The default rules, and for the one query of [`missed`] that needs them, the null tests too.
pub fn optimizer_for(name: &str) -> Optimizer {
    let default = Optimizer::inference();
    if name == NULL_KEY { default.with(rules::filter_null_keys()) } else { default }
}

/// Twelve queries over [`Tables::narrow`](crate::data::Tables::narrow) for which DataFusion misses a filter.
/// Most ask for the first hundredth of the orders.
pub fn missed(scale: f64) -> [(&'static str, String); 12] {
    let (last, bound) = (last_key(scale), last_key(scale) / 100);
    let few = format!("(SELECT * FROM orders WHERE o_orderkey < {bound})");
    let latest =
        "SELECT *, row_number() OVER (PARTITION BY l_orderkey ORDER BY l_linenumber DESC) n FROM lineitem";
    let totals = "SELECT l_orderkey, sum(l_extendedprice) l_extendedprice FROM lineitem";
    let (low, high) = (bound / 2, last - bound / 2);
    let ends = format!(
        "SELECT * FROM orders WHERE o_orderkey < {low} UNION ALL SELECT * FROM orders WHERE o_orderkey > {high}"
    );
    let on = "ON o_orderkey = l_orderkey";
    [
        ("view joined to a window", format!("{few} o JOIN ({latest}) l {on} AND n = 1")),
        ("bound below an aggregate", format!("({totals} WHERE l_orderkey < {bound} GROUP BY 1) l JOIN orders {on}")),
        ("bounds in a union", format!("({ends}) o JOIN lineitem {on}")),
        ("equal columns", format!("lineitem WHERE l_orderkey = l_partkey AND l_partkey < {bound}")),
        ("compared columns", format!("lineitem WHERE l_orderkey < l_partkey AND l_partkey < {bound}")),
        ("constant in a sum", format!("lineitem WHERE l_orderkey + 1 > {}", last - bound + 1)),
        (NULL_KEY, "lineitem JOIN orders ON l_sparse_key = o_orderkey".to_owned()),
        ("view in a left join", format!("{few} o LEFT JOIN lineitem {on}")),
        ("view joined to an aggregate", format!("{few} o JOIN ({totals} GROUP BY 1) l {on}")),
        (
            "chain of joins",
            format!(
                "orders a JOIN orders b ON a.o_orderkey = b.o_orderkey JOIN lineitem ON b.o_orderkey = l_orderkey \
                 WHERE a.o_orderkey < {bound}"
            ),
        ),
        ("key with a cast", format!("orders JOIN lineitem ON l_int_key = o_orderkey WHERE o_orderkey < {bound}")),
        ("view in a subquery", format!("lineitem WHERE l_orderkey IN (SELECT o_orderkey FROM {few} o)")),
    ]
    .map(|(name, from)| (name, format!("SELECT count(*), sum(l_extendedprice) FROM {from}")))
}

/// The parameters with which the specification validates each query.
const TPCH_PARAMETERS: [&str; 22] = [
    "90",
    "15,BRASS,EUROPE",
    "BUILDING,1995-03-15",
    "1993-07-01",
    "ASIA,1994-01-01",
    "1994-01-01,0.06,24",
    "FRANCE,GERMANY",
    "BRAZIL,AMERICA,ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY,0.0001",
    "MAIL,SHIP,1994-01-01",
    "special,requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45,MEDIUM POLISHED,49,14,23,45,19,3,36,9",
    "Brand#23,MED BOX",
    "300",
    "Brand#12,Brand#23,Brand#34,1,10,20",
    "forest,1994-01-01,CANADA",
    "SAUDI ARABIA",
    "13,31,23,29,30,18,17",
];

/// The 22 queries of TPC-H, in order.
pub fn tpch() -> impl Iterator<Item = String> {
    (1..).map_while(tpchgen::q_and_a::queries::query).zip(TPCH_PARAMETERS).map(|(template, parameters)| {
        let parameters: Vec<&str> = parameters.split(',').collect();
        // From the last, so that `:1` does not take a part of `:10`.
        let numbered = parameters.iter().enumerate().rev();
        let text = numbered
            .fold(template.to_owned(), |text, (at, value)| text.replace(&format!(":{}", at + 1), value));
        let text = text.replace("day (3)", "day").replace("revenue:s", "revenue");
        match text.split(';').collect::<Vec<_>>()[..] {
            [view, query, _drop, _] => {
                format!("{}) {query}", view.replace("create view", "with").replacen(") as", ") as (", 1))
            }
            _ => text,
        }
    })
}
