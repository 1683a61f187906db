//! Finds the one rocprofiler-sdk that belongs in this process.

use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gfxprof_record::sdk::{REGISTER, in_folder};

use crate::loader::{self, Library};
use crate::settings;

/// The SDK's function that takes a runtime's table of calls.
pub const ENTRY: &CStr = c"rocprofiler_set_api_table";

fn path_of(library: &Library) -> PathBuf {
    OsStr::from_bytes(library.path()).into()
}

pub fn is_sdk(library: &Library) -> bool {
    !library.is_agent() && library.symbol(ENTRY).is_some()
}

/// The one that is loaded, or named to rocprofiler-register, or installed with the runtime.
pub fn own() -> Option<PathBuf> {
    let named = || {
        env::var_os("ROCPROFILER_REGISTER_LIBRARY").map(PathBuf::from).filter(|path| path.is_file())
    };
    let beside = || {
        let is_register = |library: &Library| library.file_name().starts_with(REGISTER.as_bytes());
        let register = loader::find(|library| is_register(library).then(|| path_of(library)))?;
        // Package managers link each library into a shared folder, from one of its own.
        let real = register.canonicalize().ok();
        [Some(register), real].into_iter().flatten().find_map(|file| in_folder(file.parent()?))
    };
    loader::find(|library| is_sdk(library).then(|| path_of(library))).or_else(named).or_else(beside)
}

/// The one that gfxprof found on this machine, for a runtime that came without any, as in older PyTorch wheels.
pub fn spare() -> Option<&'static Path> {
    settings::get()?.spare_sdk.as_deref()
}

/// Whether this runtime will hand its calls to an SDK. The spare one counts if `takes_spare`.
pub fn is_in_reach(runtime: &Library, takes_spare: bool) -> bool {
    let is_off =
        |value: &str| ["0", "off", "false", "no", "n", "f"].contains(&&*value.to_ascii_lowercase());
    runtime.needs(REGISTER)
        && !env::var("ROCPROFILER_REGISTER_ENABLED").is_ok_and(|value| is_off(&value))
        && (own().is_some() || takes_spare && spare().is_some())
}

/// Whether rocprofiler-register would load an SDK if the agent were not here.
pub fn is_wanted_by_others() -> bool {
    let variables =
        ["ROCP_TOOL_LIBRARIES", "ROCPROFILER_REGISTER_LIBRARY", "ROCPROFILER_REGISTER_FORCE_LOAD"];
    let is_tool = |library: &Library| {
        !library.is_agent() && library.symbol(c"rocprofiler_configure").is_some()
    };
    variables
        .into_iter()
        .any(|name| env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0"))
        || loader::find(|library| is_tool(library).then_some(())).is_some()
}
