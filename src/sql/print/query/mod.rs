//! A plan as one Spark SQL query.
//!
//! The query must do what the plan does, where the plan does it, even on a Spark that does not optimize
//! it: a scan's filter stands directly on the table, a join's condition in its `ON`, and nothing is read
//! or evaluated twice.
//!
//! The writer goes up the plan with one open `SELECT`, a `Block`. An operator becomes a clause of that
//! block if the clause takes effect after all those in use. Otherwise the block is closed as a derived
//! table, and a new one reads from it.

mod block;
mod copies;
mod hints;
mod names;
mod operators;
mod relations;
mod text;
mod values;
mod wording;

use std::mem;

use rustc_hash::FxHashMap;

use super::Labels;
use super::identifier::quoted;
use crate::Str;
use crate::grow;
use crate::sql::rules::output;
use crate::sql::table::Lengths;
use crate::sql::{Branch, Col, Cte, CteId, Expr, Field, Plan, PlanKind};
use crate::{IdSet, Tree};
use block::{Shape, Written};
pub(crate) use hints::is_join_hint;
use names::Names;
use text::{Text, TextId, Texts};
use values::{Slot, SlotId};
pub(crate) use wording::{GROUPING_MARK, RelationName, Wording, table_mark};

impl Plan {
    /// The plan as one Spark SQL query with the same rows, order, column names and types.
    ///
    /// SQL cannot select nothing, so a plan without columns gets a constant one.
    ///
    /// ```
    /// let plan = treewright::sql::plan("CREATE TABLE t (a INT)", "select * from t where a > 1")?;
    /// assert_eq!(plan.to_sql(), "SELECT a\nFROM t\nWHERE a > 1");
    /// # Ok::<(), treewright::sql::SqlError>(())
    /// ```
    pub fn to_sql(&self) -> String {
        self.printed(None).sql
    }

    /// With a `wording`, it is for people: in the query's own names, and in short lines.
    pub(crate) fn printed(&self, wording: Option<&Wording>) -> Printed {
        let mut writer = Writer {
            wording: wording.cloned().unwrap_or_default(),
            labels: Labels::of(self),
            names: Names::of(self),
            unpadded: unpadded(self),
            ..Writer::default()
        };
        let shared = wording.and_then(|wording| copies::shared(self, wording));
        let query = match shared.as_ref().unwrap_or(self).kind() {
            PlanKind::Query { columns, input } => {
                let names: Vec<Str> = columns.iter().map(|field| field.name.clone()).collect();
                writer.statement(input, &cols_of(columns), &names, Role::Result)
            }
            _ => {
                let cols: Vec<Col> = output(self).iter().collect();
                let names = writer.names_for(&cols);
                writer.statement(self, &cols, &names, Role::Result)
            }
        };
        Printed {
            sql: writer.texts.render(query, wording.is_some()),
            left_to_spark: writer.left_to_spark,
            guesses_width: writer.guesses_width,
        }
    }
}

/// A query's text, and what in it may differ from the query that was typed.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) struct Printed {
    pub(crate) sql: String,
    /// The positions of the columns that get their names from Spark, as they did in the query.
    pub(crate) left_to_spark: Vec<usize>,
    /// Whether one alias was given to what may be several columns.
    pub(crate) guesses_width: bool,
}

/// What is read of a query.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Its rows in their order, and its names.
    Result,
    /// The first branch of a set operation that is the result.
    NamesResult,
    /// A later branch, whose names nothing reads.
    Branch,
    /// A relation, whose columns are read by name.
    Relation,
}

/// If the plan reads a column that may hold a `CHAR`, the other columns that it reads. Any computed one may copy that.
fn unpadded(plan: &Plan) -> Option<IdSet<Col>> {
    let (mut reads_char, mut others) = (false, Vec::new());
    plan.for_each(|node: &Plan| {
        let PlanKind::Scan { table, columns, .. } = node.kind() else { return };
        for column in columns {
            match table.columns().get(column.index as usize).map(|declared| &declared.lengths) {
                None | Some(Lengths::None | Lengths::Varchar(_)) => others.push(column.col),
                Some(_) => reads_char = true,
            }
        }
    });
    reads_char.then(|| others.into_iter().collect())
}

#[derive(Default)]
struct Writer {
    unpadded: Option<IdSet<Col>>,
    labels: Labels,
    wording: Wording,
    /// The sum of the marks of all that was written so far.
    marks: u64,
    names: Names,
    texts: Texts,
    slots: Vec<Slot>,
    /// The value that each column has so far.
    bound: FxHashMap<Col, SlotId>,
    /// How many subquery expressions enclose what is being written.
    level: usize,
    /// The `WITH` clause of the statement or the subquery expression being written.
    with: Text,
    /// The name of each common table expression, those of its columns, and its signature.
    ctes: FxHashMap<CteId, (Str, Vec<Str>, u64)>,
    /// The values that were computed only to give them a name.
    renamed: FxHashMap<(Str, Expr), SlotId>,
    left_to_spark: Vec<usize>,
    guesses_width: bool,
}

