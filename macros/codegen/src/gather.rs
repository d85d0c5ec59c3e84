//! Loops, and the collections that they fill. A list that is only walked is not built.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Clause, Expr, ExprKind, Gather, Pattern, PatternKind, loops};
use treewright_dsl::program::Type;

use crate::body::{BodyWriter, Code, Then, leave};

impl BodyWriter<'_> {
    /// A list as something that dereferences to a slice.
    pub(crate) fn items(&self, list: &Expr) -> TokenStream {
        match &list.kind {
            _ if self.is_too_deep_for(list) => self.borrowed(list),
            // Clippy would find fault with a plain `&[x.clone()]`.
            ExprKind::Collection(elements) => {
                let elements = elements.iter().map(|element| self.element(element));
                quote!((&::core::convert::identity([#(#elements),*])))
            }
            ExprKind::Gather(Gather::Collection, ..) => {
                let builder = self.unbuilt(list);
                quote!((&#builder))
            }
            _ => match self.expr(list) {
                Code::Owned(list) => quote!((&#list)),
                Code::Borrowed(items) | Code::Slice(items) => items,
            },
        }
    }

    /// Runs `then` for each element that matches.
    pub(crate) fn each(&self, pattern: &Pattern, collection: &Expr, then: Then<'_>) -> TokenStream {
        let source = self.temporary("source");
        let item = self.temporary("item");
        let other = self.temporary("other");
        let pair =
            |parts: &[Pattern]| self.all(&[(&parts[0], item.clone()), (&parts[1], other.clone())], then);
        let single = || self.pattern(pattern, &item, then);
        let turn = self.pay(quote!(turn()));
        let (value, walk) = match (&collection.kind, &collection.ty, &pattern.kind) {
            (ExprKind::Builtin(Builtin::Zip, lists), _, PatternKind::Tuple(parts)) => {
                let left = self.items(&lists[0]);
                let right = self.items(&lists[1]);
                let body = pair(parts);
                let scan = self.pay(quote!(scanned(#source.0)));
                (
                    quote!((#left, #right)),
                    quote!(#scan for (#item, #other) in #source.0.iter().zip(#source.1.iter()) { #turn #body }),
                )
            }
            (ExprKind::Builtin(Builtin::Indexed, list), _, PatternKind::Tuple(parts)) => {
                let list = self.items(&list[0]);
                let body = pair(parts);
                let scan = self.pay(quote!(scanned(#source)));
                (
                    list,
                    quote!(#scan for (#item, #other) in (0i64..).zip(#source.iter()) { #turn let #item = &#item; #body }),
                )
            }
            (ExprKind::Builtin(Builtin::Children | Builtin::ChildrenOfTree, node), Type::List(tree), _) => {
                let node = self.borrowed(&node[0]);
                let tree = self.generator.ty(tree);
                let body = single();
                let children = self.grown(true, quote!(rt::children::<_, #tree>(#source)));
                (node, quote!(let #source = #children; for &#item in #source.iter() { #turn #body }))
            }
            (_, Type::Map(..), PatternKind::Tuple(parts)) => {
                let map = self.borrowed(collection);
                let body = pair(parts);
                (map, quote!(for (#item, #other) in #source.iter() { #turn #body }))
            }
            (_, ty, _) => {
                let value = if matches!(ty, Type::List(_)) {
                    self.items(collection)
                } else {
                    self.borrowed(collection)
                };
                let borrow = match ty {
                    Type::Map(..) => quote!(let #item = &(#item.0.clone(), #item.1.clone());),
                    _ if self.generator.program.is_id_set(ty) => quote!(let #item = &#item;),
                    _ => TokenStream::new(),
                };
                let turn = turn.filter(|_| !matches!(ty, Type::Option(_)));
                let body = single();
                (value, quote!(for #item in #source.iter() { #turn #borrow #body }))
            }
        };
        quote!(let #source = #value; #walk)
    }

    pub(crate) fn collection(&self, ty: &Type, elements: &[Expr]) -> TokenStream {
        let rust = self.generator.ty(ty);
        let elements: Vec<TokenStream> = elements.iter().map(|element| self.element(element)).collect();
        match (ty, &elements[..]) {
            (Type::List(_), _) => quote!(<#rust>::from([#(#elements),*])),
            (_, [only]) if self.generator.program.is_id_set(ty) => quote!(<#rust>::single(#only)),
            _ => quote!(<#rust>::from_iter([#(#elements),*])),
        }
    }

    /// A block that gathers the elements of a collection in a builder, and ends with `finish` of that.
    fn built(&self, collection: &Expr, finish: impl FnOnce(&Ident) -> TokenStream) -> TokenStream {
        let element = self.generator.element_type(&collection.ty);
        let builder = self.temporary("builder");
        let empty = if self.generator.program.is_id_set(&collection.ty) {
            quote!(rt::IdSetBuilder::default())
        } else {
            quote!(rt::Builder::<#element>::new())
        };
        let fill = self.append(collection, &builder);
        let finish = finish(&builder);
        quote!(({ let mut #builder = #empty; #fill #finish }))
    }

    /// The elements of a comprehension, which take no allocation if they are few.
    pub(crate) fn unbuilt(&self, list: &Expr) -> TokenStream {
        self.built(list, |builder| quote!(#builder))
    }

    /// The element of a comprehension that has one at most, as an `Option`.
    pub(crate) fn only_element(&self, list: &Expr) -> TokenStream {
        let ExprKind::Gather(_, element, clauses) = &list.kind else { return quote!(None) };
        let label = self.label();
        let code = self.clauses(clauses, &|| {
            let element = self.element(element);
            leave(quote!(break #label Some(#element)))
        });
        quote!((#label: { { #code } None }))
    }

    /// A list, set or map that a comprehension or a concatenation gives.
    pub(crate) fn build(&self, collection: &Expr) -> TokenStream {
        let rust = self.generator.ty(&collection.ty);
        self.built(collection, |builder| match &collection.ty {
            Type::List(_) => quote!(<#rust>::build(&mut #builder)),
            ty if self.generator.program.is_id_set(ty) => quote!(<#rust>::from(#builder)),
            _ => quote!(#builder.drain(..).collect::<#rust>()),
        })
    }

    fn append(&self, collection: &Expr, builder: &Ident) -> TokenStream {
        let push = |element: &Expr| {
            let element = self.element(element);
            quote!(#builder.push(#element);)
        };
        match &collection.kind {
            ExprKind::Builtin(Builtin::JoinLists, lists) => {
                lists.iter().map(|list| treewright_dsl::grow(|| self.append(list, builder))).collect()
            }
            ExprKind::Collection(elements) => elements.iter().map(push).collect(),
            ExprKind::Gather(Gather::Collection, element, clauses) => {
                // A single loop gives no more elements than it was given.
                let multiplies = loops(clauses) > 1 && !self.generator.program.is_id_set(&collection.ty);
                let fits = self.pay(quote!(fits(#builder.len()))).filter(|_| multiplies);
                let code =
                    self.clauses(clauses, &|| [push(element)].into_iter().chain(fits.clone()).collect());
                quote!({ #code })
            }
            _ => {
                let items = self.items(collection);
                quote!(for __item in #items.iter() { #builder.push(__item.clone()); })
            }
        }
    }

    pub(crate) fn gather(
        &self,
        gather: Gather,
        value: &Expr,
        clauses: &[Clause],
        whole: &Expr,
    ) -> TokenStream {
        let label = self.label();
        let total = self.temporary("total");
        let ty = self.generator.ty(&whole.ty);
        let is_id_set = self.generator.program.is_id_set(&whole.ty);
        let step = || {
            let value = if gather == Gather::Union { self.borrowed(value) } else { self.owned(value) };
            match gather {
                Gather::Any => quote!(if #value { break #label true; }),
                Gather::All => quote!(if !#value { break #label false; }),
                Gather::Find => leave(quote!(break #label Some(#value))),
                Gather::Sum => quote!(#total = rt::arithmetic(i64::checked_add, #total, "+", #value)?;),
                Gather::Union if is_id_set => quote!(#total.extend(#value);),
                Gather::Union | Gather::Collection => {
                    let union = self.grown(true, quote!(#total.union(#value)));
                    quote!(#total = #union;)
                }
            }
        };
        let search = |otherwise: TokenStream| {
            let code = self.clauses(clauses, &step);
            quote!((#label: { { #code } #otherwise }))
        };
        match gather {
            Gather::Collection => self.build(whole),
            Gather::Any => search(quote!(false)),
            Gather::All => search(quote!(true)),
            Gather::Find => search(quote!(None)),
            Gather::Union if is_id_set => {
                let code = self.clauses(clauses, &step);
                quote!(({ let mut #total = rt::IdSetBuilder::default(); { #code } <#ty>::from(#total) }))
            }
            Gather::Sum | Gather::Union => {
                let code = self.clauses(clauses, &step);
                quote!(({ let mut #total = <#ty>::default(); { #code } #total }))
            }
        }
    }

    pub(crate) fn partition(&self, pattern: &Pattern, list: &Expr, condition: &Expr) -> TokenStream {
        let source = self.temporary("source");
        let item = self.temporary("item");
        let flags = self.temporary("flags");
        let label = self.label();
        let list = self.borrowed(list);
        let turn = self.pay(quote!(turn()));
        let test = self.pattern(pattern, &item, &|| {
            let condition = self.owned(condition);
            quote!(if #condition { break #label true; })
        });
        quote!(({
            let #source = #list;
            let mut #flags = rt::SmallVec::<[bool; 32]>::new();
            for #item in #source.iter() { #turn #flags.push(#label: { { #test } false }); }
            #source.split(&#flags)
        }))
    }
}
