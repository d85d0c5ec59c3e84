//! `children`, `transform` and `collect`, which follow the declarations as far as a value is spelled out.

use treewright_dsl::core::{Expr, ExprKind, Walk};
use treewright_dsl::program::{FunctionId, Shape, Type, TypeId};

use super::exprs::Taken;
use super::patterns::Locals;
use super::pieces::{Piece, Place};
use super::values::Case;
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::prove::smt::Term;
use crate::runtime::grow;

/// Is given each outermost node or id, with its type.
pub(super) type Visit<'v, 'p> = &'v mut dyn FnMut(&mut Encoder<'p>, TypeId, Sym) -> Encoded<Outcome>;

/// What becomes of the results of the visits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Each is put in the place of its node.
    Replace,
    /// Each is a list, and they are joined.
    Gather,
}

/// A pass through the fields of values to what can be or hold a `target`.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub purpose: Purpose,
    pub is_target: &'a dyn Fn(TypeId) -> bool,
}

impl<'p> Encoder<'p> {
    fn untouched(&mut self, pass: Pass<'_>, value: Sym) -> Outcome {
        if pass.purpose == Purpose::Replace { value } else { self.collection(Vec::new()) }.into()
    }

    fn pass_through(
        &mut self,
        pass: Pass<'_>,
        value: Sym,
        ty: &Type,
        visit: Visit<'_, 'p>,
    ) -> Encoded<Outcome> {
        self.step()?;
        match ty {
            _ if !self.program.holds(ty, pass.is_target) => Ok(self.untouched(pass, value)),
            Type::Named(id) if matches!(self.program[*id].shape, Shape::Tree | Shape::Id) => {
                visit(self, *id, value)
            }
            Type::Map(key, _)
                if self.program.holds(key, pass.is_target) && pass.purpose == Purpose::Replace =>
            {
                Err(Obstacle("replacing the keys of a map is not modelled".to_owned()))
            }
            Type::List(_) | Type::Set(_) | Type::Map(..) => {
                grow(|| self.pass_elements(pass, value, ty, visit))
            }
            _ => grow(|| self.pass_fields(pass, value, ty, visit)),
        }
    }

    /// A hidden node is taken apart for each variant.
    pub(super) fn pass_fields(
        &mut self,
        pass: Pass<'_>,
        value: Sym,
        ty: &Type,
        visit: Visit<'_, 'p>,
    ) -> Encoded<Outcome> {
        let mut options = Vec::new();
        for variant in 0..self.variant_count(ty) {
            let Some((test, fields)) = self.as_variant(value, ty, variant)? else { continue };
            let (mut results, mut faults) = (Vec::new(), Vec::new());
            for (field, ty) in fields.into_iter().zip(self.field_types(ty, variant)) {
                let Outcome { value, fault } = self.pass_through(pass, field, &ty, visit)?;
                results.push(value);
                faults.push(fault);
            }
            let value = match pass.purpose {
                Purpose::Replace => self.built(variant, results),
                Purpose::Gather => {
                    results.into_iter().fold(self.collection(Vec::new()), |all, more| self.join(all, more))
                }
            };
            options.push((test, Outcome { value, fault: self.terms.or(&faults) }));
        }
        let (_, last) = options.pop().ok_or_else(mistyped)?;
        Ok(options
            .into_iter()
            .rev()
            .fold(last, |otherwise, (test, own)| self.choose_outcome(test, own, otherwise)))
    }

    fn pass_elements(
        &mut self,
        pass: Pass<'_>,
        collection: Sym,
        ty: &Type,
        visit: Visit<'_, 'p>,
    ) -> Encoded<Outcome> {
        // A type may hold itself by way of an unknown list.
        if self.scope.len() > 16 {
            return Err(Obstacle(format!("a walk through `{}` does not end", self.program.type_name(ty))));
        }
        let element = ty.element(self.program).ok_or_else(mistyped)?;
        let (mut pieces, mut faults): (Vec<Piece>, Vec<Place>) = (Vec::new(), Vec::new());
        for Piece { place, item } in self.elements(collection, ty)? {
            let Outcome { value, fault } =
                self.under(&place.variables, |this| this.pass_through(pass, item, &element, visit))?;
            faults.push(self.narrowed(&place, fault));
            if pass.purpose == Purpose::Replace {
                pieces.push(Piece { place, item: value });
                continue;
            }
            for inner in self.pieces(value)? {
                pieces.push(Piece { place: self.nested(&place, &inner.place), ..inner });
            }
        }
        Ok(Outcome { value: self.collection(pieces), fault: self.anywhere(&faults) })
    }

    pub(super) fn children(&mut self, node: Sym, ty: &Type, wanted: TypeId) -> Encoded<Sym> {
        let pass = Pass { purpose: Purpose::Gather, is_target: &|id| id == wanted };
        let visit: Visit<'_, 'p> =
            &mut |this, id, child| Ok(this.of_items(vec![(Term::of(id == wanted), child)]).into());
        Ok(self.pass_fields(pass, node, ty, visit)?.value)
    }

