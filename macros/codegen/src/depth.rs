//! Keeps generated code shallow, because rustc overflows its stack at some hundreds of levels.
//!
//! Ordinary rules never come here. Past one depth, tests stand in a row and leave early. Past another, an
//! expression becomes a function. Only loops must nest, so only they have a limit.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use treewright_dsl::core::{Clause, ClauseKind, Expr, ExprKind, Pattern};
use treewright_dsl::grow;
use treewright_dsl::program::Span;

use crate::body::{BodyWriter, Then};
use crate::names::wide;
use crate::patterns::{Match, Opening, Step};

const FLAT_FROM: usize = 32;
const OUTLINED_FROM: usize = 40;
pub(crate) const MAX_DEPTH: usize = 200;

impl BodyWriter<'_> {
    /// Writes code that lies one level further in.
    pub(crate) fn deeper<R>(&self, write: impl FnOnce() -> R) -> R {
        self.at_depth(self.depth.get() + 1, write)
    }

    fn at_depth<R>(&self, depth: usize, write: impl FnOnce() -> R) -> R {
        let outer = self.depth.replace(depth);
        let code = grow(write);
        self.depth.set(outer);
        code
    }

    pub(crate) fn is_too_deep_to_nest(&self) -> bool {
        self.depth.get() >= FLAT_FROM
    }

    pub(crate) fn is_too_deep_for(&self, expr: &Expr) -> bool {
        self.depth.get() >= OUTLINED_FROM && !expr.children().is_empty()
    }

    /// The matches and then the clauses, in one block that a failed test leaves, up to the first choice.
    pub(crate) fn flat(&self, matches: &[Match<'_>], clauses: &[Clause], then: Then<'_>) -> TokenStream {
        let first =
            matches.first().map(|(pattern, _)| pattern.span).or(clauses.first().map(|first| first.span));
        match first {
            None => return then(),
            Some(place) if self.depth.get() > MAX_DEPTH => return self.refuse(place),
            Some(_) => {}
        }
        let label = self.label();
        let mut code = TokenStream::new();
        let mut pending: Vec<Match<'_>> = matches.iter().rev().cloned().collect();
        let mut clauses = clauses;
        let rest = self.deeper(|| {
            loop {
                if let Some((pattern, value)) = pending.pop() {
                    match self.opening(pattern, &value) {
                        Opening::Step(step, parts) => {
                            code.extend(step.or_leave(&label));
                            pending.extend(parts.into_iter().rev());
                        }
                        Opening::Choice(choice) => {
                            pending.reverse();
                            break self
                                .choice(pattern, choice, &value, &|| self.flat(&pending, clauses, then));
                        }
                    }
                    continue;
                }
                let Some((clause, later)) = clauses.split_first() else { break then() };
                clauses = later;
                match &clause.kind {
                    ClauseKind::If => code.extend(Step::If(self.owned(&clause.value)).or_leave(&label)),
                    ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern) => {
                        let name = self.temporary("value");
                        let value = self.borrowed(&clause.value);
                        code.extend(quote!(let #name = #value;));
                        pending.push((pattern, name));
                    }
                    ClauseKind::For(pattern) => {
                        break self.each(pattern, &clause.value, &|| self.flat(&[], later, then));
                    }
                }
            }
        });
        quote!(#label: { #code #rest })
    }

    pub(crate) fn refuse(&self, place: Span) -> TokenStream {
        let error = self.generator.program.error(
            place,
            format!("the Rust for this would nest deeper than the limit of {MAX_DEPTH} levels"),
        );
        let help = "each `for`, commutative variant, list search and `|` takes up to three; \
                    move some into a function";
        let message = error.with_help(help).headline();
        quote!(::core::compile_error!(#message);)
    }

    /// A call of a new function that evaluates `expr`. The outermost such call declares all those functions.
    pub(crate) fn outline(&self, expr: &Expr) -> TokenStream {
        let name = self.temporary("outlined");
        let effects = self.generator.program.effects(expr);
        let (mut names, mut types) = self.free_variables(expr);
        if effects.fresh {
            names.push(quote!(__scope));
            types.push(quote!(&rt::Scope));
        }
        let is_outermost = self.outlined.borrow().is_none();
        self.outlined.borrow_mut().get_or_insert_default();
        let mut result = self.generator.ty(&expr.ty);
        let mut value = self.at_depth(0, || self.owned(expr));
        let fallible = effects.fallible || (self.metered && effects.charges);
        if fallible {
            (result, value) = (quote!(rt::Outcome<#result>), quote!(rt::done(#value)));
        }
        let wide = wide(names.len());
        let function = quote!(#wide fn #name(#(#names: #types),*) -> #result { #value });
        self.outlined.borrow_mut().get_or_insert_default().extend(function);
        let functions = if is_outermost { self.outlined.take() } else { None };
        let fallible = fallible.then(|| quote!(?));
        quote!(({ #functions rt::grow(|| #name(#(#names),*)) #fallible }))
    }

    /// The variables and contexts that an expression takes from around it, and their Rust types.
    fn free_variables(&self, expr: &Expr) -> (Vec<TokenStream>, Vec<TokenStream>) {
        let generator = self.generator;
        let patterns = expr.descendants().flat_map(Expr::own_patterns).flat_map(Pattern::descendants);
        let bound_within: HashSet<_> = patterns.flat_map(Pattern::own_bindings).collect();
        let uses = expr.descendants().filter_map(|part| match part.kind {
            ExprKind::Local(local) if !bound_within.contains(&local) => {
                let element = generator.element_type(&part.ty).filter(|_| self.slices.borrow()[local.0]);
                let slice = element.map(|element| quote!(&rt::Part<'_, #element>));
                Some((self.local(local), slice.unwrap_or_else(|| generator.parameter_type(&part.ty))))
            }
            ExprKind::Context(id) => {
                let ty = generator.ty(&part.ty);
                Some((format_ident!("__context{}", id.0), quote!(&#ty)))
            }
            _ => None,
        });
        uses.collect::<BTreeMap<_, _>>().into_iter().map(|(name, ty)| (quote!(#name), ty)).unzip()
    }
}
