//! Reads arms. One that starts with `for Op in [A, B]` is read once for each member of its family, with that
//! member wherever the name stands. So no later pass knows of families.

use super::Rule;
use super::ast::{Arm, Name, Path, Selection};
use super::reader::{Pair, Parts, Read, Reader};
use super::terms::levels;

/// How many arms one may stand for, with the families around it.
const MAX_MEMBERS: usize = 256;

/// What the names of the families around an arm stand for.
#[derive(Default)]
pub(super) struct Members {
    meanings: Vec<(String, Path)>,
    /// The size of each of those families.
    sizes: Vec<usize>,
}

impl Members {
    pub(super) fn meaning(&self, name: &Name) -> Option<Path> {
        self.meanings.iter().rfind(|(own, _)| *own == name.text).map(|(_, member)| member.clone())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn arms(&self, parts: &Parts<'a>) -> Read<Vec<Arm>> {
        let mut arms = Vec::new();
        for arm in parts.all(Rule::arm) {
            match self.parts(arm.clone()).find(Rule::family) {
                Some(family) => arms.extend(self.family(family, &arm)?),
                None => arms.push(self.arm(&arm)?),
            }
        }
        Ok(arms)
    }

    fn arm(&self, pair: &Pair<'a>) -> Read<Arm> {
        let mut parts = self.parts(pair.clone());
        let pattern = parts.take(Rule::typed_pattern)?;
        let steps = parts.find(Rule::selector).into_iter().flat_map(Pair::into_inner);
        let selector = steps.filter_map(|step| match step.as_rule() {
            Rule::selected => Some(Selection::Field(self.name(&step.into_inner().next()?))),
            Rule::name => Some(Selection::Element(self.name(&step))),
            _ => None,
        });
        let selector: Vec<Selection> = selector.collect();
        self.nested(pair, levels(pair) + 2 * selector.len(), || {
            let (pattern, clauses) = (self.pattern(pattern)?, self.clauses(&parts)?);
            Ok(Arm { pattern, selector, clauses, value: self.expr(parts.take(Rule::expr)?)? })
        })
    }

    fn family(&self, family: Pair<'a>, arm: &Pair<'a>) -> Read<Vec<Arm>> {
        let (range, mut parts) = (self.range(&family), self.parts(family));
        let names = self.parts(parts.take(Rule::family_row)?).all(Rule::path).map(|name| self.name(&name));
        let names: Vec<Name> = names.collect();
        if let Some(qualified) = names.iter().find(|name| name.text.contains("::")) {
            return self.error(qualified.range.clone(), "expected a new name for the members");
        }
        let size = parts.all(Rule::family_row).count();
        if self.members.borrow().sizes.iter().product::<usize>() * size > MAX_MEMBERS {
            return self.error(range, &format!("this stands for more arms than the limit of {MAX_MEMBERS}"));
        }
        let each = parts.all(Rule::family_row).map(|row| {
            let members = self.parts(row.clone()).all(Rule::path).map(|member| self.path(member));
            let members: Vec<Path> = members.collect::<Read<_>>()?;
            if members.len() != names.len() {
                return self.error(self.range(&row), "each entry has one member for each name after `for`");
            }
            let outer = self.members.borrow().meanings.len();
            self.members
                .borrow_mut()
                .meanings
                .extend(names.iter().map(|name| name.text.clone()).zip(members));
            let instance = self.arm(arm);
            self.members.borrow_mut().meanings.truncate(outer);
            instance
        });
        self.members.borrow_mut().sizes.push(size);
        let arms = each.collect();
        self.members.borrow_mut().sizes.pop();
        arms
    }
}
