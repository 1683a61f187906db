//! The environment variables that direct the stand-ins.

/// The release that rocprofv3 behaves as: `6.2`, `6.3`, `6.4` or `7.0`.
pub const RELEASE: &str = "GFXPROF_DOUBLE_ROCM";
/// The version that the SDK states in place of its release's, such as `1.9.0`.
pub const SDK_VERSION: &str = "GFXPROF_DOUBLE_SDK_VERSION";
/// The file that describes the GPUs and the launches to replay.
pub const MACHINE: &str = "GFXPROF_DOUBLE_MACHINE";
/// A file that gains a row for each thing that a test may want to count.
pub const LOG: &str = "GFXPROF_DOUBLE_LOG";
/// The run of the program, counted from 1 in the log, that aborts as it starts.
pub const DIE_AT: &str = "GFXPROF_DOUBLE_DIE_AT";
/// The run of the program that waits to be killed.
pub const HANG_AT: &str = "GFXPROF_DOUBLE_HANG_AT";
/// The folder in which each process leaves its records for rocprofv3.
pub const JOURNALS: &str = "GFXPROF_DOUBLE_JOURNALS";
/// The counters that rocprofv3 was asked for, with spaces between them.
pub const COUNTERS: &str = "GFXPROF_DOUBLE_COUNTERS";
/// The kinds of record that rocprofv3 was asked for, by the SDK's names, with spaces between them.
pub const KINDS: &str = "GFXPROF_DOUBLE_KINDS";
