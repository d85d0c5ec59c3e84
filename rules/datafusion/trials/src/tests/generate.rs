//! Random queries. Every relation has the columns `a`, `b`, `i`, `s` and `f`, so any fits within any other.

use fastrand::Rng;

const INTS: [&str; 10] = ["0", "1", "2", "3", "4", "2", "3", "-1", "2147483647", "-2147483648"];
const BIGINTS: [&str; 4] =
    ["9223372036854775807", "-9223372036854775808", "9223372036854775806", "2147483648"];
const STRINGS: [&str; 5] = ["", "a", "b", "B", "é"];
const FLOATS: [&str; 6] = ["0.0", "-0.0", "1.5", "2.0", "NaN", "-inf"];
const COMPARISONS: [&str; 8] = ["=", "=", "<", "<=", ">", ">=", "<>", "="];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn value(random: &mut Rng, column: &str) -> &'static str {
    match column {
        "s" => pick(random, &STRINGS),
        "f" => pick(random, &FLOATS),
        "a" | "b" if random.u8(..4) == 0 => pick(random, &BIGINTS),
        _ => pick(random, &INTS),
    }
}

/// A row of `VALUES`, as strings to cast.
pub fn row(random: &mut Rng) -> String {
    let cells = ["a", "b", "i", "s", "f"].map(|column| match random.u8(..7) {
        0 => "NULL".to_owned(),
        _ => format!("'{}'", value(random, column)),
    });
    format!("({})", cells.join(", "))
}

fn literal(random: &mut Rng, column: &str) -> String {
    match column {
        _ if random.u8(..40) == 0 => "NULL".to_owned(),
        "s" => format!("'{}'", value(random, column)),
        "f" => format!("CAST('{}' AS DOUBLE)", value(random, column)),
        _ => format!("({})", value(random, "a")),
    }
}

/// Two columns that can be compared.
fn pair(random: &mut Rng) -> (&'static str, &'static str) {
    match random.u8(..12) {
        0 => ("s", "s"),
        1 => ("f", "f"),
        2 => ("f", "i"),
        _ => (pick(random, &["a", "a", "b", "i"]), pick(random, &["a", "a", "b", "i"])),
    }
}

fn bound(random: &mut Rng, column: &str) -> String {
    format!("{column} {} {}", pick(random, &["<", "<=", ">", ">="]), literal(random, column))
}

fn condition(random: &mut Rng, table: &str, depth: u32) -> String {
    let ((column, other), op) = (pair(random), pick(random, &COMPARISONS));
    let [first, second, third] = [(); 3].map(|()| literal(random, column));
    let mut inner = || condition(random, table, depth.saturating_sub(1));
    let parts = (depth > 0).then(|| (inner(), inner()));
    match (random.u8(..16), parts) {
        (0..=3, Some((left, right))) => format!("({left} AND {right})"),
        (4, Some((left, right))) => format!("({left} OR {right})"),
        (5, Some((left, _))) => format!("(NOT {left})"),
        (6 | 7, _) => format!("({table}.{column} {op} {table}.{other})"),
        (8, _) => {
            format!("({table}.{column} {}IN ({first}, {second}, {third}))", pick(random, &["", "", "NOT "]))
        }
        (9, _) => format!("({table}.{column} BETWEEN {first} AND {second})"),
        (10, _) => format!("({table}.{column} < {first} OR {table}.{column} > {second})"),
        (11, _) if column != "s" => {
            format!("({table}.{column} {} {first} {op} {second})", pick(random, &["+", "-"]))
        }
        (12, _) => format!("({table}.{column} {op} {first} OR {table}.{other} IS NULL)"),
        _ => format!("({table}.{column} {op} {first})"),
    }
}

fn join_condition(random: &mut Rng) -> String {
    let (left, right) = pair(random);
    let op = pick(random, &["=", "=", "=", "=", "=", "<", ">=", "IS NOT DISTINCT FROM"]);
    let side = pick(random, &["l", "r"]);
    let more =
        if random.u8(..3) == 0 { format!(" AND {}", condition(random, side, 0)) } else { String::new() };
    format!("(l.{left} {op} r.{right}){more}")
}

pub fn query(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let (column, other) = pair(random);
        let filter = match random.u8(..8) {
            0 | 1 => "true".to_owned(),
            2 => format!("{column} {} {other} AND {}", pick(random, &COMPARISONS), bound(random, other)),
            3 | 4 => bound(random, "a"),
            _ => condition(random, "l", 1),
        };
        return format!("SELECT * FROM t{} l WHERE {filter}", random.u8(..3));
    }
    let other_depth = random.u32(..depth);
    let (left, right) = (query(random, depth - 1), query(random, other_depth));
    let (left, right) = if random.bool() { (left, right) } else { (right, left) };
    let (from, on) = (format!("FROM ({left}) l"), join_condition(random));
    let columns =
        ["a", "b", "i", "s", "f"].map(|column| format!("{}.{column}", pick(random, &["l", "r"]))).join(", ");
    let not = pick(random, &["", "NOT "]);
    match random.u8(..22) {
        0..=6 => {
            let kind = pick(random, &["INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"]);
            format!("SELECT {columns} {from} {kind} JOIN ({right}) r ON {on}")
        }
        7 => format!("SELECT l.* {from} LEFT {} JOIN ({right}) r ON {on}", pick(random, &["SEMI", "ANTI"])),
        8 => format!("SELECT r.* {from} RIGHT {} JOIN ({right}) r ON {on}", pick(random, &["SEMI", "ANTI"])),
        9 => {
            format!("SELECT * {from} WHERE a {not}IN (SELECT {} FROM ({right}) r)", pick(random, &["a", "i"]))
        }
        10 => format!("SELECT * {from} WHERE b > 3 OR {not}EXISTS (SELECT 1 FROM ({right}) r WHERE {on})"),
        11 | 12 => format!("({left}) UNION ALL ({right})"),
        13 => format!("({left}) {} ({right})", pick(random, &["INTERSECT", "EXCEPT", "UNION"])),
        14 => format!("SELECT a, count(*) b, i, min(s) s, 1e0 f {from} GROUP BY a, i"),
        15 => format!("SELECT a, count(*) b, i, min(s) s, 1e0 f {from} GROUP BY ROLLUP (a, i)"),
        16 => {
            format!("SELECT a, count(*) OVER (PARTITION BY {}) b, i, s, f {from}", pick(random, &["a", "i"]))
        }
        17 => format!("SELECT * {from} ORDER BY a, b, i, s, CAST(f AS VARCHAR) LIMIT 5"),
        18 => format!(
            "SELECT {}, i, s, f {from}",
            pick(random, &["b a, a b", "CAST(i AS BIGINT) a, a + 1 b", "a, a b"])
        ),
        _ => format!("SELECT * {from} WHERE {}", condition(random, "l", 2)),
    }
}
