//! The rules of a batch as one function. The variants of a node and of its children pick those to try.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{RuleId, Shape, Type, TypeId};

use crate::Generator;
use crate::exprs::named;
use crate::names::ident;

/// How many rules a fused function holds: a bit of a `u128` each.
const FUSED: usize = 128;

/// With more rules than this behind one [`Gate`], the executor's decision tree is quicker.
const CROWDED: usize = 24;

/// A variant of the node, and perhaps the position of a field with the variant of the node in that.
type Gate = (usize, Option<(usize, usize)>);

impl Generator<'_> {
    /// A node passes one of these if the rule gets anywhere with it.
    fn gates(self, rule: RuleId) -> BTreeSet<Gate> {
        // An imported rule has no tree.
        let variants =
            self.program.definition(&self.program[rule].tree).map_or(&[][..], |tree| &tree.variants);
        let gates = self.program.rule_tests(rule).into_iter().flat_map(|tests| {
            let Some(own) = tests.iter().find(|(path, _)| path.is_empty()).map(|(_, tag)| *tag as usize)
            else {
                return (0..variants.len()).map(|variant| (variant, None)).collect();
            };
            let child = tests.iter().find_map(|(path, tag)| match path[..] {
                [at] if self.program.shape(&variants[own].fields[at].ty) == Some(Shape::Tree) => {
                    Some((at, *tag as usize))
                }
                _ => None,
            });
            vec![(own, child)]
        });
        gates.collect()
    }

    pub(crate) fn is_crowded(self, rules: &[RuleId]) -> bool {
        if rules.len() > FUSED {
            return true;
        }
        let mut counts: HashMap<(&Type, Gate), usize> = HashMap::new();
        for rule in rules {
            for gate in self.gates(*rule) {
                *counts.entry((&self.program[*rule].tree, gate)).or_default() += 1;
            }
        }
        counts.into_values().any(|count| count > CROWDED)
    }

    pub(crate) fn fused(self, name: &Ident, rules: &[RuleId]) -> TokenStream {
        let ty = &self.program[rules[0]].tree;
        let mut behind: BTreeMap<Gate, u128> = BTreeMap::new();
        for (position, rule) in rules.iter().enumerate() {
            self.gates(*rule).into_iter().for_each(|gate| *behind.entry(gate).or_default() |= 1 << position);
        }
        let behind = Vec::from_iter(behind);
        let arms = behind
            .chunk_by(|(one, _), (next, _)| one.0 == next.0)
            .map(|gates| self.fused_arm(named(ty), gates, rules));
        let ty = self.ty(ty);
        quote! {
            fn #name(node: &#ty, enabled: u128, scope: &rt::Scope) -> Option<(u32, rt::Outcome<#ty>)> {
                match node.kind() { #(#arms)* _ => {} }
                None
            }
        }
    }

    /// For the gates of one variant, each with the bits of the rules behind it.
    fn fused_arm(self, tree: TypeId, gates: &[(Gate, u128)], rules: &[RuleId]) -> TokenStream {
        let variant = gates[0].0.0;
        let (mut always, mut any, mut by_field) =
            (0_u128, 0_u128, BTreeMap::<usize, Vec<(usize, u128)>>::new());
        for &((_, child), bits) in gates {
            any |= bits;
            match child {
                Some((at, variant)) => by_field.entry(at).or_default().push((variant, bits)),
                None => always |= bits,
            }
        }
        let (bindings, tables): (Vec<TokenStream>, Vec<TokenStream>) = (by_field.into_iter())
            .map(|(at, rows)| {
                let field = &self.program[tree].variants[variant].fields[at];
                let (name, child) = (ident(&field.name), format_ident!("child{at}"));
                let rows = rows.into_iter().map(|(variant, bits)| {
                    let path = self.variant_path(named(&field.ty), variant);
                    quote!(#path { .. } => #bits,)
                });
                (quote!(#name: #child,), quote!((match #child.kind() { #(#rows)* _ => 0 })))
            })
            .unzip();
        let tries = (0_u32..).zip(rules).filter(|(position, _)| any >> position & 1 == 1).map(|(position, rule)| {
            let (attempt, bit) = (self.attempt(*rule), 1_u128 << position);
            quote! {
                if wanted & #bit != 0 {
                    if let Some(result) = rt::firing(node, #attempt(node, scope)) { return Some((#position, result)); }
                }
            }
        });
        let (path, always) = (self.variant_path(tree, variant), (always != 0).then(|| quote!(#always)));
        let parts = always.into_iter().chain(tables);
        quote!(#path { #(#bindings)* .. } => {
            let wanted = enabled & (#(#parts)|*);
            if wanted != 0 { #(#tries)* }
        })
    }
}
