//! Builds operations, and works out at once what needs no solver.

use super::terms::{Node, Numbers, Op, Sort, Term, Terms};
use crate::runtime::grow;

impl Terms {
    pub fn not(&mut self, term: Term) -> Term {
        match self.node(term) {
            Node::Bool(truth) => Term::of(!truth),
            Node::Op(Op::Not, inner) => inner[0],
            _ => self.intern(Node::Op(Op::Not, [term].into())),
        }
    }

    pub fn and(&mut self, terms: &[Term]) -> Term {
        self.junction(Op::And, terms)
    }

    pub fn or(&mut self, terms: &[Term]) -> Term {
        self.junction(Op::Or, terms)
    }

    /// `first && !second`
    pub fn unless(&mut self, first: Term, second: Term) -> Term {
        let opposite = self.not(second);
        self.and(&[first, opposite])
    }

    pub fn implies(&mut self, given: Term, then: Term) -> Term {
        let opposite = self.not(given);
        self.or(&[opposite, then])
    }

    fn junction(&mut self, op: Op, terms: &[Term]) -> Term {
        let (neutral, decisive) = (Term::of(op == Op::And), Term::of(op != Op::And));
        let mut parts = Vec::with_capacity(terms.len());
        for term in terms.iter().filter(|term| **term != neutral) {
            parts.extend_from_slice(self.operands(op, *term).unwrap_or(std::slice::from_ref(term)));
        }
        parts.sort_unstable();
        parts.dedup();
        let has = |term: &Term| parts.binary_search(term).is_ok();
        let mut negated = parts.iter().filter_map(|part| Some(self.operands(Op::Not, *part)?[0]));
        if has(&decisive)
            || negated.any(|one| has(&one) || self.operands(op, one).is_some_and(|all| all.iter().all(has)))
        {
            return decisive;
        }
        if op == Op::And {
            let mut pinned: Vec<Term> =
                parts.iter().filter_map(|part| Some(self.equation(*part)?.0)).collect();
            pinned.sort_unstable();
            if pinned.windows(2).any(|pair| pair[0] == pair[1]) {
                return Term::FALSE;
            }
        }
        match parts[..] {
            [] => neutral,
            [only] => only,
            _ => self.intern(Node::Op(op, parts.into())),
        }
    }

