//! A handle to an entry of the catalogue.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::builtin::{Body, Builtin, Call, Group, WindowFunction};
use super::{Signature, catalogue, signature};
use crate::runtime::grow;
use crate::sql::limits::MAX_TYPE_NESTING;
use crate::sql::{Argument, DataType, Datum, EvalError, Value};

/// Calls can nest a type without end, and double its size each time.
const MAX_TYPE_SIZE: usize = 100_000;

/// A function: built in, declared by the user, or unknown. It displays as its name.
#[derive(Clone)]
pub struct Function(Entry);

#[derive(Clone)]
enum Entry {
    Builtin(&'static Builtin),
    User(Arc<FunctionBuilder>),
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
}

type Implementation = dyn Fn(&[Value]) -> Result<Value, EvalError> + Send + Sync;

/// The declaration of a scalar function. The optimizer assumes only what it promises.
///
/// ```
/// use treewright::sql::{DataType, Function, Value};
///
/// let is_even = Function::declare("is_even", [DataType::BigInt], DataType::Boolean)
///     .deterministic()
///     .propagates_null()
///     .never_raises()
///     .implementation(|args| Ok(Value::from(args[0].as_i64().is_some_and(|n| n % 2 == 0))))
///     .build();
/// assert_eq!(is_even.call(&[Value::from(4i64)], &DataType::Boolean), Ok(Value::from(true)));
/// ```
#[must_use]
pub struct FunctionBuilder {
    name: String,
    /// `None` for a function that nobody declared.
    signature: Option<Signature>,
    promises: Promises,
    implementation: Option<Box<Implementation>>,
}

#[derive(Default, PartialEq)]
struct Promises {
    deterministic: bool,
    propagates_null: bool,
    never_null: bool,
    never_raises: bool,
}

impl FunctionBuilder {
    fn new(name: &str, signature: Option<Signature>) -> Self {
        Self { name: name.to_owned(), signature, promises: Promises::default(), implementation: None }
    }

    /// Promises that equal arguments give equal results, so that a call may be moved and copied.
    pub fn deterministic(mut self) -> Self {
        self.promises.deterministic = true;
        self
    }

    /// Promises that the result is NULL whenever an argument is.
    pub fn propagates_null(mut self) -> Self {
        self.promises.propagates_null = true;
        self
    }

    /// Promises that the result is NULL only if an argument is.
    pub fn never_null(mut self) -> Self {
        self.promises.never_null = true;
        self
    }

    /// Promises that no arguments make it raise an error.
    pub fn never_raises(mut self) -> Self {
        self.promises.never_raises = true;
        self
    }

    /// Lets the evaluator run the function, and constant folding too if it is deterministic.
    pub fn implementation(
        mut self,
        body: impl Fn(&[Value]) -> Result<Value, EvalError> + Send + Sync + 'static,
    ) -> Self {
        self.implementation = Some(Box::new(body));
        self
    }

    /// The function, to be added to a catalog.
    pub fn build(self) -> Function {
        Function(Entry::User(Arc::new(self)))
    }

    fn call(&self, args: &[Value], result: &DataType) -> Result<Value, EvalError> {
        let Some(body) = &self.implementation else {
            return Err(EvalError::unsupported(format_args!("`{}`, which has no implementation", self.name)));
        };
        body(args)?.cast(result)
    }
}

impl Function {
    /// The built-in function or operator of this name, in any letter case.
    pub fn builtin(name: &str) -> Option<Function> {
        catalogue::find(name).map(|builtin| Self(Entry::Builtin(builtin)))
    }

    /// The names of all built-in functions and operators, aliases included.
    pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
        catalogue::all().flat_map(catalogue::names)
    }

    /// Starts the declaration of a scalar function.
    pub fn declare(
        name: &str,
        parameters: impl IntoIterator<Item = DataType>,
        result: DataType,
    ) -> FunctionBuilder {
        FunctionBuilder::new(name, Some(Signature { parameters: parameters.into_iter().collect(), result }))
    }

    /// A function of which nothing is known. It takes any arguments, and its result is of unknown type.
    pub(crate) fn undeclared(name: &str) -> Function {
        FunctionBuilder::new(name, None).build()
    }

    /// The function of one argument that equals `extract(field FROM source)`, if there is one.
    pub(crate) fn date_field(field: &str, source: &DataType) -> Option<Function> {
        let builtin = catalogue::date_field(field).filter(|_| !source.is_interval())?;
        Some(Self(Entry::Builtin(builtin)))
    }

    /// The function's name. Of several names for one built-in function, this is always the same.
    pub fn name(&self) -> &str {
        match &self.0 {
            Entry::Builtin(builtin) => builtin.name,
            Entry::User(user) => &user.name,
        }
    }

    /// Where it may be called.
    pub fn kind(&self) -> FunctionKind {
        match self.body() {
            Some(Body::Aggregate(_)) => FunctionKind::Aggregate,
            Some(Body::Window(_)) => FunctionKind::Window,
            _ => FunctionKind::Scalar,
        }
    }

    /// How a call is written.
    pub(crate) fn syntax(&self) -> Syntax {
        self.as_builtin().map_or(Syntax::Call, |builtin| builtin.syntax)
    }

