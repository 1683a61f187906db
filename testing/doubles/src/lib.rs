//! Synthetic installations of ROCm, for tests only. Their parts enforce the real interfaces' rules and replay recorded data.
//!
//! ```text
//! let rocm = FakeRocm::new(Release::V7_0, workload).with_gpus();
//! Command::new(gfxprof).envs(rocm.variables()).args(["profile", "-n", "w", "--", "app"]);
//! assert_eq!(rocm.runs(), 3);
//! ```
//!
//! `app` acts out the script in its arguments; `testing/stub-rocm/hip/script.rs` has the steps.

mod agents;
mod entry;
mod install;
mod machine;
mod recording;
pub mod rocprofv3;
pub mod scenario;
mod tree;

pub use gfxprof_stub_rocm::{Release, variable};
pub use install::{FakeRocm, Package};
