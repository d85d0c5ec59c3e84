//! Patterns and clauses become nested `if let`s and loops around the code that follows them. That code
//! leaves by `return` or `break`; falling out of it is how a failed guard backtracks.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::grow;
use treewright_dsl::program::{
    Arm, Clause, ClauseKind, Expr, ExprKind, ListPart, LocalId, Pattern, PatternKind, Shape, Type, TypeId,
};

use crate::body::{Body, Then};
use crate::names::ident;

/// A pattern, and the variable that borrows the value for it.
pub(crate) type Match<'a> = (&'a Pattern, Ident);

impl Body<'_> {
    /// Tries the arms on a borrowed value. `finish` makes the statement that leaves with an arm's result.
    pub(crate) fn arms(
        &self,
        arms: &[Arm],
        value: &Ident,
        finish: &dyn Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let arms = arms.iter().map(|arm| {
            let code = self.pattern(&arm.pattern, value, &|| {
                self.clauses(&arm.clauses, &|| finish(self.owned(&arm.value)))
            });
            quote!({ #code })
        });
        arms.collect()
    }

    pub(crate) fn clauses(&self, clauses: &[Clause], then: Then<'_>) -> TokenStream {
        let Some((clause, rest)) = clauses.split_first() else { return then() };
        let then = &|| grow(|| self.clauses(rest, then));
        match &clause.kind {
            ClauseKind::If => {
                let (condition, then) = (self.owned(&clause.value), then());
                quote!(if #condition { #then })
            }
            ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern) => {
                self.matching(pattern, &clause.value, then)
            }
            ClauseKind::For(pattern) => self.each(pattern, &clause.value, then),
        }
    }

    fn matching(&self, pattern: &Pattern, value: &Expr, then: Then<'_>) -> TokenStream {
        let name = self.temporary("value");
        let value = self.borrowed(value);
        let code = self.pattern(pattern, &name, then);
        quote!(let #name = #value; #code)
    }

    pub(crate) fn all(&self, matches: &[Match<'_>], then: Then<'_>) -> TokenStream {
        match matches.split_first() {
            Some(((pattern, value), rest)) => self.pattern(pattern, value, &|| self.all(rest, then)),
            None => then(),
        }
    }

    pub(crate) fn pattern(&self, pattern: &Pattern, value: &Ident, then: Then<'_>) -> TokenStream {
        let only_if = |condition: TokenStream| {
            let then = then();
            quote!(if #condition { #then })
        };
        grow(|| match (&pattern.kind, &pattern.ty) {
            (PatternKind::Bind(local, inner), ty) => {
                self.slices.borrow_mut()[local.0] = false;
                let (name, rest) = (self.local(*local), self.pattern(inner, value, then));
                let copy = self.generator.is_copy(ty).then(|| quote!(*));
                quote!(let #name = #copy #value; #rest)
            }
            (PatternKind::Same(local), ty) => {
                let earlier = self.borrowed(&Expr {
                    kind: ExprKind::Local(*local),
                    ty: ty.clone(),
                    span: pattern.span,
                });
                only_if(quote!(#value == #earlier))
            }
            (PatternKind::Constant(constant), _) => only_if(self.equals_constant(&quote!(#value), constant)),
            (PatternKind::Variant(variant, fields), Type::Named(id)) => {
                self.variant(*id, *variant, fields, value, then)
            }
            (PatternKind::Some(inner), _) => {
                let name = self.temporary("some");
                let rest = self.pattern(inner, &name, then);
                quote!(if let Some(#name) = #value { #rest })
            }
            (PatternKind::Tuple(parts), _) => {
                let matches: Vec<Match<'_>> =
                    parts.iter().map(|part| (part, self.temporary("part"))).collect();
                let (names, rest) = (matches.iter().map(|(_, name)| name), self.all(&matches, then));
                quote!(let (#(#names),*) = #value; #rest)
            }
            (PatternKind::List(parts), _) => {
                let items = self.temporary("items");
                let rest = self.list(parts, &items, then);
                quote!(let #items = &#value[..]; #rest)
            }
            (PatternKind::Or(alternatives), _) if pattern.binds() => {
                let alternatives =
                    alternatives.iter().map(|alternative| self.pattern(alternative, value, then));
                quote!(#({ #alternatives })*)
            }
            (PatternKind::Or(alternatives), _) => {
                let label = self.label();
                let tests = alternatives
                    .iter()
                    .map(|alternative| self.pattern(alternative, value, &|| quote!(break #label true;)));
                only_if(quote!((#label: { #({ #tests })* false })))
            }
            (PatternKind::Any | PatternKind::Variant(..), _) => then(),
        })
    }

    /// Compares a borrowed value with a literal or an empty collection, without building that.
    pub(crate) fn equals_constant(&self, value: &TokenStream, constant: &Expr) -> TokenStream {
        match (&constant.kind, &constant.ty) {
            (ExprKind::Empty, Type::Option(_)) => quote!(#value.is_none()),
            (ExprKind::Empty, Type::List(_) | Type::Set(_) | Type::Map(..)) => quote!(#value.is_empty()),
            (ExprKind::Str(text), _) => quote!((&**#value == #text)),
            _ => {
                let constant = self.borrowed(constant);
                quote!((#value == #constant))
            }
        }
    }

    /// A borrowed value as Rust matches it against a variant.
    pub(crate) fn scrutinee(&self, id: TypeId, value: &TokenStream) -> TokenStream {
        if self.generator.program[id].shape == Shape::Tree { quote!(#value.kind()) } else { value.clone() }
    }

    fn variant(
        &self,
        id: TypeId,
        variant: usize,
        fields: &[Pattern],
        value: &Ident,
        then: Then<'_>,
    ) -> TokenStream {
        let declared = &self.generator.program[id].variants[variant];
        let matches: Vec<Match<'_>> = fields
            .iter()
            .zip(&declared.fields)
            .map(|(pattern, field)| (pattern, self.temporary(&format!("{}_", field.name))))
            .collect();
        let is_any = |at: usize| matches!(fields[at].kind, PatternKind::Any);
        let swapped = declared.commutative.filter(|(left, right)| !(is_any(*left) && is_any(*right)));
        let used = (0..fields.len())
            .filter(|at| !is_any(*at) || swapped.is_some_and(|(left, right)| [left, right].contains(at)));
        let bindings = used.map(|at| {
            let (field, name) = (ident(&declared.fields[at].name), &matches[at].1);
            quote!(#field: #name,)
        });
        let mut rest = self.all(&matches, then);
        if let Some((left, right)) = swapped {
            let (left, right) = (&matches[left].1, &matches[right].1);
            rest = quote!(for (#left, #right) in [(#left, #right), (#right, #left)] { #rest });
        }
        let (path, scrutinee) =
            (self.generator.variant_path(id, variant), self.scrutinee(id, &quote!(#value)));
        quote!(if let #path { #(#bindings)* .. } = #scrutinee { #rest })
    }

    /// Matches the slice in `items`.
    fn list(&self, parts: &[ListPart], items: &Ident, then: Then<'_>) -> TokenStream {
        let rest = self.temporary("rest");
        let bind = |local: &Option<LocalId>, run: TokenStream| {
            local.map(|local| {
                self.slices.borrow_mut()[local.0] = true;
                let name = self.local(local);
                quote!(let #name = #run;)
            })
        };
        match parts {
            [] => {
                let then = then();
                quote!(if #items.is_empty() { #then })
            }
            [ListPart::One(first), others @ ..] => {
                let name = self.temporary("item");
                let code = self.pattern(first, &name, &|| self.list(others, &rest, then));
                quote!(if let [#name, #rest @ ..] = #items { #code })
            }
            [ListPart::Run(local)] => {
                let (binding, then) = (bind(local, quote!(#items)), then());
                quote!(#binding #then)
            }
            [ListPart::Run(local), others @ ..] => {
                let length = format_ident!("{rest}_at");
                let binding = bind(local, quote!(&#items[..#length]));
                let fixed = others.iter().filter(|part| matches!(part, ListPart::One(_))).count();
                let (count, code) = (Literal::usize_unsuffixed(fixed), self.list(others, &rest, then));
                let code = quote!(#binding let #rest = &#items[#length..]; #code);
                if fixed == others.len() {
                    quote!(if let Some(#length) = #items.len().checked_sub(#count) { #code })
                } else {
                    quote!(for #length in 0..(#items.len() + 1).saturating_sub(#count) { #code })
                }
            }
        }
    }
}
