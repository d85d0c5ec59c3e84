//! Calls of functions and properties.

use treewright_dsl::core::Expr;
use treewright_dsl::program::{FunctionId, FunctionKind, LocalId};

use super::{Env, Frame, Payer};
use crate::Fault;
use crate::interpret::observer::{Event, announce};
use crate::interpret::term::Term;
use crate::interpret::value::{Value, mistyped, no_rust};
use crate::runtime::param::{param, unset};
use crate::runtime::work::{Length, aside, hold, recurse, turns};

impl Frame<'_> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> Result<Value, Fault> {
        let mut values = Vec::with_capacity(self.env.machine.program[id].locals.len());
        for argument in arguments {
            values.push(self.eval(argument)?);
        }
        self.env.call(id, values)
    }
}

impl Env<'_> {
    pub(crate) fn call(mut self, id: FunctionId, arguments: Vec<Value>) -> Result<Value, Fault> {
        let function = &self.machine.program[id];
        let nodes = || {
            arguments.iter().map(|value| if let Value::Node(node) = value { node.size() } else { 0 }).sum()
        };
        let _budget = if self.payer == Payer::Unknown { self.open_budget(nodes()) } else { None };
        if let Some(compiled) = self.machine.bindings.functions[id.0] {
            let result = (compiled.call)(&arguments).ok_or_else(mistyped)?;
            self.tell(|| Event::Answered(&self.machine.program, id, &arguments, &result));
            Ok(result)
        } else if function.kind == FunctionKind::Extern {
            Err(no_rust(&function.header.name))
        } else if function.kind == FunctionKind::Param {
            self.param(id)
        } else if matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty) {
            self.property(id, arguments.first().ok_or_else(mistyped)?)
        } else if function.effects.recursive {
            let sized = arguments.iter().filter(|value| !matches!(value, Value::Facts(_)));
            let _held = hold(&function.header.name, sized.map(Length::length).sum())?;
            recurse(&function.header.name, || self.body(id, arguments))
        } else {
            self.body(id, arguments)
        }
    }

    fn param(self, id: FunctionId) -> Result<Value, Fault> {
        let (machine, function) = (self.machine, &self.machine.program[id]);
        let given = machine.bindings.params[id.0]
            .map_or_else(|| param(machine.function_keys[id.0]), |own| (own.read)());
        match given {
            Some(value) => Ok(value),
            None if function.body.is_none() => unset(&function.header.name),
            None if function.effects.recursive => {
                recurse(&function.header.name, || self.body(id, Vec::new()))
            }
            None => self.body(id, Vec::new()),
        }
    }

    /// An eager property that is not compiled is computed when it is first asked for, like the others.
    fn property(self, id: FunctionId, node: &Value) -> Result<Value, Fault> {
        let function = &self.machine.program[id];
        let body = |env: Self| env.body(id, vec![node.clone()]);
        let compute = || match function.kind {
            FunctionKind::EagerProperty if self.payer != Payer::EagerProperty => {
                aside(|| body(Self { payer: Payer::EagerProperty, ..self }))
            }
            _ if function.effects.recursive => recurse(&function.header.name, || body(self)),
            _ => body(self),
        };
        let key = self.machine.function_keys[id.0];
        // An observer may waive a guard, which must leave no trace on the node.
        match node
            .as_tree::<Term>()
            .filter(|_| function.kind == FunctionKind::EagerProperty && !self.observed)
        {
            Some(term) => term.eager(key, compute),
            None => node.node()?.memoized(key, &compute),
        }
    }

    fn body(self, id: FunctionId, mut locals: Vec<Value>) -> Result<Value, Fault> {
        let function = &self.machine.program[id];
        turns(function.effects.calls)?;
        locals.resize(function.locals.len(), Value::Bool(false));
        let mut frame = Frame {
            env: self,
            declared: &function.locals,
            locals,
            runs: Vec::new(),
            contexts: &[],
            followed: false,
        };
        if !(self.observed && function.kind == FunctionKind::Lowering) {
            return frame.eval(function.body.as_ref().ok_or_else(mistyped)?);
        }
        announce(&Event::Lowering(id, &frame.locals[..function.arity]));
        let taken = frame.numbered_arms(function.arms(), &frame.peek(LocalId(0)));
        announce(&Event::Lowered(
            taken.as_ref().ok().and_then(Option::as_ref).map(|(arm, result)| (*arm, result)),
        ));
        Ok(taken?.ok_or_else(mistyped)?.1)
    }
}
