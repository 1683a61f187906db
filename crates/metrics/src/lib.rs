//! The hardware table, formula language, metric catalogue and evaluator.

pub mod block;
mod catalogue;
pub mod counter;
pub mod eval;
pub mod formula;
pub mod hardware;
mod machine;
mod normalization;
pub mod plan;
mod reason;
mod unit;

pub use catalogue::{
    ARCHITECTURES, Block, Catalogue, Cell, ChoiceError, Chosen, Metric, Row, Table,
};
pub use formula::Formula;
pub use machine::{Fact, Machine, MachineError};
pub use normalization::Normalization;
pub use reason::Reason;
pub use unit::{Quantity, Unit};
