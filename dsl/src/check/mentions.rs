//! Notes each name where it is declared, and where the checker has settled what it means.

use std::ops::Range;

use super::Checker;
use super::names::Entity;
use crate::program::{Foreign, Mention, Role, Shape, Symbol, TypeId};
use crate::syntax::ast::Path;

impl From<Entity> for Symbol {
    fn from(entity: Entity) -> Self {
        match entity {
            Entity::Type(id) => Self::Type(id),
            Entity::Inference(id) => Self::Inference(id),
            Entity::Function(id) => Self::Function(id),
            Entity::Rule(id) => Self::Rule(id),
            Entity::LoweringRule(id) => Self::LoweringRule(id),
            Entity::Context(id) => Self::Context(id),
            Entity::Batch(id) => Self::Batch(id),
            Entity::Pipeline(id) => Self::Pipeline(id),
        }
    }
}

impl Checker {
    pub(super) fn note_definition(&mut self, range: &Range<usize>, symbol: Symbol) {
        self.mentions.push(Mention { span: self.span(range), role: Role::Definition, symbol });
    }

    pub(super) fn note_use(&mut self, range: &Range<usize>, symbol: Symbol) {
        self.mentions.push(Mention { span: self.span(range), role: Role::Use, symbol });
    }

    pub(super) fn note_item(&mut self, path: &Path, entity: Entity) {
        self.note_use(&path.name.range, entity.into());
        if let Some(pack) = &path.qualifier {
            self.note_use(&pack.range, Symbol::Pack(self.header(entity).pack));
        }
    }

    pub(super) fn note_variant(&mut self, path: &Path, (owner, variant): (TypeId, usize)) {
        let definition = &self.program[owner];
        let is_record = definition.shape == Shape::Record;
        if let Some(qualifier) = &path.qualifier {
            let is_type = qualifier.text == definition.header.name;
            let symbol = if is_type { Symbol::Type(owner) } else { Symbol::Pack(definition.header.pack) };
            self.note_use(&qualifier.range, symbol);
        }
        self.note_use(
            &path.name.range,
            if is_record { Symbol::Type(owner) } else { Symbol::Variant(owner, variant) },
        );
    }

    pub(super) fn note_forms(&mut self, owner: TypeId, foreign: &Foreign) {
        for (variant, binding) in foreign.bindings.iter().enumerate() {
            binding.places().for_each(|(name, range)| self.note_field(name, range, (owner, variant)));
        }
    }

    /// Notes a use of a variant's field, if it has one of this name.
    pub(super) fn note_field(&mut self, name: &str, range: &Range<usize>, (owner, variant): (TypeId, usize)) {
        if let Some(field) = self.program[owner].variants[variant].field(name) {
            self.note_use(range, Symbol::Field(owner, variant, field));
        }
    }
}
