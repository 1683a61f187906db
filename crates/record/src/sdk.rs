//! Which releases of rocprofiler-sdk the agent is a client of, and where one lies. The agent and the command that starts it
//! must agree.

use std::path::{Path, PathBuf};

/// What the names of its library's files start with.
pub const LIBRARY: &str = "librocprofiler-sdk.so";
/// The library through which runtimes look for tools. A runtime that is not linked with it cannot be seen by the SDK.
pub const REGISTER: &str = "librocprofiler-register";

/// Names the SDK for a runtime that has none beside it.
pub const SPARE_VARIABLE: &str = "GFXPROF_SDK";
/// If it is `1`, a later minor version is taken for the last one that is known.
pub const TRUST_VARIABLE: &str = "GFXPROF_TRUST_SDK";

/// The last minor version of SDK 1 whose headers were compared with ours.
const LAST_KNOWN: u32 = 4;

/// The releases of ROCm whose SDKs differ for us.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Rocm6_2,
    Rocm6_3,
    Rocm6_4,
    Rocm7,
}

impl Generation {
    pub const ALL: [Self; 4] = [Self::Rocm6_2, Self::Rocm6_3, Self::Rocm6_4, Self::Rocm7];

    /// By the major and minor version that the SDK states. `trusts` is as [`TRUST_VARIABLE`].
    pub fn of(major: u32, minor: u32, trusts: bool) -> Option<Self> {
        match (major, minor) {
            (0, 4) => Some(Self::Rocm6_2),
            (0, 5) => Some(Self::Rocm6_3),
            (0, 6) => Some(Self::Rocm6_4),
            (1, _) if minor <= LAST_KNOWN || trusts => Some(Self::Rocm7),
            _ => None,
        }
    }

    pub fn rocm(self) -> &'static str {
        ["6.2", "6.3", "6.4", "7"][self as usize]
    }
}

/// The SDK in a folder of libraries. Wheels have no links, so it may have any one of its names.
pub fn in_folder(folder: &Path) -> Option<PathBuf> {
    let files = folder.read_dir().ok()?.flatten();
    let named =
        files.filter(|file| file.file_name().as_encoded_bytes().starts_with(LIBRARY.as_bytes()));
    named.map(|file| file.path()).filter(|path| path.is_file()).min()
}
