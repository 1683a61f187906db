//! Finds the ROCm installation and its version.

use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::python;
use super::version::Version;
use crate::sysfs::{entries, read};

#[derive(Clone, Debug, PartialEq)]
pub struct Rocm {
    pub path: PathBuf,
    /// Distributions' own packages record none.
    pub version: Option<Version>,
}

impl Rocm {
    /// That of the active Python environment, or else the [installed](Self::installed) one.
    pub fn find() -> Option<Self> {
        python::rocm_package(None).and_then(|package| Self::at(&package)).or_else(Self::installed)
    }

    /// `ROCM_PATH`, else the prefix of the `rocprofv3` on `PATH`, else `/opt/rocm`, else the prefix of `hipcc`.
    pub fn installed() -> Option<Self> {
        let of_tool = |name| Self::around(&on_path(name)?);
        let named = env::var_os("ROCM_PATH").and_then(|path| Self::at(Path::new(&path)));
        // A cluster's module puts its ROCm on PATH while another one sits in /opt/rocm.
        let found = [of_tool("rocprofv3"), Self::at(Path::new("/opt/rocm")), of_tool("hipcc")];
        named.or_else(|| found.into_iter().flatten().min_by_key(|rocm| rocm.version.is_none()))
    }

    /// The installation whose `bin` or `lib` folder holds `tool`, once links are followed.
    pub fn around(tool: &Path) -> Option<Self> {
        let tool = tool.canonicalize().ok()?;
        let prefix = tool.parent()?.parent()?;
        Self::at(python::rocm_package_of(prefix).as_deref().unwrap_or(prefix))
    }

    pub fn at(path: &Path) -> Option<Self> {
        // `version` sorts before `version-dev` and the like, which partial installations have alone.
        let is_version = |file: &&PathBuf| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"version"))
        };
        let files = entries(&path.join(".info"));
        let version = files.iter().filter(is_version).find_map(|file| Version::parse(&read(file)?));
        let version = version.or_else(|| python::rocm_version(path));
        path.is_dir().then(|| Self { path: path.into(), version })
    }
}

/// The file that running `name` would start.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        Some(PathBuf::from(name)).filter(|path| path.is_file())
    } else {
        on_path(name)
    }
}

/// The first executable file called `name` in a folder of `PATH`.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|file| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}
