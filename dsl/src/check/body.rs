//! The variables of one declaration, and the arms and clauses that bind them.

use std::ops::Range;

use super::rebinding::Rebinding;
use super::{Checker, agree, coverage};
use crate::core::typed::{Arm, Clause, ClauseKind, Expr, ExprKind, Pattern, PatternKind};
use crate::program::{ContextId, FunctionId, Local, LocalId, Span, Symbol, Type};
use crate::syntax::ast;

/// A variable in scope, and the variants that it can have if a pattern has narrowed them down.
#[derive(Clone)]
pub(super) struct Binding {
    pub(super) local: LocalId,
    pub(super) variants: Option<Vec<usize>>,
}

pub(super) struct Body<'c> {
    pub(super) checker: &'c mut Checker,
    pub(super) locals: Vec<Local>,
    /// The innermost last.
    pub(super) scope: Vec<Binding>,
    /// The contexts that may be read here.
    pub(super) contexts: Vec<ContextId>,
    /// For each or-pattern around, what its first alternative bound, which the others must bind too.
    pub(super) required: Vec<LocalId>,
    /// The ways through the patterns in scope, and their parts.
    pub(super) extent: (usize, usize),
    pub(super) rebindings: Vec<Rebinding>,
    /// Where its names begin among the checker's mentions.
    pub(super) first_mention: usize,
    /// While the next arms to be checked are those of a context, the variable for the position of a child.
    pub(super) position: Option<LocalId>,
}

impl<'c> Body<'c> {
    pub(super) fn new(checker: &'c mut Checker) -> Self {
        Self {
            first_mention: checker.mentions.len(),
            checker,
            locals: Vec::new(),
            scope: Vec::new(),
            contexts: Vec::new(),
            required: Vec::new(),
            extent: (1, 0),
            rebindings: Vec::new(),
            position: None,
        }
    }

    /// With a function's parameters in scope.
    pub(super) fn of_function(checker: &'c mut Checker, id: FunctionId) -> Self {
        let params = checker.program[id].locals.clone();
        let mut body = Self::new(checker);
        for param in params {
            let local = body.new_local(param);
            body.bring_into_scope(local, None);
        }
        body
    }

    pub(super) fn new_local(&mut self, local: Local) -> LocalId {
        self.locals.push(local);
        LocalId(self.locals.len() - 1)
    }

    /// A variable that no text names.
    pub(super) fn hidden_local(&mut self, ty: Type, span: Span) -> LocalId {
        self.new_local(Local { name: "__hidden".to_owned(), ty, span, is_run: false })
    }

