//! The conditions in a rule, which the mutation check drops one at a time.

use treewright_dsl::program::{Clause, ClauseKind, Expr, ExprKind, Gather, Span};

use super::sketch::conjuncts;
use super::target::{Target, own_clauses};
use crate::LoadedPack;

/// One condition of a rule: an `if`, the test of a `partition` or a `find`, or an operand of `&&` in one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Guard {
    /// Its text, on one line.
    pub text: String,
    /// Its file and line.
    pub location: String,
    pub(super) span: Span,
    pub(super) target: Target,
}

pub(super) fn of(pack: &LoadedPack, target: Target) -> Vec<Guard> {
    fn tests(clauses: Vec<&Clause>) -> impl Iterator<Item = &Expr> {
        clauses.into_iter().filter(|clause| matches!(clause.kind, ClauseKind::If)).map(|clause| &clause.value)
    }
    let mut conditions: Vec<&Expr> = tests(target.clauses(pack)).collect();
    for expr in target.exprs(pack).into_iter().flat_map(Expr::descendants) {
        match &expr.kind {
            ExprKind::Partition(_, _, condition) if !matches!(condition.kind, ExprKind::Bool(_)) => {
                conditions.push(condition)
            }
            // These choose between results, and keep no rule from firing.
            ExprKind::If(..) | ExprKind::Gather(Gather::All, ..) => {}
            _ => conditions.extend(tests(own_clauses(expr))),
        }
    }
    let mut spans: Vec<Span> = conditions.into_iter().flat_map(conjuncts).map(|guard| guard.span).collect();
    spans.sort_by_key(|span| span.start);
    let guard = |span| Guard { text: one_line(pack, span), location: location(pack, span), span, target };
    spans.into_iter().map(guard).collect()
}

pub(super) fn one_line(pack: &LoadedPack, span: Span) -> String {
    pack.program().text(span).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn location(pack: &LoadedPack, span: Span) -> String {
    let file = &pack.program()[span.file];
    format!("{}:{}", file.path, file.text[..span.start].matches('\n').count() + 1)
}
