//! Turns a checked program into Rust. It promises nothing by itself: depend on `treewright`.
//!
//! This is a library beside the macro, which cannot export functions, so that `treewright expand` prints
//! the very code that the macro emits. Only the root pack is generated; what it imports is called.

mod body;
mod builtins;
mod carried;
mod declarations;
mod depth;
mod exprs;
mod foreign;
mod functions;
mod fusion;
mod gather;
mod moving;
mod names;
mod notation;
mod order;
mod others;
mod patch;
mod patterns;
mod places;
mod reflect;
mod rules;
mod tagged;
mod trees;
mod walk;
mod work;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::program::{
    BatchId, ContextId, FunctionId, Header, InferenceId, PipelineId, Program, RuleId, TypeId,
};

pub use names::{hash, pack_path};
pub use reflect::reflect;

/// The content of the module for the program's root pack.
pub fn generate(program: &Program) -> TokenStream {
    generate_for(program, &quote!(::treewright), true)
}

/// The same, where `treewright` has this path. Without a prelude, rustc does not know `#[diagnostic]`.
///
/// The code allows no lint of rustc, since a crate may forbid any. It must raise none of those that look into macros.
pub fn generate_for(program: &Program, treewright: &TokenStream, has_prelude: bool) -> TokenStream {
    let generator = Generator { program, has_prelude, borrows: false };
    let own = |header: &Header| header.pack == program.root();
    let imports = program[program.root()].imports.iter().enumerate().map(|(number, (path, _))| {
        let (path, alias) = (pack_path(path, 1, Span::call_site()), format_ident!("__import{number}"));
        quote!(#[doc(hidden)] pub use #path::__pack as #alias;)
    });
    let types =
        TypeId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| generator.declaration(id));
    let notations = TypeId::all(program).filter(|(_, item)| own(&item.header)).flat_map(|(id, _)| {
        [generator.notate_impl(id), generator.sortable_impl(id), generator.tagged_impl(id)]
    });
    let mirrors = TypeId::all(program)
        .filter(|(_, item)| own(&item.header))
        .filter_map(|(id, item)| Some(generator.mirror_impl(id, item.foreign.as_ref()?)));
    let functions =
        FunctionId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| generator.function(id));
    let inferences = InferenceId::all(program)
        .filter(|(_, item)| own(&item.header))
        .map(|(id, _)| generator.inference(id));
    let contexts =
        ContextId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| generator.context(id));
    let rules = generator.rules(RuleId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| id));
    let batches =
        BatchId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| generator.batch(id));
    let pipelines =
        PipelineId::all(program).filter(|(_, item)| own(&item.header)).map(|(id, _)| generator.pipeline(id));
    quote! {
        use #treewright::support as rt;
        use self::rt::prelude::*;
        #(#imports)* #(#types)* #(#notations)* #(#mirrors)* #(#functions)* #(#inferences)* #(#contexts)* #rules #(#batches)* #(#pipelines)*
    }
}

#[derive(Clone, Copy)]
struct Generator<'p> {
    program: &'p Program,
    has_prelude: bool,
    /// Whether the Rust type whose mirror is being written has a lifetime.
    borrows: bool,
}
