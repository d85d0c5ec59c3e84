//! Writes out the shorthands of `peepholes.isle`, and declares its operations.

use std::collections::HashSet;
use std::fmt::{self, Write};

const COMMUTATIVE: &str = "Add Mul And Or Xor Eq Ne UMin UMax SMin SMax";
const ORDERED: &str = "Sub UDiv SDiv URem SRem Shl UShr SShr Rotl Rotr ULt ULe SLt SLe";
const UNARY: &str = "Neg Abs Not CountOnes";
const CASTS: &str = "UExtend SExtend Truncate";

/// The arithmetic of `terms.rs`, by signature.
const ARITHMETIC: [(&str, &str); 4] = [
    ("(i64) i64", "neg abs not trailing_zeros"),
    ("(i64 i64) i64", "add sub mul and or xor umin umax smin smax sdiv srem unsigned count_ones"),
    ("(i64 i64 i64) i64", "shl ushr sshr rotl rotr udiv urem"),
    ("(i64 i64) bool", "eq ne ult ule slt sle"),
];

#[derive(Clone, PartialEq)]
enum Form {
    Word(String),
    List(Vec<Form>),
    /// `name @ pattern`
    Named(String, Box<Form>),
}

use Form::{List, Named, Word};

pub fn plain_isle(text: &str) -> String {
    let code: Vec<_> = text.lines().filter(|line| !line.starts_with(";;")).collect();
    let spaced = code.join(" ").replace('(', " ( ").replace(')', " ) ");
    let mut isle = declarations();
    // A rule gets the highest priority that is below those of the earlier rules which it may overlap.
    let mut earlier: Vec<(Form, i32)> = Vec::new();
    for rule in parse(&mut spaced.split_whitespace()).iter().flat_map(members) {
        let [_, pattern, rest @ ..] = rule.parts() else { panic!("not a rule: {rule}") };
        let rest = List(rest.to_vec()).to_string().replace("(when ", "(if-let true ");
        let mut tried = HashSet::new();
        for pattern in ways(pattern).into_iter().filter(|way| tried.insert(numbered(way, &mut Vec::new()))) {
            let overlapped = earlier.iter().filter(|(other, _)| overlap(other, &pattern));
            let priority = overlapped.map(|(_, priority)| priority - 1).min().unwrap_or(0);
            writeln!(isle, "(rule {priority} (simplify {pattern}) {}", &rest[1..]).unwrap();
            earlier.push((pattern, priority));
        }
    }
    isle
}

fn declarations() -> String {
    let mut isle = format!("(type Op extern (enum {COMMUTATIVE} {ORDERED} {UNARY} {CASTS}))\n");
    for (ops, variant, types, fields) in [
        (COMMUTATIVE, "Binary", "Id Id", "x y"),
        (ORDERED, "Binary", "Id Id", "x y"),
        (UNARY, "Unary", "Id", "x"),
        (CASTS, "Cast", "i64 Id", "w x"),
    ] {
        for op in ops.split(' ') {
            let both = format!("({op} {fields}) (Node.{variant} (Op.{op}) {fields})");
            writeln!(isle, "(decl {op} ({types}) Node) (extractor {both}) (rule {both})").unwrap();
        }
    }
    for (signature, names) in ARITHMETIC {
        for name in names.split(' ') {
            writeln!(isle, "(decl pure {name} {signature}) (extern constructor {name} {name})").unwrap();
        }
    }
    isle
}

fn parse<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> Vec<Form> {
    let mut forms = Vec::new();
    while let Some(token) = tokens.next().filter(|token| *token != ")") {
        let form = match token {
            "(" => List(parse(tokens)),
            "@" => Named(forms.pop().map(|name: Form| name.to_string()).unwrap(), {
                assert_eq!(tokens.next(), Some("("));
                Box::new(List(parse(tokens)))
            }),
            word => Word(word.to_owned()),
        };
        forms.push(form);
    }
    forms
}

/// The rules that a form stands for.
fn members(form: &Form) -> Vec<Form> {
    let ("for", [_, names, List(rows), body @ ..]) = (form.head(), form.parts()) else {
        return vec![form.clone()];
    };
    let pairs = |row: &Form| match names {
        List(names) => names.iter().cloned().zip(row.parts().iter().cloned()).collect(),
        name => vec![(name.clone(), row.clone())],
    };
    rows.iter()
        .flat_map(|row| body.iter().flat_map(move |form| members(&form.replaced(&pairs(row)))))
        .collect()
}

/// The plain patterns that one stands for, in the order in which the pack tries them.
fn ways(pattern: &Form) -> Vec<Form> {
    match pattern {
        Word(_) => vec![pattern.clone()],
        Named(name, inner) => ways(inner).into_iter().map(|way| Named(name.clone(), way.into())).collect(),
        List(parts) if pattern.head() == "either" => parts[1..].iter().flat_map(ways).collect(),
        List(parts) => {
            let mut all = vec![Vec::new()];
            for choices in parts.iter().map(ways) {
                all = all
                    .iter()
                    .flat_map(|start| choices.iter().map(|next| [start, &[next.clone()][..]].concat()))
                    .collect();
            }
            if COMMUTATIVE.split(' ').any(|op| op == pattern.head())
                && parts.iter().all(|part| part.head() != "K")
            {
                all.extend(all.clone().into_iter().map(|way| [0, 2, 1].map(|at| way[at].clone()).to_vec()));
            }
            all.into_iter().map(List).collect()
        }
    }
}

/// The same text for two patterns that differ only in the names of their variables.
fn numbered<'f>(pattern: &'f Form, names: &mut Vec<&'f str>) -> String {
    match pattern {
        Word(name) if name.starts_with(char::is_lowercase) => {
            names.push(name);
            format!("?{}", names.iter().take_while(|earlier| *earlier != name).count())
        }
        Word(word) => word.clone(),
        _ => pattern.parts().iter().map(|part| numbered(part, names) + " ").collect(),
    }
}

fn overlap(one: &Form, other: &Form) -> bool {
    match (one, other) {
        (Named(_, one), other) | (other, Named(_, one)) => overlap(one, other),
        (List(these), List(those)) if one.head() == other.head() => {
            these.iter().zip(those).all(|(a, b)| overlap(a, b))
        }
        (List(_), List(_)) => [one, other].iter().all(|form| matches!(form.head(), "K" | "Node.Const")),
        (Word(a), Word(b)) => a == b || a.parse::<i64>().is_err() || b.parse::<i64>().is_err(),
        _ => true,
    }
}

impl Form {
    fn parts(&self) -> &[Form] {
        match self {
            Word(_) => &[],
            List(parts) => parts,
            Named(_, inner) => inner.parts(),
        }
    }

    fn head(&self) -> &str {
        if let [Word(word), ..] = self.parts() { word } else { "" }
    }

    fn replaced(&self, pairs: &[(Form, Form)]) -> Form {
        match self {
            Word(_) => pairs.iter().find(|(name, _)| name == self).map_or(self, |(_, value)| value).clone(),
            List(parts) => List(parts.iter().map(|part| part.replaced(pairs)).collect()),
            Named(name, inner) => Named(name.clone(), inner.replaced(pairs).into()),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Word(word) => f.write_str(word),
            List(parts) => write!(f, "({})", parts.iter().map(Form::to_string).collect::<Vec<_>>().join(" ")),
            Named(name, inner) => write!(f, "{name} @ {inner}"),
        }
    }
}
