//! What can be said of a function without running it.

use rustc_hash::FxHashSet;
use treewright_dsl::builtins::{Builtin, Effect};
use treewright_dsl::core::{Arm, ClauseKind, Expr, ExprKind, Gather, Literal, Pattern, PatternKind};
use treewright_dsl::program::{FunctionId, FunctionKind, Program, Shape, Type};

pub(super) struct Nature<'p> {
    program: &'p Program,
    /// For each function, itself and all that it runs.
    reach: Vec<FxHashSet<FunctionId>>,
    may_fault: Vec<bool>,
    is_sensitive: Vec<bool>,
}

/// These expressions and all within them, the bodies of the functions that they call included.
pub(super) fn reached<'p>(program: &'p Program, roots: impl IntoIterator<Item = &'p Expr>) -> Vec<&'p Expr> {
    let (mut pending, mut seen, mut found) = (Vec::from_iter(roots), FxHashSet::default(), Vec::new());
    while let Some(expr) = pending.pop() {
        found.push(expr);
        pending.extend(expr.children());
        pending.extend(
            expr.callee()
                .filter(|callee| seen.insert(*callee))
                .and_then(|callee| program[callee].body.as_ref()),
        );
    }
    found
}

impl<'p> Nature<'p> {
    pub fn of(program: &'p Program) -> Self {
        let own = |id: FunctionId| program[id].body.iter().flat_map(Expr::descendants);
        let ids = || FunctionId::all(program).map(|(id, _)| id);
        let callees: Vec<FxHashSet<FunctionId>> =
            ids().map(|id| own(id).filter_map(Expr::callee).collect()).collect();
        let below = |id: FunctionId, enters: &dyn Fn(FunctionId) -> bool| {
            let (mut pending, mut seen) = (vec![id], FxHashSet::default());
            while let Some(next) = pending.pop() {
                pending.extend(
                    callees[next.0].iter().filter(|callee| enters(**callee) && seen.insert(**callee)),
                );
            }
            seen
        };
        let reach: Vec<_> =
            ids().map(|id| below(id, &|_| true).into_iter().chain([id]).collect::<FxHashSet<_>>()).collect();
        let anywhere = |has: Vec<bool>| -> Vec<bool> {
            reach.iter().map(|all| all.iter().any(|id| has[id.0])).collect()
        };
        // The checker has seen to it that a recursion through one of these ends.
        let descends =
            |id: FunctionId| program[id].is_meaning() || program[id].kind == FunctionKind::EagerProperty;
        let may_not_end = |id: FunctionId| {
            program[id].effects.recursive && below(id, &|callee| !descends(callee)).contains(&id)
        };
        let may_fault = anywhere(ids().map(|id| may_not_end(id) || own(id).any(faults_itself)).collect());
        let mut nature = Self { program, reach: Vec::new(), may_fault, is_sensitive: Vec::new() };
        let is_sensitive = ids().map(|id| match program[id].kind {
            FunctionKind::Extern => program[id].params().iter().any(|param| is_coarse(program, &param.ty)),
            _ => own(id).any(|expr| nature.sees_past_equality(expr)),
        });
        nature.is_sensitive = anywhere(is_sensitive.collect());
        Self { reach, ..nature }
    }

    /// Whether a call may end in a fault, or never. Running out of a budget does not count.
    pub fn may_fault(&self, id: FunctionId) -> bool {
        self.may_fault[id.0]
    }

    pub fn arms_may_fault(&self, arms: &[Arm]) -> bool {
        arms.iter().flat_map(Arm::exprs).any(|expr| self.expr_may_fault(expr))
    }

    fn expr_may_fault(&self, expr: &Expr) -> bool {
        expr.descendants()
            .any(|part| faults_itself(part) || part.callee().is_some_and(|id| self.may_fault(id)))
    }

    /// Whether it may give different results for arguments that are `==`.
    pub fn is_sensitive(&self, id: FunctionId) -> bool {
        self.is_sensitive[id.0]
    }

    pub fn reaches(&self, from: FunctionId, to: FunctionId) -> bool {
        self.reach[from.0].contains(&to)
    }

