//! A handle to an entry of the catalogue.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::builtin::{Body, Builtin, Call, Group, WindowFunction, ZoneUse};
use super::declared::Spelling;
use super::signature::Types;
use super::zoned_cast::ZonedCast;
use super::{FunctionBuilder, Signature, catalogue, foldable, signature};
use crate::Str;
use crate::grow;
use crate::sql::limits::MAX_TYPE_NESTING;
use crate::sql::values::quote_identifier;
use crate::sql::written::Meaning;
use crate::sql::{Argument, DataType, Datum, EvalError, Value};

/// Calls can nest a type without end, and double its size each time.
const MAX_TYPE_SIZE: usize = 100_000;

/// A function: built in, declared by the user, or unknown. It displays as its name.
#[derive(Clone)]
pub struct Function {
    entry: Entry,
    in_session_zone: bool,
}

#[derive(Clone)]
enum Entry {
    Builtin(&'static Builtin),
    User(Arc<FunctionBuilder>),
    Cast(Arc<ZonedCast>),
}

/// Where a function may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FunctionKind {
    /// In any expression.
    Scalar,
    /// Over a group or a window.
    Aggregate,
    /// Only over a window.
    Window,
    /// As a whole item of a select list, or in a `LATERAL VIEW`. It gives any number of rows for each.
    Generator,
    /// Nobody has said: it may be a scalar function, an aggregate or a generator.
    Unknown,
}

/// How a call is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    /// `name(a, b)`
    Call,
    /// `a name b`
    Infix,
    /// `name a`
    Prefix,
    /// `name(DAY, b, c)`, where the first argument is the string `'DAY'`.
    UnitFirst,
    /// `a[b]`
    Subscript,
    /// The arguments between the [pieces](Function::pieces).
    Written,
    /// `CAST(a AS type)`, as [`Function::as_cast`] says.
    Cast,
}

impl Function {
    fn of(entry: Entry) -> Self {
        Self { entry, in_session_zone: false }
    }

    pub(super) fn of_declaration(declaration: FunctionBuilder) -> Self {
        Self::of(Entry::User(Arc::new(declaration)))
    }

    /// The built-in function or operator of this name, in any letter case.
    pub fn builtin(name: &str) -> Option<Function> {
        catalogue::find(name).map(|builtin| Self::of(Entry::Builtin(builtin)))
    }

