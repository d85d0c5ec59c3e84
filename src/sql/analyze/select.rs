//! One `SELECT`. Its operators, from the bottom: `FROM`, `LATERAL VIEW`, `WHERE`, aggregation, `HAVING`,
//! generators, windows, `QUALIFY`, the select list, `DISTINCT`, hints and `ORDER BY`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, Clause, Definition, extended, read_by};
use super::expr::split_conjunction;
use super::generators::Place;
use super::grouping::Grouping;
use super::hints::JoinHints;
use super::regroup::replace;
use super::scope::{Binding, Relation, check_complete, distinct_fields, rename};
use super::set_operations::check_comparable;
use super::{Analyzer, Outer, counted, project};
use crate::sql::error::{Fallible, Span};
use crate::sql::limits::{MAX_SCRIPT_BYTES, MAX_WIDTH};
use crate::sql::parse::ast::{self, ExprKind as Syntax, GroupBy, Name, Reach};
use crate::sql::print::GROUPING_MARK;
use crate::sql::{Col, DataType, Expr, ExprKind, Plan, SortKey, rules};
use crate::{IdSet, Str};

/// The clauses that are evaluated after aggregation, apart from the select list.
#[derive(Default)]
pub(super) struct Tail {
    pub(super) having: Option<Expr>,
    pub(super) qualify: Option<Expr>,
    pub(super) order: Vec<SortKey>,
    /// How many of `order` are keys of `DISTRIBUTE BY`, if the rest hold only within partitions.
    partition_keys: Option<usize>,
    hints: Vec<(Str, Vec<Expr>)>,
    /// Where the keys of `order` stand.
    order_span: Span,
}

impl Tail {
    /// What is evaluated after the generators.
    pub(super) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.qualify.iter().chain(self.above_select_list())
    }

    fn above_select_list(&self) -> impl Iterator<Item = &Expr> {
        self.order.iter().map(|key| &key.expr).chain(self.hints.iter().flat_map(|(_, args)| args))
    }
}

impl Analyzer<'_> {
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        order_by: &[ast::SortKey],
        outer: Outer,
    ) -> Fallible<Relation> {
        let mut hints = JoinHints::of(select)?;
        let input = match &select.from {
            Some(from) => self.from(from, &mut hints, outer)?,
            None => self.one_row(select.span)?,
        };
        hints.check_applied()?;
        let relation = self.select_from(input, select, order_by, outer)?;
        self.place_plan(&relation.plan, select.span);
        Ok(relation)
    }

    pub(crate) fn filter(&mut self, input: Relation, cond: &ast::Expr, outer: Outer) -> Fallible<Relation> {
        let conds = Block::new(self, &input.scope, outer, Clause::Plain("WHERE")).conjuncts(cond)?;
        let plan = Plan::Filter(conds, input.plan);
        self.place_plan(&plan, cond.span);
        Ok(Relation { plan, ..input })
    }

    /// All of `select` but its `FROM`.
    pub(crate) fn select_from(
        &mut self,
        mut input: Relation,
        select: &ast::Select,
        order_by: &[ast::SortKey],
        outer: Outer,
    ) -> Fallible<Relation> {
        for view in &select.lateral_views {
            let Syntax::Call(call) = view.generator.kind() else {
                return Err(view.generator.span.fault("LATERAL VIEW needs a generator, such as explode"));
            };
            input = self.generate(
                input,
                call,
                Place::LateralView { outer: view.outer },
                Some(&view.alias),
                outer,
            )?;
            self.place_plan(&input.plan, view.generator.span);
        }
        if let Some(cond) = &select.filter {
            input = self.filter(input, cond, outer)?;
        }
        if matches!(select.group_by, GroupBy::Sets { .. }) {
            // `ROLLUP (x, y)` nulls `y` and not `x`, even if they are aliases of one column.
            input = self.without_shared_columns(input);
        }
        Block::new(self, &input.scope, outer, Clause::Select).select(select, order_by, input.plan)
    }
}