    pub fn share_a_cycle(&self, one: FunctionId, other: FunctionId) -> bool {
        self.reaches(one, other) && self.reaches(other, one)
    }

    /// Whether it is a part of the recursion of a meaning.
    pub fn serves_a_meaning(&self, id: FunctionId) -> bool {
        self.reach[id.0].iter().any(|other| self.program[*other].is_meaning() && self.reaches(*other, id))
    }

    /// Whether an expression itself draws an id, reads a carried field, or depends on the order of a set or a map.
    fn sees_past_equality(&self, expr: &Expr) -> bool {
        let program = self.program;
        let reads_carried = |pattern: &Pattern| match &pattern.kind {
            PatternKind::Variant(_, fields, _) => {
                let mut carried = fields.iter().rev().take(program.carried(&pattern.ty).len());
                carried.any(|field| !matches!(field.kind, PatternKind::Any))
            }
            _ => false,
        };
        let ignores_order = match &expr.kind {
            ExprKind::Gather(Gather::Any | Gather::All, ..) => !self.expr_may_fault(expr),
            ExprKind::Gather(Gather::Union | Gather::Collection, ..) => matches!(expr.ty, Type::Set(_)),
            _ => false,
        };
        let mut loops = expr.own_clauses().filter(|clause| matches!(clause.kind, ClauseKind::For(_)));
        let by_form = match &expr.kind {
            ExprKind::Field(subject, member) => member.0.iter().any(|(variant, at)| {
                program.definition(&subject.ty).is_some_and(|own| own.variants[*variant].fields[*at].carried)
            }),
            ExprKind::Builtin(Builtin::Fresh, _) => true,
            ExprKind::Builtin(Builtin::Sorted, operands) => is_coarse(program, &operands[0].ty),
            ExprKind::Builtin(Builtin::Children | Builtin::ChildrenOfTree, operands) => {
                hides_order(program, &operands[0].ty)
            }
            ExprKind::Transform(subject, _) | ExprKind::Collect(subject, _) => {
                let unordered = |ty: &Type| is_unordered(program, ty);
                contains(program, &subject.ty, &unordered)
            }
            _ => matches!(expr.ty, Type::Facts(_)),
        };
        by_form
            || expr.own_patterns().flat_map(Pattern::descendants).any(reads_carried)
            || (!ignores_order && loops.any(|clause| is_unordered(program, &clause.value.ty)))
    }
}

fn faults_itself(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Builtin(builtin, _) => builtin.row().effect != Effect::Pure,
        kind => matches!(kind, ExprKind::Gather(Gather::Sum, ..)),
    }
}

/// Whether equal values of this type may iterate in different orders.
fn is_unordered(program: &Program, ty: &Type) -> bool {
    matches!(ty, Type::Set(_) | Type::Map(..) | Type::Facts(_)) && !program.is_id_set(ty)
}

/// Whether equal values of this type may list their nodes in different orders.
fn hides_order(program: &Program, ty: &Type) -> bool {
    contains(program, ty, &|part| is_unordered(program, part) && program.holds_nodes(part))
}

/// Whether values of this type can differ and yet be `==`.
fn is_coarse(program: &Program, ty: &Type) -> bool {
    let mirrors = |part: &Type| {
        program.definition(part).is_some_and(|own| own.shape == Shape::Tree && own.foreign.is_some())
    };
    contains(program, ty, &|part| {
        is_unordered(program, part) || !program.carried(part).is_empty() || mirrors(part)
    })
}

pub(super) fn contains(program: &Program, ty: &Type, test: &dyn Fn(&Type) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(next) = pending.pop() {
        if test(next) {
            return true;
        } else if seen.insert(next) {
            let variants = program.definition(next).into_iter().flat_map(|own| &own.variants);
            pending.extend(
                variants.flat_map(|variant| &variant.fields).map(|field| &field.ty).chain(next.parts()),
            );
        }
    }
    false
}

