//! The conditions in a rule, which the mutation check drops one at a time.

use treewright_dsl::core::{Clause, ClauseKind, Expr, ExprKind, Gather, Literal, SiteId};
use treewright_dsl::program::Span;

use super::target::Target;
use crate::LoadedPack;

/// One condition of a rule: an `if`, the test of a `partition` or a `find`, or an operand of `&&` in one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Guard {
    /// Its text, on one line.
    pub text: String,
    /// Its file and line.
    pub location: String,
    pub(crate) id: SiteId,
    pub(crate) target: Target,
}

pub(super) fn of(pack: &LoadedPack, target: Target) -> Vec<Guard> {
    fn tests(clauses: Vec<&Clause>) -> impl Iterator<Item = &Expr> {
        clauses.into_iter().filter(|clause| matches!(clause.kind, ClauseKind::If)).map(|clause| &clause.value)
    }
    let mut conditions: Vec<&Expr> = tests(target.clauses(pack)).collect();
    for expr in target.exprs(pack).into_iter().flat_map(Expr::descendants) {
        match &expr.kind {
            ExprKind::Partition(_, _, condition)
                if !matches!(condition.kind, ExprKind::Literal(Literal::Bool(_))) =>
            {
                conditions.push(condition)
            }
            // These choose between results, and keep no rule from firing.
            ExprKind::If(..) | ExprKind::Gather(Gather::All, ..) => {}
            _ => conditions.extend(tests(expr.own_clauses().collect())),
        }
    }
    let mut guards: Vec<&Expr> = conditions.into_iter().flat_map(Expr::conjuncts).collect();
    guards.sort_by_key(|guard| guard.span.start);
    let describe = |&Expr { id, span, .. }| Guard {
        text: one_line(pack, span),
        location: location(pack, span),
        id,
        target,
    };
    guards.into_iter().map(describe).collect()
}

pub(crate) fn one_line(pack: &LoadedPack, span: Span) -> String {
    pack.program().text(span).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn location(pack: &LoadedPack, span: Span) -> String {
    let file = &pack.program()[span.file];
    format!("{}:{}", file.path, file.text[..span.start].matches('\n').count() + 1)
}
