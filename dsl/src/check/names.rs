//! Finds what a name means. A pack's own names win over those that it imports.

use std::collections::BTreeMap;

use super::declare::is_lower_case;
use super::{Checker, did_you_mean, plural};
use crate::program::{
    BatchId, ContextId, FunctionId, FunctionKind, Header, InferenceId, LoweringRuleId, PackId, PipelineId,
    RuleId, Type, TypeId,
};
use crate::syntax::ast::{self, Path};

/// The types that need no declaration, with the number of their parameters.
pub(super) const BUILT_IN_TYPES: [(&str, usize); 6] =
    [("Bool", 0), ("Int", 0), ("Str", 0), ("Set", 1), ("Map", 2), ("Option", 1)];

/// A built-in type whose name a pack may take for its own.
const FLOAT: &str = "Float";

/// The names of the types that need no declaration.
pub(crate) fn built_in_types() -> impl Iterator<Item = &'static str> {
    BUILT_IN_TYPES.map(|(name, _)| name).into_iter().chain([FLOAT])
}

const MAX_TYPE_PARTS: usize = 100;

/// The functions that are used without brackets.
pub(super) const CONSTANTS: [FunctionKind; 2] = [FunctionKind::Const, FunctionKind::Param];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Entity {
    Type(TypeId),
    Inference(InferenceId),
    Function(FunctionId),
    Rule(RuleId),
    LoweringRule(LoweringRuleId),
    Context(ContextId),
    Batch(BatchId),
    Pipeline(PipelineId),
}

impl Entity {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Type(_) | Self::Inference(_) => "type",
            Self::Function(_) => "function",
            Self::Rule(_) => "rule",
            Self::LoweringRule(_) => "rule of a lowering",
            Self::Context(_) => "context",
            Self::Batch(_) => "batch",
            Self::Pipeline(_) => "pipeline",
        }
    }
}

#[derive(Default)]
pub(super) struct Namespace {
    pub(super) items: BTreeMap<String, Entity>,
    pub(super) variants: BTreeMap<String, Vec<(TypeId, usize)>>,
}

impl Checker {
    pub(super) fn header(&self, entity: Entity) -> &Header {
        let program = &self.program;
        match entity {
            Entity::Type(id) => &program[id].header,
            Entity::Inference(id) => &program[id].header,
            Entity::Function(id) => &program[id].header,
            Entity::Rule(id) => &program[id].header,
            Entity::LoweringRule(id) => &program[id].header,
            Entity::Context(id) => &program[id].header,
            Entity::Batch(id) => &program[id].header,
            Entity::Pipeline(id) => &program[id].header,
        }
    }

    /// The packs in which to look for a path, the nearest first. A pack is qualified by its path's last word.
    fn packs_for(&self, path: &Path) -> Vec<PackId> {
        let own = self.program.root();
        let imports = self.program[own].imports.iter();
        match &path.qualifier {
            None => [own].into_iter().chain(imports.map(|(_, pack)| *pack)).collect(),
            Some(qualifier) => imports
                .filter(|(rust_path, _)| rust_path.rsplit("::").next() == Some(&qualifier.text))
                .map(|(_, pack)| *pack)
                .collect(),
        }
    }

    fn visible(&self, entity: Entity) -> bool {
        self.header(entity).public || self.header(entity).pack == self.program.root()
    }

    pub(super) fn find(&mut self, path: &Path) -> Option<Entity> {
        let found = self
            .packs_for(path)
            .into_iter()
            .filter_map(|pack| self.namespaces[pack.0].items.get(&path.name.text));
        let found: Vec<Entity> = found.copied().filter(|entity| self.visible(*entity)).collect();
        let first = *found.first()?;
        if self.header(first).pack != self.program.root() && found.iter().any(|other| *other != first) {
            let name = &path.name.text;
            let help = format!("say which, as in `pack::{name}`, with the last word of its `use`");
            self.error_with_help(&path.name.range, format!("more than one imported pack has `{name}`"), help);
        }
        Some(first)
    }

    /// Finds a function of one of these kinds.
    pub(super) fn find_function(&mut self, path: &Path, kinds: &[FunctionKind]) -> Option<FunctionId> {
        let Entity::Function(id) = self.find(path)? else { return None };
        kinds.contains(&self.program[id].kind).then_some(id)
    }

    /// Finds an item of a sort that passes `fits`, or else reports that there is no `wanted` of this name.
    pub(super) fn resolve(&mut self, path: &Path, wanted: &str, fits: fn(Entity) -> bool) -> Option<Entity> {
        let found = self.find(path).filter(|entity| fits(*entity));
        match found {
            Some(entity) => self.note_item(path, entity),
            None => self.not_found(path, wanted, fits, &[]),
        }
        found
    }

