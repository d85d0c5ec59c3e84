//! What the formatter needs from the grammar. The tokens alone do not say whether a `<` compares, a `-`
//! negates or a `(` calls.

use std::collections::{HashMap, HashSet};

use pest::iterators::Pairs;

use super::Rule;
use super::reader::Pair;

/// Each set holds the positions at which tokens start.
#[derive(Default)]
pub(super) struct Roles {
    /// Binary operators.
    pub(super) operators: HashSet<usize>,
    /// Brackets that touch the token before them.
    pub(super) attached: HashSet<usize>,
    /// The braces of sets and maps, which have no space inside.
    pub(super) tight: HashSet<usize>,
    /// Tokens that start something of their own within their brackets, comma or not.
    pub(super) starts: HashSet<usize>,
    /// For the later `if` and `else` of a conditional, its first `if`.
    pub(super) anchors: HashMap<usize, usize>,
}

fn start(pair: &Pair<'_>) -> usize {
    pair.as_span().start()
}

impl Roles {
    pub(super) fn of(pairs: Pairs<'_, Rule>) -> Self {
        let mut roles = Self::default();
        pairs.flatten().for_each(|pair| roles.note(pair));
        roles
    }

    fn note(&mut self, pair: Pair<'_>) {
        let (rule, at, end) = (pair.as_rule(), start(&pair), pair.as_span().end());
        let mut parts = pair.into_inner();
        let is = |rules: &'static [Rule]| move |part: &Pair<'_>| rules.contains(&part.as_rule());
        let steps = is(&[Rule::condition, Rule::let_clause, Rule::for_clause, Rule::arrow, Rule::example]);
        match rule {
            Rule::operator => self.operators.extend([at]),
            Rule::arguments | Rule::field_patterns | Rule::index | Rule::open_paren => {
                self.attached.extend([at])
            }
            Rule::range_pattern | Rule::selector => self.attached.extend(at + 1..end),
            Rule::kw_partition => self.attached.extend([end - 1]),
            Rule::braces if !parts.any(|part| part.as_rule() == Rule::block) => {
                self.tight.extend([at, end - 1])
            }
            Rule::item | Rule::spell => self.starts.extend([at]),
            // The examples of a function stand in no brackets, and are indented as lines that continue it.
            Rule::rule_item | Rule::batch_item | Rule::pipeline_item => {
                self.starts.extend(parts.filter(is(&[Rule::example])).map(|example| start(&example)));
            }
            Rule::block | Rule::comprehension => self.starts.extend(parts.map(|part| start(&part))),
            Rule::arm => {
                let starts = parts.filter(|part| steps(part) || part.as_rule() == Rule::typed_pattern);
                self.starts.extend(starts.map(|step| start(&step)));
            }
            Rule::claim => {
                let starts = parts.filter(|part| steps(part) || part.as_rule() == Rule::arbitrary);
                self.starts.extend(starts.map(|step| start(&step)));
            }
            Rule::infer | Rule::subsumes => {
                self.starts.extend(parts.filter(steps).map(|step| start(&step)).chain([at]));
            }
            Rule::if_expr => {
                let later = parts.skip(1).filter(is(&[Rule::condition, Rule::kw_else, Rule::block]));
                self.anchors.extend(later.map(|part| (start(&part), at)));
            }
            _ => {}
        }
    }
}
