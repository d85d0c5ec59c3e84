//! Whether some patterns cover another, after Maranget's "Warnings for pattern matching".
//!
//! The answer errs on the side of "not covered": a repeated name, a range, a named pattern, a list pattern with a run before its
//! end, a part that lies very deep, and a search that takes too long cover nothing.

use std::collections::HashMap;
use std::rc::Rc;

use crate::core::{Expr, ExprKind, ListPart, Literal, Pattern, PatternKind};
use crate::program::{Program, Type};

/// The rows that a search may look at: so many, and so many more for each that it starts with.
const BASE_STEPS: usize = 200_000;
const STEPS_PER_ROW: usize = 100;

/// The levels of a pattern that are looked at. Each element of a list lies one below the one before.
const MAX_DEPTH: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Head {
    Variant(usize),
    Literal(Literal),
    Empty,
    /// `Some`, a list's first element with the rest, or a tuple.
    Parts,
}

#[derive(Clone)]
enum Form {
    Any,
    Or(Rc<[Form]>),
    With(Head, Rc<[Form]>),
}

/// Whether every value that `pattern` matches is matched by one of `earlier`.
pub fn covers(program: &Program, earlier: &[&Pattern], pattern: &Pattern) -> bool {
    let rivals: Vec<&Pattern> = earlier.iter().copied().filter(|one| !clashes(one, pattern, 0)).collect();
    !rivals.is_empty() && Search::run(program, &rivals, form(pattern, &Form::Any, 0), &pattern.ty).is_none()
}

/// Whether two patterns have different variants at one place near the top. That settles most pairs of a large pack.
fn clashes(one: &Pattern, other: &Pattern, depth: usize) -> bool {
    match (&one.kind, &other.kind) {
        (PatternKind::Variant(ours, left, _), PatternKind::Variant(theirs, right, _)) if depth < 4 => {
            ours != theirs || left.iter().zip(right).any(|(one, other)| clashes(one, other, depth + 1))
        }
        _ => false,
    }
}

/// A value of the type that none of the patterns matches, written as a pattern.
pub(super) fn missed(program: &Program, patterns: &[&Pattern], ty: &Type) -> Option<String> {
    Search::run(program, patterns, Form::Any, ty)?.pop()
}

/// The same among the values of one variant.
pub(super) fn missed_of_variant(
    program: &Program,
    patterns: &[&Pattern],
    ty: &Type,
    variant: usize,
) -> Option<String> {
    let fields = program.definition(ty)?.variants[variant].fields.iter().map(|_| Form::Any);
    Search::run(program, patterns, Form::With(Head::Variant(variant), fields.collect()), ty)?.pop()
}

/// `unclear` stands for a part whose matches cannot be described.
fn form(pattern: &Pattern, unclear: &Form, depth: usize) -> Form {
    let below = |inner, levels| crate::grow(|| form(inner, unclear, depth + levels));
    let all = || pattern.children().into_iter().map(|inner| below(inner, 1)).collect();
    match &pattern.kind {
        PatternKind::Any => Form::Any,
        PatternKind::Bind(_, inner) => below(inner, 0),
        _ if depth > MAX_DEPTH => unclear.clone(),
        PatternKind::List(parts) if depth + parts.len() > MAX_DEPTH => unclear.clone(),
        PatternKind::Same(_) | PatternKind::Range(_) | PatternKind::Named(..) => unclear.clone(),
        PatternKind::Constant(value) => {
            constant(value).map_or_else(|| unclear.clone(), |head| Form::With(head, [].into()))
        }
        PatternKind::Variant(variant, ..) => Form::With(Head::Variant(*variant), all()),
        PatternKind::Some(_) | PatternKind::Tuple(_) => Form::With(Head::Parts, all()),
        PatternKind::Or(..) => Form::Or(all()),
        PatternKind::List(parts) => {
            let (end, elements) = match parts.split_last() {
                Some((ListPart::Rest(_), elements)) => (Form::Any, elements),
                _ => (Form::With(Head::Empty, [].into()), &parts[..]),
            };
            let list = elements.iter().rev().try_fold(end, |rest, part| match part {
                ListPart::One(first) => {
                    Some(Form::With(Head::Parts, [below(first, parts.len()), rest].into()))
                }
                ListPart::Search(_) | ListPart::Rest(_) => None,
            });
            list.unwrap_or_else(|| match &parts[..] {
                [ListPart::Rest(_), ListPart::One(last)] if matches!(below(last, 1), Form::Any) => {
                    Form::With(Head::Parts, [Form::Any, Form::Any].into())
                }
                _ => unclear.clone(),
            })
        }
    }
}

