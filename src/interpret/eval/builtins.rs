//! Operators and built-in functions.

use std::rc::Rc;

use treewright_dsl::builtins::Builtin;
use treewright_dsl::core::{Expr, ExprKind};
use treewright_dsl::program::Type;

use super::{Evaluated, Frame, Laws};
use crate::interpret::machine::named;
use crate::interpret::observer::Event;
use crate::interpret::order::order;
use crate::interpret::print::Printer;
use crate::interpret::value::{Value, mistyped};
use crate::runtime::collections::element;
use crate::runtime::fault::{fail, unlowered};
use crate::runtime::grow;
use crate::runtime::numbers::{
    arithmetic, shift_left, shift_right, unsigned_div, unsigned_less, unsigned_rem, unsigned_shr,
};
use crate::runtime::order::sorted;
use crate::runtime::walk::locate;
use crate::runtime::work::{Length, grown, scanned};
use crate::{Facts, Fault, Float, IdSet, Set};

impl Frame<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, operands: &[Expr], ty: &Type) -> Evaluated {
        let program = &self.env.machine.program;
        let result = self.unpaid(builtin, operands, ty)?;
        if program.pays_for_result(builtin, ty) { grown(result) } else { Ok(result) }
    }

    /// The result, which is not paid for yet.
    fn unpaid(&mut self, builtin: Builtin, operands: &[Expr], ty: &Type) -> Evaluated {
        let paid = self.env.machine.program.scanned_operand(builtin, operands);
        let mut values = Vec::with_capacity(operands.len());
        for (at, operand) in operands.iter().enumerate() {
            values.push(match &operand.kind {
                ExprKind::Builtin(Builtin::JoinLists, lists) if builtin == Builtin::JoinLists => {
                    grow(|| self.unpaid(builtin, lists, ty))?
                }
                _ => self.eval(operand)?,
            });
            if paid == Some(at) {
                scanned(&values[at])?;
            }
        }
        self.apply(builtin, operands, &values, ty)
    }

    /// Not inlined, which keeps the frames of a recursion small.
    #[inline(never)]
    fn apply(&self, builtin: Builtin, operands: &[Expr], values: &[Value], ty: &Type) -> Evaluated {
        use {Builtin as B, Value as V};
        let at = |position: usize| &values[position];
        let count = |count: usize| V::Int(count as i64);
        let checked = |operation| calculate(operation, at(0), builtin, at(1));
        let ints = || Ok::<_, Fault>((*at(0).int()?, *at(1).int()?));
        let total =
            |operation: fn(i64, i64) -> i64| ints().map(|(left, right)| V::Int(operation(left, right)));
        let partial = |operation: fn(i64, i64) -> Option<i64>| {
            ints().map(|(left, right)| V::option(operation(left, right).map(V::Int)))
        };
        let bits = |count: fn(i64) -> u32| at(0).int().map(|bits| V::Int(count(*bits).into()));
        let floats = |operation: fn(f64, f64) -> f64| {
            Ok::<_, Fault>(V::Float(Float(operation(at(0).float()?.0, at(1).float()?.0))))
        };
        let split = || Ok::<_, Fault>(usize::try_from(*at(1).int()?).unwrap_or(0).min(at(0).list()?.len()));
        let laws = || match operands[0].ty {
            Type::Facts(inference) => Ok(Laws::new(self.env, inference)),
            _ => Err(mistyped()),
        };
        Ok(match builtin {
            B::Not => V::Bool(!*at(0).bool()?),
            B::Equal => V::Bool(at(0) == at(1)),
            B::Less | B::AtMost | B::Greater | B::AtLeast => V::Bool(compare(builtin, at(0), at(1))?),
            B::BitAnd => total(|left, right| left & right)?,
            B::BitOr => total(|left, right| left | right)?,
            B::BitXor => total(|left, right| left ^ right)?,
            B::BitNot => V::Int(!*at(0).int()?),
            B::ShiftLeft => checked(shift_left)?,
            B::ShiftRight => checked(shift_right)?,
            B::WrappingAdd => total(i64::wrapping_add)?,
            B::WrappingSub => total(i64::wrapping_sub)?,
            B::WrappingMul => total(i64::wrapping_mul)?,
            B::CheckedAdd => partial(i64::checked_add)?,
            B::CheckedSub => partial(i64::checked_sub)?,
            B::CheckedMul => partial(i64::checked_mul)?,
            B::CheckedDiv => partial(i64::checked_div)?,
            B::CheckedRem => partial(i64::checked_rem)?,
            B::UnsignedLess => V::Bool(unsigned_less(*at(0).int()?, *at(1).int()?)),
            B::UnsignedDiv => checked(unsigned_div)?,
            B::UnsignedRem => checked(unsigned_rem)?,
            B::UnsignedShr => checked(unsigned_shr)?,
            B::CountOnes => bits(i64::count_ones)?,
            B::LeadingZeros => bits(i64::leading_zeros)?,
            B::TrailingZeros => bits(i64::trailing_zeros)?,
            B::FloatAdd => floats(|left, right| left + right)?,
            B::FloatSubtract => floats(|left, right| left - right)?,
            B::FloatMultiply => floats(|left, right| left * right)?,
            B::FloatDivide => floats(|left, right| left / right)?,
            B::FloatNegate => V::Float(Float(-at(0).float()?.0)),
            B::ToFloat => V::Float(Float(*at(0).int()? as f64)),
            B::ToInt => V::option(at(0).float()?.to_int().map(V::Int)),
            B::IntToStr => V::Str(at(0).int()?.to_string().into()),
            B::FloatToStr => V::Str(at(0).float()?.to_string().into()),
            B::ParseInt => V::option(at(0).text()?.parse().ok().map(V::Int)),
            B::Sorted => V::List(sorted(at(0).list()?, order)),
            B::Fail => fail(at(0).text()?)?,
            B::Unlowered => {
                let printer = Printer { program: &self.env.machine.program, special: &|_, _| None };
                unlowered(&printer.term(&operands[0].ty, at(0)), at(1).text()?)?
            }
            B::Locate => {
                let nodes = |part: V| if let V::Node(_) = part { 1 } else { part.nodes_below().len() as i64 };
                let found = locate(at(0).parts().into_iter().map(nodes), *at(1).int()?);
                V::option(found.map(|(part, position)| V::pair(V::Int(part), V::Int(position))))
            }
            B::Add => checked(i64::checked_add)?,
            B::Subtract => checked(i64::checked_sub)?,
            B::Multiply => checked(i64::checked_mul)?,
            B::Divide => checked(i64::checked_div)?,
            B::Remainder => checked(i64::checked_rem)?,
            B::Min => V::Int(*at(0).int()?.min(at(1).int()?)),
            B::Max => V::Int(*at(0).int()?.max(at(1).int()?)),
            B::JoinLists => V::List(at(0).list()?.concat(at(1).list()?)),
            B::JoinStrings => V::Str([&**at(0).text()?, &**at(1).text()?].concat().into()),
            B::UniteSets => combine(at(0), at(1), Set::union, IdSet::union)?,
            B::Intersection => combine(at(0), at(1), Set::intersection, IdSet::intersection)?,
            B::Difference => combine(at(0), at(1), Set::difference, IdSet::difference)?,
            B::Subset => relate(at(0), at(1), Set::is_subset, IdSet::is_subset)?,
            B::Disjoint => relate(at(0), at(1), Set::is_disjoint, IdSet::is_disjoint)?,
            B::UniteMaps => V::Map(at(0).map()?.union(at(1).map()?)),
            B::InList => V::Bool(at(1).list()?.contains(at(0))),
            B::InSet => V::Bool(match at(0) {
                V::Id(id) => at(1).ids()?.contains(*id),
                element => at(1).set()?.contains(element),
            }),
            B::InMap => V::Bool(at(1).map()?.get(at(0)).is_some()),
            B::InString => V::Bool(at(1).text()?.contains(&**at(0).text()?)),
            B::ListElement => V::option(element(at(0).list()?, *at(1).int()?).cloned()),
            B::MapValue => V::option(at(0).map()?.get(at(1)).cloned()),
            B::ListLen | B::MapLen => count(at(0).length()),
            B::SetLen => count(if let V::Ids(ids) = at(0) { ids.len() } else { at(0).length() }),
            B::StringLen => count(at(0).text()?.chars().count()),
            B::Zip => {
                let pairs = at(0).list()?.iter().zip(at(1).list()?);
                V::List(pairs.map(|(left, right)| V::pair(left.clone(), right.clone())).collect())
            }
            B::Indexed => {
                let items = at(0).list()?.iter().enumerate();
                V::List(items.map(|(position, item)| V::pair(count(position), item.clone())).collect())
            }
            B::Reversed => V::List(at(0).list()?.iter().rev().cloned().collect()),
            B::Distinct => V::List(at(0).list()?.distinct()),
            B::Take => V::List(at(0).list()?[..split()?].into()),
            B::Skip => V::List(at(0).list()?[split()?..].into()),
            B::Size => count(at(0).node()?.size()),
            B::Depth => count(at(0).node()?.depth()),
            B::Children | B::ChildrenOfTree => {
                let Type::List(wanted) = ty else { return Err(mistyped()) };
                V::List(self.env.machine.children(named(&operands[0].ty), at(0), named(wanted))?.into())
            }
            B::Fresh => V::Id(self.env.scope.ok_or_else(|| Fault::new("`fresh` needs a run"))?.fresh()?),
            B::AddFacts => {
                let more = at(1).list()?;
                self.env.tell(|| Event::Gave(&self.env.machine.program, operands[1].span, more));
                V::Facts(at(0).facts()?.clone().add(&laws()?, more)?)
            }
            B::UniteFacts => V::Facts(at(0).facts()?.clone().union(&laws()?, at(1).facts()?)?),
            B::Entails => V::Bool(at(0).facts()?.entails(&laws()?, at(1))?),
            B::Restrict => V::Facts(at(0).facts()?.restrict(&laws()?, at(1).ids()?)?),
            B::Spell => V::List(at(0).facts()?.spell(&laws()?, at(1).ids()?, &Facts::default())?),
            B::SpellBeyond => V::List(at(0).facts()?.spell(&laws()?, at(1).ids()?, at(2).facts()?)?),
        })
    }
}

