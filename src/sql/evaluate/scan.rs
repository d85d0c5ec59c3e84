//! Reads a table, and hides the parts of nested columns that the scan does not ask for.

use std::sync::Arc;

use super::machine::{Evaluated, Machine, Scope};
use super::relation::Relation;
use crate::grow;
use crate::sql::rules::type_of;
use crate::sql::{Col, Datum, EvalError, Expr, ExprKind, Table, TableColumn, evaluate_constant};

/// One step from a value to a part of it.
enum Step {
    Field(i64),
    /// An index or a key. One that is not a constant could be any.
    Item(Option<Datum>),
}

impl Machine<'_> {
    pub fn scan(&self, table: &Table, columns: &[TableColumn], paths: &[Expr]) -> Evaluated<Relation> {
        let paths: Vec<(Col, Vec<Step>)> = paths.iter().map(steps).collect::<Evaluated<_>>()?;
        let read = |row: &[Datum], column: &TableColumn| {
            let stored =
                row.get(column.index as usize).ok_or_else(|| EvalError::unsupported("a short row"))?;
            let own = paths.iter().filter(|(col, _)| *col == column.col);
            let own: Vec<&[Step]> = own.map(|(_, steps)| steps.as_slice()).collect();
            Ok(if own.is_empty() { stored.clone() } else { visible(stored, &own) })
        };
        let mut rows = Vec::new();
        for row in self.stored_rows(table)?.iter() {
            rows.push(
                self.row(columns.iter().map(|column| read(row, column)).collect::<Evaluated<_>>()?, 0)?,
            );
        }
        self.relation(columns.iter().map(|column| column.col), rows)
    }

    fn range(&self, start: i64, end: i64, step: i64) -> Evaluated<Arc<[Vec<Datum>]>> {
        let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
        let within = numbers.take_while(|number| if step > 0 { *number < end } else { *number > end });
        within.map(|number| Ok(self.row(vec![Datum::Int(number)], 0)?.values)).collect()
    }

    fn stored_rows(&self, table: &Table) -> Evaluated<Arc<[Vec<Datum>]>> {
        match table.range_arguments() {
            Some(&[end]) => return self.range(0, end, 1),
            Some(&[start, end]) => return self.range(start, end, 1),
            Some(&[start, end, step, ..]) => return self.range(start, end, step),
            _ => {}
        }
        let evaluator = self.evaluator()?;
        if let Some(rows) = evaluator.given_rows.get(table.declared()).or(self.tables.borrow().get(table)) {
            return Ok(rows.clone());
        }
        let unknown = || EvalError::unsupported(format_args!("`{table}`, whose rows are not known"));
        let inserted = evaluator
            .catalog
            .known_rows(table)
            .ok_or_else(unknown)?
            .iter()
            .map(|row| self.exprs(row, &Scope::Root));
        let rows: Arc<[Vec<Datum>]> = inserted.collect::<Evaluated<_>>()?;
        for (position, column) in table.columns().iter().enumerate().filter(|(_, column)| column.not_null) {
            if rows.iter().any(|row| row.get(position).is_some_and(Datum::is_null)) {
                let message = format!("a NULL was inserted into `{}` of `{table}`", column.name);
                return Err(EvalError::new("NOT_NULL_ASSERT_VIOLATION", message));
            }
        }
        self.tables.borrow_mut().insert(table.clone(), rows.clone());
        Ok(rows)
    }
}

/// The column at which a path starts, and its steps from there.
fn steps(mut path: &Expr) -> Evaluated<(Col, Vec<Step>)> {
    let mut steps = Vec::new();
    loop {
        let step;
        (path, step) = match path.kind() {
            ExprKind::Column { col, .. } => return Ok((*col, steps.into_iter().rev().collect())),
            ExprKind::GetField { operand, index } => (operand, Step::Field(*index)),
            ExprKind::GetItem { operand, key } => {
                (operand, Step::Item(evaluate_constant(key).ok().map(|key| key.into_datum())))
            }
            _ if let Some((array, index)) = field_of_elements(path) => {
                steps.push(Step::Field(index));
                (array, Step::Item(None))
            }
            _ => return Err(EvalError::unsupported("a scan path that does not start at a column")),
        };
        steps.push(step);
    }
}

/// The array and the field's position, if this is `array.field`.
fn field_of_elements(path: &Expr) -> Option<(&Expr, i64)> {
    let ExprKind::Call { function, args, .. } = path.kind() else { return None };
    let ("[]", [array, name]) = (function.name(), &**args) else { return None };
    let name = evaluate_constant(name).ok()?;
    let fields = type_of(array).element()?.fields()?;
    Some((array, fields.iter().position(|field| Some(field.name.as_str()) == name.as_str())? as i64))
}

/// The value with NULL for each part that no path reaches. Arrays keep their length and maps their keys.
fn visible(value: &Datum, paths: &[&[Step]]) -> Datum {
    if paths.iter().any(|path| path.is_empty()) {
        return value.clone();
    }
    let part = |part: &Datum, key: &Datum| {
        let onward: Vec<&[Step]> = paths.iter().filter_map(|path| follow(path, key)).collect();
        if onward.is_empty() { Datum::Null } else { grow(|| visible(part, &onward)) }
    };
    let by_position =
        |items: &[Datum]| (0..).zip(items).map(|(at, item)| part(item, &Datum::Int(at))).collect();
    match value {
        Datum::Struct(fields) => Datum::Struct(by_position(fields)),
        Datum::Array(elements) => Datum::Array(by_position(elements)),
        Datum::Map(entries) => {
            Datum::Map(entries.iter().map(|(key, value)| (key.clone(), part(value, key))).collect())
        }
        other => other.clone(),
    }
}

/// What is left of a path inside the part at `key`, if the path enters that part.
fn follow<'a>(path: &'a [Step], key: &Datum) -> Option<&'a [Step]> {
    match path.split_first()? {
        (Step::Field(index), rest) => (*key == Datum::Int(*index)).then_some(rest),
        (Step::Item(wanted), rest) => {
            wanted.as_ref().is_none_or(|wanted| wanted.compare(key).is_eq()).then_some(rest)
        }
    }
}