/// The variants that a meaning leaves to a last arm without a value.
pub(super) fn forgotten(program: &Program, meaning: FunctionId) -> Vec<usize> {
    let function = &program[meaning];
    let mut body = function.body.as_ref();
    while let Some(Expr { kind: ExprKind::Block(_, value), .. }) = body {
        body = Some(value);
    }
    let (Some(Expr { kind: ExprKind::Match(subject, arms), .. }), Some(tree)) =
        (body, program.definition(&function.params()[0].ty))
    else {
        return Vec::new();
    };
    let says_nothing = |arm: &Arm| match &arm.value.kind {
        ExprKind::Empty => matches!(arm.value.ty, Type::Option(_)),
        kind => matches!(kind, ExprKind::Builtin(Builtin::Fail, _)),
    };
    let is_forgotten = |variant: &usize| {
        let is_about =
            |arm: &Arm| arm.pattern.variants().map_or(!says_nothing(arm), |own| own.contains(variant));
        subject.local().is_some_and(|local| local.0 == 0) && !arms.iter().any(is_about)
    };
    (0..tree.variants.len()).filter(is_forgotten).collect()
}

/// Whether all nodes of the [`forgotten`] variants come to the same, whatever they hold.
pub(super) fn forgets_alike(program: &Program, meaning: FunctionId) -> bool {
    let Some(Expr { kind: ExprKind::Match(_, arms), .. }) = &program[meaning].body else { return false };
    let first = arms.iter().find(|arm| arm.pattern.variants().is_none());
    first.is_some_and(|arm| matches!(arm.pattern.kind, PatternKind::Any) && arm.clauses.is_empty())
}

pub(super) fn uses_arithmetic(builtin: Builtin) -> bool {
    use Builtin as B;
    matches!(builtin, B::Multiply | B::Divide | B::Remainder | B::CheckedMul | B::CheckedDiv | B::CheckedRem)
}

pub(super) fn uses_bits(expr: &Expr) -> bool {
    use Builtin as B;
    let ExprKind::Builtin(builtin, _) = expr.kind else { return false };
    matches!(
        builtin,
        B::BitAnd | B::BitOr | B::BitXor | B::BitNot | B::ShiftLeft | B::ShiftRight | B::ToFloat | B::ToInt
    ) || matches!(builtin, B::WrappingAdd | B::WrappingSub | B::WrappingMul | B::CountOnes | B::LeadingZeros)
        || matches!(
            builtin,
            B::TrailingZeros | B::UnsignedLess | B::UnsignedDiv | B::UnsignedRem | B::UnsignedShr
        )
}

/// The largest number in this code that could be a count of elements.
pub(super) fn largest_count(exprs: &[&Expr], patterns: &[&Pattern]) -> u64 {
    let own = exprs.iter().flat_map(|expr| expr.own_patterns());
    let patterns: Vec<&Pattern> =
        own.chain(patterns.iter().copied()).flat_map(Pattern::descendants).collect();
    let in_patterns = patterns.iter().flat_map(|pattern| match &pattern.kind {
        PatternKind::Constant(value) => vec![&**value],
        PatternKind::Range(bounds) => bounds.iter().map(|(_, bound)| bound).collect(),
        _ => Vec::new(),
    });
    let counts = exprs.iter().any(|expr| {
        use Builtin as B;
        matches!(
            expr.kind,
            ExprKind::Gather(Gather::Sum, ..)
                | ExprKind::Builtin(
                    B::ListLen
                        | B::Take
                        | B::Skip
                        | B::ListElement
                        | B::Indexed
                        | B::Size
                        | B::SetLen
                        | B::MapLen,
                    _
                )
        ) || expr.callee().is_some() && expr.ty == Type::Int
    });
    let numbers = exprs.iter().copied().chain(in_patterns).filter_map(|expr| match expr.kind {
        ExprKind::Literal(Literal::Int(number)) if counts => Some(number.unsigned_abs()),
        _ => None,
    });
    let lengths = patterns.iter().filter_map(|pattern| match &pattern.kind {
        PatternKind::List(parts) => Some(parts.iter().filter(|part| part.element().is_some()).count() as u64),
        _ => None,
    });
    numbers.chain(lengths).max().unwrap_or(0)
}
