//! The invariants of a plan: what the analyzer establishes, and every rule must keep.

mod expr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::grow;
use crate::sql::print::Labels;
use crate::sql::rules::{columns, output, type_of};
use crate::sql::{
    Branch, Col, Cte, CteId, DataType, Expr, ExprKind, Field, Generator, Item, JoinKind, Plan, PlanKind,
    Table, TableColumn,
};
use crate::{IdSet, List, Tree};

/// Why a plan is not well formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidPlan(String);

impl std::fmt::Display for InvalidPlan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InvalidPlan {}

/// Checks that a plan is well formed.
///
/// Every column is defined once, and is used only where it is in scope and with the type it was defined
/// with. Operands have the types that their operator needs. Aggregate and window calls stand only at the top
/// of their operator's items, and no nondeterministic call has a copy.
///
/// # Errors
/// The first breach, with the operator in which it lies.
pub fn validate(plan: &Plan) -> Result<(), InvalidPlan> {
    let body = match plan.kind() {
        PlanKind::Query { input, .. } => input,
        _ => plan,
    };
    let mut validator = Validator::default();
    let checked = validator.plan(body).and_then(|()| match plan.kind() {
        PlanKind::Query { columns, input } => validator.fields(columns, input).map_err(|b| b.at(plan)),
        _ => Ok(()),
    });
    checked.map_err(|breach| {
        let labels = Labels::of(plan);
        let subject = match &breach.subject {
            Subject::Operator => "the operator".to_owned(),
            Subject::Column(col) => format!("column {}", labels.column(*col)),
            Subject::Expr(expr) => format!("`{}`", labels.expr(expr)),
        };
        let operator = labels.node(breach.operator.as_ref().unwrap_or(plan));
        InvalidPlan(format!("{subject} {}, in `{operator}`", breach.problem))
    })
}

type Checked = Result<(), Breach>;

struct Breach {
    subject: Subject,
    problem: String,
    operator: Option<Plan>,
}

enum Subject {
    Operator,
    Column(Col),
    Expr(Expr),
}

impl Subject {
    fn fails(self, problem: impl Into<String>) -> Checked {
        Err(Breach { subject: self, problem: problem.into(), operator: None })
    }
}

impl Breach {
    /// Places the breach in `operator`, unless it lies further down.
    fn at(mut self, operator: &Plan) -> Breach {
        self.operator.get_or_insert_with(|| operator.clone());
        self
    }
}

fn require(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Subject::Operator.fails(problem) }
}

/// Whether two types are one. The type of an undeclared function's result goes with any.
fn agree(a: &DataType, b: &DataType) -> bool {
    let unknown = |data_type: &DataType| data_type.contains(|part| *part == DataType::Unknown);
    a == b || unknown(a) || unknown(b)
}

#[derive(Default)]
struct Validator {
    types: FxHashMap<Col, DataType>,
    /// The columns that enclosing queries offer to the subquery being checked.
    outer: IdSet<Col>,
    /// The column types of the common table expressions in scope.
    ctes: FxHashMap<CteId, Vec<DataType>>,
    defined_ctes: FxHashSet<CteId>,
    occurrences: FxHashSet<i64>,
}

impl Validator {
    fn plan(&mut self, plan: &Plan) -> Checked {
        grow(|| match plan.kind() {
            PlanKind::With { ctes, input } => self.with(ctes, input),
            PlanKind::LateralJoin { left, right, .. } => {
                self.plan(left)?;
                self.subquery(right, &[], output(left))?;
                self.operator(plan)
            }
            _ => {
                plan.children::<Plan>().into_iter().try_for_each(|input| self.plan(input))?;
                self.operator(plan)
            }
        })
        .map_err(|breach| breach.at(plan))
    }

