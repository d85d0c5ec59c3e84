//! Draws functions as text, so that they owe nothing to the binding under test.

use std::collections::HashMap;
use std::fmt::{self, Write};

use fastrand::Rng;

use crate::shapes::Shape;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

/// Variants that are easily mistaken for each other, with their instructions. A shape now and then gets the wrong one.
const FAMILIES: [&[(&str, &str)]; 7] = [
    &[("Add", "iadd"), ("Sub", "isub"), ("Mul", "imul"), ("And", "band"), ("Or", "bor"), ("Xor", "bxor")],
    &[("UDiv", "udiv"), ("SDiv", "sdiv"), ("URem", "urem"), ("SRem", "srem")],
    &[("UMin", "umin"), ("UMax", "umax"), ("SMin", "smin"), ("SMax", "smax")],
    &[("Shl", "ishl"), ("UShr", "ushr"), ("SShr", "sshr"), ("Rotl", "rotl"), ("Rotr", "rotr")],
    &[("Neg", "ineg"), ("Abs", "iabs"), ("Not", "bnot"), ("CountOnes", "popcnt")],
    &[("Eq", "eq"), ("Ne", "ne"), ("ULt", "ult"), ("ULe", "ule"), ("SLt", "slt"), ("SLe", "sle")],
    &[("UExtend", "uextend"), ("SExtend", "sextend")],
];

/// A number at or next to one where arithmetic of this many bits changes its ways, or any at all.
pub fn hostile(rng: &mut Rng, bits: u32) -> i64 {
    let near = match rng.u32(..8) {
        0 | 1 => 0,
        2 => 1 << (bits - 1),
        3 => 1 << rng.u32(..bits),
        4 => -1 << rng.u32(..bits),
        5 => i64::from(bits),
        6 => rng.i64(-10..10),
        _ => rng.i64(..),
    };
    near.wrapping_add([-1, 0, 0, 1][rng.usize(..4)])
}

/// A function with branches, loops that end, shared values, and instructions that rules cannot see into.
pub fn draw(rng: &mut Rng, shapes: &[Shape]) -> String {
    let mut writer = Writer { rng, shapes, text: String::new(), names: 0, scope: Vec::new() };
    let parameters = writer.open_block(0, &[8, 16, 32, 64, 8, 16, 32, 64]);
    let results = writer.region(2);
    writer.line(format_args!("return {}", list(&results)));
    let types = |values: &[Value]| list(values.iter().map(|value| format!("i{}", value.bits)));
    let (takes, gives) = (types(&parameters), types(&results));
    format!("function %drawn({takes}) -> {gives} {{\n    ss0 = explicit_slot 8\n{}}}\n", writer.text)
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[derive(Clone, Copy)]
struct Value {
    number: u32,
    bits: u32,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.number)
    }
}

/// The choices for one use of a shape. They hold throughout it, so that parts which were equal stay so.
struct Variation {
    /// What becomes of `I8`, which most examples are written in.
    narrowest: u32,
    /// By the words that they stand for.
    leaves: HashMap<[String; 2], Value>,
    constants: HashMap<(i64, u32), i64>,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    shapes: &'a [Shape],
    text: String,
    /// How many values and blocks have been named.
    names: u32,
    /// The values that dominate the next instruction.
    scope: Vec<Value>,
}