    /// Reports a path that names no `wanted`, with the nearest name that passes `fits` or is in `others`.
    pub(super) fn not_found(&mut self, path: &Path, wanted: &str, fits: fn(Entity) -> bool, others: &[&str]) {
        let name = &*path.name.text;
        if self.has_given_up() || self.losses.may_hold(name) {
            return;
        }
        if let Some(other) = self.find(path) {
            return self.error(&path.name.range, format!("`{name}` is a {}, not a {wanted}", other.noun()));
        }
        let packs = self.packs_for(path);
        let items = packs.iter().flat_map(|pack| &self.namespaces[pack.0].items);
        let candidates =
            items.filter(|(_, entity)| fits(**entity) && self.visible(**entity)).map(|(name, _)| &**name);
        let help = if packs.iter().any(|pack| self.namespaces[pack.0].items.contains_key(name)) {
            Some("an imported pack has it, but not as `pub`".to_owned())
        } else {
            did_you_mean(name, candidates.chain(others.iter().copied()))
        };
        match &path.qualifier {
            Some(qualifier) if packs.is_empty() => {
                self.error(&qualifier.range, format!("no imported pack is called `{}`", qualifier.text));
            }
            _ => self.report(self.span(&path.name.range), format!("unknown {wanted} `{name}`"), help),
        }
    }

    /// The variants that a path can mean. One of the expected type wins, so that two types may share a name.
    pub(super) fn variant_candidates(
        &mut self,
        path: &Path,
        expected: Option<&Type>,
    ) -> Vec<(TypeId, usize)> {
        let qualifier = path.qualifier.as_ref().map(|name| Path { qualifier: None, name: name.clone() });
        let owner = match (qualifier.and_then(|qualifier| self.find(&qualifier)), expected) {
            (Some(Entity::Type(owner)), _) => Some(owner),
            (_, Some(Type::Named(owner))) if path.qualifier.is_none() => Some(*owner),
            _ => None,
        };
        let own = owner.and_then(|owner| {
            let namesakes =
                self.namespaces[self.program[owner].header.pack.0].variants.get(&path.name.text)?;
            namesakes.get(namesakes.binary_search_by_key(&owner, |(owner, _)| *owner).ok()?)
        });
        if let Some(variant) = own {
            return vec![*variant];
        }
        if self.losses.variants.contains(&path.name.text) {
            return Vec::new();
        }
        let mut found: Vec<(TypeId, usize)> = Vec::new();
        for pack in self.packs_for(path) {
            let variants = self.namespaces[pack.0].variants.get(&path.name.text).into_iter().flatten();
            found.extend(variants.filter(|(owner, _)| self.visible(Entity::Type(*owner))));
            if pack == self.program.root() && !found.is_empty() {
                break;
            }
        }
        found
    }

    /// The one variant that a path means, or `None` after an error.
    pub(super) fn variant(&mut self, path: &Path, expected: Option<&Type>) -> Option<(TypeId, usize)> {
        let (name, found) = (&*path.name.text, self.variant_candidates(path, expected));
        match found[..] {
            [only] => {
                self.note_variant(path, only);
                return Some(only).filter(|(owner, _)| !self.unreadable.contains(&Entity::Type(*owner)));
            }
            [] if self.has_given_up() || self.may_be_lost_variant(name, expected) => {}
            [] => self.unknown_variant(path, expected),
            _ if expected == Some(&Type::Unknown) => {}
            [(first, _), ..] => {
                let owners: Vec<String> =
                    found.iter().map(|(owner, _)| self.show(&Type::Named(*owner))).collect();
                let help = format!("say which, as in `{}::{name}`", self.program[first].header.name);
                self.error_with_help(
                    &path.name.range,
                    format!("`{name}` is a variant of {}", owners.join(" and ")),
                    help,
                );
            }
        }
        None
    }

    /// The very name of a variant may be what a broken type lacks, so only a known type rules that out.
    fn may_be_lost_variant(&self, name: &str, expected: Option<&Type>) -> bool {
        self.losses.may_hold(name)
            || self.losses.variants.contains(name)
            || !(self.losses.variants.is_empty() || matches!(expected, Some(Type::Named(_))))
    }

