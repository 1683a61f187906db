//! Tells HIP's streams apart. HIP may give a new stream the handle of one that was destroyed.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::system::lock;

/// `hipStreamLegacy`, which is the null stream in every call.
const LEGACY: u64 = 1;
/// `hipStreamPerThread`.
const PER_THREAD: u64 = 2;
/// An address has no more bits.
const HANDLE_BITS: u32 = 48;

/// How many streams with each handle were destroyed, and how many in all.
static BY_HANDLE: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
static DESTROYED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// A handle, the count of destroyed streams when it was looked up, and the answer.
    static LAST: Cell<(u64, u64, u64)> = const { Cell::new((0, 0, 0)) };
}

/// The stream that a call names. In a call such as `hipLaunchKernel_spt`, null means the thread's own.
#[inline]
pub fn identity(handle: u64, null_is_per_thread: bool, tid: u64) -> u64 {
    match handle {
        0 if !null_is_per_thread => 0,
        LEGACY => 0,
        // No stream's handle is odd.
        0 | PER_THREAD => tid << 1 | 1,
        _ => match DESTROYED.load(Acquire) {
            0 => handle,
            destroyed => with_generation(handle, destroyed),
        },
    }
}

fn with_generation(handle: u64, destroyed: u64) -> u64 {
    let (last_handle, last_destroyed, identity) = LAST.get();
    if (last_handle, last_destroyed) == (handle, destroyed) {
        return identity;
    }
    let identity = handle ^ lock(&BY_HANDLE).get(&handle).unwrap_or(&0) << HANDLE_BITS;
    LAST.set((handle, destroyed, identity));
    identity
}

pub fn destroy(handle: u64) {
    *lock(&BY_HANDLE).entry(handle).or_default() += 1;
    DESTROYED.fetch_add(1, Release);
}
