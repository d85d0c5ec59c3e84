//! `If(cond, ..).then => ...`: the arms of a context that are for some children only. Each step of the way becomes
//! a guard on the child's position.

use super::body::Body;
use super::exprs::literal;
use crate::builtins::Builtin;
use crate::core::typed::{Clause, ClauseKind, Expr, ExprKind, Pattern, PatternKind};
use crate::program::{LocalId, Span, Type};
use crate::syntax::ast::{Literal, Name, Selection};

/// A part of the node, and the position of the child among the nodes in that part.
struct Selected {
    part: LocalId,
    position: LocalId,
}

impl Body<'_> {
    /// The pattern of an arm, and the guards that its selector comes to.
    pub(super) fn select(
        &mut self,
        pattern: Pattern,
        selector: &[Selection],
        position: Option<LocalId>,
    ) -> (Pattern, Vec<Clause>) {
        let mut clauses = Vec::new();
        let Some(Selection::Field(last) | Selection::Element(last)) = selector.last() else {
            return (pattern, clauses);
        };
        let (ty, span) = (pattern.ty.clone(), pattern.span);
        let node = self.hidden_local(ty.clone(), span);
        self.bring_into_scope(node, pattern.variants());
        let position = position.unwrap_or_else(|| {
            self.checker.error(&(span.end..last.range.end), "only an arm of a `context` can select children");
            self.hidden_local(Type::Int, span)
        });
        let mut selected = Selected { part: node, position };
        for step in selector {
            selected = match step {
                Selection::Field(name) => self.select_field(&selected, name, &mut clauses),
                Selection::Element(name) => self.select_element(&selected, name, &mut clauses),
            };
        }
        let end = &self.locals[selected.part.0].ty;
        if end.is_known() && !self.checker.program.holds_nodes(end) {
            self.checker.error(&last.range, format!("{} holds no child", self.checker.show(end)));
        }
        (Pattern { kind: PatternKind::Bind(node, Box::new(pattern)), ty, span }, clauses)
    }

    fn select_field(&mut self, outer: &Selected, name: &Name, clauses: &mut Vec<Clause>) -> Selected {
        let span = self.checker.span(&name.range);
        let whole = self.read(outer.part, span);
        let (variants, ty) = self.field(&whole, name).unwrap_or((Vec::new(), Type::Unknown));
        let declared = self.checker.program.definition(&whole.ty).map_or(&[][..], |own| &own.variants);
        let mut places = variants.iter().filter_map(|variant| declared[*variant].field(&name.text));
        let place = places.next().unwrap_or(0);
        if places.any(|other| other != place) {
            let message = format!("`{}` has different positions in these variants", name.text);
            self.checker.error_with_help(&name.range, message, "give each an arm of its own");
        }
        let place = PatternKind::Constant(Box::new(literal(&Literal::Int(place as i64), span)));
        let position = self.locate(outer, Pattern { kind: place, ty: Type::Int, span }, clauses);
        let part = self.hidden_local(ty.clone(), span);
        let value = Expr { kind: ExprKind::Field(Box::new(whole), name.text.clone(), variants), ty, span };
        clauses.push(Clause { kind: ClauseKind::Let(self.binding(part, span)), value, span });
        Selected { part, position }
    }

    fn select_element(&mut self, outer: &Selected, name: &Name, clauses: &mut Vec<Clause>) -> Selected {
        let span = self.checker.span(&name.range);
        let list = self.read(outer.part, span);
        let ty = match &list.ty {
            Type::List(element) => (**element).clone(),
            _ => self.wrong_type(&list, "a list"),
        };
        let index = self.bind(name, &Type::Int, None, self.scope.len());
        let position = self.locate(outer, self.binding(index, span), clauses);
        let part = self.hidden_local(ty, span);
        let element = ExprKind::Builtin(Builtin::ListElement, vec![list, self.read(index, span)]);
        clauses.push(if_some(self.binding(part, span), element));
        Selected { part, position }
    }

    /// Goes on if the child is in the field or element whose position matches `place`.
    fn locate(&mut self, outer: &Selected, place: Pattern, clauses: &mut Vec<Clause>) -> LocalId {
        let span = place.span;
        let position = self.hidden_local(Type::Int, span);
        let kind = PatternKind::Tuple(vec![place, self.binding(position, span)]);
        let operands = vec![self.read(outer.part, span), self.read(outer.position, span)];
        let pair = Pattern { kind, ty: Type::Tuple(vec![Type::Int; 2]), span };
        clauses.push(if_some(pair, ExprKind::Builtin(Builtin::Locate, operands)));
        position
    }

    fn binding(&self, local: LocalId, span: Span) -> Pattern {
        let pattern = |kind| Pattern { kind, ty: self.locals[local.0].ty.clone(), span };
        pattern(PatternKind::Bind(local, Box::new(pattern(PatternKind::Any))))
    }
}

/// `if let Some(content) = option`
fn if_some(content: Pattern, option: ExprKind) -> Clause {
    let (ty, span) = (Type::Option(Box::new(content.ty.clone())), content.span);
    let pattern = Pattern { kind: PatternKind::Some(Box::new(content)), ty: ty.clone(), span };
    Clause { kind: ClauseKind::IfLet(pattern), value: Expr { kind: option, ty, span }, span }
}
