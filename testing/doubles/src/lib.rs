//! Stand-ins for parts of ROCm, for tests only. They enforce the real interface's rules and replay recorded data.
//!
//! ```text
//! let rocm = FakeRocm::new(Release::V7_0, workload).with_gpus();
//! Command::new(gfxprof).envs(rocm.variables()).args(["profile", ...]);
//! assert_eq!(rocm.runs().len(), 3);
//! ```

mod entry;
mod install;
pub mod rocprofv3;

pub use install::FakeRocm;

/// The ROCm release to behave as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    V6_2,
    V6_3,
    V6_4,
    V7_0,
}

impl Release {
    pub const ALL: [Self; 4] = [Self::V6_2, Self::V6_3, Self::V6_4, Self::V7_0];

    pub fn name(self) -> &'static str {
        ["6.2", "6.3", "6.4", "7.0"][self as usize]
    }
}

/// The environment variables that direct the stand-in.
pub mod variable {
    /// `6.2`, `6.3`, `6.4` or `7.0`, the default.
    pub const RELEASE: &str = "GFXPROF_DOUBLE_ROCM";
    /// The folder of the wide workload to replay. Without it, the program launches no kernel.
    pub const WORKLOAD: &str = "GFXPROF_DOUBLE_WORKLOAD";
    /// What a JSON trace holds: `transpose`, `openmp-target`, `video-decode` or `jpeg-decode`. Without it, a little of each API.
    pub const SCENARIO: &str = "GFXPROF_DOUBLE_SCENARIO";
    /// A file that gains each run's arguments, as a line of JSON.
    pub const LOG: &str = "GFXPROF_DOUBLE_LOG";
    /// The run, counted from 1 in the log, that aborts before starting the program.
    pub const DIE_AT: &str = "GFXPROF_DOUBLE_DIE_AT";
    /// The run that waits to be killed.
    pub const HANG_AT: &str = "GFXPROF_DOUBLE_HANG_AT";
}