    pub fn ite(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        if test == Term::TRUE || then == otherwise {
            return then;
        } else if test == Term::FALSE {
            return otherwise;
        } else if let Some(&[opposite]) = self.operands(Op::Not, test) {
            return self.ite(opposite, otherwise, then);
        }
        match (then, otherwise) {
            (Term::TRUE, _) => self.or(&[test, otherwise]),
            (Term::FALSE, _) => self.unless(otherwise, test),
            (_, Term::TRUE) => self.implies(test, then),
            (_, Term::FALSE) => self.and(&[test, then]),
            _ => self.intern(Node::Op(Op::Ite, [test, then, otherwise].into())),
        }
    }

    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        let (left, right) = (left.min(right), left.max(right));
        if left == right || (self.is_constant(left) && self.is_constant(right)) {
            return Term::of(left == right);
        }
        if let Some(simpler) = self.bits_equal(left, right).or_else(|| self.bits_equal(right, left)) {
            return simpler;
        }
        match left {
            Term::TRUE => right,
            Term::FALSE => self.not(right),
            _ => self
                .spread(Op::Equal, left, right)
                .unwrap_or_else(|| self.intern(Node::Op(Op::Equal, [left, right].into()))),
        }
    }

    /// A test for a power of two lists them, since each makes a product or a quotient easy.
    fn bits_equal(&mut self, term: Term, constant: Term) -> Option<Term> {
        match (self.node(term), self.value(constant)?) {
            (Node::Op(Op::BitAnd, operands), bits) if bits & !self.value(operands[1])? != 0 => {
                Some(Term::FALSE)
            }
            (Node::Op(Op::CountOnes, operands), 1) => {
                let bits = operands[0];
                let each = (0..64).map(|exponent| {
                    let power = self.number(1 << exponent);
                    self.equal(bits, power)
                });
                let each: Vec<Term> = each.collect();
                Some(self.or(&each))
            }
            _ => None,
        }
    }

    pub fn less(&mut self, left: Term, right: Term) -> Term {
        self.op(Op::Less, &[left, right])
    }

    /// Not for floats, of which NaN is neither less nor greater.
    pub fn at_most(&mut self, left: Term, right: Term) -> Term {
        let greater = self.less(right, left);
        self.not(greater)
    }

    /// An operation on a constant and a choice among constants, as a choice among its results.
    fn spread(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let is_left = self.is_constant(right);
        let (choice, constant) = if is_left { (left, right) } else { (right, left) };
        let &[test, then, otherwise] = self.operands(Op::Ite, choice)? else { return None };
        let mut rest = choice;
        for _ in 0..16 {
            let Some(&[_, then, otherwise]) = self.operands(Op::Ite, rest) else { break };
            rest = if self.is_constant(then) {
                otherwise
            } else {
                self.is_constant(otherwise).then_some(then)?
            };
        }
        (self.is_constant(constant) && self.is_constant(rest)).then(|| {
            let [then, otherwise] = [then, otherwise]
                .map(|one| grow(|| self.op(op, &if is_left { [one, constant] } else { [constant, one] })));
            self.ite(test, then, otherwise)
        })
    }

    pub fn op(&mut self, op: Op, operands: &[Term]) -> Term {
        match (op, operands) {
            (Op::Not, &[only]) => return self.not(only),
            (Op::And | Op::Or, _) => return self.junction(op, operands),
            (Op::Ite, &[test, then, otherwise]) => return self.ite(test, then, otherwise),
            (Op::Equal, &[left, right]) => return self.equal(left, right),
            (Op::Group, _) => return self.intern(Node::Op(op, operands.into())),
            _ => {}
        }
        if let Some(folded) = self.computed(op, operands) {
            return folded;
        }
        let mut operands = operands.to_vec();
        if matches!(
            op,
            Op::Add
                | Op::Multiply
                | Op::BitAnd
                | Op::BitOr
                | Op::BitXor
                | Op::ProductOverflows
                | Op::FloatAdd
                | Op::FloatMultiply
        ) {
            operands.sort_by_key(|operand| (self.is_constant(*operand), *operand));
        }
        if let [left, right] = operands[..]
            && let Some(simpler) = self.identity(op, left, right).or_else(|| self.spread(op, left, right))
        {
            return simpler;
        }
        self.intern(Node::Op(op, operands.into()))
    }

    fn identity(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let is_bits = self.numbers == Numbers::Bits && self.sort(left) == Sort::Number;
        Some(match (op, self.value(right)) {
            (Op::Less | Op::UnsignedLess, _) if left == right => Term::FALSE,
            (Op::Subtract, _)
                if let Some(&[same, negated]) = self.operands(op, right)
                    && same == left =>
            {
                negated
            }
            (Op::Add | Op::Subtract | Op::BitOr | Op::BitXor, Some(0)) => left,
            (Op::ShiftLeft | Op::ShiftRight | Op::UnsignedShr, Some(0)) => left,
            (Op::Multiply | Op::Divide, Some(1)) | (Op::BitAnd, Some(-1)) => left,
            (Op::Multiply | Op::BitAnd, Some(0)) => right,
            _ if is_bits => self.on_bits(op, left, right)?,
            _ => return None,
        })
    }

    /// The result on constants. Where the language has none, it is left to the solver: no one reads it.
    fn computed(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let (first, last) = (*operands.first()?, *operands.last()?);
        match (self.node(first).clone(), self.node(last).clone()) {
            (Node::Number(sort, left), Node::Number(_, right)) => self.on_numbers(op, sort, left, right),
            (Node::Float(left), Node::Float(right)) => {
                self.on_floats(op, f64::from_bits(left), f64::from_bits(right))
            }
            (Node::Text(left), Node::Text(right)) => Some(match op {
                Op::Less => Term::of(left < right),
                Op::Contains => Term::of(left.contains(&*right)),
                Op::Length => self.number(left.chars().count() as i64),
                // Longer ones would only use up memory.
                Op::Concat if left.len() + right.len() < 1 << 12 => self.text(&[&*left, &*right].concat()),
                _ => return None,
            }),
            _ => None,
        }
    }

    fn on_numbers(&mut self, op: Op, sort: Sort, left: i128, right: i128) -> Option<Term> {
        let (bits, other) = (left as u64, right as u64);
        let count = u32::try_from(right).ok().filter(|count| *count < 64);
        let signed = |bits: u64| i128::from(bits.cast_signed());
        let value = match op {
            Op::Less => return Some(Term::of(left < right)),
            Op::UnsignedLess => return Some(Term::of(bits < other)),
            Op::ProductOverflows => return Some(Term::of(i64::try_from(left.checked_mul(right)?).is_err())),
            Op::ToFloat => return Some(self.float(left as i64 as f64)),
            Op::Add => left.checked_add(right)?,
            Op::Subtract => left.checked_sub(right)?,
            Op::Multiply => left.checked_mul(right)?,
            Op::Divide => left.checked_div(right)?,
            Op::Remainder => left.checked_rem(right)?,
            Op::BitAnd => left & right,
            Op::BitOr => left | right,
            Op::BitXor => left ^ right,
            Op::BitNot => !left,
            Op::ShiftLeft => signed(bits << count?),
            Op::ShiftRight => left >> count?,
            Op::UnsignedShr => signed(bits >> count?),
            Op::UnsignedDiv => signed(bits.checked_div(other)?),
            Op::UnsignedRem => signed(bits.checked_rem(other)?),
            Op::CountOnes => bits.count_ones().into(),
            Op::LeadingZeros => bits.leading_zeros().into(),
            Op::TrailingZeros => bits.trailing_zeros().into(),
            _ => return None,
        };
        Some(self.constant(sort, value))
    }

    fn on_floats(&mut self, op: Op, left: f64, right: f64) -> Option<Term> {
        Some(match op {
            Op::Less => Term::of(left < right),
            Op::FloatAtMost => Term::of(left <= right),
            Op::FloatAdd => self.float(left + right),
            Op::FloatSubtract => self.float(left - right),
            Op::FloatMultiply => self.float(left * right),
            Op::FloatDivide => self.float(left / right),
            Op::FloatNegate => self.float(-left),
            Op::ToInt => self.number(crate::Float(left).to_int()?),
            _ => return None,
        })
    }
}
