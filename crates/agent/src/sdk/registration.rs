//! How the runtimes, the SDK and the agent find one another.
//!
//! A runtime gives its table of calls to rocprofiler-register. If that finds a `rocprofiler_configure`, it loads the SDK by
//! its plain name, and aborts the program if it cannot. So the agent takes the tables itself and passes them on.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gfxprof_record::sdk::{Generation, LIBRARY};
use gfxprof_record::{Domain, Topic};

use super::{api, client, library};
use crate::recorder::notice;
use crate::{loader, settings, symbols, system};

type SetTable = unsafe extern "C" fn(*const c_char, u64, u64, *mut c_void, u64) -> c_int;

/// `rocprofiler_tool_configure_result_t`.
#[repr(C)]
struct Tool {
    size: usize,
    initialize: extern "C" fn(*const c_void, *mut c_void) -> c_int,
    finalize: extern "C" fn(*mut c_void),
    data: usize,
}

static TOOL: Tool = Tool { size: size_of::<Tool>(), initialize, finalize, data: 0 };

/// The SDK was introduced to the agent, and may yet find it by itself too.
static WAS_FORCED: AtomicBool = AtomicBool::new(false);

fn load() -> Option<SetTable> {
    let (is_ours, is_theirs) = (client::has_work(), library::is_wanted_by_others());
    let path = (is_ours || is_theirs).then(library::own)?;
    let path = path.or_else(|| library::spare().map(Into::into));
    // Another tool gets what rocprofiler-register would have loaded for it.
    let path = path.or_else(|| is_theirs.then(|| LIBRARY.into()))?;
    let entry = symbols::open(&CString::new(path.as_os_str().as_bytes()).ok()?)
        .inspect(|&handle| _ = introduce(handle))
        .and_then(|handle| {
            symbols::find(handle, library::ENTRY).ok_or("it is not rocprofiler-sdk".into())
        });
    match entry {
        // SAFETY: this is the type of the SDK's function.
        Ok(entry) => Some(unsafe { transmute::<*mut c_void, SetTable>(entry) }),
        Err(cause) => {
            let text = format!(
                "Nothing was recorded through {}, which cannot be loaded: {cause}.",
                path.display()
            );
            is_ours.then(|| notice(client::topic_of_failure(), &text)).and(None)
        }
    }
}

/// The SDK of ROCm 6.2 stops at the first `rocprofiler_configure`, which may be the program's own.
fn introduce(sdk: *mut c_void) -> Option<()> {
    type GetVersion = extern "C" fn(&mut u32, &mut u32, &mut u32) -> u32;
    type Force = extern "C" fn(*const c_void) -> u32;
    symbols::find(symbols::DEFAULT, c"rocprofiler_configure")
        .filter(|&first| !symbols::is_ours(first))?;
    let [get_version, force] = [c"rocprofiler_get_version", c"rocprofiler_force_configure"]
        .map(|name| symbols::find(sdk, name));
    // SAFETY: these are the types of the SDK's functions.
    let (get_version, force) = unsafe {
        (
            transmute::<*mut c_void, GetVersion>(get_version?),
            transmute::<*mut c_void, Force>(force?),
        )
    };
    let [mut major, mut minor, mut patch] = [0; 3];
    get_version(&mut major, &mut minor, &mut patch);
    (Generation::of(major, minor, false) == Some(Generation::Rocm6_2))
        .then(|| _ = force(configure_by_force as _))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofiler_set_api_table(
    name: *const c_char,
    version: u64,
    instance: u64,
    tables: *mut c_void,
    count: u64,
) -> c_int {
    static SDK: OnceLock<SetTable> = OnceLock::new();
    // Loading takes the loader's lock, so no other thread may be made to wait for it.
    let entry = SDK
        .get()
        .copied()
        .or_else(|| system::keeping_errno(load).map(|entry| *SDK.get_or_init(|| entry)));
    // SAFETY: the name is a C string.
    let is_hsa = unsafe { CStr::from_ptr(name) } == c"hsa";
    if is_hsa && settings::wants(Domain::GpuUse) {
        let text = format!(
            "Process {} used a GPU, but rocprofv3 left no records of it. It writes them only when a process calls `exit`, so `_exit`, `exec`, a crash or a kill loses them.",
            std::process::id()
        );
        notice(Topic::Rocprofv3Silent, &text);
    }
    // HSA loads its older kind of tool only after a failure here. ROCTX would print a warning.
    // SAFETY: the arguments are rocprofiler-register's.
    entry.map_or(is_hsa.into(), |entry| unsafe { entry(name, version, instance, tables, count) })
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_configure(version: u32) -> Option<&'static Tool> {
    if WAS_FORCED.load(Relaxed) { None } else { configure(version) }
}

extern "C" fn configure_by_force(version: u32) -> Option<&'static Tool> {
    WAS_FORCED.store(true, Relaxed);
    configure(version)
}

/// The version is `10000 * major + 100 * minor + patch`. The SDK's other arguments are of no use to us.
fn configure(version: u32) -> Option<&'static Tool> {
    let settings = settings::get().filter(|_| client::has_work())?;
    if api::is_connected() {
        notice(
            Topic::NotTraced,
            "The program loaded a second rocprofiler-sdk. What only that one sees is not recorded.",
        );
        return None;
    }
    let (major, minor, patch) = (version / 10_000, version / 100 % 100, version % 100);
    let generation = Generation::of(major, minor, settings.trusts_sdk);
    let (path, is_known) = loader::find(|library| {
        let is_known = library::is_sdk(library)
            .then(|| generation.and_then(|it| api::connect(library, it)).is_some())?;
        Some((String::from_utf8_lossy(library.path()).into_owned(), is_known))
    })?;
    if !is_known {
        let text = format!(
            "Nothing was recorded through {path}: gfxprof's agent does not know rocprofiler-sdk {major}.{minor}.{patch}."
        );
        notice(Topic::UnknownSdk, &text);
    }
    is_known.then_some(&TOOL)
}

extern "C" fn initialize(_finalize: *const c_void, _data: *mut c_void) -> c_int {
    api::get().into_iter().for_each(client::start);
    0
}

extern "C" fn finalize(_data: *mut c_void) {}
