//! The `FROM` clause: tables, joins and lateral views.

use super::ast::{
    Alias, Constraint, Expr, ExprKind, Factor, FactorKind, From, Join, LateralView, span_of_all,
};
use super::cursor::Parser;
use crate::sql::JoinKind;
use crate::sql::error::{Fallible, Span};

const JOINS: &[(&str, JoinKind)] = &[
    ("join", JoinKind::Inner),
    ("inner join", JoinKind::Inner),
    ("cross join", JoinKind::Inner),
    ("left join", JoinKind::LeftOuter),
    ("left outer join", JoinKind::LeftOuter),
    ("right join", JoinKind::RightOuter),
    ("right outer join", JoinKind::RightOuter),
    ("full join", JoinKind::FullOuter),
    ("full outer join", JoinKind::FullOuter),
    ("semi join", JoinKind::LeftSemi),
    ("left semi join", JoinKind::LeftSemi),
    ("anti join", JoinKind::LeftAnti),
    ("left anti join", JoinKind::LeftAnti),
];

/// Besides the set operators, the only words that Spark never takes for the alias of a table.
const JOIN_WORDS: &[&str] =
    &["anti", "cross", "full", "inner", "join", "lateral", "left", "natural", "on", "right", "semi", "using"];

const TIME_TRAVEL: &[&str] =
    &["version as of", "timestamp as of", "system_version as of", "system_time as of"];

