//! Functions, properties, contexts and inferences.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{
    Conclusion, ContextId, Expr, ExprKind, Function, FunctionId, FunctionKind, InferenceId, Law, LocalId,
    Type,
};

use crate::Generator;
use crate::body::{Body, Then};
use crate::names::{ident, preamble, visibility};

impl Generator<'_> {
    /// Whether a function is a lazy property whose node has room for it. An imported node has none.
    pub(crate) fn has_slot(self, function: &Function) -> bool {
        let tree = function.params().first().and_then(|node| self.program.definition(&node.ty));
        function.kind == FunctionKind::Property
            && tree.is_some_and(|tree| tree.header.pack == function.header.pack)
    }

    pub(crate) fn function(self, id: FunctionId) -> TokenStream {
        let function = &self.program[id];
        let (header, effects, body) = (&function.header, function.effects, Body::new(self, &function.locals));
        let (name, text, result) = (ident(&header.name), &header.name, self.ty(&function.result));
        let names: Vec<_> = (0..function.arity).map(|at| body.local(LocalId(at))).collect();
        let types = function.params().iter().map(|param| self.parameter_type(&param.ty));
        let scope = effects.fresh.then(|| quote!(__scope: &rt::Scope));
        let (params, node) = (quote!(#(#names: #types,)* #scope), names.first());
        let mut value = match &function.body {
            Some(value) => body.owned(value),
            None => self.extern_call(function, &names),
        };
        if effects.recursive {
            value = quote!(rt::descend(#text, || Ok(#value)));
        } else if effects.fallible {
            value = quote!(Ok(#value));
        }
        let (public, visibility) = (preamble(header), visibility(header));
        match function.kind {
            FunctionKind::EagerProperty => {
                let compute = format_ident!("__compute_{text}");
                quote! {
                    #[inline]
                    #public fn #name(#params) -> &#result { &#node.0.cache().#name }
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    fn #compute(#params) -> #result { #value }
                }
            }
            FunctionKind::Property if self.has_slot(function) => {
                quote!(#public fn #name(#params) -> rt::Outcome<&#result> { rt::cached(&#node.0.cache().#name, || #value) })
            }
            FunctionKind::Property => {
                let key = self.key(header);
                quote!(#public fn #name(#params) -> rt::Outcome<#result> { rt::memoized(#key, #node, || #value) })
            }
            // Whether a function can fail, and so its Rust signature, changes with its body.
            _ if effects.fallible => {
                quote!(#[doc(hidden)] #visibility fn #name(#params) -> rt::Outcome<#result> { #value })
            }
            _ => quote!(#[doc(hidden)] #[inline] #visibility fn #name(#params) -> #result { #value }),
        }
    }

    /// Calls the host's function. If that is missing the call reaches a stand-in, and its result goes through
    /// a trait, so that rustc reports either mistake in our words.
    fn extern_call(self, function: &Function, arguments: &[Ident]) -> TokenStream {
        let (header, result) = (&function.header, self.ty(&function.result));
        let (name, text, file) = (ident(&header.name), &header.name, &self.program[header.span.file]);
        let note = format!(
            "{}:{} declares `{}`",
            file.path,
            file.line_of(header.span.start),
            self.program.text(header.span)
        );
        let note = note.replace('{', "{{").replace('}', "}}");
        let missing = format!("the module around `rules!` has no function `{text}`");
        let mistyped = format!("the Rust function `{text}` returns `{{Self}}`");
        let types = function.params().iter().map(|param| self.parameter_type(&param.ty));
        let accepted = match function.result {
            Type::List(_) | Type::Str => quote!(<__T: ::core::convert::Into<#result>> __Returned for __T),
            _ => quote!(__Returned for #result),
        };
        quote!({
            #[diagnostic::on_unimplemented(message = #missing, label = "needed by this pack", note = #note)]
            trait __Defined {}
            fn #name<'a>(#(_: #types),*) -> #result where &'a (): __Defined { rt::checked_elsewhere() }

            #[diagnostic::on_unimplemented(message = #mistyped, label = "wrong result type", note = #note)]
            trait __Returned { fn value(self) -> #result; }
            #[diagnostic::do_not_recommend]
            impl #accepted { #[inline] fn value(self) -> #result { self.into() } }

            __Returned::value({ use super::*; #name(#(#arguments),*) })
        })
    }

    pub(crate) fn context(self, id: ContextId) -> TokenStream {
        let context = &self.program[id];
        let (name, visibility, key) =
            (ident(&context.header.name), visibility(&context.header), self.key(&context.header));
        let (body, node, current) =
            (Body::new(self, &context.locals), format_ident!("__node"), format_ident!("__context{}", id.0));
        let (ty, tree, root) = (
            self.ty(&context.ty),
            self.ty(&context.tree),
            context.root.as_ref().map(|root| body.owned(root)),
        );
        let arms = body.arms(&context.arms, &node, &|value| quote!(return Ok(#value);));
        quote! {
            #[doc(hidden)]
            #visibility fn #name() -> rt::Context {
                rt::Context::new(#key, || Ok(#root), |#node: &#tree, #current: &#ty| { #arms rt::checked_elsewhere() })
            }
        }
    }

    pub(crate) fn inference(self, id: InferenceId) -> TokenStream {
        let inference = &self.program[id];
        let (name, theory, fact) = (ident(&inference.header.name), self.theory(id), self.ty(&inference.fact));
        let (preamble, visibility) = (preamble(&inference.header), visibility(&inference.header));
        let by = inference.by.map(|by| &self.program[by]);
        let id_type =
            by.and_then(|by| by.result.element(self.program)).map_or(quote!(u32), |id| self.ty(&id));
        let ids = by
            .map(|by| self.path(&by.header))
            .map_or(quote!(Owned(rt::IdSet::default())), |by| quote!(Borrowed(self::#by(fact))));
        let has_ids = by.is_some();
        let laws = |wanted: fn(&Conclusion) -> bool, otherwise: TokenStream| {
            let laws: Vec<&Law> = inference.laws.iter().filter(|law| wanted(&law.conclusion)).collect();
            let (code, text) = (laws.iter().map(|law| self.law(law)), &inference.header.name);
            let code = quote!({ #({ #code })* Ok(#otherwise) });
            // A law that calls a function can come back here, which no function's own guard would see.
            if laws.iter().any(|law| self.may_recurse(law)) {
                quote!({ rt::descend(#text, || #code) })
            } else {
                code
            }
        };
        let derive = laws(
            |conclusion| matches!(conclusion, Conclusion::Fact(_) | Conclusion::Equivalence(..)),
            quote!(()),
        );
        let subsumes = laws(|conclusion| matches!(conclusion, Conclusion::Subsumes), quote!(false));
        let equivalence = laws(|conclusion| matches!(conclusion, Conclusion::Spelling(_)), quote!(None));
        quote! {
            #preamble type #name = rt::Facts<#fact, #id_type>;

            #[doc(hidden)]
            #visibility struct #theory;

            impl rt::Theory<#fact> for #theory {
                type Id = #id_type;

                #[inline]
                fn has_ids(&self) -> bool { #has_ids }

                #[inline]
                fn ids<'a>(&self, fact: &'a #fact) -> rt::Outcome<rt::Cow<'a, rt::IdSet<#id_type>>> { Ok(rt::Cow::#ids) }

                fn map_parts(&self, fact: &#fact, replace: &mut dyn ::core::ops::FnMut(&#fact) -> Option<#fact>) -> Option<#fact> {
                    rt::map_children(fact, replace)
                }

                fn derive(&self, __premises: &rt::Premises<'_, #fact>, __derived: &mut rt::Derived<#fact>) -> rt::Outcome<()> {
                    let __new_kind = rt::kind_of(__premises.new);
                    let __related_kinds = __premises.related.iter().fold(0, |kinds, fact| kinds | rt::kind_of(*fact));
                    #derive
                }

                fn subsumes(&self, __first: &#fact, __second: &#fact) -> rt::Outcome<bool> #subsumes

                fn equivalence(&self, __first: &#fact, __second: &#fact) -> rt::Outcome<Option<#fact>> #equivalence
            }
        }
    }

    fn may_recurse(self, law: &Law) -> bool {
        law.exprs().flat_map(Expr::descendants).any(|expr| match &expr.kind {
            ExprKind::Call(callee, _) => self.program[*callee].effects.fallible,
            _ => matches!(expr.ty, Type::Facts(_)),
        })
    }

    fn law(self, law: &Law) -> TokenStream {
        let body = Body::new(self, &law.locals);
        let conclude = || match &law.conclusion {
            Conclusion::Fact(fact) => {
                let fact = body.owned(fact);
                quote!(__derived.facts.push(#fact);)
            }
            Conclusion::Equivalence(left, right) => {
                let (left, right) = (body.owned(left), body.owned(right));
                quote!(__derived.equivalences.push((#left, #right));)
            }
            Conclusion::Subsumes => quote!(return Ok(true);),
            Conclusion::Spelling(fact) => {
                let fact = body.owned(fact);
                quote!(return Ok(Some(#fact));)
            }
        };
        let then = &|| body.clauses(&law.clauses, &conclude);
        let count = law.premises.len();
        match (&law.conclusion, &law.premises[..]) {
            (Conclusion::Subsumes | Conclusion::Spelling(_), [first, second]) => {
                body.all(&[(first, format_ident!("__first")), (second, format_ident!("__second"))], then)
            }
            (_, [only]) => {
                let code = body.pattern(only, &format_ident!("__fact"), then);
                quote!(let __fact = __premises.new; #code)
            }
            _ => {
                let others = if count == 2 { quote!(__premises.related) } else { quote!(&__premises.all()) };
                let code = premises(&body, law, 0, then);
                // Kind bits rule most laws out before any loop starts.
                let roots: Vec<u64> =
                    law.premises.iter().map(|premise| self.program.root_kinds(premise)).collect();
                let present = if count == 2 { quote!(__related_kinds) } else { quote!(!0u64) };
                quote! {
                    if #(#present & #roots != 0)&&* {
                        let __others = #others;
                        for __place in 0..#count {
                            if [#(#roots),*][__place] & __new_kind != 0 { #code }
                        }
                    }
                }
            }
        }
    }
}

/// Loops over the candidates for each premise from `at` on.
fn premises(body: &Body<'_>, law: &Law, at: usize, then: Then<'_>) -> TokenStream {
    let Some(premise) = law.premises.get(at) else { return then() };
    let fact = body.temporary("fact");
    let code = body.pattern(premise, &fact, &|| premises(body, law, at + 1, then));
    quote!(for &#fact in rt::candidates(&__others[..], #at, __place) { #code })
}
