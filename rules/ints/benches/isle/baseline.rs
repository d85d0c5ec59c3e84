//! Runs the rules that `cranelift-isle` compiled.

use crate::terms::{Id, Node, Op, Terms};

#[allow(warnings, clippy::all)]
mod generated {
    extern crate alloc;
    include!(concat!(env!("OUT_DIR"), "/baseline.rs"));
}

/// Simplifies each term once, and gives a new table with the result for the last.
pub fn simplify(input: &Terms) -> (Terms, Id) {
    let mut output = Terms::with_capacity(input.ids().len());
    let mut results: Vec<Id> = Vec::with_capacity(input.ids().len());
    for id in input.ids() {
        let node = input.node(id).map(|operand| results[operand.index()]);
        results.push(generated::Context::simplified(&mut output, &node));
    }
    (output, *results.last().unwrap())
}

fn unsigned(bits: i64, k: i64) -> u64 {
    k as u64 & (u64::MAX >> (64 - bits))
}

fn wrap(bits: i64, k: i64) -> i64 {
    (k << (64 - bits)) >> (64 - bits)
}

fn shl(bits: i64, a: i64, k: i64) -> i64 {
    a << (k & (bits - 1))
}

fn ushr(bits: i64, a: i64, k: i64) -> i64 {
    (unsigned(bits, a) >> (k & (bits - 1))) as i64
}

macro_rules! arithmetic {
    ($($name:ident($($argument:ident),*) -> $result:ty = $body:expr;)*) => {
        $(#[inline] fn $name(&mut self, $($argument: i64),*) -> $result { $body })*
    };
}

impl generated::Context for Terms {
    fn definition(&mut self, id: Id) -> Node {
        self.node(id)
    }

    fn simplified(&mut self, node: &Node) -> Id {
        generated::constructor_simplify(self, node).unwrap_or_else(|| self.add_node(*node))
    }

    fn bits(&mut self, id: Id) -> i64 {
        self.width(id)
    }

    fn constant(&mut self, bits: i64, k: i64) -> Id {
        self.add_node(Node::Const { bits, value: wrap(bits, k) })
    }

    fn possible_bits(&mut self, id: Id) -> i64 {
        match self.node(id) {
            Node::Binary { op: Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe, .. } => 1,
            Node::Binary { op, y, .. } => match (op, self.node(y)) {
                (Op::Shl, Node::Const { value, .. }) => -1 << value,
                (Op::UShr, Node::Const { value, .. }) => ushr(self.width(id), -1, value),
                (Op::And, Node::Const { value, .. }) => value,
                _ => -1,
            },
            Node::Cast { op: Op::UExtend, x, .. } => unsigned(self.width(x), -1) as i64,
            _ => -1,
        }
    }

    arithmetic! {
        has_rotate() -> bool = true;
        has_fast_multiply() -> bool = true;
        neg(a) -> i64 = a.wrapping_neg();
        abs(a) -> i64 = a.wrapping_abs();
        not(a) -> i64 = !a;
        trailing_zeros(a) -> i64 = a.trailing_zeros().into();
        add(a, b) -> i64 = a.wrapping_add(b);
        sub(a, b) -> i64 = a.wrapping_sub(b);
        mul(a, b) -> i64 = a.wrapping_mul(b);
        and(a, b) -> i64 = a & b;
        or(a, b) -> i64 = a | b;
        xor(a, b) -> i64 = a ^ b;
        umin(a, b) -> i64 = (a as u64).min(b as u64) as i64;
        umax(a, b) -> i64 = (a as u64).max(b as u64) as i64;
        smin(a, b) -> i64 = a.min(b);
        smax(a, b) -> i64 = a.max(b);
        sdiv(a, b) -> i64 = a / b;
        srem(a, b) -> i64 = a % b;
        unsigned(bits, a) -> i64 = unsigned(bits, a) as i64;
        count_ones(bits, a) -> i64 = unsigned(bits, a).count_ones().into();
        shl(bits, a, k) -> i64 = shl(bits, a, k);
        ushr(bits, a, k) -> i64 = ushr(bits, a, k);
        sshr(bits, a, k) -> i64 = a >> (k & (bits - 1));
        rotl(bits, a, k) -> i64 = shl(bits, a, k) | ushr(bits, a, k.wrapping_neg());
        rotr(bits, a, k) -> i64 = ushr(bits, a, k) | shl(bits, a, k.wrapping_neg());
        udiv(bits, a, b) -> i64 = (unsigned(bits, a) / unsigned(bits, b)) as i64;
        urem(bits, a, b) -> i64 = (unsigned(bits, a) % unsigned(bits, b)) as i64;
        eq(a, b) -> bool = a == b;
        ne(a, b) -> bool = a != b;
        ult(a, b) -> bool = (a as u64) < (b as u64);
        ule(a, b) -> bool = a as u64 <= b as u64;
        slt(a, b) -> bool = a < b;
        sle(a, b) -> bool = a <= b;
    }
}