impl Parser<'_> {
    /// What follows `FROM`, up to any lateral view.
    pub(super) fn from(&mut self) -> Fallible<From> {
        let mut from = self.relation()?;
        while self.eat(",") {
            self.count_operator()?;
            let start = self.span();
            let (right, span) = (self.factor()?, self.since(start));
            from.joins.push(Join { kind: JoinKind::Inner, right, constraint: Constraint::None, span });
            from.joins.extend(self.joins()?);
        }
        Ok(from)
    }

    /// A table and the joins that follow it.
    fn relation(&mut self) -> Fallible<From> {
        Ok(From { first: self.factor()?, joins: self.joins()? })
    }

    fn joins(&mut self) -> Fallible<Vec<Join>> {
        let mut joins = Vec::new();
        loop {
            self.refuse_table_operator()?;
            let start = self.span();
            let natural = self.eat("natural");
            let Some(kind) = self.choose(JOINS) else {
                return if natural { Err(self.expected("JOIN")) } else { Ok(joins) };
            };
            self.count_operator()?;
            let right = self.factor()?;
            let constraint = if natural {
                Constraint::Natural
            } else if self.eat("using") {
                Constraint::Using(self.list(Self::name)?)
            } else {
                self.expression_after("on")?.map_or(Constraint::None, Constraint::On)
            };
            joins.push(Join { kind, right, constraint, span: self.since(start) });
        }
    }

    /// What may follow a table, and would otherwise be taken for its alias.
    fn refuse_table_operator(&self) -> Fallible<()> {
        let is_reshaped = self.is_any(0, &["pivot (", "unpivot (", "tablesample ("]) && !self.is_name_list(1)
            || self.is_any(0, &["unpivot include", "unpivot exclude"]);
        if is_reshaped {
            Err(self.span().unsupported(&self.text(0).to_uppercase()))
        } else if self.is_any(usize::from(self.at("for")), TIME_TRAVEL) {
            Err(self.span().unsupported("time travel"))
        } else if self.at("with (") {
            Err(self.span().unsupported("table options"))
        } else {
            Ok(())
        }
    }

    pub(super) fn factor(&mut self) -> Fallible<Factor> {
        let lateral = self.eat("lateral");
        let (kind, span) = if self.is_subquery(0) {
            let query = self.subquery()?;
            let span = query.span;
            (FactorKind::Derived(query), span)
        } else if self.at("(") {
            self.parenthesized_relation()?
        } else if self.starts_inline_table(0) && !self.is_any(1, JOIN_WORDS) {
            self.count_query()?;
            self.require("values")?;
            let span = self.span();
            let row = |parser: &mut Self| {
                let values = inline_row(parser.expression()?);
                parser.count_values(values.len()).map(|()| values)
            };
            (FactorKind::Values(self.separated(row)?), span)
        } else if self.is_any(0, &["select", "where", "join", "on", "group by", "order by"])
            && !self.is(1, ".")
        {
            return Err(self.expected("a table"));
        } else {
            let name = self.dotted_name()?;
            let span = span_of_all(&name);
            if self.at("(") {
                (FactorKind::Function { call: Box::new(self.arguments(&name)?), lateral }, span)
            } else {
                (FactorKind::Table(name), span)
            }
        };
        let kind = match kind {
            FactorKind::Derived(query) if lateral => FactorKind::Lateral(query),
            FactorKind::Function { .. } => kind,
            _ if lateral => {
                return Err(span.unsupported("LATERAL before anything but a subquery or a function"));
            }
            _ => kind,
        };
        Ok(Factor { kind, alias: self.table_alias()?, span })
    }

    fn parenthesized_relation(&mut self) -> Fallible<(FactorKind, Span)> {
        let from = self.bracketed(Self::relation)?;
        let span = from.first.span;
        Ok(match &from.first {
            Factor { kind: FactorKind::Derived(query), alias: None, .. } if from.joins.is_empty() => {
                (FactorKind::Derived(query.clone()), span)
            }
            _ => (FactorKind::Nested(Box::new(from)), span),
        })
    }

    /// Tells `VALUES 1, 2` from a column or a table called `values`.
    pub(super) fn starts_inline_table(&self, ahead: usize) -> bool {
        self.is(ahead, "values")
            && self.starts_expression(ahead + 1)
            && !self.is_any(ahead + 1, &["is", "in", "not in", "like", "between"])
    }

    fn table_alias(&mut self) -> Fallible<Option<Alias>> {
        self.refuse_table_operator()?;
        if self.at_misread_clause() {
            let word = self.text(0).to_uppercase();
            let fault = self.span().fault(format!("Spark takes this {word} for the alias of the table"));
            return Err(fault.help("remove the brackets after it"));
        }
        if !self.eat("as") && (!self.is_name(0) || self.at_clause() || self.is_any(0, JOIN_WORDS)) {
            return Ok(None);
        }
        let name = self.name()?;
        let columns = if self.at("(") { self.list(Self::name)? } else { Vec::new() };
        Ok(Some(Alias { name, columns }))
    }

    /// In `FROM t WHERE (p)`, the brackets could be a list of column names, and Spark prefers that reading.
    fn at_misread_clause(&self) -> bool {
        let next = self.after(1);
        let goes_on =
            self.is_any(next, &["and", "or", "is", "in", "not", "like", "ilike", "rlike", "between", "div"]);
        self.is_any(0, &["where", "having", "qualify", "select"])
            && self.is_name_list(1)
            && (self.is_name(next) && !goes_on || self.is_any(next, &[")", ",", ""]))
    }

    pub(super) fn lateral_views(&mut self) -> Fallible<Vec<LateralView>> {
        let mut views = Vec::new();
        while self.eat("lateral view") {
            let (outer, start) = (self.eat("outer"), self.span());
            let function = self.dotted_name()?;
            let call = ExprKind::Call(Box::new(self.arguments(&function)?));
            let generator = Expr::new(call, self.since(start));
            if self.at_clause() {
                return Err(self.expected("a name for the LATERAL VIEW"));
            }
            let name = self.name()?;
            let has_columns = self.eat("as") || self.is_name(0) && !self.at_clause();
            let columns = if has_columns { self.separated(Self::name)? } else { Vec::new() };
            views.push(LateralView { generator, outer, alias: Alias { name, columns } });
        }
        Ok(views)
    }
}

/// Spark reads a row of `VALUES` as one expression, and brackets or `struct` there as the whole row.
fn inline_row(row: Expr) -> Vec<Expr> {
    match row.kind() {
        ExprKind::Tuple(values) => values.clone(),
        ExprKind::Call(call) if &*call.name.key == "struct" && !call.args.is_empty() => call.args.clone(),
        _ => vec![row],
    }
}
