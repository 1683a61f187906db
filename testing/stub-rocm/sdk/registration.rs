//! States the version, and starts the client when the first runtime arrives.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{c_char, c_int};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;

use gfxprof_stub_rocm::functions::Function;
use gfxprof_stub_rocm::hooks::{Hooks, Table, Work};
use gfxprof_stub_rocm::system::Scope;
use gfxprof_stub_rocm::variable;

use crate::contexts::IS_INITIALISING;
use crate::layout::c_text;
use crate::release::RELEASE;
use crate::status::{SUCCESS, Status};
use crate::{calls, gpu};

/// `rocprofiler_tool_configure_result_t`.
#[repr(C)]
struct Client {
    size: usize,
    initialize: Option<extern "C" fn(usize, usize) -> c_int>,
    finalize: usize,
    data: usize,
}

type Configure = extern "C" fn(u32, *const c_char, u32, &mut [u64; 3]) -> Option<&'static Client>;

fn version() -> (String, [u32; 3]) {
    let text = env::var(variable::SDK_VERSION).unwrap_or(RELEASE.sdk_version().into());
    let parts = Vec::from_iter(text.split('.').map(|part| part.parse().unwrap()));
    (text, parts.try_into().unwrap())
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_get_version(major: &mut u32, minor: &mut u32, patch: &mut u32) -> Status {
    [*major, *minor, *patch] = version().1;
    SUCCESS
}

fn start_client() {
    // SAFETY: this is the function's type in `registration.h`.
    let Some(configure) =
        (unsafe { Scope::GLOBAL.function::<Configure>(c"rocprofiler_configure") })
    else {
        return;
    };
    let (text, [major, minor, patch]) = version();
    let client = configure(10_000 * major + 100 * minor + patch, c_text(&text), 0, &mut [0; 3]);
    if let Some(&Client { initialize: Some(initialize), data, .. }) = client {
        IS_INITIALISING.store(true, SeqCst);
        initialize(0, data);
        IS_INITIALISING.store(false, SeqCst);
    }
}

struct Sdk;

impl Hooks for Sdk {
    fn call(&self, function: &'static Function, arguments: &[u64], body: &mut dyn FnMut() -> u64) {
        calls::report(function, arguments, body);
    }

    fn work(&self, work: Work) {
        gpu::report(work);
    }
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_set_api_table(
    _name: *const c_char,
    _version: u64,
    _instance: u64,
    table: &mut &mut Table,
    _count: u64,
) -> c_int {
    static START: Once = Once::new();
    START.call_once(start_client);
    **table = Some(&Sdk);
    0
}
