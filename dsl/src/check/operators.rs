//! Types operators. What one does depends on the type of its operands.

use super::body::Body;
use super::exprs::{Typed, needs_hint};
use crate::program::{Arithmetic, Builtin, Comparison, Expr, ExprKind, Shape, Span, Type};
use crate::syntax::ast::{self, Name};

impl Body<'_> {
    pub(super) fn prefix(&mut self, operator: char, operand: &ast::Expr, span: Span) -> Typed {
        if operator == '!' {
            return Some((
                ExprKind::Builtin(Builtin::Not, vec![self.expect(operand, &Type::Bool)]),
                Type::Bool,
            ));
        }
        let operands =
            vec![Expr { kind: ExprKind::Int(0), ty: Type::Int, span }, self.expect(operand, &Type::Int)];
        Some((ExprKind::Builtin(Builtin::Arithmetic(Arithmetic::Subtract), operands), Type::Int))
    }

    pub(super) fn index(&mut self, subject: &ast::Expr, index: &ast::Expr) -> Typed {
        let subject = self.infer(subject, None);
        let (key, value) = match &subject.ty {
            Type::List(element) => (Type::Int, (**element).clone()),
            Type::Map(key, value) => ((**key).clone(), (**value).clone()),
            _ => (self.wrong_type(&subject, "a list or a map"), Type::Unknown),
        };
        let operands = vec![subject, self.expect(index, &key)];
        Some((ExprKind::Builtin(Builtin::Index, operands), Type::Option(Box::new(value))))
    }

    pub(super) fn binary(
        &mut self,
        operator: &Name,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Option<&Type>,
    ) -> Typed {
        let symbol = &*operator.text;
        let (builtin, operands, ty) = match symbol {
            "&&" | "||" => {
                let operands = [self.expect(left, &Type::Bool), self.expect(right, &Type::Bool)];
                (if symbol == "&&" { Builtin::And } else { Builtin::Or }, operands, Type::Bool)
            }
            "??" => {
                let option = self.infer(left, None);
                let ty = match &option.ty {
                    Type::Option(inner) => (**inner).clone(),
                    _ => self.wrong_type(&option, "an option"),
                };
                (Builtin::OrElse, [option, self.expect(right, &ty)], ty)
            }
            "in" | "not in" => (Builtin::Contains, self.membership(left, right), Type::Bool),
            "+" | "-" | "*" | "/" | "%" | "&" => {
                let operands = self.pair(left, right, hint, symbol == "+");
                let ty = operands[0].ty.clone();
                (self.combination(operator, &operands)?, operands, ty)
            }
            _ => {
                let mut operands = self.pair(left, right, None, false);
                let builtin = self.comparison(operator, &operands[0].ty)?;
                if builtin == Builtin::Subset && symbol == ">=" {
                    operands.reverse();
                }
                (builtin, operands, Type::Bool)
            }
        };
        let kind = ExprKind::Builtin(builtin, operands.into());
        if !matches!(symbol, "!=" | "not in") {
            return Some((kind, ty));
        }
        let span = self.checker.span(&(left.range.start..right.range.end));
        Some((ExprKind::Builtin(Builtin::Not, vec![Expr { kind, ty, span }]), Type::Bool))
    }

    /// Two operands of one type. If `adding`, a set of facts may also be followed by a list of them.
    pub(super) fn pair(
        &mut self,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Option<&Type>,
        adding: bool,
    ) -> [Expr; 2] {
        if needs_hint(left) && !needs_hint(right) {
            let right = self.infer(right, hint);
            return [self.expect(left, &right.ty), right];
        }
        let left = self.infer(left, hint);
        let right = match left.ty {
            Type::Facts(inference) if adding => {
                let list = Type::List(Box::new(self.checker.program[inference].fact.clone()));
                let is_literal = matches!(right.kind, ast::ExprKind::Collection(..) | ast::ExprKind::Name(_));
                let more = self.infer(right, (is_literal || needs_hint(right)).then_some(&list));
                if more.ty != left.ty {
                    self.require(&right.range, &more.ty, &list);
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
        let collection = self.infer(collection, None);
        let ty = match &collection.ty {
            Type::List(inner) | Type::Set(inner) | Type::Map(inner, _) => (**inner).clone(),
            Type::Str => Type::Str,
            _ => self.wrong_type(&collection, "a list, a set, a map or a string"),
        };
        [self.expect(element, &ty), collection]
    }

    fn combination(&mut self, operator: &Name, [left, right]: &[Expr; 2]) -> Option<Builtin> {
        Some(match (&*operator.text, &left.ty) {
            ("+", Type::Int) => Builtin::Arithmetic(Arithmetic::Add),
            ("-", Type::Int) => Builtin::Arithmetic(Arithmetic::Subtract),
            ("*", Type::Int) => Builtin::Arithmetic(Arithmetic::Multiply),
            ("/", Type::Int) => Builtin::Arithmetic(Arithmetic::Divide),
            ("%", Type::Int) => Builtin::Arithmetic(Arithmetic::Remainder),
            ("+", Type::List(_) | Type::Str) => Builtin::Concat,
            ("+", Type::Facts(_)) if right.ty != left.ty => Builtin::AddFacts,
            ("+", Type::Set(_) | Type::Map(..) | Type::Facts(_)) => Builtin::Union,
            ("-", Type::Set(_)) => Builtin::Difference,
            ("&", Type::Set(_)) => Builtin::Intersection,
            _ => return self.inapplicable(operator, &left.ty),
        })
    }

    fn comparison(&mut self, operator: &Name, ty: &Type) -> Option<Builtin> {
        let ordered =
            matches!(ty, Type::Int | Type::Str) || self.checker.program.shape(ty) == Some(Shape::Id);
        Some(match (&*operator.text, ty) {
            ("==" | "!=", _) => Builtin::Equal,
            ("<=" | ">=", Type::Set(_)) => Builtin::Subset,
            ("<", _) if ordered => Builtin::Compare(Comparison::Less),
            ("<=", _) if ordered => Builtin::Compare(Comparison::AtMost),
            (">", _) if ordered => Builtin::Compare(Comparison::Greater),
            (">=", _) if ordered => Builtin::Compare(Comparison::AtLeast),
            _ => return self.inapplicable(operator, ty),
        })
    }

    fn inapplicable(&mut self, operator: &Name, ty: &Type) -> Option<Builtin> {
        if *ty != Type::Unknown {
            self.checker.error(
                &operator.range,
                format!("`{}` does not apply to {}", operator.text, self.checker.show(ty)),
            );
        }
        None
    }
}
