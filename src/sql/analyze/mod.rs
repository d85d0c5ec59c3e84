//! Syntax to typed plans: resolves names, makes Spark's implicit casts explicit, and names the output
//! columns as Spark does. Nothing is optimized or folded.
//!
//! The rules rely on the shape of the result. Each column is defined in one place. A plain column in a
//! select list keeps its identity, even under an alias, so names live only in a [`Scope`]. Conjunctions
//! are flat, and split into an operator's `conds`.

mod block;
mod call;
mod coerce;
mod conditions;
mod declare;
mod expr;
mod from;
mod generators;
mod grouping;
mod hints;
mod join;
mod lambda;
mod naming;
mod on_request;
mod opaque;
mod padding;
mod places;
mod query;
mod regroup;
mod scope;
mod seal;
mod select;
mod set_operations;
mod special;
mod star;
mod tables;
mod unaliased;
mod views;
mod window;
mod zone;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::declare::{Given, inserted_rows, view};
pub(crate) use self::on_request::{builtin_call, column_comparison, with_type};
#[cfg(feature = "cli")]
pub(crate) use self::places::Place;
pub(crate) use self::places::{Node, Places};
pub(crate) use self::scope::Relation;
use self::scope::{Scope, check_complete};
pub(crate) use self::tables::unknown_table;
use crate::sql::catalog::Purpose;
use crate::sql::error::{Fallible, Fault, Span};
use crate::sql::limits::{MAX_COLUMNS, MAX_EXPRESSION_NODES, MAX_PLAN_DEPTH, MAX_TABLE_READS};
use crate::sql::parse::ast;
use crate::sql::print::{RelationName, Wording};
use crate::sql::table::Lengths;
use crate::sql::{Catalog, Col, Expr, Item, Plan, Table, rules};
use crate::{IdSet, Str, Tree};

/// The state of one query's analysis.
pub(crate) struct Analyzer<'a> {
    catalog: &'a Catalog,
    columns: u32,
    volatile_calls: i64,
    expression_nodes: usize,
    /// The table reads so far, counting those of a common table expression at each use.
    reads: usize,
    /// The depth of each common table expression, by its id, with those that it reads written out.
    cte_depths: Vec<usize>,
    /// For each name, the common table expressions in scope, innermost last.
    ctes: FxHashMap<Str, Vec<query::CteInScope>>,
    views: views::Views,
    /// The columns that hold a `CHAR(n)` or a `VARCHAR(n)`. Comparisons pad the first.
    char_lengths: FxHashMap<Col, Lengths>,
    /// The columns that pass on a `COMMENT` or a `DEFAULT`, with its text.
    descriptions: FxHashMap<Col, Str>,
    /// The first call of a function such as `input_file_name`.
    reads_file_at: Option<Span>,
    /// Whether the result depends on the session's time zone. Known once the root is built.
    pub(crate) reads_time_zone: bool,
    /// The result's columns whose names only Spark knows, each with its position.
    pub(crate) guessed_names: Vec<(usize, Span)>,
    /// What the subqueries under analysis have read from the queries around them.
    outer_references: Vec<(Col, ast::Name)>,
    /// Their calls of aggregate functions that belong to the queries around them, with the column for each.
    outer_aggregates: Vec<(Col, Expr, Span)>,
    undeclared: IndexMap<Str, Span, FxBuildHasher>,
    /// `Some` if they are wanted.
    pub(crate) places: Option<Places>,
    opens_items: bool,
    /// The first select item that is kept as it was typed.
    pub(crate) typed_item: Option<Span>,
    /// The names of its subqueries, if it will be printed for people, and the sum of the marks that identify them.
    pub(crate) wording: Option<Wording>,
    marks: u64,
}

/// What only the user's rules need of an analysis.
#[derive(Clone, Copy, Default)]
pub(crate) struct Requests {
    /// The place of each node in the text.
    pub(crate) places: bool,
    /// That a select item whose name only Spark knows be an expression like any other, under a guessed name.
    pub(crate) open_items: bool,
}

/// What a subquery sees of the queries around it.
pub(crate) struct Enclosing<'a> {
    /// Searched in order.
    scopes: &'a [&'a Scope],
    outer: Outer<'a>,
}

pub(crate) type Outer<'a> = Option<&'a Enclosing<'a>>;