    fn unknown_variant(&mut self, path: &Path, expected: Option<&Type>) {
        let name = &*path.name.text;
        let unqualified = Path { qualifier: None, name: path.name.clone() };
        if let Some(qualifier) = &path.qualifier
            && !self.variant_candidates(&unqualified, None).is_empty()
        {
            return self.error(&path.name.range, format!("`{}` has no variant `{name}`", qualifier.text));
        }
        let namespaces = self.packs_for(&unqualified).into_iter().map(|pack| &self.namespaces[pack.0]);
        let is_constant = |entity: &Entity| matches!(entity, Entity::Function(id) if CONSTANTS.contains(&self.program[*id].kind));
        let constants =
            namespaces.clone().flat_map(|names| &names.items).filter(|(_, entity)| is_constant(entity));
        let all = namespaces.flat_map(|names| names.variants.keys()).chain(constants.map(|(name, _)| name));
        let own = expected.and_then(|ty| self.program.definition(ty)).into_iter().flat_map(|ty| &ty.variants);
        let near = did_you_mean(name, own.map(|variant| &*variant.name))
            .or_else(|| did_you_mean(name, all.map(|name| &**name).chain(["Some", "None"])));
        let help = match self.find(path) {
            Some(Entity::Function(_)) => {
                Some(format!("`{name}` is a function; to match by it, declare a `pattern` that calls it"))
            }
            Some(other) => Some(format!("`{name}` is a {}", other.noun())),
            None if is_lower_case(name) => {
                let patterns = self.program.functions.iter().filter(|one| one.kind == FunctionKind::Pattern);
                did_you_mean(name, patterns.map(|pattern| &*pattern.header.name)).or(near)
            }
            None => near,
        };
        self.report(self.span(&path.name.range), format!("unknown variant `{name}`"), help);
    }

    pub(super) fn ty(&mut self, ty: &ast::Type) -> Type {
        let resolved = crate::grow(|| match &ty.kind {
            ast::TypeKind::Unread => Type::Unknown,
            ast::TypeKind::List(inner) => Type::List(Box::new(self.ty(inner))),
            ast::TypeKind::Tuple(parts) => {
                self.check_tuple(&ty.range, parts.len());
                Type::Tuple(parts.iter().map(|part| self.ty(part)).collect())
            }
            ast::TypeKind::Named(path, arguments) => {
                let arguments: Vec<Type> = arguments.iter().map(|argument| self.ty(argument)).collect();
                self.named_type(path, arguments)
            }
        });
        if self.check_size(&ty.range, &resolved) { resolved } else { Type::Unknown }
    }

    /// Whether a type is of a size to work with. Each `let` of a pair could otherwise double it.
    pub(super) fn check_size(&mut self, range: &std::ops::Range<usize>, ty: &Type) -> bool {
        fn size(ty: &Type) -> usize {
            1 + ty.parts().into_iter().map(size).sum::<usize>()
        }
        let fits = size(ty) <= MAX_TYPE_PARTS;
        if !fits {
            let message = format!("this type has more parts than the limit of {MAX_TYPE_PARTS}");
            self.error_with_help(range, message, "declare a `record`");
        }
        fits
    }

    pub(super) fn check_tuple(&mut self, range: &std::ops::Range<usize>, parts: usize) {
        // Rust compares and hashes no longer ones.
        if parts > 12 {
            self.error_with_help(range, "a tuple has more parts than the limit of 12", "declare a `record`");
        }
    }

    pub(super) fn named_type(&mut self, path: &Path, arguments: Vec<Type>) -> Type {
        let name = &*path.name.text;
        let wanted =
            BUILT_IN_TYPES.iter().find(|(built_in, _)| *built_in == name).map_or(0, |(_, count)| *count);
        let given = arguments.len();
        let mut arguments = arguments.into_iter();
        let mut next = || Box::new(arguments.next().unwrap_or(Type::Unknown));
        let found = self.find(path);
        found.into_iter().for_each(|entity| self.note_item(path, entity));
        let ty = match (name, found) {
            ("Bool", _) => Type::Bool,
            ("Int", _) => Type::Int,
            ("Str", _) => Type::Str,
            ("Set", _) => Type::Set(next()),
            ("Map", _) => Type::Map(next(), next()),
            ("Option", _) => Type::Option(next()),
            (FLOAT, _) if !matches!(found, Some(Entity::Type(_) | Entity::Inference(_))) => Type::Float,
            (_, Some(entity)) if self.unreadable.contains(&entity) => Type::Unknown,
            (_, Some(Entity::Type(id))) => Type::Named(id),
            (_, Some(Entity::Inference(id))) => Type::Facts(id),
            _ => {
                let is_type = |entity| matches!(entity, Entity::Type(_) | Entity::Inference(_));
                self.not_found(path, "type", is_type, &Vec::from_iter(built_in_types()));
                return Type::Unknown;
            }
        };
        if given != wanted {
            self.error(
                &path.name.range,
                format!("`{name}` takes {}, not {given}", plural(wanted, "type argument")),
            );
        }
        ty
    }
}
