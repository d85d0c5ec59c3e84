//! Finds the constructors that rebuild a value, and so reset a field at which nobody looked.
//!
//! A constructor rebuilds a value of its own variant if it is given a part of that value, or if it is the
//! result that takes the value's place. If the value is within one that is replaced, and no variable saves it,
//! any constructor in the result does. It does not if the value lives on, within the new one or around it.
//! Parts are followed through variables and collections, and into and out of the pack's own functions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::declare::is_constant;
use super::{Checker, effects, graph};
use crate::builtins::Builtin;
use crate::core::{Arm, Clause, Expr, ExprKind, Literal, Member, Pattern, PatternKind, Walk};
use crate::grow;
use crate::program::{FormKind, FunctionId, LocalId, Program, Shape, Span, Type, TypeId};
use crate::text::Edit;

/// Where a further argument of a constructor would go, and what would stand before and after it.
pub(super) struct Opening {
    pub(super) at: usize,
    pub(super) around: (&'static str, &'static str),
}

/// What a value holds that a constructor need not be given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extra {
    /// A field with a default.
    Field(usize),
    /// What `_` stands for in the form of an extern variant.
    Foreign,
}

/// A value that is taken apart.
struct Source {
    variant: (TypeId, usize),
    unseen: Vec<Extra>,
    /// The variables that hold all of it.
    wholes: Vec<LocalId>,
    span: Span,
}

/// A constructor that leaves something out.
struct Site {
    variant: (TypeId, usize),
    omitted: Vec<Extra>,
    span: Span,
}

/// Where a value comes from, or what a result takes the place of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Source(usize),
    /// The argument at this position.
    Parameter(usize),
    /// Whatever the call takes the place of.
    Caller,
}

/// The origins of a value, each with whether the value is a mere part of it, and not something new made from one.
type Origins = BTreeMap<Origin, bool>;

/// What a caller needs to know of a function.
#[derive(Default, PartialEq)]
struct Summary {
    /// Unknown for a recursive rewrite, whose result is new to its caller.
    result: Option<Origins>,
    /// The sites that a parameter reaches, or that are the result.
    sites: BTreeSet<(Origin, usize)>,
}

/// What becomes of a value that a pattern matches.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Replaced,
    /// It is part of one that is replaced.
    Within,
}

/// How often functions that call one another are followed. Each time, parts get through at least one more call.
const PASSES: usize = 16;

struct Flow<'p> {
    program: &'p Program,
    openings: &'p HashMap<Span, Opening>,
    summaries: HashMap<FunctionId, Summary>,
    /// By their numbers, which are the same in each pass over a function.
    sources: BTreeMap<usize, Source>,
    sites: BTreeMap<usize, Site>,
    next_number: usize,
    /// For each site, what it resets and in which source.
    resets: BTreeMap<usize, BTreeMap<Extra, usize>>,
    body: Declaration,
}

/// What is known within one declaration.
#[derive(Default)]
struct Declaration {
    /// The sources from here on are its own, and speak of its variables.
    first_source: usize,
    origins: HashMap<LocalId, Origins>,
    read: HashSet<LocalId>,
    /// The fields that are read as `variable.field`.
    fields_read: HashSet<(LocalId, String)>,
    /// The sources in scope that are lost with a value that is replaced.
    dropped: Vec<Origin>,
    /// Whether the current expression is only compared.
    is_compared: bool,
    /// The variables whose value a result takes the place of.
    replaced: HashSet<LocalId>,
    /// The variables that the patterns in scope have matched, each with a source.
    matched: Vec<(LocalId, usize)>,
    /// The variables whose `with` stands around the current expression.
    updated: Vec<LocalId>,
    /// The fields that a `with` gives to the constructor which it follows.
    given: Vec<String>,
    sites: BTreeSet<(Origin, usize)>,
}

