//! Enums that know nothing of rules, and the rules of `simplify.rules` as one would write them in Rust.

use Expr::{Add, Mul, Neg, Num, Paren, Var};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Num(i64),
    Var(String),
    Neg(Box<Expr>),
    Add(Box<Expr>, Box<Expr>),
    Mul(Box<Expr>, Box<Expr>),
    /// The rule file leaves it out.
    Paren(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ir {
    Const(i64),
    Load(String),
    Binary(Operation, Box<Ir>, Box<Ir>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Plus,
    Minus,
    Times,
}

fn neg(operand: Expr) -> Expr {
    if let Neg(inner) = operand { *inner } else { Neg(operand.into()) }
}

fn add(left: Expr, right: Expr) -> Expr {
    match (left, right) {
        (Num(a), Num(b)) => Num(a.wrapping_add(b)),
        (left, Num(0)) => left,
        (left, right) => Add(left.into(), right.into()),
    }
}

fn mul(left: Expr, right: Expr) -> Expr {
    match (left, right) {
        (Num(a), Num(b)) => Num(a.wrapping_mul(b)),
        (left, Num(1)) => left,
        (left, right) => Mul(left.into(), right.into()),
    }
}

pub fn simplified(expr: &Expr) -> Expr {
    match expr {
        Num(_) | Var(_) => expr.clone(),
        Neg(operand) => neg(simplified(operand)),
        Add(left, right) => add(simplified(left), simplified(right)),
        Mul(left, right) => mul(simplified(left), simplified(right)),
        Paren(inner) => Paren(simplified(inner).into()),
    }
}

pub fn simplify(expr: Expr) -> Expr {
    match expr {
        Num(_) | Var(_) => expr,
        Neg(operand) => neg(simplify(*operand)),
        Add(left, right) => add(simplify(*left), simplify(*right)),
        Mul(left, right) => mul(simplify(*left), simplify(*right)),
        Paren(inner) => Paren(simplify(*inner).into()),
    }
}

pub fn code(expr: &Expr) -> Ir {
    let binary = |op, left: Ir, right: Ir| Ir::Binary(op, left.into(), right.into());
    match expr {
        Num(value) => Ir::Const(*value),
        Var(name) => Ir::Load(name.clone()),
        Neg(operand) => binary(Operation::Minus, Ir::Const(0), code(operand)),
        Add(left, right) if let Neg(right) = &**right => binary(Operation::Minus, code(left), code(right)),
        Add(left, right) => binary(Operation::Plus, code(left), code(right)),
        Mul(left, right) => binary(Operation::Times, code(left), code(right)),
        Paren(inner) => code(inner),
    }
}