    /// The names of the [modelled](Self::is_modelled) functions and operators, aliases included.
    pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
        catalogue::modelled().flat_map(catalogue::names)
    }

    /// Whether it is built in, and more is known of it than its kind and the type of its result.
    pub(crate) fn is_modelled(&self) -> bool {
        self.as_builtin().is_some_and(|builtin| !matches!(builtin.types, Types::Any(_)))
    }

    /// Whether it is written as a scalar function, though Spark turns it into operators that add rows.
    pub(crate) fn makes_rows(&self) -> bool {
        self.as_builtin().is_some_and(|builtin| matches!(builtin.name, "window" | "session_window"))
    }

    /// Whether a call depends on more than the values of its arguments, so that they must stay as typed.
    pub(crate) fn reads_argument_form(&self, args: &[Argument]) -> bool {
        match self.as_builtin().map(|builtin| builtin.name) {
            // By their names, their text or what is attached to a column.
            Some("arrays_zip" | "struct" | "window_time") => true,
            Some("assert_true") => args.len() == 1,
            // `today` is a date only as a constant.
            Some("try_to_date" | "try_to_timestamp") => args.len() == 1,
            // The values of one column must agree even in which of their parts can be NULL.
            Some("stack") => {
                args.iter().any(|arg| arg.data_type().is_nested() || arg.data_type().is_unknown())
            }
            _ => self.catches_errors(args.iter().map(Argument::data_type)),
        }
    }

    /// Whether a call gives NULL where the computing of an argument of these types raises.
    pub(crate) fn catches_errors<'a>(&self, mut types: impl Iterator<Item = &'a DataType>) -> bool {
        match self.as_builtin().map(|builtin| builtin.name) {
            Some("try_add" | "try_subtract" | "try_multiply" | "try_divide" | "try_mod") => {
                !types.all(DataType::is_numeric)
            }
            name => matches!(name, Some("try_to_binary" | "try_aes_decrypt" | "try_reflect")),
        }
    }

    /// The same function under these qualifiers and this name. A built-in one keeps its own.
    pub(crate) fn spelled(&self, parts: Vec<Str>) -> Function {
        let Entry::User(user) = &self.entry else { return self.clone() };
        let mut declaration = FunctionBuilder::clone(user);
        declaration.spelling = Spelling::Name(parts);
        declaration.build()
    }

    /// The same function where the session's time zone is unknown. It is not equal to this one, and is never
    /// folded. The evaluator runs it in UTC.
    pub(crate) fn in_session_zone(&self) -> Function {
        Self { in_session_zone: true, ..self.clone() }
    }

    pub(crate) fn is_in_session_zone(&self) -> bool {
        self.in_session_zone
    }

    /// `CAST`, or `TRY_CAST` if `or_null`, [in the session's zone](Self::in_session_zone).
    pub(crate) fn cast_in_session_zone(target: DataType, or_null: bool) -> Function {
        Self { entry: Entry::Cast(Arc::new(ZonedCast { target, or_null })), in_session_zone: true }
    }

    /// The function of one argument that equals `extract(field FROM source)`, if there is one.
    pub(crate) fn date_field(field: &str, source: &DataType) -> Option<Function> {
        let builtin = catalogue::date_field(field).filter(|_| !source.is_interval())?;
        Some(Self::of(Entry::Builtin(builtin)))
    }

    /// The function's name. Of several names for one built-in function, this is always the same.
    pub fn name(&self) -> &str {
        match &self.entry {
            Entry::Builtin(builtin) => builtin.name,
            Entry::User(user) => &user.name,
            Entry::Cast(cast) => cast.name(),
        }
    }

    /// The name of a function that is not built in, without its qualifiers.
    pub(crate) fn user_name(&self) -> Option<&Str> {
        if let Spelling::Name(parts) = &self.as_user()?.spelling { parts.last() } else { None }
    }

    /// The name with its qualifiers, each part quoted as needed.
    pub(crate) fn sql_name(&self) -> String {
        match self.as_user().map(|user| &user.spelling) {
            Some(Spelling::Name(parts)) => {
                parts.iter().map(|part| quote_identifier(part)).collect::<Vec<_>>().join(".")
            }
            _ => quote_identifier(self.name()),
        }
    }

    /// Where it may be called.
    pub fn kind(&self) -> FunctionKind {
        match self.body() {
            Some(Body::Aggregate(_)) => FunctionKind::Aggregate,
            Some(Body::Window(_)) => FunctionKind::Window,
            Some(Body::Listed(kind)) => kind,
            _ => self.as_user().map_or(FunctionKind::Scalar, |user| user.kind),
        }
    }

    /// How a call is written.
    pub(crate) fn syntax(&self) -> Syntax {
        match &self.entry {
            Entry::Builtin(builtin) => builtin.syntax,
            Entry::User(_) if self.pieces().is_some() => Syntax::Written,
            Entry::User(_) => Syntax::Call,
            Entry::Cast(_) => Syntax::Cast,
        }
    }

    /// The text around the arguments of a [written form](Self::written).
    pub(crate) fn pieces(&self) -> Option<&[Str]> {
        if let Spelling::Pieces(pieces) = &self.as_user()?.spelling { Some(pieces) } else { None }
    }

    pub(crate) fn meaning(&self) -> Option<&Meaning> {
        self.as_user()?.meaning.as_ref()
    }

    /// The target of a [cast](Self::cast_in_session_zone), and whether it is a `TRY_CAST`.
    pub(crate) fn as_cast(&self) -> Option<(&DataType, bool)> {
        if let Entry::Cast(cast) = &self.entry { Some((&cast.target, cast.or_null)) } else { None }
    }

    /// Whether it is built in or was declared.
    pub fn is_declared(&self) -> bool {
        self.kind() != FunctionKind::Unknown || self.pieces().is_some()
    }

    /// The types of a call with these arguments. The error is a message that names the function.
    pub(crate) fn resolve(&self, args: &[Argument]) -> Result<Signature, String> {
        let resolved = match &self.entry {
            Entry::Builtin(builtin) if any_unknown(args) => {
                let result =
                    builtin.if_unknown.map_or_else(|| builtin.types.result_if_unknown(), |of| of(args));
                signature::unchanged(args, result)
            }
            Entry::Builtin(builtin) => builtin.types.resolve(args),
            Entry::User(user) => user.resolve(args),
            Entry::Cast(cast) => signature::unchanged(args, cast.target.clone()),
        };
        resolved.and_then(check_result_type).map_err(|problem| format!("`{}` {problem}", self.name()))
    }

    /// Whether the result of a call may depend on the session's time zone.
    pub(crate) fn reads_time_zone(&self, args: &[Argument]) -> bool {
        let zoned = |part: &DataType| matches!(part, DataType::Timestamp | DataType::Unknown);
        let by_types = || {
            args.iter().any(|arg| arg.data_type().contains(zoned))
                || !self.resolve(args).is_ok_and(|signature| !signature.result.contains(zoned))
        };
        match self.as_builtin().map_or(ZoneUse::ByTypes, |builtin| builtin.zone) {
            ZoneUse::Never => false,
            ZoneUse::ByTypes => by_types(),
            ZoneUse::AlsoIf(test) => test(args) || by_types(),
        }
    }

    /// Whether equal arguments give equal results throughout a query.
    pub fn is_deterministic(&self) -> bool {
        match &self.entry {
            Entry::Builtin(builtin) => !matches!(builtin.body, Body::Random(_) | Body::ListedVolatile),
            Entry::User(user) => user.promises.deterministic,
            Entry::Cast(_) => true,
        }
    }

    /// Whether the evaluator can call it without a query. [`fold`](Self::fold) decides for each call.
    pub(crate) fn is_foldable(&self) -> bool {
        match &self.entry {
            _ if self.in_session_zone => false,
            Entry::Builtin(builtin) => matches!(builtin.body, Body::Scalar(_)),
            Entry::User(user) => user.promises.deterministic && user.implementation.is_some(),
            Entry::Cast(_) => false,
        }
    }

    /// Whether it is built in, and the evaluator has no implementation of it.
    pub(crate) fn is_never_evaluated(&self) -> bool {
        matches!(self.body(), Some(Body::NotEvaluated | Body::Listed(_) | Body::ListedVolatile))
    }

    /// The result of a call, if a literal may take its place.
    pub(crate) fn fold(&self, args: &[Value], result: &DataType) -> Result<Value, EvalError> {
        let left_to_spark = || EvalError::unsupported(format_args!("`{self}` as a constant"));
        let is_listed = self.as_builtin().is_none_or(|builtin| foldable::is_listed(builtin.name, args));
        if !(self.is_foldable() && is_listed && foldable::are_light(args)) {
            return Err(left_to_spark());
        }
        Some(self.call(args, result)?)
            .filter(|value| foldable::may_replace(args, value))
            .ok_or_else(left_to_spark)
    }

    /// Whether this is a scalar function whose result is NULL whenever an argument is.
    pub fn propagates_null(&self) -> bool {
        self.kind() == FunctionKind::Scalar
            && match &self.entry {
                Entry::Builtin(builtin) => builtin.strict,
                Entry::User(user) => user.promises.propagates_null,
                Entry::Cast(_) => true,
            }
    }

    /// Whether the result is NULL only if an argument is, or if an aggregate has no rows.
    pub(crate) fn never_null(&self, args: &[Argument]) -> bool {
        match &self.entry {
            Entry::Builtin(builtin) => !builtin.gives_null.holds(args) && is_understood(builtin, args),
            Entry::User(user) => user.promises.never_null && user.kind == FunctionKind::Scalar,
            Entry::Cast(cast) => cast.never_null(args),
        }
    }

    /// Whether a call raises for some values of the arguments that are not constants.
    pub(crate) fn can_raise(&self, args: &[Argument]) -> bool {
        match &self.entry {
            Entry::Builtin(builtin) => builtin.raises.holds(args) || !is_understood(builtin, args),
            Entry::User(user) => {
                !user.promises.never_raises || (self.pieces().is_none() && any_unknown(args))
            }
            Entry::Cast(cast) => cast.can_raise(args),
        }
    }

    /// Whether this is an aggregate that `DISTINCT` does not change.
    pub fn ignores_duplicates(&self) -> bool {
        self.as_builtin().is_some_and(|builtin| builtin.ignores_duplicates)
    }

    /// Whether this may be an aggregate whose result depends on the order of its rows, beyond rounding.
    pub fn depends_on_order(&self) -> bool {
        match self.as_builtin() {
            Some(builtin) => builtin.depends_on_order,
            None => self.kind() != FunctionKind::Scalar,
        }
    }

    /// Whether this is an aggregate that skips each row with a NULL argument.
    pub fn ignores_nulls(&self) -> bool {
        self.kind() == FunctionKind::Aggregate && self.as_builtin().is_some_and(|builtin| builtin.strict)
    }

    /// What an aggregate with this type of result gives for no rows.
    ///
    /// `None` if that is not known, as for a function that is undeclared or that the evaluator lacks.
    pub(crate) fn value_on_empty(&self, result: &DataType) -> Option<Value> {
        let datum = self.aggregate(&Group { rows: &[], types: &[], result }).ok()?;
        Some(Value::new(result.clone(), datum))
    }

    /// Whether a call over a window depends on a frame, which `rank` and `lag` do not.
    pub(crate) fn takes_frame(&self) -> bool {
        self.as_window().is_none_or(|function| function == WindowFunction::NthValue)
    }

    /// Whether a call needs a window with an `ORDER BY`.
    pub(crate) fn needs_order(&self) -> bool {
        self.as_builtin().is_some() && self.kind() == FunctionKind::Window
    }

    /// Calls a scalar function, on arguments of the types that it resolved to.
    pub fn call(&self, args: &[Value], result: &DataType) -> Result<Value, EvalError> {
        if self.propagates_null()
            && self.pieces().is_none()
            && !result.is_unknown()
            && args.iter().any(Value::is_null)
        {
            return Ok(Value::null(result.clone()));
        }
        match (&self.entry, self.body()) {
            (Entry::Cast(cast), _) => cast.call(args),
            (Entry::User(user), _) => user.call(args, result),
            (_, Some(Body::Scalar(body))) if !result.is_unknown() => {
                Ok(Value::new(result.clone(), body(&Call { args, result })?))
            }
            _ => Err(EvalError::unsupported(format_args!("`{self}`"))),
        }
    }

    /// The result of a function that reads the clock, in a query that started at `now`.
    pub(crate) fn read_clock(&self, now: i64) -> Option<Datum> {
        if let Body::Clock(body) = self.body()? { Some(body(now)) } else { None }
    }

    /// The result of a function that draws at random.
    pub(crate) fn draw(&self, random: &mut fastrand::Rng) -> Option<Datum> {
        if let Body::Random(body) = self.body()? { Some(body(random)) } else { None }
    }

    pub(crate) fn aggregate(&self, group: &Group) -> Result<Datum, EvalError> {
        let Some(Body::Aggregate(body)) = self.body().filter(|_| !group.result.is_unknown()) else {
            return Err(EvalError::unsupported(format_args!("`{self}`")));
        };
        let counts = |row: &&[Datum]| !(self.ignores_nulls() && row.iter().any(Datum::is_null));
        let rows: Vec<_> = group.rows.iter().copied().filter(counts).collect();
        body(&Group { rows: &rows, ..*group })
    }

    pub(crate) fn as_window(&self) -> Option<WindowFunction> {
        if let Body::Window(function) = self.body()? { Some(function) } else { None }
    }

    fn as_builtin(&self) -> Option<&'static Builtin> {
        if let Entry::Builtin(builtin) = self.entry { Some(builtin) } else { None }
    }

    fn as_user(&self) -> Option<&FunctionBuilder> {
        if let Entry::User(user) = &self.entry { Some(user) } else { None }
    }

    fn body(&self) -> Option<Body> {
        self.as_builtin().map(|builtin| builtin.body)
    }
}

