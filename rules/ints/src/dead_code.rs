//! Removes the instructions that nothing needs.

use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::{Function, Opcode};

/// Keeps each instruction that can trap or has an effect, and those whose results these use, however indirectly.
pub fn remove_dead_code(function: &mut Function) {
    let FunctionStencil { layout, dfg, .. } = &mut function.stencil;
    let all: Vec<_> = layout.blocks().flat_map(|block| layout.block_insts(block)).collect();
    let mut pending: Vec<_> =
        all.iter().copied().filter(|inst| must_run(dfg.insts[*inst].opcode())).collect();
    let mut needed = EntitySet::new();
    while let Some(inst) = pending.pop() {
        if needed.insert(inst) {
            pending.extend(dfg.inst_values(inst).filter_map(|value| dfg.value_def(value).inst()));
        }
    }
    for inst in all.into_iter().filter(|inst| !needed.contains(*inst)) {
        layout.remove_inst(inst);
    }
}

fn must_run(opcode: Opcode) -> bool {
    opcode.can_trap()
        || opcode.can_load()
        || opcode.can_store()
        || opcode.is_call()
        || opcode.is_branch()
        || opcode.is_terminator()
        || opcode.other_side_effects()
}
