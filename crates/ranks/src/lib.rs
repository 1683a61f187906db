//! What workloads and traces of many ranks have in common.

mod members;
mod reduce;

pub use gfxprof_model::{RankNumber as Numbered, Standing};
pub use members::{Member, missing, named_by, number};
pub use reduce::{Outcome, Shards, reduce};