impl Checker {
    pub(super) fn check_resets(&mut self) {
        let (openings, program) = (std::mem::take(&mut self.openings), &self.program);
        if openings.is_empty() && program.types.iter().all(|definition| definition.foreign.is_none()) {
            return;
        }
        let mut flow = Flow {
            program,
            openings: &openings,
            summaries: HashMap::new(),
            sources: BTreeMap::new(),
            sites: BTreeMap::new(),
            next_number: 0,
            resets: BTreeMap::new(),
            body: Declaration::default(),
        };
        flow.pack();
        let Flow { sources, sites, resets, .. } = flow;
        for (site, mut lost) in resets {
            let site = &sites[&site];
            if let Some(source) = lost.remove(&Extra::Foreign) {
                self.warn_of_foreign_reset(site, &sources[&source]);
            }
            if let Some(source) = lost.values().next() {
                self.report_reset(site, &sources[source], lost.keys(), &openings[&site.span]);
            }
        }
    }

    fn report_reset<'a>(
        &mut self,
        site: &Site,
        source: &Source,
        lost: impl Iterator<Item = &'a Extra>,
        opening: &Opening,
    ) {
        let (program, variant) = (&self.program, &self.program[site.variant.0].variants[site.variant.1]);
        let fields = lost.filter_map(|extra| match extra {
            Extra::Field(at) => Some(&variant.fields[*at]),
            Extra::Foreign => None,
        });
        let (names, defaults): (Vec<&str>, Vec<String>) = fields
            .filter_map(|field| {
                Some((&*field.name, format!("{}: {}", field.name, written(program, field.default.as_ref()?))))
            })
            .unzip();
        let (names, defaults) = (names.join("`, `"), defaults.join(", "));
        let message = format!("this rebuilds {}, and resets its `{names}`", self.describe(source, site));
        let help =
            format!("to keep `{names}`, change the old value by `with`; to reset it, add `{defaults}`");
        let Opening { at, around: (before, after) } = *opening;
        let edit = Edit::new(&program[site.span.file], at..at, format!("{before}{defaults}{after}"));
        self.report_with_fix(site.span, message, help, vec![edit]);
    }

    fn warn_of_foreign_reset(&mut self, site: &Site, source: &Source) {
        let message = format!("this rebuilds {} without what `_` stands for", self.describe(source, site));
        let help = "`with` keeps that; if a new value is meant, give the variant a `build` function";
        self.warn(site.span, message, help);
    }

    fn describe(&self, source: &Source, site: &Site) -> String {
        let (file, name) = (
            &self.program[source.span.file],
            &self.program[source.variant.0].variants[source.variant.1].name,
        );
        let elsewhere =
            if source.span.file == site.span.file { String::new() } else { format!(" of {}", file.path) };
        format!("the `{name}` from line {}{elsewhere}", file.line_of(source.span.start))
    }
}

/// A default as a constructor's argument. Its own text may hold names that are not in scope there.
fn written(program: &Program, default: &Expr) -> String {
    match (&default.kind, &default.ty) {
        (ExprKind::Literal(Literal::Bool(value)), _) => value.to_string(),
        (ExprKind::Literal(Literal::Int(value)), _) => value.to_string(),
        (ExprKind::Literal(Literal::Float(bits)), _) => format!("{:?}", f64::from_bits(*bits)),
        (ExprKind::Literal(Literal::Str(text)), _) => {
            let escapes = [("\\", r"\\"), ("\"", r#"\""#), ("\n", r"\n"), ("\r", r"\r"), ("\t", r"\t")];
            format!("\"{}\"", escapes.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to)))
        }
        (ExprKind::Construct(variant, _), Type::Named(id)) => program[*id].variants[*variant].name.clone(),
        (_, Type::Option(_)) => "None".to_owned(),
        (_, Type::List(_)) => "[]".to_owned(),
        _ => "{}".to_owned(),
    }
}

