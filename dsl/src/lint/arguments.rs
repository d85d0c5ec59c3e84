//! The strings that a pack gives to a function. Whoever supplies an `extern fn` knows which of them make sense.

use std::collections::{HashMap, HashSet};

use super::{Declaration, bodies};
use crate::core::{Expr, ExprKind, Literal, PatternKind};
use crate::program::{FunctionId, LocalId, Program, Span};

/// Where values come from. A body is named by its position.
struct Flow<'p> {
    bodies: Vec<Declaration<'p>>,
    body_of: HashMap<Span, usize>,
    function_of: HashMap<Span, FunctionId>,
    calls: HashMap<FunctionId, Vec<(usize, &'p [Expr])>>,
    bound: HashMap<(usize, LocalId), &'p Expr>,
}

impl Program {
    /// For each of these parameters of functions, the string literals of the root pack that become it: as they stand,
    /// or by way of variables, constants, lists, branches, and the parameters of other functions.
    pub fn strings_passed_to(&self, parameters: &[(FunctionId, usize)]) -> Vec<Vec<(&str, Span)>> {
        let bodies = bodies(self);
        let body_of: HashMap<Span, usize> =
            bodies.iter().enumerate().map(|(at, body)| (body.header.name_span, at)).collect();
        let function_of: HashMap<Span, FunctionId> =
            FunctionId::all(self).map(|(id, function)| (function.header.name_span, id)).collect();
        let flow = Flow { calls: calls(&bodies), bound: bound_values(&bodies), bodies, body_of, function_of };
        parameters.iter().map(|(function, parameter)| self.follow(&flow, *function, *parameter)).collect()
    }

    fn follow<'p>(&'p self, flow: &Flow<'p>, function: FunctionId, parameter: usize) -> Vec<(&'p str, Span)> {
        let Flow { bodies, body_of, function_of, calls, bound } = flow;
        let arguments = |function: FunctionId, parameter: usize| {
            let calls = calls.get(&function).into_iter().flatten();
            calls.filter_map(move |(body, arguments)| Some((*body, arguments.get(parameter)?)))
        };

        let mut pending: Vec<(usize, &Expr)> = arguments(function, parameter).collect();
        let mut followed = HashSet::new();
        let mut entered = HashSet::new();
        let mut found = Vec::new();
        while let Some((body, expr)) = pending.pop() {
            let header = bodies[body].header;
            let parts: Vec<&Expr> = match &expr.kind {
                ExprKind::Literal(Literal::Str(text)) if header.pack == self.root() => {
                    found.push((&**text, expr.span));
                    continue;
                }
                ExprKind::Local(local) if followed.insert((body, *local)) => {
                    let owner = function_of.get(&header.name_span).filter(|id| local.0 < self[**id].arity);
                    pending.extend(owner.into_iter().flat_map(|owner| arguments(*owner, local.0)));
                    bound.get(&(body, *local)).copied().into_iter().collect()
                }
                ExprKind::Call(callee, arguments) if arguments.is_empty() && entered.insert(*callee) => {
                    let callee = &self[*callee];
                    pending.extend(body_of.get(&callee.header.name_span).copied().zip(callee.body.as_ref()));
                    continue;
                }
                ExprKind::Collection(elements) => elements.iter().collect(),
                ExprKind::Block(_, value) => vec![value],
                _ => expr.branches(),
            };
            pending.extend(parts.into_iter().map(|part| (body, part)));
        }
        found.sort_by_key(|(_, span)| (span.file, span.start));
        found
    }
}

/// By function, the arguments of each call, with the position of the body that makes it.
fn calls<'p>(bodies: &[Declaration<'p>]) -> HashMap<FunctionId, Vec<(usize, &'p [Expr])>> {
    let mut calls: HashMap<_, Vec<_>> = HashMap::new();
    for (at, body) in bodies.iter().enumerate() {
        for expr in &body.exprs {
            if let ExprKind::Call(callee, arguments) = &expr.kind {
                calls.entry(*callee).or_default().push((at, &arguments[..]));
            }
        }
    }
    calls
}

/// What each variable of a `let` or a `for` is taken from.
fn bound_values<'p>(bodies: &[Declaration<'p>]) -> HashMap<(usize, LocalId), &'p Expr> {
    let clauses =
        bodies.iter().enumerate().flat_map(|(at, body)| body.clauses.iter().map(move |one| (at, *one)));
    let bound = clauses.filter_map(|(at, clause)| match clause.pattern()?.kind {
        PatternKind::Bind(local, _) => Some(((at, local), &clause.value)),
        _ => None,
    });
    bound.collect()
}
