//! Patterns and clauses become nested `if let`s and loops around the code that follows them. That code
//! leaves by `return` or `break`; falling out of it is how a failed guard backtracks.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use treewright_dsl::core::{
    Arm, Clause, ClauseKind, Expr, ExprKind, ListPart, Literal, Pattern, PatternKind, Swap, Ways,
};
use treewright_dsl::program::{LocalId, Shape, Type, TypeId};

use crate::body::{BodyWriter, Then, leave};
use crate::builtins::comparison;
use crate::depth::MAX_DEPTH;
use crate::exprs::named;
use crate::names::ident;

/// A pattern, and the variable that borrows the value for it.
pub(crate) type Match<'a> = (&'a Pattern, Ident);

/// What a pattern does with its value before its parts are matched.
pub(crate) enum Opening<'a> {
    /// There is only one way to do it, and these matches are left.
    Step(Step, Vec<Match<'a>>),
    Choice(Choice<'a>),
}

/// A pattern that may match in several ways.
#[derive(Clone, Copy)]
pub(crate) enum Choice<'a> {
    Swap(usize, &'a [Pattern], Swap),
    Search(&'a [ListPart]),
    Alternatives(&'a [Pattern]),
    Named(&'a Expr, &'a [Pattern]),
}

/// A test or a binding.
pub(crate) enum Step {
    /// Statements that cannot fail.
    Always(TokenStream),
    If(TokenStream),
    /// A Rust pattern and its value.
    IfLet(TokenStream, TokenStream),
    /// The same, and statements that follow it.
    IfLetThen(TokenStream, TokenStream, TokenStream),
}

impl Step {
    fn around(self, rest: &TokenStream) -> TokenStream {
        match self {
            Self::Always(statements) => quote!(#statements #rest),
            Self::If(condition) => quote!(if #condition { #rest }),
            Self::IfLet(pattern, value) => quote!(if let #pattern = #value { #rest }),
            Self::IfLetThen(pattern, value, statements) => {
                quote!(if let #pattern = #value { #statements #rest })
            }
        }
    }

    pub(crate) fn or_leave(self, label: &TokenStream) -> TokenStream {
        match self {
            Self::Always(statements) => statements,
            Self::If(condition) => quote!(if !(#condition) { break #label; }),
            Self::IfLet(pattern, value) => quote!(let #pattern = #value else { break #label; };),
            Self::IfLetThen(pattern, value, statements) => {
                quote!(let #pattern = #value else { break #label; }; #statements)
            }
        }
    }
}

impl BodyWriter<'_> {
    /// Tries the arms on a borrowed value. `finish` makes the statement that leaves with an arm's result.
    pub(crate) fn arms(
        &self,
        arms: &[Arm],
        value: &Ident,
        finish: &dyn Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let arms = arms.iter().map(|arm| {
            let loans = arm.lends.then(|| self.generator.loans(&arm.pattern.ty, value));
            // A pattern without calls builds nothing, so the loans can wait until it has matched.
            let (early, late) = if arm.pattern.calls().is_empty() { (None, loans) } else { (loans, None) };
            let code = self.pattern(&arm.pattern, value, &|| {
                let rest = self.clauses(&arm.clauses, &|| finish(self.owned(&arm.value)));
                quote!(#late #rest)
            });
            quote!({ #early #code })
        });
        arms.collect()
    }

    pub(crate) fn clauses(&self, clauses: &[Clause], then: Then<'_>) -> TokenStream {
        let Some((clause, rest)) = clauses.split_first() else { return then() };
        if self.is_too_deep_to_nest() {
            return self.flat(&[], clauses, then);
        }
        let then = &|| self.deeper(|| self.clauses(rest, then));
        match &clause.kind {
            ClauseKind::If => {
                let condition = self.owned(&clause.value);
                let then = then();
                quote!(if #condition { #then })
            }
            ClauseKind::IfLet(pattern) | ClauseKind::Let(pattern) => {
                self.matching(pattern, &clause.value, then)
            }
            ClauseKind::For(pattern) => self.deeper(|| self.each(pattern, &clause.value, then)),
        }
    }

    fn matching(&self, pattern: &Pattern, value: &Expr, then: Then<'_>) -> TokenStream {
        let name = self.temporary("value");
        let value = self.borrowed(value);
        let code = self.pattern(pattern, &name, then);
        quote!(let #name = #value; #code)
    }

    pub(crate) fn pattern(&self, pattern: &Pattern, value: &Ident, then: Then<'_>) -> TokenStream {
        self.all(&[(pattern, value.clone())], then)
    }

    pub(crate) fn all(&self, matches: &[Match<'_>], then: Then<'_>) -> TokenStream {
        let tested = matches.iter().position(|(pattern, _)| !matches!(pattern.kind, PatternKind::Any));
        let [(pattern, value), others @ ..] = &matches[tested.unwrap_or(matches.len())..] else {
            return then();
        };
        if self.is_too_deep_to_nest() {
            return self.flat(matches, &[], then);
        }
        match self.opening(pattern, value) {
            Opening::Step(step, parts) => {
                step.around(&self.deeper(|| self.all(&[&parts, others].concat(), then)))
            }
            Opening::Choice(choice) => self.choice(pattern, choice, value, &|| self.all(others, then)),
        }
    }

    pub(crate) fn opening<'a>(&self, pattern: &'a Pattern, value: &Ident) -> Opening<'a> {
        let alone = |step| (step, Vec::new());
        let (step, parts) = match &pattern.kind {
            PatternKind::Any => alone(Step::Always(TokenStream::new())),
            PatternKind::Bind(local, inner) => {
                self.slices.borrow_mut()[local.0] = false;
                let name = self.local(*local);
                let copy = self.generator.is_copy(&pattern.ty).then(|| quote!(*));
                (Step::Always(quote!(let #name = #copy #value;)), vec![(&**inner, value.clone())])
            }
            PatternKind::Same(local) => {
                let earlier = self.variable(*local, &pattern.ty).borrowed();
                alone(Step::If(quote!(#value == #earlier)))
            }
            PatternKind::Constant(constant) => {
                alone(Step::If(self.equals_constant(&quote!(#value), constant)))
            }
            PatternKind::Range(bounds) => {
                let tests = bounds.iter().map(|(test, bound)| {
                    let (test, bound) = (comparison(*test), self.borrowed(bound));
                    quote!(#test(#value, #bound))
                });
                alone(Step::If(quote!(#(#tests)&&*)))
            }
            PatternKind::Named(call, fields) if fields.is_empty() => {
                alone(Step::If(self.ways(call, pattern, value)))
            }
            PatternKind::Named(call, fields) => return Opening::Choice(Choice::Named(call, fields)),
            PatternKind::Variant(variant, fields, None) => {
                self.variant(&pattern.ty, *variant, fields, None, value)
            }
            PatternKind::Variant(variant, fields, Some(swap)) => {
                return Opening::Choice(Choice::Swap(*variant, fields, *swap));
            }
            PatternKind::Some(inner) => {
                let name = self.temporary("some");
                (Step::IfLet(quote!(Some(#name)), quote!(#value)), vec![(&**inner, name)])
            }
            PatternKind::Tuple(parts) => {
                let matches: Vec<Match<'_>> =
                    parts.iter().map(|part| (part, self.temporary("part"))).collect();
                let names = matches.iter().map(|(_, name)| name);
                (Step::Always(quote!(let (#(#names),*) = #value;)), matches)
            }
            PatternKind::List(parts) if ListPart::searches(parts) == 0 => {
                self.slice(parts, value, quote!(&#value[..]))
            }
            PatternKind::List(parts) => return Opening::Choice(Choice::Search(parts)),
            PatternKind::Or(alternatives, Ways::First) => alone(Step::If(self.any_of(alternatives, value))),
            PatternKind::Or(alternatives, Ways::Each) => {
                return Opening::Choice(Choice::Alternatives(alternatives));
            }
        };
        Opening::Step(step, parts)
    }

    /// The call of a named pattern.
    fn ways(&self, call: &Expr, pattern: &Pattern, value: &Ident) -> TokenStream {
        let copy = self.generator.is_copy(&pattern.ty).then(|| quote!(*));
        call.callee().map(|callee| self.call_with(callee, &[quote!(#copy #value)])).unwrap_or_default()
    }

    /// Whether one of the alternatives matches.
    fn any_of(&self, alternatives: &[Pattern], value: &Ident) -> TokenStream {
        let label = self.label();
        let mut tests = Vec::new();
        let mut pending = Vec::from_iter(alternatives.iter().rev());
        while let Some(alternative) = pending.pop() {
            if let PatternKind::Or(inner, _) = &alternative.kind {
                pending.extend(inner.iter().rev());
            } else {
                tests.push(
                    self.deeper(|| self.pattern(alternative, value, &|| leave(quote!(break #label true)))),
                );
            }
        }
        quote!((#label: { #({ #tests })* false }))
    }

    /// Runs `then` for each way of a pattern's choice.
    pub(crate) fn choice(
        &self,
        pattern: &Pattern,
        choice: Choice<'_>,
        value: &Ident,
        then: Then<'_>,
    ) -> TokenStream {
        self.deeper(|| match choice {
            Choice::Swap(variant, fields, swap) => {
                let (step, matches) = self.variant(&pattern.ty, variant, fields, Some(swap), value);
                let (left, right) = (&matches[swap.0].1, &matches[swap.1].1);
                let rest = self.all(&matches, then);
                step.around(&quote!(for (#left, #right) in [(#left, #right), (#right, #left)] { #rest }))
            }
            Choice::Search(parts) if self.depth.get() + runs(parts) > MAX_DEPTH => self.refuse(pattern.span),
            Choice::Search(parts) => {
                let items = self.temporary("items");
                let rest = self.search(parts, value, &items, then);
                quote!(let #items = &#value[..]; #rest)
            }
            Choice::Alternatives(alternatives) => {
                let alternatives = alternatives.iter().map(|one| self.pattern(one, value, then));
                quote!(#({ #alternatives })*)
            }
            Choice::Named(call, fields) => {
                let matches: Vec<Match<'_>> =
                    fields.iter().map(|field| (field, self.temporary("field"))).collect();
                let (ways, turn) = (self.ways(call, pattern, value), self.pay(quote!(turn())));
                let names = matches.iter().map(|(_, name)| name);
                let way = if fields.len() == 1 { quote!(#(#names)*) } else { quote!((#(#names),*)) };
                let rest = self.deeper(|| self.all(&matches, then));
                quote!(for #way in #ways.iter() { #turn #rest })
            }
        })
    }

    /// Compares a borrowed value with a literal or an empty collection, without building that.
    pub(crate) fn equals_constant(&self, value: &TokenStream, constant: &Expr) -> TokenStream {
        match (&constant.kind, &constant.ty) {
            (ExprKind::Empty, Type::Option(_)) => quote!(#value.is_none()),
            (ExprKind::Empty, Type::List(_) | Type::Set(_) | Type::Map(..)) => quote!(#value.is_empty()),
            (ExprKind::Literal(Literal::Str(text)), _) => quote!((&**#value == #text)),
            _ => {
                let constant = self.borrowed(constant);
                quote!((#value == #constant))
            }
        }
    }

    /// A borrowed value as Rust matches it against a variant.
    pub(crate) fn scrutinee(&self, id: TypeId, value: &TokenStream) -> TokenStream {
        if self.generator.program[id].shape == Shape::Tree { quote!(#value.kind()) } else { value.clone() }
    }

    fn variant<'a>(
        &self,
        ty: &Type,
        variant: usize,
        fields: &'a [Pattern],
        swap: Option<Swap>,
        value: &Ident,
    ) -> (Step, Vec<Match<'a>>) {
        let id = named(ty);
        let declared = &self.generator.program[id].variants[variant];
        let matches: Vec<Match<'_>> = fields
            .iter()
            .zip(&declared.fields)
            .map(|(pattern, field)| (pattern, self.temporary(&format!("{}_", field.name))))
            .collect();
        let is_any = |at: usize| matches!(fields[at].kind, PatternKind::Any);
        let used = (0..fields.len())
            .filter(|at| !is_any(*at) || swap.is_some_and(|Swap(left, right)| [left, right].contains(at)));
        let bindings = used.map(|at| {
            let field = ident(&declared.fields[at].name);
            let name = &matches[at].1;
            quote!(#field: #name,)
        });
        let path = self.generator.variant_path(id, variant);
        (Step::IfLet(quote!(#path { #(#bindings)* .. }), self.scrutinee(id, &quote!(#value))), matches)
    }

    /// The variable of a run, which borrows a part of a longer list.
    fn run(&self, local: Option<LocalId>) -> Option<Ident> {
        local.inspect(|local| self.slices.borrow_mut()[local.0] = true).map(|local| self.local(local))
    }

    /// Parts with at most one run are a slice pattern of Rust's.
    fn slice<'a>(&self, parts: &'a [ListPart], whole: &Ident, items: TokenStream) -> (Step, Vec<Match<'a>>) {
        let (mut matches, mut binding) = (Vec::new(), TokenStream::new());
        let elements = parts.iter().map(|part| match part {
            ListPart::One(pattern) => {
                let name = self.temporary("item");
                matches.push((pattern, name.clone()));
                quote!(#name)
            }
            ListPart::Search(local) | ListPart::Rest(local) => {
                let Some(name) = self.run(*local) else { return quote!(..) };
                binding = quote!(let #name = &#whole.part(#name););
                quote!(#name @ ..)
            }
        });
        let pattern = quote!([#(#elements),*]);
        (Step::IfLetThen(pattern, items, binding), matches)
    }

    /// Matches the slice in `items`, trying each length for each run but the last.
    fn search(&self, parts: &[ListPart], whole: &Ident, items: &Ident, then: Then<'_>) -> TokenStream {
        if ListPart::searches(parts) == 0 {
            let (step, matches) = self.slice(parts, whole, quote!(#items));
            return step.around(&self.deeper(|| self.all(&matches, then)));
        }
        let rest = self.temporary("rest");
        if let [ListPart::Search(local), others @ ..] = parts {
            let length = format_ident!("{rest}_at");
            let count = proc_macro2::Literal::usize_unsuffixed(others.len() - runs(others));
            let binding = self.run(*local).map(|name| quote!(let #name = &#whole.part(&#items[..#length]);));
            let code = self.deeper(|| self.search(others, whole, &rest, then));
            let lengths = quote!((#items.len() + 1).saturating_sub(#count));
            let turn = self.pay(quote!(turn()));
            return quote!(for #length in 0..#lengths { #turn #binding let #rest = &#items[#length..]; #code });
        }
        let (singles, others) =
            parts.split_at(parts.iter().take_while(|part| matches!(part, ListPart::One(_))).count());
        let (step, matches) = self.slice(singles, whole, quote!(#rest));
        let count = proc_macro2::Literal::usize_unsuffixed(singles.len());
        let code = self.deeper(|| self.all(&matches, &|| self.search(others, whole, items, then)));
        let code = step.around(&code);
        quote!(if let Some((#rest, #items)) = #items.split_at_checked(#count) { #code })
    }
}

fn runs(parts: &[ListPart]) -> usize {
    parts.iter().filter(|part| part.element().is_none()).count()
}