    pub(super) fn transform(
        &mut self,
        locals: &Locals,
        expr: &Expr,
        whole: Sym,
        walk: &Walk,
    ) -> Encoded<Outcome> {
        let walker = Walker { locals, walk, result: None, recursion: self.recursion(locals, expr) };
        self.pass_through(walker.pass(&|id| id == walk.target), whole, &expr.ty, &mut |this, id, value| {
            walker.visit(this, id, value, true)
        })
    }

    pub(super) fn collect(
        &mut self,
        locals: &Locals,
        whole: Sym,
        ty: &Type,
        walk: &Walk,
        result: &Type,
    ) -> Encoded<Outcome> {
        let walker = Walker { locals, walk, result: Some(result), recursion: None };
        self.pass_through(walker.pass(&|id| id == walk.target), whole, ty, &mut |this, id, value| {
            walker.visit(this, id, value, true)
        })
    }

    /// If all that the function under way does is to transform one of its arguments, and its arms do not read that,
    /// a call of it stands for the rest of the walk.
    fn recursion(&self, locals: &Locals, expr: &Expr) -> Option<Recursion> {
        let (&(function, _), ExprKind::Transform(subject, _)) = (self.stack.last()?, &expr.kind) else {
            return None;
        };
        let (own, local) = (&self.program[function], subject.local()?);
        let reads = expr.descendants().filter(|part| part.local() == Some(local)).count();
        let arguments = locals[..own.arity].iter().copied().collect::<Option<_>>()?;
        (own.body.as_ref()?.id == expr.id && reads == 1).then(|| Recursion {
            function,
            arguments,
            position: local.0,
            ty: expr.ty.clone(),
        })
    }
}

struct Recursion {
    function: FunctionId,
    arguments: Vec<Sym>,
    position: usize,
    ty: Type,
}

struct Walker<'a> {
    locals: &'a Locals,
    walk: &'a Walk,
    /// The type of the list, for a `collect`.
    result: Option<&'a Type>,
    recursion: Option<Recursion>,
}

impl Walker<'_> {
    fn pass<'t>(&self, is_target: &'t dyn Fn(TypeId) -> bool) -> Pass<'t> {
        Pass { purpose: if self.result.is_some() { Purpose::Gather } else { Purpose::Replace }, is_target }
    }

    fn visit(
        &self,
        encoder: &mut Encoder<'_>,
        id: TypeId,
        value: Sym,
        is_outermost: bool,
    ) -> Encoded<Outcome> {
        let ty = Type::Named(id);
        let cases = encoder.cases(value).unwrap_or_default();
        if cases
            .iter()
            .any(|(_, case)| matches!(case, Case::Hidden(node) if !encoder.variants.contains_key(node)))
        {
            return self.beyond(encoder, &ty, value, is_outermost);
        }
        let target = self.walk.target;
        let none = Taken { is_taken: Term::FALSE, fault: Term::FALSE, value: None };
        let taken = if id == target { encoder.arms(self.locals, &self.walk.arms, value)? } else { none };
        let is_target = |id| id == target;
        let below = if cases.is_empty() || (taken.is_taken == Term::TRUE && self.result.is_none()) {
            encoder.untouched(self.pass(&is_target), value)
        } else {
            encoder.pass_fields(self.pass(&is_target), value, &ty, &mut |this, id, child| {
                self.visit(this, id, child, false)
            })?
        };
        let rest = match (taken.value, self.result) {
            (None, _) => below,
            (Some(new), None) => encoder.choose_outcome(taken.is_taken, new.into(), below),
            (Some(found), Some(_)) => {
                let own = encoder.of_items(vec![(taken.is_taken, found)]);
                Outcome { value: encoder.join(own, below.value), ..below }
            }
        };
        Ok(Outcome { fault: encoder.terms.or(&[taken.fault, rest.fault]), ..rest })
    }

    /// The rest of the walk, within a node that is not spelled out.
    fn beyond(
        &self,
        encoder: &mut Encoder<'_>,
        ty: &Type,
        node: Sym,
        is_outermost: bool,
    ) -> Encoded<Outcome> {
        if let Some(Recursion { function, arguments, position, .. }) =
            self.recursion.as_ref().filter(|own| own.ty == *ty)
        {
            let mut arguments = arguments.clone();
            arguments[*position] = node;
            // Only below the outermost node is it a smaller call, of which a promise can be assumed.
            let is_inducting = encoder.is_inducting;
            encoder.is_inducting &= !is_outermost;
            let outcome = encoder.summary(*function, &arguments);
            encoder.is_inducting = is_inducting;
            return outcome;
        }
        let construct = if self.result.is_some() {
            "a `collect` within an unknown node"
        } else {
            "a `transform` within an unknown node"
        };
        let value = encoder.unmodelled(construct, self.result.unwrap_or(ty))?;
        if !encoder.options.nature.arms_may_fault(&self.walk.arms) {
            return Ok(value.into());
        }
        let fault = encoder.unmodelled(construct, &Type::Bool)?;
        Ok(Outcome { value, fault: encoder.term(fault)? })
    }
}
