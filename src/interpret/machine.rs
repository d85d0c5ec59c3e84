//! A program with its bindings: all that evaluation reads, and the ways to build values.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use treewright_dsl::core::Expr;
use treewright_dsl::program::{FunctionId, FunctionKind, Program, Shape, Type, TypeId};

use super::eval::{Env, Frame};
use super::reflect::{Adapter, CompiledFunction, CompiledParam, CompiledTree};
use super::term::Term;
use super::value::{Value, mistyped};
use crate::runtime::rule::unique_key;
use crate::{Fault, List};

/// What is compiled of a program.
#[derive(Clone)]
pub(crate) struct Bindings {
    /// By type.
    pub(crate) trees: Vec<Option<&'static CompiledTree>>,
    /// By function.
    pub(crate) functions: Vec<Option<&'static CompiledFunction>>,
    /// By function.
    pub(crate) params: Vec<Option<&'static CompiledParam>>,
}

pub(crate) struct Machine {
    pub(crate) program: Arc<Program>,
    pub(crate) bindings: Bindings,
    /// What the runtime knows each rule, context, property and parameter by.
    pub(crate) rule_keys: Vec<u64>,
    pub(crate) context_keys: Vec<u64>,
    pub(crate) function_keys: Vec<u64>,
    /// For each type, which types can hold a value of it.
    holders: Vec<OnceLock<Vec<bool>>>,
}

impl Machine {
    pub(crate) fn new(program: Arc<Program>, bindings: Bindings) -> Self {
        let keys = |count: usize| (0..count).map(|_| unique_key()).collect();
        Self {
            rule_keys: keys(program.rules.len()),
            context_keys: keys(program.contexts.len()),
            function_keys: FunctionId::all(&program)
                .map(
                    |(id, one)| {
                        if one.kind == FunctionKind::Param { program.param_key(id) } else { unique_key() }
                    },
                )
                .collect(),
            holders: vec![OnceLock::new(); program.types.len()],
            program,
            bindings,
        }
    }

    pub(crate) fn adapter(&self, tree: TypeId) -> Adapter {
        self.bindings.trees[tree.0].map_or(Adapter::of::<Term>(), |compiled| compiled.adapter)
    }

    /// Whether a node that the executor offers is of this tree. It cannot tell loaded trees apart.
    pub(crate) fn is_of(&self, node: &Value, tree: TypeId) -> bool {
        node.as_tree::<Term>().is_none_or(|term| term.is_of(&self.program, tree))
    }

    /// Whether a value of this type can be or hold one of `target`.
    pub(crate) fn holds(&self, ty: &Type, target: TypeId) -> bool {
        match ty {
            Type::Named(id) => self.holders[target.0].get_or_init(|| {
                let holds = |id| self.program.holds(&Type::Named(id), |held| held == target);
                TypeId::all(&self.program).map(|(id, _)| holds(id)).collect()
            })[id.0],
            Type::List(inner) | Type::Set(inner) | Type::Option(inner) => self.holds(inner, target),
            _ => ty.parts().into_iter().any(|part| self.holds(part, target)),
        }
    }

    pub(crate) fn construct(&self, id: TypeId, variant: usize, fields: Vec<Value>) -> Result<Value, Fault> {
        match (self.program[id].shape, self.bindings.trees[id.0]) {
            (_, Some(compiled)) => (compiled.build)(variant, &fields).ok_or_else(mistyped),
            (Shape::Tree, None) => Ok(Value::tree(Term::build(&self.program, id, variant, fields.into()))),
            _ => Ok(Value::Variant(variant, fields.into())),
        }
    }

    /// A value like `old` with these fields. Unless `edited`, only nodes and ids differ in them.
    pub(crate) fn rebuild(
        &self,
        id: TypeId,
        old: &Value,
        fields: Vec<Value>,
        edited: bool,
    ) -> Result<Value, Fault> {
        let new = self.construct(id, old.variant().ok_or_else(mistyped)?, fields)?;
        if let (Value::Node(node), Some(_)) = (&new, &self.program[id].foreign) {
            node.take_origin(old, edited);
        }
        Ok(new)
    }

    /// `None`, or the empty collection.
    pub(crate) fn empty(&self, ty: &Type) -> Value {
        match ty {
            Type::List(_) => Value::List(List::default()),
            Type::Set(_) if self.program.is_id_set(ty) => Value::Ids(Rc::default()),
            Type::Set(_) => Value::Set(Default::default()),
            Type::Map(..) => Value::Map(Default::default()),
            Type::Facts(_) => Value::Facts(Default::default()),
            _ => Value::Option(None),
        }
    }

    /// A list, a set, an option, or a map of pairs.
    pub(crate) fn collection(&self, ty: &Type, items: Vec<Value>) -> Result<Value, Fault> {
        let collection = match ty {
            Type::List(_) => Some(Value::List(items.into())),
            Type::Option(_) => Some(Value::option(items.into_iter().next())),
            Type::Set(_) if self.program.is_id_set(ty) => {
                let ids = items.iter().map(|item| if let Value::Id(id) = item { Some(*id) } else { None });
                ids.collect::<Option<_>>().map(|ids| Value::Ids(Rc::new(ids)))
            }
            Type::Set(_) => Some(Value::Set(items.into_iter().collect())),
            _ => items
                .iter()
                .map(|pair| pair.field(0).zip(pair.field(1)))
                .collect::<Option<_>>()
                .map(Value::Map),
        };
        collection.ok_or_else(mistyped)
    }

    /// The value of an expression without variables.
    pub(crate) fn constant(&self, expr: &Expr) -> Result<Value, Fault> {
        Frame::new(Env::new(self), &[]).eval(expr)
    }
}

/// The declaration of a type that the checker has found to be a declared one.
pub(crate) fn named(ty: &Type) -> TypeId {
    if let Type::Named(id) = ty { *id } else { TypeId(0) }
}
