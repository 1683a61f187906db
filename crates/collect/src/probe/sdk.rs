//! A rocprofiler-sdk, and the version that it states.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use gfxprof_record::sdk::Generation;

use super::version::Version;

/// The hidden command that prints [`stated_sdk_version`].
pub const SDK_SUBCOMMAND: &str = "sdk-version";

#[derive(Clone, Debug)]
pub struct Sdk {
    pub path: PathBuf,
    /// `None` if it would not say.
    pub version: Option<Version>,
}

impl Sdk {
    pub fn at(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or(path.into());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let named = name.split_once(".so.").and_then(|(_, version)| Version::parse(version));
        Self { version: named.or_else(|| ask(&path)), path }
    }

    /// `None` if the agent does not know it. One that states no version is left to the agent, which is told it.
    pub fn generation(&self, trusts: bool) -> Option<Generation> {
        self.version
            .map_or(Some(Generation::Rocm7), |it| Generation::of(it.major, it.minor, trusts))
    }
}

impl std::fmt::Display for Sdk {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let version = self.version.map(|version| format!(" {version}")).unwrap_or_default();
        write!(out, "rocprofiler-sdk{version} ({})", self.path.display())
    }
}

/// A wheel's file names give no version. Another process loads the library, since that may fail in any way.
fn ask(library: &Path) -> Option<Version> {
    let mut command = Command::new(std::env::current_exe().ok()?);
    let output = command.arg(SDK_SUBCOMMAND).arg(library).stdin(Stdio::null()).output().ok()?;
    Version::parse(String::from_utf8_lossy(&output.stdout).lines().last()?)
}

/// Loads the library into this process for good.
#[allow(unsafe_code)]
pub fn stated_sdk_version(library: &Path) -> Result<Version> {
    type GetVersion = unsafe extern "C" fn(&mut u32, &mut u32, &mut u32) -> u32;
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the library is the one that the profiled program would load, and the function has this type in every version.
    let status = unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(library)?);
        library.get::<GetVersion>(b"rocprofiler_get_version")?(&mut major, &mut minor, &mut patch)
    };
    ensure!(status == 0, "it states no version");
    Ok(Version::new(major, minor, patch))
}