impl Opening {
    /// For a constructor at `whole`, whose last argument ends at `last`.
    pub(super) fn new(text: &str, whole: &Range<usize>, last: Option<usize>) -> Self {
        let written = text[whole.clone()].trim_start_matches(|c: char| c == '(' || c.is_whitespace());
        let name = written.find(|c: char| "()/".contains(c) || c.is_whitespace()).unwrap_or(written.len());
        let name_end = whole.end - written.len() + name;
        match last {
            Some(at) => Self { at, around: (", ", "") },
            None if text[name_end..].starts_with('(') => Self { at: name_end + 1, around: ("", "") },
            None => Self { at: name_end, around: ("(", ")") },
        }
    }
}

fn join(all: &mut Origins, more: &Origins, intact: bool) {
    more.iter().for_each(|(origin, is_part)| *all.entry(*origin).or_default() |= *is_part && intact);
}

fn variable(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(local) = expr.kind { Some(local) } else { None }
}

/// The variables that stand whole in these values.
fn held(values: &[Expr]) -> Vec<LocalId> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        match &value.kind {
            ExprKind::Local(local) => found.push(*local),
            ExprKind::Construct(..) | ExprKind::With(..) | ExprKind::Collection(_) | ExprKind::Some(_) => {
                pending.extend(value.children());
            }
            _ => {}
        }
    }
    found
}

