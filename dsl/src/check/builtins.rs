//! Types the built-ins by their rows in the [table](crate::builtins). They are generic, which a declared
//! function cannot be.

use std::ops::Range;
use std::sync::LazyLock;

use super::body::Body;
use super::control::REDUCERS;
use super::exprs::{Typed, needs_hint};
use crate::builtins::{Builtin, Notation, Slot};
use crate::core::typed::{Expr, ExprKind};
use crate::program::{Program, Shape, Type};
use crate::syntax::ast::{self, Argument};

/// A function that a pack declares or imports wins over these.
pub(super) static BUILT_IN_FUNCTIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let functions = Builtin::ALL.iter().filter(|one| matches!(one.row().notation, Notation::Function(_)));
    let mut names: Vec<&str> =
        functions.map(|one| one.name()).chain(REDUCERS.map(|(name, _)| name)).collect();
    names.sort_unstable();
    names.dedup();
    names
});

/// What the variables of a signature stand for in one call.
#[derive(Clone, Default)]
struct Variables {
    t: Option<Type>,
    u: Option<Type>,
}

impl Variables {
    /// Whether a type fits a slot. If so, the variables in the slot are known from here on.
    fn fit(&mut self, program: &Program, slot: Slot, ty: &Type) -> bool {
        let settle =
            |variable: &mut Option<Type>| super::agree(variable.get_or_insert_with(|| ty.clone()), ty);
        let shape = program.shape(ty);
        match slot {
            _ if *ty == Type::Unknown => true,
            Slot::Bool | Slot::Int | Slot::Float | Slot::Str | Slot::Fact | Slot::FactIds => {
                self.spell(program, slot).is_some_and(|own| super::agree(&own, ty))
            }
            Slot::T => settle(&mut self.t),
            Slot::U | Slot::TreeName | Slot::IdName => settle(&mut self.u),
            Slot::Ordered => {
                (matches!(ty, Type::Int | Type::Float | Type::Str) || shape == Some(Shape::Id))
                    && settle(&mut self.t)
            }
            Slot::Node => shape == Some(Shape::Tree) && settle(&mut self.t),
            Slot::Facts => matches!(ty, Type::Facts(_)) && settle(&mut self.t),
            Slot::List(inner) => matches!(ty, Type::List(_)) && self.fit_parts(program, &[inner], ty),
            Slot::Set(inner) => matches!(ty, Type::Set(_)) && self.fit_parts(program, &[inner], ty),
            Slot::Optional(inner) => matches!(ty, Type::Option(_)) && self.fit_parts(program, &[inner], ty),
            Slot::Map(key, value) => {
                matches!(ty, Type::Map(..)) && self.fit_parts(program, &[key, value], ty)
            }
            Slot::Pair(first, second) => {
                matches!(ty, Type::Tuple(_)) && self.fit_parts(program, &[first, second], ty)
            }
        }
    }

    fn fit_parts(&mut self, program: &Program, slots: &[&Slot], ty: &Type) -> bool {
        let parts = ty.parts();
        parts.len() == slots.len()
            && slots.iter().zip(parts).all(|(slot, part)| self.fit(program, **slot, part))
    }

    /// The type of a slot, if its variables are known.
    fn spell(&self, program: &Program, slot: Slot) -> Option<Type> {
        let part = |slot: &Slot| self.spell(program, *slot).map(Box::new);
        let inference = || if let Some(Type::Facts(id)) = self.t { Some(&program[id]) } else { None };
        Some(match slot {
            Slot::Bool => Type::Bool,
            Slot::Int => Type::Int,
            Slot::Float => Type::Float,
            Slot::Str => Type::Str,
            Slot::T | Slot::Ordered | Slot::Node | Slot::Facts => self.t.clone()?,
            Slot::U | Slot::TreeName | Slot::IdName => self.u.clone()?,
            Slot::Fact => inference()?.fact.clone(),
            Slot::FactIds => program[inference()?.by?].result.clone(),
            Slot::List(inner) => Type::List(part(inner)?),
            Slot::Set(inner) => Type::Set(part(inner)?),
            Slot::Optional(inner) => Type::Option(part(inner)?),
            Slot::Map(key, value) => Type::Map(part(key)?, part(value)?),
            Slot::Pair(first, second) => Type::Tuple(vec![*part(first)?, *part(second)?]),
        })
    }
}

/// The row of an operator that takes these operands, and the type of its result.
pub(super) fn operator_on(program: &Program, symbol: &str, operands: &[Expr]) -> Option<(Builtin, Type)> {
    Builtin::operators(symbol).filter(|one| one.row().params.len() == operands.len()).find_map(|builtin| {
        let mut variables = Variables::default();
        let mut params = builtin.row().params.iter().zip(operands);
        let fits = params.all(|((_, slot), operand)| variables.fit(program, *slot, &operand.ty));
        fits.then(|| (builtin, variables.spell(program, builtin.row().result).unwrap_or(Type::Unknown)))
    })
}

