//! The macro that compiles rule files. It promises nothing by itself: depend on `treewright`.

mod expand;
mod invocation;

use proc_macro::TokenStream;

/// Compiles a pack of rule files into a Rust module.
///
/// ```text
/// treewright::rules!(pub mod algebra = "rules/algebra.rules");
/// ```
///
/// The path starts at the crate's `Cargo.toml`. The pack's `extern` items are taken from the module in
/// which the macro stands. Editing one of its files rebuilds the crate.
#[proc_macro]
pub fn rules(input: TokenStream) -> TokenStream {
    expand::expand(&syn::parse_macro_input!(input as invocation::Invocation)).into()
}