    /// Checks an operator whose inputs are already checked.
    fn operator(&mut self, plan: &Plan) -> Checked {
        match plan.kind() {
            PlanKind::Query { .. } => require(false, "is not at the root"),
            PlanKind::Scan { table, columns, conds, paths } => {
                self.scan_columns(table, columns)?;
                self.conditions(conds, output(plan))?;
                paths.iter().try_for_each(|path| self.path(path, output(plan)))
            }
            PlanKind::Values { columns, rows } => self.rows(columns, rows, &IdSet::default()),
            PlanKind::Empty { columns } => self.define_fields(columns),
            PlanKind::Filter { conds, input } => self.conditions(conds, output(input)),
            PlanKind::Project { keep, items, input } | PlanKind::OpaqueSelect { keep, items, input } => {
                kept(keep, input)?;
                items.iter().try_for_each(|item| self.item(item, output(input)))
            }
            PlanKind::Join { kind, left, right, conds } => {
                let sees_both = !matches!(kind, JoinKind::LeftSemi | JoinKind::LeftAnti);
                if sees_both {
                    self.conditions(conds, output(plan))
                } else {
                    self.conditions(conds, &output(left).union(output(right)))
                }
            }
            PlanKind::LateralJoin { conds, .. } => self.conditions(conds, output(plan)),
            PlanKind::Hint { args, input, .. } => args.iter().try_for_each(|arg| match arg.kind() {
                ExprKind::Literal { .. } | ExprKind::Column { .. } => self.scalar(arg, output(input)),
                _ => Subject::Expr(arg.clone()).fails("is neither a literal nor a column"),
            }),
            PlanKind::Arrange { partition, order, input } => {
                let mut keys = partition.iter().chain(order.iter().map(|key| &key.expr));
                keys.try_for_each(|key| self.scalar(key, output(input)))
            }
            PlanKind::Aggregate { keys, aggregates, input } => {
                self.aggregate(keys, aggregates, output(input))
            }
            PlanKind::Distinct { columns, input } => self.fields(columns, input),
            PlanKind::Window { items, partition, order, input } => {
                let mut keys = partition.iter().chain(order.iter().map(|key| &key.expr));
                keys.try_for_each(|key| self.scalar(key, output(input)))?;
                items.iter().try_for_each(|item| match item.expr.kind() {
                    ExprKind::WindowCall { .. } => self.call_item(item, output(input)),
                    _ => Subject::Expr(item.expr.clone()).fails("is not a window call"),
                })
            }
            PlanKind::Expand { keep, columns, rows, input } => {
                kept(keep, input)?;
                self.rows(columns, rows, output(input))
            }
            PlanKind::Generate { generator: Generator::Function, argument, columns, input, .. } => {
                let (ExprKind::Call { args, .. } | ExprKind::Volatile { args, .. }) = argument.kind() else {
                    return Subject::Expr(argument.clone()).fails("is not a call of a generator");
                };
                args.iter().try_for_each(|arg| self.scalar(arg, output(input)))?;
                self.define_fields(columns)
            }
            PlanKind::Generate { generator, argument, columns, input, .. } => {
                self.scalar(argument, output(input))?;
                if *type_of(argument) != DataType::Unknown {
                    let types = generated_types(*generator, type_of(argument));
                    require(types.is_some(), "cannot generate rows from an argument of that type")?;
                    same_types(columns, types.iter().flatten())?;
                }
                self.define_fields(columns)
            }
            PlanKind::Sort { keys, input } => {
                keys.iter().try_for_each(|key| self.scalar(&key.expr, output(input)))
            }
            PlanKind::Limit { count, .. } | PlanKind::Offset { count, .. } => {
                require(*count >= 0, "has a negative count")
            }
            PlanKind::Union { columns, branches } => self.set_operation(columns, branches),
            PlanKind::Intersect { columns, left, right, .. }
            | PlanKind::Except { columns, left, right, .. } => self.set_operation(columns, [left, right]),
            PlanKind::CteRef { id, columns } => {
                let Some(types) = self.ctes.get(id) else {
                    return require(false, "reads a common table expression that is not in scope");
                };
                same_types(columns, types)?;
                self.define_fields(columns)
            }
            PlanKind::SubqueryAlias { .. } | PlanKind::With { .. } => Ok(()),
        }
    }

    fn with(&mut self, ctes: &[Cte], input: &Plan) -> Checked {
        for cte in ctes {
            self.plan(&cte.plan)?;
            require(self.defined_ctes.insert(cte.id), "defines a common table expression a second time")?;
            let distinct: IdSet<Col> = cte.cols.iter().copied().collect();
            require(distinct.len() == cte.cols.len(), "lists a column of a common table expression twice")?;
            let types = self.returned_types(&cte.cols, &cte.plan)?;
            self.ctes.insert(cte.id, types);
        }
        self.plan(input)?;
        for cte in ctes {
            self.ctes.remove(&cte.id);
        }
        Ok(())
    }

    fn define(&mut self, col: Col, data_type: &DataType) -> Checked {
        match self.types.insert(col, data_type.clone()) {
            None => Ok(()),
            Some(_) => Subject::Column(col).fails("is defined twice"),
        }
    }

    fn define_fields(&mut self, fields: &[Field]) -> Checked {
        fields.iter().try_for_each(|field| self.define(field.col, &field.data_type))
    }

    fn scan_columns(&mut self, table: &Table, columns: &[TableColumn]) -> Checked {
        columns.iter().try_for_each(|column| {
            match usize::try_from(column.index).ok().and_then(|index| table.columns().get(index)) {
                Some(declared) => self.define(column.col, &declared.data_type),
                None => require(false, "reads a column that the table lacks"),
            }
        })
    }

