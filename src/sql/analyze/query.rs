//! A query around its body: `WITH`, `ORDER BY`, `LIMIT` and `OFFSET`.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, Clause};
use super::scope::{Binding, Relation, Scope, distinct_fields, rename};
use super::set_operations::Chain;
use super::{Analyzer, Outer, project};
use crate::grow;
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::{self, Body};
use crate::sql::print::RelationName;
use crate::sql::{Cte, CteId, DataType, Expr, Item, Plan, PlanKind, rules};
use crate::{List, Tree};

pub(super) struct CteInScope {
    id: CteId,
    columns: Vec<Binding>,
    reads: usize,
    signature: u64,
}

impl Analyzer<'_> {
    pub(crate) fn query(&mut self, query: &ast::Query, outer: Outer) -> Fallible<Relation> {
        grow(|| {
            let mut names = FxHashSet::default();
            if let Some(cte) = query.with.iter().find(|cte| !names.insert(&cte.alias.name.key)) {
                let name = &cte.alias.name;
                return Err(name.span.fault(format!("`{}` is defined twice in this WITH", name.text)));
            }
            let ctes: Vec<Cte> =
                query.with.iter().map(|cte| self.define(cte, outer)).collect::<Fallible<_>>()?;
            let mut relation = self.body(&query.body, &query.order_by, outer)?;
            for name in names {
                self.ctes.get_mut(name).and_then(Vec::pop);
            }
            relation = self.paged(relation, query.offset.as_ref(), query.limit.as_ref())?;
            self.check_size(&relation.plan, query.span)?;
            if !ctes.is_empty() {
                relation.plan = Plan::With(ctes, relation.plan);
            }
            self.place_plan(&relation.plan, query.with.first().map_or(query.span, |cte| cte.alias.name.span));
            Ok(relation)
        })
    }

    pub(super) fn body(
        &mut self,
        body: &Body,
        order_by: &[ast::SortKey],
        outer: Outer,
    ) -> Fallible<Relation> {
        let relation = match body {
            Body::Select(select) => return self.select(select, order_by, outer),
            // `(SELECT a FROM t) ORDER BY b` still sees `b`.
            Body::Query(inner) if is_bare(inner) => return grow(|| self.body(&inner.body, order_by, outer)),
            Body::Query(inner) => self.query(inner, outer)?,
            Body::Table(name) => self.named_relation(name, None)?,
            Body::SetOperations(first, rest) => {
                let first = self.body(first, &[], outer)?;
                let mut chain = Chain::of(first);
                for (operator, operand) in rest {
                    let right = self.body(operand, &[], outer)?;
                    chain = self.extend_chain(chain, *operator, right, operand.span())?;
                }
                self.finish_chain(chain)
            }
        };
        self.place_plan(&relation.plan, body.span());
        if order_by.is_empty() {
            return Ok(relation);
        }
        self.select_from(relation, &ast::Select::everything(), order_by, outer)
    }

    pub(crate) fn paged(
        &mut self,
        mut relation: Relation,
        offset: Option<&ast::Expr>,
        limit: Option<&ast::Expr>,
    ) -> Fallible<Relation> {
        if let Some(count) = offset {
            relation.plan = Plan::Offset(self.row_count(count, "OFFSET")?, relation.plan);
            self.place_plan(&relation.plan, count.span);
        }
        if let Some(count) = limit {
            relation.plan = Plan::Limit(self.row_count(count, "LIMIT")?, relation.plan);
            self.place_plan(&relation.plan, count.span);
        }
        Ok(relation)
    }

    fn row_count(&mut self, count: &ast::Expr, clause: &'static str) -> Fallible<i64> {
        let expr = Block::new(self, &Scope::default(), None, Clause::Plain(clause)).expr(count)?;
        let value = self.constant(&expr).filter(|value| *value.data_type() == DataType::Int);
        let rows = value.and_then(|value| value.as_i64()).filter(|&rows| rows >= 0);
        rows.ok_or_else(|| count.span.fault(format!("{clause} needs a constant INT that is not negative")))
    }

    fn define(&mut self, cte: &ast::Cte, outer: Outer) -> Fallible<Cte> {
        let (around, marks) = (mem::take(&mut self.reads), mem::take(&mut self.marks));
        let Relation { plan, scope } = self.query(&cte.query, outer)?;
        self.note_name(0, RelationName::Cte(cte.alias.name.text.clone()));
        let reads = mem::replace(&mut self.reads, around);
        let signature = mem::replace(&mut self.marks, marks);

        let mut columns = scope.into_bindings();
        rename(&mut columns, &cte.alias.columns)?;
        let cols = distinct_fields(&columns).iter().map(|field| field.col).collect();
        let id = CteId(self.cte_depths.len() as u32);
        self.cte_depths.push(self.inlined_depth(&plan));
        self.ctes.entry(cte.alias.name.key.clone()).or_default().push(CteInScope {
            id,
            columns,
            reads,
            signature,
        });
        Ok(Cte { id, name: cte.alias.name.text.clone(), cols, plan })
    }

    /// The depth that a plan would have with each common table expression written out where it is read.
    pub(super) fn inlined_depth(&self, plan: &Plan) -> usize {
        grow(|| match plan.kind() {
            PlanKind::CteRef { id, .. } => self.cte_depths[id.0 as usize],
            PlanKind::With { input, .. } => self.inlined_depth(input),
            _ => 1 + self.inlined_depth_below(plan),
        })
    }

    fn inlined_depth_below(&self, node: &impl Tree) -> usize {
        let plans = node.children().into_iter().map(|plan| self.inlined_depth(plan));
        let exprs = node.children().into_iter().map(|expr: &Expr| {
            if *rules::has_subquery(expr) {
                1 + grow(|| self.inlined_depth_below(expr))
            } else {
                expr.depth()
            }
        });
        plans.chain(exprs).max().unwrap_or(0)
    }

    /// Reads the common table expression of this name, if there is one.
    pub(super) fn cte_reference(&mut self, name: &ast::Name, span: Span) -> Fallible<Option<Relation>> {
        let Some(cte) = self.ctes.get(&name.key).and_then(|shadowed| shadowed.last()) else {
            return Ok(None);
        };
        let (id, reads, mut columns) = (cte.id, cte.reads, cte.columns.clone());
        self.add_mark(cte.signature);
        self.count_reads(reads, span)?;
        self.count_nodes(columns.len(), span)?;
        let qualifier = List::from([name.key.clone()]);
        let mut identities = FxHashMap::default();
        for binding in &mut columns {
            binding.col = *identities.entry(binding.col).or_insert_with(|| self.fresh_like(binding.col));
            binding.qualifier = qualifier.clone();
        }
        let scope: Scope = columns.into_iter().collect();
        Ok(Some(Relation { plan: Plan::CteRef(id, distinct_fields(scope.bindings())), scope }))
    }

    /// Copies each column that has two names, so that the names can be told apart.
    pub(super) fn without_shared_columns(&mut self, relation: Relation) -> Relation {
        if relation.scope.cols().len() == relation.scope.bindings().len() {
            return relation;
        }
        let mut bindings = relation.scope.into_bindings();
        let mut first_names = FxHashMap::default();
        let mut copies = Vec::new();
        for binding in &mut bindings {
            if *first_names.entry(binding.col).or_insert_with(|| binding.name.key.clone()) != binding.name.key
            {
                let expr = binding.expr();
                binding.col = self.fresh_like(binding.col);
                copies.push(Item { col: binding.col, expr, name: binding.name.text.clone() });
            }
        }
        let plan = project(rules::output(&relation.plan).clone(), copies, relation.plan);
        Relation { plan, scope: bindings.into_iter().collect() }
    }
}

fn is_bare(query: &ast::Query) -> bool {
    query.with.is_empty() && query.order_by.is_empty() && query.limit.is_none() && query.offset.is_none()
}
