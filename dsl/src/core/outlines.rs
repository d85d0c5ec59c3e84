//! A rule's patterns as a search matches them over classes of terms.
//!
//! An outline has a list of parts for each way to match, with `|` between the lists. A part is `parent,place,test`.
//! The place is a position among the parent's children of the rule's tree, or `*` for any. The test is `_` for a
//! hole, `=n` for the class of part n, or a variant's position, then `a~b` if it is commutative, then the
//! [tests](super::shapes) of its other fields. So `Add(x, Num(7))` may be `0,*,2, 0,0,_ 0,1,0,,.0=7`.
//!
//! If that says all that the rule tests, and its result has only constructors and holes, a `>` and a recipe follow:
//! children first, the number of a part, or `+n` for a node with n children.

use std::collections::HashMap;

use super::shapes::tag;
use super::{Expr, ExprKind, Pattern, PatternKind, Swap};
use crate::program::{Field, LocalId, Program, RuleId, Shape, Type, TypeId};

/// Past so many ways of one arm, an or-pattern is a hole.
const WAYS: usize = 64;

/// One way to match, as far as it has been followed.
#[derive(Clone, Default)]
struct Way<'p> {
    parts: Vec<String>,
    /// The part that each variable is bound to.
    bound: HashMap<LocalId, usize>,
    /// Patterns for nodes, each with its parent and its place, the next one last.
    pending: Vec<(&'p Pattern, usize, Option<usize>)>,
    /// Whether the rule tests more than this.
    is_partial: bool,
}

struct Outliner<'p> {
    program: &'p Program,
    tree: TypeId,
    ways: Vec<Way<'p>>,
}

impl Program {
    /// The outline of a rule.
    pub fn rule_outline(&self, id: RuleId) -> String {
        let rule = &self[id];
        let Type::Named(tree) = rule.tree else { return String::new() };
        let mut outliner = Outliner { program: self, tree, ways: Vec::new() };
        for arm in &rule.arms {
            outliner.follow(Way { pending: vec![(&arm.pattern, 0, None)], ..Way::default() }, WAYS);
        }
        let mut ways: Vec<String> = outliner.ways.iter().map(|way| way.parts.join(" ")).collect();
        ways.sort();
        ways.dedup();
        let mut recipe = Vec::new();
        match (&rule.arms[..], &outliner.ways[..]) {
            ([arm], [way])
                if arm.clauses.is_empty()
                    && !way.is_partial
                    && outliner.cook(&arm.value, way, &mut recipe) =>
            {
                format!("{}>{}", ways[0], recipe.join(" "))
            }
            _ => ways.join("|"),
        }
    }

    /// Whether a value of this type can hold a node of the tree that is not below one of another tree.
    pub fn holds_children(&self, ty: &Type, tree: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![ty], Vec::new());
        while let Some(ty) = pending.pop() {
            match *ty {
                Type::Named(id) if id == tree => return true,
                Type::Named(id) if self[id].shape != Shape::Tree && !seen.contains(&id) => {
                    seen.push(id);
                    pending
                        .extend(self[id].variants.iter().flat_map(|own| &own.fields).map(|field| &field.ty));
                }
                _ => pending.extend(ty.parts()),
            }
        }
        false
    }
}

impl<'p> Outliner<'p> {
    fn is_child(&self, ty: &Type) -> bool {
        *ty == Type::Named(self.tree)
    }

    fn follow(&mut self, mut way: Way<'p>, room: usize) {
        while let Some((pattern, parent, place)) = way.pending.pop() {
            let number = way.parts.len();
            let test = match &pattern.kind {
                PatternKind::Or(alternatives, _) if alternatives.len() <= room || number == 0 => {
                    return alternatives.iter().for_each(|alternative| {
                        let mut way = way.clone();
                        way.pending.push((alternative, parent, place));
                        crate::grow(|| self.follow(way, room / alternatives.len()));
                    });
                }
                PatternKind::Bind(local, inner) => {
                    way.is_partial |= !matches!(inner.kind, PatternKind::Any);
                    if place.is_some() || number == 0 || matches!(inner.kind, PatternKind::Variant(..)) {
                        way.bound.insert(*local, number);
                    }
                    way.pending.push((inner, parent, place));
                    continue;
                }
                PatternKind::Variant(variant, fields, swap) => {
                    self.variant(&mut way, *variant, fields, *swap)
                }
                // An element that no variant is asked of has its cheapest term, wherever it stands.
                _ if place.is_none() && number > 0 => continue,
                PatternKind::Same(local) if let Some(part) = way.bound.get(local) => format!("={part}"),
                other => {
                    way.is_partial |= !matches!(other, PatternKind::Any);
                    "_".to_owned()
                }
            };
            way.parts.push(format!("{parent},{},{test}", place.map_or("*".to_owned(), |at| at.to_string())));
        }
        self.ways.push(way);
    }