fn constant(value: &Expr) -> Option<Head> {
    match &value.kind {
        ExprKind::Literal(value) => Some(Head::Literal(value.clone())),
        ExprKind::Empty => Some(Head::Empty),
        ExprKind::Construct(variant, _) => Some(Head::Variant(*variant)),
        _ => None,
    }
}

struct Search<'a> {
    program: &'a Program,
    steps_left: usize,
}

impl Search<'_> {
    fn run(program: &Program, patterns: &[&Pattern], wanted: Form, ty: &Type) -> Option<Vec<String>> {
        let nothing = Form::Or([].into());
        let rows: Vec<Vec<Form>> = patterns.iter().map(|row| vec![form(row, &nothing, 0)]).collect();
        let alternatives = patterns.iter().map(|row| row.children().len().max(1)).sum::<usize>();
        let mut search = Search { program, steps_left: BASE_STEPS + STEPS_PER_ROW * alternatives };
        search.missed(&rows, &[wanted], std::slice::from_ref(ty))
    }

    /// Values that `wanted` matches and no row does, the first column's last.
    fn missed(&mut self, rows: &[Vec<Form>], wanted: &[Form], types: &[Type]) -> Option<Vec<String>> {
        self.steps_left = self.steps_left.saturating_sub(rows.len() + 1);
        if rows.iter().any(|row| row.iter().all(|form| matches!(form, Form::Any))) {
            return None;
        }
        let (Some((first, rest)), Some((ty, rest_types)), true) =
            (wanted.split_first(), types.split_first(), !rows.is_empty() && self.steps_left > 0)
        else {
            return Some(vec!["_".to_owned(); wanted.len()]);
        };
        crate::grow(|| match first {
            Form::Or(alternatives) => alternatives
                .iter()
                .find_map(|one| self.missed(rows, &[std::slice::from_ref(one), rest].concat(), types)),
            Form::With(head, parts) => self.missed_with(head, Some(parts), &split(rows), rest, types),
            Form::Any => {
                let (rows, (heads, closed)) = (split(rows), self.heads(ty));
                let used = &rows.by_head;
                let unused = heads.iter().find(|head| !used.contains_key(*head));
                if closed && unused.is_none() {
                    return heads.iter().find_map(|head| self.missed_with(head, None, &rows, rest, types));
                }
                let mut values = self.missed(&rows.specialize(None, 0), rest, rest_types)?;
                let unused = unused.filter(|_| !used.is_empty());
                values.push(unused.map_or("_".to_owned(), |head| {
                    self.show(head, ty, &vec!["_".into(); self.parts(head, ty).len()])
                }));
                Some(values)
            }
        })
    }

    fn missed_with(
        &mut self,
        head: &Head,
        parts: Option<&[Form]>,
        rows: &Split<'_>,
        rest: &[Form],
        types: &[Type],
    ) -> Option<Vec<String>> {
        let part_types = self.parts(head, &types[0]);
        let count = part_types.len();
        let wanted = [parts.unwrap_or(&vec![Form::Any; count]), rest].concat();
        let mut values =
            self.missed(&rows.specialize(Some(head), count), &wanted, &[&part_types, &types[1..]].concat())?;
        let own: Vec<String> = values.drain(values.len().saturating_sub(count)..).rev().collect();
        values.push(self.show(head, &types[0], &own));
        Some(values)
    }

    /// The heads of a type, and whether those are all. An imported type may gain variants.
    fn heads(&self, ty: &Type) -> (Vec<Head>, bool) {
        match ty {
            Type::Bool => ([true, false].map(|value| Head::Literal(Literal::Bool(value))).into(), true),
            Type::Option(_) | Type::List(_) => (vec![Head::Empty, Head::Parts], true),
            Type::Tuple(_) => (vec![Head::Parts], true),
            Type::Named(id) => {
                let definition = &self.program[*id];
                let fixed = definition.header.pack == self.program.root()
                    || definition.shape == crate::program::Shape::Record;
                (
                    (0..definition.variants.len()).map(Head::Variant).collect(),
                    fixed && !definition.variants.is_empty(),
                )
            }
            _ => (Vec::new(), false),
        }
    }

    fn parts(&self, head: &Head, ty: &Type) -> Vec<Type> {
        match (head, ty) {
            (Head::Variant(variant), Type::Named(id)) => {
                self.program[*id].variants[*variant].fields.iter().map(|field| field.ty.clone()).collect()
            }
            (Head::Parts, Type::List(element)) => vec![(**element).clone(), ty.clone()],
            (Head::Parts, _) => ty.parts().into_iter().cloned().collect(),
            _ => Vec::new(),
        }
    }

    fn show(&self, head: &Head, ty: &Type, parts: &[String]) -> String {
        let listed = parts.join(", ");
        match (head, ty, parts) {
            (Head::Variant(variant), Type::Named(id), _) => {
                let variant = &self.program[*id].variants[*variant];
                let (name, parts) = (&variant.name, &parts[..variant.compared().len().min(parts.len())]);
                let listed = parts.join(", ");
                match parts {
                    [] => name.clone(),
                    _ if parts.iter().all(|part| part == "_") => format!("{name}(..)"),
                    _ => format!("{name}({listed})"),
                }
            }
            (Head::Literal(Literal::Bool(value)), ..) => value.to_string(),
            (Head::Empty, Type::Option(_), _) => "None".to_owned(),
            (Head::Empty, ..) => "[]".to_owned(),
            (Head::Parts, Type::Option(_), _) => format!("Some({listed})"),
            (Head::Parts, Type::List(_), [first, rest]) => match rest.strip_prefix('[') {
                Some("]") => format!("[{first}]"),
                Some(more) => format!("[{first}, {more}"),
                None => format!("[{first}, ..]"),
            },
            (Head::Parts, ..) => format!("({listed})"),
            _ => "_".to_owned(),
        }
    }
}