impl<'b> Block<'b, '_> {
    fn select(
        mut self,
        select: &'b ast::Select,
        order_by: &[ast::SortKey],
        mut plan: Plan,
    ) -> Fallible<Relation> {
        for (name, window) in &select.windows {
            if self.named_windows.insert(name.key.clone(), window).is_some() {
                return Err(name.span.fault(format!("the window `{}` is defined twice", name.text)));
            }
        }
        self.spellings = matches!(select.group_by, GroupBy::Sets { .. }).then(FxHashMap::default);
        for (position, item) in select.items.iter().enumerate() {
            self.select_item(item, select.item_texts.get(position), rules::output(&plan))?;
            if self.outputs.bindings().len() > MAX_WIDTH {
                return Err(item.span.past_limit("columns in a select list", MAX_WIDTH));
            }
        }
        let grouping = self.group_by(&select.group_by, select.span)?;
        let mut tail = Tail::default();
        // Spark splits a select list with a window or a generator before it resolves these clauses.
        self.aliases_may_win =
            self.definitions.iter().any(|definition| !matches!(definition, Definition::Item(..)));
        if let Some(cond) = &select.having {
            if matches!(select.group_by, GroupBy::Sets { .. }) && !self.windows.is_empty() {
                // It then applies some conditions before the window, and others after it.
                return Err(cond.span.unsupported("HAVING between grouping sets and a window function"));
            }
            self.clause = Clause::Having;
            tail.having = Some(self.condition(cond, "HAVING")?);
            if self.reads_later_stage(tail.having.as_slice()) {
                return Err(cond
                    .span
                    .fault("HAVING cannot use a select item that holds a window function or a generator"));
            }
        }
        if let Some(cond) = &select.qualify {
            self.clause = Clause::Qualify;
            tail.qualify = Some(self.condition(cond, "QUALIFY")?);
            if self.windows.is_empty() {
                return Err(cond.span.fault("QUALIFY needs a window function, here or in the select list"));
            }
        }
        let aggregates = grouping.is_some() || select.having.is_some() || !self.aggregates.is_empty();
        (self.clause, self.aliases_may_win) = (Clause::OrderBy, false);
        for key in order_by {
            tail.order.extend(self.order_key(key, order_by.len() == 1)?);
            if !aggregates && !self.aggregates.is_empty() {
                return Err(key
                    .expr
                    .span
                    .fault("an aggregate function cannot order a query that does not aggregate"));
            }
        }
        tail.order_span = order_by.iter().map(|key| key.expr.span).reduce(Span::to).unwrap_or_default();
        if order_by.iter().any(|key| key.reach != Reach::AllRows) {
            tail.partition_keys =
                Some(order_by.iter().filter(|key| key.reach == Reach::Partitioning).count());
        }
        let aggregates = aggregates || !self.grouping_calls.is_empty();
        self.analyzer.add_mark(GROUPING_MARK * (u64::from(aggregates) + u64::from(select.distinct)));
        if aggregates {
            plan =
                self.aggregate(grouping.unwrap_or_else(|| Grouping::none(select.span)), &mut tail, plan)?;
        }
        let opaque = self.opaque_items(aggregates, &tail, select.span)?;
        self.leave_scalar_names_to_spark(rules::output(&plan));
        tail.hints = self.whole_hints(select, !aggregates && !select.distinct)?;
        if select.distinct {
            check_comparable(self.outputs.bindings(), "DISTINCT", select.span)?;
            check_complete(self.outputs.bindings(), select.span)?;
            self.order_by_outputs(&mut tail.order, rules::output(&plan), order_by)?;
        }
        let plan = self.lay_out(tail, &opaque, select, plan);
        Ok(Relation { plan, scope: self.outputs })
    }

    fn lay_out(&mut self, mut tail: Tail, opaque: &IdSet<Col>, select: &ast::Select, mut plan: Plan) -> Plan {
        plan = self.filtered(tail.having.take(), Vec::new(), plan);
        plan = self.opaque_selects(opaque, &tail, plan);
        let generated = self.defined_by(|definition| matches!(definition, Definition::Generate(_)));
        plan = self.filtered(None, generated, plan);
        if tail.qualify.is_some() {
            let windows = self.defined_by(|definition| matches!(definition, Definition::Window(..)));
            plan = self.filtered(tail.qualify.take(), windows, plan);
        }

        let outputs = self.outputs.cols();
        let wanted: IdSet<Col> = outputs.iter().chain(read_by(tail.above_select_list())).collect();
        let (below, items) = self.compute(wanted.iter().collect(), plan);
        plan = project(wanted.intersection(rules::output(&below)), items, below);
        if select.distinct {
            plan = Plan::Distinct(distinct_fields(self.outputs.bindings()), plan);
        }
        for (name, args) in tail.hints {
            plan = Plan::Hint(name, args, plan);
        }
        self.analyzer.place_plan(&plan, select.span);
        if let Some(count) = tail.partition_keys {
            let partition: Vec<Expr> = tail.order.drain(..count).map(|key| key.expr).collect();
            plan = Plan::Arrange(partition, tail.order, plan);
        } else if !tail.order.is_empty() {
            plan = Plan::Sort(tail.order, plan);
        }
        self.analyzer.place_plan(&plan, tail.order_span);
        project(outputs, Vec::new(), plan)
    }

    fn reads_later_stage(&self, exprs: &[Expr]) -> bool {
        let mut later = FxHashSet::default();
        for definition in &self.definitions {
            if !matches!(definition, Definition::Item(..))
                || definition.read().iter().any(|col| later.contains(col))
            {
                later.extend(definition.defined());
            }
        }
        read_by(exprs).iter().any(|col| later.contains(col))
    }

    fn defined_by(&self, wanted: impl Fn(&Definition) -> bool) -> Vec<Col> {
        self.definitions
            .iter()
            .filter(|definition| wanted(definition))
            .flat_map(Definition::defined)
            .collect()
    }

    /// Computes `wanted` and whatever `cond` reads, and then applies `cond`.
    pub(super) fn filtered(&mut self, cond: Option<Expr>, mut wanted: Vec<Col>, plan: Plan) -> Plan {
        let conds = cond.map(split_conjunction).unwrap_or_default();
        wanted.extend(read_by(&conds));
        if wanted.is_empty() && conds.is_empty() {
            return plan;
        }
        let (plan, items) = self.compute(wanted, plan);
        let plan = extended(plan, items);
        if conds.is_empty() { plan } else { Plan::Filter(conds, plan) }
    }

    /// `text` is what was typed for the item, if it was typed.
    fn select_item(
        &mut self,
        item: &ast::Expr,
        text: Option<&Option<ast::Excerpt>>,
        available: &IdSet<Col>,
    ) -> Fallible<()> {
        let (syntax, aliases) = match item.kind() {
            Syntax::Aliased(syntax, aliases) => (syntax, aliases.as_slice()),
            _ => (item, [].as_slice()),
        };
        let mut columns = match syntax.kind() {
            Syntax::Star { qualifier, except } => {
                for (expr, binding) in self.star(qualifier, except, syntax.span)? {
                    let col = self.column_for(expr, &binding.name.text, available);
                    self.outputs.push(Binding { col, ..binding });
                }
                return Ok(());
            }
            Syntax::Call(call) if self.is_generator(call, aliases)? => {
                let generated = self.generator(call, aliases)?;
                self.definitions.push(Definition::Generate(generated.clone()));
                generated.columns
            }
            _ => {
                self.unaliased.start_item();
                let mut column = self.single_item(syntax, aliases.first(), available)?;
                if let (Some(text), []) = (text, aliases) {
                    column.name_is_guessed = self.end_unaliased_item(syntax, text.as_ref());
                }
                vec![column]
            }
        };
        rename(&mut columns, aliases)?;
        if !aliases.is_empty() {
            self.aliases.extend(columns.iter().cloned());
        }
        self.outputs.extend(columns);
        Ok(())
    }

    fn single_item(
        &mut self,
        syntax: &ast::Expr,
        alias: Option<&Name>,
        available: &IdSet<Col>,
    ) -> Fallible<Binding> {
        let expr = self.expr(syntax)?;
        let name = alias.cloned().unwrap_or_else(|| Name::new(self.output_name(syntax), syntax.span));
        if name.text.len() > MAX_SCRIPT_BYTES {
            return Err(syntax
                .span
                .past_limit("bytes in the name of a column", MAX_SCRIPT_BYTES)
                .help("give it an alias"));
        }
        let data_type = rules::type_of(&expr).clone();
        let mut binding = Binding::new(self.column_for(expr, &name.text, available), data_type, name);
        if let (Syntax::Name(parts), None) = (syntax.kind(), alias)
            && let Some((column, _)) = self.input.find(parts)?.filter(|(column, _)| column.col == binding.col)
        {
            binding.qualifier = column.qualifier.clone();
        }
        Ok(binding)
    }

    /// A column that holds `expr`. One of an enclosing query is copied, as the input does not have it.
    fn column_for(&mut self, expr: Expr, label: &Str, available: &IdSet<Col>) -> Col {
        let col = match expr.kind() {
            ExprKind::Column { col, .. } if available.contains(*col) => return *col,
            ExprKind::Column { col, .. } if self.made.contains(col) => *col,
            _ => {
                let col = self.make_column();
                self.definitions.push(Definition::Item(col, expr));
                col
            }
        };
        self.labels.entry(col).or_insert_with(|| label.clone());
        col
    }

    /// The select item that an integer literal counts to, if `syntax` is one.
    pub(super) fn ordinal(&self, syntax: &ast::Expr) -> Fallible<Option<Expr>> {
        let Syntax::Literal(value) = syntax.kind() else { return Ok(None) };
        let Some(position) = value.as_i64().filter(|_| *value.data_type() == DataType::Int) else {
            return Ok(None);
        };
        let items = self.outputs.bindings();
        if self.unaliased.may_be_several_before(position) {
            let fault = syntax.span.unsupported("a position after a call of a function that is not declared");
            return Err(fault.help("give that call an alias"));
        }
        match usize::try_from(position - 1).ok().and_then(|index| items.get(index)) {
            Some(item) => Ok(Some(item.expr())),
            None => {
                let (clause, items) = (self.clause.name(), counted(items.len(), "column"));
                Err(syntax
                    .span
                    .fault(format!("{clause} {position} is not in the select list, which has {items}")))
            }
        }
    }

    /// One key, or for `ORDER BY ALL` one for each output.
    fn order_key(&mut self, key: &ast::SortKey, alone: bool) -> Fallible<Vec<SortKey>> {
        let all = key
            .expr
            .as_bare_name()
            .filter(|name| alone && key.reach == Reach::AllRows && &*name.key == "all");
        let exprs = match self.ordinal(&key.expr)? {
            Some(_) if key.reach == Reach::Partitioning => {
                return Err(key.expr.span.unsupported("a number in DISTRIBUTE BY or CLUSTER BY"));
            }
            Some(item) => vec![item],
            None if all.is_some_and(|name| matches!(self.find(std::slice::from_ref(name)), Ok(None))) => {
                self.outputs.visible().map(Binding::expr).collect()
            }
            None => vec![self.expr(&key.expr)?],
        };
        exprs.into_iter().map(|expr| sort_key(expr, key)).collect()
    }

    /// Above `DISTINCT` only the select list is left, so the keys must be functions of it.
    fn order_by_outputs(
        &self,
        order: &mut [SortKey],
        below: &IdSet<Col>,
        written: &[ast::SortKey],
    ) -> Fallible<()> {
        let outputs = self.outputs.cols();
        let items: FxHashMap<Expr, Expr> = (self.definitions.iter())
            .filter_map(|definition| match definition {
                Definition::Item(col, expr) if outputs.contains(*col) && !rules::columns(expr).is_empty() => {
                    Some((expr.clone(), Expr::Column(*col, rules::type_of(expr).clone())))
                }
                _ => None,
            })
            .collect();
        for (key, written) in order.iter_mut().zip(written) {
            key.expr = replace(&key.expr, &items);
            let is_lost = |col| !outputs.contains(col) && (below.contains(col) || self.made.contains(&col));
            if rules::columns(&key.expr).iter().any(is_lost) {
                return Err(written
                    .expr
                    .span
                    .fault("with SELECT DISTINCT, ORDER BY can use only the select list"));
            }
        }
        Ok(())
    }
}

pub(super) fn sort_key(expr: Expr, written: &ast::SortKey) -> Fallible<SortKey> {
    let data_type = rules::type_of(&expr);
    if !data_type.is_orderable() {
        return Err(written.expr.span.fault(format!("type mismatch: {data_type} has no order")));
    }
    Ok(SortKey { expr, descending: written.descending, nulls_first: written.nulls_first })
}
