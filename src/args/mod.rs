//! Flags that several commands share.

mod collector;
mod gate;
mod metrics;
mod output;
mod ranks;
mod runs;
mod selection;
mod trace;
mod usage;
mod workload;

pub use collector::CollectorName;
pub use gate::{Gate, GateArgs};
pub use metrics::MetricArgs;
pub use output::{Output, OutputArgs, format_names};
pub use ranks::{RankArgs, RankFilterArgs, ShardArgs};
pub use runs::{RunArgs, open_run};
pub use selection::SelectionArgs;
pub use trace::{PlaceArgs, TraceArgs, WindowArgs};
pub use usage::UsageError;
pub use workload::WorkloadArgs;
