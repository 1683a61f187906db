//! Rule files and their evaluation.

pub mod builtin;
mod check;
mod compare;
mod evaluate;
mod init;
mod lint;
mod load;
mod present;
mod queries;
mod rules;
mod sandbox;
mod slices;
mod spelling;

pub use check::{Check, Kind, RunVerdict, Verdict};
pub use evaluate::{Settings, evaluate};
pub use init::starting_rules;
pub use lint::lint;
pub use load::{Loaded, load};
pub use present::ValidationReport;
pub use rules::{
    Comparison, GPU_CATEGORIES, GPU_METRICS, Query, RuleFile, TableRule, Target, implies,
};

pub use sandbox::default_time_limit;
pub use slices::{Label, SliceChecks};
