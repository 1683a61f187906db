//! The metric catalogue: data compiled in, and the questions asked of it.

mod builtin;
mod choose;
mod model;
mod reach;

pub use choose::{ChoiceError, Chosen, Row};
pub use model::{Block, Catalogue, Cell, Metric, Table};