impl Body<'_> {
    pub(super) fn builtin(
        &mut self,
        range: &Range<usize>,
        name: &str,
        written: &[Argument],
        hint: Option<&Type>,
    ) -> Typed {
        let fits =
            |count: usize| count == written.len() || (count > written.len() && self.is_unfinished(range));
        let rows: Vec<Builtin> =
            Builtin::functions(name).filter(|one| fits(one.row().params.len())).collect();
        if !rows.is_empty() {
            let arguments: Vec<&ast::Expr> = written.iter().map(|(_, argument)| argument).collect();
            if rows == [Builtin::Fail] {
                let kind = self.apply(rows, &arguments, None)?.0;
                return Some((kind, self.empty(range, "", hint, |_| true)?.1));
            }
            return self.apply(rows, &arguments, hint);
        }
        let mut usages: Vec<String> =
            Builtin::functions(name).map(|one| format!("`{}`", one.usage())).collect();
        usages.extend(usages.is_empty().then(|| format!("`{name}(value for x in collection)`")));
        self.checker.error(range, format!("`{name}` is written {}", one_of(&usages)));
        // The name of a type is no expression.
        let mut params = Builtin::functions(name).flat_map(|one| one.row().params);
        if params.any(|(_, slot)| matches!(slot, Slot::TreeName | Slot::IdName)) {
            None
        } else {
            self.abandon(written)
        }
    }

    /// Types the arguments by whichever of these rows the first one fits.
    pub(super) fn apply(
        &mut self,
        mut rows: Vec<Builtin>,
        arguments: &[&ast::Expr],
        hint: Option<&Type>,
    ) -> Typed {
        let mut order: Vec<usize> = (0..arguments.len()).collect();
        // Of two of one type, one such as `{}` learns its type from the other.
        if let ([(_, first), (_, second)], [left, right]) = (rows.first()?.row().params, arguments)
            && first == second
            && needs_hint(left)
            && !needs_hint(right)
        {
            order.reverse();
        }
        let mut variables = Variables::default();
        let mut operands: Vec<(usize, Expr)> = Vec::new();
        for at in order {
            let row = rows[0].row();
            let slot = row.params[at].1;
            let known = variables.spell(&self.checker.program, slot).filter(|_| rows.len() == 1);
            let operand = match (slot, known) {
                (Slot::TreeName, _) => {
                    variables.u = Some(self.type_argument(arguments[at], Shape::Tree, "a tree"));
                    continue;
                }
                (Slot::IdName, _) => {
                    variables.u = Some(self.type_argument(arguments[at], Shape::Id, "an `id` type"));
                    continue;
                }
                (_, Some(ty)) => self.expect(arguments[at], &ty),
                _ if operands.iter().any(|(_, earlier)| !earlier.ty.is_known()) => {
                    self.expect(arguments[at], &Type::Unknown)
                }
                (Slot::FactIds, None) => {
                    let (_, facts) = operands.first()?;
                    let message = format!(
                        "{} has no `by`, so its facts are about no ids",
                        self.checker.show(&facts.ty)
                    );
                    self.checker.report(facts.span, message, None);
                    Expr {
                        kind: self.expect(arguments[at], &Type::Unknown).take_kind(),
                        ty: Type::Unknown,
                        span: facts.span,
                    }
                }
                (_, None) => {
                    let fits = |ty: &&Type| {
                        slot == row.result && variables.clone().fit(&self.checker.program, slot, ty)
                    };
                    let hint = hint.filter(fits).filter(|ty| **ty != Type::Unknown);
                    let mut operand = self.infer(arguments[at], hint);
                    self.choose_row(&mut rows, at, &mut operand, &mut variables);
                    operand
                }
            };
            operands.push((at, operand));
        }
        operands.sort_by_key(|(at, _)| *at);
        let ty = variables.spell(&self.checker.program, rows[0].row().result).unwrap_or(Type::Unknown);
        Some((ExprKind::Builtin(rows[0], operands.into_iter().map(|(_, operand)| operand).collect()), ty))
    }

    /// Keeps the first row that the operand at this position fits. After a mistake, all are kept.
    fn choose_row(
        &mut self,
        rows: &mut Vec<Builtin>,
        at: usize,
        operand: &mut Expr,
        variables: &mut Variables,
    ) {
        let slot = |builtin: &Builtin| builtin.row().params[at].1;
        let chosen = rows.iter().filter(|_| operand.ty != Type::Unknown).find_map(|builtin| {
            let mut tried = variables.clone();
            tried.fit(&self.checker.program, slot(builtin), &operand.ty).then(|| (vec![*builtin], tried))
        });
        if let Some(chosen) = chosen {
            (*rows, *variables) = chosen;
        } else {
            let wanted: Vec<String> = rows.iter().map(|builtin| noun(slot(builtin))).collect();
            operand.ty = self.wrong_type(operand, &one_of(&wanted));
        }
    }

    fn type_argument(&mut self, written: &ast::Expr, shape: Shape, wanted: &str) -> Type {
        let ty = match &written.kind {
            ast::ExprKind::Name(path) => self.checker.named_type(path, Vec::new()),
            _ => Type::Bool,
        };
        if ty == Type::Unknown || self.checker.program.shape(&ty) == Some(shape) {
            return ty;
        }
        self.checker.error(&written.range, format!("expected the name of {wanted}"));
        Type::Unknown
    }
}

fn noun(slot: Slot) -> String {
    let own = match slot {
        Slot::List(inner) | Slot::Set(inner) if !matches!(inner, Slot::T | Slot::U) => {
            let collection = if matches!(slot, Slot::List(_)) { "a list" } else { "a set" };
            return format!("{collection} in which each element is {}", noun(*inner));
        }
        Slot::Bool => "a `Bool`",
        Slot::Int => "an `Int`",
        Slot::Float => "a `Float`",
        Slot::Str => "a string",
        Slot::T | Slot::U => "a value",
        Slot::Ordered => "a number, a string or an id",
        Slot::Node => "a node of a tree",
        Slot::Facts => "a set of facts",
        Slot::Fact => "a fact",
        Slot::FactIds => "a set of ids",
        Slot::TreeName | Slot::IdName => "the name of a type",
        Slot::List(_) => "a list",
        Slot::Set(_) => "a set",
        Slot::Map(..) => "a map",
        Slot::Optional(_) => "an option",
        Slot::Pair(..) => "a pair",
    };
    own.to_owned()
}

/// `a, b or c`
fn one_of(choices: &[String]) -> String {
    match choices {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}
