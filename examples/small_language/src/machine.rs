//! Runs stack code.

use std::collections::HashMap;

use crate::Problem;
use crate::rules::{Instruction, InstructionKind, Operator};

/// Runs code that `compile` made, and hands each number that it prints to `write`.
pub fn run(code: &[Instruction], input: i64, mut write: impl FnMut(i64)) -> Result<(), Problem> {
    let marks: HashMap<_, _> = (code.iter().enumerate())
        .filter_map(|(at, instruction)| match instruction.kind() {
            InstructionKind::Mark { label, .. } => Some((label, at)),
            _ => None,
        })
        .collect();
    let mut stack = Vec::new();
    let mut names = vec![("input", input)];
    let mut next = 0;
    while let Some(instruction) = code.get(next) {
        next += 1;
        let failure = |message| Problem::new(message, *instruction.span().expect("every node had a span"));
        let mut pop = || stack.pop().expect("operands are pushed first");
        match instruction.kind() {
            InstructionKind::Push { value, .. } => stack.push(*value),
            InstructionKind::Load { name, .. } => {
                let innermost = names.iter().rfind(|(bound, _)| *bound == &**name);
                stack.push(innermost.ok_or_else(|| failure("unbound name"))?.1);
            }
            InstructionKind::Apply { op, .. } => {
                let right = pop();
                let result = apply(*op, pop(), right).map_err(failure)?;
                stack.push(result);
            }
            InstructionKind::Bind { name, .. } => names.push((name, pop())),
            InstructionKind::Unbind { .. } => drop(names.pop()),
            InstructionKind::Mark { .. } => {}
            InstructionKind::Jump { label, .. } => next = marks[label],
            InstructionKind::JumpIfZero { label, .. } => next = if pop() == 0 { marks[label] } else { next },
            InstructionKind::Write { .. } => write(pop()),
            InstructionKind::FailIfZero { .. } => {
                if pop() == 0 {
                    return Err(failure("assertion failed"));
                }
            }
        }
    }
    Ok(())
}

fn apply(op: Operator, left: i64, right: i64) -> Result<i64, &'static str> {
    let result = match op {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide if right == 0 => return Err("division by zero"),
        Operator::Divide => left.checked_div(right),
        Operator::Less => Some((left < right).into()),
        Operator::Equal => Some((left == right).into()),
    };
    result.ok_or("overflow")
}
