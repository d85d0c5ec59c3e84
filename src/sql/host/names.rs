//! The names of SQL functions in a rule file. To the language they are strings like any other.

use crate::nearest;
use crate::sql::{Function, FunctionKind};

/// Spark's functions that the analyzer always writes as other nodes or calls.
const REWRITTEN: &str = "coalesce datepart equal_null extract grouping grouping_id if ifnull ilike isnotnull \
    isnull like nullifzero nvl nvl2 struct zeroifnull";

/// A warning and its advice, if `is_builtin` is given this name in vain.
pub(super) fn never_builtin(name: &str) -> Option<(String, String)> {
    let help = match Function::builtin(name) {
        _ if is_rewritten(name) => {
            "no plan holds a call of this name; `treewright optimize` shows what it becomes".to_owned()
        }
        Some(function) if function.name() == name => return None,
        Some(function) => format!("in a plan, this function is always called `{function}`"),
        None => unknown(name),
    };
    Some((format!("`is_builtin` is never true of `{name}`"), help))
}

/// The same for `call`.
pub(super) fn never_called(name: &str) -> Option<(String, String)> {
    let help = match Function::builtin(name) {
        Some(function) if function.kind() == FunctionKind::Scalar && function.is_deterministic() => {
            return None;
        }
        Some(_) => "it builds only calls of deterministic scalar functions".to_owned(),
        None => unknown(name),
    };
    Some((format!("`call` always gives `None` for `{name}`"), help))
}

/// The same for `builtin_call`, which also builds what the analyzer writes as other nodes.
pub(super) fn never_built(name: &str) -> Option<(String, String)> {
    let (_, help) = never_called(name).filter(|_| !is_rewritten(name))?;
    Some((format!("`builtin_call` always gives `None` for `{name}`"), help))
}

fn is_rewritten(name: &str) -> bool {
    REWRITTEN.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

fn unknown(name: &str) -> String {
    match nearest(name, Function::builtin_names()).and_then(Function::builtin) {
        Some(near) => format!("no built-in function has this name; did you mean `{near}`?"),
        None => "no built-in function has this name".to_owned(),
    }
}