    /// A nested path is a chain of extractions from one of the scan's columns.
    fn path(&mut self, path: &Expr, scanned: &IdSet<Col>) -> Checked {
        let mut root = path;
        loop {
            root = match root.kind() {
                ExprKind::GetField { operand, .. } | ExprKind::GetItem { operand, .. } => operand,
                ExprKind::Call { function, args, .. }
                    if let ("[]", [array, _]) = (function.name(), &**args) =>
                {
                    array
                }
                _ => break,
            };
        }
        if !matches!(root.kind(), ExprKind::Column { .. }) || !columns(path).is_subset(scanned) {
            return Subject::Expr(path.clone()).fails("is not a path into a column of the scan");
        }
        self.scalar(path, scanned)
    }

    fn item(&mut self, item: &Item, input: &IdSet<Col>) -> Checked {
        self.scalar(&item.expr, input)?;
        self.define(item.col, type_of(&item.expr))
    }

    fn call_item(&mut self, item: &Item, input: &IdSet<Col>) -> Checked {
        self.operands_and_types(&item.expr, input)?;
        self.define(item.col, type_of(&item.expr))
    }

    fn aggregate(&mut self, keys: &[Item], aggregates: &[Item], input: &IdSet<Col>) -> Checked {
        let mut passed_on = FxHashSet::default();
        for key in keys {
            let is_own_column = matches!(key.expr.kind(), ExprKind::Column { col, .. } if *col == key.col);
            if is_own_column && input.contains(key.col) && passed_on.insert(key.col) {
                self.scalar(&key.expr, input)?;
            } else {
                self.item(key, input)?;
            }
        }
        aggregates.iter().try_for_each(|item| match item.expr.kind() {
            ExprKind::AggregateCall { .. } => self.call_item(item, input),
            _ => Subject::Expr(item.expr.clone()).fails("is not an aggregate call"),
        })
    }

    fn rows(&mut self, columns: &[Field], rows: &[List<Expr>], input: &IdSet<Col>) -> Checked {
        for row in rows {
            row.iter().try_for_each(|value| self.scalar(value, input))?;
            same_types(columns, row.iter().map(type_of))?;
        }
        self.define_fields(columns)
    }

    fn set_operation<'a>(
        &mut self,
        columns: &[Field],
        branches: impl IntoIterator<Item = &'a Branch>,
    ) -> Checked {
        for branch in branches {
            same_types(columns, &self.returned_types(&branch.cols, &branch.plan)?)?;
        }
        self.define_fields(columns)
    }

    /// Checks that `plan` returns these columns, with these types.
    fn fields(&self, fields: &[Field], plan: &Plan) -> Checked {
        let cols: Vec<Col> = fields.iter().map(|field| field.col).collect();
        same_types(fields, &self.returned_types(&cols, plan)?)
    }

    fn returned_types(&self, cols: &[Col], plan: &Plan) -> Result<Vec<DataType>, Breach> {
        if let Some(&missing) = cols.iter().find(|&&col| !output(plan).contains(col)) {
            Subject::Column(missing).fails("is not returned by the input")?;
        }
        Ok(cols.iter().map(|col| self.types[col].clone()).collect())
    }
}

fn kept(keep: &IdSet<Col>, input: &Plan) -> Checked {
    match keep.difference(output(input)).iter().next() {
        Some(missing) => Subject::Column(missing).fails("is kept, but not returned by the input"),
        None => Ok(()),
    }
}

fn same_types<'a>(fields: &[Field], types: impl IntoIterator<Item = &'a DataType>) -> Checked {
    let mut types = types.into_iter();
    for field in fields {
        match types.next() {
            None => return Subject::Column(field.col).fails("gets no value"),
            Some(actual) if !agree(&field.data_type, actual) => {
                let problem = format!("is declared {}, but its values are {actual}", field.data_type);
                return Subject::Column(field.col).fails(problem);
            }
            Some(_) => {}
        }
    }
    require(types.next().is_none(), "has more values than columns")
}

fn generated_types(generator: Generator, argument: &DataType) -> Option<Vec<DataType>> {
    let parts = || match argument.entry() {
        Some((key, value)) => Some(vec![key.clone(), value.clone()]),
        None => Some(vec![argument.element()?.clone()]),
    };
    match generator {
        Generator::Function => None,
        Generator::Explode => parts(),
        Generator::PosExplode => Some([vec![DataType::Int], parts()?].concat()),
        Generator::Inline => {
            Some(argument.element()?.fields()?.iter().map(|f| f.data_type.clone()).collect())
        }
    }
}
