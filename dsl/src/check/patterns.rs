//! Types patterns, and brings their variables into scope.

use std::ops::Range;

use super::body::{Binding, Body};
use super::declare::is_lower_case;
use super::exprs::literal;
use super::names::{CONSTANTS, Entity};
use super::{did_you_mean, plural};
use crate::builtins::Builtin;
use crate::core::typed::{Expr, ExprKind, ListPart, Pattern, PatternKind};
use crate::program::{FunctionId, FunctionKind, Local, LocalId, Type, TypeId};
use crate::syntax::ast::{self, Name, Path};

/// How many ways there may be through the or-patterns that bind variables. Each is compiled by itself.
const MAX_WAYS: usize = 256;

/// How many parts the patterns in scope may have. Each may bind a variable, and a name is looked up among all.
const MAX_PARTS: usize = 10_000;

pub(super) type Fields = [(Option<Name>, ast::Pattern)];

impl Body<'_> {
    pub(super) fn pattern(&mut self, written: &ast::Pattern, ty: &Type) -> Pattern {
        self.whole(written, ty, self.scope.len())
    }

    /// Patterns that count as one, so that a name in two of them means equality.
    pub(super) fn patterns<'a>(
        &mut self,
        written: impl Iterator<Item = &'a ast::Pattern>,
        ty: &Type,
    ) -> Vec<Pattern> {
        let first = self.scope.len();
        written.map(|pattern| self.whole(pattern, ty, first)).collect()
    }

    fn whole(&mut self, written: &ast::Pattern, ty: &Type, first: usize) -> Pattern {
        let pattern = self.part(written, ty, first);
        let (ways, parts) = extent(&pattern);
        self.extent = (self.extent.0.saturating_mul(ways), self.extent.1 + parts);
        let (what, limit) = match self.extent {
            (ways, _) if ways > MAX_WAYS => ("alternatives", MAX_WAYS),
            (_, parts) if parts > MAX_PARTS => ("parts", MAX_PARTS),
            _ => return pattern,
        };
        let help = "the patterns of the arms and clauses around it count too; move a part into a function";
        let message = format!("this pattern has more {what} than the limit of {limit}");
        self.checker.error_with_help(&written.range, message, help);
        self.extent = (1, 0);
        self.rebindings.clear();
        Pattern { kind: PatternKind::Any, ty: Type::Unknown, span: pattern.span }
    }

    /// The type that arms match, from the first pattern that shows it.
    pub(super) fn type_of_arms(&mut self, arms: &[ast::Arm]) -> Type {
        let mut pending: Vec<&ast::Pattern> = arms.iter().rev().map(|arm| &arm.pattern).collect();
        let mut unresolved = None;
        while let Some(pattern) = pending.pop() {
            match &pattern.kind {
                ast::PatternKind::Typed(_, ty) => return self.checker.ty(ty),
                ast::PatternKind::Binding(_, inner) => pending.push(inner),
                ast::PatternKind::Or(alternatives) => pending.extend(alternatives.iter().rev()),
                ast::PatternKind::Named(path, fields) if self.is_variant(path, fields.is_some()) => {
                    match self.checker.variant_candidates(path, None)[..] {
                        [(owner, _)] => return Type::Named(owner),
                        [] if let Some(id) = self.item_in_pattern(path, &Type::Unknown) => {
                            let function = &self.checker.program[id];
                            return function
                                .params()
                                .first()
                                .map_or(&function.result, |matched| &matched.ty)
                                .clone();
                        }
                        _ => unresolved = unresolved.or(Some(path)),
                    }
                }
                ast::PatternKind::Named(..) | ast::PatternKind::Literal(_) | ast::PatternKind::Rest(_) => {}
                ast::PatternKind::Tuple(_) | ast::PatternKind::List(_) | ast::PatternKind::Range { .. } => {}
            }
        }
        match (unresolved, arms.first()) {
            (Some(path), _) => drop(self.checker.variant(path, None)),
            (None, Some(arm)) => {
                let help = "start it with a variant, or give its type as in `node: Tree`";
                self.checker.error_with_help(
                    &arm.pattern.range,
                    "this pattern does not show which type it matches",
                    help,
                );
            }
            (None, None) => {}
        }
        Type::Unknown
    }

    /// In a script without capitals, a name is a variant if one is declared.
    fn is_variant(&mut self, path: &Path, has_fields: bool) -> bool {
        let name = &path.name.text;
        has_fields
            || path.qualifier.is_some()
            || name.starts_with(char::is_uppercase)
            || (!is_lower_case(name) && !self.checker.variant_candidates(path, None).is_empty())
    }

    /// The named pattern, the constant or the parameter that a path means, where it means no variant.
    fn item_in_pattern(&mut self, path: &Path, ty: &Type) -> Option<FunctionId> {
        self.checker.variant_candidates(path, Some(ty)).is_empty().then_some(())?;
        self.checker.find_function(path, &[FunctionKind::Pattern, FunctionKind::Const, FunctionKind::Param])
    }

    /// `first` is where the bindings of the whole pattern begin in the scope.
    pub(super) fn part(&mut self, written: &ast::Pattern, ty: &Type, first: usize) -> Pattern {
        let (range, span) = (&written.range, self.checker.span(&written.range));
        self.watch_pattern(written, ty);
        let any = || Box::new(Pattern { kind: PatternKind::Any, ty: ty.clone(), span });
        let kind = crate::grow(|| match &written.kind {
            ast::PatternKind::Named(path, fields) if self.is_variant(path, fields.is_some()) => {
                match self.item_in_pattern(path, ty) {
                    Some(id) if !CONSTANTS.contains(&self.checker.program[id].kind) => self.use_of_pattern(
                        (id, path),
                        range,
                        fields.as_deref().unwrap_or_default(),
                        ty,
                        first,
                    ),
                    Some(id) if fields.is_none() => {
                        self.checker.note_item(path, Entity::Function(id));
                        let (kind, own) =
                            (ExprKind::Call(id, Vec::new()), self.checker.program[id].result.clone());
                        self.require(range, &own, ty)
                            .then(|| PatternKind::Constant(Box::new(Expr { kind, ty: own, span })))
                    }
                    _ => self.variant_pattern(range, path, fields.as_deref(), ty, first),
                }
            }
            ast::PatternKind::Named(path, _) if path.name.text == "_" => Some(PatternKind::Any),
            ast::PatternKind::Named(path, _) => match self.lookup(&path.name.text, first) {
                Some(earlier) => {
                    self.checker.note_use(&path.name.range, self.symbol(earlier));
                    let earlier_type = self.locals[earlier.0].ty.clone();
                    self.require(range, &earlier_type, ty).then_some(PatternKind::Same(earlier))
                }
                None => Some(PatternKind::Bind(self.bind(&path.name, ty, None, first), any())),
            },
            ast::PatternKind::Binding(name, inner) => {
                let inner = self.part(inner, ty, first);
                Some(PatternKind::Bind(self.bind(name, ty, inner.variants(), first), Box::new(inner)))
            }
            ast::PatternKind::Typed(inner, stated) => {
                let stated = self.checker.ty(stated);
                let agreed = self.require(range, &stated, ty);
                Some(self.part(inner, &stated, first).take_kind()).filter(|_| agreed)
            }
            ast::PatternKind::Literal(value) => {
                let value = literal(value, span);
                self.require(range, &value.ty, ty).then(|| PatternKind::Constant(Box::new(value)))
            }
            ast::PatternKind::Range { low, high, inclusive } => {
                let below = if *inclusive { Builtin::AtMost } else { Builtin::Less };
                let bounds = [(Builtin::AtLeast, low), (below, high)].into_iter();
                let bounds =
                    bounds.filter_map(|(test, bound)| Some((test, self.bound(bound.as_ref()?)))).collect();
                self.require(range, &Type::Int, ty).then_some(PatternKind::Range(bounds))
            }
            ast::PatternKind::Tuple(parts) => match ty {
                Type::Tuple(types) if types.len() == parts.len() => Some(PatternKind::Tuple(
                    parts.iter().zip(types).map(|(part, ty)| self.part(part, ty, first)).collect(),
                )),
                _ => self.misfit(range, &format!("a tuple of {}", parts.len()), ty, parts.iter(), first),
            },
            ast::PatternKind::List(parts) => self.list_pattern(range, parts, ty, first),
            ast::PatternKind::Or(alternatives) => Some(self.or_pattern(alternatives, ty, first)),
            ast::PatternKind::Rest(name) => {
                match name {
                    Some(name) if *ty == Type::Unknown => drop(self.bind(name, ty, None, first)),
                    None if *ty == Type::Unknown => {}
                    _ => self
                        .checker
                        .error(range, "`..` stands in a list, or by itself after a variant's fields"),
                }
                None
            }
        });
        match kind {
            Some(kind) => Pattern { kind, ty: ty.clone(), span },
            None => Pattern { kind: PatternKind::Any, ty: Type::Unknown, span },
        }
    }

    fn bound(&mut self, written: &ast::Expr) -> Expr {
        let mut bound = self.expect(written, &Type::Int);
        if matches!(bound.kind, ExprKind::Local(_) | ExprKind::Context(_)) {
            let message = "the end of a range is a number, a constant or a parameter";
            self.checker.error_with_help(&written.range, message, "compare with a variable in an `if`");
            bound.ty = Type::Unknown;
        }
        bound
    }

    /// Reports a pattern that cannot match the type, and binds its variables so that their uses pass.
    pub(super) fn misfit<'a>(
        &mut self,
        range: &Range<usize>,
        what: &str,
        ty: &Type,
        parts: impl Iterator<Item = &'a ast::Pattern>,
        first: usize,
    ) -> Option<PatternKind> {
        if *ty != Type::Unknown {
            self.checker.error(
                range,
                format!("this pattern matches {what}, but the value is {}", self.checker.show(ty)),
            );
        }
        parts.for_each(|part| drop(self.part(part, &Type::Unknown, first)));
        None
    }

    pub(super) fn bind(
        &mut self,
        name: &Name,
        ty: &Type,
        variants: Option<Vec<usize>>,
        first: usize,
    ) -> LocalId {
        let is_twice = self.lookup(&name.text, first).is_some();
        if is_twice {
            self.checker.error(&name.range, format!("`{}` is bound twice in this pattern", name.text));
        }
        let again = self.required.iter().rev().copied().find(|local| self.locals[local.0].name == name.text);
        let local = match again {
            Some(local) => {
                let earlier = self.locals[local.0].ty.clone();
                self.require(&name.range, ty, &earlier);
                local
            }
            None => {
                let span = self.checker.span(&name.range);
                let local =
                    self.new_local(Local { name: name.text.clone(), ty: ty.clone(), span, is_run: false });
                if !is_twice {
                    self.note_binding(local);
                }
                local
            }
        };
        self.checker.note_definition(&name.range, self.symbol(local));
        self.bring_into_scope(local, variants);
        local
    }

    fn or_pattern(&mut self, written: &[ast::Pattern], ty: &Type, first: usize) -> PatternKind {
        let (start, outer) = (self.scope.len(), self.required.len());
        let (mut alternatives, mut common): (Vec<Pattern>, Vec<Binding>) = (Vec::new(), Vec::new());
        for alternative in written {
            alternatives.push(self.part(alternative, ty, first));
            let own = self.scope.split_off(start);
            if alternatives.len() == 1 {
                self.required.extend(own.iter().map(|binding| binding.local));
                common = own;
                continue;
            }
            let lacks =
                |side: &[Binding], binding: &Binding| side.iter().all(|other| other.local != binding.local);
            let uneven = own.iter().find(|binding| lacks(&common, binding));
            if let Some(binding) = uneven.or_else(|| common.iter().find(|binding| lacks(&own, binding))) {
                let name = &self.locals[binding.local.0].name;
                self.checker.error(
                    &alternative.range,
                    format!("`{name}` is bound in some alternatives and not in others"),
                );
            }
            for binding in own {
                match common.iter_mut().find(|known| known.local == binding.local) {
                    Some(known) => {
                        known.variants =
                            known.variants.take().zip(binding.variants).map(|(mut all, more)| {
                                all.extend(more);
                                all.sort_unstable();
                                all.dedup();
                                all
                            });
                    }
                    None => common.push(binding),
                }
            }
        }
        self.required.truncate(outer);
        self.scope.extend(common);
        PatternKind::Or(alternatives)
    }

    fn list_pattern(
        &mut self,
        range: &Range<usize>,
        parts: &[ast::Pattern],
        ty: &Type,
        first: usize,
    ) -> Option<PatternKind> {
        let Type::List(element) = ty else { return self.misfit(range, "a list", ty, parts.iter(), first) };
        // One part past the limit is enough for the error.
        let parts = parts.iter().take(MAX_PARTS + 1).map(|part| match &part.kind {
            ast::PatternKind::Rest(name) => ListPart::Run(
                name.as_ref().filter(|name| name.text != "_").map(|name| self.bind(name, ty, None, first)),
            ),
            _ => ListPart::One(self.part(part, element, first)),
        });
        let parts: Vec<ListPart> = parts.collect();
        for part in &parts {
            if let ListPart::Run(Some(local)) = part {
                self.locals[local.0].is_run = true;
            }
        }
        Some(PatternKind::List(parts))
    }

    fn variant_pattern(
        &mut self,
        range: &Range<usize>,
        path: &Path,
        fields: Option<&Fields>,
        ty: &Type,
        first: usize,
    ) -> Option<PatternKind> {
        let span = self.checker.span(range);
        let parts = || fields.into_iter().flatten().map(|(_, part)| part);
        match (&*path.name.text, fields, ty) {
            ("None", None, Type::Option(_)) => {
                return Some(PatternKind::Constant(Box::new(Expr {
                    kind: ExprKind::Empty,
                    ty: ty.clone(),
                    span,
                })));
            }
            ("Some", Some([(None, inner)]), Type::Option(element)) => {
                return Some(PatternKind::Some(Box::new(self.part(inner, element, first))));
            }
            ("Some" | "None", _, Type::Option(_)) => {
                self.checker.error(range, "an option is `Some(value)` or `None`");
                return self.misfit(range, "", &Type::Unknown, parts(), first);
            }
            ("Some" | "None", ..) => return self.misfit(range, "an option", ty, parts(), first),
            _ => {}
        }
        let Some((owner, variant)) = self.checker.variant(path, Some(ty)) else {
            return self.misfit(range, "", &Type::Unknown, parts(), first);
        };
        if *ty != Type::Named(owner) && *ty != Type::Unknown {
            return self.misfit(range, &self.checker.show(&Type::Named(owner)), ty, parts(), first);
        }
        let (given, open) = match fields.unwrap_or_default().split_last() {
            Some(((None, ast::Pattern { kind: ast::PatternKind::Rest(None), .. }), given)) => (given, true),
            _ => (fields.unwrap_or_default(), false),
        };
        let Some(slots) =
            self.arrange(range, (owner, variant), given, open, "; end with `..` to ignore the rest")
        else {
            return self.misfit(range, "", &Type::Unknown, parts(), first);
        };
        let fields = slots.into_iter().enumerate().map(|(position, slot)| {
            let field = &self.checker.program[owner].variants[variant].fields[position];
            let ty = field.ty.clone();
            match (slot, &field.default) {
                (Some(part), _) => self.part(part, &ty, first),
                (None, Some(default)) if !open && !field.carried => {
                    let kind = ExprKind::Default(owner, variant, position);
                    let default = Expr { kind, ty: default.ty.clone(), span: default.span };
                    Pattern { kind: PatternKind::Constant(Box::new(default)), ty, span }
                }
                (None, _) => Pattern { kind: PatternKind::Any, ty, span },
            }
        });
        Some(PatternKind::Variant(variant, fields.collect()))
    }

    /// Puts what was written for a variant, by position or by name, in the order of its fields. Unless `open`,
    /// only a field with a default may be left out.
    pub(super) fn arrange<'a, T>(
        &mut self,
        range: &Range<usize>,
        (owner, variant): (TypeId, usize),
        given: &'a [(Option<Name>, T)],
        open: bool,
        advice: &str,
    ) -> Option<Vec<Option<&'a T>>> {
        let open = open || self.is_unfinished(range);
        for label in given.iter().filter_map(|(label, _)| label.as_ref()) {
            self.checker.note_field(&label.text, &label.range, (owner, variant));
        }
        let program = &self.checker.program;
        let variant = &program[owner].variants[variant];
        let (name, mut slots) = (&variant.name, vec![None; variant.fields.len()]);
        let declared = variant
            .compared()
            .iter()
            .map(|field| format!("{}: {}", field.name, program.type_name(&field.ty)));
        let declared = format!("it is `{name}({})`", declared.collect::<Vec<_>>().join(", "));
        let mut labelled = false;
        let mut problem = given.iter().enumerate().find_map(|(at, (label, value))| {
            labelled |= label.is_some();
            let position = match label {
                None if labelled => {
                    return Some((range, "a field without a name follows one with a name".to_owned(), None));
                }
                None if at < variant.compared().len() => at,
                None => {
                    let message = format!(
                        "`{name}` has {}, not {}",
                        plural(variant.compared().len(), "field"),
                        given.len()
                    );
                    return Some((range, message, Some(declared.clone())));
                }
                Some(label) => match variant.field(&label.text) {
                    Some(position) => position,
                    None => {
                        let help = did_you_mean(&label.text, variant.fields.iter().map(|field| &*field.name));
                        let message = format!("`{name}` has no field `{}`", label.text);
                        return Some((&label.range, message, help.or(Some(declared.clone()))));
                    }
                },
            };
            let twice = format!("the field `{}` is given twice", variant.fields[position].name);
            slots[position].replace(value).map(|_| (range, twice, None))
        });
        let missing =
            variant.fields.iter().zip(&slots).find(|(field, slot)| slot.is_none() && field.default.is_none());
        if let (None, false, Some((field, _))) = (&problem, open, missing) {
            problem =
                Some((range, format!("`{name}` lacks its field `{}`", field.name), Some(declared + advice)));
        }
        let Some((range, message, help)) = problem else { return Some(slots) };
        self.checker.report(self.checker.span(range), message, help);
        None
    }
}

/// The ways through a pattern's binding alternatives, and its parts.
fn extent(pattern: &Pattern) -> (usize, usize) {
    let inner = pattern.children().into_iter().map(|inner| crate::grow(|| extent(inner)));
    match pattern.kind {
        PatternKind::Or(_) if pattern.binds() => {
            inner.fold((0, 1), |all, one| (all.0.saturating_add(one.0), all.1.max(one.1)))
        }
        PatternKind::Or(_) => (1, inner.map(|(_, parts)| parts).max().unwrap_or(1)),
        PatternKind::Bind(..) => inner.max().unwrap_or((1, 1)),
        PatternKind::List(ref parts) if parts.len() > MAX_PARTS => (1, parts.len()),
        PatternKind::Any | PatternKind::Same(_) | PatternKind::Constant(_) | PatternKind::Range(_) => (1, 1),
        PatternKind::Named(..)
        | PatternKind::Variant(..)
        | PatternKind::Some(_)
        | PatternKind::Tuple(_)
        | PatternKind::List(_) => inner.fold((1, 1), |all, one| (all.0.saturating_mul(one.0), all.1 + one.1)),
    }
}
