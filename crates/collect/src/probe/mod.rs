//! What this machine has: ROCm, GPUs and the host around them.

mod gpu;
pub(crate) mod host;
mod library;
mod program;
mod python;
mod rocm;
mod sdk;
mod stack;
mod sysinfo;
#[cfg(test)]
mod tests;
mod version;
mod visible;

pub use gpu::{Gpu, Topology};
pub(crate) use library::{AQLPROFILE, HIP_RUNTIME, HIPRTC, find_library};
pub(crate) use program::Program;
pub(crate) use rocm::{Rocm, find_program, on_path};
pub use sdk::{SDK_SUBCOMMAND, stated_sdk_version};
pub(crate) use stack::{Source, Stack};
pub(crate) use sysinfo::replace_sysinfo_command;
pub use sysinfo::write_sysinfo;
pub use version::Version;
pub(crate) use visible::Visibility;

use crate::sysfs;

/// Every GPU whose description this process may read, in the driver's order.
pub(crate) fn all_gpus() -> Vec<Gpu> {
    Topology::read(&sysfs::root()).gpus
}

/// The GPUs that a HIP program started from here would see: its device `n` is element `n`.
pub(crate) fn gpus() -> Vec<Gpu> {
    Visibility::from_env().apply(all_gpus(), &sysfs::devices())
}
