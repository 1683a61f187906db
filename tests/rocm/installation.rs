//! The ROCm under test.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

/// The versions that rocprofiler-sdk states in these releases.
pub const ROCM_6_3: [u32; 2] = [0, 5];
pub const ROCM_6_4: [u32; 2] = [0, 6];
pub const ROCM_7: [u32; 2] = [1, 0];

pub static SDK_VERSION: LazyLock<[u32; 2]> = LazyLock::new(|| {
    let header = fs::read_to_string(installed("include/rocprofiler-sdk/version.h")).unwrap();
    ["MAJOR", "MINOR"].map(|part| {
        let start = format!("#define ROCPROFILER_VERSION_{part} ");
        header.lines().find_map(|line| line.strip_prefix(&start)?.trim().parse().ok()).unwrap()
    })
});

pub fn installed(file: &str) -> PathBuf {
    let path = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join(file);
    assert!(path.exists(), "{} is missing: set ROCM_PATH to ROCm 6.2 or later", path.display());
    path
}

pub fn is_simulated() -> bool {
    env::var_os("GFXPROF_SIMULATED_GPU").is_some_and(|value| value == "1")
}
