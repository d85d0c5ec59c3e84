//! From sqlparser's queries to ours. The token pass hides the keywords of other dialects, so the fields
//! that are not read here are always empty.

use std::sync::Arc;

use sqlparser::ast as sp;

use super::ast::*;
use super::dialect::Spark;
use super::lex::span_of;
use crate::runtime::grow;
use crate::sql::JoinKind;
use crate::sql::error::{Fallible, Span};

pub(super) fn name(ident: &sp::Ident) -> Name {
    Name::new(ident.value.as_str(), span_of(ident.span))
}

pub(super) fn object_name(object: &sp::ObjectName) -> Vec<Name> {
    object.0.iter().filter_map(sp::ObjectNamePart::as_ident).map(name).collect()
}

fn alias(alias: &sp::TableAlias) -> Alias {
    Alias {
        name: name(&alias.name),
        columns: alias.columns.iter().map(|column| name(&column.name)).collect(),
    }
}

pub(super) fn star(qualifier: Vec<Name>, options: &sp::WildcardAdditionalOptions) -> Expr {
    let except = options.opt_except.iter();
    let except = except.flat_map(|list| [&list.first_element].into_iter().chain(&list.additional_elements));
    let asterisk = span_of(options.wildcard_token.0.span);
    let span = qualifier.first().map_or(asterisk, |first| first.span.to(asterisk));
    Expr::new(ExprKind::Star { qualifier, except: except.map(name).collect() }, span)
}

/// `GROUPING SETS (..)`, or `()` for the empty set.
fn is_grouping_sets(key: &sp::Expr) -> bool {
    matches!(key, sp::Expr::GroupingSets(_)) || matches!(key, sp::Expr::Tuple(keys) if keys.is_empty())
}

/// One element of `GROUP BY` or `GROUPING SETS`. `ROLLUP` and `CUBE` arrive as calls.
fn sets_of(set: Vec<Expr>) -> Sets {
    let members = |element: &Expr| match element.kind() {
        ExprKind::Tuple(keys) => keys.clone(),
        _ => vec![element.clone()],
    };
    match set.iter().map(Expr::kind).collect::<Vec<_>>().as_slice() {
        [ExprKind::Call(call)] if matches!(&*call.name.key, "rollup" | "cube") => {
            let grouping = if &*call.name.key == "cube" { Grouping::Cube } else { Grouping::Rollup };
            (grouping, call.args.iter().map(members).collect())
        }
        _ => (Grouping::Sets, vec![set]),
    }
}

/// Spark reads a row of `VALUES` as one expression, and a struct there as the whole row.
fn inline_row(row: Expr) -> Vec<Expr> {
    match row.kind() {
        ExprKind::Tuple(values) => values.clone(),
        ExprKind::Call(call) if &*call.name.key == "struct" && !call.args.is_empty() => call.args.clone(),
        ExprKind::Call(call) if &*call.name.key == "named_struct" && call.args.len() > 1 => {
            call.args.iter().skip(1).step_by(2).cloned().collect()
        }
        _ => vec![row],
    }
}

