//! `transform`, `collect` and `children`. Values do not know their types, so these follow the declarations.

use treewright_dsl::core::{Expr, Walk};
use treewright_dsl::program::{Shape, Type, TypeId};

use super::Frame;
use crate::Fault;
use crate::interpret::machine::Machine;
use crate::interpret::value::{Value, mistyped};
use crate::runtime::grow;
use crate::runtime::work::{turn, walkable};

/// A value's replacement, if it has one.
type Replaced = Result<Option<Value>, Fault>;

/// Is offered a node or an id, with its type.
type Offer<'f> = &'f mut dyn FnMut(TypeId, &Value) -> Replaced;

impl Machine {
    /// Offers the outermost nodes and ids in a value that can be or hold a `target`.
    fn map(&self, ty: &Type, value: &Value, target: TypeId, offer: Offer<'_>) -> Replaced {
        match ty {
            _ if !self.holds(ty, target) => Ok(None),
            Type::Named(id) if matches!(self.program[*id].shape, Shape::Tree | Shape::Id) => {
                offer(*id, value)
            }
            Type::Named(id) => self.map_fields(*id, value, target, offer),
            Type::Tuple(types) => {
                let new = self.map_parts(types.iter(), &|at| value.field(at), target, offer)?;
                Ok(new.map(|parts| Value::Tuple(parts.into())))
            }
            _ => {
                let element = ty.element(&self.program).ok_or_else(mistyped)?;
                let items = value.elements()?;
                let types = std::iter::repeat_n(&element, items.len());
                let new = self.map_parts(types, &|at| items.get(at).cloned(), target, offer)?;
                let new = new.map(|items| self.collection(ty, items)).transpose()?;
                Ok(new.filter(|new| !matches!(new, Value::Ids(_)) || new != value))
            }
        }
    }

    pub(crate) fn map_fields(&self, id: TypeId, whole: &Value, target: TypeId, offer: Offer<'_>) -> Replaced {
        let variant = whole.variant().ok_or_else(mistyped)?;
        let types = self.program[id].variants[variant].fields.iter().map(|field| &field.ty);
        let new = grow(|| self.map_parts(types, &|at| whole.field(at), target, offer))?;
        new.map(|fields| self.rebuild(id, whole, fields, false)).transpose()
    }

    /// All the parts, if one of them is replaced.
    fn map_parts<'t>(
        &self,
        types: impl Iterator<Item = &'t Type>,
        part: &dyn Fn(usize) -> Option<Value>,
        target: TypeId,
        offer: Offer<'_>,
    ) -> Result<Option<Vec<Value>>, Fault> {
        let mut parts: Option<Vec<Value>> = None;
        for (at, ty) in types.enumerate().filter(|(_, ty)| self.holds(ty, target)) {
            if let Some(new) = self.map(ty, &part(at).ok_or_else(mistyped)?, target, offer)? {
                parts.get_or_insert_with(|| (0..).map_while(part).collect())[at] = new;
            }
        }
        Ok(parts)
    }

    /// The nodes of the tree `wanted` in a node's own fields.
    pub(crate) fn children(&self, tree: TypeId, node: &Value, wanted: TypeId) -> Result<Vec<Value>, Fault> {
        let mut found = Vec::new();
        self.map_fields(tree, node, wanted, &mut |id, child| {
            found.extend((id == wanted).then(|| child.clone()));
            Ok(None)
        })?;
        Ok(found)
    }
}

/// A walk to the nodes or ids that some arms can match.
struct Descent<'a> {
    machine: &'a Machine,
    target: TypeId,
    /// Subtrees with none of these kinds are skipped.
    kinds: u64,
}

impl<'a> Descent<'a> {
    fn new(machine: &'a Machine, walk: &Walk) -> Self {
        Self { machine, target: walk.target, kinds: walk.kinds }
    }

    fn run(&self, ty: &Type, whole: &Value, replace: &mut dyn FnMut(&Value) -> Replaced) -> Replaced {
        self.machine.map(ty, whole, self.target, &mut |id, value| self.step(id, value, replace))
    }

    fn step(&self, id: TypeId, value: &Value, replace: &mut dyn FnMut(&Value) -> Replaced) -> Replaced {
        let Value::Node(node) = value else { return replace(value) };
        if node.kinds() & self.kinds == 0 {
            return Ok(None);
        }
        if id == self.target
            && let Some(new) = replace(value)?
        {
            return Ok(Some(new));
        }
        walkable(node.size())?;
        self.machine.map_fields(id, value, self.target, &mut |id, child| self.step(id, child, replace))
    }
}

impl Frame<'_> {
    pub(super) fn transform(&mut self, subject: &Expr, walk: &Walk) -> Result<Value, Fault> {
        let whole = self.eval(subject)?;
        let new = Descent::new(self.env.machine, walk)
            .run(&subject.ty, &whole, &mut |value| turn().and_then(|()| self.arms(&walk.arms, value)))?;
        Ok(new.unwrap_or(whole))
    }

    pub(super) fn collect(&mut self, subject: &Expr, walk: &Walk) -> Result<Value, Fault> {
        let whole = self.eval(subject)?;
        let mut found = Vec::new();
        Descent::new(self.env.machine, walk).run(&subject.ty, &whole, &mut |value| {
            turn()?;
            found.extend(self.arms(&walk.arms, value)?);
            Ok(None)
        })?;
        Ok(Value::List(found.into()))
    }
}
