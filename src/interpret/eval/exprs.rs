//! Expressions. Each larger form has a function of its own, which keeps the frames of a recursion small.

use std::rc::Rc;

use treewright_dsl::core::{Arm, Clause, Expr, ExprKind, Gather, Literal, Member, Pattern};
use treewright_dsl::program::Type;

use super::builtins::{add, union};
use super::patterns::loan_key;
use super::{Evaluated, Frame, Payer};
use crate::interpret::machine::named;
use crate::interpret::observer::Event;
use crate::interpret::value::{Value, mistyped};
use crate::runtime::carried::inherited;
use crate::runtime::grow;
use crate::runtime::work::{fits, turn};
use crate::{Fault, Float};

impl Frame<'_> {
    pub(crate) fn eval(&mut self, expr: &Expr) -> Evaluated {
        if let ExprKind::Local(local) = expr.kind {
            return self.read(local);
        }
        if self.env.payer == Payer::Unknown {
            return self.eval_in_budget(expr);
        }
        let followed = std::mem::take(&mut self.followed);
        let value = grow(|| self.form(expr));
        self.followed = followed;
        value
    }

    #[inline(never)]
    fn eval_in_budget(&mut self, expr: &Expr) -> Evaluated {
        let budget = self.env.open_budget(0);
        let value = self.eval(expr);
        if budget.is_some() {
            self.env.payer = Payer::Unknown;
        }
        value
    }

    fn form(&mut self, expr: &Expr) -> Evaluated {
        match &expr.kind {
            ExprKind::Literal(literal) => Ok(value_of(literal)),
            ExprKind::Empty => Ok(self.env.machine.empty(&expr.ty)),
            ExprKind::Local(local) => self.read(*local),
            ExprKind::Context(id) => self
                .contexts
                .iter()
                .find(|(own, _)| own == id)
                .map(|(_, value)| value.clone())
                .ok_or_else(mistyped),
            ExprKind::Inherited(field) => {
                Ok(inherited(loan_key(field, &expr.ty)).unwrap_or(Value::Option(None)))
            }
            ExprKind::Call(id, arguments) => self.call(*id, arguments),
            ExprKind::Builtin(builtin, operands) => self.builtin(*builtin, operands, &expr.ty),
            ExprKind::And(operands) => self.both(operands),
            ExprKind::Or(operands) => self.either(operands),
            ExprKind::OrElse(operands) => self.or_else(operands),
            ExprKind::Construct(variant, fields) => self.construct(expr, *variant, fields),
            ExprKind::Some(inner) => self.eval(inner).map(|inner| Value::option(Some(inner))),
            ExprKind::Tuple(parts) => self.each(parts).map(|parts| Value::Tuple(parts.into())),
            ExprKind::Collection(elements) => self.collection(elements, &expr.ty),
            ExprKind::Field(subject, member) => self.part(subject, |whole| member.position(whole.variant()?)),
            ExprKind::TupleField(subject, position) => self.part(subject, |_| Some(*position)),
            ExprKind::With(subject, updates, _) => {
                self.with(subject, updates).and_then(|new| self.made(expr, new))
            }
            ExprKind::Block(clauses, value) => self.block(clauses, value),
            ExprKind::If(branches, otherwise) => self.choose(branches, otherwise),
            ExprKind::Match(subject, arms) => self.match_arms(subject, arms),
            ExprKind::Transform(subject, walk) => {
                self.transform(subject, walk).and_then(|new| self.made(expr, new))
            }
            ExprKind::Collect(subject, walk) => self.collect(subject, walk),
            ExprKind::Gather(gather, value, clauses) => self.gather(*gather, value, clauses, &expr.ty),
            ExprKind::Partition(pattern, list, condition) => self.partition(pattern, list, condition),
        }
    }

    fn both(&mut self, [left, right]: &[Expr; 2]) -> Evaluated {
        Ok(Value::Bool(self.holds(left)? && self.holds(right)?))
    }

    fn either(&mut self, [left, right]: &[Expr; 2]) -> Evaluated {
        if *self.eval(left)?.bool()? { Ok(Value::Bool(true)) } else { self.eval(right) }
    }

    fn or_else(&mut self, [option, fallback]: &[Expr; 2]) -> Evaluated {
        match self.eval(option)? {
            Value::Option(Some(value)) => Ok(Rc::unwrap_or_clone(value)),
            _ => self.eval(fallback),
        }
    }

    fn collection(&mut self, elements: &[Expr], ty: &Type) -> Evaluated {
        let elements = elements.iter().map(|element| self.element(element)).collect::<Result<_, _>>()?;
        self.env.machine.collection(ty, elements)
    }

    fn part(&mut self, subject: &Expr, position: impl FnOnce(&Value) -> Option<usize>) -> Evaluated {
        let whole = self.eval(subject)?;
        position(&whole).and_then(|at| whole.field(at)).ok_or_else(mistyped)
    }

    fn each(&mut self, exprs: &[Expr]) -> Result<Vec<Value>, Fault> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    fn construct(&mut self, expr: &Expr, variant: usize, fields: &[Expr]) -> Evaluated {
        let machine = self.env.machine;
        let id = named(&expr.ty);
        let mut values = Vec::with_capacity(fields.len());
        for (field, value) in machine.program[id].variants[variant].fields.iter().zip(fields) {
            values.push(self.weighed(field.weighs(value), value)?);
        }
        self.made(expr, machine.construct(id, variant, values)?)
    }

    fn with(&mut self, subject: &Expr, updates: &[(Member, Expr)]) -> Evaluated {
        let machine = self.env.machine;
        let id = named(&subject.ty);
        let whole = self.eval(subject)?;
        let variant = whole.variant().ok_or_else(mistyped)?;
        let mut fields = whole.fields();
        for (member, new) in updates {
            let at = member.position(variant).ok_or_else(mistyped)?;
            fields[at] = self.weighed(machine.program[id].variants[variant].fields[at].weighs(new), new)?;
        }
        machine.rebuild(id, &whole, fields, true)
    }

    fn block(&mut self, clauses: &[Clause], value: &Expr) -> Evaluated {
        if self.first_way(clauses)? { self.eval(value) } else { Err(mistyped()) }
    }

    fn choose(&mut self, branches: &[(Vec<Clause>, Expr)], otherwise: &Expr) -> Evaluated {
        let mut chosen = otherwise;
        for (conditions, value) in branches {
            if self.first_way(conditions)? {
                chosen = value;
                break;
            }
        }
        self.env.tell(|| Event::Took(chosen.id));
        self.eval(chosen)
    }

    fn match_arms(&mut self, subject: &Expr, arms: &[Arm]) -> Evaluated {
        let subject = self.eval(subject)?;
        self.arms(arms, &subject)?.ok_or_else(mistyped)
    }

    fn gather(&mut self, gather: Gather, value: &Expr, clauses: &[Clause], ty: &Type) -> Evaluated {
        let mut items = Vec::new();
        let mut total = if gather == Gather::Sum { Value::Int(0) } else { self.env.machine.empty(ty) };
        let stopped = self.clauses(clauses, &mut |frame| {
            let value =
                if gather == Gather::Collection { frame.element(value)? } else { frame.eval(value)? };
            match gather {
                Gather::Any => return value.bool().copied(),
                Gather::All => return value.bool().map(|holds| !holds),
                Gather::Collection => {
                    items.push(value);
                    fits(items.len())?;
                }
                Gather::Find => total = Value::option(Some(value)),
                Gather::Sum => total = add(&total, &value)?,
                Gather::Union => total = union(&total, &value)?,
            }
            Ok(gather == Gather::Find)
        })?;
        match gather {
            Gather::Any => Ok(Value::Bool(stopped)),
            Gather::All => Ok(Value::Bool(!stopped)),
            Gather::Collection => self.env.machine.collection(ty, items),
            Gather::Find | Gather::Sum | Gather::Union => Ok(total),
        }
    }

    fn partition(&mut self, pattern: &Pattern, list: &Expr, condition: &Expr) -> Evaluated {
        let list = self.eval(list)?;
        let items = list.list()?;
        let flags = items.iter().map(|item| {
            turn()?;
            self.pattern(pattern, item, &mut |frame| frame.holds(condition))
        });
        let flags = flags.collect::<Result<Vec<bool>, Fault>>()?;
        let (chosen, others) = items.split(&flags);
        Ok(Value::pair(Value::List(chosen), Value::List(others)))
    }
}

fn value_of(literal: &Literal) -> Value {
    match literal {
        Literal::Bool(flag) => Value::Bool(*flag),
        Literal::Int(number) => Value::Int(*number),
        Literal::Float(bits) => Value::Float(Float(f64::from_bits(*bits))),
        Literal::Str(text) => Value::Str(text.as_str().into()),
    }
}
