//! Memory pools and copies. Device memory is host memory, and copies really move their bytes.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::sync::{LazyLock, Mutex};
use std::{ptr, slice, thread};

use crate::abi::{
    Handle, INVALID_ARGUMENT, OUT_OF_RESOURCES, Out, SUCCESS, Status, Visitor, succeed, visit,
};
use crate::clock::poll_until;
use crate::signal::Signal;
use crate::{agent, clock};

const HOST_FINE: Handle = 1;
const HOST_COARSE: Handle = 2;
const DEVICE: Handle = 3;
const LDS: Handle = 4;

/// Sizes by address.
static ALLOCATIONS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

succeed!(
    hsa_amd_agents_allow_access hsa_amd_memory_unlock hsa_memory_register hsa_memory_deregister
);

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_iterate_memory_pools(
    owner: Handle,
    visitor: Visitor,
    data: *mut c_void,
) -> Status {
    let pools = if owner == agent::GPU { [DEVICE, LDS] } else { [HOST_FINE, HOST_COARSE] };
    visit(&pools, visitor, data)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_get_info(pool: Handle, attribute: u32, out: Out) -> Status {
    match (attribute, pool) {
        (0, LDS) => out.put(3_u32),                  // SEGMENT: group
        (0, _) => out.put(0_u32),                    // SEGMENT: global
        (1, HOST_FINE) => out.put(3_u32),            // GLOBAL_FLAGS: kernel arguments, fine-grained
        (1, _) => out.put(4_u32),                    // GLOBAL_FLAGS: coarse-grained
        (2, LDS) => out.put(64_usize << 10),         // SIZE
        (2 | 16, _) => out.put(agent::DEVICE_BYTES), // SIZE, ALLOC_MAX_SIZE
        (6 | 7 | 18, _) => out.put(4096_usize),      // granules and alignment
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_memory_pool_get_info(
    _: Handle,
    _: Handle,
    attribute: u32,
    out: Out,
) -> Status {
    match attribute {
        0 | 1 => out.put(1_u32),  // ACCESS: allowed; NUM_LINK_HOPS
        2 => out.put([0_u32; 7]), // LINK_INFO
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(_: Handle, bytes: usize, _: u32, out: Out) -> Status {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping disturbs nothing.
    let address = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) };
    if address == libc::MAP_FAILED {
        return OUT_OF_RESOURCES;
    }
    ALLOCATIONS.lock().unwrap().insert(address as usize, bytes);
    out.put(address)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(address: *mut c_void) -> Status {
    let Some(bytes) = ALLOCATIONS.lock().unwrap().remove(&(address as usize)) else {
        return INVALID_ARGUMENT;
    };
    // SAFETY: this is one of our mappings, and its owner is done with it.
    unsafe { libc::munmap(address, bytes) };
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_lock_to_pool(
    host_address: usize,
    _bytes: usize,
    _agents: usize,
    _agent_count: i32,
    _pool: Handle,
    _flags: u32,
    out: Out,
) -> Status {
    out.put(host_address)
}

/// HIP asks only about pointers that it did not allocate. The type, after the size, is "unknown".
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(_: usize, info: &mut [u32; 2]) -> Status {
    info[1] = 0;
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_memory_copy(to: usize, from: usize, bytes: usize) -> Status {
    // SAFETY: the caller keeps both ranges alive until the copy is complete.
    unsafe { ptr::copy(from as *const u8, to as *mut u8, bytes) };
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_copy_engine_status(_: Handle, _: Handle, out: Out) -> Status {
    out.put(0b11_u32)
}

type Transfer = Box<dyn FnOnce() + Send>;

/// One thread does the copies, in order.
static COPY_ENGINE: LazyLock<Sender<Transfer>> = LazyLock::new(|| {
    let (sender, transfers) = mpsc::channel::<Transfer>();
    thread::spawn(|| transfers.into_iter().for_each(|transfer| transfer()));
    sender
});

/// The two calls differ only in trailing arguments, which choose an engine.
macro_rules! asynchronous_copies {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            to: usize,
            _: Handle,
            from: usize,
            _: Handle,
            bytes: usize,
            count: u32,
            dependencies: *const Signal,
            completion: Signal,
        ) -> Status {
            let dependencies = match count {
                0 => Vec::new(),
                // SAFETY: the caller passes `count` signals.
                _ => unsafe { slice::from_raw_parts(dependencies, count as usize) }.to_vec(),
            };
            let transfer = move || {
                poll_until(|| dependencies.iter().all(|signal| signal.value() == 0));
                let start = clock::now();
                hsa_memory_copy(to, from, bytes);
                completion.complete(start, clock::now());
            };
            COPY_ENGINE.send(Box::new(transfer)).map_or(OUT_OF_RESOURCES, |()| SUCCESS)
        }
    )*};
}

asynchronous_copies!(hsa_amd_memory_async_copy hsa_amd_memory_async_copy_on_engine);
