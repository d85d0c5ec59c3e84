//! Calls of functions and properties, and the limits that stop a runaway recursion.

use treewright_dsl::program::{Expr, FunctionId, FunctionKind};

use super::{Env, Frame};
use crate::Fault;
use crate::interpret::value::{Value, mistyped};
use crate::runtime::fault::descend;

/// How many elements the arguments of a recursion may hold while they grow from call to call. Such a
/// recursion would use up the memory long before it reached the limit on nested calls.
const MAX_GROWING_ELEMENTS: u32 = 1 << 22;

/// The size of the arguments in the recursive calls under way.
#[derive(Clone, Copy, Default)]
pub(super) struct Recursion {
    largest: u32,
    /// Summed over the calls that outgrew all before them.
    growing: u32,
}

impl Recursion {
    fn enter(self, function: &str, arguments: &[Value]) -> Result<Self, Fault> {
        let size = u32::try_from(arguments.iter().filter_map(length).sum::<usize>()).unwrap_or(u32::MAX);
        if size <= self.largest || self.largest == 0 {
            return Ok(Self { largest: self.largest.max(size), ..self });
        }
        match self.growing.saturating_add(size) {
            growing @ ..=MAX_GROWING_ELEMENTS => Ok(Self { largest: size, growing }),
            _ => Err(Fault::new(format!(
                "`{function}` recursed on ever larger arguments, past the limit of {MAX_GROWING_ELEMENTS} elements"
            ))),
        }
    }
}

/// The number of elements in a collection, or of bytes in a string.
pub(super) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Str(text) => Some(text.len()),
        Value::List(items) => Some(items.len()),
        Value::Set(items) => Some(items.len()),
        Value::Map(entries) => Some(entries.len()),
        _ => None,
    }
}

impl Frame<'_> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> Result<Value, Fault> {
        let arguments = self.each(arguments)?;
        self.env.call(id, arguments)
    }
}

impl Env<'_> {
    pub(in crate::interpret) fn call(
        mut self,
        id: FunctionId,
        arguments: Vec<Value>,
    ) -> Result<Value, Fault> {
        let function = &self.machine.program[id];
        if let Some(compiled) = self.machine.bindings.functions[id.0] {
            (compiled.call)(&arguments).ok_or_else(mistyped)
        } else if matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty) {
            self.property(id, arguments.first().ok_or_else(mistyped)?)
        } else if function.effects.recursive {
            self.recursion = self.recursion.enter(&function.header.name, &arguments)?;
            descend(&function.header.name, || self.body(id, arguments))
        } else {
            self.body(id, arguments)
        }
    }

    /// An eager property that is not compiled has no slot in the node, so it is computed like the others.
    fn property(self, id: FunctionId, node: &Value) -> Result<Value, Fault> {
        let name = &self.machine.program[id].header.name;
        let compute = || descend(name, || self.body(id, vec![node.clone()]));
        node.node()?.memoized(self.machine.function_keys[id.0], &compute)
    }

    fn body(self, id: FunctionId, mut locals: Vec<Value>) -> Result<Value, Fault> {
        let function = &self.machine.program[id];
        locals.resize(function.locals.len(), Value::Bool(false));
        Frame { env: self, locals, contexts: &[], probe: None }
            .eval(function.body.as_ref().ok_or_else(mistyped)?)
    }
}
