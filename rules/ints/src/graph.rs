//! A function's data flow graph as an arena that rules can rewrite.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::{self, Function, ProgramPoint, ValueDef};
use treewright::{Arena, Executor, Run};

use crate::instructions::{self, width_of};
use crate::rules::{Origin, Value};

/// Rewrites the integers of all blocks that can be reached.
pub fn rewrite(function: &mut Function, executor: &Executor) -> Run<Vec<Value>> {
    function.dfg.resolve_all_aliases();
    let dominators = DominatorTree::with_function(function, &ControlFlowGraph::with_function(function));
    let FunctionStencil { layout, dfg, .. } = &function.stencil;
    let values: Vec<_> = (dominators.cfg_rpo())
        .flat_map(|block| layout.block_insts(*block))
        .flat_map(|inst| dfg.inst_results(inst).iter().copied())
        .filter(|value| width_of(dfg.value_type(*value)).is_some())
        .collect();

    let mut graph = Graph { function, dominators, replaced: Vec::new() };
    let run = executor.run_arena(&mut graph, values);
    graph.retire_replaced();
    run
}

struct Graph<'f> {
    function: &'f mut Function,
    dominators: DominatorTree,
    /// Old values with their new ones. They stay in the layout during the run, which still asks where they stand.
    replaced: Vec<(ir::Value, ir::Value)>,
}

impl Graph<'_> {
    fn definition(&self, value: ir::Value) -> ProgramPoint {
        match self.function.dfg.value_def(value) {
            ValueDef::Param(block, _) => block.into(),
            definition => definition.unwrap_inst().into(),
        }
    }

    /// Even a division can go. Its new value traps whenever it would, and is computed no later.
    fn retire_replaced(self) {
        let FunctionStencil { layout, dfg, .. } = &mut self.function.stencil;
        for (old, new) in self.replaced {
            let inst = dfg.value_def(old).unwrap_inst();
            layout.remove_inst(inst);
            dfg.clear_results(inst);
            dfg.change_to_alias(old, new);
        }
        dfg.resolve_all_aliases();
    }
}

impl Arena for Graph<'_> {
    type Index = ir::Value;
    type Tree = Value;

    fn read(&self, value: ir::Value, operand: &mut dyn FnMut(ir::Value) -> Value) -> Value {
        let dfg = &self.function.dfg;
        instructions::read(dfg, value, operand).unwrap_or_else(|| {
            let width =
                width_of(dfg.value_type(value)).expect("only integers are listed, or read as operands");
            Value::Leaf(width, Origin(value.as_u32()))
        })
    }

    fn write(&mut self, node: &Value, operands: &[ir::Value], at: ir::Value) -> ir::Value {
        let inst = self.function.dfg.value_def(at).unwrap_inst();
        let source = self.function.srcloc(inst);
        let mut cursor = FuncCursor::new(self.function).with_srcloc(source).at_inst(inst);
        instructions::write(cursor.ins(), node, operands)
    }

    fn is_available(&self, value: ir::Value, at: ir::Value) -> bool {
        self.dominators.dominates(self.definition(value), self.definition(at), &self.function.layout)
    }

    fn replace(&mut self, old: ir::Value, new: ir::Value) {
        self.replaced.push((old, new));
    }
}
