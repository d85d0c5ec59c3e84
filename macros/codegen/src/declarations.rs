//! Enums, records, ids and extern types, and what trees share with them.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Field, Shape, Type, TypeId};

use crate::Generator;
use crate::body::BodyWriter;
use crate::names::{doc, ident, preamble, wide};

impl Generator<'_> {
    pub(crate) fn declaration(self, id: TypeId) -> TokenStream {
        let definition = &self.program[id];
        let (name, preamble) = (ident(&definition.header.name), preamble(&definition.header));
        let weigh = self.weigh_impl(id, &name);
        match definition.shape {
            Shape::Extern => {
                let place = self.type_place(id);
                let (import, host) = (place.import(), place.code(&quote!(super::#name)));
                quote!(#import #preamble type #name = #host;)
            }
            Shape::Id => quote! {
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
                #preamble struct #name(#[doc = "Its number."] pub u32);

                impl rt::Id for #name {
                    #[inline]
                    fn from_number(number: u32) -> Self { Self(number) }
                    #[inline]
                    fn number(self) -> u32 { self.0 }
                }
            },
            Shape::Record => {
                let fields = self.fields(&definition.variants[0].fields, &quote!(pub));
                let (constructor, walk) = (self.constructor(id, 0, "new"), self.walk_impl(id, &name));
                let (params, names) = self.parameters(id, 0);
                let wide = wide(definition.variants[0].fields.len());
                quote! {
                    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
                    #[non_exhaustive]
                    #preamble struct #name { #fields }
                    impl #name {
                        #constructor
                        #[doc(hidden)]
                        #[inline]
                        #wide
                        pub fn __new(#params) -> Self { Self { #names } }
                    }
                    #walk #weigh
                }
            }
            Shape::Enum => {
                let copy = self.is_copy(&Type::Named(id)).then(|| quote!(Copy,));
                let (variants, walk) = (self.variants(id, &TokenStream::new()), self.walk_impl(id, &name));
                quote! {
                    #[derive(Clone, #copy Debug, PartialEq, Eq, Hash)]
                    #[non_exhaustive]
                    #preamble enum #name { #variants }
                    #walk #weigh
                }
            }
            Shape::Tree => self.tree(id, &name),
        }
    }

    fn fields(self, fields: &[Field], visibility: &TokenStream) -> TokenStream {
        let fields = fields.iter().map(|field| {
            let (doc, name, ty) = (doc(&field.doc, &field.name), ident(&field.name), self.ty(&field.ty));
            quote!(#doc #visibility #name: #ty,)
        });
        fields.collect()
    }

    pub(crate) fn variants(self, id: TypeId, attributes: &TokenStream) -> TokenStream {
        let variants = self.program[id].variants.iter().map(|variant| {
            let (doc, name) = (doc(&variant.doc, &variant.name), ident(&variant.name));
            let fields = self.fields(&variant.fields, &TokenStream::new());
            if fields.is_empty() { quote!(#doc #name,) } else { quote!(#doc #attributes #name { #fields },) }
        });
        variants.collect()
    }

    /// A parameter for each field of a variant, and the fields with those for their values.
    pub(crate) fn parameters(self, id: TypeId, variant: usize) -> (TokenStream, TokenStream) {
        let fields = self.program[id].variants[variant].fields.iter().enumerate();
        let pairs = fields.map(|(at, field)| {
            let (name, value, ty) = (ident(&field.name), field_value(at), self.ty(&field.ty));
            (quote!(#value: #ty,), quote!(#name: #value,))
        });
        pairs.unzip()
    }

    /// A function of the fields without a default, so that a later field breaks no caller. It calls a hidden
    /// one of all fields.
    pub(crate) fn constructor(self, id: TypeId, variant: usize, name: &str) -> TokenStream {
        let declared = &self.program[id].variants[variant];
        let (mut params, mut values) = (Vec::new(), Vec::new());
        for field in &declared.fields {
            let ty = self.ty(&field.ty);
            let param = if field.name.starts_with(char::is_uppercase) {
                format_ident!("_{}", field.name)
            } else {
                ident(&field.name)
            };
            values.push(match (&field.default, &field.ty) {
                (Some(default), _) => BodyWriter::unmetered(self, &[]).owned(default),
                (_, Type::List(_) | Type::Str | Type::Float) => {
                    params.push(quote!(#param: impl ::core::convert::Into<#ty>));
                    quote!(#param.into())
                }
                _ => {
                    params.push(quote!(#param: #ty));
                    quote!(#param)
                }
            });
        }
        let (doc, public, hidden) =
            (doc(&declared.doc, &declared.name), ident(name), format_ident!("__{name}"));
        let wide = wide(params.len());
        quote!(#doc #wide #[inline] pub fn #public(#(#params),*) -> Self { Self::#hidden(#(#values),*) })
    }
}

/// The variable for the field at this position.
pub(crate) fn field_value(at: usize) -> Ident {
    format_ident!("__field{at}")
}
