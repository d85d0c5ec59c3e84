//! The baseline's terms: a table in which equal nodes have one index, as in Cranelift's own optimizer.

use rustc_hash::FxHashMap;
use treewright::Tree;
use treewright_ints::rules::{Origin, Value, ValueKind, Width, width};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Leaf { bits: i64, origin: u32 },
    Const { bits: i64, value: i64 },
    Unary { op: Op, x: Id },
    Cast { op: Op, bits: i64, x: Id },
    Binary { op: Op, x: Id, y: Id },
    Select { test: Id, x: Id, y: Id },
}

#[derive(Clone, Default)]
pub struct Terms {
    nodes: Vec<(Node, i64)>,
    ids: FxHashMap<Node, Id>,
}

impl Terms {
    pub fn with_capacity(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            ids: FxHashMap::with_capacity_and_hasher(nodes, Default::default()),
        }
    }

    /// Operands come before their users.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    pub fn node(&self, id: Id) -> Node {
        self.nodes[id.index()].0
    }

    pub fn width(&self, id: Id) -> i64 {
        self.nodes[id.index()].1
    }

    pub fn add_node(&mut self, node: Node) -> Id {
        let bits = match node {
            Node::Binary { op: Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe, .. } => 8,
            Node::Leaf { bits, .. } | Node::Const { bits, .. } | Node::Cast { bits, .. } => bits,
            Node::Unary { x, .. } | Node::Binary { x, .. } | Node::Select { x, .. } => self.width(x),
        };
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push((node, bits));
            Id(self.nodes.len() as u32 - 1)
        })
    }

    pub fn add_tree(&mut self, tree: &Value) -> Id {
        let operands: Vec<_> = tree.children().into_iter().map(|child| self.add_tree(child)).collect();
        self.add_node(Node::of(tree, &operands))
    }

    pub fn tree(&self, id: Id) -> Value {
        self.node(id).to_tree(&mut |operand| self.tree(operand))
    }
}

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn map(self, new: impl Fn(Id) -> Id) -> Self {
        match self {
            Self::Leaf { .. } | Self::Const { .. } => self,
            Self::Unary { op, x } => Self::Unary { op, x: new(x) },
            Self::Cast { op, bits, x } => Self::Cast { op, bits, x: new(x) },
            Self::Binary { op, x, y } => Self::Binary { op, x: new(x), y: new(y) },
            Self::Select { test, x, y } => Self::Select { test: new(test), x: new(x), y: new(y) },
        }
    }
}

const WIDTHS: [Width; 4] = [Width::I8, Width::I16, Width::I32, Width::I64];

macro_rules! operations {
    (unary: $($unary:ident)*; casts: $($cast:ident)*; binary: $($binary:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($unary,)* $($cast,)* $($binary,)* }

        impl Node {
            pub fn of(tree: &Value, operands: &[Id]) -> Self {
                let bits = 8 << *width(tree) as u32;
                match tree.kind() {
                    ValueKind::Leaf { origin, .. } => Self::Leaf { bits, origin: origin.0 },
                    ValueKind::Const { value, .. } => Self::Const { bits, value: *value },
                    ValueKind::Select { .. } => Self::Select { test: operands[0], x: operands[1], y: operands[2] },
                    $(ValueKind::$unary { .. } => Self::Unary { op: Op::$unary, x: operands[0] },)*
                    $(ValueKind::$cast { .. } => Self::Cast { op: Op::$cast, bits, x: operands[0] },)*
                    $(ValueKind::$binary { .. } => Self::Binary { op: Op::$binary, x: operands[0], y: operands[1] },)*
                    _ => unreachable!("the baseline has every variant"),
                }
            }

            pub fn to_tree(self, operand: &mut dyn FnMut(Id) -> Value) -> Value {
                let width = |bits: i64| WIDTHS[bits.ilog2() as usize - 3];
                match self {
                    Self::Leaf { bits, origin } => Value::Leaf(width(bits), Origin(origin)),
                    Self::Const { bits, value } => Value::Const(width(bits), value),
                    Self::Select { test, x, y } => Value::Select(operand(test), operand(x), operand(y)),
                    $(Self::Unary { op: Op::$unary, x } => Value::$unary(operand(x)),)*
                    $(Self::Cast { op: Op::$cast, bits, x } => Value::$cast(width(bits), operand(x)),)*
                    $(Self::Binary { op: Op::$binary, x, y } => Value::$binary(operand(x), operand(y)),)*
                    _ => unreachable!("an operation has one format"),
                }
            }
        }
    };
}

operations! {
    unary: Neg Abs Not CountOnes;
    casts: UExtend SExtend Truncate;
    binary: Add Sub Mul UDiv SDiv URem SRem And Or Xor Shl UShr SShr Rotl Rotr Eq Ne ULt ULe SLt SLe UMin UMax SMin SMax
}
