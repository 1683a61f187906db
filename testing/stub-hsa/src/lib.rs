//! A test double of `libhsa-runtime64.so.1`: with it, the unmodified HIP runtime sees one gfx90a.
//! It retires packets with made-up times and runs no kernel code. It is never shipped.
//!
//! Load it with `LD_PRELOAD`. Its symbols carry no version, which lets them stand in for the
//! `ROCR_1` symbols that HIP asks for. It does not take the real library's name, so that one is
//! still loaded, never starts, and answers "not initialized" to any call that is missing here.
//!
//! Numbers and layouts are those of `hsa.h`, `hsa_ext_amd.h` and `amd_hsa_signal.h`. The whole
//! crate is a C interface, and every pointer it is given is trusted to be as those headers say.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod abi;
mod agent;
mod clock;
mod code;
mod memory;
mod queue;
mod signal;
