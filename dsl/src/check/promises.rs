//! `ensures`. Each entry becomes a comprehension over its clauses, so that no back end needs a form for it.

use super::Checker;
use super::body::Body;
use super::declare::is_lower_case;
use super::names::Entity;
use crate::core::typed::{Expr, ExprKind, Gather};
use crate::program::{FunctionId, FunctionKind, Local, Promise, Symbol, Type};
use crate::syntax::Unit;
use crate::syntax::ast::{self, ItemKind, Path};

/// The variable that holds what the call returned.
const RESULT: &str = "result";

impl Checker {
    pub(super) fn define_promises(&mut self, unit: &Unit) {
        let files = self.program[self.program.root()].files.clone();
        for (file, (_, items)) in files.into_iter().zip(&unit.source.files) {
            self.file = file;
            items.iter().for_each(|item| self.ensures(item));
        }
    }

    /// Checks an item, if it is an `ensures`.
    pub(super) fn ensures(&mut self, item: &ast::Item) {
        let ItemKind::Ensures(claims) = &item.kind else { return };
        if item.public {
            self.error(
                &item.name.range,
                "an `ensures` goes wherever its function does, and is not `pub` itself",
            );
        }
        let path = Path { qualifier: None, name: item.name.clone() };
        let found = self.resolve(&path, "function", |entity| matches!(entity, Entity::Function(_)));
        let Some(entity @ Entity::Function(id)) = found else { return };
        let (function, name) = (&self.program[id], &item.name.text);
        if matches!(function.kind, FunctionKind::Param | FunctionKind::Pattern) {
            self.error(&item.name.range, format!("`{name}` is no function, property or meaning"));
        } else if function.params().iter().any(|param| param.name == RESULT) {
            let message =
                format!("`{name}` has a parameter `{RESULT}`, which is what an `ensures` calls its value");
            self.error_with_help(&item.name.range, message, "rename the parameter");
        } else if !self.unreadable.contains(&entity) {
            claims.iter().for_each(|claim| self.promise(id, claim));
        }
    }

    fn promise(&mut self, subject: FunctionId, written: &ast::Claim) {
        let (function, span) = (&self.program[subject], self.span(&written.range));
        let result = Local { name: RESULT.to_owned(), ty: function.result.clone(), span, is_run: false };
        let mut given: Vec<Local> = function.params().iter().cloned().chain([result]).collect();
        let first = given.len();
        for (name, ty) in &written.arbitrary {
            if !is_lower_case(&name.text) {
                self.error(&name.range, "the name of a variable starts with a lower-case letter");
            } else if given.iter().any(|known| known.name == name.text) {
                self.error(&name.range, format!("`{}` is in scope already", name.text));
            }
            let span = self.span(&name.range);
            self.note_definition(&name.range, Symbol::Local(span));
            given.push(Local { name: name.text.clone(), ty: self.ty(ty), span, is_run: false });
        }
        let arbitrary = first..given.len();
        let mut body = Body::new(self);
        let first_mention = body.first_mention;
        for local in given {
            let local = body.new_local(local);
            body.bring_into_scope(local, None);
        }
        let clauses = body.clauses(&written.clauses);
        let (gather, value, ty) = match &written.model {
            None => (Gather::All, body.expect(&written.value, &Type::Bool), Type::Bool),
            Some(model) => {
                let node = body.infer(&written.value, None);
                if body.checker.program.meanings(&node.ty).next().is_none() {
                    body.wrong_type(&node, "a node of a tree that has a `meaning`");
                }
                let model = body.expect(model, &node.ty);
                let ty = Type::Tuple(vec![node.ty.clone(); 2]);
                let pair = Expr { kind: ExprKind::Tuple(vec![node, model]), ty: ty.clone(), span };
                (Gather::Collection, pair, Type::List(Box::new(ty)))
            }
        };
        let locals = body.finish();
        // `result` is built in, and has no definition to lead to.
        let named = self.mentions.split_off(first_mention);
        self.mentions.extend(named.into_iter().filter(|mention| mention.symbol != Symbol::Local(span)));
        let claim = Expr { kind: ExprKind::Gather(gather, Box::new(value), clauses), ty, span };
        if let Some(claim) = self.lower().expr(&claim) {
            let pack = self.program.root();
            self.program.promises.push(Promise { pack, span, subject, locals, arbitrary, claim });
        }
    }
}
