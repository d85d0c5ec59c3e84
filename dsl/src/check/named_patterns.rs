//! Named patterns. Each becomes a function that lists its ways to match a value, so that it crosses crates, and has
//! its effects worked out, as any other does.

use std::ops::Range;

use super::body::Body;
use super::exprs::literal;
use super::names::Entity;
use super::patterns::Fields;
use super::{Checker, plural};
use crate::core::typed::{Clause, ClauseKind, Expr, ExprKind, Gather, PatternKind};
use crate::program::{FunctionId, Local, LocalId, Type};
use crate::syntax::ast::{self, Literal, Path};

impl Checker {
    pub(super) fn pattern_signature(&mut self, id: FunctionId, params: &[ast::Field], matched: &ast::Type) {
        let fields = self.params(id, params);
        self.check_tuple(&self.program[id].header.name_span.range(), fields.len());
        let ty = self.exported_type(matched, self.program[id].header.public);
        let matched =
            Local { name: "__matched".to_owned(), ty, span: self.span(&matched.range), is_run: false };
        let function = &mut self.program[id];
        function.result = match &fields[..] {
            [] => Type::Bool,
            [only] => Type::List(Box::new(only.ty.clone())),
            _ => Type::List(Box::new(Type::Tuple(fields.iter().map(|field| field.ty.clone()).collect()))),
        };
        (function.locals, function.arity, function.fields) = (vec![matched], 1, fields);
    }

    pub(super) fn named_pattern(&mut self, id: FunctionId, written: &ast::Pattern, guards: &[ast::Clause]) {
        let function = &self.program[id];
        let (fields, ty) = (function.fields.clone(), function.result.clone());
        let span = self.span(&written.range);
        let mut body = Body::of_function(self, id);
        let matched = body.read(LocalId(0), span);
        let first =
            Clause { kind: ClauseKind::IfLet(body.pattern(written, &matched.ty)), value: matched, span };
        let clauses: Vec<Clause> = [first].into_iter().chain(body.clauses(guards)).collect();
        let mut values: Vec<Expr> = fields.iter().map(|field| body.field_value(field)).collect();
        let kind = match ty.element(&body.checker.program) {
            None => ExprKind::Gather(Gather::Any, Box::new(literal(&Literal::Bool(true), span)), clauses),
            Some(way) => {
                let only = values.pop_if(|_| fields.len() == 1);
                let way = only.unwrap_or(Expr { kind: ExprKind::Tuple(values), ty: way, span });
                ExprKind::Gather(Gather::Collection, Box::new(way), clauses)
            }
        };
        self.program[id].locals = body.finish();
        self.program[id].body = self.lower().expr(&Expr { kind, ty, span });
    }
}

impl Body<'_> {
    /// The variable that has the name of a field.
    fn field_value(&mut self, field: &Local) -> Expr {
        let (range, span) = (field.span.range(), field.span);
        let Some(local) = self.lookup(&field.name, 0) else {
            let message = format!("neither the pattern nor a clause binds `{}`", field.name);
            self.checker.error(&range, message);
            return Expr { kind: ExprKind::Empty, ty: Type::Unknown, span };
        };
        self.checker.note_use(&range, self.symbol(local));
        let mut value = self.read(local, span);
        if !self.require(&range, &value.ty, &field.ty) {
            value.ty = Type::Unknown;
        }
        value
    }

    /// A use of a named pattern on a value of type `ty`.
    pub(super) fn use_of_pattern(
        &mut self,
        (id, path): (FunctionId, &Path),
        range: &Range<usize>,
        given: &Fields,
        ty: &Type,
        first: usize,
    ) -> Option<PatternKind> {
        self.checker.note_item(path, Entity::Function(id));
        let (program, parts) = (&self.checker.program, given.iter().map(|(_, part)| part));
        let (function, span) = (&program[id], self.checker.span(range));
        let (fields, result) = (function.fields.clone(), function.result.clone());
        let Some(matched) = function.params().first().map(|matched| matched.ty.clone()) else {
            return self.misfit(range, "", &Type::Unknown, parts, first);
        };
        if (given.len() != fields.len() && !self.is_unfinished(range))
            || given.iter().any(|(label, _)| label.is_some())
        {
            let message =
                format!("`{}` takes {}, by position", path.name.text, plural(fields.len(), "field"));
            let help = format!("it is `{}`", crate::signature(program, function));
            self.checker.error_with_help(range, message, help);
            return self.misfit(range, "", &Type::Unknown, parts, first);
        }
        if !super::agree(&matched, ty) {
            return self.misfit(range, &self.checker.show(&matched), ty, parts, first);
        }
        let parts = parts.zip(&fields).map(|(part, field)| self.part(part, &field.ty, first)).collect();
        Some(PatternKind::Named(
            Box::new(Expr { kind: ExprKind::Call(id, Vec::new()), ty: result, span }),
            parts,
        ))
    }
}
