//! How each declared type answers a batch's decision tree.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Shape, Type, TypeId};

use crate::Generator;
use crate::names::ident;

impl Generator<'_> {
    pub(crate) fn tagged_impl(self, id: TypeId) -> Option<TokenStream> {
        let definition = &self.program[id];
        let name = match definition.shape {
            Shape::Tree => format_ident!("{}Kind", definition.header.name),
            Shape::Enum | Shape::Record => ident(&definition.header.name),
            Shape::Id | Shape::Extern => return None,
        };
        let arms = definition.variants.iter().enumerate().map(|(number, variant)| {
            let fields = variant.fields.iter().enumerate().filter_map(|(at, field)| {
                let kind = match (&field.ty, self.program.shape(&field.ty)) {
                    (Type::Bool | Type::Int | Type::Str, _) | (_, Some(Shape::Enum | Shape::Record)) => None,
                    (_, Some(Shape::Tree)) => Some(quote!(.kind())),
                    _ => return None,
                };
                let (name, at) = (ident(&field.name), Literal::usize_unsuffixed(at));
                let (path, part) = (self.variant_path(id, number), quote!(__field #kind));
                Some(quote!((#path { #name: __field, .. }, [#at, __rest @ ..]) => rt::Tagged::tag_at(#part, __rest),))
            });
            let (path, number) = (self.variant_path(id, number), number as i64);
            quote!((#path { .. }, []) => Some(#number), #(#fields)*)
        });
        Some(quote! {
            impl rt::Tagged for #name {
                #[inline]
                fn tag_at(&self, __path: &[u8]) -> Option<i64> { match (self, __path) { #(#arms)* _ => None } }
            }
        })
    }
}
