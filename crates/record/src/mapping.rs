//! Shared mappings of a file, and the clock.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicU64;

/// Nanoseconds on the clock that the GPU driver's timestamps are converted to.
#[inline]
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Writing past `ulimit -f` would raise a signal that kills the program.
pub(crate) fn check_file_limit(bytes: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if bytes <= limit.rlim_cur { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EFBIG)) }
}

pub(crate) struct Mapping(NonNull<[AtomicU64]>);

// SAFETY: the memory is reached only through atomics, and belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// The bytes must exist in the file already.
    pub fn new(file: &File, offset: u64, bytes: usize) -> io::Result<Self> {
        let (access, file) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: the kernel chooses the address, so nothing else is replaced.
        let start = unsafe {
            libc::mmap(null_mut(), bytes, access, libc::MAP_SHARED, file, offset as libc::off_t)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = NonNull::new(start.cast()).ok_or(io::ErrorKind::AddrNotAvailable)?;
        Ok(Self(NonNull::slice_from_raw_parts(start, bytes / 8)))
    }

    /// One call is cheaper than a fault for each page. Older kernels refuse it.
    pub fn populate(&self) {
        // SAFETY: it changes no contents.
        unsafe {
            libc::madvise(self.0.as_ptr().cast(), 8 * self.0.len(), libc::MADV_POPULATE_WRITE)
        };
    }

    #[inline]
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the pages are aligned, and stay mapped until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and no borrow of it outlives `self`.
        unsafe { libc::munmap(self.0.as_ptr().cast(), 8 * self.0.len()) };
    }
}
