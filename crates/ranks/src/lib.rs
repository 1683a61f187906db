//! What workloads and traces of many ranks have in common.

mod members;
mod reduce;

pub use members::{Member, Numbered, Standing, missing, named_by, number};
pub use reduce::{Outcome, Shards, reduce};
