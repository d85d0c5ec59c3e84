//! Trees, enums, records, ids and extern types.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Field, FunctionId, FunctionKind, Shape, Type, TypeId};

use crate::Generator;
use crate::body::Body;
use crate::foreign::origin_slot;
use crate::names::{doc, ident, preamble, visibility};

impl Generator<'_> {
    pub(crate) fn declaration(self, id: TypeId) -> TokenStream {
        let definition = &self.program[id];
        let (name, preamble) = (ident(&definition.header.name), preamble(&definition.header));
        match definition.shape {
            Shape::Extern => quote!(#preamble type #name = super::#name;),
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
                let (constructor, walk) =
                    (self.constructor(id, 0, "new", |value| value), self.walk_impl(id, &name));
                quote! {
                    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
                    #[non_exhaustive]
                    #preamble struct #name { #fields }
                    impl #name { #constructor }
                    #walk
                }
            }
            Shape::Enum => {
                let copy = self.is_copy(&Type::Named(id)).then(|| quote!(Copy,));
                let (variants, walk) = (self.variants(id, &TokenStream::new()), self.walk_impl(id, &name));
                quote! {
                    #[derive(Clone, #copy Debug, PartialEq, Eq, Hash)]
                    #[non_exhaustive]
                    #preamble enum #name { #variants }
                    #walk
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

    fn variants(self, id: TypeId, attributes: &TokenStream) -> TokenStream {
        let variants = self.program[id].variants.iter().map(|variant| {
            let (doc, name) = (doc(&variant.doc, &variant.name), ident(&variant.name));
            let fields = self.fields(&variant.fields, &TokenStream::new());
            if fields.is_empty() { quote!(#doc #name,) } else { quote!(#doc #attributes #name { #fields },) }
        });
        variants.collect()
    }

    /// A function of the fields without a default, so that a later field breaks no caller, and if there are
    /// others, a hidden one of all fields for generated code.
    fn constructor(
        self,
        id: TypeId,
        variant: usize,
        name: &str,
        wrap: fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (declared, path) = (&self.program[id].variants[variant], self.variant_path(id, variant));
        let build = |name: Ident, defaults: bool| {
            let (mut params, mut values) = (Vec::new(), Vec::new());
            for field in &declared.fields {
                let (name, ty) = (ident(&field.name), self.ty(&field.ty));
                let param = if field.name.starts_with(char::is_uppercase) {
                    format_ident!("_{}", field.name)
                } else {
                    name.clone()
                };
                let value = match (&field.default, &field.ty) {
                    (Some(default), _) if defaults => Body::new(self, &[]).owned(default),
                    (_, Type::List(_) | Type::Str) => {
                        params.push(quote!(#param: impl ::core::convert::Into<#ty>));
                        quote!(#param.into())
                    }
                    _ => {
                        params.push(quote!(#param: #ty));
                        quote!(#param)
                    }
                };
                values.push(quote!(#name: #value));
            }
            let value = wrap(quote!(#path { #(#values),* }));
            quote!(#[inline] pub fn #name(#(#params),*) -> Self { #value })
        };
        let (doc, public) = (doc(&declared.doc, &declared.name), build(ident(name), true));
        let has_defaults = declared.fields.iter().any(|field| field.default.is_some());
        let hidden = has_defaults.then(|| build(format_ident!("__{name}"), false)).into_iter();
        quote!(#doc #public #(#[doc(hidden)] #hidden)*)
    }

    fn tree(self, id: TypeId, name: &Ident) -> TokenStream {
        let definition = &self.program[id];
        let header = &definition.header;
        let (kind, cache) = (format_ident!("{}Kind", header.name), format_ident!("__Cache{}", header.name));
        let (preamble, visibility) = (preamble(header), visibility(header));
        let kind_doc = format!("The variants of [`{}`], with their fields.", header.name);
        let (variants, walk) = (self.variants(id, &quote!(#[non_exhaustive])), self.walk_impl(id, &kind));
        let constructors = definition.variants.iter().enumerate().map(|(variant, declared)| {
            self.constructor(id, variant, &declared.name, |value| quote!(<Self as rt::Tree>::new(#value)))
        });
        let numbers = (0..definition.variants.len()).map(|variant| {
            let (path, number) = (self.variant_path(id, variant), definition.first_kind + variant as u32);
            quote!(#path { .. } => #number)
        });

        let (mut slots, mut fills) = (Vec::new(), Vec::new());
        for (_, property) in FunctionId::all(self.program) {
            if property.header.pack != header.pack
                || !matches!(property.params(), [node] if node.ty == Type::Named(id))
            {
                continue;
            }
            let (slot, ty) = (ident(&property.header.name), self.ty(&property.result));
            match property.kind {
                FunctionKind::Property => slots.push(quote!(#slot: rt::OnceLock<#ty>)),
                FunctionKind::EagerProperty => {
                    let compute = format_ident!("__compute_{}", property.header.name);
                    slots.push(quote!(#slot: #ty));
                    fills.push(quote! {
                        let value = #compute(&node);
                        if let Some(cache) = node.0.cache_mut() { cache.#slot = value; }
                    });
                }
                _ => {}
            }
        }
        let (origin_slot, origin) = definition.foreign.is_some().then(origin_slot).unzip();
        slots.extend(origin_slot);
        quote! {
            #[derive(Clone, PartialEq, Eq, Hash)]
            #preamble struct #name(rt::Node<#kind>);

            #[doc = #kind_doc]
            #[derive(Clone, Debug, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            #visibility enum #kind { #variants }

            #[doc(hidden)]
            #[derive(Default)]
            #visibility struct #cache { #(#slots),* }

            impl #name {
                /// The node's variant, with its fields.
                #[inline]
                pub fn kind(&self) -> &#kind { self.0.kind() }
                #(#constructors)*
            }

            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { ::core::fmt::Debug::fmt(&self.0, f) }
            }

            impl rt::Tree for #name {
                type Kind = #kind;

                #[inline]
                fn node(&self) -> &rt::Node<#kind> { &self.0 }

                fn new(kind: #kind) -> Self {
                    let mut node = Self(rt::Node::new(kind));
                    #(#fills)*
                    node
                }
            }

            impl rt::Kind for #kind {
                type Cache = #cache;

                #[inline]
                fn number(&self) -> u32 { match self { #(#numbers),* } }

                #origin
            }

            #walk
        }
    }
}
