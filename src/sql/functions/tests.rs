//! Holds what the optimizer is told about each operation against what the operation does.

use crate::sql::values::{self, Arithmetic};
use crate::sql::{Argument, Catalog, DataType, Datum, EvalError, Function, Table, Value, evaluate_constant};

/// Values at the edges of every type.
fn samples() -> Vec<Value> {
    let expressions = r"NULL; true; false; -128Y; 127Y; -32768S; 0; 1; -1; 3; -2147483648; 2147483647; CAST(NULL AS INT); 2L;
        -9223372036854775808L; 9223372036854775807L; 0.1F; float('3.4028235E38'); 0D; -0D; 0.5D; 4.9e-324;
        1.7976931348623157E308; double('nan'); double('-inf'); 0.0; -9.99; 999BD; CAST(1 AS DECIMAL(12,2));
        99999999999999999999999999999999999999; -.99999999999999999999999999999999999999; ''; 'year'; '(é)\\';
        '\'\n$\u007Bx}'; 'yyyy'; CAST(NULL AS STRING); X''; X'61FF'; DATE '2000-02-29';
        date_from_unix_date(2147483647); date_from_unix_date(-2147483648); TIMESTAMP '1969-12-31 23:59:59.5';
        timestamp_micros(9223372036854775807L); timestamp_micros(-9223372036854775808L); TIMESTAMP_NTZ '0001-01-01';
        INTERVAL '-1' YEAR; INTERVAL '2147483647' MONTH; INTERVAL '1' DAY; INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND;
        array(); array(1, NULL); array('a'); array(array(0D)); map(); map(1, 'a'); CAST(map() AS MAP<INT, INT>);
        named_struct('a b', 1, 'c', NULL)";
    expressions.split(';').map(constant).collect()
}

fn constant(sql: &str) -> Value {
    let table = Table::new(["t"], []);
    let expr = Catalog::new().expression(&table, sql).unwrap_or_else(|error| panic!("{error}"));
    evaluate_constant(&expr).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

#[test]
fn literals_read_back_exactly() {
    for value in samples() {
        assert_eq!(constant(&value.to_sql()), value, "{}", value.to_sql());
    }
}

fn raises<T>(outcome: &Result<T, EvalError>) -> bool {
    outcome.as_ref().is_err_and(|error| !error.is_inconclusive())
}

fn of_type(value: &Value) -> Argument {
    Argument::of_type(value.data_type().clone())
}

/// A value fits its type if it is what its own literal means.
fn assert_well_formed(value: &Value, origin: &str) {
    let sql = value.to_sql();
    assert!(sql.len() > 1000 || constant(&sql) == *value, "{origin} gave {value:?}");
}

#[test]
fn casts_keep_their_claims() {
    let samples = samples();
    let pairs = samples.iter().flat_map(|value| samples.iter().map(move |other| (value, other.data_type())));
    for (value, to) in pairs.filter(|(value, to)| values::can_cast(value.data_type(), to)) {
        let (from, origin) = (value.data_type(), format!("CAST({} AS {to})", value.to_sql()));
        let outcome = value.cast(to);
        assert!(values::cast_can_raise(from, to) || !raises(&outcome), "{origin} raised");
        let Ok(cast) = outcome else { continue };
        assert_well_formed(&cast, &origin);
        assert!(
            cast.is_null() == value.is_null() || values::cast_can_give_null(from, to),
            "{origin} is NULL"
        );
        for other in
            samples.iter().filter(|other| other.data_type() == from && values::cast_is_lossless(from, to))
        {
            assert_eq!(
                cast.compare(&other.cast(to).unwrap()),
                value.compare(other),
                "{origin} against {other}"
            );
        }
    }
}

#[test]
fn arithmetic_keeps_its_claims() {
    let samples = samples();
    for op in [Arithmetic::Add, Arithmetic::Subtract, Arithmetic::Multiply, Arithmetic::Divide] {
        for (left, right) in samples.iter().flat_map(|left| samples.iter().map(move |right| (left, right))) {
            let Some(types) = values::arithmetic_operands(op, &of_type(left), &of_type(right)) else {
                continue;
            };
            let (Ok(left), Ok(right)) = (left.cast(&types.0), right.cast(&types.1)) else { continue };
            let can_raise =
                values::arithmetic_can_raise(op, &of_type(&left), &Argument::constant(right.clone()));
            assert!(can_raise || !raises(&left.arithmetic(op, &right)), "{left} {} {right}", op.symbol());
        }
    }
}

/// Arguments that the function accepts, already cast, with the type of its result.
fn calls(function: &Function, samples: &[Value]) -> Vec<(Vec<Value>, DataType)> {
    let mut random = fastrand::Rng::with_seed(7);
    let resolve =
        |args: &[Value]| function.resolve(&args.iter().cloned().map(Argument::constant).collect::<Vec<_>>());
    let calls = (0..1500).filter_map(|attempt| {
        let args: Vec<Value> =
            (0..attempt % 5).map(|_| samples[random.usize(..samples.len())].clone()).collect();
        let signature = resolve(&args).ok().filter(|_| attempt == 0 || !args.is_empty())?;
        let cast = args.iter().zip(&signature.parameters).map(|(arg, to)| arg.cast(to).ok());
        let args: Vec<Value> = cast.collect::<Option<_>>()?;
        assert_eq!(
            resolve(&args).as_ref(),
            Ok(&signature),
            "{function} resolves differently after its casts"
        );
        Some((args, signature.result))
    });
    calls.take(150).collect()
}

#[test]
fn functions_keep_their_claims() {
    let samples = samples();
    for function in Function::builtin_names().filter_map(Function::builtin).filter(Function::is_foldable) {
        for (args, result) in calls(&function, &samples) {
            let origin =
                format!("{function}({})", args.iter().map(Value::to_sql).collect::<Vec<_>>().join(", "));
            let outcome = function.call(&args, &result);
            // As the optimizer usually sees a call: one column, and constants.
            let mut known: Vec<_> = args.iter().cloned().map(Argument::constant).collect();
            known.iter_mut().zip(&args).take(1).for_each(|(known, first)| *known = of_type(first));
            assert!(function.can_raise(&known) || !raises(&outcome), "{origin} raised");
            assert_ne!(outcome, Err(EvalError::ill_typed()), "{origin}");
            let Ok(value) = outcome else { continue };
            let has_value = function.never_null(&known) && !args.iter().any(Value::is_null);
            assert!(!(has_value && value.is_null()), "{origin} is NULL");
            assert_well_formed(&value, &origin);
        }
    }
}

#[test]
fn no_two_functions_share_a_name() {
    let mut names: Vec<_> = Function::builtin_names().collect();
    names.sort_unstable();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn the_manual_lists_every_function() {
    let manual = include_str!("../../../docs/functions.md").replace("\\|", "|");
    let missing: Vec<_> =
        Function::builtin_names().filter(|name| !manual.contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn only_counts_and_collections_have_a_value_for_no_rows() {
    let on_empty =
        |name, result| Function::builtin(name).unwrap().value_on_empty(&result).unwrap().into_datum();
    assert_eq!(on_empty("COUNT", DataType::BigInt), Datum::Int(0));
    assert_eq!(on_empty("collect_set", DataType::array(DataType::Int)), Datum::Array([].into()));
    assert_eq!(on_empty("sum", DataType::BigInt), Datum::Null);
}
