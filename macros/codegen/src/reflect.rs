//! What the interpreter needs to work on a pack's compiled nodes: its source, a way to take each type apart
//! and to build it, and a way to call what only Rust can compute. Compiled rules use none of it.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::fingerprint::{eager_source, layout, signature};
use treewright_dsl::program::{Function, FunctionId, FunctionKind, Header, Program, Shape, Type, TypeId};

use crate::Generator;
use crate::names::ident;

/// The root pack's `PACK`, and a test for each item that has examples. Without treewright's `interpret`
/// feature there is no `PACK`, and the tests fail and say so.
pub fn reflect(program: &Program, module: &Ident, host: Option<&Ident>) -> TokenStream {
    let generator = Generator { program, has_prelude: true, borrows: false };
    let own = |header: &Header| header.pack == program.root();
    let key = &program[program.root()].key;
    let files = program[program.root()].files.iter().map(|file| {
        let (path, text) = (&program[*file].path, &program[*file].text);
        quote!((#path, #text))
    });
    let imports = program[program.root()].imports.iter().enumerate().map(|(number, (path, _))| {
        let alias = format_ident!("__import{number}");
        quote!((#path, &#alias::PACK))
    });
    let types: Vec<TypeId> =
        TypeId::all(program).filter(|(_, ty)| own(&ty.header)).map(|(id, _)| id).collect();
    let access = types.iter().map(|id| generator.access(*id));
    let types = types.iter().map(|id| generator.compiled_type(*id));
    let functions = program.functions.iter().filter(|function| {
        own(&function.header) && matches!(function.kind, FunctionKind::Extern | FunctionKind::EagerProperty)
    });
    let functions = functions.map(|function| generator.compiled_function(function));
    let params =
        FunctionId::all(program).filter(|(_, one)| own(&one.header) && one.kind == FunctionKind::Param);
    let params = params.map(|(id, _)| generator.compiled_param(id));
    let table = |headers: Vec<&Header>| {
        let entries = headers.into_iter().filter(|header| own(header)).map(|header| {
            let (text, name) = (&header.name, ident(&header.name));
            quote!((#text, #name))
        });
        quote!(&[#(#entries),*])
    };
    let rules = table(program.rules.iter().map(|rule| &rule.header).collect());
    let batches = table(program.batches.iter().map(|batch| &batch.header).collect());
    let (eager_source, tests) = (eager_source(program), tests(program));
    let (package, module) = (std::env::var("CARGO_CRATE_NAME").unwrap_or_default(), module.to_string());
    let host = host.map_or(quote!(None), |host| quote!(Some(super::#host)));
    quote! {
        rt::if_interpreting! {
            /// This pack, for rule files that are loaded at run time and import it.
            pub static PACK: rt::CompiledPack = rt::CompiledPack::new(rt::Reflection {
                key: #key, files: &[#(#files),*], imports: &[#(#imports),*], types: &[#(#types),*],
                place: (#package, #module), host: #host,
                functions: &[#(#functions),*], params: &[#(#params),*],
                eager_source: #eager_source, rules: #rules, batches: #batches,
            });
            // Or a program that never names `PACK` would be told that its host is unused.
            const _: Option<fn() -> rt::Host> = #host;
            #(#access)*
        }
        #tests
    }
}

/// Items of several kinds may share a name, and then a test.
fn tests(program: &Program) -> TokenStream {
    let mut names = BTreeSet::new();
    let tested =
        program.examples().filter(|(header, examples)| header.pack == program.root() && !examples.is_empty());
    let tests = tested.filter(|(header, _)| names.insert(&header.name)).map(|(header, _)| {
        let inference =
            program.inferences.iter().find(|own| own.laws.iter().any(|law| law.header.span == header.span));
        let prefix = inference.map(|inference| format!("{}__", inference.header.name)).unwrap_or_default();
        let (name, text) = (ident(&(prefix + &header.name)), &header.name);
        quote!(#[test] fn #name() { super::rt::test_examples!(&super::PACK, #text) })
    });
    quote!(#[cfg(test)] mod __examples { #(#tests)* })
}

impl Generator<'_> {
    /// The type whose `Reflect` converts values of `ty`. It mirrors the Rust type, so that an extern type
    /// need implement nothing.
    fn converter(self, ty: &Type) -> TokenStream {
        let (rust, parts) = (self.ty(ty), ty.parts().into_iter().map(|part| self.converter(part)));
        match (ty, self.program.shape(ty)) {
            (_, Some(Shape::Tree)) => quote!(rt::AsNode<#rust>),
            (_, Some(Shape::Enum | Shape::Record)) => quote!(rt::AsVariant<#rust>),
            (_, Some(Shape::Id)) => quote!(rt::AsId<#rust>),
            (_, Some(Shape::Extern)) => quote!(rt::AsHost<#rust>),
            _ if self.program.is_id_set(ty) => rust,
            (Type::List(_), _) => quote!(rt::List<#(#parts)*>),
            (Type::Set(_), _) => quote!(rt::Set<#(#parts)*>),
            (Type::Map(..), _) => quote!(rt::Map<#(#parts),*>),
            (Type::Option(_), _) => quote!(Option<#(#parts)*>),
            (Type::Tuple(_), _) => quote!((#(#parts),*)),
            _ => rust,
        }
    }

    fn lift(self, ty: &Type, value: &TokenStream) -> TokenStream {
        let converter = self.converter(ty);
        quote!(<#converter as rt::Reflect>::lift(#value))
    }

    /// The value at a position of the slice `__values`.
    fn lower(self, ty: &Type, at: usize) -> TokenStream {
        let converter = self.converter(ty);
        quote!(<#converter as rt::Reflect>::lower(__values.get(#at)?)?)
    }

    fn access(self, id: TypeId) -> TokenStream {
        let definition = &self.program[id];
        if definition.variants.is_empty() {
            return TokenStream::new();
        }
        let (mut numbers, mut reads, mut builds) = (Vec::new(), Vec::new(), Vec::new());
        for (variant, declared) in definition.variants.iter().enumerate() {
            let (path, mut values) = (self.variant_path(id, variant), Vec::new());
            for (at, field) in declared.fields.iter().enumerate() {
                let (name, value) = (ident(&field.name), self.lift(&field.ty, &quote!(__field)));
                reads.push(quote!((#path { #name: __field, .. }, #at) => Some(#value),));
                values.push(self.lower(&field.ty, at));
            }
            let built = self.construct(id, variant, &values);
            numbers.push(quote!(#path { .. } => #variant,));
            builds.push(quote!(#variant => #built,));
        }
        let name = ident(&definition.header.name);
        let this = if definition.shape == Shape::Tree { quote!(self.kind()) } else { quote!(self) };
        quote! {
            impl rt::Fields for #name {
                fn variant(&self) -> usize { match #this { #(#numbers)* } }

                fn field(&self, __at: usize) -> Option<rt::Value> {
                    match (#this, __at) { #(#reads)* _ => None }
                }
            }

            impl rt::Build for #name {
                fn build(__variant: usize, __values: &[rt::Value]) -> Option<Self> {
                    Some(match __variant { #(#builds)* _ => return None })
                }
            }
        }
    }

    fn compiled_type(self, id: TypeId) -> TokenStream {
        let definition = &self.program[id];
        let (text, name, first_kind) =
            (&definition.header.name, ident(&definition.header.name), definition.first_kind);
        let tree = match definition.shape {
            Shape::Tree => quote!(Some(rt::CompiledTree::of::<#name>(#first_kind))),
            _ => quote!(None),
        };
        let layout = layout(self.program, definition);
        quote!(rt::CompiledType { name: #text, layout: #layout, tree: #tree })
    }

    fn compiled_param(self, id: FunctionId) -> TokenStream {
        let Function { header, result, .. } = &self.program[id];
        let (text, name, key) = (&header.name, ident(&header.name), self.program.param_key(id));
        let (lifted, lowered) = (self.lift(result, &quote!((&rt::param(#key)?))), self.lower(result, 0));
        quote!(rt::CompiledParam { name: #text, read: || Some(#lifted), set: |__values| Some(#name(#lowered)) })
    }

    fn compiled_function(self, function: &Function) -> TokenStream {
        let (text, name) = (&function.header.name, ident(&function.header.name));
        let arguments = function.params().iter().enumerate().map(|(at, param)| {
            let (borrow, value) = ((!self.is_copy(&param.ty)).then(|| quote!(&)), self.lower(&param.ty, at));
            quote!(#borrow #value)
        });
        let result = self.lift(&function.result, &quote!(&#name(#(#arguments),*)));
        let signature = signature(self.program, function);
        quote!(rt::CompiledFunction { name: #text, signature: #signature, call: |__values| Some(#result) })
    }
}
