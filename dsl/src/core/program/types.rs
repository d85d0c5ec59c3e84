use super::{Foreign, FunctionId, Header, InferenceId, Program, TypeId};
use crate::core::Expr;

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `Bool`
    Bool,
    /// `Int`: 64 bits, signed.
    Int,
    /// `Float`: 64 bits.
    Float,
    /// `Str`
    Str,
    /// A declared type.
    Named(TypeId),
    /// A set of facts.
    Facts(InferenceId),
    /// `[T]`
    List(Box<Type>),
    /// `Set<T>`
    Set(Box<Type>),
    /// `Map<K, V>`
    Map(Box<Type>, Box<Type>),
    /// `Option<T>`
    Option(Box<Type>),
    /// `(A, B)`
    Tuple(Vec<Type>),
    /// Stands in after an error, and agrees with every type. No value of a checked program has it.
    Unknown,
}

impl Type {
    /// The types that this one is built from.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Self::List(inner) | Self::Set(inner) | Self::Option(inner) => vec![inner],
            Self::Map(key, value) => vec![key, value],
            Self::Tuple(parts) => parts.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether no part of it is [`Unknown`](Self::Unknown).
    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.parts().into_iter().all(Self::is_known)
    }

    /// What `for` yields from a value of this type. A map yields pairs.
    pub fn element(&self, program: &Program) -> Option<Type> {
        match self {
            Self::List(inner) | Self::Set(inner) | Self::Option(inner) => Some((**inner).clone()),
            Self::Map(key, value) => Some(Self::Tuple(vec![(**key).clone(), (**value).clone()])),
            Self::Facts(inference) => Some(program[*inference].fact.clone()),
            Self::Unknown => Some(Self::Unknown),
            _ => None,
        }
    }
}

/// A declared type.
#[derive(Debug)]
pub struct TypeDef {
    /// Its name and place.
    pub header: Header,
    /// What sort of type it is.
    pub shape: Shape,
    /// Its variants. A record has one, of its own name; ids and extern types have none.
    pub variants: Vec<Variant>,
    /// For a tree, the kind number of its first variant. It does not depend on who imports the tree.
    pub first_kind: u32,
    /// The Rust type that it mirrors, if it is an `extern` tree, enum or record.
    pub foreign: Option<Foreign>,
    /// What can make a value of it large. A node counts as small.
    pub bulk: Bulk,
    /// For a tree, its eager properties that are strings or lists.
    pub growing: Vec<FunctionId>,
}

impl TypeDef {
    /// The fields that it carries. Each variant ends in them.
    pub fn carried(&self) -> &[Field] {
        self.variants.first().map_or(&[], |variant| &variant.fields[variant.compared().len()..])
    }
}

/// What a value can hold, outside its nodes, that makes it large.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bulk {
    /// Nothing.
    #[default]
    None,
    /// Strings.
    Text,
    /// Collections, whose elements may be one large value many times over.
    Collections,
}

/// The sorts of declared type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Shared nodes, which rules rewrite.
    Tree,
    /// A plain value with variants.
    Enum,
    /// A plain value with fields.
    Record,
    /// A number that is only an identity.
    Id,
    /// A type of the host.
    Extern,
}

/// One form of a tree, an enum or a record.
#[derive(Debug)]
pub struct Variant {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The fields, in order.
    pub fields: Vec<Field>,
    /// Two fields that a pattern tries as they are, and then the other way round.
    pub commutative: Option<(usize, usize)>,
    /// Whether its different nodes are never equal in a search.
    pub constant: bool,
    /// Whether it can hold more than one node.
    pub branches: bool,
}

impl Variant {
    /// Its fields but for those that are carried.
    pub fn compared(&self) -> &[Field] {
        &self.fields[..self.fields.partition_point(|field| !field.carried)]
    }

    /// Whether each of those is one node of this tree.
    pub fn has_only_children(&self, tree: TypeId) -> bool {
        self.compared().iter().all(|field| field.ty == Type::Named(tree))
    }

    /// The position of a field.
    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

/// A field of a variant.
#[derive(Debug)]
pub struct Field {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The type.
    pub ty: Type,
    /// The constant that stands where the field is left out.
    pub default: Option<Expr>,
    /// Whether a value that is stored here is paid for by its size.
    pub weighed: bool,
    /// Whether it is no part of equality. Its type is then an option.
    pub carried: bool,
}

impl Program {
    /// The sort of a declared type.
    pub fn shape(&self, ty: &Type) -> Option<Shape> {
        self.definition(ty).map(|definition| definition.shape)
    }

    /// The declaration of a declared type.
    pub fn definition(&self, ty: &Type) -> Option<&TypeDef> {
        if let Type::Named(id) = ty { Some(&self[*id]) } else { None }
    }

    /// The fields that a value of this type carries.
    pub fn carried(&self, ty: &Type) -> &[Field] {
        self.definition(ty).map_or(&[], TypeDef::carried)
    }

    /// Whether a value of this type can be or hold a node.
    pub fn holds_nodes(&self, ty: &Type) -> bool {
        self.holds(ty, |held| self[held].shape == Shape::Tree)
    }

    /// Whether two equal nodes of a tree may differ: in what they carry, or in their Rust values.
    pub fn hides_parts(&self, tree: TypeId) -> bool {
        self.holds(&Type::Named(tree), |held| {
            !self[held].carried().is_empty() || self[held].foreign.is_some()
        })
    }

    /// Whether this is a set of ids, which is a bitset and iterates in ascending order.
    pub fn is_id_set(&self, ty: &Type) -> bool {
        matches!(ty, Type::Set(inner) if self.shape(inner) == Some(Shape::Id))
    }

    /// Whether a value of this type can hold one of a declared type that passes `test`, at any depth.
    pub fn holds(&self, ty: &Type, test: impl Fn(TypeId) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![ty], vec![false; self.types.len()]);
        while let Some(ty) = pending.pop() {
            match ty {
                Type::Named(id) if test(*id) => return true,
                Type::Named(id) if !std::mem::replace(&mut seen[id.0], true) => {
                    pending.extend(
                        self[*id].variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.ty),
                    );
                }
                _ => pending.extend(ty.parts()),
            }
        }
        false
    }

    /// A type as it is written.
    pub fn type_name(&self, ty: &Type) -> String {
        let parts: Vec<String> = ty.parts().iter().map(|part| self.type_name(part)).collect();
        let parts = parts.join(", ");
        match ty {
            Type::Bool => "Bool".into(),
            Type::Int => "Int".into(),
            Type::Float => "Float".into(),
            Type::Str => "Str".into(),
            Type::Named(id) => self[*id].header.name.clone(),
            Type::Facts(id) => self[*id].header.name.clone(),
            Type::List(_) => format!("[{parts}]"),
            Type::Set(_) => format!("Set<{parts}>"),
            Type::Map(..) => format!("Map<{parts}>"),
            Type::Option(_) => format!("Option<{parts}>"),
            Type::Tuple(_) => format!("({parts})"),
            Type::Unknown => "_".into(),
        }
    }
}
