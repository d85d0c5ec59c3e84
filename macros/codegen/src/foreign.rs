//! The conversions between a mirror and the Rust type that it stands for.
//!
//! The macro cannot see that type. So the code is spelled out by the mirror's types, and leaves the rest to
//! inference: `Borrow` and `From` cover `Box` and `Arc`, `iter` and `collect` any collection.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use treewright_dsl::program::{Binding, Field, Foreign, Form, FormKind, RustType, Shape, Type, TypeId};

use crate::Generator;
use crate::body::leave;
use crate::names::{ident, pack_path};
use crate::others::carried_type;

/// What an extern tree adds to its cache, and to its `Kind`.
pub(crate) fn origin_slot() -> (TokenStream, TokenStream) {
    let accessor = quote! {
        #[inline]
        fn origin(cache: &Self::Cache) -> Option<&rt::Origin> { Some(&cache.__origin) }
    };
    (quote!(__origin: rt::Origin), accessor)
}

/// A path that starts with a module is a pack's path. Any other is looked up where the macro stands.
pub(crate) fn rust_path(path: &str) -> TokenStream {
    if matches!(path, "Some" | "None") {
        let variant = ident(path);
        return quote!(#variant);
    }
    let is_local = !path.contains("::") || path.starts_with(char::is_uppercase);
    pack_path(&if is_local { format!("self::{path}") } else { path.to_owned() }, 1, Span::call_site())
}

/// A type, with `'s` for its lifetime.
fn rust_type(ty: &RustType, is_argument: bool) -> TokenStream {
    match ty {
        RustType::Lifetime { is_static: true } => quote!('static),
        RustType::Lifetime { is_static: false } => quote!('s),
        RustType::Unit => quote!(()),
        RustType::Reference(parts) => {
            let [lifetime, target] = parts.each_ref().map(|part| rust_type(part, true));
            quote!(&#lifetime #target)
        }
        RustType::Named(path, arguments) => {
            let path = match &**path {
                "String" | "Vec" | "Box" | "Option" if is_argument => {
                    rust_path(&format!("std::prelude::v1::{path}"))
                }
                _ if is_argument && !path.contains("::") && path.starts_with(char::is_lowercase) => {
                    rust_path(&format!("std::primitive::{path}"))
                }
                _ => rust_path(path),
            };
            let arguments: Vec<TokenStream> =
                arguments.iter().map(|argument| rust_type(argument, true)).collect();
            if arguments.is_empty() { path } else { quote!(#path<#(#arguments),*>) }
        }
    }
}

/// The part of the Rust value that holds a field.
pub(crate) fn theirs(field: &str) -> Ident {
    format_ident!("their_{field}")
}

/// A field of the mirror.
pub(crate) fn ours(field: &str) -> Ident {
    format_ident!("our_{field}")
}

/// The part of the Rust value that a `_` or a `[]` stands for.
pub(crate) fn unnamed(form: &Form) -> Ident {
    format_ident!("unnamed{}", form.range.start)
}

/// What the parts of a value are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// To read, with the [`unnamed`] ones too.
    Keep,
    Change,
}

/// A variant or struct, as a pattern or as a value.
pub(crate) fn compound(
    path: &str,
    top: bool,
    parts: Vec<(&Option<String>, TokenStream)>,
    rest: bool,
) -> TokenStream {
    let path = match path {
        "" => quote!(__Foreign),
        _ if top && !path.contains("::") => {
            let variant = ident(path);
            quote!(__Foreign::#variant)
        }
        _ => rust_path(path),
    };
    let parts = parts.into_iter().enumerate().map(|(position, (label, part))| match label {
        Some(label) => (ident(label).into_token_stream(), part),
        None => (Literal::usize_unsuffixed(position).into_token_stream(), part),
    });
    let (parts, rest) = (parts.map(|(label, part)| quote!(#label: #part,)), rest.then(|| quote!(..)));
    quote!(#path { #(#parts)* #rest })
}

/// Statements that take `subject` apart by a form, or else leave by `misfit`.
struct Destructuring {
    access: Access,
    misfit: TokenStream,
    temporaries: usize,
}

impl Destructuring {
    fn statements(&mut self, form: &Form, subject: &TokenStream, top: bool) -> TokenStream {
        let mut later = TokenStream::new();
        let pattern = self.pattern(form, top, &mut later);
        let misfit = &self.misfit;
        quote!(let #pattern = #subject else { #misfit }; #later)
    }

    fn pattern(&mut self, form: &Form, top: bool, later: &mut TokenStream) -> TokenStream {
        self.temporaries += 1;
        let temporary = format_ident!("part{}", self.temporaries);
        treewright_dsl::grow(|| match &form.kind {
            FormKind::Field(name) => theirs(name).into_token_stream(),
            FormKind::Any if self.access == Access::Keep => unnamed(form).into_token_stream(),
            FormKind::Any => quote!(_),
            FormKind::Bool(value) => quote!(#value),
            FormKind::Empty => {
                let (misfit, part) = (&self.misfit, unnamed(form));
                later.extend(quote!(if !#part.is_empty() { #misfit }));
                quote!(#part)
            }
            FormKind::Boxed(inner) => {
                let held = if self.access == Access::Change {
                    quote!(rt::Pointer::unshared(#temporary))
                } else {
                    quote!(&**#temporary)
                };
                later.extend(self.statements(inner, &held, false));
                quote!(#temporary)
            }
            FormKind::Compound { path, parts, rest } => {
                let parts = parts.iter().map(|(label, part)| (label, self.pattern(part, false, later)));
                compound(path, top, parts.collect(), *rest)
            }
        })
    }
}

pub(crate) fn destructure(
    form: &Form,
    value: TokenStream,
    access: Access,
    misfit: TokenStream,
) -> TokenStream {
    let subject = if access == Access::Change { quote!(&mut #value) } else { quote!(&#value) };
    Destructuring { access, misfit, temporaries: 0 }.statements(form, &subject, true)
}

impl Generator<'_> {
    pub(crate) fn mirror_impl(mut self, id: TypeId, foreign: &Foreign) -> TokenStream {
        self.borrows = foreign.ty.borrows();
        let definition = &self.program[id];
        let (name, place) = (ident(&definition.header.name), self.type_place(id));
        let (import, path) = (place.import(), place.code(&rust_type(&foreign.ty, false)));
        let (mut lifts, mut builds, mut patches) = (Vec::new(), Vec::new(), Vec::new());
        for (number, binding) in foreign.bindings.iter().enumerate() {
            let (pattern, form) = (self.mirror_pattern(id, number), self.form_place(id, number));
            let build = form.expr(&self.build(id, number, binding));
            lifts.push(form.expr(&self.lift_variant(id, number, binding)));
            builds.push(quote!(#pattern => #build,));
            let patch = form.expr(&self.patch(id, number, binding));
            patches.push(quote!(#pattern => #patch,));
        }
        let lifting = quote!(<'a>(foreign: &'a __Foreign<'s>, lifter: &mut rt::Lifter<'a, &'s str>));
        let lowering = quote!(lowerer: &rt::Lowerer<'_, &'s str>);
        let result = quote!(rt::Lowered<__Foreign<'s>>);
        let patch =
            quote!(fn patch(&self, old: &Self, original: &__Foreign<'s>, edited: bool, #lowering) -> #result);
        let impls = if definition.shape == Shape::Tree {
            let other = self.variant_path(id, foreign.bindings.len());
            let shell = quote!(lowerer.shell::<Self>(*our_token, our_children.len())?);
            let built = self.lower_other(id, foreign, &shell);
            let own = quote!(match old.kind() { #other { token, .. } if token == our_token => original.clone(), _ => #shell });
            let patched = self.lower_other(id, foreign, &own);
            let (lifted, traversal) = (self.lift_other(id, foreign), self.traversal());
            let (moving, opens_other) = (self.moving(id, foreign), self.opens_other(id));
            quote! {
                impl rt::ExternTree for #name { type Foreign = __Foreign<'static>; }

                impl<'s> rt::Mirrors<&'s str> for #name {
                    type Of = __Foreign<'s>;
                    #[inline] fn lift_declared #lifting -> Option<Self> where 's: 'a { #(#lifts;)* None }
                    fn lift_other #lifting -> Self where 's: 'a { #lifted }
                    fn build(&self, #lowering) -> #result { match self.kind() { #(#builds)* #built } }
                    #patch { match self.kind() { #(#patches)* #patched } }
                    #traversal #moving #opens_other
                }
            }
        } else {
            let patch = self.hides(&Type::Named(id)).then(|| quote!(#patch { match self { #(#patches)* } }));
            quote! {
                impl<'s> rt::Mirror<&'s str> for #name {
                    type Foreign = __Foreign<'s>;
                    fn lift #lifting -> Option<Self> where 's: 'a { #(#lifts;)* None }
                    fn lower(&self, #lowering) -> #result { match self { #(#builds)* } }
                    #patch
                }
            }
        };
        quote!(const _: () = { #import type __Foreign<'s> = #path; #impls };)
    }

    /// Matches a variant of the mirror, and binds [`ours`] of each field.
    pub(crate) fn mirror_pattern(self, id: TypeId, number: usize) -> TokenStream {
        let fields = self.program[id].variants[number].fields.iter().map(|field| {
            let (name, our) = (ident(&field.name), ours(&field.name));
            quote!(#name: #our)
        });
        let path = self.variant_path(id, number);
        quote!(#path { #(#fields),* })
    }

    /// A block that returns the mirror if the value is of this variant.
    fn lift_variant(self, id: TypeId, number: usize, binding: &Binding) -> TokenStream {
        let fields = &self.program[id].variants[number].fields;
        // What a shared pointer leads to may be reached again, and so may all within an enum or a record.
        let is_direct = self.program[id].shape == Shape::Tree
            && binding.children.is_none()
            && !binding.form.descendants().into_iter().any(|form| matches!(form.kind, FormKind::Boxed(_)));
        // Once a child has been lifted, nothing may turn the variant down, as the lifter counts on the parent to hold it.
        let is_tree = |field: &Field| self.program.shape(&field.ty) == Some(Shape::Tree);
        let (walked, plain): (Vec<&Field>, Vec<&Field>) =
            fields.iter().partition(|field| self.is_walked(&field.ty));
        let is_direct = is_direct && walked.iter().all(|field| is_tree(field) || self.is_nodes(&field.ty));
        let lifts = plain.iter().chain(&walked).map(|field| {
            let (our, their) = (ours(&field.name), theirs(&field.name));
            if is_children(binding, &field.name) {
                return quote!(let #our = lifter.nodes::<Self>(<Self as rt::Mirrors<&'s str>>::children_of(foreign)););
            }
            if !has_place(binding, &field.name) {
                return quote!(let #our = None;);
            }
            let lifted = if is_direct && self.is_walked(&field.ty) && !field.carried {
                self.held_nodes(&field.ty, &their)
            } else {
                self.lifted(carried_type(field).unwrap_or(&field.ty), &quote!(#their))
            };
            let lifted = self.field_place(id, number, &field.name).expr(&lifted);
            let lifted = if field.carried { quote!(#lifted.map(Some)) } else { lifted };
            quote!(let Some(#our) = #lifted else { lifter.expect_repeats(); break 'variant };)
        });
        let values: Vec<_> = fields.iter().map(|field| ours(&field.name)).map(|our| quote!(#our)).collect();
        let (parts, mirror) = (
            destructure(&binding.form, quote!(*foreign), Access::Read, quote!(break 'variant)),
            self.construct(id, number, &values),
        );
        let found = leave(quote!(return Some(#mirror)));
        quote!('variant: { #parts #(#lifts)* #found })
    }

    /// The mirror of a field that holds a node, or a list or an option of nodes, as an `Option`.
    fn held_nodes(self, ty: &Type, their: &Ident) -> TokenStream {
        let (rust, tree) = (self.ty(ty), self.ty(ty.parts().pop().unwrap_or(ty)));
        let held = |value: &Ident| quote!(lifter.held::<#tree>(::core::borrow::Borrow::borrow(#value), may_be_shared));
        let (whole, item) = (held(their), held(&format_ident!("item")));
        let lifted = match ty {
            Type::List(_) => quote!(#their.iter().map(|item| #item).collect::<#rust>()),
            Type::Option(_) => quote!(#their.as_ref().map(|item| #item)),
            _ => whole,
        };
        quote!(({
            use self::rt::{NotOwning as _, Owning as _};
            let may_be_shared = (&rt::Field::<<#tree as rt::Mirrors<&'s str>>::Of, _>::of(#their)).reach().is_none();
            Some(#lifted)
        }))
    }

    /// Whether this is a list or an option of nodes.
    fn is_nodes(self, ty: &Type) -> bool {
        matches!(ty, Type::List(inner) | Type::Option(inner) if self.program.shape(inner) == Some(Shape::Tree))
    }

    /// The mirror of a borrowed Rust value, as an `Option`.
    pub(crate) fn lifted(self, ty: &Type, value: &TokenStream) -> TokenStream {
        let (rust, item) = (self.ty(ty), quote!(item));
        let borrowed = quote!(::core::borrow::Borrow::borrow(#value));
        match (ty, self.program.shape(ty)) {
            (_, Some(Shape::Tree)) => quote!(Some(lifter.node::<#rust>(#borrowed))),
            (_, Some(Shape::Extern)) => quote!(Some(<#rust>::from(::core::clone::Clone::clone(#value)))),
            (_, Some(_)) => quote!(<#rust as rt::Mirror<&'s str>>::lift(#borrowed, lifter)),
            (Type::Int, _) => quote!(i64::try_from(*#value).ok()),
            (Type::Float, _) => quote!(Some(rt::Float(f64::from(*#value)))),
            (Type::Str, _) => {
                let note = quote!(use self::rt::{IsBorrowed as _, IsOwned as _}; (&rt::Borrowing(#value)).note(lifter););
                let note = self.borrows.then_some(note);
                quote!(({
                    use self::rt::{IsOtherText as _, IsString as _};
                    #note
                    Some((&rt::Borrowing(#value)).lift(lifter))
                }))
            }
            (Type::List(inner), _) => {
                let inner = self.lifted(inner, &item);
                quote!(#value.iter().map(|#item| #inner).collect::<Option<#rust>>())
            }
            (Type::Option(inner), _) => {
                let inner = self.lifted(inner, &item);
                quote!((match #value { Some(#item) => #inner.map(Some), None => Some(None) }))
            }
            (Type::Tuple(types), _) => {
                let names: Vec<Ident> = (0..types.len()).map(|at| format_ident!("item{at}")).collect();
                let parts = types.iter().zip(&names).map(|(ty, name)| self.lifted(ty, &quote!(#name)));
                quote!((match #value { (#(#names),*) => (|| Some((#(#parts?),*)))() }))
            }
            _ => quote!(Some(*#value)),
        }
    }

    /// The Rust value for a borrowed part of the mirror. It returns early with an error.
    pub(crate) fn lowered(self, ty: &Type, value: &TokenStream) -> TokenStream {
        let (item, from) = (quote!(item), quote!(::core::convert::From::from));
        match (ty, self.program.shape(ty)) {
            (_, Some(Shape::Tree)) => quote!(#from(lowerer.lower(#value)?)),
            (_, Some(Shape::Extern)) => quote!(#from(::core::clone::Clone::clone(#value))),
            (_, Some(_)) => quote!(#from(rt::Mirror::lower(#value, lowerer)?)),
            (Type::Int, _) => quote!(rt::narrow(*#value)?),
            (Type::Float, _) => quote!(rt::FromFloat::from_float(*#value)?),
            (Type::Str, _) if self.borrows => quote!(rt::Text::lower(#value, lowerer)?),
            (Type::Str, _) => quote!(#from(&**#value)),
            (Type::List(inner), _) => {
                let inner = self.lowered(inner, &item);
                quote!(rt::lower_each(#value, |#item| rt::done(#inner))?)
            }
            (Type::Option(inner), _) => {
                let inner = self.lowered(inner, &item);
                quote!(match #value { Some(#item) => Some(#inner), None => None })
            }
            (Type::Tuple(types), _) => {
                let names: Vec<Ident> = (0..types.len()).map(|at| format_ident!("item{at}")).collect();
                let parts = types.iter().zip(&names).map(|(ty, name)| self.lowered(ty, &quote!(#name)));
                quote!(match #value { (#(#names),*) => (#(#parts),*) })
            }
            _ => quote!(*#value),
        }
    }

    /// A new Rust value of a variant, as a `Result`.
    fn build(self, id: TypeId, number: usize, binding: &Binding) -> TokenStream {
        let variant = &self.program[id].variants[number];
        let name = &variant.name;
        match &binding.build {
            Some(constructor) => {
                let constructor = rust_path(constructor);
                let placed = variant.fields.iter().filter(|field| has_place(binding, &field.name));
                let arguments = placed.map(|field| self.lowered_field(id, number, &field.name));
                quote!(rt::Built::<__Foreign<'s>>::lowered(#constructor(#(#arguments),*)))
            }
            None if binding.can_build() => {
                with_children(binding, &self.filled(id, number, &binding.form, true))
            }
            None => quote!(Err(rt::unbuildable(#name))),
        }
    }

    fn lowered_field(self, id: TypeId, number: usize, name: &str) -> TokenStream {
        let fields = &self.program[id].variants[number].fields;
        let lowered = fields.iter().find(|field| field.name == name).map(|field| self.lowered_anew(field));
        self.field_place(id, number, name).expr(&lowered.unwrap_or_default())
    }

    /// The Rust value for [`ours`] of a field.
    pub(crate) fn lowered_anew(self, field: &Field) -> TokenStream {
        let (our, name) = (ours(&field.name), &field.name);
        match carried_type(field) {
            Some(content) => self.lowered(content, &quote!(rt::present(#our, #name)?)),
            None => self.lowered(&field.ty, &quote!(#our)),
        }
    }

    fn filled(self, id: TypeId, number: usize, form: &Form, top: bool) -> TokenStream {
        let filled = |inner| treewright_dsl::grow(|| self.filled(id, number, inner, false));
        match &form.kind {
            FormKind::Field(name) => self.lowered_field(id, number, name),
            FormKind::Any | FormKind::Empty => quote!(::core::default::Default::default()),
            FormKind::Bool(value) => quote!(#value),
            FormKind::Boxed(inner) => {
                let inner = filled(inner);
                quote!(::core::convert::From::from(#inner))
            }
            FormKind::Compound { path, parts, .. } => {
                compound(path, top, parts.iter().map(|(label, part)| (label, filled(part))).collect(), false)
            }
        }
    }
}

/// Only a carried field may have none.
pub(crate) fn has_place(binding: &Binding, field: &str) -> bool {
    binding.places().any(|(name, _)| name == field)
}

pub(crate) fn is_children(binding: &Binding, field: &str) -> bool {
    binding.children.as_ref().is_some_and(|(name, _)| name == field)
}

pub(crate) fn with_children(binding: &Binding, value: &TokenStream) -> TokenStream {
    match binding.children.as_ref().map(|(field, _)| ours(field)) {
        Some(children) => quote!(lowerer.with_children::<Self>(#value, lowerer.each(#children)?)),
        None => quote!(rt::done(#value)),
    }
}
