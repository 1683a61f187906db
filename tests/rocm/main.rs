//! gfxprof beside AMD's rocprofv3, on an installed ROCm 6.2 or later and its GPU: `cargo test --test rocm`.
//!
//! It needs that ROCm's hipcc, rocprofv3 and headers, `cc`, `c++` and `python3`. The GPU should have no other work.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `ROCM_PATH` | The installation, by default `/opt/rocm` |
//! | `GFXPROF_OFFLOAD_ARCH` | What to compile for, if hipcc should not choose |
//! | `GFXPROF_SIMULATED_GPU=1` | The GPU is a deterministic simulation: every count must equal rocprofv3's, and sensors are made up |
//!
//! Where rocprofv3 is known to be wrong, the suite goes round it:
//!
//! - It keeps 256 counter values a dispatch on ROCm 6.2, and 512 on 6.3, so it is asked for fewer at a time.
//! - Its counter CSV has only static LDS on ROCm 7, so its JSON is read.
//! - Its AGPRs are wrong on 6.2, and so are its VGPRs and AGPRs on gfx950. Those are not compared.
//! - It lacks definitions, most of MI100's on 6.4 and 7.0. Those counters are only checked to be there.
//! - It stops recording before the program's destructors, so calls are compared up to the end of `main`.
//! - It loses all records at `_exit`, `exec` or a kill, so those tests expect what the program launched.

#[allow(dead_code, reason = "tests/e2e uses the rest")]
#[path = "../e2e/commands.rs"]
mod commands;
#[path = "../e2e/pause.rs"]
mod pause;
#[allow(dead_code, reason = "tests/e2e uses the rest")]
#[path = "../e2e/workbench.rs"]
mod workbench;

mod counters;
mod endings;
mod fallback;
mod installation;
mod other_tools;
mod ours;
mod programs;
mod records;
mod rocprofv3;
mod run;
mod scenarios;
mod selection;
mod workers;
