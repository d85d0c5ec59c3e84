//! Checks the bodies of items, and lowers them. What has a mistake is left out.

use super::Checker;
use super::body::Body;
use super::declare::Declared;
use super::names::Entity;
use crate::core::typed;
use crate::core::{Arm, ExprKind};
use crate::program::{
    Conclusion, ContextId, FunctionId, FunctionKind, InferenceId, Law, LocalId, RuleId, RuleKind, Shape,
    Symbol, Type,
};
use crate::syntax::ast::{self, ItemKind};

impl Checker {
    pub(super) fn define(&mut self, items: &[Declared<'_>]) {
        for &Declared { file, item, entity } in items {
            self.file = file;
            match (&item.kind, entity) {
                (ItemKind::Function { body: Some(body), .. }, Entity::Function(id)) => {
                    self.function(id, body)
                }
                (ItemKind::Pattern { body: Some((pattern, clauses)), .. }, Entity::Function(id)) => {
                    self.named_pattern(id, pattern, clauses)
                }
                (ItemKind::Rule { arms, .. }, Entity::Rule(id)) => self.rule(id, arms),
                (ItemKind::Context { root: Some(root), arms, .. }, Entity::Context(id)) => {
                    self.context(id, root, arms)
                }
                (ItemKind::Inference { laws, .. }, Entity::Inference(id)) => self.inference(id, laws),
                (ItemKind::Batch { entries, cost, .. }, Entity::Batch(id)) => {
                    self.batch(id, entries);
                    self.program[id].cost = cost.as_ref().and_then(|path| self.cost(path));
                }
                (ItemKind::Pipeline(stages), Entity::Pipeline(id)) => {
                    self.program[id].stages = self.stages(stages)
                }
                _ => {}
            }
        }
        self.define_lowerings(items);
    }

    fn function(&mut self, id: FunctionId, written: &ast::Expr) {
        let (function, span) = (&self.program[id], self.span(&written.range));
        let (kind, result) = (function.kind, function.result.clone());
        let carrier = function.params().first().filter(|node| !self.program.carried(&node.ty).is_empty());
        // What is kept on a node must not depend on the rule that first asks for it.
        let carrier = carrier.filter(|_| kind == FunctionKind::Property).map(|node| node.ty.clone());
        let mut body = Body::of_function(self, id);
        let value = body.expect(written, &result);
        self.program[id].locals = body.finish();
        self.program[id].body = match carrier {
            Some(ty) => {
                let pattern = typed::Pattern { kind: typed::PatternKind::Any, ty: ty.clone(), span };
                let node = typed::Expr { kind: typed::ExprKind::Local(LocalId(0)), ty, span };
                self.lower().lending_match(
                    &node,
                    &[typed::Arm { pattern, clauses: Vec::new(), value }],
                    &result,
                )
            }
            None => self.lower().expr(&value),
        };
    }

    fn rule(&mut self, id: RuleId, written: &[ast::Arm]) {
        let mut body = Body::new(self);
        body.contexts = (0..body.checker.program.contexts.len()).map(ContextId).collect();
        let mut tree = body.type_of_arms(written);
        if !matches!((&tree, body.checker.program.shape(&tree)), (Type::Unknown, _) | (_, Some(Shape::Tree)))
        {
            let message = format!("a rule rewrites a tree, and {} is none", body.checker.show(&tree));
            body.checker.report(body.checker.program[id].header.name_span, message, None);
            tree = Type::Unknown;
        }
        let is_lint = body.checker.program[id].kind == RuleKind::Lint;
        let (arms, _) = body.arms(written, &tree, None, Some(if is_lint { &Type::Str } else { &tree }));
        let locals = body.finish();
        let arms: Vec<Arm> = arms.iter().filter_map(|arm| self.lower().lending_arm(arm)).collect();
        let read = arms.iter().flat_map(|arm| arm.exprs()).flat_map(|expr| expr.descendants());
        let mut contexts: Vec<ContextId> = read
            .filter_map(|expr| if let ExprKind::Context(id) = expr.kind { Some(id) } else { None })
            .collect();
        contexts.sort_unstable();
        contexts.dedup();
        let rule = &mut self.program[id];
        (rule.tree, rule.locals, rule.arms, rule.contexts) = (tree, locals, arms, contexts);
    }

    fn context(&mut self, id: ContextId, root: &ast::Expr, written: &[ast::Arm]) {
        let context = &self.program[id];
        let (ty, tree, span) = (context.ty.clone(), context.tree.clone(), context.header.name_span);
        let mut body = Body::new(self);
        let root = body.expect(root, &ty);
        body.contexts = vec![id];
        let selects = written.iter().any(|arm| !arm.selector.is_empty());
        body.position = selects.then(|| body.hidden_local(Type::Int, span));
        body.checker.program[id].position = body.position;
        let (arms, _) = body.arms(written, &tree, None, Some(&ty));
        body.check_exhaustive(span, &arms, &tree);
        let locals = body.finish();
        self.program[id].locals = locals;
        self.program[id].root = self.lower().expr(&root);
        self.program[id].arms = arms.iter().filter_map(|arm| self.lower().arm(arm)).collect();
    }

    fn inference(&mut self, id: InferenceId, laws: &[ast::Law]) {
        self.check_unique(laws.iter().map(|law| &law.name), "entry");
        for (index, law) in laws.iter().enumerate() {
            self.note_definition(&law.name.range, Symbol::Law(id, index));
        }
        self.program[id].laws = laws.iter().map(|law| self.law(id, law)).collect();
    }

    fn law(&mut self, id: InferenceId, law: &ast::Law) -> Law {
        let inference = &self.program[id];
        let (fact, has_ids) = (inference.fact.clone(), inference.by.is_some());
        let header = self.new_header(&law.name, &law.doc, &law.range, inference.header.public);
        match law.conclusion {
            ast::Conclusion::Subsumes if law.premises.len() != 2 => {
                self.error(
                    &law.name.range,
                    "`subsumes` takes two patterns: the stronger fact, then the weaker",
                );
            }
            ast::Conclusion::Equivalence(..) | ast::Conclusion::Spelling(_) if !has_ids => {
                let help =
                    "name the property that gives a fact's ids: `inference Name over Tree by property`";
                self.error_with_help(&law.name.range, "`~` joins atoms, and this inference has none", help);
            }
            _ => {}
        }
        let mut body = Body::new(self);
        let premises = body.patterns(law.premises.iter(), &fact);
        let clauses = body.clauses(&law.clauses);
        let mut concluded = |written| {
            let value = body.expect(written, &fact);
            body.checker.lower().expr_or_stand_in(&value)
        };
        let conclusion = match &law.conclusion {
            ast::Conclusion::Fact(value) => Conclusion::Fact(concluded(value)),
            ast::Conclusion::Equivalence(left, right) => {
                Conclusion::Equivalence(concluded(left), concluded(right))
            }
            ast::Conclusion::Subsumes => Conclusion::Subsumes,
            ast::Conclusion::Spelling(value) => Conclusion::Spelling(concluded(value)),
        };
        Law {
            header,
            locals: body.finish(),
            premises: self.lower().patterns(&premises).unwrap_or_default(),
            clauses: self.lower().clauses(&clauses).unwrap_or_default(),
            conclusion,
            examples: law.examples.clone(),
        }
    }
}
