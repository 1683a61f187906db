//! Seeded synthetic inputs for examples, tests and benchmarks. The same options give the same bytes.

mod folder;
pub mod trace;
pub mod workload;