/// A set operation, as SQL sees it.
struct SetOperation<'a> {
    keyword: &'static str,
    shape: Shape,
    columns: &'a [Field],
    branches: Vec<&'a Branch>,
}

impl<'a> SetOperation<'a> {
    fn of(plan: &'a Plan) -> Option<Self> {
        let (keyword, shape, columns, branches) = match plan.kind() {
            PlanKind::Union { columns, branches } if !branches.is_empty() => {
                ("UNION ALL", Shape::UnionOrExcept, columns, branches.iter().collect())
            }
            PlanKind::Distinct { columns: distinct, input } => match input.kind() {
                PlanKind::Union { columns, branches }
                    if branches.len() > 1 && cols_of(distinct) == cols_of(columns) =>
                {
                    ("UNION", Shape::UnionOrExcept, columns, branches.iter().collect())
                }
                _ => return None,
            },
            PlanKind::Intersect { all, columns, left, right } => (
                if *all { "INTERSECT ALL" } else { "INTERSECT" },
                Shape::Intersect,
                columns,
                vec![left, right],
            ),
            PlanKind::Except { all, columns, left, right } => {
                (if *all { "EXCEPT ALL" } else { "EXCEPT" }, Shape::UnionOrExcept, columns, vec![left, right])
            }
            _ => return None,
        };
        Some(SetOperation { keyword, shape, columns, branches })
    }
}

impl Writer {
    /// A query, after a `WITH` clause that holds all common table expressions inside it.
    fn statement(&mut self, plan: &Plan, cols: &[Col], names: &[Str], role: Role) -> TextId {
        let enclosing = mem::take(&mut self.with);
        let query = self.query(plan, cols, names, role);
        let mut text = mem::replace(&mut self.with, enclosing);
        if !text.is_empty() {
            text.line();
        }
        text.part(query.text);
        self.texts.add(text)
    }

    /// A query that may read the columns around it, and the names that it gives to `cols`.
    fn subquery(&mut self, plan: &Plan, cols: &[Col]) -> (TextId, Vec<Str>) {
        let names = self.names_for(cols);
        self.level += 1;
        let query = self.statement(plan, cols, &names, Role::Relation);
        self.level -= 1;
        (query, names)
    }

    /// A query that returns `cols` under `names`.
    fn query(&mut self, plan: &Plan, cols: &[Col], names: &[Str], role: Role) -> Written {
        grow(|| {
            if let PlanKind::With { ctes, input } = plan.kind() {
                self.define_ctes(ctes);
                return self.query(input, cols, names, role);
            }
            match SetOperation::of(plan) {
                Some(operation) if cols_of(operation.columns) == cols => {
                    self.set_operation(&operation, names, role)
                }
                _ => {
                    let block = self.block(plan);
                    let list = cols.iter().map(|&col| self.slot_of(col)).zip(names.iter().cloned()).collect();
                    self.finish(block, list, role)
                }
            }
        })
    }

    fn set_operation(&mut self, operation: &SetOperation, names: &[Str], role: Role) -> Written {
        let (mut text, mut nesting) = (Text::default(), 0);
        for (i, branch) in operation.branches.iter().enumerate() {
            let (query, bare) = if i == 0 {
                let role = if role == Role::Result { Role::NamesResult } else { role };
                let query = self.query(&branch.plan, &branch.cols, names, role);
                (query, query.shape >= operation.shape)
            } else {
                text.line().push(operation.keyword).line();
                let names = self.names_for(&branch.cols);
                let query = self.query(&branch.plan, &branch.cols, &names, Role::Branch);
                (query, query.shape == Shape::Select)
            };
            let _ = if bare { text.part(query.text) } else { text.nested(query.text) };
            nesting = nesting.max(query.nesting + usize::from(!bare));
        }
        Written { text: self.texts.add(text), shape: operation.shape, nesting }
    }

    fn define_ctes(&mut self, ctes: &[Cte]) {
        for cte in ctes {
            let names = self.names_for(&cte.cols);
            let around = mem::take(&mut self.marks);
            let query = self.query(&cte.plan, &cte.cols, &names, Role::Relation);
            let signature = mem::replace(&mut self.marks, around);
            self.wording.mark_defined(signature);
            let name = self.add_cte(&cte.name, query.text);
            self.ctes.insert(cte.id, (name, names, signature));
        }
    }

    fn add_cte(&mut self, wish: &str, query: TextId) -> Str {
        let name = self.names.cte(wish);
        let start = if self.with.is_empty() { "WITH " } else { ", " };
        self.with.push(start).push(&quoted(&name)).push(" AS ").nested(query);
        name
    }

    /// Distinct names for these columns.
    fn names_for(&mut self, cols: &[Col]) -> Vec<Str> {
        let labels: Vec<Str> = cols.iter().map(|&col| self.labels.base(col)).collect();
        self.names.columns(labels.iter().map(|label| &**label))
    }
}

fn cols_of(fields: &[Field]) -> Vec<Col> {
    fields.iter().map(|field| field.col).collect()
}
