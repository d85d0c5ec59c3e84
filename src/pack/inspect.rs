//! A loaded pack piece by piece, for the tools that try one rule, law or function on values of their own.

use std::rc::Rc;
use std::sync::Arc;

use treewright_dsl::core::SiteId;
use treewright_dsl::program::{ContextId, FunctionId, InferenceId, Law, Program, RuleId, Type, TypeId};

use super::{LoadedPack, Origin};
use crate::interpret::eval::{Env, Frame, Laws};
use crate::interpret::machine::Machine;
use crate::interpret::observer::{Observer, observe};
use crate::interpret::value::mistyped;
use crate::interpret::{Attempt, Concluded, LawId, Value};
use crate::runtime::context::Scope;
use crate::{Facts, Fault, IdSet, Tree};

impl LoadedPack {
    pub(crate) fn program(&self) -> &Program {
        &self.machine.program
    }

    /// The rules in the files that a command acts on.
    pub(crate) fn named_rules(&self) -> Vec<RuleId> {
        let named = RuleId::all(self.program()).filter(|(_, rule)| self.is_named(&rule.header));
        named.map(|(id, _)| id).collect()
    }

    /// The laws in the files that a command acts on.
    pub(crate) fn named_laws(&self) -> Vec<LawId> {
        self.laws().filter(|id| self.is_named(&self.law(*id).header)).collect()
    }

    /// The laws of the pack and of all that it imports.
    pub(crate) fn laws(&self) -> impl Iterator<Item = LawId> {
        InferenceId::all(self.program()).flat_map(|(inference, declared)| {
            (0..declared.laws.len()).map(move |index| LawId { inference, index })
        })
    }

    /// The functions and properties in the files that a command acts on.
    pub(crate) fn named_functions(&self) -> Vec<FunctionId> {
        let all = FunctionId::all(self.program());
        all.filter(|(_, function)| self.is_named(&function.header)).map(|(id, _)| id).collect()
    }

    pub(crate) fn law(&self, id: LawId) -> &Law {
        &self.program()[id.inference].laws[id.index]
    }

    /// The tree that is the Rust type `T`.
    pub(crate) fn tree_of<T: Tree>(&self) -> Option<TypeId> {
        let is_it = |tree: &Option<&crate::interpret::reflect::CompiledTree>| {
            tree.is_some_and(|tree| (tree.adapter.rust_type)() == std::any::TypeId::of::<T>())
        };
        self.machine.bindings.trees.iter().position(is_it).map(TypeId)
    }

    /// A node, an enum or a record.
    pub(crate) fn construct(&self, id: TypeId, variant: usize, fields: Vec<Value>) -> Result<Value, Fault> {
        self.machine.construct(id, variant, fields)
    }

    /// `None`, or the empty collection.
    pub(crate) fn empty(&self, ty: &Type) -> Value {
        self.machine.empty(ty)
    }

    /// A list, a set, an option, or a map of pairs.
    pub(crate) fn collection(&self, ty: &Type, items: Vec<Value>) -> Result<Value, Fault> {
        self.machine.collection(ty, items)
    }

    pub(crate) fn call(&self, id: FunctionId, arguments: Vec<Value>) -> Result<Value, Fault> {
        Env::new(&self.machine).call(id, arguments)
    }

    /// A call that may draw ids, above those in its arguments.
    pub(crate) fn call_drawing_ids(&self, id: FunctionId, arguments: Vec<Value>) -> Result<Value, Fault> {
        let scope = Scope::above(arguments.iter().map(Value::id_limit).max().unwrap_or(0));
        Env::new(&self.machine).with_scope(&scope).call(id, arguments)
    }

    pub(crate) fn context_root(&self, id: ContextId) -> Result<Value, Fault> {
        let context = &self.program()[id];
        Frame::new(Env::new(&self.machine), &context.locals).eval(context.root.as_ref().ok_or_else(mistyped)?)
    }

    /// A context's value for the child of a node at a position, from its value at the node.
    pub(crate) fn context_below(
        &self,
        id: ContextId,
        node: &Value,
        current: &Value,
        child: i64,
    ) -> Result<Value, Fault> {
        let context = &self.program()[id];
        let current = [(id, current.clone())];
        let mut frame = Frame::new(Env::new(&self.machine), &context.locals).with_contexts(&current);
        context.position.into_iter().for_each(|position| frame.set(position, Value::Int(child)));
        frame.arms(&context.arms, node)?.ok_or_else(mistyped)
    }

    /// Tries a rule on a node. The result may equal the node.
    pub(crate) fn attempt(
        &self,
        id: RuleId,
        node: &Value,
        contexts: &[(ContextId, Value)],
        scope: &Scope,
    ) -> Attempt<Option<Value>> {
        let rule = &self.program()[id];
        let env = Env::new(&self.machine).with_scope(scope);
        Frame::attempt(env, &rule.locals, contexts, |frame| frame.arms(&rule.arms, node))
    }

    /// Tries a law with each fact in the premise at its position.
    pub(crate) fn apply_law(&self, id: LawId, facts: &[Value]) -> Attempt<Vec<Concluded>> {
        Laws::new(Env::new(&self.machine), id.inference).apply(self.law(id), facts)
    }

    /// All that a set of facts says about some ids.
    pub(crate) fn spell(
        &self,
        id: InferenceId,
        facts: &Value,
        ids: &IdSet<u32>,
    ) -> Result<Vec<Value>, Fault> {
        Ok(facts.facts()?.spell(&Laws::new(Env::new(&self.machine), id), ids, &Facts::default())?.to_vec())
    }

    /// Calls `work` with the same pack, in which this guard or operand of `&&` is always true.
    pub(crate) fn without_guard<R>(&self, guard: SiteId, work: impl FnOnce(&Self) -> R) -> R {
        let machine = Arc::new(Machine::new(self.machine.program.clone(), self.machine.bindings.clone()));
        // Compiled rules would keep their guards.
        let origin = Origin { interprets_all: true, ..(*self.origin).clone() };
        let pack = Self { machine: machine.clone(), origin: Arc::new(origin) };
        observe(Rc::new(Waiver { machine, guard }), || work(&pack))
    }
}

/// Makes one condition true on one machine.
struct Waiver {
    machine: Arc<Machine>,
    guard: SiteId,
}

impl Observer for Waiver {
    fn waives(&self, machine: &Machine, condition: SiteId) -> bool {
        condition == self.guard && std::ptr::eq(machine, &*self.machine)
    }
}
