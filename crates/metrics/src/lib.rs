//! GPU families as data, and the formula language, evaluator and planner that work on them.

pub mod block;
mod catalogue;
pub mod counter;
pub mod eval;
pub mod family;
pub mod formula;
pub mod hardware;
mod machine;
mod normalization;
pub mod plan;
mod reason;
mod unit;

pub use catalogue::{Block, Catalogue, Cell, ChoiceError, Chosen, Metric, Row, Table};
pub use family::{ARCHITECTURES, Family};
pub use formula::Formula;
pub use machine::{Fact, Machine, MachineError};
pub use normalization::Normalization;
pub use reason::Reason;
pub use unit::{Quantity, Unit};
