//! The client of rocprofiler-sdk, which gives calls, kernels, copies, allocations and counters from ROCm 6.2 on.
//!
//! Only the SDK's callbacks are used. Its buffers would hold records back until they are full, and a crash would lose them.

mod abi;
mod agents;
mod api;
mod calls;
mod client;
mod code_objects;
mod counters;
mod dispatches;
mod kernels;
mod library;
mod memory;
mod registers;
mod registration;
mod schedule;
mod signatures;
mod streams;
mod synchronization;

pub use api::is_connected;
pub use library::{is_in_reach, is_wanted_by_others};
pub use synchronization::{forget_launches, unreported};
