//! The things that get a verdict, and the parts of their definitions.

use treewright_dsl::program::{
    Arm, Clause, Example, Expr, ExprKind, FunctionId, FunctionKind, Header, Pattern, RuleId, Type,
};

use crate::LoadedPack;
use crate::interpret::LawId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Rule(RuleId),
    Law(LawId),
    /// A property whose value is a set of facts.
    Property(FunctionId),
}

impl Target {
    /// Those of the loaded file, in the order of their definitions.
    pub fn all(pack: &LoadedPack) -> Vec<Self> {
        let states_facts = |id: &FunctionId| {
            let function = &pack.program()[*id];
            matches!(function.kind, FunctionKind::Property | FunctionKind::EagerProperty)
                && matches!(function.result, Type::Facts(_))
        };
        let mut all: Vec<Self> =
            pack.named_functions().into_iter().filter(states_facts).map(Self::Property).collect();
        all.extend(pack.named_rules().into_iter().map(Self::Rule));
        all.extend(pack.named_laws().into_iter().map(Self::Law));
        all.sort_by_key(|target| (target.header(pack).span.file, target.header(pack).span.start));
        all
    }

    pub fn header(self, pack: &LoadedPack) -> &Header {
        match self {
            Self::Rule(id) => &pack.program()[id].header,
            Self::Law(id) => &pack.law(id).header,
            Self::Property(id) => &pack.program()[id].header,
        }
    }

    pub fn examples(self, pack: &LoadedPack) -> &[Example] {
        match self {
            Self::Rule(id) => &pack.program()[id].examples,
            Self::Law(id) => &pack.law(id).examples,
            Self::Property(_) => &[],
        }
    }

    /// The clauses that follow its patterns.
    pub fn clauses(self, pack: &LoadedPack) -> Vec<&Clause> {
        match self {
            Self::Rule(id) => pack.program()[id].arms.iter().flat_map(|arm| &arm.clauses).collect(),
            Self::Law(id) => pack.law(id).clauses.iter().collect(),
            Self::Property(_) => Vec::new(),
        }
    }

    /// The outermost expressions of its definition.
    pub fn exprs(self, pack: &LoadedPack) -> Vec<&Expr> {
        match self {
            Self::Rule(id) => pack.program()[id].arms.iter().flat_map(Arm::exprs).collect(),
            Self::Law(id) => pack.law(id).exprs().collect(),
            Self::Property(id) => pack.program()[id].body.iter().collect(),
        }
    }
}

/// The arms of a `match`, `transform` or `collect`.
pub(super) fn own_arms(expr: &Expr) -> &[Arm] {
    match &expr.kind {
        ExprKind::Match(_, arms) | ExprKind::Transform(_, arms) | ExprKind::Collect(_, arms) => arms,
        _ => &[],
    }
}

/// The clauses of an expression itself, not those of its parts.
pub(super) fn own_clauses(expr: &Expr) -> Vec<&Clause> {
    match &expr.kind {
        ExprKind::Block(clauses, _) | ExprKind::Gather(_, _, clauses) => clauses.iter().collect(),
        ExprKind::If(branches, _) => branches.iter().flat_map(|(clauses, _)| clauses).collect(),
        _ => own_arms(expr).iter().flat_map(|arm| &arm.clauses).collect(),
    }
}

/// The patterns of an expression itself, each with the clauses that follow it.
pub(super) fn own_patterns(expr: &Expr) -> Vec<(&Pattern, &[Clause])> {
    let mut patterns: Vec<_> = own_arms(expr).iter().map(|arm| (&arm.pattern, &arm.clauses[..])).collect();
    patterns.extend(own_clauses(expr).into_iter().filter_map(|clause| Some((clause.pattern()?, &[][..]))));
    if let ExprKind::Partition(pattern, ..) = &expr.kind {
        patterns.push((pattern, &[]));
    }
    patterns
}
