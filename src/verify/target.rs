//! The things that get a verdict, and the parts of their definitions.

use treewright_dsl::core::{Arm, Clause, Expr};
use treewright_dsl::program::{Example, FunctionId, FunctionKind, Header, RuleId, RuleKind, Type};

use crate::LoadedPack;
use crate::interpret::LawId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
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
        let rewrites = pack.named_rules().into_iter().filter(|id| pack.program()[*id].kind != RuleKind::Lint);
        all.extend(rewrites.map(Self::Rule));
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

    /// The tree that it rewrites, or that its premises or its parameter are of.
    pub fn tree(self, pack: &LoadedPack) -> &Type {
        match self {
            Self::Rule(id) => &pack.program()[id].tree,
            Self::Law(id) => &pack.program()[id.inference].fact,
            Self::Property(id) => &pack.program()[id].params()[0].ty,
        }
    }

    pub fn is_altering(self, pack: &LoadedPack) -> bool {
        matches!(self, Self::Rule(id) if pack.program()[id].kind == RuleKind::Altering)
    }

    pub fn examples(self, pack: &LoadedPack) -> &[Example] {
        match self {
            Self::Rule(id) => &pack.program()[id].examples,
            Self::Law(id) => &pack.law(id).examples,
            Self::Property(id) => &pack.program()[id].examples,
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