impl Flow<'_> {
    fn pack(&mut self) {
        let (program, root) = (self.program, self.program.root());
        let (own, calls) = effects::call_graph(program);
        for group in graph::components(&calls) {
            let first = self.next_number;
            for _ in 0..if program[own[group[0]]].effects.recursive { PASSES } else { 1 } {
                self.next_number = first;
                let summaries: Vec<_> = group.iter().map(|at| (own[*at], self.function(own[*at]))).collect();
                if summaries.iter().all(|(id, summary)| self.summaries.get(id) == Some(summary)) {
                    break;
                }
                self.summaries.extend(summaries);
            }
        }
        for rule in program.rules.iter().filter(|rule| rule.header.pack == root) {
            self.start(rule.arms.iter().flat_map(Arm::exprs));
            self.arms(&rule.arms, &Origins::new(), None, &[]);
        }
        for context in program.contexts.iter().filter(|context| context.header.pack == root) {
            self.start(context.arms.iter().flat_map(Arm::exprs).chain(&context.root));
            context.root.iter().for_each(|value| drop(self.value(value, &[])));
            self.arms(&context.arms, &Origins::new(), None, &[]);
        }
        let laws = program.inferences.iter().flat_map(|inference| &inference.laws);
        for law in laws.filter(|law| law.header.pack == root) {
            self.start(law.exprs());
            law.premises
                .iter()
                .for_each(|premise| drop(self.pattern(premise, &Origins::new(), &[], Fate::Stays)));
            self.clauses(&law.clauses, &mut Vec::new());
            law.concluded().into_iter().for_each(|value| drop(self.value(value, &[])));
        }
    }

    fn start<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) {
        self.body = Declaration { first_source: self.next_number, ..Declaration::default() };
        for expr in exprs.flat_map(Expr::descendants) {
            self.body.read.extend(variable(expr));
            if let ExprKind::Field(subject, member) = &expr.kind {
                self.body.fields_read.extend(variable(subject).zip(self.name_of(&subject.ty, member)));
            }
        }
    }

    fn name_of(&self, owner: &Type, member: &Member) -> Option<String> {
        self.program.field_of(owner, member).map(|field| field.name.clone())
    }

    fn number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number - 1
    }

    fn function(&mut self, id: FunctionId) -> Summary {
        let function = &self.program[id];
        let Some(value) = &function.body else { return Summary::default() };
        self.start([value].into_iter());
        let parameters = (0..function.arity).map(|at| (LocalId(at), [(Origin::Parameter(at), true)].into()));
        self.body.origins.extend(parameters);
        let alike: Vec<usize> =
            (0..function.arity).filter(|at| function.locals[*at].ty == function.result).collect();
        if let [only] = alike[..] {
            self.body.replaced.insert(LocalId(only));
        }
        let mut result = self.value(value, &[Origin::Caller]);
        // What a function makes of a value that it takes apart is a new value to its caller.
        result.retain(|origin, is_part| *is_part || !matches!(origin, Origin::Source(_)));
        let result = (!function.effects.recursive || alike.is_empty()).then_some(result);
        Summary { result, sites: std::mem::take(&mut self.body.sites) }
    }

    /// Follows an expression whose value takes the place of `replaces`.
    fn value(&mut self, expr: &Expr, replaces: &[Origin]) -> Origins {
        grow(|| {
            let scope = self.body.matched.len();
            let origins = self.form(expr, replaces);
            self.body.matched.truncate(scope);
            origins
        })
    }

    fn form(&mut self, expr: &Expr, replaces: &[Origin]) -> Origins {
        let mut all = Origins::new();
        let intact = !matches!(expr.ty, Type::Bool | Type::Int | Type::Float | Type::Str);
        match &expr.kind {
            ExprKind::Local(local) => return self.body.origins.get(local).cloned().unwrap_or_default(),
            ExprKind::Construct(variant, fields) => return self.construct(expr, *variant, fields, replaces),
            ExprKind::Call(callee, arguments) => return self.call(*callee, arguments, replaces),
            ExprKind::Field(subject, member) => {
                return self.field(subject, &Vec::from_iter(member.variants()));
            }
            ExprKind::With(subject, updates, _) => {
                if matches!(subject.kind, ExprKind::Construct(..)) {
                    self.body.given =
                        updates.iter().filter_map(|(member, _)| self.name_of(&subject.ty, member)).collect();
                }
                join(&mut all, &self.value(subject, replaces), false);
                let outer = self.body.updated.len();
                self.body.updated.extend(variable(subject));
                updates.iter().for_each(|(_, new)| join(&mut all, &self.value(new, &[]), false));
                self.body.updated.truncate(outer);
            }
            ExprKind::Block(clauses, value) => return self.guarded(clauses, value, replaces.to_vec()),
            ExprKind::Gather(_, value, clauses) => return self.guarded(clauses, value, Vec::new()),
            ExprKind::If(branches, otherwise) => {
                for (clauses, value) in branches {
                    join(&mut all, &self.guarded(clauses, value, replaces.to_vec()), true);
                }
                join(&mut all, &self.value(otherwise, replaces), true);
            }
            ExprKind::Match(subject, arms) => {
                let origins = self.value(subject, &[]);
                return self.arms(arms, &origins, Some(subject), replaces);
            }
            ExprKind::Transform(subject, Walk { arms, .. })
            | ExprKind::Collect(subject, Walk { arms, .. }) => {
                join(&mut all, &self.value(subject, &[]), false);
                join(&mut all, &self.arms(arms, &Origins::new(), None, &[]), false);
            }
            ExprKind::Partition(pattern, list, condition) => {
                all = self.value(list, &[]);
                self.pattern(pattern, &all, &[], Fate::Stays);
                self.value(condition, &[]);
            }
            ExprKind::Some(inner) => return self.value(inner, replaces),
            ExprKind::And(operands) | ExprKind::Or(operands) | ExprKind::OrElse(operands) => {
                operands.iter().for_each(|operand| join(&mut all, &self.value(operand, &[]), intact));
            }
            ExprKind::Builtin(builtin, operands) => {
                // Any other built-in is taken to pass its operands on, which errs towards a report.
                let measures = matches!(builtin.name(), "len" | "size" | "depth");
                let around = self.body.is_compared;
                self.body.is_compared |= matches!(builtin.name(), "==" | "in");
                operands.iter().for_each(|operand| join(&mut all, &self.value(operand, &[]), intact));
                self.body.is_compared = around;
                if let (Builtin::Children | Builtin::ChildrenOfTree, [node]) = (builtin, &operands[..]) {
                    let matched =
                        self.body.matched.iter().filter(|(whole, _)| Some(*whole) == variable(node));
                    all.extend(matched.map(|(_, source)| (Origin::Source(*source), true)));
                }
                all.retain(|_, _| !measures);
            }
            ExprKind::Literal(_) | ExprKind::Empty | ExprKind::Context(_) | ExprKind::Inherited(_) => {}
            ExprKind::Tuple(_) | ExprKind::Collection(_) | ExprKind::TupleField(..) => {
                expr.children().into_iter().for_each(|part| join(&mut all, &self.value(part, &[]), true))
            }
        }
        all
    }

    /// Without a subject, each arm's result takes the place of what it matches.
    fn arms(
        &mut self,
        arms: &[Arm],
        origins: &Origins,
        subject: Option<&Expr>,
        replaces: &[Origin],
    ) -> Origins {
        let (mut all, scope, dropped) = (Origins::new(), self.body.matched.len(), self.body.dropped.len());
        for Arm { pattern, clauses, value, .. } in arms {
            let mut replaces = replaces.to_vec();
            match subject {
                Some(subject) => self.matching(pattern, subject, origins, &mut replaces),
                None => replaces.extend(self.pattern(pattern, origins, &[], Fate::Replaced)),
            }
            join(&mut all, &self.guarded(clauses, value, replaces), true);
            self.body.matched.truncate(scope);
            self.body.dropped.truncate(dropped);
        }
        all
    }

    fn guarded(&mut self, clauses: &[Clause], value: &Expr, mut replaces: Vec<Origin>) -> Origins {
        let (scope, dropped) = (self.body.matched.len(), self.body.dropped.len());
        self.clauses(clauses, &mut replaces);
        let origins = self.value(value, &replaces);
        self.body.matched.truncate(scope);
        self.body.dropped.truncate(dropped);
        origins
    }

    fn clauses(&mut self, clauses: &[Clause], replaces: &mut Vec<Origin>) {
        for clause in clauses {
            let origins = self.value(&clause.value, &[]);
            clause
                .pattern()
                .into_iter()
                .for_each(|pattern| self.matching(pattern, &clause.value, &origins, replaces));
        }
    }

    fn matching(&mut self, pattern: &Pattern, subject: &Expr, origins: &Origins, replaces: &mut Vec<Origin>) {
        let whole = variable(subject).filter(|_| subject.ty == pattern.ty);
        let is_replaced = whole.is_some_and(|whole| self.body.replaced.contains(&whole));
        // A result for one sort of node is about that node, whatever the call stands for.
        if pattern.variants().is_some() && self.program.shape(&pattern.ty) == Some(Shape::Tree) {
            replaces.retain(|origin| *origin != Origin::Caller);
        }
        replaces.extend(self.pattern(
            pattern,
            origins,
            whole.as_slice(),
            if is_replaced { Fate::Replaced } else { Fate::Stays },
        ));
    }

    /// Binds a pattern's variables. If its value is replaced, this returns the sources that stand for that.
    fn pattern(
        &mut self,
        pattern: &Pattern,
        origins: &Origins,
        wholes: &[LocalId],
        fate: Fate,
    ) -> Vec<Origin> {
        let is_saved = fate != Fate::Replaced && wholes.iter().any(|whole| self.body.read.contains(whole));
        let of_parts = if fate == Fate::Stays || is_saved { Fate::Stays } else { Fate::Within };
        grow(|| match &pattern.kind {
            PatternKind::Bind(local, inner) => {
                join(self.body.origins.entry(*local).or_default(), origins, true);
                self.body.replaced.extend((fate == Fate::Replaced).then_some(*local));
                self.pattern(inner, origins, &[wholes, &[*local]].concat(), fate)
            }
            PatternKind::Or(alternatives, _) => {
                alternatives.iter().flat_map(|one| self.pattern(one, origins, wholes, fate)).collect()
            }
            PatternKind::Variant(variant, fields, _) => {
                let is_unseen = |at: usize| match &fields[at].kind {
                    PatternKind::Any => true,
                    PatternKind::Same(local) => !self.body.read.contains(local),
                    PatternKind::Bind(local, inner) => {
                        matches!(inner.kind, PatternKind::Any) && !self.body.read.contains(local)
                    }
                    PatternKind::Constant(_) | PatternKind::Variant(..) | PatternKind::Some(_) => false,
                    PatternKind::Tuple(_) | PatternKind::List(_) | PatternKind::Or(..) => false,
                    PatternKind::Range(_) | PatternKind::Named(..) => false,
                };
                let unseen = self.extras(&pattern.ty, *variant, wholes, is_unseen);
                let source = self.source(&pattern.ty, *variant, unseen, wholes, pattern.span);
                let mut origins = origins.clone();
                if self.program.shape(&pattern.ty) == Some(Shape::Tree) {
                    origins.retain(|origin, _| matches!(origin, Origin::Source(_)));
                }
                origins.extend(source.map(|source| (source, true)));
                fields.iter().for_each(|field| drop(self.pattern(field, &origins, &[], of_parts)));
                self.body.dropped.extend(source.filter(|_| fate == Fate::Within && !is_saved));
                source.filter(|_| fate == Fate::Replaced).into_iter().collect()
            }
            PatternKind::Named(call, fields) => {
                let summary = call.callee().and_then(|callee| self.summaries.get(&callee)?.result.as_ref());
                let mut parts: Origins = summary.cloned().unwrap_or_default();
                parts.retain(|origin, _| matches!(origin, Origin::Source(_)));
                join(&mut parts, origins, true);
                fields.iter().for_each(|field| drop(self.pattern(field, &parts, &[], of_parts)));
                Vec::new()
            }
            PatternKind::Any | PatternKind::Same(_) | PatternKind::Constant(_) | PatternKind::Range(_) => {
                Vec::new()
            }
            PatternKind::Some(_) | PatternKind::Tuple(_) | PatternKind::List(_) => {
                for local in pattern.own_bindings() {
                    join(self.body.origins.entry(local).or_default(), origins, true);
                }
                pattern
                    .children()
                    .into_iter()
                    .for_each(|part| drop(self.pattern(part, origins, &[], of_parts)));
                Vec::new()
            }
        })
    }

    /// A variant's extras, with only those fields that are `wanted`, and that are read of none of `wholes`.
    fn extras(
        &self,
        ty: &Type,
        variant: usize,
        wholes: &[LocalId],
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Extra> {
        let Some(definition) = self.program.definition(ty) else { return Vec::new() };
        let fields = definition.variants[variant].compared();
        let binding = definition.foreign.as_ref().and_then(|foreign| foreign.bindings.get(variant));
        let hides = binding.is_some_and(|binding| {
            let is_any = binding.form.descendants().iter().any(|form| matches!(form.kind, FormKind::Any));
            is_any && binding.build.is_none() && definition.shape == Shape::Tree
        });
        let is_read = |at: usize| {
            wholes.iter().any(|whole| self.body.fields_read.contains(&(*whole, fields[at].name.clone())))
        };
        let defaulted =
            (0..fields.len()).filter(|at| fields[*at].default.is_some() && wanted(*at) && !is_read(*at));
        defaulted.map(Extra::Field).chain(hides.then_some(Extra::Foreign)).collect()
    }

    /// Notes that a value is taken apart. It is an origin if something in it is `unseen`.
    fn source(
        &mut self,
        ty: &Type,
        variant: usize,
        unseen: Vec<Extra>,
        wholes: &[LocalId],
        span: Span,
    ) -> Option<Origin> {
        let (Type::Named(id), number) = (ty, self.number()) else { return None };
        let origin = (!unseen.is_empty()).then_some(Origin::Source(number));
        self.body.matched.extend(wholes.iter().map(|whole| (*whole, number)));
        self.sources
            .insert(number, Source { variant: (*id, variant), unseen, wholes: wholes.to_vec(), span });
        origin
    }

    fn field(&mut self, subject: &Expr, variants: &[usize]) -> Origins {
        let (mut origins, whole) = (self.value(subject, &[]), variable(subject));
        for variant in variants {
            let matched = self.body.matched.iter().filter(|(local, _)| Some(*local) == whole);
            let known: Vec<usize> = matched
                .map(|(_, source)| *source)
                .filter(|at| self.sources[at].variant.1 == *variant)
                .collect();
            if known.is_empty() {
                let unseen = self.extras(&subject.ty, *variant, whole.as_slice(), |_| true);
                let source = self.source(&subject.ty, *variant, unseen, whole.as_slice(), subject.span);
                origins.extend(source.map(|source| (source, true)));
            }
            origins.extend(known.into_iter().map(|source| (Origin::Source(source), true)));
        }
        origins
    }

    fn construct(&mut self, expr: &Expr, variant: usize, fields: &[Expr], replaces: &[Origin]) -> Origins {
        let (given, mut all) = (std::mem::take(&mut self.body.given), Origins::new());
        fields.iter().for_each(|field| join(&mut all, &self.value(field, &[]), false));
        let Type::Named(id) = expr.ty else { return all };
        // A default has the place of its constructor.
        let is_default = |field: &Expr| is_constant(field) && self.openings.contains_key(&field.span);
        let declared = &self.program[id].variants[variant].fields;
        let omitted = self.extras(&expr.ty, variant, &[], |at| {
            is_default(&fields[at]) && !given.contains(&declared[at].name)
        });
        if !omitted.is_empty() && !self.body.is_compared {
            let span = fields.iter().find(|field| is_default(field)).map_or(expr.span, |field| field.span);
            let (site, kept) = (self.number(), held(fields));
            self.sites.insert(site, Site { variant: (id, variant), omitted, span });
            all.keys()
                .chain(replaces)
                .chain(&self.body.dropped.clone())
                .for_each(|origin| self.reach(site, *origin, &kept));
        }
        all
    }

    fn call(&mut self, callee: FunctionId, arguments: &[Expr], replaces: &[Origin]) -> Origins {
        let given: Vec<Origins> = arguments.iter().map(|argument| self.value(argument, &[])).collect();
        let (summary, mut all) = (self.summaries.remove(&callee), Origins::new());
        let Summary { result, sites } = match &summary {
            Some(summary) => summary,
            None => &Summary::default(),
        };
        for (origin, site) in sites {
            let reaching = (0..arguments.len()).filter(|at| sites.contains(&(Origin::Parameter(*at), *site)));
            let kept: Vec<LocalId> = reaching.flat_map(|at| held(&arguments[at..=at])).collect();
            match origin {
                Origin::Parameter(at) => {
                    given[*at].keys().for_each(|origin| self.reach(*site, *origin, &kept))
                }
                _ => [replaces, &self.body.dropped]
                    .concat()
                    .iter()
                    .for_each(|origin| self.reach(*site, *origin, &kept)),
            }
        }
        for (origin, is_part) in result.iter().flatten() {
            match origin {
                Origin::Parameter(at) => join(&mut all, &given[*at], *is_part),
                _ => drop(all.insert(*origin, *is_part)),
            }
        }
        // Which parts come back is lost where the function takes a node apart, so any may.
        given.iter().for_each(|origins| join(&mut all, origins, false));
        self.summaries.extend(summary.map(|summary| (callee, summary)));
        all
    }

    /// A site builds on an origin, or in its place. The new value holds the variables in `kept`.
    fn reach(&mut self, site: usize, origin: Origin, kept: &[LocalId]) {
        let Origin::Source(number) = origin else {
            self.body.sites.insert((origin, site));
            return;
        };
        let (source, built) = (&self.sources[&number], &self.sites[&site]);
        let lives_on = (self.body.first_source..self.next_number).contains(&number)
            && source.wholes.iter().any(|whole| kept.contains(whole) || self.body.updated.contains(whole));
        if source.variant == built.variant && !lives_on {
            for extra in built.omitted.iter().filter(|extra| source.unseen.contains(extra)) {
                self.resets.entry(site).or_default().entry(*extra).or_insert(number);
            }
        }
    }
}
