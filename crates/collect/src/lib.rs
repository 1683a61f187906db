//! Launches programs and probes the machine.

pub mod agent;
pub mod ceilings;
pub mod child;
mod digest;
pub mod doctor;
mod earlier;
mod placeholders;
pub mod probe;
pub mod profile;
pub mod ranks;
mod recording;
mod rocprofv3;
pub mod sysfs;
pub mod trace;

pub use gfxprof_record::CommandDetail;
pub use recording::{Collector, RecordingFolder};
