//! Typed bodies to the core form.
//!
//! What has an unknown type anywhere in it has no core form, and gives `None`. The checker has reported why.

use super::{
    Arm, Clause, ClauseKind, Expr, ExprKind, ListPart, Member, Pattern, PatternKind, SiteId, Swap, Walk,
    Ways, typed,
};
use crate::grow;
use crate::program::{Program, Type};

pub(crate) struct Lowering<'p> {
    pub(crate) program: &'p Program,
    /// How many ids have been given out in this program.
    pub(crate) sites: &'p mut usize,
}

impl Lowering<'_> {
    fn id(&mut self) -> SiteId {
        *self.sites += 1;
        SiteId(*self.sites)
    }

    fn each<T, U>(&mut self, parts: &[T], lower: impl Fn(&mut Self, &T) -> Option<U>) -> Option<Vec<U>> {
        parts.iter().map(|part| lower(self, part)).collect()
    }

    pub(crate) fn arm(&mut self, arm: &typed::Arm) -> Option<Arm> {
        Some(Arm {
            pattern: self.pattern(&arm.pattern)?,
            clauses: self.clauses(&arm.clauses)?,
            value: self.expr(&arm.value)?,
            lends: false,
        })
    }

    /// An arm whose result stands for the node that it matches.
    pub(crate) fn lending_arm(&mut self, arm: &typed::Arm) -> Option<Arm> {
        Some(Arm { lends: !self.program.carried(&arm.pattern.ty).is_empty(), ..self.arm(arm)? })
    }

    pub(crate) fn clauses(&mut self, clauses: &[typed::Clause]) -> Option<Vec<Clause>> {
        self.each(clauses, |this, clause| {
            let kind = match &clause.kind {
                typed::ClauseKind::If => ClauseKind::If,
                typed::ClauseKind::IfLet(pattern) => ClauseKind::IfLet(this.pattern(pattern)?),
                typed::ClauseKind::Let(pattern) => ClauseKind::Let(this.pattern(pattern)?),
                typed::ClauseKind::For(pattern) => ClauseKind::For(this.pattern(pattern)?),
            };
            Some(Clause { kind, value: this.expr(&clause.value)?, span: clause.span })
        })
    }

    pub(crate) fn patterns(&mut self, patterns: &[typed::Pattern]) -> Option<Vec<Pattern>> {
        self.each(patterns, Self::pattern)
    }

    pub(crate) fn pattern(&mut self, pattern: &typed::Pattern) -> Option<Pattern> {
        let ty = pattern.ty.is_known().then(|| pattern.ty.clone())?;
        let kind = grow(|| self.pattern_form(pattern))?;
        Some(Pattern { kind, ty, id: self.id(), span: pattern.span })
    }

    fn pattern_form(&mut self, pattern: &typed::Pattern) -> Option<PatternKind> {
        use typed::PatternKind as K;
        Some(match &pattern.kind {
            K::Any => PatternKind::Any,
            K::Bind(local, inner) => PatternKind::Bind(*local, Box::new(self.pattern(inner)?)),
            K::Same(local) => PatternKind::Same(*local),
            K::Constant(value) => PatternKind::Constant(self.boxed(value)?),
            K::Range(bounds) => {
                PatternKind::Range(self.each(bounds, |this, (test, bound)| Some((*test, this.expr(bound)?)))?)
            }
            K::Named(call, fields) => PatternKind::Named(self.boxed(call)?, self.patterns(fields)?),
            K::Variant(variant, fields) => {
                let operands = self.program.definition(&pattern.ty)?.variants.get(*variant)?.commutative;
                // Two `_` match the same either way round.
                let is_tested = |at: usize| fields.get(at).is_some_and(|field| !matches!(field.kind, K::Any));
                let swap = operands.filter(|(left, right)| is_tested(*left) || is_tested(*right));
                PatternKind::Variant(
                    *variant,
                    self.patterns(fields)?,
                    swap.map(|(left, right)| Swap(left, right)),
                )
            }
            K::Some(inner) => PatternKind::Some(Box::new(self.pattern(inner)?)),
            K::Tuple(parts) => PatternKind::Tuple(self.patterns(parts)?),
            K::List(parts) => {
                let last_run = parts.iter().rposition(|part| matches!(part, typed::ListPart::Run(_)));
                let parts = parts.iter().enumerate().map(|(at, part)| match part {
                    typed::ListPart::One(element) => self.pattern(element).map(ListPart::One),
                    typed::ListPart::Run(local) if Some(at) == last_run => Some(ListPart::Rest(*local)),
                    typed::ListPart::Run(local) => Some(ListPart::Search(*local)),
                });
                PatternKind::List(parts.collect::<Option<_>>()?)
            }
            K::Or(alternatives) => {
                // Without variables, a second way to match would only repeat what follows.
                let ways = if pattern.binds() { Ways::Each } else { Ways::First };
                PatternKind::Or(self.patterns(alternatives)?, ways)
            }
        })
    }

    pub(crate) fn expr(&mut self, expr: &typed::Expr) -> Option<Expr> {
        let ty = expr.ty.is_known().then(|| expr.ty.clone())?;
        let kind = grow(|| self.form(expr))?;
        Some(Expr { kind, ty, id: self.id(), span: expr.span })
    }

    /// For a default or a conclusion, whose absence would be a second mistake. Only a program with errors has a stand-in.
    pub(crate) fn expr_or_stand_in(&mut self, expr: &typed::Expr) -> Expr {
        self.expr(expr).unwrap_or_else(|| Expr {
            kind: ExprKind::Empty,
            ty: Type::Unknown,
            id: self.id(),
            span: expr.span,
        })
    }

    /// `match` on a function's first parameter, with arms that lend.
    pub(crate) fn lending_match(
        &mut self,
        node: &typed::Expr,
        arms: &[typed::Arm],
        ty: &Type,
    ) -> Option<Expr> {
        let kind = ExprKind::Match(self.boxed(node)?, self.each(arms, Self::lending_arm)?);
        ty.is_known().then(|| Expr { kind, ty: ty.clone(), id: self.id(), span: node.span })
    }

    fn boxed(&mut self, expr: &typed::Expr) -> Option<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn pair(&mut self, [left, right]: &[typed::Expr; 2]) -> Option<Box<[Expr; 2]>> {
        Some(Box::new([self.expr(left)?, self.expr(right)?]))
    }

    fn form(&mut self, expr: &typed::Expr) -> Option<ExprKind> {
        use typed::ExprKind as K;
        Some(match &expr.kind {
            K::Literal(value) => ExprKind::Literal(value.clone()),
            K::Empty => ExprKind::Empty,
            K::Default(owner, variant, position) => {
                self.program[*owner].variants[*variant].fields[*position].default.as_ref()?.kind.clone()
            }
            K::Local(local) => ExprKind::Local(*local),
            K::Context(id) => ExprKind::Context(*id),
            K::Inherited(field) => ExprKind::Inherited(field.clone()),
            K::Call(callee, arguments) => ExprKind::Call(*callee, self.each(arguments, Self::expr)?),
            K::Builtin(builtin, operands) => ExprKind::Builtin(*builtin, self.each(operands, Self::expr)?),
            K::And(operands) => ExprKind::And(self.pair(operands)?),
            K::Or(operands) => ExprKind::Or(self.pair(operands)?),
            K::OrElse(operands) => ExprKind::OrElse(self.pair(operands)?),
            K::Construct(variant, fields) => ExprKind::Construct(*variant, self.each(fields, Self::expr)?),
            K::Some(inner) => ExprKind::Some(self.boxed(inner)?),
            K::Tuple(parts) => ExprKind::Tuple(self.each(parts, Self::expr)?),
            K::Collection(elements) => ExprKind::Collection(self.each(elements, Self::expr)?),
            K::Field(subject, name, variants) => {
                ExprKind::Field(self.boxed(subject)?, self.member(&subject.ty, variants, name)?)
            }
            K::TupleField(subject, position) => ExprKind::TupleField(self.boxed(subject)?, *position),
            K::With(subject, updates, variants) => {
                let updates = self.each(updates, |this, (name, new)| {
                    Some((this.member(&subject.ty, variants, name)?, this.expr(new)?))
                })?;
                ExprKind::With(self.boxed(subject)?, updates, variants.clone())
            }
            K::Block(clauses, value) => ExprKind::Block(self.clauses(clauses)?, self.boxed(value)?),
            K::If(branches, otherwise) => {
                let branches = self.each(branches, |this, (clauses, value)| {
                    Some((this.clauses(clauses)?, this.expr(value)?))
                })?;
                ExprKind::If(branches, self.boxed(otherwise)?)
            }
            K::Match(subject, arms) => ExprKind::Match(self.boxed(subject)?, self.each(arms, Self::arm)?),
            K::Transform(subject, arms) => ExprKind::Transform(self.boxed(subject)?, self.walk(arms)?),
            K::Collect(subject, arms) => ExprKind::Collect(self.boxed(subject)?, self.walk(arms)?),
            K::Gather(gather, value, clauses) => {
                ExprKind::Gather(*gather, self.boxed(value)?, self.clauses(clauses)?)
            }
            K::Partition(pattern, list, condition) => ExprKind::Partition(
                Box::new(self.pattern(pattern)?),
                self.boxed(list)?,
                self.boxed(condition)?,
            ),
        })
    }

    fn member(&self, owner: &Type, variants: &[usize], name: &str) -> Option<Member> {
        let declared = &self.program.definition(owner)?.variants;
        let places = variants.iter().map(|variant| Some((*variant, declared.get(*variant)?.field(name)?)));
        places.collect::<Option<_>>().map(Member)
    }

    fn walk(&mut self, arms: &[typed::Arm]) -> Option<Walk> {
        let arms = self.each(arms, Self::lending_arm)?;
        let Type::Named(target) = arms.first()?.pattern.ty else { return None };
        let kinds = arms.iter().fold(0, |kinds, arm| kinds | self.program.root_kinds(&arm.pattern));
        Some(Walk { target, kinds, arms })
    }
}
