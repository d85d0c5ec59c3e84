//! Intervals as text.

use super::IntervalUnit::{self, *};
use super::datetime::{self, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use super::decimal::split_sign;
use super::{DataType, Value, checked_integer};

/// The months or microseconds in a unit.
pub(crate) fn length(unit: IntervalUnit) -> i64 {
    match unit {
        Year => 12,
        Month => 1,
        Day => MICROS_PER_DAY,
        Hour => MICROS_PER_HOUR,
        Minute => MICROS_PER_MINUTE,
        Second => MICROS_PER_SECOND,
    }
}

/// Drops what is smaller than the last unit of a type. Seconds keep their fraction.
pub(super) fn truncate(interval: i64, last: IntervalUnit) -> i64 {
    if last == Second { interval } else { interval - interval % length(last) }
}

/// `DAY`, or `DAY TO SECOND`.
pub(super) fn qualifier(first: IntervalUnit, last: IntervalUnit) -> String {
    if first == last { first.to_string() } else { format!("{first} TO {last}") }
}

pub(crate) fn units(first: IntervalUnit, last: IntervalUnit) -> impl Iterator<Item = IntervalUnit> {
    [Year, Month, Day, Hour, Minute, Second].into_iter().filter(move |unit| (first..=last).contains(unit))
}

/// What stands between a unit and the next.
fn separator(unit: IntervalUnit) -> char {
    match unit {
        Year => '-',
        Day => ' ',
        _ => ':',
    }
}

/// The literal, such as `INTERVAL '1 02:30' DAY TO MINUTE`.
pub(super) fn format(interval: i64, first: IntervalUnit, last: IntervalUnit) -> String {
    let mut text = String::from(if interval < 0 { "-" } else { "" });
    let mut rest = interval.unsigned_abs();
    for unit in units(first, last) {
        let size = length(unit).unsigned_abs();
        text += &format!("{:0width$}", rest / size, width = if unit > Day { 2 } else { 1 });
        rest %= size;
        if unit != last {
            text.push(separator(unit));
        }
    }
    let fraction = if last == Second { datetime::format_fraction(interval) } else { String::new() };
    format!("INTERVAL '{text}{fraction}' {}", qualifier(first, last))
}

/// Reads the quoted part of a literal of type `to`, such as `-1 02:30`.
fn parse_fields(text: &str, to: &DataType) -> Option<i128> {
    let (first, last) = to.units()?;
    let (negative, mut rest) = split_sign(text.trim());
    let mut total = 0;
    let mut larger = None;
    for unit in units(first, last) {
        let field;
        (field, rest) = if unit == last { (rest, "") } else { rest.split_once(separator(unit))? };
        let amount = parse_amount(field, length(unit), unit == Second)?;
        if larger.is_some_and(|larger| amount >= i128::from(length(larger))) {
            return None;
        }
        total += amount;
        larger = Some(unit);
    }
    Some(if negative { -total } else { total })
}

fn parse_amount(text: &str, size: i64, fractional: bool) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').filter(|_| fractional).unwrap_or((text, ""));
    let whole = i128::from(datetime::parse_digits(whole, 1..=18)?);
    Some(whole * i128::from(size) + i128::from(datetime::parse_fraction(fraction)?))
}

/// Reads a string cast to the interval type `to`: a whole literal of that type, or its quoted part.
pub(super) fn parse_cast(text: &str, to: &DataType) -> Option<i64> {
    let (first, last) = to.units()?;
    let text = text.to_ascii_uppercase();
    let total = match text.strip_prefix("INTERVAL ") {
        None => parse_fields(&text, to)?,
        Some(literal) => {
            let (negative, quoted) = split_sign(literal.trim_start());
            let (fields, units) = quoted.strip_prefix('\'')?.split_once("' ")?;
            let total = parse_fields(fields, to)?;
            let same_units = units.split_whitespace().eq(qualifier(first, last).split(' '));
            same_units.then_some(if negative { -total } else { total })?
        }
    };
    checked_integer(total, to).ok()?.int().ok()
}

/// Reads amounts with their units, such as `1 year 2 months`.
fn parse_unit_list(text: &str) -> Result<(i128, DataType), String> {
    let text = text.to_ascii_lowercase();
    let mut words = text.split_whitespace().peekable();
    words.next_if_eq(&"interval");
    let mut total = 0;
    let mut used = Vec::new();
    while let Some(word) = words.next() {
        let (negative, digits) = split_sign(word);
        let digits = if digits.is_empty() { words.next().unwrap_or_default() } else { digits };
        let name = words.next().ok_or_else(|| format!("`{word}` has no unit"))?;
        let (unit, size) = match name.strip_suffix('s').unwrap_or(name) {
            "year" => (Year, 12),
            "month" => (Month, 1),
            "week" => (Day, 7 * MICROS_PER_DAY),
            "day" => (Day, MICROS_PER_DAY),
            "hour" => (Hour, MICROS_PER_HOUR),
            "minute" => (Minute, MICROS_PER_MINUTE),
            "second" => (Second, MICROS_PER_SECOND),
            "millisecond" => (Second, 1000),
            "microsecond" => (Second, 1),
            _ => return Err(format!("`{name}` is not a unit of an interval")),
        };
        let amount = parse_amount(digits, size, size == MICROS_PER_SECOND)
            .ok_or_else(|| format!("`{word}` is not a number of {name}"))?;
        total = i128::saturating_add(total, if negative { -amount } else { amount });
        used.push(unit);
    }
    let (&first, &last) = used.iter().min().zip(used.iter().max()).ok_or("the interval is empty")?;
    let data_type =
        DataType::interval(first, last).ok_or("an interval cannot mix years or months with smaller units")?;
    Ok((total, data_type))
}

impl Value {
    /// Reads an interval literal: `1-2` with the `units` of `INTERVAL '1-2' YEAR TO MONTH`, or without
    /// `units` a list such as `1 year 2 months`. The error is a message.
    pub(crate) fn parse_interval(
        text: &str,
        units: Option<(IntervalUnit, IntervalUnit)>,
    ) -> Result<Value, String> {
        let (total, data_type) = match units {
            None => parse_unit_list(text)?,
            Some((first, last)) => {
                let data_type = DataType::interval(first, last)
                    .ok_or_else(|| format!("there is no interval from {first} to {last}"))?;
                let total = parse_fields(text, &data_type);
                (total.ok_or_else(|| format!("`{text}` is not a valid {data_type}"))?, data_type)
            }
        };
        let datum =
            checked_integer(total, &data_type).map_err(|_| format!("`{text}` overflows {data_type}"))?;
        Ok(Value::new(data_type, datum))
    }
}
