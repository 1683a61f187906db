//! The values of `--collector`.

use clap::ValueEnum;
use gfxprof_collect::Collector;

#[derive(Clone, Copy, ValueEnum)]
pub enum CollectorName {
    Agent,
    Rocprofv3,
}

impl From<CollectorName> for Collector {
    fn from(name: CollectorName) -> Self {
        match name {
            CollectorName::Agent => Self::Agent,
            CollectorName::Rocprofv3 => Self::Rocprofv3,
        }
    }
}
