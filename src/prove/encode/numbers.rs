//! Arithmetic on `Int`s, as integers or as bits.

use treewright_dsl::builtins::Builtin;
use treewright_dsl::program::Type;

use super::knowledge::Knowledge;
use super::names::Name;
use super::{Encoded, Encoder, Sym};
use crate::prove::smt::{Numbers, Op, Sort, Term};

impl Encoder<'_> {
    /// Whether a term is a value of the language. Only an integer may be none.
    pub(super) fn fits(&mut self, term: Term) -> Term {
        if self.terms.numbers == Numbers::Bits || self.terms.sort(term) != Sort::Number {
            return Term::TRUE;
        }
        self.is_between(i64::MIN, term, i64::MAX)
    }

    pub(super) fn is_between(&mut self, least: i64, number: Term, most: i64) -> Term {
        let (least, most) = (self.terms.number(least), self.terms.number(most));
        let bounds = [self.terms.at_most(least, number), self.terms.at_most(number, most)];
        self.terms.and(&bounds)
    }

    pub(super) fn is(&mut self, number: Term, constant: i64) -> Term {
        let constant = self.terms.number(constant);
        self.terms.equal(number, constant)
    }

    /// The result of `+`, `-`, `*`, `/` or `%`, and whether there is none.
    pub(super) fn checked(&mut self, op: Op, left: Term, right: Term) -> (Term, Term) {
        let (result, zero) = (self.terms.op(op, &[left, right]), self.terms.number(0));
        let fails = match (op, self.terms.numbers) {
            (Op::Divide | Op::Remainder, _) => {
                let overflows = [self.is(left, i64::MIN), self.is(right, -1)];
                let either = [self.is(right, 0), self.terms.and(&overflows)];
                self.terms.or(&either)
            }
            (_, Numbers::Integers) => {
                let fits = self.fits(result);
                self.terms.not(fits)
            }
            (Op::Multiply, _) => self.terms.op(Op::ProductOverflows, &[left, right]),
            // Without an overflow, the result lies on the side of `left` that the sign of `right` says.
            _ => {
                let is_lower =
                    if op == Op::Add { self.terms.less(result, left) } else { self.terms.less(left, result) };
                let is_negative = self.terms.less(right, zero);
                let agree = self.terms.equal(is_lower, is_negative);
                self.terms.not(agree)
            }
        };
        // Facts about what is computed from it must hold after a fault too, so it has to be an `Int` even then.
        (
            if self.terms.numbers == Numbers::Integers {
                self.terms.ite(fails, zero, result)
            } else {
                result
            },
            fails,
        )
    }

    /// An operation that the solver has only for one way to see numbers. In the other it is unknown, but for constants.
    pub(super) fn native(
        &mut self,
        numbers: Numbers,
        builtin: Builtin,
        op: Op,
        operands: &[Term],
        ty: &Type,
    ) -> Encoded<Term> {
        let result = self.terms.op(op, operands);
        if self.terms.numbers == numbers {
            return Ok(result);
        } else if self.terms.is_constant(result) {
            return Ok(self.terms.value(result).map_or(result, |value| self.terms.number(value as i64)));
        }
        self.reliance.lacks_operation = true;
        let value = self.uninterpreted(builtin, operands, ty)?;
        self.term(value)
    }

    pub(super) fn uninterpreted(&mut self, builtin: Builtin, operands: &[Term], ty: &Type) -> Encoded<Sym> {
        let sort = self.sort(ty);
        let result = self.named(Name::Builtin(builtin), operands, sort);
        self.know(result, Knowledge::Gap(format!("`{}` of an unknown value", builtin.name())));
        self.lift(result, ty)
    }
}
