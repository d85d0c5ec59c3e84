//! Operators and built-in functions.

use treewright_dsl::builtins::Builtin;
use treewright_dsl::program::Type;

use super::collections::key_type;
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::Float;
use crate::interpret::machine::named;
use crate::prove::smt::{Node, Numbers, Op, Sort, Term};

impl Encoder<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        values: &[Sym],
        types: &[&Type],
        ty: &Type,
    ) -> Encoded<Outcome> {
        use Builtin as B;
        let atoms: Vec<Term> = values.iter().filter_map(|value| self.term(*value).ok()).collect();
        let at = |position: usize| atoms.get(position).copied().ok_or_else(mistyped);
        let on_bits = |this: &mut Self, op| this.native(Numbers::Bits, builtin, op, &atoms, ty);
        let mut fault = Term::FALSE;
        let term = match builtin {
            B::Not => self.terms.not(at(0)?),
            B::Equal => self.equal(values[0], values[1], types[0])?,
            B::Less | B::AtMost | B::Greater | B::AtLeast => self.compare(builtin, at(0)?, at(1)?),
            B::Add | B::Subtract | B::Multiply | B::Divide | B::Remainder => {
                let result;
                (result, fault) = self.checked(arithmetic(builtin), at(0)?, at(1)?);
                result
            }
            B::CheckedAdd | B::CheckedSub | B::CheckedMul | B::CheckedDiv | B::CheckedRem => {
                let (result, fails) = self.checked(arithmetic(builtin), at(0)?, at(1)?);
                let (is_some, result) = (self.terms.not(fails), self.atom(result));
                return Ok(self.option(is_some, Some(result)).into());
            }
            B::WrappingAdd | B::WrappingSub | B::WrappingMul => on_bits(self, arithmetic(builtin))?,
            B::Min | B::Max => {
                let takes_first =
                    self.compare(if builtin == B::Min { B::Less } else { B::Greater }, at(0)?, at(1)?);
                self.terms.ite(takes_first, at(0)?, at(1)?)
            }
            B::BitAnd => on_bits(self, Op::BitAnd)?,
            B::BitOr => on_bits(self, Op::BitOr)?,
            B::BitXor => on_bits(self, Op::BitXor)?,
            B::BitNot => on_bits(self, Op::BitNot)?,
            B::UnsignedLess => on_bits(self, Op::UnsignedLess)?,
            B::CountOnes => on_bits(self, Op::CountOnes)?,
            B::LeadingZeros => on_bits(self, Op::LeadingZeros)?,
            B::TrailingZeros => on_bits(self, Op::TrailingZeros)?,
            B::ToFloat => on_bits(self, Op::ToFloat)?,
            B::ShiftLeft | B::ShiftRight | B::UnsignedShr => {
                let is_count = self.is_between(0, at(1)?, 63);
                fault = self.terms.not(is_count);
                on_bits(
                    self,
                    match builtin {
                        B::ShiftLeft => Op::ShiftLeft,
                        B::ShiftRight => Op::ShiftRight,
                        _ => Op::UnsignedShr,
                    },
                )?
            }
            B::UnsignedDiv | B::UnsignedRem => {
                fault = self.is(at(1)?, 0);
                on_bits(self, if builtin == B::UnsignedDiv { Op::UnsignedDiv } else { Op::UnsignedRem })?
            }
            B::FloatAdd => self.terms.op(Op::FloatAdd, &atoms),
            B::FloatSubtract => self.terms.op(Op::FloatSubtract, &atoms),
            B::FloatMultiply => self.terms.op(Op::FloatMultiply, &atoms),
            B::FloatDivide => self.terms.op(Op::FloatDivide, &atoms),
            B::FloatNegate => self.terms.op(Op::FloatNegate, &atoms),
            B::ToInt => {
                let [least, limit] =
                    [i64::MIN as f64, -(i64::MIN as f64)].map(|bound| self.terms.float(bound));
                let bounds = [self.compare(B::AtMost, least, at(0)?), self.terms.less(at(0)?, limit)];
                let (fits, result) = (
                    self.terms.and(&bounds),
                    self.native(Numbers::Bits, builtin, Op::ToInt, &atoms, &Type::Int)?,
                );
                let result = self.atom(result);
                return Ok(self.option(fits, Some(result)).into());
            }
            B::JoinStrings => self.terms.op(Op::Concat, &atoms),
            B::InString => self.terms.op(Op::Contains, &[at(1)?, at(0)?]),
            B::StringLen => {
                self.native(Numbers::Integers, builtin, Op::Length, &atoms, ty).map(|length| {
                    // The solver's strings have no limit.
                    let (fits, zero) = (self.fits(length), self.terms.number(0));
                    self.terms.ite(fits, length, zero)
                })?
            }
            B::IntToStr | B::FloatToStr | B::ParseInt => {
                return self.converted(builtin, at(0)?, ty).map(Outcome::from);
            }

            B::InList | B::InSet | B::InMap => self.contains(values[1], types[1], values[0])?,
            B::Subset | B::Disjoint => {
                self.none_of(values[0], values[1], types[0], builtin == B::Disjoint)?
            }
            B::ListLen => self.length(values[0], types[0])?,
            B::SetLen | B::MapLen => self.cardinality(values[0], types[0])?,
            B::JoinLists | B::UniteSets | B::UniteMaps => return Ok(self.join(values[0], values[1]).into()),
            B::Intersection | B::Difference => {
                return self.sifted(values[0], values[1], ty, builtin == B::Intersection).map(Outcome::from);
            }
            B::ListElement => return self.element(values[0], types[0], at(0)?).map(Outcome::from),
            B::MapValue => return self.look_up(values[0], types[0], values[1]).map(Outcome::from),
            B::Zip => return self.zip([values[0], values[1]], [types[0], types[1]]).map(Outcome::from),
            B::Indexed => return self.indexed(values[0], types[0]).map(Outcome::from),
            B::Take | B::Skip => {
                return self.cut(values[0], ty, at(0)?, builtin == B::Take).map(Outcome::from);
            }
            B::Distinct => return self.distinct(values[0], key_type(ty)?).map(Outcome::from),
            B::Sorted => return self.shuffled(values[0], "the order that `sorted` gives").map(Outcome::from),
            B::Reversed => {
                let pieces = self.exact_pieces(values[0])?;
                let pieces = self.backwards(pieces);
                return Ok(self.collection(pieces).into());
            }

            B::Size | B::Depth => {
                let node = self.reify(values[0], types[0])?;
                return self.uninterpreted(builtin, &[node], ty).map(Outcome::from);
            }
            B::Children | B::ChildrenOfTree => {
                return self.children(values[0], types[0], named(key_type(ty)?)).map(Outcome::from);
            }
            B::Fresh => return self.unmodelled("a `fresh` id", ty).map(Outcome::from),
            B::Locate => return self.unmodelled("the position of a child", ty).map(Outcome::from),
            B::Fail | B::Unlowered => {
                return Ok(Outcome { value: self.unknown("failed", ty)?, fault: Term::TRUE });
            }
            B::UniteFacts | B::AddFacts | B::Entails | B::Restrict | B::Spell | B::SpellBeyond => {
                return Err(Obstacle("sets of facts are not modelled".to_owned()));
            }
        };
        Ok(Outcome { value: self.atom(term), fault })
    }

    /// `<`, `<=`, `>` or `>=`.
    pub(super) fn compare(&mut self, operator: Builtin, left: Term, right: Term) -> Term {
        let (low, high) =
            if matches!(operator, Builtin::Less | Builtin::AtMost) { (left, right) } else { (right, left) };
        match operator {
            Builtin::Less | Builtin::Greater => self.terms.less(low, high),
            _ if self.terms.sort(low) == Sort::Float => self.terms.op(Op::FloatAtMost, &[low, high]),
            _ => self.terms.at_most(low, high),
        }
    }

    /// Between numbers and text.
    fn converted(&mut self, builtin: Builtin, operand: Term, ty: &Type) -> Encoded<Sym> {
        let term = match self.terms.node(operand).clone() {
            Node::Number(_, number) => self.terms.text(&number.to_string()),
            Node::Float(bits) => self.terms.text(&Float(f64::from_bits(bits)).to_string()),
            Node::Text(text) => {
                let number =
                    text.parse().ok().map(|number| self.terms.number(number)).map(|number| self.atom(number));
                return Ok(self.option(Term::TRUE, number));
            }
            _ => return self.uninterpreted(builtin, &[operand], ty),
        };
        Ok(self.atom(term))
    }
}

fn arithmetic(builtin: Builtin) -> Op {
    match builtin {
        Builtin::Add | Builtin::CheckedAdd | Builtin::WrappingAdd => Op::Add,
        Builtin::Subtract | Builtin::CheckedSub | Builtin::WrappingSub => Op::Subtract,
        Builtin::Multiply | Builtin::CheckedMul | Builtin::WrappingMul => Op::Multiply,
        Builtin::Divide | Builtin::CheckedDiv => Op::Divide,
        _ => Op::Remainder,
    }
}
