//! Lowerings. The rules for one become the arms of a `match`, in the order of their files and lines.

use std::collections::BTreeMap;

use super::body::Body;
use super::declare::Declared;
use super::exprs::literal;
use super::names::Entity;
use super::{Checker, coverage};
use crate::builtins::Builtin;
use crate::core;
use crate::core::typed::{Arm, Expr, ExprKind, Pattern, PatternKind};
use crate::program::{FileId, FunctionId, FunctionKind, LocalId, LoweringRuleId, Type};
use crate::syntax::ast::{self, ItemKind, Literal, Path};

/// A rule for a lowering, with its file and its arms.
type Written<'a> = (LoweringRuleId, FileId, &'a [ast::Arm]);

impl Checker {
    pub(super) fn define_lowerings(&mut self, items: &[Declared<'_>]) {
        let mut rules: BTreeMap<FunctionId, Vec<Written<'_>>> = BTreeMap::new();
        for &Declared { file, item, entity } in items {
            self.file = file;
            match (&item.kind, entity) {
                (_, Entity::Function(id)) if self.program[id].kind == FunctionKind::Lowering => {
                    rules.entry(id).or_default();
                }
                (ItemKind::LoweringRule { lowering, arms }, Entity::LoweringRule(id)) => {
                    if let Some(lowering) = self.own_lowering(lowering) {
                        rules.entry(lowering).or_default().push((id, file, arms));
                    }
                }
                _ => {}
            }
        }
        rules.into_iter().for_each(|(id, rules)| self.lowering(id, &rules));
    }

    fn own_lowering(&mut self, path: &Path) -> Option<FunctionId> {
        let found = self.resolve(path, "lowering", |entity| matches!(entity, Entity::Function(_)))?;
        let Entity::Function(id) = found else { return None };
        if self.program[id].kind != FunctionKind::Lowering || self.header(found).pack != self.program.root() {
            self.error(&path.name.range, format!("`{}` is no lowering of this pack", path.name.text));
            return None;
        }
        Some(id)
    }

    fn lowering(&mut self, id: FunctionId, rules: &[Written<'_>]) {
        let function = &self.program[id];
        if function.arity == 0 {
            return;
        }
        let (name, span, result) =
            (function.header.name.clone(), function.header.name_span, function.result.clone());
        let mut body = Body::of_function(self, id);
        let (node, mut arms) = (body.read(LocalId(0), span), Vec::new());
        for &(rule, file, written) in rules {
            body.checker.file = file;
            let first = arms.len();
            arms.extend(body.arms(written, &node.ty, Some(&node), Some(&result)).0);
            let rule = &mut body.checker.program[rule];
            (rule.lowering, rule.arms) = (id, first..arms.len());
        }
        if body.missed_by(&arms, &node.ty).is_some() {
            let operands = vec![body.read(LocalId(0), span), literal(&Literal::Str(name), span)];
            arms.push(Arm {
                pattern: Pattern { kind: PatternKind::Any, ty: node.ty.clone(), span },
                clauses: Vec::new(),
                value: Expr {
                    kind: ExprKind::Builtin(Builtin::Unlowered, operands),
                    ty: result.clone(),
                    span,
                },
            });
        }
        self.program[id].locals = body.finish();
        self.program[id].body = self.lower().lending_match(&node, &arms, &result);
        self.warn_of_gaps(id, &node.ty);
    }

    fn warn_of_gaps(&mut self, id: FunctionId, tree: &Type) {
        let (program, function) = (&self.program, &self.program[id]);
        let Some((last, arms)) = function.arms().split_last() else { return };
        let (core::ExprKind::Builtin(Builtin::Unlowered, _), Some(definition)) =
            (&last.value.kind, program.definition(tree))
        else {
            return;
        };
        let sure: Vec<_> = arms.iter().filter(|arm| !arm.is_guarded()).map(|arm| &arm.pattern).collect();
        // A Rust type whose variants are all declared has no `Other`.
        let declared =
            definition.foreign.as_ref().map_or(definition.variants.len(), |own| own.bindings.len());
        let (mut uncovered, mut partial) = (Vec::new(), Vec::new());
        for variant in 0..declared {
            let may_match = |arm: &core::Arm| arm.pattern.variants().is_none_or(|all| all.contains(&variant));
            if !arms.iter().any(may_match) {
                uncovered.push(definition.variants[variant].name.clone());
            } else {
                partial.extend(coverage::missed_of_variant(program, &sure, tree, variant));
            }
        }
        let (name, span) = (function.header.name.clone(), function.header.name_span);
        for (gaps, verb) in [(uncovered, "lowers"), (partial, "is sure to lower")] {
            if !gaps.is_empty() {
                let message = format!("no rule for `{name}` {verb} `{}`", gaps.join("`, `"));
                self.warn(span, message, "add one without guards; its result may be `fail(\"the reason\")`");
            }
        }
    }
}
