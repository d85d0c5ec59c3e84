//! How values are held in generated code. Variables borrow, and a value is cloned only where it is stored.

use std::cell::{Cell, RefCell};

use proc_macro2::{Ident, Punct, Spacing, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::core::Expr;
use treewright_dsl::program::{Local, LocalId, Type};

use crate::Generator;

/// A Rust expression for a value of type `T`.
pub(crate) enum Code {
    /// Of type `T`.
    Owned(TokenStream),
    /// Of type `&T`, borrowed from a variable and not from a temporary.
    Borrowed(TokenStream),
    /// Of type `&Part<E>`, where `T` is a list of `E`, borrowed likewise.
    Slice(TokenStream),
}

impl Code {
    /// As a `&T`.
    pub(crate) fn borrowed(self) -> TokenStream {
        match self {
            Self::Owned(value) => quote!((&#value)),
            Self::Borrowed(value) => value,
            Self::Slice(items) => quote!((&rt::List::from(#items))),
        }
    }
}

/// Generates the code that runs once a pattern or a clause has passed. It is called again for each
/// alternative that binds the variables.
pub(crate) type Then<'a> = &'a dyn Fn() -> TokenStream;

/// A `return` or a `break`, as a statement after which other code may stand.
pub(crate) fn leave(jump: TokenStream) -> TokenStream {
    quote!(if rt::TAKEN { #jump; })
}

/// Writes one declaration's expressions and patterns.
pub(crate) struct BodyWriter<'p> {
    pub(crate) generator: Generator<'p>,
    pub(crate) locals: &'p [Local],
    /// Whether the code pays for its work, and so may fail.
    pub(crate) metered: bool,
    /// The list variables that are, for now, part of a longer list.
    pub(crate) slices: RefCell<Vec<bool>>,
    names: Cell<usize>,
    /// How deep the code being written lies in its function.
    pub(crate) depth: Cell<usize>,
    /// While a deep expression is being written, the functions that its parts have become.
    pub(crate) outlined: RefCell<Option<TokenStream>>,
}

impl<'p> BodyWriter<'p> {
    pub(crate) fn new(generator: Generator<'p>, locals: &'p [Local]) -> Self {
        let slices = RefCell::new(vec![false; locals.len()]);
        Self {
            generator,
            locals,
            metered: true,
            slices,
            names: Cell::new(0),
            depth: Cell::new(0),
            outlined: RefCell::new(None),
        }
    }

    /// For code that must not fail.
    pub(crate) fn unmetered(generator: Generator<'p>, locals: &'p [Local]) -> Self {
        Self { metered: false, ..Self::new(generator, locals) }
    }

    /// Numbered, so that it hides no function and no variable that is still needed.
    pub(crate) fn local(&self, local: LocalId) -> Ident {
        format_ident!("{}_{}_", self.locals[local.0].name, local.0)
    }

    pub(crate) fn temporary(&self, role: &str) -> Ident {
        format_ident!("__{role}{}", self.names.replace(self.names.get() + 1))
    }

    pub(crate) fn label(&self) -> TokenStream {
        let tick = Punct::new('\'', Spacing::Joint);
        let name = self.temporary("done");
        quote!(#tick #name)
    }

    pub(crate) fn owned(&self, expr: &Expr) -> TokenStream {
        match self.expr(expr) {
            Code::Owned(value) => value,
            Code::Borrowed(value) if self.generator.is_copy(&expr.ty) => quote!((*#value)),
            Code::Borrowed(value) => quote!(#value.clone()),
            Code::Slice(items) => quote!(rt::List::from(#items)),
        }
    }

    pub(crate) fn borrowed(&self, expr: &Expr) -> TokenStream {
        self.expr(expr).borrowed()
    }

    /// Reads a variable, which has this type.
    pub(crate) fn variable(&self, local: LocalId, ty: &Type) -> Code {
        let name = self.local(local);
        let value = self.scanned(self.locals[local.0].is_run, quote!(#name));
        match () {
            () if self.slices.borrow()[local.0] => Code::Slice(value),
            () if self.generator.is_copy(ty) => Code::Owned(value),
            () => Code::Borrowed(value),
        }
    }

    /// As a function takes it.
    pub(crate) fn argument(&self, expr: &Expr) -> TokenStream {
        if self.generator.is_copy(&expr.ty) { self.owned(expr) } else { self.borrowed(expr) }
    }

    /// A part of a value, which `part` picks from a reference to the whole. The part of a temporary is cloned.
    pub(crate) fn project(&self, whole: &Expr, part: impl FnOnce(TokenStream) -> TokenStream) -> Code {
        let name = self.temporary("whole");
        let result = self.temporary("part");
        match self.expr(whole) {
            Code::Borrowed(whole) => Code::Borrowed(part(whole)),
            Code::Owned(whole) | Code::Slice(whole) => {
                let part = part(quote!(#name));
                Code::Owned(quote!(({ let #name = &#whole; let #result = #part.clone(); #result })))
            }
        }
    }
}
