//! The fields that a tree carries: no part of its equality, and inherited by the nodes that a rule builds.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{Type, TypeId};

use crate::Generator;
use crate::declarations::field_value;
use crate::names::{hash, ident};

impl Generator<'_> {
    /// The methods that read and set each carried field.
    pub(crate) fn carried_methods(self, id: TypeId) -> TokenStream {
        let definition = &self.program[id];
        let methods = definition.carried().iter().map(|field| {
            let (name, setter) = (ident(&field.name), format_ident!("with_{}", field.name));
            let ty = self.element_type(&field.ty);
            let paths = (0..definition.variants.len()).map(|variant| self.variant_path(id, variant));
            let any = quote!(#(#paths { #name: __carried, .. })|*);
            let docs = [format!("The node's `{}`.", field.name), format!("The node with this `{}`.", field.name)];
            let [reads, sets] = docs.map(|text| quote!(#[doc = #text] #[inline]));
            quote! {
                #reads pub fn #name(&self) -> Option<&#ty> { match self.kind() { #any => __carried.as_ref() } }

                #sets #[must_use]
                pub fn #setter(&self, __new: #ty) -> Self {
                    let mut __kind = self.kind().clone();
                    match &mut __kind { #any => *__carried = Some(__new) }
                    rt::edited(<Self as rt::Tree>::new(__kind), self)
                }
            }
        });
        methods.collect()
    }

    /// Equality and hashing of a tree's variants, by the fields that are compared.
    pub(crate) fn equality_impls(self, id: TypeId, kind: &Ident) -> TokenStream {
        let (mut compared, mut hashed) = (Vec::new(), Vec::new());
        for (number, variant) in self.program[id].variants.iter().enumerate() {
            let path = self.variant_path(id, number);
            let names: Vec<Ident> = variant.compared().iter().map(|field| ident(&field.name)).collect();
            let own: Vec<Ident> = (0..names.len()).map(field_value).collect();
            let other: Vec<Ident> = (0..names.len()).map(|at| format_ident!("__other{at}")).collect();
            let pattern = quote!(#path { #(#names: #own,)* .. });
            let tests =
                own.iter().zip(&other).map(|(own, other)| quote!(if #own != #other { return false; }));
            compared.push(quote!((#pattern, #path { #(#names: #other,)* .. }) => { #(#tests)* true }));
            hashed.push(quote!(#pattern => { #(::core::hash::Hash::hash(#own, __state);)* }));
        }
        quote! {
            impl ::core::cmp::PartialEq for #kind {
                #[inline]
                fn eq(&self, __other: &Self) -> bool { match (self, __other) { #(#compared)* _ => false } }
            }

            impl ::core::cmp::Eq for #kind {}

            impl ::core::hash::Hash for #kind {
                fn hash<H: ::core::hash::Hasher>(&self, __state: &mut H) {
                    __state.write_u32(rt::Kind::number(self));
                    match self { #(#hashed)* }
                }
            }
        }
    }

    /// Statements that lend what a borrowed node carries, to the end of their block.
    pub(crate) fn loans(self, tree: &Type, node: &Ident) -> TokenStream {
        let loans = self.program.carried(tree).iter().map(|field| {
            let (key, name) = (hash(&[&field.name]), ident(&field.name));
            quote!(let __loan = rt::lend(#key, #node.#name());)
        });
        loans.collect()
    }

    pub(crate) fn inherited(self, field: &str, ty: &Type) -> TokenStream {
        let (key, ty) = (hash(&[field]), self.element_type(ty));
        quote!(rt::inherited::<#ty>(#key))
    }
}
