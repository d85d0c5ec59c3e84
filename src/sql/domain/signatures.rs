//! The calls that the generator can make, found by asking the catalogue what each function accepts.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::sql::{Argument, DataType, Function, FunctionKind, IntervalUnit, Value};

/// Calls that make up most of a generated query, since rules are most likely to know them.
const COMMON: &[&str] = &[
    "abs",
    "%",
    "div",
    "length",
    "upper",
    "lower",
    "concat",
    "substring",
    "startswith",
    "endswith",
    "contains",
    "year",
    "month",
    "date_add",
    "greatest",
    "least",
    "isnan",
    "nanvl",
    "floor",
    "round",
    "sqrt",
    "try_add",
    "size",
    "count",
    "sum",
    "min",
    "max",
    "avg",
    "first",
    "row_number",
    "rank",
    "lag",
];

/// Functions whose result is as large as an argument says, and so are called only for a rule that names them.
const UNBOUNDED: &[&str] = &["repeat", "space", "lpad", "rpad", "sequence", "array_repeat", "format_number"];

/// One way to call a function.
#[derive(Clone)]
pub(super) struct Usage {
    pub function: Function,
    pub parameters: Vec<DataType>,
    pub result: DataType,
    /// Whether the arguments after the first must be constants.
    pub takes_constants: bool,
}

/// The usages of one function.
pub(super) type Usages = &'static [Usage];

static BY_NAME: LazyLock<FxHashMap<&'static str, Vec<Usage>>> = LazyLock::new(|| {
    let lists = argument_lists();
    let functions = Function::builtin_names().filter_map(|name| Some((name, Function::builtin(name)?)));
    let runnable = functions.filter(|(name, function)| {
        *name == function.name() && (function.is_foldable() || function.kind() != FunctionKind::Scalar)
    });
    runnable
        .map(|(name, function)| (name, lists.iter().filter_map(|list| usage(&function, list)).collect()))
        .collect()
});

/// The usages of the function of this name.
pub(super) fn named(name: &str) -> Option<Usages> {
    Some(&BY_NAME.get(Function::builtin(name)?.name())?[..]).filter(|usages| !usages.is_empty())
}

/// The common functions of one kind, or all of them.
pub(super) fn of_kind(kind: FunctionKind, common: bool) -> &'static [Usages] {
    static GROUPS: LazyLock<FxHashMap<(FunctionKind, bool), Vec<Usages>>> = LazyLock::new(|| {
        let all =
            Function::builtin_names().filter(|name| BY_NAME.contains_key(name) && !UNBOUNDED.contains(name));
        let mut groups = FxHashMap::<_, Vec<Usages>>::default();
        for (name, common) in all.map(|name| (name, false)).chain(COMMON.iter().map(|name| (*name, true))) {
            if let Some(usages) = named(name) {
                groups.entry((usages[0].function.kind(), common)).or_default().push(usages);
            }
        }
        groups
    });
    GROUPS.get(&(kind, common)).map_or(&[], Vec::as_slice)
}

fn argument_lists() -> Vec<Vec<DataType>> {
    use DataType::{BigInt, Binary, Boolean, Date, Decimal, Double, Float, Int, String, Timestamp, TinyInt};
    let days = DataType::DayTimeInterval(IntervalUnit::Day, IntervalUnit::Day);
    let paired = [Int, Double, String, Date, Timestamp, DataType::array(Int), days];
    let alike = [Boolean, TinyInt, BigInt, Float, Decimal(5, 2), Binary, DataType::map(String, Int)];
    let mut lists = vec![Vec::new()];
    for first in &paired {
        lists.push(vec![first.clone()]);
        lists.extend(paired.iter().map(|second| vec![first.clone(), second.clone()]));
    }
    lists.extend(
        alike.iter().flat_map(|one| [vec![one.clone()], vec![one.clone(); 2], vec![one.clone(), Int]]),
    );
    lists.extend(
        [[Int, Int, Int], [String, Int, Int], [String, String, Int], [String, String, String]].map(Vec::from),
    );
    lists
}

fn usage(function: &Function, parameters: &[DataType]) -> Option<Usage> {
    [false, true].into_iter().find_map(|takes_constants| {
        let argument = |(position, data_type): (usize, &DataType)| match data_type {
            _ if !takes_constants || position == 0 && parameters.len() > 1 => {
                Argument::of_type(data_type.clone())
            }
            _ => Argument::literal(
                super::samples::cast(&1.into(), data_type).unwrap_or(Value::null(data_type.clone())),
            ),
        };
        let signature =
            function.resolve(&parameters.iter().enumerate().map(argument).collect::<Vec<_>>()).ok()?;
        let (function, result) = (function.clone(), signature.result);
        let is_plain = signature.parameters == parameters
            && !result.contains(|part| matches!(part, DataType::Null | DataType::Unknown));
        is_plain.then_some(Usage { function, parameters: signature.parameters, result, takes_constants })
    })
}