fn any_unknown(args: &[Argument]) -> bool {
    args.iter().any(|arg| arg.data_type().is_unknown())
}

/// Whether this is a call of which the entry's promises speak, and not one whose casts are left to Spark.
fn is_understood(builtin: &Builtin, args: &[Argument]) -> bool {
    let has_own_types = matches!(builtin.types, Types::Custom(_));
    let is_left_to_spark =
        || builtin.types.resolve(args).is_ok_and(|signature| signature.result.is_unknown());
    !(any_unknown(args) || (has_own_types && is_left_to_spark()))
}

fn check_result_type(signature: Signature) -> Result<Signature, String> {
    fn fits(data_type: &DataType, depth: usize, size: &mut usize) -> bool {
        *size += 1;
        depth <= MAX_TYPE_NESTING
            && *size <= MAX_TYPE_SIZE
            && data_type.parts().all(|part| grow(|| fits(part, depth + 1, size)))
    }
    if fits(&signature.result, 0, &mut 0) {
        Ok(signature)
    } else {
        Err(format!("gives a type past the limit of {MAX_TYPE_NESTING} levels or {MAX_TYPE_SIZE} parts"))
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.in_session_zone == other.in_session_zone
            && match (&self.entry, &other.entry) {
                (Entry::Builtin(a), Entry::Builtin(b)) => std::ptr::eq(*a, *b),
                (Entry::User(a), Entry::User(b)) => Arc::ptr_eq(a, b) || a == b,
                (Entry::Cast(a), Entry::Cast(b)) => a == b,
                _ => false,
            }
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
        self.pieces().hash(state);
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
