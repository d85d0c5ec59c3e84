//! Follows a node through variables and calls, to tell it from its parts.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::builtins::Builtin;
use crate::core::{Expr, ExprKind, Pattern, PatternKind};
use crate::grow;
use crate::program::{FunctionId, FunctionKind, LocalId, Program, Shape, Span, Type};

/// Stands for the result of a function among its variables.
const RESULT: LocalId = LocalId(usize::MAX);

/// Where the meanings among these functions, which call each other, may be called on more than a part of their node.
pub(super) fn endless_calls(program: &Program, cycle: HashSet<FunctionId>) -> Vec<Span> {
    let mut descent = Descent::new(program, cycle.iter().copied().collect(), None);
    for id in cycle.into_iter().filter(|id| program[*id].is_meaning()) {
        for at in 0..program[id].arity {
            descent.raise(id, LocalId(at), if at == 0 { Level::Whole } else { Level::Unrelated });
        }
    }
    descent.run().into_iter().map(|(span, _)| span).collect()
}

/// Where an eager property may read itself or a later one of its own node. The place is that of the first call on the way.
pub(super) fn early_reads(program: &Program, id: FunctionId) -> Vec<(Span, FunctionId)> {
    let mut descent = Descent::new(program, BTreeSet::from([id]), Some(id));
    descent.raise(id, LocalId(0), Level::Whole);
    descent.run()
}

/// Where the nodes in a value come from, seen from the node that is followed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// Strictly within it. That goes for a value without nodes too.
    #[default]
    Part,
    /// It, or within it.
    Whole,
    Unrelated,
}

struct Descent<'p> {
    program: &'p Program,
    /// The functions that the node is followed through.
    within: BTreeSet<FunctionId>,
    /// The property, if it is not the node of a meaning.
    eager: Option<FunctionId>,
    /// The call in that property by which its node comes to a function.
    entries: HashMap<FunctionId, Span>,
    /// The highest that each variable can have.
    levels: HashMap<(FunctionId, LocalId), Level>,
    has_risen: bool,
    wrong_calls: Vec<(Span, FunctionId)>,
}

impl<'p> Descent<'p> {
    fn new(program: &'p Program, within: BTreeSet<FunctionId>, eager: Option<FunctionId>) -> Self {
        let (entries, levels) = Default::default();
        Self { program, within, eager, entries, levels, has_risen: true, wrong_calls: Vec::new() }
    }

    fn run(mut self) -> Vec<(Span, FunctionId)> {
        let program = self.program;
        while std::mem::take(&mut self.has_risen) {
            self.wrong_calls.clear();
            for id in self.within.clone() {
                let Some(body) = &program[id].body else { continue };
                body.descendants().for_each(|expr| self.follow(id, expr));
                self.raise(id, RESULT, self.level(id, body));
            }
        }
        self.wrong_calls
    }

    fn follow(&mut self, owner: FunctionId, expr: &Expr) {
        let leading = expr.own_tests().into_iter().filter_map(|(pattern, _)| pattern);
        for pattern in leading {
            // The first operand is what the arms or the `partition` go through.
            match expr.children().first() {
                Some(subject) => self.bind_to(owner, pattern, subject),
                None => self.bind(owner, pattern, Level::Unrelated),
            }
        }
        for clause in expr.own_clauses() {
            if let Some(pattern) = clause.pattern() {
                self.bind_to(owner, pattern, &clause.value);
            }
        }
        let is_named_pattern = |callee: &FunctionId| self.program[*callee].kind == FunctionKind::Pattern;
        if let ExprKind::Call(callee, arguments) = &expr.kind
            && !is_named_pattern(callee)
        {
            let levels: Vec<Level> = arguments.iter().map(|argument| self.level(owner, argument)).collect();
            self.enter(owner, *callee, &levels, expr.span);
        }
    }

    fn enter(&mut self, owner: FunctionId, callee: FunctionId, arguments: &[Level], span: Span) {
        let (function, span) = (&self.program[callee], self.entries.get(&owner).copied().unwrap_or(span));
        let is_wrong = match self.eager {
            Some(id) if function.kind == FunctionKind::EagerProperty => {
                let [own, theirs] =
                    [id, callee].map(|id| self.program[id].params().first().map(|node| &node.ty));
                callee >= id && own == theirs && arguments.first() == Some(&Level::Whole)
            }
            Some(_) if arguments.contains(&Level::Whole) => {
                self.within.insert(callee);
                self.entries.entry(callee).or_insert(span);
                return self.pass(callee, arguments);
            }
            None if self.within.contains(&callee) && function.is_meaning() => {
                arguments.first() != Some(&Level::Part)
            }
            None if self.within.contains(&callee) => return self.pass(callee, arguments),
            _ => false,
        };
        self.wrong_calls.extend(is_wrong.then_some((span, callee)));
    }

    fn pass(&mut self, callee: FunctionId, arguments: &[Level]) {
        arguments.iter().enumerate().for_each(|(at, level)| self.raise(callee, LocalId(at), *level));
    }

    /// The level of what a function gives.
    fn result(&self, callee: FunctionId, is_given_whole: bool) -> Level {
        match self.eager {
            None => Level::Unrelated,
            Some(_) if is_given_whole => self.levels.get(&(callee, RESULT)).copied().unwrap_or_default(),
            // An eager property builds nothing, so any other node is finished.
            Some(_) => Level::Part,
        }
    }

    fn raise(&mut self, owner: FunctionId, local: LocalId, level: Level) {
        let known = self.levels.entry((owner, local)).or_default();
        self.has_risen |= level > *known;
        *known = level.max(*known);
    }

    fn bind_to(&mut self, owner: FunctionId, pattern: &Pattern, value: &Expr) {
        match (&pattern.kind, &value.kind) {
            (PatternKind::Tuple(parts), ExprKind::Tuple(values)) => {
                parts.iter().zip(values).for_each(|(part, value)| grow(|| self.bind_to(owner, part, value)));
            }
            _ => self.bind(owner, pattern, self.level(owner, value)),
        }
    }

    fn bind(&mut self, owner: FunctionId, pattern: &Pattern, level: Level) {
        pattern.own_bindings().into_iter().for_each(|local| self.raise(owner, local, level));
        let inner = match &pattern.kind {
            PatternKind::Variant(..) => self.fields(&pattern.ty, level),
            PatternKind::Named(call, _) => call.callee().map_or(Level::Unrelated, |callee| {
                self.enter(owner, callee, &[level], call.span);
                self.result(callee, level == Level::Whole)
            }),
            _ => level,
        };
        pattern.children().into_iter().for_each(|part| grow(|| self.bind(owner, part, inner)));
    }

    /// The level of the fields of a value.
    fn fields(&self, ty: &Type, level: Level) -> Level {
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
            K::Field(whole, _) => self.fields(&whole.ty, of(whole)),
            K::Builtin(Builtin::Children | Builtin::ChildrenOfTree, operands) => {
                operands.first().map_or(Level::Unrelated, |node| self.fields(&node.ty, of(node)))
            }
            K::Builtin(Builtin::Spell | Builtin::SpellBeyond, _) => Level::Unrelated,
            K::Construct(..) | K::With(..) if self.program.shape(&expr.ty) == Some(Shape::Tree) => {
                Level::Unrelated
            }
            K::Call(callee, arguments) => {
                self.result(*callee, arguments.iter().any(|argument| of(argument) == Level::Whole))
            }
            K::Context(_) | K::Transform(..) | K::Collect(..) => Level::Unrelated,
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
