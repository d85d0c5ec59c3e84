//! Makes one common table expression again of the copies that the rules left alike, for SQL that people read.

use rustc_hash::FxHashMap;

use super::{GROUPING_MARK, RelationName, SetOperation, Wording};
use crate::sql::print::for_each_subquery;
use crate::sql::rules::{fields_of, outer_columns, output, repeatable};
use crate::sql::{Col, Cte, CteId, Plan, PlanKind};
use crate::{Str, Tree, grow};

/// Deeper copies are not compared, which in a long chain of definitions would take quadratic time.
const MAX_DEPTH: usize = 100;

/// The query with a `With` for each of the user's definitions that stands in it twice or more.
pub(super) fn shared(query: &Plan, wording: &Wording) -> Option<Plan> {
    let PlanKind::Query { columns, input } = query.kind() else { return None };
    let mut named = FxHashMap::default();
    survey(input, wording, &mut named);
    let mut groups: FxHashMap<(u64, Plan), Vec<&Plan>> = FxHashMap::default();
    for (plan, signature) in named.into_values().filter(|alike| alike.len() > 1).flatten() {
        groups.entry((signature, canonical(plan))).or_default().push(plan);
    }
    let mut copies = FxHashMap::default();
    for (group, ((signature, _), plans)) in groups.into_iter().enumerate() {
        if let (Some(RelationName::Cte(name)), [_, _, ..]) = (wording.of(signature), &*plans) {
            let copy = Occurrence { group, signature, name };
            copies.extend(plans.into_iter().map(|plan| (plan.clone(), copy.clone())));
        }
    }
    let first_id = query.id_limit();
    let mut sharing = Sharing { copies, first_id, ids: FxHashMap::default(), ctes: Vec::new() };
    let body = sharing.with_references(input, None);
    (!sharing.ctes.is_empty()).then(|| Plan::Query(columns.clone(), Plan::With(sharing.ctes, body)))
}

/// The plans that have the signature of a definition, by that and their size.
type Named<'a> = FxHashMap<(u64, usize), Vec<(&'a Plan, u64)>>;

/// A plan's signature, as the writer will find it, and whether it means the same wherever it is written.
fn survey<'a>(plan: &'a Plan, wording: &Wording, named: &mut Named<'a>) -> (u64, bool) {
    let (mut signature, mut is_movable) = match plan.kind() {
        PlanKind::Scan { table, .. } => (table.mention().map_or(0, |mention| mention.mark), true),
        PlanKind::Aggregate { .. } | PlanKind::Distinct { .. } => {
            (u64::from(SetOperation::of(plan).is_none()) * GROUPING_MARK, true)
        }
        PlanKind::Sort { .. }
        | PlanKind::Hint { .. }
        | PlanKind::Arrange { .. }
        | PlanKind::With { .. }
        | PlanKind::CteRef { .. } => (0, false),
        _ => (0, true),
    };
    let mut parts: Vec<&Plan> = plan.children();
    for_each_subquery(plan, &mut |subquery| parts.push(subquery));
    for part in parts {
        let (marks, movable) = grow(|| survey(part, wording, named));
        (signature, is_movable) = (signature.wrapping_add(marks), is_movable && movable);
    }
    let stands_alone = *repeatable(plan) && outer_columns(plan).is_empty() && !output(plan).is_empty();
    let is_named = matches!(wording.of(signature), Some(RelationName::Cte(_)));
    if is_movable && stands_alone && is_named && plan.depth() <= MAX_DEPTH {
        named.entry((signature, plan.size())).or_default().push((plan, signature));
    }
    (signature, is_movable)
}

/// The plan with its columns numbered in the order in which it mentions them.
fn canonical(plan: &Plan) -> Plan {
    let mut numbers = FxHashMap::default();
    plan.map_ids(|col: Col| {
        let next = Col(numbers.len() as u32);
        Some(*numbers.entry(col).or_insert(next))
    })
}

#[derive(Clone)]
struct Occurrence {
    /// The same for those that are alike.
    group: usize,
    signature: u64,
    name: Str,
}

struct Sharing {
    copies: FxHashMap<Plan, Occurrence>,
    first_id: u32,
    ids: FxHashMap<usize, CteId>,
    ctes: Vec<Cte>,
}

impl Sharing {
    /// Within a definition, the lower operators with its signature are parts of it, and no copies.
    fn with_references(&mut self, plan: &Plan, within: Option<u64>) -> Plan {
        plan.transform_down(|node: &Plan| {
            let copy = self.copies.get(node).filter(|copy| Some(copy.signature) != within)?.clone();
            let fields = fields_of(node).ok()?;
            if !self.ids.contains_key(&copy.group) {
                let plan = grow(|| self.with_references(node, Some(copy.signature)));
                let id = CteId(self.first_id + self.ctes.len() as u32);
                let cols = fields.iter().map(|field| field.col).collect();
                self.ctes.push(Cte { id, name: copy.name, cols, plan });
                self.ids.insert(copy.group, id);
            }
            Some(Plan::CteRef(self.ids[&copy.group], fields))
        })
    }
}