    /// The test for the next part. Its children are left pending.
    fn variant(
        &self,
        way: &mut Way<'p>,
        variant: usize,
        fields: &'p [Pattern],
        swap: Option<Swap>,
    ) -> String {
        let (number, declared) = (way.parts.len(), &self.program[self.tree].variants[variant].fields);
        let (mut next, mut places, mut children, mut tags) = (Some(0), Vec::new(), Vec::new(), Vec::new());
        for (at, (pattern, Field { ty, .. })) in fields.iter().zip(declared).enumerate() {
            places.push(next);
            if self.is_child(ty) {
                children.push((pattern, number, next));
                next = next.map(|place| place + 1);
            } else if self.program.holds_children(ty, self.tree) {
                (next, way.is_partial) = (None, true);
                self.nodes_within(pattern, &mut |node| children.push((node, number, None)));
            } else {
                way.is_partial |= !self.add_tags(pattern, format!(".{at}"), &mut tags);
            }
        }
        way.pending.extend(children.into_iter().rev());
        let swap = swap.and_then(|Swap(left, right)| Some(format!("{}~{}", places[left]?, places[right]?)));
        [variant.to_string(), swap.unwrap_or_default()].into_iter().chain(tags).collect::<Vec<_>>().join(",")
    }

    /// The patterns for children that every match of a list, an option, a tuple or a record must pass.
    fn nodes_within(&self, pattern: &'p Pattern, found: &mut impl FnMut(&'p Pattern)) {
        match &pattern.kind {
            _ if self.is_child(&pattern.ty) => found(pattern),
            _ if self.program.shape(&pattern.ty) == Some(Shape::Tree) => {}
            PatternKind::Or(..) | PatternKind::Named(..) => {}
            _ => {
                pattern.children().into_iter().for_each(|part| crate::grow(|| self.nodes_within(part, found)))
            }
        }
    }

    /// Whether the tests are all that the pattern does.
    fn add_tags(&self, pattern: &Pattern, path: String, tags: &mut Vec<String>) -> bool {
        match &pattern.kind {
            PatternKind::Any => true,
            PatternKind::Bind(_, inner) => crate::grow(|| self.add_tags(inner, path, tags)),
            PatternKind::Constant(constant) if let ExprKind::Literal(literal) = &constant.kind => {
                tags.extend(tag(literal, &pattern.ty).map(|tag| format!("{path}={tag}")));
                matches!(pattern.ty, Type::Bool | Type::Int)
            }
            PatternKind::Variant(variant, fields, None) => {
                tags.push(format!("{path}={variant}"));
                let each = fields.iter().enumerate();
                each.fold(true, |all, (at, field)| {
                    crate::grow(|| self.add_tags(field, format!("{path}.{at}"), tags)) && all
                })
            }
            _ => false,
        }
    }

    /// Adds the ingredients of a result. False if it has others.
    fn cook(&self, result: &Expr, way: &Way<'_>, recipe: &mut Vec<String>) -> bool {
        let is_fixed = |value: &Expr| {
            !self.program.holds_children(&value.ty, self.tree)
                && value.descendants().all(|part| {
                    matches!(
                        part.kind,
                        ExprKind::Literal(_) | ExprKind::Construct(..) | ExprKind::Some(_) | ExprKind::Empty
                    )
                })
        };
        match &result.kind {
            ExprKind::Local(local) if let Some(part) = way.bound.get(local) => recipe.push(part.to_string()),
            ExprKind::Construct(_, fields) => {
                let (children, others): (Vec<&Expr>, Vec<&Expr>) =
                    fields.iter().partition(|own| self.is_child(&own.ty));
                if !others.into_iter().all(is_fixed)
                    || !children.iter().all(|child| crate::grow(|| self.cook(child, way, recipe)))
                {
                    return false;
                }
                recipe.push(format!("+{}", children.len()));
            }
            _ => return false,
        }
        true
    }
}
