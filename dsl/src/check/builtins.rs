//! Types the built-in functions. They are generic, which a declared function cannot be.

use std::ops::Range;

use super::body::Body;
use super::control::REDUCERS;
use super::exprs::Typed;
use crate::program::{Builtin, Expr, ExprKind, Shape, Type};
use crate::syntax::ast::{self, Argument};

/// A function that a pack declares or imports wins over these.
pub(super) const BUILT_IN_FUNCTIONS: [&str; 22] = [
    "all", "any", "children", "depth", "disjoint", "distinct", "entails", "find", "fresh", "indexed", "len",
    "max", "min", "restrict", "reversed", "size", "skip", "spell", "sum", "take", "union", "zip",
];

fn list_of(element: Type) -> Type {
    Type::List(Box::new(element))
}

impl Body<'_> {
    pub(super) fn builtin(
        &mut self,
        range: &Range<usize>,
        name: &str,
        written: &[Argument],
        hint: Option<&Type>,
    ) -> Typed {
        let arguments: Vec<&ast::Expr> = written.iter().map(|(_, argument)| argument).collect();
        let (builtin, operands, ty) = match (name, &arguments[..]) {
            ("min" | "max", [left, right]) => {
                let operands = vec![self.expect(left, &Type::Int), self.expect(right, &Type::Int)];
                (if name == "min" { Builtin::Min } else { Builtin::Max }, operands, Type::Int)
            }
            ("len", [subject]) => {
                let subject = self.infer(subject, None);
                if !matches!(subject.ty, Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Str) {
                    self.wrong_type(&subject, "a list, a set, a map or a string");
                }
                (Builtin::Len, vec![subject], Type::Int)
            }
            ("disjoint", [left, right]) => {
                let sets = self.pair(left, right, None, false);
                if !matches!(sets[0].ty, Type::Set(_)) {
                    self.wrong_type(&sets[0], "a set");
                }
                (Builtin::Disjoint, sets.into(), Type::Bool)
            }
            ("zip", [left, right]) => {
                let ((left, first), (right, second)) = (self.list(left, None), self.list(right, None));
                (Builtin::Zip, vec![left, right], list_of(Type::Tuple(vec![first, second])))
            }
            ("indexed", [list]) => {
                let (list, element) = self.list(list, None);
                (Builtin::Indexed, vec![list], list_of(Type::Tuple(vec![Type::Int, element])))
            }
            ("reversed" | "distinct", [list]) => {
                let (list, element) = self.list(list, hint);
                (
                    if name == "reversed" { Builtin::Reversed } else { Builtin::Distinct },
                    vec![list],
                    list_of(element),
                )
            }
            ("take" | "skip", [list, count]) => {
                let (list, element) = self.list(list, hint);
                let operands = vec![list, self.expect(count, &Type::Int)];
                (if name == "take" { Builtin::Take } else { Builtin::Skip }, operands, list_of(element))
            }
            ("size", [node]) => (Builtin::Size, vec![self.node(node)], Type::Int),
            ("depth", [node]) => (Builtin::Depth, vec![self.node(node)], Type::Int),
            ("children", [node, tree @ ..]) if tree.len() <= 1 => {
                let node = self.node(node);
                let ty = tree
                    .first()
                    .map_or_else(|| node.ty.clone(), |tree| self.type_argument(tree, Shape::Tree, "a tree"));
                (Builtin::Children, vec![node], list_of(ty))
            }
            ("fresh", [id]) => {
                (Builtin::Fresh, Vec::new(), self.type_argument(id, Shape::Id, "an `id` type"))
            }
            ("entails", [facts, fact]) => {
                let (facts, fact_type) = self.facts(facts);
                (Builtin::Entails, vec![facts, self.expect(fact, &fact_type)], Type::Bool)
            }
            ("restrict", [facts, ids]) => {
                let (facts, _) = self.facts(facts);
                let (ids, ty) = (self.ids(&facts, ids), facts.ty.clone());
                (Builtin::Restrict, vec![facts, ids], ty)
            }
            ("spell", [facts, ids, base @ ..]) if base.len() <= 1 => {
                let (facts, fact_type) = self.facts(facts);
                let ids = self.ids(&facts, ids);
                let none = Expr { kind: ExprKind::Empty, ty: facts.ty.clone(), span: facts.span };
                let base = base.first().map_or(none, |base| self.expect(base, &facts.ty));
                (Builtin::Spell, vec![facts, ids, base], list_of(fact_type))
            }
            _ => {
                self.checker.error(range, format!("`{name}` is written {}", usage(name)));
                return if matches!(name, "fresh" | "children") { None } else { self.abandon(written) };
            }
        };
        Some((ExprKind::Builtin(builtin, operands), ty))
    }

    /// A list, and the type of its elements.
    fn list(&mut self, written: &ast::Expr, hint: Option<&Type>) -> (Expr, Type) {
        let list = self.infer(written, hint.filter(|ty| matches!(ty, Type::List(_))));
        let element = if let Type::List(element) = &list.ty {
            (**element).clone()
        } else {
            self.wrong_type(&list, "a list")
        };
        (list, element)
    }

    fn node(&mut self, written: &ast::Expr) -> Expr {
        let mut node = self.infer(written, None);
        if self.checker.program.shape(&node.ty) != Some(Shape::Tree) {
            node.ty = self.wrong_type(&node, "a node of a tree");
        }
        node
    }

    /// A set of facts, and the type of one of them.
    fn facts(&mut self, written: &ast::Expr) -> (Expr, Type) {
        let facts = self.infer(written, None);
        let fact = match facts.ty {
            Type::Facts(inference) => self.checker.program[inference].fact.clone(),
            _ => self.wrong_type(&facts, "a set of facts"),
        };
        (facts, fact)
    }

    /// A set of the ids that these facts are about.
    fn ids(&mut self, facts: &Expr, written: &ast::Expr) -> Expr {
        let program = &self.checker.program;
        let ty = match facts.ty {
            Type::Facts(inference) => program[inference].by.map(|by| program[by].result.clone()),
            _ => Some(Type::Unknown),
        };
        if ty.is_none() {
            let message =
                format!("{} has no `by`, so its facts are about no ids", self.checker.show(&facts.ty));
            self.checker.report(facts.span, message, None);
        }
        self.expect(written, &ty.unwrap_or(Type::Unknown))
    }

    fn type_argument(&mut self, written: &ast::Expr, shape: Shape, wanted: &str) -> Type {
        let ty = match &written.kind {
            ast::ExprKind::Name(path) => self.checker.named_type(path, Vec::new()),
            _ => Type::Bool,
        };
        if ty == Type::Unknown || self.checker.program.shape(&ty) == Some(shape) {
            return ty;
        }
        self.checker.error(&written.range, format!("expected the name of {wanted}"));
        Type::Unknown
    }
}

fn usage(name: &str) -> String {
    let arguments = match name {
        _ if REDUCERS.iter().any(|(reducer, _)| *reducer == name) => "value for x in collection",
        "min" | "max" | "disjoint" | "zip" => "a, b",
        "len" => "collection",
        "take" | "skip" => "list, count",
        "size" | "depth" => "node",
        "children" => "node)` or `children(node, Tree",
        "fresh" => "IdType",
        "entails" => "facts, fact",
        "restrict" => "facts, ids",
        "spell" => "facts, ids)` or `spell(facts, ids, base",
        _ => "list",
    };
    format!("`{name}({arguments})`")
}
