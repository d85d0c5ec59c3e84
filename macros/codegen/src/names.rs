//! What the language's names, types and doc comments are in Rust.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use treewright_dsl::program::{Header, InferenceId, PackId, Shape, Type, TypeId};

use crate::Generator;

const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else",
    "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro",
    "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait",
    "true", "try", "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// A name as a Rust identifier. The few keywords that cannot be raw get an underscore, and so do the names
/// that they would then be mistaken for.
pub(crate) fn ident(name: &str) -> Ident {
    match name.trim_end_matches('_') {
        "self" | "super" | "crate" | "Self" | "" => format_ident!("{name}_"),
        _ if KEYWORDS.contains(&name) => Ident::new_raw(name, Span::call_site()),
        _ => Ident::new(name, Span::call_site()),
    }
}

/// The path of an imported pack, as seen from `depth` modules below the macro's place.
pub fn pack_path(path: &str, depth: usize, span: Span) -> TokenStream {
    let segments = path.split("::").map(|segment| {
        let mut segment = if matches!(segment, "self" | "super" | "crate") {
            Ident::new(segment, span)
        } else {
            ident(segment)
        };
        segment.set_span(span);
        segment
    });
    let up = (0..depth).map(|_| quote_spanned!(span=> super::));
    match path.split("::").next() {
        Some("crate") => quote_spanned!(span=> #(#segments)::*),
        Some("self") if depth > 0 => {
            let segments = segments.skip(1);
            quote_spanned!(span=> #(#up)* #(#segments)::*)
        }
        Some("self" | "super") => quote_spanned!(span=> #(#up)* #(#segments)::*),
        _ => quote_spanned!(span=> #(::#segments)*),
    }
}

/// A number that stands for these names. Its top bit is set, which no key made at run time has.
pub fn hash(names: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    names.hash(&mut hasher);
    hasher.finish() | 1 << 63
}

/// A doc comment for rustdoc, which would compile the code blocks in it as Rust.
pub(crate) fn doc(text: &str, fallback: &str) -> TokenStream {
    let mut lines: Vec<String> = Vec::new();
    let mut fenced = false;
    let text = if text.is_empty() { format!("`{fallback}`") } else { text.replace(changes_direction, "") };
    for line in text.lines() {
        let fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        fenced ^= fence;
        lines.push(match line.trim_start() {
            _ if fence => if fenced { "```text" } else { "```" }.to_owned(),
            code if !fenced && (line.starts_with("    ") || line.starts_with('\t')) => {
                format!("`` {code} ``")
            }
            _ => line.to_owned(),
        });
    }
    quote!(#(#[doc = #lines])*)
}

/// rustc refuses a comment that holds one of these.
fn changes_direction(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// What the pack keeps to itself stays within the crate, where Rust code may still use it.
pub(crate) fn visibility(header: &Header) -> TokenStream {
    if header.public { quote!(pub) } else { quote!(pub(crate)) }
}

/// Excuses a function that takes as many parameters as the rule file gave it. Where this is forbidden, so is that.
pub(crate) fn wide(parameters: usize) -> Option<TokenStream> {
    (parameters > 7).then(|| quote!(#[cfg_attr(clippy, allow(clippy::too_many_arguments))]))
}

/// The doc comment and visibility of an item.
pub(crate) fn preamble(header: &Header) -> TokenStream {
    let doc = doc(&header.doc, &header.name);
    let visibility = visibility(header);
    quote!(#doc #visibility)
}

impl Generator<'_> {
    pub(crate) fn key(self, header: &Header) -> u64 {
        hash(&[&self.program[header.pack].key, &header.name])
    }

    /// The way from `from` to the module of a pack that it imports, directly or not.
    fn route(self, from: PackId, to: PackId) -> Option<TokenStream> {
        if from == to {
            return Some(TokenStream::new());
        }
        self.program[from].imports.iter().enumerate().find_map(|(number, (_, import))| {
            let alias = format_ident!("__import{number}");
            let rest = self.route(*import, to)?;
            Some(quote!(#alias::#rest))
        })
    }

    /// The path of something generated for an item.
    pub(crate) fn beside(self, header: &Header, name: &Ident) -> TokenStream {
        let route = self.route(self.program.root(), header.pack);
        quote!(#route #name)
    }

    pub(crate) fn path(self, header: &Header) -> TokenStream {
        self.beside(header, &ident(&header.name))
    }

    pub(crate) fn theory(self, id: InferenceId) -> TokenStream {
        let header = &self.program[id].header;
        self.beside(header, &format_ident!("__Theory{}", header.name))
    }

    /// The Rust path that matches or builds a variant.
    pub(crate) fn variant_path(self, id: TypeId, variant: usize) -> TokenStream {
        let definition = &self.program[id];
        let header = &definition.header;
        let name = ident(&definition.variants[variant].name);
        let owner = match definition.shape {
            Shape::Record => return self.path(header),
            Shape::Tree => self.beside(header, &format_ident!("{}Kind", header.name)),
            _ => self.path(header),
        };
        quote!(#owner::#name)
    }

    /// A variant built from a value for each field.
    pub(crate) fn construct(self, id: TypeId, variant: usize, values: &[TokenStream]) -> TokenStream {
        let definition = &self.program[id];
        let owner = self.path(&definition.header);
        let declared = &definition.variants[variant];
        if definition.shape == Shape::Enum {
            let path = self.variant_path(id, variant);
            let names = declared.fields.iter().map(|field| ident(&field.name));
            return if values.is_empty() { path } else { quote!((#path { #(#names: #values),* })) };
        }
        let name = if definition.shape == Shape::Record { "new" } else { &declared.name };
        let complete = declared.fields.iter().all(|field| field.default.is_none());
        let constructor = if complete { ident(name) } else { format_ident!("__{name}") };
        quote!(#owner::#constructor(#(#values),*))
    }

    pub(crate) fn ty(self, ty: &Type) -> TokenStream {
        let parts = ty.parts().into_iter().map(|part| self.ty(part));
        match ty {
            Type::Bool => quote!(bool),
            Type::Int => quote!(i64),
            Type::Float => quote!(rt::Float),
            Type::Str => quote!(rt::Str),
            Type::Named(id) => self.path(&self.program[*id].header),
            Type::Facts(id) => self.path(&self.program[*id].header),
            Type::List(_) => quote!(rt::List<#(#parts)*>),
            Type::Set(_) if self.program.is_id_set(ty) => quote!(rt::IdSet<#(#parts)*>),
            Type::Set(_) => quote!(rt::Set<#(#parts)*>),
            Type::Map(..) => quote!(rt::Map<#(#parts),*>),
            Type::Option(_) => quote!(Option<#(#parts)*>),
            Type::Tuple(_) | Type::Unknown => quote!((#(#parts),*)),
        }
    }

    /// The Rust type of what `for` yields from a collection.
    pub(crate) fn element_type(self, collection: &Type) -> Option<TokenStream> {
        collection.element(self.program).map(|element| self.ty(&element))
    }

    /// Whether values of the type are passed and bound by value. All others go by reference.
    pub(crate) fn is_copy(self, ty: &Type) -> bool {
        match self.program.definition(ty) {
            Some(definition) if definition.shape == Shape::Enum => {
                definition.variants.iter().all(|variant| variant.fields.is_empty())
            }
            Some(definition) => definition.shape == Shape::Id,
            None => matches!(ty, Type::Bool | Type::Int | Type::Float),
        }
    }

    pub(crate) fn parameter_type(self, ty: &Type) -> TokenStream {
        let rust = self.ty(ty);
        if self.is_copy(ty) { rust } else { quote!(&#rust) }
    }
}