pub(super) fn add(left: &Value, right: &Value) -> Evaluated {
    calculate(i64::checked_add, left, Builtin::Add, right)
}

pub(super) fn union(left: &Value, right: &Value) -> Evaluated {
    combine(left, right, Set::union, IdSet::union).and_then(grown)
}

fn calculate(
    checked: fn(i64, i64) -> Option<i64>,
    left: &Value,
    operator: Builtin,
    right: &Value,
) -> Evaluated {
    arithmetic(checked, *left.int()?, operator.name(), *right.int()?).map(Value::Int)
}

/// `<`, `<=`, `>` or `>=`.
pub(super) fn compare(operator: Builtin, left: &Value, right: &Value) -> Result<bool, Fault> {
    let found = match left {
        Value::Float(left) => left.0.partial_cmp(&right.float()?.0),
        _ => Some(order(left, right)),
    };
    Ok(found.is_some_and(|found| {
        (found.is_lt() && matches!(operator, Builtin::Less | Builtin::AtMost))
            || (found.is_eq() && matches!(operator, Builtin::AtMost | Builtin::AtLeast))
            || (found.is_gt() && matches!(operator, Builtin::Greater | Builtin::AtLeast))
    }))
}

/// A set made from two, in whichever form they have.
fn combine(
    left: &Value,
    right: &Value,
    of_values: fn(&Set<Value>, &Set<Value>) -> Set<Value>,
    of_ids: fn(&IdSet<u32>, &IdSet<u32>) -> IdSet<u32>,
) -> Evaluated {
    Ok(match left {
        Value::Ids(ids) => Value::Ids(Rc::new(of_ids(ids, right.ids()?))),
        _ => Value::Set(of_values(left.set()?, right.set()?)),
    })
}

/// A test of two sets, in whichever form they have.
fn relate(
    left: &Value,
    right: &Value,
    of_values: fn(&Set<Value>, &Set<Value>) -> bool,
    of_ids: fn(&IdSet<u32>, &IdSet<u32>) -> bool,
) -> Evaluated {
    Ok(Value::Bool(match left {
        Value::Ids(ids) => of_ids(ids, right.ids()?),
        _ => of_values(left.set()?, right.set()?),
    }))
}