    /// Whether it is built in or was declared.
    pub fn is_declared(&self) -> bool {
        self.either(|_| true, |user| user.signature.is_some())
    }

    /// The types of a call with these arguments. The error is a message that names the function.
    pub(crate) fn resolve(&self, args: &[Argument]) -> Result<Signature, String> {
        let resolved = match &self.0 {
            Entry::Builtin(builtin) => builtin.types.resolve(args).or_else(|problem| {
                let unknown = args.iter().any(|arg| *arg.data_type() == DataType::Unknown);
                if unknown { signature::unchanged(args, DataType::Unknown) } else { Err(problem) }
            }),
            Entry::User(user) => match &user.signature {
                Some(declared) => signature::expect(args, &declared.parameters, declared.result.clone()),
                None => signature::unchanged(args, DataType::Unknown),
            },
        };
        resolved.and_then(check_result_type).map_err(|problem| format!("`{}` {problem}", self.name()))
    }

    /// Whether equal arguments give equal results throughout a query.
    pub fn is_deterministic(&self) -> bool {
        self.either(|builtin| !matches!(builtin.body, Body::Random(_)), |user| user.promises.deterministic)
    }

    /// Whether a call with constant arguments can be computed before the query runs.
    pub(crate) fn is_foldable(&self) -> bool {
        self.either(
            |builtin| matches!(builtin.body, Body::Scalar(_)),
            |user| user.promises.deterministic && user.implementation.is_some(),
        )
    }

    /// Whether this is a scalar function whose result is NULL whenever an argument is.
    pub fn propagates_null(&self) -> bool {
        self.either(
            |builtin| builtin.strict && self.kind() == FunctionKind::Scalar,
            |user| user.promises.propagates_null,
        )
    }

    /// Whether the result is NULL only if an argument is, or if an aggregate has no rows.
    pub(crate) fn never_null(&self, args: &[Argument]) -> bool {
        self.either(|builtin| !builtin.gives_null.holds(args), |user| user.promises.never_null)
    }

    /// Whether a call raises for some values of the arguments that are not constants.
    pub(crate) fn can_raise(&self, args: &[Argument]) -> bool {
        args.iter().any(|arg| *arg.data_type() == DataType::Unknown)
            || self.either(|builtin| builtin.raises.holds(args), |user| !user.promises.never_raises)
    }

    /// Whether this is an aggregate that `DISTINCT` does not change.
    pub fn ignores_duplicates(&self) -> bool {
        self.as_builtin().is_some_and(|builtin| builtin.ignores_duplicates)
    }

    /// Whether this is an aggregate whose result depends on the order of its rows, beyond rounding.
    pub fn depends_on_order(&self) -> bool {
        self.as_builtin().is_some_and(|builtin| builtin.depends_on_order)
    }

    /// Whether this is an aggregate that skips each row with a NULL argument.
    pub fn ignores_nulls(&self) -> bool {
        self.kind() == FunctionKind::Aggregate && self.as_builtin().is_some_and(|builtin| builtin.strict)
    }

    /// What an aggregate with this type of result gives for no rows. Where it is `Unknown`, so is that.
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
        self.as_window().is_some()
    }

    /// Calls a [foldable](Self::is_foldable) function, on arguments of the types that it resolved to.
    pub fn call(&self, args: &[Value], result: &DataType) -> Result<Value, EvalError> {
        if self.propagates_null() && args.iter().any(Value::is_null) {
            return Ok(Value::null(result.clone()));
        }
        match (&self.0, self.body()) {
            (Entry::User(user), _) => user.call(args, result),
            (_, Some(Body::Scalar(body))) => Ok(Value::new(result.clone(), body(&Call { args, result })?)),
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
        let Some(Body::Aggregate(body)) = self.body() else { return Err(EvalError::ill_typed()) };
        let counts = |row: &&[Datum]| !(self.ignores_nulls() && row.iter().any(Datum::is_null));
        let rows: Vec<_> = group.rows.iter().copied().filter(counts).collect();
        body(&Group { rows: &rows, ..*group })
    }

    pub(crate) fn as_window(&self) -> Option<WindowFunction> {
        if let Body::Window(function) = self.body()? { Some(function) } else { None }
    }

    fn as_builtin(&self) -> Option<&'static Builtin> {
        if let Entry::Builtin(builtin) = self.0 { Some(builtin) } else { None }
    }

    fn body(&self) -> Option<Body> {
        self.as_builtin().map(|builtin| builtin.body)
    }

    fn either(&self, builtin: impl Fn(&Builtin) -> bool, user: impl Fn(&FunctionBuilder) -> bool) -> bool {
        match &self.0 {
            Entry::Builtin(entry) => builtin(entry),
            Entry::User(entry) => user(entry),
        }
    }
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
        match (&self.0, &other.0) {
            (Entry::Builtin(a), Entry::Builtin(b)) => std::ptr::eq(*a, *b),
            (Entry::User(a), Entry::User(b)) => {
                let same_declaration =
                    a.name == b.name && a.signature == b.signature && a.promises == b.promises;
                Arc::ptr_eq(a, b)
                    || (same_declaration && a.implementation.is_none() && b.implementation.is_none())
            }
            _ => false,
        }
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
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
