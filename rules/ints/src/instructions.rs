//! Which instruction of Cranelift each variant of the pack's tree is, in both directions.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::Imm64;
use cranelift_codegen::ir::{self, DataFlowGraph, InstBuilder, InstructionData, Opcode, Type, types};

use crate::rules::{Value, ValueKind, Width};

/// The width of a type that rules work on.
pub fn width_of(ty: Type) -> Option<Width> {
    match ty {
        types::I8 => Some(Width::I8),
        types::I16 => Some(Width::I16),
        types::I32 => Some(Width::I32),
        types::I64 => Some(Width::I64),
        _ => None,
    }
}

fn type_of(width: Width) -> Type {
    match width {
        Width::I8 => types::I8,
        Width::I16 => types::I16,
        Width::I32 => types::I32,
        Width::I64 => types::I64,
    }
}

/// The node for a value, unless the tree has no variant for its instruction or no width for one of its types.
pub fn read(
    dfg: &DataFlowGraph,
    value: ir::Value,
    operand: &mut dyn FnMut(ir::Value) -> Value,
) -> Option<Value> {
    let inst = dfg.value_def(value).inst()?;
    let ty = dfg.value_type(value);
    let width = width_of(ty)?;
    let arguments = dfg.inst_args(inst);
    if arguments.iter().any(|argument| width_of(dfg.value_type(*argument)).is_none()) {
        return None;
    }
    let mut at = |index: usize| operand(arguments[index]);
    Some(match dfg.insts[inst] {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => {
            Value::Const(width, imm.sign_extend_from_width(ty.bits()).bits())
        }
        InstructionData::IntCompare { cond, .. } => match cond {
            IntCC::Equal => Value::Eq(at(0), at(1)),
            IntCC::NotEqual => Value::Ne(at(0), at(1)),
            IntCC::UnsignedLessThan => Value::ULt(at(0), at(1)),
            IntCC::UnsignedLessThanOrEqual => Value::ULe(at(0), at(1)),
            IntCC::UnsignedGreaterThan => Value::ULt(at(1), at(0)),
            IntCC::UnsignedGreaterThanOrEqual => Value::ULe(at(1), at(0)),
            IntCC::SignedLessThan => Value::SLt(at(0), at(1)),
            IntCC::SignedLessThanOrEqual => Value::SLe(at(0), at(1)),
            IntCC::SignedGreaterThan => Value::SLt(at(1), at(0)),
            IntCC::SignedGreaterThanOrEqual => Value::SLe(at(1), at(0)),
        },
        data => match data.opcode() {
            Opcode::Iadd => Value::Add(at(0), at(1)),
            Opcode::Isub => Value::Sub(at(0), at(1)),
            Opcode::Imul => Value::Mul(at(0), at(1)),
            Opcode::Udiv => Value::UDiv(at(0), at(1)),
            Opcode::Sdiv => Value::SDiv(at(0), at(1)),
            Opcode::Urem => Value::URem(at(0), at(1)),
            Opcode::Srem => Value::SRem(at(0), at(1)),
            Opcode::Band => Value::And(at(0), at(1)),
            Opcode::Bor => Value::Or(at(0), at(1)),
            Opcode::Bxor => Value::Xor(at(0), at(1)),
            Opcode::Ishl => Value::Shl(at(0), at(1)),
            Opcode::Ushr => Value::UShr(at(0), at(1)),
            Opcode::Sshr => Value::SShr(at(0), at(1)),
            Opcode::Rotl => Value::Rotl(at(0), at(1)),
            Opcode::Rotr => Value::Rotr(at(0), at(1)),
            Opcode::Umin => Value::UMin(at(0), at(1)),
            Opcode::Umax => Value::UMax(at(0), at(1)),
            Opcode::Smin => Value::SMin(at(0), at(1)),
            Opcode::Smax => Value::SMax(at(0), at(1)),
            Opcode::Ineg => Value::Neg(at(0)),
            Opcode::Iabs => Value::Abs(at(0)),
            Opcode::Bnot => Value::Not(at(0)),
            Opcode::Popcnt => Value::CountOnes(at(0)),
            Opcode::Uextend => Value::UExtend(width, at(0)),
            Opcode::Sextend => Value::SExtend(width, at(0)),
            Opcode::Ireduce => Value::Truncate(width, at(0)),
            Opcode::Select => Value::Select(at(0), at(1), at(2)),
            _ => return None,
        },
    })
}

