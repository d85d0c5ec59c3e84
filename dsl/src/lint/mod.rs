//! Warnings about a pack that is well typed but probably not what its author meant.
//!
//! Each lint speaks only when it is sure, so none needs a way to be switched off.

mod arguments;
mod batches;
mod reachability;
mod symbolic;
mod unused;

use crate::core::{Arm, Clause, Expr, ExprKind, Pattern};
use crate::program::{FunctionKind, Header, Local, Program, Span};
use crate::text::Diagnostic;

/// The warnings for the program's root pack, in the order of its files and lines.
pub fn lint(program: &Program) -> Vec<Diagnostic> {
    let mut lints = Lints { program, found: program[program.root()].warnings.clone() };
    let bodies = bodies(program);
    for body in bodies.iter().filter(|body| body.header.pack == program.root()) {
        lints.unused_variables(body);
        lints.dead_patterns(body);
    }
    lints.unused_functions();
    lints.rules();
    lints.found.sort_by(|(one, first), (other, second)| {
        (one.file, one.start, &first.message).cmp(&(other.file, other.start, &second.message))
    });
    lints.found.dedup_by(|(one, first), (other, second)| one == other && first.message == second.message);
    lints.found.into_iter().map(|(_, warning)| warning).collect()
}

struct Lints<'p> {
    program: &'p Program,
    found: Vec<(Span, Diagnostic)>,
}

impl Lints<'_> {
    fn warn(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        let warning = Diagnostic { warning: true, ..self.program.error(span, message).with_help(help) };
        self.found.push((span, warning));
    }
}

/// The code of one declaration, flattened.
struct Declaration<'p> {
    header: &'p Header,
    locals: &'p [Local],
    /// Whether its arms match its first variable, which so needs no mention.
    matches_its_parameter: bool,
    /// Every expression, at any depth.
    exprs: Vec<&'p Expr>,
    /// Every clause.
    clauses: Vec<&'p Clause>,
    /// Every list of arms, with the value that a `match` gives them.
    arms: Vec<(Option<&'p Expr>, &'p [Arm])>,
    /// Every pattern, and every part of one.
    patterns: Vec<&'p Pattern>,
}

fn bodies(program: &Program) -> Vec<Declaration<'_>> {
    let functions = program.functions.iter().filter_map(|function| {
        let body =
            Declaration::new(&function.header, &function.locals, [function.body.as_ref()?], &[], &[], &[]);
        Some(Declaration { matches_its_parameter: function.kind == FunctionKind::Lowering, ..body })
    });
    let rules = program
        .rules
        .iter()
        .map(|rule| Declaration::new(&rule.header, &rule.locals, [], &rule.arms, &[], &[]));
    let contexts = (program.contexts.iter()).map(|context| {
        Declaration::new(&context.header, &context.locals, &context.root, &context.arms, &[], &[])
    });
    let laws = (program.inferences.iter().flat_map(|inference| &inference.laws))
        .map(|law| Declaration::new(&law.header, &law.locals, law.exprs(), &[], &law.premises, &law.clauses));
    functions.chain(rules).chain(contexts).chain(laws).collect()
}

impl<'p> Declaration<'p> {
    fn new(
        header: &'p Header,
        locals: &'p [Local],
        roots: impl IntoIterator<Item = &'p Expr>,
        own_arms: &'p [Arm],
        premises: &'p [Pattern],
        own_clauses: &'p [Clause],
    ) -> Self {
        let roots = roots.into_iter().chain(own_arms.iter().flat_map(Arm::exprs));
        let exprs: Vec<&Expr> = roots.flat_map(Expr::descendants).collect();
        let mut arms = vec![(None, own_arms)];
        for expr in &exprs {
            if let ExprKind::Match(subject, inner) = &expr.kind {
                arms.push((Some(&**subject), inner));
            } else if let ExprKind::Transform(_, walk) | ExprKind::Collect(_, walk) = &expr.kind {
                arms.push((None, &walk.arms));
            }
        }
        let outer = || own_clauses.iter().chain(own_arms.iter().flat_map(|arm| &arm.clauses));
        let clauses = outer().chain(exprs.iter().flat_map(|expr| expr.own_clauses())).collect();
        let patterns = (premises.iter().chain(own_arms.iter().map(|arm| &arm.pattern)))
            .chain(outer().filter_map(Clause::pattern))
            .chain(exprs.iter().flat_map(|expr| expr.own_patterns()));
        let patterns = patterns.flat_map(Pattern::descendants).collect();
        Self { header, locals, matches_its_parameter: false, exprs, clauses, arms, patterns }
    }
}
