//! SQLite's math functions, which the bundled build leaves out. rocpd's summary views need `sqrt`, and users' SQL any of them.
//!
//! Only the variable `LIBSQLITE3_FLAGS` can turn on SQLite's own, and `cargo install --git` does not read a project's
//! `.cargo/config.toml`, where it would have to be set.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

#[rustfmt::skip]
const UNARY: [(&str, Unary); 20] = [
    ("acos", f64::acos), ("acosh", f64::acosh), ("asin", f64::asin), ("asinh", f64::asinh), ("atan", f64::atan), ("atanh", f64::atanh),
    ("cos", f64::cos), ("cosh", f64::cosh), ("sin", f64::sin), ("sinh", f64::sinh), ("tan", f64::tan), ("tanh", f64::tanh),
    ("degrees", f64::to_degrees), ("radians", f64::to_radians), ("sqrt", f64::sqrt), ("exp", f64::exp),
    ("ln", f64::ln), ("log", f64::log10), ("log10", f64::log10), ("log2", f64::log2),
];

/// These leave an integer an integer.
const ROUNDING: [(&str, Unary); 4] =
    [("ceil", f64::ceil), ("ceiling", f64::ceil), ("floor", f64::floor), ("trunc", f64::trunc)];

const BINARY: [(&str, Binary); 5] = [
    ("atan2", f64::atan2),
    ("log", |base, value| value.log(base)),
    ("mod", |left, right| left % right),
    ("pow", f64::powf),
    ("power", f64::powf),
];

fn number(call: &Context, argument: usize) -> Option<f64> {
    match call.get_raw(argument) {
        ValueRef::Integer(value) => Some(value as f64),
        ValueRef::Real(value) => Some(value),
        other => other.as_str().ok()?.trim().parse().ok(),
    }
}

/// An argument that is no number, or is outside the function's domain, gives NULL.
fn real(value: Option<f64>) -> rusqlite::Result<Value> {
    Ok(value.filter(|value| value.is_finite()).map_or(Value::Null, Value::Real))
}

pub(super) fn add_to(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, function) in UNARY {
        connection.create_scalar_function(name, 1, flags, move |call| {
            real(number(call, 0).map(function))
        })?;
    }
    for (name, function) in ROUNDING {
        connection.create_scalar_function(name, 1, flags, move |call| match call.get_raw(0) {
            ValueRef::Integer(value) => Ok(Value::Integer(value)),
            _ => real(number(call, 0).map(function)),
        })?;
    }
    for (name, function) in BINARY {
        connection.create_scalar_function(name, 2, flags, move |call| {
            real(number(call, 0).zip(number(call, 1)).map(|(left, right)| function(left, right)))
        })?;
    }
    connection.create_scalar_function("pi", 0, flags, |_| Ok(std::f64::consts::PI))
}
