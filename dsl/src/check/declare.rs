//! Enters a pack's items into the tables: first their names, so that order does not matter, then their types.

use super::body::Body;
use super::names::{BUILT_IN_TYPES, Entity};
use super::twins::composed;
use super::{Checker, agree, graph};
use crate::core::{Expr, ExprKind};
use crate::program::{
    Batch, BatchId, Bulk, Context, ContextId, Effects, Example, Field, FileId, Function, FunctionId,
    FunctionKind, Header, Inference, InferenceId, Local, LoweringRule, LoweringRuleId, Pipeline, PipelineId,
    Rule, RuleId, Shape, Symbol, Type, TypeDef, TypeId, Variant,
};
use crate::syntax::Unit;
use crate::syntax::ast::{self, Damage, FunctionForm, ItemKind, Name};

/// Names that the language or the generated Rust gives a meaning of its own.
const RESERVED: [&str; 7] = ["Some", "None", "Ok", "Err", "Self", "PACK", "_"];

/// How many fields a variant, or parameters a function, may have.
const MAX_FIELDS: usize = 256;

pub(super) struct Declared<'a> {
    pub(super) file: FileId,
    pub(super) item: &'a ast::Item,
    pub(super) entity: Entity,
}

/// Whether a name is written like a variable, and unlike a type or a variant.
pub(super) fn is_lower_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_lowercase() || c == '_')
}

