//! Expressions. Each larger form has a function of its own, which keeps the frames of a recursion small.

use treewright_dsl::program::{Arm, Clause, Expr, ExprKind, Gather, Pattern, Type, Variant};

use super::Frame;
use super::builtins::{add, union};
use crate::Fault;
use crate::interpret::machine::named;
use crate::interpret::value::{Value, mistyped};
use crate::runtime::grow;

type Outcome = Result<Value, Fault>;

impl<'a> Frame<'a> {
    pub(in crate::interpret) fn eval(&mut self, expr: &Expr) -> Outcome {
        if let ExprKind::Local(local) = expr.kind {
            return Ok(self.locals[local.0].clone());
        }
        let probe = self.probe.take();
        let value = grow(|| self.form(expr));
        self.probe = probe;
        value
    }

    fn form(&mut self, expr: &Expr) -> Outcome {
        match &expr.kind {
            ExprKind::Call(id, arguments) => self.call(*id, arguments),
            ExprKind::Builtin(builtin, operands) => self.builtin(*builtin, operands, &expr.ty),
            ExprKind::With(subject, updates, _) => self.with(subject, updates),
            ExprKind::Block(clauses, value) => self.block(clauses, value),
            ExprKind::If(branches, otherwise) => self.choose(branches, otherwise),
            ExprKind::Match(subject, arms) => self.match_arms(subject, arms),
            ExprKind::Transform(subject, arms) => self.transform(subject, arms),
            ExprKind::Collect(subject, arms) => self.collect(subject, arms),
            ExprKind::Gather(gather, value, clauses) => self.gather(*gather, value, clauses, &expr.ty),
            ExprKind::Partition(pattern, list, condition) => self.partition(pattern, list, condition),
            _ => self.data(expr),
        }
    }

    /// The forms that only build a value or read a part of one.
    fn data(&mut self, expr: &Expr) -> Outcome {
        let machine = self.env.machine;
        let value = match &expr.kind {
            ExprKind::Bool(flag) => Some(Value::Bool(*flag)),
            ExprKind::Int(number) => Some(Value::Int(*number)),
            ExprKind::Str(text) => Some(Value::Str(text.as_str().into())),
            ExprKind::Empty => Some(machine.empty(&expr.ty)),
            ExprKind::Context(id) => {
                self.contexts.iter().find(|(own, _)| own == id).map(|(_, value)| value.clone())
            }
            ExprKind::Construct(variant, fields) => {
                return machine.construct(named(&expr.ty), *variant, self.each(fields)?);
            }
            ExprKind::Collection(elements) => return machine.collection(&expr.ty, self.each(elements)?),
            ExprKind::Some(inner) => Some(Value::option(Some(self.eval(inner)?))),
            ExprKind::Tuple(parts) => Some(Value::Tuple(self.each(parts)?.into())),
            ExprKind::TupleField(subject, position) => self.eval(subject)?.field(*position),
            ExprKind::Field(subject, name, _) => {
                let whole = self.eval(subject)?;
                self.variant_of(&subject.ty, &whole)?.1.field(name).and_then(|at| whole.field(at))
            }
            _ => None,
        };
        value.ok_or_else(mistyped)
    }

    pub(super) fn each(&mut self, exprs: &[Expr]) -> Result<Vec<Value>, Fault> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    fn variant_of(&self, ty: &Type, value: &Value) -> Result<(usize, &'a Variant), Fault> {
        let variants = &self.env.machine.program[named(ty)].variants;
        value.variant().and_then(|variant| Some((variant, variants.get(variant)?))).ok_or_else(mistyped)
    }

    fn with(&mut self, subject: &Expr, updates: &[(String, Expr)]) -> Outcome {
        let whole = self.eval(subject)?;
        let ((variant, declared), mut fields) = (self.variant_of(&subject.ty, &whole)?, whole.fields());
        for (name, new) in updates {
            fields[declared.field(name).ok_or_else(mistyped)?] = self.eval(new)?;
        }
        self.env.machine.construct(named(&subject.ty), variant, fields)
    }

    fn block(&mut self, clauses: &[Clause], value: &Expr) -> Outcome {
        if self.first_way(clauses)? { self.eval(value) } else { Err(mistyped()) }
    }

    fn choose(&mut self, branches: &[(Vec<Clause>, Expr)], otherwise: &Expr) -> Outcome {
        let mut chosen = otherwise;
        for (conditions, value) in branches {
            if self.first_way(conditions)? {
                chosen = value;
                break;
            }
        }
        self.cover(chosen.span);
        self.eval(chosen)
    }

    fn match_arms(&mut self, subject: &Expr, arms: &[Arm]) -> Outcome {
        let subject = self.eval(subject)?;
        self.arms(arms, &subject)?.ok_or_else(mistyped)
    }

    fn gather(&mut self, gather: Gather, value: &Expr, clauses: &[Clause], ty: &Type) -> Outcome {
        let mut items = Vec::new();
        let mut total = if gather == Gather::Sum { Value::Int(0) } else { self.env.machine.empty(ty) };
        let stopped = self.clauses(clauses, &mut |frame| {
            let value = frame.eval(value)?;
            match gather {
                Gather::Any => return value.bool().copied(),
                Gather::All => return value.bool().map(|holds| !holds),
                Gather::Collection => items.push(value),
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

    fn partition(&mut self, pattern: &Pattern, list: &Expr, condition: &Expr) -> Outcome {
        let list = self.eval(list)?;
        let items = list.list()?;
        let flags = items.iter().map(|item| self.pattern(pattern, item, &mut |frame| frame.holds(condition)));
        let flags = flags.collect::<Result<Vec<bool>, Fault>>()?;
        let (chosen, others) = items.split(&flags);
        Ok(Value::pair(Value::List(chosen), Value::List(others)))
    }
}
