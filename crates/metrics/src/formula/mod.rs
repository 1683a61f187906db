//! The formula language: rocprof-compute's Python-like expressions, parsed into a tree.

mod expr;
mod parse;
mod print;

pub use expr::{Channel, Expr, Formula, Function, Operator};
pub use parse::{FormulaError, parse};
