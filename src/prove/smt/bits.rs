//! Identities of 64-bit vectors. Each spares the solver a multiplier or a divider, which it is slow to see through.

use super::terms::{Node, Op, Term, Terms};

/// How far into a term its unused high bits are followed.
const DEEPEST: u8 = 6;

impl Terms {
    /// A simpler form of an operation, whose constant operand stands last if it commutes.
    pub(super) fn on_bits(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let exponent = self
            .value(right)
            .map(|value| value as u64)
            .filter(|bits| bits.is_power_of_two())
            .map(u64::trailing_zeros);
        Some(match op {
            Op::UnsignedDiv => self.with_constant(Op::UnsignedShr, left, exponent?.into()),
            Op::UnsignedRem => self.with_constant(Op::BitAnd, left, !(-1 << exponent?)),
            Op::Divide | Op::Remainder => {
                let exponent = exponent.filter(|exponent| *exponent < 63)?;
                let (zero, bias) = (self.number(0), self.number(!(-1 << exponent)));
                let is_negative = self.less(left, zero);
                let bias = self.ite(is_negative, bias, zero);
                let biased = self.op(Op::Add, &[left, bias]);
                if op == Op::Divide {
                    return Some(self.with_constant(Op::ShiftRight, biased, exponent.into()));
                }
                let multiple = self.with_constant(Op::BitAnd, biased, -1 << exponent);
                self.op(Op::Subtract, &[left, multiple])
            }
            Op::Multiply => {
                let mut sides = [(left, right), (right, left)].into_iter();
                let (shift, other) = sides
                    .find_map(|(one, other)| Some((self.operands(Op::ShiftLeft, one)?.to_vec(), other)))?;
                let product = crate::grow(|| self.op(Op::Multiply, &[shift[0], other]));
                self.op(Op::ShiftLeft, &[product, shift[1]])
            }
            Op::ShiftLeft => {
                let low = self.without_high_bits(
                    left,
                    self.value(right).filter(|count| (1..64).contains(count))?,
                    DEEPEST,
                );
                (low != left).then(|| crate::grow(|| self.op(op, &[low, right])))?
            }
            // So that a rotation one way is known once that the other way is.
            Op::BitAnd => {
                let &[zero, negated] = self.operands(Op::Subtract, left)? else { return None };
                let is_masked = self.operands(op, negated).is_some_and(|inner| inner[1] == right);
                let is_plain = self.symbol_of(negated).is_some();
                self.low_mask(right).filter(|_| self.value(zero) == Some(0) && is_plain && !is_masked)?;
                let low = self.op(op, &[negated, right]);
                let negation = self.op(Op::Subtract, &[zero, low]);
                self.op(op, &[negation, right])
            }
            _ => return None,
        })
    }

    pub(super) fn with_constant(&mut self, op: Op, term: Term, constant: i64) -> Term {
        let constant = self.number(constant);
        self.op(op, &[term, constant])
    }

    /// How many bits a constant has set, if they are the lowest and not all.
    pub(super) fn low_mask(&self, mask: Term) -> Option<u32> {
        let mask = u64::try_from(self.value(mask)?).ok()?;
        (mask > 0 && (mask + 1).is_power_of_two()).then(|| mask.count_ones())
    }

    /// A term that differs from this one at most in so many of the highest bits.
    fn without_high_bits(&mut self, term: Term, unused: i128, depth: u8) -> Term {
        let (Node::Op(op, operands), Some(depth)) = (self.node(term).clone(), depth.checked_sub(1)) else {
            return term;
        };
        let changeable = match (op, &operands[..]) {
            (Op::ShiftRight, &[raised, count])
                if self.value(count).is_some_and(|count| (0..=unused).contains(&count)) =>
            {
                return match self.operands(Op::ShiftLeft, raised) {
                    Some(&[inner, same]) if same == count => self.without_high_bits(inner, unused, depth),
                    _ => term,
                };
            }
            (Op::Add | Op::Subtract | Op::Multiply | Op::BitAnd | Op::BitOr | Op::BitXor | Op::BitNot, _) => {
                0..operands.len()
            }
            (Op::ShiftLeft, _) => 0..1,
            _ => return term,
        };
        let mut parts = operands.to_vec();
        parts[changeable].iter_mut().for_each(|part| *part = self.without_high_bits(*part, unused, depth));
        if parts == *operands { term } else { self.op(op, &parts) }
    }
}
