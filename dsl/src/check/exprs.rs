//! Types expressions. The expected type flows in as a hint, which is how `[]` and `None` get theirs.

use std::ops::Range;

use super::body::Body;
use super::builtins::BUILT_IN_FUNCTIONS;
use super::declare::is_lower_case;
use super::names::{CONSTANTS, Entity};
use super::resets::Opening;
use super::{agree, did_you_mean, plural};
use crate::builtins::Builtin;
use crate::core::typed::{Expr, ExprKind};
use crate::program::{FunctionId, FunctionKind, Shape, Span, Type};
use crate::syntax::ast::{self, Argument, Literal, Name, Path};

/// A form with its type, or `None` after an error.
pub(super) type Typed = Option<(ExprKind, Type)>;

pub(super) fn literal(value: &Literal, span: Span) -> Expr {
    let ty = match value {
        Literal::Bool(_) => Type::Bool,
        Literal::Int(_) => Type::Int,
        Literal::Float(_) => Type::Float,
        Literal::Str(_) => Type::Str,
    };
    Expr { kind: ExprKind::Literal(value.clone()), ty, span }
}

/// Whether an expression cannot tell its own type.
pub(super) fn needs_hint(expr: &ast::Expr) -> bool {
    use ast::ExprKind as K;
    crate::grow(|| match &expr.kind {
        K::Name(path) => path.name.text == "None",
        K::Collection(_, elements, _) => elements.iter().all(needs_hint),
        K::Tuple(parts) => parts.iter().any(needs_hint),
        K::Call(path, arguments) => {
            path.name.text == "fail"
                || (path.name.text == "Some" && arguments.iter().any(|(_, inner)| needs_hint(inner)))
        }
        K::Block(_, value) => needs_hint(value),
        K::If(branches, otherwise) => {
            needs_hint(otherwise) && branches.iter().all(|(_, value)| needs_hint(value))
        }
        K::Match(_, arms) => arms.iter().all(|arm| needs_hint(&arm.value)),
        _ => false,
    })
}

