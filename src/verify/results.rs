//! The arms of a `match` and the branches of an `if` that are a rule's arms in all but name.

use rustc_hash::FxHashSet;
use treewright_dsl::core::{Arm, Expr, ExprKind, Pattern, PatternKind};
use treewright_dsl::program::{FunctionId, FunctionKind, Program, RuleId, Type};

use super::target::Target;

/// Those that choose the result of a rule, or of a function that makes nodes for this rule alone.
/// What only declines, or stands last to take the rest, is left out.
pub(super) fn results(program: &Program, target: Target) -> Vec<&Expr> {
    let Target::Rule(id) = target else { return Vec::new() };
    let rule = &program[id];
    let mut found = Vec::new();
    let helpers = own_helpers(program, id).into_iter().map(|helper| &program[helper]).filter(|helper| {
        helper.result == rule.tree || matches!(&helper.result, Type::Option(inner) if **inner == rule.tree)
    });
    let mut pending: Vec<&Expr> =
        rule.arms.iter().map(|arm| &arm.value).chain(helpers.flat_map(|helper| &helper.body)).collect();
    while let Some(value) = pending.pop() {
        let mut choose = |result| found.push(result);
        match &value.kind {
            ExprKind::Match(subject, arms) => {
                arms.iter()
                    .filter(|arm| !takes_the_rest(arm) && !keeps(subject, arm))
                    .for_each(|arm| choose(&arm.value));
                pending.extend(arms.iter().map(|arm| &arm.value));
            }
            ExprKind::If(branches, last) => {
                branches.iter().for_each(|(_, value)| choose(value));
                pending.extend(branches.iter().map(|(_, value)| value).chain([&**last]));
            }
            ExprKind::Block(_, inner) | ExprKind::Some(inner) => pending.push(inner),
            _ => {}
        }
    }
    found.retain(|result| !matches!(result.kind, ExprKind::Empty));
    found
}

fn takes_the_rest(arm: &Arm) -> bool {
    arm.clauses.is_empty() && matches!(arm.pattern.kind, PatternKind::Any)
}

/// Whether an arm gives back the value that it matched.
fn keeps(subject: &Expr, Arm { pattern: Pattern { kind, .. }, value, .. }: &Arm) -> bool {
    let ExprKind::Local(result) = value.kind else { return false };
    matches!(subject.kind, ExprKind::Local(own) if own == result)
        || matches!(kind, PatternKind::Bind(own, _) if *own == result)
}

/// The functions that a rule calls, and that no other rule, law, context or property does.
fn own_helpers(program: &Program, id: RuleId) -> FxHashSet<FunctionId> {
    let rules = RuleId::all(program).filter(|(other, _)| *other != id).flat_map(|(_, rule)| &rule.arms);
    let arms = rules.chain(program.contexts.iter().flat_map(|context| &context.arms));
    let laws = program.inferences.iter().flat_map(|inference| &inference.laws);
    let properties = program.functions.iter().filter(|function| function.kind != FunctionKind::Plain);
    let others = arms
        .flat_map(Arm::exprs)
        .chain(laws.flat_map(|law| law.exprs()))
        .chain(properties.flat_map(|property| &property.body));
    let mut own = &called(program, program[id].arms.iter().flat_map(Arm::exprs)) - &called(program, others);
    own.retain(|helper| program[*helper].header.pack == program[id].header.pack);
    own
}

pub(super) fn called<'p>(
    program: &'p Program,
    exprs: impl Iterator<Item = &'p Expr>,
) -> FxHashSet<FunctionId> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(exprs));
    while let Some(expr) = pending.pop() {
        pending.extend(expr.children());
        if let ExprKind::Call(callee, _) = expr.kind
            && found.insert(callee)
        {
            pending.extend(&program[callee].body);
        }
    }
    found
}