impl Writer<'_> {
    /// Writes some statements, and gives at least one value that someone should look at.
    fn region(&mut self, depth: u32) -> Vec<Value> {
        let mut results = Vec::new();
        for _ in 0..self.rng.u32(1..3 + 2 * depth) {
            match self.rng.u32(..12) {
                0 if depth > 0 => results.extend(self.branch(depth - 1)),
                1 if depth > 0 => results.extend(self.count_down(depth - 1)),
                2 => results.push(self.opaque()),
                // Nothing may use it, and if it divides it must trap all the same.
                3 => _ = self.any_shape(),
                _ => results.push(self.any_shape()),
            }
        }
        results.push(self.any_shape());
        results
    }

    fn branch(&mut self, depth: u32) -> Vec<Value> {
        let (test, then, otherwise, join) = (self.any_value(), self.name(), self.name(), self.name());
        self.line(format_args!("brif {test}, block{then}, block{otherwise}"));
        let (outer, replay) = (self.scope.len(), self.rng.bool().then(|| self.rng.clone()));
        let mut widths = Vec::new();
        for block in [then, otherwise] {
            // Both sides then compute the same, and yet neither may use the other's values.
            if let Some(replay) = &replay {
                *self.rng = replay.clone();
            }
            self.open_block(block, &[]);
            let results = self.region(depth);
            if widths.is_empty() {
                widths = results.iter().map(|result| result.bits).collect();
            }
            let arguments = self.fit_all(&results, &widths);
            self.line(format_args!("jump block{join}({})", list(arguments)));
            self.scope.truncate(outer);
        }
        self.open_block(join, &widths)
    }

    /// A loop of one to three turns, each of which sees the last one's result.
    fn count_down(&mut self, depth: u32) -> Vec<Value> {
        let turns = self.rng.i64(1..4);
        let (turns, first, head, exit) =
            (self.constant(8, turns), self.any_value(), self.name(), self.name());
        self.line(format_args!("jump block{head}({turns}, {first})"));
        let left = self.open_block(head, &[8, first.bits])[0];
        let results = self.region(depth);
        let (next, one) = (self.fit(results[0], first.bits), self.constant(8, 1));
        let left = self.define(8, format_args!("isub {left}, {one}"));
        self.line(format_args!("brif {left}, block{head}({left}, {next}), block{exit}"));
        self.open_block(exit, &[]);
        results
    }

    fn opaque(&mut self) -> Value {
        let x = self.any_value();
        let bits = x.bits;
        match self.rng.u32(..4) {
            0 => self.define(bits, format_args!("clz {x}")),
            1 => {
                let (sum, carry) = (self.name(), self.name());
                self.line(format_args!("v{sum}, v{carry} = uadd_overflow {x}, {x}"));
                self.scope.push(Value { number: sum, bits });
                Value { number: carry, bits: 8 }
            }
            2 => {
                let (wide, square) = (self.name(), self.name());
                self.line(format_args!("v{wide} = sextend.i128 {x}"));
                self.line(format_args!("v{square} = imul v{wide}, v{wide}"));
                self.define(bits, format_args!("ireduce.i{bits} v{square}"))
            }
            _ => {
                // The two loads look alike, and differ.
                let address = self.name();
                self.line(format_args!("v{address} = stack_addr.i64 ss0"));
                let old = self.define(bits, format_args!("load.i{bits} v{address}"));
                self.line(format_args!("store {x}, v{address}"));
                let new = self.define(bits, format_args!("load.i{bits} v{address}"));
                self.define(bits, format_args!("isub {new}, {old}"))
            }
        }
    }

    fn any_shape(&mut self) -> Value {
        let shape = &self.shapes[self.rng.usize(..self.shapes.len())];
        let narrowest = self.any_width();
        self.shape(shape, &mut Variation { narrowest, leaves: HashMap::new(), constants: HashMap::new() })
    }

    fn shape(&mut self, shape: &Shape, variation: &mut Variation) -> Value {
        let written: Option<u32> = shape.parts[0].word.strip_prefix('I').and_then(|bits| bits.parse().ok());
        let bits = written.map(|bits| if bits == 8 { variation.narrowest } else { bits });
        match (&*shape.word, bits) {
            ("Leaf", Some(bits)) => {
                let words = [0, 1].map(|part| shape.parts[part].word.clone());
                *variation.leaves.entry(words).or_insert_with(|| self.value_of(bits))
            }
            ("Const", Some(bits)) => {
                let number = shape.parts[1].word.parse().unwrap();
                let varied =
                    *variation.constants.entry((number, bits)).or_insert_with(|| self.vary(number, bits));
                self.constant(bits, varied)
            }
            (cast, Some(bits)) => {
                let operand = self.shape(&shape.parts[1], variation);
                let extension = self.instruction(if cast == "Truncate" { "UExtend" } else { cast });
                self.cast(operand, bits, extension)
            }
            (variant, None) => {
                let operands: Vec<_> = shape.parts.iter().map(|part| self.shape(part, variation)).collect();
                self.operation(variant, &operands)
            }
        }
    }

    /// The constant of an example, what takes its role at this width, or another.
    fn vary(&mut self, number: i64, bits: u32) -> i64 {
        match (self.rng.u32(..8), number) {
            (0, _) => hostile(self.rng, bits),
            (1, _) => number + self.rng.i64(-1..=1),
            (2, _) => number + i64::from(bits),
            (_, 6..=9) => number - 8 + i64::from(bits),
            (_, -128) => -1 << (bits - 1),
            (_, 127) => !(-1 << (bits - 1)),
            _ => number,
        }
    }

    fn instruction(&mut self, variant: &str) -> &'static str {
        let is_it = |(name, _): &&(&str, &str)| *name == variant;
        let family = FAMILIES.iter().find(|family| family.iter().any(|member| is_it(&member))).unwrap();
        let mistaken = self.rng.u32(..10) == 0;
        if mistaken { family[self.rng.usize(..family.len())].1 } else { family.iter().find(is_it).unwrap().1 }
    }

    fn operation(&mut self, variant: &str, operands: &[Value]) -> Value {
        if let [test, x, y] = *operands {
            let y = self.fit(y, x.bits);
            return self.define(x.bits, format_args!("select {test}, {x}, {y}"));
        }
        let name = self.instruction(variant);
        let [mut x, mut y] = *operands else {
            return self.define(operands[0].bits, format_args!("{name} {}", operands[0]));
        };
        if !matches!(name, "ishl" | "ushr" | "sshr" | "rotl" | "rotr") {
            y = self.fit(y, x.bits);
        }
        let commutes = matches!(name, "iadd" | "imul" | "band" | "bor" | "bxor" | "eq" | "ne");
        if self.rng.u32(..if commutes { 2 } else { 16 }) == 0 {
            (x, y) = (y, x);
        }
        match name {
            "ult" | "ule" | "slt" | "sle" if self.rng.bool() => {
                self.define(8, format_args!("icmp {} {y}, {x}", name.replace('l', "g")))
            }
            "eq" | "ne" | "ult" | "ule" | "slt" | "sle" => {
                self.define(8, format_args!("icmp {name} {x}, {y}"))
            }
            _ => self.define(x.bits, format_args!("{name} {x}, {y}")),
        }
    }

    fn constant(&mut self, bits: u32, number: i64) -> Value {
        let low_bits = number.cast_unsigned() & (u64::MAX >> (64 - bits));
        self.define(bits, format_args!("iconst.i{bits} {low_bits:#x}"))
    }

    fn cast(&mut self, value: Value, bits: u32, extension: &str) -> Value {
        let name = if bits < value.bits { "ireduce" } else { extension };
        if bits == value.bits { value } else { self.define(bits, format_args!("{name}.i{bits} {value}")) }
    }

    fn fit(&mut self, value: Value, bits: u32) -> Value {
        let extension = if self.rng.bool() { "uextend" } else { "sextend" };
        self.cast(value, bits, extension)
    }

    fn fit_all(&mut self, values: &[Value], widths: &[u32]) -> Vec<Value> {
        values.iter().cycle().zip(widths).map(|(value, bits)| self.fit(*value, *bits)).collect()
    }

    fn any_width(&mut self) -> u32 {
        WIDTHS[self.rng.usize(..WIDTHS.len())]
    }

    fn any_value(&mut self) -> Value {
        let bits = self.any_width();
        self.value_of(bits)
    }

    /// One of the two parameters of this width as often as anything else, since no rule sees into those.
    fn value_of(&mut self, bits: u32) -> Value {
        let fitting: Vec<_> = self.scope.iter().filter(|value| value.bits == bits).collect();
        let among = if self.rng.bool() { 2 } else { fitting.len() };
        *fitting[self.rng.usize(..among)]
    }

    fn open_block(&mut self, block: u32, widths: &[u32]) -> Vec<Value> {
        let parameters: Vec<_> = widths.iter().map(|&bits| Value { number: self.name(), bits }).collect();
        let declared = list(parameters.iter().map(|value| format!("{value}: i{}", value.bits)));
        writeln!(self.text, "block{block}({declared}):").unwrap();
        self.scope.extend(&parameters);
        parameters
    }

    fn define(&mut self, bits: u32, instruction: fmt::Arguments<'_>) -> Value {
        let value = Value { number: self.name(), bits };
        self.line(format_args!("{value} = {instruction}"));
        self.scope.push(value);
        value
    }

    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn line(&mut self, instruction: fmt::Arguments<'_>) {
        writeln!(self.text, "    {instruction}").unwrap();
    }
}
