//! Checks what a search asks of its rules, its cost and its constants.

use super::Checker;
use super::names::Entity;
use crate::program::{BatchId, FunctionId, FunctionKind, Repetition, RuleKind, Shape, Symbol, Type, TypeId};
use crate::syntax::ast;

impl Checker {
    /// None for `size`, unless the pack has an item of that name.
    pub(super) fn cost(&mut self, path: &ast::Path) -> Option<FunctionId> {
        let is_function = |entity: Entity| matches!(entity, Entity::Function(_));
        if path.qualifier.is_none() && path.name.text == "size" && self.find(path).is_none() {
            return None;
        }
        let Entity::Function(id) = self.resolve(path, "property", is_function)? else { return None };
        let function = &self.program[id];
        let is_property = matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty);
        if is_property && function.result == Type::Int && function.arity == 1 {
            return Some(id);
        }
        if function.result.is_known() {
            let message = format!(
                "a search goes by a property that gives an `Int`, and `{}` is none",
                function.header.name
            );
            let help = "declare it as `property cost(node: Tree) -> Int`".to_owned();
            self.report(self.span(&path.name.range), message, Some(help));
        }
        None
    }

    /// After the effects are known.
    pub(super) fn check_searches(&mut self) {
        let root = self.program.root();
        let searches = BatchId::all(&self.program)
            .filter(|(_, batch)| batch.header.pack == root && batch.repetition == Repetition::Search);
        for id in searches.map(|(id, _)| id).collect::<Vec<_>>() {
            if let Some((message, help)) = self.unfit_rule(id) {
                self.report(self.program[id].header.name_span, message, Some(help.to_owned()));
            }
        }
        for id in (0..self.program.types.len())
            .map(TypeId)
            .filter(|id| self.program[*id].header.pack == root)
            .collect::<Vec<_>>()
        {
            self.check_constants(id);
        }
    }

    fn unfit_rule(&self, id: BatchId) -> Option<(String, &'static str)> {
        let program = &self.program;
        let rules = program.rules_of(id).into_iter().map(|rule| &program[rule]);
        let mut first =
            program[id].cost.map(|cost| (&program[cost].header.name, &program[cost].locals[0].ty));
        let elsewhere = "put it in a batch before or after the search";
        rules.filter(|rule| rule.kind != RuleKind::Lint && rule.tree.is_known()).find_map(|rule| {
            let name = &rule.header.name;
            let (other, tree) = *first.get_or_insert((name, &rule.tree));
            let reason = if *tree != rule.tree && tree.is_known() {
                let (own, tree) = (program.type_name(&rule.tree), program.type_name(tree));
                format!("is over `{own}` and `{other}` over `{tree}`, but a search is over one tree")
            } else if let Some(context) = rule.contexts.first() {
                format!(
                    "reads the context `{}`, but in a search a term has many parents",
                    program[*context].header.name
                )
            } else if rule.arms.iter().flat_map(|arm| arm.exprs()).any(|expr| program.effects(expr).fresh) {
                "draws a `fresh` id, so a search would never settle".to_owned()
            } else if rule.kind == RuleKind::Altering {
                "is `altering`, but a search takes each result to equal what was matched".to_owned()
            } else {
                return None;
            };
            Some((format!("`{name}` {reason}"), elsewhere))
        })
    }

    fn check_constants(&mut self, id: TypeId) {
        let definition = &self.program[id];
        let is_unfit = |at: &usize| {
            let variant = &definition.variants[*at];
            variant.constant
                && (definition.shape != Shape::Tree
                    || variant.fields.iter().any(|field| self.program.holds_nodes(&field.ty)))
        };
        for at in (0..definition.variants.len()).filter(is_unfit).collect::<Vec<_>>() {
            let mention = self.mentions.iter().find(|mention| mention.symbol == Symbol::Variant(id, at));
            let span = mention.map_or(self.program[id].header.name_span, |mention| mention.span);
            self.report(
                span,
                "only a variant of a tree that holds no node can be `constant`".to_owned(),
                None,
            );
        }
    }
}
