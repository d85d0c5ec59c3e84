//! Works out what each function may do, and keeps `fresh` and faults out of the places that cannot have them.
//!
//! `fresh` comes only after a rule's last guard. A rule that does not fire then draws no id, so neither the
//! order of attempts nor a question about why it failed changes the ids in the result.

use super::declare::Declared;
use super::descent::early_reads;
use super::names::Entity;
use super::{Checker, graph};
use crate::core::{Arm, Clause, Expr};
use crate::program::{Effects, Function, FunctionId, FunctionKind, Law, Program, RuleKind, Span};
use crate::syntax::ast::{self, ItemKind, Literal};

/// A function that makes more calls than this, with those that they make, pays for them. Else a chain of
/// functions that each call the next twice would take exponential time for nothing.
const FREE_CALLS: usize = 64;

impl Checker {
    /// An interface states the effects that were worked out where the pack was compiled.
    pub(super) fn read_effects(&mut self, items: &[Declared<'_>]) {
        for Declared { item, entity, .. } in items {
            let body = match &item.kind {
                ItemKind::Function { body, .. } => body.as_ref(),
                ItemKind::Pattern { body: Some((_, clauses)), .. } => clauses.first().map(|only| &only.value),
                _ => None,
            };
            if let (Some(body), Entity::Function(id)) = (body, entity)
                && let ast::ExprKind::Call(_, flags) = &body.kind
            {
                let flag = |at: usize| {
                    flags.get(at).is_some_and(|(_, flag)| {
                        matches!(flag.kind, ast::ExprKind::Literal(Literal::Bool(true)))
                    })
                };
                let [fresh, fallible, builds, charges, reads_param] = [0, 1, 2, 3, 4].map(flag);
                self.program[*id].effects =
                    Effects { fresh, fallible, builds, charges, reads_param, ..Effects::default() };
            }
        }
    }

    pub(super) fn check_effects(&mut self) {
        let pack = self.program.root();
        let (own, calls) = call_graph(&self.program);
        self.infer_effects(&own, &calls);

        let mut errors = Vec::new();
        let program = &self.program;
        let mut no_fresh = |exprs: Vec<&Expr>, place: &str| {
            let draws =
                exprs.into_iter().flat_map(Expr::descendants).filter(|expr| program.own_effects(expr).fresh);
            errors.extend(
                draws.map(|expr| (expr.span, format!("this draws a `fresh` id, which {place}"), None)),
            );
        };
        let mut guarded: Vec<&Arm> = Vec::new();
        for function in own.iter().map(|id| &program[*id]) {
            match function.kind {
                FunctionKind::Plain | FunctionKind::Extern => {}
                FunctionKind::Lowering => guarded.extend(function.arms()),
                FunctionKind::Meaning { .. } => {
                    no_fresh(function.body.iter().collect(), "a meaning may not do")
                }
                FunctionKind::Pattern => no_fresh(function.body.iter().collect(), "a pattern may not do"),
                FunctionKind::Const
                | FunctionKind::Param
                | FunctionKind::Property
                | FunctionKind::EagerProperty => {
                    no_fresh(function.body.iter().collect(), "a property or a constant may not do");
                }
            }
        }
        for promise in program.promises.iter().filter(|promise| promise.pack == pack) {
            no_fresh(vec![&promise.claim], "an `ensures` may not do");
        }
        for rule in program.rules.iter().filter(|rule| rule.header.pack == pack) {
            if rule.kind == RuleKind::Lint {
                no_fresh(rule.arms.iter().flat_map(Arm::exprs).collect(), "a lint may not do");
            } else {
                guarded.extend(&rule.arms);
            }
        }
        for arm in guarded {
            let guards = arm.clauses.iter().rposition(Clause::is_guard);
            no_fresh(
                arm.exprs().take(guards.map_or(0, |last| last + 1)).collect(),
                "a rule may do only after its last guard",
            );
        }
        for context in program.contexts.iter().filter(|context| context.header.pack == pack) {
            no_fresh(
                context.arms.iter().flat_map(|arm| arm.exprs()).chain(&context.root).collect(),
                "a context may not do",
            );
        }
        for law in program
            .inferences
            .iter()
            .flat_map(|inference| &inference.laws)
            .filter(|law| law.header.pack == pack)
        {
            no_fresh(law.exprs().collect(), "an inference may not do");
        }
        for id in own.iter().filter(|id| program[**id].kind == FunctionKind::EagerProperty) {
            errors.extend(eager_errors(program, *id));
        }
        errors.extend(cached_reads_of_params(program));
        errors.into_iter().for_each(|(span, message, help)| self.report(span, message, help));
    }

    /// Functions that call one another share their effects, and get them after those that they call.
    fn infer_effects(&mut self, own: &[FunctionId], calls: &[Vec<usize>]) {
        let mut unpaid = vec![0; own.len()];
        for group in graph::components(calls) {
            if self.program[own[group[0]]].kind == FunctionKind::EagerProperty {
                continue;
            }
            let recursive = group.len() > 1 || calls[group[0]].contains(&group[0]);
            let functions = group.iter().map(|at| &self.program[own[*at]]);
            let has = |kind: FunctionKind| functions.clone().any(|function| function.kind == kind);
            let reads_param = has(FunctionKind::Param);
            // Their plain names in Rust are for the host, so rules call the forms that pay.
            let is_entry = has(FunctionKind::Lowering) || functions.clone().any(Function::is_meaning);
            let charges = recursive || reads_param || is_entry;
            let fallible = charges || has(FunctionKind::Property);
            let bodies = functions.flat_map(|function| &function.body);
            let start = Effects { recursive, fallible, charges, reads_param, ..Effects::default() };
            let effects = bodies.fold(start, |known, body| self.program.add_effects(known, body));
            for at in group {
                let count: usize = calls[at].iter().map(|callee| 1 + unpaid[*callee]).sum();
                let paid = if count > FREE_CALLS { count } else { 0 };
                unpaid[at] = if recursive { 0 } else { count - paid };
                self.program[own[at]].effects =
                    Effects { calls: paid, charges: effects.charges || paid > 0, ..effects };
            }
        }
    }
}

/// The root pack's functions, and for each the positions among them of those that it runs.
pub(super) fn call_graph(program: &Program) -> (Vec<FunctionId>, Vec<Vec<usize>>) {
    let own = FunctionId::all(program).filter(|(_, function)| function.header.pack == program.root());
    let own: Vec<FunctionId> = own.map(|(id, _)| id).collect();
    let first = own.first().map_or(0, |id| id.0);
    let own_callees = |id: &FunctionId| {
        callees(program, *id).into_iter().filter_map(|callee| callee.0.checked_sub(first)).collect()
    };
    let calls = own.iter().map(own_callees).collect();
    (own, calls)
}

/// The functions that a function runs. Reading an eager property runs nothing.
fn callees(program: &Program, id: FunctionId) -> Vec<FunctionId> {
    let calls = program[id].body.iter().flat_map(Expr::descendants).filter_map(Expr::callee);
    calls.filter(|callee| program[*callee].kind != FunctionKind::EagerProperty).collect()
}

/// A property stays on its node when the run has ended, and so may a set of facts.
fn cached_reads_of_params(program: &Program) -> Vec<(Span, String, Option<String>)> {
    let properties = program.functions.iter().filter(|function| {
        function.header.pack == program.root()
            && matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty)
    });
    let laws = program.inferences.iter().flat_map(|inference| &inference.laws);
    let laws = laws.filter(|law| law.header.pack == program.root()).flat_map(Law::exprs);
    let exprs = properties.flat_map(|property| &property.body).chain(laws).flat_map(Expr::descendants);
    let reads = exprs.filter(|expr| program.own_effects(expr).reads_param).map(|expr| {
        let message = "this reads a parameter, which a property or an inference may not do";
        (expr.span, message.to_owned(), Some("what they give outlasts the run; use a `fn`".to_owned()))
    });
    reads.collect()
}

/// An eager property runs inside a constructor, which can neither fail nor start another.
fn eager_errors(program: &Program, id: FunctionId) -> Vec<(Span, String, Option<String>)> {
    let unfit = program[id].body.iter().flat_map(Expr::descendants).filter_map(|expr| {
        let message = match program.own_effects(expr) {
            Effects { reads_param: true, .. } => return None,
            Effects { builds: true, .. } => "an eager property may not build nodes",
            Effects { fallible: true, .. } => {
                "an eager property may not use arithmetic, recursive functions, `collect` or other properties than eager ones"
            }
            _ => return None,
        };
        Some((expr.span, message.to_owned(), Some("leave out `eager`".to_owned())))
    });
    let early = early_reads(program, id).into_iter().map(|(span, later)| {
        let message = format!("`{}` of this node is not known yet", program[later].header.name);
        (span, message, Some("eager properties are computed in the order of declaration".to_owned()))
    });
    unfit.chain(early).collect()
}
