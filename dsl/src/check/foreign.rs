//! Checks what can be known of a mirrored Rust type without seeing it: that each field has one place in it
//! and a type that converts, and that rules build only what can be converted back. The rest is up to rustc.

use std::ops::Range;

use super::{Checker, did_you_mean};
use crate::core::{Expr, ExprKind};
use crate::program::{Binding, Shape, Span, Type, TypeDef, TypeId, Variant};

type Complaint = (Span, String, Option<String>);

impl Checker {
    pub(super) fn check_foreign(&mut self) {
        let mut complaints = Vec::new();
        for (id, definition) in TypeId::all(&self.program) {
            let Some(foreign) = &definition.foreign else { continue };
            if definition.header.pack == self.program.root() {
                for (variant, binding) in definition.variants.iter().zip(&foreign.bindings) {
                    self.check_binding(id, variant, binding, &mut complaints);
                }
            }
        }
        complaints
            .extend(self.own_exprs().flat_map(Expr::descendants).filter_map(|expr| self.unbuildable(expr)));
        for (span, message, help) in complaints {
            self.report(span, message, help);
        }
        (0..self.program.types.len()).for_each(|at| self.check_other(TypeId(at)));
    }

    /// What is declared of an extern tree's `Other`, or what should be.
    fn check_other(&mut self, id: TypeId) {
        let (program, tree) = (&self.program, &self.program[id]);
        let is_own = tree.shape == Shape::Tree && tree.header.pack == program.root();
        let (Some(foreign), Some(other), true) = (&tree.foreign, tree.variants.last(), is_own) else {
            return;
        };
        let is_neighbour = |held: TypeId| {
            held != id && program[held].shape == Shape::Tree && program[held].foreign.is_some()
        };
        let (name, span) = (tree.header.name.clone(), tree.header.name_span);
        let mut listed: Vec<TypeId> = Vec::new();
        let misfit = other.compared().iter().skip(2).find(|field| match &field.ty {
            Type::List(element) if let Type::Named(held) = **element => {
                listed.push(held);
                !is_neighbour(held) || listed[..listed.len() - 1].contains(&held)
            }
            ty => ty.is_known(),
        });
        let mut neighbours = TypeId::all(program).filter(|(held, _)| is_neighbour(*held));
        let unreached = neighbours.find(|(held, _)| program.holds(&Type::Named(id), |own| own == *held));
        let unreached =
            unreached.filter(|_| !foreign.declares_other).map(|(_, held)| held.header.name.clone());
        drop(neighbours);
        if let Some(field) = misfit {
            let message = format!(
                "`Other` has one list for each other `extern tree` that it holds, and `{}` is none",
                field.name
            );
            let span = field.default.as_ref().map_or(span, |default| default.span);
            self.report(span, message, None);
        } else if let Some(held) = unreached {
            let message = format!("no rule reaches any `{held}` within an undeclared variant of `{name}`");
            let help = format!(
                "to reach it, add the variant `Other(parts: [{held}])`; if there is none, add `Other`"
            );
            self.warn(span, message, &help);
        }
    }

    fn check_binding(
        &self,
        id: TypeId,
        variant: &Variant,
        binding: &Binding,
        complaints: &mut Vec<Complaint>,
    ) {
        let TypeDef { header, shape, .. } = &self.program[id];
        let mut complain = |range: &Range<usize>, message: String, help: Option<String>| {
            complaints.push((
                Span { file: header.span.file, start: range.start, end: range.end },
                message,
                help,
            ));
        };
        let mut placed = vec![false; variant.fields.len()];
        for (name, range) in binding.places() {
            let Some(at) = variant.field(name) else {
                let help = did_you_mean(name, variant.fields.iter().map(|field| &*field.name));
                complain(range, format!("`{}` has no field `{name}`", variant.name), help);
                continue;
            };
            if std::mem::replace(&mut placed[at], true) {
                complain(range, format!("the field `{name}` has two places"), None);
            } else if let Some(part) = self.unconvertible(&variant.fields[at].ty) {
                let help = "a field holds `Bool`, `Int`, `Float`, `Str` and `extern` types, in lists, options and tuples";
                complain(range, format!("{} mirrors no Rust type", self.show(part)), Some(help.to_owned()));
            }
        }
        for (field, _) in
            variant.fields.iter().zip(placed).filter(|(field, placed)| !placed && !field.carried)
        {
            complain(
                &binding.form.range,
                format!("the field `{}` has no place in this form", field.name),
                None,
            );
        }
        if let Some((name, range)) = &binding.children
            && let Some(at) = variant.field(name)
            && (*shape != Shape::Tree || variant.fields[at].ty != Type::List(Box::new(Type::Named(id))))
        {
            complain(
                range,
                "`children` takes a field of a tree that is a list of that tree".to_owned(),
                None,
            );
        }
    }

    fn unconvertible<'t>(&self, ty: &'t Type) -> Option<&'t Type> {
        let mut pending = vec![ty];
        while let Some(part) = pending.pop() {
            let is_own = |own: &TypeDef| own.shape != Shape::Extern && own.foreign.is_none();
            if matches!(part, Type::Set(_) | Type::Map(..) | Type::Facts(_))
                || self.program.definition(part).is_some_and(is_own)
            {
                return Some(part);
            }
            pending.extend(part.parts());
        }
        None
    }

    fn own_exprs(&self) -> impl Iterator<Item = &Expr> {
        let (program, root) = (&self.program, self.program.root());
        let functions = program.functions.iter().filter(move |function| function.header.pack == root);
        let rules = program.rules.iter().filter(move |rule| rule.header.pack == root);
        let arms = rules.flat_map(|rule| &rule.arms).flat_map(|arm| arm.exprs());
        functions.flat_map(|function| &function.body).chain(arms)
    }

    fn unbuildable(&self, expr: &Expr) -> Option<Complaint> {
        let built = match &expr.kind {
            ExprKind::Construct(variant, _) => std::slice::from_ref(variant),
            ExprKind::With(_, _, variants) => variants,
            _ => return None,
        };
        let definition = self.program.definition(&expr.ty)?;
        let bindings = &definition.foreign.as_ref()?.bindings;
        let partial =
            built.iter().find(|variant| bindings.get(**variant).is_some_and(|one| !one.can_build()))?;
        let message =
            format!("`{}` cannot be built, because its form has `..`", definition.variants[*partial].name);
        let help = "write `_` for each part that has a default, or name a constructor with `build`";
        Some((expr.span, message, Some(help.to_owned())))
    }
}
