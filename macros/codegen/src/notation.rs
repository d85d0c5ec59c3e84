//! How each declared type writes itself as a term.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use treewright_dsl::program::{Shape, Type, TypeId};

use crate::Generator;
use crate::declarations::field_value;
use crate::names::ident;

impl Generator<'_> {
    pub(crate) fn notate_impl(self, id: TypeId) -> Option<TokenStream> {
        let definition = &self.program[id];
        let this = match definition.shape {
            Shape::Tree => quote!(*self.kind()),
            Shape::Enum | Shape::Record => quote!(*self),
            Shape::Id | Shape::Extern => return None,
        };
        let arms = definition.variants.iter().enumerate().map(|(variant, declared)| {
            let (path, name) = (self.variant_path(id, variant), &declared.name);
            if declared.fields.is_empty() {
                return quote!(#path { .. } => __writer.atom(&#name),);
            }
            let fields = declared.fields.iter().enumerate().map(|(at, field)| {
                let (name, value) = (ident(&field.name), field_value(at));
                let (write, label) = (self.notate(&field.ty, &quote!(#value)), &field.name);
                let write = if field.carried {
                    quote!(if #value.is_some() { __writer.label(#label); #write; })
                } else {
                    write
                };
                (quote!(#name: ref #value), write)
            });
            let (bindings, writes): (Vec<TokenStream>, Vec<TokenStream>) = fields.unzip();
            let group = group(&format!("{name}("), ")", &quote!(#(#writes;)*));
            let carried = declared.fields.iter().map(|field| ident(&field.name));
            let bare = declared
                .compared()
                .is_empty()
                .then(|| quote!(#path { #(#carried: None),* } => __writer.atom(&#name),));
            quote!(#bare #path { #(#bindings),* } => #group,)
        });
        let name = ident(&definition.header.name);
        let mut body = quote!(match #this { #(#arms)* });
        if definition.shape == Shape::Tree {
            body = quote!(__writer.node(self.0.address(), rt::Tree::size(self), &|__writer| #body));
        }
        Some(quote! {
            impl rt::Notate for #name {
                fn notate(&self, __writer: &mut rt::TermWriter) { #body }
            }
        })
    }

    /// The expression that writes a value, given by reference.
    fn notate(self, ty: &Type, value: &TokenStream) -> TokenStream {
        let item = quote!(__item);
        let each = |open: &str, close: &str, element: &Type| {
            let write = self.notate(element, &item);
            group(open, close, &quote!(for #item in #value.iter() { #write; }))
        };
        match ty {
            Type::Bool | Type::Int | Type::Float => quote!(__writer.atom(#value)),
            Type::Str => quote!(__writer.string(#value)),
            Type::Named(id) => match self.program[*id].shape {
                Shape::Tree | Shape::Enum | Shape::Record => quote!(rt::Notate::notate(#value, __writer)),
                Shape::Id => quote!(__writer.id(*#value)),
                Shape::Extern => quote!(__writer.opaque(#value)),
            },
            Type::Option(inner) => {
                let some = group("Some(", ")", &self.notate(inner, &item));
                quote!(match #value { Some(#item) => #some, None => __writer.atom(&"None") })
            }
            Type::List(element) => each("[", "]", element),
            Type::Set(_) if self.program.is_id_set(ty) => {
                group("{", "}", &quote!(for #item in #value.iter() { __writer.id(#item); }))
            }
            Type::Set(element) => each("{", "}", element),
            Type::Facts(inference) => each("{", "}", &self.program[*inference].fact),
            Type::Map(key, entry) => {
                let (key, entry) = (self.notate(key, &quote!(__key)), self.notate(entry, &item));
                group(
                    "{",
                    "}",
                    &quote!(for (__key, #item) in #value.iter() { #key; __writer.colon(); #entry; }),
                )
            }
            Type::Tuple(types) => {
                let parts: Vec<_> = (0..types.len()).map(|at| format_ident!("__part{at}")).collect();
                let writes = types.iter().zip(&parts).map(|(ty, part)| self.notate(ty, &quote!(#part)));
                group("(", ")", &quote!(let (#(#parts),*) = #value; #(#writes;)*))
            }
            Type::Unknown => TokenStream::new(),
        }
    }
}

fn group(open: &str, close: &str, parts: &TokenStream) -> TokenStream {
    quote!(__writer.group(#open, #close, &|__writer| { #parts }))
}