impl Checker {
    pub(super) fn declare_names<'a>(&mut self, unit: &'a Unit) -> Vec<Declared<'a>> {
        let mut declared = Vec::new();
        self.file = FileId(self.program.files.len());
        self.note_definition(&(0..0), Symbol::Pack(self.program.root()));
        for (file, items) in &unit.source.files {
            self.file = FileId(self.program.files.len());
            self.program.files.push(file.clone());
            for item in items.iter() {
                if matches!(item.kind, ItemKind::UsePack) {
                    self.import(&item.name);
                }
                if let Some(entity) = self.enter(item) {
                    if let Entity::Type(id) = entity {
                        self.program[id].foreign.clone_from(&item.foreign);
                    }
                    self.claim(&item.name, entity);
                    if item.damage == Some(Damage::Signature) {
                        self.unreadable.insert(entity);
                    } else {
                        declared.push(Declared { file: self.file, item, entity });
                    }
                }
            }
        }
        self.number_kinds();
        declared
    }

    fn import(&mut self, path: &Name) {
        match self.program[self.program.root()].imports.iter().find(|(known, _)| *known == path.text) {
            Some(&(_, pack)) => self.note_use(&path.range, Symbol::Pack(pack)),
            None => {
                let help = "a pack is named by its Rust path, as in `use treewright::sql`; a file, in quotes";
                self.error_with_help(&path.range, format!("unknown pack `{}`", path.text), help);
            }
        }
    }

    pub(super) fn new_header(
        &self,
        name: &Name,
        doc: &str,
        range: &std::ops::Range<usize>,
        public: bool,
    ) -> Header {
        let (span, name_span) = (self.span(range), self.span(&name.range));
        Header {
            name: name.text.clone(),
            doc: doc.to_owned(),
            public,
            pack: self.program.root(),
            span,
            name_span,
        }
    }

    pub(super) fn enter(&mut self, item: &ast::Item) -> Option<Entity> {
        fn push<T>(table: &mut Vec<T>, entity: T) -> usize {
            table.push(entity);
            table.len() - 1
        }
        let header = self.new_header(&item.name, &item.doc, &item.range, item.public);
        let examples = item.examples.clone();
        let program = &mut self.program;
        Some(match &item.kind {
            ItemKind::UseFile | ItemKind::UsePack | ItemKind::Ensures(_) => return None,
            ItemKind::Id => self.enter_type(header, Shape::Id, &[]),
            ItemKind::ExternType => self.enter_type(header, Shape::Extern, &[]),
            ItemKind::Tree(variants) => self.enter_type(header, Shape::Tree, variants),
            ItemKind::Enum(variants) => self.enter_type(header, Shape::Enum, variants),
            ItemKind::Record(variant) => {
                self.enter_type(header, Shape::Record, std::slice::from_ref(variant))
            }
            ItemKind::Function { form, .. } => {
                let kind = match form {
                    FunctionForm::Plain => FunctionKind::Plain,
                    FunctionForm::Extern => FunctionKind::Extern,
                    FunctionForm::Const => FunctionKind::Const,
                    FunctionForm::Param => FunctionKind::Param,
                    FunctionForm::Lowering => FunctionKind::Lowering,
                    &FunctionForm::Meaning { unordered } => FunctionKind::Meaning { unordered },
                    FunctionForm::Property { eager: false } => FunctionKind::Property,
                    FunctionForm::Property { eager: true } => FunctionKind::EagerProperty,
                };
                self.enter_function(header, kind, examples)
            }
            ItemKind::Pattern { .. } => self.enter_function(header, FunctionKind::Pattern, examples),
            &ItemKind::Rule { kind, .. } => {
                let (locals, arms, contexts) = (Vec::new(), Vec::new(), Vec::new());
                let rule = Rule { header, kind, tree: Type::Unknown, locals, arms, contexts, examples };
                Entity::Rule(RuleId(push(&mut program.rules, rule)))
            }
            ItemKind::LoweringRule { .. } => {
                let rule = LoweringRule { header, lowering: FunctionId(0), arms: 0..0, examples };
                Entity::LoweringRule(LoweringRuleId(push(&mut program.lowering_rules, rule)))
            }
            ItemKind::Inference { .. } => {
                let inference =
                    Inference { header, fact: Type::Unknown, by: None, holds: None, laws: Vec::new() };
                Entity::Inference(InferenceId(push(&mut program.inferences, inference)))
            }
            ItemKind::Context { .. } => {
                let (ty, tree) = (Type::Unknown, Type::Unknown);
                let context = Context {
                    header,
                    ty,
                    tree,
                    locals: Vec::new(),
                    position: None,
                    root: None,
                    arms: Vec::new(),
                };
                Entity::Context(ContextId(push(&mut program.contexts, context)))
            }
            &ItemKind::Batch { repetition, direction, .. } => {
                let batch =
                    Batch { header, repetition, direction, cost: None, entries: Vec::new(), examples };
                Entity::Batch(BatchId(push(&mut program.batches, batch)))
            }
            ItemKind::Pipeline(_) => Entity::Pipeline(PipelineId(push(
                &mut program.pipelines,
                Pipeline { header, stages: Vec::new(), examples },
            ))),
        })
    }

    fn enter_function(&mut self, header: Header, kind: FunctionKind, examples: Vec<Example>) -> Entity {
        self.program.functions.push(Function {
            header,
            kind,
            locals: Vec::new(),
            arity: 0,
            fields: Vec::new(),
            result: Type::Unknown,
            body: None,
            effects: Effects::default(),
            examples,
        });
        Entity::Function(FunctionId(self.program.functions.len() - 1))
    }

    fn enter_type(&mut self, header: Header, shape: Shape, variants: &[ast::Variant]) -> Entity {
        let id = TypeId(self.program.types.len());
        if shape != Shape::Record {
            self.check_unique(variants.iter().map(|variant| &variant.name), "variant");
            for (index, variant) in variants.iter().enumerate() {
                self.check_capital(&variant.name, "variant");
                self.note_definition(&variant.name.range, Symbol::Variant(id, index));
            }
        }
        let own = &mut self.namespaces[header.pack.0].variants;
        let variants = variants.iter().enumerate().map(|(index, variant)| {
            own.entry(variant.name.text.clone()).or_default().push((id, index));
            Variant {
                name: variant.name.text.clone(),
                doc: variant.doc.clone(),
                fields: Vec::new(),
                commutative: None,
                constant: variant.constant,
                branches: false,
            }
        });
        self.program.types.push(TypeDef {
            header,
            shape,
            variants: variants.collect(),
            first_kind: 0,
            foreign: None,
            bulk: Bulk::None,
            growing: Vec::new(),
        });
        Entity::Type(id)
    }

    fn claim(&mut self, name: &Name, entity: Entity) {
        self.note_definition(&name.range, entity.into());
        if entity.noun() == "type" {
            self.check_capital(name, "type");
        }
        let text = &*name.text;
        if BUILT_IN_TYPES.iter().any(|(built_in, _)| *built_in == text) {
            self.error(&name.range, format!("`{text}` is a built-in type"));
        }
        self.check_unique([name], "item");
        let pack = self.program.root();
        match self.namespaces[pack.0].items.get(text) {
            None => drop(self.namespaces[pack.0].items.insert(text.to_owned(), entity)),
            Some(&first) => {
                let span = self.header(first).name_span;
                let file = &self.program[span.file];
                let help =
                    format!("the first is a {} at {}:{}", first.noun(), file.path, file.line_of(span.start));
                self.error_with_help(&name.range, format!("`{text}` is declared twice"), help);
            }
        }
    }

    fn check_capital(&mut self, name: &Name, noun: &str) {
        if is_lower_case(&name.text) {
            self.error(&name.range, format!("the name of a {noun} starts with a capital letter"));
        }
    }

    pub(super) fn check_unique<'a>(&mut self, names: impl IntoIterator<Item = &'a Name>, noun: &str) {
        let mut seen = std::collections::HashSet::new();
        for Name { text, range } in names {
            if RESERVED.contains(&&**text) || text.starts_with("__") {
                self.error(range, format!("the name `{text}` is reserved"));
            } else if !seen.insert(text) {
                self.error(range, format!("the {noun} `{text}` is declared twice"));
            }
        }
    }

    /// `pub` trees come first, so that they get the same numbers from the pack's interface.
    fn number_kinds(&mut self) {
        let pack = self.program.root();
        let imported = self.program[pack].imports.iter().map(|(_, import)| self.program[*import].next_kind);
        let mut next = imported.max().unwrap_or(0);
        for public in [true, false] {
            let own = |tree: &&mut TypeDef| {
                tree.header.pack == pack && tree.shape == Shape::Tree && tree.header.public == public
            };
            for tree in self.program.types.iter_mut().filter(own) {
                tree.first_kind = next;
                next += tree.variants.len() as u32;
            }
            if public {
                self.program[pack].next_kind = next;
            }
        }
    }

    pub(super) fn declare_signatures(&mut self, items: &[Declared<'_>]) {
        for &Declared { file, item, entity } in items {
            self.file = file;
            match (&item.kind, entity) {
                (ItemKind::Tree(variants) | ItemKind::Enum(variants), Entity::Type(id)) => {
                    self.fields(id, variants)
                }
                (ItemKind::Record(variant), Entity::Type(id)) => {
                    self.fields(id, std::slice::from_ref(variant))
                }
                (ItemKind::Function { params, result, .. }, Entity::Function(id)) => {
                    self.signature(id, params, result)
                }
                (ItemKind::Pattern { params, ty, .. }, Entity::Function(id)) => {
                    self.pattern_signature(id, params, ty)
                }
                (ItemKind::Context { ty, over, .. }, Entity::Context(id)) => {
                    self.program[id].ty = self.exported_type(ty, item.public);
                    self.program[id].tree = self.tree_type(over, item.public, "a context flows down");
                }
                (ItemKind::Inference { over, .. }, Entity::Inference(id)) => {
                    self.program[id].fact = self.tree_type(over, item.public, "facts are nodes of");
                }
                _ => {}
            }
        }
        // These need the fields and signatures of the other items.
        for &Declared { file, item, entity } in items {
            self.file = file;
            if let (Some(foreign), Entity::Type(id)) = (&item.foreign, entity) {
                self.note_forms(id, foreign);
            }
            match (&item.kind, entity) {
                (ItemKind::Tree(variants) | ItemKind::Enum(variants), Entity::Type(id)) => {
                    self.finish_type(id, variants)
                }
                (ItemKind::Record(variant), Entity::Type(id)) => {
                    self.finish_type(id, std::slice::from_ref(variant))
                }
                (ItemKind::Inference { by, holds, .. }, Entity::Inference(id)) => {
                    by.iter().for_each(|by| self.ids_property(id, by));
                    holds.iter().for_each(|holds| self.truth_function(id, holds));
                }
                (ItemKind::Function { result, .. }, Entity::Function(id)) => self.check_result(id, result),
                _ => {}
            }
        }
        self.check_containment();
    }

    /// A type in the signature of an item. If that is `pub`, an importer must be able to name the type.
    pub(super) fn exported_type(&mut self, written: &ast::Type, public: bool) -> Type {
        let ty = self.ty(written);
        let mut pending = if public { vec![&ty] } else { Vec::new() };
        while let Some(part) = pending.pop() {
            pending.extend(part.parts());
            let entity = match part {
                Type::Named(id) => Entity::Type(*id),
                Type::Facts(id) => Entity::Inference(*id),
                _ => continue,
            };
            if !self.header(entity).public {
                self.error(
                    &written.range,
                    format!("a `pub` item mentions {}, which is not `pub`", self.show(part)),
                );
            }
        }
        ty
    }

    fn tree_type(&mut self, written: &ast::Type, public: bool, role: &str) -> Type {
        let ty = self.exported_type(written, public);
        if ty == Type::Unknown || self.program.shape(&ty) == Some(Shape::Tree) {
            return ty;
        }
        self.error(&written.range, format!("{role} a tree, and {} is none", self.show(&ty)));
        Type::Unknown
    }

    fn fields(&mut self, id: TypeId, variants: &[ast::Variant]) {
        if variants.is_empty() {
            let Header { name, name_span, .. } = &self.program[id].header;
            self.report(*name_span, format!("`{name}` has no variants"), None);
        }
        for (index, variant) in variants.iter().enumerate() {
            self.check_width(&variant.fields, "fields");
            self.check_unique(variant.fields.iter().map(|field| &field.name), "field");
            let fields = variant.fields.iter().enumerate().map(|(position, field)| {
                self.note_definition(&field.name.range, Symbol::Field(id, index, position));
                let ty = self.exported_type(&field.ty, self.program[id].header.public);
                Field {
                    name: field.name.text.clone(),
                    doc: field.doc.clone(),
                    ty,
                    default: None,
                    weighed: false,
                    carried: field.carried,
                }
            });
            let fields: Vec<Field> = fields.collect();
            let operands: Vec<usize> =
                (0..fields.len()).filter(|at| fields[*at].ty == Type::Named(id)).collect();
            match operands[..] {
                _ if !variant.commutative => {}
                [left, right] => self.program[id].variants[index].commutative = Some((left, right)),
                _ => {
                    let own = self.show(&Type::Named(id));
                    self.error(
                        &variant.name.range,
                        format!("a commutative variant has exactly two fields of type {own}"),
                    );
                }
            }
            self.program[id].variants[index].fields = fields;
        }
    }

    fn finish_type(&mut self, id: TypeId, variants: &[ast::Variant]) {
        for (index, variant) in variants.iter().enumerate() {
            for (position, field) in variant.fields.iter().enumerate() {
                let Some(written) = &field.default else { continue };
                let ty = self.program[id].variants[index].fields[position].ty.clone();
                if field.carried && self.program.holds_nodes(&ty) {
                    self.error(&field.ty.range, "a carried field holds no nodes");
                }
                let default = Body::new(self).expect(written, &ty);
                let default = self.lower().expr_or_stand_in(&default);
                if is_constant(&default) {
                    self.program[id].variants[index].fields[position].default = Some(default);
                } else {
                    self.error(
                        &written.range,
                        "a default is a literal, an empty collection or a variant without fields",
                    );
                }
            }
        }
        let TypeDef { header, shape, .. } = &self.program[id];
        let kind_enum = format!("{}Kind", header.name);
        let items = &self.namespaces[header.pack.0].items;
        let has_twin =
            || !kind_enum.is_ascii() && items.keys().any(|name| composed(name) == composed(&kind_enum));
        if *shape == Shape::Tree && (items.contains_key(&kind_enum) || has_twin()) {
            let message = format!("the name `{kind_enum}` is taken by the Rust enum of this tree's variants");
            self.report(header.name_span, message, None);
        }
    }

    /// Reports the plain values that would hold one of their own type with no pointer in between.
    fn check_containment(&mut self) {
        let inline = |definition: &TypeDef| {
            let fields = definition.variants.iter().flat_map(|variant| &variant.fields);
            let (mut pending, mut held): (Vec<&Type>, Vec<usize>) =
                (fields.map(|field| &field.ty).collect(), Vec::new());
            while let Some(ty) = pending.pop() {
                match ty {
                    Type::Named(inner) if self.program[*inner].shape != Shape::Tree => held.push(inner.0),
                    Type::Option(_) | Type::Tuple(_) => pending.extend(ty.parts()),
                    _ => {}
                }
            }
            held
        };
        let cyclic = graph::on_cycle(&self.program.types.iter().map(inline).collect::<Vec<_>>());
        for at in (0..cyclic.len()).filter(|at| cyclic[*at]) {
            let Header { name, name_span, .. } = &self.program.types[at].header;
            self.report(
                *name_span,
                format!("`{name}` contains itself"),
                Some("declare it as a `tree`".to_owned()),
            );
        }
    }

    fn check_width(&mut self, fields: &[ast::Field], noun: &str) {
        if let Some(extra) = fields.get(MAX_FIELDS) {
            self.error(&extra.name.range, format!("there are more {noun} than the limit of {MAX_FIELDS}"));
        }
    }

    pub(super) fn params(&mut self, id: FunctionId, params: &[ast::Field]) -> Vec<Local> {
        let (public, kind) = (self.program[id].header.public, self.program[id].kind);
        self.check_unique(
            params.iter().map(|param| &param.name).filter(|name| name.text != "_"),
            "parameter",
        );
        self.check_width(params, "parameters");
        let locals = params.iter().enumerate().map(|(at, param)| {
            if let Some(default) = &param.default {
                self.error(&default.range, "only a field can have a default");
            }
            let ty = match kind {
                FunctionKind::Property | FunctionKind::EagerProperty => {
                    self.tree_type(&param.ty, public, "a property belongs to")
                }
                FunctionKind::Lowering if at == 0 => {
                    self.tree_type(&param.ty, public, "a lowering starts from")
                }
                FunctionKind::Meaning { .. } if at == 0 => {
                    self.tree_type(&param.ty, public, "a meaning belongs to")
                }
                _ => self.exported_type(&param.ty, public),
            };
            Local { name: param.name.text.clone(), ty, span: self.span(&param.name.range), is_run: false }
        });
        locals.collect()
    }

    fn signature(&mut self, id: FunctionId, params: &[ast::Field], result: &ast::Type) {
        let Function { header, kind, .. } = &self.program[id];
        let (public, kind, name_span) = (header.public, *kind, header.name_span);
        let locals = self.params(id, params);
        locals.iter().for_each(|local| self.note_definition(&local.span.range(), Symbol::Local(local.span)));
        self.program[id].locals = locals;
        self.program[id].arity = params.len();
        self.program[id].result = self.exported_type(result, public);
        if matches!(kind, FunctionKind::Property | FunctionKind::EagerProperty) && params.len() != 1 {
            self.report(name_span, "a property has one parameter: its node", None);
        } else if kind == FunctionKind::Lowering && params.is_empty() {
            self.report(name_span, "the first parameter of a lowering is its node", None);
        } else if self.program[id].is_meaning() && params.is_empty() {
            self.report(name_span, "the first parameter of a meaning is its node", None);
        }
    }

    fn check_result(&mut self, id: FunctionId, written: &ast::Type) {
        let (program, function) = (&self.program, &self.program[id]);
        let has_nodes = || program.holds_nodes(&function.result) || holds_facts(&function.result);
        let tree = function.params().first().and_then(|node| program.definition(&node.ty));
        let help = Some("leave out `eager`".to_owned());
        match function.kind {
            FunctionKind::Param if has_nodes() => self.error(&written.range, "a parameter holds no nodes"),
            FunctionKind::EagerProperty
                if tree.is_some_and(|tree| tree.header.pack != function.header.pack) =>
            {
                let message = "an imported tree has no room for an eager property";
                self.report(function.header.name_span, message, help);
            }
            FunctionKind::EagerProperty if has_nodes() => {
                self.report(self.span(&written.range), "an eager property holds no nodes", help);
            }
            _ => {}
        }
    }

    fn ids_property(&mut self, id: InferenceId, by: &ast::Path) {
        let found = self.resolve(by, "property", |entity| matches!(entity, Entity::Function(_)));
        let Some(entity @ Entity::Function(property)) = found else { return };
        let (inference, function) = (&self.program[id], &self.program[property]);
        let over_facts = matches!(function.params(), [node] if agree(&node.ty, &inference.fact));
        let gives_ids = self.program.is_id_set(&function.result) || !function.result.is_known();
        let fits = function.kind == FunctionKind::EagerProperty && over_facts && gives_ids;
        if !fits && !self.unreadable.contains(&entity) {
            let fact = self.show(&inference.fact);
            self.error(
                &by.name.range,
                format!("`by` takes an eager property of {fact} that returns a set of ids"),
            );
        } else if inference.header.public && !function.header.public {
            self.error(
                &by.name.range,
                format!("a `pub` item mentions `{}`, which is not `pub`", by.name.text),
            );
        } else {
            self.program[id].by = Some(property);
        }
    }
}

fn holds_facts(ty: &Type) -> bool {
    matches!(ty, Type::Facts(_)) || ty.parts().into_iter().any(holds_facts)
}

pub(super) fn is_constant(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Literal(_) | ExprKind::Empty => true,
        ExprKind::Construct(_, fields) => fields.is_empty(),
        _ => false,
    }
}