    pub(super) fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local(local), ty: self.locals[local.0].ty.clone(), span }
    }

    pub(super) fn symbol(&self, local: LocalId) -> Symbol {
        Symbol::Local(self.locals[local.0].span)
    }

    pub(super) fn bring_into_scope(&mut self, local: LocalId, variants: Option<Vec<usize>>) {
        self.scope.push(Binding { local, variants });
    }

    /// The innermost variable of this name, among the bindings from `first` on.
    pub(super) fn lookup(&self, name: &str, first: usize) -> Option<LocalId> {
        self.scope[first..]
            .iter()
            .rev()
            .map(|binding| binding.local)
            .find(|local| self.locals[local.0].name == name)
    }

    pub(super) fn scoped<R>(&mut self, check: impl FnOnce(&mut Self) -> R) -> R {
        let (outer, extent) = (self.scope.len(), self.extent);
        let result = check(self);
        self.scope.truncate(outer);
        self.extent = extent;
        result
    }

    /// The variants that a value can have, if they are narrowed down.
    pub(super) fn variants_of(&self, value: &Expr) -> Option<Vec<usize>> {
        match &value.kind {
            ExprKind::Local(local) => {
                self.scope.iter().rev().find(|binding| binding.local == *local)?.variants.clone()
            }
            ExprKind::Construct(variant, _) => Some(vec![*variant]),
            ExprKind::With(_, _, variants) => Some(variants.clone()),
            _ => None,
        }
    }

    /// Checks a pattern against a value. If that is a variable, it has the pattern's variants from here on.
    fn pattern_on(&mut self, written: &ast::Pattern, ty: &Type, subject: Option<&Expr>) -> Pattern {
        let first = self.scope.len();
        let pattern = self.pattern(written, ty);
        subject.into_iter().for_each(|subject| self.allow_own_parts(&pattern, subject));
        match (subject.map(|subject| &subject.kind), pattern.variants(), &pattern.kind) {
            (Some(&ExprKind::Local(local)), variants @ Some(_), _) => {
                self.scope.insert(first, Binding { local, variants })
            }
            (_, None, PatternKind::Bind(local, _)) => {
                let variants = subject.and_then(|subject| self.variants_of(subject));
                self.bring_into_scope(*local, variants);
            }
            _ => {}
        }
        pattern
    }

    pub(super) fn clauses(&mut self, clauses: &[ast::Clause]) -> Vec<Clause> {
        clauses.iter().map(|clause| self.clause(clause)).collect()
    }

    fn clause(&mut self, clause: &ast::Clause) -> Clause {
        let (kind, value) = match &clause.kind {
            ast::ClauseKind::If => (ClauseKind::If, self.expect(&clause.value, &Type::Bool)),
            ast::ClauseKind::IfLet(pattern) => {
                let value = self.infer(&clause.value, None);
                (ClauseKind::IfLet(self.pattern_on(pattern, &value.ty, Some(&value))), value)
            }
            ast::ClauseKind::Let(written) => {
                let (written, value) = match &written.kind {
                    ast::PatternKind::Typed(inner, ty) => {
                        let ty = self.checker.ty(ty);
                        (&**inner, self.expect(&clause.value, &ty))
                    }
                    _ => (written, self.infer(&clause.value, None)),
                };
                let pattern = self.pattern_on(written, &value.ty, Some(&value));
                self.allow_updates(&pattern, &value);
                if let Some(missed) = self.missed(&[&pattern], &value.ty) {
                    let message =
                        format!("`let` needs a pattern that always matches, and this misses `{missed}`");
                    self.checker.error_with_help(&written.range, message, "use `if let`");
                }
                (ClauseKind::Let(pattern), value)
            }
            ast::ClauseKind::For(pattern) => {
                let value = self.infer(&clause.value, None);
                let element = value.ty.element(&self.checker.program);
                let element =
                    element.unwrap_or_else(|| self.wrong_type(&value, "a list, set, map or option"));
                (ClauseKind::For(self.pattern(pattern, &element)), value)
            }
        };
        Clause { kind, value, span: self.checker.span(&clause.range) }
    }

    /// Checks arms over values of type `ty`, and returns them with the type of their values.
    pub(super) fn arms(
        &mut self,
        arms: &[ast::Arm],
        ty: &Type,
        subject: Option<&Expr>,
        expected: Option<&Type>,
    ) -> (Vec<Arm>, Type) {
        let values: Vec<&ast::Expr> = arms.iter().map(|arm| &arm.value).collect();
        let position = self.position.take();
        self.alike(&values, expected, |body, at, expected| {
            let pattern = body.pattern_on(&arms[at].pattern, ty, subject);
            let (pattern, mut clauses) = body.select(pattern, &arms[at].selector, position);
            clauses.extend(body.clauses(&arms[at].clauses));
            let value = body.expect_if_known(&arms[at].value, expected);
            (value.ty.clone(), Arm { pattern, clauses, value })
        })
    }

    /// Checks values that must have one type. Those that can tell their own go first, for the sake of
    /// those such as `[]` that cannot.
    pub(super) fn alike<R>(
        &mut self,
        values: &[&ast::Expr],
        expected: Option<&Type>,
        mut check: impl FnMut(&mut Self, usize, Option<&Type>) -> (Type, R),
    ) -> (Vec<R>, Type) {
        let mut order: Vec<usize> = (0..values.len()).collect();
        if expected.is_none() {
            order.sort_by_cached_key(|at| super::exprs::needs_hint(values[*at]));
        }
        let (mut common, mut checked) = (expected.cloned(), Vec::new());
        for at in order {
            let (ty, result) = self.scoped(|body| check(body, at, common.as_ref()));
            common.get_or_insert(ty);
            checked.push((at, result));
        }
        checked.sort_by_key(|(at, _)| *at);
        (checked.into_iter().map(|(_, result)| result).collect(), common.unwrap_or(Type::Unknown))
    }

    /// A value that no pattern matches. After an error in one of them, nothing can be said.
    fn missed(&mut self, patterns: &[&Pattern], ty: &Type) -> Option<String> {
        let lowered: Vec<_> =
            patterns.iter().map(|one| self.checker.lower().pattern(one)).collect::<Option<_>>()?;
        coverage::missed(&self.checker.program, &Vec::from_iter(&lowered), ty).filter(|_| ty.is_known())
    }

    /// A value that no arm is sure to match.
    pub(super) fn missed_by(&mut self, arms: &[Arm], ty: &Type) -> Option<String> {
        let unguarded = arms.iter().filter(|arm| !arm.is_guarded());
        self.missed(&unguarded.map(|arm| &arm.pattern).collect::<Vec<_>>(), ty)
    }

    pub(super) fn check_exhaustive(&mut self, span: Span, arms: &[Arm], ty: &Type) {
        if let Some(missed) = self.missed_by(arms, ty) {
            let program = &self.checker.program;
            let imported = program.definition(ty).is_some_and(|ty| ty.header.pack != program.root());
            let help = if imported {
                "an imported type may gain variants, so end with an arm `_ => ...`"
            } else {
                "add an arm without guards for it"
            };
            self.checker.report(span, format!("no arm is sure to match `{missed}`"), Some(help.to_owned()));
        }
    }

    /// Whether `found` is `expected`. If not, that is reported.
    pub(super) fn require(&mut self, range: &Range<usize>, found: &Type, expected: &Type) -> bool {
        let agreed = agree(found, expected);
        if !agreed {
            let help = match (found, expected) {
                (Type::Option(inner), _) if **inner == *expected => {
                    Some("unwrap it with `if let Some(x) = ...` or `??`")
                }
                (Type::Int, Type::Float) => Some("a `Float` is written as in `2.0`, or made by `to_float`"),
                (_, Type::Option(inner)) if **inner == *found => Some("wrap it in `Some(...)`"),
                (_, Type::List(inner)) if **inner == *found => Some("a list of one is written `[...]`"),
                _ => None,
            };
            let message =
                format!("expected {}, found {}", self.checker.show(expected), self.checker.show(found));
            self.checker.report(self.checker.span(range), message, help.map(str::to_owned));
        }
        agreed
    }

    /// Reports a value that is not of the `wanted` sort.
    pub(super) fn wrong_type(&mut self, value: &Expr, wanted: &str) -> Type {
        if value.ty != Type::Unknown {
            self.checker.report(
                value.span,
                format!("expected {wanted}, found {}", self.checker.show(&value.ty)),
                None,
            );
        }
        Type::Unknown
    }
}
