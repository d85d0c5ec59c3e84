//! How each declared type compares for `sorted`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use treewright_dsl::program::{Shape, Type, TypeId};

use crate::Generator;
use crate::names::ident;
use crate::walk::tuple_parts;

impl Generator<'_> {
    pub(crate) fn sortable_impl(self, id: TypeId) -> Option<TokenStream> {
        let definition = Some(&self.program[id]).filter(|definition| !definition.variants.is_empty())?;
        let (mut arms, mut numbers) = (Vec::new(), Vec::new());
        for (number, variant) in definition.variants.iter().enumerate() {
            let path = self.variant_path(id, number);
            let names: Vec<_> = variant.fields.iter().map(|field| ident(&field.name)).collect();
            let [left, right] = ["__left", "__right"]
                .map(|side| (0..names.len()).map(|at| format_ident!("{side}{at}")).collect::<Vec<_>>());
            let fields = variant.fields.iter().zip(left.iter().zip(&right));
            let order = in_turn(
                fields.map(|(field, (left, right))| self.order(&field.ty, &quote!(#left), &quote!(#right))),
            );
            arms.extend(
                (!names.is_empty()).then(
                    || quote!((#path { #(#names: #left),* }, #path { #(#names: #right),* }) => #order,),
                ),
            );
            numbers.push(quote!(#path { .. } => #number,));
        }
        let name = ident(&definition.header.name);
        let kind = (definition.shape == Shape::Tree).then(|| quote!(.kind()));
        Some(quote! {
            impl rt::Sortable for #name {
                // Inline, so that it is compiled only where something is sorted.
                #[inline]
                fn order(&self, __other: &Self) -> rt::Ordering {
                    let __number = |__value: &Self| match __value #kind { #(#numbers)* };
                    if self == __other { return rt::Ordering::Equal; }
                    rt::grow(|| match (self #kind, __other #kind) {
                        #(#arms)*
                        _ => ::core::cmp::Ord::cmp(&__number(self), &__number(__other)),
                    })
                }
            }
        })
    }

    /// A closure that compares two borrowed values.
    pub(crate) fn comparison(self, ty: &Type) -> TokenStream {
        let (rust, order) = (self.ty(ty), self.order(ty, &quote!(__left), &quote!(__right)));
        quote!(|__left: &#rust, __right: &#rust| #order)
    }

    fn order(self, ty: &Type, left: &TokenStream, right: &TokenStream) -> TokenStream {
        let elements = || ty.element(self.program).map(|element| self.comparison(&element));
        match (ty, self.program.shape(ty)) {
            (Type::Float, _) => quote!(rt::order_floats(#left, #right)),
            (_, Some(Shape::Extern)) => quote!(rt::order_opaque(#left, #right)),
            (_, Some(Shape::Tree | Shape::Enum | Shape::Record)) => {
                quote!(rt::Sortable::order(#left, #right))
            }
            (Type::Bool | Type::Int | Type::Str | Type::Named(_) | Type::Unknown, _) => {
                quote!(::core::cmp::Ord::cmp(#left, #right))
            }
            (Type::Tuple(types), _) => {
                let parts = tuple_parts(types, left).into_iter().zip(tuple_parts(types, right));
                in_turn(parts.map(|((ty, left), (_, right))| self.order(ty, &left, &right)))
            }
            (Type::List(_), _) => {
                let elements = elements();
                quote!(rt::order_sequences(#left, #right, #elements))
            }
            (Type::Option(_), _) => {
                let elements = elements();
                quote!(rt::order_sequences(#left.as_slice(), #right.as_slice(), #elements))
            }
            (Type::Set(_) | Type::Map(..) | Type::Facts(_), _) => {
                let owned = match ty {
                    Type::Map(..) => quote!(.map(|(key, value)| (key.clone(), value.clone()))),
                    _ if self.program.is_id_set(ty) => TokenStream::new(),
                    _ => quote!(.cloned()),
                };
                let elements = elements();
                quote!(rt::order_sets(&#left.iter() #owned.collect(), &#right.iter() #owned.collect(), #elements))
            }
        }
    }
}

/// The first of these orders that is not `Equal`.
fn in_turn(orders: impl Iterator<Item = TokenStream>) -> TokenStream {
    quote!(({ let mut __order = rt::Ordering::Equal; #(if __order.is_eq() { __order = #orders; })* __order }))
}
