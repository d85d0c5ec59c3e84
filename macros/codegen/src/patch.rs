//! Puts a mirror's fields into a copy of its original, which so keeps what the mirror leaves out.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Binding, Field, Form, FormKind, Shape, Type, TypeId};

use crate::Generator;
use crate::foreign::{
    Access, compound, destructure, has_place, is_children, ours, rust_path, theirs, unnamed, with_children,
};
use crate::names::ident;

/// A field of the original's mirror.
fn before(field: &str) -> Ident {
    format_ident!("old_{field}")
}

impl Generator<'_> {
    /// A block with the patched value of a variant, as a `Result`.
    pub(crate) fn patch(self, id: TypeId, number: usize, binding: &Binding) -> TokenStream {
        let definition = &self.program[id];
        let path = self.variant_path(id, number);
        let all = definition.variants[number].fields.iter().filter(|field| has_place(binding, &field.name));
        let all: Vec<&Field> = all.collect();
        let (old, anew) = match definition.shape {
            Shape::Tree => (quote!(old.kind()), quote!(return rt::Mirrors::build(self, lowerer))),
            _ => (quote!(old), quote!(return rt::Mirror::lower(self, lowerer))),
        };
        let names = all.iter().map(|field| ident(&field.name));
        let olds = all.iter().map(|field| before(&field.name));
        if binding.build.is_none() && binding.can_build() && binding.children.is_none() {
            let parts = destructure(&binding.form, quote!(*original), Access::Keep, anew.clone());
            let value = self.reassembled(id, number, &binding.form, true);
            return quote!({ let #path { #(#names: #olds,)* .. } = #old else { #anew }; #parts rt::done(#value) });
        }
        let parts = destructure(&binding.form, quote!(patched), Access::Change, anew.clone());
        let placed: Vec<&Field> =
            all.iter().copied().filter(|field| !is_children(binding, &field.name)).collect();
        // Where the form alone makes no value, a field without nodes may have no conversion either.
        let converts = binding.build.is_none() && binding.can_build();
        let (assigned, fixed): (Vec<&Field>, Vec<&Field>) =
            placed.iter().partition(|field| converts || self.is_walked(&field.ty));
        let edit = match &binding.build {
            Some(function) => self.built_again(&all, binding, function),
            None => fixed
                .iter()
                .map(|field| self.is_same(field))
                .map(|same| quote!(if !#same { #anew }))
                .collect(),
        };
        let assignments = assigned.iter().map(|field| {
            let their = theirs(&field.name);
            let same = self.is_same(field);
            let new = self.field_like(field);
            let assignment = self.field_place(id, number, &field.name).expr(&quote!(*#their = #new));
            quote!(if !#same { #assignment; })
        });
        let result = with_children(binding, &quote!(patched));
        quote!({
            let #path { #(#names: #olds,)* .. } = #old else { #anew };
            let mut patched = <__Foreign<'s> as ::core::clone::Clone>::clone(original);
            #parts
            if edited { #edit }
            #(#assignments)*
            #result
        })
    }

    /// The value of a form that names all its parts. Only those that stay are cloned, and not the whole original.
    fn reassembled(self, id: TypeId, number: usize, form: &Form, top: bool) -> TokenStream {
        let inner = |part| treewright_dsl::grow(|| self.reassembled(id, number, part, false));
        let clone = quote!(::core::clone::Clone::clone);
        match &form.kind {
            FormKind::Field(name) => {
                let fields = self.program[id].variants[number].fields.iter();
                let value = fields.filter(|field| field.name == *name).map(|field| {
                    let (same, their, new) = (self.is_same(field), theirs(name), self.field_like(field));
                    quote!(if #same { #clone(#their) } else { #new })
                });
                self.field_place(id, number, name).expr(&value.collect())
            }
            FormKind::Any | FormKind::Empty => {
                let part = unnamed(form);
                quote!(#clone(#part))
            }
            FormKind::Bool(value) => quote!(#value),
            FormKind::Boxed(held) => {
                let held = inner(held);
                quote!(::core::convert::From::from(#held))
            }
            FormKind::Compound { path, parts, .. } => {
                compound(path, top, parts.iter().map(|(label, part)| (label, inner(part))).collect(), false)
            }
        }
    }

    /// Statements that have a `build` function make the fields, and return the copy with those moved into it.
    fn built_again(self, fields: &[&Field], binding: &Binding, function: &str) -> TokenStream {
        let function = rust_path(function);
        let placed = fields.iter().filter(|field| !is_children(binding, &field.name));
        let arguments = fields.iter().map(|field| match ours(&field.name) {
            children if is_children(binding, &field.name) => self.lowered(&field.ty, &quote!(#children)),
            _ => self.field_like(field),
        });
        let mut places = TokenStream::new();
        let mut swaps = TokenStream::new();
        for field in placed {
            let place = format_ident!("place_{}", field.name);
            let their = theirs(&field.name);
            let swap = quote!(::core::mem::swap(#place, #their););
            let same = self.is_same(field);
            places.extend(quote!(let #place = #their;));
            // The Rust value of a string, such as an identifier, may know more than its text.
            swaps.extend(if field.ty == Type::Str { quote!(if !#same { #swap }) } else { swap });
        }
        let parts = destructure(&binding.form, quote!(built), Access::Change, quote!(return Ok(built)));
        let (recounted, result) = match &binding.children {
            Some((field, _)) => {
                let (old, new) = (before(field), ours(field));
                (
                    quote!(if #old.len() != #new.len() { return Ok(built) }),
                    quote!(rt::adopt::<&'s str, Self>(patched, &built)),
                )
            }
            None => (TokenStream::new(), quote!(Ok(patched))),
        };
        quote! {
            let mut built = rt::Built::<__Foreign<'s>>::lowered(#function(#(#arguments),*))?;
            #recounted #places #parts #swaps
            return #result;
        }
    }

    /// Whether a field has its old value, with the very same nodes, and the original has them still.
    fn is_same(self, field: &Field) -> TokenStream {
        let (old, new) = (before(&field.name), ours(&field.name));
        if !self.is_walked(&field.ty) {
            return quote!((#old == #new));
        }
        if self.program.shape(&field.ty) == Some(Shape::Tree) {
            return quote!((lowerer.sees_children() && rt::Tree::ptr_eq(#old, #new)));
        }
        let [first, second] = [&old, &new].map(|value| self.addresses(&field.ty, &quote!(#value)));
        quote!((lowerer.sees_children() && #first == #second && #old == #new))
    }

    /// The addresses of the nodes in a value.
    fn addresses(self, ty: &Type, value: &TokenStream) -> TokenStream {
        if !self.is_walked(ty) {
            return quote!(({ let _ = #value; rt::Addresses::default() }));
        }
        let visit = self.visit(ty, value);
        quote!(({ let mut found = rt::Addresses::default(); let visitor = &mut found; #visit found }))
    }

    fn field_like(self, field: &Field) -> TokenStream {
        if field.carried {
            return self.lowered_anew(field);
        }
        let new = ours(&field.name);
        let old = before(&field.name);
        let their = theirs(&field.name);
        self.lowered_like(&field.ty, &quote!(#new), &quote!(#old), &quote!((&*#their)))
    }

    /// The Rust value for `new`, which has taken the place of `old`, the mirror of `original`.
    fn lowered_like(
        self,
        ty: &Type,
        new: &TokenStream,
        old: &TokenStream,
        original: &TokenStream,
    ) -> TokenStream {
        let inner = |ty| self.lowered_like(ty, &quote!(item), &quote!(old), &quote!(original));
        match ty {
            _ if !self.hides(ty) => self.lowered(ty, new),
            Type::List(element) => {
                let like = inner(element);
                let anew = self.lowered(element, &quote!(item));
                let nodes = self.addresses(element, &quote!(item));
                quote!(rt::lower_beside(#new, #old, #original.iter(), edited, |item| #nodes, |item, beside| {
                    Ok(match beside { Some((old, original)) => #like, None => #anew })
                })?)
            }
            Type::Option(content) => {
                let like = inner(content);
                let anew = self.lowered(ty, new);
                quote!(match (#new, #old, #original) { (Some(item), Some(old), Some(original)) => Some(#like), _ => #anew })
            }
            Type::Tuple(types) => {
                let parts = types.iter().zip((0..).map(Literal::usize_unsuffixed)).map(|(ty, at)| {
                    self.lowered_like(
                        ty,
                        &quote!((&#new.#at)),
                        &quote!((&#old.#at)),
                        &quote!((&#original.#at)),
                    )
                });
                quote!((#(#parts),*))
            }
            _ => {
                let original = quote!(::core::borrow::Borrow::borrow(#original));
                quote!(::core::convert::From::from(rt::Mirror::patch(#new, #old, #original, edited, lowerer)?))
            }
        }
    }

    /// Whether a value of this type can hold, outside its nodes, something that its mirror leaves out.
    pub(crate) fn hides(self, ty: &Type) -> bool {
        let mut pending = vec![ty];
        let mut seen = Vec::new();
        while let Some(ty) = pending.pop() {
            pending.extend(ty.parts());
            let plain = self.program.definition(ty).filter(|definition| definition.shape != Shape::Tree);
            let Some(definition) = plain.filter(|_| !seen.contains(&ty)) else { continue };
            let bindings = definition.foreign.iter().flat_map(|foreign| &foreign.bindings);
            let mut forms = bindings.flat_map(|binding| binding.form.descendants());
            if forms.any(|form| matches!(form.kind, FormKind::Any | FormKind::Compound { rest: true, .. })) {
                return true;
            }
            seen.push(ty);
            pending.extend(
                definition.variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.ty),
            );
        }
        false
    }
}
