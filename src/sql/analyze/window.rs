//! Resolves window functions and their frames.

use super::block::{Block, Clause, Definition, WindowedCall};
use super::seal::has_unknown_type;
use super::select::sort_key;
use crate::sql::error::{Fallible, Span};
use crate::sql::parse::ast::{self, Bound, Over};
use crate::sql::rules::{self, type_of};
use crate::sql::{
    DataType, Expr, Frame, FrameBound, FrameUnits, Function, FunctionKind, SortKey, Value, When,
};

impl<'b> Block<'b, '_> {
    pub(super) fn window_call(
        &mut self,
        function: Function,
        call: &ast::Call,
        over: &Over,
        span: Span,
    ) -> Fallible<Expr> {
        let refusal = match self.clause {
            _ if self.in_aggregate => Some("inside an aggregate function".to_owned()),

            Clause::Select | Clause::Qualify | Clause::OrderBy if call.distinct => {
                Some("with DISTINCT".to_owned())
            }
            Clause::Select | Clause::Qualify | Clause::OrderBy => None,
            clause => Some(format!("in {}", clause.name())),
        };
        if let Some(place) = refusal {
            return Err(span.fault(format!("a window function cannot be used {place}")));
        }

        let window = self.window(over)?;

        let mut args = self.aggregate_arguments(&function, call, span)?;
        if matches!(function.name(), "rank" | "dense_rank" | "percent_rank") {
            // Spark accepts arguments, and ranks by the window's order whatever they are.
            args.clear();
        }
        if let Some(filter) = &call.filter {
            if !call.within_group.is_empty() || call.respect_nulls {
                return Err(filter.span.unsupported("FILTER together with another clause, over a window"));
            }
            args = self.filtered_arguments(&function, args, filter)?;
        }
        let (function, args, data_type) = self.with_clauses(function, args, call, span)?;
        let partition = self.exprs(&window.partition)?;
        let order: Vec<SortKey> =
            window.order.iter().map(|key| sort_key(self.expr(&key.expr)?, key)).collect::<Fallible<_>>()?;
        if function.needs_order() && order.is_empty() {
            return Err(span.fault(format!("`{}` needs a window with ORDER BY", call.name.text)));
        }
        let mut frame = match &window.frame {
            Some(frame) if function.takes_frame() => self.frame(frame, &order, span)?,
            // Spark lets a ranking function spell out the frame that it has anyway.
            Some(ast::Frame { rows: true, start: Bound::UnboundedPreceding, end: Bound::CurrentRow })
                if !matches!(function.name(), "lag" | "lead") =>
            {
                Frame::default_for(true)
            }
            Some(_) => return Err(span.fault(format!("`{}` does not take a window frame", call.name.text))),
            None => Frame::default_for(!order.is_empty()),
        };

        if call.ignore_nulls && function.kind() == FunctionKind::Window {
            if !matches!(function.name(), "lag" | "lead" | "nth_value") {
                return Err(span.fault(format!("`{}` does not take IGNORE NULLS", call.name.text)));
            }
            frame = frame.ignoring_nulls(true);
        }

        let call = Expr::WindowCall(function, args, data_type.clone(), frame);
        self.analyzer.place_expr(&call, span);
        let windowed = WindowedCall { call, partition: partition.into(), order: order.into() };
        let col = self.windows.get(&windowed).copied().unwrap_or_else(|| {
            let col = self.make_column();
            self.definitions.push(Definition::Window(col, windowed.clone()));
            col
        });
        self.windows.insert(windowed, col);
        Ok(Expr::Column(col, data_type))
    }

    /// A window call has no filter of its own, but most aggregates skip a row whose argument is NULL.
    fn filtered_arguments(
        &mut self,
        function: &Function,
        mut args: Vec<Expr>,
        filter: &ast::Expr,
    ) -> Fallible<Vec<Expr>> {
        if !function.ignores_nulls() || has_unknown_type(&args) {
            return Err(filter.span.unsupported(&format!("FILTER on `{function}` over a window")));
        }
        if args.is_empty() {
            args.push(Expr::Literal(1.into()));
        }
        let null = Expr::Literal(Value::null(type_of(&args[0]).clone()));
        args[0] =
            Expr::Case([When { cond: self.condition(filter, "FILTER")?, value: args[0].clone() }], null);
        Ok(args)
    }

    /// Follows names to a window's definition.
    pub(super) fn window<'w>(&self, mut over: &'w Over) -> Fallible<&'w ast::Window>
    where
        'b: 'w,
    {
        let mut steps = 0;
        loop {
            let name = match over {
                Over::Spec(window) => return Ok(window),
                Over::Named(name) => name,
            };
            over = self.named_windows.get(&name.key).ok_or_else(|| {
                let fault = name.span.fault(format!("unknown window `{}`", name.text));
                fault.suggest(&name.key, self.named_windows.keys().map(|known| &**known))
            })?;
            steps += 1;
            if steps > self.named_windows.len() {
                return Err(name.span.fault(format!("the window `{}` is defined by itself", name.text)));
            }
        }
    }

    fn frame(&mut self, frame: &ast::Frame, order: &[SortKey], span: Span) -> Fallible<Frame> {
        let (start, end) =
            (self.bound(&frame.start, frame.rows, order)?, self.bound(&frame.end, frame.rows, order)?);
        let is_reversed = match (&start, &end) {
            (FrameBound::UnboundedFollowing, _) | (_, FrameBound::UnboundedPreceding) => true,
            (FrameBound::Following(_), FrameBound::Preceding(_)) => true,
            (FrameBound::Preceding(near), FrameBound::Preceding(far))
            | (FrameBound::Following(far), FrameBound::Following(near)) => {
                near.compare(far).is_some_and(|order| order.is_lt())
            }
            _ => false,
        };
        if is_reversed {
            return Err(span.fault("the window frame ends before it starts"));
        }
        let is_whole =
            matches!((&start, &end), (FrameBound::UnboundedPreceding, FrameBound::UnboundedFollowing));
        if !frame.rows && !is_whole && order.is_empty() {
            return Err(span.fault("a RANGE frame needs a window with ORDER BY"));
        }
        Ok(Frame::new(if frame.rows { FrameUnits::Rows } else { FrameUnits::Range }, start, end))
    }

    fn bound(&mut self, bound: &Bound, rows: bool, order: &[SortKey]) -> Fallible<FrameBound> {
        Ok(match bound {
            Bound::UnboundedPreceding => FrameBound::UnboundedPreceding,
            Bound::Preceding(distance) => FrameBound::Preceding(self.distance(distance, rows, order)?),
            Bound::CurrentRow => FrameBound::CurrentRow,
            Bound::Following(distance) => FrameBound::Following(self.distance(distance, rows, order)?),
            Bound::UnboundedFollowing => FrameBound::UnboundedFollowing,
        })
    }

    fn distance(&mut self, syntax: &ast::Expr, rows: bool, order: &[SortKey]) -> Fallible<Value> {
        let expr = self.expr(syntax)?;
        let value =
            self.analyzer.constant(&expr).filter(|value| !value.is_null() && *rules::deterministic(&expr));
        let value = value.ok_or_else(|| syntax.span.fault("the bound of a window frame needs a constant"))?;
        let own = value.data_type();
        let target = match order {
            _ if rows => (*own == DataType::Int).then_some(own),
            [key] => match type_of(&key.expr) {
                key if key.is_numeric() => (own.is_numeric() || *own == DataType::String).then_some(key),
                DataType::Date if own.is_numeric() => Some(&DataType::Int),
                DataType::Unknown => Some(own),
                key => ((key.is_datetime() || key.is_interval()) && own.is_interval()).then_some(own),
            },
            _ => {
                return Err(syntax
                    .span
                    .fault("a RANGE frame with a distance needs exactly one ORDER BY key"));
            }
        };
        let target = target.ok_or_else(|| {
            syntax.span.fault(format!("type mismatch: this frame cannot be bounded by {own}"))
        })?;
        // Spark's name shows whether it had to cast the distance.
        if own != target {
            self.cast_distances.insert(syntax.kind());
        }
        value.cast(target).map_err(|error| syntax.span.fault(error.to_string()))
    }
}