impl<'a> Analyzer<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        Analyzer {
            catalog,
            columns: 0,
            volatile_calls: 0,
            expression_nodes: 0,
            reads: 0,
            cte_depths: Vec::new(),
            ctes: FxHashMap::default(),
            views: views::Views::default(),
            char_lengths: FxHashMap::default(),
            descriptions: FxHashMap::default(),
            reads_file_at: None,
            reads_time_zone: false,
            guessed_names: Vec::new(),
            outer_references: Vec::new(),
            outer_aggregates: Vec::new(),
            undeclared: IndexMap::default(),
            places: None,
            opens_items: false,
            typed_item: None,
            wording: (catalog.purpose == Purpose::Script).then(Wording::default),
            marks: 0,
        }
    }

    pub(crate) fn with_requests(self, requests: Requests) -> Self {
        Analyzer { places: requests.places.then(Places::default), opens_items: requests.open_items, ..self }
    }

    pub(crate) fn root(&mut self, relation: Relation, span: Span) -> Fallible<Plan> {
        self.check_size(&relation.plan, span)?;
        check_complete(relation.scope.visible(), span)?;
        // Spark refuses one above a join, which a subquery may become.
        if let Some(span) = self.reads_file_at.filter(|_| self.reads > 1) {
            return Err(span.unsupported("the name of the input file, in a query that reads several tables"));
        }
        if !self.cte_depths.is_empty() && self.inlined_depth(&relation.plan) > MAX_PLAN_DEPTH {
            return Err(too_deep(span));
        }
        let guessed = relation.scope.visible().enumerate().filter(|(_, column)| column.name_is_guessed);
        self.guessed_names = guessed.map(|(position, column)| (position, column.name.span)).collect();
        let plan = Plan::Query(relation.scope.fields(), relation.plan);
        self.place_plan(&plan, span);
        let zoned = self.in_session_zone(&plan);
        self.carry_places(Node::Plan(plan), Node::Plan(zoned.clone()));
        Ok(zoned)
    }

    pub(crate) fn lone_expression(&mut self, table: &Table, syntax: &ast::Expr) -> Fallible<Expr> {
        let scope = self.scan(table).scope;
        let expr =
            block::Block::new(self, &scope, None, block::Clause::Plain("a lone expression")).expr(syntax)?;
        Ok(self.in_session_zone(&expr))
    }

    pub(crate) fn into_warnings(self) -> impl Iterator<Item = Fault> {
        self.undeclared.into_iter().map(|(name, span)| {
            span.fault(format!(
                "the function `{name}` is not declared, so its calls, and what is computed from them, are left as they are"
            ))
            .help("declare it with CREATE FUNCTION")
            .suggest(&name, call::function_names())
        })
    }

    fn fresh(&mut self) -> Col {
        self.columns += 1;
        Col(self.columns - 1)
    }

    /// A new column for the values of `source`.
    fn fresh_like(&mut self, source: Col) -> Col {
        let col = self.fresh();
        self.pass_on(source, col);
        col
    }

    /// Gives a column what Spark attaches to `source`.
    fn pass_on(&mut self, source: Col, col: Col) {
        self.char_lengths.extend(self.char_lengths.get(&source).cloned().map(|lengths| (col, lengths)));
        self.descriptions.extend(self.descriptions.get(&source).cloned().map(|text| (col, text)));
    }

    /// What tells this call of a volatile function from all others.
    fn occurrence(&mut self) -> i64 {
        self.volatile_calls += 1;
        self.volatile_calls - 1
    }

    fn add_mark(&mut self, mark: u64) {
        self.marks = self.marks.wrapping_add(mark);
    }

    /// Names what was analyzed since `marks` was `before`.
    fn note_name(&mut self, before: u64, name: RelationName) {
        if let Some(wording) = &mut self.wording {
            wording.name(self.marks.wrapping_sub(before), name);
        }
    }

    fn count_reads(&mut self, reads: usize, span: Span) -> Fallible<()> {
        self.reads = self.reads.saturating_add(reads);
        if self.reads > MAX_TABLE_READS {
            let fault = span.past_limit("table reads", MAX_TABLE_READS);
            return Err(fault.help("a view or a common table expression counts at each use"));
        }
        Ok(())
    }

    fn count_nodes(&mut self, nodes: usize, span: Span) -> Fallible<()> {
        self.expression_nodes = self.expression_nodes.saturating_add(nodes);
        if self.expression_nodes > MAX_EXPRESSION_NODES {
            return Err(span.past_limit("expression nodes", MAX_EXPRESSION_NODES));
        }
        Ok(())
    }

    fn check_size(&self, plan: &Plan, span: Span) -> Fallible<()> {
        if plan.depth() > MAX_PLAN_DEPTH {
            return Err(too_deep(span));
        }
        if self.columns as usize > MAX_COLUMNS {
            return Err(span.past_limit("columns", MAX_COLUMNS));
        }
        Ok(())
    }
}

fn too_deep(span: Span) -> Fault {
    span.past_limit("levels in the plan", MAX_PLAN_DEPTH)
}

/// A projection, unless it would change nothing.
fn project(keep: IdSet<Col>, items: Vec<Item>, input: Plan) -> Plan {
    if items.is_empty() && keep == *rules::output(&input) { input } else { Plan::Project(keep, items, input) }
}

/// "1 column", "2 columns".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
