//! The code that finds the children in an extern tree's Rust value, so that they can be moved.

use proc_macro2::TokenStream;
use quote::quote;
use treewright_dsl::program::{Binding, Foreign, Shape, Type, TypeId};

use crate::Generator;
use crate::foreign::{Access, destructure, ours, theirs};

/// A field whose nodes may be within reach.
struct Holder {
    name: String,
    /// The mirror's nodes, as a slice.
    nodes: TokenStream,
    /// The way to their Rust values, as an `Option`.
    reach: TokenStream,
}

impl Generator<'_> {
    /// The methods of `Mirrors` for moving.
    pub(crate) fn moving(self, id: TypeId, foreign: &Foreign) -> TokenStream {
        let (mut hefts, mut opens, mut shows) = (Vec::new(), Vec::new(), Vec::new());
        for (number, binding) in foreign.bindings.iter().enumerate() {
            let (path, form) = (self.variant_path(id, number), self.form_place(id, number));
            let fields = self.program[id].variants[number].compared();
            let is_scalar =
                fields.iter().all(|field| matches!(field.ty, Type::Bool | Type::Int | Type::Float));
            let heft = if is_scalar && binding.can_build() { quote!(Scalars) } else { quote!(Declared) };
            hefts.push(quote!(#path { .. } => rt::Heft::#heft,));
            let Some(holders) = self.holders(id, number, binding) else { continue };
            if holders.is_empty() {
                opens.push(quote!(#path { .. } => true,));
                continue;
            }
            let parts = destructure(&binding.form, quote!(*foreign), Access::Read, quote!(return false));
            let reaches = holders.iter().map(|holder| &holder.reach);
            let test = form.expr(&quote!({ #parts #(#reaches.is_some())&&* }));
            opens.push(quote!(#path { .. } => #test,));
            let parts = destructure(&binding.form, quote!(*foreign), Access::Change, quote!(return Ok(())));
            let fields = holders.iter().map(|Holder { name, nodes, reach }| {
                let their = theirs(name);
                quote!(let reach = #reach; places.field(#nodes, #their, reach)?;)
            });
            let (pattern, fields) =
                (self.mirror_pattern(id, number), form.expr(&quote!({ #parts #(#fields)* })));
            shows.push(quote!(#pattern => #fields,));
        }
        let other = self.places_of_other(id, foreign);
        let traits = quote!(
            use self::rt::{NotOwning as _, Owning as _};
        );
        quote! {
            #[inline]
            fn heft(&self) -> rt::Heft { match self.kind() { #(#hefts)* _ => rt::Heft::Undeclared } }

            #[inline]
            fn opens(&self, foreign: &Self::Of) -> bool { #traits match self.kind() { #(#opens)* _ => false } }

            fn show_places(&self, foreign: &mut Self::Of, places: &mut impl rt::Places<&'s str>) -> rt::Lowered<()> {
                #traits
                match self.kind() { #(#shows)* #other _ => {} }
                Ok(())
            }
        }
    }

    /// None if some of the variant's nodes lie deeper than in a list or an option.
    fn holders(self, id: TypeId, number: usize, binding: &Binding) -> Option<Vec<Holder>> {
        let walked =
            self.program[id].variants[number].fields.iter().filter(|field| self.is_walked(&field.ty));
        let holders = walked.map(|field| {
            let (our, their) = (ours(&field.name), theirs(&field.name));
            let (tree, nodes) = match &field.ty {
                Type::List(tree) => (&**tree, quote!(&**#our)),
                Type::Option(tree) => (&**tree, quote!(#our.as_slice())),
                tree => (tree, quote!(::core::slice::from_ref(#our))),
            };
            let is_plain = self.program.shape(tree) == Some(Shape::Tree) && !field.carried;
            let tree = self.ty(tree);
            let reach = quote!((&rt::Field::<<#tree as rt::Mirrors<&'s str>>::Of, _>::of(&*#their)).reach());
            (is_plain && binding.children.is_none()).then(|| Holder {
                name: field.name.clone(),
                nodes,
                reach,
            })
        });
        holders.collect()
    }
}
