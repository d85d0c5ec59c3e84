//! The `Other` nodes of an extern tree, which its user's `Traverse` takes apart and puts together.

use proc_macro2::TokenStream;
use quote::quote;
use treewright_dsl::program::{Field, Foreign, Type, TypeId};

use crate::Generator;
use crate::foreign::ours;
use crate::names::ident;

impl<'p> Generator<'p> {
    /// The methods of `Mirrors` that call `Traverse`.
    pub(crate) fn traversal(self) -> TokenStream {
        let own = quote!(<Self as rt::Traverse<__Foreign<'s>>>);
        quote! {
            fn children_of(node: &Self::Of) -> ::std::vec::Vec<&Self::Of> { #own::children(node) }

            fn with_children_of(node: Self::Of, children: ::std::vec::Vec<Self::Of>) -> rt::Lowered<Self::Of> {
                #own::with_children(node, children)
            }

            fn identity_of(node: &Self::Of) -> Option<impl ::core::hash::Hash> { #own::identity(node) }

            fn are_identical(one: &Self::Of, other: &Self::Of) -> bool { #own::identity(one) == #own::identity(other) }

            fn finished(node: Self::Of, original: Option<&Self::Of>) -> rt::Lowered<Self::Of> { #own::finish(node, original) }
        }
    }

    /// The method of `Mirrors` that tells whether each `Traverse` has a `children_mut`.
    pub(crate) fn opens_other(self, id: TypeId) -> TokenStream {
        let held = self.held(id).map(|(_, traverse)| traverse);
        quote! {
            fn opens_other(any: &mut Self::Of) -> bool {
                <Self as rt::Traverse<__Foreign<'s>>>::children_mut(any).is_some() #(&& #held::children_mut(any).is_some())*
            }
        }
    }

    /// The arm of a `match` that shows the children in an undeclared value.
    pub(crate) fn places_of_other(self, id: TypeId, foreign: &Foreign) -> TokenStream {
        let held = self.held(id).map(|(field, traverse)| {
            let our = ours(&field.name);
            quote!(places.children(#our, #traverse::children_mut(foreign))?;)
        });
        let pattern = self.mirror_pattern(id, foreign.bindings.len());
        quote!(#pattern => {
            places.children(our_children, <Self as rt::Traverse<__Foreign<'s>>>::children_mut(foreign))?;
            #(#held)*
        })
    }

    /// The fields of `Other` that list the nodes of another tree, each with the `Traverse` that leads to those.
    fn held(self, id: TypeId) -> impl Iterator<Item = (&'p Field, TokenStream)> {
        let fields = self.program[id].variants.last().map_or(&[][..], |other| &other.compared()[2..]);
        fields.iter().map(move |field| {
            let tree = self.element_type(&field.ty);
            (field, quote!(<Self as rt::Traverse<__Foreign<'s>, <#tree as rt::Mirrors<&'s str>>::Of>>))
        })
    }

    /// The statements that give the `Other` for `foreign`.
    pub(crate) fn lift_other(self, id: TypeId, foreign: &Foreign) -> TokenStream {
        let held = self.held(id).map(|(field, traverse)| {
            let our = ours(&field.name);
            quote!(let #our = lifter.nodes(#traverse::children(foreign));)
        });
        let carried = self.program[id].carried().iter().map(|field| {
            let (our, name) = (ours(&field.name), ident(&field.name));
            let content = carried_type(field).filter(|_| foreign.is_wrapper);
            let lifted = content.map_or(quote!(None), |ty| self.lifted(ty, &quote!((&foreign.#name))));
            quote!(let #our = #lifted;)
        });
        let fields = self.program[id].variants.last().into_iter().flat_map(|other| &other.fields);
        let values: Vec<TokenStream> =
            fields.map(|field| ours(&field.name)).map(|our| quote!(#our)).collect();
        let other = self.construct(id, foreign.bindings.len(), &values);
        quote! {
            let our_children = lifter.nodes::<Self>(<Self as rt::Mirrors<&'s str>>::children_of(foreign));
            #(#held)* #(#carried)*
            let our_token = lifter.token(foreign, &our_children);
            #other
        }
    }

    /// The arm of a `match` that puts the fields of an `Other` into the Rust value that `shell` gives.
    pub(crate) fn lower_other(self, id: TypeId, foreign: &Foreign, shell: &TokenStream) -> TokenStream {
        let held = self.held(id).map(|(field, traverse)| {
            let our = ours(&field.name);
            quote! {
                rt::same_number(#traverse::children(&shell).len(), #our.len())?;
                shell = #traverse::with_children(shell, lowerer.each(#our)?)?;
            }
        });
        let carried = self.program[id].carried().iter().filter(|_| foreign.is_wrapper).map(|field| {
            let (our, name) = (ours(&field.name), ident(&field.name));
            let lowered = carried_type(field).map(|ty| self.lowered(ty, &quote!(item)));
            quote!(if let Some(item) = #our { shell.#name = #lowered; })
        });
        let pattern = self.mirror_pattern(id, foreign.bindings.len());
        quote!(#pattern => {
            // First, or a copy of the original would be held at each level of a chain.
            let children = lowerer.each(our_children)?;
            let mut shell = #shell;
            #(#held)* #(#carried)*
            lowerer.with_children::<Self>(shell, children)
        })
    }
}

/// The type within a carried field's option, which is what the Rust type has.
pub(crate) fn carried_type(field: &Field) -> Option<&Type> {
    field.ty.parts().pop().filter(|_| field.carried)
}
