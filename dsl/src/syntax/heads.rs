//! Reads the start of an item that has a syntax error further on.

use super::Rule;
use super::ast::{
    Damage, Direction, FunctionForm, Item, ItemKind, Name, Repetition, Type, TypeKind, Variant,
};
use super::reader::{Pair, Parts, Read, Reader};

impl<'a> Reader<'a> {
    /// An item that goes on to `end`, with its name and, if that can be read, its signature.
    pub(super) fn head(&self, pair: Pair<'a>, end: usize) -> Read<Item> {
        let (doc, range) = (self.doc(&pair), self.range(&pair).start..end);
        let parts = self.parts(pair);
        let name = match parts.clone().find(Rule::use_file) {
            Some(used) => {
                let path = self.parts(used).take(Rule::string)?;
                Name { text: self.string(&path)?, range: self.range(&path) }
            }
            None => self.name(&parts.clone().take(Rule::name)?),
        };
        let (kind, damage) = match self.with_signature(parts.clone()) {
            Ok(kind) => (kind, Damage::Body),
            Err(_) => (without_signature(&parts, &name), Damage::Signature),
        };
        let public = parts.has(Rule::kw_pub);
        Ok(Item { name, range, public, doc, kind, foreign: None, examples: Vec::new(), damage: Some(damage) })
    }

    fn with_signature(&self, mut parts: Parts<'a>) -> Read<ItemKind> {
        Ok(match keyword(&parts) {
            Some(Rule::use_file) => ItemKind::UseFile,
            Some(Rule::kw_id) => ItemKind::Id,
            Some(Rule::kw_type) => ItemKind::ExternType,
            Some(Rule::kw_fn | Rule::kw_property | Rule::kw_lowering | Rule::kw_meaning) => {
                self.function(function_form(&parts), parts)?
            }
            Some(Rule::kw_pattern) => self.named_pattern(parts)?,
            Some(Rule::kw_const | Rule::kw_param) => self.constant(function_form(&parts), parts)?,
            Some(Rule::kw_context) => context(self.ty(parts.take(Rule::type_expr)?)?),
            Some(Rule::kw_inference) => self.inference(parts)?,
            Some(Rule::kw_rule | Rule::kw_lint) => self.rule(&parts, Vec::new())?,
            Some(Rule::kw_ensures) => ItemKind::Ensures(Vec::new()),
            Some(Rule::kw_pipeline) => ItemKind::Pipeline(Vec::new()),
            Some(Rule::kw_batch) => ItemKind::Batch {
                repetition: Repetition::Once,
                direction: Direction::TopDown,
                cost: None,
                entries: Vec::new(),
            },
            // All of a type is its signature.
            _ => return Err(parts.malformed()),
        })
    }
}

fn without_signature(parts: &Parts<'_>, name: &Name) -> ItemKind {
    let unread = Type { range: name.range.clone(), kind: TypeKind::Unread };
    match keyword(parts) {
        Some(Rule::kw_tree) => ItemKind::Tree(Vec::new()),
        Some(Rule::kw_enum) => ItemKind::Enum(Vec::new()),
        Some(Rule::kw_record) => ItemKind::Record(Variant {
            name: name.clone(),
            doc: String::new(),
            fields: Vec::new(),
            commutative: false,
            constant: false,
        }),
        Some(Rule::kw_pattern) => ItemKind::Pattern { params: Vec::new(), ty: unread, body: None },
        Some(Rule::kw_context) => context(unread),
        Some(Rule::kw_inference) => {
            ItemKind::Inference { over: unread, by: None, holds: None, laws: Vec::new() }
        }
        _ => {
            ItemKind::Function { form: function_form(parts), params: Vec::new(), result: unread, body: None }
        }
    }
}

fn keyword(parts: &Parts<'_>) -> Option<Rule> {
    let mut rules = parts.rest().map(|part| part.as_rule());
    rules.find(|rule| {
        !matches!(rule, Rule::kw_pub | Rule::kw_extern | Rule::kw_eager | Rule::kw_early | Rule::kw_altering)
    })
}

fn function_form(parts: &Parts<'_>) -> FunctionForm {
    match keyword(parts) {
        Some(Rule::kw_property) => FunctionForm::Property { eager: parts.has(Rule::kw_eager) },
        Some(Rule::kw_const) => FunctionForm::Const,
        Some(Rule::kw_param) => FunctionForm::Param,
        Some(Rule::kw_lowering) => FunctionForm::Lowering,
        Some(Rule::kw_meaning) => FunctionForm::Meaning { unordered: parts.has(Rule::kw_unordered) },
        _ if parts.has(Rule::kw_extern) => FunctionForm::Extern,
        _ => FunctionForm::Plain,
    }
}

fn context(ty: Type) -> ItemKind {
    let over = Type { range: ty.range.clone(), kind: TypeKind::Unread };
    ItemKind::Context { ty, root: None, over, arms: Vec::new() }
}
