//! Trees: the handle, the enum of its variants, and the slots of its properties.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Function, FunctionId, FunctionKind, Shape, Type, TypeId};

use crate::Generator;
use crate::declarations::field_value;
use crate::foreign::origin_slot;
use crate::names::{ident, preamble, visibility, wide};

impl<'p> Generator<'p> {
    pub(crate) fn tree(self, id: TypeId, name: &Ident) -> TokenStream {
        let definition = &self.program[id];
        let header = &definition.header;
        let (kind, cache) = (format_ident!("{}Kind", header.name), format_ident!("__Cache{}", header.name));
        let (preamble, visibility) = (preamble(header), visibility(header));
        let kind_doc = format!("The variants of [`{}`], with their fields.", header.name);
        let (variants, walk) = (self.variants(id, &quote!(#[non_exhaustive])), self.walk_impl(id, name));
        let (mut constructors, mut numbers, mut builds) = (Vec::new(), Vec::new(), Vec::new());
        for (variant, declared) in definition.variants.iter().enumerate() {
            let (path, number) = (self.variant_path(id, variant), definition.first_kind + variant as u32);
            let (hidden, (_, fields)) = (format_ident!("__{}", declared.name), self.parameters(id, variant));
            let values = (0..declared.fields.len()).map(field_value);
            constructors.extend([self.constructor(id, variant, &declared.name), self.builder(id, variant)]);
            numbers.push(quote!(#path { .. } => #number));
            builds.push(quote!(#path { #fields } => Self::#hidden(#(#values),*)));
        }
        let roles = definition.variants.iter().enumerate().filter_map(|(variant, declared)| {
            let role = if declared.constant {
                quote!(Constant)
            } else {
                declared.has_only_children(id).then(|| quote!(Plain))?
            };
            let path = self.variant_path(id, variant);
            Some(quote!(#path { .. } => rt::Role::#role,))
        });
        let hides_parts = self.program.hides_parts(id);
        let properties = self.properties(id);
        let (mut slots, fill) = self.cache(&properties);
        let caches_nodes = properties.iter().any(|property| property.kind == FunctionKind::Property);
        let (origin_slot, origin) = definition.foreign.is_some().then(origin_slot).unzip();
        slots.extend(origin_slot);
        // A tag of its own is quicker to read than one that hides in a field.
        let tagged = (!definition.variants.is_empty()).then(|| quote!(#[repr(u32)]));
        let carried = self.carried_methods(id);
        let (derived, equality) = if definition.carried().is_empty() {
            (quote!(PartialEq, Eq, Hash), TokenStream::new())
        } else {
            (TokenStream::new(), self.equality_impls(id, &kind))
        };
        quote! {
            #[derive(Clone, PartialEq, Eq, Hash)]
            #preamble struct #name(rt::Node<#kind>);

            #[doc = #kind_doc]
            #[derive(Clone, Debug, #derived)]
            #[non_exhaustive]
            #tagged
            #visibility enum #kind { #variants }
            #equality

            #[doc(hidden)]
            #[derive(Default)]
            #visibility struct #cache { #(#slots),* }

            impl #name {
                /// The node's variant, with its fields.
                #[inline]
                pub fn kind(&self) -> &#kind { self.0.kind() }
                #(#constructors)*
                #carried

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn ___fill(mut self, number: u32) -> Self { #fill self }
            }

            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { ::core::fmt::Debug::fmt(&self.0, f) }
            }

            impl rt::Tree for #name {
                type Kind = #kind;

                #[inline]
                fn node(&self) -> &rt::Node<#kind> { &self.0 }

                fn new(kind: #kind) -> Self { match kind { #(#builds),* } }

                fn displayed(&self) -> Option<rt::String> {
                    use self::rt::{ByDisplay as _, WithoutDisplay as _};
                    (&rt::Shown(self)).displayed()
                }
            }

            impl rt::Kind for #kind {
                type Cache = #cache;
                const CACHES_NODES: bool = #caches_nodes;

                #[inline]
                fn number(&self) -> u32 { match self { #(#numbers),* } }

                #[inline]
                fn role(&self) -> rt::Role { match self { #(#roles)* _ => rt::Role::Other } }

                fn hides_parts(&self) -> bool { #hides_parts }

                #[inline]
                fn spares() -> Option<&'static ::std::thread::LocalKey<rt::Spares<Self>>> {
                    ::std::thread_local!(static SPARES: rt::Spares<#kind> = const { rt::Spares::NONE });
                    Some(&SPARES)
                }

                #origin
            }

            #walk
        }
    }

    /// The function that builds one variant. Each has its own, in which the eager properties come down to the
    /// arms for that variant.
    fn builder(self, id: TypeId, variant: usize) -> TokenStream {
        let declared = &self.program[id].variants[variant];
        let (name, path) = (format_ident!("__{}", declared.name), self.variant_path(id, variant));
        let (number, (params, fields)) =
            (self.program[id].first_kind + variant as u32, self.parameters(id, variant));
        let takes = declared.fields.iter().enumerate().map(|(at, field)| {
            let value = field_value(at);
            let visit = self.visit(&field.ty, &quote!((&#value)));
            if field.carried {
                quote!(let visitor = &mut header; #visit)
            } else if self.is_told_apart(&field.ty) {
                quote!(let visitor = &mut rt::Hashing(&mut header); #visit)
            } else {
                quote!(header.hash(&#value); let visitor = &mut header; #visit)
            }
        });
        let wide = wide(declared.fields.len());
        quote! {
            #[doc(hidden)]
            #[inline(never)]
            #wide
            pub fn #name(#params) -> Self {
                let mut header = rt::Header::new(#number);
                #(#takes)*
                Self(rt::Node::new(header, #path { #fields })).___fill(#number)
            }
        }
    }

    /// Whether the nodes and ids in a value are enough of it for a hash. A record with an id rarely has a twin
    /// that differs only in its labels.
    fn is_told_apart(self, ty: &Type) -> bool {
        match (ty, self.program.shape(ty)) {
            (Type::List(element), _) => self.is_told_apart(element),
            (Type::Named(id), Some(Shape::Record)) => {
                let types = || self.program[*id].variants[0].fields.iter().map(|field| &field.ty);
                types().any(|ty| self.program.shape(ty) == Some(Shape::Id))
                    && types().all(|ty| self.is_node_or_ids(ty) || !self.is_walked(ty))
            }
            _ => self.is_node_or_ids(ty),
        }
    }

    fn is_node_or_ids(self, ty: &Type) -> bool {
        matches!(self.program.shape(ty), Some(Shape::Tree | Shape::Id)) || self.program.is_id_set(ty)
    }

    /// The pack's own properties of a tree.
    fn properties(self, id: TypeId) -> Vec<&'p Function> {
        let functions = FunctionId::all(self.program).map(|(_, function)| function);
        let own = functions.filter(|function| {
            matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty)
                && function.header.pack == self.program[id].header.pack
                && matches!(function.params(), [node] if node.ty == Type::Named(id))
        });
        own.collect()
    }

    /// Whether a type has a default, for the moment before an eager property is filled in.
    pub(crate) fn starts_empty(self, ty: &Type) -> bool {
        matches!(self.program.shape(ty), None | Some(Shape::Extern)) && !matches!(ty, Type::Tuple(_))
    }

    /// A slot for each property, and the statements that fill the eager ones.
    fn cache(self, properties: &[&Function]) -> (Vec<TokenStream>, TokenStream) {
        let (mut slots, mut fill) = (Vec::new(), TokenStream::new());
        for property in properties {
            let (slot, ty) = (ident(&property.header.name), self.ty(&property.result));
            if property.kind == FunctionKind::Property {
                slots.push(quote!(#slot: rt::OnceLock<#ty>));
                continue;
            }
            let compute = format_ident!("__compute_{}", property.header.name);
            let (ty, value) = if self.starts_empty(&property.result) {
                (ty, quote!(value))
            } else {
                (quote!(Option<#ty>), quote!(Some(value)))
            };
            slots.push(quote!(#slot: #ty));
            // The test always passes. It tells the optimizer which variant the property is given.
            fill.extend(quote! {
                if rt::Kind::number(self.kind()) == number {
                    let value = #compute(&self);
                    if let Some(cache) = self.0.cache_mut() { cache.#slot = #value; }
                }
            });
        }
        (slots, fill)
    }
}