/// Rows by what their first column matches, with one for each alternative there.
#[derive(Default)]
struct Split<'a> {
    /// The parts of the first column, and the other columns.
    by_head: HashMap<&'a Head, Vec<[&'a [Form]; 2]>>,
    /// The other columns of the rows whose first matches anything.
    open: Vec<&'a [Form]>,
}

fn split(rows: &[Vec<Form>]) -> Split<'_> {
    let mut split = Split::default();
    for row in rows {
        let mut firsts = vec![&row[0]];
        while let Some(first) = firsts.pop() {
            match first {
                Form::Any => split.open.push(&row[1..]),
                Form::Or(alternatives) => firsts.extend(alternatives.iter()),
                Form::With(head, parts) => split.by_head.entry(head).or_default().push([parts, &row[1..]]),
            }
        }
    }
    split
}

impl Split<'_> {
    /// The rows that can match a value with this head, or with one that no row names, and its `count` parts
    /// in place of their first column.
    fn specialize(&self, head: Option<&Head>, count: usize) -> Vec<Vec<Form>> {
        let named = head.and_then(|head| self.by_head.get(head)).into_iter().flatten();
        let named = named.filter(|[parts, _]| parts.len() == count).map(|row| row.concat());
        named.chain(self.open.iter().map(|rest| [&vec![Form::Any; count], *rest].concat())).collect()
    }
}
