//! Meanings, and the function that says when a fact holds.
//!
//! A meaning that calls itself for ever has no value, and every rule would keep it. So it may call itself, directly
//! or through other functions, only on nodes strictly within its own.

use std::collections::{HashMap, HashSet};

use super::effects::call_graph;
use super::names::Entity;
use super::{Checker, agree, graph};
use crate::builtins::Builtin;
use crate::core::{Expr, ExprKind, Pattern, PatternKind};
use crate::grow;
use crate::program::{FunctionId, FunctionKind, InferenceId, LocalId, Program, Shape, Span, Type};
use crate::syntax::ast::Path;

impl Checker {
    pub(super) fn truth_function(&mut self, id: InferenceId, holds: &Path) {
        let found = self.resolve(holds, "function", |entity| matches!(entity, Entity::Function(_)));
        let Some(entity @ Entity::Function(truth)) = found else { return };
        let (fact, function) = (&self.program[id].fact, &self.program[truth]);
        let takes_fact = function.params().first().is_some_and(|first| agree(&first.ty, fact));
        if takes_fact && agree(&function.result, &Type::Bool) {
            self.program[id].holds = Some(truth);
        } else if !self.unreadable.contains(&entity) {
            let message =
                format!("`holds` takes a function that starts from {} and returns `Bool`", self.show(fact));
            self.error(&holds.name.range, message);
        }
    }

    pub(super) fn check_meanings(&mut self) {
        let (own, calls) = call_graph(&self.program);
        for group in graph::components(&calls) {
            let cycle: HashSet<FunctionId> = group.iter().map(|at| own[*at]).collect();
            if cycle.iter().any(|id| self.program[*id].is_meaning()) {
                let descent =
                    Descent { program: &self.program, cycle, levels: HashMap::new(), has_risen: true };
                for span in descent.endless_calls() {
                    let help = "pass a node that a pattern, a field or `children` has taken from within it";
                    self.report(
                        span,
                        "a meaning may call itself only on parts of its node",
                        Some(help.to_owned()),
                    );
                }
            }
        }
    }
}

/// Where the nodes in a value come from, seen from the node of the meaning under way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// Strictly within it. That goes for a value without nodes too.
    #[default]
    Part,
    /// It, or within it.
    Whole,
    Unrelated,
}

/// Follows the node of a meaning through the functions that lead back to one.
struct Descent<'p> {
    program: &'p Program,
    cycle: HashSet<FunctionId>,
    /// The highest that each variable can have.
    levels: HashMap<(FunctionId, LocalId), Level>,
    has_risen: bool,
}

impl Descent<'_> {
    fn endless_calls(mut self) -> Vec<Span> {
        let (program, cycle) = (self.program, self.cycle.clone());
        for id in cycle.iter().filter(|id| program[**id].is_meaning()) {
            for at in 0..program[*id].arity {
                self.raise(*id, LocalId(at), if at == 0 { Level::Whole } else { Level::Unrelated });
            }
        }
        let mut endless = Vec::new();
        while std::mem::take(&mut self.has_risen) {
            endless.clear();
            for id in &cycle {
                for expr in program[*id].body.iter().flat_map(Expr::descendants) {
                    self.follow(*id, expr, &mut endless);
                }
            }
        }
        endless
    }

    fn follow(&mut self, owner: FunctionId, expr: &Expr, endless: &mut Vec<Span>) {
        let leading = expr.own_tests().into_iter().filter_map(|(pattern, _)| pattern);
        for pattern in leading {
            // The first operand is what the arms or the `partition` go through.
            let level =
                expr.children().first().map_or(Level::Unrelated, |subject| self.level(owner, subject));
            self.bind(owner, pattern, level, endless);
        }
        for clause in expr.own_clauses() {
            if let Some(pattern) = clause.pattern() {
                self.bind(owner, pattern, self.level(owner, &clause.value), endless);
            }
        }
        let is_named_pattern = |callee: &FunctionId| self.program[*callee].kind == FunctionKind::Pattern;
        if let ExprKind::Call(callee, arguments) = &expr.kind
            && !is_named_pattern(callee)
        {
            let levels: Vec<Level> = arguments.iter().map(|argument| self.level(owner, argument)).collect();
            self.enter(*callee, &levels, expr.span, endless);
        }
    }

    fn enter(&mut self, callee: FunctionId, arguments: &[Level], span: Span, endless: &mut Vec<Span>) {
        if !self.cycle.contains(&callee) {
            return;
        }
        if !self.program[callee].is_meaning() {
            arguments.iter().enumerate().for_each(|(at, level)| self.raise(callee, LocalId(at), *level));
        } else if arguments.first() != Some(&Level::Part) {
            endless.push(span);
        }
    }

    fn raise(&mut self, owner: FunctionId, local: LocalId, level: Level) {
        let known = self.levels.entry((owner, local)).or_default();
        self.has_risen |= level > *known;
        *known = level.max(*known);
    }

    fn bind(&mut self, owner: FunctionId, pattern: &Pattern, level: Level, endless: &mut Vec<Span>) {
        pattern.own_bindings().into_iter().for_each(|local| self.raise(owner, local, level));
        let inner = match &pattern.kind {
            PatternKind::Variant(..) => self.within(&pattern.ty, level),
            // Its fields may be nodes that it has built.
            PatternKind::Named(call, _) => {
                call.callee().into_iter().for_each(|callee| self.enter(callee, &[level], call.span, endless));
                Level::Unrelated
            }
            _ => level,
        };
        pattern.children().into_iter().for_each(|part| grow(|| self.bind(owner, part, inner, endless)));
    }

    /// The level of the fields of a value.
    fn within(&self, ty: &Type, level: Level) -> Level {
        if level == Level::Whole && self.program.shape(ty) == Some(Shape::Tree) { Level::Part } else { level }
    }

    fn level(&self, owner: FunctionId, expr: &Expr) -> Level {
        if matches!(expr.ty, Type::Facts(_)) {
            return Level::Unrelated;
        } else if !self.program.holds_nodes(&expr.ty) {
            return Level::Part;
        }
        let of = |part: &Expr| grow(|| self.level(owner, part));
        let highest = |parts: Vec<&Expr>| parts.into_iter().map(of).max().unwrap_or_default();
        use ExprKind as K;
        match &expr.kind {
            K::Local(local) => self.levels.get(&(owner, *local)).copied().unwrap_or_default(),
            K::Field(whole, _) => self.within(&whole.ty, of(whole)),
            K::Builtin(Builtin::Children | Builtin::ChildrenOfTree, operands) => {
                operands.first().map_or(Level::Unrelated, |node| self.within(&node.ty, of(node)))
            }
            K::Builtin(Builtin::Spell | Builtin::SpellBeyond, _) => Level::Unrelated,
            K::Construct(..) | K::With(..) if self.program.shape(&expr.ty) == Some(Shape::Tree) => {
                Level::Unrelated
            }
            K::Call(..) | K::Context(_) | K::Transform(..) | K::Collect(..) => Level::Unrelated,
            K::Block(_, value) | K::Gather(_, value, _) | K::Partition(_, value, _) => of(value),
            K::If(..) | K::Match(..) => highest(expr.branches()),
            K::Literal(_)
            | K::Empty
            | K::Inherited(_)
            | K::And(_)
            | K::Or(_)
            | K::OrElse(_)
            | K::Builtin(..) => highest(expr.children()),
            K::Construct(..)
            | K::With(..)
            | K::Some(_)
            | K::Tuple(_)
            | K::Collection(_)
            | K::TupleField(..) => highest(expr.children()),
        }
    }
}