/// In what follows, `near` is the place to blame for a construct that does not know its own.
impl Spark {
    pub(super) fn query(&self, query: &sp::Query, near: Span) -> Fallible<Arc<Query>> {
        grow(|| {
            let mut with = Vec::new();
            if let Some(clause) = &query.with {
                if clause.recursive {
                    return Err(span_of(clause.with_token.0.span).unsupported("WITH RECURSIVE"));
                }
                for cte in &clause.cte_tables {
                    let alias = alias(&cte.alias);
                    with.push(Cte { query: self.query(&cte.query, alias.name.span)?, alias });
                }
            }
            let body = self.body(&query.body, near)?;
            let span = body.span();
            let order_by = match query.order_by.as_ref().map(|order_by| &order_by.kind) {
                Some(sp::OrderByKind::Expressions(keys)) => self.sort_keys(keys, span)?,
                _ => Vec::new(),
            };
            let (limit, offset) = match &query.limit_clause {
                Some(sp::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                    (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
                }
                Some(_) => return Err(span.unsupported("this form of LIMIT")),
                None => (None, None),
            };
            let (limit, offset) = (self.optional(limit, span)?, self.optional(offset, span)?);
            Ok(Arc::new(Query { with, body, order_by, limit, offset, span }))
        })
    }

    pub(super) fn sort_keys(&self, keys: &[sp::OrderByExpr], near: Span) -> Fallible<Vec<SortKey>> {
        keys.iter()
            .map(|key| {
                let descending = key.options.sort == Some(sp::OrderBySort::Desc);
                let nulls_first = key.options.nulls_first.unwrap_or(!descending);
                Ok(SortKey { expr: self.expr(&key.expr, near)?, descending, nulls_first })
            })
            .collect()
    }

    pub(super) fn body(&self, body: &sp::SetExpr, near: Span) -> Fallible<Body> {
        match body {
            sp::SetExpr::Select(select) => Ok(Body::Select(Box::new(self.select(select)?))),
            sp::SetExpr::Query(query) => self.query(query, near).map(Body::Query),
            sp::SetExpr::Table(table) => {
                Ok(Body::Table(table.schema_name.iter().chain(&table.table_name).map(name).collect()))
            }
            sp::SetExpr::SetOperation { .. } => self.set_operations(body, near),
            _ => Err(near.unsupported("this kind of query")),
        }
    }

    fn select(&self, select: &sp::Select) -> Fallible<Select> {
        let span = span_of(select.select_token.0.span);
        if matches!(select.distinct, Some(sp::Distinct::On(_))) {
            return Err(span.unsupported("DISTINCT ON"));
        }
        let placement = select.cluster_by.iter().chain(&select.distribute_by);
        if let Some(key) = placement.chain(select.sort_by.iter().map(|key| &key.expr)).next() {
            return Err(self.expr(key, span)?.span.unsupported("CLUSTER BY, DISTRIBUTE BY and SORT BY"));
        }
        let windows = select.named_window.iter().map(|sp::NamedWindowDefinition(ident, window)| {
            let over = match window {
                sp::NamedWindowExpr::NamedWindow(other) => Over::Named(name(other)),
                sp::NamedWindowExpr::WindowSpec(spec) => self.window(spec, span)?,
            };
            Ok((name(ident), over))
        });
        Ok(Select {
            distinct: select.distinct == Some(sp::Distinct::Distinct),
            items: select.projection.iter().map(|item| self.item(item, span)).collect::<Fallible<_>>()?,
            from: self.from(&select.from, span)?,
            lateral_views: select
                .lateral_views
                .iter()
                .map(|v| self.lateral_view(v, span))
                .collect::<Fallible<_>>()?,
            filter: self.optional(select.selection.as_ref(), span)?,
            group_by: self.group_by(&select.group_by, span)?,
            having: self.optional(select.having.as_ref(), span)?,
            windows: windows.collect::<Fallible<_>>()?,
            qualify: self.optional(select.qualify.as_ref(), span)?,
            span,
        })
    }

    fn item(&self, item: &sp::SelectItem, near: Span) -> Fallible<Expr> {
        let aliased = |expr, aliases: &[sp::Ident]| {
            let expr = self.expr(expr, near)?;
            let span = expr.span;
            Ok(Expr::new(ExprKind::Aliased(expr, aliases.iter().map(name).collect()), span))
        };
        match item {
            sp::SelectItem::UnnamedExpr(expr) => self.expr(expr, near),
            sp::SelectItem::ExprWithAlias { expr, alias } => aliased(expr, std::slice::from_ref(alias)),
            sp::SelectItem::ExprWithAliases { expr, aliases } => aliased(expr, aliases),
            sp::SelectItem::Wildcard(options) => Ok(star(Vec::new(), options)),
            sp::SelectItem::QualifiedWildcard(
                sp::SelectItemQualifiedWildcardKind::ObjectName(object),
                options,
            ) => Ok(star(object_name(object), options)),
            sp::SelectItem::QualifiedWildcard(..) => Err(near.unsupported("`.*` after an expression")),
        }
    }

    fn lateral_view(&self, view: &sp::LateralView, near: Span) -> Fallible<LateralView> {
        let generator = self.expr(&view.lateral_view, near)?;
        let Some(table) = object_name(&view.lateral_view_name).pop() else {
            return Err(generator.span.fault("syntax error: LATERAL VIEW needs a name"));
        };
        // The token pass writes an empty name where there is none.
        let columns =
            view.lateral_col_alias.iter().filter(|ident| !ident.value.is_empty()).map(name).collect();
        Ok(LateralView { generator, outer: view.outer, alias: Alias { name: table, columns } })
    }

    fn group_by(&self, group_by: &sp::GroupByExpr, near: Span) -> Fallible<GroupBy> {
        let (keys, modifiers) = match group_by {
            sp::GroupByExpr::All(modifiers) if modifiers.is_empty() => return Ok(GroupBy::All),
            sp::GroupByExpr::All(_) => return Err(near.unsupported("GROUP BY ALL with grouping sets")),
            sp::GroupByExpr::Expressions(keys, modifiers) => (keys, modifiers),
        };
        let each_alone = |grouping| {
            let sets = self.exprs(keys, near)?.into_iter().map(|key| vec![key]).collect();
            Ok(GroupBy::Sets { keys: Vec::new(), factors: vec![vec![(grouping, sets)]] })
        };
        match modifiers.as_slice() {
            [] if keys.is_empty() => Ok(GroupBy::None),
            [] => {
                let factors: Vec<_> =
                    keys.iter().map(|key| self.grouping(key, near)).collect::<Fallible<_>>()?;
                let written = factors.iter().flatten();
                if keys.iter().any(is_grouping_sets)
                    || written.clone().any(|(grouping, _)| *grouping != Grouping::Sets)
                {
                    return Ok(GroupBy::Sets { keys: Vec::new(), factors });
                }
                Ok(GroupBy::Keys(written.flat_map(|(_, sets)| sets.concat()).collect()))
            }
            [sp::GroupByWithModifier::Rollup] => each_alone(Grouping::Rollup),
            [sp::GroupByWithModifier::Cube] => each_alone(Grouping::Cube),
            [sp::GroupByWithModifier::GroupingSets(sets)] => {
                Ok(GroupBy::Sets { keys: self.exprs(keys, near)?, factors: vec![self.grouping(sets, near)?] })
            }
            _ => Err(near.unsupported("this form of GROUP BY")),
        }
    }

    fn grouping(&self, key: &sp::Expr, near: Span) -> Fallible<Vec<Sets>> {
        match key {
            sp::Expr::GroupingSets(sets) => {
                sets.iter().map(|set| self.exprs(set, near).map(sets_of)).collect()
            }
            empty if is_grouping_sets(empty) => Ok(vec![sets_of(Vec::new())]),
            key => Ok(vec![sets_of(vec![self.expr(key, near)?])]),
        }
    }

    fn from(&self, tables: &[sp::TableWithJoins], near: Span) -> Fallible<Option<From>> {
        let mut from: Option<From> = None;
        for table in tables {
            let right = self.factor(&table.relation, near)?;
            let from = match &mut from {
                None => from.insert(From { first: right, joins: Vec::new() }),
                Some(from) => {
                    from.joins.push(Join { kind: JoinKind::Inner, right, constraint: Constraint::None });
                    from
                }
            };
            for join in &table.joins {
                from.joins.push(self.join(join, near)?);
            }
        }
        Ok(from)
    }

    fn join(&self, join: &sp::Join, near: Span) -> Fallible<Join> {
        use sp::JoinOperator as Op;
        let right = self.factor(&join.relation, near)?;
        let (kind, constraint) = match &join.join_operator {
            Op::Join(on) | Op::Inner(on) | Op::CrossJoin(on) => (JoinKind::Inner, on),
            Op::Left(on) | Op::LeftOuter(on) => (JoinKind::LeftOuter, on),
            Op::Right(on) | Op::RightOuter(on) => (JoinKind::RightOuter, on),
            Op::FullOuter(on) => (JoinKind::FullOuter, on),
            Op::Semi(on) | Op::LeftSemi(on) => (JoinKind::LeftSemi, on),
            Op::Anti(on) | Op::LeftAnti(on) => (JoinKind::LeftAnti, on),
            _ => return Err(right.span.unsupported("this kind of join")),
        };
        let constraint = match constraint {
            sp::JoinConstraint::None => Constraint::None,
            sp::JoinConstraint::Natural => Constraint::Natural,
            sp::JoinConstraint::On(cond) => Constraint::On(self.expr(cond, right.span)?),
            sp::JoinConstraint::Using(names) if names.iter().all(|name| name.0.len() == 1) => {
                Constraint::Using(names.iter().flat_map(object_name).collect())
            }
            _ => return Err(right.span.fault("syntax error: USING takes a list of unqualified names")),
        };
        Ok(Join { kind, right, constraint })
    }

    fn factor(&self, factor: &sp::TableFactor, near: Span) -> Fallible<Factor> {
        use sp::TableFactor as Sp;
        let function = |object, args, lateral| {
            let call = self.plain_call(object, args, near)?;
            let span = call.name.span;
            Fallible::Ok((FactorKind::Function { call, lateral }, span))
        };
        let ((kind, span), written) = match factor {
            Sp::Table { with_hints, .. } if !with_hints.is_empty() => {
                return Err(near.unsupported("table options"));
            }
            Sp::Table { name, alias, args: None, .. } => {
                let name = object_name(name);
                let span = span_of_all(&name);
                ((FactorKind::Table(name), span), alias)
            }
            Sp::Table { name, alias, args: Some(args), .. } => (function(name, &args.args, false)?, alias),
            Sp::Function { name, args, alias, lateral, .. } => (function(name, args, *lateral)?, alias),
            Sp::Derived { lateral, subquery, alias, .. } => (self.derived(subquery, *lateral, near)?, alias),
            Sp::NestedJoin { table_with_joins, alias } => {
                let from = grow(|| self.from(std::slice::from_ref(table_with_joins), near))?;
                let from = from.ok_or_else(|| near.fault("syntax error: expected a table"))?;
                let span = from.first.span;
                ((FactorKind::Nested(Box::new(from)), span), alias)
            }

            _ => return Err(near.unsupported("this kind of table")),
        };
        Ok(Factor { kind, alias: written.as_ref().map(alias), span })
    }

    fn derived(&self, query: &sp::Query, lateral: bool, near: Span) -> Fallible<(FactorKind, Span)> {
        if let sp::SetExpr::Values(values) = &*query.body {
            let span = values.rows.first().map_or(near, |row| span_of(row.opening_token.0.span));
            let rows = values
                .rows
                .iter()
                .flat_map(|all| &all.content)
                .map(|row| self.expr(row, span).map(inline_row));
            return Ok((FactorKind::Values(rows.collect::<Fallible<_>>()?), span));
        }
        let query = self.query(query, near)?;
        let span = query.span;
        if lateral {
            Err(span.unsupported("LATERAL subqueries"))
        } else {
            Ok((FactorKind::Derived(query), span))
        }
    }
}
