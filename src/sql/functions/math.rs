//! Functions on doubles.
//!
//! `libm` descends from the same code as Java's `StrictMath`, so its results are Spark's on any platform.

use std::f64::consts::{E, LN_2, PI};

use super::builtin::{Builtin, Call, Outcome, scalar};
use super::signature::Types::{self, Fixed, Optional};
use crate::sql::DataType::{BigInt, Double, Int};
use crate::sql::Datum;

const CONSTANT: Types = Fixed(&[], &Double);
const UNARY: Types = Fixed(&[Double], &Double);
const BINARY: Types = Fixed(&[Double, Double], &Double);

pub(super) static FUNCTIONS: &[Builtin] = &[
    scalar("pi", CONSTANT, |_| Ok(PI.into())).total(),
    scalar("e", CONSTANT, |_| Ok(E.into())).total(),
    scalar("signum", UNARY, |c| unary(c, |x| if x == 0.0 { x } else { x.signum() })).also(&["sign"]).total(),
    scalar("rint", UNARY, |c| unary(c, f64::round_ties_even)).total(),
    scalar("sqrt", UNARY, |c| unary(c, f64::sqrt)).total(),
    scalar("cbrt", UNARY, |c| unary(c, libm::cbrt)).total(),
    scalar("exp", UNARY, |c| unary(c, libm::exp)).total(),
    scalar("expm1", UNARY, |c| unary(c, libm::expm1)).total(),
    scalar("ln", UNARY, |c| logarithm(c, 0.0, libm::log)).never_raises(),
    scalar("log2", UNARY, |c| logarithm(c, 0.0, |x| libm::log(x) / LN_2)).never_raises(),
    scalar("log10", UNARY, |c| logarithm(c, 0.0, libm::log10)).never_raises(),
    scalar("log1p", UNARY, |c| logarithm(c, -1.0, libm::log1p)).never_raises(),
    scalar("log", Optional(1, &[Double, Double], &Double), log).never_raises(),
    scalar("power", BINARY, |c| binary(c, power)).also(&["pow"]).total(),
    scalar("hypot", BINARY, |c| binary(c, libm::hypot)).total(),
    scalar("sin", UNARY, |c| unary(c, libm::sin)).total(),
    scalar("cos", UNARY, |c| unary(c, libm::cos)).total(),
    scalar("tan", UNARY, |c| unary(c, libm::tan)).total(),
    scalar("cot", UNARY, |c| unary(c, |x| 1.0 / libm::tan(x))).total(),
    scalar("asin", UNARY, |c| unary(c, libm::asin)).total(),
    scalar("acos", UNARY, |c| unary(c, libm::acos)).total(),
    scalar("atan", UNARY, |c| unary(c, libm::atan)).total(),
    // Adding 0.0 turns -0.0 into 0.0, as Spark does.
    scalar("atan2", BINARY, |c| binary(c, |y, x| libm::atan2(y + 0.0, x + 0.0))).total(),
    scalar("sinh", UNARY, |c| unary(c, libm::sinh)).total(),
    scalar("cosh", UNARY, |c| unary(c, libm::cosh)).total(),
    scalar("tanh", UNARY, |c| unary(c, libm::tanh)).total(),
    scalar("degrees", UNARY, |c| unary(c, f64::to_degrees)).total(),
    scalar("radians", UNARY, |c| unary(c, f64::to_radians)).total(),
    scalar("factorial", Fixed(&[Int], &BigInt), |c| {
        let n = c[0].int()?;
        Ok((0..=20).contains(&n).then(|| (1..=n).product::<i64>()).into())
    })
    .never_raises(),
    scalar("width_bucket", Fixed(&[Double, Double, Double, BigInt], &BigInt), width_bucket).never_raises(),
];

fn unary(call: &Call, function: fn(f64) -> f64) -> Outcome {
    Ok(function(call[0].float()?).into())
}

fn binary(call: &Call, function: fn(f64, f64) -> f64) -> Outcome {
    Ok(function(call[0].float()?, call[1].float()?).into())
}

/// NULL at and below the asymptote.
fn logarithm(call: &Call, asymptote: f64, function: fn(f64) -> f64) -> Outcome {
    let x = call[0].float()?;
    Ok(if x <= asymptote { Datum::Null } else { function(x).into() })
}

fn log(call: &Call) -> Outcome {
    let Some(x) = call.get(1) else { return logarithm(call, 0.0, libm::log) };
    let (base, x) = (call[0].float()?, x.float()?);
    Ok(if base <= 0.0 || x <= 0.0 { Datum::Null } else { (libm::log(x) / libm::log(base)).into() })
}

/// Java gives NaN in two cases where C gives 1.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

fn width_bucket(call: &Call) -> Outcome {
    let (value, start, end, buckets) = (call[0].float()?, call[1].float()?, call[2].float()?, call[3].int()?);
    if !(1..i64::MAX).contains(&buckets)
        || value.is_nan()
        || !start.is_finite()
        || !end.is_finite()
        || start == end
    {
        return Ok(Datum::Null);
    }
    let (value, start, end) = if start < end { (value, start, end) } else { (-value, -start, -end) };
    Ok(Datum::Int(if value < start {
        0
    } else if value >= end {
        buckets + 1
    } else {
        ((buckets as f64 * (value - start) / (end - start)) as i64).wrapping_add(1)
    }))
}
