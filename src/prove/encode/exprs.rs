//! Expressions. All branches are evaluated, and their values and faults are merged.

use treewright_dsl::core::{Arm, Clause, Expr, ExprKind, Gather, Literal, Member, Pattern};
use treewright_dsl::program::Type;

use super::patterns::{Locals, Search, Way};
use super::pieces::Piece;
use super::values::{Case, Form};
use super::{Encoded, Encoder, Obstacle, Outcome, Sym, mistyped};
use crate::prove::smt::Term;
use crate::runtime::grow;

/// The first way through an arm or a branch, if there is one.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub is_taken: Term,
    /// The search ends in a fault, or else the value does.
    pub fault: Term,
    pub value: Option<Sym>,
}

impl Encoder<'_> {
    pub(super) fn eval(&mut self, locals: &Locals, expr: &Expr) -> Encoded<Outcome> {
        self.step()?;
        if matches!(expr.ty, Type::Facts(_)) {
            return Err(Obstacle("sets of facts are not modelled".to_owned()));
        } else if self.options.waived == Some(expr.id) {
            return Ok(self.atom(Term::TRUE).into());
        }
        let mut faults = Vec::new();
        let Outcome { value, fault } = grow(|| self.eval_form(locals, expr, &mut faults))?;
        faults.push(fault);
        Ok(Outcome { value, fault: self.terms.or(&faults) })
    }

    /// The value of an operand that is always evaluated.
    fn operand(&mut self, locals: &Locals, expr: &Expr, faults: &mut Vec<Term>) -> Encoded<Sym> {
        let Outcome { value, fault } = self.eval(locals, expr)?;
        faults.push(fault);
        Ok(value)
    }

    fn operands(&mut self, locals: &Locals, exprs: &[Expr], faults: &mut Vec<Term>) -> Encoded<Vec<Sym>> {
        exprs.iter().map(|expr| self.operand(locals, expr, faults)).collect()
    }

    fn eval_form(&mut self, locals: &Locals, expr: &Expr, faults: &mut Vec<Term>) -> Encoded<Outcome> {
        let ty = &expr.ty;
        let value = match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Empty if matches!(ty, Type::Option(_)) => self.option(Term::FALSE, None),
            ExprKind::Empty => self.collection(Vec::new()),
            ExprKind::Local(local) => locals[local.0].ok_or_else(mistyped)?,
            ExprKind::Context(id) => *self.contexts.get(id).ok_or_else(mistyped)?,
            ExprKind::Inherited(_) => self.carried(ty)?,
            ExprKind::Call(id, arguments) => {
                let arguments = self.operands(locals, arguments, faults)?;
                return self.call(*id, &arguments);
            }
            ExprKind::Builtin(builtin, operands) => {
                let values = self.operands(locals, operands, faults)?;
                return self.builtin(
                    *builtin,
                    &values,
                    &Vec::from_iter(operands.iter().map(|operand| &operand.ty)),
                    ty,
                );
            }
            ExprKind::And(pair) | ExprKind::Or(pair) => {
                let (first, decisive) =
                    (self.operand(locals, &pair[0], faults)?, matches!(expr.kind, ExprKind::Or(_)));
                let (is_decided, result) =
                    (self.terms.equal(self.term(first)?, Term::of(decisive)), self.atom(Term::of(decisive)));
                return self.or_else(is_decided, Some(result), locals, &pair[1]);
            }
            ExprKind::OrElse(pair) => {
                let option = self.operand(locals, &pair[0], faults)?;
                let (is_some, content) = self.content(option)?;
                return self.or_else(is_some, content, locals, &pair[1]);
            }
            ExprKind::Construct(variant, fields) => {
                let mut fields = self.operands(locals, fields, faults)?;
                fields.truncate(fields.len() - self.program.carried(ty).len());
                self.built(*variant, fields)
            }
            ExprKind::Some(inner) => {
                let inner = self.operand(locals, inner, faults)?;
                self.option(Term::TRUE, Some(inner))
            }
            ExprKind::Tuple(parts) => {
                let parts = self.operands(locals, parts, faults)?;
                self.tuple(parts)
            }
            ExprKind::Collection(elements) => {
                let elements = self.operands(locals, elements, faults)?;
                self.of_items(elements.into_iter().map(|element| (Term::TRUE, element)).collect())
            }
            ExprKind::Field(subject, member) => {
                let whole = self.operand(locals, subject, faults)?;
                self.field(whole, &subject.ty, member, ty)?
            }
            ExprKind::TupleField(subject, position) => {
                let whole = self.operand(locals, subject, faults)?;
                self.parts(whole)?[*position]
            }
            ExprKind::With(subject, updates, variants) => {
                let whole = self.operand(locals, subject, faults)?;
                let updates =
                    updates.iter().map(|(member, new)| Ok((member, self.operand(locals, new, faults)?)));
                let updates = updates.collect::<Encoded<Vec<_>>>()?;
                self.updated(whole, ty, &updates, variants)?
            }
            ExprKind::Block(clauses, value) => {
                let taken = self.branch(locals, clauses, value)?;
                return self.surely(taken, ty);
            }
            ExprKind::If(branches, otherwise) => {
                let all = branches
                    .iter()
                    .map(|(clauses, value)| (&clauses[..], value))
                    .chain([(&[][..], &**otherwise)]);
                let taken =
                    self.first_taken(all, |this, (clauses, value)| this.branch(locals, clauses, value))?;
                return self.surely(taken, ty);
            }
            ExprKind::Match(subject, arms) => {
                let subject = self.operand(locals, subject, faults)?;
                let taken = self.arms(locals, arms, subject)?;
                return self.surely(taken, ty);
            }
            ExprKind::Transform(subject, walk) => {
                let whole = self.operand(locals, subject, faults)?;
                return self.transform(locals, expr, whole, walk);
            }
            ExprKind::Collect(subject, walk) => {
                let whole = self.operand(locals, subject, faults)?;
                return self.collect(locals, whole, &subject.ty, walk, ty);
            }
            ExprKind::Gather(gather, value, clauses) => return self.gather(locals, *gather, value, clauses),
            ExprKind::Partition(pattern, list, condition) => {
                let list = self.operand(locals, list, faults)?;
                return self.partition(locals, pattern, list, condition);
            }
        };
        Ok(value.into())
    }

    fn literal(&mut self, literal: &Literal) -> Sym {
        let term = match literal {
            Literal::Bool(truth) => Term::of(*truth),
            Literal::Int(number) => self.terms.number(*number),
            Literal::Float(bits) => self.terms.float(f64::from_bits(*bits)),
            Literal::Str(text) => self.terms.text(text),
        };
        self.atom(term)
    }

    pub(super) fn carried(&mut self, ty: &Type) -> Encoded<Sym> {
        self.unmodelled("a carried field", ty)
    }

    fn or_else(
        &mut self,
        is_decided: Term,
        result: Option<Sym>,
        locals: &Locals,
        rest: &Expr,
    ) -> Encoded<Outcome> {
        match result {
            Some(result) if is_decided == Term::TRUE => Ok(result.into()),
            Some(result) => {
                self.eval(locals, rest).map(|rest| self.choose_outcome(is_decided, result.into(), rest))
            }
            None => self.eval(locals, rest),
        }
    }

    fn field(&mut self, whole: Sym, owner: &Type, member: &Member, ty: &Type) -> Encoded<Sym> {
        let mut options = Vec::new();
        for &(variant, at) in &member.0 {
            if let Some((test, fields)) = self.as_variant(whole, owner, variant)? {
                let Some(field) = fields.get(at) else { return self.carried(ty) };
                options.push((test, *field));
            }
        }
        self.select(options).map_or_else(|| self.unknown("unreached", ty), Ok)
    }

    fn updated(
        &mut self,
        whole: Sym,
        ty: &Type,
        updates: &[(&Member, Sym)],
        variants: &[usize],
    ) -> Encoded<Sym> {
        let mut options = Vec::new();
        for &variant in variants {
            let Some((test, mut fields)) = self.as_variant(whole, ty, variant)? else { continue };
            for (member, new) in updates {
                member
                    .position(variant)
                    .and_then(|at| fields.get_mut(at))
                    .into_iter()
                    .for_each(|field| *field = *new);
            }
            options.push((test, self.intern(Form::Cases(vec![(Term::TRUE, Case::Built(variant, fields))]))));
        }
        Ok(self.select(options).unwrap_or(whole))
    }

    /// The checker has seen to it that one is taken.
    fn surely(&mut self, taken: Taken, ty: &Type) -> Encoded<Outcome> {
        Ok(Outcome {
            value: taken.value.map_or_else(|| self.unknown("unreached", ty), Ok)?,
            fault: taken.fault,
        })
    }

    pub(super) fn arms(&mut self, locals: &Locals, arms: &[Arm], subject: Sym) -> Encoded<Taken> {
        self.first_taken(arms.iter(), |this, arm| {
            let search = this.search(locals, &[(&arm.pattern, subject)], &arm.clauses)?;
            this.taken(&search, &arm.value)
        })
    }

    fn branch(&mut self, locals: &Locals, clauses: &[Clause], value: &Expr) -> Encoded<Taken> {
        let search = self.search(locals, &[], clauses)?;
        self.taken(&search, value)
    }

    fn first_taken<T>(
        &mut self,
        all: impl Iterator<Item = T>,
        mut attempt: impl FnMut(&mut Self, T) -> Encoded<Taken>,
    ) -> Encoded<Taken> {
        let mut tried = Vec::new();
        for one in all {
            let taken = attempt(self, one)?;
            tried.push(taken);
            if taken.is_taken == Term::TRUE {
                break;
            }
        }
        let none = Taken { is_taken: Term::FALSE, fault: Term::FALSE, value: None };
        Ok(tried.into_iter().rev().fold(none, |later, Taken { is_taken, fault, value }| {
            let faults_later = self.terms.unless(later.fault, is_taken);
            Taken {
                is_taken: self.terms.or(&[is_taken, later.is_taken]),
                fault: self.terms.or(&[fault, faults_later]),
                value: value
                    .zip(later.value)
                    .map(|(own, later)| self.choose(is_taken, own, later))
                    .or(value)
                    .or(later.value),
            }
        }))
    }

    pub(super) fn eval_on(&mut self, way: &Way, expr: &Expr) -> Encoded<Outcome> {
        self.under(&way.place.variables, |this| this.eval(&way.locals, expr))
    }

    fn taken(&mut self, search: &Search, value: &Expr) -> Encoded<Taken> {
        let mut pieces = Vec::new();
        for way in &search.ways {
            let Outcome { value, fault } = self.eval_on(way, value)?;
            let fault = self.atom(fault);
            pieces.push(Piece { place: way.place.clone(), item: self.tuple(vec![value, fault]) });
        }
        let ((is_taken, first), (_, faults_first)) = (self.first(&pieces)?, self.settle(search)?);
        let Some(first) = first else { return Ok(Taken { is_taken, fault: faults_first, value: None }) };
        let [value, fault] = self.pair(first)?;
        let faults_last = self.terms.and(&[is_taken, self.term(fault)?]);
        Ok(Taken { is_taken, fault: self.terms.or(&[faults_first, faults_last]), value: Some(value) })
    }

    fn gather(
        &mut self,
        locals: &Locals,
        gather: Gather,
        value: &Expr,
        clauses: &[Clause],
    ) -> Encoded<Outcome> {
        let mut search = self.search(locals, &[], clauses)?;
        match gather {
            Gather::Find => {
                let Taken { is_taken, fault, value } = self.taken(&search, value)?;
                Ok(Outcome { value: self.option(is_taken, value), fault })
            }
            Gather::Any | Gather::All => {
                let decisive = Term::of(gather == Gather::Any);
                self.require(&mut search, value, decisive)?;
                let (is_stopped, fault) = self.settle(&search)?;
                let result = self.terms.equal(is_stopped, decisive);
                Ok(Outcome { value: self.atom(result), fault })
            }
            Gather::Collection | Gather::Sum | Gather::Union => {
                let mut pieces = Vec::new();
                for way in &search.ways {
                    let Outcome { value: item, fault } = self.eval_on(way, value)?;
                    search.faults.push(self.narrowed(&way.place, fault));
                    if gather == Gather::Union {
                        for inner in self.pieces(item)? {
                            pieces.push(Piece { place: self.nested(&way.place, &inner.place), ..inner });
                        }
                    } else {
                        pieces.push(Piece { place: way.place.clone(), item });
                    }
                }
                let (all, fault) = (self.collection(pieces), self.anywhere(&search.faults));
                let total = if gather == Gather::Sum { self.sum(all)? } else { all.into() };
                Ok(Outcome { fault: self.terms.or(&[fault, total.fault]), ..total })
            }
        }
    }

    fn partition(
        &mut self,
        locals: &Locals,
        pattern: &Pattern,
        list: Sym,
        condition: &Expr,
    ) -> Encoded<Outcome> {
        let (mut halves, mut faults) = ([Vec::new(), Vec::new()], Vec::new());
        for piece in self.pieces(list)? {
            let (passes, fault) = self.under(&piece.place.variables, |this| {
                let mut search = this.search(locals, &[(pattern, piece.item)], &[])?;
                this.require(&mut search, condition, Term::TRUE)?;
                this.settle(&search)
            })?;
            faults.push(self.narrowed(&piece.place, fault));
            for (half, test) in halves.iter_mut().zip([passes, self.terms.not(passes)]) {
                half.push(Piece { place: self.narrowed(&piece.place, test), item: piece.item });
            }
        }
        let halves = halves.map(|half| self.collection(half));
        Ok(Outcome { value: self.tuple(halves.into()), fault: self.anywhere(&faults) })
    }
}
