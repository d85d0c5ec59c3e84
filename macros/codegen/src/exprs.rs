//! Expressions. Each comes out in a form that can stand before a `.` or a `?`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use treewright_dsl::core::{Clause, Expr, ExprKind, Literal, Member, Walk};
use treewright_dsl::program::{FunctionId, FunctionKind, Shape, Type, TypeId};

use crate::body::{BodyWriter, Code, leave};
use crate::functions::charged;
use crate::names::ident;

impl BodyWriter<'_> {
    pub(crate) fn expr(&self, expr: &Expr) -> Code {
        if self.is_too_deep_for(expr) {
            Code::Owned(self.outline(expr))
        } else {
            self.deeper(|| self.form(expr))
        }
    }

    fn form(&self, expr: &Expr) -> Code {
        let generator = self.generator;
        Code::Owned(match &expr.kind {
            ExprKind::Literal(Literal::Bool(value)) => quote!(#value),
            ExprKind::Literal(Literal::Int(value)) => quote!((#value)),
            ExprKind::Literal(Literal::Float(bits)) => quote!(rt::Float(f64::from_bits(#bits))),
            ExprKind::Inherited(field) => generator.inherited(field, &expr.ty),
            ExprKind::Literal(Literal::Str(text)) => quote!(rt::Str::from(#text)),
            ExprKind::Empty => {
                let ty = generator.ty(&expr.ty);
                quote!(<#ty>::default())
            }
            ExprKind::Local(local) => return self.variable(*local, &expr.ty),
            ExprKind::Context(id) => {
                let name = format_ident!("__context{}", id.0);
                return Code::Borrowed(quote!(#name));
            }
            ExprKind::Call(id, arguments) => return self.call(*id, arguments),
            ExprKind::Builtin(builtin, operands) => self.builtin(*builtin, operands, expr),
            ExprKind::And(operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.owned(operand));
                quote!((#left && #right))
            }
            ExprKind::Or(operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.owned(operand));
                quote!((#left || #right))
            }
            ExprKind::OrElse(operands) => {
                let [option, fallback] = operands.each_ref().map(|operand| self.owned(operand));
                quote!((match #option { Some(__value) => __value, None => #fallback }))
            }
            ExprKind::Construct(variant, fields) => {
                let declared =
                    generator.program[named(&expr.ty)].variants[*variant].fields.iter().zip(fields);
                let values: Vec<_> =
                    declared.map(|(field, value)| self.weighed(field.weighs(value), value)).collect();
                self.made(expr, generator.construct(named(&expr.ty), *variant, &values))
            }
            ExprKind::Some(inner) => {
                let inner = self.owned(inner);
                quote!(Some(#inner))
            }
            ExprKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.owned(part));
                quote!((#(#parts),*))
            }
            ExprKind::Collection(elements) => self.collection(&expr.ty, elements),
            ExprKind::Field(subject, member) => {
                let id = named(&subject.ty);
                let field = generator.program.field_of(&subject.ty, member).map(|field| ident(&field.name));
                let paths = member.variants().map(|variant| generator.variant_path(id, variant));
                return self.project(subject, |whole| {
                    if generator.program[id].shape == Shape::Record {
                        return quote!((&#whole.#field));
                    }
                    let scrutinee = self.scrutinee(id, &whole);
                    quote!((match #scrutinee { #(#paths { #field: __field, .. })|* => __field, _ => rt::checked_elsewhere() }))
                });
            }
            ExprKind::TupleField(subject, position) => {
                let position = proc_macro2::Literal::usize_unsuffixed(*position);
                return self.project(subject, |whole| quote!((&#whole.#position)));
            }
            ExprKind::With(subject, updates, variants) => {
                self.made(expr, self.with(subject, updates, variants))
            }
            ExprKind::Block(clauses, value) => self.first_of(&[(clauses, value)], None),
            ExprKind::If(branches, otherwise) => {
                let branches: Vec<(&[Clause], &Expr)> =
                    branches.iter().map(|(clauses, value)| (&clauses[..], value)).collect();
                self.first_of(&branches, Some(otherwise))
            }
            ExprKind::Match(subject, arms) => {
                let name = self.temporary("subject");
                let label = self.label();
                let subject = self.borrowed(subject);
                let arms = self.arms(arms, &name, &|value| leave(quote!(break #label #value)));
                quote!((#label: { let #name = #subject; #arms rt::checked_elsewhere() }))
            }
            ExprKind::Transform(subject, walk) => self.made(expr, self.transform(subject, walk)),
            ExprKind::Collect(subject, walk) => self.collect(subject, walk, &expr.ty),
            ExprKind::Gather(gather, value, clauses) => self.gather(*gather, value, clauses, expr),
            ExprKind::Partition(pattern, list, condition) => self.partition(pattern, list, condition),
        })
    }

    fn call(&self, id: FunctionId, arguments: &[Expr]) -> Code {
        let generator = self.generator;
        let function = &self.generator.program[id];
        let path = generator.path(&function.header);
        let fallible = function.effects.fallible.then(|| quote!(?));
        if let [node] = arguments
            && (function.kind == FunctionKind::EagerProperty || generator.has_slot(function))
        {
            return self.project(node, |node| quote!(#path(#node) #fallible));
        }
        let arguments: Vec<TokenStream> = arguments.iter().map(|argument| self.argument(argument)).collect();
        Code::Owned(self.call_with(id, &arguments))
    }

    pub(crate) fn call_with(&self, id: FunctionId, arguments: &[TokenStream]) -> TokenStream {
        let function = &self.generator.program[id];
        let scope = function.effects.fresh.then(|| quote!(__scope));
        let (path, fallible) = match charged(function).filter(|_| self.metered) {
            Some(name) => (self.generator.beside(&function.header, &name), true),
            None => (self.generator.path(&function.header), function.effects.fallible),
        };
        let fallible = fallible.then(|| quote!(?));
        quote!(#path(#(#arguments,)* #scope) #fallible)
    }

    fn first_of(&self, branches: &[(&[Clause], &Expr)], otherwise: Option<&Expr>) -> TokenStream {
        let label = self.label();
        let branches = branches.iter().map(|(clauses, value)| {
            self.clauses(clauses, &|| {
                let value = self.owned(value);
                leave(quote!(break #label #value))
            })
        });
        let branches: Vec<TokenStream> = branches.collect();
        let otherwise = otherwise.map_or(quote!(rt::checked_elsewhere()), |value| self.owned(value));
        quote!((#label: { #({ #branches })* break #label #otherwise; }))
    }

    fn with(&self, subject: &Expr, updates: &[(Member, Expr)], variants: &[usize]) -> TokenStream {
        let program = self.generator.program;
        let ty = &subject.ty;
        let id = named(ty);
        let whole = self.temporary("whole");
        let subject = self.borrowed(subject);
        let weighs = |member, value| program.field_of(ty, member).is_some_and(|field| field.weighs(value));
        let names: Vec<_> = updates.iter().map(|_| self.temporary("new")).collect();
        let values: Vec<TokenStream> =
            updates.iter().map(|(member, value)| self.weighed(weighs(member, value), value)).collect();
        let arms = variants.iter().map(|variant| {
            let mut bindings = Vec::new();
            let mut fields = Vec::new();
            for (position, field) in program[id].variants[*variant].fields.iter().enumerate() {
                let name = ident(&field.name);
                let old = format_ident!("__old_{}", field.name);
                let new = updates
                    .iter()
                    .position(|(updated, _)| updated.position(*variant) == Some(position))
                    .map(|at| &names[at]);
                bindings.extend(new.is_none().then(|| quote!(#name: #old,)));
                fields.push(new.map_or(quote!(#old.clone()), |new| quote!(#new)));
            }
            let path = self.generator.variant_path(id, *variant);
            let built = self.generator.construct(id, *variant, &fields);
            quote!(#path { #(#bindings)* .. } => #built,)
        });
        let scrutinee = self.scrutinee(id, &quote!(#whole));
        let mut new = quote!(match #scrutinee { #(#arms)* _ => rt::checked_elsewhere() });
        if program[id].foreign.is_some() && program[id].shape == Shape::Tree {
            new = quote!(rt::edited(#new, #whole));
        }
        quote!(({
            let #whole = #subject;
            #(let #names = #values;)*
            #new
        }))
    }

    fn transform(&self, subject: &Expr, Walk { target, kinds, arms }: &Walk) -> TokenStream {
        let whole = self.temporary("whole");
        let node = self.temporary("node");
        let value = self.borrowed(subject);
        let target = self.generator.ty(&Type::Named(*target));
        let mapped = self.generator.map(&subject.ty, &quote!(#whole));
        let arms = self.arms(arms, &node, &|value| leave(quote!(return Ok(Some(#value)))));
        quote!(({
            let #whole = #value;
            let mut __replace = |#node: &#target| -> rt::Outcome<Option<#target>> { rt::turn()?; #arms Ok(None) };
            let mut __transform = rt::Transform::new(#kinds, &mut __replace);
            let __new = { let mapper = &mut __transform; #mapped };
            __transform.finish()?;
            __new.unwrap_or_else(|| #whole.clone())
        }))
    }

    fn collect(&self, subject: &Expr, Walk { target, kinds, arms }: &Walk, ty: &Type) -> TokenStream {
        let whole = self.temporary("whole");
        let node = self.temporary("node");
        let found = self.temporary("found");
        let target = self.generator.ty(&Type::Named(*target));
        let visit = self.generator.visit(&subject.ty, &quote!(#whole));
        let value = self.borrowed(subject);
        let ty = self.generator.ty(ty);
        let arms = self.arms(arms, &node, &|value| leave(quote!(#found.push(#value); return Ok(()))));
        quote!(({
            let #whole = #value;
            let mut #found = rt::Builder::new();
            let mut __see = |#node: &#target| -> rt::Outcome<()> { rt::turn()?; #arms Ok(()) };
            let mut __collect = rt::Collect::new(#kinds, &mut __see);
            { let visitor = &mut __collect; #visit }
            __collect.finish()?;
            <#ty>::build(&mut #found)
        }))
    }
}

/// The declaration of a type that the checker has found to have variants.
pub(crate) fn named(ty: &Type) -> TypeId {
    if let Type::Named(id) = ty { *id } else { TypeId(0) }
}