impl Body<'_> {
    pub(super) fn expect(&mut self, written: &ast::Expr, ty: &Type) -> Expr {
        let mut expr = self.infer(written, Some(ty));
        if !self.require(&written.range, &expr.ty, ty) {
            expr.ty = Type::Unknown;
        }
        expr
    }

    pub(super) fn expect_if_known(&mut self, written: &ast::Expr, ty: Option<&Type>) -> Expr {
        match ty {
            Some(ty) => self.expect(written, ty),
            None => self.infer(written, None),
        }
    }

    pub(super) fn infer(&mut self, written: &ast::Expr, hint: Option<&Type>) -> Expr {
        use ast::ExprKind as K;
        let (range, span) = (&written.range, self.checker.span(&written.range));
        self.watch_value(written, hint);
        let typed = crate::grow(|| match &written.kind {
            K::Literal(value) => {
                Some(literal(value, span)).map(|mut value| (value.take_kind(), value.ty.clone()))
            }
            K::Name(path) => self.name(range, path, hint),
            K::Call(path, arguments) => self.call(range, path, arguments, hint),
            K::Reduce(path, value, clauses) => self.reduce(path, value, clauses, hint),
            K::Prefix(operator, operand) => self.prefix(*operator, operand, span),
            K::Binary(operator, left, right) => self.binary(operator, left, right, hint),
            K::Index(subject, index) => self.index(subject, index),
            K::Member(subject, name) => self.member(subject, name),
            K::With(subject, updates) => self.with(subject, updates),
            K::Tuple(parts) => self.tuple(range, parts, hint),
            K::Collection(brackets, elements, clauses) => {
                self.collection(range, *brackets, elements, clauses, hint)
            }
            K::Block(clauses, value) => self.block(clauses, value, hint),
            K::If(branches, otherwise) => self.conditional(branches, otherwise, hint),
            K::Match(subject, arms) => self.matching(subject, arms, hint),
            K::Transform(subject, arms) => self.transform(subject, arms, hint),
            K::Collect(subject, arms) => self.collect(subject, arms, hint),
            K::Partition(pattern, list, condition) => self.partition(pattern, list, condition),
        });
        let typed = typed.filter(|(_, ty)| self.checker.check_size(range, ty));
        let (kind, ty) = typed.unwrap_or((ExprKind::Empty, Type::Unknown));
        Expr { kind, ty, span }
    }

    /// Checks the arguments of a call that has already failed, for the errors in them.
    pub(super) fn abandon(&mut self, arguments: &[Argument]) -> Typed {
        arguments.iter().for_each(|(_, argument)| drop(self.infer(argument, Some(&Type::Unknown))));
        None
    }

    /// `[]`, `{}` or `None`, if `fits` accepts the hint.
    pub(super) fn empty(
        &mut self,
        range: &Range<usize>,
        what: &str,
        hint: Option<&Type>,
        fits: fn(&Type) -> bool,
    ) -> Typed {
        match hint {
            Some(Type::Unknown) => {}
            None if !self.checker.losses.is_empty() => {}
            Some(ty) if fits(ty) => return Some((ExprKind::Empty, ty.clone())),
            Some(ty) => {
                self.checker.error(range, format!("expected {}, found {what}", self.checker.show(ty)))
            }
            None => {
                let help = "bind it with its type first, as in `let none: [Int] = []`";
                self.checker.error_with_help(range, "nothing here shows the type of this", help);
            }
        }
        None
    }

    fn name(&mut self, range: &Range<usize>, path: &Path, hint: Option<&Type>) -> Typed {
        let name = &*path.name.text;
        if let Some(local) = self.lookup(name, 0).filter(|_| path.qualifier.is_none()) {
            self.checker.note_use(&path.name.range, self.symbol(local));
            return Some((ExprKind::Local(local), self.locals[local.0].ty.clone()));
        }
        if name == "None" {
            return self.empty(range, "an option", hint, |ty| matches!(ty, Type::Option(_)));
        }
        match self.checker.find(path) {
            Some(Entity::Function(id)) if CONSTANTS.contains(&self.checker.program[id].kind) => {
                self.checker.note_item(path, Entity::Function(id));
                return Some((ExprKind::Call(id, Vec::new()), self.checker.program[id].result.clone()));
            }
            Some(Entity::Context(id)) if self.contexts.contains(&id) => {
                self.checker.note_item(path, Entity::Context(id));
                return Some((ExprKind::Context(id), self.checker.program[id].ty.clone()));
            }
            _ if !is_lower_case(name) => return self.construct(range, path, &[], hint),
            Some(Entity::Function(_)) => {
                let message = format!("`{name}` is a function, not a variable");
                self.checker.error_with_help(range, message, format!("call it, as in `{name}(...)`"));
            }
            Some(Entity::Context(_)) => {
                let message = format!("the context `{name}` can be read only by a rule, and by its own arms");
                self.checker.error_with_help(range, message, "pass it as an argument");
            }
            _ => {
                let names: Vec<&str> =
                    self.scope.iter().map(|binding| &*self.locals[binding.local.0].name).collect();
                self.checker.not_found(
                    path,
                    "variable",
                    |entity| matches!(entity, Entity::Context(_) | Entity::Function(_)),
                    &names,
                );
            }
        }
        None
    }

    fn call(
        &mut self,
        range: &Range<usize>,
        path: &Path,
        arguments: &[Argument],
        hint: Option<&Type>,
    ) -> Typed {
        let name = &*path.name.text;
        let entity = self.checker.find(path);
        let is_variant = !is_lower_case(name)
            && (self.checker.losses.variants.contains(name)
                || !self.checker.variant_candidates(path, hint).is_empty());
        if let Some(label) =
            arguments.iter().find_map(|(label, _)| label.as_ref()).filter(|_| entity.is_some() && !is_variant)
        {
            self.checker.error(&label.range, "only the fields of a variant or a record are given by name");
        }
        if let Some(callee @ (Entity::Function(_) | Entity::Inference(_))) = entity.filter(|_| !is_variant) {
            self.checker.note_item(path, callee);
        }
        match (entity, arguments) {
            _ if is_variant => self.construct(range, path, arguments, hint),
            (Some(callee), _) if self.checker.unreadable.contains(&callee) => self.abandon(arguments),
            (Some(Entity::Function(id)), _) if self.checker.program[id].kind == FunctionKind::Pattern => {
                let help = format!("it builds nothing; to test a value, write `if let {name}(...) = value`");
                self.checker.error_with_help(range, format!("`{name}` is a pattern"), help);
                self.abandon(arguments)
            }
            (Some(Entity::Function(id)), _) => self.function_call(range, id, arguments),
            (Some(Entity::Inference(id)), [(_, facts)]) => {
                let list = Type::List(Box::new(self.checker.program[id].fact.clone()));
                let none =
                    Expr { kind: ExprKind::Empty, ty: Type::Facts(id), span: self.checker.span(range) };
                Some((
                    ExprKind::Builtin(Builtin::AddFacts, vec![none, self.expect(facts, &list)]),
                    Type::Facts(id),
                ))
            }
            (Some(Entity::Inference(_)), _) => {
                self.checker.error(range, format!("`{name}` takes one list of facts"));
                self.abandon(arguments)
            }
            (_, [(None, inner)]) if name == "Some" => {
                let inner = match hint {
                    Some(Type::Option(ty)) => self.expect(inner, ty),
                    _ => self.infer(inner, hint.filter(|ty| **ty == Type::Unknown)),
                };
                let ty = Type::Option(Box::new(inner.ty.clone()));
                Some((ExprKind::Some(Box::new(inner)), ty))
            }
            _ if path.qualifier.is_none() && BUILT_IN_FUNCTIONS.contains(&name) => {
                self.builtin(range, name, arguments, hint)
            }
            _ if name.starts_with(char::is_uppercase) => self.construct(range, path, arguments, hint),
            _ => {
                self.checker.not_found(
                    path,
                    "function",
                    |entity| matches!(entity, Entity::Function(_)),
                    &BUILT_IN_FUNCTIONS,
                );
                self.abandon(arguments)
            }
        }
    }

    fn function_call(&mut self, range: &Range<usize>, id: FunctionId, arguments: &[Argument]) -> Typed {
        let (program, function) = (&self.checker.program, &self.checker.program[id]);
        let (name, params, result) =
            (&function.header.name, function.params().to_vec(), function.result.clone());
        if params.len() != arguments.len() && !self.is_unfinished(range) {
            let declared: Vec<String> = params
                .iter()
                .map(|param| format!("{}: {}", param.name, program.type_name(&param.ty)))
                .collect();
            let help = format!("it is `{name}({})`", declared.join(", "));
            let message =
                format!("`{name}` takes {}, not {}", plural(params.len(), "argument"), arguments.len());
            self.checker.error_with_help(range, message, help);
            return self.abandon(arguments);
        }
        let arguments =
            arguments.iter().zip(&params).map(|((_, argument), param)| self.expect(argument, &param.ty));
        Some((ExprKind::Call(id, arguments.collect()), result))
    }

    fn construct(
        &mut self,
        range: &Range<usize>,
        path: &Path,
        arguments: &[Argument],
        hint: Option<&Type>,
    ) -> Typed {
        let Some((owner, variant)) = self.checker.variant(path, hint) else { return self.abandon(arguments) };
        let Some(slots) = self.arrange(range, (owner, variant), arguments, false, "") else {
            return self.abandon(arguments);
        };
        let span = self.checker.span(range);
        let compared = self.checker.program[owner].variants[variant].compared().len();
        if slots[..compared].iter().any(Option::is_none) {
            let last = arguments.last().map(|(_, value)| value.range.end);
            let opening = Opening::new(&self.checker.program[span.file].text, range, last);
            self.checker.openings.insert(span, opening);
        }
        let fields = slots.into_iter().enumerate().map(|(position, slot)| {
            let field = &self.checker.program[owner].variants[variant].fields[position];
            match slot {
                Some(value) => Some(self.expect(value, &field.ty.clone())),
                None if field.carried => {
                    Some(Expr { kind: ExprKind::Inherited(field.name.clone()), ty: field.ty.clone(), span })
                }
                None => field.default.as_ref().map(|default| Expr {
                    kind: ExprKind::Default(owner, variant, position),
                    ty: default.ty.clone(),
                    span,
                }),
            }
        });
        Some((ExprKind::Construct(variant, fields.collect::<Option<_>>()?), Type::Named(owner)))
    }

    fn tuple(&mut self, range: &Range<usize>, parts: &[ast::Expr], hint: Option<&Type>) -> Typed {
        self.checker.check_tuple(range, parts.len());
        let parts = parts.iter().enumerate().map(|(at, part)| match hint {
            Some(Type::Tuple(types)) if types.len() == parts.len() => self.expect(part, &types[at]),
            _ => self.infer(part, hint.filter(|ty| **ty == Type::Unknown)),
        });
        let parts: Vec<Expr> = parts.collect();
        let ty = Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
        Some((ExprKind::Tuple(parts), ty))
    }

    fn member(&mut self, subject: &ast::Expr, name: &Name) -> Typed {
        let subject = self.infer(subject, None);
        if let (Type::Tuple(types), Ok(position)) = (&subject.ty, name.text.parse::<usize>())
            && let Some(ty) = types.get(position).cloned()
        {
            return Some((ExprKind::TupleField(Box::new(subject), position), ty));
        }
        let (variants, ty) = self.field(&subject, name)?;
        Some((ExprKind::Field(Box::new(subject), name.text.clone(), variants), ty))
    }

    fn with(&mut self, subject: &ast::Expr, written: &[Argument]) -> Typed {
        let subject = self.infer(subject, None);
        let (mut variants, mut updates): (Vec<usize>, Vec<(String, Expr)>) = (Vec::new(), Vec::new());
        for (label, value) in written {
            let name = match (label, &value.kind) {
                (Some(name), _) | (None, ast::ExprKind::Name(Path { qualifier: None, name })) => name,
                _ => {
                    self.checker.error(
                        &value.range,
                        "`with` takes `field: value`, or a variable named like its field",
                    );
                    continue;
                }
            };
            if updates.iter().any(|(earlier, _)| *earlier == name.text) {
                self.checker.error(&name.range, format!("the field `{}` is given twice", name.text));
            }
            let ty;
            (variants, ty) = self.field(&subject, name).unwrap_or((variants, Type::Unknown));
            updates.push((name.text.clone(), self.expect(value, &ty)));
        }
        let ty = subject.ty.clone();
        Some((ExprKind::With(Box::new(subject), updates, variants), ty))
    }

    /// The variants that a value can have, and the type of a field that they all share.
    pub(super) fn field(&mut self, subject: &Expr, name: &Name) -> Option<(Vec<usize>, Type)> {
        self.watch_field(name, subject);
        let (program, shown) = (&self.checker.program, self.checker.show(&subject.ty));
        let all = program.definition(&subject.ty).map_or(&[][..], |definition| &definition.variants);
        let open = program
            .definition(&subject.ty)
            .is_some_and(|ty| ty.shape != Shape::Record && ty.header.pack != program.root())
            && program.carried(&subject.ty).iter().all(|carried| carried.name != name.text);
        let narrowed =
            self.variants_of(subject).filter(|variants| variants.iter().all(|variant| *variant < all.len()));
        let variants = narrowed.clone().unwrap_or_else(|| (0..all.len()).collect());
        let types = variants.iter().filter_map(|at| Some(&all[*at].fields[all[*at].field(&name.text)?].ty));
        let (types, field): (Vec<&Type>, &str) = (types.collect(), &name.text);
        let (message, help) = match types.first() {
            None if subject.ty == Type::Unknown => return None,
            None => {
                let owner = if let [only] = variants[..] { format!("`{}`", all[only].name) } else { shown };
                let fields = variants.iter().flat_map(|at| &all[*at].fields).map(|field| &*field.name);
                (format!("{owner} has no field `{field}`"), did_you_mean(field, fields))
            }
            Some(_) if types.len() < variants.len() || (open && narrowed.is_none()) => (
                format!("this {shown} may be a variant without the field `{field}`"),
                Some("match it first, as in `node @ Variant(..)`".to_owned()),
            ),
            Some(ty) if types.iter().all(|other| agree(other, ty)) => {
                let ty = (*ty).clone();
                if let Type::Named(owner) = subject.ty {
                    variants.iter().for_each(|at| self.checker.note_field(field, &name.range, (owner, *at)));
                }
                return Some((variants, ty));
            }
            Some(_) => {
                (format!("the field `{field}` has different types in the variants that this can be"), None)
            }
        };
        self.checker.report(self.checker.span(&name.range), message, help);
        None
    }
}
