//! The generator's command line.

use std::path::PathBuf;

use clap::Parser;
use gfxprof_synth::{trace, workload};

/// Writes synthetic inputs for gfxprof.
#[derive(Parser)]
enum Command {
    /// A counter workload. The defaults give examples/synthetic-mi300x.
    Workload {
        /// Must be new or empty
        folder: PathBuf,
        #[command(flatten)]
        spec: workload::Spec,
    },
    /// A program's trace, as rocprofv3's CSV files. The defaults give examples/synthetic-trace.
    Trace {
        /// Must be new or empty
        folder: PathBuf,
        #[command(flatten)]
        spec: trace::Program,
    },
    /// The kernel trace of a HIP graph that is launched many times.
    Graph {
        /// Must be new or empty; it gets graph_kernel_trace.csv
        folder: PathBuf,
        #[command(flatten)]
        spec: trace::Graph,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Workload { folder, spec } => spec.write(&folder),
        Command::Trace { folder, spec } => spec.write(&folder),
        Command::Graph { folder, spec } => spec.write(&folder).map(drop),
    }
}