/// Builds the instruction for a node whose children have these values. A leaf has its value already.
pub fn write<'f>(builder: impl InstBuilder<'f>, node: &Value, operands: &[ir::Value]) -> ir::Value {
    let at = |index: usize| operands[index];
    match node.kind() {
        ValueKind::Leaf { origin, .. } => ir::Value::from_u32(origin.0),
        ValueKind::Const { width, value, .. } => {
            let ty = type_of(*width);
            builder.iconst(ty, Imm64::new(*value).zero_extend_from_width(ty.bits()))
        }
        ValueKind::Add { .. } => builder.iadd(at(0), at(1)),
        ValueKind::Sub { .. } => builder.isub(at(0), at(1)),
        ValueKind::Mul { .. } => builder.imul(at(0), at(1)),
        ValueKind::UDiv { .. } => builder.udiv(at(0), at(1)),
        ValueKind::SDiv { .. } => builder.sdiv(at(0), at(1)),
        ValueKind::URem { .. } => builder.urem(at(0), at(1)),
        ValueKind::SRem { .. } => builder.srem(at(0), at(1)),
        ValueKind::And { .. } => builder.band(at(0), at(1)),
        ValueKind::Or { .. } => builder.bor(at(0), at(1)),
        ValueKind::Xor { .. } => builder.bxor(at(0), at(1)),
        ValueKind::Shl { .. } => builder.ishl(at(0), at(1)),
        ValueKind::UShr { .. } => builder.ushr(at(0), at(1)),
        ValueKind::SShr { .. } => builder.sshr(at(0), at(1)),
        ValueKind::Rotl { .. } => builder.rotl(at(0), at(1)),
        ValueKind::Rotr { .. } => builder.rotr(at(0), at(1)),
        ValueKind::UMin { .. } => builder.umin(at(0), at(1)),
        ValueKind::UMax { .. } => builder.umax(at(0), at(1)),
        ValueKind::SMin { .. } => builder.smin(at(0), at(1)),
        ValueKind::SMax { .. } => builder.smax(at(0), at(1)),
        ValueKind::Neg { .. } => builder.ineg(at(0)),
        ValueKind::Abs { .. } => builder.iabs(at(0)),
        ValueKind::Not { .. } => builder.bnot(at(0)),
        ValueKind::CountOnes { .. } => builder.popcnt(at(0)),
        ValueKind::UExtend { width, .. } => builder.uextend(type_of(*width), at(0)),
        ValueKind::SExtend { width, .. } => builder.sextend(type_of(*width), at(0)),
        ValueKind::Truncate { width, .. } => builder.ireduce(type_of(*width), at(0)),
        ValueKind::Eq { .. } => builder.icmp(IntCC::Equal, at(0), at(1)),
        ValueKind::Ne { .. } => builder.icmp(IntCC::NotEqual, at(0), at(1)),
        ValueKind::ULt { .. } => builder.icmp(IntCC::UnsignedLessThan, at(0), at(1)),
        ValueKind::ULe { .. } => builder.icmp(IntCC::UnsignedLessThanOrEqual, at(0), at(1)),
        ValueKind::SLt { .. } => builder.icmp(IntCC::SignedLessThan, at(0), at(1)),
        ValueKind::SLe { .. } => builder.icmp(IntCC::SignedLessThanOrEqual, at(0), at(1)),
        ValueKind::Select { .. } => builder.select(at(0), at(1), at(2)),
    }
}
