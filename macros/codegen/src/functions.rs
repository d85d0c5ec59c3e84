//! Functions, properties, contexts and inferences.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::core::Expr;
use treewright_dsl::program::{
    Conclusion, ContextId, Function, FunctionId, FunctionKind, InferenceId, Law, LocalId, Shape, Type,
};

use crate::Generator;
use crate::body::{BodyWriter, Then, leave};
use crate::names::{ident, preamble, visibility, wide};

/// The name of the form of a function that pays for its work, if it has such a form. Rules call that. The plain
/// name is for eager properties and for Rust code.
pub(crate) fn charged(function: &Function) -> Option<Ident> {
    let is_property = matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty);
    let has_form = function.effects.charges && !is_property;
    has_form.then(|| format_ident!("__charged_{}", function.header.name))
}

impl Generator<'_> {
    /// Whether a function is a lazy property whose node has room for it. An imported node has none.
    pub(crate) fn has_slot(self, function: &Function) -> bool {
        let tree = function.params().first().and_then(|node| self.program.definition(&node.ty));
        function.kind == FunctionKind::Property
            && tree.is_some_and(|tree| tree.header.pack == function.header.pack)
    }

    pub(crate) fn function(self, id: FunctionId) -> TokenStream {
        let function = &self.program[id];
        let header = &function.header;
        let effects = function.effects;
        let body = BodyWriter::new(self, &function.locals);
        let name = ident(&header.name);
        let text = &header.name;
        let ways = self.element_type(&function.result).filter(|_| function.kind == FunctionKind::Pattern);
        // Callers only go through the ways, so they need not know which it is.
        let has_one_way = ways.is_some() && self.program.has_one_way(id);
        let result = match &ways {
            Some(way) if has_one_way => quote!(Option<#way>),
            Some(way) => quote!(rt::Builder<#way>),
            None => self.ty(&function.result),
        };
        let value = |writer: &BodyWriter<'_>, code| match ways {
            Some(_) if has_one_way => writer.only_element(code),
            Some(_) => writer.unbuilt(code),
            None => writer.owned(code),
        };
        let names: Vec<_> = (0..function.arity).map(|at| body.local(LocalId(at))).collect();
        let types = function.params().iter().map(|param| self.parameter_type(&param.ty));
        let scope = effects.fresh.then(|| quote!(__scope: &rt::Scope));
        let params = quote!(#(#names: #types,)* #scope);
        let node = names.first();
        let public = preamble(header);
        let visibility = visibility(header);
        let wide = wide(function.arity + usize::from(effects.fresh));
        if function.kind == FunctionKind::Param {
            return self.param(id);
        }
        let Some(code) = &function.body else {
            let call = self.extern_call(function, &names);
            return quote! {
                #[doc(hidden)] #[inline] #wide #visibility fn #name(#params) -> #result { #call }
                // The host's function counts as used, whether or not a rule that calls it is.
                const _: () = { let _ = #name; };
            };
        };
        let free = || value(&BodyWriter::unmetered(self, &function.locals), code);
        let paying = || self.paying(function, &names, &value(&body, code));
        let is_node = |at: &usize| self.program.shape(&function.locals[*at].ty) == Some(Shape::Tree);
        let nodes = (0..function.arity).filter(is_node).map(|at| &names[at]);
        let budget =
            effects.charges.then(|| quote!(let __budget = rt::budget(0 #(+ rt::Tree::size(#nodes))*);));
        match (function.kind, charged(function)) {
            (FunctionKind::EagerProperty, _) => {
                let compute = format_ident!("__compute_{text}");
                let value = free();
                let mut read = quote!(&#node.0.cache().#name);
                if !self.starts_empty(&function.result) {
                    read = quote!(match #read { Some(__value) => __value, None => rt::checked_elsewhere() });
                }
                quote! {
                    #[inline]
                    #public fn #name(#params) -> &#result { #read }
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    fn #compute(#params) -> #result { #value }
                }
            }
            (FunctionKind::Property, _) if self.has_slot(function) => {
                let slot = quote!(&#node.0.cache().#name);
                let value = paying();
                quote!(#public fn #name(#params) -> rt::Outcome<&#result> { rt::cached(#slot, || { #budget #value }) })
            }
            (FunctionKind::Property, _) => {
                let key = self.key(header);
                let value = paying();
                quote!(#public fn #name(#params) -> rt::Outcome<#result> { rt::memoized(#key, #node, || { #budget #value }) })
            }
            (FunctionKind::Lowering | FunctionKind::Meaning { .. }, charged) => {
                let (value, entry) = (paying(), self.lowering_entry(function, &names, budget));
                quote!(#entry #[doc(hidden)] #wide #visibility fn #charged(#params) -> rt::Outcome<#result> { #value })
            }
            // Whether a function can fail, and so its Rust signature, changes with its body.
            (_, charged) => {
                let hidden = quote!(#[doc(hidden)] #wide);
                let scope = effects.fresh.then(|| quote!(__scope));
                let plain = match &charged {
                    _ if !effects.fallible => {
                        let value = free();
                        quote!(#[inline] #visibility fn #name(#params) -> #result { #value })
                    }
                    Some(charged) => quote! {
                        #[inline] #visibility fn #name(#params) -> rt::Outcome<#result> { #budget #charged(#(#names,)* #scope) }
                    },
                    None => {
                        let value = paying();
                        quote!(#visibility fn #name(#params) -> rt::Outcome<#result> { #value })
                    }
                };
                let charged = charged.map(|charged| {
                    let inline = (!effects.fallible || has_one_way).then(|| quote!(#[inline]));
                    let value = paying();
                    quote!(#hidden #inline #visibility fn #charged(#params) -> rt::Outcome<#result> { #value })
                });
                quote!(#hidden #plain #charged)
            }
        }
    }

    /// The function by which Rust code calls a lowering or a meaning. It is a run of its own.
    fn lowering_entry(
        self,
        function: &Function,
        names: &[Ident],
        budget: Option<TokenStream>,
    ) -> TokenStream {
        let (name, public) = (ident(&function.header.name), preamble(&function.header));
        let (charged, result, wide) = (charged(function), self.ty(&function.result), wide(names.len()));
        let types = function.params().iter().map(|param| self.parameter_type(&param.ty));
        let scope = function.effects.fresh.then(|| {
            let visits = function.params().iter().zip(names).map(|(param, name)| {
                let borrow = self.is_copy(&param.ty).then(|| quote!(&));
                self.visit(&param.ty, &quote!((#borrow #name)))
            });
            quote!(&{ let visitor = &mut rt::Header::new(0); #(#visits)* rt::Scope::above(visitor.id_limit()) })
        });
        quote! {
            #wide #public fn #name(#(#names: #types),*) -> rt::Outcome<#result> {
                #budget
                rt::with_table(|| #charged(#(#names,)* #scope))
            }
        }
    }

    /// The function that makes a setting of a parameter, and the one that reads it.
    fn param(self, id: FunctionId) -> TokenStream {
        let function = &self.program[id];
        let (text, key, ty) = (&function.header.name, self.program.param_key(id), self.ty(&function.result));
        let (name, charged) = (ident(text), charged(function));
        let (public, visibility) = (preamble(&function.header), visibility(&function.header));
        let default = function.body.as_ref().map_or(quote!(rt::unset(#text)), |default| {
            let value = BodyWriter::new(self, &function.locals).owned(default);
            self.paying(function, &[], &value)
        });
        let (given, converted) = match function.result {
            Type::List(_) | Type::Str | Type::Float => {
                (quote!(impl ::core::convert::Into<#ty>), quote!(value.into()))
            }
            _ => (ty.clone(), quote!(value)),
        };
        quote! {
            #public fn #name(value: #given) -> rt::Param {
                let __value: #ty = #converted;
                rt::Param::new(#key, move || ::core::clone::Clone::clone(&__value))
            }

            #[doc(hidden)]
            #visibility fn #charged() -> rt::Outcome<#ty> {
                if let Some(__value) = rt::param(#key) { return Ok(__value); }
                #default
            }
        }
    }

    /// The statements that pay for a call and then give a function's value, as an `Outcome`.
    fn paying(self, function: &Function, params: &[Ident], value: &TokenStream) -> TokenStream {
        let text = &function.header.name;
        let calls = function.effects.calls;
        let toll = (calls > 0).then(|| quote!(rt::turns(#calls)?;));
        if !function.effects.recursive {
            return quote!(#toll rt::done(#value));
        }
        let sized =
            function.params().iter().zip(params).filter(|(param, _)| self.program.has_elements(&param.ty));
        let sized: Vec<&Ident> = sized.map(|(_, name)| name).collect();
        let hold = (!sized.is_empty())
            .then(|| quote!(let __held = rt::hold(#text, #(rt::Length::length(#sized))+*)?;));
        quote!(#hold rt::recurse(#text, || { #toll rt::done(#value) }))
    }

    /// Calls the host's function through a trait, so that rustc reports any mistake in our words. If the function
    /// is missing, its name finds a stand-in that is none.
    fn extern_call(self, function: &Function, arguments: &[Ident]) -> TokenStream {
        let header = &function.header;
        let result = self.ty(&function.result);
        let name = ident(&header.name);
        let file = &self.program[header.span.file];
        let line = file.line_of(header.span.start);
        let declared = self.program.text(header.span);
        let [message, source, advice] = [
            format!("the Rust function `{name}` is missing, or its types differ"),
            format!("{}:{line} declares `{declared}`", file.path),
            format!("write `{}` in the module around `rules!`", self.host_signature(function)),
        ]
        .map(|text| text.replace('{', "{{").replace('}', "}}"));

        let given = function.params().iter().map(|param| {
            let rust = self.ty(&param.ty);
            if self.is_copy(&param.ty) { rust } else { quote!(&'a #rust) }
        });
        let given: Vec<_> = given.collect();
        let [taken, how]: [Vec<_>; 2] =
            ["__Taken", "__How"].map(|stem| (0..given.len()).map(|at| format_ident!("{stem}{at}")).collect());
        let (returned, converted) = match function.result {
            Type::List(_) | Type::Str | Type::Float => {
                (quote!(::core::convert::Into<#result>), quote!(::core::convert::Into::into))
            }
            _ => (quote!(rt::Passes<#result, rt::AsItIs>), quote!(rt::Passes::pass)),
        };
        let explained = self.has_prelude.then(|| {
            quote!(#[diagnostic::on_unimplemented(message = #message, label = "found `{Self}`", note = #source, note = #advice)])
        });
        let wide = wide(arguments.len() + 1);
        let unlisted = self.has_prelude.then(|| quote!(#[diagnostic::do_not_recommend]));
        let call = quote!(fn call(self, #(#arguments: #given),*) -> #result);
        quote!({
            #explained
            trait __Fits<'a, __Types> { #wide #call; }

            #unlisted
            impl<'a, __Host, __Returned: #returned, #(#taken, #how),*> __Fits<'a, (#((#taken, #how),)*)> for __Host
            where
                __Host: ::core::ops::FnOnce(#(#taken),*) -> __Returned,
                #(#given: rt::Passes<#taken, #how>),*
            {
                #[inline]
                #call { #converted(self(#(rt::Passes::pass(#arguments)),*)) }
            }

            // With a single `impl`, rustc would report a wrong number of parameters in its own words.
            #unlisted
            impl<'a, __Host: ::core::convert::Into<::core::convert::Infallible>> __Fits<'a, rt::NoFunction> for __Host {
                #call { rt::checked_elsewhere() }
            }

            let __host = {
                const #name: rt::NoFunction = rt::NoFunction;
                { use super::*; #name }
            };
            __Fits::call(__host, #(#arguments),*)
        })
    }

    /// The usual way to write an `extern fn` in Rust, with the pack's own types by their bare names.
    fn host_signature(self, function: &Function) -> String {
        let spelled = |ty: &Type| {
            let words =
                self.ty(ty).to_string().replace(' ', "").replace("rt::", "treewright::").replace(',', ", ");
            words
                .split("__import")
                .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':'))
                .collect::<String>()
        };
        let params = function.params().iter().map(|param| match &param.ty {
            Type::Str => format!("{}: &str", param.name),
            Type::List(item) => format!("{}: &[{}]", param.name, spelled(item)),
            ty => format!("{}: {}{}", param.name, if self.is_copy(ty) { "" } else { "&" }, spelled(ty)),
        });
        let result = match &function.result {
            Type::Str => "String".to_owned(),
            Type::List(item) => format!("Vec<{}>", spelled(item)),
            ty => spelled(ty),
        };
        format!("fn {}({}) -> {result}", ident(&function.header.name), params.collect::<Vec<_>>().join(", "))
    }

    pub(crate) fn context(self, id: ContextId) -> TokenStream {
        let context = &self.program[id];
        let name = ident(&context.header.name);
        let visibility = visibility(&context.header);
        let key = self.key(&context.header);
        let body = BodyWriter::new(self, &context.locals);
        let node = format_ident!("__node");
        let current = format_ident!("__context{}", id.0);
        let ty = self.ty(&context.ty);
        let tree = self.ty(&context.tree);
        let by_child = context.position.is_some();
        let position = context.position.map_or(format_ident!("__position"), |position| body.local(position));
        let root = context.root.as_ref().map(|root| body.owned(root));
        let arms = body.arms(&context.arms, &node, &|value| leave(quote!(return rt::done(#value))));
        quote! {
            #[doc(hidden)]
            #visibility fn #name() -> rt::Context {
                rt::Context::new(#key, #by_child, || rt::done(#root), |#node: &#tree, #current: &#ty, #position: i64| { #arms rt::checked_elsewhere() })
            }
        }
    }

    pub(crate) fn inference(self, id: InferenceId) -> TokenStream {
        let inference = &self.program[id];
        let name = ident(&inference.header.name);
        let theory = self.theory(id);
        let fact = self.ty(&inference.fact);
        let preamble = preamble(&inference.header);
        let visibility = visibility(&inference.header);
        let by = inference.by.map(|by| &self.program[by]);
        let id_type =
            by.and_then(|by| by.result.element(self.program)).map_or(quote!(u32), |id| self.ty(&id));
        let ids = by
            .map(|by| self.path(&by.header))
            .map_or(quote!(Owned(rt::IdSet::default())), |by| quote!(Borrowed(self::#by(fact))));
        let has_ids = by.is_some();
        let laws = |wanted: fn(&Conclusion) -> bool, otherwise: TokenStream| {
            let laws: Vec<&Law> = inference.laws.iter().filter(|law| wanted(&law.conclusion)).collect();
            let code = laws.iter().map(|law| self.law(law));
            let text = &inference.header.name;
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
        law.exprs().flat_map(Expr::descendants).any(|expr| match expr.callee() {
            Some(callee) => self.program[callee].effects.fallible,
            None => matches!(expr.ty, Type::Facts(_)),
        })
    }

    fn law(self, law: &Law) -> TokenStream {
        let body = BodyWriter::new(self, &law.locals);
        let conclude = || match &law.conclusion {
            Conclusion::Fact(fact) => {
                let fact = body.owned(fact);
                quote!(__derived.facts.push(#fact);)
            }
            Conclusion::Equivalence(left, right) => {
                let (left, right) = (body.owned(left), body.owned(right));
                quote!(__derived.equivalences.push((#left, #right));)
            }
            Conclusion::Subsumes => leave(quote!(return Ok(true))),
            Conclusion::Spelling(fact) => {
                let fact = body.owned(fact);
                leave(quote!(return Ok(Some(#fact))))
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
fn premises(body: &BodyWriter<'_>, law: &Law, at: usize, then: Then<'_>) -> TokenStream {
    let Some(premise) = law.premises.get(at) else { return then() };
    let fact = body.temporary("fact");
    let code = body.pattern(premise, &fact, &|| premises(body, law, at + 1, then));
    let candidates = quote!(rt::candidates(&__others[..], #at, __place));
    let turn = body.pay(quote!(turn())).filter(|_| law.premises.len() > 2);
    quote!(for &#fact in #candidates { #turn #code })
}
