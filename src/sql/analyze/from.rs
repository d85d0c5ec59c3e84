//! What a `FROM` clause reads: joins, subqueries, inline rows and generators.

use super::block::{Block, Clause};
use super::coerce::unify;
use super::generators::Place;
use super::hints::JoinHints;
use super::scope::{Binding, Relation, Scope};
use super::{Analyzer, Outer, counted};
use crate::List;
use crate::grow;
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::{self, Constraint, FactorKind, Name};
use crate::sql::print::RelationName;
use crate::sql::{DataType, Expr, JoinKind, Plan, Table, rules};

impl Analyzer<'_> {
    pub(super) fn from(
        &mut self,
        from: &ast::From,
        hints: &mut JoinHints,
        outer: Outer,
    ) -> Fallible<Relation> {
        let mut left = self.hinted_factor(&from.first, hints, outer)?;
        for ast::Join { kind, right, constraint, span } in &from.joins {
            left = match (&right.kind, kind, constraint) {
                (FactorKind::Function { call, lateral: true }, JoinKind::Inner, Constraint::None) => {
                    self.generate(left, call, Place::From, right.alias.as_ref(), outer)?
                }
                (FactorKind::Function { lateral: true, .. }, ..) => {
                    return Err(right.span.unsupported("a LATERAL function in this kind of join"));
                }
                (FactorKind::Lateral(query), ..) => {
                    self.lateral_join(left, *kind, query, right, constraint, outer)?
                }
                _ => {
                    let relation = self.hinted_factor(right, hints, outer)?;
                    self.join(left, *kind, relation, constraint, right.span, outer)?
                }
            };
            self.check_size(&left.plan, right.span)?;
            self.place_plan(&left.plan, *span);
        }
        Ok(left)
    }

    fn hinted_factor(
        &mut self,
        factor: &ast::Factor,
        hints: &mut JoinHints,
        outer: Outer,
    ) -> Fallible<Relation> {
        let relation = self.factor(factor, hints, outer)?;
        let plan = hints.apply(factor, relation.plan);
        self.place_plan(&plan, factor.span);
        Ok(Relation { plan, ..relation })
    }

    fn factor(&mut self, factor: &ast::Factor, hints: &mut JoinHints, outer: Outer) -> Fallible<Relation> {
        let alias = factor.alias.as_ref();
        let relation = match &factor.kind {
            FactorKind::Table(name) => self.named_relation(name, alias)?,
            // An alias hides the relations behind it from a hint.
            FactorKind::Nested(from) if alias.is_some() => {
                grow(|| self.from(from, &mut JoinHints::default(), outer))?
            }
            FactorKind::Nested(from) => grow(|| self.from(from, hints, outer))?,
            FactorKind::Values(rows) => return self.inline_table(rows, alias, factor.span),
            FactorKind::Derived(query) | FactorKind::Lateral(query) => {
                let (before, relation) = (self.marks, self.query(query, outer)?);
                if let Some(alias) = alias {
                    self.note_name(before, RelationName::Alias(alias.name.text.clone()));
                }
                return relation.aliased(alias);
            }
            FactorKind::Function { call, .. } if &*call.name.key == "range" && call.qualifier.is_empty() => {
                self.range(call)?
            }
            FactorKind::Function { call, .. } => {
                let one_row = self.one_row(factor.span)?;
                return self.generate(one_row, call, Place::From, alias, outer);
            }
        };
        match alias {
            Some(_) => Ok(Relation { scope: relation.scope.aliased(alias)?, ..relation }),
            None => Ok(relation),
        }
    }

    /// What a `SELECT` without `FROM` reads.
    pub(super) fn one_row(&mut self, span: Span) -> Fallible<Relation> {
        self.count_reads(1, span)?;
        Ok(Relation { plan: Plan::Values(List::default(), [List::default()]), scope: Scope::default() })
    }

    fn inline_table(
        &mut self,
        rows: &[Vec<ast::Expr>],
        alias: Option<&ast::Alias>,
        span: Span,
    ) -> Fallible<Relation> {
        self.count_reads(1, span)?;
        let width = rows.first().map_or(0, Vec::len);
        let mut columns = vec![Vec::with_capacity(rows.len()); width];
        let nothing = Scope::default();
        let mut block = Block::new(self, &nothing, None, Clause::Plain("VALUES"));
        for row in rows {
            if row.len() != width {
                let place = row.iter().map(|value| value.span).reduce(Span::to).unwrap_or(span);
                return Err(place.fault(format!(
                    "this row has {}, but the first has {width}",
                    counted(row.len(), "value")
                )));
            }
            for (column, syntax) in columns.iter_mut().zip(row) {
                let value = block.expr(syntax)?;
                if !rules::deterministic(&value) || *rules::has_subquery(&value) {
                    return Err(syntax.span.fault("VALUES takes only constants"));
                }
                column.push(value);
            }
        }
        let mut scope = Scope::default();
        for (index, column) in columns.iter_mut().enumerate() {
            let string = column.iter().position(|value| *rules::type_of(value) == DataType::String);
            let data_type = unify(column, |row| rows[row][index].span, "the rows of VALUES")?;
            if let Some(row) = string.filter(|_| data_type != DataType::String) {
                return Err(rows[row][index]
                    .span
                    .fault(format!("type mismatch: a string among rows of {data_type}")));
            }
            scope.push(Binding::new(self.fresh(), data_type, Name::new(format!("col{}", index + 1), span)));
        }
        let scope = scope.aliased(alias)?;
        let row = |index: usize| columns.iter().map(|column| column[index].clone()).collect::<List<Expr>>();
        Ok(Relation {
            plan: Plan::Values(scope.fields(), (0..rows.len()).map(row).collect::<Vec<_>>()),
            scope,
        })
    }

    /// `range(end)` or `range(start, end, step)`.
    fn range(&mut self, call: &ast::Call) -> Fallible<Relation> {
        let span = call.name.span;
        let args = Block::new(self, &Scope::default(), None, Clause::Plain("`range`")).exprs(&call.args)?;
        let numbers: Option<Vec<i64>> = args.iter().map(|arg| self.constant(arg)?.as_i64()).collect();
        let Some(numbers) =
            numbers.filter(|numbers| (1..=4).contains(&numbers.len()) && numbers.get(2) != Some(&0))
        else {
            return Err(span.fault(
                "`range` takes constant integers: an end, or a start, an end and a step that is not 0",
            ));
        };
        self.count_reads(1, span)?;
        let Relation { plan, scope } = self.scan(&Table::of_range(numbers));
        let id = |column: &Binding| Binding::new(column.col, DataType::BigInt, Name::new("id", span));
        Ok(Relation { plan, scope: scope.visible().map(id).collect() })
    }
}
