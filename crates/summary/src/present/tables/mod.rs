//! The columns of a summary's tables, for every format.

pub mod gpus;
pub mod ranks;
pub mod totals;
