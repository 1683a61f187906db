//! The ROCm that Python packages bring: in a PyTorch wheel, or from pip.

use std::env;
use std::path::{Path, PathBuf};

use super::library::HIP_RUNTIME;
use super::version::Version;
use crate::sysfs::entries;

/// Packages with ROCm's libraries in their `lib`. A PyTorch that has its own loads no other.
const PACKAGES: [&str; 2] = ["torch", "_rocm_sdk_core"];

/// The folder of the package that this Python would get HIP from. Without a Python, that of the active environment.
pub fn rocm_package(python: Option<&Path>) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    // An environment's `python` is a link to another, so links are not followed.
    let own = python
        .and_then(|python| Some(std::path::absolute(python).ok()?.parent()?.parent()?.to_owned()));
    let active = variable("VIRTUAL_ENV").or_else(|| variable("CONDA_PREFIX"));
    let prefixes = match own {
        Some(prefix) if prefix.join("pyvenv.cfg").exists() => vec![prefix],
        Some(prefix) => Vec::from_iter(
            variable("HOME")
                .map(|home| home.join(".local"))
                .into_iter()
                .chain([prefix.join("local"), prefix]),
        ),
        None => Vec::from_iter(active),
    };
    let listed = Vec::from_iter(variable("PYTHONPATH").iter().flat_map(env::split_paths));
    let folders = Vec::from_iter(
        listed.into_iter().chain(prefixes.iter().flat_map(|prefix| package_folders(prefix))),
    );
    PACKAGES
        .into_iter()
        .find_map(|name| folders.iter().map(|folder| folder.join(name)).find(|it| has_hip(it)))
}

/// The package of the environment that a program such as `bin/rocprofv3` was installed in. There it only starts the package's own.
pub fn rocm_package_of(prefix: &Path) -> Option<PathBuf> {
    package_folders(prefix).map(|folder| folder.join(PACKAGES[1])).find(|package| package.is_dir())
}

fn package_folders(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let pythons =
        entries(&prefix.join("lib")).into_iter().filter(|folder| is_named(folder, "python3"));
    pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)))
}

fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn has_hip(package: &Path) -> bool {
    entries(&package.join("lib")).iter().any(|file| is_named(file, HIP_RUNTIME))
}

/// From the name of its record, as `rocm_sdk_core-7.10.0.dist-info` or `torch-2.9.0+rocm6.4.dist-info`.
pub fn rocm_version(package: &Path) -> Option<Version> {
    let name = package.file_name()?.to_str().filter(|name| PACKAGES.contains(name))?;
    let start = format!("{}-", name.trim_start_matches('_'));
    entries(package.parent()?).iter().find_map(|record| {
        let version = record.file_name()?.to_str()?.strip_prefix(&start)?;
        Version::parse(if name == PACKAGES[0] { version.split_once("+rocm")?.1 } else { version })
    })
}
