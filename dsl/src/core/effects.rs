//! What evaluating an expression may do besides giving a value.

use super::{Expr, ExprKind, Gather};
use crate::builtins::Effect;
use crate::program::{Effects, Program};

impl Program {
    /// The effects of an expression and of all within it.
    pub fn effects(&self, expr: &Expr) -> Effects {
        self.add_effects(Effects::default(), expr)
    }

    pub(crate) fn add_effects(&self, known: Effects, expr: &Expr) -> Effects {
        expr.descendants().fold(known, |all, part| {
            let own = self.own_effects(part);
            Effects {
                fresh: all.fresh || own.fresh,
                fallible: all.fallible || own.fallible,
                builds: all.builds || own.builds,
                reads_param: all.reads_param || own.reads_param,
                charges: all.charges || own.charges || self.charges(part),
                recursive: all.recursive,
                calls: all.calls,
            }
        })
    }

    /// The effects of an expression itself, without those of its operands and the work that it pays for.
    pub(crate) fn own_effects(&self, expr: &Expr) -> Effects {
        use ExprKind as K;
        let none = Effects::default();
        let fails = Effects { fallible: true, ..none };
        match &expr.kind {
            K::Call(callee, _) => self[*callee].effects,
            K::Builtin(builtin, _) => match builtin.row().effect {
                Effect::Pure => none,
                Effect::Fails => fails,
                Effect::Infers => Effects { builds: true, ..fails },
                Effect::DrawsId => Effects { fresh: true, ..fails },
            },
            K::Construct(..) | K::With(..) => Effects { builds: self.builds_node(expr), ..none },
            K::Transform(..) => Effects { builds: true, ..fails },
            K::Collect(..) | K::Gather(Gather::Sum, ..) => fails,
            K::Gather(Gather::Collection | Gather::Any | Gather::All | Gather::Find | Gather::Union, ..) => {
                none
            }
            K::Literal(_) | K::Empty | K::Local(_) | K::Context(_) | K::And(_) | K::Or(_) | K::OrElse(_) => {
                none
            }
            K::Some(_) | K::Tuple(_) | K::Collection(_) | K::Field(..) | K::TupleField(..) => none,
            K::Block(..) | K::If(..) | K::Match(..) | K::Partition(..) | K::Inherited(_) => none,
        }
    }
}
