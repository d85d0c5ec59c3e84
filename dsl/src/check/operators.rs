//! Types operators. The types of the operands choose a row of the [table](crate::builtins).

use super::body::Body;
use super::builtins::operator_on;
use super::exprs::{Typed, literal, needs_hint};
use crate::builtins::{Builtin, Slot};
use crate::core::typed::{Expr, ExprKind};
use crate::program::{Span, Type};
use crate::syntax::ast::{self, Literal, Name};

impl Body<'_> {
    pub(super) fn prefix(&mut self, operator: char, operand: &ast::Expr, span: Span) -> Typed {
        if operator == '!' {
            return self.apply(vec![Builtin::Not, Builtin::BitNot], &[operand], None);
        }
        let mut value = self.infer(operand, Some(&Type::Int));
        if value.ty == Type::Float {
            return Some((ExprKind::Builtin(Builtin::FloatNegate, vec![value]), Type::Float));
        }
        if !self.require(&operand.range, &value.ty, &Type::Int) {
            value.ty = Type::Unknown;
        }
        let operands = vec![literal(&Literal::Int(0), span), value];
        Some((ExprKind::Builtin(Builtin::Subtract, operands), Type::Int))
    }

    pub(super) fn index(&mut self, subject: &ast::Expr, index: &ast::Expr) -> Typed {
        self.apply(Builtin::operators("[]").collect(), &[subject, index], None)
    }

    pub(super) fn binary(
        &mut self,
        operator: &Name,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Option<&Type>,
    ) -> Typed {
        let written = &*operator.text;
        let mut operands = match written {
            "&&" | "||" => {
                let operands = Box::new([self.expect(left, &Type::Bool), self.expect(right, &Type::Bool)]);
                return Some((
                    if written == "&&" { ExprKind::And(operands) } else { ExprKind::Or(operands) },
                    Type::Bool,
                ));
            }
            "??" => {
                let option = self.infer(left, None);
                let ty = match &option.ty {
                    Type::Option(inner) => (**inner).clone(),
                    _ => self.wrong_type(&option, "an option"),
                };
                return Some((ExprKind::OrElse(Box::new([option, self.expect(right, &ty)])), ty));
            }
            "in" | "not in" => self.membership(left, right),
            "+" | "-" | "*" | "/" | "%" | "&" => self.pair(left, right, hint, written == "+"),
            _ => self.pair(left, right, None, false),
        };
        let symbol = match written {
            "!=" => "==",
            "not in" => "in",
            ">=" if matches!(operands[0].ty, Type::Set(_)) => {
                operands.reverse();
                "<="
            }
            other => other,
        };
        let Some((builtin, ty)) = operator_on(&self.checker.program, symbol, &operands) else {
            let message = format!("`{written}` does not apply to {}", self.checker.show(&operands[0].ty));
            if operands[0].ty != Type::Unknown {
                self.checker.error(&operator.range, message);
            }
            return None;
        };
        // Without the type of its first operand, any row may be the one that was meant.
        if operands[0].ty == Type::Unknown && builtin.row().result != Slot::Bool {
            return None;
        }
        if ty == Type::Int {
            self.check_brackets(operator, [left, right]);
        }
        let kind = ExprKind::Builtin(builtin, operands.into());
        if !matches!(written, "!=" | "not in") {
            return Some((kind, ty));
        }
        let span = self.checker.span(&(left.range.start..right.range.end));
        Some((ExprKind::Builtin(Builtin::Not, vec![Expr { kind, ty, span }]), Type::Bool))
    }

    /// `&` binds like `*`, and in Rust and C below the shifts. No text may mean one thing here and another there.
    fn check_brackets(&mut self, operator: &Name, operands: [&ast::Expr; 2]) {
        let mut inner = operands.into_iter().filter_map(ast::Expr::bare_operator);
        if !matches!(&*operator.text, "&" | "|" | "^")
            && let Some(and) = inner.find(|inner| inner.text == "&")
        {
            let message = format!("`&` beside `{}` needs brackets", operator.text);
            self.checker.error_with_help(&and.range, message, "it binds tighter here than it does in Rust");
        }
    }

    /// Two operands of one type. If `adding`, a set of facts may also be followed by a list of them.
    fn pair(&mut self, left: &ast::Expr, right: &ast::Expr, hint: Option<&Type>, adding: bool) -> [Expr; 2] {
        if needs_hint(left) && !needs_hint(right) {
            let right = self.infer(right, hint);
            return [self.expect(left, &right.ty), right];
        }
        let left = self.infer(left, hint);
        let right = match left.ty {
            Type::Facts(inference) if adding => {
                let list = Type::List(Box::new(self.checker.program[inference].fact.clone()));
                let is_literal = matches!(right.kind, ast::ExprKind::Collection(..) | ast::ExprKind::Name(_));
                let mut more = self.infer(right, (is_literal || needs_hint(right)).then_some(&list));
                if more.ty != left.ty && !self.require(&right.range, &more.ty, &list) {
                    more.ty = Type::Unknown;
                }
                more
            }
            _ => self.expect(right, &left.ty),
        };
        [left, right]
    }

    fn membership(&mut self, element: &ast::Expr, collection: &ast::Expr) -> [Expr; 2] {
        // A literal collection may be made of variants that only the element's type tells apart.
        if let ast::ExprKind::Collection(ast::Brackets::List, ..) = collection.kind
            && !needs_hint(element)
        {
            let element = self.infer(element, None);
            let list = Type::List(Box::new(element.ty.clone()));
            return [element, self.expect(collection, &list)];
        }
        let mut collection = self.infer(collection, None);
        let ty = match &collection.ty {
            Type::List(inner) | Type::Set(inner) | Type::Map(inner, _) => (**inner).clone(),
            Type::Str => Type::Str,
            _ => {
                collection.ty = self.wrong_type(&collection, "a list, a set, a map or a string");
                Type::Unknown
            }
        };
        [self.expect(element, &ty), collection]
    }
}
