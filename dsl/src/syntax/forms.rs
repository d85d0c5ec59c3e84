//! How an `extern tree`, `extern enum` or `extern record` lies in a Rust type that already exists.

use std::ops::Range;

/// The Rust type that a declared type mirrors. Ranges count the bytes of the declaration's file.
#[derive(Clone, Debug)]
pub struct Foreign {
    /// The type.
    pub ty: RustType,
    /// One for each variant. A tree's last variant, `Other`, has none.
    pub bindings: Vec<Binding>,
    /// Whether it is a struct around an enum, with a field of its own for each that the tree carries.
    pub is_wrapper: bool,
    /// Whether the declaration says what `Other` holds.
    pub declares_other: bool,
}

/// A type of the host. All of its lifetimes but `'static` are one.
#[derive(Clone, Debug)]
pub enum RustType {
    /// A path with its arguments.
    Named(String, Vec<RustType>),
    /// An argument that is a lifetime, which may be `'static`.
    Lifetime {
        /// Whether it is.
        is_static: bool,
    },
    /// A reference, after its lifetime.
    Reference(Box<[RustType; 2]>),
    /// `()`
    Unit,
}

impl RustType {
    /// Whether it has a lifetime other than `'static`.
    pub fn borrows(&self) -> bool {
        match self {
            Self::Named(_, arguments) => arguments.iter().any(Self::borrows),
            Self::Lifetime { is_static } => !is_static,
            Self::Reference(parts) => parts.iter().any(Self::borrows),
            Self::Unit => false,
        }
    }
}

/// Where the fields of one variant are in the Rust type.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The Rust values that are of this variant.
    pub form: Form,
    /// The field that takes the node's children, as the host lists them.
    pub children: Option<(String, Range<usize>)>,
    /// The path of a function that makes the Rust value from the fields.
    pub build: Option<String>,
}

impl Binding {
    /// Each name that stands for a field, with its place.
    pub fn places(&self) -> impl Iterator<Item = (&str, &Range<usize>)> {
        let in_form = self.form.descendants().into_iter().filter_map(|form| match &form.kind {
            FormKind::Field(name) => Some((&**name, &form.range)),
            _ => None,
        });
        in_form.chain(self.children.iter().map(|(name, range)| (&**name, range)))
    }

    /// Whether the fields are enough to make a Rust value.
    pub fn can_build(&self) -> bool {
        let is_partial = |form: &Form| matches!(form.kind, FormKind::Compound { rest: true, .. });
        self.build.is_some() || !self.form.descendants().into_iter().any(is_partial)
    }
}

/// A Rust pattern, in which names stand for a variant's fields.
#[derive(Clone, Debug)]
pub struct Form {
    /// What it matches.
    pub kind: FormKind,
    /// Its place.
    pub range: Range<usize>,
}

/// The sorts of [`Form`].
#[derive(Clone, Debug)]
pub enum FormKind {
    /// A field of the variant.
    Field(String),
    /// `_`: anything. A new value has the default here.
    Any,
    /// `[]`: an empty collection.
    Empty,
    /// `true` or `false`.
    Bool(bool),
    /// `box form`: what a `Box` holds.
    Boxed(Box<Form>),
    /// A Rust variant or struct.
    Compound {
        /// Its path. At the top of a binding, a variant of the Rust type, or nothing for the type itself.
        path: String,
        /// Its parts, each with its name if they are in braces.
        parts: Vec<(Option<String>, Form)>,
        /// Whether `..` stands for further parts.
        rest: bool,
    },
}

impl Form {
    /// This form and all within it.
    pub fn descendants(&self) -> Vec<&Form> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(form) = pending.pop() {
            found.push(form);
            match &form.kind {
                FormKind::Boxed(inner) => pending.push(inner),
                FormKind::Compound { parts, .. } => pending.extend(parts.iter().rev().map(|(_, part)| part)),
                _ => {}
            }
        }
        found
    }
}
